/* Sets Clang up as an OpenCL C compiler for this device, and records the files that it reads. */
#include "compiler/frontend/source.h"

#include "compiler/frontend/clang.h"
#include "compiler/guard.h"
#include "compiler/llvm/collections.h"
#include "opencl_features.h"

#include <fcntl.h>
#include <iconv.h>
#include <search.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#define MAIN_FILE 3 /* in the list of files: after the built-in headers, before the request's */
#define SOURCE_PATH "<source>"
#define BASE_HEADER_PATH "/<built-in>/opencl-c-base.h"
#define PRAGMA_HEADER_PATH "/<built-in>/extensions.h"
#define INTEL_HEADER_PATH "/<built-in>/intel_sub_groups.h"

/* Headers are built in, so that the installed compiler needs no development package. */
#define EMBED(name, path)                                                         \
    __asm__(".section .rodata\n" #name ": .incbin \"" path "\"\n.byte 0\n.text"); \
    extern const char name[] __attribute__((visibility("hidden")))
EMBED(base_header, CLANG_BASE_HEADER);
EMBED(intel_header, "compiler/frontend/intel_sub_groups.cl");

/* `begin` makes Clang accept the pragma of an extension that it does not know. */
#define DECLARE_EXTENSION(name, ...) "#pragma OPENCL EXTENSION " #name " : begin\n"
static const char pragma_header[] = OPENCL_LANGUAGE_EXTENSIONS(DECLARE_EXTENSION);

#define ENABLE_EXTENSION(name, ...) ",+" #name
#define DEFINE_EXTENSION(name, ...) "-D" #name "=1",
#define ENABLE_FEATURE(name) ",+" #name

static const char *const fixed_arguments[] = {
    "-triple=spir64-unknown-unknown",
    "-xcl",
    "-O2", /* for the bodies of inline functions; the passes are ours */
    "-disable-llvm-passes",
    "-disable-llvm-verifier",
    "-disable-lifetime-markers",
    "-disable-pragma-debug-crash",
    "-discard-value-names",
    "-relaxed-aliasing",
    "-nostdsysteminc",
    "-nobuiltininc",
    "-ferror-limit",
    "50",
    "-fbracket-depth",
    GUARD_NESTING_TEXT,
    "-Wno-invalid-source-encoding",
    "-Wno-nan-infinity-disabled",
    "-ffp-contract=on",
    "-cl-std=CL1.2",
    "-cl-kernel-arg-info",
    "-fdeclare-opencl-builtins",
    "-cl-ext=-all" OPENCL_LANGUAGE_EXTENSIONS(ENABLE_EXTENSION) OPENCL_C_FEATURES(ENABLE_FEATURE),
    /* With this defined, the base header would claim every extension that SPIR can express. */
    "-U__SPIR__",
    OPENCL_LANGUAGE_EXTENSIONS(DEFINE_EXTENSION) "-D__OPENCL_VERSION__=300",
    "-D__IMAGE_SUPPORT__=1",
    "-DFP_FAST_FMA=1",
    "-DFP_FAST_FMAF=1",
    "-DFP_FAST_FMA_HALF=1",
    "-include",
    BASE_HEADER_PATH,
    "-include",
    PRAGMA_HEADER_PATH,
};

#define DEFINE_FEATURE(name) "-D" #name "=1",
static const char *const feature_arguments[] = {OPENCL_C_FEATURES(DEFINE_FEATURE)};

#define COUNT(array) (sizeof(array) / sizeof *(array))

struct watcher {
    struct request *request;
    void *seen; /* a search tree of paths */
};

static int compare_paths(const void *left, const void *right)
{
    return strcmp(left, right);
}

static void hash_file(struct compiler_dependency *dependency)
{
    struct stat status;
    if (stat(dependency->path, &status) < 0 || !S_ISREG(status.st_mode))
        return;
    int file = open(dependency->path, O_RDONLY | O_CLOEXEC);
    void *text = mmap(NULL, status.st_size + 1, PROT_READ, MAP_PRIVATE, file, 0);
    if (text != MAP_FAILED) {
        dependency->exists = true;
        dependency->hash = XXH3_64bits(text, status.st_size);
        munmap(text, status.st_size + 1);
    }
    close(file);
}

static void depend(void *user, const char *path)
{
    struct watcher *watcher = user;
    if (tfind(path, &watcher->seen, compare_paths))
        return;
    tsearch(strdup(path), &watcher->seen, compare_paths);
    size_t size = sizeof(struct compiler_dependency) + strlen(path);
    struct compiler_dependency *dependency = memset(resize(NULL, size + 1, 1), 0, size + 1);
    memcpy(dependency->path, path, strlen(path));
    hash_file(dependency);
    compiler_message_add(&watcher->request->results, COMPILER_DEPENDENCY, dependency, size);
    free(dependency);
}

/* Returns a copy in UTF-8, without the terminator or end-of-file mark that some programs add. */
static struct clang_file clean_file(const char *path, const struct compiler_item *item)
{
    char *saved = (char *)compiler_item_data(item);
    size_t size = item->size, room = 2 * size;
    char *text = resize(NULL, room + 1, 1), *end = text;
    if (memcmp(saved, "\xff\xfe", 2) == 0 || memcmp(saved, "\xfe\xff", 2) == 0) {
        iconv_t converter = iconv_open("UTF-8", "UTF-16");
        iconv(converter, &saved, &size, &end, &room);
        iconv_close(converter);
    }
    end = mempcpy(end, saved, size);
    while (end > text && (end[-1] == '\0' || end[-1] == '\x1a'))
        end--;
    *end = '\0';
    return (struct clang_file){path, text, end - text};
}

static struct clang_file *list_files(const struct request *request, size_t *count)
{
    const struct compiler_item *source = request_find(request, COMPILER_SOURCE, NULL);
    const char *path = request_text(request, COMPILER_SOURCE_NAME);
    struct clang_file *files =
        resize(NULL, request_count(request, COMPILER_HEADER_NAME) + MAIN_FILE + 1, sizeof *files);
    files[0] = (struct clang_file){BASE_HEADER_PATH, base_header, strlen(base_header)};
    files[1] = (struct clang_file){INTEL_HEADER_PATH, intel_header, strlen(intel_header)};
    files[2] = (struct clang_file){PRAGMA_HEADER_PATH, pragma_header, strlen(pragma_header)};
    files[MAIN_FILE] = clean_file(*path ? path : SOURCE_PATH, source);
    *count = MAIN_FILE + 1;
    for (const struct compiler_item *name = NULL, *text;
         (name = request_find(request, COMPILER_HEADER_NAME, name)) &&
         (text = request_find(request, COMPILER_HEADER, name));)
        files[(*count)++] = clean_file(compiler_item_data(name), text);
    return files;
}

static bool is_version_3(const struct options *options)
{
    bool found = false;
    for (size_t i = 0; i < options->clang_argument_count; i++)
        if (strncmp(options->clang_arguments[i], "-cl-std=", strlen("-cl-std=")) == 0)
            found = strcmp(options->clang_arguments[i], "-cl-std=CL3.0") == 0;
    return found;
}

static void *run_clang(void *job)
{
    return clang_compile(job);
}

static LLVMModuleRef compile(struct request *request, const struct options *options,
                             struct clang_job *job, bool with_intel_header)
{
    const char **arguments = resize(
        NULL, COUNT(fixed_arguments) + COUNT(feature_arguments) + options->clang_argument_count + 4,
        sizeof *arguments);
    const char **end = mempcpy(arguments, fixed_arguments, sizeof fixed_arguments);
    if (is_version_3(options))
        end = mempcpy(end, feature_arguments, sizeof feature_arguments);
    if (with_intel_header) {
        *end++ = "-include";
        *end++ = INTEL_HEADER_PATH;
    }
    /* Headers given with the request lie in the working directory, over any real ones. */
    if (request_find(request, COMPILER_HEADER, NULL))
        *end++ = "-I.";
    end = mempcpy(end, options->clang_arguments, options->clang_argument_count * sizeof *end);
    *end++ = job->files[MAIN_FILE].path;
    job->arguments = arguments;
    job->argument_count = end - arguments;
    pthread_t thread;
    void *module = NULL;
    if (!guard_start_thread(&thread, GUARD_PARSER_STACK, run_clang, job))
        abort();
    pthread_join(thread, &module);
    free(arguments);
    return module;
}

LLVMModuleRef source_compile(struct request *request, const struct options *options)
{
    const struct compiler_item *source = request_find(request, COMPILER_SOURCE, NULL);
    if (source->size > COMPILER_MAX_SOURCE_SIZE) {
        fprintf(request->log, COMPILER_SOURCE_TOO_LARGE, (size_t)source->size,
                COMPILER_MAX_SOURCE_SIZE);
        return NULL;
    }
    struct watcher watcher = {request, NULL};
    struct clang_job job = {
        .depend = depend, .user = &watcher, .context = request->context, .log = request->log};
    struct clang_file *files = list_files(request, &job.file_count);
    job.files = files;

    /* Few programs need Intel's many declarations; one that does in a header is compiled twice. */
    static const char intel_prefix[] = "intel_sub_group_";
    bool wanted =
        memmem(files[MAIN_FILE].text, files[MAIN_FILE].size, intel_prefix, strlen(intel_prefix));
    LLVMModuleRef module = compile(request, options, &job, wanted);
    if (!module && !wanted && strstr(request_log_text(request), intel_prefix)) {
        fseek(request->log, 0, SEEK_SET);
        module = compile(request, options, &job, true);
    }
    request->cacheable = !job.read_clock;
    for (size_t i = MAIN_FILE; i < job.file_count; i++)
        free((char *)files[i].text);
    free(files);
    tdestroy(watcher.seen, free);
    return module;
}
