/* The cases as functions that margin_test.c calls on the host. */
#include "tests/builtins/math_cases.h"

#define FUNCTION(type, name, expression)      \
    type type##_##name(type x, type y, int n) \
    {                                         \
        typedef type real;                    \
        real t;                               \
        int e;                                \
        return expression;                    \
    }

#define FUNCTIONS(name, expression, ...) \
    FUNCTION(float, name, expression)    \
    FUNCTION(double, name, expression)

MATH_CASES(FUNCTIONS)
