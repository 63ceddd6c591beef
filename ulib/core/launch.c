/*
 * A launch is prepared when it is enqueued: the variant is chosen, and the arguments become the
 * payload, surfaces and samplers that the hardware will read. Encoding it, at once or later, then
 * needs nothing of the kernel object, which the application is free to change.
 */
#include "ulib/core/launch.h"

#include "ulib/core/debug.h"
#include "ulib/core/payload.h"
#include "ulib/core/printf.h"
#include "ulib/core/profile.h"
#include "ulib/core/scheduler.h"
#include "ulib/core/specializer.h"
#include "ulib/core/svm.h"
#include "ulib/core/variant.h"
#include "ulib/gpu/dispatch.h"

struct launch {
    struct executable *executable;
    const struct routine *routine;
    struct range range;
    struct dispatch dispatch;
    struct allocation printf_buffer; /* while it is on the GPU */
    struct block **blocks;
    char *payload;
    cl_mem *held;
    const void **shared; /* the arguments that point into shared allocations */
    uint32_t held_count, shared_count;
    /* The arrays that these members point to follow, the most aligned first. */
};

static void write_surface(struct surface_state *state, cl_kernel kernel,
                          const struct program_surface *surface)
{
    const struct executable *executable = kernel->executable;
    if (surface->kind == PROGRAM_SURFACE_DATA) {
        surface_pack_buffer(state, executable->data.address, executable->binary->data_size);
        return;
    }
    cl_mem memory = kernel->arguments[surface->argument].memory;
    if (memory) {
        *state = memory->surface;
        return;
    }
    struct reach reach = reach_of(kernel, surface->argument);
    surface_pack_buffer(state, reach.start,
                        reach.size > COMPILER_MAX_SURFACE_SIZE ? 0 : reach.size);
    if (reach.shares_lines)
        surface_bypass_l3(state);
}

/* Lays the launch's arrays out after it, and fills them. */
static void capture_arguments(struct launch *launch, cl_kernel kernel)
{
    const struct routine *routine = launch->routine;
    const struct program_surface *surfaces = program_at(routine->binary, routine->kernel->surfaces);
    const struct program_sampler *samplers = program_at(routine->binary, routine->kernel->samplers);
    uint32_t surface_count = PROGRAM_COUNT(routine->kernel->surfaces, *surfaces);
    uint32_t sampler_count = PROGRAM_COUNT(routine->kernel->samplers, *samplers);
    struct dispatch *dispatch = &launch->dispatch;

    launch->held = (cl_mem *)(launch + 1);
    launch->shared = (const void **)(launch->held + kernel->argument_count);
    struct block **blocks = (struct block **)(launch->shared + kernel->argument_count);
    struct surface_state *states = (struct surface_state *)(blocks + kernel->argument_count + 2);
    uint32_t *sampler_bits = (uint32_t *)(states + surface_count);
    dispatch->payload = launch->payload = (char *)(sampler_bits + sampler_count);
    dispatch->blocks = launch->blocks = blocks;
    dispatch->surfaces = states;
    dispatch->samplers = sampler_bits;

    for (uint32_t i = 0; i < kernel->argument_count; i++) {
        cl_mem memory = kernel->arguments[i].memory;
        if (memory ? memory->is_shared : kernel->arguments[i].pointer != NULL)
            launch->shared[launch->shared_count++] = (void *)(uintptr_t)kernel_address(kernel, i);
        dispatch->bypasses_l3 |= memory ? memory->shares_lines : reach_of(kernel, i).shares_lines;
        if (!memory)
            continue;
        object_retain(memory);
        launch->held[launch->held_count++] = memory;
        if (!memory->is_shared)
            blocks[dispatch->block_count++] = memory->storage.block;
        dispatch->uses_images |= memory_is_image(memory);
    }
    blocks[dispatch->block_count++] = launch->executable->data.block;
    for (uint32_t i = 0; i < surface_count; i++)
        write_surface(&states[i], kernel, &surfaces[i]);
    for (uint32_t i = 0; i < sampler_count; i++)
        sampler_bits[i] = samplers[i].is_inline
                              ? samplers[i].value
                              : (uint32_t)kernel->arguments[samplers[i].value].number;
    payload_write(launch->payload, kernel, &launch->range, routine);
}

static size_t launch_size(cl_kernel kernel, const struct program_kernel *compiled)
{
    return sizeof(struct launch) + (3 * (size_t)kernel->argument_count + 2) * sizeof(void *) +
           PROGRAM_COUNT(compiled->surfaces, struct program_surface) *
               sizeof(struct surface_state) +
           PROGRAM_COUNT(compiled->samplers, struct program_sampler) * sizeof(uint32_t) +
           compiled->payload_size;
}

/* Bit `axis` of `corner` picks the smaller last groups on that axis. False if the box is empty. */
static bool select_box(struct launch *launch, unsigned corner)
{
    struct dispatch *dispatch = &launch->dispatch;
    for (int axis = 0; axis < 3; axis++) {
        uint32_t local = launch->range.local[axis];
        uint32_t full = (uint32_t)(launch->range.global[axis] / local);
        bool last = corner >> axis & 1;
        dispatch->first_group[axis] = last ? full : 0;
        dispatch->end_group[axis] = full + last;
        dispatch->local_size[axis] = last ? (uint32_t)(launch->range.global[axis] % local) : local;
        if (!dispatch->local_size[axis] || !dispatch->end_group[axis])
            return false;
    }
    const uint32_t *size = dispatch->local_size;
    if (corner)
        payload_amend(launch->payload, launch->routine, PROGRAM_FIELD_LOCAL_SIZE,
                      (uint64_t[]){size[0], size[1], size[2]});
    return true;
}

static int provide_printf_buffer(struct launch *launch, struct heap *heap)
{
    struct allocation *buffer = &launch->printf_buffer;
    int error = heap_allocate(heap, HEAP_DATA, DEVICE_PRINTF_SIZE, buffer);
    if (error)
        return error;
    printf_prepare(buffer->cpu, DEVICE_PRINTF_SIZE);
    launch->blocks[launch->dispatch.block_count++] = buffer->block;
    payload_amend(launch->payload, launch->routine, PROGRAM_FIELD_PRINTF_ADDRESS,
                  (uint64_t[3]){buffer->address});
    return 0;
}

/* A launch does not hold its shared allocations, so only now is it sure which of them exist. */
static void list_shared_blocks(struct launch *launch, cl_context context)
{
    struct dispatch *dispatch = &launch->dispatch;
    for (uint32_t i = 0; i < launch->shared_count; i++) {
        struct block *block = svm_block(context, launch->shared[i]);
        launch->blocks[dispatch->block_count++] = block;
        dispatch->uses_shared |= !block; /* it may point just past the end of one */
    }
}

static int encode(void *command, struct lane *lane)
{
    struct launch *launch = command;
    const struct range *range = &launch->range;
    unsigned uneven = 0;
    for (int axis = 0; axis < 3; axis++)
        uneven |= (range->global[axis] % range->local[axis] != 0) << axis;
    list_shared_blocks(launch, lane->context);
    int error = 0;
    if (launch->routine->kernel->flags & PROGRAM_KERNEL_PRINTF)
        error = provide_printf_buffer(launch, lane->stream.heap);
    for (unsigned corner = 0; corner <= uneven && !error; corner++)
        if (select_box(launch, corner))
            error = dispatch_groups(&lane->stream, &launch->dispatch);
    lane->encoded_items += range_items(range);
    return error;
}

static void print(void *command)
{
    struct launch *launch = command;
    const struct executable *executable = launch->executable;
    const struct program_header *binary = executable->binary;
    struct printf_strings strings = {program_at(binary, binary->data), binary->data.size,
                                     executable->data.address};
    if (launch->printf_buffer.block)
        printf_write(stdout, launch->printf_buffer.cpu, DEVICE_PRINTF_SIZE, &strings);
    heap_free(&executable->context->heap, &launch->printf_buffer);
}

static void describe(const void *command, struct profile_details *details)
{
    const struct launch *launch = command;
    details->bytes = launch->range.transfer_size;
    details->routine = details->bytes ? NULL : launch->routine;
}

static void release(void *command)
{
    struct launch *launch = command;
    context_free(launch->executable->context, &launch->printf_buffer);
    for (uint32_t i = 0; i < launch->held_count; i++)
        memory_release(launch->held[i]);
    executable_release(launch->executable);
}

cl_int enqueue_launch(const struct enqueue *enqueue, cl_kernel kernel, const struct range *range)
{
    static const struct command_class silent = {
        .encode = encode, .describe = describe, .release = release};
    static const struct command_class printing = {
        .encode = encode, .print = print, .describe = describe, .release = release};
    struct executable *executable = kernel->executable;
    const struct routine *routine;
    cl_int error =
        executable_routine(executable, kernel->index,
                           range->transfer_size ? 0 : variant_choose(kernel, range), &routine);
    if (error)
        return error;
    if (!range->transfer_size)
        routine = specializer_choose(kernel, range, routine);
    const struct program_kernel *compiled = routine->kernel;
    uint64_t local = kernel_local_offset(kernel, compiled->local_size, kernel->argument_count);
    if (local > PROGRAM_MAX_LOCAL_SIZE)
        return FAIL(CL_OUT_OF_RESOURCES, "kernel needs %zu bytes of local memory, and there are %u",
                    (size_t)local, PROGRAM_MAX_LOCAL_SIZE);

    cl_event command =
        command_create(enqueue, compiled->flags & PROGRAM_KERNEL_PRINTF ? &printing : &silent,
                       launch_size(kernel, compiled));
    if (!command)
        return OUT_OF_MEMORY();
    struct launch *launch = (struct launch *)command->command;
    *launch = (struct launch){
        .executable = executable,
        .routine = routine,
        .range = *range,
        .dispatch = {.kernel = compiled,
                     .code = &routine->code,
                     .local_memory = (uint32_t)local,
                     .uses_shared = compiled->flags & PROGRAM_KERNEL_INDIRECT,
                     .paged = routine->variant & COMPILER_VARIANT_PAGED},
    };
    /* A thread that polls the module's mailbox must not find its answer in L3 either. */
    launch->dispatch.bypasses_l3 =
        launch->dispatch.paged ||
        (launch->dispatch.uses_shared && executable->context->fine_grained_count);
    object_retain(executable);
    capture_arguments(launch, kernel);
    command->demand = pace_demand(kernel, range);
    return command_submit(command, enqueue);
}
