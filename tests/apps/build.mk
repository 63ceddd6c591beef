# `make check-apps` runs real applications on Cruller and compares them with their CPU paths.
PACKAGES.check-apps += $(PACKAGES.check) python3-venv clpeak hashcat \
                       clblast-tests darktable ffmpeg openssl pocl-opencl-icd
APPS_PYTHON := $(BUILD)/tests/apps/python

$(APPS_PYTHON)/installed: tests/apps/requirements.txt
	$(call say,PIP)
	$(PYTHON) -m venv $(@D) && $(@D)/bin/pip install -q -r $<
	$(@D)/bin/pip download -q --no-deps --no-binary pyopencl -d $(@D) $$(grep pyopencl $<)
	tar -C $(@D) -xf $(@D)/pyopencl-*.tar.gz --strip-components=1 --wildcards '*/test'
	touch $@

.PHONY: check-apps
check-apps: all $(APPS_PYTHON)/installed
	BUILD=$(abspath $(BUILD)) $(APPS_PYTHON)/bin/python tests/run.py \
	    --under '$(BIN)/cruller run --strict --' $(call tests-in,tests/apps)
