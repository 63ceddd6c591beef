/*
 * A kernel is interpreted until that has cost, or is about to cost, as much as translating it. The
 * translation is done by a helper process and kept on disk. Whatever goes wrong with either leaves
 * the kernel to the interpreter, which gives the same results.
 */
#include "sim/eu/kernel.h"

#include <cpuid.h>
#include <sys/mman.h>

#include "host/disk_cache.h"
#include "host/helper_process.h"

/* Costs, in the instructions that could be interpreted in the same time. */
enum {
    SEARCH_COST = 10000,
    TRANSLATION_COST = 1000000,
    COST_PER_INSTRUCTION = 4000,
    COST_PER_SEND = 50000
};

/* A kernel that is launched again is taken to have so many times its past still ahead. */
enum {
    FUTURE_FACTOR = 7
};

/* Well below the 640 ms in which i915 expects a context to yield. */
enum {
    PATIENCE_MILLISECONDS = 200
};

enum {
    ATTEMPTS = 2 /* with AVX-512 and without */
};

/* Each of these branches, and LLVM's time grows with the branches times the values in use. */
enum {
    MOST_CHECKED_SENDS = 2000
};

struct translator {
    struct helper_process process;
    char *path;
    disk_cache_key identity, pending_key;
};

void translations_init(struct translations *translations)
{
    const char *setting = secure_getenv("CRULLER_SIM_TIER");
    setting = setting ? setting : "";
    *translations = (struct translations){
        .tier = !eu_host_has_avx2() || !strcmp(setting, "interpret") ? TIER_INTERPRET
                : strstr(setting, "translate")                       ? TIER_TRANSLATE
                                                                     : TIER_BY_HEAT,
        .has_avx512 = __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw") &&
                      __builtin_cpu_supports("avx512dq") && !strstr(setting, "avx2"),
    };
    pthread_mutex_init(&translations->lock, NULL);
}

void translations_drop(struct translations *translations, struct eu_variant *variants)
{
    for (struct eu_variant *variant; (variant = variants);) {
        pthread_mutex_lock(&translations->lock);
        if (translations->pending == variant) {
            helper_stop(&translations->translator->process);
            translations->pending = NULL;
        }
        pthread_mutex_unlock(&translations->lock);
        if (variant->code)
            munmap((void *)variant->code, variant->size);
        variants = variant->next;
        free(variant);
    }
}

static struct eu_variant *find_variant(const struct eu_kernel *kernel,
                                       struct translation_request request)
{
    struct eu_variant *variant = kernel->variants;
    while (variant && memcmp(&variant->request, &request, sizeof request) != 0)
        variant = variant->next;
    return variant;
}

static struct eu_variant *add_variant(struct eu_kernel *kernel, struct translation_request request)
{
    struct eu_variant *variant = calloc(1, sizeof *variant);
    if (variant) {
        variant->request = request;
        variant->next = kernel->variants;
        kernel->variants = variant;
    }
    return variant;
}

static struct translator *find_translator(struct translations *translations)
{
    if (translations->translator)
        return translations->translator;
    struct translator *translator = calloc(1, sizeof *translator);
    if (translator)
        translator->path = helper_sibling_path("cruller-translator");
    if (!translator || !translator->path) {
        free(translator);
        return NULL;
    }
    /* Code is tuned to the host's processor, which a shared home folder may not have in common. */
    unsigned processor[4];
    __cpuid(1, processor[0], processor[1], processor[2], processor[3]);
    disk_cache_key_add(&translator->identity, processor, sizeof *processor);
    disk_cache_key_add_file(&translator->identity, translator->path);
    return translations->translator = translator;
}

static disk_cache_key key_of(const struct translator *translator, const struct eu_variant *variant,
                             const struct flow *flow)
{
    disk_cache_key key = translator->identity;
    disk_cache_key_add(&key, &variant->request, sizeof variant->request);
    disk_cache_key_add(&key, flow->code, flow->size);
    return key;
}

static void install(struct eu_variant *variant, const void *code, size_t size)
{
    void *memory =
        size ? mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)
             : MAP_FAILED;
    if (memory == MAP_FAILED) {
        variant->refused = true;
    } else if (mprotect(memcpy(memory, code, size), size, PROT_READ | PROT_EXEC) < 0) {
        munmap(memory, size);
        variant->refused = true;
    } else {
        variant->size = size;
        variant->code = (translated_kernel *)memory;
    }
}

static void search_disk(struct translator *translator, struct eu_variant *variant,
                        const struct flow *flow)
{
    size_t size;
    void *code = disk_cache_load(key_of(translator, variant, flow), &size);
    if (code)
        install(variant, code, size);
    variant->searched = true;
    free(code);
}

static bool debugging(void)
{
    const char *topics = secure_getenv("CRULLER_DEBUG");
    return topics && strstr(topics, "translator");
}

static void request_translation(struct translations *translations, struct eu_variant *variant,
                                const struct flow *flow)
{
    struct translator *translator = translations->translator;
    struct translation_request request = variant->request;
    struct iovec parts[] = {{&request, sizeof request}, {flow->code, flow->size}};
    request.mode.has_avx512 &= !variant->avoids_avx512;
    if (helper_start(&translator->process, translator->path, debugging()) ||
        helper_send(translator->process.socket, parts, 2)) {
        helper_stop(&translator->process);
        variant->refused = true;
        return;
    }
    translator->pending_key = key_of(translator, variant, flow);
    translations->pending = variant;
}

static void collect(struct translations *translations, int milliseconds)
{
    struct translator *translator = translations->translator;
    struct helper_process *process = &translator->process;
    struct pollfd reply = {process->socket, POLLIN, 0};
    bool alive = process->owner == getpid() && helper_socket_is_ours(process);
    void *code = NULL;
    size_t size = 0;

    int ready = alive ? poll(&reply, 1, milliseconds) : 1;
    while (ready < 0 && errno == EINTR && milliseconds < 0)
        ready = poll(&reply, 1, milliseconds);
    if (ready <= 0)
        return;
    if (!alive || helper_receive(process->socket, &code, &size))
        helper_stop(process);
    else
        disk_cache_store(translator->pending_key, code, size);
    /* LLVM 19 can loop for ever over AVX-512's masks, until the translator's time is up. */
    struct eu_variant *variant = translations->pending;
    if (alive && !code && variant->request.mode.has_avx512 && !variant->avoids_avx512)
        variant->avoids_avx512 = true;
    else if (alive)
        install(variant, code, size);
    translations->pending = NULL;
    free(code);
}

static bool is_settled(const struct eu_variant *variant)
{
    return variant->code || variant->refused;
}

/* Takes the next step towards having the code. Gives NULL if memory runs out. */
static struct eu_variant *advance(const struct eu_launch *launch,
                                  struct translation_request request, bool translate,
                                  int milliseconds)
{
    struct translations *translations = &launch->kernels->translations;
    const struct flow *flow = &launch->kernel->flow;
    struct translator *translator = find_translator(translations);
    struct eu_variant *variant = find_variant(launch->kernel, request);
    if (!variant)
        variant = add_variant(launch->kernel, request);
    if (!translator || !variant)
        return NULL;

    if (!variant->searched)
        search_disk(translator, variant, flow);
    if (translate && !is_settled(variant) && translations->pending)
        collect(translations, milliseconds);
    for (int i = 0; i < ATTEMPTS && translate && !is_settled(variant) && !translations->pending;
         i++) {
        request_translation(translations, variant, flow);
        if (translations->pending)
            collect(translations, milliseconds);
    }
    return variant;
}

bool translations_begin(struct eu_launch *launch)
{
    struct translations *translations = &launch->kernels->translations;
    if (launch->dispatch.statistics)
        return true;
    launch->earlier_heat = launch->kernel->heat;
    launch->runs_groups = request_runs_groups(launch);
    launch->runs_phases = request_runs_phases(launch);
    if (translations->tier != TIER_TRANSLATE) {
        launch->variant =
            launch->kernel->variants ? find_variant(launch->kernel, request_for(launch)) : NULL;
        return true;
    }
    pthread_mutex_lock(&translations->lock);
    launch->variant = advance(launch, request_for(launch), true, -1);
    pthread_mutex_unlock(&translations->lock);
    return translations_code(launch);
}

static uint32_t checked_sends(const struct eu_launch *launch)
{
    return launch->kernel->flow.site_count - (launch->scratch ? launch->kernel->spills : 0);
}

static bool goes_by_heat(const struct eu_launch *launch)
{
    return launch->kernels->translations.tier == TIER_BY_HEAT && !launch->dispatch.statistics &&
           checked_sends(launch) <= MOST_CHECKED_SENDS;
}

static uint64_t translation_cost(const struct eu_launch *launch)
{
    return TRANSLATION_COST +
           (uint64_t)COST_PER_INSTRUCTION * launch->kernel->flow.instruction_count +
           (uint64_t)COST_PER_SEND * checked_sends(launch);
}

void translations_consider(struct eu_launch *launch, uint64_t expected, bool patient)
{
    struct translations *translations = &launch->kernels->translations;
    struct eu_variant *variant = launch->variant;
    uint64_t cost = launch->kernel->heat + expected + FUTURE_FACTOR * launch->earlier_heat;
    bool translate = cost >= translation_cost(launch);

    if (!goes_by_heat(launch) || cost < SEARCH_COST ||
        (variant && (is_settled(variant) || !translate)))
        return;
    /* While one worker waits for the translator, the others interpret. */
    if (pthread_mutex_trylock(&translations->lock))
        return;
    launch->variant = variant =
        advance(launch, request_for(launch), translate, patient ? PATIENCE_MILLISECONDS : 0);
    /* The heat is spent, so launches in other shapes have to earn translations of their own. */
    if (variant && is_settled(variant))
        launch->kernel->heat = 0;
    pthread_mutex_unlock(&translations->lock);
}

translated_kernel *translations_take_over(const struct eu_launch *launch, uint32_t resume,
                                          uint64_t spent)
{
    struct translations *translations = &launch->kernels->translations;
    if (!goes_by_heat(launch) || spent < SEARCH_COST || pthread_mutex_trylock(&translations->lock))
        return NULL;

    /* Each loop needs code of its own, and each has to have been paid for. */
    uint64_t cost = translation_cost(launch), paid = cost;
    for (const struct eu_variant *other = launch->kernel->variants; other; other = other->next)
        paid += other->request.takes_over_at && other->code ? cost : 0;
    struct translation_request request = request_for(launch);
    memset(request.patterns, 0, sizeof request.patterns);
    request.takes_over_at = resume;
    request.runs_groups = request.may_go_by_rows = request.runs_phases = false;

    struct eu_variant *variant = advance(launch, request, spent >= paid, PATIENCE_MILLISECONDS);
    pthread_mutex_unlock(&translations->lock);
    return variant ? variant->code : NULL;
}
