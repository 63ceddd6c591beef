/* The overloads that the link step derives or generates: vectors, half and address spaces. */
#include "tests/builtins/checks.h"

static void scalars_spread_over_vectors(void **state)
{
    (void)state;
    CHECKS(1, NULL, {
        float4 v = (float4)(-2, 0.5f, 3, 8) + zero;
        CHECK(clamp(v, 0.0f, 4.0f) == (float4)(0, 0.5f, 3, 4));
        CHECK(mix(v, 2 * v, 0.5f) == 1.5f * v);
        CHECK(step(1.0f, v) == (float4)(0, 0, 1, 1));
        CHECK(smoothstep(0.0f, 1.0f, v) == (float4)(0, 0.5f, 1, 1));
        CHECK(ldexp(v.xyz, 3) == 8 * v.xyz);
        CHECK(max(convert_short4(v), (short)1) == (short4)(1, 1, 3, 8));
        CHECK(upsample((char2)(-1, 1) + (char)zero, (uchar2)(2, 3)) == (short2)(-254, 259));
    });
}

static void second_results_reach_every_address_space(void **state)
{
    (void)state;
    CHECKS(1, NULL, {
        float3 v = (float3)(1.25f, -6.5f, 40) + zero;
        global float3 *whole = (global float3 *)buffer;
        local int3 *exponent = (local int3 *)shared;
        half2 cosine;
        CHECK(fract(v, whole) == (float3)(0.25f, 0.5f, 0));
        CHECK(*whole == (float3)(1, -7, 40));
        CHECK(frexp(convert_double3(v), exponent) == (double3)(0.625, -0.8125, 0.625));
        CHECK(*exponent == (int3)(1, 3, 6));
        CHECK(sincos((half2)zero, &cosine) == (half2)0);
        CHECK(cosine == (half2)1);
        int sign;
        CHECK(fabs(lgamma_r(zero - 0.5f, &sign) - 1.2655121f) < 1e-5f);
        CHECK(sign == -1);
        CHECK(fabs(lgamma_r(zero - 7.25, &sign) + 7.541883443475751) < 1e-14 && sign == 1);
        CHECK(lgamma_r(zero - 3.0f, &sign) == INFINITY && sign == 0);
    });
}

static void relations_are_one_or_all_ones(void **state)
{
    (void)state;
    CHECKS(1, NULL, {
        double4 v = (double4)(NAN, -INFINITY, 0x1p-1030, -1) + zero;
        CHECK(isnan(v) == (long4)(-1, 0, 0, 0));
        CHECK(isnan(v.x) == 1);
        CHECK(isfinite(v) == (long4)(0, 0, -1, -1));
        CHECK(isnormal(v) == (long4)(0, 0, 0, -1));
        CHECK(signbit(v.yzw) == (long3)(-1, 0, -1));
        CHECK(islessgreater(v, -1) == (long4)(0, -1, -1, 0));
        CHECK(isnotequal(v, -1) == (long4)(-1, -1, -1, 0));
        CHECK(select((int2)1, (int2)2, (int2)(1, -1) + zero) == (int2)(1, 2));
        CHECK(any((int3)(1, -1, 0) + zero) && !any((int2)(1, 0) + zero));
        CHECK(nextafter((half)zero, (half)-1) == (half)-0x1p-24f);
    });
}

static void shuffles_use_the_low_bits_of_the_mask(void **state)
{
    (void)state;
    CHECKS(1, NULL, {
        int4 v = (int4)(10, 11, 12, 13) + zero;
        CHECK(shuffle(v, (uint2)(7, 1) + (uint)zero) == (int2)(13, 11));
        CHECK(shuffle2(v, -v, (uint4)(4, 3, 15, 8) + (uint)zero) == (int4)(-10, 13, -13, 10));
    });
}

static void geometry_survives_extreme_magnitudes(void **state)
{
    (void)state;
    CHECKS(1, NULL, {
        float2 v = (float2)(3, 4) + zero;
        CHECK(fabs(length(v * 0x1p100f) * 0x1p-100f - 5) < 2e-6f);
        CHECK(fabs(normalize(v * 0x1p-140f) - v / 5) < 1e-6f);
        CHECK(fabs(normalize((float2)(INFINITY, v.y)) - (float2)(1, 0)) < 1e-6f);
        CHECK(fabs(normalize(v * (float2)(0x1.234567p-50f, 0x1p64f)).x * 0x1p116f -
                   3 * 0x1.234567p0f) < 2e-6f);
        CHECK(normalize(v * 0) == 0);
        CHECK(distance(convert_double2(v) * 0x1p900, 0) == 0x5p900);
        CHECK(dot(convert_half2(v), (half2)2) == 14);
        CHECK(cross((float3)(v, 0), (float3)(0, 0, 1)) == (float3)(4, -3, 0));
    });
}

static void vector_loads_and_stores_need_only_element_alignment(void **state)
{
    (void)state;
    CHECKS(1, NULL, {
        global uchar *bytes = (global uchar *)buffer + zero;
        vstore3((uchar3)(1, 2, 3), 1, bytes + 2);
        CHECK(vload8(0, bytes + 1) == (uchar8)(0, 0, 0, 0, 1, 2, 3, 0));
        local half *halves = (local half *)shared + zero;
        vstorea_half3_rtp((float3)(1.0001f, -1.0001f, 1e-9f) + zero, 1, halves);
        CHECK(vload_half4(1, halves) == (float4)(0x1.004p0f, -1, 0x1p-24f, 0));
        vstore_half2((double2)(0x1.0020000001p0, 1e6) + zero, 0, halves + 1);
        CHECK(vload_half3(0, halves) == (float3)(0, 0x1.004p0f, INFINITY));
    });
}

static void asynchronous_copies_follow_their_strides(void **state)
{
    (void)state;
    CHECKS(24, NULL, {
        for (int j = i; j < 512; j += 24)
            buffer[j] = j;
        barrier(CLK_GLOBAL_MEM_FENCE);
        event_t event =
            async_work_group_strided_copy((local int8 *)shared, (global int8 *)buffer, 5, 3, 0);
        wait_group_events(1, &event);
        CHECK(shared[i + 17] == (i == 23 ? 0 : (i + 17) / 8 * 24 + (i + 17) % 8));
        event = async_work_group_copy((global short *)(buffer + 512), (local short *)shared, 31, 0);
        wait_group_events(1, &event);
        CHECK(buffer[512 + i] == (i < 16 ? shared[i] : 0));
    });
}

static void half_sine_is_never_above_one(void **state)
{
    (void)state;
    CHECKS(64, NULL, {
        CHECK(fabs(half_sin(0x1.b54p25f * i)) <= 1.001f &&
              fabs(half_cos(0x1.93p25f * i)) <= 1.001f);
    });
}

/* Quotients and roots that lie as close to a tie as any can. */
static void exact_division_and_roots_settle_near_ties(void **state)
{
    (void)state;
    CHECKS(1, "-cl-fp32-correctly-rounded-divide-sqrt", {
        CHECK(1 / (zero + 0x1.fffffep0f) == 0x1.000002p-1f);
        CHECK(sqrt(zero + 0x1.fffffep1f) == 0x1.fffffep0f);
        CHECK((zero + 0x1.8p-100f) / 0x1.fffffep48f == 0x1p-148f);
        CHECK(as_uint2((float2)(-(float)zero / 3, sqrt(-(float)zero))) == (uint2)0x80000000);
        CHECK(sqrt(zero + 0x1p-149f) == 0x1.6a09e6p-75f);
        CHECK(1 / (zero + 0x1.fffffffffffffp0) == 0x1.0000000000001p-1);
        CHECK(sqrt(zero + 0x1.fffffffffffffp1) == 0x1.fffffffffffffp0);
        CHECK((zero + 0x1.4p-1000) / 0x1.fffffffffffffp72 == 0x3p-1074);
    });
}

static void relaxed_math_keeps_its_own_limits(void **state)
{
    (void)state;
    CHECKS(1, "-cl-fast-relaxed-math", {
        float x = zero + 0.5f;
        CHECK(fabs(sin(x) - 0.47942554f) < 0x1p-11f);
        CHECK(fabs(pow(-4 * x, 6 * x) + 8) < 8 * 0x1p-10f);
        CHECK(fabs(log(x) + M_LN2_F) < 0x1p-21f);
        CHECK(fabs(sin((double)x) - 0.479425538604203) < 1e-15);
        float4 simple = (float4)(sinpi(x / 2), cospi(x / 2), tanpi(x / 2), expm1(x));
        CHECK(fabs(simple - (float4)(M_SQRT1_2_F, M_SQRT1_2_F, 1, 0.64872127f)) < 0x1p-11f);
        float4 logs = (float4)(log1p(x), asinh(-x), acosh(3 * x), atanh(-x));
        CHECK(fabs(logs - (float4)(0.40546511f, -0.48121183f, 0.96242365f, -0.54930614f)) < 1e-6f);
        float4 powers =
            (float4)(pown(-x, zero + 3), pown(-x, zero - 2), rootn(-64 * x, 5), cbrt(-54 * x));
        CHECK(fabs(powers - (float4)(-0.125f, 4, -2, -3)) < 1e-5f);
        double2 wide = (double2)(3, 0x3p-800) + zero;
        CHECK(fabs(sqrt(wide) * (double2)(1, 0x1p400) - 1.7320508075688772) < 0x1p-51);
        CHECK(fabs(wide / (wide + wide.x * (double2)(2, 0)) - (double2)(1.0 / 3, 1)) < 0x1p-52);
        CHECK(x / wide.y == 0x1p799 / 3 && x / (double)zero == INFINITY);
    });
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(scalars_spread_over_vectors),
        cmocka_unit_test(second_results_reach_every_address_space),
        cmocka_unit_test(relations_are_one_or_all_ones),
        cmocka_unit_test(shuffles_use_the_low_bits_of_the_mask),
        cmocka_unit_test(geometry_survives_extreme_magnitudes),
        cmocka_unit_test(vector_loads_and_stores_need_only_element_alignment),
        cmocka_unit_test(asynchronous_copies_follow_their_strides),
        cmocka_unit_test(half_sine_is_never_above_one),
        cmocka_unit_test(exact_division_and_roots_settle_near_ties),
        cmocka_unit_test(relaxed_math_keeps_its_own_limits),
    };
    return RUN_OPENCL_TESTS(tests);
}
