/* The kernels here are given as machine code, with what `iga64 -p=9` makes of it. */
#include "tests/sim/rig.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

struct rig rig;
static int reports = -1;

static const uint32_t counting[][4] = {
    {0x00000041, 0x2040020c, 0x12000018, 0x00000028}, /* mul (1) r2.0 r0.6 r1.4:uw */
    {0x00000041, 0x2044020c, 0x1200001c, 0x0000002c}, /* mul (1) r2.1 r0.7 r1.6:uw */
    {0x00000040, 0x2040020c, 0x02000040, 0x00000044}, /* add (1) r2.0 r2.0 r2.1 */
    {0x00000040, 0x2040020c, 0x02000040, 0x00000004}, /* add (1) r2.0 r2.0 r0.1 */
    {0x00000009, 0x2040020c, 0x16000040, 0x00020002}, /* shl (1) r2.0 r2.0 2 */
    {0x00600040, 0x4080020c, 0x02000040, 0x00000020}, /* add (8) r4.0<2> r2.0 r1.0 */
    {0x00600001, 0x4084020c, 0x00000024, 0x00000000}, /* mov (8) r4.1<2> r1.1 */
    {0x0c600031, 0x20000200, 0x06000080, 0x040485ff}, /* send (8) null r4: A64 increment */
};
static const uint32_t ending[][4] = {
    {0x00600001, 0x2fe0020c, 0x008d0000, 0x00000000}, /* mov (8) r127 r0 */
    {0x07600031, 0x20000204, 0x06000fe0, 0x82000010}, /* send (8) null r127 {EOT} */
};

static void load_kernel(size_t offset, const void *code, size_t size)
{
    memcpy(rig.arena + offset, code, size);
    memcpy(rig.arena + offset + size, ending, sizeof ending);
    gen9_set(at(DESCRIPTOR), GEN9_DESCRIPTOR_KERNEL, offset);
}

void load_counting_kernel(size_t offset)
{
    load_kernel(offset, counting, sizeof counting);
}

void count_at(uint64_t base, uint16_t row, uint16_t plane)
{
    memcpy(at(PAYLOAD), (uint32_t[]){base, base >> 32, row, plane}, 4 * sizeof(uint32_t));
}

void load_endless_kernel(void)
{
    static const uint32_t jump_to_itself[] = {0x00000020, 0x34000004, 0x0e001400, 0xfffffff0};
    load_kernel(KERNEL, jump_to_itself, sizeof jump_to_itself);
}

void load_message_kernel(unsigned sfid, uint32_t descriptor)
{
    const uint32_t send[] = {sfid << 24 | 0x00600031, 0x21400208, 0x06000020, descriptor};
    load_kernel(KERNEL, send, sizeof send); /* send (8) r10 r1 */
    count_at(0, 0, 0);
}

uint32_t *bind_image(unsigned format, unsigned width, unsigned height, unsigned pitch)
{
    uint32_t *state = memset(at(SURFACE), 0, GEN9_SURFACE_DWORDS * sizeof(uint32_t));
    *at(BINDING_TABLE) = SURFACE;
    gen9_set(state, GEN9_SURFACE_TYPE, GEN9_SURFACE_2D);
    gen9_set(state, GEN9_SURFACE_FORMAT, format);
    gen9_set(state, GEN9_SURFACE_ALIGN_X, 1);
    gen9_set(state, GEN9_SURFACE_ALIGN_Y, 1);
    gen9_set(state, GEN9_SURFACE_WIDTH_MINUS_1, width - 1);
    gen9_set(state, GEN9_SURFACE_HEIGHT_MINUS_1, height - 1);
    gen9_set(state, GEN9_SURFACE_PITCH_MINUS_1, pitch - 1);
    gen9_set(state, GEN9_SURFACE_SELECT_RED, GEN9_CHANNEL_RED);
    gen9_set(state, GEN9_SURFACE_SELECT_GREEN, GEN9_CHANNEL_GREEN);
    gen9_set(state, GEN9_SURFACE_SELECT_BLUE, GEN9_CHANNEL_BLUE);
    gen9_set(state, GEN9_SURFACE_SELECT_ALPHA, GEN9_CHANNEL_ALPHA);
    gen9_set(state, GEN9_SURFACE_ADDRESS, ARENA_ADDRESS + DATA);
    return state;
}

void rig_become(unsigned pci_id)
{
    sim_context_destroy(rig.context);
    rig.device = gen9_find_device(pci_id);
    rig.context = sim_context_create(rig.device, rig.space);
    rig.next = at(BATCH);
    assert_non_null(rig.context);
}

int rig_open(void **state)
{
    (void)state;
    char path[32];
    reports = memfd_create("reports", MFD_CLOEXEC);
    snprintf(path, sizeof path, "/proc/self/fd/%d", reports);
    setenv("CRULLER_SIM_STRICT", path, true);

    rig = (struct rig){.space = sim_space_create()};
    rig.arena = mmap(NULL, ARENA_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_int_equal(sim_space_map(rig.space, ARENA_ADDRESS, rig.arena, ARENA_SIZE, 0), 0);
    rig_become(0x5912);
    gen9_set(at(DESCRIPTOR), GEN9_DESCRIPTOR_THREADS, 1);
    gen9_set(at(DESCRIPTOR), GEN9_DESCRIPTOR_CROSS_THREAD_REGISTERS, 1);
    gen9_set(at(DESCRIPTOR), GEN9_DESCRIPTOR_BINDING_TABLE, BINDING_TABLE);
    gen9_set(at(DESCRIPTOR), GEN9_DESCRIPTOR_SAMPLERS, SAMPLER);
    load_counting_kernel(KERNEL);
    count_at(ARENA_ADDRESS + DATA, 0, 0);
    return 0;
}

int rig_close(void **state)
{
    (void)state;
    sim_context_destroy(rig.context);
    sim_space_destroy(rig.space);
    munmap(rig.arena, ARENA_SIZE);
    assert_no_report();
    return close(reports);
}

uint32_t *emit(uint32_t header)
{
    return gen9_emit(&rig.next, header);
}

uint32_t *emit_pipe_control(uint32_t flags)
{
    uint32_t *command = emit(GEN9_PIPE_CONTROL);
    gen9_set(command, GEN9_PC_FLAGS, flags);
    return command;
}

void emit_register(uint32_t offset, uint32_t value)
{
    uint32_t *command = emit(GEN9_MI_LOAD_REGISTER_IMM);
    gen9_set(command, GEN9_REGISTER_OFFSET, offset);
    gen9_set(command, GEN9_REGISTER_DATA, value);
}

void emit_store(uint64_t address, uint32_t value)
{
    uint32_t *command = emit(GEN9_MI_STORE_DATA_IMM);
    gen9_set(command, GEN9_STORE_ADDRESS, address);
    gen9_set(command, GEN9_STORE_DATA, value);
}

void emit_descriptor_load(void)
{
    uint32_t *load = emit(GEN9_MEDIA_INTERFACE_DESCRIPTOR_LOAD);
    gen9_set(load, GEN9_LOAD_OFFSET, DESCRIPTOR);
    gen9_set(load, GEN9_LOAD_LENGTH, GEN9_DESCRIPTOR_DWORDS * sizeof(uint32_t));
}

void emit_setup(void)
{
    static const enum gen9_heap heaps[] = {GEN9_HEAP_GENERAL, GEN9_HEAP_SURFACE, GEN9_HEAP_DYNAMIC,
                                           GEN9_HEAP_INDIRECT, GEN9_HEAP_INSTRUCTION};
    rig.select = emit(GEN9_PIPELINE_SELECT);
    gen9_set(rig.select, GEN9_SELECT_MASK, 3);
    gen9_set(rig.select, GEN9_SELECT_PIPELINE, GEN9_PIPELINE_GPGPU);

    rig.bases = emit(GEN9_STATE_BASE_ADDRESS);
    for (size_t i = 0; i < COUNT(heaps); i++) {
        gen9_set(rig.bases, GEN9_BASE_MODIFY(heaps[i]), true);
        gen9_set(rig.bases, GEN9_BASE_ADDRESS(heaps[i]), ARENA_ADDRESS);
        gen9_set(rig.bases, GEN9_BASE_SIZE_MODIFY(heaps[i]), true);
        gen9_set(rig.bases, GEN9_BASE_SIZE(heaps[i]), ARENA_SIZE);
    }

    rig.front_end = emit(GEN9_MEDIA_VFE_STATE);
    gen9_set(rig.front_end, GEN9_VFE_THREADS_MINUS_1, 167);
    gen9_set(rig.front_end, GEN9_VFE_URB_ENTRIES, 1);
    gen9_set(rig.front_end, GEN9_VFE_URB_ENTRY_SIZE, 64);
    gen9_set(rig.front_end, GEN9_VFE_CURBE_SIZE, 64);
    emit_descriptor_load();
}

uint32_t *emit_launch(uint32_t groups)
{
    uint32_t *walker = emit(GEN9_GPGPU_WALKER);
    gen9_set(walker, GEN9_WALKER_DATA_OFFSET, PAYLOAD);
    gen9_set(walker, GEN9_WALKER_DATA_LENGTH, 64);
    gen9_set(walker, GEN9_WALKER_END_X, groups);
    gen9_set(walker, GEN9_WALKER_END_Y, 1);
    gen9_set(walker, GEN9_WALKER_END_Z, 1);
    gen9_set(walker, GEN9_WALKER_RIGHT_MASK, 1);
    gen9_set(walker, GEN9_WALKER_BOTTOM_MASK, UINT32_MAX);
    emit(GEN9_MEDIA_STATE_FLUSH);
    return walker;
}

enum sim_status run_batch(void)
{
    emit(GEN9_MI_BATCH_BUFFER_END);
    rig.next = at(BATCH);
    return sim_run(rig.context, ARENA_ADDRESS + BATCH);
}

static const char *take_reports(void)
{
    static char text[4096];
    ssize_t length = pread(reports, text, sizeof text - 1, 0);
    assert_true(length >= 0 && !ftruncate(reports, 0));
    text[length] = '\0';
    return text;
}

void assert_reported(const char *text)
{
    const char *all = take_reports();
    if (!strstr(all, text))
        fail_msg("no report says \"%s\": %s", text, all);
}

void assert_no_report(void)
{
    assert_string_equal(take_reports(), "");
}
