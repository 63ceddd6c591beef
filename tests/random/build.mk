# Random kernels against PoCL. `make check-random SEEDS='0 10000'` runs any range of seeds.
PACKAGES.check-witness += pocl-opencl-icd python3-pyopencl python3-numpy
SEEDS ?= 0 60

.PHONY: check-random
check-witness: check-random
check-random: all
	BUILD=$(abspath $(BUILD)) $(PYTHON) -B tests/random/compare.py $(SEEDS)
