PACKAGES.all += libcjson-dev

all: $(BIN)/cruller

$(BIN)/cruller: LIBS = -ldrm -lxxhash -lcjson
$(BIN)/cruller: $(call objects,$(call sources,tools) ulib/backend/probe.c) $(ISA_OBJECTS)
	$(link)
