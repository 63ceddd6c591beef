/*
 * The "asynchronous" copies. The work-items share the copying at once, so waiting for it is a
 * barrier and events carry nothing. An element is `units` units; the stride applies to global
 * memory.
 */
#include "library.h"

INTERNAL size_t global_index(uint local_index, size_t stride, uint units)
{
    return local_index / units * stride * units + local_index % units;
}

#define COPIES(size, unit)                                                                      \
    HELPER void __copy_to_local_##size(local unit *to, const global unit *from, size_t count,   \
                                       size_t stride, uint units)                               \
    {                                                                                           \
        for (uint i = get_local_linear_id(); i < (uint)count * units; i += __work_group_size()) \
            to[i] = from[global_index(i, stride, units)];                                       \
    }                                                                                           \
    HELPER void __copy_to_global_##size(global unit *to, const local unit *from, size_t count,  \
                                        size_t stride, uint units)                              \
    {                                                                                           \
        for (uint i = get_local_linear_id(); i < (uint)count * units; i += __work_group_size()) \
            to[global_index(i, stride, units)] = from[i];                                       \
    }

COPIES(1, uchar)
COPIES(2, ushort)
COPIES(4, uint)
COPIES(8, uint2)
COPIES(16, uint4)

HELPER void __finish_copies(void)
{
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
}
