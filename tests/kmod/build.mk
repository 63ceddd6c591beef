# Tests of cruller.ko. They hang and reset the GPU, so they run only in the VM.

KMOD_TESTS := $(filter-out %.py,$(call tests-in,tests/kmod))
KMOD_MEASURE := $(BUILD)/tests/kmod/measure
# What recovery_test does wrong on purpose.
KMOD_VM_OPTIONS := --allow '0xffffffff is invalid' --allow 'privileged-command: MI_LOAD_REGISTER_MEM'

$(OBJ)/tests/kmod/%: FLAGS += -Wno-unused-parameter -isystem /usr/include/libdrm
$(KMOD_TESTS) $(KMOD_MEASURE): LIBS += -ldrm
$(KMOD_TESTS) $(KMOD_MEASURE): $(call objects,tests/kmod/client.c tests/kmod/swap.c)
$(eval $(call link-with-opencl,$(filter %/opencl_test %/system_svm_test,$(KMOD_TESTS)) $(KMOD_MEASURE)))

$(KMOD_MEASURE): LIBS += -lcmocka -lm
$(KMOD_MEASURE): $(OBJ)/tests/kmod/measure.o
	$(link)

PACKAGES.check-vm += dkms pahole
.PHONY: check-dkms bench-svm
check-vm: check-dkms
check-dkms: all kernels $(BUILD)/tests/kmod/ioctl_test
	$(RUN_TESTS) tests/kmod/install_test.py

# The recovery of kernels and their neighbours again, on a GPU whose engine does not reset.
.PHONY: vm-stuck-reset
vm-stuck-reset: all $(BUILD)/tests/kmod/opencl_test
	echo '== $@'
	env $(VM_SETTINGS) BUILD=$(BUILD) timeout -v $(VM_SECONDS) scripts/vm --stuck-reset -- sh -ec \
	    "$(BUILD)/tests/kmod/opencl_test 'a_hang_*'; dmesg | grep 'resetting the whole GPU'"

PACKAGES.bench += $(PACKAGES.check-vm)
bench: $(if $(BENCH),,bench-svm)
bench-svm: all $(KMOD_MEASURE)
	BUILD=$(abspath $(BUILD)) $(PYTHON) -B tests/kmod/bench.py
