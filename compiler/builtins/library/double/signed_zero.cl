/* The functions of libclc that are right except for turning -0 into +0. */
#include "../library.h"

double __libclc_erf(double x);
double __libclc_tan(double x);

BUILTIN double erf(double x)
{
    return copysign(__libclc_erf(x), x);
}

BUILTIN double tan(double x)
{
    return x == 0 ? x : __libclc_tan(x);
}
