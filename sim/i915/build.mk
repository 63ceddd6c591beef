# The fake i915 node, for LD_PRELOAD.

FAKE_I915 := $(LIB)/libcruller-fake-i915.so
PACKAGES.all += libdrm-dev

# Every ioctl handler takes the file, whether it needs it or not.
$(OBJ)/sim/i915/%: FLAGS += -isystem /usr/include/libdrm -Wno-unused-parameter
$(FAKE_I915): LIBS = $(SIM_LIBS)
$(FAKE_I915): $(call objects,$(call sources,sim/i915)) $(SIM)
	$(link-shared)

all: $(FAKE_I915)
