/* Chooses the size of work-groups. */
#include "ulib/core/range.h"

/* A divisor below this wastes so many lanes that a smaller last group is the better choice. */
#define SMALLEST_GOOD_GROUP 16

static uint32_t largest_divisor(uint64_t size, uint32_t limit, uint32_t step)
{
    for (uint32_t divisor = limit / step * step; divisor > 0; divisor -= step)
        if (size % divisor == 0)
            return divisor;
    return 0;
}

void range_choose_local_size(cl_kernel kernel, struct range *range)
{
    const struct program_kernel *compiled = kernel->compiled;
    uint32_t room = PROGRAM_MAX_WORK_GROUP_SIZE;
    for (uint32_t axis = 0; axis < 3; axis++) {
        uint64_t size = range->global[axis];
        uint32_t local = size <= room ? (uint32_t)size : 0;
        /* Whole threads in each row come first; they keep a thread's accesses together. */
        if (!local && axis == 0)
            local = largest_divisor(size, room, compiled->simd_width);
        if (!local)
            local = largest_divisor(size, room, 1);
        if (axis == 0 && local < SMALLEST_GOOD_GROUP && size > room &&
            !(compiled->flags & PROGRAM_KERNEL_UNIFORM_GROUPS))
            local = room;
        range->local[axis] = local;
        room /= local;
    }
}
