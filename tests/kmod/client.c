/* See client.h. */
#include "tests/kmod/client.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
#include <xf86drm.h>

#define COMMANDS_SIZE (256ul << 10)
#define STATUS_SIZE (DRM_CRULLER_MAX_CONTEXTS * sizeof(struct drm_cruller_status))

static int restore_defaults(void **state)
{
    set_parameter("preempt_timeout_ms", "5000");
    set_parameter("evict_wait_ms", "100");
    set_parameter("memory_percent", "75");
    write_file(TRACING "events/cruller/enable", "0");
    return 0;
}

/* The first word of the commands says where the batch being built begins. */
static uint32_t *batch_start(const struct client *client)
{
    return client->commands + client->commands[0];
}

int run_module_tests(const struct CMUnitTest *tests, size_t count, char **argv)
{
    struct CMUnitTest *copies = calloc(count, sizeof *copies);
    for (size_t i = 0; i < count; i++) {
        copies[i] = tests[i];
        copies[i].teardown_func = restore_defaults;
    }
    if (argv[1])
        cmocka_set_test_filter(argv[1]);
    int failures = _cmocka_run_group_tests("tests", copies, count, NULL, NULL);
    free(copies);
    return failures;
}

int open_node(void)
{
    glob_t nodes;
    char path[64];
    assert_int_equal(glob(DEVICE_FOLDER "/drm/renderD*", 0, NULL, &nodes), 0);
    snprintf(path, sizeof path, "/dev/dri/%s", basename(nodes.gl_pathv[0]));
    globfree(&nodes);
    int node = open(path, O_RDWR | O_CLOEXEC);
    assert_return_code(node, errno);
    return node;
}

struct client open_client(void)
{
    struct client client = {.node = open_node()};
    client.status = mmap(NULL, STATUS_SIZE, PROT_READ, MAP_SHARED, client.node, 0);
    assert_true(client.status != MAP_FAILED);
    client.context = create_context(&client, DRM_CRULLER_PRIORITY_NORMAL);
    client.commands = create_buffer(&client, COMMANDS_SIZE, 0);
    client.commands[0] = 2;
    client.next = batch_start(&client);
    client.results = create_buffer(&client, PAGE, 0);
    return client;
}

void close_client(struct client *client)
{
    munmap((void *)client->status, STATUS_SIZE);
    munmap(client->commands, COMMANDS_SIZE);
    munmap((void *)client->results, PAGE);
    close(client->node);
}

int call(const struct client *client, unsigned long request, void *argument)
{
    return drmIoctl(client->node, request, argument) ? errno : 0;
}

uint32_t create_context(const struct client *client, uint32_t priority)
{
    struct drm_cruller_context_create create = {.priority = priority};
    assert_int_equal(call(client, DRM_IOCTL_CRULLER_CONTEXT_CREATE, &create), 0);
    return create.id;
}

void *create_buffer(const struct client *client, size_t size, uint32_t bind_flags)
{
    struct drm_cruller_buffer_create create = {.size = size};
    assert_int_equal(call(client, DRM_IOCTL_CRULLER_BUFFER_CREATE, &create), 0);
    void *buffer = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, client->node,
                        (off_t)create.mmap_offset);
    assert_true(buffer != MAP_FAILED);
    assert_int_equal(CALL(client, BIND, bind, .address = (uintptr_t)buffer, .size = size,
                          .handle = create.handle, .flags = bind_flags),
                     0);
    assert_int_equal(drmCloseBufferHandle(client->node, create.handle), 0);
    return buffer;
}

void destroy_buffer(const struct client *client, void *buffer, size_t size)
{
    assert_int_equal(CALL(client, UNBIND, unbind, .address = (uintptr_t)buffer), 0);
    munmap(buffer, size);
}

void *map_anonymous(size_t size)
{
    void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    assert_true(pages != MAP_FAILED);
    return pages;
}

void mirror(const struct client *client, const volatile void *pages, size_t size, uint32_t flags)
{
    assert_int_equal(CALL(client, BIND, bind, .address = (uintptr_t)pages, .size = size,
                          .offset = (uintptr_t)pages, .flags = DRM_CRULLER_BIND_MIRROR | flags),
                     0);
}

void emit_store(struct client *client, const volatile void *target, uint32_t value)
{
    uint32_t *store = gen9_emit(&client->next, GEN9_MI_STORE_DATA_IMM);
    gen9_set(store, GEN9_STORE_ADDRESS, (uintptr_t)target);
    gen9_set(store, GEN9_STORE_DATA, value);
}

void emit_copy(struct client *client, const volatile void *target, const volatile void *source)
{
    uint32_t *copy = gen9_emit(&client->next, GEN9_MI_COPY_MEM_MEM);
    gen9_set(copy, GEN9_COPY_DESTINATION, (uintptr_t)target);
    gen9_set(copy, GEN9_COPY_SOURCE, (uintptr_t)source);
}

void emit_register_access(struct client *client, uint32_t header, uint32_t offset,
                          const volatile void *memory)
{
    uint32_t *command = gen9_emit(&client->next, header);
    gen9_set(command, GEN9_REGISTER_OFFSET, offset);
    gen9_set(command, GEN9_REGISTER_MEMORY, (uintptr_t)memory);
}

void emit_increment(struct client *client, const volatile void *target)
{
    /* A = R0, B = all ones, subtract, R0 = the result. */
    static const uint32_t steps[] = {0x08008000, 0x48108400, 0x10100000, 0x18000031};
    emit_register_access(client, GEN9_MI_LOAD_REGISTER_MEM, GEN9_CS_GENERAL(0), target);
    memcpy(gen9_emit(&client->next, GEN9_MI_MATH + 3) + 1, steps, sizeof steps);
    emit_register_access(client, GEN9_MI_STORE_REGISTER_MEM, GEN9_CS_GENERAL(0), target);
}

void emit_miss(struct client *client, const volatile void *address, uint32_t access)
{
    const uint64_t bits = (1ull << 48) - 1;
    uint64_t page = (uintptr_t)address / PAGE, slot = page % CRULLER_PAGING_SLOTS;
    emit_store(client, (uint32_t *)(CRULLER_PAGING_OFFSETS & bits) + slot,
               (uintptr_t)address % PAGE);
    emit_store(client, (uint32_t *)(CRULLER_PAGING_REQUESTS & bits) + slot,
               (uint32_t)(page / CRULLER_PAGING_SLOTS << 2 | access));
    uint32_t *wait = gen9_emit(&client->next, GEN9_MI_SEMAPHORE_WAIT);
    gen9_set(wait, GEN9_SEMAPHORE_POLL, 1);
    gen9_set(wait, GEN9_SEMAPHORE_COMPARE, GEN9_SEMAPHORE_GREATER_OR_EQUAL);
    gen9_set(wait, GEN9_SEMAPHORE_ADDRESS, (CRULLER_PAGING_MAP + page) & bits & ~3ull);
    gen9_set(wait, GEN9_SEMAPHORE_DATA, access << page % 4 * 8);
}

uint64_t end_batch(struct client *client)
{
    uint32_t *start = batch_start(client);
    gen9_emit(&client->next, GEN9_MI_BATCH_BUFFER_END);
    size_t used = (size_t)(client->next - client->commands + 1) & ~1ul;
    client->commands[0] = used * sizeof(uint32_t) < COMMANDS_SIZE / 2 ? (uint32_t)used : 2;
    client->next = batch_start(client);
    return (uintptr_t)start;
}

uint64_t submit(const struct client *client, uint32_t context, uint64_t batch)
{
    struct drm_cruller_submit request = {.context = context, .batch = batch};
    assert_int_equal(call(client, DRM_IOCTL_CRULLER_SUBMIT, &request), 0);
    return request.job;
}

int finish(const struct client *client, uint32_t context, uint64_t job)
{
    int error = CALL(client, WAIT, wait, .context = context, .job = job,
                     .deadline_ns = (int64_t)((seconds() + 60) * 1e9));
    assert_int_equal(client->status[context].completed >= job, !error);
    return error == ECANCELED ? (int)client->status[context].error : error;
}

int run(struct client *client)
{
    return finish(client, client->context, submit(client, client->context, end_batch(client)));
}

int run_paging(struct client *client)
{
    struct drm_cruller_submit request = {
        .context = client->context, .flags = DRM_CRULLER_SUBMIT_PAGING, .batch = end_batch(client)};
    assert_int_equal(call(client, DRM_IOCTL_CRULLER_SUBMIT, &request), 0);
    return finish(client, client->context, request.job);
}

struct loop start_loop(struct client *client, uint32_t context, bool yields)
{
    /* Its state lies in the far end of the commands, by context. */
    struct loop loop = {
        .client = client,
        .state = (void *)((char *)client->commands + COMMANDS_SIZE - 2 * PAGE + context * 16ul),
        .context = context,
    };
    loop.state->go = 1;
    loop.state->rounds = 0;
    emit_increment(client, &loop.state->rounds);
    if (yields)
        gen9_emit(&client->next, GEN9_MI_ARB_CHECK);
    uint32_t *test = gen9_emit(&client->next, GEN9_MI_CONDITIONAL_BATCH_BUFFER_END);
    gen9_set(test, GEN9_CONDITIONAL_END_COMPARE, 1);
    gen9_set(test, GEN9_CONDITIONAL_END_ADDRESS, (uintptr_t)&loop.state->go);
    uint32_t *jump = gen9_emit(&client->next, GEN9_MI_BATCH_BUFFER_START);
    gen9_set(jump, GEN9_BATCH_PPGTT, 1);
    gen9_set(jump, GEN9_BATCH_ADDRESS, (uintptr_t)batch_start(client));
    loop.job = submit(client, context, end_batch(client));
    return loop;
}

void await_rounds(const struct loop *loop)
{
    uint32_t before = loop->state->rounds;
    AWAIT(loop->state->rounds - before >= 2 || loop->client->status[loop->context].error);
    assert_int_equal(loop->client->status[loop->context].error, 0);
}

int stop_loop(const struct loop *loop)
{
    loop->state->go = 0;
    return finish(loop->client, loop->context, loop->job);
}

uint64_t usage(const struct client *client, const char *key)
{
    char path[64], text[1024] = "";
    snprintf(path, sizeof path, "/proc/self/fdinfo/%d", client->node);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    assert_true(read(file, text, sizeof text - 1) > 0);
    close(file);
    const char *line = strstr(text, key);
    assert_non_null(line);
    return strtoull(line + strlen(key) + 1, NULL, 10);
}

void start_tracing(void)
{
    write_file(TRACING "trace", "");
    write_file(TRACING "set_event", "cruller:*");
}

unsigned count_events(const struct client *client, const char *name, const char *fields)
{
    char wanted[160], line[256];
    int length = snprintf(wanted, sizeof wanted, ": cruller_%s: ", name);
    if (client)
        snprintf(wanted + length, sizeof wanted - (size_t)length, "client=%ju %s",
                 usage(client, "drm-client-id"), fields);
    FILE *trace = fopen(TRACING "trace", "re");
    assert_non_null(trace);
    unsigned count = 0;
    while (fgets(line, sizeof line, trace))
        count += strstr(line, wanted) && strstr(line, fields);
    fclose(trace);
    return count;
}

void write_file(const char *path, const char *text)
{
    int file = open(path, O_WRONLY | O_TRUNC | O_CLOEXEC);
    if (file < 0 || write(file, text, strlen(text)) < 0)
        fail_msg("cannot write '%s' to %s: %s", text, path, strerror(errno));
    close(file);
}

void set_parameter(const char *name, const char *value)
{
    char path[128];
    snprintf(path, sizeof path, "/sys/module/cruller/parameters/%s", name);
    write_file(path, value);
}

double seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

void sleep_ms(unsigned milliseconds)
{
    usleep(milliseconds * 1000);
}

pid_t start_child(void)
{
    fflush(NULL);
    pid_t child = fork();
    assert_return_code(child, errno);
    if (!child) {
        setenv("CMOCKA_TEST_ABORT", "1", 1);
        prctl(PR_SET_PDEATHSIG, SIGKILL);
    }
    return child;
}

void expect_success(pid_t child)
{
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

void kill_child(pid_t child)
{
    int status;
    kill(child, SIGKILL);
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL);
}
