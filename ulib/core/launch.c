/*
 * A launch is prepared when it is enqueued: the variant is chosen, and the arguments become the
 * payload, surfaces and samplers that the hardware will read. Encoding it, at once or later, then
 * needs nothing of the kernel object, which the application is free to change.
 */
#include "ulib/core/launch.h"

#include <math.h>

#include "ulib/core/debug.h"
#include "ulib/core/printf.h"
#include "ulib/core/profile.h"
#include "ulib/core/scheduler.h"
#include "ulib/core/specializer.h"
#include "ulib/core/svm.h"
#include "ulib/gpu/dispatch.h"

/* A divisor below this wastes so many lanes that a smaller last group is the better choice. */
#define SMALLEST_GOOD_GROUP 16
/* In flight on a lane. Each has a buffer of its own, which the kernel driver has to pin. */
#define MOST_PRINTING_LAUNCHES 8

struct launch {
    struct executable *executable;
    const struct routine *routine;
    struct range range;
    struct dispatch dispatch;
    struct allocation printf_buffer; /* while it is on the GPU */
    struct block **blocks;
    char *payload;
    cl_mem *held;
    uint32_t held_count;
    /* The arrays that these members point to follow, the most aligned first. */
};

static uint32_t largest_divisor(uint64_t size, uint32_t limit, uint32_t step)
{
    for (uint32_t divisor = limit / step * step; divisor > 0; divisor -= step)
        if (size % divisor == 0)
            return divisor;
    return 0;
}

void launch_choose_local_size(cl_kernel kernel, struct range *range)
{
    const struct program_kernel *compiled = kernel->compiled;
    uint32_t room = PROGRAM_MAX_WORK_GROUP_SIZE;
    for (uint32_t axis = 0; axis < 3; axis++) {
        uint64_t size = range->global[axis];
        uint32_t local = size <= room ? (uint32_t)size : 0;
        /* Whole threads in each row come first; they keep a thread's accesses together. */
        if (!local && axis == 0)
            local = largest_divisor(size, room, compiled->simd_width);
        if (!local)
            local = largest_divisor(size, room, 1);
        if (axis == 0 && local < SMALLEST_GOOD_GROUP && size > room &&
            !(compiled->flags & PROGRAM_KERNEL_UNIFORM_GROUPS))
            local = room;
        range->local[axis] = local;
        room /= local;
    }
}

static uint64_t address_of(cl_kernel kernel, uint32_t index)
{
    const struct argument *argument = &kernel->arguments[index];
    return argument->memory ? argument->memory->storage.address : (uintptr_t)argument->pointer;
}

/* The GPU addresses that a kernel may reach through a buffer argument; empty for any other. */
struct reach {
    uint64_t start, size;
    bool shares_lines;
};

static struct reach reach_of(cl_kernel kernel, uint32_t index)
{
    const struct argument *argument = &kernel->arguments[index];
    struct svm_allocation shared;
    if (argument->memory && !memory_is_image(argument->memory))
        return (struct reach){argument->memory->storage.address, argument->memory->size,
                              argument->memory->shares_lines};
    if (argument->pointer && svm_find(kernel->executable->context, argument->pointer, &shared))
        return (struct reach){
            (uintptr_t)shared.start, shared.size,
            svm_shares_lines(&shared, argument->pointer, shared.start + shared.size)};
    return (struct reach){0};
}

static bool overlaps_another(cl_kernel kernel, uint32_t index, struct reach reach)
{
    for (uint32_t i = 0; i < kernel->argument_count; i++) {
        struct reach other = i == index ? (struct reach){0} : reach_of(kernel, i);
        if (other.start < reach.start + reach.size && reach.start < other.start + other.size)
            return true;
    }
    return false;
}

static uint32_t choose_variant(cl_kernel kernel, const struct range *range)
{
    cl_context context = kernel->executable->context;
    uint32_t variant = 0, paged = 0;
    if ((context->device->svm & CL_DEVICE_SVM_FINE_GRAIN_SYSTEM) && !kernel->avoids_system_memory)
        paged = COMPILER_VARIANT_PAGED;
    if (kernel->compiled->flags & PROGRAM_KERNEL_INDIRECT)
        variant |= paged;
    for (int axis = 0; axis < 3; axis++)
        if (range->offset[axis] + range->global[axis] > COMPILER_MAX_NARROW_RANGE)
            variant |= COMPILER_VARIANT_WIDE;

    for (uint32_t i = 0; i < kernel->argument_count; i++) {
        const struct program_argument *parameter = &kernel->parameters[i];
        uint64_t address = parameter->kind == PROGRAM_ARGUMENT_BUFFER ? address_of(kernel, i) : 0;
        if (!address)
            continue;
        struct reach reach = reach_of(kernel, i);
        if (!reach.size)
            variant |= paged;
        if (address != reach.start || reach.size > COMPILER_MAX_SURFACE_SIZE)
            variant |= COMPILER_VARIANT_WIDE;
        if (address & ((parameter->alignment - 1) | 3))
            variant |= COMPILER_VARIANT_WIDE | COMPILER_VARIANT_UNALIGNED;
        if (parameter->exclusive && overlaps_another(kernel, i, reach))
            variant |= COMPILER_VARIANT_OVERLAPPING;
    }
    return variant & COMPILER_VARIANT_WIDE ? variant & ~COMPILER_VARIANT_OVERLAPPING : variant;
}

static uint64_t image_field(cl_mem memory, enum program_field_kind kind)
{
    const struct image *image = &memory->image;
    switch (kind) {
    case PROGRAM_FIELD_IMAGE_WIDTH:
        return image->width;
    case PROGRAM_FIELD_IMAGE_HEIGHT:
        return image->rows;
    case PROGRAM_FIELD_IMAGE_CHANNEL_TYPE:
        return image->format.image_channel_data_type;
    case PROGRAM_FIELD_IMAGE_CHANNEL_ORDER:
        return image->format.image_channel_order;
    default:
        return image->slices;
    }
}

static uint64_t field_value(const struct launch *launch, cl_kernel kernel,
                            const struct program_field *field)
{
    const struct range *range = &launch->range;
    const struct argument *arguments = kernel->arguments;
    uint32_t index = field->index;
    switch (field->kind) {
    case PROGRAM_FIELD_ADDRESS:
        return address_of(kernel, index);
    case PROGRAM_FIELD_LOCAL_OFFSET:
        return kernel_local_offset(kernel, launch->routine->kernel->local_size, index);
    case PROGRAM_FIELD_SAMPLER:
        return arguments[index].number;
    case PROGRAM_FIELD_IMAGE_WIDTH ... PROGRAM_FIELD_IMAGE_CHANNEL_ORDER:
        return image_field(arguments[index].memory, field->kind);
    case PROGRAM_FIELD_GLOBAL_OFFSET:
        return range->offset[index];
    case PROGRAM_FIELD_GLOBAL_SIZE:
        return range->global[index];
    case PROGRAM_FIELD_GROUP_COUNT:
        return divide_up(range->global[index], range->local[index]);
    case PROGRAM_FIELD_LOCAL_SIZE:
    case PROGRAM_FIELD_ENQUEUED_LOCAL_SIZE:
        return range->local[index];
    case PROGRAM_FIELD_WORK_DIMENSIONS:
        return range->dimensions;
    case PROGRAM_FIELD_DATA_ADDRESS:
        return launch->executable->data.address;
    default:
        return 0;
    }
}

static void set_field(char *payload, const struct program_field *field, uint64_t value)
{
    if (field->size == sizeof value)
        memcpy(payload + field->offset, &value, sizeof value);
    else
        memcpy(payload + field->offset, &value, sizeof(uint32_t));
}

static const struct program_field *fields_of(const struct routine *routine, uint32_t *count)
{
    *count = PROGRAM_COUNT(routine->kernel->fields, struct program_field);
    return program_at(routine->binary, routine->kernel->fields);
}

static void write_payload(const struct launch *launch, cl_kernel kernel)
{
    uint32_t count;
    const struct program_field *fields = fields_of(launch->routine, &count);
    memset(launch->payload, 0, launch->routine->kernel->payload_size);
    for (const struct program_field *field = fields; field < fields + count; field++) {
        if (field->kind == PROGRAM_FIELD_VALUE)
            memcpy(launch->payload + field->offset,
                   kernel_value(kernel, field->index) + field->source, field->size);
        else
            set_field(launch->payload, field, field_value(launch, kernel, field));
    }
}

/* A launch as far as it is known before its routine is chosen. */
struct proposal {
    cl_kernel kernel;
    struct launch launch;
};

static bool read_field(const void *data, const struct program_field *field, uint64_t *value)
{
    const struct proposal *proposal = data;
    const struct range *range = &proposal->launch.range;
    *value = 0;
    if (field->kind == PROGRAM_FIELD_VALUE)
        memcpy(value, kernel_value(proposal->kernel, field->index) + field->source, field->size);
    else
        *value = field_value(&proposal->launch, proposal->kernel, field);
    return field->kind != PROGRAM_FIELD_LOCAL_SIZE ||
           range->global[field->index] % range->local[field->index] == 0;
}

static cl_int choose_routine(cl_kernel kernel, const struct range *range,
                             const struct routine **routine)
{
    struct executable *executable = kernel->executable;
    cl_int error =
        executable_routine(executable, kernel->index, choose_variant(kernel, range), routine);
    if (error || range->transfer_size)
        return error;
    struct proposal proposal = {kernel, {executable, *routine, .range = *range}};
    struct launch_values values = {read_field, &proposal,
                                   range->global[0] * range->global[1] * range->global[2]};
    *routine = specializer_choose(executable, kernel->index, *routine, &values);
    return CL_SUCCESS;
}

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
    struct block **blocks = (struct block **)(launch->held + kernel->argument_count);
    struct surface_state *states = (struct surface_state *)(blocks + kernel->argument_count + 2);
    uint32_t *sampler_bits = (uint32_t *)(states + surface_count);
    dispatch->payload = launch->payload = (char *)(sampler_bits + sampler_count);
    dispatch->blocks = launch->blocks = blocks;
    dispatch->surfaces = states;
    dispatch->samplers = sampler_bits;

    for (uint32_t i = 0; i < kernel->argument_count; i++) {
        cl_mem memory = kernel->arguments[i].memory;
        dispatch->uses_shared |= kernel->arguments[i].pointer || (memory && memory->is_shared);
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
    write_payload(launch, kernel);
}

static size_t launch_size(cl_kernel kernel, const struct program_kernel *compiled)
{
    return sizeof(struct launch) + (2 * (size_t)kernel->argument_count + 2) * sizeof(void *) +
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
    uint32_t count;
    const struct program_field *fields = fields_of(launch->routine, &count);
    for (const struct program_field *field = fields; corner && field < fields + count; field++)
        if (field->kind == PROGRAM_FIELD_LOCAL_SIZE)
            set_field(launch->payload, field, dispatch->local_size[field->index]);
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
    uint32_t count;
    const struct program_field *fields = fields_of(launch->routine, &count);
    for (const struct program_field *field = fields; field < fields + count; field++)
        if (field->kind == PROGRAM_FIELD_PRINTF_ADDRESS)
            set_field(launch->payload, field, buffer->address);
    return 0;
}

static int encode(void *command, struct lane *lane)
{
    struct launch *launch = command;
    const struct range *range = &launch->range;
    unsigned uneven = 0;
    for (int axis = 0; axis < 3; axis++)
        uneven |= (range->global[axis] % range->local[axis] != 0) << axis;
    int error = 0;
    if (launch->routine->kernel->flags & PROGRAM_KERNEL_PRINTF)
        error = provide_printf_buffer(launch, lane->stream.heap);
    for (unsigned corner = 0; corner <= uneven && !error; corner++)
        if (select_box(launch, corner))
            error = dispatch_groups(&lane->stream, &launch->dispatch);
    lane->encoded_items += range->global[0] * range->global[1] * range->global[2];
    return error;
}

static void finish(void *command)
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

static uint64_t mix(uint64_t hash, uint64_t value)
{
    return (hash ^ value) * 0x9e3779b97f4a7c15ull;
}

/* Launches of a kernel are alike if their sizes and arguments have the same powers of two. */
static uint32_t likeness_of(cl_kernel kernel, const struct range *range)
{
    uint64_t hash = mix(kernel->executable->binary->checksum, kernel->index);
    for (int axis = 0; axis < 3; axis++)
        hash = mix(hash, log2_up(range->global[axis]));
    for (uint32_t i = 0; i < kernel->argument_count; i++) {
        if (kernel->parameters[i].kind != PROGRAM_ARGUMENT_VALUE)
            continue;
        const char *value = kernel_value(kernel, i);
        for (size_t left = kernel->parameters[i].size, size; left; left -= size, value += size) {
            int32_t word = 0;
            size = left < sizeof word ? left : sizeof word;
            memcpy(&word, value, size);
            hash = mix(hash, (uint64_t)__builtin_clrsb(word));
        }
    }
    return (uint32_t)(hash >> 32);
}

static struct demand demand_of(const struct launch *launch, cl_kernel kernel)
{
    const struct backend_gpu *gpu = &launch->executable->context->device->gpu.found;
    const struct range *range = &launch->range;
    struct demand demand = {0};
    if (launch->routine->kernel->flags & PROGRAM_KERNEL_PRINTF)
        demand.least_ns = PACE_BUDGET_NS / MOST_PRINTING_LAUNCHES;
    if (!(gpu->capabilities & BACKEND_DROPS_BATCHES))
        return demand;
    /* Each subslice runs at least one work-group at a time. */
    double groups = 1;
    for (int axis = 0; axis < 3; axis++)
        groups *= (double)divide_up(range->global[axis], range->local[axis]);
    double most_ns = ceil(groups / gpu->subslices) * PACE_LONGEST_GROUP_NS;
    demand.most_ns = most_ns < PACE_BUDGET_NS ? (int64_t)most_ns : PACE_BUDGET_NS;
    demand.likeness = likeness_of(kernel, range);
    return demand;
}

cl_int enqueue_launch(const struct enqueue *enqueue, cl_kernel kernel, const struct range *range)
{
    static const struct command_class class = {
        .encode = encode, .finish = finish, .describe = describe, .release = release};
    struct executable *executable = kernel->executable;
    const struct routine *routine;
    cl_int error = choose_routine(kernel, range, &routine);
    if (error)
        return error;
    const struct program_kernel *compiled = routine->kernel;
    uint64_t local = kernel_local_offset(kernel, compiled->local_size, kernel->argument_count);
    if (local > PROGRAM_MAX_LOCAL_SIZE)
        return FAIL(CL_OUT_OF_RESOURCES, "kernel needs %zu bytes of local memory, and there are %u",
                    (size_t)local, PROGRAM_MAX_LOCAL_SIZE);

    cl_event command = command_create(enqueue, &class, launch_size(kernel, compiled));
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
    command->demand = demand_of(launch, kernel);
    return command_submit(command, enqueue);
}
