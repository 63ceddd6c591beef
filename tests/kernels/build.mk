KERNEL_TESTS := $(call opencl-tests-in,tests/kernels)
DEVICE_TESTS += $(KERNEL_TESTS)
