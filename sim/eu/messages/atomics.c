/*
 * Atomic messages, channel by channel in their order. The host's locked instructions are slow, and
 * nothing overlaps with them, so neighbouring channels that name one address share one.
 */
#include "sim/eu/messages/port.h"

/* The channels that take part, in order. */
struct updates {
    unsigned count;
    uint8_t *hosts[16];
    uint64_t firsts[16], seconds[16], olds[16];
};

INLINE uint64_t integer_result(unsigned operation, unsigned size, uint64_t old, uint64_t first,
                               uint64_t second)
{
    uint64_t sign = UINT64_C(1) << (8 * size - 1);
    switch (operation) {
    case GEN_ATOMIC_AND:
        return old & first;
    case GEN_ATOMIC_OR:
        return old | first;
    case GEN_ATOMIC_XOR:
        return old ^ first;
    case GEN_ATOMIC_EXCHANGE:
        return first;
    case GEN_ATOMIC_INCREMENT:
        return old + 1;
    case GEN_ATOMIC_ADD:
        return old + first;
    case GEN_ATOMIC_SUBTRACT:
        return old - first;
    case GEN_ATOMIC_REVERSE_SUBTRACT:
        return first - old;
    case GEN_ATOMIC_SIGNED_MAX:
        return (old ^ sign) > (first ^ sign) ? old : first;
    case GEN_ATOMIC_SIGNED_MIN:
        return (old ^ sign) < (first ^ sign) ? old : first;
    case GEN_ATOMIC_UNSIGNED_MAX:
        return old > first ? old : first;
    case GEN_ATOMIC_UNSIGNED_MIN:
        return old < first ? old : first;
    case GEN_ATOMIC_COMPARE_EXCHANGE:
        return old == first ? second : old;
    default:
        return old - 1;
    }
}

uint64_t eu_atomic_result(unsigned operation, unsigned size, uint64_t old, uint64_t first,
                          uint64_t second)
{
    return integer_result(operation, size, old, first, second);
}

static uint32_t float_result(unsigned operation, uint32_t old, uint32_t first, uint32_t second)
{
    float stored, given;
    memcpy(&stored, &old, sizeof stored);
    memcpy(&given, &first, sizeof given);
    if (operation == GEN_FLOAT_ATOMIC_COMPARE_EXCHANGE)
        return stored == given ? second : old;
    bool beyond = operation == GEN_FLOAT_ATOMIC_MAX ? given > stored : given < stored;
    return beyond || __builtin_isnan(stored) ? first : old;
}

/* The value that updates `first` to `end` make of `value`. Each notes what it found. */
INLINE uint64_t apply(const struct access *access, unsigned size, struct updates *updates,
                      unsigned first, unsigned end, uint64_t value)
{
    for (unsigned i = first; i < end; i++) {
        updates->olds[i] = value;
        value = access->is_float ? float_result(access->operation, value, updates->firsts[i],
                                                updates->seconds[i])
                                 : integer_result(access->operation, size, value,
                                                  updates->firsts[i], updates->seconds[i]);
        value = size == 8 ? value : (uint32_t)value;
    }
    return value;
}

INLINE unsigned end_of_run(const struct updates *updates, unsigned first)
{
    unsigned end = first + 1;
    while (end < updates->count && updates->hosts[end] == updates->hosts[first])
        end++;
    return end;
}

#define ATOMIC(size, host, operation, ...)                             \
    (size == 8 ? __atomic_##operation((uint64_t *)(host), __VA_ARGS__) \
               : __atomic_##operation((uint32_t *)(host), __VA_ARGS__))

INLINE uint64_t compare_and_swap(unsigned size, uint8_t *host, uint64_t old, uint64_t value)
{
    return size == 8 ? __sync_val_compare_and_swap((uint64_t *)host, old, value)
                     : __sync_val_compare_and_swap((uint32_t *)host, old, value);
}

/* All sums are ready before the first locked instruction. */
INLINE void add_all(const struct access *access, unsigned size, struct updates *updates)
{
    uint64_t sums[16];
    for (unsigned i = 0; i < updates->count; i++) {
        bool follows = i && updates->hosts[i] == updates->hosts[i - 1];
        updates->olds[i] = follows ? sums[i - 1] : 0;
        sums[i] =
            updates->olds[i] + integer_result(access->operation, size, 0, updates->firsts[i], 0);
    }
    for (unsigned first = 0, end; first < updates->count; first = end) {
        end = end_of_run(updates, first);
        uint64_t old =
            ATOMIC(size, updates->hosts[first], fetch_add, sums[end - 1], __ATOMIC_SEQ_CST);
        for (unsigned i = first; i < end; i++)
            updates->olds[i] += old;
    }
}

/* An update that changes nothing is only a load. No other host thread sees local memory. */
INLINE void replace_all(const struct access *access, unsigned size, struct updates *updates)
{
    for (unsigned first = 0, end; first < updates->count; first = end) {
        uint8_t *host = updates->hosts[first];
        uint64_t old, found = ATOMIC(size, host, load_n, __ATOMIC_SEQ_CST);
        if (access->surface == GEN_SURFACE_LOCAL) {
            end = first + 1;
            memcpy(host, &(uint64_t){apply(access, size, updates, first, end, found)}, size);
            continue;
        }
        end = end_of_run(updates, first);
        do {
            old = found;
            uint64_t value = apply(access, size, updates, first, end, old);
            found = value == old ? old : compare_and_swap(size, host, old, value);
        } while (found != old);
    }
}

static uint8_t *locate_outside_window(struct port_message *message, uint64_t address, unsigned size)
{
    uint64_t available;
    uint8_t *host = port_locate(message, address, &available);
    return available >= size ? host : NULL;
}

INLINE uint8_t *locate(struct port_message *message, uint64_t address, unsigned size)
{
    uint8_t *host = port_within_view(message->window->views, address, size);
    return host ? host : locate_outside_window(message, address, size);
}

/* Histograms and counters need no list of updates. */
INLINE void add_without_response(struct port_message *message, unsigned size, uint32_t channels,
                                 const uint64_t *addresses)
{
    const unsigned operation = message->access.operation;
    const uint8_t *operands = port_data(message);
    for (uint64_t sum = 0; channels;) {
        unsigned channel = __builtin_ctz(channels);
        sum = integer_result(operation, size, sum, port_slot(operands, size, channel), 0);
        channels &= channels - 1;
        if (channels && addresses[__builtin_ctz(channels)] == addresses[channel])
            continue;
        uint8_t *host = locate(message, addresses[channel], size);
        if (host)
            ATOMIC(size, host, fetch_add, sum, __ATOMIC_SEQ_CST);
        sum = 0;
    }
}

/* Nor do these, since channels that compare one address cannot share an instruction. */
INLINE void compare_each(struct port_message *message, unsigned size, uint32_t channels,
                         const uint64_t *addresses)
{
    const uint8_t *operands = port_data(message);
    for (; channels; channels &= channels - 1) {
        size_t channel = __builtin_ctz(channels);
        uint8_t *host = locate(message, addresses[channel], size);
        uint64_t found = host ? ATOMIC(size, host, load_n, __ATOMIC_SEQ_CST) : 0;
        if (host && found == port_slot(operands, size, channel))
            found = compare_and_swap(size, host, found,
                                     port_slot(operands, size, message->access.channels + channel));
        if (message->access.response_registers)
            memcpy(message->response + channel * size, &found, size);
    }
}

INLINE void update_all(struct port_message *message, unsigned size, uint32_t channels,
                       const uint64_t *addresses)
{
    const struct access access = message->access;
    const uint8_t *operands = port_data(message);
    uint32_t inside = 0;
    struct updates updates;
    unsigned count = 0;

    for (uint32_t left = channels; left; left &= left - 1) {
        unsigned channel = __builtin_ctz(left);
        uint8_t *host = locate(message, addresses[channel], size);
        if (!host)
            continue;
        __builtin_prefetch(host); /* or each miss would wait for the locked instruction before it */
        inside |= left & -left;
        updates.hosts[count] = host;
        updates.firsts[count] = port_slot(operands, size, channel);
        updates.seconds[count++] = port_slot(operands, size, access.channels + channel);
    }
    updates.count = count;
    if (access.surface != GEN_SURFACE_LOCAL && port_is_addition(&access))
        add_all(&access, size, &updates);
    else
        replace_all(&access, size, &updates);

    bool returns_new = !access.is_float && access.operation == GEN_ATOMIC_PREDECREMENT;
    count = 0;
    for (uint32_t left = access.response_registers ? channels : 0; left; left &= left - 1) {
        uint64_t result = inside & left & -left ? updates.olds[count++] - returns_new : 0;
        memcpy(message->response + (size_t)__builtin_ctz(left) * size, &result, size);
    }
}

INLINE void update(struct port_message *message, unsigned size)
{
    const struct access *access = &message->access;
    uint64_t addresses[16];
    uint32_t channels = port_channels(message, addresses);
    bool is_shared = access->surface != GEN_SURFACE_LOCAL;
    if (is_shared && port_is_addition(access) && !access->response_registers)
        add_without_response(message, size, port_hold_back(message, channels, addresses),
                             addresses);
    else if (is_shared && !access->is_float && access->operation == GEN_ATOMIC_COMPARE_EXCHANGE)
        compare_each(message, size, channels, addresses);
    else
        update_all(message, size, channels, addresses);
    for (; message->thread->worker->statistics && channels; channels &= channels - 1)
        port_count_lines(message, addresses[__builtin_ctz(channels)], size);
}

void port_update(struct port_message *message)
{
    if (message->access.element_size == 8)
        update(message, 8);
    else
        update(message, 4);
}
