/* Loads, stores, atomics and block accesses, cut into what one message moves: a byte, a word or up
 * to four dwords per lane.
 *
 * Private memory has the lanes' dwords interleaved, so that lanes which use the same offset share
 * cache lines in scratch, or form one region in the registers. */
#include "compiler/backend/import/import.h"

#include "compiler/backend/intrinsics.h"

#define MAX_DWORDS 16
#define MESSAGE_DWORDS 4
#define BLOCK_BYTES 128

struct place {
    struct imported address;
    enum ir_space space;
    unsigned surface, alignment;
    bool invariant, is_volatile;
};

static struct place find_place(struct importer *importer, unsigned operand, unsigned alignment)
{
    LLVMValueRef pointer = LLVMGetOperand(importer->instruction, operand);
    unsigned space = LLVMGetPointerAddressSpace(LLVMTypeOf(pointer));
    struct place place = {.alignment = alignment, .invariant = space == GEN_SPACE_CONSTANT};
    if (space >= GEN_SPACE_SURFACE)
        place.surface = space - GEN_SPACE_SURFACE;
    else if (space == GEN_SPACE_GLOBAL || space == GEN_SPACE_CONSTANT)
        place.space = IR_SPACE_GLOBAL;
    else if (space == GEN_SPACE_LOCAL || space == GEN_SPACE_PRIVATE)
        place.space = space == GEN_SPACE_LOCAL ? IR_SPACE_LOCAL : IR_SPACE_PRIVATE;
    else
        import_refuse(importer, "this address space");
    place.address = import_value(importer, pointer);
    return place;
}

static struct ir_operand lane_offset(struct ir_builder *builder, enum ir_type type)
{
    struct ir_operand lane = ir_convert(builder, type, ir_leaf(builder, IR_LANE_ID, IR_U16, 0));
    return ir_shift(builder, IR_SHIFT_LEFT, lane, 2);
}

/* In registers, the address is that of lane 0's bytes. */
static struct ir_operand private_address(struct importer *importer, const struct place *place,
                                         unsigned offset)
{
    struct ir_builder *builder = &importer->builder;
    unsigned width = importer->function->simd_width;
    importer->function->depends_on_width = true;
    struct ir_operand base = ir_u32(0), start = place->address.low;
    if (!importer->function->private_register_bytes) {
        base = lane_offset(builder, IR_U32);
        base = ir_binary(builder, IR_ADD, base, ir_leaf(builder, IR_PRIVATE_BASE, IR_U32, 0));
    }
    if (place->alignment >= 4) {
        start = ir_shift(builder, IR_SHIFT_LEFT, start, log2_of(width));
    } else { /* each whole dword before it is followed by the other lanes' */
        struct ir_operand dwords = ir_shift(builder, IR_SHIFT_RIGHT, start, 2);
        start = ir_binary(builder, IR_ADD, start,
                          ir_binary(builder, IR_MULTIPLY, dwords, ir_u32(4 * (width - 1))));
    }
    base = ir_binary(builder, IR_ADD, base, start);
    return offset ? ir_binary(builder, IR_ADD, base, ir_u32(offset * width)) : base;
}

static struct ir_operand address_at(struct importer *importer, const struct place *place,
                                    struct ir_operand offset)
{
    struct ir_builder *builder = &importer->builder;
    if (place->space == IR_SPACE_PRIVATE)
        return private_address(importer, place, offset.bits);
    struct imported address = place->address;
    if (ir_is_constant(offset, 0))
        return place->space == IR_SPACE_GLOBAL ? import_pack(builder, IR_U64, address)
                                               : address.low;
    return place->space == IR_SPACE_GLOBAL
               ? import_pack(builder, IR_U64, import_wide_offset(builder, address, offset))
               : ir_binary(builder, IR_ADD, address.low, offset);
}

static struct ir_instruction *emit_access(struct importer *importer, enum ir_opcode opcode,
                                          enum ir_type type, const struct place *place,
                                          struct ir_operand offset, unsigned count,
                                          const struct ir_operand *data)
{
    struct ir_operand sources[1 + MAX_DWORDS] = {address_at(importer, place, offset)};
    unsigned first = 1;
    if (place->space == IR_SPACE_PRIVATE && importer->function->private_register_bytes) {
        opcode = opcode == IR_LOAD ? IR_PRIVATE_READ : IR_PRIVATE_WRITE;
        sources[first++] = lane_offset(&importer->builder, IR_U16);
    }
    for (unsigned i = 0; i < count; i++)
        sources[first + i] = data[i];
    struct ir_instruction *message =
        ir_create(&importer->builder, opcode, type, first + count, sources);
    message->space = place->space;
    message->surface = place->surface;
    message->alignment = MIN(place->alignment, 4);
    message->invariant = place->invariant;
    message->is_volatile = place->is_volatile;
    return message;
}

/* How a value travels: `count` pieces of `piece`, at most `run` in a message. */
struct shape {
    enum ir_type type, piece;
    unsigned elements, count, run;
};

static struct shape find_shape(struct importer *importer, LLVMTypeRef type, struct place *place)
{
    struct shape shape = {.type = import_type(importer, type),
                          .elements = import_element_count(type)};
    unsigned size = ir_size(shape.type);
    shape.piece = ir_integer_type(MIN(size, 4), false);
    shape.count = shape.elements * size / ir_size(shape.piece);
    bool is_private = place->space == IR_SPACE_PRIVATE;
    shape.run = is_private || size < 4 || place->alignment < 4 ? 1 : MESSAGE_DWORDS;
    if (shape.type == IR_BOOL || shape.count > MAX_DWORDS ||
        (is_private && (place->alignment < MIN(size, 4) || (size < 4 && shape.count > 1))))
        import_refuse(importer, "an access of this type and alignment");
    place->is_volatile = LLVMGetVolatile(importer->instruction) ||
                         LLVMGetOrdering(importer->instruction) != LLVMAtomicOrderingNotAtomic;
    return shape;
}

struct imported import_load(struct importer *importer)
{
    LLVMValueRef load = importer->instruction;
    struct place place = find_place(importer, 0, LLVMGetAlignment(load));
    struct shape shape = find_shape(importer, LLVMTypeOf(load), &place);
    place.invariant |= LLVMGetMetadata(load, importer->invariant_kind) != NULL;
    struct ir_operand pieces[MAX_DWORDS];
    for (unsigned i = 0; i < shape.count; i += shape.run) {
        struct ir_instruction *message = emit_access(importer, IR_LOAD, shape.piece, &place,
                                                     ir_u32(i * ir_size(shape.piece)), 0, NULL);
        message->components = MIN(shape.run, shape.count - i);
        for (unsigned j = 0; j < message->components; j++)
            pieces[i + j] = ir_component(message, j);
    }
    struct imported *elements = ALLOCATE(importer->context, struct imported, shape.elements);
    for (unsigned i = 0; i < shape.elements; i++) {
        elements[i] = ir_size(shape.type) == 8
                          ? import_bit_cast(importer, shape.type, IR_U64,
                                            import_halves(pieces[2 * i], pieces[2 * i + 1]))
                          : import_scalar(ir_view(pieces[i], shape.type, 0));
    }
    bool is_vector = LLVMGetTypeKind(LLVMTypeOf(load)) == LLVMVectorTypeKind;
    return is_vector ? (struct imported){.elements = elements} : elements[0];
}

void import_store(struct importer *importer)
{
    LLVMValueRef store = importer->instruction;
    struct place place = find_place(importer, 1, LLVMGetAlignment(store));
    struct shape shape = find_shape(importer, LLVMTypeOf(LLVMGetOperand(store, 0)), &place);
    struct imported value = import_operand(importer, 0);
    struct ir_operand pieces[MAX_DWORDS];
    for (unsigned i = 0; i < shape.elements; i++) {
        struct imported element = value.elements ? value.elements[i] : value;
        if (ir_size(shape.type) == 8) {
            element = import_bit_cast(importer, IR_U64, shape.type, element);
            pieces[2 * i] = element.low;
            pieces[2 * i + 1] = element.high;
        } else {
            pieces[i] = ir_view(element.low, shape.piece, 0);
        }
    }
    for (unsigned i = 0; i < shape.count; i += shape.run)
        emit_access(importer, IR_STORE, IR_VOID, &place, ir_u32(i * ir_size(shape.piece)),
                    MIN(shape.run, shape.count - i), pieces + i);
}

static enum ir_atomic atomic_operation(struct importer *importer)
{
    static const struct {
        LLVMAtomicRMWBinOp from;
        enum ir_atomic to;
    } operations[] = {
        {LLVMAtomicRMWBinOpXchg, IR_ATOMIC_EXCHANGE},
        {LLVMAtomicRMWBinOpAdd, IR_ATOMIC_ADD},
        {LLVMAtomicRMWBinOpSub, IR_ATOMIC_SUBTRACT},
        {LLVMAtomicRMWBinOpAnd, IR_ATOMIC_AND},
        {LLVMAtomicRMWBinOpOr, IR_ATOMIC_OR},
        {LLVMAtomicRMWBinOpXor, IR_ATOMIC_XOR},
        {LLVMAtomicRMWBinOpMin, IR_ATOMIC_SIGNED_MINIMUM},
        {LLVMAtomicRMWBinOpMax, IR_ATOMIC_SIGNED_MAXIMUM},
        {LLVMAtomicRMWBinOpUMin, IR_ATOMIC_UNSIGNED_MINIMUM},
        {LLVMAtomicRMWBinOpUMax, IR_ATOMIC_UNSIGNED_MAXIMUM},
    };
    if (LLVMIsAAtomicCmpXchgInst(importer->instruction))
        return IR_ATOMIC_COMPARE_EXCHANGE;
    for (size_t i = 0; i < sizeof operations / sizeof *operations; i++) {
        if (operations[i].from == LLVMGetAtomicRMWBinOp(importer->instruction))
            return operations[i].to;
    }
    import_refuse(importer, "this atomic operation");
}

struct imported import_atomic(struct importer *importer)
{
    enum ir_atomic operation = atomic_operation(importer);
    struct place place = find_place(importer, 0, 4);
    enum ir_type type = import_operand_type(importer, 1);
    enum ir_type bits = ir_integer_type(ir_size(type), false);
    if (place.space == IR_SPACE_PRIVATE || ir_size(type) < 4 ||
        (bits == IR_U64 && place.space != IR_SPACE_GLOBAL))
        import_refuse(importer, "an atomic of this type in this address space");
    unsigned count = operation == IR_ATOMIC_COMPARE_EXCHANGE ? 2 : 1;
    struct ir_operand data[2];
    for (unsigned i = 0; i < count; i++) {
        struct imported value = import_operand(importer, 1 + i);
        data[i] = type == IR_U64 ? import_pack(&importer->builder, bits, value)
                                 : ir_view(value.low, bits, 0);
    }
    struct ir_instruction *message =
        emit_access(importer, IR_ATOMIC, bits, &place, ir_u32(0), count, data);
    message->index = operation;
    message->lane_bytes = ir_size(bits);
    struct imported old = type == IR_U64 ? import_unpack(ir_result(message))
                                         : import_scalar(ir_view(ir_result(message), type, 0));
    if (operation != IR_ATOMIC_COMPARE_EXCHANGE)
        return old;
    struct imported *pair = ALLOCATE(importer->context, struct imported, 2);
    pair[0] = old;
    pair[1].low =
        import_integer_comparison(importer, LLVMIntEQ, type, old, import_operand(importer, 1));
    return (struct imported){.elements = pair};
}

/* Element i of lane l lies at (i * width + l) elements from the address. Block messages move whole
 * owords and are not used on local memory; there, each lane moves its own elements. */
struct imported import_block_access(struct importer *importer, bool writes)
{
    struct ir_builder *builder = &importer->builder;
    LLVMValueRef carrier =
        writes ? LLVMGetOperand(importer->instruction, 1) : importer->instruction;
    enum ir_type type = import_type(importer, LLVMTypeOf(carrier));
    unsigned count = import_element_count(LLVMTypeOf(carrier));
    unsigned row = ir_size(type) * importer->function->simd_width;
    struct place place = find_place(importer, 0, ir_size(type));
    if (type > IR_U32 || !is_power_of_two(count) || count > MAX_DWORDS ||
        place.space == IR_SPACE_PRIVATE)
        import_refuse(importer, "this block access");
    struct ir_operand data[MAX_DWORDS];
    struct imported value = writes ? import_operand(importer, 1) : (struct imported){0};
    for (unsigned i = 0; i < count; i++)
        data[i] = value.elements ? value.elements[i].low : value.low;

    bool per_lane = place.space == IR_SPACE_LOCAL || row * count < 16;
    unsigned run = per_lane ? 1 : MIN(count, BLOCK_BYTES / row);
    enum ir_opcode opcode =
        per_lane ? (writes ? IR_STORE : IR_LOAD) : (writes ? IR_BLOCK_WRITE : IR_BLOCK_READ);
    struct imported *elements = ALLOCATE(importer->context, struct imported, count);
    for (unsigned i = 0; i < count; i += run) {
        struct ir_operand offset = ir_u32(i * row);
        if (per_lane) {
            struct ir_operand lane = ir_leaf(builder, IR_LANE_ID, IR_U16, 0);
            lane = ir_shift(builder, IR_SHIFT_LEFT, ir_convert(builder, IR_U32, lane),
                            log2_of(ir_size(type)));
            offset = ir_binary(builder, IR_ADD, lane, offset);
        }
        struct ir_instruction *message = emit_access(importer, opcode, writes ? IR_VOID : type,
                                                     &place, offset, writes ? run : 0, data + i);
        if (opcode == IR_BLOCK_READ) {
            message->components = run;
            message->lane_bytes = ir_size(type);
        }
        for (unsigned j = 0; j < run; j++)
            elements[i + j].low = ir_component(message, j);
    }
    return count > 1 ? (struct imported){.elements = elements} : elements[0];
}
