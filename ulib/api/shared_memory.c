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
    cl_int error = check_handle(context, OBJECT_CONTEXT);
    if (!error && (context->device->svm & CL_DEVICE_SVM_FINE_GRAIN_BUFFER))
        flags &= ~(cl_svm_mem_flags)CL_MEM_SVM_FINE_GRAIN_BUFFER;
    if (!error && (flags & ~(cl_svm_mem_flags)MEMORY_ACCESS_FLAGS))
        error = FAIL(CL_INVALID_VALUE, "flags %#lx are unknown or not supported", flags);
    if (!error)
        error = check_memory_flags(&flags, NULL, NULL);
    if (!error)
        allocate(context, &(struct svm_allocation){.size = size, .type = CL_MEM_TYPE_UNKNOWN_INTEL},
                 alignment, &pointer);
    return pointer;
}

static cl_int free_pointer(cl_context context, void *pointer, bool blocking)
{
    cl_int error = check_handle(context, OBJECT_CONTEXT);
    if (error || !pointer)
        return error;
    if (blocking)
        context_finish(context);
    return svm_free(context, pointer)
               ? CL_SUCCESS
               : FAIL(CL_INVALID_VALUE, "%p is not a shared allocation of this context", pointer);
}

void clSVMFree(cl_context context, void *pointer)
{
    API_CALL();
    free_pointer(context, pointer, false);
}

cl_int clMemFreeINTEL(cl_context context, void *pointer)
{
    API_CALL();
    return free_pointer(context, pointer, false);
}

cl_int clMemBlockingFreeINTEL(cl_context context, void *pointer)
{
    API_CALL();
    return free_pointer(context, pointer, true);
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

cl_int clEnqueueSVMFree(cl_command_queue queue, cl_uint count, void *pointers[],
                        free_function function, void *user_data, cl_uint wait_count,
                        const cl_event *wait_list, cl_event *event)
{
    API_CALL();
    static const struct command_class class = {.run = run_free};
    struct enqueue enqueue = {queue, CL_COMMAND_SVM_FREE, wait_count, wait_list, event, false};
    cl_int error = check_enqueue(&enqueue);
    if (!error && !count != !pointers)
        error = FAIL(CL_INVALID_VALUE, "svm_pointers and its length disagree");
    if (error)
        return error;
    cl_event command =
        command_create(&enqueue, &class, sizeof(struct free_command) + count * sizeof *pointers);
    if (command) {
        struct free_command *data = (struct free_command *)command->command;
        *data = (struct free_command){queue, function, user_data, count};
        for (cl_uint i = 0; i < count; i++)
            data->pointers[i] = pointers[i];
    }
    return command_submit(command, &enqueue);
}

/* A range that starts in a shared allocation must end in it; any other is the host's own. */
static cl_int check_bytes(cl_command_queue queue, const void *pointer, size_t size,
                          const char *name)
{
    struct svm_allocation shared;
    if (svm_find(queue->context, pointer, &shared))
        return check_range((size_t)((const char *)pointer - shared.start), size, shared.size);
    cl_int error = check_pointer(pointer, name);
    return error ? error : check_range((uintptr_t)pointer, size, PTRDIFF_MAX);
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
        error = check_no_overlap(&transfer);
    return error ? error : enqueue_copy(enqueue, &transfer);
}

cl_int clEnqueueSVMMemcpy(cl_command_queue queue, cl_bool blocking, void *target,
                          const void *source, size_t size, cl_uint wait_count,
                          const cl_event *wait_list, cl_event *event)
{
    API_CALL();
    struct enqueue enqueue = {queue, CL_COMMAND_SVM_MEMCPY, wait_count, wait_list, event, blocking};
    return copy(&enqueue, target, source, size);
}

cl_int clEnqueueMemcpyINTEL(cl_command_queue queue, cl_bool blocking, void *target,
                            const void *source, size_t size, cl_uint wait_count,
                            const cl_event *wait_list, cl_event *event)
{
    API_CALL();
    struct enqueue enqueue = {queue,   CL_COMMAND_MEMCPY_INTEL, wait_count, wait_list, event,
                              blocking};
    return copy(&enqueue, target, source, size);
}

static cl_int fill(const struct enqueue *enqueue, void *target, const void *pattern,
                   size_t pattern_size, size_t size)
{
    struct transfer transfer = {.to = {.start = target}, .extent = {size, 1, 1}};
    cl_int error = check_enqueue(enqueue);
    if (!error && size)
        error = check_bytes(enqueue->queue, target, size, "the pointer");
    if (!error)
        error = check_pattern(pattern, pattern_size, (uintptr_t)target, size);
    return error ? error : enqueue_fill(enqueue, &transfer, pattern, pattern_size);
}

cl_int clEnqueueSVMMemFill(cl_command_queue queue, void *target, const void *pattern,
                           size_t pattern_size, size_t size, cl_uint wait_count,
                           const cl_event *wait_list, cl_event *event)
{
    API_CALL();
    struct enqueue enqueue = {queue, CL_COMMAND_SVM_MEMFILL, wait_count, wait_list, event, false};
    return fill(&enqueue, target, pattern, pattern_size, size);
}

cl_int clEnqueueMemFillINTEL(cl_command_queue queue, void *target, const void *pattern,
                             size_t pattern_size, size_t size, cl_uint wait_count,
                             const cl_event *wait_list, cl_event *event)
{
    API_CALL();
    struct enqueue enqueue = {queue, CL_COMMAND_MEMFILL_INTEL, wait_count, wait_list, event, false};
    return fill(&enqueue, target, pattern, pattern_size, size);
}

cl_int clEnqueueMemsetINTEL(cl_command_queue queue, void *target, cl_int value, size_t size,
                            cl_uint wait_count, const cl_event *wait_list, cl_event *event)
{
    API_CALL();
    struct enqueue enqueue = {queue, CL_COMMAND_MEMFILL_INTEL, wait_count, wait_list, event, false};
    return fill(&enqueue, target, &(cl_uchar){(cl_uchar)value}, 1, size);
}

cl_int clEnqueueSVMMap(cl_command_queue queue, cl_bool blocking, cl_map_flags flags, void *pointer,
                       size_t size, cl_uint wait_count, const cl_event *wait_list, cl_event *event)
{
    API_CALL();
    struct enqueue enqueue = {queue, CL_COMMAND_SVM_MAP, wait_count, wait_list, event, blocking};
    cl_int error = check_enqueue(&enqueue);
    if (!error)
        error = size ? check_bytes(queue, pointer, size, "svm_ptr")
                     : FAIL(CL_INVALID_VALUE, "size is 0");
    if (!error)
        error = check_map_flags(flags);
    return error ? error : enqueue_marker(&enqueue);
}

cl_int clEnqueueSVMUnmap(cl_command_queue queue, void *pointer, cl_uint wait_count,
                         const cl_event *wait_list, cl_event *event)
{
    API_CALL();
    struct enqueue enqueue = {queue, CL_COMMAND_SVM_UNMAP, wait_count, wait_list, event, false};
    cl_int error = check_enqueue(&enqueue);
    if (!error)
        error = check_pointer(pointer, "svm_ptr");
    return error ? error : enqueue_marker(&enqueue);
}

static cl_int migrate(const struct enqueue *enqueue, cl_uint count, const void **pointers,
                      const size_t *sizes, cl_mem_migration_flags flags)
{
    cl_int error = check_enqueue(enqueue);
    if (!error && (!count || !pointers))
        error = FAIL(CL_INVALID_VALUE, "there are no pointers");
    for (cl_uint i = 0; !error && i < count; i++)
        error = check_bytes(enqueue->queue, pointers[i], sizes ? sizes[i] : 0, "a pointer");
    if (!error)
        error = check_migration_flags(flags);
    return error ? error : enqueue_marker(enqueue);
}

cl_int clEnqueueSVMMigrateMem(cl_command_queue queue, cl_uint count, const void **pointers,
                              const size_t *sizes, cl_mem_migration_flags flags, cl_uint wait_count,
                              const cl_event *wait_list, cl_event *event)
{
    API_CALL();
    struct enqueue enqueue = {queue, CL_COMMAND_SVM_MIGRATE_MEM, wait_count, wait_list, event,
                              false};
    return migrate(&enqueue, count, pointers, sizes, flags);
}

cl_int clEnqueueMigrateMemINTEL(cl_command_queue queue, const void *pointer, size_t size,
                                cl_mem_migration_flags flags, cl_uint wait_count,
                                const cl_event *wait_list, cl_event *event)
{
    API_CALL();
    struct enqueue enqueue = {queue, CL_COMMAND_MIGRATEMEM_INTEL, wait_count, wait_list, event,
                              false};
    return migrate(&enqueue, 1, &pointer, &size, flags);
}

cl_int clEnqueueMemAdviseINTEL(cl_command_queue queue, const void *pointer, size_t size,
                               cl_mem_advice_intel advice, cl_uint wait_count,
                               const cl_event *wait_list, cl_event *event)
{
    API_CALL();
    struct enqueue enqueue = {queue, CL_COMMAND_MEMADVISE_INTEL, wait_count, wait_list, event,
                              false};
    return advice ? FAIL(CL_INVALID_VALUE, "advice %#x is unknown", advice)
                  : migrate(&enqueue, 1, &pointer, &size, 0);
}

static cl_int read_properties(const cl_mem_properties_intel *list, struct svm_allocation *wanted)
{
    const cl_mem_alloc_flags_intel placements =
        CL_MEM_ALLOC_INITIAL_PLACEMENT_DEVICE_INTEL | CL_MEM_ALLOC_INITIAL_PLACEMENT_HOST_INTEL;
    for (const cl_mem_properties_intel *at = list; at && *at; at += 2) {
        if (*at != CL_MEM_ALLOC_FLAGS_INTEL || property_repeats(list, at) ||
            (at[1] & ~(placements | CL_MEM_ALLOC_WRITE_COMBINED_INTEL)) ||
            (at[1] & placements) == placements)
            return FAIL(CL_INVALID_PROPERTY, "property %#lx is unknown, repeated or invalid", *at);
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
                          size_t size, cl_uint alignment, cl_int *status)
{
    API_CALL();
    struct svm_allocation wanted = {.size = size, .type = CL_MEM_TYPE_HOST_INTEL};
    return allocate_unified(context, wanted, properties, alignment, status);
}

void *clDeviceMemAllocINTEL(cl_context context, cl_device_id device,
                            const cl_mem_properties_intel *properties, size_t size,
                            cl_uint alignment, cl_int *status)
{
    API_CALL();
    struct svm_allocation wanted = {
        .size = size, .type = CL_MEM_TYPE_DEVICE_INTEL, .device = device};
    return allocate_unified(context, wanted, properties, alignment, status);
}

void *clSharedMemAllocINTEL(cl_context context, cl_device_id device,
                            const cl_mem_properties_intel *properties, size_t size,
                            cl_uint alignment, cl_int *status)
{
    API_CALL();
    struct svm_allocation wanted = {
        .size = size, .type = CL_MEM_TYPE_SHARED_INTEL, .device = device};
    return allocate_unified(context, wanted, properties, alignment, status);
}

cl_int clGetMemAllocInfoINTEL(cl_context context, const void *pointer, cl_mem_info_intel name,
                              size_t capacity, void *value, size_t *size)
{
    API_CALL();
    cl_int error = check_handle(context, OBJECT_CONTEXT);
    if (error)
        return error;
    struct query query = {capacity, value, size};
    struct svm_allocation found = {.type = CL_MEM_TYPE_UNKNOWN_INTEL};
    svm_find(context, pointer, &found);
    switch (name) {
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
        return unknown_query(name);
    }
}
