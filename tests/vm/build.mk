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

# Clang is some twenty times slower in the VM, so the host first runs the same tests on the same
# GPU to fill the compile caches. A cache holds only what the VM would have made itself.
VM_CACHE := $(abspath $(BUILD))/vm-cache
VM_SETTINGS := TEST_BUFFER_MIB=4 TEST_LAUNCHES=2000 TEST_HANGS=1 \
               XDG_CACHE_HOME=$(VM_CACHE) cl_cache_dir=$(VM_CACHE)/intel
INTEL := --icd /etc/OpenCL/vendors/intel.icd
VM_SUITE = $(DEVICE_TESTS) $(DRIVER_TESTS)
GPU.6.1 := 0x5912
GPU.6.12 := 0x3185

# $(call warm,OPTIONS,TESTS). Whether they pass on the host is for other checks to say.
warm = mkdir -p $(VM_CACHE)/intel; env $(VM_SETTINGS) CRULLER_SIM_PCI_ID=$(GPU.$*) $(RUN_TESTS) \
    --under '$(BIN)/cruller run --strict $(1) --' $(2) > /dev/null || true
# $(call in-vm,OPTIONS,SHELL COMMAND)
in-vm = echo '== $@'; env $(VM_SETTINGS) BUILD=$(BUILD) CRULLER_SIM_PCI_ID=$(GPU.$*) \
    scripts/vm --kernel $* $(1) -- env $(VM_SETTINGS) sh -ec "$(2)"
ON_GPU = --under '$(BIN)/cruller run $(1) --'

.SECONDEXPANSION:
vm-warm-cruller-%: all $$(VM_SUITE)
	$(call warm,,$(VM_SUITE))

vm-warm-i915-%: all $(KERNEL_TESTS)
	$(call warm,--fake-i915,$(KERNEL_TESTS))
	$(call warm,--fake-i915 $(INTEL),$(KERNEL_TESTS))

vm-i915-%: all $(KERNEL_TESTS) $(I915_TEST) $(BUILD)/examples/mandelbrot
	$(call in-vm,--driver i915 --allow 0xdeadbeef,make -s run; \
	    $(RUN_TESTS) --expect tests/witness/intel.txt $(call ON_GPU,$(INTEL)) $(KERNEL_TESTS); \
	    $(RUN_TESTS) $(ON_GPU) $(KERNEL_TESTS) $(I915_TEST))

# The guest loses the host's files in its sleep, so that test comes last.
SLEEP_TEST = $(filter %/sleep_test,$(KMOD_TESTS))
vm-cruller-%: all $$(VM_SUITE) $$(KMOD_TESTS) $(BUILD)/examples/mandelbrot
	$(call in-vm,--console --sleep $(KMOD_VM_OPTIONS),make -s run; \
	    $(RUN_TESTS) $(filter-out $(SLEEP_TEST),$(KMOD_TESTS)) $(ON_GPU) $(VM_SUITE); \
	    exec $(SLEEP_TEST))

vm-script: all kernels
	$(RUN_TESTS) tests/vm/script_test.py

# Some tests measure shares of time, so the VMs run one after another.
VM_RUNS := $(foreach driver,i915 cruller,$(KERNEL_SERIES:%=$(driver)-%))
check-vm: $(VM_RUNS:%=vm-warm-%) $(KERNEL_SERIES:%=$(BUILD)/kmod/%/cruller.ko) $(I915_TEST) \
          $$(KMOD_TESTS)
	$(MAKE) --no-print-directory --jobs=1 --keep-going vm-script $(VM_RUNS:%=vm-%)
