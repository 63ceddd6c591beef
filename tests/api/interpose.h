/* For tests that stand between the driver and the C library, to watch its calls or to fail them. */
#pragma once

#include <dlfcn.h>
#include <libdrm/i915_drm.h>
#include <stdarg.h>
#include <sys/ioctl.h>

#include "gen9/commands.h"

/* These may run before a sanitizer is ready. */
#define EARLY __attribute__((no_sanitize("address", "thread")))
#define INTERPOSED EARLY __attribute__((visibility("default")))
#define NEXT(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))

/* The test defines this, and it takes every ioctl. */
static int on_ioctl(int fd, unsigned long request, void *argument);

INTERPOSED int ioctl(int fd, unsigned long request, ...)
{
    va_list arguments;
    va_start(arguments, request);
    void *argument = va_arg(arguments, void *);
    va_end(arguments);
    return on_ioctl(fd, request, argument);
}

/* The next command with that header in one of the driver's batches for i915, or null. */
static inline const uint32_t *find_command(const struct drm_i915_gem_execbuffer2 *request,
                                           uint32_t header, const uint32_t *previous)
{
    const struct drm_i915_gem_exec_object2 *objects = (void *)request->buffers_ptr;
    const uint32_t *batch =
        (void *)(objects[request->buffer_count - 1].offset + request->batch_start_offset);
    for (const uint32_t *at = previous ? previous + 1 : batch; at < batch + request->batch_len / 4;
         at++)
        if (*at == header)
            return at;
    return NULL;
}
