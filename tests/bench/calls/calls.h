/* The API calls that are timed. Each file of this folder lists those of one subject. */
#pragma once

#include "tests/api/handles.h"

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)
#define LARGEST_TRANSFER (16 * MIB)
#define ADD_SOURCE SOURCE(kernel void add(global float *a, float b) { a[get_global_id(0)] += b; })

struct call {
    const char *name;
    void (*make)(size_t size);
    size_t size;
};

struct subject {
    const char *name;
    void (*prepare)(void);
    const struct call *calls; /* up to one without a name */
};

extern const struct subject launches, transfers, objects, programs, printing;

/* Application memory, page-aligned. */
extern char host[LARGEST_TRANSFER];

/* Of RGBA bytes. */
cl_mem make_image(size_t side);
/* Prints how much of a core the driver uses while a long kernel runs, in percent. */
void measure_waiting(void);

void print_figure(const char *name, double value);
double microseconds(void);
