/* Each thread has its own LLVM context, and takes the next kernel that no other has. */
#include "compiler/program/kernels.h"

#include "compiler/backend/backend.h"
#include "compiler/guard.h"
#include "compiler/lower/pipeline.h"
#include "compiler/program/bitcode.h"
#include "compiler/request.h"

#include <sched.h>
#include <stdatomic.h>

#define MAX_THREADS 8

static void generate_code(struct kernel *kernel)
{
    struct program_kernel *stored = &kernel->stored;
    struct backend_options options = {
        .low_power = kernel->settings->low_power,
        .flush_denormals = stored->flags & PROGRAM_KERNEL_FLUSH_DENORMALS,
        .validate = kernel->settings->validate,
        .simd_width = stored->required_sub_group_size,
        .private_bytes = stored->private_size,
    };
    memcpy(options.local_size, kernel->group_size, sizeof options.local_size);
    struct backend_result result = {0};
    if (!backend_compile(kernel->function, &options, &result)) {
        kernel_fail(kernel, "%s", result.error);
        return;
    }
    kernel->code = result.code;
    kernel->code_size = result.code_bytes;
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
