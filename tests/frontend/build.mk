FRONTEND_TESTS := $(call opencl-tests-in,tests/frontend)
PACKAGES.check += spirv-tools
TESTS += $(filter %.py,$(FRONTEND_TESTS))
DRIVER_TESTS += $(filter-out %.py,$(FRONTEND_TESTS))

# `make fuzz-options FUZZ_SECONDS=N`
PACKAGES.fuzz-options += $(PACKAGES.fuzz-streamer)
$(BUILD)/fuzz/fuzz-options: tests/frontend/fuzz/options.c compiler/frontend/options.c \
                            compiler/llvm/collections.c
	$(call say,FUZZ)
	clang-$(LLVM_VERSION) $(C_FLAGS) $(LLVM_CPPFLAGS) -O1 -g -fsanitize=fuzzer,address,undefined \
	    -fno-sanitize-recover=all -o $@ $^

.PHONY: fuzz-options
fuzz-options: $(BUILD)/fuzz/fuzz-options
	cd $(<D) && ./fuzz-options -seed=1 -verbosity=0 -print_funcs=0 -print_final_stats=1 \
	    -max_total_time=$(FUZZ_SECONDS)

# piglit on our own driver. `make check-piglit-cruller PIGLIT_EVERY=1` runs all of it.
.PHONY: check-piglit-cruller
check-witness: check-piglit-cruller
check-piglit-cruller: all
	$(PYTHON) tests/witness/piglit.py --expect tests/frontend/piglit.txt --every $(PIGLIT_EVERY) \
	    -- $(BIN)/cruller run --strict --
