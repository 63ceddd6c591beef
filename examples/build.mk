PACKAGES.all += ocl-icd-opencl-dev libpng-dev

$(BUILD)/examples/%: LIBS = -lOpenCL -lpng
$(BUILD)/examples/%: $(OBJ)/examples/%.o
	$(link)

.PHONY: run
run: all $(BUILD)/examples/mandelbrot
	$(BIN)/cruller run -- $(BUILD)/examples/mandelbrot $(BUILD)/mandelbrot.png
