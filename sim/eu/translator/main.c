/* cruller-translator: the helper process that turns Gen9 kernels into host code. */
#include <llvm-c/Support.h>
#include <llvm-c/Target.h>
#include <sys/time.h>
#include <time.h>

#include "host/helper_process.h"
#include "sim/eu/translator/emitter.h"
#include "sim/eu/translator/host_code.h"

/* The analyses recurse along paths through the kernel. */
enum {
    STACK_BYTES = 1 << 30
};

/* These passes take quadratic time in large functions, and gain nothing that could be measured. */
static const char *const llvm_options[] = {"cruller-translator", "-disable-x86-domain-reassignment",
                                           "-disable-post-ra", "-dag-maps-huge-region=64"};

/*
 * Ends the process once it has taken several times the usual CPU time for such a kernel. Without
 * AVX-512 no other attempt follows, so that gets much longer.
 */
static void limit_time(const struct flow *flow, bool has_avx512)
{
    long milliseconds = 1000 + (long)flow->instruction_count + 10L * flow->site_count;
    milliseconds *= has_avx512 ? 1 : 10;
    signal(SIGVTALRM, SIG_DFL);
    setitimer(ITIMER_VIRTUAL,
              &(struct itimerval){.it_value = {milliseconds / 1000, milliseconds % 1000 * 1000}},
              NULL);
}

static struct iovec translate(const struct translation_request *request, size_t code_size)
{
    struct iovec reply = {0};
    struct flow flow;
    clock_t start = clock();

    if (!flow_of_code(&flow, request + 1, code_size)) {
        LLVMContextRef context = LLVMContextCreate();
        struct graph graph;
        limit_time(&flow, request->mode.has_avx512);
        graph_build(&graph, &flow, *request);
        reply.iov_base = host_code_of(emit_module(context, &graph), request, &reply.iov_len);
        LLVMContextDispose(context);
    }
    if (!reply.iov_base)
        reply.iov_len = 0;
    if (debug_topic("translator"))
        fprintf(stderr, "cruller-translator: %u instructions to %zu bytes in %.0f ms\n",
                flow.instruction_count, reply.iov_len,
                1e3 * (double)(clock() - start) / CLOCKS_PER_SEC);
    flow_release(&flow);
    return reply;
}

static void *serve(void *unused)
{
    struct translation_request *request;
    size_t size;
    while (!helper_receive(HELPER_SOCKET, (void **)&request, &size) && size >= sizeof *request) {
        struct iovec reply = translate(request, size - sizeof *request);
        helper_send(HELPER_SOCKET, &reply, 1);
        free_allocations();
        free(request);
    }
    return unused;
}

int main(void)
{
    pthread_attr_t attributes;
    pthread_t server;
    LLVMInitializeX86TargetInfo();
    LLVMInitializeX86Target();
    LLVMInitializeX86TargetMC();
    LLVMInitializeX86AsmPrinter();
    LLVMInitializeX86AsmParser();
    LLVMParseCommandLineOptions(sizeof llvm_options / sizeof *llvm_options, llvm_options, NULL);

    if (helper_attach() || pthread_attr_init(&attributes) ||
        pthread_attr_setstacksize(&attributes, STACK_BYTES) ||
        pthread_create(&server, &attributes, serve, NULL))
        return EXIT_FAILURE;
    return pthread_join(server, NULL);
}
