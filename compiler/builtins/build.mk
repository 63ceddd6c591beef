# The built-in library: $(BUILTINS_OBJECTS) link it into programs, and builtins.bin stores it.

PACKAGES.all += clang-$(LLVM_VERSION) llvm-$(LLVM_VERSION)-dev

LLVM_TOOLS = $(shell $(LLVM_CONFIG) --bindir)

BUILTINS_OBJ := $(OBJ)/compiler/builtins
BUILTINS_OBJECTS := $(call objects,compiler/builtins/signature.c $(call sources,compiler/builtins/link))
$(BUILTINS_OBJ)/%: FLAGS += $(LLVM_CPPFLAGS)

all: $(LIB)/builtins.bin

# Each file of library/real is compiled once for each floating type.
LIBRARY_SOURCES := $(wildcard $(addprefix compiler/builtins/library/,*.cl float/*.cl double/*.cl))
LIBRARY_REAL_SOURCES := $(wildcard compiler/builtins/library/real/*.cl)
LIBRARY_MODULES := $(LIBRARY_SOURCES:%.cl=$(OBJ)/%.bc) \
    $(foreach bits,16 32 64,$(LIBRARY_REAL_SOURCES:%.cl=$(OBJ)/%.$(bits).bc))

define compile-library
$(call say,CL)
$(LLVM_TOOLS)/clang -target spir64 -cl-std=CL3.0 -I. -Wall -Wextra -Werror -ffp-contract=off -O2 \
    -Xclang -disable-llvm-passes -fno-strict-aliasing -emit-llvm -MMD -MP $(1) -c -o $@ $<
endef

$(BUILTINS_OBJ)/%.bc: compiler/builtins/%.cl
	$(call compile-library)
$(BUILTINS_OBJ)/%.16.bc: compiler/builtins/%.cl
	$(call compile-library,-DREAL_BITS=16)
$(BUILTINS_OBJ)/%.32.bc: compiler/builtins/%.cl
	$(call compile-library,-DREAL_BITS=32)
$(BUILTINS_OBJ)/%.64.bc: compiler/builtins/%.cl
	$(call compile-library,-DREAL_BITS=64)

# Named metadata is dropped because it would be copied into every entry, and then every program.
$(BUILTINS_OBJ)/library.ll: $(LIBRARY_MODULES)
	$(call say,OPT)
	$(LLVM_TOOLS)/llvm-link -o $(@:.ll=.bc) $^
	$(LLVM_TOOLS)/opt -S -mtriple=unknown -passes='default<O2>' --disable-loop-unrolling --vectorize-loops=false \
	    --vectorize-slp=false -o $@ $(@:.ll=.bc)
	sed -i -E '/^!(llvm|opencl)\./d; /^attributes/s/ "[^ ]*"//g' $@

$(BUILTINS_OBJ)/pack/pack: LIBS = $(LLVM_LIBS)
$(BUILTINS_OBJ)/pack/pack: $(BUILTINS_OBJ)/pack/pack.o $(BUILTINS_OBJ)/signature.o
	$(link)

$(LIB)/builtins.bin: $(BUILTINS_OBJ)/library.ll $(BUILTINS_OBJ)/pack/pack
	$(call say,PACK)
	$(BUILTINS_OBJ)/pack/pack $< $@
