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

.PHONY: check-encoding forget-emitted
check-witness: check-encoding
check-intel check-rusticl check-piglit check-i915: forget-emitted
check-intel check-rusticl check-piglit: export CRULLER_SIM_FORMS = $(EMITTED)/witnesses.txt
check-i915: export CRULLER_DUMP_DIR = $(EMITTED)
check-i915: export XDG_CACHE_HOME = $(EMITTED)/cache

forget-emitted:
	rm -rf $(EMITTED) && mkdir -p $(EMITTED)

$(BUILD)/tests/backend/forms: $(OBJ)/tests/backend/witness/forms.o $(ISA_OBJECTS)
	$(link)

check-encoding: $(BUILD)/tests/backend/forms check-intel check-rusticl check-piglit check-i915
	EMITTED=$(EMITTED) $(RUN_TESTS) tests/backend/witness/encoding_test.py
