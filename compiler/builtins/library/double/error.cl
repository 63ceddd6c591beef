/* Double erf and erfc. The method for erfc is that of float/exponential.cl. */
#include "power_of_two.h"

/* erfc(a) exp(a^2) / t is smooth in t = 1 / (1 + a / 4). */
INTERNAL double tail(double x)
{
    double a = fabs(x) > 28 ? 28 : fabs(x);
    double t = reciprocal(fma(a, 0.25, 1.0)), u = t - 0.5625, square = a * a;
    double p = POLYNOMIAL4(u, 0x1.200e5d3631504p-8, -0x1.3d8bedbe9ec84p-8, -0x1.ba0e117ee2711p-10,
                           0x1.bb889b00479fp-10);
    p = POLYNOMIAL10(u, -0x1.cb1669e149db3p-5, -0x1.69f6de9f4783ep-3, -0x1.4840c0bc7d854p-4,
                     0x1.0d0a7b799004dp-5, 0x1.90ca38886f164p-5, 0x1.4df30d4e763cep-9,
                     -0x1.7315acc19aaabp-6, -0x1.ac055e2b8ac85p-8, 0x1.54b60bfde0589p-7, p);
    p = POLYNOMIAL10(u, 0x1.3b35b725c71c9p-2, 0x1.32b1220caf334p-1, 0x1.02bfff5f3fe56p0,
                     0x1.792f364cf2bddp0, 0x1.d671b460d711p0, 0x1.eccbcbc66832ap0,
                     0x1.a267a16176f5cp0, 0x1.0a65e66d8f39cp0, 0x1.8c98145376fbap-2, p);
    return fma(fma(-a, a, square), t * p, t * p) * exp(-square);
}

BUILTIN double erfc(double x)
{
    double result = tail(x);
    return x < 0 ? 2 - result : result;
}

/* The polynomial is -log2(erfc(a)) / a, fitted for the error that shows in the result. */
BUILTIN double erf(double x)
{
    double a = fabs(x);
    double p =
        POLYNOMIAL3(a, -0x1.359a6a897f1b2p-33, 0x1.db6432a8f4128p-38, -0x1.5077f8b098dbcp-43);
    p = POLYNOMIAL10(a, -0x1.5d89c3d79a06dp-15, 0x1.ab3d18e30e619p-19, 0x1.941ed23e860e2p-18,
                     -0x1.1ae85f66ab192p-18, 0x1.c3a2c1664dbb2p-20, -0x1.ff834d2afe97ep-22,
                     0x1.af3a001ef10d1p-24, -0x1.0eed0732477b0p-26, 0x1.ee63699c431c7p-30, p);
    p = POLYNOMIAL10(a, 0x1.a0be83d8d032bp0, 0x1.d63ed74995dc0p-1, 0x1.2fa7eecae0b5fp-3,
                     -0x1.c4242cd429513p-6, -0x1.3c778b314d56ep-12, 0x1.40bfe38b8683fp-9,
                     -0x1.be67b33ff1d14p-11, 0x1.3b6b22591d77fp-15, 0x1.837fed50c9eafp-14, p);
    struct power tail = raise_two(-a * p);
    double scale = power_of_two(tail.exponent), result = fma(-scale, tail.excess, 1 - scale);
    return copysign(a > 5.9 ? 1 : result, x);
}
