# margin_test runs the library on the host; the others are OpenCL programs.

MARGIN_TEST := $(BUILD)/tests/builtins/margin_test
TESTS += $(MARGIN_TEST)
DRIVER_TESTS += $(filter-out $(MARGIN_TEST),$(call opencl-tests-in,tests/builtins))

$(BUILD)/tests/builtins/math_test $(MARGIN_TEST): $(OBJ)/tests/builtins/accuracy.o
$(call tests-in,tests/builtins): $(OBJ)/tests/builtins/numbers.o $(OBJ)/tests/builtins/checks.o

$(OBJ)/tests/builtins/margin_test.%: FLAGS += $(LLVM_CPPFLAGS)
$(MARGIN_TEST): LIBS += $(LLVM_LIBS)
$(MARGIN_TEST): $(BUILTINS_OBJECTS) $(OBJ)/tests/builtins/margin.bc $(LIB)/builtins.bin

$(OBJ)/tests/builtins/margin.bc: tests/builtins/margin.cl
	$(call compile-library,-cl-std=CL1.2 -w)
