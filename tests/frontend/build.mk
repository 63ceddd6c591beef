FRONTEND_TESTS := $(call opencl-tests-in,tests/frontend)
PACKAGES.check += spirv-tools
TESTS += $(filter %.py,$(FRONTEND_TESTS))
DRIVER_TESTS += $(filter-out %.py,$(FRONTEND_TESTS))
