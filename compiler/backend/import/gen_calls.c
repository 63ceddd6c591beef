/* The __gen_* intrinsics that intrinsics.h declares. */
#include "compiler/backend/import/import.h"

#include "compiler/backend/intrinsics.h"

#include <string.h>

enum intrinsic {
#define X(NAME, name, effect) GEN_##NAME,
    GEN_INTRINSICS(X)
#undef X
};

#define MEDIA_BLOCK_ROWS 8

static enum intrinsic find_intrinsic(struct importer *importer, const char *name, size_t length)
{
    static const char *const names[] = {
#define X(NAME, name, effect) #name,
        GEN_INTRINSICS(X)
#undef X
    };
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        if (!strncmp(names[i], name, length) && !names[i][length])
            return i;
    }
    import_refuse(importer, "this intrinsic");
}

static struct imported payload(struct importer *importer, enum ir_type type)
{
    struct ir_builder *builder = &importer->builder;
    unsigned offset = import_constant_operand(importer, 0);
    if (type == IR_BOOL || offset % ir_size(type) || offset >= BACKEND_MAX_PAYLOAD_BYTES)
        import_refuse(importer, "this part of the payload");
    struct ir_operand value = ir_leaf(builder, IR_PAYLOAD, type, offset);
    return type == IR_U64 ? import_unpack(value) : import_scalar(value);
}

static struct ir_operand identifier(struct importer *importer, enum intrinsic intrinsic)
{
    static const uint8_t group_id_dwords[] = {1, 6, 7};
    struct ir_builder *builder = &importer->builder;
    unsigned dimension = import_constant_operand(importer, 0);
    if (dimension > 2 ||
        (intrinsic != GEN_GROUP_ID && importer->context->options->local_size[dimension] == 1))
        return ir_u32(0);
    if (intrinsic == GEN_GROUP_ID)
        return ir_leaf(builder, IR_HEADER, IR_U32, group_id_dwords[dimension]);
    enum ir_opcode opcode = intrinsic == GEN_LOCAL_ID ? IR_LOCAL_ID : IR_FIRST_LOCAL_ID;
    return ir_convert(builder, IR_U32, ir_leaf(builder, opcode, IR_U16, dimension));
}

static struct ir_instruction *image_message(struct importer *importer, enum ir_opcode opcode,
                                            enum ir_type type, unsigned count,
                                            const struct ir_operand *sources)
{
    struct ir_instruction *message = ir_create(&importer->builder, opcode, type, count, sources);
    message->surface = import_constant_operand(importer, 0);
    message->invariant = opcode == IR_SAMPLE;
    return message;
}

static struct imported image_access(struct importer *importer, enum ir_opcode opcode,
                                    enum ir_type type)
{
    unsigned first = opcode == IR_SAMPLE ? 2 : 1, count = 3;
    struct ir_operand sources[7];
    for (unsigned i = 0; i < 3; i++)
        sources[i] = ir_view(import_operand(importer, first + i).low, IR_U32, 0);
    /* Coordinates left out of a message count as zero. */
    while (count > 1 && ir_is_constant(sources[count - 1], 0))
        count--;
    for (unsigned i = 0; opcode == IR_TYPED_WRITE && i < 4; i++)
        sources[count++] = ir_view(import_operand(importer, 4).elements[i].low, IR_U32, 0);
    struct ir_instruction *message = image_message(importer, opcode, type, count, sources);
    if (opcode == IR_TYPED_WRITE)
        return (struct imported){0};
    message->components = 4;
    message->lane_bytes = ir_size(type);
    message->index = opcode == IR_SAMPLE ? import_constant_operand(importer, 1) : 0;
    struct imported *texel = ALLOCATE(importer->context, struct imported, 4);
    for (unsigned i = 0; i < 4; i++)
        texel[i].low = ir_component(message, i);
    return (struct imported){.elements = texel};
}

static struct imported media_block_access(struct importer *importer, bool writes)
{
    LLVMValueRef carrier =
        writes ? LLVMGetOperand(importer->instruction, 3) : importer->instruction;
    enum ir_type type = import_type(importer, LLVMTypeOf(carrier));
    unsigned count = import_element_count(LLVMTypeOf(carrier)), run = MIN(count, MEDIA_BLOCK_ROWS);
    if (type > IR_U32 || !is_power_of_two(count))
        import_refuse(importer, "this block access");
    struct imported value = writes ? import_operand(importer, 3) : (struct imported){0};
    struct imported *rows = ALLOCATE(importer->context, struct imported, count);
    for (unsigned i = 0; i < count; i += run) {
        struct ir_operand sources[2 + MEDIA_BLOCK_ROWS] = {
            import_operand(importer, 1).low,
            ir_binary(&importer->builder, IR_ADD, import_operand(importer, 2).low, ir_u32(i)),
        };
        for (unsigned j = 0; j < run; j++)
            sources[2 + j] = value.elements ? value.elements[i + j].low : value.low;
        if (writes) {
            image_message(importer, IR_MEDIA_WRITE, IR_VOID, 2 + run, sources);
            continue;
        }
        struct ir_instruction *message = image_message(importer, IR_MEDIA_READ, type, 2, sources);
        message->components = run;
        message->lane_bytes = ir_size(type);
        for (unsigned j = 0; j < run; j++)
            rows[i + j].low = ir_component(message, j);
    }
    return count > 1 ? (struct imported){.elements = rows} : rows[0];
}

static struct imported sub_group_call(struct importer *importer, enum intrinsic intrinsic,
                                      enum ir_type type)
{
    struct ir_builder *builder = &importer->builder;
    importer->function->depends_on_width = true;
    switch (intrinsic) {
    case GEN_LANE_ID:
        return import_scalar(ir_convert(builder, IR_U32, ir_leaf(builder, IR_LANE_ID, IR_U16, 0)));
    case GEN_SIMD_WIDTH:
        return import_scalar(ir_u32(importer->function->simd_width));
    case GEN_SHUFFLE:
        return import_shuffle(importer, type, import_operand(importer, 0),
                              import_operand(importer, 1).low);
    case GEN_SHUFFLE_DOWN:
        return import_shuffle_down(importer, type);
    case GEN_FIRST_LANE:
        return import_first_lane(importer, type, import_operand(importer, 0));
    case GEN_BALLOT: {
        struct ir_operand vote = import_operand(importer, 0).low;
        if (vote.type != IR_BOOL)
            vote = ir_compare(builder, IR_NOT_EQUAL, vote, ir_u32(0));
        return import_scalar(IR_EMIT(builder, IR_BALLOT, IR_U32, vote));
    }
    case GEN_REDUCE:
        return import_collective(importer, IMPORT_REDUCE);
    case GEN_SCAN_INCLUSIVE:
        return import_collective(importer, IMPORT_INCLUSIVE);
    case GEN_SCAN_EXCLUSIVE:
        return import_collective(importer, IMPORT_EXCLUSIVE);
    case GEN_BLOCK_READ:
    case GEN_BLOCK_WRITE:
        return import_block_access(importer, intrinsic == GEN_BLOCK_WRITE);
    default:
        return media_block_access(importer, intrinsic == GEN_MEDIA_BLOCK_WRITE);
    }
}

static struct ir_operand arithmetic(struct importer *importer, enum intrinsic intrinsic)
{
    static const uint8_t opcodes[] = {
        [GEN_INV] = IR_INVERSE, [GEN_SQRT] = IR_SQRT, [GEN_RSQRT] = IR_RSQRT, [GEN_LOG2] = IR_LOG2,
        [GEN_EXP2] = IR_EXP2,   [GEN_SIN] = IR_SINE,  [GEN_COS] = IR_COSINE,
    };
    struct ir_operand a = import_operand(importer, 0).low;
    switch (intrinsic) {
    case GEN_POW:
        return import_as_float(importer, IR_POWER, IR_SOURCES(a, import_operand(importer, 1).low));
    case GEN_UMUL_HIGH:
    case GEN_SMUL_HIGH:
        return ir_with_sign(ir_binary(&importer->builder, IR_MULTIPLY_HIGH,
                                      ir_with_sign(a, intrinsic == GEN_SMUL_HIGH),
                                      import_operand(importer, 1).low),
                            false);
    default:
        return import_as_float(importer, opcodes[intrinsic], 1, &a);
    }
}

struct imported import_gen_call(struct importer *importer, const char *name, size_t length)
{
    struct ir_builder *builder = &importer->builder;
    enum intrinsic intrinsic = find_intrinsic(importer, name, length);
    enum ir_type type = import_type(importer, LLVMTypeOf(importer->instruction));
    switch (intrinsic) {
    case GEN_PAYLOAD:
        return payload(importer, type);
    case GEN_LOCAL_ID:
    case GEN_FIRST_LOCAL_ID:
    case GEN_GROUP_ID:
        return import_scalar(identifier(importer, intrinsic));
    case GEN_INV ... GEN_SMUL_HIGH:
        return import_scalar(arithmetic(importer, intrinsic));
    case GEN_ADDRESS:
        return import_wide_offset(builder, import_operand(importer, 0),
                                  import_operand(importer, 1).low);
    case GEN_BARRIER:
        return import_scalar(ir_leaf(builder, IR_BARRIER, IR_VOID, 0));
    case GEN_FENCE:
        return import_scalar(
            ir_leaf(builder, IR_FENCE, IR_VOID, import_constant_operand(importer, 0)));
    case GEN_SAMPLE:
        return image_access(importer, IR_SAMPLE, type);
    case GEN_TEXEL_FETCH:
        return image_access(importer, IR_FETCH, type);
    case GEN_TYPED_WRITE:
        return image_access(importer, IR_TYPED_WRITE, type);
    default:
        return sub_group_call(importer, intrinsic, type);
    }
}
