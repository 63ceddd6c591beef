/*
 * A kernel's `history` starts as every field that could be folded, with its value in one launch,
 * and each later launch strikes out those that differ. It never grows back, so a kernel whose
 * values keep changing is compiled only a few times.
 */
#include "ulib/core/specializer.h"

#include "host/thread.h"
#include "ulib/core/payload.h"

/* Smaller launches are over before better code could matter. */
#define SMALLEST_LAUNCH 1024
#define HOT_LAUNCHES 16
#define HOT_ITEMS (1u << 24)
#define MOST_ATTEMPTS 3

struct history {
    struct executable *executable;
    uint32_t kernel;
    uint32_t launches, attempts;
    uint64_t items;
    _Atomic bool compiling; /* meanwhile the rest is the compiling thread's */
    struct known_fields steady;
};

/* A launch whose routine has yet to be chosen. */
struct proposal {
    cl_kernel kernel;
    const struct range *range;
    const struct routine *general;
};

static bool is_integer(const char *type)
{
    static const char *const types[] = {"char", "short", "int", "long"};
    for (size_t i = 0; i < sizeof types / sizeof *types; i++)
        if (strcmp(type + (*type == 'u'), types[i]) == 0)
            return true;
    return false;
}

/* A floating-point constant could change how expressions round, and addresses are not steady. */
static bool can_fold(const struct routine *general, const struct program_field *field)
{
    const struct program_argument *arguments =
        program_at(general->binary, general->kernel->arguments);
    if (field->kind == PROGRAM_FIELD_VALUE)
        return field->size <= sizeof(uint64_t) &&
               is_integer(program_at(general->binary, arguments[field->index].type_name));
    return field->kind != PROGRAM_FIELD_ADDRESS && field->kind < PROGRAM_FIELD_DATA_ADDRESS;
}

/* False if the field is not the same in all of the launch's work-groups. */
static bool read_field(const struct proposal *launch, const struct program_field *field,
                       uint64_t *value)
{
    const struct range *range = launch->range;
    *value = payload_value(launch->kernel, range, launch->general, field);
    return field->kind != PROGRAM_FIELD_LOCAL_SIZE ||
           range->global[field->index] % range->local[field->index] == 0;
}

static bool holds(const struct compiler_known_field *known, const struct proposal *launch)
{
    struct program_field field = {known->kind, known->index, known->source, .size = known->size};
    uint64_t value;
    return read_field(launch, &field, &value) && value == known->value;
}

static bool all_hold(const struct known_fields *known, const struct proposal *launch)
{
    for (uint32_t i = 0; i < known->count; i++)
        if (!holds(&known->fields[i], launch))
            return false;
    return true;
}

static struct history *begin_history(const struct proposal *launch)
{
    struct history *history = calloc(1, sizeof *history);
    uint32_t count;
    const struct program_field *fields = routine_fields(launch->general, &count);
    for (const struct program_field *field = fields;
         history && field < fields + count && history->steady.count < MOST_KNOWN_FIELDS; field++) {
        uint64_t value;
        if (can_fold(launch->general, field) && read_field(launch, field, &value))
            history->steady.fields[history->steady.count++] = (struct compiler_known_field){
                field->kind, field->index, field->source, field->size, value};
    }
    return history;
}

static void *compile(void *argument)
{
    struct history *history = argument;
    struct executable *executable = history->executable;
    cl_context context = executable->context;
    if (!executable_specialize(executable, history->kernel, &history->steady))
        history->attempts = MOST_ATTEMPTS;
    history->compiling = false;
    executable_release(executable);
    context_release(context);
    return NULL;
}

static void start_compiling(struct history *history)
{
    history->attempts++;
    history->launches = 0;
    history->items = 0;
    history->compiling = true;
    object_retain(history->executable);
    object_retain(history->executable->context);
    pthread_t thread;
    if (thread_start(&thread, "cruller-build", compile, history) == 0) {
        pthread_detach(thread);
        return;
    }
    /* The launch still holds both. */
    object_drop(history->executable);
    object_drop(history->executable->context);
    history->compiling = false;
}

static void note_launch(struct history *history, const struct proposal *launch)
{
    struct known_fields *steady = &history->steady;
    if (history->attempts == MOST_ATTEMPTS)
        return;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < steady->count; i++)
        if (holds(&steady->fields[i], launch))
            steady->fields[kept++] = steady->fields[i];
    steady->count = kept;
    history->launches++;
    history->items +=
        range_items(launch->range) < HOT_ITEMS ? range_items(launch->range) : HOT_ITEMS;
    if (kept && history->launches >= HOT_LAUNCHES && history->items >= HOT_ITEMS)
        start_compiling(history);
}

const struct routine *specializer_choose(cl_kernel kernel, const struct range *range,
                                         const struct routine *general)
{
    struct executable *executable = kernel->executable;
    const struct proposal *launch = &(struct proposal){kernel, range, general};
    if (general->variant || !(general->kernel->flags & PROGRAM_KERNEL_EXACT) ||
        range_items(range) < SMALLEST_LAUNCH)
        return general;
    struct loaded_kernel *loaded = &executable->kernels[kernel->index];
    for (const struct routine *routine = loaded->routines; routine; routine = routine->next)
        if (routine->known && all_hold(routine->known, launch))
            return routine;

    /* A launch that goes uncounted does no harm, so none waits for the lock. */
    if (pthread_mutex_trylock(&executable->lock) != 0)
        return general;
    if (!loaded->history)
        loaded->history = begin_history(launch);
    if (loaded->history && !loaded->history->compiling) {
        loaded->history->executable = executable;
        loaded->history->kernel = kernel->index;
        note_launch(loaded->history, launch);
    }
    pthread_mutex_unlock(&executable->lock);
    return general;
}
