/* Builds the lanes of a read from the values that hold its bytes, with as few shuffles as it takes.
 */
#include "sim/eu/translator/pieces.h"

LLVMTypeRef type_of(struct emitter *emitter, struct range range)
{
    return lanes_type(emitter, 8 * range.element, range.size / range.element);
}

unsigned bytes_of(LLVMValueRef value)
{
    return lanes_of(value) * element_bits(value) / 8;
}

static bool moves_whole(const struct source *sources, unsigned count, unsigned piece)
{
    for (unsigned i = 0; i < count; i++) {
        const struct source *first = &sources[i - i % piece];
        if (sources[i].value != first->value || sources[i].byte != first->byte + i % piece ||
            first->byte % piece || bytes_of(first->value) % piece)
            return false;
    }
    return true;
}

static LLVMValueRef in_pieces(struct emitter *emitter, LLVMValueRef value, unsigned piece)
{
    return cast(emitter, value, lanes_type(emitter, 8 * piece, bytes_of(value) / piece));
}

/* The same bytes of each lane of one value are a shift away, which folds better than a shuffle. */
static LLVMValueRef part_of_lanes(struct emitter *emitter, const struct source *sources,
                                  unsigned size, unsigned lanes)
{
    LLVMValueRef value = sources[0].value;
    unsigned stride = element_bits(value) / 8, first = sources[0].byte;
    if (lanes_of(value) != lanes || size >= stride || first + size > stride)
        return NULL;
    for (unsigned i = 0; i < size * lanes; i++)
        if (sources[i].value != value || sources[i].byte != first + i / size * stride + i % size)
            return NULL;
    return resize(emitter,
                  first ? with_constant(emitter, LLVMLShr, value, UINT64_C(8) * first) : value,
                  8 * size, false);
}

/* One integer, as the halves of a flag register make. Vector registers would be a long way round.
 */
static LLVMValueRef join_scalars(struct emitter *emitter, const struct source *sources,
                                 unsigned size, unsigned piece)
{
    LLVMValueRef whole = LLVMConstNull(lanes_type(emitter, 8 * size, 1));
    for (unsigned byte = 0; byte < size; byte += piece) {
        LLVMValueRef part = lane(emitter, in_pieces(emitter, sources[byte].value, piece),
                                 sources[byte].byte / piece);
        part = with_constant(emitter, LLVMShl, resize(emitter, part, 8 * size, false), 8 * byte);
        whole = LLVMBuildOr(emitter->builder, whole, part, "");
    }
    return whole;
}

/* Lanes of `size` bytes, from a source for each byte. */
LLVMValueRef compose(struct emitter *emitter, struct source *sources, unsigned size, unsigned lanes)
{
    bool uniform = true;
    for (unsigned i = size; i < size * lanes; i++)
        uniform &= sources[i].value == sources[i % size].value &&
                   sources[i].byte == sources[i % size].byte;
    if (uniform && lanes > 1)
        return splat(emitter, compose(emitter, sources, size, 1), lanes);

    LLVMValueRef part = part_of_lanes(emitter, sources, size, lanes);
    if (part)
        return part;

    unsigned piece = size;
    while (!moves_whole(sources, size * lanes, piece))
        piece /= 2;
    unsigned count = size * lanes / piece;
    if (count == 1)
        return lane(emitter, in_pieces(emitter, sources[0].value, piece), sources[0].byte / piece);

    if (lanes == 1)
        return join_scalars(emitter, sources, size, piece);

    LLVMValueRef result = NULL;
    int picks[MAX_BYTES], blend[MAX_BYTES];
    for (unsigned first = 0; first < count; first++) {
        LLVMValueRef value = sources[first * piece].value;
        if (!value)
            continue;
        for (unsigned i = 0; i < count; i++) {
            bool taken = sources[i * piece].value == value;
            picks[i] = taken ? (int)(sources[i * piece].byte / piece) : -1;
            blend[i] = taken ? count + i : i;
            if (taken)
                sources[i * piece].value = NULL;
        }
        value = in_pieces(emitter, value, piece);
        LLVMValueRef affine = affine_pick(emitter, value, picks, count);
        value = affine ? affine : shuffle(emitter, value, NULL, picks, count);
        result = result ? shuffle(emitter, result, value, blend, count) : value;
    }
    return cast(emitter, result, lanes_type(emitter, 8 * size, lanes));
}

uint32_t byte_offset(const struct ir_region *region, unsigned byte)
{
    return region->offset + region->places[byte / region->size] + byte % region->size;
}

/* A range of a convenient size that holds the bytes which have no source yet; empty if none. */
struct range missing_range(const struct ir_region *region, unsigned lanes,
                           const struct source *sources)
{
    uint32_t low = UINT32_MAX, high = 0;
    for (unsigned i = 0; i < lanes * region->size; i++) {
        uint32_t offset = byte_offset(region, i);
        low = !sources[i].value && offset < low ? offset : low;
        high = !sources[i].value && offset >= high ? offset + 1 : high;
    }
    if (!high)
        return (struct range){0};
    unsigned size = 1;
    while (size < high - low)
        size *= 2;
    uint32_t aligned = low - low % (size < GEN_REGISTER_BYTES ? size : GEN_REGISTER_BYTES);
    unsigned element = size <= 4 ? size : size / region->size > 32 ? 8 : region->size;
    return (struct range){aligned + size >= high ? aligned : low, size, element};
}

void take_missing(const struct ir_region *region, unsigned lanes, struct source *sources,
                  struct range range, LLVMValueRef value)
{
    for (unsigned i = 0; i < lanes * region->size; i++)
        if (!sources[i].value)
            sources[i] = (struct source){value, byte_offset(region, i) - range.offset};
}
