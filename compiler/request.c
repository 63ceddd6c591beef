/* Reads a request's items and gathers its reply. */
#include "compiler/request.h"

#include <llvm-c/Core.h>

static void log_diagnostic(LLVMDiagnosticInfoRef diagnostic, void *log)
{
    if (LLVMGetDiagInfoSeverity(diagnostic) != LLVMDSError)
        return;
    char *text = LLVMGetDiagInfoDescription(diagnostic);
    fprintf(log, "error: %s\n", text);
    LLVMDisposeMessage(text);
}

LLVMContextRef request_new_context(FILE *log)
{
    LLVMContextRef context = LLVMContextCreate();
    LLVMContextSetDiagnosticHandler(context, log_diagnostic, log);
    LLVMContextSetDiscardValueNames(context, true);
    return context;
}

void request_open(struct request *request, const void *items, size_t size)
{
    *request = (struct request){.items = items, .size = size, .cacheable = true};
    request->log = open_memstream(&request->log_text, &request->log_size);
    if (!request->log)
        abort();
    const struct compiler_item *header = request_find(request, COMPILER_REQUEST, NULL);
    if (header && header->size == sizeof request->header)
        memcpy(&request->header, compiler_item_data(header), sizeof request->header);
}

struct compiler_message request_close(struct request *request, enum compiler_status status)
{
    if (request->results.failed) {
        fprintf(request->log, "error: the program binary is too large\n");
        status = COMPILER_FAILURE;
    }
    fclose(request->log);
    struct compiler_reply header = {status, request->cacheable};
    struct compiler_message reply = {0};
    compiler_message_add(&reply, COMPILER_REPLY, &header, sizeof header);
    compiler_message_add(&reply, COMPILER_LOG, request->log_text, request->log_size);
    free(request->log_text);
    return reply;
}

const struct compiler_item *request_find(const struct request *request, enum compiler_tag tag,
                                         const struct compiler_item *previous)
{
    return compiler_message_find(request->items, request->size, tag, previous);
}

size_t request_count(const struct request *request, enum compiler_tag tag)
{
    size_t count = 0;
    for (const struct compiler_item *item = NULL; (item = request_find(request, tag, item));)
        count++;
    return count;
}

const char *request_text(const struct request *request, enum compiler_tag tag)
{
    const struct compiler_item *item = request_find(request, tag, NULL);
    return item ? compiler_item_data(item) : "";
}

const char *request_log_text(struct request *request)
{
    fflush(request->log);
    return request->log_text;
}
