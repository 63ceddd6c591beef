#include "tests/builtins/accuracy.h"
#include "tests/builtins/math_cases.h"
#include "tests/builtins/numbers.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static long double sine_pi(long double x)
{
    long double r = remainderl(x, 2);
    r = fabsl(r) > 0.5 ? copysignl(1, r) - r : r;
    return r == 0 ? copysignl(0, x) : sinl(M_PIl * r);
}

static long double cosine_pi(long double x)
{
    return sinl(M_PIl * (0.5 - fabsl(remainderl(x, 2))));
}

static long double fraction(long double x, int bits)
{
    if (isnan(x))
        return x;
    if (x == 0 || isinf(x))
        return copysignl(0, x);
    long double part = bits == 64 ? (double)x - floor(x) : x - floorl(x);
    return fminl(part, 1 - ulp_at(0.5, bits));
}

static long double real_power(long double x, long double y)
{
    return isnan(y * logl(x)) ? NAN : powl(fabsl(x), y);
}

static long double root(long double x, int n)
{
    if (n == 0 || (x < 0 && n % 2 == 0))
        return NAN;
    long double magnitude = powl(fabsl(x), 1.0L / n);
    return n % 2 ? copysignl(magnitude, x) : magnitude;
}

#define UNUSED __attribute__((unused))
#define REFERENCE(name, expression, reference, ...)                                        \
    static long double reference_##name(long double x, UNUSED long double y, UNUSED int n, \
                                        UNUSED int bits)                                   \
    {                                                                                      \
        UNUSED long double t;                                                              \
        UNUSED int e = 0;                                                                  \
        return reference;                                                                  \
    }
MATH_CASES(REFERENCE)

#define ROW(name, expression, reference, ...) {#name, #expression, reference_##name, {__VA_ARGS__}},
static const struct math_case cases[] = {MATH_CASES(ROW)};

#define SPECIAL_COUNT 24

static long double special_value(size_t index, int bits)
{
    long double least = ulp_at(0, bits), most = round_real(1e4000L, bits, truncl);
    const long double magnitudes[SPECIAL_COUNT / 2] = {
        0, least, least / ulp_at(1, bits), 0.5,  1,        1.5,
        2, 3,     1 / ulp_at(1, bits) + 1, most, INFINITY, NAN,
    };
    return index % 2 ? -magnitudes[index / 2] : magnitudes[index / 2];
}

static void fill(const struct samples *samples)
{
    static const int integers[] = {0, 1, -1, 2, -2, 3, -3, INT_MAX, INT_MIN};
    int bits = samples->bits;
    for (size_t i = 0; i < samples->count; i++) {
        size_t row = i / SPECIAL_COUNT;
        int is_special = row < SPECIAL_COUNT;
        store_real(samples->x, i, bits,
                   is_special ? special_value(i % SPECIAL_COUNT, bits) : random_real(bits));
        store_real(samples->y, i, bits, is_special ? special_value(row, bits) : random_real(bits));
        int shift = random_bits() % 32;
        samples->n[i] = is_special ? integers[row % (sizeof(integers) / sizeof(*integers))]
                                   : (int)random_bits() >> shift;
    }
}

/* Infinity counts as the number after the largest, and a zero that is exact must keep its sign. */
static double error_in_ulp(long double result, long double exact, int bits, double limit)
{
    if (isnan(result) || isnan(exact))
        return isnan(result) && isnan(exact) ? 0 : INFINITY;
    if (result == round_real(exact, bits, rintl))
        return exact == 0 && !signbit(exact) != !signbit(result) ? INFINITY : 0;
    if (limit == 0 || isinf(exact))
        return INFINITY;
    if (isinf(result))
        result = copysignl(ulp_at(result, bits) / ulp_at(0.5, bits), result);
    return fabsl(result - exact) / ulp_at(exact, bits);
}

static int is_inaccurate(const struct math_case *math_case, const struct samples *samples,
                         double limit)
{
    int bits = samples->bits;
    double worst = -1;
    char report[200] = "";
    for (size_t i = 0; i < samples->count; i++) {
        long double x = load_real(samples->x, i, bits), y = load_real(samples->y, i, bits);
        long double result = load_real(samples->result, i, bits);
        long double exact = math_case->reference(x, y, samples->n[i], bits);
        double error = error_in_ulp(result, exact, bits, limit);
        if (error > worst) {
            worst = error;
            snprintf(report, sizeof(report), "x = %a, y = %a, n = %d: %a, not %a", (double)x,
                     (double)y, samples->n[i], (double)result, (double)exact);
        }
    }
    if (worst > limit || getenv("MATH_SAMPLES") || getenv("MATH_CASE"))
        printf("%s %s, %d bits: %.2f ulp of %g at %s\n", worst > limit ? "BAD" : "ok",
               math_case->name, bits, worst, limit, report);
    return worst > limit;
}

int count_inaccurate(evaluator *evaluate, int bits, size_t random_count)
{
    const char *only = getenv("MATH_CASE"), *wanted_count = getenv("MATH_SAMPLES");
    size_t count = SPECIAL_COUNT * SPECIAL_COUNT +
                   (wanted_count ? strtoul(wanted_count, NULL, 0) : random_count);
    double *memory = calloc(4 * count, sizeof(double));
    struct samples samples = {
        bits, count, memory, memory + count, memory + 2 * count, (int *)(memory + 3 * count),
    };
    fill(&samples);
    int failures = 0;
    for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); i++) {
        double limit = cases[i].limits[bits / 32];
        if (limit == NONE || (only && strcmp(only, cases[i].name) != 0))
            continue;
        evaluate(&cases[i], &samples);
        failures += is_inaccurate(&cases[i], &samples, limit);
    }
    free(memory);
    return failures;
}
