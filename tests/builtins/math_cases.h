/*
 * X(name, expression, reference, half, float, double): a math built-in, its value in long double,
 * and the specification's limit in ulp for each type (it has none for lgamma). Both sides may use
 * the arguments x, y and n, and the temporaries t and e; the reference also has `bits`, the size of
 * the type under test.
 */
#pragma once

/* As a limit: the type has no such function. */
#define NONE (-1)

#define MATH_CASES(X)                                                                              \
    X(acos, acos(x), acosl(x), 2, 4, 4)                                                            \
    X(acosh, acosh(x), acoshl(x), 2, 4, 4)                                                         \
    X(acospi, acospi(x), acosl(x) / M_PIl, 2, 5, 5)                                                \
    X(asin, asin(x), asinl(x), 2, 4, 4)                                                            \
    X(asinh, asinh(x), asinhl(x), 2, 4, 4)                                                         \
    X(asinpi, asinpi(x), asinl(x) / M_PIl, 2, 5, 5)                                                \
    X(atan, atan(x), atanl(x), 2, 5, 5)                                                            \
    X(atanh, atanh(x), atanhl(x), 2, 5, 5)                                                         \
    X(atanpi, atanpi(x), atanl(x) / M_PIl, 2, 5, 5)                                                \
    X(atan2, atan2(x, y), atan2l(x, y), 2, 6, 6)                                                   \
    X(atan2pi, atan2pi(x, y), atan2l(x, y) / M_PIl, 2, 6, 6)                                       \
    X(cbrt, cbrt(x), cbrtl(x), 2, 2, 2)                                                            \
    X(ceil, ceil(x), ceill(x), 0, 0, 0)                                                            \
    X(cos, cos(x), cosl(x), 2, 4, 4)                                                               \
    X(cosh, cosh(x), coshl(x), 2, 4, 4)                                                            \
    X(cospi, cospi(x), cosine_pi(x), 2, 4, 4)                                                      \
    X(divide, x / y, bits == 64 ? (double)x / (double)y : x / y, 1, 2.5, 0)                        \
    X(erf, erf(x), erfl(x), 4, 16, 16)                                                             \
    X(erfc, erfc(x), erfcl(x), 4, 16, 16)                                                          \
    X(exp, exp(x), expl(x), 2, 3, 3)                                                               \
    X(exp2, exp2(x), exp2l(x), 2, 3, 3)                                                            \
    X(exp10, exp10(x), exp10l(x), 2, 3, 3)                                                         \
    X(expm1, expm1(x), expm1l(x), 2, 3, 3)                                                         \
    X(fdim, fdim(x, y), bits == 64 ? fdim(x, y) : fdiml(x, y), 0, 0, 0)                            \
    X(floor, floor(x), floorl(x), 0, 0, 0)                                                         \
    X(fmod, fmod(x, y), fmodl(x, y), 0, 0, 0)                                                      \
    X(fract, fract(x, &t), fraction(x, bits), 0, 0, 0)                                             \
    X(fract_floor, (t = 0, x = fract(x, &t), t), floorl(x), 0, 0, 0)                               \
    X(frexp, frexp(x, &e), frexpl(x, &e), 0, 0, 0)                                                 \
    X(frexp_exponent, (x = frexp(x, &e), e), isfinite(x) && x ? logbl(x) + 1 : 0, 0, 0, 0)         \
    X(hypot, hypot(x, y), hypotl(x, y), 2, 4, 4)                                                   \
    X(ldexp, ldexp(x, n), ldexpl(x, n), 0, 0, 0)                                                   \
    X(lgamma, lgamma(fabs(x)), lgammal(fabsl(x)), 2, 4, 4)                                         \
    X(ilogb, x != 0 && isfinite(x) ? ilogb(x) : 0, x != 0 && isfinite(x) ? ilogbl(x) : 0, 0, 0, 0) \
    X(log, log(x), logl(x), 2, 3, 3)                                                               \
    X(log2, log2(x), log2l(x), 2, 3, 3)                                                            \
    X(log10, log10(x), log10l(x), 2, 3, 3)                                                         \
    X(log1p, log1p(x), log1pl(x), 2, 2, 2)                                                         \
    X(logb, logb(x), logbl(x), 0, 0, 0)                                                            \
    X(modf, modf(x, &t), modfl(x, &t), 0, 0, 0)                                                    \
    X(pow, pow(x, y), powl(x, y), 4, 16, 16)                                                       \
    X(pow_constant, pow(x, (real)7), powl(x, 7), 4, 16, 16)                                        \
    X(pow_extreme, pow((real)1.40625, x), powl(1.40625, x), 4, 16, 16)                             \
    X(pown, pown(x, n), powl(x, n), 4, 16, 16)                                                     \
    X(powr, powr(x, y), real_power(x, y), 4, 16, 16)                                               \
    X(remainder, remainder(x, y), remainderl(x, y), 0, 0, 0)                                       \
    X(remquo, (x = remquo(x, y, &e), isnan(x) ? 0 : e % 8), isnan(remquol(x, y, &e)) ? 0 : e % 8,  \
      0, 0, 0)                                                                                     \
    X(rint, rint(x), rintl(x), 0, 0, 0)                                                            \
    X(rootn, rootn(x, n), root(x, n), 4, 16, 16)                                                   \
    X(round, round(x), roundl(x), 0, 0, 0)                                                         \
    X(rsqrt, rsqrt(x), 1 / sqrtl(x), 1, 2, 2)                                                      \
    X(sin, sin(x), sinl(x), 2, 4, 4)                                                               \
    X(sincos, sincos(x, &t), sinl(x), 2, 4, 4)                                                     \
    X(sincos_cosine, (x = sincos(x, &t), t), cosl(x), 2, 4, 4)                                     \
    X(sinh, sinh(x), sinhl(x), 2, 4, 4)                                                            \
    X(sinpi, sinpi(x), sine_pi(x), 2, 4, 4)                                                        \
    X(sqrt, sqrt(x), bits == 64 ? sqrt(x) : sqrtl(x), 1, 3, 0)                                     \
    X(tan, tan(x), tanl(x), 2, 5, 5)                                                               \
    X(tanh, tanh(x), tanhl(x), 2, 5, 5)                                                            \
    X(tanpi, tanpi(x), sine_pi(x) / cosine_pi(x), 2, 6, 6)                                         \
    X(tgamma, tgamma(x), tgammal(x), 4, 16, 16)                                                    \
    X(trunc, trunc(x), truncl(x), 0, 0, 0)                                                         \
    X(half_log, half_log((float)x), logl(x), NONE, 8192, NONE)                                     \
    X(half_exp10, half_exp10((float)x), exp10l(x), NONE, 8192, NONE)                               \
    X(half_tan, fabs(x) > 0x1p16f ? 0 : half_tan((float)x), fabsl(x) > 0x1p16 ? 0 : tanl(x), NONE, \
      8192, NONE)
