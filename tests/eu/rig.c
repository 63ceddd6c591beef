/* The ports of the tests' execution units. */
#include "tests/eu/rig.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/eu/assembler.h"

enum {
    CODE = 0x100000,
    OUTPUTS = 0x300000,
    SCRATCH = 0x400000,
    LARGE = 0x10000000,
    PAGE = 4096,
    BARRIER_ID = 5 << 24
};

const char *const rig_tiers[] = {"interpret", "translate", "translate-avx2", NULL};

static struct rig the_rig;
static _Alignas(64) uint8_t code[1 << 16], scratch[EU_MAX_GROUP_THREADS * 1024];

static bool map(void *context, const struct eu_map_request *request, struct eu_mapping *mapping)
{
    struct rig *rig = context;
    const struct eu_mapping areas[] = {
        {CODE, sizeof code, code, false},
        {RIG_BUFFER, sizeof rig->buffer, (uint8_t *)rig->buffer, false},
        {OUTPUTS, sizeof rig->outputs, (uint8_t *)rig->outputs, false},
        {SCRATCH, sizeof scratch, scratch, false},
    };
    if (request->address - LARGE < rig->large_size) {
        *mapping = (struct eu_mapping){LARGE, rig->large_size, (uint8_t *)rig->large, false};
        return true;
    }
    *mapping = (struct eu_mapping){request->address & -(uint64_t)PAGE, PAGE, NULL, false};
    for (const struct eu_mapping *area = areas; area < areas + COUNT(areas); area++)
        if (mapping->address - area->address < area->size)
            mapping->host = area->host + (mapping->address - area->address);
    return true;
}

static bool buffer(void *context, unsigned surface, uint32_t offset, struct eu_buffer *found)
{
    struct rig *rig = context;
    *found = surface == 2 ? (struct eu_buffer){LARGE, rig->large_size}
             : surface    ? (struct eu_buffer){OUTPUTS, sizeof rig->outputs}
                          : (struct eu_buffer){RIG_BUFFER, rig->buffer_size};
    return true;
}

/* Answers with the payload, each dword plus the surface's number. */
static bool image(void *context, const struct eu_message *message)
{
    for (unsigned i = 0; i < 8 * message->response_registers; i++)
        if (message->channels >> i % 8 & 1)
            message->response[i] = message->payload[i % (8 * message->payload_registers)] +
                                   (message->descriptor & 0xff);
    return true;
}

static void report(void *context, const char *rule, const char *source, uint32_t offset,
                   const char *text)
{
    char *reports = ((struct rig *)context)->reports;
    assert_true(*source && *text);
    snprintf(reports + strlen(reports), sizeof the_rig.reports - strlen(reports), "%s ", rule);
}

static void error(void *context, uint32_t offset, const char *text)
{
    snprintf(((struct rig *)context)->error, sizeof the_rig.error, "0x%x: %s", offset, text);
}

struct rig *rig_reset(void)
{
    static const struct eu_ports ports = {map, buffer, image, NULL, report, error, NULL};
    struct rig *rig = memset(&the_rig, 0, sizeof the_rig);
    memset(scratch, 0, sizeof scratch);
    rig->buffer_size = sizeof rig->buffer;
    rig->dispatch = (struct eu_dispatch){
        .ports = &ports,
        .stop = &rig->stop,
        .generation = &rig->generation,
        .kernel_address = CODE,
        .simd = 16,
        .threads = 1,
        .right_mask = UINT32_MAX,
        .local_bytes = 1024,
        .scratch_bytes = 1024,
        .scratch_start = SCRATCH,
        .barrier = true,
        .denormals = true,
        .trailing = {(const uint8_t *)rig->inputs, COUNT(rig->inputs), 0},
        .group_count = {1, 1, 1},
        .strict = true,
    };
    return rig;
}

/* Each tier keeps its translator, and its kernels, from test to test. */
static struct eu_kernels *kernels_of(const char *tier)
{
    static struct eu_kernels *kernels[COUNT(rig_tiers)];
    unsigned index = 0;
    while (rig_tiers[index] && strcmp(rig_tiers[index], tier) != 0)
        index++;
    setenv("CRULLER_CACHE", "0", true);
    setenv("CRULLER_SIM_TIER", tier, true);
    return kernels[index] ? kernels[index] : (kernels[index] = eu_kernels_create());
}

static void load_program(const struct rig *rig, const char *program)
{
    char *text;
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    fprintf(stream, "%s\n", program);
    for (unsigned i = 0; !rig->bare && i < RIG_OUTPUT_REGISTERS; i += 4)
        fprintf(stream,
                "(W) mov (8) r125:ud %u:ud; (W) sends (16) null r125 r%u 0x10a 0x020a0401; ", 2 * i,
                20 + i);
    fputs(rig->bare ? "" : "(W) mov (1) null:ud f0.0:ud; (W) mov (1) null:ud f1.0:ud; " END_THREAD,
          stream);
    fclose(stream);
    memset(code, 0, sizeof code);
    assemble(text, code, sizeof code - PAGE);
    free(text);
}

enum eu_result rig_run(struct rig *rig, const char *tier, const char *program)
{
    static uint16_t ids[EU_MAX_GROUP_THREADS][32];
    struct eu_seat seats[EU_MAX_GROUP_THREADS];
    rig->dispatch.scratch_end = SCRATCH + 1024 * rig->dispatch.threads;
    for (unsigned thread = 0; thread < EU_MAX_GROUP_THREADS; thread++) {
        seats[thread] = (struct eu_seat){{[2] = BARRIER_ID, [5] = SCRATCH + 1024 * thread}, thread};
        for (unsigned channel = 0; channel < 32; channel++)
            ids[thread][channel] = (thread * rig->dispatch.simd + channel) %
                                   (rig->row_length ? rig->row_length : UINT16_MAX);
    }
    /* As drivers do, give the channels that fill up a group's last thread ids out of sequence. */
    for (unsigned channel = 0; rig->dispatch.threads > 1 && channel < 32; channel++)
        if (!(rig->dispatch.right_mask >> channel & 1) &&
            rig->dispatch.threads <= EU_MAX_GROUP_THREADS)
            ids[rig->dispatch.threads - 1][channel] = channel % 3;
    rig->dispatch.leading = (struct eu_payload){(const uint8_t *)ids, 2, sizeof *ids};
    rig->reports[0] = rig->error[0] = '\0';
    load_program(rig, program);

    struct eu_launch *launch = eu_launch_create(kernels_of(tier), &rig->dispatch, rig);
    if (!launch)
        return EU_FAULTED;
    struct eu_worker *worker = eu_worker_create();
    eu_worker_begin(worker, launch, seats, rig);
    enum eu_result result =
        eu_worker_run(worker, 0, rig->dispatch.group_count[0], &rig->statistics);
    eu_worker_end(worker);
    eu_worker_destroy(worker);
    eu_launch_destroy(launch);
    return result;
}

void rig_run_cleanly(struct rig *rig, const char *tier, const char *program)
{
    if (rig_run(rig, tier, program) != EU_DONE || rig->reports[0])
        fail_msg("%s: %s%s in: %s", tier, rig->reports, rig->error, program);
}
