/* Forms that our compiler emits, and Intel's only when asked by name or given a provable offset. */
#include "tests/support/opencl.h"

#define ITEMS 64

/* The two functions are what Intel's own built-in library is written with. */
static void bit_fields_are_inserted_and_extracted(void **state)
{
    cl_kernel kernel = build_kernel(
        "uint __builtin_IB_bfi(uint width, uint offset, uint field, uint base);\n"
        "uint __builtin_IB_ubfe(uint width, uint offset, uint whole);\n"
        "kernel void k(global uint2 *in, global uint2 *out) {\n"
        "    uint2 v = in[get_global_id(0)];\n"
        "    out[get_global_id(0)] =\n"
        "        (uint2)(__builtin_IB_bfi(27, 5, v.x, v.y), __builtin_IB_ubfe(11, 6, v.x));\n"
        "}\n",
        "");
    uint32_t in[ITEMS][2], out[ITEMS][2];
    fill_random(in, sizeof in);
    RUN(kernel, RANGE(ITEMS, 32), IN(in), OUT(out));
    for (int i = 0; i < ITEMS; i++) {
        assert_int_equal(out[i][0], in[i][0] << 5 | (in[i][1] & 31));
        assert_int_equal(out[i][1], in[i][0] >> 6 & 0x7ff);
    }
    assert_cl(clReleaseKernel(kernel));
}

static void blocks_are_written_to_a_surface(void **state)
{
    cl_kernel kernel =
        build_kernel("__attribute__((intel_reqd_sub_group_size(16)))\n"
                     "kernel void k(global uint *in, global uint *out) {\n"
                     "    uint value = in[get_global_id(0)];\n"
                     "    intel_sub_group_block_write(out + get_group_id(0) * 16, value);\n"
                     "}\n",
                     "");
    uint32_t in[ITEMS], out[ITEMS];
    fill_random(in, sizeof in);
    RUN(kernel, RANGE(ITEMS, 16), IN(in), OUT(out));
    assert_memory_equal(out, in, sizeof in);
    assert_cl(clReleaseKernel(kernel));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bit_fields_are_inserted_and_extracted),
        cmocka_unit_test(blocks_are_written_to_a_surface),
    };
    return RUN_OPENCL_TESTS(tests);
}
