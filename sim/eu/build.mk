# The execution units and the instruction decoder. $(ISA_OBJECTS) is the decoder alone.

ISA_OBJECTS := $(call objects,$(call sources,sim/isa))
FLOW_OBJECTS := $(call objects,sim/eu/flow.c sim/eu/hazards.c sim/eu/loops.c) $(ISA_OBJECTS)
EU_OBJECTS := $(call objects,$(wildcard sim/eu/*.c sim/eu/lift/*.c sim/eu/messages/*.c))
$(SIM): $(ISA_OBJECTS) $(EU_OBJECTS)

# The interpreter's loops are to become vector instructions, and each operation is rounded by itself.
$(OBJ)/sim/eu/interpreter.o: FLAGS += -ftree-vectorize -fno-math-errno -fno-trapping-math -ffp-contract=off

# Only the translator links LLVM. The simulator finds it beside the file that it is linked into.
TRANSLATOR := $(LIB)/cruller-translator
$(OBJ)/sim/eu/translator/%: FLAGS += $(LLVM_CPPFLAGS) -Wno-missing-field-initializers
$(TRANSLATOR): LIBS = $(LLVM_LIBS) -lm
$(TRANSLATOR): $(call objects,$(call sources,sim/eu/translator sim/eu/lift)) $(FLOW_OBJECTS)
	$(link)
PACKAGES.all += llvm-$(LLVM_VERSION)-dev
all: $(TRANSLATOR)
