/*
 * Sends. eu_send gives every message its meaning. For plain loads and stores there are short cuts
 * in line, which apply only while all addresses lie in the window that eu_send last left for that
 * send: a stretch of adjacent or otherwise close addresses, one address for all, and a gather or
 * scatter, tried in that order.
 */
#include "sim/eu/translator/emitter.h"

#include "sim/isa/access.h"

enum {
    MAX_ROWS = 8,
    MAX_PATHS = 4,
    MAX_SPLIT_DEPTH = 8,
    MAX_STRETCH = 256
};

struct send {
    struct emitter *emitter;
    const struct isa_instruction *isa;
    struct access access;
    uint32_t descriptor;
    unsigned lanes, row_count;
    LLVMValueRef channels, enabled;
    LLVMValueRef addresses;         /* for a block, its header */
    LLVMValueRef rows[MAX_ROWS];    /* to write */
    LLVMValueRef start, size, host; /* the window */

    LLVMBasicBlockRef done, paths[MAX_PATHS];
    LLVMValueRef results[MAX_ROWS][MAX_PATHS];
    unsigned path_count;
};

/* Addresses as a vector plus a scalar, either of which may be missing. */
struct sum {
    LLVMValueRef vector, scalar;
};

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

static bool is_block(const struct send *send)
{
    return send->access.kind >= ACCESS_BLOCK;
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

static void call_send(struct send *send, bool rare)
{
    struct emitter *emitter = send->emitter;
    LLVMValueRef sent = call_service(
        emitter, SERVICE(send), constant32(emitter, emitter->instruction), send->channels, rare);
    expect(emitter, resize(emitter, sent, 1, false), emitter->faulted);
}

/* ---- Any message ---- */

static bool lies_in_registers(const struct isa_operand *operand, unsigned count)
{
    return !count ||
           (operand->file == GEN_FILE_GRF && operand->number + count <= GEN_REGISTER_COUNT);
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
        LLVMValueRef address = register_address(emitter, region.offset);
        if (back)
            registers_write(emitter, &region,
                            load(emitter, lanes_type(emitter, 32, lanes), address), NULL, NULL);
        else
            store(emitter, registers_read(emitter, &region, lanes, NULL), address);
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
    call_send(send, false);
    exchange(emitter, &isa->destination, response, true);
}

/* ---- Short cuts ---- */

static bool has_short_cuts(const struct send *send)
{
    const struct access *access = &send->access;
    const struct isa_instruction *isa = send->isa;
    unsigned addresses = access->header + access->address_registers,
             response = gen_desc_get(send->descriptor, GEN_DESC_RESPONSE_LENGTH);
    bool whole = first_length(send) + second_length(send) == access_payload_registers(access) &&
                 response == access->response_registers;
    bool splits_at_data = !second_length(send) || first_length(send) == addresses;
    bool placed = lies_in_registers(&isa->sources[0], first_length(send)) &&
                  lies_in_registers(&isa->sources[1], second_length(send)) &&
                  lies_in_registers(&isa->destination, response);

    if (isa->send.descriptor_in_register || isa->send.extended_in_register || !whole ||
        !splits_at_data || !placed)
        return false;
    if (is_block(send))
        return send->channels == constant32(send->emitter, eu_channel_mask(isa->execution_size)) &&
               (isa->no_mask || isa->execution_size >= 8);
    bool adds = access->operation == GEN_ATOMIC_ADD || access->operation == GEN_ATOMIC_INCREMENT ||
                access->operation == GEN_ATOMIC_DECREMENT;
    return !access->header &&
           (access->kind == ACCESS_SCATTERED ||
            (access->kind == ACCESS_ATOMIC && adds && access->surface == GEN_SURFACE_LOCAL));
}

static void load_window(struct send *send)
{
    struct emitter *emitter = send->emitter;
    if (send->access.surface == GEN_SURFACE_LOCAL) {
        send->start = LLVMConstNull(emitter->i64);
        send->size =
            resize(emitter,
                   load_constant(emitter, emitter->i32,
                                 thread_field(emitter, offsetof(struct eu_thread, local_bytes))),
                   64, false);
        send->host = load_constant(emitter, emitter->pointer,
                                   thread_field(emitter, offsetof(struct eu_thread, local)));
        return;
    }
    LLVMValueRef windows = load_constant(
        emitter, emitter->pointer, thread_field(emitter, offsetof(struct eu_thread, windows)));
    size_t window =
        emitter->graph->flow->instructions[emitter->instruction].site * sizeof(struct eu_window);
#define FIELD(type, name)            \
    load(emitter, emitter->type,     \
         offset_by(emitter, windows, \
                   constant32(emitter, window + offsetof(struct eu_window, name))))
    send->start = FIELD(i64, start);
    send->size = FIELD(i64, size);
    send->host = FIELD(pointer, host);
#undef FIELD
}

static LLVMValueRef binary(struct send *send, LLVMOpcode opcode, LLVMValueRef a, uint64_t b)
{
    return LLVMBuildBinOp(send->emitter->builder, opcode, a, constant_like(a, b), "");
}

/* The offsets into the window below which `bytes` still fit. */
static LLVMValueRef window_limit(struct send *send, unsigned bytes)
{
    LLVMValueRef arguments[] = {send->size, constant_like(send->size, bytes - 1), NULL};
    return intrinsic(send->emitter, "llvm.usub.sat", (LLVMTypeRef[]){send->emitter->i64, NULL},
                     arguments);
}

/* The host address of one message address, if `bytes` from there are in the window. */
static LLVMValueRef locate(struct send *send, LLVMValueRef address, unsigned bytes,
                           LLVMBasicBlockRef outside)
{
    struct emitter *emitter = send->emitter;
    address = resize(emitter, binary(send, LLVMAnd, address, access_address_mask(&send->access)),
                     64, false);
    LLVMValueRef offset = LLVMBuildSub(emitter->builder, address, send->start, "");
    expect(emitter,
           LLVMBuildICmp(emitter->builder, LLVMIntULT, offset, window_limit(send, bytes), ""),
           outside);
    return offset_by(emitter, send->host, offset);
}

static void finish_path(struct send *send, LLVMValueRef *rows)
{
    struct emitter *emitter = send->emitter;
    unsigned bits = 8 * access_slot_size(&send->access);
    for (unsigned row = 0; send->access.response_registers && row < send->row_count; row++) {
        LLVMValueRef value = rows[row];
        if (element_bits(value) < bits)
            value = binary(send, LLVMOr, resize(emitter, value, bits, false),
                           EU_POISON * 0x01010101u << element_bits(value));
        send->results[row][send->path_count] = value;
    }
    send->paths[send->path_count++] = LLVMGetInsertBlock(emitter->builder);
    LLVMBuildBr(emitter->builder, send->done);
}

static LLVMValueRef add_parts(struct send *send, LLVMValueRef a, LLVMValueRef b)
{
    return a && b ? LLVMBuildAdd(send->emitter->builder, a, b, "") : a ? a : b;
}

/* In a loop the vector often stays the same while the scalar moves, and then is examined only once.
 */
static struct sum split_sum(struct send *send, LLVMValueRef value, unsigned depth)
{
    LLVMBuilderRef builder = send->emitter->builder;
    if (splat_source(value))
        return (struct sum){NULL, splat_source(value)};
    LLVMOpcode opcode = LLVMIsABinaryOperator(value) && depth ? LLVMGetInstructionOpcode(value) : 0;
    LLVMValueRef a = opcode ? LLVMGetOperand(value, 0) : NULL,
                 b = opcode ? LLVMGetOperand(value, 1) : NULL;

    if (opcode == LLVMAdd) {
        struct sum left = split_sum(send, a, depth - 1), right = split_sum(send, b, depth - 1);
        return (struct sum){add_parts(send, left.vector, right.vector),
                            add_parts(send, left.scalar, right.scalar)};
    }
    if ((opcode == LLVMShl || opcode == LLVMMul) && splat_source(b)) {
        struct sum sum = split_sum(send, a, depth - 1);
        if (sum.scalar)
            return (struct sum){sum.vector ? LLVMBuildBinOp(builder, opcode, sum.vector, b, "")
                                           : NULL,
                                LLVMBuildBinOp(builder, opcode, sum.scalar, splat_source(b), "")};
    }
    return (struct sum){value, NULL};
}

static LLVMValueRef all_enabled_lanes(struct send *send, LLVMValueRef truths)
{
    LLVMBuilderRef builder = send->emitter->builder;
    LLVMValueRef failing =
        LLVMBuildAnd(builder, LLVMBuildNot(builder, truths, ""), send->enabled, "");
    return LLVMBuildIsNull(
        builder, cast(send->emitter, failing, lanes_type(send->emitter, send->lanes, 1)), "");
}

/* Goes on if the enabled lanes' addresses are `step` apart, and returns the first lane's. */
static LLVMValueRef require_step(struct send *send, struct sum sum, unsigned step,
                                 LLVMBasicBlockRef otherwise)
{
    struct emitter *emitter = send->emitter;
    if (!sum.vector)
        return sum.scalar;
    LLVMValueRef first = lane(emitter, sum.vector, 0);
    LLVMValueRef expected = LLVMBuildAdd(emitter->builder, splat(emitter, first, send->lanes),
                                         constant_steps(LLVMTypeOf(first), send->lanes, step), "");
    LLVMBasicBlockRef next = new_block(emitter);
    LLVMBuildCondBr(emitter->builder,
                    all_enabled_lanes(
                        send, LLVMBuildICmp(emitter->builder, LLVMIntEQ, sum.vector, expected, "")),
                    next, otherwise);
    go_on_in(emitter, next);
    return add_parts(send, first, sum.scalar);
}

static unsigned channel_span(const struct access *access)
{
    return access->element_offsets[access->element_count - 1] + access->element_size;
}

static bool is_dense(const struct access *access)
{
    return channel_span(access) == access->element_size * access->element_count;
}

static LLVMValueRef stored_row(struct send *send, unsigned row)
{
    return resize(send->emitter, send->rows[row], 8 * send->access.element_size, false);
}

static LLVMValueRef interleave_rows(struct send *send)
{
    unsigned total = send->lanes * send->row_count;
    int picks[16 * MAX_ROWS], blend[16 * MAX_ROWS];
    LLVMValueRef whole = NULL;
    for (unsigned row = 0; row < send->row_count; row++) {
        for (unsigned i = 0; i < total; i++) {
            picks[i] = i % send->row_count == row ? (int)(i / send->row_count) : -1;
            blend[i] = picks[i] < 0 ? i : total + i;
        }
        LLVMValueRef spread = shuffle(send->emitter, stored_row(send, row), NULL, picks, total);
        whole = whole ? shuffle(send->emitter, whole, spread, blend, total) : spread;
    }
    return whole;
}

/* Reads a stretch that holds every lane's elements; that of disabled lanes does no harm. */
static void emit_stretch(struct send *send, LLVMValueRef lowest, const uint64_t *offsets,
                         LLVMBasicBlockRef otherwise)
{
    struct emitter *emitter = send->emitter;
    const struct access *access = &send->access;
    unsigned size = access->element_size, piece = size, bytes = 2 * size;
    for (unsigned i = 0; i < send->lanes; i++) {
        piece = offsets[i] % size ? 1 : piece;
        while (bytes < offsets[i] + channel_span(access))
            bytes *= 2;
    }
    LLVMValueRef host = locate(send, lowest, bytes, otherwise), rows[MAX_ROWS] = {0};
    LLVMValueRef whole = load(emitter, lanes_type(emitter, 8 * piece, bytes / piece), host);

    int picks[16 * 8];
    unsigned pieces = size / piece;
    for (unsigned row = 0; row < send->row_count; row++) {
        for (unsigned i = 0; i < send->lanes * pieces; i++)
            picks[i] =
                (int)((offsets[i / pieces] + access->element_offsets[row]) / piece + i % pieces);
        rows[row] = cast(emitter, shuffle(emitter, whole, NULL, picks, send->lanes * pieces),
                         lanes_type(emitter, 8 * size, send->lanes));
    }
    finish_path(send, rows);
}

static void emit_adjacent(struct send *send, struct sum sum, LLVMBasicBlockRef otherwise)
{
    struct emitter *emitter = send->emitter;
    unsigned span = channel_span(&send->access), total = send->lanes * send->row_count;
    LLVMValueRef first = require_step(send, sum, span, otherwise);
    uint64_t offsets[16] = {0};
    int picks[16 * MAX_ROWS];

    if (!send->access.writes) {
        for (unsigned i = 0; i < send->lanes; i++)
            offsets[i] = i * span;
        emit_stretch(send, first, offsets, otherwise);
        return;
    }
    for (unsigned i = 0; i < total; i++)
        picks[i] = i / send->row_count;
    LLVMValueRef host = locate(send, first, send->lanes * span, otherwise),
                 whole = interleave_rows(send);
    LLVMValueRef arguments[] = {whole, host, constant32(emitter, 1),
                                shuffle(emitter, send->enabled, NULL, picks, total), NULL};
    intrinsic(emitter, "llvm.masked.store",
              (LLVMTypeRef[]){LLVMTypeOf(whole), emitter->pointer, NULL}, arguments);
    finish_path(send, NULL);
}

/* Makes the offsets of known addresses count from the lowest, and says if they are close enough. */
static bool is_compact(struct send *send, struct affine *addresses)
{
    unsigned unused = 64 - element_bits(addresses->scalar);
    int64_t lowest = INT64_MAX;
    for (unsigned i = 0; i < send->lanes; i++) {
        int64_t offset = (int64_t)(addresses->offsets[i] << unused) >> unused;
        lowest = offset < lowest ? offset : lowest;
    }
    for (unsigned i = 0; i < send->lanes; i++) {
        addresses->offsets[i] = (addresses->offsets[i] - lowest) << unused >> unused;
        if (addresses->offsets[i] % send->access.alignment ||
            addresses->offsets[i] > MAX_STRETCH - channel_span(&send->access))
            return false;
    }
    addresses->scalar = binary(send, LLVMAdd, addresses->scalar, lowest);
    return true;
}

/* All lanes read one address, or there is only one lane. */
static void emit_single(struct send *send, struct sum sum, LLVMBasicBlockRef otherwise)
{
    struct emitter *emitter = send->emitter;
    const struct access *access = &send->access;
    if (access->writes)
        expect(emitter, send->enabled, send->done);
    LLVMValueRef host = locate(send, require_step(send, sum, 0, otherwise), channel_span(access),
                               otherwise),
                 rows[MAX_ROWS] = {0};
    for (unsigned row = 0; row < send->row_count; row++) {
        LLVMValueRef element =
            offset_by(emitter, host, constant32(emitter, access->element_offsets[row]));
        if (access->writes)
            store(emitter, stored_row(send, row), element);
        else
            rows[row] = splat(
                emitter, load(emitter, lanes_type(emitter, 8 * access->element_size, 1), element),
                send->lanes);
    }
    finish_path(send, rows);
}

/* One access for all of a lane's elements beats a gather or scatter for each. */
static void emit_lane_by_lane(struct send *send, LLVMValueRef host, LLVMValueRef offsets)
{
    struct emitter *emitter = send->emitter;
    unsigned count = send->row_count;
    LLVMValueRef spare = thread_field(emitter, offsetof(struct eu_thread, temporaries)),
                 parts[16] = {0}, rows[MAX_ROWS] = {0};
    LLVMValueRef places = choose(emitter, send->enabled, offset_by(emitter, host, offsets),
                                 splat(emitter, spare, send->lanes));
    LLVMValueRef whole = send->access.writes ? interleave_rows(send) : NULL;
    int picks[16 * MAX_ROWS];

    for (unsigned i = 0; i < send->lanes; i++) {
        LLVMValueRef place =
            LLVMBuildExtractElement(emitter->builder, places, constant32(emitter, i), "");
        for (unsigned row = 0; row < count; row++)
            picks[row] = i * count + row;
        if (whole)
            store(emitter, shuffle(emitter, whole, NULL, picks, count), place);
        else
            parts[i] =
                load(emitter, lanes_type(emitter, 8 * send->access.element_size, count), place);
    }
    if (!whole) {
        for (unsigned i = 0; i < send->lanes * count; i++)
            picks[i] = i;
        for (unsigned step = 1; step < send->lanes; step *= 2)
            for (unsigned i = 0; i < send->lanes; i += 2 * step)
                parts[i] = shuffle(emitter, parts[i], parts[i + step], picks, 2 * step * count);
        for (unsigned row = 0; row < count; row++) {
            for (unsigned i = 0; i < send->lanes; i++)
                picks[i] = i * count + row;
            rows[row] = shuffle(emitter, parts[0], NULL, picks, send->lanes);
        }
    }
    finish_path(send, rows);
}

/* Narrow elements are read as dwords, which the host can gather. */
static void emit_gather(struct send *send, LLVMValueRef addresses, LLVMBasicBlockRef outside)
{
    struct emitter *emitter = send->emitter;
    const struct access *access = &send->access;
    unsigned bits = element_bits(addresses),
             size = access->writes ? access->element_size : access_slot_size(access);
    LLVMValueRef limit = window_limit(send, channel_span(access) - access->element_size + size),
                 host = send->host;
    LLVMValueRef offsets = LLVMBuildSub(
        emitter->builder, binary(send, LLVMAnd, addresses, access_address_mask(access)),
        splat(emitter, resize(emitter, send->start, bits, false), send->lanes), "");

    if (bits == 32)
        limit = intrinsic(emitter, "llvm.umin", (LLVMTypeRef[]){emitter->i64, NULL},
                          (LLVMValueRef[]){limit, constant_like(limit, UINT32_MAX), NULL});
    LLVMValueRef inside =
        LLVMBuildICmp(emitter->builder, LLVMIntULT, offsets,
                      splat(emitter, resize(emitter, limit, bits, false), send->lanes), "");
    expect(emitter, all_enabled_lanes(send, inside), outside);
    if (bits == 32) { /* the host takes 32-bit offsets as signed */
        host = offset_by(emitter, host, LLVMConstInt(emitter->i64, 1u << 31, false));
        offsets = binary(send, LLVMXor, offsets, 1u << 31);
    }

    if (send->row_count > 1 && is_dense(access)) {
        emit_lane_by_lane(send, host, offsets);
        return;
    }

    LLVMValueRef rows[MAX_ROWS] = {0}, one = constant32(emitter, 1);
    LLVMTypeRef type = lanes_type(emitter, 8 * size, send->lanes);
    for (unsigned row = 0; row < send->row_count; row++) {
        LLVMValueRef elements = offset_by(
            emitter, offset_by(emitter, host, constant32(emitter, access->element_offsets[row])),
            offsets);
        LLVMTypeRef types[] = {type, LLVMTypeOf(elements), NULL};
        if (access->writes)
            intrinsic(emitter, "llvm.masked.scatter", types,
                      (LLVMValueRef[]){stored_row(send, row), elements, one, send->enabled, NULL});
        else
            rows[row] = resize(emitter,
                               intrinsic(emitter, "llvm.masked.gather", types,
                                         (LLVMValueRef[]){elements, one, send->enabled,
                                                          LLVMConstNull(type), NULL}),
                               8 * access->element_size, false);
    }
    finish_path(send, rows);
}

static void emit_scattered(struct send *send, LLVMBasicBlockRef outside)
{
    struct emitter *emitter = send->emitter;
    const struct access *access = &send->access;
    LLVMValueRef addresses = access->address_shift
                                 ? binary(send, LLVMShl, send->addresses, access->address_shift)
                                 : send->addresses;
    struct sum sum = split_sum(send, addresses, MAX_SPLIT_DEPTH);
    struct affine known;
    bool is_known = affine_of(addresses, &known);

    if (send->lanes == 1 || (!sum.vector && !access->writes)) {
        emit_single(send, sum, outside);
        return;
    }
    LLVMBasicBlockRef otherwise = new_block(emitter);
    if (is_known && !access->writes && is_compact(send, &known))
        emit_stretch(send, known.scalar, known.offsets, otherwise);
    else if (sum.vector && is_dense(access))
        emit_adjacent(send, sum, otherwise);
    else
        LLVMBuildBr(emitter->builder, otherwise);
    go_on_in(emitter, otherwise);

    if (!is_known && !access->writes) {
        otherwise = new_block(emitter);
        emit_single(send, sum, otherwise);
        go_on_in(emitter, otherwise);
    }
    emit_gather(send, addresses, outside);
}

static LLVMValueRef increments(struct send *send)
{
    switch (send->access.operation) {
    case GEN_ATOMIC_INCREMENT:
        return constant_like(send->addresses, 1);
    case GEN_ATOMIC_DECREMENT:
        return constant_like(send->addresses, UINT64_MAX);
    default:
        return send->rows[0];
    }
}

/* No other host thread sees local memory. Disabled lanes add zero to its first dword. */
static void emit_local_additions(struct send *send, LLVMBasicBlockRef outside)
{
    struct emitter *emitter = send->emitter;
    LLVMValueRef zero = LLVMConstNull(LLVMTypeOf(send->addresses)), olds = zero;
    LLVMValueRef offsets =
        choose(emitter, send->enabled,
               binary(send, LLVMAnd, send->addresses, access_address_mask(&send->access)), zero);
    LLVMValueRef added = choose(emitter, send->enabled, increments(send), zero);
    LLVMValueRef limit =
        splat(emitter, resize(emitter, window_limit(send, 4), 32, false), send->lanes);
    expect(emitter,
           all_enabled_lanes(send, LLVMBuildICmp(emitter->builder, LLVMIntULT, offsets, limit, "")),
           outside);

    for (unsigned i = 0; i < send->lanes; i++) {
        LLVMValueRef place = offset_by(emitter, send->host, lane(emitter, offsets, i)),
                     old = load(emitter, emitter->i32, place);
        store(emitter, LLVMBuildAdd(emitter->builder, old, lane(emitter, added, i), ""), place);
        olds = send->lanes > 1
                   ? LLVMBuildInsertElement(emitter->builder, olds, old, constant32(emitter, i), "")
                   : old;
    }
    finish_path(send, (LLVMValueRef[MAX_ROWS]){olds});
}

static void emit_block(struct send *send, LLVMBasicBlockRef outside)
{
    struct emitter *emitter = send->emitter;
    const struct access *access = &send->access;
    LLVMValueRef address, rows[MAX_ROWS] = {0};

    if (access->long_addresses) {
        address = lane(emitter, cast(emitter, send->addresses, lanes_type(emitter, 64, 4)), 0);
    } else {
        address =
            access->kind == ACCESS_SCRATCH
                ? constant32(emitter, access->scratch_offset)
                : binary(send, LLVMShl, lane(emitter, send->addresses, 2), access->address_shift);
        if (access_is_stateless(access))
            address = add_parts(send, address,
                                binary(send, LLVMAnd, lane(emitter, send->addresses, 5), ~0x3ffu));
    }
    LLVMValueRef host = locate(send, address, access->block_size, outside);
    for (unsigned row = 0; row < send->row_count; row++) {
        LLVMValueRef place = offset_by(emitter, host, constant32(emitter, 4 * send->lanes * row));
        if (access->writes)
            store(emitter, send->rows[row], place);
        else
            rows[row] = load(emitter, lanes_type(emitter, 32, send->lanes), place);
    }
    finish_path(send, rows);
}

static void emit_outside_window(struct send *send)
{
    struct emitter *emitter = send->emitter;
    LLVMValueRef rows[MAX_ROWS] = {0};
    bool in_memory = emitter->graph->general_in_memory;

    if (!in_memory)
        store(emitter, send->addresses, register_address(emitter, address_region(send).offset));
    for (unsigned row = 0; send->access.data_registers && !in_memory && row < send->row_count;
         row++)
        store(emitter, send->rows[row],
              register_address(emitter, row_region(send, row, true).offset));
    call_send(send, true);
    for (unsigned row = 0; send->access.response_registers && row < send->row_count; row++)
        rows[row] =
            load(emitter, lanes_type(emitter, 8 * access_slot_size(&send->access), send->lanes),
                 register_address(emitter, row_region(send, row, false).offset));
    finish_path(send, rows);
}

static void emit_with_short_cuts(struct send *send)
{
    struct emitter *emitter = send->emitter;
    const struct access *access = &send->access;
    unsigned dwords = access->block_size / 4,
             widest = is_block(send) ? (send->isa->execution_size < 16 ? 8 : 16)
                                     : send->isa->execution_size;
    unsigned available = is_block(send) ? dwords : access->channels;
    send->lanes = available < widest ? available : widest;
    send->row_count = is_block(send) ? dwords / send->lanes : access->element_count;

    struct ir_region region = address_region(send);
    send->addresses = registers_read(emitter, &region, is_block(send) ? 8 : send->lanes, NULL);
    for (unsigned row = 0; access->data_registers && row < send->row_count; row++) {
        region = row_region(send, row, true);
        send->rows[row] = registers_read(emitter, &region, send->lanes, NULL);
    }

    LLVMBasicBlockRef outside = new_block(emitter);
    send->done = new_block(emitter);
    send->enabled = truths_of(emitter, send->channels, send->lanes);
    load_window(send);
    if (is_block(send))
        emit_block(send, outside);
    else if (access->kind == ACCESS_ATOMIC)
        emit_local_additions(send, outside);
    else
        emit_scattered(send, outside);
    go_on_in(emitter, outside);
    emit_outside_window(send);
    go_on_in(emitter, send->done);

    for (unsigned row = 0; access->response_registers && row < send->row_count; row++) {
        send->rows[row] = LLVMBuildPhi(emitter->builder, LLVMTypeOf(send->results[row][0]), "");
        LLVMAddIncoming(send->rows[row], send->results[row], send->paths, send->path_count);
    }
    for (unsigned row = 0; access->response_registers && row < send->row_count; row++) {
        region = row_region(send, row, false);
        registers_write(emitter, &region, send->rows[row],
                        send->isa->predicate && !is_block(send) ? send->channels : NULL, NULL);
    }
}

void emit_send(struct emitter *emitter, LLVMValueRef channels)
{
    const struct flow *flow = emitter->graph->flow;
    struct send send = {.emitter = emitter,
                        .isa = &flow->instructions[emitter->instruction].isa,
                        .channels = channels};
    graph_descriptor(flow, emitter->instruction, &send.descriptor);
    if (!send.isa->send.descriptor_in_register)
        send.access = access_decode(
            gen_desc_get(send.isa->send.extended_descriptor, GEN_EXDESC_SFID), send.descriptor);

    if (LLVMIsNull(channels) && send.access.kind >= ACCESS_SCATTERED)
        return;
    if (has_short_cuts(&send))
        emit_with_short_cuts(&send);
    else
        emit_general(&send);
}
