/* What single instructions compute, on each tier. */
#include "tests/eu/rig.h"

#include <string.h>

#define KEEP_DENORMALS "(W) or (1) cr0.0:ud cr0.0:ud 0x4c0:uw {Switch}; "
#define ROUNDING(mode) "(W) or (1) cr0.0:ud cr0.0:ud " mode ":uw {Switch}; "
#define ONE 0x3f800000
#define NOT_A_NUMBER 0x7fc00000
#define POISON 0x7b7b7b7b

/* The first four dwords of r3, r4 and r5 going in, and of r20 coming out. */
static const struct example {
    const char *program;
    uint32_t inputs[3][4], expected[4];
} examples[] = {
    {"nop", {{0}}, {POISON, POISON, POISON, POISON}},
    {"add (4) r20:d r3:d -r4:d",
     {{1, 2, 0x80000000, 0}, {3, 2, 1, 0x80000000}},
     {-2, 0, 0x7fffffff, 0x80000000}},
    {"add (4) (sat)r20:d r3:d r4:ud",
     {{0x7fffffff, -1, -5, 1}, {1, -1, 2, 2}},
     {0x7fffffff, 0x7fffffff, -3, 3}},
    {"add (4) (sat)r20:ud r3:ud -r4:ud", {{1, 5, -1, 0}, {2, 3, 1, 0}}, {0, 2, -2, 0}},
    {"add (2) (sat)r20:q r3:q r4:q",
     {{-1, 0x7fffffff, 0, 0x80000000}, {1, 0, -1, -1}},
     {-1, 0x7fffffff, 0, 0x80000000}},
    {"mov (4) (sat)r21<4>:b r3:d; mov (4) r20:d r21<16;4,4>:b",
     {{200, -200, 5, -5}},
     {127, -128, 5, -5}},
    {"mov (4) r20:d (abs)r3<8;4,2>:w", {{0x8000, 0xffff, 7, 0x10000}}, {0x8000, 1, 7, 0}},
    {"mul (2) r20:q r3:d r4:d", {{-2, 0x40000000}, {3, 8}}, {-6, -1, 0, 2}},
    {"avg (4) r20:ud r3:ud r4:ud", {{-1, 1, 0, 4}, {-1, 2, 0, 4}}, {-1, 2, 0, 4}},
    {"mul (4) acc0:d r3:d r4<8;4,2>:uw; mach (4) r20:d r3:d r4:d {AccWrEn}",
     {{-1, 0x10000, 0x7fffffff, -7}, {-1, 0x10000, 0x7fffffff, 3}},
     {0, 1, 0x3fffffff, -1}},
    {"mul (4) acc0:ud r3:ud r4<8;4,2>:uw; mach (4) null:ud r3:ud r4:ud {AccWrEn}; mov (4) r20:ud "
     "acc0:ud",
     {{-1, 0x10001, 3, 0}, {-1, 0x10001, 0x50000, 9}},
     {1, 0x20001, 0xf0000, 0}},
    {"addc (4) null:ud r3:ud r4:ud {AccWrEn}; mov (4) r20:ud acc0:ud",
     {{-1, -1, 1, 0}, {1, 0, 1, 0}},
     {1, 0, 0, 0}},
    {"subb (4) null:ud r3:ud r4:ud {AccWrEn}; mov (4) r20:ud acc0:ud",
     {{0, 1, 1, -1}, {1, 1, -1, 1}},
     {1, 0, 1, 0}},
    {"shl (4) r20:d r3:d r4:d", {{1, 1, 3, -1}, {31, 32, 33, 4}}, {0x80000000, 1, 6, -16}},
    {"shr (2) r20:uq r3:uq r4<2;2,1>:d", {{0, 8, 0, 8}, {35, 65}}, {1, 0, 0, 4}},
    {"asr (4) r20:d r3:d 4:w", {{-16, 16, -1, 0x80000000}}, {-1, 1, -1, 0xf8000000}},
    {"and (4) r20:d r3:d ~r4:d", {{15, -1, 0, 5}, {3, 0, 0, -1}}, {12, -1, 0, 0}},
    {"lzd (4) r20:ud r3:ud", {{0, 1, -1, 0x10000}}, {32, 31, 0, 15}},
    {"fbh (4) r20:ud r3:d", {{0, -1, -2, 0x10000}}, {-1, -1, 31, 15}},
    {"fbl (4) r20:ud r3:ud", {{0, 1, 0x80000000, 12}}, {-1, 0, 31, 2}},
    {"cbit (4) r20:ud r3:ud", {{0, 7, -1, 0x101}}, {0, 3, 32, 2}},
    {"bfrev (4) r20:ud r3:ud", {{1, 6, -1, 0x12345678}}, {0x80000000, 0x60000000, -1, 0x1e6a2c48}},
    {"bfe (4) r20:d r3:d r4:d r5:d",
     {{4, 4, 0, 8}, {4, 0, 3, 28}, {0xf0, 7, -1, 0x80000000}},
     {-1, 7, 0, -8}},
    {"bfi1 (4) r21:ud r3:ud r4:ud; bfi2 (4) r20:ud r21:ud r5:ud r3:ud",
     {{4, 8, 0, 1}, {8, 28, 3, 0}, {0x1f, 3, 9, 0}},
     {0xf04, 0x30000008, 0, 0}},
    {"math.iqot (4) r20:d r3:d r4:d",
     {{7, -7, 0x80000000, 0x7fffffff}, {2, 2, -1, 0x7ffffffe}},
     {3, -3, 0x80000000, 1}},
    {"math.irem (4) r20:ud r3:ud r4:ud", {{7, -1, -2, 0}, {2, 10, -1, 3}}, {1, 5, -2, 0}},

    {"cmp (4) (lt)f0.0 r20:d r3:d r4:ud", {{-1, 1, 0, 5}, {-1, 0x80000000, 0, 4}}, {-1, -1, 0, 0}},
    {"cmp (4) (ne)f0.0 r20:f r3:f r4:f",
     {{NOT_A_NUMBER, 0, ONE, ONE}, {NOT_A_NUMBER, 0x80000000, ONE, 0}},
     {-1, 0, 0, -1}},
    {"sel (4) (lt)f0.0 r20:f r3:f r4:f",
     {{NOT_A_NUMBER, ONE, ONE, 0}, {ONE, NOT_A_NUMBER, 0, ONE}},
     {ONE, ONE, 0, 0}},
    {"csel (4) (gt)f0.0 r20:f r3:f r4:f r5:f",
     {{ONE, ONE, ONE, ONE}, {0}, {ONE, 0, NOT_A_NUMBER, 0x40000000}},
     {ONE, 0, 0, ONE}},
    {"(W) mov (1) f1.0:ud 0x50000:ud; (f1.1) sel (4) r20:d r3:d 9:w", {{1, 2, 3, 4}}, {1, 9, 3, 9}},
    {"(W) mov (1) f0.0:uw 0x1e:uw; (f0.0.all2h) sel (4) r20:d r3:d 9:w",
     {{1, 2, 3, 4}},
     {9, 9, 3, 4}},
    {"(W) mov (1) f0.0:uw 0x100:uw; (~f0.0.any16h) sel (4) r20:d r3:d 9:w",
     {{1, 2, 3, 4}},
     {9, 9, 9, 9}},
    {"(W) mov (1) f0.0:uw 0xff0f:uw; add (4|M4) (eq)f0.0 null:d r3:d -2:w; (W) mov (4) r20:ud "
     "f0.0<0;1,0>:uw",
     {{1, 2, 3, 2}},
     {0xffaf, 0xffaf, 0xffaf, 0xffaf}},

    {"mov (4) r20:d r3:f",
     {{0x4f000000, 0xcf800000, NOT_A_NUMBER, 0xbfe00000}},
     {0x7fffffff, 0x80000000, 0, -1}},
    {"mov (4) r20:ud r3:f",
     {{0x4f000000, 0x4f800000, NOT_A_NUMBER, 0xbfe00000}},
     {0x80000000, -1, 0, 0}},
    {"mov (4) (sat)r20:f r3:f",
     {{0x40000000, 0xbf800000, NOT_A_NUMBER, 0x3f000000}},
     {ONE, 0, 0, 0x3f000000}},
    {"mov (4) r20:f r3:ud",
     {{0x1000001, 0x1000003, -1, 0}},
     {0x4b800000, 0x4b800002, 0x4f800000, 0}},
    {ROUNDING("0x10") "mov (4) r20:f r3:ud",
     {{0x1000001, 0x1000003, -1, 0}},
     {0x4b800001, 0x4b800002, 0x4f800000, 0}},
    {ROUNDING("0x20") "mov (4) r20:f r3:ud",
     {{0x1000001, 0x1000003, -1, 0}},
     {0x4b800000, 0x4b800001, 0x4f7fffff, 0}},
    {"add (2) r20:f r3:f r4:f; " ROUNDING("0x30") "add (2) r20.2:f r3:f r4:f",
     {{ONE, 0xbf800000}, {0x33c00000, 0xb3c00000}},
     {ONE + 1, 0xbf800001, ONE, 0xbf800000}},
    {"mad (4) r20:f -r3:f r4:f r4:f",
     {{ONE + 2, 0, 0, 0}, {ONE + 1, 0x40000000, 0, 0}},
     {0x28800000, 0x40800000, 0, 0}},
    {"mov (4) acc0:f r3:f; mac (4) r20:f r4:f r4:f",
     {{ONE, 0, 0, 0}, {0x40000000, ONE, 0, 0}},
     {0x40a00000, ONE, 0, 0}},
    {"rnde (2) r20:f r3:f; frc (2) r20.2:f r3:f",
     {{0x40200000, 0xbfc00000}},
     {0x40000000, 0xc0000000, 0x3f000000, 0x3f000000}},
    {"mov (4) r21<2>:hf r3:f; mov (4) r20:ud r21<8;4,2>:uw",
     {{ONE, 0x3f801000, 0x33800000, 0x47800000}},
     {0x3c00, 0x3c00, 1, 0x7c00}},
    /* 1.5 * 0x3c03 lies half-way between two half floats; the denormal decides. */
    {KEEP_DENORMALS "mad (8) r20:hf r3:hf r4:hf r5:hf",
     {{0x80010001}, {0x3e003e00}, {0x3c033c03}},
     {0x3e043e05}},
    {"mul (4) r20:f r3:f 0.5:f",
     {{2, 0x80800000, 0x01000000, ONE}},
     {0, 0x80000000, 0x00800000, 0x3f000000}},
    {KEEP_DENORMALS "mul (4) r20:f r3:f 0.5:f",
     {{2, 0x80800000, 0x01000000, ONE}},
     {1, 0x80400000, 0x00800000, 0x3f000000}},
    {"mov (4) r20:f r3:f", {{1, 0x7f800001, 0x80000001, 0}}, {1, 0x7f800001, 0x80000001, 0}},
    {KEEP_DENORMALS "math.fdiv (4) r20:f r3:f r4:f",
     {{0, 2, 0x7f000000, 0x40c00000}, {1, 1, 0x7f000000, 0x40400000}},
     {0, 0x40000000, ONE, 0x40000000}},

    {"mov (8) r20:w 0xf6543210:v", {{0}}, {0x10000, 0x30002, 0x50004, 0xffff0006}},
    {"add (4) r20:ud r3<0;1,0>:uw 0x0c080400:uv", {{16}}, {16, 20, 24, 28}},
    {"mov (4) r20:f 0xb0403000:vf", {{0}}, {0, ONE, 0x40000000, 0xbf800000}},
    {"mov (4) r20:d r3.1<2;2,0>:d", {{1, 2, 3, 4}}, {2, 2, 4, 4}},
    {"mov (4) a0:uw r4<8;4,2>:uw; mov (4) r20:d r[a0.0,96]<1,0>:d",
     {{5, 6, 7, 8}, {12, 0, 4, 4}},
     {8, 5, 6, 6}},
    {"mov (4) r20:d 0:w; (W) mov (1) a0.2:uw r4:uw; mov (2) r[a0.2,-4]:d r3:d",
     {{5, 6}, {648}},
     {0, 5, 6, 0}},
    {"mov (4) r20:d 0:w; (W) mov (1) a0.0:uw 640:uw; smov (4) r[a0.0]:d r3<0;1,0>:w 4:uw",
     {{0xfffb}},
     {0, 0, -5, 0}},
};

static void each_gives_its_result(void **state)
{
    for (const struct example *example = examples; example < examples + COUNT(examples);
         example++) {
        FOR_EACH_TIER (tier) {
            struct rig *rig = rig_reset();
            for (int i = 0; i < 3; i++)
                memcpy(rig->inputs[i], example->inputs[i], sizeof example->inputs[i]);
            rig_run_cleanly(rig, *tier, example->program);
            for (int i = 0; i < 4; i++)
                if (rig->outputs[0][i] != example->expected[i])
                    fail_msg("%s: %s: dword %d is %#x, not %#x", *tier, example->program, i,
                             rig->outputs[0][i], example->expected[i]);
        }
    }
}

static void denormals_need_the_descriptor_too(void **state)
{
    FOR_EACH_TIER (tier) {
        struct rig *rig = rig_reset();
        rig->dispatch.denormals = false;
        rig->inputs[0][0] = 2;
        rig_run_cleanly(rig, *tier, KEEP_DENORMALS "mul (1) r20:f r3:f 0.5:f");
        assert_int_equal(rig->outputs[0][0], 0);
    }
}

static void what_is_not_modelled_is_an_error(void **state)
{
    static const char *const programs[] = {
        "illegal",
        "pln (8) r20:f r3:f r4:f",
        "mov (1) r20:ud tm0.0:ud",
        "mov (16) r127:d 0:w",
        "add (8) r20:f r3:f r4:d",
        "send (8) r20 r3 6 0x02100000",
        "(W) wait n0.0:ud",
        "(W) ret (1) r3:d",
    };
    for (size_t i = 0; i < COUNT(programs); i++) {
        FOR_EACH_TIER (tier) {
            struct rig *rig = rig_reset();
            assert_int_equal(rig_run(rig, *tier, programs[i]), EU_FAULTED);
            assert_memory_equal(rig->error, "0x0: ", 5);
            assert_null(strstr(rig->error, "CRULLER_SIM_TIER"));
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_gives_its_result),
        cmocka_unit_test(denormals_need_the_descriptor_too),
        cmocka_unit_test(what_is_not_modelled_is_an_error),
    };
    return cmocka_run_group_tests_name("instructions", tests, NULL, NULL);
}
