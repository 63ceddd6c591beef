/*
 * Loads and stores in line. They apply only while all addresses lie in the window that eu_send last
 * left for that send, and are tried in this order: a stretch of adjacent or otherwise close
 * addresses, one address for all lanes, and an address for each.
 */
#include "sim/eu/translator/send.h"

enum {
    MAX_SPLIT_DEPTH = 8,
    MAX_STRETCH = 256
};

/* Addresses as a vector plus a scalar, either of which may be missing. */
struct sum {
    LLVMValueRef vector, scalar;
};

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

void finish_path(struct send *send, LLVMValueRef *rows)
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

void emit_short_cuts(struct send *send, LLVMBasicBlockRef outside)
{
    load_window(send);
    if (is_block(send))
        emit_block(send, outside);
    else if (send->access.kind == ACCESS_ATOMIC)
        emit_local_additions(send, outside);
    else
        emit_scattered(send, outside);
}
