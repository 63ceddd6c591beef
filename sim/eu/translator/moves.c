/* Moves a send's rows to or from host memory, in the widest accesses that its addresses allow. */
#include "sim/eu/translator/send.h"

#include <string.h>

enum {
    MAX_ELEMENTS = MAX_SEND_LANES * MAX_ROWS
};

static LLVMTypeRef elements_type(struct send *send, unsigned count)
{
    return lanes_type(send->emitter, 8 * send->access.element_size, count);
}

static bool has_even_rows(const struct send *send)
{
    return send->lanes > 1 && !(send->row_count & (send->row_count - 1));
}

/*
 * Splits vectors, taken end to end, into their even and their odd elements, or undoes that. Once
 * for each doubling of the rows, this transposes them in the fewest of the host's shuffles.
 */
static void riffle(struct send *send, LLVMValueRef *vectors, bool splits)
{
    unsigned half = send->row_count / 2;
    LLVMValueRef before[MAX_ROWS];
    int picks[MAX_SEND_LANES];
    memcpy(before, vectors, sizeof before);
    for (size_t part = 0; part < 2; part++) {
        for (unsigned i = 0; i < send->lanes; i++)
            picks[i] =
                (int)(splits ? 2 * i + part : i % 2 * send->lanes + (part * send->lanes + i) / 2);
        for (size_t i = 0; i < half; i++)
            vectors[splits ? part * half + i : 2 * i + part] =
                shuffle(send->emitter, before[splits ? 2 * i : i],
                        before[splits ? 2 * i + 1 : half + i], picks, send->lanes);
    }
}

static LLVMValueRef join_all(struct emitter *emitter, LLVMValueRef *parts, unsigned count)
{
    for (unsigned step = 1; step < count; step *= 2)
        for (unsigned i = 0; i < count; i += 2 * step)
            parts[i] = join(emitter, parts[i], parts[i + step]);
    return parts[0];
}

/* The elements of the first lane, then those of the second, and so on. */
static LLVMValueRef interleave_rows(struct send *send)
{
    unsigned total = send->lanes * send->row_count;
    int picks[MAX_ELEMENTS], blend[MAX_ELEMENTS];
    LLVMValueRef whole = NULL, rows[MAX_ROWS] = {0};
    for (unsigned row = 0; row < send->row_count; row++)
        rows[row] = send->rows[row];
    if (has_even_rows(send)) {
        for (unsigned done = 1; done < send->row_count; done *= 2)
            riffle(send, rows, false);
        return join_all(send->emitter, rows, send->row_count);
    }
    for (unsigned row = 0; row < send->row_count; row++) {
        for (unsigned i = 0; i < total; i++) {
            picks[i] = i % send->row_count == row ? (int)(i / send->row_count) : -1;
            blend[i] = picks[i] < 0 ? i : total + i;
        }
        LLVMValueRef spread = shuffle(send->emitter, rows[row], NULL, picks, total);
        whole = whole ? shuffle(send->emitter, whole, spread, blend, total) : spread;
    }
    return whole;
}

/* `owners` has the lane of each of the data's elements, or `lanes` for one that is not stored. */
static void store_enabled(struct send *send, LLVMValueRef data, LLVMValueRef host,
                          const int *owners)
{
    struct emitter *emitter = send->emitter;
    LLVMValueRef mask = shuffle(emitter, send->enabled, LLVMConstNull(LLVMTypeOf(send->enabled)),
                                owners, lanes_of(data));
    store_masked(emitter, data, host, mask);
}

/* Reading the elements of disabled lanes does no harm. */
static void read_stretches(struct send *send, const struct stretches *stretches,
                           const uint64_t *offsets, unsigned piece)
{
    struct emitter *emitter = send->emitter;
    const struct access *access = &send->access;
    unsigned pieces = access->element_size / piece;
    LLVMValueRef parts[MAX_SEND_LANES] = {0};
    for (unsigned i = 0; i < stretches->count; i++)
        parts[i] = load(emitter, lanes_type(emitter, 8 * piece, stretches->bytes / piece),
                        stretches->hosts[i]);
    LLVMValueRef whole = join_all(emitter, parts, stretches->count);
    LLVMValueRef rows[MAX_ROWS] = {0};
    int picks[MAX_SEND_LANES * 8];

    for (unsigned row = 0; row < send->row_count; row++) {
        for (unsigned i = 0; i < send->lanes * pieces; i++)
            picks[i] =
                (int)((offsets[i / pieces] + access->element_offsets[row]) / piece + i % pieces);
        rows[row] = cast(emitter, shuffle(emitter, whole, NULL, picks, send->lanes * pieces),
                         elements_type(send, send->lanes));
    }
    finish_path(send, rows);
}

static void write_stretches(struct send *send, const struct stretches *stretches,
                            const uint64_t *offsets, unsigned piece)
{
    struct emitter *emitter = send->emitter;
    const struct access *access = &send->access;
    unsigned pieces = access->element_size / piece, per_lane = send->row_count * pieces;
    size_t length = stretches->bytes / piece;
    int picks[MAX_STRETCH], owners[MAX_STRETCH];

    for (unsigned i = 0; i < MAX_STRETCH; i++) {
        picks[i] = -1;
        owners[i] = (int)send->lanes;
    }
    for (unsigned i = 0; i < send->lanes * per_lane; i++) {
        unsigned row = i % per_lane / pieces;
        size_t place = (offsets[i / per_lane] + access->element_offsets[row]) / piece + i % pieces;
        picks[place] = (int)i;
        owners[place] = (int)(i / per_lane);
    }
    LLVMValueRef whole = cast(emitter, interleave_rows(send),
                              lanes_type(emitter, 8 * piece, send->lanes * per_lane));
    for (unsigned i = 0; i < stretches->count; i++)
        store_enabled(send, shuffle(emitter, whole, NULL, picks + i * length, length),
                      stretches->hosts[i], owners + i * length);
    finish_path(send, NULL);
}

void move_stretches(struct send *send, const struct stretches *stretches, const uint64_t *offsets)
{
    uint64_t end_to_end[MAX_SEND_LANES] = {0};
    unsigned piece = send->access.element_size;
    for (unsigned i = 0; i < send->lanes; i++) {
        end_to_end[i] =
            offsets[i] + (uint64_t)(i * stretches->count / send->lanes) * stretches->bytes;
        while (offsets[i] % piece)
            piece /= 2;
    }
    (send->access.writes ? write_stretches : read_stretches)(send, stretches, end_to_end, piece);
}

static void read_runs(struct send *send, LLVMValueRef *places, unsigned run)
{
    LLVMValueRef parts[MAX_SEND_LANES] = {0}, rows[MAX_ROWS] = {0};
    int picks[MAX_SEND_LANES];
    for (unsigned i = 0; i < send->lanes / run; i++)
        parts[i] = load(send->emitter, elements_type(send, run * send->row_count), places[i]);
    LLVMValueRef whole = join_all(send->emitter, parts, send->lanes / run);

    for (unsigned row = 0; row < send->row_count; row++) {
        for (unsigned i = 0; i < send->lanes; i++)
            picks[i] =
                (int)(has_even_rows(send) ? row * send->lanes + i : i * send->row_count + row);
        rows[row] = cast(send->emitter, shuffle(send->emitter, whole, NULL, picks, send->lanes),
                         elements_type(send, send->lanes));
    }
    for (unsigned done = 1; has_even_rows(send) && done < send->row_count; done *= 2)
        riffle(send, rows, true);
    finish_path(send, rows);
}

static void write_runs(struct send *send, LLVMValueRef *places, unsigned run)
{
    LLVMValueRef whole = interleave_rows(send);
    unsigned count = run * send->row_count;
    int owners[MAX_ELEMENTS];

    if (run == send->lanes)
        try_streaming(send, whole, places[0]);
    for (unsigned i = 0; i < send->lanes / run; i++) {
        LLVMValueRef data = slice(send->emitter, whole, i * count, count);
        for (unsigned j = 0; j < count; j++)
            owners[j] = (int)(i * run + j / send->row_count);
        if (run == 1)
            store(send->emitter, data, places[i]);
        else
            store_enabled(send, data, places[i], owners);
    }
    finish_path(send, NULL);
}

void move_runs(struct send *send, LLVMValueRef *places, unsigned run)
{
    (send->access.writes ? write_runs : read_runs)(send, places, run);
}

void move_repeated(struct send *send, LLVMValueRef *places, unsigned run)
{
    struct emitter *emitter = send->emitter;
    LLVMValueRef parts[MAX_SEND_LANES] = {0}, rows[MAX_ROWS] = {0};
    for (unsigned row = 0; row < send->row_count; row++) {
        LLVMValueRef offset = constant32(emitter, send->access.element_offsets[row]);
        for (unsigned i = 0; i < send->lanes / run; i++)
            parts[i] = splat(
                emitter,
                load(emitter, elements_type(send, 1), offset_by(emitter, places[i], offset)), run);
        rows[row] = join_all(emitter, parts, send->lanes / run);
    }
    finish_path(send, rows);
}

/* Disabled lanes get the spare bytes. Going through memory is quicker than extracting each. */
static void find_places(struct send *send, LLVMValueRef pointers, LLVMValueRef *places)
{
    struct emitter *emitter = send->emitter;
    LLVMValueRef spare = spare_bytes(emitter),
                 list = offset_by(emitter, spare, constant32(emitter, SPARE_BYTES / 2));
    store(emitter, choose(emitter, send->enabled, pointers, splat(emitter, spare, send->lanes)),
          list);
    for (unsigned i = 0; i < send->lanes; i++) {
        places[i] =
            load(emitter, emitter->pointer, offset_by(emitter, list, constant32(emitter, 8 * i)));
        LLVMSetVolatile(places[i], true);
    }
}

/* The host's gathers take 32-bit offsets as signed. */
static LLVMValueRef pointers_at(struct send *send, LLVMValueRef offsets)
{
    struct emitter *emitter = send->emitter;
    return offset_by(emitter, offset_by(emitter, send->host, constant_like(send->size, 1u << 31)),
                     with_constant(emitter, LLVMXor, offsets, 1u << 31));
}

static LLVMValueRef gather(struct send *send, LLVMValueRef pointers)
{
    struct emitter *emitter = send->emitter;
    LLVMTypeRef type = lanes_type(emitter, 8 * access_slot_size(&send->access), send->lanes);
    return intrinsic(emitter, "llvm.masked.gather",
                     (LLVMTypeRef[]){type, LLVMTypeOf(pointers), NULL},
                     (LLVMValueRef[]){pointers, constant32(emitter, 1), send->enabled,
                                      LLVMConstNull(type), NULL});
}

void move_at_pointers(struct send *send, LLVMValueRef pointers)
{
    struct emitter *emitter = send->emitter;
    LLVMValueRef places[MAX_SEND_LANES] = {0}, rows[MAX_ROWS] = {0};

    /* One access for all of a lane's elements beats a gather or a scatter for each. */
    if (is_dense(send) && (send->row_count > 1 || send->access.element_size < 4)) {
        find_places(send, pointers, places);
        move_runs(send, places, 1);
        return;
    }
    for (unsigned row = 0; row < send->row_count; row++) {
        unsigned offset = send->access.element_offsets[row];
        LLVMValueRef elements =
            offset ? offset_by(emitter, pointers, constant32(emitter, offset)) : pointers;
        if (send->access.writes)
            intrinsic(emitter, "llvm.masked.scatter",
                      (LLVMTypeRef[]){elements_type(send, send->lanes), LLVMTypeOf(elements), NULL},
                      (LLVMValueRef[]){send->rows[row], elements, constant32(emitter, 1),
                                       send->enabled, NULL});
        else
            rows[row] = gather(send, elements);
    }
    finish_path(send, rows);
}

/* Narrow elements are gathered as dwords, of which the last must end with the window. */
void move_scattered(struct send *send, LLVMValueRef offsets)
{
    struct emitter *emitter = send->emitter;
    if (send->access.writes || send->access.element_size >= 4) {
        move_at_pointers(send, pointers_at(send, offsets));
        return;
    }
    LLVMValueRef last = with_constant(emitter, LLVMSub, send->size, 4);
    last = resize(emitter, least(emitter, last, constant_like(last, UINT32_MAX)), 32, false);
    LLVMValueRef starts = least(emitter, offsets, splat(emitter, last, send->lanes));
    LLVMValueRef skipped = LLVMBuildSub(emitter->builder, offsets, starts, "");
    LLVMValueRef shifts =
        with_constant(emitter, LLVMAnd, with_constant(emitter, LLVMShl, skipped, 3), 31);
    finish_path(send, (LLVMValueRef[MAX_ROWS]){LLVMBuildLShr(
                          emitter->builder, gather(send, pointers_at(send, starts)), shifts, "")});
}

/* No other host thread sees local memory. */
void add_scattered(struct send *send, LLVMValueRef offsets)
{
    struct emitter *emitter = send->emitter;
    unsigned operation = send->access.operation;
    LLVMValueRef places[MAX_SEND_LANES] = {0}, olds[MAX_SEND_LANES] = {0};
    LLVMValueRef added =
        operation == GEN_ATOMIC_ADD
            ? send->rows[0]
            : constant_like(offsets, operation == GEN_ATOMIC_INCREMENT ? 1 : UINT64_MAX);

    find_places(send, pointers_at(send, offsets), places);
    for (unsigned i = 0; i < send->lanes; i++) {
        olds[i] = load(emitter, emitter->i32, places[i]);
        store(emitter, LLVMBuildAdd(emitter->builder, olds[i], lane(emitter, added, i), ""),
              places[i]);
    }
    finish_path(send, (LLVMValueRef[MAX_ROWS]){join_all(emitter, olds, send->lanes)});
}

void move_block(struct send *send, LLVMValueRef host)
{
    struct emitter *emitter = send->emitter;
    LLVMValueRef rows[MAX_ROWS] = {0};
    for (unsigned row = 0; row < send->row_count; row++) {
        LLVMValueRef place = offset_by(emitter, host, constant32(emitter, 4 * send->lanes * row));
        if (send->access.writes)
            store(emitter, send->rows[row], place);
        else
            rows[row] = load(emitter, lanes_type(emitter, 32, send->lanes), place);
    }
    finish_path(send, rows);
}
