/* One context's window on an in-process address space. */
#pragma once

#include "sim/memory/space.h"
#include "sim/sim.h"

/* Holds each mapping that it has resolved in place, until its release. */
struct space_view {
    struct address_space base;
    struct sim_space *space;
    struct mapping **held;
    size_t held_count, held_room;
};

void space_view_init(struct space_view *view, struct sim_space *space);
void space_view_finish(struct space_view *view);
