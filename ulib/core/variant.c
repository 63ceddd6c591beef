/* What a launch's buffers reach, and the variant that follows from that. */
#include "ulib/core/variant.h"

#include "ulib/core/svm.h"

struct reach reach_of(cl_kernel kernel, uint32_t index)
{
    const struct argument *argument = &kernel->arguments[index];
    struct svm_allocation shared;
    if (argument->memory && !memory_is_image(argument->memory))
        return (struct reach){argument->memory->storage.address, argument->memory->size,
                              argument->memory->shares_lines};
    if (argument->pointer && svm_find(kernel->executable->context, argument->pointer, &shared))
        return (struct reach){
            (uintptr_t)shared.start, shared.size,
            svm_shares_lines(&shared, argument->pointer, shared.start + shared.size)};
    return (struct reach){0};
}

static bool overlaps_another(cl_kernel kernel, uint32_t index, struct reach reach)
{
    for (uint32_t i = 0; i < kernel->argument_count; i++) {
        struct reach other = i == index ? (struct reach){0} : reach_of(kernel, i);
        if (other.start < reach.start + reach.size && reach.start < other.start + other.size)
            return true;
    }
    return false;
}

uint32_t variant_choose(cl_kernel kernel, const struct range *range)
{
    cl_context context = kernel->executable->context;
    uint32_t variant = 0, paged = 0;
    if ((context->device->svm & CL_DEVICE_SVM_FINE_GRAIN_SYSTEM) && !kernel->avoids_system_memory)
        paged = COMPILER_VARIANT_PAGED;
    if (kernel->compiled->flags & PROGRAM_KERNEL_INDIRECT)
        variant |= paged;
    for (int axis = 0; axis < 3; axis++)
        if (range->offset[axis] + range->global[axis] > COMPILER_MAX_NARROW_RANGE)
            variant |= COMPILER_VARIANT_WIDE;

    for (uint32_t i = 0; i < kernel->argument_count; i++) {
        const struct program_argument *parameter = &kernel->parameters[i];
        uint64_t address =
            parameter->kind == PROGRAM_ARGUMENT_BUFFER ? kernel_address(kernel, i) : 0;
        if (!address)
            continue;
        struct reach reach = reach_of(kernel, i);
        if (!reach.size)
            variant |= paged;
        if (address != reach.start || reach.size > COMPILER_MAX_SURFACE_SIZE)
            variant |= COMPILER_VARIANT_WIDE;
        if (address & ((parameter->alignment - 1) | 3))
            variant |= COMPILER_VARIANT_WIDE | COMPILER_VARIANT_UNALIGNED;
        if (parameter->exclusive && overlaps_another(kernel, i, reach))
            variant |= COMPILER_VARIANT_OVERLAPPING;
    }
    return variant & COMPILER_VARIANT_WIDE ? variant & ~COMPILER_VARIANT_OVERLAPPING : variant;
}
