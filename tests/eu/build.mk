EU_TESTS := $(call tests-in,tests/eu)
TESTS += $(EU_TESTS)

$(OBJ)/tests/eu/%: FLAGS += -Wno-unused-parameter
$(EU_TESTS): $(call objects,tests/eu/rig.c tests/eu/assembler.c) $(EU_OBJECTS) $(ISA_OBJECTS) \
             | $(BUILD)/tests/eu/cruller-translator

# The execution units look for the translator beside the program that holds them.
$(BUILD)/tests/eu/cruller-translator: $(TRANSLATOR)
	mkdir -p $(@D) && ln -srf $< $@

# `make fuzz-decoder FUZZ_SECONDS=N` builds the decoder and the lifter again, with sanitizers.
FUZZ_SECONDS ?= 30
PACKAGES.fuzz-decoder += clang-$(LLVM_VERSION) libclang-rt-$(LLVM_VERSION)-dev

$(BUILD)/fuzz-decoder: LIBS = -fsanitize=fuzzer -lm
$(BUILD)/fuzz-decoder: $(call objects,tests/eu/fuzz/decoder.c $(call sources,sim/eu/lift)) \
                       $(FLOW_OBJECTS)
	$(link)

.PHONY: fuzz-decoder
fuzz-decoder:
	$(MAKE) BUILD=$(BUILD)/fuzz CC=clang-$(LLVM_VERSION) $(BUILD)/fuzz/fuzz-decoder \
	    CFLAGS='-O1 -g -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all'
	cd $(BUILD)/fuzz && ./fuzz-decoder -seed=1 -max_len=96 -len_control=0 -verbosity=0 -print_funcs=0 \
	    -print_final_stats=1 -max_total_time=$(FUZZ_SECONDS)
