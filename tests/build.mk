# A C test is a cmocka program, tests/FOLDER/NAME_test.c; a Python test is a pytest file,
# tests/FOLDER/NAME_test.py. Each folder's build.mk adds its own to TESTS, which `make check` runs.

# $(call tests-in,FOLDER): the tests directly inside FOLDER.
tests-in = $(patsubst %.c,$(BUILD)/%,$(wildcard $(1)/*_test.c)) $(wildcard $(1)/*_test.py)
RUN_TESTS = BUILD=$(abspath $(BUILD)) $(PYTHON) tests/run.py

PACKAGES.check += libcmocka-dev python3-pytest
PACKAGES.check-witness += $(PACKAGES.check)
PACKAGES.check-vm += $(PACKAGES.check)

# cmocka passes each test a state that few of them need.
$(OBJ)/tests/%: FLAGS += -Wno-unused-parameter
$(BUILD)/tests/%_test: LIBS += -lcmocka -lm
$(BUILD)/tests/%_test: $(OBJ)/tests/%_test.o
	$(link)

# TESTS run as they are. DEVICE_TESTS are OpenCL programs that any correct driver passes, and
# DRIVER_TESTS hold for Cruller alone; both run under `cruller run`.
TESTS :=
DEVICE_TESTS :=
DRIVER_TESTS :=
include tests/support/build.mk $(filter-out tests/support/%,$(wildcard tests/*/build.mk))

.PHONY: check check-witness check-vm
check: run $(TESTS) $(DEVICE_TESTS) $(DRIVER_TESTS)
	$(RUN_TESTS) $(TESTS) --under '$(BIN)/cruller run --strict --' $(DEVICE_TESTS) $(DRIVER_TESTS)
