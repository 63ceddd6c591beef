/* Binary sync objects. A fence is the number of a batch; 0 is one that has been signalled. */
#include "sim/i915/node.h"

#include <errno.h>
#include <stdlib.h>

int ioctl_create_sync_object(struct file *file, struct drm_syncobj_create *request)
{
    if (request->flags & ~DRM_SYNCOBJ_CREATE_SIGNALED)
        return -EINVAL;
    struct sync_object *object = malloc(sizeof *object);
    if (!object || handle_add(&file->sync_objects, object, &request->handle)) {
        free(object);
        return -ENOMEM;
    }
    *object = (struct sync_object){.has_fence = request->flags};
    return 0;
}

int ioctl_destroy_sync_object(struct file *file, struct drm_syncobj_destroy *request)
{
    struct sync_object *object =
        request->pad ? NULL : handle_remove(&file->sync_objects, request->handle);
    if (!object)
        return -EINVAL;
    free(object);
    return 0;
}

static int check_handles(struct file *file, const uint32_t *handles, uint32_t count)
{
    if (!count || !node_reaches(handles, count * sizeof *handles, false))
        return count ? -EFAULT : -EINVAL;
    for (uint32_t i = 0; i < count; i++)
        if (!handle_find(&file->sync_objects, handles[i]))
            return -ENOENT;
    return 0;
}

static int replace_fences(struct file *file, const struct drm_syncobj_array *request,
                          bool signalled)
{
    const uint32_t *handles = USER_POINTER(request->handles);
    int error = request->pad ? -EINVAL : check_handles(file, handles, request->count_handles);
    for (uint32_t i = 0; !error && i < request->count_handles; i++)
        *(struct sync_object *)handle_find(&file->sync_objects, handles[i]) =
            (struct sync_object){.has_fence = signalled};
    pthread_cond_broadcast(&node.progressed);
    return error;
}

int ioctl_reset_sync_objects(struct file *file, struct drm_syncobj_array *request)
{
    return replace_fences(file, request, false);
}

int ioctl_signal_sync_objects(struct file *file, struct drm_syncobj_array *request)
{
    return replace_fences(file, request, true);
}

/* A wait keeps the first fence that it sees in each object, whatever replaces it later. */
static int wait_for_fences(struct file *file, struct drm_syncobj_wait *request,
                           struct sync_object *fences)
{
    const uint32_t *handles = USER_POINTER(request->handles);
    uint32_t needed = request->flags & DRM_SYNCOBJ_WAIT_FLAGS_WAIT_ALL ? request->count_handles : 1;
    do {
        uint32_t signalled = 0;
        for (uint32_t i = 0; i < request->count_handles; i++) {
            const struct sync_object *object = handle_find(&file->sync_objects, handles[i]);
            if (!fences[i].has_fence && object)
                fences[i] = *object;
            if (!fences[i].has_fence && !(request->flags & DRM_SYNCOBJ_WAIT_FLAGS_WAIT_FOR_SUBMIT))
                return -EINVAL;
            if (fences[i].has_fence && fences[i].batch <= node.finished && !signalled++)
                request->first_signaled = i;
        }
        if (signalled >= needed)
            return 0;
    } while (node_sleep(request->timeout_nsec));
    return -ETIME;
}

int ioctl_wait_for_sync_objects(struct file *file, struct drm_syncobj_wait *request)
{
    if (request->flags &
        ~(DRM_SYNCOBJ_WAIT_FLAGS_WAIT_ALL | DRM_SYNCOBJ_WAIT_FLAGS_WAIT_FOR_SUBMIT))
        return -EINVAL;
    int error = check_handles(file, USER_POINTER(request->handles), request->count_handles);
    if (error)
        return error;
    struct sync_object *fences = calloc(request->count_handles, sizeof *fences);
    error = fences ? wait_for_fences(file, request, fences) : -ENOMEM;
    free(fences);
    return error;
}
