/* Values and calls that the back end cannot take as they are written. */
#include "tests/support/opencl.h"

#include <stdlib.h>
#include <string.h>

#define ITEMS 64

static void structures_pass_by_value(void **state)
{
    (void)state;
    struct settings {
        cl_char small;
        cl_double real;
        cl_short list[5];
    } settings = {-3, 2.5, {10, 20, 30, 40, 50}};
    cl_kernel kernel = build_kernel(SOURCE(
                                        struct settings {
                                            char small;
                                            double real;
                                            short list[5];
                                        };
                                        kernel void k(global int *out, char3 v, struct settings s) {
                                            size_t id = get_global_id(0);
                                            out[id] = s.list[id] * s.real + s.small + v.z;
                                        }),
                                    NULL);
    cl_int out[5];
    RUN(kernel, RANGE(5, 0), OUT(out), VALUE(cl_char3, {{0, 0, 100}}),
        VALUE(struct settings, settings));
    assert_memory_equal(out, ((cl_int[]){122, 147, 172, 197, 222}), sizeof out);
    clReleaseKernel(kernel);
}

static void long_division_by_constants(void **state)
{
    (void)state;
    cl_kernel kernel = build_kernel(SOURCE(kernel void k(global ulong4 * out, global ulong * in) {
                                        ulong x = in[get_global_id(0)];
                                        out[get_global_id(0)] =
                                            (ulong4)(x / 7, x % 0x7000000000000001UL,
                                                     (long)x / 1000, (long)x % 16);
                                    }),
                                    NULL);
    cl_ulong in[ITEMS], out[ITEMS][4];
    fill_random(in, sizeof in);
    memcpy(in, (cl_ulong[]){0, 6, 7, -1, -1000, 1ull << 63, INT64_MAX}, 7 * sizeof *in);
    RUN(kernel, RANGE(ITEMS, 0), OUT(out), IN(in));
    for (int i = 0; i < ITEMS; i++) {
        cl_ulong x = in[i];
        cl_ulong expected[] = {x / 7, x % 0x7000000000000001, (cl_long)x / 1000, (cl_long)x % 16};
        assert_memory_equal(out[i], expected, sizeof expected);
    }
    clReleaseKernel(kernel);
}

static void integers_of_odd_widths(void **state)
{
    (void)state;
    cl_kernel kernel =
        build_kernel(SOURCE(kernel void k(global ulong4 * out, global ulong * in) {
                         ulong x = in[get_global_id(0)];
                         _BitInt(24) small = x;
                         unsigned _BitInt(40) medium = x;
                         unsigned _BitInt(96) large = x;
                         large = large << 20 ^ large >> (x & 63);
                         out[get_global_id(0)] =
                             (ulong4)((long)(small >> (x & 7)), (ulong)(medium * medium),
                                      (ulong)(large >> 30), (ulong)(small < 5));
                     }),
                     NULL);
    cl_ulong in[ITEMS], out[ITEMS][4];
    fill_random(in, sizeof in);
    RUN(kernel, RANGE(ITEMS, 0), OUT(out), IN(in));
    for (int i = 0; i < ITEMS; i++) {
        cl_ulong x = in[i];
        cl_long small = (cl_long)(x << 40) >> 40;
        cl_ulong expected[] = {small >> (x & 7), x * x << 24 >> 24, x >> 10 ^ x >> (x & 63) >> 30,
                               small < 5};
        assert_memory_equal(out[i], expected, sizeof expected);
    }
    clReleaseKernel(kernel);
}

static void small_switches_become_selects(void **state)
{
    (void)state;
    cl_kernel kernel = build_kernel(SOURCE(kernel void k(global int *out) {
                                        int id = get_global_id(0), value = 7;
                                        switch (id) {
                                        case 0:
                                            value = id + 100;
                                            break;
                                        case 2:
                                            break;
                                        case 3:
                                            value = id << 4;
                                            break;
                                        default:
                                            value = -id;
                                        }
                                        out[id] = value;
                                    }),
                                    NULL);
    cl_int out[5];
    RUN(kernel, RANGE(5, 0), OUT(out));
    assert_memory_equal(out, ((cl_int[]){100, -1, 7, 48, -4}), sizeof out);
    clReleaseKernel(kernel);
}

static uint32_t stir(uint32_t x, uint32_t key)
{
    for (int i = 0; i < 256; i++)
        x = (x ^ x >> 7) * 9 + key;
    return x;
}

/* Enough calls to a large function that they share one copy of it. */
static void shared_calls_return_to_their_sites(void **state)
{
    (void)state;
    cl_kernel kernel =
        build_kernel("#define X4(s) s s s s\n" SOURCE(
                         uint stir(uint x, uint key) {
                             X4(X4(X4(X4(x = (x ^ x >> 7) * 9 + key;))))
                             return x;
                         } kernel void k(global uint * out) {
                             uint id = get_global_id(0), x = id, sum = 0;
                             for (uint i = 0; i < id % 3; i++) {
                                 X4(X4(if (x & 1) x = stir(x, i); sum += x; x >>= 1;))
                                 X4(X4(x += stir(sum++, id);))
                             }
                             out[id] = x + sum;
                         }),
                     NULL);
    cl_uint out[ITEMS];
    RUN(kernel, RANGE(ITEMS, 0), OUT(out));
    for (uint32_t id = 0; id < ITEMS; id++) {
        uint32_t x = id, sum = 0;
        for (uint32_t i = 0; i < id % 3; i++) {
            for (int j = 0; j < 16; j++, x >>= 1) {
                x = x & 1 ? stir(x, i) : x;
                sum += x;
            }
            for (int j = 0; j < 16; j++)
                x += stir(sum++, id);
        }
        assert_int_equal(out[id], x + sum);
    }
    clReleaseKernel(kernel);
}

static void printf_takes_every_kind_of_argument(void **state)
{
    (void)state;
    cl_kernel kernel =
        build_kernel(SOURCE(kernel void k(int odd) {
                         printf(odd ? "%s %v3hhd %ld %.2f %v2hlf\n" : "", odd ? "yes" : "no",
                                (char3)(1, -2, 3), -5L << 40, 1.25f, (float2)(0.5f, 2));
                     }),
                     NULL);
    capture_output();
    RUN(kernel, RANGE(1, 1), VALUE(cl_int, 1));
    char *text = captured_output();
    assert_string_equal(text, "yes 1,-2,3 -5497558138880 1.25 0.500000,2.000000\n");
    free(text);
    clReleaseKernel(kernel);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(structures_pass_by_value),
        cmocka_unit_test(long_division_by_constants),
        cmocka_unit_test(integers_of_odd_widths),
        cmocka_unit_test(small_switches_become_selects),
        cmocka_unit_test(shared_calls_return_to_their_sites),
        cmocka_unit_test(printf_takes_every_kind_of_argument),
    };
    return RUN_OPENCL_TESTS(tests);
}
