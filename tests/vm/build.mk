$(OBJ)/tests/vm/%: FLAGS += -Wno-unused-parameter -isystem /usr/include/libdrm

# The PCI model's own tests need no VM.
MODEL_TESTS := $(addprefix $(BUILD)/tests/vm/,bring_up_test submission_test translation_test)
TESTS += $(MODEL_TESTS)
$(MODEL_TESTS): LIBS += $(SIM_LIBS)
$(MODEL_TESTS): $(OBJ)/tests/vm/machine.o $(PCI_MODEL) $(SIM)

# The VM's kernels. scripts/vm-kernel describes what $(KERNELS)/SERIES holds.
KERNELS := $(BUILD)/kernels
KERNEL_SERIES := 6.1 6.12

PACKAGES.kernels := kmod xz-utils zstd libelf1
PACKAGES.check-vm += $(PACKAGES.kernels) qemu-system-x86 busybox-static cpio intel-opencl-icd

$(KERNELS)/%/release:
	$(call say,UNPACK)
	scripts/vm-kernel $* $(@D)

.PHONY: kernels
kernels: $(KERNEL_SERIES:%=$(KERNELS)/%/release)

I915_TEST := $(filter %i915_test,$(call opencl-tests-in,tests/vm))
$(I915_TEST): LIBS += -ldrm

# The machine is a Kaby Lake with no IOMMU, except as follows.
VM_GPU := 0x5912
vm-cruller-6.12 vm-warm-low-power: VM_GPU := 0x3185
vm-cruller-6.12 vm-i915-6.12: VM_MACHINE := --iommu

VM_SECONDS ?= 600
VM_CACHE := $(abspath $(BUILD))/vm-cache
VM_SETTINGS = CRULLER_SIM_PCI_ID=$(VM_GPU) TEST_BUFFER_MIB=4 TEST_LAUNCHES=2000 TEST_HANGS=1 \
              XDG_CACHE_HOME=$(VM_CACHE) cl_cache_dir=$(VM_CACHE)/intel
VM_SUITE = $(DEVICE_TESTS) $(DRIVER_TESTS)
INTEL_ICD := --icd /etc/OpenCL/vendors/intel.icd
under = --under '$(strip $(BIN)/cruller run $(1)) --'

# $(call in-vm,OPTIONS,SHELL COMMANDS). One of the API's tests hangs the GPU on purpose.
define in-vm
echo '== $@'
env $(VM_SETTINGS) BUILD=$(BUILD) timeout -v $(VM_SECONDS) scripts/vm --kernel $* $(VM_MACHINE) $(1) \
    --allow 'offset 0: the instruction is illegal' \
    -- env $(VM_SETTINGS) sh -ec "make run BUILD=$(BUILD); $(2)"
endef

# Clang is far slower in the VM, so the host first runs the same tests as the same GPU, to fill the
# compile caches. Whether they pass there is for other checks to say.
.SECONDEXPANSION:
VM_WARMERS := vm-warm vm-warm-low-power vm-warm-intel
.PHONY: $(VM_WARMERS)
WARMED = $(call under,--strict) $(VM_SUITE)
vm-warm-intel: WARMED = $(call under,--strict --fake-i915 $(INTEL_ICD)) $(KERNEL_TESTS)
$(VM_WARMERS): all $$(VM_SUITE)
	mkdir -p $(VM_CACHE)/intel
	env $(VM_SETTINGS) $(RUN_TESTS) $(WARMED) > /dev/null || true

vm-i915-%: all $$(VM_SUITE) $(I915_TEST) $(BUILD)/examples/mandelbrot
	$(call in-vm,--driver i915 --allow 0xdeadbeef, \
	    $(RUN_TESTS) --expect tests/witness/intel.txt $(call under,$(INTEL_ICD)) $(KERNEL_TESTS); \
	    $(RUN_TESTS) $(call under) $(VM_SUITE) $(I915_TEST))

# The guest loses the host's files in its sleep, so that test comes last. Even closing one would then
# block for ever, so the program and its libraries are first touched, which copies them to the guest.
SLEEP_TEST = $(filter %/sleep_test,$(KMOD_TESTS))
vm-cruller-%: all $$(VM_SUITE) $$(KMOD_TESTS) $(BUILD)/examples/mandelbrot
	$(call in-vm,--console --sleep $(KMOD_VM_OPTIONS), \
	    $(RUN_TESTS) $(filter-out $(SLEEP_TEST),$(KMOD_TESTS)) $(call under) $(VM_SUITE); \
	    ldd $(SLEEP_TEST) | grep -o '/[^ ]*' | xargs touch -c $(SLEEP_TEST); exec $(SLEEP_TEST))

.PHONY: vm-script
vm-script: all kernels
	$(RUN_TESTS) tests/vm/script_test.py

# Some tests measure shares of time, so the VMs run one after another.
check-vm: $(VM_WARMERS) $(KERNEL_SERIES:%=$(BUILD)/kmod/%/cruller.ko) $(I915_TEST) $$(KMOD_TESTS)
	$(MAKE) --no-print-directory --jobs=1 --keep-going vm-script \
	    $(KERNEL_SERIES:%=vm-i915-%) $(KERNEL_SERIES:%=vm-cruller-%) vm-stuck-reset
