/*
 * The one interface behind which the simulator, i915 and cruller.ko sit.
 *
 * A back end moves memory and finished batch buffers; it knows nothing of OpenCL. Each OpenCL
 * context opens one `space`, a 48-bit GPU address space, and in it one `channel` (a hardware
 * context) per priority in use. Batches of a channel run in the order submitted.
 *
 * Functions that can fail return 0 or a negative errno. They retry EINTR and EAGAIN themselves,
 * never print and never abort. Calls on one space are serialised by the caller, except `wait`,
 * which any number of threads may be inside while others make any call but `close_channel`.
 * A back end's own space and channel types start with the structures below.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define BACKEND_PAGE_SIZE 4096ull
#define BACKEND_WAIT_FOREVER INT64_MAX

enum backend_capability {
    BACKEND_FINE_GRAINED = 1 << 0,  /* shared memory needs no map or unmap between launches */
    BACKEND_PAGING = 1 << 1,        /* BACKEND_SUBMIT_PAGED works */
    BACKEND_HIGH_PRIORITY = 1 << 2, /* this process may open a high-priority channel */
    BACKEND_ON_HOST_CORES = 1 << 3, /* its kernels take the CPU's time, and copy no faster */
    BACKEND_DROPS_BATCHES = 1 << 4, /* `wait` may succeed for a batch that was cancelled */
};

struct backend_gpu {
    char node[64]; /* the render node; empty on the simulator */
    uint16_t pci_id;
    uint8_t revision;
    /* As fused. A zero stands for the device table's figure. */
    uint32_t slices, subslices, eus;
    uint32_t timestamp_hz;
    uint32_t clock_mhz; /* 0 unless the kernel driver's ioctls give it */
    uint32_t capabilities;
};

enum backend_memory_flag {
    BACKEND_MEMORY_READ_ONLY = 1 << 0, /* the GPU must not be able to write it */
    BACKEND_MEMORY_SHARED = 1 << 1,    /* SVM: ordinary process memory, mirrored where possible */
    BACKEND_MEMORY_HOST = 1 << 2,      /* the application's pages, which `cpu` already names */
};

/*
 * Whole pages that both processors see. The CPU's caches are coherent with them (shared last-level
 * cache or snooping), so the runtime flushes only the GPU's. The GPU address is the CPU's, or that
 * of a range reserved in the process: it is below 2^47, and what lies above is the back end's own.
 */
struct backend_memory {
    void *cpu;
    uint64_t address;
    uint64_t size;
    uint32_t flags;
    uint32_t handle; /* the back end's own */
};

enum backend_priority {
    BACKEND_PRIORITY_LOW,
    BACKEND_PRIORITY_NORMAL,
    BACKEND_PRIORITY_HIGH,
    BACKEND_PRIORITY_COUNT,
};

enum backend_submit_flag {
    BACKEND_SUBMIT_AWAITED = 1 << 0, /* the caller goes straight on to `wait` for this batch */
    BACKEND_SUBMIT_PAGED = 1 << 1,   /* a kernel in it checks residency and may post misses */
};

struct backend_batch {
    /* Ends in MI_BATCH_BUFFER_END, with a mapped page after. The numbers are multiples of 8. */
    const struct backend_memory *commands;
    uint32_t offset, size;
    /* Everything else that it may touch, each once. */
    const struct backend_memory *const *memories;
    size_t memory_count;
    uint32_t flags;
};

struct backend_space {
    const struct backend_gpu *gpu; /* set by the caller of `open_space` */
};

struct backend_channel {
    struct backend_space *space;
    uint64_t submitted; /* the number of the latest batch; `submit` counts it up from 0 */
};

/* Why a channel was lost. */
struct backend_fault {
    const char *reason; /* static text */
    uint64_t address;   /* 0 when unknown */
};

struct backend {
    const char *name; /* as in CRULLER_DEVICE */

    /* Fills in the rest of `gpu`, given its node. */
    int (*describe)(struct backend_gpu *gpu);

    int (*open_space)(const struct backend_gpu *gpu, struct backend_space **space);
    /* Its channels are closed and its memory is unmapped by then. */
    void (*close_space)(struct backend_space *space);

    /* May be null. No other call on the space but `wait` is made until the fork is over. */
    void (*before_fork)(struct backend_space *space);
    /* In the child. False: the space and its channels are the parent's, and get no more calls. */
    bool (*inherit)(struct backend_space *space);

    /*
     * The caller sets `size`, `flags` and `address`, where 0 asks for the CPU's address. Without
     * BACKEND_MEMORY_HOST the back end supplies zeroed pages and sets `cpu`. Host ranges may
     * overlap each other on the CPU's side.
     */
    int (*map)(struct backend_space *space, struct backend_memory *memory);
    /* No unfinished batch lists it. Frees the pages too, unless they are the application's. */
    void (*unmap)(struct backend_space *space, struct backend_memory *memory);

    int (*open_channel)(struct backend_space *space, enum backend_priority priority,
                        struct backend_channel **channel);
    /* Cancels what has not finished. */
    void (*close_channel)(struct backend_channel *channel);

    /* -EIO: the channel is lost. Any other error leaves it usable, and the batch does not run. */
    int (*submit)(struct backend_channel *channel, const struct backend_batch *batch);

    /*
     * Sleeps until batch `number` has finished; a timeout of 0 polls. -ETIME: not yet. -EIO: a
     * hang, reset or fault lost the channel for good, and `fault` says why.
     */
    int (*wait)(struct backend_channel *channel, uint64_t number, int64_t timeout_ns,
                struct backend_fault *fault);

    /* The render engine's TIMESTAMP register, which PIPE_CONTROL also writes; 36 bits count. */
    int (*read_timestamp)(struct backend_space *space, uint64_t *ticks);
};

extern const struct backend backend_kmod, backend_i915, backend_sim;

/*
 * For back ends that keep memory in ordinary process pages: the CPU's half of `map` and `unmap`.
 * They supply and free the pages unless those are the application's, and settle an address of 0.
 */
int backend_pages_acquire(struct backend_memory *memory);
void backend_pages_release(struct backend_memory *memory);
