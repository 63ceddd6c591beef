/*
 * A client of cruller.ko that builds its own batches, for tests inside the VM. Memory has the same
 * address on both processors. Functions that return no error fail the test on one.
 */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#include <cmocka.h>

#include "gen9/commands.h"
#include "uapi/cruller_drm.h"

#define PAGE 4096ul
#define MIB (1ul << 20)
#define PAGE_WORDS (PAGE / sizeof(uint32_t))
#define DEVICE_FOLDER "/sys/bus/pci/devices/0000:00:02.0"
#define TRACING "/sys/kernel/tracing/"
/* Far from anything that a test binds. */
#define WILD_ADDRESS 0x123456789000ull

struct client {
    int node;
    const volatile struct drm_cruller_status *status;
    uint32_t context;           /* of normal priority */
    uint32_t *commands, *next;  /* room for batches, and where the next one goes */
    volatile uint32_t *results; /* a page for the test's own use */
};

/* Runs the tests, or those whose names match argv[1], each with the module's default settings. */
int run_module_tests(const struct CMUnitTest *tests, size_t count, char **argv);
#define RUN_TESTS(tests, argv) run_module_tests(tests, sizeof(tests) / sizeof *(tests), argv)

int open_node(void);
struct client open_client(void);
void close_client(struct client *client);

/* Returns 0 or an errno. */
int call(const struct client *client, unsigned long request, void *argument);
#define CALL(client, NAME, type, ...) \
    call(client, DRM_IOCTL_CRULLER_##NAME, &(struct drm_cruller_##type){__VA_ARGS__})

uint32_t create_context(const struct client *client, uint32_t priority);
void *create_buffer(const struct client *client, size_t size, uint32_t bind_flags);
void destroy_buffer(const struct client *client, void *buffer, size_t size);
void *map_anonymous(size_t size);
void mirror(const struct client *client, const volatile void *pages, size_t size, uint32_t flags);

/* Commands for the batch being built; `end_batch` returns the address at which it starts. */
void emit_store(struct client *client, const volatile void *target, uint32_t value);
void emit_copy(struct client *client, const volatile void *target, const volatile void *source);
void emit_register_access(struct client *client, uint32_t header, uint32_t offset,
                          const volatile void *memory);
void emit_increment(struct client *client, const volatile void *target);
/* Asks for a page as a kernel would, and waits until its neighbourhood shows in the map. */
void emit_miss(struct client *client, const volatile void *address, uint32_t access);
uint64_t end_batch(struct client *client);

uint64_t submit(const struct client *client, uint32_t context, uint64_t batch);
/* Returns 0, or the errno in the status of a context that died. */
int finish(const struct client *client, uint32_t context, uint64_t job);
/* Ends the batch being built, runs it on the client's context and returns as `finish` does. */
int run(struct client *client);
int run_paging(struct client *client);

/*
 * A job that repeats the commands emitted before `start_loop` until it is stopped, and counts its
 * rounds. If it `yields` it can be preempted once a round, like a kernel of short work-groups; if
 * not, it is like one endless work-group.
 */
struct loop {
    const struct client *client;
    volatile struct loop_state {
        uint32_t go, padding, rounds;
    } *state;
    uint32_t context;
    uint64_t job;
};
struct loop start_loop(struct client *client, uint32_t context, bool yields);
/* Sleeps until the loop has gone round twice more. */
void await_rounds(const struct loop *loop);
int stop_loop(const struct loop *loop);

/* A figure from the client's fdinfo. */
uint64_t usage(const struct client *client, const char *key);
/* Empties the trace, and records the module's events until the test ends. */
void start_tracing(void);
/* How many events cruller_NAME have `fields` after the client's id. A null client stands for any.
 */
unsigned count_events(const struct client *client, const char *name, const char *fields);
void write_file(const char *path, const char *text);
void set_parameter(const char *name, const char *value);
double seconds(void);
void sleep_ms(unsigned milliseconds);

/* Sleeps until the condition holds. Time limits are far off, since the VM's host may be busy. */
#define AWAIT(condition)                                             \
    for (double give_up = seconds() + 60; !(condition); sleep_ms(2)) \
        if (seconds() > give_up)                                     \
    fail_msg("never came true: %s", #condition)

/* A child process in which a failed assertion aborts. */
pid_t start_child(void);
void expect_success(pid_t child);
void kill_child(pid_t child);
