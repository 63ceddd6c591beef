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
