# cruller-compiler, the helper process that turns OpenCL C and SPIR-V into program binaries.

# Debian 12 packages only an older translator; LLVM reads the bitcode that it writes.
SPIRV_PACKAGE = llvm-spirv-$(if $(shell grep -s '^12' /etc/debian_version),15,$(LLVM_VERSION))
SPIRV_TRANSLATOR ?= /usr/bin/$(SPIRV_PACKAGE)
CLANG_BASE_HEADER = $(shell $(LLVM_CONFIG) --libdir)/clang/$(LLVM_VERSION)/include/opencl-c-base.h

PACKAGES.all += llvm-$(LLVM_VERSION)-dev libclang-$(LLVM_VERSION)-dev \
    libclang-cpp$(LLVM_VERSION)-dev libclang-common-$(LLVM_VERSION)-dev libxxhash-dev \
    opencl-c-headers $(SPIRV_PACKAGE)

include $(wildcard compiler/*/build.mk)

COMPILER_OBJECTS := $(call objects,$(wildcard compiler/*.c) \
    $(call sources,$(addprefix compiler/,frontend program lower backend llvm))) $(BUILTINS_OBJECTS)

$(OBJ)/compiler/%: FLAGS += $(LLVM_CPPFLAGS)
$(OBJ)/compiler/frontend/source.%: FLAGS += -DCLANG_BASE_HEADER='"$(CLANG_BASE_HEADER)"'
$(OBJ)/compiler/frontend/spirv.%: FLAGS += -DSPIRV_TRANSLATOR='"$(SPIRV_TRANSLATOR)"'
$(OBJ)/compiler/frontend/source.o: compiler/frontend/intel_sub_groups.cl

all: $(LIB)/cruller-compiler
$(LIB)/cruller-compiler: LIBS = $(LLVM_LIBS) -lclang-cpp -lstdc++ -lxxhash -lm
$(LIB)/cruller-compiler: $(COMPILER_OBJECTS)
	$(link)
