# The OpenCL driver, and the file that names it to the ICD loader.

PACKAGES.all += opencl-c-headers ocl-icd-opencl-dev libcjson-dev libdrm-dev libxxhash-dev

ULIB_OBJECTS := $(call objects,$(call sources,ulib))
$(OBJ)/ulib/%: FLAGS += -isystem /usr/include/libdrm \
    $(foreach version,1_0 1_1 1_2 2_0 2_2,-DCL_USE_DEPRECATED_OPENCL_$(version)_APIS)

# The library's own kernels are compiled for a Gen9LP GPU, whose code every Gen9 runs.
TRANSFER_BINARY := $(OBJ)/ulib/core/gpu_transfer.bin
$(OBJ)/ulib/core/gpu_transfer.%: FLAGS += -DTRANSFER_BINARY='"$(TRANSFER_BINARY)"'
$(OBJ)/ulib/core/gpu_transfer.o: $(TRANSFER_BINARY)
$(TRANSFER_BINARY): ulib/core/gpu_transfer.cl $(BIN)/cruller $(LIB)/cruller-compiler $(LIB)/builtins.bin
	$(call say,CL)
	$(BIN)/cruller compile $< --pci-id 0x3184 -o $@

# The library stays loaded after dlclose, since its threads may still be running.
$(LIB)/libcruller.so: LIBS = $(SIM_LIBS) -lcjson -ldrm -lxxhash -lm \
    -Wl,--version-script=ulib/exports.map,-Bsymbolic,-z,nodelete
$(LIB)/libcruller.so: $(ULIB_OBJECTS) $(SIM) ulib/exports.map
	$(link-shared)

$(BUILD)/cruller.icd: $(LIB)/libcruller.so
	$(call say,ICD)
	echo '$(abspath $<)' >$@

all: $(BUILD)/cruller.icd
