/* Barriers and memory fences. Gen9 has one kind of fence, which serves every memory order. */
#include "library.h"

EFFECT void __gen_barrier(void);

/* The hardware's flags must be literal; a variable's branches fold away when it is constant. */
INTERNAL void fence(cl_mem_fence_flags flags, memory_scope scope)
{
    const int both = GEN_FENCE_FLAG_LOCAL | GEN_FENCE_FLAG_GLOBAL;
    bool is_wide = scope == memory_scope_device || scope == memory_scope_all_svm_devices;
    if (flags & CLK_IMAGE_MEM_FENCE)
        __gen_fence(both | GEN_FENCE_FLAG_IMAGE | GEN_FENCE_FLAG_DEVICE);
    else if (flags == CLK_LOCAL_MEM_FENCE)
        __gen_fence(GEN_FENCE_FLAG_LOCAL);
    else if (flags == CLK_GLOBAL_MEM_FENCE && !is_wide)
        __gen_fence(GEN_FENCE_FLAG_GLOBAL);
    else if (flags && !is_wide)
        __gen_fence(both);
    else if (flags)
        __gen_fence(both | GEN_FENCE_FLAG_DEVICE);
}

BUILTIN void work_group_barrier(cl_mem_fence_flags flags, memory_scope scope)
{
    fence(flags, scope);
    __gen_barrier();
}

BUILTIN void work_group_barrier(cl_mem_fence_flags flags)
{
    work_group_barrier(flags, memory_scope_work_group);
}

BUILTIN void barrier(cl_mem_fence_flags flags)
{
    work_group_barrier(flags);
}

/* The lanes of a thread run in step, so only memory needs ordering. */
BUILTIN void sub_group_barrier(cl_mem_fence_flags flags, memory_scope scope)
{
    fence(flags, scope);
}

BUILTIN void sub_group_barrier(cl_mem_fence_flags flags)
{
    fence(flags, memory_scope_sub_group);
}

/* Programs written for OpenCL C 1.x use these between work-groups, too. */
BUILTIN void mem_fence(cl_mem_fence_flags flags)
{
    fence(flags, memory_scope_device);
}

BUILTIN void read_mem_fence(cl_mem_fence_flags flags)
{
    mem_fence(flags);
}

BUILTIN void write_mem_fence(cl_mem_fence_flags flags)
{
    mem_fence(flags);
}

BUILTIN void atomic_work_item_fence(cl_mem_fence_flags flags, memory_order order,
                                    memory_scope scope)
{
    if (order != memory_order_relaxed || flags & CLK_IMAGE_MEM_FENCE)
        fence(flags, scope);
}

HELPER void __release_fence(cl_mem_fence_flags flags, memory_order order, memory_scope scope)
{
    if (order != memory_order_relaxed && order != memory_order_acquire)
        fence(flags, scope);
}

HELPER void __acquire_fence(cl_mem_fence_flags flags, memory_order order, memory_scope scope)
{
    if (order != memory_order_relaxed && order != memory_order_release)
        fence(flags, scope);
}

BUILTIN cl_mem_fence_flags get_fence(void *pointer)
{
    return to_local(pointer) ? CLK_LOCAL_MEM_FENCE : CLK_GLOBAL_MEM_FENCE;
}
