/* Sums by name, to be listed with the largest first. Start from {0}. */
#pragma once

#include <stddef.h>

struct tally_row {
    char *name;
    double weight, bytes;
    size_t count;
    const void *example; /* the caller's */
};

struct tally {
    void *tree;
    struct tally_row **rows;
    size_t count;
    double weight;
};

struct tally_row *tally_add(struct tally *tally, const char *name, double weight);
void tally_sort(struct tally *tally);
void tally_free(struct tally *tally);
