/* Launches the kernels of gpu_transfer.cl, which are compiled when the library is built. */
#include "ulib/core/gpu_transfer.h"

#include "ulib/core/debug.h"
#include "ulib/core/launch.h"
#include "ulib/core/scheduler.h"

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
    TO_FIRST,
    COUNT,
    FROM,
    FROM_FIRST,
    PATTERN = FROM
};

static bool is_reachable(cl_mem buffer, struct view view)
{
    return ((uintptr_t)view.start | buffer->storage.address) % sizeof(uint32_t) == 0 &&
           buffer->size <= COMPILER_MAX_SURFACE_SIZE;
}

/* Commands may write a buffer that kernels may not, and such host memory is mapped read-only. */
static bool is_writable(cl_mem buffer, struct view view)
{
    return is_reachable(buffer, view) &&
           !(buffer->storage.block->memory.flags & BACKEND_MEMORY_READ_ONLY);
}

static bool pays(const struct enqueue *enqueue, size_t size)
{
    if (!size || size % sizeof(uint32_t) ||
        (enqueue->queue->context->device->gpu.found.capabilities & BACKEND_ON_HOST_CORES))
        return false;
    return size >= LARGE_TRANSFER || follows_gpu_work(enqueue);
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

static void set_number(cl_kernel kernel, enum transfer_argument index, size_t number)
{
    memcpy(kernel_value(kernel, index), &(uint32_t){(uint32_t)number}, sizeof(uint32_t));
}

/* Sets a buffer, and as the next argument the dword at which the view starts. */
static void set_view(cl_kernel kernel, enum transfer_argument index, cl_mem buffer,
                     struct view view)
{
    kernel->arguments[index].memory = buffer;
    set_number(kernel, index + 1, (size_t)(view.start - buffer->device.start) / sizeof(uint32_t));
}

static cl_int create_kernel(const struct enqueue *enqueue, enum transfer_kernel which,
                            cl_kernel *kernel)
{
    cl_context context = enqueue->queue->context;
    cl_int error = load_kernels(context);
    return error ? error : kernel_of_executable(context->transfer_kernels, which, kernel);
}

/* Frees the kernel. */
static cl_int launch(const struct enqueue *enqueue, cl_kernel kernel, size_t size)
{
    struct range range = {
        .dimensions = 1,
        .global = {align_up(divide_up(size, BYTES_PER_ITEM), GROUP_SIZE), 1, 1},
        .local = {GROUP_SIZE, 1, 1},
        .transfer_size = size,
    };
    set_number(kernel, COUNT, size / sizeof(uint32_t));
    cl_int error = enqueue_launch(enqueue, kernel, &range);
    free(kernel);
    return error;
}

cl_int enqueue_buffer_copy(const struct enqueue *enqueue, const struct transfer *transfer)
{
    cl_mem source = transfer->held[0], target = transfer->held[1];
    /* Two arguments in one buffer would need a variant, and so the compiler. */
    bool related = source->storage.address < target->storage.address + target->size &&
                   target->storage.address < source->storage.address + source->size;
    if (related || !is_reachable(source, transfer->from) || !is_writable(target, transfer->to) ||
        !pays(enqueue, transfer->extent.bytes))
        return enqueue_copy(enqueue, transfer);
    cl_kernel kernel;
    cl_int error = create_kernel(enqueue, COPY, &kernel);
    if (error)
        return error;
    set_view(kernel, TO, target, transfer->to);
    set_view(kernel, FROM, source, transfer->from);
    return launch(enqueue, kernel, transfer->extent.bytes);
}

cl_int enqueue_buffer_fill(const struct enqueue *enqueue, const struct transfer *transfer,
                           const void *pattern, size_t pattern_size)
{
    if (pattern_size > BYTES_PER_ITEM || !is_writable(transfer->held[0], transfer->to) ||
        !pays(enqueue, transfer->extent.bytes))
        return enqueue_fill(enqueue, transfer, pattern, pattern_size);
    cl_kernel kernel;
    cl_int error = create_kernel(enqueue, FILL, &kernel);
    if (error)
        return error;
    set_view(kernel, TO, transfer->held[0], transfer->to);
    for (size_t at = 0; at < BYTES_PER_ITEM; at += pattern_size)
        memcpy(kernel_value(kernel, PATTERN) + at, pattern, pattern_size);
    return launch(enqueue, kernel, transfer->extent.bytes);
}
