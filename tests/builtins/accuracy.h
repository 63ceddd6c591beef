/* Measures an implementation of math_cases.h against its references. */
#pragma once

#include <stddef.h>

/* Arrays of `count` numbers of the type under test, except `n`. */
struct samples {
    int bits;
    size_t count;
    void *x, *y, *result;
    int *n;
};

struct math_case {
    const char *name, *expression;
    long double (*reference)(long double x, long double y, int n, int bits);
    double limits[3];
};

/* Fills in samples->result. */
typedef void evaluator(const struct math_case *math_case, const struct samples *samples);

/*
 * Tries every case on pairs of special values and on `random_count` random arguments, and prints
 * the worst error of each one that exceeds its limit. Returns how many do. MATH_SAMPLES overrides
 * the count, and MATH_CASE names the only case to run; either has every worst error printed.
 */
int count_inaccurate(evaluator *evaluate, int bits, size_t random_count);
