/* tgamma and lgamma, both by Stirling's series for large arguments. Half goes by float. */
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

/* Gamma(x) = factor * power^2, which keeps each part finite well past where the whole is not. A
 * small argument is shifted up to the series. */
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

/* lgamma(z) / ((z - 1) (z - 2)) for z from 1 to 8, where u = (z - 3) / (z + 3). */
INTERNAL real without_zeros(real u)
{
#if REAL_BITS == 32
    real p = POLYNOMIAL3(u, -0x1.ad4fbp-6f, 0x1.36553p-4f, -0x1.835788p-4f);
    return POLYNOMIAL10(u, 0x1.62e43p-2f, -0x1.673a8ap-2f, 0x1.f5fee6p-4f, -0x1.fb5276p-4f,
                        0x1.42192ep-4f, -0x1.419cbep-4f, 0x1.eeecd6p-5f, -0x1.fdb782p-5f,
                        0x1.31d3d4p-5f, p);
#else
    real p = POLYNOMIAL9(u, 0x1.01089ed90e18dp-5, -0x1.38874199c883ep-6, -0x1.320d81744e14fp-7,
                         -0x1.505c9ee0d735fp-5, 0x1.d0dc797a16ac5p-4, 0x1.a1ec7b3565321p-6,
                         -0x1.2d4f26285c937p-3, -0x1.3991a9ab6a035p-4, 0x1.4a161778b8784p-3);
    p = POLYNOMIAL10(u, -0x1.82f0d4001eb59p-5, 0x1.4783d0ffd47dp-5, -0x1.4418c40de8ec7p-5,
                     0x1.1a21fd3140757p-5, -0x1.1734050199527p-5, 0x1.f1b83e7da9a7ep-6,
                     -0x1.e8a4f191f140fp-6, 0x1.a8b7eb66939b8p-6, -0x1.c43ed3a2d2895p-6, p);
    return POLYNOMIAL10(u, 0x1.62e42fefa39efp-2, -0x1.673a8e16a4e01p-2, 0x1.f5fdbc59dde5ep-4,
                        -0x1.fb4aa4ac28845p-4, 0x1.425f85e84f986p-4, -0x1.42a34e83ccbddp-4,
                        0x1.e47a0f70be91ap-5, -0x1.e1cb2813a1a3p-5, 0x1.866b1c584ac0ap-5, p);
#endif
}

/* Below 1, it is lgamma(x + 1) - log(x). */
INTERNAL real positive_log_gamma(real x)
{
    const real log_root_two_pi = 0x1.d67f1c864beb5p-1;
    real logarithm = log(x);
    if (x >= 8) {
        real w = reciprocal(min(x, (real)0x1p100));
        return fma(x - (real)0.5, logarithm - 1,
                   fma(w, SERIES(w * w), log_root_two_pi - (real)0.5));
    }
    real shift = x < 1 ? 1 : 0, from_two = x + (shift - 2);
    real u = (x + (shift - 3)) * reciprocal(x + (shift + 3));
    return fma(fma(x, from_two, (shift - 1) * from_two), without_zeros(u), x < 1 ? -logarithm : 0);
}

/* As in other libraries, the error is absolute rather than relative near the negative zeros. */
BUILTIN real lgamma(real x)
{
    real result = positive_log_gamma(fabs(x));
    if (rarely(x < (real)-0x1p-54))
        result = x == rint(x) ? INFINITY : -log(fabs(sinpi(x) * x * (real)M_1_PI)) - result;
    return result;
}

BUILTIN real lgamma_r(real x, private int *sign)
{
    *sign = x > 0 ? 1 : x == rint(x) || isnan(x) ? 0 : sinpi(x) < 0 ? -1 : 1;
    return lgamma(x);
}

#endif
