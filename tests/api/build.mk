API_TESTS := $(call opencl-tests-in,tests/api)
DRIVER_TESTS += $(API_TESTS)
$(OBJ)/tests/api/%: FLAGS += -DCL_USE_DEPRECATED_OPENCL_1_2_APIS
$(API_TESTS): $(OBJ)/tests/api/handles.o
$(API_TESTS): LIBS += -lxxhash

# These parts of the library are tested without it.
TESTS += $(call tests-in,tests/api/parts)
$(BUILD)/tests/api/parts/printf_test: $(OBJ)/ulib/core/printf.o
$(BUILD)/tests/api/parts/printf_test: LIBS += -lxxhash
$(BUILD)/tests/api/parts/spirv_test: $(OBJ)/ulib/core/spirv.o
