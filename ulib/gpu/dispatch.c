/*
 * Gen9's compute commands. A dispatch brings the pipeline's state up to date, from the outside in
 * (pipeline, L3, base addresses, front end, descriptor), and then starts a walker. State that
 * equals the previous dispatch's is neither stored nor loaded again.
 *
 * The flushes around each change are those that Intel's runtime and Mesa's Iris emit for Gen9.
 */
#include "ulib/gpu/dispatch.h"

#include "gen9/commands.h"

#define REGISTER_SIZE 32
#define STATE_ALIGNMENT 64
#define MOST_COMMAND_BYTES 768
#define SMALLEST_SCRATCH 1024u
/* As in Intel's runtime: one URB entry that holds any payload. */
#define URB_ENTRY_REGISTERS 0x782
/* Code is addressed from the start of the 2 GiB window that it begins in. */
#define CODE_WINDOW (1ull << 31)

#define FLUSH_WRITES                                                             \
    (GEN9_PC_CS_STALL | GEN9_PC_DATA_CACHE_FLUSH | GEN9_PC_RENDER_TARGET_FLUSH | \
     GEN9_PC_DEPTH_CACHE_FLUSH)
#define INVALIDATE_DATA (GEN9_PC_TEXTURE_CACHE_INVALIDATE | GEN9_PC_CONSTANT_CACHE_INVALIDATE)
#define INVALIDATE_ALL \
    (INVALIDATE_DATA | GEN9_PC_STATE_CACHE_INVALIDATE | GEN9_PC_INSTRUCTION_CACHE_INVALIDATE)

struct writer {
    struct stream *stream;
    struct pipeline *pipeline;
    uint32_t *next;
};

static struct writer start_writing(struct stream *stream)
{
    return (struct writer){stream, &stream->pipeline, stream_cursor(stream, ARENA_COMMANDS)};
}

static void stop_writing(const struct writer *writer)
{
    writer->stream->used[ARENA_COMMANDS] =
        (uint32_t)((char *)writer->next - (char *)stream_at(writer->stream, 0));
}

static uint32_t *pipe_control(struct writer *writer, uint32_t flags)
{
    /* GPGPU work may invalidate textures only with a stall (Skylake manual, PIPE_CONTROL). */
    if ((flags & GEN9_PC_TEXTURE_CACHE_INVALIDATE) && writer->pipeline->selected)
        flags |= GEN9_PC_CS_STALL;
    uint32_t *command = gen9_emit(&writer->next, GEN9_PIPE_CONTROL);
    gen9_set(command, GEN9_PC_FLAGS, flags);
    if (flags & GEN9_PC_CS_STALL)
        writer->pipeline->busy = false;
    return command;
}

static void load_register(struct writer *writer, uint32_t offset, uint32_t value)
{
    uint32_t *command = gen9_emit(&writer->next, GEN9_MI_LOAD_REGISTER_IMM);
    gen9_set(command, GEN9_REGISTER_OFFSET, offset);
    gen9_set(command, GEN9_REGISTER_DATA, value);
}

static void select_pipeline(struct writer *writer)
{
    if (writer->pipeline->selected)
        return;
    pipe_control(writer, FLUSH_WRITES);
    pipe_control(writer, INVALIDATE_ALL);
    writer->pipeline->selected = true;
    /* Colour state must be marked invalid before the switch (Skylake manual, PIPELINE_SELECT). */
    gen9_emit(&writer->next, GEN9_3DSTATE_CC_STATE_POINTERS);
    uint32_t *select = gen9_emit(&writer->next, GEN9_PIPELINE_SELECT);
    gen9_set(select, GEN9_SELECT_PIPELINE, GEN9_PIPELINE_GPGPU);
    gen9_set(select, GEN9_SELECT_SAMPLER_CLOCK_GATE, 1);
    gen9_set(select, GEN9_SELECT_MASK, 0x13);
    if (writer->stream->heap->gpu->model->family == GEN9_GEMINI_LAKE)
        load_register(writer, GEN9_CS_BARRIER_MODE, GEN9_CS_BARRIER_MODE_3D << 16);
    /* By default a walker cannot be preempted, and i915 would reset a long one. */
    pipe_control(writer, GEN9_PC_CS_STALL | GEN9_PC_STALL_AT_SCOREBOARD);
    load_register(writer, GEN9_CS_PREEMPTION,
                  GEN9_CS_PREEMPTION_LEVEL << 16 | GEN9_CS_PREEMPT_WORK_GROUP);
}

/* Local memory takes a quarter of L3, so it is set aside only once a kernel has needed it. */
static void partition_l3(struct writer *writer, bool local_memory)
{
    uint32_t current = writer->pipeline->l3_partition;
    uint32_t wanted = local_memory || (current & GEN9_CS_L3_LOCAL_MEMORY)
                          ? GEN9_CS_L3_WITH_LOCAL_MEMORY
                          : GEN9_CS_L3_WITHOUT_LOCAL_MEMORY;
    if (wanted == current)
        return;
    writer->pipeline->l3_partition = wanted;
    pipe_control(writer, GEN9_PC_CS_STALL | GEN9_PC_DATA_CACHE_FLUSH);
    pipe_control(writer, INVALIDATE_ALL);
    pipe_control(writer, GEN9_PC_CS_STALL | GEN9_PC_DATA_CACHE_FLUSH);
    load_register(writer, GEN9_CS_L3_PARTITION, wanted);
}

static void set_heap(uint32_t *command, enum gen9_heap heap, uint64_t address)
{
    gen9_set(command, GEN9_BASE_MODIFY(heap), 1);
    gen9_set(command, GEN9_BASE_MOCS(heap), GEN9_MOCS_CACHED);
    gen9_set(command, GEN9_BASE_ADDRESS(heap), address);
    if (heap != GEN9_HEAP_SURFACE) {
        gen9_set(command, GEN9_BASE_SIZE_MODIFY(heap), 1);
        gen9_set(command, GEN9_BASE_SIZE(heap), GEN9_LARGEST_HEAP);
    }
}

static void set_base_addresses(struct writer *writer, const struct dispatch *dispatch)
{
    struct pipeline *pipeline = writer->pipeline;
    const struct stream *stream = writer->stream;
    uint64_t arena = stream->arena->memory.address;
    uint64_t code = dispatch->code->address & ~(CODE_WINDOW - 1);
    /* A scratch pointer of 0 means none, so the general heap starts a page early. */
    uint64_t scratch = stream->scratch.block ? stream->scratch.address - BACKEND_PAGE_SIZE : 0;
    if (arena == pipeline->arena_base && code == pipeline->code_base &&
        scratch == pipeline->scratch_base && dispatch->bypasses_l3 == pipeline->bypasses_l3)
        return;
    pipeline->arena_base = arena;
    pipeline->code_base = code;
    pipeline->scratch_base = scratch;
    pipeline->bypasses_l3 = dispatch->bypasses_l3;
    pipeline->descriptor.size = 0;

    pipe_control(writer, FLUSH_WRITES);
    uint32_t *command = gen9_emit(&writer->next, GEN9_STATE_BASE_ADDRESS);
    set_heap(command, GEN9_HEAP_GENERAL, scratch);
    set_heap(command, GEN9_HEAP_SURFACE, arena);
    set_heap(command, GEN9_HEAP_DYNAMIC, arena);
    set_heap(command, GEN9_HEAP_INDIRECT, arena);
    set_heap(command, GEN9_HEAP_INSTRUCTION, code);
    gen9_set(command, GEN9_BASE_STATELESS_MOCS,
             dispatch->bypasses_l3 ? GEN9_MOCS_UNCACHED : GEN9_MOCS_CACHED);
    pipe_control(writer, INVALIDATE_ALL);
    pipeline->written = false;
}

static void set_front_end(struct writer *writer)
{
    const struct stream *stream = writer->stream;
    const struct gpu *gpu = stream->heap->gpu;
    if (writer->pipeline->front_end_set)
        return;
    writer->pipeline->front_end_set = true;
    writer->pipeline->descriptor.size = 0;

    pipe_control(writer, FLUSH_WRITES);
    uint32_t *command = gen9_emit(&writer->next, GEN9_MEDIA_VFE_STATE);
    gen9_set(command, GEN9_VFE_THREADS_MINUS_1, gpu->found.eus * gpu->model->threads_per_eu - 1);
    gen9_set(command, GEN9_VFE_URB_ENTRIES, 1);
    gen9_set(command, GEN9_VFE_URB_ENTRY_SIZE, URB_ENTRY_REGISTERS);
    if (stream->scratch.block) {
        unsigned size = log2_up(stream->scratch_per_thread / SMALLEST_SCRATCH);
        gen9_set(command, GEN9_VFE_SCRATCH_SIZE, size);
        gen9_set(command, GEN9_VFE_STACK_SIZE, size);
        gen9_set(command, GEN9_VFE_SCRATCH_BASE, BACKEND_PAGE_SIZE);
    }
}

/* The data port is coherent within L3; the sampler's caches and the constant cache are not. */
static void await_earlier_work(struct writer *writer, bool uses_images)
{
    struct pipeline *pipeline = writer->pipeline;
    if (!pipeline->ordered)
        return;
    pipeline->ordered = false;
    if (uses_images && pipeline->written) {
        pipe_control(writer, GEN9_PC_CS_STALL | GEN9_PC_DATA_CACHE_FLUSH);
        pipe_control(writer, INVALIDATE_DATA);
        pipeline->written = false;
    } else if (pipeline->busy) {
        pipe_control(writer, GEN9_PC_CS_STALL | GEN9_PC_STALL_AT_SCOREBOARD);
    }
}

/* Makes `span` name these bytes, and says whether that took a new copy of them. */
static bool store(struct stream *stream, enum arena_part part, struct arena_span *span,
                  const void *bytes, uint32_t size)
{
    if (span->size == size && memcmp(stream_at(stream, span->offset), bytes, size) == 0)
        return false;
    *span = (struct arena_span){stream->used[part], size};
    memcpy(stream_cursor(stream, part), bytes, size);
    stream->used[part] += align_up(size, STATE_ALIGNMENT);
    return true;
}

static void store_surfaces(struct stream *stream, const struct dispatch *dispatch, uint32_t count)
{
    struct pipeline *pipeline = &stream->pipeline;
    if (!store(stream, ARENA_STATE, &pipeline->surfaces, dispatch->surfaces,
               count * sizeof *dispatch->surfaces))
        return;
    uint32_t *table = stream_cursor(stream, ARENA_STATE);
    for (uint32_t i = 0; i < count; i++)
        table[i] = pipeline->surfaces.offset + i * sizeof *dispatch->surfaces;
    pipeline->binding_table = stream->used[ARENA_STATE];
    stream->used[ARENA_STATE] += align_up(count * sizeof *table, STATE_ALIGNMENT);
}

static void store_samplers(struct stream *stream, const struct dispatch *dispatch, uint32_t count)
{
    uint32_t states[PROGRAM_MAX_SAMPLERS][GEN9_SAMPLER_DWORDS];
    for (uint32_t i = 0; i < count; i++)
        surface_pack_sampler(states[i], dispatch->samplers[i], ARENA_ZEROS);
    store(stream, ARENA_STATE, &stream->pipeline.samplers, states, count * sizeof *states);
}

static uint32_t id_array_size(const struct program_kernel *kernel)
{
    return kernel->simd_width == 32 ? 2 * REGISTER_SIZE : REGISTER_SIZE;
}

static uint32_t thread_payload_size(const struct program_kernel *kernel)
{
    return kernel->local_id_dimensions * id_array_size(kernel);
}

static void load_descriptor(struct writer *writer, const struct dispatch *dispatch,
                            uint32_t threads)
{
    struct stream *stream = writer->stream;
    struct pipeline *pipeline = writer->pipeline;
    const struct program_kernel *kernel = dispatch->kernel;
    uint32_t surfaces = PROGRAM_COUNT(kernel->surfaces, struct program_surface);
    uint32_t samplers = PROGRAM_COUNT(kernel->samplers, struct program_sampler);
    uint32_t descriptor[GEN9_DESCRIPTOR_DWORDS] = {0};
    if (surfaces) {
        store_surfaces(stream, dispatch, surfaces);
        gen9_set(descriptor, GEN9_DESCRIPTOR_BINDING_TABLE, pipeline->binding_table);
        gen9_set(descriptor, GEN9_DESCRIPTOR_BINDING_COUNT, surfaces < 31 ? surfaces : 31);
    }
    if (samplers) {
        store_samplers(stream, dispatch, samplers);
        gen9_set(descriptor, GEN9_DESCRIPTOR_SAMPLERS, pipeline->samplers.offset);
        gen9_set(descriptor, GEN9_DESCRIPTOR_SAMPLER_COUNT, divide_up(samplers, 4));
    }
    gen9_set(descriptor, GEN9_DESCRIPTOR_KERNEL, dispatch->code->address - pipeline->code_base);
    gen9_set(descriptor, GEN9_DESCRIPTOR_DENORMALS, 1);
    gen9_set(descriptor, GEN9_DESCRIPTOR_PER_THREAD_REGISTERS,
             thread_payload_size(kernel) / REGISTER_SIZE);
    gen9_set(descriptor, GEN9_DESCRIPTOR_CROSS_THREAD_REGISTERS,
             kernel->payload_size / REGISTER_SIZE);
    gen9_set(descriptor, GEN9_DESCRIPTOR_THREADS, threads);
    gen9_set(descriptor, GEN9_DESCRIPTOR_LOCAL_MEMORY,
             gen9_local_memory_code(dispatch->local_memory));
    gen9_set(descriptor, GEN9_DESCRIPTOR_BARRIER, (kernel->flags & PROGRAM_KERNEL_BARRIER) != 0);
    if (!store(stream, ARENA_STATE, &pipeline->descriptor, descriptor, sizeof descriptor))
        return;

    gen9_emit(&writer->next, GEN9_MEDIA_STATE_FLUSH);
    uint32_t *load = gen9_emit(&writer->next, GEN9_MEDIA_INTERFACE_DESCRIPTOR_LOAD);
    gen9_set(load, GEN9_LOAD_LENGTH, sizeof descriptor);
    gen9_set(load, GEN9_LOAD_OFFSET, pipeline->descriptor.offset);
}

#define TILE_WIDTH 4

/* Work-items fill the lanes tile by tile, and each tile by rows. Without tiles, the rows are whole.
 */
static void write_local_ids(uint16_t *ids, const struct dispatch *dispatch, uint32_t threads)
{
    const struct program_kernel *kernel = dispatch->kernel;
    const uint32_t *size = dispatch->local_size;
    uint32_t stride = id_array_size(kernel) / sizeof *ids;
    bool tiled = kernel->flags & PROGRAM_KERNEL_TILED && (size[0] | size[1]) % TILE_WIDTH == 0;
    uint32_t width = tiled ? TILE_WIDTH : size[0];
    uint32_t height = !tiled ? size[1] : kernel->simd_width == 32 && size[1] % 8 == 0 ? 8 : 4;
    /* The digits of a counter, lowest first: x and y in the tile, x and y of the tile, and z. */
    const uint32_t bases[5] = {width, height, size[0] / width, size[1] / height, size[2]};
    uint32_t digits[5] = {0};
    for (uint32_t thread = 0; thread < threads; thread++) {
        for (uint32_t lane = 0; lane < kernel->simd_width; lane++) {
            uint16_t id[3] = {digits[0] + digits[2] * width, digits[1] + digits[3] * height,
                              digits[4]};
            for (uint32_t axis = 0; axis < kernel->local_id_dimensions; axis++)
                ids[axis * stride + lane] = id[axis];
            for (int i = 0; i < 5 && ++digits[i] == bases[i]; i++)
                digits[i] = 0;
        }
        ids += kernel->local_id_dimensions * stride;
    }
}

/* Cross-thread data, then each thread's local ids; either half is reused where it is unchanged. */
static void store_payload(struct stream *stream, const struct dispatch *dispatch, uint32_t threads)
{
    struct pipeline *pipeline = &stream->pipeline;
    const struct program_kernel *kernel = dispatch->kernel;
    uint32_t shared = kernel->payload_size, ids = threads * thread_payload_size(kernel);
    uint64_t shape = dispatch->local_size[0] | dispatch->local_size[1] << 10 |
                     dispatch->local_size[2] << 20 | (uint64_t)kernel->simd_width << 32 |
                     (uint64_t)kernel->local_id_dimensions << 40 |
                     (uint64_t)(kernel->flags & PROGRAM_KERNEL_TILED) << 48;
    const char *previous = stream_at(stream, pipeline->payload.offset);
    bool same_ids = pipeline->payload.size && shape == pipeline->payload_shape;
    if (same_ids && pipeline->payload.size == shared + ids &&
        memcmp(previous, dispatch->payload, shared) == 0)
        return;

    char *payload = stream_cursor(stream, ARENA_PAYLOADS);
    memcpy(payload, dispatch->payload, shared);
    if (same_ids)
        memcpy(payload + shared, previous + pipeline->payload.size - ids, ids);
    else
        write_local_ids((uint16_t *)(payload + shared), dispatch, threads);
    pipeline->payload = (struct arena_span){stream->used[ARENA_PAYLOADS], shared + ids};
    pipeline->payload_shape = shape;
    stream->used[ARENA_PAYLOADS] += align_up(shared + ids, STATE_ALIGNMENT);
}

static void walk(struct writer *writer, const struct dispatch *dispatch, uint32_t items,
                 uint32_t threads)
{
    uint32_t width = dispatch->kernel->simd_width;
    uint32_t last_lanes = items - (threads - 1) * width;
    struct pipeline *pipeline = writer->pipeline;
    uint32_t *walker = gen9_emit(&writer->next, GEN9_GPGPU_WALKER);
    gen9_set(walker, GEN9_WALKER_DATA_LENGTH, align_up(pipeline->payload.size, STATE_ALIGNMENT));
    gen9_set(walker, GEN9_WALKER_DATA_OFFSET, pipeline->payload.offset);
    gen9_set(walker, GEN9_WALKER_THREADS_X_MINUS_1, threads - 1);
    gen9_set(walker, GEN9_WALKER_SIMD, log2_up(width / 8));
    gen9_set(walker, GEN9_WALKER_START_X, dispatch->first_group[0]);
    gen9_set(walker, GEN9_WALKER_START_Y, dispatch->first_group[1]);
    gen9_set(walker, GEN9_WALKER_START_Z, dispatch->first_group[2]);
    gen9_set(walker, GEN9_WALKER_END_X, dispatch->end_group[0]);
    gen9_set(walker, GEN9_WALKER_END_Y, dispatch->end_group[1]);
    gen9_set(walker, GEN9_WALKER_END_Z, dispatch->end_group[2]);
    gen9_set(walker, GEN9_WALKER_RIGHT_MASK, UINT32_MAX >> (32 - last_lanes));
    gen9_set(walker, GEN9_WALKER_BOTTOM_MASK, UINT32_MAX);
    gen9_emit(&writer->next, GEN9_MEDIA_STATE_FLUSH);
    pipeline->busy = pipeline->written = true;
}

/* Scratch space only grows, since each change stalls the pipeline. */
static int provide_scratch(struct stream *stream, uint32_t per_thread)
{
    if (per_thread <= stream->scratch_per_thread)
        return 0;
    per_thread = SMALLEST_SCRATCH << log2_up(divide_up(per_thread, SMALLEST_SCRATCH));
    uint64_t size = (uint64_t)per_thread * gen9_scratch_slots(stream->heap->gpu->model);
    struct allocation scratch;
    int error = heap_allocate_block(stream->heap, HEAP_DATA, size, &scratch);
    if (error)
        return error;
    heap_free_later(stream->heap, &stream->scratch);
    stream->scratch = scratch;
    stream->scratch_per_thread = per_thread;
    stream->pipeline.front_end_set = false;
    return 0;
}

int dispatch_groups(struct stream *stream, const struct dispatch *dispatch)
{
    const struct program_kernel *kernel = dispatch->kernel;
    uint32_t items = dispatch->local_size[0] * dispatch->local_size[1] * dispatch->local_size[2];
    uint32_t threads = (items + kernel->simd_width - 1) / kernel->simd_width;
    uint32_t surfaces = PROGRAM_COUNT(kernel->surfaces, struct program_surface);
    const uint32_t room[ARENA_PARTS] = {
        [ARENA_STATE] = surfaces * (sizeof(struct surface_state) + sizeof(uint32_t)) +
                        PROGRAM_MAX_SAMPLERS * GEN9_SAMPLER_DWORDS * 4 + 2 * STATE_ALIGNMENT,
        [ARENA_PAYLOADS] =
            kernel->payload_size + threads * thread_payload_size(kernel) + STATE_ALIGNMENT,
        [ARENA_COMMANDS] = MOST_COMMAND_BYTES,
    };
    size_t shared_blocks = dispatch->uses_shared ? stream->heap->shared_count : 0;
    int error = provide_scratch(stream, kernel->scratch_size);
    if (!error)
        error = stream_reserve(stream, room, dispatch->block_count + shared_blocks + 2);
    if (error)
        return error;

    stream_use(stream, dispatch->code->block);
    stream_use(stream, stream->scratch.block);
    for (size_t i = 0; i < dispatch->block_count; i++)
        stream_use(stream, dispatch->blocks[i]);
    for (size_t i = 0; i < shared_blocks; i++)
        stream_use(stream, stream->heap->shared[i]);
    if (dispatch->paged)
        stream->batch_flags |= BACKEND_SUBMIT_PAGED;

    struct writer writer = start_writing(stream);
    select_pipeline(&writer);
    partition_l3(&writer, dispatch->local_memory > 0);
    set_base_addresses(&writer, dispatch);
    set_front_end(&writer);
    await_earlier_work(&writer, dispatch->uses_images);
    load_descriptor(&writer, dispatch, threads);
    store_payload(stream, dispatch, threads);
    walk(&writer, dispatch, items, threads);
    stop_writing(&writer);
    return 0;
}

int dispatch_timestamp(struct stream *stream, const struct allocation *memory, uint32_t offset)
{
    const uint32_t room[ARENA_PARTS] = {[ARENA_COMMANDS] = MOST_COMMAND_BYTES};
    int error = stream_reserve(stream, room, 1);
    if (error)
        return error;
    stream_use(stream, memory->block);
    struct writer writer = start_writing(stream);
    /* In GPGPU mode a post-sync write needs a stalling PIPE_CONTROL of its own before it. */
    pipe_control(&writer, GEN9_PC_CS_STALL | GEN9_PC_STALL_AT_SCOREBOARD);
    uint32_t *command = pipe_control(&writer, GEN9_PC_CS_STALL | GEN9_PC_WRITE_TIMESTAMP);
    gen9_set(command, GEN9_PC_ADDRESS, memory->address + offset);
    stop_writing(&writer);
    return 0;
}
