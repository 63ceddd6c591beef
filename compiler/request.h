/* One request of compiler_protocol.h while it is being served. */
#pragma once

#include "compiler_protocol.h"

#include <llvm-c/Types.h>
#include <stdio.h>

struct request {
    const void *items;
    size_t size;
    struct compiler_request header;
    const struct builtins *builtins;
    LLVMContextRef context;

    FILE *log;
    char *log_text;
    size_t log_size;
    bool cacheable;
    struct compiler_message results; /* the reply's items after its status and log */
};

void request_open(struct request *request, const void *items, size_t size);
/* Returns the start of the reply. The caller sends `results` after it, and frees both. */
struct compiler_message request_close(struct request *request, enum compiler_status status);

const struct compiler_item *request_find(const struct request *request, enum compiler_tag tag,
                                         const struct compiler_item *previous);
size_t request_count(const struct request *request, enum compiler_tag tag);
/* The text of the first item with this tag, or an empty one. */
const char *request_text(const struct request *request, enum compiler_tag tag);
const char *request_log_text(struct request *request);

/* A new LLVM context whose errors go to `log`. */
LLVMContextRef request_new_context(FILE *log);
