# Tests of cruller.ko. They hang and reset the GPU, so they run only in the VM.

IOCTL_TESTS := $(addprefix $(BUILD)/tests/kmod/,ioctl_test scheduling_test recovery_test \
                                                mirror_test paging_test stress_test sleep_test)
KMOD_TESTS := $(IOCTL_TESTS)

$(OBJ)/tests/kmod/%: FLAGS += -Wno-unused-parameter -isystem /usr/include/libdrm
$(IOCTL_TESTS): LIBS += -ldrm
$(IOCTL_TESTS): $(call objects,tests/kmod/client.c tests/kmod/swap.c)
