SIM_TESTS := $(call tests-in,tests/sim)
TESTS += $(SIM_TESTS)

$(OBJ)/tests/sim/%: FLAGS += -isystem /usr/include/libdrm -Wno-unused-parameter
$(SIM_TESTS): LIBS += $(SIM_LIBS)
$(SIM_TESTS): $(OBJ)/tests/sim/rig.o $(SIM)
$(BUILD)/tests/sim/i915_test: LIBS += -ldrm
$(BUILD)/tests/sim/i915_test: LIBS += -L$(LIB) -lcruller-fake-i915 -Wl,-rpath,$(abspath $(LIB))
$(BUILD)/tests/sim/i915_test: $(FAKE_I915)
