# Other people's drivers on the fake i915 node vouch for the simulator; then ours runs on that node.

PACKAGES.check-witness += intel-opencl-icd piglit clpeak hashcat dpkg
# What Rusticl's package depends on, apart from its libclc.
PACKAGES.check-witness += libclang-cpp15 libclang-common-15-dev libllvmspirvlib15 libsensors5 \
                          libdrm-amdgpu1 libdrm-nouveau2 libdrm-radeon1 libelf1 libexpat1

WITNESS := $(BUILD)/tests/witness
RUSTICL_ROOT := $(abspath $(WITNESS)/rusticl)
RUSTICL := $(RUSTICL_ROOT)/usr/lib/x86_64-linux-gnu/libRusticlOpenCL.so.1

# Unpacked, not installed: its libclc conflicts with those of other LLVM versions.
$(RUSTICL):
	$(call say,UNPACK)
	cd $(RUSTICL_ROOT) && apt-get download -qq -o APT::Sandbox::User=root mesa-opencl-icd libclc-15 && \
	    for package in *.deb; do dpkg -x $$package . && rm $$package || exit; done

$(WITNESS)/moved_libclc.so: $(OBJ)/tests/witness/moved_libclc.o
	$(link-shared)

ON_NODE = $(abspath $(BIN))/cruller run --fake-i915 --strict
ON_INTEL = $(ON_NODE) --icd /etc/OpenCL/vendors/intel.icd --
# On Gemini Lake this release maps memory that the GPU does not snoop, which strict mode reports and
# which hangs real machines. Intel's own switch has the effect of the fix in 24.35.30872.36.
ON_INTEL_GEMINI_LAKE = env CRULLER_SIM_PCI_ID=0x3184 NEOReadDebugKeys=1 EnableBOMmapCreate=0 $(ON_INTEL)
# Mesa fills compressed images by drawing, which is not modelled; noccs turns compression off.
ON_RUSTICL = env RUSTICL_ENABLE=iris INTEL_DEBUG=noccs LIBCLC_ROOT=$(RUSTICL_ROOT) \
             LD_PRELOAD=$(abspath $(WITNESS))/moved_libclc.so $(ON_NODE) --icd $(RUSTICL) --
SMALL_BUFFERS := TEST_BUFFER_MIB=4

# Kaby Lake GT2, Skylake GT3 and Gemini Lake.
WITNESS_GPUS := 0x5912 0x1926 0x3184
# `make check-piglit PIGLIT_EVERY=1` runs all 710 tests.
PIGLIT_EVERY ?= 16

$(OBJ)/tests/witness/%: FLAGS += -Wno-unused-parameter
WITNESS_TESTS := $(call opencl-tests-in,tests/witness)
WITNESS_CHECKS := check-intel check-rusticl check-i915 check-piglit
.PHONY: $(WITNESS_CHECKS)
check-witness: $(WITNESS_CHECKS)

# Folders that come later add to these lists, so they are read once every build.mk has been.
.SECONDEXPANSION:
check-intel: all $$(DEVICE_TESTS) $(WITNESS_TESTS)
	$(SMALL_BUFFERS) $(RUN_TESTS) --expect tests/witness/intel.txt \
	    --under '$(ON_INTEL)' $(DEVICE_TESTS) $(WITNESS_TESTS) \
	    --under '$(ON_INTEL_GEMINI_LAKE)' $(KERNEL_TESTS)

check-rusticl: all $$(KERNEL_TESTS) $(RUSTICL) $(WITNESS)/moved_libclc.so
	$(SMALL_BUFFERS) $(RUN_TESTS) --expect tests/witness/rusticl.txt \
	    --under '$(ON_RUSTICL)' $(KERNEL_TESTS)

check-i915: all $$(DEVICE_TESTS) $$(DRIVER_TESTS)
	$(SMALL_BUFFERS) $(RUN_TESTS) $(foreach gpu,$(WITNESS_GPUS), \
	    --under 'env CRULLER_SIM_PCI_ID=$(gpu) $(ON_NODE) --' $(DEVICE_TESTS) $(DRIVER_TESTS))

check-piglit: all
	$(PYTHON) tests/witness/piglit.py --expect tests/witness/piglit-intel.txt \
	    --every $(PIGLIT_EVERY) -- $(ON_INTEL)
