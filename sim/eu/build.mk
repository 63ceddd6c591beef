# The execution units and the instruction decoder. $(ISA_OBJECTS) is the decoder alone.

ISA_OBJECTS := $(call objects,$(call sources,sim/isa))
EU_OBJECTS := $(call objects,$(wildcard sim/eu/*.c sim/eu/lift/*.c sim/eu/messages/*.c))
$(SIM): $(ISA_OBJECTS) $(EU_OBJECTS)

# The interpreter's loops are to become vector instructions, and each operation is rounded by itself.
$(OBJ)/sim/eu/interpreter.o: FLAGS += -ftree-vectorize -fno-math-errno -fno-trapping-math -ffp-contract=off
