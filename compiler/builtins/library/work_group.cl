/*
 * Work-group collectives. Each sub-group leaves one value in `memory`, which the link step
 * supplies; a second barrier frees that memory for the next collective.
 */
#include "library.h"

#define MAX_SUB_GROUPS 32

#define ADD(a, b) ((a) + (b))

/* combine_NAME combines the values of all sub-groups, or of those before this one. */
#define OPERATION(type, name, combine, reduction, identity)                                  \
    INTERNAL type combine_##name(type value, local type *memory, bool only_earlier)          \
    {                                                                                        \
        uint id = get_sub_group_id(), count = only_earlier ? id : get_num_sub_groups();      \
        uint lanes = min(__gen_simd_width(), __work_group_size() - id * __gen_simd_width()); \
        memory[id] = __gen_reduce(value, reduction, 0);                                      \
        barrier(CLK_LOCAL_MEM_FENCE);                                                        \
        type sum = identity;                                                                 \
        uint first = 0;                                                                      \
        do {                                                                                 \
            uint index = first + __gen_lane_id();                                            \
            type part = memory[index % MAX_SUB_GROUPS];                                      \
            sum = combine(sum, index < count ? part : (type)identity);                       \
            first += lanes;                                                                  \
        } while (first < count);                                                             \
        barrier(CLK_LOCAL_MEM_FENCE);                                                        \
        return __gen_reduce(sum, reduction, 0);                                              \
    }                                                                                        \
    BUILTIN type __work_group_reduce_##name(type value, local void *memory)                  \
    {                                                                                        \
        return combine_##name(value, (local type *)memory, false);                           \
    }                                                                                        \
    BUILTIN type __work_group_scan_inclusive_##name(type value, local void *memory)          \
    {                                                                                        \
        type before = combine_##name(value, (local type *)memory, true);                     \
        return combine(before, __gen_scan_inclusive(value, reduction));                      \
    }                                                                                        \
    BUILTIN type __work_group_scan_exclusive_##name(type value, local void *memory)          \
    {                                                                                        \
        type before = combine_##name(value, (local type *)memory, true);                     \
        return combine(before, __gen_scan_exclusive(value, reduction));                      \
    }

#define COLLECTIVES(type, min_reduction, max_reduction, least, most)                        \
    PURE type __gen_reduce(type value, int reduction, int cluster);                         \
    PURE type __gen_scan_inclusive(type value, int reduction);                              \
    PURE type __gen_scan_exclusive(type value, int reduction);                              \
    OPERATION(type, add, ADD, GEN_REDUCE_ADD, 0)                                            \
    OPERATION(type, min, min, min_reduction, most)                                          \
    OPERATION(type, max, max, max_reduction, least)                                         \
    BUILTIN type __work_group_broadcast(type value, size_t x, size_t y, size_t z,           \
                                        local void *memory)                                 \
    {                                                                                       \
        if (get_local_id(0) == x && get_local_id(1) == y && get_local_id(2) == z)           \
            *(local type *)memory = value;                                                  \
        barrier(CLK_LOCAL_MEM_FENCE);                                                       \
        value = *(local type *)memory;                                                      \
        barrier(CLK_LOCAL_MEM_FENCE);                                                       \
        return value;                                                                       \
    }                                                                                       \
    BUILTIN type __work_group_broadcast(type value, size_t x, size_t y, local void *memory) \
    {                                                                                       \
        return __work_group_broadcast(value, x, y, 0, memory);                              \
    }                                                                                       \
    BUILTIN type __work_group_broadcast(type value, size_t x, local void *memory)           \
    {                                                                                       \
        return __work_group_broadcast(value, x, 0, 0, memory);                              \
    }

COLLECTIVES(int, GEN_REDUCE_MIN, GEN_REDUCE_MAX, INT_MIN, INT_MAX)
COLLECTIVES(uint, GEN_REDUCE_UMIN, GEN_REDUCE_UMAX, 0, UINT_MAX)
COLLECTIVES(long, GEN_REDUCE_MIN, GEN_REDUCE_MAX, LONG_MIN, LONG_MAX)
COLLECTIVES(ulong, GEN_REDUCE_UMIN, GEN_REDUCE_UMAX, 0, ULONG_MAX)
COLLECTIVES(half, GEN_REDUCE_MIN, GEN_REDUCE_MAX, -INFINITY, INFINITY)
COLLECTIVES(float, GEN_REDUCE_MIN, GEN_REDUCE_MAX, -INFINITY, INFINITY)
COLLECTIVES(double, GEN_REDUCE_MIN, GEN_REDUCE_MAX, -INFINITY, INFINITY)

BUILTIN int __work_group_any(int predicate, local void *memory)
{
    return __work_group_reduce_max(predicate != 0, memory);
}

BUILTIN int __work_group_all(int predicate, local void *memory)
{
    return __work_group_reduce_min(predicate != 0, memory);
}
