/* A Mandelbrot image. Without contraction each operation rounds as the host's does. */
#include "tests/support/opencl.h"

enum {
    WIDTH = 96,
    HEIGHT = 64
};

static const char source[] =
    "#pragma OPENCL FP_CONTRACT OFF\n" SOURCE(kernel void mandelbrot(global uchar *image) {
        int column = get_global_id(0), row = get_global_id(1), steps = 0;
        float real = (column - 64) * 0.03125f, imaginary = (row - 32) * 0.03125f, x = 0, y = 0;
        for (; steps < 255 && x * x + y * y <= 4; steps++) {
            float next = x * x - y * y + real;
            y = 2 * x * y + imaginary;
            x = next;
        }
        image[row * get_global_size(0) + column] = steps;
    });

static int steps_to_escape(float real, float imaginary)
{
    int steps = 0;
    for (float x = 0, y = 0; steps < 255 && x * x + y * y <= 4; steps++) {
        float next = x * x - y * y + real;
        y = 2 * x * y + imaginary;
        x = next;
    }
    return steps;
}

static void mandelbrot(void **state)
{
    cl_uchar image[HEIGHT][WIDTH];
    cl_kernel kernel = build_kernel(source, NULL);
    RUN(kernel, RANGE_2D(WIDTH, HEIGHT, 0, 0), OUT(image));
    for (int row = 0; row < HEIGHT; row++)
        for (int column = 0; column < WIDTH; column++)
            assert_int_equal(image[row][column],
                             steps_to_escape((column - 64) / 32.0f, (row - 32) / 32.0f));
    assert_cl(clReleaseKernel(kernel));
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(mandelbrot)};
    return RUN_OPENCL_TESTS(tests);
}
