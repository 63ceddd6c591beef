/* The inside of a command streamer, shared by the files that execute its commands. */
#pragma once

#include "gen9/commands.h"
#include "gen9/devices.h"
#include "gen9/state.h"
#include "sim/command/streamer.h"
#include "sim/memory/overlap.h"

#define REGISTER_BYTES 32
#define LONGEST_COMMAND 1025 /* dwords */

/* All that a context switch saves. Any bytes are safe in it once `is_sound` in image.c passes. */
struct context {
    uint32_t signature;
    uint32_t curbe_size; /* bytes */

    uint32_t depth; /* 0 in the ring, else how many of `batches` are in progress */
    struct batch_level {
        uint64_t address; /* of the next command */
        uint32_t privileged;
    } batches[2];
    uint64_t groups_done; /* of the walker at which the context was preempted */
    uint32_t arbitration_off;

    uint32_t general[32], predicate[7], dispatch_end[3];
    uint32_t l3_partition, preemption, barrier_mode;

    uint32_t pipeline, stateless_mocs;
    struct heap {
        uint64_t base, size;
    } heaps[GEN9_HEAP_INSTRUCTION + 1]; /* by enum gen9_heap */
    uint32_t vfe[9];                    /* the last MEDIA_VFE_STATE; zero if there is none */

    /* What has been left undone since the last walker. */
    uint32_t owed_pipe_control; /* GEN9_PC_ flags */
    uint32_t owes_state_flush;

    uint32_t descriptor_count;
    uint32_t descriptors[GEN9_MOST_DESCRIPTORS][GEN9_DESCRIPTOR_DWORDS];
    uint8_t curbe[GEN9_URB_REGISTERS * REGISTER_BYTES];
};

#define PREDICATE_RESULT ((GEN9_CS_PREDICATE_RESULT - GEN9_CS_PREDICATE_SOURCE(0)) / 4)

static inline bool context_predicate(const struct context *context)
{
    return context->predicate[PREDICATE_RESULT] & 1;
}

struct streamer {
    const struct gen9_device *device;
    uint32_t register_base;
    struct streamer_hooks hooks;
    struct caches *caches; /* null unless strict */
    struct overlap overlap;
    struct launcher *launcher;
    _Atomic int stop; /* enum streamer_stop */
    _Atomic uint64_t active_address;

    struct ring *ring; /* during a run */
    struct cursor ggtt, ppgtt;
    const char *command_name;
    struct context context;
};

/* What a command returns when the streamer goes on to the next. */
#define COMMAND_DONE STREAMER_IDLE

struct command {
    uint32_t header;
    const char *name;
    enum streamer_result (*execute)(struct streamer *streamer, const uint32_t *command);
};
#define COMMAND(name, execute) {GEN9_##name, #name, execute}

/* Null for an unknown command. */
const struct command *find_mi_command(uint32_t header);
const struct command *find_pipeline_command(uint32_t header);

enum streamer_result execute_walker(struct streamer *streamer, const uint32_t *command);
struct launcher *launcher_create(void);
void launcher_destroy(struct launcher *launcher);
/* Stops the threads of a running launch. Safe from any thread. */
void launcher_abandon(struct launcher *launcher);

/* Names the current command and what is wrong with it. Returns STREAMER_HUNG. */
enum streamer_result command_invalid(const struct streamer *streamer, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
void streamer_signal(const struct streamer *streamer, enum streamer_event event);
bool streamer_should_yield(const struct streamer *streamer);
/* False, after flagging the violation, if the command needs a privilege that it lacks. */
bool streamer_permits(struct streamer *streamer, bool needs_privilege);
enum streamer_result streamer_store(struct streamer *streamer, bool ggtt, uint64_t address,
                                    const void *bytes, size_t size);
/* The write of PIPE_CONTROL or MI_FLUSH_DW. */
struct post_sync {
    enum gen9_post_sync operation;
    bool ggtt, by_index;
    uint64_t address, data;
    size_t size;
};
enum streamer_result streamer_post_sync(struct streamer *streamer, struct post_sync write);

/* Any register, as a command reaches it. */
uint32_t command_read_register(struct streamer *streamer, uint32_t offset);
void command_write_register(struct streamer *streamer, uint32_t offset, uint32_t value);
