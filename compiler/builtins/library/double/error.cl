/* Double erf and erfc. The method is that of float/exponential.cl. */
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

BUILTIN double erf(double x)
{
    if (fabs(x) >= 0.5)
        return copysign(1 - tail(x), x);
    return x * POLYNOMIAL9(x * x, 0x1.20dd750429b6dp0, -0x1.812746b0379b5p-2, 0x1.ce2f21a03d814p-4,
                           -0x1.b82ce30f2b28fp-6, 0x1.565bcbf8e0365p-8, -0x1.c02d4f6e4921ap-11,
                           0x1.f98db34e8872ep-14, -0x1.f224dfc5409afp-17, 0x1.8b4b60851826bp-20);
}
