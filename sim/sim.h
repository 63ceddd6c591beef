/*
 * The simulator's public interface: a Gen9 GPU inside this process, with the services that a kernel
 * driver would put around it. A submitted batch runs unprivileged; caches are invalidated before it
 * and flushed after it, as i915 and cruller.ko do. Different contexts may run at the same
 * time. Every function may be called from any thread.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct gen9_device;
struct sim_space;
struct sim_context;

/*
 * The GPU named by CRULLER_SIM_PCI_ID, by default a Kaby Lake GT2. Null, after a message on
 * standard error, if that is no Gen9 device.
 */
const struct gen9_device *sim_chosen_device(void);

/* The TIMESTAMP register, in ticks of the device's timestamp_frequency. */
uint64_t sim_timestamp(const struct gen9_device *device);

/*
 * A 48-bit address space. What is not mapped reads as zero and ignores writes, like the read-only
 * scratch page that kernel drivers put in unused entries.
 */
struct sim_space *sim_space_create(void);
/* All contexts that use it must be gone. */
void sim_space_destroy(struct sim_space *space);

enum sim_map_flags {
    SIM_MAP_READ_ONLY = 1,
};

/*
 * Shows host memory at a GPU address. All three numbers are multiples of 4096. Returns 0, -EINVAL,
 * -EEXIST for a range that overlaps another, or -ENOMEM.
 */
int sim_space_map(struct sim_space *space, uint64_t address, void *host, uint64_t size,
                  unsigned flags);
/*
 * Removes the mapping that starts at this address, or returns -ENOENT. If the running launch has
 * touched it, waits for that launch, so the GPU never uses the host memory afterwards.
 */
int sim_space_unmap(struct sim_space *space, uint64_t address);

/*
 * A hardware context: pipeline state and registers that last from one batch to the next. Null if
 * memory runs out.
 */
struct sim_context *sim_context_create(const struct gen9_device *device, struct sim_space *space);
/* No batch may be running in it. */
void sim_context_destroy(struct sim_context *context);

/* After anything but SIM_DONE, the context runs nothing more and gives that status again. */
enum sim_status {
    SIM_DONE,
    SIM_HUNG, /* by an invalid command or an invalid or endless kernel; standard error says */
    SIM_CANCELLED,
};

/*
 * Runs the batch at a GPU address on the calling thread, with help from the other cores for large
 * launches. Calls on one context take turns.
 */
enum sim_status sim_run(struct sim_context *context, uint64_t batch);
/* Makes the running batch, if any, and all later ones return soon, even in mid-thread. */
void sim_context_cancel(struct sim_context *context);
