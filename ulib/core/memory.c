/* The storage behind buffers and images. */
#include "ulib/core/memory.h"

#include <linux/futex.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "compiler_protocol.h"
#include "ulib/core/debug.h"
#include "ulib/core/svm.h"

#define SMALLEST_PARTIAL_IMPORT (64u << 10)
#define SMALLEST_STITCH (256u << 10)

static cl_mem memory_create(cl_context context, cl_mem_object_type type, cl_mem_flags flags,
                            size_t size)
{
    cl_mem memory = malloc(sizeof *memory);
    if (!memory)
        return NULL;
    *memory = (struct _cl_mem){.context = context, .type = type, .flags = flags, .size = size};
    object_init(&memory->object, OBJECT_MEMORY);
    object_retain(context);
    return memory;
}

void memory_release(cl_mem memory)
{
    if (!object_drop(memory))
        return;
    /* A destructor may free the host pointer, so the GPU lets go of it first. */
    if (memory->owns_storage)
        context_free(memory->context, &memory->storage);
    destructors_run(&memory->destructors, memory);
    for (struct mapping *mapping = memory->mappings, *next; mapping; mapping = next) {
        next = mapping->next;
        free(mapping);
    }
    if (memory->parent)
        memory_release(memory->parent);
    context_release(memory->context);
    object_free(memory);
}

/* Adds nothing to the word, by a system call that fails where the program itself would crash. */
static bool is_writable_word(void *word)
{
    uint32_t unused = 0;
    return syscall(SYS_futex, &unused, FUTEX_WAKE_OP_PRIVATE, 0, 0, word,
                   FUTEX_OP(FUTEX_OP_ADD, 0, FUTEX_OP_CMP_LT, 0)) >= 0;
}

static bool is_writable(char *start, size_t size)
{
    return is_writable_word(start) && is_writable_word(start + (size - 1) / 4 * 4);
}

/*
 * The GPU is given whole pages, and the rest of a page may hold anything of the process, the
 * driver's own objects too. So it gets part of a page only to read, in whole cache lines, and only
 * where that saves a large copy. Its writes to read-only pages are dropped without a sign, so a
 * buffer that kernels may write is never on such pages.
 */
static bool import(cl_mem memory, char *host, size_t size)
{
    uintptr_t ends = (uintptr_t)host | size;
    bool writable = ends % BACKEND_PAGE_SIZE == 0 && is_writable(host, size);
    size_t unit = size >= SMALLEST_PARTIAL_IMPORT ? SURFACE_L3_LINE : BACKEND_PAGE_SIZE;
    if (!writable && (!(memory->flags & CL_MEM_READ_ONLY) || ends % unit))
        return false;
    context_lock(memory->context);
    memory->owns_storage =
        !heap_import(&memory->context->heap, host, size, !writable, &memory->storage);
    context_unlock(memory->context);
    return memory->owns_storage;
}

/*
 * Memory that kernels may write, and that starts or ends within a page, is shadowed only in those
 * two pages. The simulator is slow on a surface in three pieces.
 */
static bool stitch(cl_mem memory, char *host, size_t size)
{
    cl_context context = memory->context;
    if (size < SMALLEST_STITCH || (uintptr_t)host % SURFACE_L3_LINE ||
        (context->device->gpu.found.capabilities & BACKEND_ON_HOST_CORES) ||
        !is_writable(host, size))
        return false;
    context_lock(context);
    memory->owns_storage = !heap_stitch(&context->heap, host, size, &memory->storage);
    context_unlock(context);
    if (memory->owns_storage)
        transfer_copy(&(struct transfer){
            {.start = memory->storage.cpu}, {.start = host}, {size, 1, 1}, {memory}});
    return memory->owns_storage;
}

/* Says whether the application's memory has become the storage. */
static bool use_in_place(cl_mem memory, char *host, size_t size)
{
    struct svm_allocation shared;
    if (svm_find_range(memory->context, host, size, &shared)) {
        memory->storage = (struct allocation){shared.memory.block, host, (uintptr_t)host};
        memory->is_shared = true;
        memory->shares_lines = svm_shares_lines(&shared, host, host + size);
        return true;
    }
    return import(memory, host, size) || stitch(memory, host, size);
}

static cl_int allocate_storage(cl_mem memory, size_t size)
{
    cl_int error = context_allocate(memory->context, HEAP_DATA, size, &memory->storage);
    memory->owns_storage = !error;
    return error;
}

static void share_storage(cl_mem memory, cl_mem parent, size_t offset)
{
    object_retain(parent);
    memory->parent = parent;
    memory->offset = offset;
    memory->is_shared = parent->is_shared;
    memory->shares_lines = parent->shares_lines;
    memory->storage = (struct allocation){parent->storage.block, parent->storage.cpu + offset,
                                          parent->storage.address + offset};
    if (parent->host.start)
        memory->host.start = parent->host.start + offset;
}

static void describe_buffer(cl_mem buffer)
{
    buffer->device.start = buffer->storage.cpu;
    if (buffer->size <= COMPILER_MAX_SURFACE_SIZE)
        surface_pack_buffer(&buffer->surface, buffer->storage.address, buffer->size);
    if (buffer->shares_lines)
        surface_bypass_l3(&buffer->surface);
}

cl_int buffer_create(cl_context context, cl_mem_flags flags, size_t size, void *host,
                     cl_mem *result)
{
    cl_mem buffer = memory_create(context, CL_MEM_OBJECT_BUFFER, flags, size);
    if (!buffer)
        return OUT_OF_MEMORY();
    if (flags & CL_MEM_USE_HOST_PTR)
        buffer->host.start = host;
    if (!buffer->host.start || !use_in_place(buffer, host, size)) {
        cl_int error = allocate_storage(buffer, size);
        if (error) {
            memory_release(buffer);
            return error;
        }
        if (host)
            memcpy(buffer->storage.cpu, host, size);
    }
    describe_buffer(buffer);
    *result = buffer;
    return CL_SUCCESS;
}

cl_int sub_buffer_create(cl_mem parent, cl_mem_flags flags, size_t offset, size_t size,
                         cl_mem *result)
{
    cl_mem buffer = memory_create(parent->context, CL_MEM_OBJECT_BUFFER, flags, size);
    if (!buffer)
        return OUT_OF_MEMORY();
    share_storage(buffer, parent, offset);
    describe_buffer(buffer);
    *result = buffer;
    return CL_SUCCESS;
}

static void describe_image(cl_mem memory)
{
    const struct image *image = &memory->image;
    struct surface_layout layout = {
        .array = memory->type == CL_MEM_OBJECT_IMAGE1D_ARRAY ||
                 memory->type == CL_MEM_OBJECT_IMAGE2D_ARRAY,
        .format = image->texel->code,
        .texel_size = image->texel->bytes,
        .width = (uint32_t)image->width,
        .height = (uint32_t)image->rows,
        .depth = (uint32_t)image->slices,
        .row_pitch = memory->device.row_pitch,
        .slice_pitch = memory->device.slice_pitch,
    };
    switch (memory->type) {
    case CL_MEM_OBJECT_IMAGE1D_BUFFER:
        layout.type = GEN9_SURFACE_BUFFER;
        break;
    case CL_MEM_OBJECT_IMAGE1D:
    case CL_MEM_OBJECT_IMAGE1D_ARRAY:
        layout.type = GEN9_SURFACE_1D;
        break;
    default:
        layout.type = memory->type == CL_MEM_OBJECT_IMAGE3D ? GEN9_SURFACE_3D : GEN9_SURFACE_2D;
    }
    memory->device.start = memory->storage.cpu;
    surface_pack_image(&memory->surface, memory->storage.address, &layout);
    if (memory->shares_lines)
        surface_bypass_l3(&memory->surface);
}

static cl_int provide_image_storage(cl_mem memory, struct view host)
{
    const struct image *image = &memory->image;
    struct extent extent = {image->width * image->texel->bytes, image->rows, image->slices};
    if (memory->flags & CL_MEM_USE_HOST_PTR) {
        memory->host = memory->device = host;
        if (memory->type == CL_MEM_OBJECT_IMAGE2D &&
            (host.row_pitch | (uintptr_t)host.start) % SURFACE_L3_LINE == 0 &&
            host.row_pitch <= SURFACE_LARGEST_PITCH &&
            use_in_place(memory, host.start, memory->size))
            return CL_SUCCESS;
    }

    bool stacked = image_has_rows(memory->type) && image_has_slices(memory->type);
    size_t alignment = memory->type == CL_MEM_OBJECT_IMAGE1D_ARRAY
                           ? SURFACE_1D_LAYER_ALIGNMENT * (size_t)image->texel->bytes
                           : SURFACE_PITCH_ALIGNMENT;
    memory->device.row_pitch = align_up(extent.bytes, alignment);
    memory->device.slice_pitch = memory->device.row_pitch * align_up(image->rows, stacked ? 4 : 1);
    cl_int error = allocate_storage(memory, memory->device.slice_pitch * image->slices);
    memory->device.start = memory->storage.cpu;
    if (!error && host.start)
        transfer_copy(&(struct transfer){.to = memory->device, .from = host, .extent = extent});
    return error;
}

cl_int image_create(cl_context context, cl_mem_flags flags, cl_mem_object_type type,
                    const struct image *image, struct view host, cl_mem parent, cl_mem *result)
{
    cl_mem memory = memory_create(context, type, flags, host.slice_pitch * image->slices);
    if (!memory)
        return OUT_OF_MEMORY();
    memory->image = *image;
    memory->image.row_pitch = host.row_pitch;
    memory->image.slice_pitch = host.slice_pitch;
    if (parent) {
        memory->device = memory_is_image(parent) ? parent->device : host;
        memory->host = memory_is_image(parent) ? parent->host : host;
        share_storage(memory, parent, 0);
    } else {
        cl_int error = provide_image_storage(memory, host);
        if (error) {
            memory_release(memory);
            return error;
        }
    }
    describe_image(memory);
    *result = memory;
    return CL_SUCCESS;
}
