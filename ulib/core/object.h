/*
 * What every OpenCL handle starts with. The application and the library share one reference count.
 * The last release runs destructor callbacks and takes the context's lock, so nothing is released
 * while that lock is held.
 */
#pragma once

#include <CL/cl_icd.h>
#include <stdatomic.h>
#include <stdbool.h>

enum object_type {
    OBJECT_DEAD,
    OBJECT_PLATFORM,
    OBJECT_DEVICE,
    OBJECT_CONTEXT,
    OBJECT_QUEUE,
    OBJECT_EVENT,
    OBJECT_MEMORY,
    OBJECT_SAMPLER,
    OBJECT_PROGRAM,
    OBJECT_KERNEL,
};

struct object {
    const cl_icd_dispatch *dispatch; /* first, for the ICD loader */
    enum object_type type;
    _Atomic cl_uint references;
};

extern const cl_icd_dispatch dispatch_table;

static inline void object_init(struct object *object, enum object_type type)
{
    object->dispatch = &dispatch_table;
    object->type = type;
    atomic_init(&object->references, 1);
}

/* False for null, for another type and for another driver's handle. */
static inline bool object_is(const void *handle, enum object_type type)
{
    const struct object *object = handle;
    return object && object->dispatch == &dispatch_table && object->type == type;
}

static inline void object_retain(void *handle)
{
    atomic_fetch_add_explicit(&((struct object *)handle)->references, 1, memory_order_relaxed);
}

/* Says whether that was the last reference. */
static inline bool object_drop(void *handle)
{
    struct object *object = handle;
    return atomic_fetch_sub_explicit(&object->references, 1, memory_order_acq_rel) == 1;
}

/* A stack of the application's destructor callbacks, which may be pushed to from any thread. */
typedef void(CL_CALLBACK *destructor_function)(void *handle, void *user_data);
struct destructor {
    struct destructor *next;
    destructor_function function;
    void *user_data;
};
typedef struct destructor *_Atomic destructor_stack;

cl_int destructors_push(destructor_stack *stack, destructor_function function, void *user_data);
void destructors_run(destructor_stack *stack, void *handle);

/* Frees the object, so that a stale handle is refused until its memory is used again. */
void object_free(void *handle);

/* A copy of a zero-terminated list of pairs, kept to answer a query. An absent list has size 0. */
struct property_list {
    cl_properties *values;
    size_t size;
};
cl_int property_list_copy(struct property_list *list, const void *properties);
