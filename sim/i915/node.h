/*
 * A stand-in for i915's render node, inside the process that uses it. One lock guards everything
 * declared here; ioctl handlers run under it, and return 0 or a negative errno as the kernel's do.
 */
#pragma once

#include "gen9/devices.h"
#include "host/thread.h"
#include "sim/sim.h"

#include <i915_drm.h>
#include <pthread.h>
#include <sys/types.h>

#define NODE_PAGE_SIZE 4096
#define NODE_ADDRESS_SPACE (UINT64_C(1) << 48)
#define NODE_REVISION 6 /* a production stepping in every family */
#define MOST_ENGINES 64
#define NO_DEADLINE INT64_MAX

#define USER_POINTER(address) ((void *)(uintptr_t)(address))

/* Handles count from 1, and the lowest free one is reused, as in the kernel. */
struct handles {
    void **items;
    uint32_t room, first_free;
};
int handle_add(struct handles *handles, void *item, uint32_t *handle);
void *handle_find(const struct handles *handles, uint64_t handle);
void *handle_remove(struct handles *handles, uint64_t handle);

/* Batches are numbered from 1 across all files, and finish in that order. */
struct object {
    unsigned references; /* the handle, and each unfinished batch */
    uint8_t *host;
    uint64_t size;
    uint64_t last_batch, last_writing_batch, listed_in;
    uint32_t tiling, caching;
    bool is_user_memory, read_only, populated, mapped_cached, flushed_by_kernel;
};

struct gem_context {
    unsigned references;
    struct sim_context *engines[MOST_ENGINES]; /* each entry of the map has a state of its own */
    unsigned mapped_engines;                   /* 0 without an engine map */
    uint32_t hangs;
    int priority;
    bool used, banned, unrecoverable, unbannable, transient, uncaptured;
};

struct sync_object {
    bool has_fence;
    uint64_t batch;
};

struct file {
    struct file *next;
    dev_t device; /* with the inode, of the pipe that stands for it */
    ino_t inode;
    int other_end;    /* tells when the last descriptor has been closed */
    unsigned callers; /* threads inside an ioctl */
    struct handles objects, contexts, spaces, sync_objects;
    struct gem_context *default_context;
};

extern struct node {
    pthread_mutex_t lock;
    pthread_cond_t progressed; /* a batch has finished, or a sync object has changed */
    const struct gen9_device *gpu;
    _Atomic uint64_t submitted;
    uint64_t finished;
    bool has_thread; /* to run batches */
} node;

/* Whether this process has ever opened the node. */
bool node_is_open(void);
/* These take the lock themselves. */
int node_open(int flags);
bool node_owns(dev_t device, ino_t inode);
int node_ioctl(dev_t device, ino_t inode, unsigned long request, void *argument);
void *node_map(dev_t device, ino_t inode, void *fixed_address, size_t size, int protection,
               uint64_t offset);
/* Frees the files whose last descriptor has gone. */
void node_collect(void);

/* Sleeps, without the lock, until `progressed`. False once the deadline has passed. */
bool node_sleep(int64_t deadline);
bool node_wait_for_batch(uint64_t batch, int64_t deadline);
/* Whether the kernel could read, or also write, this much of the caller's memory. */
bool node_reaches(const void *memory, size_t size, bool writes);
/* Names something that i915 offers and this node does not. */
int node_lacks(const char *feature);

void object_release(struct object *object);
/* What i915 does when it pins user memory for a batch. */
int object_pin(struct object *object);
void *object_map(struct file *file, void *fixed_address, size_t size, int protection,
                 uint64_t offset);

struct gem_context *context_create(void);
struct gem_context *context_find(struct file *file, uint32_t id);
void context_release(struct gem_context *context);
void context_close(struct gem_context *context);

/* The ioctls: name, type of the argument, handler. */
#define NODE_IOCTLS(X)                                                              \
    X(VERSION, drm_version, get_version)                                            \
    X(GET_CAP, drm_get_cap, get_capability)                                         \
    X(I915_GETPARAM, drm_i915_getparam, get_parameter)                              \
    X(I915_QUERY, drm_i915_query, query)                                            \
    X(I915_REG_READ, drm_i915_reg_read, read_register)                              \
    X(I915_GEM_GET_APERTURE, drm_i915_gem_get_aperture, get_aperture)               \
    X(I915_GEM_CREATE, drm_i915_gem_create, create_object)                          \
    X(I915_GEM_CREATE_EXT, drm_i915_gem_create_ext, create_placed_object)           \
    X(I915_GEM_USERPTR, drm_i915_gem_userptr, wrap_user_memory)                     \
    X(GEM_CLOSE, drm_gem_close, close_object)                                       \
    X(I915_GEM_MMAP_OFFSET, drm_i915_gem_mmap_offset, get_map_offset)               \
    X(I915_GEM_SET_DOMAIN, drm_i915_gem_set_domain, set_domain)                     \
    X(I915_GEM_SET_CACHING, drm_i915_gem_caching, set_caching)                      \
    X(I915_GEM_SET_TILING, drm_i915_gem_set_tiling, set_tiling)                     \
    X(I915_GEM_GET_TILING, drm_i915_gem_get_tiling, get_tiling)                     \
    X(I915_GEM_MADVISE, drm_i915_gem_madvise, advise)                               \
    X(I915_GEM_BUSY, drm_i915_gem_busy, get_busy)                                   \
    X(I915_GEM_WAIT, drm_i915_gem_wait, wait_for_object)                            \
    X(I915_GEM_VM_CREATE, drm_i915_gem_vm_control, create_space)                    \
    X(I915_GEM_VM_DESTROY, drm_i915_gem_vm_control, destroy_space)                  \
    X(I915_GEM_CONTEXT_CREATE_EXT, drm_i915_gem_context_create_ext, create_context) \
    X(I915_GEM_CONTEXT_DESTROY, drm_i915_gem_context_destroy, destroy_context)      \
    X(I915_GEM_CONTEXT_GETPARAM, drm_i915_gem_context_param, get_context_parameter) \
    X(I915_GEM_CONTEXT_SETPARAM, drm_i915_gem_context_param, set_context_parameter) \
    X(I915_GET_RESET_STATS, drm_i915_reset_stats, get_reset_statistics)             \
    X(I915_GEM_EXECBUFFER2_WR, drm_i915_gem_execbuffer2, submit)                    \
    X(SYNCOBJ_CREATE, drm_syncobj_create, create_sync_object)                       \
    X(SYNCOBJ_DESTROY, drm_syncobj_destroy, destroy_sync_object)                    \
    X(SYNCOBJ_WAIT, drm_syncobj_wait, wait_for_sync_objects)                        \
    X(SYNCOBJ_RESET, drm_syncobj_array, reset_sync_objects)                         \
    X(SYNCOBJ_SIGNAL, drm_syncobj_array, signal_sync_objects)

#define DECLARE_HANDLER(name, type, handler) \
    int ioctl_##handler(struct file *file, struct type *request);
NODE_IOCTLS(DECLARE_HANDLER)
