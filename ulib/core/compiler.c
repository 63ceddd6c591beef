/*
 * Builds, through the cache or a pool of helper processes, one for each concurrent build.
 *
 * A cache entry is the helper's whole reply, under a key of the compiler's identity and the
 * request. The reply lists the files that the compiler looked for, and holds while they are
 * unchanged. The working directory is part of the key only if there are any.
 */
#include "ulib/core/compiler.h"

#include "host/disk_cache.h"
#include "host/helper_process.h"
#include "ulib/core/debug.h"

#define MOST_IDLE_HELPERS 8

static struct {
    pthread_once_t once;
    char *path;
    disk_cache_key identity;

    pthread_mutex_t lock; /* guards the idle helpers */
    struct helper_process idle[MOST_IDLE_HELPERS];
    size_t idle_count;
} compiler = {.once = PTHREAD_ONCE_INIT, .lock = PTHREAD_MUTEX_INITIALIZER};

struct reply {
    void *items;
    size_t size;
};

static void lock_pool(void)
{
    pthread_mutex_lock(&compiler.lock);
}

static void unlock_pool(void)
{
    pthread_mutex_unlock(&compiler.lock);
}

static void locate_compiler(void)
{
    pthread_atfork(lock_pool, unlock_pool, unlock_pool);
    compiler.path = helper_sibling_path(COMPILER_PROGRAM);
    if (compiler.path)
        disk_cache_key_add_file(&compiler.identity, compiler.path);
    char *library = helper_sibling_path(BUILTINS_FILE);
    if (library)
        disk_cache_key_add_file(&compiler.identity, library);
    free(library);
}

unsigned compiler_build_number(void)
{
    pthread_once(&compiler.once, locate_compiler);
    return (unsigned)(compiler.identity.low64 % 1000000000);
}

void compiler_unload(void)
{
    lock_pool();
    while (compiler.idle_count)
        helper_stop(&compiler.idle[--compiler.idle_count]);
    unlock_pool();
}

static const struct compiler_item *find(const struct reply *reply, enum compiler_tag tag,
                                        const struct compiler_item *previous)
{
    return compiler_message_find(reply->items, reply->size, tag, previous);
}

static const struct compiler_reply *verdict(const struct reply *reply)
{
    const struct compiler_item *item = find(reply, COMPILER_REPLY, NULL);
    return item && item->size == sizeof(struct compiler_reply) ? compiler_item_data(item) : NULL;
}

static int ask_helper(const struct compiler_message *request, struct reply *reply)
{
    if (!compiler.path)
        return -ENOMEM;
    struct helper_process helper = {0};
    lock_pool();
    if (compiler.idle_count)
        helper = compiler.idle[--compiler.idle_count];
    unlock_pool();

    struct iovec part = {request->bytes, request->size};
    int error = helper_call(&helper, compiler.path, debug_topics & DEBUG_OTHER, &part, 1,
                            &reply->items, &reply->size);

    /* A helper that has crashed or hit a limit says so, uncacheably, as its last words. */
    const struct compiler_reply *said = error ? NULL : verdict(reply);
    bool alive = said && (said->status == COMPILER_SUCCESS || said->cacheable);
    lock_pool();
    if (alive && compiler.idle_count < MOST_IDLE_HELPERS)
        compiler.idle[compiler.idle_count++] = helper;
    else
        helper_stop(&helper);
    unlock_pool();
    return error;
}

static bool dependency_holds(const struct compiler_dependency *dependency)
{
    struct stat status;
    if (stat(dependency->path, &status) < 0 || !S_ISREG(status.st_mode))
        return !dependency->exists;
    size_t size = (size_t)status.st_size;
    int file = dependency->exists ? open(dependency->path, O_RDONLY | O_CLOEXEC) : -1;
    if (file < 0)
        return false;
    void *bytes = malloc(size + 1);
    bool same = bytes && read(file, bytes, size + 1) == (ssize_t)size &&
                XXH3_64bits(bytes, size) == dependency->hash;
    free(bytes);
    close(file);
    return same;
}

static bool load_reply(disk_cache_key key, struct reply *reply)
{
    reply->items = disk_cache_load(key, &reply->size);
    if (!reply->items)
        return false;
    for (const struct compiler_item *item = NULL;
         (item = find(reply, COMPILER_DEPENDENCY, item));) {
        const struct compiler_dependency *dependency = compiler_item_data(item);
        if (item->size < sizeof *dependency || !dependency_holds(dependency)) {
            debug_log(DEBUG_CACHE, "cache: an included file has changed");
            free(reply->items);
            reply->items = NULL;
            return false;
        }
    }
    return true;
}

static int get_reply(struct compiler_message *request, struct reply *reply)
{
    bool cached = disk_cache_enabled() && !(debug_topics & DEBUG_OTHER) && !request->failed;
    disk_cache_key anywhere = compiler.identity;
    if (cached)
        disk_cache_key_add(&anywhere, request->bytes, request->size);
    disk_cache_key here = anywhere;
    char *directory = getcwd(NULL, 0);
    if (directory) {
        disk_cache_key_add(&here, directory, strlen(directory));
        compiler_message_add(request, COMPILER_DIRECTORY, directory, strlen(directory));
        free(directory);
    } else if (errno == ENOMEM) {
        return -ENOMEM;
    }
    if (cached && (load_reply(anywhere, reply) || load_reply(here, reply))) {
        debug_log(DEBUG_CACHE, "cache: hit");
        return 0;
    }

    debug_log(DEBUG_CACHE, "cache: %s", cached ? "miss" : "off");
    int error = request->failed ? -ENOMEM : ask_helper(request, reply);
    const struct compiler_reply *said = error ? NULL : verdict(reply);
    if (cached && said && said->status == COMPILER_SUCCESS && said->cacheable)
        disk_cache_store(find(reply, COMPILER_DEPENDENCY, NULL) ? here : anywhere, reply->items,
                         reply->size);
    return error;
}

cl_int binary_copy(const void *bytes, size_t size, struct program_header **binary)
{
    if (size > UINT32_MAX)
        return FAIL(CL_INVALID_BINARY, "one of lengths is too large for a binary");
    void *copy = malloc(size);
    if (!copy)
        return OUT_OF_MEMORY();
    const char *fault = program_binary_check(memcpy(copy, bytes, size), size);
    if (fault) {
        free(copy);
        return FAIL(CL_INVALID_BINARY, "in binaries: %s", fault);
    }
    *binary = copy;
    return CL_SUCCESS;
}

static cl_int explain(int error, struct compilation *result)
{
    int length;
    if (error == -EPIPE)
        length = asprintf(&result->log, "error: the compiler crashed, was killed or could not "
                                        "start; CRULLER_DEBUG=compiler shows what it says\n");
    else if (error == -EPROTO)
        length = asprintf(&result->log, "error: the compiler's answer is malformed\n");
    else
        length =
            asprintf(&result->log, "error: cannot run %s: %s\n", compiler.path, strerror(-error));
    if (length < 0)
        result->log = NULL;
    return length < 0 ? OUT_OF_MEMORY() : CL_SUCCESS;
}

static cl_int read_reply(const struct reply *reply, struct compilation *result)
{
    const struct compiler_reply *said = verdict(reply);
    const struct compiler_item *log = find(reply, COMPILER_LOG, NULL);
    const struct compiler_item *binary = find(reply, COMPILER_BINARY, NULL);
    if (!said || !log || (said->status == COMPILER_SUCCESS && !binary))
        return explain(-EPROTO, result);
    if (said->status == COMPILER_SUCCESS) {
        cl_int error = binary_copy(compiler_item_data(binary), binary->size, &result->binary);
        if (error)
            return error == CL_INVALID_BINARY ? explain(-EPROTO, result) : error;
    }
    result->log = strdup(compiler_item_data(log));
    if (!result->log) {
        free(result->binary);
        result->binary = NULL;
        return OUT_OF_MEMORY();
    }
    result->status = said->status;
    return CL_SUCCESS;
}

struct compiler_message compiler_request(enum compiler_action action, uint32_t pci_id,
                                         uint32_t variant, const char *options)
{
    struct compiler_message message = {0};
    struct compiler_request request = {.action = action, .pci_id = pci_id, .variant = variant};
    compiler_message_add(&message, COMPILER_REQUEST, &request, sizeof request);
    compiler_message_add(&message, COMPILER_OPTIONS, options, options ? strlen(options) : 0);
    return message;
}

cl_int compiler_run(struct compiler_message *request, struct compilation *result)
{
    pthread_once(&compiler.once, locate_compiler);
    *result = (struct compilation){.status = COMPILER_FAILURE};
    struct reply reply = {0};
    int error = get_reply(request, &reply);
    free(request->bytes);
    cl_int status = error == -ENOMEM ? OUT_OF_MEMORY()
                    : error          ? explain(error, result)
                                     : read_reply(&reply, result);
    free(reply.items);
    return status;
}
