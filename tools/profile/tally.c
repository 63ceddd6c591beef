#include "tools/profile/tally.h"

#include <errno.h>
#include <error.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

static int by_name(const void *a, const void *b)
{
    return strcmp(((const struct tally_row *)a)->name, ((const struct tally_row *)b)->name);
}

static int heaviest_first(const void *a, const void *b)
{
    double first = (*(struct tally_row *const *)a)->weight;
    double second = (*(struct tally_row *const *)b)->weight;
    return (first < second) - (first > second);
}

static void *allocated(void *memory)
{
    if (!memory)
        error(EXIT_FAILURE, errno, "cannot sum up the profile");
    return memory;
}

struct tally_row *tally_add(struct tally *tally, const char *name, double weight)
{
    struct tally_row **found =
        tfind(&(struct tally_row){.name = (char *)name}, &tally->tree, by_name);
    struct tally_row *row = found ? *found : allocated(calloc(1, sizeof *row));
    if (!found) {
        row->name = allocated(strdup(name));
        allocated(tsearch(row, &tally->tree, by_name));
        tally->rows = allocated(reallocarray(tally->rows, tally->count + 1, sizeof *tally->rows));
        tally->rows[tally->count++] = row;
    }
    row->count++;
    row->weight += weight;
    tally->weight += weight;
    return row;
}

void tally_sort(struct tally *tally)
{
    if (tally->count)
        qsort(tally->rows, tally->count, sizeof *tally->rows, heaviest_first);
}

static void free_row(void *row)
{
    free(((struct tally_row *)row)->name);
    free(row);
}

void tally_free(struct tally *tally)
{
    tdestroy(tally->tree, free_row);
    free(tally->rows);
}
