/* Double erf and erfc. The method for erfc is that of float/exponential.cl. */
#include "../library.h"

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

/* The polynomial is -log(erfc(a)) / a, fitted for the error that shows in the result. */
BUILTIN double erf(double x)
{
    double a = fabs(x);
    double p =
        POLYNOMIAL3(a, -0x1.ae3a6f83595ebp-34, 0x1.4abaa861f564bp-38, -0x1.d50045863341dp-44);
    p = POLYNOMIAL10(a, -0x1.e497cefc4d799p-16, 0x1.28543289ef68ep-19, 0x1.1810e18847de5p-18,
                     -0x1.882afa285b347p-19, 0x1.390f7a3ba6a4fp-20, -0x1.629f0de70486cp-22,
                     0x1.2b09ceece2450p-24, -0x1.77e8421e7c8c2p-27, 0x1.57316e1ec378ep-30, p);
    p = POLYNOMIAL10(a, 0x1.20dd750429b6cp0, 0x1.45f306dc9cbe5p-1, 0x1.a4f4e2a14fc5cp-4,
                     -0x1.396685707ab26p-6, -0x1.b6b7608379b19p-13, 0x1.bca73d4605ce3p-10,
                     -0x1.356c976d0cecep-11, 0x1.b53eed9a91928p-16, 0x1.0c99e0aebb249p-14, p);
    double negated = expm1(-a * p);
    return copysign(a > 5.9 ? 1 : negated, x);
}
