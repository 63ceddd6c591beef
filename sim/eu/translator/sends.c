/*
 * Sends. eu_send gives every message its meaning, from and to the registers in memory. Plain loads
 * and stores call it only when none of their short cuts applies.
 */
#include "sim/eu/translator/send.h"

/* ---- The payload and the response ---- */

static unsigned first_length(const struct send *send)
{
    return gen_desc_get(send->descriptor, GEN_DESC_MESSAGE_LENGTH);
}

static unsigned second_length(const struct send *send)
{
    return gen_desc_get(send->isa->send.extended_descriptor, GEN_EXDESC_SRC1_LENGTH);
}

static uint32_t payload_offset(const struct send *send, unsigned index)
{
    bool second = index >= first_length(send);
    return (send->isa->sources[second].number + index - second * first_length(send)) *
           GEN_REGISTER_BYTES;
}

static struct ir_region lanes_at(const struct send *send, uint32_t offset, unsigned size)
{
    struct ir_region region = ir_strided(offset, size, 1, send->lanes);
    region.per_channel = !send->isa->no_mask && !is_block(send);
    region.first_channel = send->isa->first_channel;
    return region;
}

static struct ir_region row_region(const struct send *send, unsigned row, bool sent)
{
    const struct access *access = &send->access;
    unsigned size = access_slot_size(access),
             bytes = row * size * (is_block(send) ? send->lanes : access->channels);
    uint32_t first = sent ? payload_offset(send, access->header + access->address_registers)
                          : send->isa->destination.number * GEN_REGISTER_BYTES;
    return lanes_at(send, first + access->block_skip + bytes, size);
}

static struct ir_region address_region(const struct send *send)
{
    if (is_block(send))
        return ir_strided(payload_offset(send, 0), 4, 1, 8);
    return lanes_at(send, payload_offset(send, 0), send->access.long_addresses ? 8 : 4);
}

static void call_send(struct send *send, size_t service, bool rare)
{
    struct emitter *emitter = send->emitter;
    LLVMValueRef sent = call_service(emitter, service, constant32(emitter, emitter->instruction),
                                     send->channels, rare);
    expect(emitter, resize(emitter, sent, 1, false), emitter->faulted);
}

/* ---- Any message ---- */

static bool lies_in_registers(const struct isa_operand *operand, unsigned count)
{
    return !count ||
           (operand->file == GEN_FILE_GRF && operand->number + count <= GEN_REGISTER_COUNT);
}

/* Registers come back one by one, as they were stored: a wider load would stall. */
static LLVMValueRef load_registers(struct emitter *emitter, uint32_t offset, unsigned count)
{
    LLVMValueRef first =
        load(emitter, lanes_type(emitter, 32, 8), register_address(emitter, offset));
    LLVMSetVolatile(first, true);
    return count == 1
               ? first
               : join(emitter, first, load_registers(emitter, offset + GEN_REGISTER_BYTES, 1));
}

/* Copies registers to memory, or back, two at a time. */
static void exchange(struct emitter *emitter, const struct isa_operand *operand, unsigned count,
                     bool back)
{
    for (unsigned i = 0;
         i < count && lies_in_registers(operand, count) && !emitter->graph->general_in_memory;
         i += 2) {
        unsigned lanes = i + 1 < count ? 16 : 8;
        struct ir_region region =
            ir_strided((operand->number + i) * GEN_REGISTER_BYTES, 4, 1, lanes);
        if (back)
            registers_write(emitter, &region, load_registers(emitter, region.offset, lanes / 8),
                            NULL, NULL);
        else
            store(emitter, registers_read(emitter, &region, lanes, NULL),
                  register_address(emitter, region.offset));
    }
}

static void pass_address_dword(struct send *send, unsigned index, bool check_lengths)
{
    struct emitter *emitter = send->emitter;
    struct ir_region region = ir_strided(EU_REGISTER(address[0]) + 4 * index, 4, 1, 1);
    LLVMValueRef dword = registers_read(emitter, &region, 1, NULL);
    store(emitter, dword, register_address(emitter, region.offset));
    if (!check_lengths)
        return;

    uint32_t lengths = gen_desc(GEN_DESC_MESSAGE_LENGTH, UINT32_MAX) |
                       gen_desc(GEN_DESC_RESPONSE_LENGTH, UINT32_MAX);
    LLVMBasicBlockRef differs = new_block(emitter);
    dword = LLVMBuildAnd(emitter->builder, dword, constant32(emitter, lengths), "");
    expect(emitter,
           LLVMBuildICmp(emitter->builder, LLVMIntEQ, dword,
                         constant32(emitter, send->descriptor & lengths), ""),
           differs);
    LLVMBasicBlockRef next = LLVMGetInsertBlock(emitter->builder);
    go_on_in(emitter, differs);
    emit_failure(emitter, "a message whose lengths are computed is not modelled");
    go_on_in(emitter, next);
}

static void emit_general(struct send *send)
{
    struct emitter *emitter = send->emitter;
    const struct isa_instruction *isa = send->isa;
    unsigned response = gen_desc_get(send->descriptor, GEN_DESC_RESPONSE_LENGTH);
    bool whole_response =
        send->access.kind == ACCESS_FENCE ||
        (send->access.kind == ACCESS_ATOMIC &&
         send->channels == constant32(emitter, eu_channel_mask(send->access.channels)));

    if (isa->send.descriptor_in_register)
        pass_address_dword(send, 0, !emitter->graph->general_in_memory);
    if (isa->send.extended_in_register)
        pass_address_dword(send, isa->send.extended_register, false);
    exchange(emitter, &isa->sources[0], first_length(send), false);
    exchange(emitter, &isa->sources[1], second_length(send), false);
    if (!whole_response)
        exchange(emitter, &isa->destination, response, false);
    call_send(send, SERVICE(send), false);
    exchange(emitter, &isa->destination, response, true);
}

/* ---- Short cuts ---- */

static bool is_in_place(const struct send *send)
{
    const struct isa_instruction *isa = send->isa;
    return lies_in_registers(&isa->sources[0], first_length(send)) &&
           lies_in_registers(&isa->sources[1], second_length(send)) &&
           lies_in_registers(&isa->destination,
                             gen_desc_get(send->descriptor, GEN_DESC_RESPONSE_LENGTH));
}

static bool has_short_cuts(const struct send *send)
{
    const struct graph *graph = send->emitter->graph;
    const struct access *access = &send->access;
    const struct isa_instruction *isa = send->isa;
    unsigned addresses = access->header + access->address_registers,
             response = gen_desc_get(send->descriptor, GEN_DESC_RESPONSE_LENGTH);
    bool whole = first_length(send) + second_length(send) == access_payload_registers(access) &&
                 response == access->response_registers;
    bool splits_at_data = !second_length(send) || first_length(send) == addresses;

    if (isa->send.descriptor_in_register || isa->send.extended_in_register || !whole ||
        !splits_at_data || !is_in_place(send))
        return false;
    /* The data port has to see each access that could show a fence to be missing. */
    if (graph->request.mode.strict && graph->flow->may_lack_fence &&
        access->kind == ACCESS_SCATTERED && access->surface != GEN_SURFACE_LOCAL)
        return false;
    if (is_block(send))
        return send->channels == constant32(send->emitter, eu_channel_mask(isa->execution_size)) &&
               (isa->no_mask || isa->execution_size >= 8);
    bool adds = access->operation == GEN_ATOMIC_ADD || access->operation == GEN_ATOMIC_INCREMENT ||
                access->operation == GEN_ATOMIC_DECREMENT;
    /* A write with gaps would take a scatter for each row, which is out of the channels' order. */
    bool moves = access->kind == ACCESS_SCATTERED && (!access->writes || is_dense(send));
    return !access->header &&
           (moves || (access->kind == ACCESS_ATOMIC && adds && !access->is_float &&
                      access->surface == GEN_SURFACE_LOCAL));
}

/* Whether a fence has no cache to flush, no rule to serve and no additions to settle. */
static bool is_bare_fence(const struct send *send)
{
    const struct graph *graph = send->emitter->graph;
    if (send->access.kind != ACCESS_FENCE || graph->request.mode.strict ||
        gen_desc_get(send->descriptor, GEN_DESC_FENCE_FLUSHES) || !is_in_place(send))
        return false;
    for (uint32_t i = 0; i < graph->flow->instruction_count; i++) {
        const struct isa_instruction *isa = &graph->flow->instructions[i].isa;
        struct access access = access_of(isa);
        if (isa->send.descriptor_in_register || isa->send.extended_in_register ||
            (access.kind == ACCESS_ATOMIC && access.surface != GEN_SURFACE_LOCAL))
            return false;
    }
    return true;
}

/* Any locked instruction is a fence, and several times quicker than the mfence that LLVM picks. */
static void emit_fence(struct emitter *emitter)
{
    LLVMBuildAtomicRMW(emitter->builder, LLVMAtomicRMWBinOpXchg, spare_bytes(emitter),
                       constant32(emitter, 0), LLVMAtomicOrderingSequentiallyConsistent, false);
}

/* How much of a slot the message fills. */
static unsigned filled_bits(const struct send *send)
{
    return is_block(send) ? 32 : 8 * send->access.element_size;
}

void finish_path(struct send *send, LLVMValueRef *rows)
{
    struct emitter *emitter = send->emitter;
    for (unsigned row = 0; send->access.response_registers && row < send->row_count; row++)
        send->results[row][send->path_count] = resize(emitter, rows[row], filled_bits(send), false);
    send->paths[send->path_count++] = LLVMGetInsertBlock(emitter->builder);
    LLVMBuildBr(emitter->builder, send->done);
}

static LLVMValueRef staged_address(struct send *send, struct ir_region region)
{
    return thread_field(send->emitter, offsetof(struct eu_thread, staged) + region.offset);
}

/* Disabled lanes may hold anything here, so the payload must not go to the registers' own bytes. */
static void emit_outside_window(struct send *send)
{
    struct emitter *emitter = send->emitter;
    LLVMValueRef rows[MAX_ROWS] = {0};

    store(emitter, send->addresses, staged_address(send, address_region(send)));
    for (unsigned row = 0; send->access.data_registers && row < send->row_count; row++)
        store(emitter, resize(emitter, send->rows[row], 8 * access_slot_size(&send->access), false),
              staged_address(send, row_region(send, row, true)));
    call_send(send, SERVICE(send_staged), true);
    for (unsigned row = 0; send->access.response_registers && row < send->row_count; row++)
        rows[row] =
            load(emitter, lanes_type(emitter, 8 * access_slot_size(&send->access), send->lanes),
                 staged_address(send, row_region(send, row, false)));
    finish_path(send, rows);
}

static unsigned lanes_needed(const struct send *send)
{
    const struct isa_instruction *isa = send->isa;
    unsigned lanes =
        send->access.channels < isa->execution_size ? send->access.channels : isa->execution_size;
    return lift_lanes_needed(isa, lanes, send->emitter->graph->request.mode);
}

static void write_response(struct send *send)
{
    struct emitter *emitter = send->emitter;
    unsigned bits = filled_bits(send);
    for (unsigned row = 0; row < send->row_count; row++) {
        send->rows[row] = LLVMBuildPhi(emitter->builder, LLVMTypeOf(send->results[row][0]), "");
        LLVMAddIncoming(send->rows[row], send->results[row], send->paths, send->path_count);
    }
    for (unsigned row = 0; row < send->row_count; row++) {
        struct ir_region region = row_region(send, row, false);
        LLVMValueRef slots = send->rows[row];
        if (bits < 32)
            slots = with_constant(emitter, LLVMOr, resize(emitter, slots, 32, false),
                                  EU_POISON * 0x01010101u << bits);
        registers_write(emitter, &region, slots,
                        send->isa->predicate && !is_block(send) ? send->channels : NULL, NULL);
    }
}

static void emit_with_short_cuts(struct send *send)
{
    struct emitter *emitter = send->emitter;
    const struct access *access = &send->access;
    unsigned dwords = access->block_size / 4, widest = send->isa->execution_size < 16 ? 8 : 16;
    send->lanes = !is_block(send) ? lanes_needed(send) : dwords < widest ? dwords : widest;
    send->row_count = is_block(send) ? dwords / send->lanes : access->element_count;

    struct ir_region region = address_region(send);
    send->addresses = registers_read(emitter, &region, is_block(send) ? 8 : send->lanes, NULL);
    for (unsigned row = 0; access->data_registers && row < send->row_count; row++) {
        region = row_region(send, row, true);
        region.size = filled_bits(send) / 8; /* the rest of a slot is often stale */
        send->rows[row] = registers_read(emitter, &region, send->lanes, NULL);
    }

    LLVMBasicBlockRef outside = new_block(emitter);
    send->done = new_block(emitter);
    send->enabled = truths_of(emitter, send->channels, send->lanes);
    emit_short_cuts(send, outside);
    go_on_in(emitter, outside);
    if (LLVMGetFirstUse(LLVMBasicBlockAsValue(outside)))
        emit_outside_window(send);
    else
        LLVMDeleteBasicBlock(outside);
    go_on_in(emitter, send->done);
    if (access->response_registers)
        write_response(send);
}

void emit_send(struct emitter *emitter, LLVMValueRef channels)
{
    const struct flow *flow = emitter->graph->flow;
    struct send send = {.emitter = emitter,
                        .isa = &flow->instructions[emitter->instruction].isa,
                        .channels = channels};
    graph_descriptor(flow, emitter->instruction, &send.descriptor);
    if (!send.isa->send.descriptor_in_register)
        send.access = access_of(send.isa);

    bool is_spare_half = send.access.kind == ACCESS_IMAGE && send.isa->first_channel;
    if (LLVMIsNull(channels) && (send.access.kind >= ACCESS_SCATTERED || is_spare_half))
        return;
    if (is_bare_fence(&send))
        emit_fence(emitter);
    else if (has_short_cuts(&send))
        emit_with_short_cuts(&send);
    else
        emit_general(&send);
}
