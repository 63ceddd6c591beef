/* What CRULLER_DEBUG asks for, and the reasons behind error codes. Otherwise nothing is printed. */
#pragma once

#include <CL/cl.h>
#include <stdbool.h>

enum debug_topic {
    DEBUG_API = 1 << 0,    /* each error, with its call and its reason */
    DEBUG_DEVICE = 1 << 1, /* why a GPU is or is not used */
    DEBUG_CACHE = 1 << 2,
    DEBUG_OTHER = 1 << 3, /* some topic that is not the library's, so the compiler's */
};

extern unsigned debug_topics;
extern _Thread_local const char *debug_call;

/* The first statement of every entry point. */
#define API_CALL() (debug_topics & DEBUG_API ? (void)(debug_call = __func__) : (void)0)

/* The error code, after logging why it is returned. The reason names the parameter at fault. */
#define FAIL(code, ...) (debug_topics & DEBUG_API ? debug_error(#code, __VA_ARGS__) : (void)0, code)
#define OUT_OF_MEMORY() FAIL(CL_OUT_OF_HOST_MEMORY, "the host is out of memory")

void debug_read_environment(void);
__attribute__((format(printf, 2, 3))) void debug_log(enum debug_topic topic, const char *format,
                                                     ...);
__attribute__((format(printf, 2, 3), cold)) void debug_error(const char *code, const char *format,
                                                             ...);

/* The code for a negative errno from `action`, or CL_SUCCESS for 0. */
cl_int system_status(int error, const char *action);
