/*
 * The geometric functions, and hypot. A sum of squares is first tried as it is, and again on a
 * rescaled vector only if it left the safe range. Half's squares are summed in float.
 */
#include "real.h"

#if REAL_BITS == 64
typedef double wide;
#define ENLARGE 0x1p600
#define SHRINK 0x1p-514
#define LEAST_SAFE_SUM 0x1p-900
#else
typedef float wide;
#define ENLARGE 0x1p90f
#define SHRINK 0x1p-66f
#define LEAST_SAFE_SUM 0x1p-100f
#endif

#define VECTOR(type, width) type __attribute__((ext_vector_type(width)))
typedef VECTOR(real, 2) real2;
typedef VECTOR(real, 3) real3;
typedef VECTOR(real, 4) real4;
typedef VECTOR(wide, 2) wide2;
typedef VECTOR(wide, 3) wide3;
typedef VECTOR(wide, 4) wide4;

#define SUM_PRODUCTS(type)                                \
    INTERNAL type sum_products(type##2 a, type##2 b)      \
    {                                                     \
        return fma(a.y, b.y, a.x * b.x);                  \
    }                                                     \
    INTERNAL type sum_products(type##3 a, type##3 b)      \
    {                                                     \
        return fma(a.z, b.z, sum_products(a.xy, b.xy));   \
    }                                                     \
    INTERNAL type sum_products(type##4 a, type##4 b)      \
    {                                                     \
        return fma(a.w, b.w, sum_products(a.xyz, b.xyz)); \
    }

SUM_PRODUCTS(wide)
#if REAL_BITS == 16
SUM_PRODUCTS(real)
#endif

INTERNAL bool is_safe(wide sum)
{
    return is_within(sum, LEAST_SAFE_SUM, (wide)INFINITY);
}

/* Shrinking no more than it must keeps the digits of small components. */
INTERNAL wide scale_for(wide sum)
{
    return sum < 1 ? ENLARGE : SHRINK;
}

#define widen(vector, width) __builtin_convertvector(vector, wide##width)

#define GEOMETRY(n)                                              \
    BUILTIN real dot(real##n a, real##n b)                       \
    {                                                            \
        return sum_products(a, b);                               \
    }                                                            \
    INTERNAL wide norm(wide##n p)                                \
    {                                                            \
        wide sum = sum_products(p, p), undo = 1;                 \
        if (REAL_BITS > 16 && rarely(!is_safe(sum))) {           \
            undo = sum < 1 ? 1 / ENLARGE : 1 / SHRINK;           \
            p *= scale_for(sum);                                 \
            sum = sum_products(p, p);                            \
        }                                                        \
        return sqrt(sum) * undo;                                 \
    }                                                            \
    BUILTIN real length(real##n p)                               \
    {                                                            \
        return norm(widen(p, n));                                \
    }                                                            \
    BUILTIN real distance(real##n a, real##n b)                  \
    {                                                            \
        return length(a - b);                                    \
    }                                                            \
    BUILTIN real##n normalize(real##n vector)                    \
    {                                                            \
        wide##n p = widen(vector, n);                            \
        wide sum = sum_products(p, p);                           \
        if (rarely(!is_safe(sum))) {                             \
            p *= scale_for(sum);                                 \
            if (isinf(sum_products(p, p)))                       \
                p = isinf(p) ? copysign((wide##n)1, p) : p * 0;  \
            sum = sum_products(p, p);                            \
            sum = sum == 0 ? 1 : sum;                            \
        }                                                        \
        return __builtin_convertvector(p * rsqrt(sum), real##n); \
    }

GEOMETRY(2)
GEOMETRY(3)
GEOMETRY(4)

BUILTIN real dot(real a, real b)
{
    return a * b;
}

BUILTIN real length(real p)
{
    return fabs(p);
}

BUILTIN real distance(real a, real b)
{
    return fabs(a - b);
}

BUILTIN real normalize(real p)
{
    return p == 0 || isnan(p) ? p : copysign((real)1, p);
}

BUILTIN real3 cross(real3 a, real3 b)
{
    return fma(a.yzx, b.zxy, -a.zxy * b.yzx);
}

BUILTIN real4 cross(real4 a, real4 b)
{
    return (real4)(cross(a.xyz, b.xyz), 0);
}

BUILTIN real hypot(real x, real y)
{
    real result = length((real2)(x, y));
    return max(fabs(x), fabs(y)) == INFINITY ? (real)INFINITY : result;
}

#if REAL_BITS == 32

#define FAST_GEOMETRY(type)                     \
    BUILTIN float fast_length(type p)           \
    {                                           \
        return sqrt(dot(p, p));                 \
    }                                           \
    BUILTIN float fast_distance(type a, type b) \
    {                                           \
        return fast_length(a - b);              \
    }                                           \
    BUILTIN type fast_normalize(type p)         \
    {                                           \
        float sum = dot(p, p);                  \
        return p * (sum == 0 ? 1 : rsqrt(sum)); \
    }

FAST_GEOMETRY(float)
FAST_GEOMETRY(float2)
FAST_GEOMETRY(float3)
FAST_GEOMETRY(float4)

#endif
