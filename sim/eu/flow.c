/* Finds a kernel's extent, its basic blocks, and what is known of cr0 at each instruction. */
#include "sim/eu/flow.h"

#include <stdlib.h>
#include <string.h>

#include "sim/eu/registers.h"

enum {
    LINE_BYTES = 64,
    MAX_CODE_BYTES = 16 << 20,
    MAX_BAD_INSTRUCTIONS = 1024
};

#define NO_TARGET INT64_MIN

static const char *const out_of_memory = "the host is out of memory";

/* Where an instruction sends the thread and its channels, as offsets in the kernel. */
struct exits {
    bool ends_block, falls_through;
    int64_t jump, park;
};

static struct exits exits_of(const struct flow_instruction *instruction)
{
    const struct isa_instruction *isa = &instruction->isa;
    int64_t here = instruction->offset, next = here + isa->size;
    int64_t jip = here + isa->jip, uip = here + isa->uip;

    if (instruction->error || isa->send.end_of_thread)
        return (struct exits){true, false, NO_TARGET, NO_TARGET};
    switch (isa->opcode) {
    case GEN_OP_JMPI:
        return (struct exits){true, isa->predicate, jip, NO_TARGET};
    case GEN_OP_CALL:
        return (struct exits){true, true, jip, NO_TARGET};
    case GEN_OP_RET:
        return (struct exits){true, isa->predicate, NO_TARGET, NO_TARGET};
    case GEN_OP_WAIT:
        return (struct exits){true, true, NO_TARGET, NO_TARGET};
    case GEN_OP_IF:
        return (struct exits){true, true, jip, jip};
    case GEN_OP_ELSE:
        return (struct exits){true, true, jip, isa->branch_control ? uip : jip};
    case GEN_OP_ENDIF:
    case GEN_OP_JOIN:
        return (struct exits){jip > next, true, jip > next ? jip : NO_TARGET, NO_TARGET};
    case GEN_OP_WHILE:
        return (struct exits){true, true, jip, next};
    case GEN_OP_BREAK: /* UIP names the while, which is never compact */
        return (struct exits){true, true, jip, uip + GEN_NATIVE_BYTES};
    case GEN_OP_GOTO:
        if (isa->uip <= 0)
            return (struct exits){true, true, uip, next};
        return (struct exits){true, true, jip, uip};
    case GEN_OP_CONT:
    case GEN_OP_HALT:
        return (struct exits){true, true, jip, uip};
    default:
        return (struct exits){false, true, NO_TARGET, NO_TARGET};
    }
}

static const char *unmodelled_flow(const struct isa_instruction *isa)
{
    if (isa->opcode == GEN_OP_ILLEGAL)
        return "the instruction is illegal";
    if ((isa->opcode == GEN_OP_JMPI || isa->opcode == GEN_OP_CALL) && isa->source_count)
        return "a jump through a register is not modelled";
    if (isa->opcode == GEN_OP_IF && isa->branch_control)
        return "an if with branch control is not modelled";
    return NULL;
}

/* Makes room for element number `count` of an array that is only ever grown by this function. */
static bool grow(void *pointer, size_t count, size_t element_size)
{
    void **array = pointer;
    if (count & (count - 1))
        return true;
    void *larger = realloc(*array, (count ? 2 * count : 1) * element_size);
    if (larger)
        *array = larger;
    return larger;
}

static const char *sweep(struct flow *flow, flow_fetch *fetch, void *context)
{
    uint32_t lines = 0, bad = 0;
    for (int64_t furthest = 0; flow->size <= furthest && bad < MAX_BAD_INSTRUCTIONS;) {
        if (flow->size >= MAX_CODE_BYTES)
            return "the kernel is longer than 16 MiB";
        for (; lines * LINE_BYTES < flow->size + GEN_NATIVE_BYTES; lines++) {
            if (!grow(&flow->code, lines, LINE_BYTES))
                return out_of_memory;
            if (!fetch(context, lines * LINE_BYTES, flow->code + lines * LINE_BYTES))
                return "the kernel cannot be fetched";
        }
        if (!grow(&flow->instructions, flow->instruction_count, sizeof *flow->instructions))
            return out_of_memory;

        struct flow_instruction *instruction = &flow->instructions[flow->instruction_count++];
        *instruction = (struct flow_instruction){.offset = flow->size};
        instruction->error =
            isa_decode(flow->code + flow->size, GEN_NATIVE_BYTES, &instruction->isa);
        if (!instruction->error)
            instruction->error = unmodelled_flow(&instruction->isa);
        if (isa_is_send(&instruction->isa))
            instruction->site = flow->site_count++;
        bad = instruction->error ? bad + 1 : 0;
        /* Padding may come in halves of a native instruction. */
        flow->size +=
            instruction->isa.opcode == GEN_OP_ILLEGAL ? GEN_COMPACT_BYTES : instruction->isa.size;

        struct exits exits = exits_of(instruction);
        int64_t reach[] = {exits.jump, exits.park, exits.falls_through ? flow->size : 0};
        for (unsigned i = 0; i < 3; i++)
            furthest = reach[i] > furthest ? reach[i] : furthest;
    }
    return NULL;
}

static int32_t instruction_at(const struct flow *flow, int64_t offset)
{
    uint32_t low = 0, high = flow->instruction_count;
    while (high - low > 1) {
        uint32_t middle = (low + high) / 2;
        *(flow->instructions[middle].offset <= offset ? &low : &high) = middle;
    }
    return flow->instructions[low].offset == offset ? (int32_t)low : FLOW_NONE;
}

int32_t flow_block_at(const struct flow *flow, int64_t offset)
{
    uint32_t low = 0, high = flow->block_count;
    while (high - low > 1) {
        uint32_t middle = (low + high) / 2;
        *(flow->instructions[flow->blocks[middle].first].offset <= offset ? &low : &high) = middle;
    }
    return flow->instructions[flow->blocks[low].first].offset == offset ? (int32_t)low : FLOW_NONE;
}

static bool cut_blocks(struct flow *flow)
{
    bool *starts = calloc(flow->instruction_count + 1, sizeof *starts);
    if (!starts)
        return false;
    starts[0] = true;
    for (uint32_t i = 0; i < flow->instruction_count; i++) {
        struct exits exits = exits_of(&flow->instructions[i]);
        int64_t targets[] = {exits.jump, exits.park};
        starts[i + 1] |= exits.ends_block;
        for (unsigned t = 0; t < 2; t++) {
            if (targets[t] == NO_TARGET)
                continue;
            int32_t target = instruction_at(flow, targets[t]);
            if (target == FLOW_NONE)
                flow->instructions[i].error = "a jump leads to no instruction of the kernel";
            else
                starts[target] = true;
        }
    }
    for (uint32_t i = 0; i < flow->instruction_count; i++)
        flow->block_count += starts[i];
    flow->blocks = calloc(flow->block_count, sizeof *flow->blocks);
    for (uint32_t i = 0, count = 0; flow->blocks && i < flow->instruction_count; i++) {
        if (starts[i])
            flow->blocks[count++] = (struct flow_block){.first = i, .join = FLOW_NONE};
        flow->blocks[count - 1].count++;
    }
    free(starts);
    return flow->blocks;
}

static void link_blocks(struct flow *flow)
{
    for (int32_t i = 0; i < (int32_t)flow->block_count; i++) {
        struct flow_block *block = &flow->blocks[i];
        const struct flow_instruction *last = flow_last(flow, block);
        struct exits exits = exits_of(last);

        block->next = exits.falls_through ? i + 1 : FLOW_NONE;
        block->jump = flow_block_at(flow, exits.jump);
        block->park = flow_block_at(flow, exits.park);
        if (block->jump != FLOW_NONE && block->jump <= i)
            flow->blocks[block->jump].loop_head = true;
        if (block->park != FLOW_NONE && flow->blocks[block->park].join == FLOW_NONE)
            flow->blocks[block->park].join = flow->join_count++;
        if (block->next != FLOW_NONE) {
            flow->blocks[i + 1].return_site = last->isa.opcode == GEN_OP_CALL;
            /* Returns alone can make a loop. */
            flow->blocks[i + 1].loop_head |= last->isa.opcode == GEN_OP_CALL;
            flow->blocks[i + 1].after_wait = last->isa.opcode == GEN_OP_WAIT;
        }
    }
}

struct known_bits {
    uint32_t known, value;
};

static struct known_bits control_after(const struct isa_instruction *isa, struct known_bits before)
{
    if (!isa->has_destination || !isa_is_arf(&isa->destination, GEN_ARF_CONTROL) ||
        isa->destination.subregister >= 4)
        return before;

    const struct isa_operand *first = &isa->sources[0], *second = &isa->sources[1];
    bool simple = !isa->predicate && isa->no_mask && isa->destination.subregister == 0 &&
                  gen_type_size(isa->destination.type) == 4;
    if (simple && isa->opcode == GEN_OP_MOV && first->file == GEN_FILE_IMMEDIATE &&
        first->type <= GEN_TYPE_W)
        return (struct known_bits){0xffff, first->immediate & 0xffff};
    if (!simple || isa->source_count != 2 || !isa_is_arf(first, GEN_ARF_CONTROL) ||
        first->subregister || first->negate || second->file != GEN_FILE_IMMEDIATE ||
        second->type > GEN_TYPE_W)
        return (struct known_bits){0, 0};

    uint32_t bits = second->immediate & 0xffff;
    switch (isa->opcode) {
    case GEN_OP_OR:
        return (struct known_bits){before.known | bits, before.value | bits};
    case GEN_OP_AND:
        return (struct known_bits){(before.known | ~bits) & 0xffff, before.value & bits};
    case GEN_OP_XOR:
        return (struct known_bits){before.known, (before.value ^ bits) & before.known};
    default:
        return (struct known_bits){0, 0};
    }
}

/* Lets control arrive at a block, and says whether that is news. */
static bool arrive(struct flow *flow, int32_t index, struct known_bits bits)
{
    if (index == FLOW_NONE)
        return false;
    struct flow_block *block = &flow->blocks[index];
    struct flow_instruction *first = &flow->instructions[block->first];
    if (block->reachable) {
        bits.known &= first->control_known & ~(bits.value ^ first->control);
        if (bits.known == first->control_known)
            return false;
    }
    block->reachable = true;
    first->control_known = bits.known;
    first->control = bits.value & bits.known;
    return true;
}

static bool propagate_block(struct flow *flow, const struct flow_block *block)
{
    struct flow_instruction *instruction = &flow->instructions[block->first];
    struct known_bits bits = {instruction->control_known, instruction->control};
    for (uint32_t i = 0; i < block->count; i++, instruction++) {
        const struct isa_instruction *isa = &instruction->isa;
        instruction->control_known = bits.known;
        instruction->control = bits.value;
        bits = control_after(isa, bits);
        flow->changes_rounding |= (~bits.known | bits.value) & GEN_CR0_ROUNDING_MASK;
        flow->addresses_indirectly |=
            isa->destination.indirect || isa->sources[0].indirect || isa->sources[1].indirect;
    }

    bool changed = arrive(flow, block->next, bits);
    changed |= arrive(flow, block->jump, bits);
    if (flow_last(flow, block)->isa.opcode == GEN_OP_RET)
        for (uint32_t i = 0; i < flow->block_count; i++)
            changed |= flow->blocks[i].return_site && arrive(flow, i, bits);
    return changed;
}

const char *flow_build(struct flow *flow, flow_fetch *fetch, void *context)
{
    memset(flow, 0, sizeof *flow);
    const char *error = sweep(flow, fetch, context);
    if (error)
        return error;
    if (!cut_blocks(flow))
        return out_of_memory;
    link_blocks(flow);
    if (flow->join_count > EU_MAX_JOINS)
        return "a kernel with more than 16384 places where channels join is not modelled";

    for (bool changed = arrive(flow, 0, (struct known_bits){0xffff, 0}); changed;) {
        changed = false;
        for (uint32_t i = 0; i < flow->block_count; i++)
            changed |= flow->blocks[i].reachable && propagate_block(flow, &flow->blocks[i]);
    }
    flow_find_hazards(flow);
    flow_study_loops(flow);
    return NULL;
}

struct code {
    const uint8_t *bytes;
    size_t size;
};

static bool fetch_from_memory(void *context, uint32_t offset, uint8_t *line)
{
    const struct code *code = context;
    for (size_t i = 0; i < LINE_BYTES; i++)
        line[i] = offset + i < code->size ? code->bytes[offset + i] : 0;
    return true;
}

const char *flow_of_code(struct flow *flow, const void *code, size_t size)
{
    return flow_build(flow, fetch_from_memory, &(struct code){code, size});
}

void flow_release(struct flow *flow)
{
    free(flow->code);
    free(flow->instructions);
    free(flow->blocks);
}
