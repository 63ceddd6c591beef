/* Short ways to the handles that API tests need. Each fails the current test on an error. */
#pragma once

#include "tests/support/opencl.h"

#include <CL/cl_ext.h>
#include <stdlib.h>
#include <string.h>

#define SIZES(...) ((const size_t[]){__VA_ARGS__})
#define NO_EVENTS 0, NULL, NULL
#define assert_fails(call, code) assert_int_equal(call, code)
/* For calls that return a handle; they pass `&status` for their error. */
#define assert_not_created(call, code)  \
    do {                                \
        cl_int status = CL_SUCCESS;     \
        assert_null(call);              \
        assert_int_equal(status, code); \
    } while (0)

cl_command_queue make_queue(cl_command_queue_properties flags, cl_queue_priority_khr priority);
cl_event make_user_event(void);
cl_program make_program(const char *source);
/* Whether the device is the simulator in this process. */
bool is_simulated(void);
cl_int status_of(cl_event event);
/* The log is valid until the next call. */
const char *build_log(cl_program program);
/* The caller frees it. */
unsigned char *binary_of(cl_program program, size_t *size);

/* A kernel that sets `value = 3 * value + digit`, so that the result spells the order of launches.
 */
#define APPEND_SOURCE \
    SOURCE(kernel void append(global uint *value, uint digit) { *value = 3 * *value + digit; })
/* Launches it after an event, which may be null, and returns the launch's event. */
cl_event append(cl_command_queue queue, cl_kernel kernel, cl_mem value, cl_uint digit,
                cl_event after);
cl_uint value_of(cl_mem value);

/* Waits some seconds at most for a flag that another thread sets. */
bool becomes_set(_Atomic int *flag);
