/* Shared virtual memory and Intel's unified shared memory, at the levels that every back end has.
 */
#include "tests/api/handles.h"

#include <string.h>

#define EXTENSION(name) \
    ((__typeof__(&name))clGetExtensionFunctionAddressForPlatform(opencl.platform, #name))

struct node {
    struct node *next;
    cl_long value;
};

static void a_kernel_walks_a_list_across_allocations(void **state)
{
    cl_kernel kernel =
        build_kernel(SOURCE(
                         struct node {
                             global struct node *next;
                             long value;
                         };
                         kernel void k(global struct node * head) {
                             for (global struct node *at = head->next; at; at = at->next)
                                 head->value += at->value;
                         }),
                     NULL);
    struct node *nodes[6];
    for (size_t i = 0; i < COUNT(nodes); i++) {
        nodes[i] = clSVMAlloc(opencl.context, CL_MEM_READ_WRITE, sizeof **nodes << 3 * i, 0);
        assert_cl(clEnqueueSVMMap(opencl.queue, CL_TRUE, CL_MAP_WRITE, nodes[i], sizeof **nodes,
                                  NO_EVENTS));
        *nodes[i] = (struct node){i ? nodes[i - 1] : NULL, 1 << i};
        assert_cl(clEnqueueSVMUnmap(opencl.queue, nodes[i], NO_EVENTS));
    }
    struct node *head = nodes[COUNT(nodes) - 1], result;
    assert_cl(clSetKernelArgSVMPointer(kernel, 0, head));
    assert_cl(clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, sizeof nodes, nodes));
    assert_cl(clEnqueueTask(opencl.queue, kernel, NO_EVENTS));
    assert_cl(clEnqueueSVMMemcpy(opencl.queue, CL_FALSE, &result, head, sizeof result, NO_EVENTS));
    assert_cl(clEnqueueSVMFree(opencl.queue, COUNT(nodes), (void **)nodes, NULL, NULL, NO_EVENTS));
    assert_cl(clFinish(opencl.queue) | clReleaseKernel(kernel));
    assert_int_equal(result.value, 63);
}

static void an_interior_pointer_reaches_both_ways(void **state)
{
    cl_kernel kernel = build_kernel(
        SOURCE(kernel void k(global char *middle) { middle[1] = middle[-1] + 1; }), NULL);
    char *bytes = EXTENSION(clSharedMemAllocINTEL)(opencl.context, NULL, NULL, 100, 0, NULL);
    assert_cl(EXTENSION(clEnqueueMemFillINTEL)(opencl.queue, bytes, "a", 1, 100, NO_EVENTS));
    assert_cl(EXTENSION(clSetKernelArgMemPointerINTEL)(kernel, 0, bytes + 51));
    assert_cl(clEnqueueTask(opencl.queue, kernel, NO_EVENTS) | clFinish(opencl.queue));
    assert_memory_equal(bytes + 50, "aaba", 4);
    assert_cl(EXTENSION(clMemFreeINTEL)(opencl.context, bytes) | clReleaseKernel(kernel));
}

static void a_buffer_over_shared_memory_is_that_memory(void **state)
{
    cl_kernel kernel = build_kernel(APPEND_SOURCE, NULL);
    cl_uint *shared = EXTENSION(clHostMemAllocINTEL)(opencl.context, NULL, 8, 0, NULL);
    *shared = 1;
    cl_mem buffer = clCreateBuffer(opencl.context, CL_MEM_USE_HOST_PTR, 8, shared, NULL);
    assert_cl(clReleaseEvent(append(opencl.queue, kernel, buffer, 2, NULL)) |
              clFinish(opencl.queue));
    assert_int_equal(*shared, 5);
    assert_cl(clReleaseEvent(append(opencl.queue, kernel, buffer, 2, NULL)));
    assert_cl(clReleaseMemObject(buffer) | clReleaseKernel(kernel));
    assert_cl(EXTENSION(clMemBlockingFreeINTEL)(opencl.context, shared));
}

/* Large enough for the GPU, and aligned in memory though not in the buffer. */
static void a_fill_is_exact_in_a_buffer_at_an_odd_address(void **state)
{
    const size_t size = 2 << 20;
    char *shared = EXTENSION(clHostMemAllocINTEL)(opencl.context, NULL, size + 8, 0, NULL);
    memset(shared, '.', size + 8);
    cl_mem buffer = clCreateBuffer(opencl.context, CL_MEM_USE_HOST_PTR, size + 4, shared + 2, NULL);
    assert_cl(clEnqueueFillBuffer(opencl.queue, buffer, "ab", 2, 2, size, NO_EVENTS));
    assert_cl(clFinish(opencl.queue));
    assert_memory_equal(shared, "....abab", 8);
    assert_memory_equal(shared + size, "abab....", 8);
    assert_cl(clReleaseMemObject(buffer));
    assert_cl(EXTENSION(clMemBlockingFreeINTEL)(opencl.context, shared));
}

static void allocations_are_aligned_described_and_bounded(void **state)
{
    for (cl_uint alignment = 1; alignment <= 1u << 16; alignment *= 4) {
        char *memory = EXTENSION(clDeviceMemAllocINTEL)(opencl.context, opencl.device, NULL, 300,
                                                        alignment, NULL);
        assert_true(memory && (uintptr_t)memory % alignment == 0);
        void *base;
        cl_uint type;
        assert_cl(EXTENSION(clGetMemAllocInfoINTEL)(
            opencl.context, memory + 299, CL_MEM_ALLOC_BASE_PTR_INTEL, sizeof base, &base, NULL));
        assert_ptr_equal(base, memory);
        assert_cl(EXTENSION(clGetMemAllocInfoINTEL)(
            opencl.context, memory + 300, CL_MEM_ALLOC_TYPE_INTEL, sizeof type, &type, NULL));
        assert_int_equal(type, CL_MEM_TYPE_UNKNOWN_INTEL);
        assert_fails(clEnqueueSVMMemFill(opencl.queue, memory + 1, "a", 1, 300, NO_EVENTS),
                     CL_INVALID_VALUE);
        assert_fails(EXTENSION(clMemFreeINTEL)(opencl.context, memory + 1), CL_INVALID_VALUE);
        assert_cl(EXTENSION(clMemFreeINTEL)(opencl.context, memory));
    }
}

/* Each is large enough for a block of its own, which a batch has to list. */
static void arguments_at_the_start_and_the_end_of_allocations(void **state)
{
    enum {
        WORDS = 50000
    };
    cl_kernel kernel = build_kernel(
        SOURCE(kernel void k(global int *start, global int *end) { *start = 3, end[-1] = 4; }),
        NULL);
    cl_int *first = clSVMAlloc(opencl.context, 0, 4 * WORDS, 0);
    cl_int *second = clSVMAlloc(opencl.context, 0, 4 * WORDS, 0);
    for (int past_the_end = 0; past_the_end < 2; past_the_end++) {
        cl_int *end = second + WORDS - 1 + past_the_end, results[2];
        assert_cl(clSetKernelArgSVMPointer(kernel, 0, first + past_the_end) ||
                  clSetKernelArgSVMPointer(kernel, 1, end) ||
                  clEnqueueTask(opencl.queue, kernel, NO_EVENTS) ||
                  clEnqueueSVMMemcpy(opencl.queue, CL_TRUE, results, first + past_the_end, 4,
                                     NO_EVENTS) ||
                  clEnqueueSVMMemcpy(opencl.queue, CL_TRUE, results + 1, end - 1, 4, NO_EVENTS));
        assert_int_equal(results[0] * 10 + results[1], 34);
    }
    clSVMFree(opencl.context, first);
    clSVMFree(opencl.context, second);
    assert_cl(clReleaseKernel(kernel));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(arguments_at_the_start_and_the_end_of_allocations),
        cmocka_unit_test(a_kernel_walks_a_list_across_allocations),
        cmocka_unit_test(an_interior_pointer_reaches_both_ways),
        cmocka_unit_test(a_buffer_over_shared_memory_is_that_memory),
        cmocka_unit_test(a_fill_is_exact_in_a_buffer_at_an_odd_address),
        cmocka_unit_test(allocations_are_aligned_described_and_bounded),
    };
    return RUN_OPENCL_TESTS(tests);
}
