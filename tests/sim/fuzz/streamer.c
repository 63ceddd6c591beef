/*
 * A libFuzzer target for the command streamer and all behind it. An input is a list of edits to a
 * sound launch: to its commands, its state, its kernel and its saved context. Each GPU page is an
 * allocation of its own, so that the sanitizer sees any access that leaves one.
 */
#include "sim/command/streamer.h"
#include "gen9/messages.h"
#include "tests/sim/rig.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PAGES (DATA / SPACE_PAGE_SIZE + 4)
#define PATIENCE_US 2000

struct edit {
    uint8_t region, dword;
    uint32_t flipped;
} __attribute__((packed));

static uint8_t *pages[PAGES];
static uint32_t image[STREAMER_IMAGE_SIZE / 4];
static struct streamer *streamer;
static _Atomic unsigned runs;

static struct span resolve(struct address_space *space, uint64_t address, uint64_t wanted)
{
    uint64_t page = (address - ARENA_ADDRESS) / SPACE_PAGE_SIZE;
    if (page >= PAGES)
        return address >> 47 ? (struct span){0} : span_of_scratch_page(address);
    return (struct span){ARENA_ADDRESS + page * SPACE_PAGE_SIZE, SPACE_PAGE_SIZE, pages[page],
                         true};
}

/* Endless batches and kernels are legal, so a run that lasts is reset, as a driver would do. */
static void *watch(void *unused)
{
    for (unsigned seen = 0;; seen = runs) {
        usleep(PATIENCE_US);
        if (runs == seen)
            streamer_request_stop(streamer, STREAMER_ABORT);
    }
    return unused;
}

static void write_sound_launch(void)
{
    const uint32_t sample = gen_desc(GEN_DESC_MESSAGE_LENGTH, 1) |
                            gen_desc(GEN_DESC_RESPONSE_LENGTH, 4) |
                            gen_desc(GEN_DESC_SAMPLER_SIMD, GEN_SAMPLER_SIMD8);
    load_message_kernel(GEN_SFID_SAMPLER, sample);
    bind_image(GEN9_FORMAT_R8G8B8A8_UNORM, 32, 32, 128);
    emit_register(GEN9_CS_PREEMPTION, GEN9_CS_PREEMPTION_LEVEL << 16 | GEN9_CS_PREEMPT_WORK_GROUP);
    emit_setup();
    emit_launch(2);
    emit_pipe_control(GEN9_PC_CS_STALL);
    emit_store(ARENA_ADDRESS + DATA, 1);
    rig.next += 16;
    emit(GEN9_MI_BATCH_BUFFER_END);

    rig.next = at(BATCH + SPACE_PAGE_SIZE); /* the ring */
    uint32_t *start = emit(GEN9_MI_BATCH_BUFFER_START);
    gen9_set(start, GEN9_BATCH_ADDRESS, ARENA_ADDRESS + BATCH);
    gen9_set(start, GEN9_BATCH_PPGTT, true);
}

static void prepare(void)
{
    pthread_t watcher;
    rig_open(NULL);
    setenv("CRULLER_SIM_STRICT", "/dev/null", true);
    write_sound_launch();
    for (size_t i = 0; i < PAGES; i++)
        pages[i] = aligned_alloc(SPACE_PAGE_SIZE, SPACE_PAGE_SIZE);
    streamer = streamer_create(rig.device, STREAMER_RENDER_BASE, &(struct streamer_hooks){0});
    pthread_create(&watcher, NULL, watch, NULL);
}

static uint32_t *dword_to_edit(const struct edit *edit)
{
    static const struct {
        size_t offset, dwords;
    } regions[] = {{BATCH, 96},   {BATCH, 96},     {BATCH + SPACE_PAGE_SIZE, 16},
                   {SURFACE, 10}, {DESCRIPTOR, 8}, {SAMPLER, 4},
                   {PAYLOAD, 8},  {KERNEL, 4},     {KERNEL, 24}};
    size_t region = edit->region % (COUNT(regions) + 1);
    if (region == COUNT(regions))
        return &image[edit->dword];
    size_t offset = regions[region].offset + 4 * (edit->dword % regions[region].dwords);
    return (uint32_t *)(pages[offset / SPACE_PAGE_SIZE] + offset % SPACE_PAGE_SIZE);
}

/* A worker is mapped, not allocated, so the leak checker does not see what it points to. */
__attribute__((visibility("default"))) const char *__lsan_default_suppressions(void);
const char *__lsan_default_suppressions(void)
{
    return "leak:eu_worker_begin";
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct address_space space = {.resolve = resolve};
    if (!streamer)
        prepare();
    for (size_t i = 0; i < PAGES; i++)
        memcpy(pages[i], rig.arena + i * SPACE_PAGE_SIZE, SPACE_PAGE_SIZE);
    streamer_reset(streamer);
    streamer_save(streamer, image);
    const struct edit *edits = (const struct edit *)data;
    for (size_t i = 0; i < size / sizeof *edits; i++)
        *dword_to_edit(&edits[i]) ^= edits[i].flipped;

    struct ring ring = {.ggtt = &space,
                        .ppgtt = &space,
                        .start = ARENA_ADDRESS + BATCH + SPACE_PAGE_SIZE,
                        .size = SPACE_PAGE_SIZE,
                        .tail = 64};
    runs++;
    streamer_restore(streamer, image);
    streamer_request_stop(streamer, STREAMER_CONTINUE);
    streamer_run(streamer, &ring);
    return 0;
}
