/* A form is one trait of an instruction that hardware could treat in its own way. */
#include "sim/isa/forms.h"

#include <stdarg.h>
#include <stdio.h>

#include "sim/isa/access.h"

struct listener {
    void (*note)(void *context, const char *form);
    void *context;
};

__attribute__((format(printf, 3, 4))) static void note_if(const struct listener *listener,
                                                          bool present, const char *format, ...)
{
    char form[96];
    va_list arguments;
    if (!present)
        return;
    va_start(arguments, format);
    vsnprintf(form, sizeof form, format, arguments);
    va_end(arguments);
    listener->note(listener->context, form);
}

/* Signedness changes no encoding rule, so integer types go by their size. */
static const char *class_of(const struct isa_operand *operand)
{
    static const char *const integers[] = {[1] = "b", [2] = "w", [4] = "d", [8] = "q"};
    if (gen_type_is_float(operand->type) || operand->type >= GEN_TYPE_UV)
        return gen_type_info(operand->type)->name;
    return integers[gen_type_size(operand->type)];
}

static void note_operand(const struct listener *listener, const char *role,
                         const struct isa_operand *operand, unsigned channels)
{
    note_if(listener, operand->file == GEN_FILE_IMMEDIATE, "immediate %s", class_of(operand));
    note_if(listener, operand->file == GEN_FILE_ARF, "%s architecture register 0x%02x", role,
            operand->number & 0xf0);
    note_if(listener, operand->indirect, "%s indirect%s", role,
            operand->address_per_row ? " per row" : "");
    if (operand->file != GEN_FILE_GRF || operand->indirect || channels == 1)
        return;
    unsigned step = isa_element_offset(operand, 1);
    if (isa_element_offset(operand, channels - 1) == step * (channels - 1))
        note_if(listener, true, "%s %s stride %u", role, class_of(operand),
                step / gen_type_size(operand->type));
    else
        note_if(listener, true, "%s two-dimensional region", role);
}

static void note_message(const struct listener *listener, const struct isa_instruction *send)
{
    unsigned sfid = gen_desc_get(send->send.extended_descriptor, GEN_EXDESC_SFID);
    uint32_t descriptor = send->send.descriptor;
    struct access access = access_decode(sfid, descriptor);

    note_if(listener, send->send.extended_in_register, "extended descriptor in a0");
    if (send->send.descriptor_in_register)
        note_if(listener, true, "message %u with its descriptor in a0", sfid);
    else if (sfid == GEN_SFID_SAMPLER)
        note_if(listener, true, "message %u type 0x%02x", sfid,
                gen_desc_get(descriptor, GEN_DESC_SAMPLER_TYPE));
    else if (access.kind == ACCESS_SCRATCH)
        note_if(listener, true, "message %u scratch %s", sfid, access.writes ? "write" : "read");
    else if (access.kind < ACCESS_SCATTERED)
        note_if(listener, true, "message %u type 0x%02x", sfid,
                gen_desc_get(descriptor, GEN_DESC_DATA_TYPE));
    else
        note_if(listener, true, "message %u type 0x%02x %s", sfid,
                gen_desc_get(descriptor, GEN_DESC_DATA_TYPE),
                access.surface == GEN_SURFACE_LOCAL ? "local"
                : access_is_stateless(&access)      ? "stateless"
                                                    : "surface");
    note_if(listener, access.kind == ACCESS_ATOMIC, "%satomic operation %u",
            access.is_float ? "float " : "", access.operation);
}

void isa_forms(const struct isa_instruction *instruction,
               void (*note)(void *context, const char *form), void *context)
{
    const struct listener *listener = &(struct listener){note, context};
    const char *name = gen_opcode_info(instruction->opcode)->mnemonic;
    const struct isa_operand *sources = instruction->sources;

    note_if(listener, true, "opcode %s", name);
    note_if(listener, instruction->math, "math function %u", instruction->math);
    note_if(listener, instruction->predicate, "predicate %u", instruction->predicate);
    note_if(listener, instruction->condition, "condition %u", instruction->condition);
    note_if(listener, instruction->saturate, "saturate %s", class_of(&instruction->destination));
    note_if(listener, instruction->accumulator_write, "accumulator write %s", name);
    if (isa_is_send(instruction)) {
        note_message(listener, instruction);
    } else if (instruction->has_destination && instruction->source_count) {
        note_if(listener, true, "types %s %s %s", name, class_of(&instruction->destination),
                class_of(&sources[0]));
        note_operand(listener, "destination", &instruction->destination,
                     instruction->execution_size);
        for (unsigned i = 0; i < instruction->source_count; i++) {
            note_operand(listener, "source", &sources[i], instruction->execution_size);
            note_if(listener, sources[i].negate, "negate %s", class_of(&sources[i]));
            note_if(listener, sources[i].absolute, "absolute %s", class_of(&sources[i]));
        }
    }
}
