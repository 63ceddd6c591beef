/* Gives each virtual register its place in the register file, by a linear scan over the ranges.
 * Ranges are closed, so an instruction's result never overlaps a different source; that keeps
 * split.c and the rules on overlapping sends and compressed instructions trivially satisfied.
 *
 * The hardware tracks dependencies by whole register, so the scan first tries to spread values
 * out, reusing the register that has been free longest, and packs tighter only if it must. It also
 * keeps the last two sources of a three-source instruction in different banks where it can. */
#include "compiler/backend/machine/machine.h"

#include <string.h>

#define DWORDS (GEN_REGISTER_BYTES / 4)

enum packing {
    SPREAD_ALL,
    SPREAD_VECTORS, /* scalars share registers */
    TIGHT_IN_BANKS,
    TIGHT,
    PACKINGS,
};

/* Another register that is read in the same cycle, `distance` registers after the start of each. */
struct partner {
    struct partner *next;
    uint32_t number;
    uint8_t own_distance, distance;
    uint16_t weight;
};

/* The first position at which each register, and each of its dwords, is free. */
struct file {
    uint32_t registers[GEN_REGISTER_COUNT];
    uint32_t dwords[GEN_REGISTER_COUNT * DWORDS];
    unsigned cursor;
    unsigned conflicts[4]; /* the cost of starting the current register in each bank */
};

static bool all_free(const uint32_t *free_from, unsigned count, uint32_t at)
{
    for (unsigned i = 0; i < count; i++) {
        if (free_from[i] > at)
            return false;
    }
    return true;
}

/* Odd and even registers, in the lower and the upper half of the file. */
static unsigned bank_of(unsigned number)
{
    return (number & 1) | number >> 6 << 1;
}

/* These return a byte address, or 0, which is r0's, for none. */
static unsigned find_next(struct file *file, unsigned count, uint32_t at)
{
    const unsigned *conflicts = file->conflicts;
    unsigned least = MIN(MIN(conflicts[0], conflicts[1]), MIN(conflicts[2], conflicts[3])),
             best = 0;
    for (unsigned i = 0; i < GEN_REGISTER_COUNT && (!best || conflicts[bank_of(best)] > least);
         i++) {
        unsigned first = (file->cursor + i) % GEN_REGISTER_COUNT;
        if (first + count <= GEN_REGISTER_COUNT && all_free(file->registers + first, count, at) &&
            (!best || conflicts[bank_of(first)] < conflicts[bank_of(best)]))
            best = first;
    }
    file->cursor = best + count;
    return best * GEN_REGISTER_BYTES;
}

/* Either end of the shortest free run that is long enough, among those with the fewest conflicts.
 */
static unsigned find_best(const struct file *file, unsigned count, uint32_t at)
{
    unsigned best = 0, best_cost = UINT32_MAX, length = 0;
    for (unsigned end = 0; end <= GEN_REGISTER_COUNT && best_cost; end++) {
        if (end < GEN_REGISTER_COUNT && file->registers[end] <= at) {
            length++;
            continue;
        }
        for (unsigned side = 0; side < 2 && length >= count; side++) {
            unsigned first = end - (side ? count : length);
            unsigned cost = file->conflicts[bank_of(first)] * GEN_REGISTER_COUNT + length - count;
            if (cost < best_cost) {
                best = first;
                best_cost = cost;
            }
        }
        length = 0;
    }
    return best * GEN_REGISTER_BYTES;
}

static struct partner **find_partners(const struct machine_function *function)
{
    struct partner **partners =
        ALLOCATE(function->context, struct partner *, function->register_count);
    const uint8_t *depths = machine_loop_depths(function);
    MACHINE_FOR_INSTRUCTIONS (instruction, function) {
        const struct machine_operand *pair = &instruction->sources[1];
        for (unsigned i = 0;
             i < 2 && pair[1].file == MACHINE_VIRTUAL && !machine_is_indexed(instruction); i++) {
            struct partner *partner = ALLOCATE(function->context, struct partner, 1);
            *partner = (struct partner){
                partners[pair[i].number], pair[!i].number, pair[i].offset / GEN_REGISTER_BYTES,
                pair[!i].offset / GEN_REGISTER_BYTES,
                1 << 2 * MIN(depths[instruction - function->instructions], 4)};
            partners[pair[i].number] = partner;
        }
    }
    return partners;
}

static void count_conflicts(struct file *file, const struct machine_function *function,
                            const struct partner *partner)
{
    memset(file->conflicts, 0, sizeof file->conflicts);
    for (; partner; partner = partner->next) {
        unsigned number = function->registers[partner->number].address / GEN_REGISTER_BYTES;
        if (number)
            file->conflicts[bank_of(number + partner->distance) ^ partner->own_distance % 2] +=
                partner->weight;
    }
}

/* Room in a register that is partly used, preferably one that stays so for as long. */
static unsigned find_shared(const struct file *file, const struct machine_register *entry)
{
    unsigned count = entry->bytes / 4, best = 0;
    for (unsigned number = GEN_REGISTER_COUNT; --number;) {
        if (file->registers[number] <= entry->first ||
            (best && file->registers[number] <= entry->last))
            continue;
        for (unsigned dword = number * DWORDS; dword < (number + 1) * DWORDS; dword += count) {
            if (all_free(file->dwords + dword, count, entry->first))
                best = 4 * dword;
        }
        if (best / GEN_REGISTER_BYTES == number && file->registers[number] > entry->last)
            break;
    }
    return best;
}

static void occupy(struct file *file, const struct machine_register *entry)
{
    for (unsigned i = entry->address / 4; i < (entry->address + entry->bytes) / 4u; i++) {
        file->dwords[i] = entry->last + 1;
        file->registers[i / DWORDS] = MAX(file->registers[i / DWORDS], entry->last + 1);
    }
}

static bool scan(struct machine_function *function, const uint32_t *order, uint32_t count,
                 struct partner *const *partners, enum packing packing)
{
    struct file file = {0};
    for (uint32_t i = 0; i < count; i++) {
        if (!function->registers[order[i]].preloaded)
            function->registers[order[i]].address = 0;
    }
    for (uint32_t i = 0; i < count; i++) {
        struct machine_register *entry = &function->registers[order[i]];
        if (!entry->preloaded) {
            bool shares = entry->bytes < GEN_REGISTER_BYTES && packing != SPREAD_ALL;
            unsigned size = howmany(entry->bytes, GEN_REGISTER_BYTES);
            count_conflicts(&file, function, packing == TIGHT ? NULL : partners[order[i]]);
            entry->address = shares ? find_shared(&file, entry) : 0;
            if (!entry->address)
                entry->address = shares || packing >= TIGHT_IN_BANKS
                                     ? find_best(&file, size, entry->first)
                                     : find_next(&file, size, entry->first);
            if (!entry->address)
                return false;
        }
        occupy(&file, entry);
    }
    return true;
}

/* The used registers by the start of their range; the preloaded ones have the lowest numbers. */
static uint32_t sort_by_start(const struct machine_function *function, uint32_t *order)
{
    uint32_t *starts = ALLOCATE(function->context, uint32_t, function->count + 1);
    const struct machine_register *registers = function->registers;
    for (uint32_t i = 0; i < function->register_count; i++) {
        if (registers[i].first <= registers[i].last)
            starts[registers[i].first + 1]++;
    }
    for (uint32_t at = 0; at < function->count; at++)
        starts[at + 1] += starts[at];
    for (uint32_t i = 0; i < function->register_count; i++) {
        if (registers[i].first <= registers[i].last)
            order[starts[registers[i].first]++] = i;
    }
    return starts[function->count];
}

bool machine_assign(struct machine_function *function)
{
    machine_find_ranges(function);
    uint32_t *order = ALLOCATE(function->context, uint32_t, function->register_count);
    uint32_t count = sort_by_start(function, order);
    struct partner **partners = find_partners(function);
    enum packing packing = SPREAD_ALL;
    while (packing < PACKINGS && !scan(function, order, count, partners, packing))
        packing++;
    context_release(function->context, order);
    if (packing == PACKINGS)
        return false;
    function->context->result->register_count =
        howmany(machine_peak_pressure(function), GEN_REGISTER_BYTES);
    MACHINE_FOR_INSTRUCTIONS (instruction, function) {
        MACHINE_FOR_OPERANDS (operand, instruction) {
            if (operand->file != MACHINE_VIRTUAL)
                continue;
            unsigned address = function->registers[operand->number].address + operand->offset;
            operand->file = MACHINE_GRF;
            operand->number = address / GEN_REGISTER_BYTES;
            operand->offset = address % GEN_REGISTER_BYTES;
        }
    }
    return true;
}
