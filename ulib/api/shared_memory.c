/*
 * Shared virtual memory, through OpenCL's own calls and those of cl_intel_unified_shared_memory.
 * Every kind is the same host memory here, so maps, migrations and advice have nothing to move.
 */
#include <stdlib.h>

#include "ulib/api/check.h"
#include "ulib/api/query.h"
#include "ulib/core/scheduler.h"
#include "ulib/core/svm.h"

#define LARGEST_ALIGNMENT (64u << 10)

static cl_int allocate(cl_context context, const struct svm_allocation *wanted, cl_uint alignment,
                       void **pointer)
{
    if (!wanted->size || wanted->size > context->device->largest_allocation)
        return FAIL(CL_INVALID_BUFFER_SIZE, "size %zu is 0 or above the largest allocation",
                    wanted->size);
    if ((alignment & (alignment - 1)) || alignment > LARGEST_ALIGNMENT)
        return FAIL(CL_INVALID_VALUE, "alignment %u is not a power of two up to %u", alignment,
                    LARGEST_ALIGNMENT);
    return svm_allocate(context, wanted, alignment, pointer);
}

void *clSVMAlloc(cl_context context, cl_svm_mem_flags flags, size_t size, cl_uint alignment)
{
    API_CALL();
    void *pointer = NULL;
    struct svm_allocation wanted = {.size = size,
                                    .type = CL_MEM_TYPE_UNKNOWN_INTEL,
                                    .fine_grained = flags & CL_MEM_SVM_FINE_GRAIN_BUFFER};
    cl_int error = check_handle(context, OBJECT_CONTEXT);
    if (!error && (context->device->svm & CL_DEVICE_SVM_FINE_GRAIN_BUFFER))
        flags &= ~(cl_svm_mem_flags)CL_MEM_SVM_FINE_GRAIN_BUFFER;
    if (!error && (flags & ~(cl_svm_mem_flags)MEMORY_ACCESS_FLAGS))
        error = FAIL(CL_INVALID_VALUE, "flags %#lx are unknown or not supported", flags);
    if (!error)
        error = check_memory_flags(&flags, NULL, NULL);
    if (!error)
        allocate(context, &wanted, alignment, &pointer);
    return pointer;
}

static cl_int free_pointer(cl_context context, void *pointer, const char *name, bool blocking)
{
    cl_int error = check_handle(context, OBJECT_CONTEXT);
    if (error || !pointer)
        return error;
    if (blocking)
        context_finish(context);
    return svm_free(context, pointer)
               ? CL_SUCCESS
               : FAIL(CL_INVALID_VALUE, "%s %p is not a shared allocation of context", name,
                      pointer);
}

void clSVMFree(cl_context context, void *svm_pointer)
{
    API_CALL();
    free_pointer(context, svm_pointer, "svm_pointer", false);
}

cl_int clMemFreeINTEL(cl_context context, void *ptr)
{
    API_CALL();
    return free_pointer(context, ptr, "ptr", false);
}

cl_int clMemBlockingFreeINTEL(cl_context context, void *ptr)
{
    API_CALL();
    return free_pointer(context, ptr, "ptr", true);
}

typedef void(CL_CALLBACK *free_function)(cl_command_queue, cl_uint, void *[], void *);

struct free_command {
    cl_command_queue queue;
    free_function function;
    void *user_data;
    cl_uint count;
    void *pointers[];
};

static void run_free(void *data)
{
    struct free_command *command = data;
    if (command->function)
        command->function(command->queue, command->count, command->pointers, command->user_data);
    for (cl_uint i = 0; !command->function && i < command->count; i++)
        svm_free(command->queue->context, command->pointers[i]);
}

cl_int clEnqueueSVMFree(cl_command_queue command_queue, cl_uint num_svm_pointers,
                        void *svm_pointers[], free_function pfn_free_func, void *user_data,
                        cl_uint num_events_in_wait_list, const cl_event *event_wait_list,
                        cl_event *event)
{
    API_CALL();
    static const struct command_class class = {.run = run_free};
    struct enqueue enqueue = {
        command_queue, CL_COMMAND_SVM_FREE, num_events_in_wait_list, event_wait_list, event, false};
    cl_int error = check_enqueue(&enqueue);
    if (!error && !num_svm_pointers != !svm_pointers)
        error = FAIL(CL_INVALID_VALUE, "num_svm_pointers is %u, but svm_pointers is %s",
                     num_svm_pointers, given_or_null(svm_pointers));
    if (error)
        return error;
    cl_event command = command_create(
        &enqueue, &class, sizeof(struct free_command) + num_svm_pointers * sizeof *svm_pointers);
    if (command) {
        struct free_command *data = (struct free_command *)command->command;
        *data = (struct free_command){command_queue, pfn_free_func, user_data, num_svm_pointers};
        for (cl_uint i = 0; i < num_svm_pointers; i++)
            data->pointers[i] = svm_pointers[i];
    }
    return command_submit(command, &enqueue);
}

/* A range that starts in a shared allocation must end in it; any other is the host's own. */
static cl_int check_bytes(cl_command_queue queue, const void *pointer, size_t size,
                          const char *name)
{
    struct svm_allocation around = {.size = PTRDIFF_MAX};
    svm_find(queue->context, pointer, &around);
    if (!range_fits((uintptr_t)pointer - (uintptr_t)around.start, size, around.size))
        return FAIL(CL_INVALID_VALUE, "size %zu at %s passes the end of its allocation", size,
                    name);
    return check_pointer(pointer, name);
}

static cl_int copy(const struct enqueue *enqueue, void *target, const void *source, size_t size)
{
    struct transfer transfer = {
        .to = {.start = target}, .from = {.start = (char *)source}, .extent = {size, 1, 1}};
    cl_int error = check_enqueue(enqueue);
    if (!error && size)
        error = check_bytes(enqueue->queue, target, size, "dst_ptr");
    if (!error && size)
        error = check_bytes(enqueue->queue, source, size, "src_ptr");
    if (!error)
        error = check_no_overlap(&transfer, "src_ptr and dst_ptr");
    return error ? error : enqueue_copy(enqueue, &transfer);
}

cl_int clEnqueueSVMMemcpy(cl_command_queue command_queue, cl_bool blocking_copy, void *dst_ptr,
                          const void *src_ptr, size_t size, cl_uint num_events_in_wait_list,
                          const cl_event *event_wait_list, cl_event *event)
{
    API_CALL();
    struct enqueue enqueue = {
        command_queue, CL_COMMAND_SVM_MEMCPY, num_events_in_wait_list, event_wait_list,
        event,         blocking_copy};
    return copy(&enqueue, dst_ptr, src_ptr, size);
}

cl_int clEnqueueMemcpyINTEL(cl_command_queue command_queue, cl_bool blocking, void *dst_ptr,
                            const void *src_ptr, size_t size, cl_uint num_events_in_wait_list,
                            const cl_event *event_wait_list, cl_event *event)
{
    API_CALL();
    struct enqueue enqueue = {
        command_queue, CL_COMMAND_MEMCPY_INTEL, num_events_in_wait_list, event_wait_list, event,
        blocking};
    return copy(&enqueue, dst_ptr, src_ptr, size);
}

static cl_int fill(const struct enqueue *enqueue, void *target, const char *name,
                   const void *pattern, size_t pattern_size, size_t size)
{
    struct transfer transfer = {.to = {.start = target}, .extent = {size, 1, 1}};
    cl_int error = check_enqueue(enqueue);
    if (!error && size)
        error = check_bytes(enqueue->queue, target, size, name);
    if (!error)
        error = check_pattern(pattern, pattern_size, (uintptr_t)target, size, name);
    return error ? error : enqueue_fill(enqueue, &transfer, pattern, pattern_size);
}

cl_int clEnqueueSVMMemFill(cl_command_queue command_queue, void *svm_ptr, const void *pattern,
                           size_t pattern_size, size_t size, cl_uint num_events_in_wait_list,
                           const cl_event *event_wait_list, cl_event *event)
{
    API_CALL();
    struct enqueue enqueue = {
        command_queue, CL_COMMAND_SVM_MEMFILL, num_events_in_wait_list, event_wait_list, event,
        false};
    return fill(&enqueue, svm_ptr, "svm_ptr", pattern, pattern_size, size);
}

cl_int clEnqueueMemFillINTEL(cl_command_queue command_queue, void *dst_ptr, const void *pattern,
                             size_t pattern_size, size_t size, cl_uint num_events_in_wait_list,
                             const cl_event *event_wait_list, cl_event *event)
{
    API_CALL();
    struct enqueue enqueue = {
        command_queue, CL_COMMAND_MEMFILL_INTEL, num_events_in_wait_list, event_wait_list, event,
        false};
    return fill(&enqueue, dst_ptr, "dst_ptr", pattern, pattern_size, size);
}

cl_int clEnqueueMemsetINTEL(cl_command_queue command_queue, void *dst_ptr, cl_int value,
                            size_t size, cl_uint num_events_in_wait_list,
                            const cl_event *event_wait_list, cl_event *event)
{
    API_CALL();
    struct enqueue enqueue = {
        command_queue, CL_COMMAND_MEMFILL_INTEL, num_events_in_wait_list, event_wait_list, event,
        false};
    return fill(&enqueue, dst_ptr, "dst_ptr", &(cl_uchar){(cl_uchar)value}, 1, size);
}

cl_int clEnqueueSVMMap(cl_command_queue command_queue, cl_bool blocking_map, cl_map_flags flags,
                       void *svm_ptr, size_t size, cl_uint num_events_in_wait_list,
                       const cl_event *event_wait_list, cl_event *event)
{
    API_CALL();
    struct enqueue enqueue = {
        command_queue, CL_COMMAND_SVM_MAP, num_events_in_wait_list, event_wait_list,
        event,         blocking_map};
    cl_int error = check_enqueue(&enqueue);
    if (!error)
        error = size ? check_bytes(command_queue, svm_ptr, size, "svm_ptr")
                     : FAIL(CL_INVALID_VALUE, "size is 0");
    if (!error)
        error = check_map_flags(flags, "flags");
    return error ? error : enqueue_marker(&enqueue);
}

cl_int clEnqueueSVMUnmap(cl_command_queue command_queue, void *svm_ptr,
                         cl_uint num_events_in_wait_list, const cl_event *event_wait_list,
                         cl_event *event)
{
    API_CALL();
    struct enqueue enqueue = {
        command_queue, CL_COMMAND_SVM_UNMAP, num_events_in_wait_list, event_wait_list, event,
        false};
    cl_int error = check_enqueue(&enqueue);
    if (!error)
        error = check_pointer(svm_ptr, "svm_ptr");
    return error ? error : enqueue_marker(&enqueue);
}

static cl_int migrate(const struct enqueue *enqueue, cl_uint count, const void **pointers,
                      const char *name, const size_t *sizes, cl_mem_migration_flags flags)
{
    cl_int error = check_enqueue(enqueue);
    if (!error && (!count || !pointers))
        error = FAIL(CL_INVALID_VALUE, "num_svm_pointers is 0, or svm_pointers is null");
    for (cl_uint i = 0; !error && i < count; i++)
        error = check_bytes(enqueue->queue, pointers[i], sizes ? sizes[i] : 0, name);
    if (!error)
        error = check_migration_flags(flags);
    return error ? error : enqueue_marker(enqueue);
}

cl_int clEnqueueSVMMigrateMem(cl_command_queue command_queue, cl_uint num_svm_pointers,
                              const void **svm_pointers, const size_t *sizes,
                              cl_mem_migration_flags flags, cl_uint num_events_in_wait_list,
                              const cl_event *event_wait_list, cl_event *event)
{
    API_CALL();
    struct enqueue enqueue = {
        command_queue, CL_COMMAND_SVM_MIGRATE_MEM, num_events_in_wait_list, event_wait_list, event,
        false};
    return migrate(&enqueue, num_svm_pointers, svm_pointers, "one of svm_pointers", sizes, flags);
}

cl_int clEnqueueMigrateMemINTEL(cl_command_queue command_queue, const void *ptr, size_t size,
                                cl_mem_migration_flags flags, cl_uint num_events_in_wait_list,
                                const cl_event *event_wait_list, cl_event *event)
{
    API_CALL();
    struct enqueue enqueue = {
        command_queue, CL_COMMAND_MIGRATEMEM_INTEL, num_events_in_wait_list, event_wait_list, event,
        false};
    return migrate(&enqueue, 1, &ptr, "ptr", &size, flags);
}

cl_int clEnqueueMemAdviseINTEL(cl_command_queue command_queue, const void *ptr, size_t size,
                               cl_mem_advice_intel advice, cl_uint num_events_in_wait_list,
                               const cl_event *event_wait_list, cl_event *event)
{
    API_CALL();
    struct enqueue enqueue = {
        command_queue, CL_COMMAND_MEMADVISE_INTEL, num_events_in_wait_list, event_wait_list, event,
        false};
    return advice ? FAIL(CL_INVALID_VALUE, "advice %#x is unknown", advice)
                  : migrate(&enqueue, 1, &ptr, "ptr", &size, 0);
}

static cl_int read_properties(const cl_mem_properties_intel *list, struct svm_allocation *wanted)
{
    const cl_mem_alloc_flags_intel placements =
        CL_MEM_ALLOC_INITIAL_PLACEMENT_DEVICE_INTEL | CL_MEM_ALLOC_INITIAL_PLACEMENT_HOST_INTEL;
    for (const cl_mem_properties_intel *at = list; at && *at; at += 2) {
        if (*at != CL_MEM_ALLOC_FLAGS_INTEL || property_repeats(list, at) ||
            (at[1] & ~(placements | CL_MEM_ALLOC_WRITE_COMBINED_INTEL)) ||
            (at[1] & placements) == placements)
            return FAIL(CL_INVALID_PROPERTY,
                        "properties has %#lx, which is unknown, repeated or invalid", *at);
        wanted->flags = at[1];
    }
    return CL_SUCCESS;
}

static void *allocate_unified(cl_context context, struct svm_allocation wanted,
                              const cl_mem_properties_intel *properties, cl_uint alignment,
                              cl_int *status)
{
    void *pointer = NULL;
    cl_int error = check_handle(context, OBJECT_CONTEXT);
    if (!error && (wanted.device || wanted.type == CL_MEM_TYPE_DEVICE_INTEL))
        error = check_handle(wanted.device, OBJECT_DEVICE);
    if (!error)
        error = read_properties(properties, &wanted);
    set_status(status, error ? error : allocate(context, &wanted, alignment, &pointer));
    return pointer;
}

void *clHostMemAllocINTEL(cl_context context, const cl_mem_properties_intel *properties,
                          size_t size, cl_uint alignment, cl_int *errcode_ret)
{
    API_CALL();
    struct svm_allocation wanted = {.size = size, .type = CL_MEM_TYPE_HOST_INTEL};
    return allocate_unified(context, wanted, properties, alignment, errcode_ret);
}

void *clDeviceMemAllocINTEL(cl_context context, cl_device_id device,
                            const cl_mem_properties_intel *properties, size_t size,
                            cl_uint alignment, cl_int *errcode_ret)
{
    API_CALL();
    struct svm_allocation wanted = {
        .size = size, .type = CL_MEM_TYPE_DEVICE_INTEL, .device = device};
    return allocate_unified(context, wanted, properties, alignment, errcode_ret);
}

void *clSharedMemAllocINTEL(cl_context context, cl_device_id device,
                            const cl_mem_properties_intel *properties, size_t size,
                            cl_uint alignment, cl_int *errcode_ret)
{
    API_CALL();
    struct svm_allocation wanted = {
        .size = size, .type = CL_MEM_TYPE_SHARED_INTEL, .device = device};
    return allocate_unified(context, wanted, properties, alignment, errcode_ret);
}

cl_int clGetMemAllocInfoINTEL(cl_context context, const void *ptr, cl_mem_info_intel param_name,
                              size_t param_value_size, void *param_value,
                              size_t *param_value_size_ret)
{
    API_CALL();
    cl_int error = check_handle(context, OBJECT_CONTEXT);
    if (error)
        return error;
    struct query query = {param_value_size, param_value, param_value_size_ret};
    struct svm_allocation found = {.type = CL_MEM_TYPE_UNKNOWN_INTEL};
    svm_find(context, ptr, &found);
    switch (param_name) {
    case CL_MEM_ALLOC_TYPE_INTEL:
        return ANSWER(query, cl_unified_shared_memory_type_intel, found.type);
    case CL_MEM_ALLOC_BASE_PTR_INTEL:
        return ANSWER(query, void *, found.start);
    case CL_MEM_ALLOC_SIZE_INTEL:
        return ANSWER(query, size_t, found.size);
    case CL_MEM_ALLOC_DEVICE_INTEL:
        return ANSWER(query, cl_device_id, found.device);
    case CL_MEM_ALLOC_FLAGS_INTEL:
        return ANSWER(query, cl_mem_alloc_flags_intel, found.flags);
    default:
        return unknown_query(param_name);
    }
}
