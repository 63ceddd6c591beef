/*
 * Spreads work-groups over host threads. Each thread claims runs of consecutive groups, and sizes
 * its runs by the clock: long enough that claiming costs nothing, short enough to pause promptly
 * and to finish together.
 */
#include "sim/dispatch/launch.h"
#include "host/thread.h"
#include "sim/report/report.h"

#include <inttypes.h>
#include <stdio.h>

#define RUN_NS 200000
#define BRIEF_NS 50000 /* about what it takes to wake a helper and wait for it */
#define SUBSLICE_NUMBERS 4

static struct eu_kernels *kernels;

static void create_kernels(void)
{
    kernels = eu_kernels_create();
}

/* A forked child starts afresh, since a thread that it lacks may have been changing the kernels. */
static void prepare_kernels(void)
{
    create_kernels();
    pthread_atfork(NULL, NULL, create_kernels);
}

static unsigned slots_per_subslice(const struct gen9_device *device)
{
    return gen9_scratch_slots(device) / device->slices / SUBSLICE_NUMBERS;
}

/* Gen9LP has no fourth subslice to fuse off, and Intel's runtime allots none for it. */
unsigned launch_scratch_slots(const struct gen9_device *device)
{
    return gen9_scratch_slots(device) - (device->low_power ? slots_per_subslice(device) : 0);
}

static unsigned subslice_count(const struct gen9_device *device)
{
    return device->slices * device->subslices_per_slice;
}

/* Fills the GPU from its last thread down, so that too small a scratch space soon shows. */
static void take_seats(const struct launch *launch, unsigned number, struct eu_seat *seats)
{
    const struct gen9_device *device = launch->device;
    unsigned threads = launch->dispatch.threads;
    unsigned place = subslice_count(device) - 1 - number % subslice_count(device);
    unsigned slice = place / device->subslices_per_slice;
    unsigned subslice = place % device->subslices_per_slice;
    unsigned group = number / subslice_count(device); /* within the subslice */
    unsigned first = gen9_threads_per_subslice(device) - (group + 1) * threads;

    for (unsigned i = 0; i < threads; i++) {
        unsigned thread = first + i;
        uint32_t slot = (slice * SUBSLICE_NUMBERS + subslice) * slots_per_subslice(device) + thread;
        uint32_t scratch = launch->scratch_offset + slot * launch->dispatch.scratch_bytes;
        seats[i] = (struct eu_seat){
            .header = {[0] = group % 16 << 24,
                       [2] = group % 16 << 24 | launch->descriptor_index << 4,
                       [3] = launch->bindings.sampler_table | launch->scratch_code,
                       [4] = launch->bindings.binding_table,
                       [5] = scratch | slot},
            .state = slice << 14 | subslice << 12 | thread / device->threads_per_eu << 8 |
                     thread % device->threads_per_eu};
    }
}

/* Returns how many groups from *first on are now the caller's. */
static uint64_t claim(struct launch *launch, uint64_t wanted, uint64_t *first)
{
    if (launch->abandoned || (launch->pause && *launch->pause))
        return 0;
    uint64_t count;
    *first = launch->next_group;
    do {
        uint64_t left = launch->group_count - *first;
        uint64_t share = left / (2 * (launch->job.most_helpers + 1)) + 1;
        if (!left)
            return 0;
        count = wanted < share ? wanted : share;
    } while (!atomic_compare_exchange_weak(&launch->next_group, first, *first + count));
    return count;
}

static void add_statistics(struct launch *launch, const struct eu_statistics *part)
{
    struct eu_statistics *total = &launch->statistics;
    pthread_mutex_lock(&launch->bindings.lock);
    total->threads += part->threads;
    total->instructions += part->instructions;
    total->issue_cycles += part->issue_cycles;
    total->stall_cycles += part->stall_cycles;
    total->messages += part->messages;
    total->cache_lines += part->cache_lines;
    pthread_mutex_unlock(&launch->bindings.lock);
}

/* Returns whether it called for help, which it does once the clock passes `call_at`. */
static bool work(struct launch *launch, struct eu_worker *worker, unsigned number, uint64_t call_at)
{
    struct eu_statistics statistics = {0};
    struct port_context context = {.launch = launch};
    struct eu_seat seats[EU_MAX_GROUP_THREADS];
    take_seats(launch, number, seats);

    eu_worker_begin(worker, launch->code, seats, &context);

    bool called = false;
    uint64_t start = monotonic_ns(), first, count;
    for (uint64_t wanted = 1; (count = claim(launch, wanted, &first));) {
        if (!called && start >= call_at && launch->next_group < launch->group_count) {
            pool_offer(&launch->job);
            called = true;
        }

        if (eu_worker_run(worker, first, count, &statistics) == EU_FAULTED) {
            launch->failed = true;
            launch->abandoned = true;
        }
        launch->finished_runs++;
        uint64_t end = monotonic_ns();
        wanted = end - start < RUN_NS / 4 ? 4 * count : count * RUN_NS / (end - start) + 1;
        start = end;
    }
    eu_worker_end(worker);
    if (launch->dispatch.statistics)
        add_statistics(launch, &statistics);
    return called;
}

static void help(struct pool_job *job, struct eu_worker *worker, unsigned number)
{
    work((struct launch *)job, worker, number, UINT64_MAX);
}

bool launch_begin(struct launch *launch)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, prepare_kernels);
    if (!launch->worker)
        launch->worker = eu_worker_create();
    launch->faulted = false;
    if (!kernels || !launch->worker) {
        report_error("out of memory");
        return false;
    }

    launch->failed = false;
    launch->statistics = (struct eu_statistics){0};
    launch->dispatch.ports = &launch_ports;
    launch->dispatch.stop = &launch->abandoned;
    launch->dispatch.generation = &launch->bindings.space->generation;
    launch->dispatch.whole_surfaces = !launch->bindings.space->generation;
    launch->dispatch.scratch_start = launch->scratch_offset;
    launch->dispatch.scratch_end =
        launch->scratch_offset +
        (uint64_t)launch_scratch_slots(launch->device) * launch->dispatch.scratch_bytes;
    bindings_begin(&launch->bindings);
    struct port_context context = {.launch = launch};
    launch->code = eu_launch_create(kernels, &launch->dispatch, &context);
    return launch->code;
}

void launch_run(struct launch *launch)
{
    const struct gen9_device *device = launch->device;
    unsigned resident_groups =
        subslice_count(device) * (gen9_threads_per_subslice(device) / launch->dispatch.threads);
    launch->job =
        (struct pool_job){help, pool_size() < resident_groups ? pool_size() : resident_groups - 1};

    uint64_t start = monotonic_ns();
    bool likely_brief = launch->dispatch.kernel_address == launch->brief_kernel &&
                        launch->group_count <= launch->brief_group_count;
    uint64_t call_at = !launch->job.most_helpers ? UINT64_MAX : likely_brief ? start + BRIEF_NS : 0;
    if (work(launch, launch->worker, 0, call_at))
        pool_withdraw(&launch->job);

    launch->brief_kernel = launch->dispatch.kernel_address;
    launch->brief_group_count = monotonic_ns() - start < BRIEF_NS ? launch->group_count : 0;
}

void launch_end(struct launch *launch)
{
    eu_launch_destroy(launch->code);
}

void launch_write_statistics(const struct launch *launch, const char *path)
{
    const struct eu_statistics *counts = &launch->statistics;
    FILE *file = fopen(path, "ae");
    if (!file) {
        perror(path);
        return;
    }
    fprintf(file,
            "{\"threads\": %" PRIu64 ", \"instructions\": %" PRIu64 ", \"issue_cycles\": %" PRIu64
            ", \"stall_cycles\": %" PRIu64 ", \"messages\": %" PRIu64 ", \"cache_lines\": %" PRIu64
            "}\n",
            counts->threads, counts->instructions, counts->issue_cycles, counts->stall_cycles,
            counts->messages, counts->cache_lines);
    fclose(file);
}
