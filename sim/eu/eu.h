/*
 * The execution units, as the thread dispatcher sees them. They run whole work-groups of Gen9
 * machine code, and reach the rest of the GPU only through `struct eu_ports`.
 *
 * For each walker: eu_launch_create; then on each host thread eu_worker_begin, any number of
 * eu_worker_run and eu_worker_end; then eu_launch_destroy.
 */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* For code that is compiled anew for each caller's constants, or for each level of the host's ISA.
 */
#define INLINE static inline __attribute__((always_inline))

enum {
    EU_MAX_GROUP_THREADS = 64,
    EU_MAX_LOCAL_BYTES = 64 * 1024,
    EU_POLL_CYCLES = 1 << 18
};

/* The cache through which an access goes. */
enum eu_path {
    EU_PATH_INSTRUCTION,
    EU_PATH_DATA,
    EU_PATH_CONSTANT,
    EU_PATH_SAMPLER
};

struct eu_map_request {
    uint64_t address; /* 48 bits */
    enum eu_path path;
    unsigned surface; /* the message's binding table index; 253 or 255 if stateless */
    bool write, atomic;
    uint32_t offset; /* of the instruction in its kernel, for reports */
};

/* GPU addresses that are contiguous in host memory. The larger, the faster kernels run. */
struct eu_mapping {
    uint64_t address, size; /* holds the address asked for; both multiples of 64 */
    uint8_t *host;          /* of `address`; NULL if reads give zero and writes are dropped */
    bool transient; /* ask again for every access; otherwise it is kept until eu_worker_begin */
};

struct eu_buffer {
    uint64_t address, size; /* a null surface has size 0 */
};

/* A message for the sampler, or a typed or media block message for a data port. */
struct eu_message {
    unsigned sfid;
    uint32_t descriptor, extended_descriptor;
    uint32_t channels;       /* enabled; bit 0 is the instruction's first channel */
    const uint32_t *payload; /* both parts of a split send, joined; eight dwords a register */
    unsigned payload_registers;
    uint32_t *response; /* holds the destination's old contents, which disabled channels keep */
    unsigned response_registers;
    uint32_t offset; /* of the instruction in its kernel, for reports */
    /* Unless NULL, to be told of each access to memory, for the statistics. */
    void (*touch)(void *counter, uint64_t address, unsigned size);
    void *counter;
};

/*
 * Called from several host threads at once, each with the `context` that it gave. A port that
 * returns false has recorded a fault or an error itself, and the run ends with EU_FAULTED.
 */
struct eu_ports {
    bool (*map)(void *context, const struct eu_map_request *request, struct eu_mapping *mapping);
    /* The buffer surface behind a binding table index; kept until eu_worker_begin. */
    bool (*buffer)(void *context, unsigned surface, uint32_t offset, struct eu_buffer *buffer);
    bool (*image)(void *context, const struct eu_message *message);
    /* A fence message with any of GEN_DESC_FENCE_FLUSHES set. May be NULL. */
    void (*fence)(void *context, uint32_t descriptor);
    /* A strict rule is broken; execution goes on. `source` is the manual or driver that states it.
     */
    void (*report)(void *context, const char *rule, const char *source, uint32_t offset,
                   const char *text);
    /* The kernel cannot go on: an illegal instruction, or something that is not modelled. */
    void (*error)(void *context, uint32_t offset, const char *text);
    /*
     * A thread has been in loops for `cycles`, at the least, of silicon's. Called each time the
     * count passes a multiple of EU_POLL_CYCLES, and may set the dispatch's `stop`. May be NULL.
     */
    void (*still_running)(void *context, uint64_t cycles);
};

/* What one walker runs. Everything that it points to must outlive the launch. */
struct eu_dispatch {
    const struct eu_ports *ports;
    const atomic_uint *stop; /* once non-zero, running threads are abandoned at their next loop */
    const atomic_uint *generation; /* workers forget their mappings soon after it changes */

    uint64_t kernel_address;
    uint64_t general_state_base;         /* scratch and 32-bit stateless addresses start here */
    unsigned simd;                       /* 8, 16 or 32 */
    unsigned threads;                    /* in a work-group, at most EU_MAX_GROUP_THREADS */
    uint32_t right_mask;                 /* the channels of a group's last thread */
    uint32_t local_bytes;                /* at most EU_MAX_LOCAL_BYTES */
    uint32_t scratch_bytes;              /* of one thread */
    uint64_t scratch_start, scratch_end; /* the scratch of every seat lies between these */
    bool barrier;                        /* the interface descriptor enables one */
    bool denormals;                      /* its denormal mode leaves the choice to the kernel */
    bool alternate_float;

    /* A thread starts with r0, then `leading`, then `trailing`; lengths count registers. */
    struct eu_payload {
        const uint8_t *data;
        unsigned registers;
        size_t thread_stride; /* in bytes; 0 for cross-thread data */
    } leading, trailing;

    /* Groups are numbered x first: id[0] = first[0] + number % count[0], and so on. */
    uint32_t group_first[3], group_count[3];

    bool low_power;             /* Gen9LP */
    bool mid_thread_preemption; /* sampler messages then need headers */
    bool whole_surfaces;        /* each is likely to lie in one mapping */
    bool strict, statistics;
};

/* The hardware thread on which one thread of each group runs. No two workers may share one. */
struct eu_seat {
    uint32_t header[8]; /* r0; the group's id replaces dwords 1, 6 and 7 */
    uint32_t state;     /* sr0.0: slice, subslice, EU and thread number */
};

struct eu_statistics {
    uint64_t threads, instructions, issue_cycles, stall_cycles, messages, cache_lines;
};

enum eu_result {
    EU_DONE,
    EU_STOPPED,
    EU_FAULTED
};

struct eu_kernels; /* decoded and translated kernels, kept from launch to launch; thread-safe */
struct eu_launch;
struct eu_worker; /* registers and local memory for one host thread */

/* The create functions return NULL when memory runs out. */
struct eu_kernels *eu_kernels_create(void);

struct eu_worker *eu_worker_create(void);
void eu_worker_destroy(struct eu_worker *worker);

/* Fetches the kernel and, if strict, checks it. Returns NULL after a fault or an error. */
struct eu_launch *eu_launch_create(struct eu_kernels *kernels, const struct eu_dispatch *dispatch,
                                   void *context);
void eu_launch_destroy(struct eu_launch *launch);
/* The machine code that the launch runs, from the kernel's address on. */
const void *eu_launch_code(const struct eu_launch *launch, size_t *size);

/* Takes one seat per thread of a group. Call it again to make the worker forget its mappings. */
void eu_worker_begin(struct eu_worker *worker, struct eu_launch *launch,
                     const struct eu_seat *seats, void *context);

/*
 * Runs `count` groups, from number `first`, each to its end. Adds to `statistics` if the dispatch
 * asks for them. A call costs about 100 ns, and may pause to translate a kernel that has grown hot.
 */
enum eu_result eu_worker_run(struct eu_worker *worker, uint64_t first, uint64_t count,
                             struct eu_statistics *statistics);

/* Makes all that the runs have written visible to other host threads. */
void eu_worker_end(struct eu_worker *worker);

/* The value that an atomic operation (enum gen_atomic) leaves in memory; `size` is 4 or 8. */
uint64_t eu_atomic_result(unsigned operation, unsigned size, uint64_t old, uint64_t first,
                          uint64_t second);
