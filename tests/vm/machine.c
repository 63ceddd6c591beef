/* Written from the manuals, and on purpose apart from the module, so that it is no witness for it.
 */
#include "tests/vm/machine.h"

#include "gen9/state.h"
#include "sim/pci/config.h"
#include "sim/sim.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define RAM_SIZE (32u << 20)
#define PAST_THE_CONSOLE (8u << 20)
#define MSI_ADDRESS 0xfee00000u
#define MSI_DATA 0x41
#define BATCHES 0x700000000000ull
#define HEAP 0x600000000000ull

struct machine machine;
static uint8_t *ram;
static uint32_t allocated, next_status;
static char reports_path[32];
static FILE *reports;
static const char *claimed[8];
static unsigned claims;

void pause_briefly(void)
{
    usleep(200);
}

uint32_t read_register(uint32_t offset)
{
    return gpu_read(machine.gpu, REGISTER_WINDOW + offset, 4);
}

void write_register(uint32_t offset, uint32_t value)
{
    gpu_write(machine.gpu, REGISTER_WINDOW + offset, 4, value);
}

void write_ggtt(uint32_t address, uint64_t entry)
{
    gpu_write(machine.gpu, REGISTER_WINDOW + GEN9_GGTT_OFFSET + address / GEN9_PAGE_SIZE * 8, 8,
              entry);
}

uint32_t allocate(unsigned pages)
{
    uint32_t start = allocated;
    for (; pages--; allocated += GEN9_PAGE_SIZE)
        write_ggtt(allocated, (RAM_BASE + allocated) | GEN9_PTE_PRESENT);
    assert_true(allocated <= RAM_SIZE);
    return start;
}

uint32_t *memory_at(uint32_t address)
{
    return (uint32_t *)(ram + address);
}

uint32_t load(uint32_t address)
{
    return __atomic_load_n(memory_at(address), __ATOMIC_SEQ_CST);
}

void store(uint32_t address, uint32_t value)
{
    __atomic_store_n(memory_at(address), value, __ATOMIC_SEQ_CST);
}

void start_engine(uint32_t base)
{
    write_register(base + GEN9_ENGINE_MODE, GEN9_MASKED_SET(GEN9_MODE_EXECLISTS));
    if (base != GEN9_RENDER_BASE)
        return;
    next_status = 0;
    store(machine.status_page + 4 * GEN9_STATUS_PAGE_LAST_WRITTEN, GEN9_STATUS_ENTRIES - 1);
    write_register(RENDER(STATUS_PAGE), machine.status_page);
    write_register(RENDER(INTERRUPT_MASK), 0);
    write_register(RENDER(ERROR_MASK), 0);
    write_register(GEN9_PREEMPTION_CONTROL, GEN9_MASKED_SET(GEN9_PREEMPTION_PER_CONTEXT));
    write_register(GEN9_FRONT_END_CHICKEN, GEN9_MASKED_SET(GEN9_FRONT_END_NO_SYNCHRONOUS_SWITCH));
    write_register(GEN9_L3_NODE_SCRATCH, 0);
    write_register(GEN9_L3_QUEUE_CONTROL, GEN9_L3_FLUSH_COHERENT_LINES);
    write_register(GEN9_L3_BANK_SCRATCH, GEN9_L3_RETRY_TIMER_DECREMENT);
}

void reset_gpu(uint32_t domains)
{
    write_register(RENDER(RESET_CONTROL), GEN9_MASKED_SET(GEN9_RESET_REQUEST));
    AWAIT(read_register(RENDER(RESET_CONTROL)) & GEN9_RESET_READY);
    write_register(GEN9_RESET, domains);
    AWAIT(!read_register(GEN9_RESET));
}

static void count_interrupt(void *owner, uint64_t address, uint32_t data)
{
    (void)owner;
    machine.interrupts += address == MSI_ADDRESS && data == MSI_DATA;
}

static void wake(uint32_t request, uint32_t acknowledgement)
{
    write_register(request, GEN9_MASKED_SET(GEN9_FORCEWAKE_KERNEL));
    AWAIT(read_register(acknowledgement) & GEN9_FORCEWAKE_KERNEL);
}

static int start(bool console)
{
    strcpy(reports_path, "/tmp/cruller-reports-XXXXXX");
    reports = fdopen(mkstemp(reports_path), "r");
    setenv("CRULLER_SIM_STRICT", reports_path, true);
    unsetenv("CRULLER_SIM_PCI_ID");
    claims = 0;
    allocated = PAST_THE_CONSOLE;
    ram = mmap(NULL, RAM_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    machine.interrupts = 0;
    machine.gpu = gpu_create(
        &(struct gpu_options){sim_chosen_device(), console, .send_interrupt = count_interrupt});
    if (!reports || ram == MAP_FAILED || !machine.gpu)
        return -1;

    gpu_set_ram(machine.gpu, &(struct ram_region){RAM_BASE, RAM_SIZE, ram}, 1);
    gpu_write_config(machine.gpu, PCI_BASE_ADDRESS_0, 4, REGISTER_WINDOW);
    gpu_write_config(machine.gpu, PCI_BASE_ADDRESS_2, 4, APERTURE_WINDOW);
    gpu_write_config(machine.gpu, PCI_COMMAND, 2, PCI_COMMAND_MEMORY | PCI_COMMAND_MASTER);
    gpu_write_config(machine.gpu, CONFIG_MSI + PCI_MSI_ADDRESS_LO, 4, MSI_ADDRESS);
    gpu_write_config(machine.gpu, CONFIG_MSI + PCI_MSI_DATA_32, 2, MSI_DATA);
    gpu_write_config(machine.gpu, CONFIG_MSI + PCI_MSI_FLAGS, 2, PCI_MSI_FLAGS_ENABLE);

    wake(GEN9_FORCEWAKE_GT, GEN9_FORCEWAKE_GT_ACK);
    wake(GEN9_FORCEWAKE_RENDER, GEN9_FORCEWAKE_RENDER_ACK);
    wake(GEN9_FORCEWAKE_MEDIA, GEN9_FORCEWAKE_MEDIA_ACK);
    write_register(GEN9_CLOCK_REQUEST, 66u << GEN9_CLOCK_RATIO_SHIFT);
    write_register(GEN9_ARBITER_CHICKEN,
                   GEN9_ARBITER_NO_KILL_LOGIC | GEN9_ARBITER_NO_DATA_PORT_INVALIDATION);
    write_register(GEN9_INTERRUPT_MASK(0), 0);
    machine.status_page = allocate(1);
    start_engine(GEN9_RENDER_BASE);
    return 0;
}

int machine_start(void **state)
{
    (void)state;
    return start(false);
}

int machine_start_with_console(void **state)
{
    (void)state;
    return start(true);
}

/* How many reports hold one of these texts, or none of them. */
static unsigned count_reports(const char *const *texts, unsigned count, bool holding)
{
    unsigned found = 0;
    assert_int_equal(fseek(reports, 0, SEEK_SET), 0);
    for (char line[1024]; fgets(line, sizeof line, reports);) {
        bool holds = false;
        for (unsigned i = 0; i < count; i++)
            holds |= strstr(line, texts[i]) != NULL;
        found += holds == holding;
    }
    return found;
}

void expect_report(const char *text)
{
    AWAIT(count_reports(&text, 1, true));
    claimed[claims++] = text;
}

int machine_stop(void **state)
{
    (void)state;
    gpu_destroy(machine.gpu);
    munmap(ram, RAM_SIZE);
    unsigned unclaimed = count_reports(claimed, claims, false);
    fclose(reports);
    unlink(reports_path);
    return unclaimed ? -1 : 0;
}

struct context make_context(uint32_t base)
{
    struct context context = {
        base, allocate(GEN9_RENDER_IMAGE_PAGES), allocate(1), allocate(1), NULL, NULL};
    context.state = memory_at(context.image + GEN9_IMAGE_STATE_OFFSET);
    context.next = memory_at(context.ring);

    uint32_t on_restore = allocate(1), *next = memory_at(on_restore);
    if (base == GEN9_RENDER_BASE)
        emit_pipe_control(&next, GEN9_PC_FLUSH_L3 | GEN9_PC_CS_STALL);
    const uint32_t loads[][3] = {
        {GEN9_IMAGE_CONTEXT_CONTROL, GEN9_ENGINE_CONTEXT_CONTROL,
         GEN9_MASKED_SET(GEN9_CONTEXT_RESTORE_INHIBIT | GEN9_CONTEXT_NO_SYNCHRONOUS_SWITCH)},
        {GEN9_IMAGE_RING_HEAD, GEN9_ENGINE_RING_HEAD, 0},
        {GEN9_IMAGE_RING_TAIL, GEN9_ENGINE_RING_TAIL, 0},
        {GEN9_IMAGE_RING_START, GEN9_ENGINE_RING_START, context.ring},
        {GEN9_IMAGE_RING_CONTROL, GEN9_ENGINE_RING_CONTROL, GEN9_RING_ENABLE},
        {GEN9_IMAGE_INDIRECT_CONTEXT, GEN9_ENGINE_INDIRECT_CONTEXT, on_restore | 1},
        {GEN9_IMAGE_TIMESTAMP, GEN9_ENGINE_CONTEXT_TIMESTAMP, 0},
        {GEN9_IMAGE_PAGE_DIRECTORY_HIGH(0), GEN9_ENGINE_PAGE_DIRECTORY(0) + 4, RAM_BASE >> 32},
        {GEN9_IMAGE_PAGE_DIRECTORY(0), GEN9_ENGINE_PAGE_DIRECTORY(0), context.root},
    };
    const unsigned lists[][2] = {{GEN9_IMAGE_RING_HEADER, 14}, {GEN9_IMAGE_PPGTT_HEADER, 9}};
    for (unsigned i = 0; i < 2; i++) {
        uint32_t *header = context.state + lists[i][0];
        *header = GEN9_MI_LOAD_REGISTER_IMM + 2 * (lists[i][1] - 1);
        for (unsigned pair = 0; pair < lists[i][1]; pair++)
            header[1 + 2 * pair] = base + GEN9_ENGINE_NOP_ID;
    }
    for (size_t i = 0; i < sizeof loads / sizeof *loads; i++) {
        context.state[loads[i][0] - 1] = base + loads[i][1];
        context.state[loads[i][0]] = loads[i][2];
    }
    if (base != GEN9_RENDER_BASE)
        return context;

    emit_register(&context.next, GEN9_DATA_PORT_CHICKEN,
                  GEN9_MASKED_SET(GEN9_DATA_PORT_NON_COHERENT | GEN9_DATA_PORT_SAVE_NON_COHERENT |
                                  GEN9_DATA_PORT_NO_SAVE_OVERRIDE));
    emit_register(&context.next, GEN9_SAMPLER_CHICKEN2,
                  GEN9_MASKED_SET(GEN9_SAMPLER_NO_POWER_OPTIMIZATION));
    emit_register(&context.next, GEN9_SAMPLER_CHICKEN7,
                  GEN9_MASKED_SET(GEN9_SAMPLER_GPGPU_PREEMPTION));
    emit_register(&context.next, GEN9_ROW_CHICKEN,
                  GEN9_MASKED_SET(GEN9_ROW_FLOW_CONTROL | GEN9_ROW_NO_PARTIAL_SHOOTDOWN));
    return context;
}

uint64_t *ppgtt_entry(const struct context *context, uint64_t address, unsigned level)
{
    uint32_t table = context->root;
    for (unsigned at = GEN9_PPGTT_LEVELS - 1;; at--) {
        uint64_t index = address >> (GEN9_PAGE_SHIFT + at * GEN9_PPGTT_LEVEL_BITS);
        uint64_t *entry = (uint64_t *)memory_at(table) + index % GEN9_PPGTT_ENTRIES;
        if (at == level)
            return entry;
        if (!*entry)
            *entry = (RAM_BASE + allocate(1)) | WRITABLE;
        table = (*entry & GEN9_PTE_ADDRESS) - RAM_BASE;
    }
}

uint32_t map_pages(const struct context *context, uint64_t address, unsigned pages)
{
    uint32_t memory = allocate(pages);
    for (uint32_t at = 0; at < pages * GEN9_PAGE_SIZE; at += GEN9_PAGE_SIZE)
        *ppgtt_entry(context, address + at, 0) = (RAM_BASE + memory + at) | WRITABLE;
    return memory;
}

void emit_store(uint32_t **next, bool ggtt, uint64_t address, uint32_t value)
{
    uint32_t *command = gen9_emit(next, GEN9_MI_STORE_DATA_IMM);
    gen9_set(command, GEN9_MI_USE_GGTT, ggtt);
    gen9_set(command, GEN9_STORE_ADDRESS, address);
    gen9_set(command, GEN9_STORE_DATA, value);
}

void emit_register(uint32_t **next, uint32_t offset, uint32_t value)
{
    uint32_t *command = gen9_emit(next, GEN9_MI_LOAD_REGISTER_IMM);
    gen9_set(command, GEN9_REGISTER_OFFSET, offset);
    gen9_set(command, GEN9_REGISTER_DATA, value);
}

void emit_pipe_control(uint32_t **next, uint32_t flags)
{
    gen9_set(gen9_emit(next, GEN9_PIPE_CONTROL), GEN9_PC_FLAGS, flags);
}

void emit_arbitration(uint32_t **next, bool on)
{
    gen9_set(gen9_emit(next, GEN9_MI_ARB_ON_OFF), GEN9_ARB_ENABLE, on);
}

void emit_wait(uint32_t **next, uint32_t address)
{
    uint32_t *command = gen9_emit(next, GEN9_MI_SEMAPHORE_WAIT);
    gen9_set(command, GEN9_MI_USE_GGTT, true);
    gen9_set(command, GEN9_SEMAPHORE_POLL, true);
    gen9_set(command, GEN9_SEMAPHORE_ADDRESS, address); /* compared as greater than zero */
}

uint32_t *begin_batch(struct context *context, bool privileged)
{
    uint64_t address = BATCHES + allocated;
    uint32_t memory = map_pages(context, address, 2);
    uint32_t *command = gen9_emit(&context->next, GEN9_MI_BATCH_BUFFER_START);
    gen9_set(command, GEN9_BATCH_PPGTT, !privileged);
    gen9_set(command, GEN9_BATCH_ADDRESS, privileged ? memory : address);
    return memory_at(memory);
}

void emit_launch(const struct context *context, uint32_t *next, uint32_t side)
{
    /* mov (8) r127 r0, and a send of r127 that ends the thread. */
    static const uint32_t kernel[] = {0x00600001, 0x2fe0020c, 0x008d0000, 0x00000000,
                                      0x07600031, 0x20000204, 0x06000fe0, 0x82000010};
    const uint32_t descriptor_offset = 2048;
    uint64_t heap = HEAP + allocated;
    uint32_t memory = map_pages(context, heap, 1);
    memcpy(memory_at(memory), kernel, sizeof kernel);
    gen9_set(memory_at(memory + descriptor_offset), GEN9_DESCRIPTOR_THREADS, 1);

    uint32_t *command = gen9_emit(&next, GEN9_PIPELINE_SELECT);
    gen9_set(command, GEN9_SELECT_MASK, 3);
    gen9_set(command, GEN9_SELECT_PIPELINE, GEN9_PIPELINE_GPGPU);
    command = gen9_emit(&next, GEN9_STATE_BASE_ADDRESS);
    for (unsigned i = 0; i < 2; i++) {
        enum gen9_heap kind = i ? GEN9_HEAP_DYNAMIC : GEN9_HEAP_INSTRUCTION;
        gen9_set(command, GEN9_BASE_MODIFY(kind), true);
        gen9_set(command, GEN9_BASE_ADDRESS(kind), heap);
        gen9_set(command, GEN9_BASE_SIZE_MODIFY(kind), true);
        gen9_set(command, GEN9_BASE_SIZE(kind), GEN9_PAGE_SIZE);
    }
    emit_pipe_control(&next, GEN9_PC_CS_STALL | GEN9_PC_STATE_CACHE_INVALIDATE |
                                 GEN9_PC_INSTRUCTION_CACHE_INVALIDATE |
                                 GEN9_PC_TEXTURE_CACHE_INVALIDATE |
                                 GEN9_PC_CONSTANT_CACHE_INVALIDATE);
    command = gen9_emit(&next, GEN9_MEDIA_VFE_STATE);
    gen9_set(command, GEN9_VFE_THREADS_MINUS_1, 167);
    gen9_set(command, GEN9_VFE_URB_ENTRIES, 2);
    gen9_set(command, GEN9_VFE_URB_ENTRY_SIZE, 2);
    command = gen9_emit(&next, GEN9_MEDIA_INTERFACE_DESCRIPTOR_LOAD);
    gen9_set(command, GEN9_LOAD_LENGTH, 32);
    gen9_set(command, GEN9_LOAD_OFFSET, descriptor_offset);

    command = gen9_emit(&next, GEN9_GPGPU_WALKER);
    gen9_set(command, GEN9_WALKER_END_X, side);
    gen9_set(command, GEN9_WALKER_END_Y, side);
    gen9_set(command, GEN9_WALKER_END_Z, 1);
    gen9_set(command, GEN9_WALKER_RIGHT_MASK, 0xff);
    gen9_set(command, GEN9_WALKER_BOTTOM_MASK, ~0u);
    gen9_emit(&next, GEN9_MEDIA_STATE_FLUSH);
    emit_pipe_control(&next, GEN9_PC_CS_STALL | GEN9_PC_DATA_CACHE_FLUSH);
    gen9_emit(&next, GEN9_MI_BATCH_BUFFER_END);
}

static uint32_t id_of(const struct context *context)
{
    return context->image >> GEN9_PAGE_SHIFT;
}

uint64_t describe(struct context *context)
{
    context->next += (context->next - memory_at(context->ring)) % 2;
    context->state[GEN9_IMAGE_RING_TAIL] = 4 * (context->next - memory_at(context->ring));
    return (uint64_t)id_of(context) << GEN9_DESCRIPTOR_ID_SHIFT | context->image |
           GEN9_DESCRIPTOR_VALID | GEN9_DESCRIPTOR_48_BIT | GEN9_DESCRIPTOR_PPGTT;
}

void submit(uint32_t base, uint64_t first, uint64_t second)
{
    const uint32_t words[] = {second >> 32, second, first >> 32, first};
    for (unsigned i = 0; i < 4; i++)
        write_register(base + GEN9_ENGINE_SUBMIT_PORT, words[i]);
}

void expect_status(uint32_t events, const struct context *context)
{
    uint32_t slot = next_status++ % GEN9_STATUS_ENTRIES;
    uint32_t previous = (slot + GEN9_STATUS_ENTRIES - 1) % GEN9_STATUS_ENTRIES;
    uint32_t entry = machine.status_page + 4 * GEN9_STATUS_PAGE_BUFFER + 8 * slot;
    AWAIT(load(machine.status_page + 4 * GEN9_STATUS_PAGE_LAST_WRITTEN) != previous);
    assert_int_equal(load(entry), events);
    assert_int_equal(read_register(RENDER(STATUS_BUFFER(slot))), events);
    if (context)
        assert_int_equal(load(entry + 4), id_of(context));
}

void run(struct context *context)
{
    submit(GEN9_RENDER_BASE, describe(context), 0);
    expect_status(GEN9_STATUS_IDLE_TO_ACTIVE, NULL);
    expect_status(GEN9_STATUS_COMPLETE | GEN9_STATUS_ACTIVE_TO_IDLE, context);
}
