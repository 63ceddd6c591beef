/* Destructor callbacks and property lists, which several kinds of object have. */
#include "ulib/core/object.h"

#include <stdlib.h>
#include <string.h>

#include "ulib/core/debug.h"

cl_int destructors_push(destructor_stack *stack, destructor_function function, void *user_data)
{
    if (!function)
        return FAIL(CL_INVALID_VALUE, "pfn_notify is null");
    struct destructor *destructor = malloc(sizeof *destructor);
    if (!destructor)
        return OUT_OF_MEMORY();
    *destructor = (struct destructor){*stack, function, user_data};
    while (!atomic_compare_exchange_weak(stack, &destructor->next, destructor))
        continue;
    return CL_SUCCESS;
}

void destructors_run(destructor_stack *stack, void *handle)
{
    for (struct destructor *destructor = *stack, *next; destructor; destructor = next) {
        next = destructor->next;
        destructor->function(handle, destructor->user_data);
        free(destructor);
    }
}

void object_free(void *handle)
{
    ((volatile struct object *)handle)->type = OBJECT_DEAD;
    free(handle);
}

cl_int property_list_copy(struct property_list *list, const void *properties)
{
    _Static_assert(sizeof(cl_context_properties) == sizeof(cl_properties), "64-bit hosts only");
    if (!properties)
        return CL_SUCCESS;
    const cl_properties *values = properties;
    size_t count = 0;
    while (values[count])
        count += 2;
    list->size = (count + 1) * sizeof *values;
    list->values = malloc(list->size);
    if (!list->values)
        return OUT_OF_MEMORY();
    memcpy(list->values, values, list->size);
    return CL_SUCCESS;
}
