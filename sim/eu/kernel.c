/*
 * Launches, and the kernels that are kept for them. Code can be replaced at any time between
 * launches, so a kept kernel is used only if memory still holds the very same bytes.
 */
#include "sim/eu/kernel.h"

#include <stdlib.h>
#include <string.h>

#include "sim/eu/records.h"
#include "sim/isa/access.h"

enum {
    LINE_BYTES = 64,
    MAX_KEPT_KERNELS = 512,
    MAX_KEPT_INSTRUCTIONS = 1 << 19
};

struct code_reader {
    const struct eu_dispatch *dispatch;
    void *context;
    struct eu_mapping mapping;
    bool faulted;
};

/* The code from `offset` on, as far as it is of a piece. NULL after a fault. */
static const uint8_t *map_code(struct code_reader *reader, uint32_t offset, uint64_t *available)
{
    static const uint8_t zeros[LINE_BYTES];
    struct eu_mapping *mapping = &reader->mapping;
    struct eu_map_request request = {.address = (reader->dispatch->kernel_address + offset) &
                                                EU_ADDRESS_MASK,
                                     .path = EU_PATH_INSTRUCTION,
                                     .offset = offset};

    if (!reader->faulted && request.address - mapping->address >= mapping->size)
        reader->faulted = !reader->dispatch->ports->map(reader->context, &request, mapping);
    if (reader->faulted)
        return NULL;
    uint64_t into = request.address - mapping->address;
    *available = mapping->host ? mapping->size - into : LINE_BYTES;
    return mapping->host ? mapping->host + into : zeros;
}

static bool fetch_line(void *reader, uint32_t offset, uint8_t *line)
{
    uint64_t available;
    const uint8_t *code = map_code(reader, offset, &available);
    return code && available >= LINE_BYTES && memcpy(line, code, LINE_BYTES);
}

static bool holds_code(struct code_reader *reader, const struct flow *flow)
{
    uint64_t available;
    for (uint32_t offset = 0; offset < flow->size; offset += available) {
        const uint8_t *code = map_code(reader, offset, &available);
        if (!code)
            return false;
        if (available > flow->size - offset)
            available = flow->size - offset;
        if (memcmp(code, flow->code + offset, available) != 0)
            return false;
    }
    return true;
}

static void destroy_kernel(struct eu_kernels *kernels, struct eu_kernel *kernel)
{
    translations_drop(&kernels->translations, kernel->variants);
    interpreter_release(&kernel->plain);
    interpreter_release(&kernel->counting);
    flow_release(&kernel->flow);
    free(kernel);
}

static bool uses_scratch(const struct flow *flow)
{
    for (uint32_t i = 0; i < flow->instruction_count; i++) {
        struct access access = access_of(&flow->instructions[i].isa);
        if (access.kind >= ACCESS_SCATTERED && access_is_stateless(&access) &&
            !access.long_addresses)
            return true;
    }
    return false;
}

static struct eu_kernel *create_kernel(struct eu_kernels *kernels, struct code_reader *reader,
                                       struct lift_mode mode)
{
    const char *const out_of_memory = "the host is out of memory";
    struct eu_kernel *kernel = calloc(1, sizeof *kernel);
    const char *error = kernel ? flow_build(&kernel->flow, fetch_line, reader) : out_of_memory;
    if (!error && !(interpreter_init(&kernel->plain, &kernel->flow, mode, false) &&
                    interpreter_init(&kernel->counting, &kernel->flow, mode, true)))
        error = out_of_memory;
    if (error) {
        if (!reader->faulted)
            reader->dispatch->ports->error(reader->context, 0, error);
        if (kernel)
            destroy_kernel(kernels, kernel);
        return NULL;
    }
    kernel->address = reader->dispatch->kernel_address;
    kernel->mode = mode;
    kernel->uses_scratch = uses_scratch(&kernel->flow);
    for (uint32_t i = 0; i < kernel->flow.instruction_count; i++)
        kernel->spills += flow_is_spill(&kernel->flow, &kernel->flow.instructions[i].isa);
    record_forms(&kernel->flow);
    return kernel;
}

/* Takes the kernel that the reader's dispatch runs off the list, if it is on it. */
static struct eu_kernel *take_kernel(struct eu_kernels *kernels, struct code_reader *reader,
                                     struct lift_mode mode)
{
    for (struct eu_kernel **link = &kernels->kernels, *kernel; (kernel = *link);
         link = &kernel->next) {
        if (kernel->address == reader->dispatch->kernel_address &&
            !memcmp(&kernel->mode, &mode, sizeof mode) && holds_code(reader, &kernel->flow)) {
            *link = kernel->next;
            return kernel;
        }
    }
    return NULL;
}

static void evict_kernels(struct eu_kernels *kernels)
{
    uint64_t count = 0, instructions = 0;
    for (struct eu_kernel **link = &kernels->kernels, *kernel; (kernel = *link);) {
        instructions += kernel->flow.instruction_count;
        if ((++count > MAX_KEPT_KERNELS || instructions > MAX_KEPT_INSTRUCTIONS) &&
            !kernel->launches) {
            *link = kernel->next;
            destroy_kernel(kernels, kernel);
        } else {
            link = &kernel->next;
        }
    }
}

static struct eu_kernel *acquire_kernel(struct eu_kernels *kernels,
                                        const struct eu_dispatch *dispatch, void *context)
{
    struct code_reader reader = {.dispatch = dispatch, .context = context};
    struct lift_mode mode = {.float_denormals = dispatch->denormals, .strict = dispatch->strict};
    struct eu_kernel *kernel = take_kernel(kernels, &reader, mode);
    if (!kernel && !reader.faulted) {
        evict_kernels(kernels);
        kernel = create_kernel(kernels, &reader, mode);
    }
    if (!kernel)
        return NULL;
    kernel->next = kernels->kernels;
    kernels->kernels = kernel;
    kernel->launches++;

    unsigned kind = 1u << (dispatch->low_power | dispatch->mid_thread_preemption << 1 |
                           (dispatch->barrier || dispatch->threads == 1) << 2);
    if (dispatch->strict && !(kernel->checked_for & kind) &&
        eu_check_kernel(&kernel->flow, dispatch, context))
        kernel->checked_for |= kind;
    return kernel;
}

static const char *dispatch_error(const struct eu_dispatch *dispatch)
{
    if (!dispatch->threads || dispatch->threads > EU_MAX_GROUP_THREADS ||
        dispatch->local_bytes > EU_MAX_LOCAL_BYTES)
        return "the work-group has no threads, too many, or too much local memory";
    if (eu_payload_registers(dispatch) > GEN_REGISTER_COUNT)
        return "the thread payload does not fit the registers";
    if (dispatch->alternate_float)
        return "the alternate float mode is not modelled";
    return NULL;
}

static uint8_t *map_whole_scratch(const struct eu_dispatch *dispatch, void *context)
{
    struct eu_map_request request = {(dispatch->general_state_base + dispatch->scratch_start) &
                                         EU_ADDRESS_MASK,
                                     EU_PATH_DATA, GEN_SURFACE_STATELESS, .write = true};
    struct eu_mapping mapping;
    if (!dispatch->whole_surfaces || dispatch->scratch_end > UINT32_MAX ||
        !dispatch->ports->map(context, &request, &mapping) || !mapping.host || mapping.transient)
        return NULL;
    uint64_t into = request.address - mapping.address;
    return dispatch->scratch_end - dispatch->scratch_start <= mapping.size - into
               ? mapping.host + into
               : NULL;
}

struct eu_launch *eu_launch_create(struct eu_kernels *kernels, const struct eu_dispatch *dispatch,
                                   void *context)
{
    const char *error = dispatch_error(dispatch);
    struct eu_launch *launch = error ? NULL : calloc(1, sizeof *launch);
    if (!launch) {
        dispatch->ports->error(context, 0, error ? error : "the host is out of memory");
        return NULL;
    }
    launch->dispatch = *dispatch;
    launch->kernels = kernels;
    launch->groups =
        (uint64_t)dispatch->group_count[0] * dispatch->group_count[1] * dispatch->group_count[2];

    pthread_mutex_lock(&kernels->lock);
    launch->kernel = acquire_kernel(kernels, dispatch, context);
    pthread_mutex_unlock(&kernels->lock);
    if (!launch->kernel) {
        free(launch);
        return NULL;
    }
    launch->scratch = launch->kernel->spills ? map_whole_scratch(dispatch, context) : NULL;
    record_begin_profile(launch, &launch->kernel->flow);
    if (translations_begin(launch))
        return launch;
    dispatch->ports->error(context, 0,
                           "CRULLER_SIM_TIER asks for a translation, which cannot be had");
    eu_launch_destroy(launch);
    return NULL;
}

void eu_launch_destroy(struct eu_launch *launch)
{
    if (!launch)
        return;
    record_end_profile(launch, &launch->kernel->flow);
    pthread_mutex_lock(&launch->kernels->lock);
    launch->kernel->launches--;
    pthread_mutex_unlock(&launch->kernels->lock);
    free(launch);
}

const void *eu_launch_code(const struct eu_launch *launch, size_t *size)
{
    *size = launch->kernel->flow.size;
    return launch->kernel->flow.code;
}

struct eu_kernels *eu_kernels_create(void)
{
    struct eu_kernels *kernels = calloc(1, sizeof *kernels);
    if (kernels) {
        pthread_mutex_init(&kernels->lock, NULL);
        translations_init(&kernels->translations);
    }
    return kernels;
}
