/* Selection of what concerns the thread as a whole: its start and end, its scratch, barriers and
 * fences. The sequences are those of Intel's compiler. */
#include "compiler/backend/machine/select.h"

#include "compiler/backend/intrinsics.h"

#define SCRATCH_POINTER_DWORD 5
#define SCRATCH_POINTER_MASK 0xfffffc00u
#define SAMPLER_DISABLED_CHANNELS_SHIFT 12
#define FENCE_FLUSH_DATA_CACHE 0x10

static const unsigned header_only[3] = {0, GEN_REGISTER_BYTES};

static struct machine_operand whole_header(void)
{
    return machine_view(select_header_dword(0), GEN_TYPE_UD, 0, 1);
}

static unsigned private_bytes(const struct selector *selector)
{
    return roundup(selector->source->context->options->private_bytes, 4) * selector->width;
}

/* Spills must be within reach of their messages. Private memory goes before them if it is small. */
static unsigned private_start(const struct selector *selector)
{
    return private_bytes(selector) <= BACKEND_SPILL_REACH / 2 ? 0 : BACKEND_SPILL_REACH;
}

static bool is_one_thread(const struct selector *selector)
{
    const unsigned *size = selector->source->context->options->local_size;
    return size[0] && size[0] * size[1] * size[2] <= selector->width;
}

static void prepare_barrier(struct selector *selector)
{
    struct machine_operand header = select_temporary(selector, GEN_REGISTER_BYTES, GEN_TYPE_UD);
    selector->barrier_header = header.number;
    select_unmasked(selector, 8);
    EMIT(selector, GEN_OP_AND, header, select_header_dword(2),
         machine_immediate(GEN_TYPE_UD, GEN_BARRIER_ID_MASK));
}

static void prepare_sampler(struct selector *selector, unsigned components)
{
    struct machine_operand header = select_temporary(selector, GEN_REGISTER_BYTES, GEN_TYPE_UD);
    selector->sampler_headers[components - 1] = header.number;
    select_unmasked(selector, 8);
    EMIT(selector, GEN_OP_MOV, header, whole_header());
    select_unmasked(selector, 1);
    EMIT(selector, GEN_OP_MOV, machine_from_lane(header, 2),
         machine_immediate(GEN_TYPE_UD, (0xf << components & 0xf)
                                            << SAMPLER_DISABLED_CHANNELS_SHIFT));
}

static bool keeps_denormals(enum ir_type type, const struct backend_options *options)
{
    return ir_is_float(type) && !(type == IR_F32 && options->flush_denormals);
}

static bool needs_denormals(const struct ir_instruction *instruction,
                            const struct backend_options *options)
{
    return (ir_has(instruction, IR_MODIFIERS) || instruction->opcode >= IR_REDUCE) &&
           (keeps_denormals(instruction->type, options) ||
            keeps_denormals(instruction->sources[0].type, options));
}

void select_prologue(struct selector *selector)
{
    struct backend_result *result = selector->source->context->result;
    bool uses_floats = false, uses_private = false;
    IR_FOR_BLOCKS (block, selector->source) {
        IR_FOR_INSTRUCTIONS (instruction, block) {
            enum ir_opcode opcode = instruction->opcode;
            uses_floats |= needs_denormals(instruction, selector->source->context->options);
            uses_private |= opcode == IR_PRIVATE_BASE;
            if (opcode == IR_BARRIER && !selector->barrier_header && !is_one_thread(selector))
                prepare_barrier(selector);
            if ((opcode == IR_SAMPLE || opcode == IR_FETCH) &&
                !selector->sampler_headers[instruction->components - 1])
                prepare_sampler(selector, instruction->components);
        }
    }
    result->uses_barrier = selector->barrier_header;
    result->scratch_bytes = uses_private ? private_start(selector) + private_bytes(selector) : 0;
    selector->function->spill_start = selector->function->spill_end =
        private_start(selector) ? 0 : result->scratch_bytes;
    if (!uses_floats)
        return;
    select_unmasked(selector, 1);
    EMIT(selector, GEN_OP_OR, machine_architectural(GEN_ARF_CONTROL, GEN_TYPE_UD, 1),
         machine_architectural(GEN_ARF_CONTROL, GEN_TYPE_UD, 0),
         machine_immediate(GEN_TYPE_UW, GEN_CR0_DOUBLE_DENORMALS | GEN_CR0_FLOAT_DENORMALS |
                                            GEN_CR0_HALF_DENORMALS));
}

static void barrier(struct selector *selector)
{
    if (!selector->barrier_header)
        return;
    struct machine_operand operands[3] = {
        MACHINE_NOTHING, machine_virtual(selector->barrier_header, 0, GEN_TYPE_UD, 1)};
    select_unmasked(selector, 1);
    /* WaResetN0BeforeGatewayMessage, which Intel's compiler applies to every Gen9 stepping. */
    EMIT(selector, GEN_OP_MOV, machine_architectural(GEN_ARF_NOTIFICATION, GEN_TYPE_UD, 1),
         machine_immediate(GEN_TYPE_UD, 0))
        ->writes = MACHINE_MEMORY_SHARED;
    select_send(selector, GEN_SFID_GATEWAY, GEN_GATEWAY_BARRIER, operands, header_only)->writes =
        MACHINE_MEMORY_SHARED;
    EMIT(selector, GEN_OP_WAIT, machine_architectural(GEN_ARF_NOTIFICATION, GEN_TYPE_UD, 1),
         machine_architectural(GEN_ARF_NOTIFICATION, GEN_TYPE_UD, 0))
        ->writes = MACHINE_MEMORY_SHARED;
}

/* Such a message is complete only once its reply has been read. */
static void send_and_wait(struct selector *selector, enum gen_sfid target, uint32_t descriptor)
{
    struct machine_operand operands[3] = {
        select_temporary(selector, GEN_REGISTER_BYTES, GEN_TYPE_UD), whole_header()};
    select_unmasked(selector, 8);
    select_send(selector, target, descriptor | gen_desc(GEN_DESC_HEADER, 1), operands,
                (unsigned[3]){GEN_REGISTER_BYTES, GEN_REGISTER_BYTES})
        ->writes = MACHINE_MEMORY_SHARED;
    EMIT(selector, GEN_OP_MOV, machine_null(GEN_TYPE_UD), operands[0])->writes =
        MACHINE_MEMORY_SHARED;
}

/* Local memory is accessed in order, so its fence only has to stop the scheduler. */
static void fence(struct selector *selector, unsigned flags)
{
    bool images = flags & GEN_FENCE_FLAG_IMAGE;
    if (!images && !(flags & GEN_FENCE_FLAG_GLOBAL)) {
        EMIT(selector, MACHINE_UNDEFINED, MACHINE_NOTHING)->writes = MACHINE_MEMORY_SHARED;
        return;
    }
    send_and_wait(selector, GEN_SFID_DATA0,
                  gen_desc(GEN_DESC_DATA_TYPE, GEN_DATA0_FENCE) |
                      gen_desc(GEN_DESC_FENCE_COMMIT, 1) |
                      gen_desc(GEN_DESC_FENCE_FLUSHES, images ? FENCE_FLUSH_DATA_CACHE : 0));
    if (images)
        send_and_wait(selector, GEN_SFID_SAMPLER,
                      gen_desc(GEN_DESC_SAMPLER_TYPE, GEN_SAMPLER_CACHE_FLUSH) |
                          gen_desc(GEN_DESC_SAMPLER_SIMD, GEN_SAMPLER_SIMD32));
}

void select_thread_operation(struct selector *selector, struct ir_instruction *instruction)
{
    if (instruction->opcode == IR_BARRIER)
        return barrier(selector);
    if (instruction->opcode == IR_FENCE)
        return fence(selector, instruction->index);
    struct machine_operand result =
        machine_view(select_destination(selector, instruction, 0), GEN_TYPE_UD, 0, 1);
    select_unmasked(selector, 1);
    EMIT(selector, GEN_OP_AND, result, select_header_dword(SCRATCH_POINTER_DWORD),
         machine_immediate(GEN_TYPE_UD, SCRATCH_POINTER_MASK));
    if (private_start(selector))
        EMIT(selector, GEN_OP_ADD, result, machine_view(result, GEN_TYPE_UD, 0, 0),
             machine_immediate(GEN_TYPE_UD, private_start(selector)));
}

/* Nothing is live any more, so the payload can take the last register. */
void select_end_of_thread(struct selector *selector)
{
    struct machine_operand payload = {
        .file = MACHINE_GRF, .number = GEN_REGISTER_COUNT - 1, .type = GEN_TYPE_UD, .stride = 1};
    select_unmasked(selector, 8);
    EMIT(selector, GEN_OP_MOV, payload, whole_header());
    select_send(selector, GEN_SFID_THREAD_SPAWNER, GEN_SPAWNER_END_OF_THREAD,
                (struct machine_operand[3]){MACHINE_NOTHING, payload}, header_only)
        ->ends_thread = true;
}
