# `make bench BENCH='simulator --only mandelbrot'` runs a part; BENCH=--help lists the choices.
PACKAGES.bench += $(PACKAGES.check) python3-pyopencl python3-numpy pocl-opencl-icd \
                  intel-opencl-icd darktable hashcat-data clpeak libclblast1

$(BUILD)/tests/bench/calls: LIBS = -lOpenCL -lcmocka -lm
$(BUILD)/tests/bench/calls: $(call objects,$(call sources,tests/bench/calls) \
    tests/support/opencl.c tests/api/handles.c)
	$(link)

.PHONY: bench
bench: all $(BUILD)/tests/bench/calls $(BUILD)/tests/kernels/address_space_test
	BUILD=$(abspath $(BUILD)) $(PYTHON) -B tests/bench/bench.py $(BENCH)
