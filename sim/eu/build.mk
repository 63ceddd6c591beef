# The execution units and the instruction decoder. $(ISA_OBJECTS) is the decoder alone.

ISA_OBJECTS := $(call objects,$(call sources,sim/isa))
$(SIM): $(ISA_OBJECTS) $(call objects,$(call sources,sim/eu))
