/* Each thread has its own LLVM context, and takes the next kernel that no other has. */
#include "compiler/program/kernels.h"

#include "compiler/backend/backend.h"
#include "compiler/guard.h"
#include "compiler/llvm/collections.h"
#include "compiler/llvm/values.h"
#include "compiler/lower/pipeline.h"
#include "compiler/program/bitcode.h"
#include "compiler/request.h"

#include <CL/cl.h>
#include <sched.h>
#include <stdatomic.h>

#define MAX_THREADS 8

/* Code of no line, such as spills and moves, counts towards the line before it. */
static void record_lines(struct kernel *kernel, const struct backend_result *result)
{
    kernel->lines = resize(NULL, result->origin_count, sizeof *kernel->lines);
    struct kernel_line *last = NULL;
    for (size_t i = 0; i < result->origin_count; i++) {
        LLVMValueRef instruction = result->origins[i].instruction;
        unsigned line = instruction ? LLVMGetDebugLocLine(instruction) : 0, length = 0;
        if (!line)
            continue;
        const char *name = LLVMGetDebugLocFilename(instruction, &length);
        char *file = strndup(length ? name : "", length);
        if (last && last->line == line && strcmp(last->file, file) == 0) {
            free(file);
            continue;
        }
        unsigned offset = last ? result->origins[i].offset : 0;
        last = &kernel->lines[kernel->line_count++];
        *last = (struct kernel_line){offset, line, file};
    }
}

/* The application may have asked for the sub-group size, so a variant keeps one that can be seen.
 */
static unsigned required_width(const struct kernel *kernel)
{
    if (kernel->stored.required_sub_group_size)
        return kernel->stored.required_sub_group_size;
    return kernel->sees_sub_groups || kernel->settings->known_count
               ? kernel->settings->original_width
               : 0;
}

static bool has_read_write_image(const struct kernel *kernel)
{
    for (unsigned i = 0; i < kernel->argument_count; i++)
        if (kernel->arguments[i].stored.access_qualifier == CL_KERNEL_ARG_ACCESS_READ_WRITE)
            return true;
    return false;
}

static void generate_code(struct kernel *kernel)
{
    struct program_kernel *stored = &kernel->stored;
    struct backend_options options = {
        .low_power = kernel->settings->low_power,
        .flush_denormals = stored->flags & PROGRAM_KERNEL_FLUSH_DENORMALS,
        .rewrites_images = has_read_write_image(kernel),
        .uses_sub_groups = kernel->names_sub_groups,
        .validate = kernel->settings->validate,
        .want_origins = kernel->settings->flags & BUILD_LINE_TABLES,
        .simd_width = required_width(kernel),
        .private_bytes = stored->private_size,
    };
    memcpy(options.local_size, kernel->group_size, sizeof options.local_size);
    struct backend_result result = {0};
    if (!backend_compile(kernel->function, &options, &result)) {
        kernel_fail(kernel, "%s", result.error);
        return;
    }
    record_lines(kernel, &result);
    free(result.origins);
    kernel->code = result.code;
    kernel->code_size = result.code_bytes;
    stored->register_count = result.register_count;
    stored->simd_width = result.simd_width;
    stored->local_id_dimensions = result.local_id_dimensions;
    stored->scratch_size = result.scratch_bytes;
    stored->spill_size = result.spill_bytes;
    if (result.payload_bytes > stored->payload_size)
        stored->payload_size = result.payload_bytes;
    if (result.uses_barrier)
        stored->flags |= PROGRAM_KERNEL_BARRIER;
}

void kernels_compile_one(struct kernel *kernel, LLVMModuleRef module)
{
    kernel->ir = ir_open(module);
    kernel->function = LLVMGetNamedFunction(module, kernel->name);
    if (kernel->function && ir_is_kernel(kernel->function))
        pipeline_run(kernel);
    else
        kernel_fail(kernel, "the program has no such kernel");
    if (!kernel->error)
        generate_code(kernel);
    ir_close(&kernel->ir);
}

struct queue {
    struct kernel *kernels;
    size_t count;
    atomic_size_t next;
    const void *bitcode;
    size_t size;
    FILE *log;
};

static void *drain(void *argument)
{
    struct queue *queue = argument;
    for (size_t i; (i = queue->next++) < queue->count;) {
        struct kernel *kernel = &queue->kernels[i];
        LLVMContextRef context = request_new_context(queue->log);
        LLVMModuleRef module =
            bitcode_read_kernel(context, queue->bitcode, queue->size, kernel->name);
        if (module)
            kernels_compile_one(kernel, module);
        else
            kernel_fail(kernel, "its IR cannot be read");
        LLVMContextDispose(context);
    }
    return NULL;
}

void kernels_compile_all(struct kernel *kernels, size_t count, const void *bitcode, size_t size,
                         FILE *log)
{
    struct queue queue = {kernels, count, 0, bitcode, size, log};
    cpu_set_t cores;
    size_t wanted = sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
    if (count && kernels[0].settings->dump)
        wanted = 1;
    pthread_t helpers[MAX_THREADS];
    size_t started = 0;
    while (started + 1 < wanted && started + 1 < count && started + 1 < MAX_THREADS &&
           guard_start_thread(&helpers[started], GUARD_LARGE_STACK, drain, &queue))
        started++;
    drain(&queue);
    while (started)
        pthread_join(helpers[--started], NULL);
}
