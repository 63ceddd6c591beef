# The test VM's kernels. scripts/vm-kernel describes what $(KERNELS)/SERIES holds.

KERNELS := $(BUILD)/kernels
KERNEL_SERIES := 6.1 6.12

PACKAGES.kernels := kmod xz-utils zstd libelf1
PACKAGES.check-vm += $(PACKAGES.kernels) qemu-system-x86 busybox-static cpio

$(KERNELS)/%/release:
	$(call say,UNPACK)
	scripts/vm-kernel $* $(@D)

.PHONY: kernels
kernels: $(KERNEL_SERIES:%=$(KERNELS)/%/release)

# The PCI model's own tests need no VM.
MODEL_TESTS := $(addprefix $(BUILD)/tests/vm/,bring_up_test submission_test translation_test)
TESTS += $(MODEL_TESTS)
$(MODEL_TESTS): LIBS += $(SIM_LIBS)
$(MODEL_TESTS): $(OBJ)/tests/vm/machine.o $(PCI_MODEL) $(SIM)
$(OBJ)/tests/vm/%: FLAGS += -Wno-unused-parameter -isystem /usr/include/libdrm

I915_TEST := $(filter %i915_test,$(call opencl-tests-in,tests/vm))
$(I915_TEST): LIBS += -ldrm
