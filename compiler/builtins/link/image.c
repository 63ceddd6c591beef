/*
 * Image reads, writes and queries. Every read goes through the sampler, also from a read-write
 * image, because Gen9's typed reads know few formats. The sampler itself rounds and clamps an array
 * index, and applies the addressing mode.
 */
#include "compiler/builtins/link/emitter.h"
#include "compiler/llvm/types.h"
#include "program_binary.h"

#include <stdio.h>
#include <string.h>

struct shape {
    unsigned dimensions;
    unsigned coordinates; /* the dimensions, then the array index if there is one */
};

static struct shape shape_of(const struct call *call)
{
    const char *name = call->signature.parameters[0].opaque_name;
    unsigned dimensions = strstr(name, "3d") ? 3 : strstr(name, "2d") ? 2 : 1;
    return (struct shape){dimensions, dimensions + (strstr(name, "_array") != NULL)};
}

LLVMValueRef emit_query(struct emitter *emitter, const char *name, const struct call *call,
                        unsigned index)
{
    char symbol[96];
    snprintf(symbol, sizeof(symbol), "%s.%s", name, call->signature.parameters[index].opaque_name);
    return emit_external(emitter, symbol, emitter->i32, 1, &call->arguments[index]);
}

static void split_coordinates(struct emitter *emitter, const struct call *call, unsigned index,
                              LLVMValueRef coordinates[3])
{
    LLVMValueRef vector = call->arguments[index];
    for (unsigned i = 0; i < 3; i++)
        coordinates[i] = i < shape_of(call).coordinates
                             ? emit_extract(emitter, vector, i)
                             : LLVMConstNull(ir_scalar_of(LLVMTypeOf(vector)));
}

/* A read gives four channels, even from a depth image. */
static LLVMTypeRef texel_type(const struct call *call)
{
    return LLVMVectorType(ir_scalar_of(call->result), 4);
}

/*
 * The sampler rounds coordinates to fixed point, which would pull one that is just below zero in
 * from the border. Intel's compiler applies the same remedy.
 */
static void snap_to_border(struct emitter *emitter, const struct call *call,
                           LLVMValueRef coordinates[3])
{
    LLVMBuilderRef builder = emitter->builder;
    LLVMTypeRef single = LLVMTypeOf(coordinates[0]);
    LLVMValueRef mode = LLVMBuildAnd(
        builder, emit_query(emitter, "__lower_sampler_bits", call, 1),
        constant_i32(emitter, PROGRAM_SAMPLER_ADDRESS_MASK | PROGRAM_SAMPLER_LINEAR), "");
    LLVMValueRef snaps = LLVMBuildICmp(builder, LLVMIntEQ, mode,
                                       constant_i32(emitter, PROGRAM_SAMPLER_ADDRESS_CLAMP), "");
    /* Nothing is below minus infinity, so other samplers leave the coordinates alone. */
    LLVMValueRef edge = LLVMBuildSelect(builder, snaps, LLVMConstNull(single),
                                        LLVMConstReal(single, -__builtin_inf()), "");
    for (unsigned i = 0; i < shape_of(call).dimensions; i++)
        coordinates[i] =
            LLVMBuildSelect(builder, LLVMBuildFCmp(builder, LLVMRealOLT, coordinates[i], edge, ""),
                            LLVMConstReal(single, -1), coordinates[i], "");
}

static LLVMValueRef emit_sample(struct emitter *emitter, const struct call *call,
                                LLVMValueRef surface, LLVMValueRef at[3])
{
    if (element_is_floating(call->signature.parameters[2].element))
        snap_to_border(emitter, call, at);
    else
        for (unsigned i = 0; i < 3; i++)
            at[i] =
                LLVMBuildSIToFP(emitter->builder, at[i], element_type(emitter, ELEMENT_FLOAT), "");
    LLVMValueRef sampler = emit_query(emitter, "__lower_sampler_index", call, 1);
    return emit_external(emitter, "__gen_sample", texel_type(call),
                         VALUES(surface, sampler, at[0], at[1], at[2]));
}

static LLVMValueRef generate_read(struct emitter *emitter, const struct call *call)
{
    LLVMValueRef at[3];
    split_coordinates(emitter, call, call->signature.count - 1, at);
    LLVMValueRef surface = emit_query(emitter, "__lower_surface", call, 0);
    LLVMValueRef texel = call->signature.count == 3
                             ? emit_sample(emitter, call, surface, at)
                             : emit_external(emitter, "__gen_texel_fetch", texel_type(call),
                                             VALUES(surface, at[0], at[1], at[2]));
    return ir_width_of(call->result) == 1 ? emit_extract(emitter, texel, 0) : texel;
}

static LLVMValueRef generate_write(struct emitter *emitter, const struct call *call)
{
    LLVMValueRef at[3];
    split_coordinates(emitter, call, 1, at);
    LLVMValueRef texel = emit_splat(emitter, call->arguments[2], 4);
    if (element_bits(LLVMTypeOf(texel)) == 16)
        texel = LLVMBuildFPExt(emitter->builder, texel,
                               LLVMVectorType(element_type(emitter, ELEMENT_FLOAT), 4), "");
    LLVMValueRef surface = emit_query(emitter, "__lower_surface", call, 0);
    return emit_external(emitter, "__gen_typed_write", emitter->void_type,
                         VALUES(surface, at[0], at[1], at[2], texel));
}

static LLVMValueRef generate_query(struct emitter *emitter, const struct call *call,
                                   const char *property)
{
    static const struct {
        const char *property, *query;
    } queries[] = {
        {"width", "__lower_image_width"},
        {"height", "__lower_image_height"},
        {"depth", "__lower_image_depth"},
        {"array_size", "__lower_image_array_size"},
        {"channel_data_type", "__lower_image_channel_type"},
        {"channel_order", "__lower_image_channel_order"},
    };
    for (size_t i = 0; i < ARRAY_COUNT(queries); i++)
        if (strcmp(property, queries[i].property) == 0)
            return LLVMBuildIntCast2(emitter->builder,
                                     emit_query(emitter, queries[i].query, call, 0), call->result,
                                     false, "");
    if (strcmp(property, "dim") != 0)
        return NULL;
    LLVMValueRef sizes = LLVMConstNull(call->result);
    for (unsigned i = 0; i < shape_of(call).dimensions; i++)
        sizes = emit_insert(emitter, sizes, emit_query(emitter, queries[i].query, call, 0), i);
    return sizes;
}

LLVMValueRef generate_image(struct emitter *emitter, const struct call *call)
{
    const char *name = call->signature.name;
    unsigned count = call->signature.count;
    if (count == 0 || call->signature.parameters[0].element != ELEMENT_IMAGE)
        return NULL;
    if (count == 1 && skip_prefix(&name, "get_image_"))
        return generate_query(emitter, call, name);
    if ((count == 2 || (count == 3 && call->signature.parameters[1].element == ELEMENT_SAMPLER)) &&
        skip_prefix(&name, "read_image"))
        return generate_read(emitter, call);
    if (count == 3 && skip_prefix(&name, "write_image"))
        return generate_write(emitter, call);
    return NULL;
}
