/* Floating-point formats by size (16, 32 or 64 bits), with long double standing in for them all. */
#pragma once

#include <stddef.h>
#include <stdint.h>

uint64_t random_bits(void);

long double load_real(const void *array, size_t index, int bits);
void store_real(void *array, size_t index, int bits, long double value);

/* The gap between the format's numbers around `value`. */
long double ulp_at(long double value, int bits);
/* To a number of the format; `to_integer` is rintl, ceill, floorl or truncl. */
long double round_real(long double value, int bits, long double (*to_integer)(long double));

/* A number of the format: any bit pattern, an everyday value, or one next to a notable value. */
long double random_real(int bits);

/* Of any magnitude up to `bits` bits, often next to a power of two. */
int64_t random_integer(int bits);
