/* The address space of the in-process GPU: a tree of mappings, with the scratch page between them.
 */
#include "sim/host/space.h"

#include <errno.h>
#include <pthread.h>
#include <search.h>
#include <stdlib.h>

struct mapping {
    struct span span;
    unsigned holders;
    const struct space_view *last_holder; /* spares that view a search of its list */
};

struct sim_space {
    pthread_mutex_t lock; /* guards the tree, the mappings and the lists of all views */
    pthread_cond_t released;
    void *tree;
};

/* Mappings that overlap are equal. */
static int compare_mappings(const void *left, const void *right)
{
    const struct span *a = left, *b = right;
    return (a->start >= b->start + b->size) - (b->start >= a->start + a->size);
}

static struct mapping *find(struct sim_space *space, uint64_t address)
{
    struct mapping key = {.span = {.start = address, .size = 1}};
    struct mapping **found = tfind(&key, &space->tree, compare_mappings);
    return found ? *found : NULL;
}

struct sim_space *sim_space_create(void)
{
    struct sim_space *space = malloc(sizeof *space);
    if (space)
        *space = (struct sim_space){PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, NULL};
    return space;
}

void sim_space_destroy(struct sim_space *space)
{
    if (space)
        tdestroy(space->tree, free);
    free(space);
}

int sim_space_map(struct sim_space *space, uint64_t address, void *host, uint64_t size,
                  unsigned flags)
{
    if ((address | (uintptr_t)host | size) % SPACE_PAGE_SIZE || !host || !size ||
        address > SPACE_ADDRESS_MASK || size - 1 > SPACE_ADDRESS_MASK - address ||
        flags & ~SIM_MAP_READ_ONLY)
        return -EINVAL;
    struct mapping *mapping = malloc(sizeof *mapping);
    if (!mapping)
        return -ENOMEM;
    *mapping = (struct mapping){.span = {address, size, host, !(flags & SIM_MAP_READ_ONLY)}};

    pthread_mutex_lock(&space->lock);
    struct mapping **found = tsearch(mapping, &space->tree, compare_mappings);
    int error = !found ? -ENOMEM : *found != mapping ? -EEXIST : 0;
    pthread_mutex_unlock(&space->lock);
    if (error)
        free(mapping);
    return error;
}

int sim_space_unmap(struct sim_space *space, uint64_t address)
{
    pthread_mutex_lock(&space->lock);
    struct mapping *mapping = address <= SPACE_ADDRESS_MASK ? find(space, address) : NULL;
    bool exists = mapping && mapping->span.start == address;
    if (exists) {
        tdelete(mapping, &space->tree, compare_mappings);
        while (mapping->holders)
            pthread_cond_wait(&space->released, &space->lock);
        free(mapping);
    }
    pthread_mutex_unlock(&space->lock);
    return exists ? 0 : -ENOENT;
}

static bool hold(struct space_view *view, struct mapping *mapping)
{
    if (mapping->last_holder == view)
        return true;
    for (size_t i = 0; mapping->holders && i < view->held_count; i++)
        if (view->held[i] == mapping)
            return true;
    if (view->held_count == view->held_room) {
        size_t room = 2 * view->held_room + 16;
        struct mapping **held = reallocarray(view->held, room, sizeof *held);
        if (!held)
            return false;
        view->held = held;
        view->held_room = room;
    }
    view->held[view->held_count++] = mapping;
    mapping->holders++;
    mapping->last_holder = view;
    return true;
}

static struct span resolve(struct address_space *base, uint64_t address, uint64_t wanted)
{
    (void)wanted;
    struct space_view *view = (struct space_view *)base;
    struct span span = span_of_scratch_page(address);
    pthread_mutex_lock(&view->space->lock);
    struct mapping *mapping = find(view->space, address);
    if (mapping)
        span = hold(view, mapping) ? mapping->span : (struct span){0};
    pthread_mutex_unlock(&view->space->lock);
    return span;
}

static void release(struct address_space *base)
{
    struct space_view *view = (struct space_view *)base;
    if (!view->held_count)
        return;
    pthread_mutex_lock(&view->space->lock);
    while (view->held_count) {
        struct mapping *mapping = view->held[--view->held_count];
        mapping->holders--;
        mapping->last_holder = NULL;
    }
    pthread_cond_broadcast(&view->space->released);
    pthread_mutex_unlock(&view->space->lock);
}

void space_view_init(struct space_view *view, struct sim_space *space)
{
    *view = (struct space_view){.base = {.resolve = resolve, .release = release}, .space = space};
}

void space_view_finish(struct space_view *view)
{
    release(&view->base);
    free(view->held);
}
