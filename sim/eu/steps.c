/* Turns a block's operations into steps: gives each value a place, and picks the quick forms. */
#include "sim/eu/steps.h"

#include <stdlib.h>

enum {
    CHUNK_BYTES = 32
};

#define REGISTERS ((uint32_t)offsetof(struct eu_thread, registers))
#define TEMPORARIES ((uint32_t)offsetof(struct eu_thread, temporaries))

struct step_list {
    struct step *steps;
    size_t count, capacity;
};

static bool is_adjacent(const struct ir_operation *operation)
{
    unsigned size = operation->region.size;
    return !operation->a && size == (operation->wide ? 8u : 4u) &&
           ir_region_step(&operation->region, operation->lanes) == (int)size;
}

/* Whether a read's lanes can be used where they lie: nothing is written before their last use. */
static bool can_stay_in_place(const struct ir *ir, ir_value read)
{
    bool written = false;
    if (ir->operations[read].lanes < 8 || !is_adjacent(&ir->operations[read]))
        return false;
    for (unsigned i = read + 1; i < ir->count; i++) {
        const struct ir_operation *user = &ir->operations[i];
        bool uses = user->a == read || user->b == read || user->c == read;
        if (user->code == IR_WRITE) {
            const struct ir_region *from = &ir->operations[read].region, *to = &user->region;
            written |= user->a || (to->offset < from->offset + EU_MAX_OPERAND_BYTES &&
                                   from->offset < to->offset + EU_MAX_OPERAND_BYTES);
        }
        if (uses && written)
            return false;
    }
    return true;
}

static unsigned quick_code(const struct ir_operation *operation)
{
    const struct ir_region *region = &operation->region;
    if (operation->code == IR_READ && !operation->a) {
        int step = ir_region_step(region, operation->lanes);
        if (step == 0 || operation->lanes == 1)
            return STEP_BROADCAST;
        if (step == 2 && region->size == 2 && !region->is_signed)
            return STEP_READ_WORDS;
        return is_adjacent(operation) ? STEP_COPY : IR_READ;
    }
    if (operation->code == IR_WRITE && is_adjacent(operation)) {
        if (operation->lanes == 1 && !operation->wide && !operation->c && !region->per_channel)
            return STEP_WRITE_DWORD;
        if (operation->lanes * region->size >= CHUNK_BYTES)
            return STEP_WRITE_ADJACENT;
    }
    return operation->code;
}

static void add_steps(struct step_list *list, const struct ir *ir, uint32_t instruction,
                      bool counts)
{
    uint32_t places[IR_MAX_OPERATIONS] = {0}, next_place = TEMPORARIES;
    for (unsigned i = 1; i < ir->count; i++) {
        const struct ir_operation *operation = &ir->operations[i];
        if (operation->code == IR_READ && can_stay_in_place(ir, i)) {
            places[i] = REGISTERS + operation->region.offset;
            continue;
        }

        bool converts = operation->code >= IR_EXTEND && operation->code <= IR_TO_HALF;
        bool from_wide = converts && ir_is_wide(ir, operation->a);
        unsigned bytes = operation->lanes * (operation->wide || from_wide ? 8 : 4);
        struct step step = {
            .kind = STEP_KIND(quick_code(operation), operation->wide, from_wide),
            .lanes = operation->lanes,
            .chunks = (bytes + CHUNK_BYTES - 1) / CHUNK_BYTES,
            .result = next_place,
            .a = places[operation->a],
            .b = places[operation->b],
            .c = places[operation->c],
            .instruction = instruction,
            .region = operation->region,
        };
        if (operation->code == IR_READ || operation->code == IR_GATHER ||
            operation->code == IR_WRITE)
            step.region.offset += REGISTERS;
        places[i] = next_place;
        if (operation->code < IR_WRITE)
            next_place += step.chunks * CHUNK_BYTES;
        if (next_place > TEMPORARIES + EU_TEMPORARY_BYTES - EU_MAX_OPERAND_BYTES) {
            step.kind = STEP_KIND(IR_FAIL, 0, 0);
            step.a = 0;
            step.text = "the instruction is too wide to model";
        }
        /* A poll may restart the block, so the count comes after it and before any way out. */
        if (counts && (i == ir->count - 1)) {
            list->steps[list->count++] =
                (struct step){.kind = STEP_KIND(STEP_COUNT, 0, 0), .instruction = instruction};
            counts = false;
        }
        list->steps[list->count++] = step;
    }
    if (counts)
        list->steps[list->count++] =
            (struct step){.kind = STEP_KIND(STEP_COUNT, 0, 0), .instruction = instruction};
}

struct step *steps_of_block(const struct interpreter *interpreter, const struct flow_block *block)
{
    struct step_list list = {0};
    struct ir ir;
    for (uint32_t index = block->first; index < block->first + block->count; index++) {
        lift_instruction(&ir, interpreter->flow, block, index, interpreter->mode, NULL);
        if (list.count + ir.count > list.capacity) {
            list.capacity = 2 * list.capacity + ir.count;
            struct step *larger = realloc(list.steps, list.capacity * sizeof *larger);
            if (!larger) {
                free(list.steps);
                return NULL;
            }
            list.steps = larger;
        }
        add_steps(&list, &ir, index, interpreter->counts);
    }
    return list.steps;
}
