/*
 * Finds the pattern of a send's addresses, so that its loads and stores can be in line.
 * A pattern that the code shows needs no test, and one that it suggests needs one. Otherwise
 * adjacent addresses are tried, then equal, overlapping and nearby ones. The last resort is an
 * address for each lane.
 */
#include "sim/eu/translator/send.h"

#include <string.h>

enum {
    MAX_SPLIT_DEPTH = 8,
    MAX_EXTENT = 1 << 30
};

/* Dwords of a block message's header. */
enum {
    HEADER_OFFSET = 2,
    HEADER_BASE = 5
};

/* Addresses as a vector plus a scalar, either of which may be missing. */
struct sum {
    LLVMValueRef vector, scalar;
};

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

/* ---- Patterns that are tested for ---- */

/* A thread of a narrow group holds several of its rows, and a pattern starts anew with each. */
static unsigned lanes_in_a_row(const struct send *send)
{
    const struct word_pattern *ids = &send->emitter->graph->request.patterns[0];
    for (unsigned run = 4; run < send->lanes && run < ids->words; run *= 2)
        if (ids->offsets[run - 1] == run - 1 && !ids->offsets[run])
            return run;
    return send->lanes;
}

static LLVMValueRef are_equal(struct send *send, LLVMValueRef addresses, LLVMValueRef expected)
{
    return all_enabled_lanes(
        send, LLVMBuildICmp(send->emitter->builder, LLVMIntEQ, addresses, expected, ""));
}

/* Goes on if each enabled lane lies at its offset from the first of its run. */
static void match_runs(struct send *send, LLVMValueRef vector, unsigned run,
                       const uint64_t *offsets, LLVMBasicBlockRef otherwise)
{
    struct emitter *emitter = send->emitter;
    struct affine steps = {LLVMConstNull(LLVMGetElementType(LLVMTypeOf(vector))), send->lanes, {0}};
    int firsts[MAX_SEND_LANES];
    for (unsigned i = 0; i < send->lanes; i++) {
        steps.offsets[i] = offsets[i % run] - offsets[0];
        firsts[i] = (int)(i - i % run);
    }
    LLVMValueRef expected =
        LLVMBuildAdd(emitter->builder, shuffle(emitter, vector, NULL, firsts, send->lanes),
                     affine_value(emitter, &steps), "");
    go_on_if(emitter, are_equal(send, vector, expected), otherwise);
}

/* Goes on with the place of each run's first lane, if `bytes` from there are in the window. */
static void locate_firsts(struct send *send, struct sum sum, unsigned run, unsigned bytes,
                          LLVMValueRef *places, LLVMBasicBlockRef otherwise)
{
    for (unsigned i = 0; i < send->lanes / run; i++) {
        LLVMValueRef first = sum.vector ? lane(send->emitter, sum.vector, i * run) : NULL;
        places[i] = locate(send, add_parts(send, first, sum.scalar), bytes, otherwise);
    }
}

/* Goes on if the enabled lanes of each run are `step` bytes apart, with each run's place. */
static void locate_runs(struct send *send, struct sum sum, unsigned run, unsigned step,
                        LLVMValueRef *places, LLVMBasicBlockRef otherwise)
{
    uint64_t offsets[MAX_SEND_LANES] = {0};
    for (unsigned i = 0; i < run; i++)
        offsets[i] = (uint64_t)i * step;
    if (sum.vector && run > 1)
        match_runs(send, sum.vector, run, offsets, otherwise);
    locate_firsts(send, sum, run, (run - 1) * step + lane_span(send), places, otherwise);
}

static void try_adjacent(struct send *send, struct sum sum, unsigned run)
{
    LLVMBasicBlockRef otherwise = new_block(send->emitter);
    LLVMValueRef places[MAX_SEND_LANES] = {0};
    locate_runs(send, sum, run, lane_span(send), places, otherwise);
    move_runs(send, places, run);
    go_on_in(send->emitter, otherwise);
}

static void try_equal(struct send *send, struct sum sum, unsigned run)
{
    LLVMBasicBlockRef otherwise = new_block(send->emitter);
    LLVMValueRef places[MAX_SEND_LANES] = {0};
    locate_runs(send, sum, run, 0, places, otherwise);
    move_repeated(send, places, run);
    go_on_in(send->emitter, otherwise);
}

/* ---- Patterns that the code shows or suggests ---- */

/* Makes the offsets count from the lowest. Gives the bytes that the lanes span; 0 if too many. */
static unsigned rebase(struct send *send, struct affine *addresses)
{
    unsigned unused = 64 - element_bits(addresses->scalar), extent = 0;
    int64_t lowest = INT64_MAX;
    for (unsigned i = 0; i < send->lanes; i++) {
        int64_t offset = (int64_t)(addresses->offsets[i] << unused) >> unused;
        lowest = offset < lowest ? offset : lowest;
    }
    for (unsigned i = 0; i < send->lanes; i++) {
        uint64_t offset = (addresses->offsets[i] - lowest) << unused >> unused;
        if (offset % send->access.alignment || offset > MAX_EXTENT)
            return 0;
        addresses->offsets[i] = offset;
        extent = offset + lane_span(send) > extent ? offset + lane_span(send) : extent;
    }
    addresses->scalar = with_constant(send->emitter, LLVMAdd, addresses->scalar, lowest);
    return extent;
}

static bool lanes_overlap(const struct send *send, const uint64_t *offsets, unsigned lanes)
{
    for (unsigned i = 0; i < lanes; i++)
        for (unsigned j = 0; j < lanes; j++)
            if (i != j && offsets[i] - offsets[j] < lane_span(send))
                return true;
    return false;
}

static unsigned longest_runs(const struct send *send, const uint64_t *offsets)
{
    unsigned breaks = send->lanes;
    for (unsigned i = 1; i < send->lanes; i++)
        breaks |= offsets[i] == offsets[i - 1] + lane_span(send) ? 0 : i;
    return breaks & -breaks;
}

/* The host's loads come in powers of two, and its stores have masks. */
static unsigned stretch_for(const struct send *send, unsigned extent)
{
    unsigned bytes = 2 * send->access.element_size;
    while (bytes < extent)
        bytes *= 2;
    return bytes;
}

enum coverage {
    UNTRIED,
    TRIED,
    EXACT /* it fails only if an enabled lane is outside the window */
};

static enum coverage try_known(struct send *send, struct affine addresses)
{
    struct emitter *emitter = send->emitter;
    const uint64_t *offsets = addresses.offsets;
    unsigned extent = rebase(send, &addresses), run = longest_runs(send, offsets);
    bool adjacent = run == send->lanes && is_dense(send);
    bool compact = !adjacent && send->lanes > 1 && extent <= MAX_STRETCH &&
                   !(send->access.writes && lanes_overlap(send, offsets, send->lanes));
    if (!extent || !(compact || is_dense(send)))
        return UNTRIED;

    unsigned bytes = stretch_for(send, extent);
    unsigned reach = compact && !send->access.writes ? bytes : extent;
    LLVMBasicBlockRef otherwise = new_block(emitter);
    LLVMValueRef host = locate(send, addresses.scalar, reach, otherwise),
                 places[MAX_SEND_LANES] = {0};
    for (unsigned i = 0; !compact && i < send->lanes / run; i++) {
        places[i] = offset_by(emitter, host, constant32(emitter, offsets[(size_t)i * run]));
        if (run == 1 && send->access.writes)
            places[i] =
                choose(emitter, lane(emitter, send->enabled, i), places[i], spare_bytes(emitter));
    }
    if (adjacent ? extent >= MAX_STRETCH && !send->access.writes : !compact && run == 1)
        prefetch_beyond(send, host, offset_by(emitter, host, constant32(emitter, extent)));
    if (compact)
        move_stretches(send, &(struct stretches){&host, 1, bytes}, offsets);
    else
        move_runs(send, places, run);
    go_on_in(emitter, otherwise);
    return reach == extent && is_all_ones(send->enabled) ? EXACT : TRIED;
}

static enum coverage try_guess(struct send *send, struct sum sum)
{
    struct emitter *emitter = send->emitter;
    struct affine guess = {.lanes = send->lanes};
    if (!guess_offsets(emitter, sum.vector, send->lanes, guess.offsets) ||
        !memcmp(guess.offsets, guess.offsets + 1, (send->lanes - 1) * sizeof *guess.offsets))
        return UNTRIED;

    LLVMBasicBlockRef otherwise = new_block(emitter);
    guess.scalar = lane(emitter, sum.vector, 0);
    expect(emitter, are_equal(send, sum.vector, affine_value(emitter, &guess)), otherwise);
    guess.scalar = add_parts(send, guess.scalar, sum.scalar);
    enum coverage coverage = try_known(send, guess);
    LLVMBuildBr(emitter->builder, otherwise);
    go_on_in(emitter, otherwise);
    return coverage == UNTRIED ? UNTRIED : TRIED;
}

/* The bytes that each `run` lanes are likely to span, and their pattern. 0 if that is unknown. */
static unsigned guess_extent(struct send *send, struct sum sum, unsigned run, struct affine *guess)
{
    *guess = (struct affine){sum.scalar ? sum.scalar
                                        : LLVMConstNull(LLVMGetElementType(LLVMTypeOf(sum.vector))),
                             send->lanes,
                             {0}};
    return guess_offsets(send->emitter, sum.vector, run, guess->offsets) ? rebase(send, guess) : 0;
}

/* Each `run` lanes may have these offsets, which span `extent` bytes from the sum's scalar. */
static void try_stretches(struct send *send, struct sum sum, unsigned run, const uint64_t *offsets,
                          unsigned extent)
{
    LLVMValueRef hosts[MAX_SEND_LANES] = {0};
    struct stretches stretches = {hosts, send->lanes / run, stretch_for(send, extent)};
    LLVMBasicBlockRef otherwise = new_block(send->emitter);
    match_runs(send, sum.vector, run, offsets, otherwise);
    locate_firsts(send, sum, run, send->access.writes ? extent : stretches.bytes, hosts, otherwise);
    move_stretches(send, &stretches, offsets);
    go_on_in(send->emitter, otherwise);
}

/* Rows that lie apart, each with a pattern that is neither adjacent nor equal: a stencil's, say. */
static enum coverage try_rows(struct send *send, struct sum sum)
{
    struct affine whole, row;
    unsigned run = lanes_in_a_row(send), extent = guess_extent(send, sum, run, &row);
    if (!extent || extent > MAX_STRETCH) {
        send->emitter->crosses_rows |= send->access.surface != GEN_SURFACE_LOCAL;
        return UNTRIED;
    }
    unsigned whole_extent = guess_extent(send, sum, send->lanes, &whole);
    if (run == send->lanes || send->lanes / run * stretch_for(send, extent) > MAX_STRETCH ||
        (whole_extent && whole_extent <= MAX_STRETCH) || extent == lane_span(send) ||
        (is_dense(send) && longest_runs(send, row.offsets) == run) ||
        (send->access.writes && lanes_overlap(send, row.offsets, run)))
        return UNTRIED;
    try_stretches(send, (struct sum){sum.vector, row.scalar}, run, row.offsets, extent);
    return TRIED;
}

/* Each lane may read a few dwords from its own onward, as when it needs its neighbours' too. */
static void try_overlapping(struct send *send, struct sum sum)
{
    unsigned run = lanes_in_a_row(send);
    uint64_t offsets[MAX_SEND_LANES] = {0};
    if (send->row_count == 1 || send->access.element_size != 4 || is_looked_up(sum.vector))
        return;
    for (unsigned i = 0; i < send->lanes; i++)
        offsets[i] = UINT64_C(4) * (i % run);
    try_stretches(send, sum, run, offsets, 4 * (run - 1) + lane_span(send));
}

/* ---- The choice ---- */

static LLVMValueRef byte_addresses(struct send *send)
{
    unsigned shift = send->access.address_shift;
    return shift ? with_constant(send->emitter, LLVMShl, send->addresses, shift) : send->addresses;
}

static LLVMValueRef host_of_lane(struct send *send, LLVMValueRef offsets, unsigned index)
{
    struct emitter *emitter = send->emitter;
    return offset_by(emitter, send->host,
                     resize(emitter, lane(emitter, offsets, index), 64, false));
}

static void emit_each_lane(struct send *send, LLVMBasicBlockRef outside)
{
    unsigned last = send->lanes - 1;
    if (send->access.long_addresses) {
        LLVMValueRef hosts = locate_in_views(send, send->addresses, outside);
        prefetch_beyond(send, lane(send->emitter, hosts, 0), lane(send->emitter, hosts, last));
        move_at_pointers(send, hosts);
    } else {
        LLVMValueRef offsets = locate_each(send, byte_addresses(send), outside);
        try_broken_rows(send, offsets);
        prefetch_beyond(send, host_of_lane(send, offsets, 0), host_of_lane(send, offsets, last));
        move_scattered(send, offsets);
    }
}

static void emit_scattered(struct send *send, LLVMBasicBlockRef outside)
{
    struct sum sum = split_sum(send, byte_addresses(send), MAX_SPLIT_DEPTH);
    struct affine known = {byte_addresses(send), 1, {0}};
    enum coverage coverage = UNTRIED;

    if (!sum.vector && !send->access.writes) {
        try_equal(send, sum, send->lanes);
        coverage = EXACT;
    } else if (sum.vector && try_rows(send, sum) == TRIED) {
        coverage = TRIED;
    } else if (send->lanes == 1 || affine_of(known.scalar, &known)) {
        coverage = try_known(send, known);
    } else if (sum.vector) {
        coverage = try_guess(send, sum);
    }
    bool may_have_pattern = coverage == UNTRIED && sum.vector;
    if (may_have_pattern && is_dense(send))
        try_adjacent(send, sum, lanes_in_a_row(send));
    if (may_have_pattern && !send->access.writes) {
        try_equal(send, sum, lanes_in_a_row(send));
        try_overlapping(send, sum);
        try_nearby(send, byte_addresses(send));
    }

    /* Made anew, the vector is computed only on the paths that need it. */
    if (affine_of(send->addresses, &known))
        send->addresses = affine_value(send->emitter, &known);
    if (send->lanes == 1 || (coverage == EXACT && !send->access.long_addresses))
        LLVMBuildBr(send->emitter->builder, outside);
    else
        emit_each_lane(send, outside);
}

static LLVMValueRef block_address(struct send *send)
{
    struct emitter *emitter = send->emitter;
    const struct access *access = &send->access;
    if (access->long_addresses)
        return lane(emitter, cast(emitter, send->addresses, lanes_type(emitter, 64, 4)), 0);

    LLVMValueRef address =
        access->kind == ACCESS_SCRATCH
            ? constant32(emitter, access->scratch_offset)
            : with_constant(emitter, LLVMShl, lane(emitter, send->addresses, HEADER_OFFSET),
                            access->address_shift);
    if (!access_is_stateless(access))
        return address;
    return add_parts(
        send, address,
        with_constant(emitter, LLVMAnd, lane(emitter, send->addresses, HEADER_BASE), ~0x3ffu));
}

/* The block of a spill, if it is sure to lie in the thread's own scratch. Otherwise NULL. */
static LLVMValueRef locate_spill(struct send *send)
{
    struct emitter *emitter = send->emitter;
    const struct graph *graph = emitter->graph;
    const struct access *access = &send->access;
    if (!flow_is_spill(graph->flow, send->isa) || graph->general_in_memory ||
        graph_touches(graph->ever_written, 4 * HEADER_BASE, 4) ||
        access->scratch_offset + access->block_size > graph->request.scratch_bytes)
        return NULL;
    LLVMValueRef field =
        offset_by(emitter, emitter->seat, constant32(emitter, offsetof(struct eu_thread, scratch)));
    return offset_by(emitter, load_constant(emitter, emitter->pointer, field),
                     constant32(emitter, access->scratch_offset));
}

void emit_short_cuts(struct send *send, LLVMBasicBlockRef outside)
{
    LLVMValueRef spill = locate_spill(send);
    if (spill) {
        move_block(send, spill);
        return;
    }
    load_window(send);
    if (is_block(send))
        move_block(send, locate(send, block_address(send), send->access.block_size, outside));
    else if (send->access.kind == ACCESS_ATOMIC)
        add_scattered(send, locate_each(send, send->addresses, outside));
    else
        emit_scattered(send, outside);
}
