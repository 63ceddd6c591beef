/*
 * The kernel as the translator walks it. Each reachable block is a node, and so is each place at
 * which a thread resumes after a pause. The graph shows a pause as an ordinary edge; in host code
 * it is a return and a new call, across which registers live in memory.
 */
#pragma once

#include <llvm-c/Core.h>

#include "sim/eu/translated.h"

/* A growing array. The helper's memory is freed wholesale, and running out of it ends the helper.
 */
#define LIST(type)      \
    struct {            \
        type *items;    \
        unsigned count; \
    }
#define APPEND(list, item)                                                       \
    ((list).items = list_grow((list).items, (list).count, sizeof *(list).items), \
     (list).items[(list).count++] = (item))
#define FOR_EACH(item, list) \
    for (__typeof__((list).items) item = (list).items; item < (list).items + (list).count; item++)
void *list_grow(void *items, unsigned count, size_t size);
void *allocate(size_t count, size_t size); /* zeroed */
void free_allocations(void);

struct edge {
    struct node *from;
    LLVMBasicBlockRef block; /* that holds the jump */
};

struct node {
    const struct flow_block *block; /* NULL for the entry and for a resumption */
    struct node *resumption;        /* where the block's pause goes on, if it has one */
    bool resumes;
    LIST(struct node *) successors;
    LIST(struct node *) predecessors;
    unsigned
        order; /* from 1, each node before those it leads to, but for loops; 0 if unreachable */
    struct node *dominator;

    /* A bit per join: where channels may wait on arrival, after it, and all the way from the
     * dominator. */
    uint64_t *may_wait, *still_waiting, *waiting_on_the_way;
    /* A bit per dword of the registers: written here, and on the ways here from the dominator. */
    uint64_t *writes, *writes_on_the_way;
    bool pauses_on_the_way;

    LLVMBasicBlockRef head,
        tail;                /* values at the node's end are made before the tail's terminator */
    LIST(struct edge) edges; /* into it */
    struct history *history;
};

struct graph {
    const struct flow *flow;
    struct translation_request request;
    struct node *entry, *nodes; /* the latter by block */
    LIST(struct node *) order;
    unsigned words, join_words; /* in a set of dwords, and in one of joins */
    uint64_t *ever_written;     /* such a set */
    bool general_in_memory;     /* they are addressed in ways that the code does not show */
};

void graph_build(struct graph *graph, const struct flow *flow, struct translation_request request);

/* Whether a set has any of the dwords of these bytes. */
bool graph_touches(const uint64_t *set, uint32_t offset, unsigned size);

/* A send's descriptor; for one in a0, only the lengths, as the code that sets a0 suggests them. */
bool graph_descriptor(const struct flow *flow, uint32_t send, uint32_t *descriptor);
