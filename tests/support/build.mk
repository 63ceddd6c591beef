# $(call opencl-tests-in,FOLDER): as tests-in, and links those tests with opencl.c and the loader.
opencl-tests-in = $(call tests-in,$(1))$(eval $(call link-with-opencl,$(filter-out %.py,$(call tests-in,$(1)))))
define link-with-opencl
$(1): $(OBJ)/tests/support/opencl.o
$(1): LIBS += -lOpenCL
endef
