/* cruller-compiler: serves build requests one at a time, until its application goes away. */
#include "compiler/actions.h"
#include "compiler/builtins/link.h"
#include "compiler/guard.h"
#include "compiler/lower/pipeline.h"
#include "host/helper_process.h"

#include <malloc.h>

/* Heap that is kept between builds, so that small ones never wait for new pages. */
#define RETAINED_HEAP (16 << 20)
#define LARGE_BUILD (128 << 10) /* bytes of request and result */

static bool serve_request(const struct builtins *builtins, int builtins_error)
{
    void *items = NULL;
    size_t size = 0;
    if (helper_receive(HELPER_SOCKET, &items, &size) < 0)
        return false;
    struct request request;
    request_open(&request, items, size);
    request.builtins = builtins;
    request.context = request_new_context(request.log);

    enum compiler_status status = COMPILER_FAILURE;
    errno = 0;
    if (builtins)
        status = actions_perform(&request);
    else
        fprintf(request.log, "error: cannot open " BUILTINS_FILE " beside the compiler: %s\n",
                strerror(builtins_error));

    struct compiler_message reply = request_close(&request, status);
    struct iovec parts[] = {{reply.bytes, reply.size},
                            {request.results.bytes, request.results.size}};
    bool sent = helper_send(HELPER_SOCKET, parts, 2) == 0;

    /* Cleaning up comes after the reply, on time that the application does not wait for. */
    LLVMContextDispose(request.context);
    if (size + request.results.size > LARGE_BUILD)
        malloc_trim(RETAINED_HEAP);
    free(request.results.bytes);
    free(reply.bytes);
    free(items);
    return sent;
}

static void *serve(void *unused)
{
    char *path = helper_sibling_path(BUILTINS_FILE);
    struct builtins *builtins = path ? builtins_open(path) : NULL;
    int error = errno;
    free(path);
    pipeline_initialize();
    while (serve_request(builtins, error))
        continue;
    return unused;
}

int main(void)
{
    struct stat socket;
    if (fstat(HELPER_SOCKET, &socket) < 0 || !S_ISSOCK(socket.st_mode)) {
        fputs(COMPILER_PROGRAM " is started by the driver. Try `cruller compile`.\n", stderr);
        return EXIT_FAILURE;
    }
    mallopt(M_TRIM_THRESHOLD, RETAINED_HEAP);
    mallopt(M_MMAP_THRESHOLD, RETAINED_HEAP);
    mallopt(M_TOP_PAD, RETAINED_HEAP / 4);
    guard_install(HELPER_SOCKET);
    pthread_t server;
    if (helper_attach() < 0 || !guard_start_thread(&server, GUARD_LARGE_STACK, serve, NULL))
        return EXIT_FAILURE;
    pthread_join(server, NULL);
    _exit(EXIT_SUCCESS);
}
