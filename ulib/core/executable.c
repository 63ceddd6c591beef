/* Loads a program's data and code into its context. */
#include "ulib/core/executable.h"

#include "gen9/commands.h"
#include "ulib/core/debug.h"
#include "ulib/core/profile.h"

cl_int executable_create(cl_context context, struct program_header *binary,
                         struct executable **result)
{
    struct executable *executable =
        calloc(1, sizeof *executable + program_kernel_count(binary) * sizeof *executable->kernels);
    if (!executable)
        return OUT_OF_MEMORY();
    object_init(&executable->object, OBJECT_DEAD);
    executable->context = context;
    executable->binary = binary;
    pthread_mutex_init(&executable->lock, NULL);
    context_lock(context);
    LIST_INSERT_HEAD(&context->executables, executable, link);
    context_unlock(context);
    *result = executable;
    return CL_SUCCESS;
}

static void free_routine(struct executable *executable, struct routine *routine)
{
    context_free(executable->context, &routine->code);
    if (routine->binary != executable->binary)
        free(routine->binary);
    free(routine->known);
    free(routine);
}

void executable_release(struct executable *executable)
{
    if (!object_drop(executable))
        return;
    context_lock(executable->context);
    LIST_REMOVE(executable, link);
    context_unlock(executable->context);
    for (uint32_t i = 0; i < program_kernel_count(executable->binary); i++) {
        for (struct routine *routine = executable->kernels[i].routines, *next; routine;
             routine = next) {
            next = routine->next;
            free_routine(executable, routine);
        }
        free(executable->kernels[i].history);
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
        return FAIL(CL_OUT_OF_RESOURCES, "there is no room for the kernel's code or data");
    memcpy(memory->cpu, program_at(binary, span), span.size);
    memset(memory->cpu + span.size, 0, size - span.size);
    return CL_SUCCESS;
}

static cl_int load_data(struct executable *executable)
{
    const struct program_header *binary = executable->binary;
    if (executable->data.block || !binary->data_size)
        return CL_SUCCESS;
    struct allocation data;
    cl_int error =
        upload(executable->context, HEAP_DATA, binary, binary->data, binary->data_size, &data);
    if (error)
        return error;
    const uint32_t *relocations = program_at(binary, binary->relocations);
    for (uint32_t i = 0; i < PROGRAM_COUNT(binary->relocations, uint32_t); i++) {
        uint64_t pointer;
        memcpy(&pointer, data.cpu + relocations[i], sizeof pointer);
        pointer += data.address;
        memcpy(data.cpu + relocations[i], &pointer, sizeof pointer);
    }
    context_lock(executable->context);
    executable->data = data;
    context_unlock(executable->context);
    return CL_SUCCESS;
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
    for (uint32_t i = 0; routine->known && i < routine->known->count; i++)
        compiler_message_add(&request, COMPILER_KNOWN_FIELD, &routine->known->fields[i],
                             sizeof *routine->known->fields);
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

static struct routine *create_routine(const struct executable *executable, uint32_t kernel,
                                      uint32_t variant)
{
    struct routine *routine = calloc(1, sizeof *routine);
    if (routine) {
        routine->variant = variant;
        routine->binary = executable->binary;
        routine->kernel = &program_kernels(executable->binary)[kernel];
    }
    return routine;
}

/* Under the lock. Uploads the routine and adds it to its kernel's list. */
static cl_int publish(struct executable *executable, uint32_t kernel, struct routine *routine)
{
    cl_int error = load_data(executable);
    if (!error)
        error = upload(executable->context, HEAP_READ_ONLY, routine->binary, routine->kernel->code,
                       (size_t)routine->kernel->code.size + GEN9_KERNEL_PADDING, &routine->code);
    if (error)
        return error;
    if (profile_path)
        profile_routine(routine, executable->source);
    routine->next = executable->kernels[kernel].routines;
    executable->kernels[kernel].routines = routine;
    return CL_SUCCESS;
}

static cl_int add_routine(struct executable *executable, uint32_t kernel, uint32_t variant,
                          const struct routine **result)
{
    struct routine *routine = create_routine(executable, kernel, variant);
    if (!routine)
        return OUT_OF_MEMORY();
    cl_int error = variant ? compile_variant(executable, routine) : CL_SUCCESS;
    if (!error)
        error = publish(executable, kernel, routine);
    if (error)
        free_routine(executable, routine);
    else
        *result = routine;
    return error;
}

/* Applications may rely on the width and the local memory that they were told of. */
static bool can_stand_in(const struct program_kernel *special, const struct program_kernel *general)
{
    return special->simd_width == general->simd_width &&
           special->local_size == general->local_size && special->spill_size <= general->spill_size;
}

bool executable_specialize(struct executable *executable, uint32_t kernel,
                           const struct known_fields *known)
{
    struct routine *routine = create_routine(executable, kernel, 0);
    if (!routine)
        return false;
    const struct program_kernel *general = routine->kernel;
    routine->known = malloc(sizeof *known);
    if (routine->known)
        *routine->known = *known;
    bool usable = routine->known && compile_variant(executable, routine) == CL_SUCCESS &&
                  can_stand_in(routine->kernel, general);
    pthread_mutex_lock(&executable->lock);
    usable = usable && publish(executable, kernel, routine) == CL_SUCCESS;
    pthread_mutex_unlock(&executable->lock);
    if (!usable)
        free_routine(executable, routine);
    return usable;
}

static const struct routine *find_routine(struct executable *executable, uint32_t kernel,
                                          uint32_t variant)
{
    const struct routine *routine = executable->kernels[kernel].routines;
    while (routine && (routine->variant != variant || routine->known))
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
