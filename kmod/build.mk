# The module, built for the test VM's kernels. Users build it through DKMS, so `all` leaves it out.

KMOD_FILES := $(wildcard kmod/*.c kmod/*.h) kmod/Kbuild
KMOD_HEADERS := $(wildcard include/uapi/*.h include/gen9/*.h)
KMOD_STYLED := $(filter-out kmod/Kbuild,$(KMOD_FILES)) $(wildcard include/uapi/*.h)
KMOD_LINT := lint-checkpatch $(BUILD)/kmod/6.12/sparse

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

# Debian ships checkpatch only inside the kernel's source.
PACKAGES.lint += linux-source-6.1
$(BUILD)/kmod/checkpatch/checkpatch.pl:
	$(call say,UNPACK)
	tar -x -m -f /usr/src/linux-source-6.1.tar.xz -C $(@D) --strip-components=2 \
	    $(addprefix linux-source-6.1/scripts/,checkpatch.pl spelling.txt const_structs.checkpatch)

.PHONY: lint-checkpatch
lint-checkpatch: $(BUILD)/kmod/checkpatch/checkpatch.pl
	perl $< --no-tree --quiet --terse --show-types --file $(KMOD_STYLED)

# With ONLY, these run if it names tests/kmod.
lint: $(if $(ONLY),$(if $(filter tests/kmod,$(ONLY)),$(KMOD_LINT)),$(KMOD_LINT))
