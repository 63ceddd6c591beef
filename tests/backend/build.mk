# passes_test links the back end itself. The others are OpenCL programs that any Gen9 driver passes.

BACKEND_PASSES_TEST := $(BUILD)/tests/backend/passes_test
BACKEND_TESTS := $(filter-out $(BACKEND_PASSES_TEST),$(call opencl-tests-in,tests/backend))
TESTS += $(BACKEND_PASSES_TEST)
DEVICE_TESTS += $(BACKEND_TESTS)

$(OBJ)/tests/backend/passes_test.%: FLAGS += $(LLVM_CPPFLAGS)
$(BACKEND_PASSES_TEST): LIBS += $(LLVM_LIBS) -lxxhash
$(BACKEND_PASSES_TEST): $(call objects,$(call sources,compiler/backend))

# The witness runs note what each compiler emits; check-encoding then reads their notes.
PACKAGES.check-witness += libigc-tools
EMITTED := $(abspath $(BUILD))/tests/backend/emitted
THEIR_RUNS := check-intel check-rusticl check-piglit
OUR_RUNS := check-i915 check-piglit-cruller check-random

.PHONY: check-encoding forget-emitted
check-witness: check-encoding
$(THEIR_RUNS) $(OUR_RUNS): forget-emitted
$(THEIR_RUNS): export CRULLER_SIM_FORMS = $(EMITTED)/witnesses.txt
$(OUR_RUNS): export CRULLER_DUMP_DIR = $(EMITTED)
$(OUR_RUNS): export XDG_CACHE_HOME = $(EMITTED)/cache

forget-emitted:
	rm -rf $(EMITTED) && mkdir -p $(EMITTED)

$(BUILD)/tests/backend/forms: $(OBJ)/tests/backend/witness/forms.o $(ISA_OBJECTS)
	$(link)

$(BUILD)/tests/backend/variants: $(OBJ)/tests/backend/witness/variants.o
	$(link)

check-encoding: $(addprefix $(BUILD)/tests/backend/,forms variants) $(THEIR_RUNS) $(OUR_RUNS)
	EMITTED=$(EMITTED) $(RUN_TESTS) tests/backend/witness/encoding_test.py
