/*
 * From a message's addresses to host memory. This is the only way there: a window never reaches
 * past its surface, the group's local memory, or a mapping that the address space handed out.
 */
#include "sim/eu/messages/port.h"

#include <string.h>

void eu_follow_generation(struct eu_worker *worker)
{
    uint32_t generation = atomic_load_explicit(worker->dispatch->generation, memory_order_acquire);
    if (generation == worker->generation)
        return;
    worker->generation = generation;
    eu_settle_sums(worker);
    memset(worker->windows, 0, worker->flow->site_count * sizeof *worker->windows);
    memset(worker->mappings, 0, sizeof worker->mappings);
}

void port_touch(void *counter, uint64_t address, unsigned size)
{
    struct eu_worker *worker = counter;
    for (uint64_t line = address / 64; line <= (address + size - 1) / 64; line++) {
        unsigned i = worker->line_count;
        while (i && worker->lines[i - 1] != line)
            i--;
        if (!i && worker->line_count < EU_MAX_MESSAGE_LINES)
            worker->lines[worker->line_count++] = line;
    }
}

static uint32_t offset_of(const struct port_message *message)
{
    return message->thread->worker->flow->instructions[message->instruction].offset;
}

uint64_t port_gpu_address(const struct port_message *message, uint64_t address)
{
    const struct eu_worker *worker = message->thread->worker;
    if (!access_is_stateless(&message->access))
        address += worker->buffers[message->access.surface].address;
    else if (!message->access.long_addresses)
        address += worker->dispatch->general_state_base;
    return address & EU_ADDRESS_MASK;
}

/* How many bytes the message's surface has. */
static bool find_size(struct port_message *message, uint64_t *size)
{
    struct eu_worker *worker = message->thread->worker;
    unsigned surface = message->access.surface;
    if (surface == GEN_SURFACE_LOCAL) {
        *size = worker->dispatch->local_bytes;
    } else if (access_is_stateless(&message->access)) {
        *size = message->access.long_addresses ? UINT64_MAX : UINT64_C(1) << 32;
    } else {
        if (!worker->buffer_known[surface] &&
            !worker->dispatch->ports->buffer(worker->context, surface, offset_of(message),
                                             &worker->buffers[surface]))
            return false;
        worker->buffer_known[surface] = true;
        *size = worker->buffers[surface].size;
    }
    return true;
}

static const struct eu_mapping *find_mapping(struct port_message *message, uint64_t address)
{
    struct eu_worker *worker = message->thread->worker;
    const struct access *access = &message->access;
    struct eu_map_request request = {
        .address = address,
        .path = access->sfid == GEN_SFID_CONSTANT_CACHE  ? EU_PATH_CONSTANT
                : access->sfid == GEN_SFID_SAMPLER_CACHE ? EU_PATH_SAMPLER
                                                         : EU_PATH_DATA,
        .surface = access->surface,
        .write = access->writes,
        .atomic = access->kind == ACCESS_ATOMIC,
        .offset = offset_of(message),
    };
    uint32_t use = request.surface << 4 | request.path << 2 | request.atomic << 1 | request.write;
    struct eu_kept_mapping *kept =
        &worker->mappings[((address >> 12) + 7 * use) % EU_KEPT_MAPPINGS];

    if (kept->use != use || kept->mapping.transient ||
        address - kept->mapping.address >= kept->mapping.size) {
        *kept = (struct eu_kept_mapping){.use = use};
        if (!worker->dispatch->ports->map(worker->context, &request, &kept->mapping)) {
            kept->mapping.size = 0;
            return NULL;
        }
    }
    return &kept->mapping;
}

static void move_window(struct port_message *message, uint64_t start, uint64_t size, uint8_t *host)
{
    struct eu_window *window = message->window;
    message->thread->worker->window_moves++;
    unsigned replaced = 0;
    while (replaced < EU_VIEWS - 1 && window->views[replaced].size &&
           window->views[replaced].start != start)
        replaced++;
    memmove(window->views + 1, window->views, replaced * sizeof *window->views);
    window->views[0] = (struct eu_view){start, size, host};
    window->size_from_zero = start ? 0 : size;
}

uint8_t *port_locate(struct port_message *message, uint64_t address, uint64_t *available)
{
    uint64_t size;
    *available = UINT64_MAX;
    if (message->faulted || !find_size(message, &size)) {
        message->faulted = true;
        return NULL;
    }
    if (address >= size)
        return NULL;
    if (message->access.surface == GEN_SURFACE_LOCAL) {
        move_window(message, 0, size, message->thread->local);
        *available = size - address;
        return message->thread->local + address;
    }

    uint64_t gpu_address = port_gpu_address(message, address);
    const struct eu_mapping *mapping = find_mapping(message, gpu_address);
    if (!mapping) {
        message->faulted = true;
        return NULL;
    }
    uint64_t into = gpu_address - mapping->address, before = into < address ? into : address;
    *available = mapping->size - into < size - address ? mapping->size - into : size - address;
    if (!mapping->host)
        return NULL;
    if (!mapping->transient)
        move_window(message, address - before, before + *available, mapping->host + into - before);
    return mapping->host + into;
}
