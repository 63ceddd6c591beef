/* A hardware thread, the worker that runs a group of them, and the launch that they belong to. */
#pragma once

#include "sim/eu/eu.h"
#include "sim/eu/flow.h"
#include "sim/eu/lift/lift.h"
#include "sim/eu/registers.h"
#include "sim/isa/access.h"
#include "sim/isa/rules.h"

enum {
    EU_TEMPORARY_BYTES = 16 * 1024,
    EU_VIEWS = 8,
    EU_KEPT_MAPPINGS = 64,
    EU_KEPT_STORES = 1024,
    EU_KEPT_SUMS = 16384,
    EU_MAX_MESSAGE_LINES = 256,
    EU_DEFAULT_MXCSR = 0x1f80,
};

#define EU_ADDRESS_MASK ((UINT64_C(1) << 48) - 1)

/* Why a thread gave up its host thread. */
enum eu_pause {
    EU_PAUSE_ENDED,
    EU_PAUSE_BARRIER,
    EU_PAUSE_YIELD,
    EU_PAUSE_STOPPED,
    EU_PAUSE_FAULTED,
    EU_PAUSE_NONE,
};

/* Addresses as messages give them, offsets into a surface or GPU addresses, that need no check. */
struct eu_view {
    uint64_t start, size;
    uint8_t *host;
};

/* What one send has reached lately, the latest first. Starts as zeros. */
struct eu_window {
    uint64_t size_from_zero; /* that of the first view if it starts at 0, else 0 */
    struct eu_view views[EU_VIEWS];
    uint64_t message;     /* that it holds for: the SFID and the descriptor */
    struct access access; /* which is this, decoded */
    bool is_apart;        /* only unanswered additions reach the first view, as found after */
    uint64_t apart_after; /* so many of the worker's `window_moves` */
};

/* When each register will be ready, for the cost model; in cycles since the thread began. */
struct eu_scoreboard {
    uint64_t now;
    uint64_t ready[GEN_REGISTER_COUNT + 8];
};

struct eu_thread {
    /* The registers that the thread starts with; they outlast it. */
    _Alignas(64) uint8_t payload[EU_GENERAL_BYTES];
    struct eu_worker *worker;
    struct eu_window *windows; /* the worker's, one per send */
    uint8_t *local;            /* the worker's */
    uint8_t *scratch;          /* its own part of the launch's, if there is that */
    uint32_t dispatch_mask, seat_state;
    uint32_t resume;          /* 0 at the start, else one more than the block at which to go on */
    uint32_t fences;          /* sent so far */
    uint64_t launch_channels; /* in all groups together */
    /* For code that runs whole groups: past the last thread, and the last group's x. */
    struct eu_thread *threads_end;
    uint32_t group_end;
    uint32_t spins; /* rounds of loops that may be waiting for another thread */
    struct eu_scoreboard scoreboard;
    _Alignas(64) uint8_t temporaries[EU_TEMPORARY_BYTES];
    uint8_t staged[EU_GENERAL_BYTES]; /* stands in for the registers in eu_send_staged */
    struct eu_registers registers;
};

struct eu_kept_mapping {
    struct eu_mapping mapping;
    uint32_t use; /* path, surface and direction */
};

struct eu_store {
    uint64_t address, phase;
    const struct eu_thread *thread;
    uint32_t fences; /* the thread's, at the time */
};

/* Atomic additions that a worker has yet to make, at most one for each hash of an address. */
struct eu_sums {
    unsigned count;
    uint16_t taken[EU_KEPT_SUMS]; /* the numbers of that many slots */
    struct eu_sum {
        uint32_t *host;
        uint32_t amount;
    } slots[EU_KEPT_SUMS];
};

struct eu_worker {
    _Alignas(64) uint8_t local[EU_MAX_LOCAL_BYTES + EU_MAX_OPERAND_BYTES];
    struct eu_launch *launch;
    const struct eu_dispatch *dispatch;
    const struct flow *flow;
    void *context;

    uint32_t generation;
    struct eu_window *windows;
    uint32_t window_capacity;
    uint64_t window_moves;
    struct eu_sums sums;
    struct eu_kept_mapping mappings[EU_KEPT_MAPPINGS];
    struct eu_buffer buffers[GEN_REGISTER_COUNT * 2];
    bool buffer_known[GEN_REGISTER_COUNT * 2];
    uint64_t prefetched[GEN_REGISTER_COUNT * 2]; /* the host address reached, by surface */

    /* A phase ends with each group and at each barrier. */
    uint64_t phase, first_phase; /* the latter of the group in hand */
    struct eu_store stores[EU_KEPT_STORES];

    uint64_t interpreted; /* instructions not yet added to the kernel's heat */
    uint64_t launch_interpreted, groups_interpreted;
    bool scratch_is_fresh; /* and yet to be poisoned */
    uint64_t reported;     /* a bit per rule */
    struct eu_statistics *statistics;
    uint64_t lines[EU_MAX_MESSAGE_LINES]; /* that the message in hand has touched */
    unsigned line_count;

    struct eu_thread *threads;
    void *block; /* that holds the worker */
};

struct eu_launch {
    struct eu_dispatch dispatch;
    struct eu_kernels *kernels;
    struct eu_kernel *kernel;
    uint64_t groups;
    uint64_t earlier_heat; /* the kernel's, from launches before this */
    uint8_t *scratch; /* from the dispatch's `scratch_start`, if it is of a piece and has spills */
    bool runs_groups, runs_phases; /* its translation does */
    _Atomic uint64_t *profile;     /* issue cycles by instruction, if CRULLER_SIM_PROFILE is set */
    struct eu_variant *_Atomic variant; /* its translation, once one has been looked for */
};

static inline unsigned eu_payload_registers(const struct eu_dispatch *dispatch)
{
    return 1 + dispatch->leading.registers + dispatch->trailing.registers;
}

/* Where a thread's scratch starts in the general heap. */
static inline uint32_t eu_scratch_offset(const struct eu_thread *thread)
{
    return ((const uint32_t *)thread->payload)[5] & ~0x3ffu;
}

/* What both tiers call. Instructions are named by their index in the flow. */

/* Sends an instruction's message from the thread's registers in memory. False after a fault. */
bool eu_send(struct eu_thread *thread, uint32_t instruction, uint32_t channels);
bool eu_send_staged(struct eu_thread *thread, uint32_t instruction, uint32_t channels);
/* Returns EU_PAUSE_STOPPED, or else EU_PAUSE_YIELD, which translated code need not heed. */
enum eu_pause eu_poll(struct eu_thread *thread, uint64_t cycles);
void eu_report(struct eu_thread *thread, uint32_t instruction, enum isa_rule rule);
/* Checks a send whose descriptor is known only now. */
void eu_check_send(struct eu_thread *thread, uint32_t instruction,
                   const struct eu_message *message);
/* Records an error, and returns false. */
bool eu_fail(struct eu_thread *thread, uint32_t instruction, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Drops the worker's windows and mappings if the TLB has been invalidated since they were made. */
void eu_follow_generation(struct eu_worker *worker);

/* Makes the atomic additions that the worker has held back. */
void eu_settle_sums(struct eu_worker *worker);

/* The host's floating-point control word for a value of cr0.0. */
static inline uint32_t eu_mxcsr(uint32_t control)
{
    /* The two agree but for having "up" and "down" the other way round. */
    return EU_DEFAULT_MXCSR | (control & 0x10) << 10 | (control & 0x20) << 8;
}

/* Every host that has these two also has F16C, and BMI if it has BMI2. */
static inline bool eu_host_has_avx2(void)
{
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
           __builtin_cpu_supports("bmi2");
}

#define EU_BAD_RETURN "a return leads to no instruction that follows a call"
