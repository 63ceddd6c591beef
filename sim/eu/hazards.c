/*
 * The rules that span several instructions. What is still pending when a block starts is the union
 * over all ways there, found by going over the blocks until nothing changes.
 */
#include "sim/eu/flow.h"

#include "sim/isa/access.h"
#include "sim/isa/rules.h"

enum pending {
    UNREAD_F0 = 1, /* and f1 in the next bit */
    UNREAD_FLAGS = 3,
    UNFENCED_STORE = 4,
    STORE_BEFORE_BARRIER = 8,
    ACCUMULATOR_TYPES =
        16 /* the first of a bit for each type with which acc0 may have been written */
};

/* ---- In a straight line ---- */

static bool is_same_register(const struct isa_operand *a, const struct isa_operand *b)
{
    return a->file == b->file && a->number == b->number && !a->indirect && !b->indirect;
}

static bool reads(const struct isa_instruction *isa, const struct isa_operand *operand)
{
    for (unsigned i = 0; i < isa->source_count; i++)
        if (is_same_register(&isa->sources[i], operand))
            return true;
    return false;
}

/* Writing the reply's register waits for it too. Mesa leaves the reply to a fence without flushes
 * unread. */
static bool ignores_reply(const struct flow *flow, uint32_t fence)
{
    const struct isa_instruction *sent = &flow->instructions[fence].isa;
    if (!access_of(sent).response_registers)
        return true;
    if (!gen_desc_get(sent->send.descriptor, GEN_DESC_FENCE_FLUSHES))
        return false;
    for (uint32_t i = fence + 1; i < flow->instruction_count; i++) {
        const struct isa_instruction *isa = &flow->instructions[i].isa;
        if (reads(isa, &sent->destination) ||
            is_same_register(&isa->destination, &sent->destination) || isa->jip ||
            isa->send.end_of_thread)
            return false;
        if (access_of(isa).sfid == GEN_SFID_GATEWAY || access_of(isa).writes)
            return true;
    }
    return false;
}

/* After NoDDClr a register stays busy, and whatever waits for it hangs, until a write clears it. */
static bool stays_busy(const struct flow *flow, uint32_t write)
{
    const struct isa_operand *busy = &flow->instructions[write].isa.destination;
    for (uint32_t i = write + 1; i < flow->instruction_count; i++) {
        const struct isa_instruction *isa = &flow->instructions[i].isa;
        if (reads(isa, busy) || isa->jip || isa->send.end_of_thread)
            return true;
        if (isa->has_destination && is_same_register(&isa->destination, busy))
            return !isa->no_dependency_check ||
                   (isa->predicate && isa->opcode != GEN_OP_SEL && !isa->no_dependency_clear);
    }
    return true;
}

/* ---- On any way ---- */

static uint32_t flag_named(const struct isa_operand *operand)
{
    return isa_is_arf(operand, GEN_ARF_FLAG) ? UNREAD_F0 << operand->number % 2 : 0;
}

static uint64_t follow_flags(const struct isa_instruction *isa, uint32_t *pending)
{
    uint32_t own = UNREAD_F0 << isa->flag / 2;
    for (unsigned i = 0; i < isa->source_count; i++)
        *pending &= ~flag_named(&isa->sources[i]);
    if (isa->predicate)
        *pending &= ~own;
    if (isa->has_destination)
        *pending |= flag_named(&isa->destination);
    if ((isa->condition && isa->opcode != GEN_OP_SEL && isa->opcode != GEN_OP_CSEL) ||
        isa->math >= GEN_MATH_INVM)
        *pending |= own;
    return BROKEN_IF(isa->send.end_of_thread && *pending & UNREAD_FLAGS, UNREAD_FLAG);
}

/*
 * The types with which an instruction reaches acc0, as pending bits. Intel's compiler lets a signed
 * mach finish an unsigned product.
 */
static uint32_t accumulator_types(const struct isa_instruction *isa,
                                  const struct isa_operand *operand, bool implicitly)
{
    enum gen_type type = isa->destination.type;
    if (isa_is_arf(operand, GEN_ARF_ACCUMULATOR))
        return operand->number == GEN_ARF_ACCUMULATOR ? ACCUMULATOR_TYPES << operand->type : 0;
    if (!implicitly || isa_implies_second_accumulator(isa, type))
        return 0;
    return ACCUMULATOR_TYPES << type |
           (isa->opcode == GEN_OP_MACH ? ACCUMULATOR_TYPES << isa->sources[0].type : 0);
}

static uint64_t follow_accumulator(const struct isa_instruction *isa, uint32_t *pending)
{
    if (!isa->has_destination || !isa->source_count)
        return 0;
    uint32_t held = *pending & -ACCUMULATOR_TYPES;
    uint32_t read = accumulator_types(isa, &isa->sources[0],
                                      isa->opcode == GEN_OP_MAC || isa->opcode == GEN_OP_MACH);
    uint32_t written = accumulator_types(isa, &isa->destination, isa->accumulator_write);
    if (written)
        *pending ^= held ^ written;
    return BROKEN_IF(read && held && !(read & held), ACCUMULATOR_TYPE);
}

/* Says whether this is a load that may need a store which no fence has followed. Scratch is
 * private. */
static bool follow_stores(const struct isa_instruction *isa, const struct access *access,
                          uint32_t *pending)
{
    bool is_shared = access->kind == ACCESS_SCATTERED && access->surface != GEN_SURFACE_LOCAL &&
                     (access->long_addresses || !access_is_stateless(access));
    if (access->kind == ACCESS_FENCE)
        *pending &= ~UNFENCED_STORE;
    if (is_shared && access->writes)
        *pending |= UNFENCED_STORE;
    if (isa->opcode == GEN_OP_WAIT && *pending & UNFENCED_STORE)
        *pending |= STORE_BEFORE_BARRIER;
    return is_shared && !access->writes && *pending & STORE_BEFORE_BARRIER;
}

static uint32_t follow_block(struct flow *flow, const struct flow_block *block)
{
    uint32_t pending = block->pending;
    for (uint32_t i = block->first; i < block->first + block->count && !flow->instructions[i].error;
         i++) {
        const struct isa_instruction *isa = &flow->instructions[i].isa;
        struct access access = isa_is_send(isa) ? access_of(isa) : (struct access){0};
        flow->may_lack_fence |= follow_stores(isa, &access, &pending);
        uint64_t hazards = follow_flags(isa, &pending);
        hazards |= follow_accumulator(isa, &pending);
        flow->instructions[i].hazards =
            hazards |
            BROKEN_IF(access.kind == ACCESS_FENCE && ignores_reply(flow, i), FENCE_REPLY) |
            BROKEN_IF(isa->no_dependency_clear && stays_busy(flow, i), DEPENDENCY_CONTROL);
    }
    return pending;
}

/* Says whether that is news to a block which has been passed. */
static bool pass_on(struct flow *flow, int32_t from, int32_t to, uint32_t pending)
{
    if (to == FLOW_NONE || !(pending & ~flow->blocks[to].pending))
        return false;
    flow->blocks[to].pending |= pending;
    return to <= from;
}

void flow_find_hazards(struct flow *flow)
{
    for (bool again = true; again;) {
        again = false;
        for (int32_t i = 0; i < (int32_t)flow->block_count; i++) {
            const struct flow_block *block = &flow->blocks[i];
            const struct isa_instruction *last = &flow_last(flow, block)->isa;
            uint32_t pending = block->reachable ? follow_block(flow, block) : 0;
            /* These skip ahead only with no channel left, so not after one has set a flag. */
            bool skips = last->opcode == GEN_OP_ENDIF || last->opcode == GEN_OP_JOIN;
            again |= pass_on(flow, i, block->jump, skips ? pending & ~UNREAD_FLAGS : pending);
            if (last->opcode != GEN_OP_CALL || last->predicate)
                pass_on(flow, i, block->next, pending);
            for (int32_t site = 0; last->opcode == GEN_OP_RET && site < (int32_t)flow->block_count;
                 site++)
                again |= flow->blocks[site].return_site && pass_on(flow, i, site, pending);
        }
    }
}
