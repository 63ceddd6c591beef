/*
 * Execlist submission (Skylake vol06). A list stays pending until the running context reaches a
 * preemption point, even if it only moves that context's tail. A list that breaks a rule whose
 * outcome the manual leaves undefined is dropped.
 */
#include "sim/pci/context.h"
#include "sim/pci/gpu.h"
#include "sim/pci/interrupts.h"
#include "sim/report/report.h"

#include <inttypes.h>

#define SOURCE "Skylake vol06, execlists"
#define STATUS_QUEUE_FULL (1u << 2)
#define STATUS_PENDING_VALID (1u << 3)
#define STATUS_CURRENT_VALID (1u << 4)
#define STATUS_FIRST_ELEMENT (1u << 14)
#define STATUS_SECOND_ELEMENT (2u << 14)

static const struct strict_rule enabled = {"execlist-enable",
                                           "enable execlists, again after each reset", SOURCE};
static const struct strict_rule one_pending = {"execlist-pending",
                                               "submit no list while another is pending", SOURCE};
static const struct strict_rule distinct = {"execlist-same-context",
                                            "a list's two contexts must differ", SOURCE};
static const struct strict_rule descriptor_form = {
    "execlist-descriptor", "a descriptor is valid, with a 48-bit PPGTT and fault-and-hang",
    "Broxton vol02c, context descriptor"};
static const struct strict_rule moved_tail = {
    "execlist-unchanged-tail", "resubmit a context with a new tail or with force-restore",
    "i915, WaIdleLiteRestore"};

static uint32_t image_of(uint64_t descriptor)
{
    return descriptor & GEN9_DESCRIPTOR_IMAGE;
}

static uint32_t id_of(uint64_t descriptor)
{
    return descriptor >> GEN9_DESCRIPTOR_ID_SHIFT;
}

/* Reserved bits go unchecked, since i915 sets Gen12's priority field in them. */
static bool is_well_formed(uint64_t descriptor)
{
    const uint32_t wanted = GEN9_DESCRIPTOR_VALID | GEN9_DESCRIPTOR_48_BIT | GEN9_DESCRIPTOR_PPGTT;
    return (descriptor & (wanted | GEN9_DESCRIPTOR_FAULT_MODE)) == wanted;
}

static const struct strict_rule *broken_rule(const struct engine *engine,
                                             const struct execlist *list)
{
    const uint64_t *each = list->descriptors;
    if (!(ENGINE_STORED(engine, MODE) & GEN9_MODE_EXECLISTS))
        return &enabled;
    if (engine->lists.pending.count)
        return &one_pending;
    if (!is_well_formed(each[0]) || !is_well_formed(each[list->count - 1]))
        return &descriptor_form;
    if (list->count == 2 &&
        (image_of(each[0]) == image_of(each[1]) || id_of(each[0]) == id_of(each[1])))
        return &distinct;
    return NULL;
}

static const struct submission *last_submission(const struct execlists *lists, uint32_t image)
{
    for (unsigned age = 1; age <= SUBMISSION_HISTORY && age <= lists->submissions; age++) {
        const struct submission *past =
            &lists->history[(lists->submissions - age) % SUBMISSION_HISTORY];
        if (past->image == image)
            return past;
    }
    return NULL;
}

/* Compares tails as submitted, since the engine may rightly have seen a new one early. */
static void check_tail(struct engine *engine, uint64_t descriptor)
{
    struct execlists *lists = &engine->lists;
    uint32_t image = image_of(descriptor);
    uint32_t tail = context_peek(engine, image, GEN9_IMAGE_RING_TAIL);
    const struct submission *last = last_submission(lists, image);

    /* A head at zero may be that of a new context, in the memory of an old one. */
    bool has_run = context_peek(engine, image, GEN9_IMAGE_RING_HEAD);
    for (unsigned i = 0; i < lists->current.count; i++)
        has_run |= image_of(lists->current.descriptors[i]) == image;
    if (last && last->tail == tail && has_run && !(descriptor & GEN9_DESCRIPTOR_FORCE_RESTORE))
        strict_report(&moved_tail, "context %#x, tail %#x", image, tail);
    lists->history[lists->submissions++ % SUBMISSION_HISTORY] = (struct submission){image, tail};
}

void execlist_write_port(struct engine *engine, uint32_t value)
{
    struct execlists *lists = &engine->lists;
    const uint32_t *port = lists->port;
    lists->port[lists->port_writes++] = value;
    if (lists->port_writes < 4)
        return;
    lists->port_writes = 0;

    struct execlist list = {
        .descriptors = {(uint64_t)port[2] << 32 | port[3], (uint64_t)port[0] << 32 | port[1]},
        .count = port[1] & GEN9_DESCRIPTOR_VALID ? 2 : 1,
    };
    const struct strict_rule *broken = broken_rule(engine, &list);
    if (broken) {
        strict_report(broken, "%s engine, list %#" PRIx64 " %#" PRIx64, engine->kind->name,
                      list.descriptors[0], list.descriptors[1]);
        return;
    }
    for (unsigned i = 0; i < list.count; i++)
        check_tail(engine, list.descriptors[i]);
    lists->pending = list;
}

static void post_status(struct engine *engine, uint32_t events, uint32_t id)
{
    uint32_t *pointers = &ENGINE_STORED(engine, STATUS_POINTERS);
    uint32_t slot = (*pointers & STATUS_POINTER_MASK) + 1;
    if (slot >= GEN9_STATUS_ENTRIES)
        slot = 0;
    *pointers = (*pointers & ~STATUS_POINTER_MASK) | slot;
    (&ENGINE_STORED(engine, STATUS_BUFFER(slot)))[0] = events;
    (&ENGINE_STORED(engine, STATUS_BUFFER(slot)))[1] = id;

    void *page = ggtt_page(&engine->gpu->ggtt, ENGINE_STORED(engine, STATUS_PAGE));
    if (page) {
        ((_Atomic uint64_t *)page)[GEN9_STATUS_PAGE_BUFFER / 2 + slot] =
            (uint64_t)id << 32 | events;
        ((_Atomic uint32_t *)page)[GEN9_STATUS_PAGE_LAST_WRITTEN] = slot;
    }
    interrupts_raise(engine, GEN9_INTERRUPT_CONTEXT_SWITCH);
}

/* The hardware compares ids alone, so a driver that shares one between contexts runs the wrong one.
 */
static bool is_lite_restore(const struct execlists *lists)
{
    uint64_t next = lists->pending.descriptors[0];
    return lists->current.count && lists->pending.count &&
           id_of(next) == id_of(lists->current.descriptors[0]) &&
           !(next & GEN9_DESCRIPTOR_FORCE_RESTORE);
}

/* Moves on to the next context, if there is one, and returns the kind of switch. */
static uint32_t choose_next(struct execlists *lists)
{
    bool was_idle = !lists->current.count;
    lists->on_second_element = !lists->pending.count;
    if (lists->pending.count) {
        lists->current = lists->pending;
        lists->pending.count = 0;
        return was_idle ? GEN9_STATUS_IDLE_TO_ACTIVE : GEN9_STATUS_PREEMPTED;
    }
    lists->current.descriptors[0] = lists->current.descriptors[1];
    return --lists->current.count ? GEN9_STATUS_ELEMENT_SWITCH : GEN9_STATUS_ACTIVE_TO_IDLE;
}

void execlist_advance(struct engine *engine, bool complete)
{
    struct execlists *lists = &engine->lists;
    uint32_t old_id = lists->current.count ? id_of(lists->current.descriptors[0]) : 0;
    bool lite = is_lite_restore(lists);
    if (lists->current.count && !lite)
        context_save(engine);

    uint32_t events = choose_next(lists);
    uint64_t next = lists->current.count ? lists->current.descriptors[0] : 0;
    ENGINE_STORED(engine, EXECLIST_CONTEXT_ID) = id_of(next);
    if (lite) {
        context_restore_lightly(engine, next & GEN9_DESCRIPTOR_FORCE_DIRECTORY_RESTORE);
        events |= GEN9_STATUS_LITE_RESTORE;
    } else if (complete) {
        events |= GEN9_STATUS_COMPLETE;
    }
    engine->needs_restore = next && !lite;
    post_status(engine, events, old_id);
}

uint32_t execlist_status(const struct engine *engine)
{
    const struct execlists *lists = &engine->lists;
    uint32_t status = lists->pending.count ? STATUS_PENDING_VALID : 0;
    if (!lists->current.count)
        return status;
    return status | STATUS_CURRENT_VALID | (lists->pending.count ? STATUS_QUEUE_FULL : 0) |
           (lists->on_second_element ? STATUS_SECOND_ELEMENT : STATUS_FIRST_ELEMENT);
}
