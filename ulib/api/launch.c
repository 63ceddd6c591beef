/* Enqueuing kernels. */
#include "ulib/core/launch.h"

#include "ulib/api/check.h"

/* The application's work sizes. */
struct work {
    cl_uint dimensions;
    const size_t *offset, *global, *local;
};

static cl_int check_kernel(cl_command_queue queue, cl_kernel kernel)
{
    cl_int error = check_handle(kernel, OBJECT_KERNEL);
    if (error)
        return error;
    if (kernel->program->context != queue->context)
        return FAIL(CL_INVALID_CONTEXT, "kernel is of another context than command_queue");
    for (uint32_t i = 0; i < kernel->argument_count; i++) {
        const struct argument *argument = &kernel->arguments[i];
        if (!argument->is_set || (argument->memory && !object_is(argument->memory, OBJECT_MEMORY)))
            return FAIL(CL_INVALID_KERNEL_ARGS, "kernel %s %s", argument_title(kernel, i),
                        argument->is_set ? "has been released" : "is not set");
    }
    return CL_SUCCESS;
}

static cl_int read_global_size(struct work work, struct range *range)
{
    if (work.dimensions < 1 || work.dimensions > 3)
        return FAIL(CL_INVALID_WORK_DIMENSION, "work_dim is %u, and not 1, 2 or 3",
                    work.dimensions);
    *range = (struct range){work.dimensions, .global = {1, 1, 1}, .local = {1, 1, 1}};
    for (cl_uint axis = 0; axis < work.dimensions; axis++) {
        range->global[axis] = work.global ? work.global[axis] : 0;
        range->offset[axis] = work.offset ? work.offset[axis] : 0;
        if (range->offset[axis] > SIZE_MAX - range->global[axis])
            return FAIL(CL_INVALID_GLOBAL_OFFSET,
                        "global_work_offset[%u] and global_work_size[%u] overflow", axis, axis);
    }
    return CL_SUCCESS;
}

static bool is_empty(const struct range *range)
{
    return !range->global[0] || !range->global[1] || !range->global[2];
}

static cl_int read_local_size(cl_kernel kernel, struct work work, struct range *range)
{
    const uint32_t *required = kernel->compiled->required_group_size;
    if (!work.local && !required[0]) {
        range_choose_local_size(kernel, range);
        return CL_SUCCESS;
    }
    uint32_t items = 1;
    for (cl_uint axis = 0; axis < 3; axis++) {
        size_t local = axis >= work.dimensions ? 1 : work.local ? work.local[axis] : required[axis];
        if (local > PROGRAM_MAX_WORK_GROUP_SIZE)
            return FAIL(CL_INVALID_WORK_ITEM_SIZE, "local_work_size[%u] is above %d", axis,
                        PROGRAM_MAX_WORK_GROUP_SIZE);
        if (required[0] && local != required[axis])
            return FAIL(CL_INVALID_WORK_GROUP_SIZE,
                        "local_work_size is not the %u, %u, %u that kernel requires", required[0],
                        required[1], required[2]);
        range->local[axis] = (uint32_t)local;
        items *= range->local[axis];
    }
    if (!items || items > PROGRAM_MAX_WORK_GROUP_SIZE)
        return FAIL(CL_INVALID_WORK_GROUP_SIZE,
                    "local_work_size gives %u work-items, and not 1 to %d", items,
                    PROGRAM_MAX_WORK_GROUP_SIZE);
    return CL_SUCCESS;
}

static cl_int check_groups(cl_kernel kernel, const struct range *range)
{
    for (cl_uint axis = 0; axis < range->dimensions; axis++) {
        if ((kernel->compiled->flags & PROGRAM_KERNEL_UNIFORM_GROUPS) &&
            range->global[axis] % range->local[axis])
            return FAIL(CL_INVALID_WORK_GROUP_SIZE,
                        "local_work_size %u does not divide global_work_size %zu, as kernel needs",
                        range->local[axis], (size_t)range->global[axis]);
        if (range->global[axis] > (uint64_t)UINT32_MAX * range->local[axis])
            return FAIL(CL_INVALID_GLOBAL_WORK_SIZE,
                        "global_work_size[%u] gives 2^32 groups or more", axis);
    }
    return CL_SUCCESS;
}

static cl_int launch(const struct enqueue *enqueue, cl_kernel kernel, struct work work)
{
    struct range range;
    cl_int error = check_enqueue(enqueue);
    if (!error)
        error = check_kernel(enqueue->queue, kernel);
    if (!error)
        error = read_global_size(work, &range);
    if (!error && is_empty(&range))
        return enqueue_marker(enqueue);
    if (!error)
        error = read_local_size(kernel, work, &range);
    if (!error)
        error = check_groups(kernel, &range);
    return error ? error : enqueue_launch(enqueue, kernel, &range);
}

cl_int clEnqueueNDRangeKernel(cl_command_queue command_queue, cl_kernel kernel, cl_uint work_dim,
                              const size_t *global_work_offset, const size_t *global_work_size,
                              const size_t *local_work_size, cl_uint num_events_in_wait_list,
                              const cl_event *event_wait_list, cl_event *event)
{
    API_CALL();
    struct enqueue enqueue = {
        command_queue, CL_COMMAND_NDRANGE_KERNEL, num_events_in_wait_list, event_wait_list, event,
        false};
    return launch(&enqueue, kernel,
                  (struct work){work_dim, global_work_offset, global_work_size, local_work_size});
}

cl_int clEnqueueTask(cl_command_queue command_queue, cl_kernel kernel,
                     cl_uint num_events_in_wait_list, const cl_event *event_wait_list,
                     cl_event *event)
{
    API_CALL();
    static const size_t one = 1;
    struct enqueue enqueue = {command_queue,   CL_COMMAND_TASK, num_events_in_wait_list,
                              event_wait_list, event,           false};
    return launch(&enqueue, kernel, (struct work){1, NULL, &one, &one});
}

cl_int clGetKernelSuggestedLocalWorkSizeKHR(cl_command_queue command_queue, cl_kernel kernel,
                                            cl_uint work_dim, const size_t *global_work_offset,
                                            const size_t *global_work_size,
                                            size_t *suggested_local_work_size)
{
    API_CALL();
    struct work work = {work_dim, global_work_offset, global_work_size, NULL};
    struct range range;
    cl_int error = check_handle(command_queue, OBJECT_QUEUE);
    if (!error)
        error = check_kernel(command_queue, kernel);
    if (!error)
        error = read_global_size(work, &range);
    if (!error && is_empty(&range))
        error = FAIL(CL_INVALID_GLOBAL_WORK_SIZE, "global_work_size is null or empty");
    if (!error)
        error = check_pointer(suggested_local_work_size, "suggested_local_work_size");
    if (!error)
        error = read_local_size(kernel, work, &range);
    for (cl_uint axis = 0; !error && axis < work_dim; axis++)
        suggested_local_work_size[axis] = range.local[axis];
    return error;
}
