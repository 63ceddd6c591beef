/*
 * An ordinary OpenCL program: draws the Mandelbrot set on the first device, checks every pixel
 * against the CPU, and saves the picture.
 *
 *     cc mandelbrot.c -o mandelbrot -lOpenCL -lpng && cruller run -- ./mandelbrot picture.png
 */
#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 300
#endif

#include <CL/cl.h>
#include <error.h>
#include <png.h>
#include <stdio.h>
#include <stdlib.h>

#define WIDTH 1024
#define HEIGHT 768

/* Keeps a function as C for the host and as text for the device. */
#define ON_HOST_AND_DEVICE(text, ...)        \
    static const char text[] = #__VA_ARGS__; \
    static __VA_ARGS__

ON_HOST_AND_DEVICE(
    escape_source, int steps_to_escape(int column, int row) {
        float real = (column - 720) * 0.003f, imaginary = (row - 384) * 0.003f, x = 0, y = 0;
        int steps = 0;
        for (; steps < 255 && x * x + y * y <= 4; steps++) {
            float next = x * x - y * y + real;
            y = 2 * x * y + imaginary;
            x = next;
        }
        return steps;
    })

static const char *sources[] = {
    "#pragma OPENCL FP_CONTRACT OFF\n", /* so that the device rounds as the host does */
    escape_source,
    "kernel void draw(global uchar *pixels) {\n"
    "    int column = get_global_id(0), row = get_global_id(1);\n"
    "    pixels[row * get_global_size(0) + column] = steps_to_escape(column, row);\n"
    "}\n",
};

static unsigned char pixels[HEIGHT][WIDTH];

static void check(cl_int status, const char *step)
{
    if (status != CL_SUCCESS)
        error(EXIT_FAILURE, 0, "cannot %s: OpenCL error %d", step, status);
}

static void draw(cl_device_id device)
{
    cl_int status;
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    check(status, "create a context");
    cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, &status);
    check(status, "create a queue");
    cl_program program = clCreateProgramWithSource(context, 3, sources, NULL, &status);
    check(status, "create the program");
    check(clBuildProgram(program, 0, NULL, NULL, NULL, NULL), "build the program");
    cl_kernel kernel = clCreateKernel(program, "draw", &status);
    check(status, "create the kernel");
    cl_mem buffer = clCreateBuffer(context, CL_MEM_WRITE_ONLY, sizeof pixels, NULL, &status);
    check(status, "create a buffer");

    size_t size[] = {WIDTH, HEIGHT};
    check(clSetKernelArg(kernel, 0, sizeof buffer, &buffer), "set the argument");
    check(clEnqueueNDRangeKernel(queue, kernel, 2, NULL, size, NULL, 0, NULL, NULL), "launch");
    check(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof pixels, pixels, 0, NULL, NULL),
          "read the result");

    clReleaseMemObject(buffer);
    clReleaseKernel(kernel);
    clReleaseProgram(program);
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
}

static void save(const char *path)
{
    unsigned char palette[256][3] = {0};
    for (int steps = 0; steps < 255; steps++) {
        palette[steps][0] = 255 * steps / (steps + 12);
        palette[steps][1] = 255 * steps / (steps + 40);
        palette[steps][2] = 255 * steps / (steps + 160);
    }
    png_image picture = {.version = PNG_IMAGE_VERSION,
                         .width = WIDTH,
                         .height = HEIGHT,
                         .format = PNG_FORMAT_RGB_COLORMAP,
                         .colormap_entries = 256};
    if (!png_image_write_to_file(&picture, path, 0, pixels, 0, palette))
        error(EXIT_FAILURE, 0, "cannot write %s: %s", path, picture.message);
}

int main(int argc, char **argv)
{
    const char *path = argc > 1 ? argv[1] : "mandelbrot.png";
    cl_platform_id platform;
    cl_device_id device;
    char name[256];
    check(clGetPlatformIDs(1, &platform, NULL), "find a platform");
    check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL), "find a device");
    check(clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof name, name, NULL), "name the device");
    printf("Device: %s\n", name);

    draw(device);
    for (int row = 0; row < HEIGHT; row++)
        for (int column = 0; column < WIDTH; column++)
            if (pixels[row][column] != steps_to_escape(column, row))
                error(EXIT_FAILURE, 0, "pixel (%d, %d) differs from the CPU's", column, row);
    save(path);
    printf("All %d pixels match the CPU's. Wrote %s\n", WIDTH * HEIGHT, path);
    return EXIT_SUCCESS;
}
