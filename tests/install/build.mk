TESTS += tests/install/doctor_test.py tests/install/install_test.py
PACKAGES.check += strace

# `make check-packages` is the slow part: other drivers, the Debian packages, and bare systems.
NEIGHBOURS_TEST := $(filter %neighbours_test,$(call opencl-tests-in,tests/install))
NEIGHBOURS := $(BUILD)/tests/install/vendors
PACKAGES.check-packages += $(PACKAGES.check) $(PACKAGES.deb) lintian debootstrap git \
                           pocl-opencl-icd

$(NEIGHBOURS): $(BUILD)/cruller.icd
	mkdir -p $@
	cp $< /etc/OpenCL/vendors/pocl.icd $@

.PHONY: check-packages
check-packages: all deb $(NEIGHBOURS_TEST) $(NEIGHBOURS) $(BUILD)/examples/mandelbrot
	OCL_ICD_VENDORS=$(abspath $(NEIGHBOURS)) $(RUN_TESTS) $(NEIGHBOURS_TEST) \
	    tests/install/packages_test.py
$(OBJ)/tests/install/%: FLAGS += -Wno-unused-parameter
