/*
 * Rates and latencies are Gen9's in Mesa's brw_ir_performance.cpp. They are frozen: compilers are
 * compared by them, so they change only if they are found to differ from that source.
 */
#include "sim/eu/cost.h"

#include "sim/isa/access.h"

/* Entries of the scoreboard after those of the general registers. */
enum {
    FLAGS = GEN_REGISTER_COUNT,
    ACCUMULATOR = FLAGS + 4,
    ADDRESS
};

/* Cycles that the instruction occupies its pipe, and from its start until each result is ready. */
struct timing {
    unsigned issue, destination, accumulator, flag;
};

struct entries {
    unsigned first, count;
};

static unsigned registers_for(unsigned bytes)
{
    return (bytes + GEN_REGISTER_BYTES - 1) / GEN_REGISTER_BYTES;
}

/* Three-source instructions read their last two sources in one cycle, unless these share a bank. */
static bool has_bank_conflict(const struct isa_instruction *isa)
{
    unsigned a = isa->sources[0].number, b = isa->sources[1].number, c = isa->sources[2].number;
    return isa->source_count == 3 && !((b ^ c) & 0x41) && b != c && a != b && a != c;
}

static struct timing math_timing(const struct isa_instruction *isa, unsigned executed)
{
    if (isa->math >= GEN_MATH_INT_DIV_BOTH && isa->math <= GEN_MATH_INT_REMAINDER)
        return (struct timing){26, 28, 28, 28};
    if (isa->math == GEN_MATH_POW || isa->math == GEN_MATH_FDIV)
        return (struct timing){8 * executed, 24, 24, 24};
    return (struct timing){4 * executed, 16, 16, 16};
}

static struct timing arithmetic_timing(const struct isa_instruction *isa)
{
    enum gen_type type = isa_execution_type(isa);
    unsigned executed = registers_for(isa->execution_size * gen_type_size(type));
    unsigned written = registers_for(isa->execution_size * isa->destination.stride *
                                     gen_type_size(isa->destination.type));
    bool dword_multiply = isa->opcode == GEN_OP_MUL && isa->sources[0].type <= GEN_TYPE_D &&
                          isa->sources[1].type <= GEN_TYPE_D;
    bool slow = gen_type_size(type) == 8 || dword_multiply || isa->opcode == GEN_OP_LRP;

    if (isa->opcode == GEN_OP_MATH)
        return math_timing(isa, executed);
    struct timing timing = slow ? (struct timing){4, 12, 8, 16} : (struct timing){2, 8, 4, 12};
    unsigned front_end = (timing.issue + has_bank_conflict(isa)) * written,
             back_end = timing.issue * executed;
    timing.issue = isa->sources[0].address_per_row ? 32
                   : front_end > back_end          ? front_end
                                                   : back_end;
    return timing;
}

static struct timing send_timing(const struct isa_instruction *isa, uint32_t descriptor)
{
    unsigned sfid = gen_desc_get(isa->send.extended_descriptor, GEN_EXDESC_SFID);
    unsigned sent = gen_desc_get(descriptor, GEN_DESC_MESSAGE_LENGTH) +
                    gen_desc_get(isa->send.extended_descriptor, GEN_EXDESC_SRC1_LENGTH);
    unsigned latency = 100;
    if (sfid == GEN_SFID_SAMPLER)
        latency = 750 + 2 * sent;
    else if (access_decode(sfid, descriptor).kind == ACCESS_ATOMIC)
        latency += 400 * gen_desc_get(descriptor, GEN_DESC_RESPONSE_LENGTH);
    return (struct timing){.issue = 2, .destination = latency};
}

static struct entries entries_of(const struct isa_operand *operand, unsigned channels)
{
    if (operand->indirect || isa_is_arf(operand, GEN_ARF_ADDRESS))
        return (struct entries){ADDRESS, 1};
    if (isa_is_arf(operand, GEN_ARF_ACCUMULATOR))
        return (struct entries){ACCUMULATOR, 1};
    if (isa_is_arf(operand, GEN_ARF_FLAG))
        return (struct entries){FLAGS + operand->number % 2 * 2 + operand->subregister / 2 % 2,
                                gen_type_size(operand->type) > 2 ? 2 : 1};
    if (operand->file != GEN_FILE_GRF)
        return (struct entries){0, 0};
    struct isa_bytes bytes = isa_operand_bytes(operand, 0, channels);
    return (struct entries){bytes.start / GEN_REGISTER_BYTES,
                            registers_for(bytes.end) - bytes.start / GEN_REGISTER_BYTES};
}

static struct entries message_entries(const struct isa_operand *operand, unsigned length)
{
    return (struct entries){operand->number, operand->file == GEN_FILE_GRF ? length : 0};
}

static struct entries flag_entries(const struct isa_instruction *isa)
{
    return (struct entries){FLAGS + (isa->flag | isa->first_channel / 16),
                            isa->execution_size > 16 ? 2 : 1};
}

static void await(struct eu_scoreboard *board, struct entries entries)
{
    for (unsigned i = entries.first; i < entries.first + entries.count && i <= ADDRESS; i++)
        board->now = board->ready[i] > board->now ? board->ready[i] : board->now;
}

static void occupy(struct eu_scoreboard *board, struct entries entries, unsigned latency)
{
    for (unsigned i = entries.first; i < entries.first + entries.count && i <= ADDRESS; i++)
        board->ready[i] = board->now + latency;
}

static unsigned issue_send(struct eu_thread *thread, const struct isa_instruction *isa)
{
    struct eu_scoreboard *board = &thread->scoreboard;
    uint32_t descriptor = isa->send.descriptor;
    if (isa->send.descriptor_in_register) {
        descriptor = thread->registers.address[0] | (uint32_t)thread->registers.address[1] << 16;
        await(board, (struct entries){ADDRESS, 1});
    }
    struct entries response =
        message_entries(&isa->destination, gen_desc_get(descriptor, GEN_DESC_RESPONSE_LENGTH));
    await(board,
          message_entries(&isa->sources[0], gen_desc_get(descriptor, GEN_DESC_MESSAGE_LENGTH)));
    await(board, message_entries(&isa->sources[1], gen_desc_get(isa->send.extended_descriptor,
                                                                GEN_EXDESC_SRC1_LENGTH)));
    await(board, response);

    struct timing timing = send_timing(isa, descriptor);
    occupy(board, response, timing.destination);
    thread->worker->statistics->messages++;
    return timing.issue;
}

static unsigned issue_arithmetic(struct eu_scoreboard *board, const struct isa_instruction *isa)
{
    const struct entries accumulator = {ACCUMULATOR, 1};
    struct entries destination = entries_of(&isa->destination, isa->execution_size);
    struct timing timing = arithmetic_timing(isa);

    for (unsigned i = 0; i < isa->source_count; i++)
        await(board, entries_of(&isa->sources[i], isa->execution_size));
    if (isa->opcode == GEN_OP_MAC || isa->opcode == GEN_OP_MACH)
        await(board, accumulator);
    if (!isa->no_dependency_check)
        await(board, destination);

    if (!isa->destination.indirect)
        occupy(board, destination,
               destination.first == ACCUMULATOR ? timing.accumulator
               : destination.first >= FLAGS && destination.first < ACCUMULATOR
                   ? timing.flag
                   : timing.destination);
    if (isa->accumulator_write)
        occupy(board, accumulator, timing.accumulator);
    if ((isa->condition && isa->opcode != GEN_OP_SEL && isa->opcode != GEN_OP_CSEL) ||
        isa->math >= GEN_MATH_INVM)
        occupy(board, flag_entries(isa), timing.flag);
    return timing.issue + (isa_is_arf(&isa->destination, GEN_ARF_CONTROL) ? 18 : 0);
}

void cost_count(struct eu_thread *thread, const struct flow_instruction *instruction)
{
    const struct isa_instruction *isa = &instruction->isa;
    struct eu_scoreboard *board = &thread->scoreboard;
    struct eu_statistics *statistics = thread->worker->statistics;
    uint64_t before = board->now;
    unsigned issue = 2;

    if (instruction->error)
        return;
    if (isa->predicate)
        await(board, flag_entries(isa));
    if (isa_is_send(isa))
        issue = issue_send(thread, isa);
    else if (isa->opcode == GEN_OP_WAIT)
        board->now += 86; /* with its message, a barrier takes 90 */
    else if (isa->opcode >= GEN_OP_JMPI && isa->opcode <= GEN_OP_JOIN)
        issue = 8;
    else if (isa->has_destination)
        issue = issue_arithmetic(board, isa);

    statistics->instructions++;
    statistics->issue_cycles += issue;
    statistics->stall_cycles += board->now - before;
    board->now += issue;
    if (thread->worker->launch->profile)
        thread->worker->launch->profile[instruction - thread->worker->flow->instructions] += issue;
}
