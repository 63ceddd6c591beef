# Tests of cruller.ko. They hang and reset the GPU, so they run only in the VM.

MODULE_TESTS := $(filter-out %.py,$(call tests-in,tests/kmod))
MODULE_OPENCL_TESTS := $(filter %/opencl_test %/system_svm_test,$(MODULE_TESTS))
$(eval $(call link-with-opencl,$(MODULE_OPENCL_TESTS)))

$(OBJ)/tests/kmod/%: FLAGS += -Wno-unused-parameter -isystem /usr/include/libdrm
$(MODULE_TESTS): LIBS += -ldrm
$(MODULE_TESTS): $(call objects,tests/kmod/client.c tests/kmod/swap.c)

PACKAGES.check-vm += dkms
