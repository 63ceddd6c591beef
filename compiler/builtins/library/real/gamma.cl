/* tgamma, by Stirling's series at an argument shifted far enough up. Half goes by float. */
#include "real.h"

#if REAL_BITS > 16

#if REAL_BITS == 32
#define SERIES_START 4
#define QUOTIENT(a, b) ((a) * reciprocal(b)) /* more accurate than the math unit's division */
#define LARGEST_ARGUMENT 44
#define SERIES(z) POLYNOMIAL4(z, 1.0f / 12, -1.0f / 360, 1.0f / 1260, -1.0f / 1680)
#else
#define SERIES_START 10
#define QUOTIENT(a, b) ((a) / (b))
#define LARGEST_ARGUMENT 200
#define SERIES(z)                                                                              \
    POLYNOMIAL8(z, 1.0 / 12, -1.0 / 360, 1.0 / 1260, -1.0 / 1680, 1.0 / 1188, -691.0 / 360360, \
                1.0 / 156, -3617.0 / 122400)
#endif

/* Gamma(x) = factor * power^2, which keeps each part finite well past where the whole is not. */
INTERNAL real gamma_factor(real x, private real *power)
{
    real product = 1, product_low = 0, shift = 0;
    for (; x + shift < SERIES_START; shift++) {
        real term = x + shift, next = product * term;
        product_low = fma(product_low, term, fma(product, term, -next));
        product_low = fma(product, x - (term - shift), product_low);
        product = next;
    }
    real z = x + shift, w = reciprocal(z);
    /* The shift rounds only near SERIES_START, where the logarithm of Gamma has about this slope.
     */
    real slope = REAL_BITS == 32 ? 1.4 : 2.3;
    real series = fma(x - (z - shift), slope, w * SERIES(w * w));
    *power = __finite_power(z, fma(z, (real)0.5, (real)-0.25), 0);
    const real root_two_pi = 0x1.40d931ff62706p1;
    return fma(root_two_pi, expm1(series), root_two_pi) * exp(-z) *
           reciprocal(product + product_low);
}

BUILTIN real tgamma(real x)
{
    real magnitude = min(fabs(x), (real)LARGEST_ARGUMENT), power;
    real factor = gamma_factor(magnitude, &power);
    if (!(fabs(x) >= (real)0x1p-54))
        return 1 / x;
    if (x < 0)
        return x == rint(x)
                   ? NAN
                   : QUOTIENT(QUOTIENT((real)M_PI, sinpi(x) * magnitude * factor * power), power);
    /* Small factorials should come out exact. */
    real result = factor * power * power;
    return result < power_of_two(MANTISSA_BITS - 5) && x == rint(x) ? rint(result) : result;
}

#endif
