/*
 * Keeps a build within its limits. When one runs out of stack or memory, or crashes, the helper
 * sends a failure that names the cause and exits; the runtime starts another for the next build.
 */
#pragma once

#include <pthread.h>
#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Of brackets, types and calls. */
#define GUARD_NESTING 512
#define GUARD_NESTING_TEXT "512"

/* Call once. Replies go to `socket`. */
void guard_install(int socket);
/* Ends the build and the process, with the two texts as its error. */
__attribute__((noreturn)) void guard_refuse(const char *cause, const char *detail);

/* Clang slows with the square of nesting, so a small stack is what refuses deep source quickly. */
#define GUARD_PARSER_STACK (8ul << 20)
#define GUARD_LARGE_STACK (64ul << 20)

/* Starts a thread with a watched stack. */
bool guard_start_thread(pthread_t *thread, size_t stack_size, void *(*function)(void *),
                        void *argument);

#ifdef __cplusplus
}
#endif
