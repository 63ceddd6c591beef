/* The handlers run in a broken process, so they use no heap and only plain system calls. */
#include "compiler/guard.h"

#include "compiler_protocol.h"
#include "host/helper_process.h"

#include <llvm-c/ErrorHandling.h>
#include <stdatomic.h>
#include <sys/resource.h>

#define STACK_GUARD_SIZE (1ul << 20)
#define SIGNAL_STACK_SIZE (64ul << 10)
#define MEMORY_LIMIT (4ul << 30)

static int reply_socket;
static _Thread_local uintptr_t stack_end;

void guard_refuse(const char *cause, const char *detail)
{
    static atomic_flag failing = ATOMIC_FLAG_INIT;
    while (atomic_flag_test_and_set(&failing))
        pause();
    static _Alignas(8) char bytes[2048];
    char log[1024];
    int length = snprintf(log, sizeof log, "error: %s%.800s\n", cause, detail);
    struct compiler_message reply = {bytes, 0, sizeof bytes, false};
    struct compiler_reply header = {COMPILER_FAILURE, false};
    compiler_message_add(&reply, COMPILER_REPLY, &header, sizeof header);
    compiler_message_add(&reply, COMPILER_LOG, log, length);
    helper_send(reply_socket, &(struct iovec){reply.bytes, reply.size}, 1);
    _exit(EXIT_FAILURE);
}

static void on_signal(int number, siginfo_t *signal, void *context)
{
    (void)context;
    uintptr_t distance = (uintptr_t)signal->si_addr - stack_end + 2 * STACK_GUARD_SIZE;
    if (number == SIGSEGV && stack_end && distance < 4 * STACK_GUARD_SIZE)
        guard_refuse("the source is nested too deeply for the compiler's stack", "");
    if (errno == ENOMEM)
        guard_refuse("the compiler ran out of memory; its limit is 4 GiB", "");
    guard_refuse("the compiler crashed: ", sigdescr_np(number));
}

static void on_fatal_error(const char *reason)
{
    guard_refuse("the compiler failed: ", reason);
}

void guard_install(int socket)
{
    reply_socket = socket;
    LLVMInstallFatalErrorHandler(on_fatal_error);
    /* Sanitizers reserve terabytes, and report faults better. */
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
    struct rlimit limit;
    if (getrlimit(RLIMIT_DATA, &limit) == 0 && limit.rlim_cur > MEMORY_LIMIT) {
        limit.rlim_cur = MEMORY_LIMIT;
        setrlimit(RLIMIT_DATA, &limit);
    }
#endif
    static const int fatal[] = {SIGSEGV, SIGBUS, SIGABRT, SIGILL, SIGFPE, SIGTRAP};
    struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    for (size_t i = 0; i < sizeof fatal / sizeof *fatal; i++)
        sigaction(fatal[i], &action, NULL);
}

struct start {
    void *(*function)(void *);
    void *argument;
    size_t stack_size;
};

static void *run_guarded(void *argument)
{
    struct start start = *(struct start *)argument;
    free(argument);
    char signal_stack[SIGNAL_STACK_SIZE];
    stack_t alternate = {.ss_sp = signal_stack, .ss_size = sizeof signal_stack}, before;
    sigaltstack(&alternate, &before);
    stack_end = (uintptr_t)signal_stack - start.stack_size;
    void *result = start.function(start.argument);
    sigaltstack(&before, NULL);
    return result;
}

bool guard_start_thread(pthread_t *thread, size_t stack_size, void *(*function)(void *),
                        void *argument)
{
    struct start *start = malloc(sizeof *start);
    if (!start)
        return false;
    *start = (struct start){function, argument, stack_size};
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, stack_size);
    pthread_attr_setguardsize(&attributes, STACK_GUARD_SIZE);
    bool started = pthread_create(thread, &attributes, run_guarded, start) == 0;
    pthread_attr_destroy(&attributes);
    if (!started)
        free(start);
    return started;
}
