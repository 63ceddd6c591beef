API_TESTS := $(call opencl-tests-in,tests/api)
DRIVER_TESTS += $(API_TESTS)
$(OBJ)/tests/api/%: FLAGS += -DCL_USE_DEPRECATED_OPENCL_1_2_APIS
$(API_TESTS): $(OBJ)/tests/api/handles.o
$(API_TESTS): LIBS += -lxxhash
TESTS += tests/api/reasons_test.py

# These parts of the library are tested without it.
TESTS += $(call tests-in,tests/api/parts)
$(BUILD)/tests/api/parts/printf_test: $(OBJ)/ulib/core/printf.o
$(BUILD)/tests/api/parts/printf_test: LIBS += -lxxhash
$(BUILD)/tests/api/parts/spirv_test: $(OBJ)/ulib/core/spirv.o
$(OBJ)/tests/api/program_test.%: FLAGS += -DSTORED_BINARIES='"$(abspath tests/api/binaries)"'

# This needs the right to make a mount namespace, which containers often withhold.
.PHONY: check-disks
PACKAGES.check-disks += $(PACKAGES.check) mount util-linux
PACKAGES.check-vm += $(PACKAGES.check-disks)
check-vm: check-disks
check-disks: all $(BUILD)/tests/kernels/mandelbrot_test
	$(RUN_TESTS) tests/api/disks/home_test.py

# `make fuzz-runtime FUZZ_SECONDS=N` builds the library's code again, with sanitizers, under
# build/fuzz, and runs each target for that long.
RUNTIME_FUZZERS := $(addprefix fuzz-,binary messages printf)
PACKAGES.fuzz-runtime += $(PACKAGES.fuzz-streamer)

$(RUNTIME_FUZZERS:%=$(BUILD)/%): LIBS = -fsanitize=fuzzer $(SIM_LIBS) -lcjson -ldrm
$(RUNTIME_FUZZERS:%=$(BUILD)/%): $(BUILD)/fuzz-%: $(OBJ)/tests/api/fuzz/%.o $(ULIB_OBJECTS) $(SIM)
	$(link)

.PHONY: fuzz-runtime
fuzz-runtime: $(TRANSFER_BINARY)
	$(MAKE) BUILD=$(BUILD)/fuzz CC=clang-$(LLVM_VERSION) $(RUNTIME_FUZZERS:%=$(BUILD)/fuzz/%) \
	    TRANSFER_BINARY=$< --old-file=$< \
	    CFLAGS='-O1 -g -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all'
	mkdir -p $(RUNTIME_FUZZERS:%=$(BUILD)/fuzz/%-corpus)
	cp $< tests/api/binaries/*.bin $(BUILD)/fuzz/fuzz-binary-corpus
	cd $(BUILD)/fuzz && for target in $(RUNTIME_FUZZERS); do \
	    CRULLER_DEVICE=sim CRULLER_SIM_EXECUTE=0 CRULLER_CACHE=0 ./$$target -seed=1 -verbosity=0 \
	    -print_funcs=0 -print_final_stats=1 -max_total_time=$(FUZZ_SECONDS) $$target-corpus || exit; done

# `make check-sanitizers` builds the library, the simulator and these tests again for each
# sanitizer. The compiler's process is the ordinary one. sub_buffer_test is too large for
# either. ThreadSanitizer cannot bear failure_test's malloc or threads after a fork, and
# would report the read with which a kernel of cooperation_test starts its compare-and-swap.
SANITIZED_TESTS = $(filter-out %.py %/sub_buffer_test $(UNSANITIZED),$(API_TESTS) $(KERNEL_TESTS))
SANITIZE.address := CFLAGS='-O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all'
SANITIZE.thread := CFLAGS='-O1 -g -fsanitize=thread -Wno-tsan' \
    UNSANITIZED='%/failure_test %/fork_test %/cooperation_test'
PACKAGES.check-sanitizers += $(PACKAGES.check)

.PHONY: check-sanitizers sanitized-tests
check-sanitizers: sanitize-address sanitize-thread
sanitize-%: all
	mkdir -p $(BUILD)/$*/lib/cruller
	ln -sf $(abspath $(addprefix $(LIB)/,cruller-compiler cruller-translator builtins.bin)) $(BUILD)/$*/lib/cruller
	$(MAKE) BUILD=$(BUILD)/$* $(SANITIZE.$*) TRANSFER_BINARY=$(TRANSFER_BINARY) \
	    --old-file=$(TRANSFER_BINARY) CRULLER=$(BIN)/cruller sanitized-tests

# Sanitizers of this age need the addresses that Linux gave before it randomised more bits.
.SECONDEXPANSION:
sanitized-tests: $(BUILD)/cruller.icd $$(SANITIZED_TESTS)
	ASAN_OPTIONS=verify_asan_link_order=0 \
	    TEST_BUFFER_MIB=1 setarch -R env $(RUN_TESTS) \
	    --under 'env CRULLER_DEVICE=sim $(CRULLER) run --icd $(BUILD)/cruller.icd --' $(SANITIZED_TESTS) \
	    --under '$(CRULLER) run --fake-i915 --icd $(BUILD)/cruller.icd --' $(SANITIZED_TESTS)
