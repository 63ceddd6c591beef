# The module, built for the test VM's kernels. Users build it through DKMS, so `all` leaves it out.

KMOD_FILES := $(wildcard kmod/*.c kmod/*.h) kmod/Kbuild
KMOD_HEADERS := $(wildcard include/uapi/*.h include/gen9/*.h)
KMOD_STYLED := $(filter-out kmod/Kbuild,$(KMOD_FILES)) $(wildcard include/uapi/*.h)

# Kbuild writes beside its sources, so each kernel gets a folder of links to them. It compiles each
# file with hundreds of kernel headers, so $(1) may add flags, and the folders are kept apart.
define kbuild
mkdir -p $(@D)
ln -sfn $(abspath include) $(@D)/../include
ln -sf $(abspath $(KMOD_FILES)) $(@D)
env -u MAKEFLAGS -u CFLAGS -u LDFLAGS $(MAKE) -s -C $(BUILD)/kernels/$*/headers M=$(abspath $(@D)) \
    KCFLAGS=-Werror CONFIG_DEBUG_INFO_BTF_MODULES= $(1) modules
touch $@
endef

$(BUILD)/kmod/%/cruller.ko: $(KMOD_FILES) $(KMOD_HEADERS) $(BUILD)/kernels/%/release
	$(call say,KBUILD)
	$(kbuild)

$(BUILD)/kmod/%/sparse: $(BUILD)/kmod/%/cruller.ko
	$(call say,SPARSE)
	$(call kbuild,C=2 CF=-Wsparse-error)

PACKAGES.lint += $(PACKAGES.kernels) sparse perl
