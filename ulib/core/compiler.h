/* The way to the compiler: the disk cache first, then a helper process. Thread-safe. */
#pragma once

#include <CL/cl.h>

#include "compiler_protocol.h"
#include "program_binary.h"

/* The caller frees both parts. */
struct compilation {
    enum compiler_status status;
    char *log;
    struct program_header *binary; /* checked; null unless it succeeded */
};

/* Starts a request, to which the caller adds its inputs. */
struct compiler_message compiler_request(enum compiler_action action, uint32_t pci_id,
                                         uint32_t variant, const char *options);

/* Frees the request. A compiler that is missing or dies is a failure with a log, not an error. */
cl_int compiler_run(struct compiler_message *request, struct compilation *result);

/* Ends the helpers that are idle. */
void compiler_unload(void);

/* Changes whenever the installed compiler does. */
unsigned compiler_build_number(void);

/* A copy of a stored binary if it is sound; if not, CL_INVALID_BINARY. */
cl_int binary_copy(const void *bytes, size_t size, struct program_header **binary);
