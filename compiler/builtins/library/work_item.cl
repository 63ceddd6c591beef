/* Where a work-item and its sub-group are in the launch. */
#include "library.h"

PURE uint __gen_local_id(int dimension);
PURE uint __gen_first_local_id(int dimension);
PURE uint __gen_group_id(int dimension);
PURE ulong __lower_global_id(int dimension);
PURE ulong __lower_global_offset(int dimension);
PURE ulong __lower_global_size(int dimension);
PURE ulong __lower_group_count(int dimension);
PURE ulong __lower_local_size(int dimension);
PURE ulong __lower_enqueued_local_size(int dimension);
PURE uint __lower_work_dimensions(void);

/* The sources take only literal dimensions. */
#define BY_DIMENSION(name, source, beyond)  \
    BUILTIN size_t name(uint dimension)     \
    {                                       \
        return dimension == 0   ? source(0) \
               : dimension == 1 ? source(1) \
               : dimension == 2 ? source(2) \
                                : beyond;   \
    }

BY_DIMENSION(get_local_id, __gen_local_id, 0)
BY_DIMENSION(get_group_id, __gen_group_id, 0)
BY_DIMENSION(get_global_id, __lower_global_id, 0)
BY_DIMENSION(get_global_offset, __lower_global_offset, 0)
BY_DIMENSION(get_global_size, __lower_global_size, 1)
BY_DIMENSION(get_num_groups, __lower_group_count, 1)
BY_DIMENSION(get_local_size, __lower_local_size, 1)
BY_DIMENSION(get_enqueued_local_size, __lower_enqueued_local_size, 1)

BUILTIN uint get_work_dim(void)
{
    return __lower_work_dimensions();
}

BUILTIN size_t get_global_linear_id(void)
{
    size_t id = get_global_id(2) - get_global_offset(2);
    id = id * get_global_size(1) + (get_global_id(1) - get_global_offset(1));
    return id * get_global_size(0) + (get_global_id(0) - get_global_offset(0));
}

INTERNAL uint linear_id(uint x, uint y, uint z)
{
    return (z * (uint)get_local_size(1) + y) * (uint)get_local_size(0) + x;
}

BUILTIN size_t get_local_linear_id(void)
{
    return linear_id(__gen_local_id(0), __gen_local_id(1), __gen_local_id(2));
}

HELPER uint __work_group_size(void)
{
    return (uint)get_local_size(0) * (uint)get_local_size(1) * (uint)get_local_size(2);
}

/* A sub-group is one hardware thread, and work-items fill threads in linear order. */

BUILTIN uint get_max_sub_group_size(void)
{
    return __gen_simd_width();
}

BUILTIN uint get_sub_group_local_id(void)
{
    return __gen_lane_id();
}

INTERNAL uint whole_sub_groups(uint work_items)
{
    return work_items >> __builtin_ctz(__gen_simd_width());
}

BUILTIN uint get_sub_group_id(void)
{
    return whole_sub_groups(
        linear_id(__gen_first_local_id(0), __gen_first_local_id(1), __gen_first_local_id(2)));
}

BUILTIN uint get_sub_group_size(void)
{
    return min(__gen_simd_width(), __work_group_size() - get_sub_group_id() * __gen_simd_width());
}

BUILTIN uint get_num_sub_groups(void)
{
    return whole_sub_groups(__work_group_size() + __gen_simd_width() - 1);
}

BUILTIN uint get_enqueued_num_sub_groups(void)
{
    uint size =
        get_enqueued_local_size(0) * get_enqueued_local_size(1) * get_enqueued_local_size(2);
    return whole_sub_groups(size + __gen_simd_width() - 1);
}
