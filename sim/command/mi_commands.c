/*
 * The memory-interface commands, which every engine has. What an unprivileged batch may not do is
 * dropped, as the Skylake PRM, vol. 6, "User Mode Privileged Commands", lays down.
 */
#include "sim/command/context.h"

#include <stdatomic.h>

static enum streamer_result nothing(struct streamer *streamer, const uint32_t *command)
{
    (void)streamer, (void)command;
    return COMMAND_DONE;
}

static enum streamer_result user_interrupt(struct streamer *streamer, const uint32_t *command)
{
    (void)command;
    streamer_signal(streamer, STREAMER_USER_INTERRUPT);
    return COMMAND_DONE;
}

static enum streamer_result arbitration_check(struct streamer *streamer, const uint32_t *command)
{
    (void)command;
    return streamer_should_yield(streamer) ? STREAMER_PREEMPTED : COMMAND_DONE;
}

static enum streamer_result set_arbitration(struct streamer *streamer, const uint32_t *command)
{
    if (streamer_permits(streamer, true))
        streamer->context.arbitration_off = !gen9_get(command, GEN9_ARB_ENABLE);
    return COMMAND_DONE;
}

static enum streamer_result start_batch(struct streamer *streamer, const uint32_t *command)
{
    struct context *context = &streamer->context;
    /* Only in the ring: i915's self-tests spin on a chained start to shut out preemption. */
    if (!context->depth && streamer_should_yield(streamer))
        return STREAMER_PREEMPTED;
    if (gen9_get(command, GEN9_BATCH_PREDICATED) && !context_predicate(context))
        return COMMAND_DONE;

    bool privileged = streamer_is_privileged(streamer) && !gen9_get(command, GEN9_BATCH_PPGTT);
    bool calls =
        !context->depth || (context->depth == 1 && gen9_get(command, GEN9_BATCH_SECOND_LEVEL));
    context->depth += calls;
    context->batches[context->depth - 1] = (struct batch_level){
        .address = gen9_get(command, GEN9_BATCH_ADDRESS), .privileged = privileged};
    return COMMAND_DONE;
}

static enum streamer_result end_batch(struct streamer *streamer, const uint32_t *command)
{
    (void)command;
    if (!streamer->context.depth)
        return command_invalid(streamer, "it is in the ring");
    streamer->context.depth--;
    return COMMAND_DONE;
}

static bool uses_ggtt(const uint32_t *command)
{
    return gen9_get(command, GEN9_MI_USE_GGTT);
}

static bool is_dropped(struct streamer *streamer, const uint32_t *command)
{
    return !streamer_permits(streamer, uses_ggtt(command));
}

static bool load(struct streamer *streamer, const uint32_t *command, unsigned address_field,
                 uint32_t *value)
{
    bool present = cursor_read(uses_ggtt(command) ? &streamer->ggtt : &streamer->ppgtt,
                               gen9_get(command, address_field), value, sizeof *value);
    atomic_thread_fence(memory_order_acquire);
    return present;
}

static enum streamer_result end_batch_if(struct streamer *streamer, const uint32_t *command)
{
    uint32_t value;
    if (is_dropped(streamer, command) || !gen9_get(command, GEN9_CONDITIONAL_END_COMPARE))
        return COMMAND_DONE;
    if (!load(streamer, command, GEN9_CONDITIONAL_END_ADDRESS, &value))
        return STREAMER_FAULTED;
    return value > gen9_get(command, GEN9_CONDITIONAL_END_DATA) ? COMMAND_DONE
                                                                : end_batch(streamer, command);
}

static enum streamer_result wait_for_semaphore(struct streamer *streamer, const uint32_t *command)
{
    uint32_t value, data = gen9_get(command, GEN9_SEMAPHORE_DATA);
    if (is_dropped(streamer, command))
        return COMMAND_DONE;
    if (gen9_get(command, GEN9_SEMAPHORE_REGISTER))
        value = command_read_register(streamer, gen9_get(command, GEN9_REGISTER_DESTINATION));
    else if (!load(streamer, command, GEN9_SEMAPHORE_ADDRESS, &value))
        return STREAMER_FAULTED;

    const bool holds[] = {
        [GEN9_SEMAPHORE_GREATER] = value > data, [GEN9_SEMAPHORE_GREATER_OR_EQUAL] = value >= data,
        [GEN9_SEMAPHORE_LESS] = value < data,    [GEN9_SEMAPHORE_LESS_OR_EQUAL] = value <= data,
        [GEN9_SEMAPHORE_EQUAL] = value == data,  [GEN9_SEMAPHORE_NOT_EQUAL] = value != data,
    };
    unsigned comparison = gen9_get(command, GEN9_SEMAPHORE_COMPARE);
    if (comparison > GEN9_SEMAPHORE_NOT_EQUAL)
        return command_invalid(streamer, "comparison %u is reserved", comparison);
    if (holds[comparison])
        return COMMAND_DONE;
    return streamer_should_yield(streamer) ? STREAMER_PREEMPTED : STREAMER_WAITING;
}

/* The size of the data that fills a command from this dword on. */
static size_t bytes_from(const uint32_t *command, unsigned dword)
{
    return 4 * (size_t)(gen9_command_length(command[0]) - dword);
}

static enum streamer_result store_data(struct streamer *streamer, const uint32_t *command)
{
    return streamer_store(streamer, uses_ggtt(command), gen9_get(command, GEN9_STORE_ADDRESS),
                          command + 3, bytes_from(command, 3));
}

static enum streamer_result store_data_by_index(struct streamer *streamer, const uint32_t *command)
{
    const struct ring *ring = streamer->ring;
    uint64_t page = gen9_get(command, GEN9_STORE_INDEX_PER_CONTEXT) ? ring->context_status_page
                                                                    : ring->status_page;
    return streamer_store(streamer, true, page + gen9_get(command, GEN9_STORE_INDEX_OFFSET),
                          command + 2, bytes_from(command, 2));
}

static enum streamer_result load_immediates(struct streamer *streamer, const uint32_t *command)
{
    unsigned length = gen9_command_length(command[0]);
    if (length % 2 == 0)
        return command_invalid(streamer, "a register lacks its value");
    for (const uint32_t *pair = command; pair + 1 < command + length; pair += 2)
        command_write_register(streamer, gen9_get(pair, GEN9_REGISTER_OFFSET),
                               gen9_get(pair, GEN9_REGISTER_DATA));
    return COMMAND_DONE;
}

static enum streamer_result load_register(struct streamer *streamer, const uint32_t *command)
{
    uint32_t value;
    if (is_dropped(streamer, command))
        return COMMAND_DONE;
    if (!load(streamer, command, GEN9_REGISTER_MEMORY, &value))
        return STREAMER_FAULTED;
    command_write_register(streamer, gen9_get(command, GEN9_REGISTER_OFFSET), value);
    return COMMAND_DONE;
}

static enum streamer_result store_register(struct streamer *streamer, const uint32_t *command)
{
    if (gen9_get(command, GEN9_REGISTER_STORE_PREDICATED) && !context_predicate(&streamer->context))
        return COMMAND_DONE;
    uint32_t value = command_read_register(streamer, gen9_get(command, GEN9_REGISTER_OFFSET));
    return streamer_store(streamer, uses_ggtt(command), gen9_get(command, GEN9_REGISTER_MEMORY),
                          &value, sizeof value);
}

static enum streamer_result copy_register(struct streamer *streamer, const uint32_t *command)
{
    uint32_t value = command_read_register(streamer, gen9_get(command, GEN9_REGISTER_OFFSET));
    command_write_register(streamer, gen9_get(command, GEN9_REGISTER_DESTINATION), value);
    return COMMAND_DONE;
}

static enum streamer_result copy_memory(struct streamer *streamer, const uint32_t *command)
{
    uint32_t value;
    if (is_dropped(streamer, command))
        return COMMAND_DONE;
    if (!load(streamer, command, GEN9_COPY_SOURCE, &value))
        return STREAMER_FAULTED;
    return streamer_store(streamer, gen9_get(command, GEN9_COPY_DESTINATION_GGTT),
                          gen9_get(command, GEN9_COPY_DESTINATION), &value, sizeof value);
}

static enum streamer_result flush(struct streamer *streamer, const uint32_t *command)
{
    if (streamer->register_base == STREAMER_RENDER_BASE)
        return command_invalid(streamer, "the render engine flushes with PIPE_CONTROL");
    bool qword = gen9_command_length(command[0]) > 4;
    if (gen9_get(command, GEN9_FLUSH_TLB_INVALIDATE))
        streamer_signal(streamer, STREAMER_INVALIDATE_TLB);
    enum streamer_result result = streamer_post_sync(
        streamer,
        (struct post_sync){.operation = gen9_get(command, GEN9_FLUSH_POST_SYNC),
                           .ggtt = gen9_get(command, GEN9_FLUSH_USE_GGTT),
                           .by_index = gen9_get(command, GEN9_FLUSH_STORE_INDEX),
                           .address = gen9_get(command, GEN9_FLUSH_ADDRESS),
                           .data = qword ? gen9_get(command, GEN9_STORE_DATA_QWORD) : command[3],
                           .size = qword ? 8 : 4});
    if (gen9_get(command, GEN9_FLUSH_NOTIFY))
        streamer_signal(streamer, STREAMER_NOTIFY);
    return result;
}

static uint64_t qword_at(const uint32_t *dwords)
{
    return gen9_get(dwords, GEN9_FIELD(0, 63, 0));
}

static enum streamer_result predicate(struct streamer *streamer, const uint32_t *command)
{
    enum {
        KEEP,
        LOAD = 2,
        LOAD_INVERTED
    };
    uint32_t *registers = streamer->context.predicate;
    uint64_t delta = qword_at(registers) - qword_at(registers + 2);
    bool old = context_predicate(&streamer->context);

    const bool comparisons[] = {true, false, !delta, delta == qword_at(registers + 4)};
    bool compared = comparisons[gen9_get(command, GEN9_PREDICATE_COMPARE)];
    const bool combinations[] = {compared, old && compared, old || compared, old != compared};
    bool combined = combinations[gen9_get(command, GEN9_PREDICATE_COMBINE)];
    unsigned operation = gen9_get(command, GEN9_PREDICATE_LOAD);
    if (operation >= LOAD)
        registers[PREDICATE_RESULT] = combined != (operation == LOAD_INVERTED);
    return COMMAND_DONE;
}

static enum streamer_result arithmetic(struct streamer *streamer, const uint32_t *command)
{
    enum {
        NOOP,
        LOAD = 0x80,
        LOAD_ZERO,
        ADD = 0x100,
        SUBTRACT,
        AND,
        OR,
        XOR,
        STORE = 0x180
    };
    enum {
        INVERTED = 0x400,
        GENERAL_COUNT = 16,
        A = 0x20,
        B,
        RESULT = 0x31,
        ZERO,
        CARRY,
        COUNT
    };
    uint32_t *general = streamer->context.general;
    uint64_t values[COUNT] = {0};

    for (unsigned i = 1; i < gen9_command_length(command[0]); i++) {
        unsigned operation = command[i] >> 20 & ~INVERTED;
        unsigned target = command[i] >> 10 & 0x3ff, source = command[i] & 0x3ff;
        if (target >= COUNT || source >= COUNT)
            return command_invalid(streamer, "step %#x has an unknown operand", command[i]);
        uint64_t a = values[A], b = values[B], inversion = command[i] >> 20 & INVERTED ? ~0ull : 0;
        uint64_t value = source < GENERAL_COUNT ? qword_at(general + 2 * source) : values[source];

        if (operation == LOAD || operation == LOAD_ZERO) {
            values[target] = (operation == LOAD ? value : 0) ^ inversion;
        } else if (operation == STORE && target < GENERAL_COUNT) {
            gen9_set(general + 2 * target, GEN9_FIELD(0, 63, 0), value ^ inversion);
        } else if (operation >= ADD && operation <= XOR) {
            const uint64_t results[] = {a + b, a - b, a & b, a | b, a ^ b};
            values[RESULT] = results[operation - ADD];
            values[ZERO] = values[RESULT] ? 0 : ~0ull;
            values[CARRY] =
                (operation == ADD ? a + b < a : operation == SUBTRACT && a < b) ? ~0ull : 0;
        } else if (operation != NOOP) {
            return command_invalid(streamer, "step %#x is invalid", command[i]);
        }
    }
    return COMMAND_DONE;
}

const struct command *find_mi_command(uint32_t header)
{
#define MI(name, execute) [GEN9_MI_##name >> 23] = COMMAND(MI_##name, execute)
    static const struct command commands[64] = {
        MI(NOOP, nothing),
        MI(USER_INTERRUPT, user_interrupt),
        MI(ARB_CHECK, arbitration_check),
        MI(ARB_ON_OFF, set_arbitration),
        MI(BATCH_BUFFER_START, start_batch),
        MI(BATCH_BUFFER_END, end_batch),
        MI(CONDITIONAL_BATCH_BUFFER_END, end_batch_if),
        MI(SEMAPHORE_WAIT, wait_for_semaphore),
        MI(STORE_DATA_IMM, store_data),
        MI(STORE_DATA_INDEX, store_data_by_index),
        MI(LOAD_REGISTER_IMM, load_immediates),
        MI(LOAD_REGISTER_MEM, load_register),
        MI(STORE_REGISTER_MEM, store_register),
        MI(LOAD_REGISTER_REG, copy_register),
        MI(COPY_MEM_MEM, copy_memory),
        MI(FLUSH_DW, flush),
        MI(PREDICATE, predicate),
        MI(MATH, arithmetic),
    };
    const struct command *command = &commands[header >> 23];
    return command->execute ? command : NULL;
}
