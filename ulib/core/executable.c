/* Loads a program's data and code into its context. */
#include "ulib/core/executable.h"

#include "gen9/commands.h"
#include "ulib/core/debug.h"
#include "ulib/core/profile.h"

cl_int executable_create(cl_context context, struct program_header *binary,
                         struct executable **result)
{
    struct executable *executable =
        calloc(1, sizeof *executable + program_kernel_count(binary) * sizeof *executable->routines);
    if (!executable)
        return OUT_OF_MEMORY();
    object_init(&executable->object, OBJECT_DEAD);
    executable->context = context;
    executable->binary = binary;
    pthread_mutex_init(&executable->lock, NULL);
    *result = executable;
    return CL_SUCCESS;
}

static void free_routine(struct executable *executable, struct routine *routine)
{
    context_free(executable->context, &routine->code);
    if (routine->binary != executable->binary)
        free(routine->binary);
    free(routine);
}

void executable_release(struct executable *executable)
{
    if (!object_drop(executable))
        return;
    for (uint32_t i = 0; i < program_kernel_count(executable->binary); i++) {
        for (struct routine *routine = executable->routines[i], *next; routine; routine = next) {
            next = routine->next;
            free_routine(executable, routine);
        }
    }
    context_free(executable->context, &executable->data);
    pthread_mutex_destroy(&executable->lock);
    free(executable->source);
    free(executable->binary);
    free(executable);
}

/* Copies a span of the binary into new memory of `size` bytes, with zeros after it. */
static cl_int upload(cl_context context, enum heap_pool pool, const struct program_header *binary,
                     struct program_span span, size_t size, struct allocation *memory)
{
    if (context_allocate(context, pool, size, memory))
        return CL_OUT_OF_RESOURCES;
    memcpy(memory->cpu, program_at(binary, span), span.size);
    memset(memory->cpu + span.size, 0, size - span.size);
    return CL_SUCCESS;
}

static cl_int load_data(struct executable *executable)
{
    const struct program_header *binary = executable->binary;
    struct allocation *data = &executable->data;
    if (data->block || !binary->data_size)
        return CL_SUCCESS;
    cl_int error =
        upload(executable->context, HEAP_DATA, binary, binary->data, binary->data_size, data);
    const uint32_t *relocations = program_at(binary, binary->relocations);
    for (uint32_t i = 0; !error && i < PROGRAM_COUNT(binary->relocations, uint32_t); i++) {
        uint64_t pointer;
        memcpy(&pointer, data->cpu + relocations[i], sizeof pointer);
        pointer += data->address;
        memcpy(data->cpu + relocations[i], &pointer, sizeof pointer);
    }
    return error;
}

static cl_int compile_variant(const struct executable *executable, struct routine *routine)
{
    const struct program_header *binary = executable->binary;
    const struct program_kernel *original = routine->kernel;
    const char *name = program_at(binary, original->name);
    struct compiler_message request = compiler_request(
        COMPILER_VARIANT, executable->context->device->gpu.found.pci_id, routine->variant, NULL);
    compiler_message_add(&request, COMPILER_BINARY, binary, binary->size);
    compiler_message_add(&request, COMPILER_KERNEL, name, strlen(name));
    struct compilation result;
    cl_int error = compiler_run(&request, &result);
    if (result.binary) {
        routine->binary = result.binary;
        routine->kernel = program_kernels(result.binary);
    }
    if (!error && (!result.binary || program_kernel_count(result.binary) != 1 ||
                   routine->kernel->arguments.size != original->arguments.size))
        error = FAIL(CL_OUT_OF_RESOURCES, "cannot compile %s for these arguments: %s", name,
                     result.log);
    free(result.log);
    return error;
}

static cl_int add_routine(struct executable *executable, uint32_t kernel, uint32_t variant,
                          const struct routine **result)
{
    struct routine *routine = malloc(sizeof *routine);
    if (!routine)
        return OUT_OF_MEMORY();
    *routine = (struct routine){
        .next = executable->routines[kernel],
        .variant = variant,
        .binary = executable->binary,
        .kernel = &program_kernels(executable->binary)[kernel],
    };
    cl_int error = load_data(executable);
    if (!error && variant)
        error = compile_variant(executable, routine);
    if (!error)
        error = upload(executable->context, HEAP_READ_ONLY, routine->binary, routine->kernel->code,
                       (size_t)routine->kernel->code.size + GEN9_KERNEL_PADDING, &routine->code);
    if (error) {
        free_routine(executable, routine);
        return error;
    }
    if (profile_path)
        profile_routine(routine, executable->source);
    *result = executable->routines[kernel] = routine;
    return CL_SUCCESS;
}

static const struct routine *find_routine(struct executable *executable, uint32_t kernel,
                                          uint32_t variant)
{
    const struct routine *routine = executable->routines[kernel];
    while (routine && routine->variant != variant)
        routine = routine->next;
    return routine;
}

cl_int executable_routine(struct executable *executable, uint32_t kernel, uint32_t variant,
                          const struct routine **result)
{
    *result = find_routine(executable, kernel, variant);
    if (*result)
        return CL_SUCCESS;
    pthread_mutex_lock(&executable->lock);
    *result = find_routine(executable, kernel, variant);
    cl_int error = *result ? CL_SUCCESS : add_routine(executable, kernel, variant, result);
    pthread_mutex_unlock(&executable->lock);
    return error;
}
