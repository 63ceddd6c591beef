/*
 * Keeps a build within its limits. When one runs out of stack or memory, or crashes, the helper
 * sends a failure that names the cause and exits; the runtime starts another for the next build.
 */
#pragma once

#include <pthread.h>
#include <stdbool.h>

/* Call once. Replies go to `socket`. */
void guard_install(int socket);

/* Starts a thread with a large, watched stack. */
bool guard_start_thread(pthread_t *thread, void *(*function)(void *), void *argument);
