SIM_TESTS := $(call tests-in,tests/sim)
TESTS += $(SIM_TESTS)

$(OBJ)/tests/sim/%: FLAGS += -isystem /usr/include/libdrm -Wno-unused-parameter
$(SIM_TESTS): LIBS += $(SIM_LIBS)
$(SIM_TESTS): $(OBJ)/tests/sim/rig.o $(SIM)
$(BUILD)/tests/sim/i915_test: LIBS += -ldrm
$(BUILD)/tests/sim/i915_test: LIBS += -L$(LIB) -lcruller-fake-i915 -Wl,-rpath,$(abspath $(LIB))
$(BUILD)/tests/sim/i915_test: $(FAKE_I915)

# `make fuzz-streamer FUZZ_SECONDS=N` builds the simulator again, with sanitizers, under build/fuzz.
FUZZ_SECONDS ?= 30
PACKAGES.fuzz-streamer += $(PACKAGES.check) clang-$(LLVM_VERSION) libclang-rt-$(LLVM_VERSION)-dev

$(BUILD)/fuzz-streamer: LIBS = -fsanitize=fuzzer -lcmocka $(SIM_LIBS)
$(BUILD)/fuzz-streamer: $(OBJ)/tests/sim/fuzz/streamer.o $(OBJ)/tests/sim/rig.o $(SIM)
	$(link)

.PHONY: fuzz-streamer
fuzz-streamer:
	$(MAKE) BUILD=$(BUILD)/fuzz CC=clang-$(LLVM_VERSION) $(BUILD)/fuzz/fuzz-streamer \
	    CFLAGS='-O1 -g -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all'
	cd $(BUILD)/fuzz && mkdir -p streamer-corpus && ./fuzz-streamer -close_fd_mask=2 -max_len=240 \
	    -len_control=0 -timeout=20 -detect_leaks=0 -verbosity=0 -print_funcs=0 -print_final_stats=1 \
	    -max_total_time=$(FUZZ_SECONDS) streamer-corpus
