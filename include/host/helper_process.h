/*
 * A helper program that a library runs without its application noticing.
 *
 * The helper is not the application's child: a go-between that sends no signal starts it and
 * ends, so `wait` and SIGCHLD never show it. It has its own session, "/" as its directory and no
 * descriptor but a socket to the library and a handle on the application, and it exits as soon as
 * either is gone. The library's end is checked before each use, so after a fork, or after the
 * application has closed or reused the descriptor, a new helper is started.
 *
 * A message is a 64-bit length and that many bytes. Functions return 0 or a negative errno.
 * One thread at a time may use a `helper_process`; a zeroed one has not been started.
 */
#pragma once

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

/* The helper's descriptors. */
#define HELPER_SOCKET 3
#define HELPER_APPLICATION 4

#define HELPER_MESSAGE_LIMIT (1ull << 31)
#define HELPER_SPAWN_STACK 32768

struct helper_process {
    pid_t owner; /* the process that started it, or 0 */
    int socket;
    ino_t socket_inode;
};

/* ---- Messages, for both sides ---- */

static inline int helper_transfer(int socket, void *bytes, size_t size, bool sending)
{
    for (char *at = (char *)bytes; size > 0;) {
        ssize_t done = sending ? send(socket, at, size, MSG_NOSIGNAL) : recv(socket, at, size, 0);
        if (done < 0 && errno == EINTR)
            continue;
        if (done <= 0)
            return done == 0 || errno == ECONNRESET ? -EPIPE : -errno;
        at += done;
        size -= (size_t)done;
    }
    return 0;
}

/* Sends the parts as one message. -EPIPE: the other side is gone. */
static inline int helper_send(int socket, const struct iovec *parts, size_t count)
{
    uint64_t size = 0;
    for (size_t i = 0; i < count; i++)
        size += parts[i].iov_len;
    if (size > HELPER_MESSAGE_LIMIT)
        return -EMSGSIZE;
    int error = helper_transfer(socket, &size, sizeof size, true);
    for (size_t i = 0; i < count && !error; i++)
        error = helper_transfer(socket, parts[i].iov_base, parts[i].iov_len, true);
    return error;
}

/* Receives one message into memory that the caller frees. -EPIPE: the other side is gone. */
static inline int helper_receive(int socket, void **message, size_t *size)
{
    uint64_t length;
    int error = helper_transfer(socket, &length, sizeof length, false);
    if (error)
        return error;
    if (length > HELPER_MESSAGE_LIMIT)
        return -EMSGSIZE;
    void *bytes = malloc(length + 1);
    if (!bytes)
        return -ENOMEM;
    error = helper_transfer(socket, bytes, length, false);
    if (error) {
        free(bytes);
        return error;
    }
    *message = bytes;
    *size = length;
    return 0;
}

/* ---- The helper's side ---- */

static inline void *helper_watch(void *unused)
{
    (void)unused;
    struct pollfd ends[] = {{HELPER_SOCKET, POLLRDHUP, 0}, {HELPER_APPLICATION, POLLIN, 0}};
    while (poll(ends, 2, -1) < 0 && errno == EINTR)
        continue;
    _exit(0);
}

/* The first call of a helper's main; it then serves HELPER_SOCKET. */
static inline int helper_attach(void)
{
    pthread_t watcher;
    int error = pthread_create(&watcher, NULL, helper_watch, NULL);
    if (error)
        return -error;
    pthread_detach(watcher);
    sigset_t none;
    sigemptyset(&none);
    pthread_sigmask(SIG_SETMASK, &none, NULL);
    signal(SIGCHLD, SIG_DFL);
    return 0;
}

/* ---- The library's side ---- */

/* The path, which the caller frees, of `name` in the folder of the file that holds this code. */
static inline char *helper_sibling_path(const char *name)
{
    Dl_info symbol;
    struct link_map *file;
    char *folder = (char *)calloc(1, PATH_MAX), *path = NULL;
    if (!folder || !dladdr1((void *)helper_watch, &symbol, (void **)&file, RTLD_DL_LINKMAP)) {
        free(folder);
        return NULL;
    }
    /* The loader made a library's origin absolute when it loaded it, before any chdir. */
    if (file->l_name[0])
        dlinfo(file, RTLD_DI_ORIGIN, folder);
    else if (readlink("/proc/self/exe", folder, PATH_MAX - 1) > 0)
        *strrchr(folder, '/') = '\0';
    if (asprintf(&path, "%s/%s", folder, name) < 0)
        path = NULL;
    free(folder);
    return path;
}

struct helper_spawn {
    char *arguments[2];
    char **environment;
    int socket, application;
    bool keep_stderr;
    int error;
    __attribute__((aligned(16))) char stacks[2][HELPER_SPAWN_STACK];
};

/*
 * The next two functions run in processes that borrow the caller's memory while it is suspended,
 * so they make bare system calls, out of sight of sanitizers and preloaded libraries.
 */
#define HELPER_BARE __attribute__((no_sanitize("address", "thread", "undefined")))
#ifdef __cplusplus
extern "C"
#endif
    int
    __clone(int (*function)(void *), void *stack, int flags, void *argument, ...);

HELPER_BARE static inline int helper_execute(void *argument)
{
    struct helper_spawn *spawn = (struct helper_spawn *)argument;
    long socket = syscall(SYS_fcntl, spawn->socket, F_DUPFD, HELPER_APPLICATION + 1);
    long application = syscall(SYS_fcntl, spawn->application, F_DUPFD, HELPER_APPLICATION + 1);
    long null = syscall(SYS_openat, AT_FDCWD, "/dev/null", O_RDWR);
    for (int stream = 0; stream < (spawn->keep_stderr ? 2 : 3); stream++)
        syscall(SYS_dup2, null, stream);
    syscall(SYS_dup2, socket, HELPER_SOCKET);
    syscall(SYS_dup2, application, HELPER_APPLICATION);
    if (syscall(SYS_close_range, HELPER_APPLICATION + 1, ~0u, 0) < 0)
        for (int descriptor = HELPER_APPLICATION + 1; descriptor < 1024; descriptor++)
            syscall(SYS_close, descriptor);
    syscall(SYS_setsid);
    syscall(SYS_chdir, "/");
    syscall(SYS_execve, spawn->arguments[0], spawn->arguments, spawn->environment);
    spawn->error = errno;
    return 127;
}

HELPER_BARE static inline int helper_go_between(void *argument)
{
    struct helper_spawn *spawn = (struct helper_spawn *)argument;
    if (__clone(helper_execute, spawn->stacks[1] + HELPER_SPAWN_STACK, CLONE_VM | CLONE_VFORK,
                spawn) < 0)
        spawn->error = errno;
    return 0;
}

/* The application's environment, less the libraries that were preloaded into it. */
static inline char **helper_environment(void)
{
    size_t count = 0, kept = 0;
    while (environ && environ[count])
        count++;
    char **environment = (char **)calloc(count + 1, sizeof *environment);
    for (size_t i = 0; environment && i < count; i++)
        if (strncmp(environ[i], "LD_PRELOAD=", strlen("LD_PRELOAD=")) != 0)
            environment[kept++] = environ[i];
    return environment;
}

static inline int helper_spawn(const char *path, int socket, bool keep_stderr)
{
    struct helper_spawn *spawn = (struct helper_spawn *)calloc(1, sizeof *spawn);
    char **environment = helper_environment();
    if (!spawn || !environment) {
        free(spawn);
        free(environment);
        return -ENOMEM;
    }
    /* Where a sandbox denies the process handle, one that never fires leaves it to the socket. */
    int handle = (int)syscall(SYS_pidfd_open, getpid(), 0);
    if (handle < 0)
        handle = eventfd(0, EFD_CLOEXEC);
    spawn->arguments[0] = (char *)path;
    spawn->environment = environment;
    spawn->socket = socket;
    spawn->application = handle;
    spawn->keep_stderr = keep_stderr;

    /* No handler of the application's may run on the borrowed memory. */
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pid_t child = __clone(helper_go_between, spawn->stacks[0] + HELPER_SPAWN_STACK,
                          CLONE_VM | CLONE_VFORK, spawn);
    int error = child < 0 ? errno : spawn->error;
    if (child > 0)
        waitpid(child, NULL, __WCLONE);
    pthread_sigmask(SIG_SETMASK, &before, NULL);

    if (handle >= 0)
        close(handle);
    free(environment);
    free(spawn);
    return -error;
}

static inline bool helper_socket_is_ours(const struct helper_process *helper)
{
    struct stat status;
    return helper->owner && fstat(helper->socket, &status) == 0 && S_ISSOCK(status.st_mode) &&
           status.st_ino == helper->socket_inode;
}

/* Ends the helper, even in the middle of a request. */
static inline void helper_stop(struct helper_process *helper)
{
    if (helper_socket_is_ours(helper)) {
        if (helper->owner == getpid())
            shutdown(helper->socket, SHUT_RDWR);
        close(helper->socket);
    }
    helper->owner = 0;
}

/* Makes sure that the helper at `path` runs and that `helper->socket` leads to it. */
static inline int helper_start(struct helper_process *helper, const char *path, bool keep_stderr)
{
    if (helper->owner == getpid() && helper_socket_is_ours(helper)) {
        struct pollfd idle = {helper->socket, POLLIN, 0};
        if (poll(&idle, 1, 0) == 0)
            return 0;
    }
    helper_stop(helper);

    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return -errno;
    /* Stay clear of standard streams that the application has closed but may still write to. */
    int socket = fcntl(ends[0], F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    struct stat status;
    int error = socket < 0 || fstat(socket, &status) < 0 ? -errno : 0;
    if (!error) {
        helper->socket_inode = status.st_ino;
        error = helper_spawn(path, ends[1], keep_stderr);
    }
    close(ends[0]);
    close(ends[1]);
    if (error && socket >= 0)
        close(socket);
    helper->socket = socket;
    helper->owner = error ? 0 : getpid();
    return error;
}

/*
 * Sends a request to the helper at `path`, starting it if need be, and receives its reply, which
 * the caller frees. -EPIPE: the helper died over this request; the next call starts another.
 */
static inline int helper_call(struct helper_process *helper, const char *path, bool keep_stderr,
                              const struct iovec *parts, size_t count, void **reply, size_t *size)
{
    int error = helper_start(helper, path, keep_stderr);
    if (!error)
        error = helper_send(helper->socket, parts, count);
    if (!error)
        error = helper_receive(helper->socket, reply, size);
    if (error)
        helper_stop(helper);
    return error;
}
