/*
 * Launches the kernels of gpu_transfer.cl, which are compiled when the library is built. Each side
 * is passed as a buffer of its own over just the bytes concerned, so no launch needs a variant.
 */
#include "ulib/core/gpu_transfer.h"

#include "ulib/core/debug.h"
#include "ulib/core/launch.h"
#include "ulib/core/scheduler.h"
#include "ulib/core/svm.h"

#define LARGE_TRANSFER (2u << 20)
#define BYTES_PER_ITEM 16
#define GROUP_SIZE 128

__asm__(".section .rodata\n"
        ".balign 8\n"
        "transfer_binary: .incbin \"" TRANSFER_BINARY "\"\n"
        ".previous");
extern const struct program_header transfer_binary __attribute__((visibility("hidden")));

enum transfer_kernel {
    COPY,
    FILL
};
enum transfer_argument {
    TO,
    TO_PLACE,
    EXTENT,
    FROM,
    FROM_PLACE,
    PATTERN = FROM
};

/* The bytes that a view of the transfer spans, as a memory object or a shared allocation has them.
 */
struct side {
    struct view view;
    cl_mem memory; /* null for shared memory */
    char *start;
    size_t size;
    bool writable;
};

static bool holds(cl_mem memory, const char *byte)
{
    const struct image *image = &memory->image;
    size_t size = memory->size;
    if (memory_is_image(memory))
        size = view_span(memory->device, (struct extent){image->width * image->texel->bytes,
                                                         image->rows, image->slices});
    return (uintptr_t)byte - (uintptr_t)memory->storage.cpu < size;
}

static bool find_side(cl_context context, const struct transfer *transfer, struct view view,
                      struct side *side)
{
    struct extent extent = transfer->extent;
    if (((uintptr_t)view.start | extent.bytes | (extent.rows > 1 ? view.row_pitch : 0) |
         (extent.slices > 1 ? view.slice_pitch : 0)) %
        sizeof(uint32_t))
        return false;
    *side = (struct side){view, NULL, view.start, view_span(view, extent), true};
    for (int i = 0; i < 2; i++)
        if (transfer->held[i] && holds(transfer->held[i], view.start))
            side->memory = transfer->held[i];
    if (side->memory) {
        const struct allocation *storage = &side->memory->storage;
        size_t within_line = (size_t)(view.start - storage->cpu) % SURFACE_L3_LINE;
        if (within_line % sizeof(uint32_t)) /* a buffer over an odd shared address */
            return false;
        side->start -= within_line;
        side->size += within_line;
        /* Commands may write a buffer that kernels may not, and such host memory is read-only. */
        side->writable = !(storage->block->memory.flags & BACKEND_MEMORY_READ_ONLY);
    }
    return side->size <= COMPILER_MAX_SURFACE_SIZE &&
           (side->memory || svm_find_range(context, side->start, side->size, NULL));
}

static bool overlap(const struct side *a, const struct side *b)
{
    return (uintptr_t)a->start < (uintptr_t)b->start + b->size &&
           (uintptr_t)b->start < (uintptr_t)a->start + a->size;
}

static cl_int load_kernels(cl_context context)
{
    if (context->transfer_kernels)
        return CL_SUCCESS;
    struct program_header *binary;
    struct executable *loaded, *none = NULL;
    cl_int error = binary_copy(&transfer_binary, transfer_binary.size, &binary);
    if (error)
        return error;
    error = executable_create(context, binary, &loaded);
    if (error)
        free(binary);
    else if (!atomic_compare_exchange_strong(&context->transfer_kernels, &none, loaded))
        executable_release(loaded);
    return error;
}

/* Sets a new buffer, and as the next argument the view's place in it. */
static cl_int set_side(cl_kernel kernel, enum transfer_argument index, const struct side *side)
{
    cl_mem *buffer = &kernel->arguments[index].memory;
    uint32_t place[4] = {(uint32_t)(side->view.start - side->start) / sizeof(uint32_t),
                         (uint32_t)(side->view.row_pitch / sizeof(uint32_t)),
                         (uint32_t)(side->view.slice_pitch / sizeof(uint32_t))};
    memcpy(kernel_value(kernel, index + 1), place, sizeof place);
    if (!side->memory)
        return buffer_create(kernel->executable->context, CL_MEM_USE_HOST_PTR, side->size,
                             side->start, buffer);
    return sub_buffer_create(side->memory, 0, (size_t)(side->start - side->memory->storage.cpu),
                             side->size, buffer);
}

static cl_int launch(const struct enqueue *enqueue, cl_kernel kernel, struct extent extent)
{
    uint64_t items = divide_up(extent.bytes, BYTES_PER_ITEM);
    uint32_t width = items < GROUP_SIZE ? 1u << log2_up(items) : GROUP_SIZE;
    uint32_t height = extent.rows > 1 ? GROUP_SIZE / width : 1;
    struct range range = {
        .dimensions = 3,
        .global = {align_up(items, width), align_up(extent.rows, height), extent.slices},
        .local = {width, height, 1},
        .transfer_size = extent_size(extent),
    };
    uint32_t dwords[2] = {(uint32_t)(extent.bytes / sizeof(uint32_t)), (uint32_t)extent.rows};
    memcpy(kernel_value(kernel, EXTENT), dwords, sizeof dwords);
    return enqueue_launch(enqueue, kernel, &range);
}

bool gpu_transfer(const struct enqueue *enqueue, const struct transfer *transfer,
                  const void *pattern, size_t pattern_size, cl_int *error)
{
    cl_context context = enqueue->queue->context;
    struct side to, from;
    if ((context->device->gpu.found.capabilities & BACKEND_ON_HOST_CORES) ||
        pattern_size > BYTES_PER_ITEM || !find_side(context, transfer, transfer->to, &to) ||
        !to.writable ||
        (!pattern &&
         (!find_side(context, transfer, transfer->from, &from) || overlap(&to, &from))) ||
        (extent_size(transfer->extent) < LARGE_TRANSFER && !follows_gpu_work(enqueue)))
        return false;

    cl_kernel kernel;
    *error = load_kernels(context);
    if (!*error)
        *error = kernel_of_executable(context->transfer_kernels, pattern ? FILL : COPY, &kernel);
    if (*error)
        return true;
    *error = set_side(kernel, TO, &to);
    if (!*error && !pattern)
        *error = set_side(kernel, FROM, &from);
    for (size_t at = 0; pattern && at < BYTES_PER_ITEM; at += pattern_size)
        memcpy(kernel_value(kernel, PATTERN) + at, pattern, pattern_size);
    if (!*error)
        *error = launch(enqueue, kernel,
                        merge_rows(transfer->extent, transfer->to, pattern ? to.view : from.view));
    for (uint32_t i = 0; i < kernel->argument_count; i++)
        if (kernel->arguments[i].memory)
            memory_release(kernel->arguments[i].memory);
    free(kernel);
    return true;
}
