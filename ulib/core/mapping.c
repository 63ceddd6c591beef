/* Maps and unmaps. They copy only where the storage shadows the application's memory. */
#include "ulib/core/memory.h"

#include <stdlib.h>

#include "ulib/core/debug.h"

static void add_mapping(cl_mem memory, struct mapping *mapping)
{
    context_lock(memory->context);
    mapping->next = memory->mappings;
    memory->mappings = mapping;
    context_unlock(memory->context);
}

static struct mapping *take_mapping(cl_mem memory, const void *pointer)
{
    context_lock(memory->context);
    struct mapping **link = &memory->mappings;
    while (*link && (*link)->pointer != pointer)
        link = &(*link)->next;
    struct mapping *mapping = *link;
    if (mapping)
        *link = mapping->next;
    context_unlock(memory->context);
    return mapping;
}

cl_int enqueue_map(const struct enqueue *enqueue, cl_mem memory, cl_map_flags flags,
                   struct extent origin, struct extent extent, void **pointer)
{
    struct mapping *mapping = calloc(1, sizeof *mapping);
    if (!mapping)
        return OUT_OF_MEMORY();
    struct view stored = view_at(memory->device, origin.bytes, origin.rows, origin.slices);
    struct view shown =
        view_at(memory_mapped_view(memory), origin.bytes, origin.rows, origin.slices);
    struct transfer refresh = {.to = shown, .from = stored, .held = {memory}};
    if (shown.start != stored.start) {
        if (!(flags & CL_MAP_WRITE_INVALIDATE_REGION))
            refresh.extent = extent;
        if (flags != CL_MAP_READ)
            mapping->write_back = (struct transfer){stored, shown, extent, {memory}};
    }
    cl_int error = enqueue_refresh(enqueue, &refresh);
    if (error) {
        free(mapping);
        return error;
    }
    *pointer = mapping->pointer = shown.start;
    add_mapping(memory, mapping);
    return CL_SUCCESS;
}

cl_int enqueue_unmap(const struct enqueue *enqueue, cl_mem memory, void *pointer)
{
    struct mapping *mapping = take_mapping(memory, pointer);
    if (!mapping)
        return FAIL(CL_INVALID_VALUE, "mapped_ptr is not a mapping of memobj");
    cl_int error = enqueue_copy(enqueue, &mapping->write_back);
    if (error)
        add_mapping(memory, mapping);
    else
        free(mapping);
    return error;
}

cl_uint memory_map_count(cl_mem memory)
{
    cl_uint count = 0;
    context_lock(memory->context);
    for (const struct mapping *mapping = memory->mappings; mapping; mapping = mapping->next)
        count++;
    context_unlock(memory->context);
    return count;
}
