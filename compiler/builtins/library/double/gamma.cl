/* tgamma, by Stirling's series. Float goes through double, since the function is rarely hot. */
#include "../library.h"

#define SERIES_START 10.0

/* Gamma(x) = factor * power^2, which keeps each part finite well past where the whole is not. */
INTERNAL double gamma_factor(double x, private double *power)
{
    double product = 1, product_low = 0, shift = 0;
    for (; x + shift < SERIES_START; shift++) {
        double term = x + shift, next = product * term;
        product_low = fma(product_low, term, fma(product, term, -next));
        product_low = fma(product, x - (term - shift), product_low);
        product = next;
    }
    double z = x + shift, lost = x - (z - shift), w = 1 / z;
    double series = w * POLYNOMIAL8(w * w, 1.0 / 12, -1.0 / 360, 1.0 / 1260, -1.0 / 1680,
                                    1.0 / 1188, -691.0 / 360360, 1.0 / 156, -3617.0 / 122400);
    /* `lost` is only non-zero near SERIES_START, where the logarithm's slope is about this. */
    series = fma(lost, 2.3, series);
    *power = pow(z, fma(z, 0.5, -0.25));
    const double root_two_pi = 0x1.40d931ff62706p1;
    return fma(root_two_pi, expm1(series), root_two_pi) * exp(-z) / (product + product_low);
}

BUILTIN double tgamma(double x)
{
    if (!(fabs(x) >= 0x1p-54))
        return 1 / x;
    if (x < 0 && x == rint(x))
        return NAN;
    double magnitude = min(fabs(x), 200.0), power;
    double factor = gamma_factor(magnitude, &power);
    if (x < 0)
        return M_PI / (sinpi(x) * magnitude * factor * power) / power;
    /* The factorials that a double holds exactly should come out so. */
    double result = factor * power * power;
    return x <= 16 && x == rint(x) ? rint(result) : result;
}

BUILTIN float tgamma(float x)
{
    return tgamma((double)x);
}
