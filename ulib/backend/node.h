/* What the back ends that reach a kernel driver share: a space is an open render node. */
#pragma once

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>
#include <xf86drm.h>

#include "ulib/backend/backend.h"

struct node_space {
    struct backend_space base;
    int node;
};

/* A descriptor or a negative errno. It is no standard stream, even if the application closed one.
 */
static inline int node_open(const struct backend_gpu *gpu)
{
    int first = open(gpu->node, O_RDWR | O_CLOEXEC);
    if (first < 0 || first > STDERR_FILENO)
        return first < 0 ? -errno : first;
    int node = fcntl(first, F_DUPFD_CLOEXEC, STDERR_FILENO + 1), error = errno;
    close(first);
    return node < 0 ? -error : node;
}

static inline int node_call(int node, unsigned long request, void *argument)
{
    return drmIoctl(node, request, argument) ? -errno : 0;
}

static inline int node_of(const struct backend_space *space)
{
    return ((const struct node_space *)space)->node;
}

/* The child's descriptor would reach its parent's objects, and keep its parent's work alive. */
static inline bool node_inherit(struct backend_space *space)
{
    close(node_of(space));
    return false;
}
