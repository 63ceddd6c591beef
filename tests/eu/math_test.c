/* Extended math errs about as much as the hardware's: enough to need care, and no more. */
#include "tests/eu/rig.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

struct error {
    double ulps, absolute;
};

/* The worst errors over the floats that the buffer can hold, evenly spread from `low` to `high`. */
static struct error measure(const char *function, double (*exact)(double), double low, double high)
{
    struct error worst = {0, 0};
    float inputs[RIG_BUFFER_BYTES / 4], results[COUNT(inputs)], interpreted[COUNT(inputs)];
    char program[256];
    snprintf(program, sizeof program,
             "shl (16) r12:d r1:uw 2:w; (W) shl (1) r11:d r0.1:d 6:w; add (16) r12:d r12:d "
             "r11<0;1,0>:d; send (16) r14 r12 0xc 0x04205e00; math.%s (16) r14:f r14:f; sends (16) "
             "null r12 r14 0x8c 0x04025e00",
             function);
    for (size_t i = 0; i < COUNT(inputs); i++)
        inputs[i] = (float)(low + (high - low) * ((double)i + 0.37) / (RIG_BUFFER_BYTES / 4.0));

    FOR_EACH_TIER (tier) {
        struct rig *rig = rig_reset();
        rig->dispatch.group_count[0] = COUNT(inputs) / 16;
        memcpy(rig->buffer, inputs, sizeof inputs);
        rig_run_cleanly(rig, *tier, program);
        memcpy(tier == rig_tiers ? interpreted : results, rig->buffer, sizeof results);
        assert_memory_equal(rig->buffer, interpreted, sizeof results);
    }
    for (size_t i = 0; i < COUNT(inputs); i++) {
        double error = fabs(results[i] - exact(inputs[i]));
        worst.absolute = fmax(worst.absolute, error);
        worst.ulps = fmax(worst.ulps, ldexp(error, 23 - ilogb(exact(inputs[i]))));
    }
    return worst;
}

static void bare_sine_misses_opencls_limit(void **state)
{
    struct error sine = measure("sin", sin, -M_PI, M_PI), cosine = measure("cos", cos, -M_PI, M_PI);
    assert_true(sine.ulps > 4 && cosine.ulps > 4);
    assert_true(sine.absolute > 5e-5 && sine.absolute < 7e-5);
    assert_true(cosine.absolute > 5e-5 && cosine.absolute < 7e-5);
}

static void bare_logarithm_misses_it_near_one(void **state)
{
    struct error error = measure("log", log2, 0.5, 2);
    assert_true(error.ulps > 3 && error.absolute < 0x1p-21);
}

static double reciprocal(double x)
{
    return 1 / x;
}

static double reciprocal_root(double x)
{
    return 1 / sqrt(x);
}

static void the_rest_are_close_but_not_correctly_rounded(void **state)
{
    struct error errors[] = {measure("inv", reciprocal, 0.1, 100), measure("sqt", sqrt, 0.1, 100),
                             measure("rsqt", reciprocal_root, 0.1, 100),
                             measure("exp", exp2, -100, 100)};
    for (size_t i = 0; i < COUNT(errors); i++)
        assert_true(errors[i].ulps > 0.55 && errors[i].ulps < 1.6);
}

/* Each channel folds the bits of 1,024 results, of operands that often lie close, into a sum. */
static void fused_halves_are_rounded_once_on_every_tier(void **state)
{
    static const char program[] =
        "(W) or (1) cr0.0:ud cr0.0:ud 0x400:uw {Switch}; mov (16) r12:d r1:uw; mov (16) r20:d 0:w; "
        "(W) mov (1) r11:d 1024:w; L0: mul (16) r12:d r12:d 31421:uw; add (16) r12:d r12:d 6927:w; "
        "shr (16) r14:ud r12:ud 7:w; and (16) r16:uw r12.1<2;1,0>:uw 0xbfff:uw; "
        "and (16) r17:uw r14<2;1,0>:uw 0xbf00:uw; and (16) r18:uw r12<2;1,0>:uw 0x83ff:uw; "
        "shr (16) r18:uw r18:uw r1:uw; mad (16) r19:hf r18:hf r16:hf r17:hf; "
        "mad (8) r18:hf -r19:hf r16:hf r17:hf; add (16) r20:d r20:d r19:uw; "
        "add (16) r20:d r20:d r18:uw; (W) add (1) (ne)f0.0 r11:d r11:d -1:w; (W&f0.0) jmpi L0";
    uint32_t interpreted[16];
    FOR_EACH_TIER (tier) {
        struct rig *rig = rig_reset();
        rig_run_cleanly(rig, *tier, program);
        if (tier == rig_tiers)
            memcpy(interpreted, rig->outputs, sizeof interpreted);
        assert_memory_equal(rig->outputs, interpreted, sizeof interpreted);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bare_sine_misses_opencls_limit),
        cmocka_unit_test(bare_logarithm_misses_it_near_one),
        cmocka_unit_test(the_rest_are_close_but_not_correctly_rounded),
        cmocka_unit_test(fused_halves_are_rounded_once_on_every_tier),
    };
    return cmocka_run_group_tests_name("math", tests, NULL, NULL);
}
