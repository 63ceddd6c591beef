/*
 * A command streamer: executes a ring and the batches that it starts, down to the last work-group.
 * It has no thread of its own. A front calls streamer_run on one thread, and may call
 * streamer_request_stop from any other.
 */
#pragma once

#include "sim/memory/space.h"

struct gen9_device;
struct streamer;

enum streamer_event {
    STREAMER_USER_INTERRUPT,      /* MI_USER_INTERRUPT */
    STREAMER_NOTIFY,              /* PIPE_CONTROL or MI_FLUSH_DW with notify enabled */
    STREAMER_INVALIDATE_TLB,      /* the same two with TLB invalidation */
    STREAMER_LAUNCH,              /* a walker is about to start or resume */
    STREAMER_CLEAR_STATE,         /* PIPE_CONTROL with GEN9_PC_FLUSH_L3 */
    STREAMER_PRIVILEGE_VIOLATION, /* a command was dropped */
};

/* Called on the running thread. Each may be null. */
struct streamer_hooks {
    void *owner;
    /* For registers that streamer_read_register does not hold. */
    uint32_t (*read_register)(void *owner, uint32_t offset);
    /* Sees every write that privilege allows, with the mask bits of a masked register. */
    void (*write_register)(void *owner, uint32_t offset, uint32_t value);
    /* Whether FORCE_TO_NONPRIV opens this register, beyond the hardware's fixed list. */
    bool (*is_whitelisted)(void *owner, uint32_t offset);
    void (*signal)(void *owner, enum streamer_event event);
    /* Unless 0, a launch hangs when no group has finished for this long; see watchdog.c. */
    uint64_t hang_ns;
};

#define STREAMER_RENDER_BASE 0x2000u

/* Engines at another register base than the render engine's know MI commands only. */
struct streamer *streamer_create(const struct gen9_device *device, uint32_t register_base,
                                 const struct streamer_hooks *hooks);
void streamer_destroy(struct streamer *streamer);

struct ring {
    struct address_space *ggtt;  /* the ring, status pages and privileged batches */
    struct address_space *ppgtt; /* other batches, and all that kernels touch */
    uint64_t start;              /* in the GGTT */
    uint32_t size;               /* bytes */
    uint32_t head;               /* byte offset; streamer_run advances it */
    _Atomic uint32_t tail;       /* may move on while streamer_run runs */
    uint64_t status_page;        /* GGTT addresses for the commands that store by index */
    uint64_t context_status_page;
};

enum streamer_result {
    STREAMER_IDLE,      /* head has reached tail */
    STREAMER_PREEMPTED, /* stopped as asked; running again goes on from there */
    STREAMER_WAITING,   /* at an unsatisfied semaphore; running again polls it */
    STREAMER_FAULTED,   /* a page-table entry is missing: hung until reset */
    STREAMER_HUNG,      /* an invalid or unmodelled command or instruction, already reported */
    STREAMER_ABORTED,   /* stopped as asked, and the context's state is no good */
};

enum streamer_result streamer_run(struct streamer *streamer, struct ring *ring);
/* Runs a privileged batch in the GGTT that ends by its size or its MI_BATCH_BUFFER_END, as the
 * workaround batches of a context restore do, whatever the context was in the middle of. */
enum streamer_result streamer_run_aside(struct streamer *streamer, struct ring *ring,
                                        uint64_t address, uint32_t size);

enum streamer_stop {
    STREAMER_CONTINUE,
    /*
     * Stop where the hardware would, while arbitration is on: at MI_ARB_CHECK, at an unsatisfied
     * semaphore, before a walker or a batch start in the ring, and between work-groups if
     * CS_CHICKEN1 (0x2580) selects thread-group or mid-thread preemption.
     */
    STREAMER_PREEMPT,
    STREAMER_ABORT, /* stop at once, even in mid-thread, as a reset does */
};

/* The request stands until it is replaced; STREAMER_CONTINUE withdraws it. */
void streamer_request_stop(struct streamer *streamer, enum streamer_stop stop);

/*
 * What the hardware keeps of a context beside its ring registers and page directory: the place in
 * a batch and a walker, pipeline state and context registers. Plain bytes, at most this many. A
 * restore checks them, so they may lie in memory that a guest can write; bytes that no save
 * produced, zeros for one, give the state after reset. Saving returns the number of bytes written,
 * under 3 KiB for other engines than render, and restoring reads no more.
 */
#define STREAMER_IMAGE_SIZE (72u * 1024)
size_t streamer_save(const struct streamer *streamer, void *image);
void streamer_restore(struct streamer *streamer, const void *image);
/* The state after reset, or of a context whose restore is inhibited. */
void streamer_reset(struct streamer *streamer);
/* Forgets a batch in progress and keeps the rest, for a driver that has moved the ring's head. */
void streamer_leave_batch(struct streamer *streamer);

/*
 * The registers that the streamer holds: general-purpose, predicate, dispatch size, L3 partition,
 * preemption level and timestamp. False for any other offset. Writes must not race with a run.
 */
bool streamer_read_register(const struct streamer *streamer, uint32_t offset, uint32_t *value);
bool streamer_write_register(struct streamer *streamer, uint32_t offset, uint32_t value);

/* Whether the next command comes from a batch, and whether it is privileged. Not during a run,
 * except from a hook. */
bool streamer_in_batch(const struct streamer *streamer);
bool streamer_is_privileged(const struct streamer *streamer);
/* Which MOCS entry kernels' stateless accesses use. Not during a run, except from a hook. */
unsigned streamer_stateless_mocs_index(const struct streamer *streamer);
/* The address of the command being executed (ACTHD). Safe from any thread. */
uint64_t streamer_active_address(const struct streamer *streamer);
/* The TIMESTAMP register. */
uint64_t streamer_timestamp(const struct gen9_device *device);
