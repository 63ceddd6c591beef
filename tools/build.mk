all: $(BIN)/cruller

$(BIN)/cruller: LIBS = -ldrm -lxxhash
$(BIN)/cruller: $(call objects,$(call sources,tools) ulib/backend/probe.c) $(ISA_OBJECTS)
	$(link)
