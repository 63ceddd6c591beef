/*
 * Launches the kernels of gpu_transfer.cl, which are compiled when the library is built. Each side
 * is passed as a buffer of its own over just the bytes concerned, so no launch needs a variant.
 */
#include "ulib/core/gpu_transfer.h"

#include "ulib/core/debug.h"
#include "ulib/core/launch.h"
#include "ulib/core/scheduler.h"
#include "ulib/core/svm.h"

#define LARGE_TRANSFER (1u << 20)
#define BYTES_PER_ITEM 16
#define GROUP_SIZE 128

__asm__(".section .rodata\n"
        ".balign 8\n"
        "transfer_binary: .incbin \"" TRANSFER_BINARY "\"\n"
        ".previous");
extern const struct program_header transfer_binary __attribute__((visibility("hidden")));

enum transfer_kernel {
    COPY,
    FILL,
    FILL_LONG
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
    *side = (struct side){view, NULL, view.start, view_span(view, transfer->extent), true};
    for (int i = 0; i < 2; i++)
        if (transfer->held[i] && holds(transfer->held[i], view.start))
            side->memory = transfer->held[i];
    if (side->memory) {
        const struct allocation *storage = &side->memory->storage;
        size_t within_line = (size_t)(view.start - storage->cpu) % SURFACE_L3_LINE;
        side->start -= within_line;
        side->size += within_line;
        /* Commands may write a buffer that kernels may not, and such host memory is read-only. */
        side->writable = !(storage->block->memory.flags & BACKEND_MEMORY_READ_ONLY);
    }
    /* A surface starts at a whole dword, which only a shared address may fail to do. */
    return (uintptr_t)side->start % sizeof(uint32_t) == 0 &&
           side->size <= COMPILER_MAX_SURFACE_SIZE &&
           (side->memory || svm_find_range(context, side->start, side->size, NULL));
}

/* Rectangles that lie beside each other do not. */
static bool starts_overlap(const struct transfer *transfer)
{
    uintptr_t to = (uintptr_t)transfer->to.start, from = (uintptr_t)transfer->from.start;
    return (to > from ? to - from : from - to) < transfer->extent.bytes;
}

/* A row costs the CPU a cache line, however short it is. */
static bool is_large(struct extent extent)
{
    extent.bytes = align_up(extent.bytes, SURFACE_L3_LINE);
    return extent_size(extent) >= LARGE_TRANSFER;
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
static cl_int set_side(cl_kernel kernel, enum transfer_argument index, const struct side *side,
                       struct extent extent)
{
    cl_mem *buffer = &kernel->arguments[index].memory;
    uint32_t place[4] = {(uint32_t)(side->view.start - side->start),
                         extent.rows > 1 ? (uint32_t)side->view.row_pitch : 0,
                         extent.slices > 1 ? (uint32_t)side->view.slice_pitch : 0};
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
    uint32_t sizes[2] = {(uint32_t)extent.bytes, (uint32_t)extent.rows};
    memcpy(kernel_value(kernel, EXTENT), sizes, sizeof sizes);
    return enqueue_launch(enqueue, kernel, &range);
}

bool gpu_transfer(const struct enqueue *enqueue, const struct transfer *transfer,
                  const void *pattern, size_t pattern_size, cl_int *error)
{
    cl_context context = enqueue->queue->context;
    struct extent extent =
        merge_rows(transfer->extent, transfer->to, pattern ? transfer->to : transfer->from);
    struct side to, from;
    if ((context->device->gpu.found.capabilities & BACKEND_ON_HOST_CORES) ||
        !find_side(context, transfer, transfer->to, &to) || !to.writable ||
        (!pattern &&
         (!find_side(context, transfer, transfer->from, &from) || starts_overlap(transfer))) ||
        (!is_large(extent) && !follows_gpu_work(enqueue)))
        return false;

    enum transfer_kernel chosen = !pattern                        ? COPY
                                  : pattern_size > BYTES_PER_ITEM ? FILL_LONG
                                                                  : FILL;
    size_t pattern_room = chosen == FILL ? BYTES_PER_ITEM : TRANSFER_LARGEST_PATTERN;
    cl_kernel kernel;
    *error = load_kernels(context);
    if (!*error)
        *error = kernel_of_executable(context->transfer_kernels, chosen, &kernel);
    if (*error)
        return true;
    *error = set_side(kernel, TO, &to, extent);
    if (!*error && !pattern)
        *error = set_side(kernel, FROM, &from, extent);
    for (size_t at = 0; pattern && at < pattern_room; at += pattern_size)
        memcpy(kernel_value(kernel, PATTERN) + at, pattern, pattern_size);
    if (!*error)
        *error = launch(enqueue, kernel, extent);
    for (uint32_t i = 0; i < kernel->argument_count; i++)
        if (kernel->arguments[i].memory)
            memory_release(kernel->arguments[i].memory);
    free(kernel);
    return true;
}
