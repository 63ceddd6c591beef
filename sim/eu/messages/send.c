/* Gathers a send's payload and hands the message to its shared function. */
#include "sim/eu/messages/port.h"

#include <xmmintrin.h>

enum {
    MAX_MESSAGE_BYTES = 32 * GEN_REGISTER_BYTES
};

static uint8_t *registers_at(uint8_t *general, const struct isa_operand *operand)
{
    return general + operand->number * GEN_REGISTER_BYTES;
}

static bool fits(const struct isa_operand *operand, unsigned registers)
{
    return !registers ||
           (operand->file == GEN_FILE_GRF && operand->number + registers <= GEN_REGISTER_COUNT);
}

/* The payload is of a piece, and the response leaves it alone. */
static bool is_usable_in_place(const struct isa_instruction *isa, unsigned first, unsigned second,
                               unsigned response)
{
    unsigned start = isa->sources[0].number, end = start + first + second;
    return first && (!second || isa->sources[1].number == start + first) &&
           (isa->destination.number >= end || isa->destination.number + response <= start);
}

/* A register is stored in one piece, or whoever loads it so would stall. */
INLINE void copy_registers(uint8_t *to, const uint8_t *from, unsigned count)
{
    typedef uint32_t whole __attribute__((vector_size(GEN_REGISTER_BYTES), aligned(4), may_alias));
    for (unsigned i = 0; i < count; i++)
        ((volatile whole *)to)[i] = ((const whole *)from)[i];
}

static uint32_t address_dword(const struct eu_thread *thread, unsigned index)
{
    return thread->registers.address[2 * index] | (uint32_t)thread->registers.address[2 * index + 1]
                                                      << 16;
}

static bool fence(struct eu_thread *thread, uint32_t descriptor)
{
    struct eu_worker *worker = thread->worker;
    thread->fences++;
    atomic_thread_fence(memory_order_seq_cst);
    if (gen_desc_get(descriptor, GEN_DESC_FENCE_FLUSHES) && worker->dispatch->ports->fence)
        worker->dispatch->ports->fence(worker->context, descriptor);
    return true;
}

/* The kernel's rounding mode is the execution unit's alone. */
static bool pass_on(struct eu_worker *worker, const struct eu_message *message)
{
    if (!worker->flow->changes_rounding)
        return worker->dispatch->ports->image(worker->context, message);
    unsigned mode = _mm_getcsr();
    _mm_setcsr(EU_DEFAULT_MXCSR);
    bool done = worker->dispatch->ports->image(worker->context, message);
    _mm_setcsr(mode);
    return done;
}

INLINE bool deliver(struct eu_thread *thread, uint32_t instruction, struct eu_message *message)
{
    struct eu_worker *worker = thread->worker;
    struct eu_window *window = &thread->windows[worker->flow->instructions[instruction].site];
    uint64_t identity = (uint64_t)message->sfid << 32 | message->descriptor;
    if (window->message != identity) {
        *window = (struct eu_window){.message = identity,
                                     .access = access_decode(message->sfid, message->descriptor)};
        if (worker->dispatch->strict &&
            worker->flow->instructions[instruction].isa.send.descriptor_in_register)
            eu_check_send(thread, instruction, message);
    }
    if (worker->sums.count && !port_may_hold_back(&window->access))
        eu_settle_sums(worker);
    if (window->access.kind == ACCESS_IMAGE)
        return pass_on(worker, message);

    struct port_message port = {
        .thread = thread,
        .instruction = instruction,
        .access = window->access,
        .window = window,
        .channels = message->channels,
        .payload = (const uint8_t *)message->payload,
        .response = (uint8_t *)message->response,
    };

    if (port.access.kind == ACCESS_UNMODELLED)
        return eu_fail(thread, instruction, "message 0x%08x to shared function %u is not modelled",
                       message->descriptor, message->sfid);

    if (port.access.kind == ACCESS_FENCE)
        return fence(thread, message->descriptor);
    if (message->payload_registers < access_payload_registers(&port.access) ||
        message->response_registers < port.access.response_registers)
        return eu_fail(thread, instruction,
                       "the payload or the response is too short for message 0x%08x",
                       message->descriptor);

    return port_execute(&port);
}

__attribute__((target_clones("avx2", "default"))) static bool
send_from(struct eu_thread *thread, uint32_t instruction, uint32_t channels, uint8_t *general)
{
    struct eu_worker *worker = thread->worker;
    const struct flow_instruction *send = &worker->flow->instructions[instruction];
    const struct isa_instruction *isa = &send->isa;
    uint32_t payload[MAX_MESSAGE_BYTES / 4], discarded[MAX_MESSAGE_BYTES / 4];
    struct eu_message message = {
        .descriptor =
            isa->send.descriptor_in_register ? address_dword(thread, 0) : isa->send.descriptor,
        .extended_descriptor = isa->send.extended_in_register
                                   ? address_dword(thread, isa->send.extended_register)
                                   : isa->send.extended_descriptor,
        .channels = channels,
        .payload = payload,
        .response = isa->destination.file == GEN_FILE_GRF
                        ? (uint32_t *)registers_at(general, &isa->destination)
                        : discarded,
        .offset = send->offset,
        .touch = worker->statistics ? port_touch : NULL,
        .counter = worker,
    };
    unsigned first = gen_desc_get(message.descriptor, GEN_DESC_MESSAGE_LENGTH);
    unsigned second = gen_desc_get(message.extended_descriptor, GEN_EXDESC_SRC1_LENGTH);
    message.sfid = gen_desc_get(message.extended_descriptor, GEN_EXDESC_SFID);
    message.payload_registers = first + second;
    message.response_registers = gen_desc_get(message.descriptor, GEN_DESC_RESPONSE_LENGTH);

    if (!fits(&isa->sources[0], first) || !fits(&isa->sources[1], second) ||
        (message.response != discarded && !fits(&isa->destination, message.response_registers)))
        return eu_fail(thread, instruction, "a message does not lie within the general registers");

    if (is_usable_in_place(isa, first, second, message.response_registers)) {
        message.payload = (uint32_t *)registers_at(general, &isa->sources[0]);
    } else {
        copy_registers((uint8_t *)payload, registers_at(general, &isa->sources[0]), first);
        copy_registers((uint8_t *)payload + first * GEN_REGISTER_BYTES,
                       registers_at(general, &isa->sources[1]), second);
    }

    eu_follow_generation(worker);
    worker->line_count = 0;
    bool delivered = deliver(thread, instruction, &message);
    if (worker->statistics)
        worker->statistics->cache_lines += worker->line_count;
    return delivered;
}

bool eu_send(struct eu_thread *thread, uint32_t instruction, uint32_t channels)
{
    return send_from(thread, instruction, channels, thread->registers.general);
}

bool eu_send_staged(struct eu_thread *thread, uint32_t instruction, uint32_t channels)
{
    return send_from(thread, instruction, channels, thread->staged);
}
