/* The answer to a clGet*Info call. */
#pragma once

#include <string.h>

#include "ulib/core/debug.h"

struct query {
    size_t capacity;
    void *value;
    size_t *size;
};

static inline cl_int answer(struct query query, const void *value, size_t size)
{
    if (query.value && query.capacity < size)
        return FAIL(CL_INVALID_VALUE, "param_value_size is %zu, but the answer takes %zu bytes",
                    query.capacity, size);
    if (query.value && size)
        memcpy(query.value, value, size);
    if (query.size)
        *query.size = size;
    return CL_SUCCESS;
}

#define ANSWER(query, type, ...) answer(query, (type[]){__VA_ARGS__}, sizeof((type[]){__VA_ARGS__}))

static inline cl_int answer_text(struct query query, const char *text)
{
    return answer(query, text ? text : "", text ? strlen(text) + 1 : 1);
}

static inline cl_int unknown_query(cl_uint name)
{
    return FAIL(CL_INVALID_VALUE, "param_name %#x is unknown", name);
}

/* An answer that never changes. A table of them ends with a name of 0. */
struct constant {
    cl_uint name;
    size_t size;
    const void *value;
};
#define CONSTANT(name, type, ...)                                 \
    {                                                             \
        name, sizeof((const type[]){__VA_ARGS__}), (const type[]) \
        {                                                         \
            __VA_ARGS__                                           \
        }                                                         \
    }
#define CONSTANT_ARRAY(name, array) {name, sizeof(array), array}
#define CONSTANT_EMPTY(name) {name, 0, NULL}

static inline cl_int answer_constant(struct query query, const struct constant *table, cl_uint name)
{
    for (; table->name; table++)
        if (table->name == name)
            return answer(query, table->value, table->size);
    return unknown_query(name);
}
