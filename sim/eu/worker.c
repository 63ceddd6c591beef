/*
 * Runs work-groups. A group's threads take turns on one host thread: each runs until it ends, waits
 * at the barrier, or has looped for long enough that it may be waiting for another.
 */
#include "sim/eu/kernel.h"

#include <immintrin.h>
#include <stdlib.h>
#include <string.h>

/* Interpreted instructions between two looks at whether to translate. */
enum {
    HEAT_INTERVAL = 8192
};

typedef uint32_t header_vector __attribute__((vector_size(32), may_alias));

struct eu_worker *eu_worker_create(void)
{
    /* The threads follow the worker. So large a block is fresh pages, of which a launch touches
     * few. */
    uint8_t *block =
        calloc(1, 64 + sizeof(struct eu_worker) + EU_MAX_GROUP_THREADS * sizeof(struct eu_thread));
    if (!block)
        return NULL;
    struct eu_worker *worker = (struct eu_worker *)(block + -(uintptr_t)block % 64);
    worker->block = block;
    worker->threads = (struct eu_thread *)(worker + 1);
    return worker;
}

void eu_worker_destroy(struct eu_worker *worker)
{
    if (!worker)
        return;
    free(worker->windows);
    free(worker->block);
}

static uint8_t *append_payload(uint8_t *next, const struct eu_payload *part, unsigned thread)
{
    if (part->registers)
        memcpy(next, part->data + thread * part->thread_stride,
               part->registers * GEN_REGISTER_BYTES);
    return next + part->registers * GEN_REGISTER_BYTES;
}

void eu_worker_begin(struct eu_worker *worker, struct eu_launch *launch,
                     const struct eu_seat *seats, void *context)
{
    const struct eu_dispatch *dispatch = &launch->dispatch;
    worker->launch = launch;
    worker->dispatch = dispatch;
    worker->flow = &launch->kernel->flow;
    worker->context = context;
    worker->reported = 0;
    worker->groups_interpreted = worker->launch_interpreted = worker->interpreted = 0;
    worker->scratch_is_fresh = dispatch->strict && launch->kernel->uses_scratch;
    memset(worker->buffer_known, 0, sizeof worker->buffer_known);

    if (worker->window_capacity <= worker->flow->site_count) {
        free(worker->windows);
        worker->windows = malloc((worker->flow->site_count + 1) * sizeof *worker->windows);
        worker->window_capacity = worker->windows ? worker->flow->site_count + 1 : 0;
    }
    worker->generation = ~atomic_load(dispatch->generation);

    for (unsigned i = 0; i < dispatch->threads; i++) {
        struct eu_thread *thread = &worker->threads[i];
        thread->worker = worker;
        thread->windows = worker->windows;
        thread->threads_end = worker->threads + dispatch->threads;
        thread->launch_channels = launch->groups * dispatch->threads * dispatch->simd;
        thread->local = worker->local;
        thread->dispatch_mask = eu_channel_mask(dispatch->simd) &
                                (i == dispatch->threads - 1 ? dispatch->right_mask : UINT32_MAX);
        thread->seat_state = seats[i].state;
        memcpy(thread->payload, seats[i].header, GEN_REGISTER_BYTES);
        append_payload(append_payload(thread->payload + GEN_REGISTER_BYTES, &dispatch->leading, i),
                       &dispatch->trailing, i);
        if (launch->scratch)
            thread->scratch =
                launch->scratch + (eu_scratch_offset(thread) - dispatch->scratch_start);
    }
}

enum eu_pause eu_poll(struct eu_thread *thread, uint64_t cycles)
{
    struct eu_worker *worker = thread->worker;
    eu_settle_sums(worker);
    if (worker->dispatch->ports->still_running)
        worker->dispatch->ports->still_running(worker->context, cycles);
    if (atomic_load_explicit(worker->dispatch->stop, memory_order_relaxed))
        return EU_PAUSE_STOPPED;
    eu_follow_generation(worker);
    return EU_PAUSE_YIELD;
}

/* Translated code has these same starting values built in. */
static void reset_registers(struct eu_thread *thread)
{
    const struct eu_worker *worker = thread->worker;
    struct eu_registers *registers = &thread->registers;
    size_t payload = eu_payload_registers(worker->dispatch) * GEN_REGISTER_BYTES;

    memcpy(registers->general, thread->payload, payload);
    if (worker->dispatch->strict)
        memset((uint8_t *)registers + payload, EU_POISON, EU_REGISTER(control) - payload);
    memset((uint8_t *)registers + EU_REGISTER(control), 0,
           EU_REGISTER(waiting) - EU_REGISTER(control) +
               worker->flow->join_count * sizeof(uint32_t));
    registers->state[0] = thread->seat_state;
    registers->active = registers->state[2] = registers->state[3] = thread->dispatch_mask;
    memcpy(&registers->barrier, thread->payload + 8, sizeof registers->barrier);
    if (worker->statistics)
        memset(&thread->scoreboard, 0, sizeof thread->scoreboard);
}

static bool poison_scratch(struct eu_worker *worker)
{
    const struct eu_dispatch *dispatch = worker->dispatch;
    worker->scratch_is_fresh = false;
    for (unsigned i = 0; i < dispatch->threads; i++) {
        uint64_t address = dispatch->general_state_base + eu_scratch_offset(&worker->threads[i]);
        for (uint64_t end = address + dispatch->scratch_bytes; address < end;) {
            struct eu_map_request request = {address & EU_ADDRESS_MASK, EU_PATH_DATA,
                                             GEN_SURFACE_STATELESS, .write = true};
            struct eu_mapping mapping;
            if (!dispatch->ports->map(worker->context, &request, &mapping))
                return false;
            uint64_t into = request.address - mapping.address,
                     size =
                         mapping.size - into < end - address ? mapping.size - into : end - address;
            if (mapping.host)
                memset(mapping.host + into, EU_POISON, size);
            address += size;
        }
    }
    return true;
}

static inline enum eu_pause run_thread(struct eu_worker *worker, struct eu_thread *thread,
                                       translated_kernel *code)
{
    struct eu_kernel *kernel = worker->launch->kernel;
    enum eu_pause pause =
        code ? code(thread, &eu_services)
             : interpreter_run(worker->statistics ? &kernel->counting : &kernel->plain, thread);
    if (worker->flow->changes_rounding)
        _mm_setcsr(EU_DEFAULT_MXCSR);
    return pause;
}

static enum eu_result fail_at_barrier(struct eu_worker *worker)
{
    eu_fail(worker->threads, 0,
            "a barrier would hang: some threads of the group have ended without reaching it");
    return EU_FAULTED;
}

static enum eu_result result_of(enum eu_pause pause)
{
    return pause == EU_PAUSE_ENDED ? EU_DONE : pause == EU_PAUSE_STOPPED ? EU_STOPPED : EU_FAULTED;
}

/* Goes on with a group of which the threads in `runnable` have yielded and those in `waiting` wait.
 */
static enum eu_result finish_group(struct eu_worker *worker, translated_kernel *code,
                                   uint64_t runnable, uint64_t waiting)
{
    uint64_t all = UINT64_MAX >> (64 - worker->dispatch->threads);
    translated_kernel *codes[EU_MAX_GROUP_THREADS];
    for (unsigned i = 0; i < worker->dispatch->threads; i++)
        codes[i] = code;

    while (runnable | waiting) {
        if (!runnable && waiting != all)
            return fail_at_barrier(worker);
        uint64_t turn = runnable ? runnable : waiting, looping = runnable;
        waiting &= ~turn;
        worker->phase += !looping;
        for (runnable = 0; turn; turn &= turn - 1) {
            unsigned i = __builtin_ctzll(turn);
            struct eu_thread *thread = &worker->threads[i];
            if (!codes[i] && looping) {
                codes[i] =
                    translations_take_over(worker->launch, thread->resume, worker->interpreted);
                thread->resume = codes[i] ? 0 : thread->resume;
            }

            enum eu_pause pause = run_thread(worker, thread, codes[i]);
            if (pause == EU_PAUSE_BARRIER)
                waiting |= turn & -turn;
            else if (pause == EU_PAUSE_YIELD)
                runnable |= turn & -turn;
            else if (pause != EU_PAUSE_ENDED)
                return result_of(pause);
        }
    }
    return EU_DONE;
}

/* Written as one vector, since that is how kernels read r0. */
static inline void set_group(struct eu_thread *thread, const uint32_t *id)
{
    header_vector *header = (header_vector *)thread->payload;
    *header = (*header & (header_vector){~0u, 0, ~0u, ~0u, ~0u, ~0u, 0, 0}) |
              (header_vector){0, id[0], 0, 0, 0, 0, id[1], id[2]};
}

INLINE enum eu_result run_group(struct eu_worker *worker, const uint32_t *id,
                                translated_kernel *code)
{
    const struct eu_dispatch *dispatch = worker->dispatch;
    uint64_t runnable = 0, waiting = 0;

    worker->first_phase = ++worker->phase;
    if (dispatch->local_bytes && dispatch->strict)
        memset(worker->local, EU_POISON, dispatch->local_bytes);
    for (unsigned i = 0; i < dispatch->threads; i++) {
        struct eu_thread *thread = &worker->threads[i];
        set_group(thread, id);
        thread->resume = 0;
        if (!code)
            reset_registers(thread);

        enum eu_pause pause = run_thread(worker, thread, code);
        if (pause == EU_PAUSE_ENDED)
            continue;
        if (pause > EU_PAUSE_YIELD)
            return result_of(pause);
        *(pause == EU_PAUSE_BARRIER ? &waiting : &runnable) |= UINT64_C(1) << i;
    }
    return runnable | waiting ? finish_group(worker, code, runnable, waiting) : EU_DONE;
}

/* Groups that differ in x alone, by code that runs whole groups. */
static inline enum eu_result run_row(struct eu_worker *worker, const uint32_t *id, uint32_t count,
                                     translated_kernel *code)
{
    struct eu_thread *first = worker->threads;
    set_group(first, id);
    first->group_end = id[0] + count;
    return result_of(code(first, &eu_services));
}

/* One group, by code that takes its threads through their barriers. */
static inline enum eu_result run_phases(struct eu_worker *worker, const uint32_t *id,
                                        translated_kernel *code)
{
    for (unsigned i = 0; i < worker->dispatch->threads; i++) {
        set_group(&worker->threads[i], id);
        worker->threads[i].resume = 0;
    }
    enum eu_pause pause = code(worker->threads, &eu_services);
    return pause == EU_PAUSE_BARRIER ? fail_at_barrier(worker) : result_of(pause);
}

/* Adds to the kernel's heat, and supposes that the groups from `next` on are like those so far. */
static void weigh_translation(struct eu_worker *worker, uint64_t next, bool patient)
{
    struct eu_launch *launch = worker->launch;
    launch->kernel->heat += worker->interpreted;
    worker->launch_interpreted += worker->interpreted;
    worker->interpreted = 0;

    uint64_t expected, left = launch->groups > next ? launch->groups - next : 0;
    if (__builtin_mul_overflow(worker->launch_interpreted / worker->groups_interpreted, left,
                               &expected) ||
        expected > INT64_MAX)
        expected = INT64_MAX;
    translations_consider(launch, expected, patient);
}

INLINE enum eu_result run_groups(struct eu_worker *worker, uint64_t first, uint64_t count)
{
    const struct eu_dispatch *dispatch = worker->dispatch;
    const uint32_t *origin = dispatch->group_first, *size = dispatch->group_count;
    uint32_t id[3] = {origin[0] + first % size[0], origin[1] + first / size[0] % size[1],
                      origin[2] + first / size[0] / size[1]};
    translated_kernel *code = translations_code(worker->launch);
    bool patient = true;

    for (uint64_t next = first, end = first + count; next < end;) {
        if (atomic_load_explicit(dispatch->generation, memory_order_relaxed) != worker->generation)
            eu_follow_generation(worker);
        bool whole_row = code && worker->launch->runs_groups;
        uint64_t groups = whole_row ? origin[0] + size[0] - id[0] : 1;
        groups = groups < end - next ? groups : end - next;
        enum eu_result result = whole_row ? run_row(worker, id, groups, code)
                                : code && worker->launch->runs_phases ? run_phases(worker, id, code)
                                                                      : run_group(worker, id, code);
        if (result != EU_DONE)
            return result;
        next += groups;
        id[0] += groups - 1;
        for (unsigned axis = 0; axis < 3 && ++id[axis] == origin[axis] + size[axis]; axis++)
            id[axis] = origin[axis];

        if (code)
            continue;
        if (!worker->groups_interpreted++ || worker->interpreted >= HEAT_INTERVAL || next == end) {
            weigh_translation(worker, next, patient);
            patient = false;
        }
        code = translations_code(worker->launch);
    }
    return EU_DONE;
}

__attribute__((target("avx2,bmi"))) static enum eu_result
run_groups_with_avx2(struct eu_worker *worker, uint64_t first, uint64_t count)
{
    return run_groups(worker, first, count);
}

enum eu_result eu_worker_run(struct eu_worker *worker, uint64_t first, uint64_t count,
                             struct eu_statistics *statistics)
{
    if (!worker->windows) {
        eu_fail(worker->threads, 0, "the host is out of memory");
        return EU_FAULTED;
    }
    if (!count)
        return EU_DONE;
    if (worker->scratch_is_fresh && !poison_scratch(worker))
        return EU_FAULTED;
    worker->statistics = worker->dispatch->statistics ? statistics : NULL;
    if (worker->statistics)
        statistics->threads += count * worker->dispatch->threads;

    /* The host thread may be the application's, with a floating-point mode of its own. */
    unsigned mode = _mm_getcsr();
    _mm_setcsr(EU_DEFAULT_MXCSR);
    enum eu_result result = eu_host_has_avx2() ? run_groups_with_avx2(worker, first, count)
                                               : run_groups(worker, first, count);
    _mm_setcsr(mode);
    return result;
}

void eu_worker_end(struct eu_worker *worker)
{
    eu_settle_sums(worker);
    _mm_sfence(); /* for translated code's streams */
}
