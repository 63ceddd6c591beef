# Each folder describes itself in a build.mk; this file holds what they share.

VERSION := 0.1.0
BUILD ?= build
LLVM_VERSION ?= 19
PYTHON ?= /usr/bin/python3

# The build tree has the shape of an installation, so the parts find each other by relative path.
BIN := $(BUILD)/bin
LIB := $(BUILD)/lib/cruller
OBJ := $(BUILD)/obj

LLVM_CONFIG := llvm-config-$(LLVM_VERSION)
LLVM_CPPFLAGS = -isystem $(shell $(LLVM_CONFIG) --includedir)
LLVM_LIBS = -L$(shell $(LLVM_CONFIG) --libdir) $(shell $(LLVM_CONFIG) --link-shared --libs)

CFLAGS ?= -O2 -g
CXXFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Wshadow -Wformat=2 -Wundef -Wvla -Wwrite-strings -Wpointer-arith -Werror
C_WARNINGS := $(WARNINGS) -Wstrict-prototypes -Wmissing-prototypes -Wold-style-definition

# A build.mk adds flags to part of the tree with `$(OBJ)/folder/%: FLAGS += ...`.
FLAGS = -I. -Iinclude -D_GNU_SOURCE -DCL_TARGET_OPENCL_VERSION=300 -DCRULLER_VERSION='"$(VERSION)"' \
        -fPIC -fvisibility=hidden -pthread
C_FLAGS = -std=gnu11 $(C_WARNINGS) $(FLAGS) $(CPPFLAGS)
CXX_FLAGS = -std=c++17 $(WARNINGS) $(FLAGS) $(CPPFLAGS)

# $(call sources,FOLDER...): the C and C++ files under these folders.
sources = $(sort $(shell find $(1) -name '*.c' -o -name '*.cpp'))
# $(call objects,SOURCE...)
objects = $(patsubst %,$(OBJ)/%.o,$(basename $(1)))

# Recipes. A target names its libraries with `target: LIBS = ...`.
say = @printf '  %-7s %s\n' $(1) $@; mkdir -p $(@D)
define link
$(call say,LINK)
$(CC) $(CFLAGS) $(LDFLAGS) -pthread $(1) -o $@ $(filter %.o %.a,$^) $(LIBS)
endef
SHARED := -shared -Wl,-z,defs
link-shared = $(call link,$(SHARED))

$(V).SILENT:
.DELETE_ON_ERROR:
.SECONDARY:
MAKEFLAGS += --no-builtin-rules

.PHONY: all clean
all:

$(OBJ)/%.o: %.c
	$(call say,CC)
	$(CC) $(C_FLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

$(OBJ)/%.o: %.cpp
	$(call say,CXX)
	$(CXX) $(CXX_FLAGS) $(CXXFLAGS) -MMD -MP -c -o $@ $<

clean:
	rm -rf $(BUILD)

# PACKAGES.TARGET lists the Debian packages that TARGET needs beyond those of `all`.
PACKAGES.all := gcc g++ libc6-dev pkgconf
packages-%:
	echo $(sort $(PACKAGES.all) $(PACKAGES.$*))

include $(wildcard $(addsuffix /build.mk,sim compiler ulib kmod tools examples tests scripts))
-include $(shell find $(OBJ) -name '*.d' 2>/dev/null)
