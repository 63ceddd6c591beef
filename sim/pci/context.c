/*
 * Context save and restore (Skylake vol06, logical ring context). Like the hardware, a restore
 * executes the image's register loads, so it gets what the driver wrote and not what it meant.
 *
 * The ring context has the documented layout, and so has the start of the engine context. The rest
 * is the hardware's own business: here the workaround registers, then the command streamer's bytes.
 */
#include "sim/pci/context.h"

#include "gen9/commands.h"
#include "sim/pci/gpu.h"
#include "sim/pci/registers.h"
#include "sim/report/report.h"

#define COUNT(table) (sizeof table / sizeof *table)
#define ALL_SELECTED 0xffff0000u
#define WORKAROUNDS_HEADER 0xb0 /* past the 44 registers whose addresses i915 writes in */
#define SAVED_MARK 0x6e393e67u

struct state {
    uint32_t commands[0xfe];
    uint32_t mark, streamer_size;
};
#define STREAMER_OFFSET (GEN9_IMAGE_STATE_OFFSET + sizeof(struct state))

static const struct strict_rule image_form = {
    "context-image", "an image holds register loads that set up an enabled ring",
    "Skylake vol06, logical ring context"};
static const struct strict_rule first_restore = {
    "context-restore-inhibit", "inhibit the restore of an image that no engine has saved",
    "Skylake vol06, engine context"};

static const uint32_t ring_registers[] = {
    GEN9_ENGINE_CONTEXT_CONTROL,
    GEN9_ENGINE_RING_HEAD,
    GEN9_ENGINE_RING_TAIL,
    GEN9_ENGINE_RING_START,
    GEN9_ENGINE_RING_CONTROL,
    GEN9_ENGINE_BATCH_ADDRESS_HIGH,
    GEN9_ENGINE_BATCH_ADDRESS,
    GEN9_ENGINE_BATCH_STATE,
    GEN9_ENGINE_SECOND_BATCH_ADDRESS_HIGH,
    GEN9_ENGINE_SECOND_BATCH_ADDRESS,
    GEN9_ENGINE_SECOND_BATCH_STATE,
    GEN9_ENGINE_PER_CONTEXT_BATCH,
    GEN9_ENGINE_INDIRECT_CONTEXT,
    GEN9_ENGINE_INDIRECT_CONTEXT_OFFSET,
};

#define DIRECTORY(index) GEN9_ENGINE_PAGE_DIRECTORY(index) + 4, GEN9_ENGINE_PAGE_DIRECTORY(index)
static const uint32_t ppgtt_registers[] = {GEN9_ENGINE_CONTEXT_TIMESTAMP, DIRECTORY(3),
                                           DIRECTORY(2), DIRECTORY(1), DIRECTORY(0)};
static const uint32_t power_registers[] = {GEN9_ENGINE_POWER_STATE};
static const uint32_t mode_registers[] = {GEN9_ENGINE_CONDITION_CODES, GEN9_ENGINE_MI_MODE};

/* Those without a name serve the 3D pipeline. */
static const uint32_t workaround_registers[] = {
    GEN9_DATA_PORT_CHICKEN,
    GEN9_SAMPLER_CHICKEN2,
    GEN9_SAMPLER_CHICKEN7,
    GEN9_ROW_CHICKEN,
    0x2088,
    0x2090,
    0x5588,
    0x7000,
    0x7004,
    0x7008,
    0x7014,
    0x7304,
    0xe100,
    0xe184,
    0xe188,
};

bool context_holds(uint32_t offset)
{
    for (size_t i = 0; i < COUNT(workaround_registers); i++) {
        if (workaround_registers[i] == offset)
            return true;
    }
    return false;
}

static uint64_t state_address(uint32_t image, unsigned index)
{
    return (uint64_t)image + GEN9_IMAGE_STATE_OFFSET + index * sizeof(uint32_t);
}

uint32_t context_peek(struct engine *engine, uint32_t image, unsigned index)
{
    uint32_t value = 0;
    space_read(&engine->memory.global, state_address(image, index), &value, sizeof value);
    return value;
}

uint32_t context_timestamp(const struct engine *engine)
{
    uint32_t saved = ENGINE_STORED(engine, CONTEXT_TIMESTAMP);
    return saved + (engine->image ? streamer_timestamp(engine->gpu->device) - engine->since : 0);
}

void context_forget(struct engine *engine)
{
    streamer_reset(engine->streamer);
    for (size_t i = 0; engine_is_render(engine) && i < COUNT(workaround_registers); i++)
        STORED(engine->gpu, workaround_registers[i]) = 0;
}

/* An image may load only its own engine's registers, and none whose write starts something. */
static bool may_load(struct engine *engine, uint32_t offset)
{
    if (offset % 4 || offset == engine->kind->base + GEN9_ENGINE_SUBMIT_PORT)
        return false;
    return engine_at(engine->gpu, offset) == engine || context_holds(offset);
}

static bool load_registers(struct engine *engine, const uint32_t *next, const uint32_t *end)
{
    while (next < end && *next != GEN9_MI_BATCH_BUFFER_END) {
        const uint32_t *command = next;
        next += gen9_command_length(*command);
        if (*command == GEN9_MI_NOOP)
            continue;
        if (gen9_command_opcode(*command) != gen9_command_opcode(GEN9_MI_LOAD_REGISTER_IMM) ||
            next > end || (next - command) % 2 == 0)
            return false;
        for (const uint32_t *pair = command + 1; pair < next; pair += 2) {
            if (!may_load(engine, pair[0]))
                return false;
            registers_write(engine->gpu, pair[0], pair[1]);
        }
    }
    return true;
}

static void load_ring(struct engine *engine)
{
    struct ring *ring = &engine->ring;
    ring->start = ENGINE_STORED(engine, RING_START) & -GEN9_PAGE_SIZE;
    ring->size = (ENGINE_STORED(engine, RING_CONTROL) & GEN9_RING_LENGTH) + GEN9_PAGE_SIZE;
    ring->head = ENGINE_STORED(engine, RING_HEAD) & GEN9_RING_HEAD_OFFSET;
    ring->tail = ENGINE_STORED(engine, RING_TAIL) & GEN9_RING_TAIL_OFFSET;
    ring->status_page = ENGINE_STORED(engine, STATUS_PAGE);
    ring->context_status_page = engine->image;
    const uint32_t *root = &ENGINE_STORED(engine, PAGE_DIRECTORY(0));
    mmu_load(&engine->memory, (uint64_t)root[1] << 32 | root[0]);
}

static enum streamer_result restore_engine_context(struct engine *engine, const struct state *state)
{
    if (state->mark != SAVED_MARK || state->streamer_size > sizeof engine->streamer_bytes ||
        !load_registers(engine, state->commands + GEN9_IMAGE_ENGINE_HEADER,
                        state->commands + COUNT(state->commands))) {
        strict_report(&first_restore, "context %#x", engine->image);
        return STREAMER_HUNG;
    }
    if (!space_read(&engine->memory.global, engine->image + STREAMER_OFFSET, engine->streamer_bytes,
                    state->streamer_size))
        return STREAMER_FAULTED;
    streamer_restore(engine->streamer, engine->streamer_bytes);
    if (!(ENGINE_STORED(engine, BATCH_ADDRESS) & GEN9_BATCH_IN_PROGRESS))
        streamer_leave_batch(engine->streamer);
    return STREAMER_IDLE;
}

enum streamer_result context_restore(struct engine *engine, uint32_t image)
{
    struct state state;
    engine->image = image;
    engine->since = streamer_timestamp(engine->gpu->device);
    engine->state_cleared = false;
    if (!space_read(&engine->memory.global, state_address(image, 0), &state, sizeof state))
        return STREAMER_FAULTED;

    context_forget(engine);
    ENGINE_STORED(engine, RING_CONTROL) = 0;
    bool loaded = load_registers(engine, state.commands, state.commands + GEN9_IMAGE_ENGINE_HEADER);
    load_ring(engine);
    if (!loaded || !(ENGINE_STORED(engine, RING_CONTROL) & GEN9_RING_ENABLE) ||
        engine->ring.head >= engine->ring.size || engine->ring.tail >= engine->ring.size) {
        strict_report(&image_form, "context %#x", image);
        return STREAMER_HUNG;
    }

    uint32_t *control = &ENGINE_STORED(engine, CONTEXT_CONTROL);
    bool inhibited = *control & GEN9_CONTEXT_RESTORE_INHIBIT;
    *control &= ~GEN9_CONTEXT_RESTORE_INHIBIT;
    return inhibited ? STREAMER_IDLE : restore_engine_context(engine, &state);
}

void context_restore_lightly(struct engine *engine, bool page_tables)
{
    uint32_t image = engine->image;
    uint32_t tail = context_peek(engine, image, GEN9_IMAGE_RING_TAIL) & GEN9_RING_TAIL_OFFSET;
    if (tail < engine->ring.size)
        engine->ring.tail = ENGINE_STORED(engine, RING_TAIL) = tail;
    else
        strict_report(&image_form, "context %#x, tail %#x", image, tail);
    if (!page_tables)
        return;
    uint32_t *root = &ENGINE_STORED(engine, PAGE_DIRECTORY(0));
    root[0] = context_peek(engine, image, GEN9_IMAGE_PAGE_DIRECTORY(0));
    root[1] = context_peek(engine, image, GEN9_IMAGE_PAGE_DIRECTORY_HIGH(0));
    mmu_load(&engine->memory, (uint64_t)root[1] << 32 | root[0]);
}

/* Writes one command that loads the registers with their present values. */
static void store_registers(const struct gpu *gpu, uint32_t *next, uint32_t base,
                            const uint32_t *offsets, size_t count, uint32_t selection)
{
    *next++ = GEN9_MI_LOAD_REGISTER_IMM + 2 * (count - 1);
    for (size_t i = 0; i < count; i++) {
        *next++ = base + offsets[i];
        *next++ = STORED(gpu, base + offsets[i]) | selection;
    }
}

static void describe(const struct engine *engine, uint32_t *commands)
{
    const struct gpu *gpu = engine->gpu;
    uint32_t base = engine->kind->base;
#define STORE(at, base, table, selection) \
    store_registers(gpu, at, base, table, COUNT(table), selection)
    STORE(commands + GEN9_IMAGE_RING_HEADER, base, ring_registers, 0);
    commands[GEN9_IMAGE_CONTEXT_CONTROL] |= ALL_SELECTED;
    STORE(commands + GEN9_IMAGE_PPGTT_HEADER, base, ppgtt_registers, 0);
    STORE(commands + GEN9_IMAGE_ENGINE_HEADER, base, mode_registers, ALL_SELECTED);
    if (engine_is_render(engine)) {
        STORE(commands + GEN9_IMAGE_POWER_HEADER, base, power_registers, 0);
        STORE(commands + WORKAROUNDS_HEADER, 0, workaround_registers, ALL_SELECTED);
    }
#undef STORE
}

void context_save(struct engine *engine)
{
    uint32_t image = engine->image;
    uint64_t active = streamer_active_address(engine->streamer);
    bool in_batch = streamer_in_batch(engine->streamer);
    ENGINE_STORED(engine, RING_HEAD) = engine->ring.head;
    ENGINE_STORED(engine, BATCH_ADDRESS) = in_batch ? active | GEN9_BATCH_IN_PROGRESS : 0;
    ENGINE_STORED(engine, BATCH_ADDRESS_HIGH) = in_batch ? active >> 32 : 0;
    ENGINE_STORED(engine, CONTEXT_TIMESTAMP) = context_timestamp(engine);
    engine->image = 0;
    if (ENGINE_STORED(engine, CONTEXT_CONTROL) & GEN9_CONTEXT_SAVE_INHIBIT)
        return;

    struct state state = {.mark = SAVED_MARK};
    describe(engine, state.commands);
    state.streamer_size = streamer_save(engine->streamer, engine->streamer_bytes);

    /* The tail is the driver's, which may be moving it at this moment. */
    struct address_space *ggtt = &engine->memory.global;
    const unsigned after = GEN9_IMAGE_RING_TAIL + 1;
    space_write(ggtt, state_address(image, 0), &state, GEN9_IMAGE_RING_TAIL * sizeof(uint32_t));
    space_write(ggtt, state_address(image, after), state.commands + after,
                sizeof state - after * sizeof(uint32_t));
    space_write(ggtt, image + STREAMER_OFFSET, engine->streamer_bytes, state.streamer_size);
}
