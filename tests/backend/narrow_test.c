/* Bytes and words that an instruction extends as it reads them, and narrow results. Each kernel is
 * one operation, which leads Intel's compiler to the same forms as ours. */
#include "tests/support/opencl.h"

#include <string.h>
#include <sys/types.h>

#define ITEMS 256
#define UNIFORM 37

typedef unsigned char uchar;

/* Defines the test `name`. The expression reads x, which is wide, y and z, and the uniform n. */
#define OPERATION(name, wide, narrow, expression)                                                \
    static void name(void **state)                                                               \
    {                                                                                            \
        wide xs[ITEMS], results[ITEMS], n = UNIFORM;                                             \
        narrow ys[ITEMS], zs[ITEMS];                                                             \
        fill_random(xs, sizeof xs), fill_random(ys, sizeof ys), fill_random(zs, sizeof zs);      \
        cl_kernel kernel =                                                                       \
            build_kernel(SOURCE(kernel void k(global wide *xs, global narrow *ys,                \
                                              global narrow *zs, global wide *results, wide n) { \
                             size_t i = get_global_id(0);                                        \
                             wide x = xs[i];                                                     \
                             narrow y = ys[i], z = zs[i];                                        \
                             results[i] = expression;                                            \
                         }),                                                                     \
                         "");                                                                    \
        RUN(kernel, RANGE(ITEMS, 64), IN(xs), IN(ys), IN(zs), OUT(results), VALUE(wide, n));     \
        for (int i = 0; i < ITEMS; i++) {                                                        \
            wide x = xs[i];                                                                      \
            narrow y = ys[i], z = zs[i];                                                         \
            (void)x, (void)y, (void)z;                                                           \
            assert_int_equal(results[i], (wide)(expression));                                    \
        }                                                                                        \
        assert_cl(clReleaseKernel(kernel));                                                      \
    }

/* The host's versions of the built-ins. */
static uchar convert_uchar_sat(float number)
{
    return number < 0 ? 0 : number > 255 ? 255 : (uchar)number;
}

static cl_char8 as_char8(ulong bits)
{
    cl_char8 bytes;
    memcpy(&bytes, &bits, sizeof bytes);
    return bytes;
}

OPERATION(sum_of_bytes, int, char, y + z)
OPERATION(byte_masked_to_a_dword, int, char, y & 0x1234f)
OPERATION(byte_masked_to_a_word, short, char, y & 0x234f)
OPERATION(byte_ored_to_a_word, short, char, y | 0x1234)
OPERATION(byte_xored_to_a_dword, int, char, y ^ 0x12345)
OPERATION(byte_xored_to_a_word, short, char, y ^ 0x1234)
OPERATION(byte_selected_as_a_word, short, char, x > 5 ? y : x)
OPERATION(byte_of_a_quadword, int, ulong, as_char8(y + z).s1 + x)
OPERATION(byte_shifted_to_a_word, ushort, uchar, y << 3)
OPERATION(byte_compared_with_a_dword, int, char, y < n ? x : 77)
OPERATION(byte_selected_as_a_dword, int, char, x > 5 ? y : x)
OPERATION(word_masked_to_a_dword, int, short, y & 0x1234f)
OPERATION(word_xored_to_a_dword, int, short, y ^ 0x12345)
OPERATION(product_of_bytes, uchar, uchar, (y * z) ^ x)
OPERATION(saturated_byte, uchar, short, convert_uchar_sat(y * 0x1p-6f))

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sum_of_bytes),
        cmocka_unit_test(byte_masked_to_a_dword),
        cmocka_unit_test(byte_masked_to_a_word),
        cmocka_unit_test(byte_ored_to_a_word),
        cmocka_unit_test(byte_xored_to_a_dword),
        cmocka_unit_test(byte_xored_to_a_word),
        cmocka_unit_test(byte_selected_as_a_word),
        cmocka_unit_test(byte_of_a_quadword),
        cmocka_unit_test(byte_shifted_to_a_word),
        cmocka_unit_test(byte_compared_with_a_dword),
        cmocka_unit_test(byte_selected_as_a_dword),
        cmocka_unit_test(word_masked_to_a_dword),
        cmocka_unit_test(word_xored_to_a_dword),
        cmocka_unit_test(product_of_bytes),
        cmocka_unit_test(saturated_byte),
    };
    return RUN_OPENCL_TESTS(tests);
}
