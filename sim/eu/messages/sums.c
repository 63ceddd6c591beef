/*
 * A histogram spends its time in locked instructions, and in taking cache lines from the other host
 * threads. Nobody sees when an unanswered addition is made, so a worker adds them up by address,
 * and settles before any other message, at each poll, and when it leaves the launch.
 *
 * Loads and stores inside a window are no messages to the data port. So additions are held back
 * only where no other kind of send has a window.
 */
#include "sim/eu/messages/port.h"

enum {
    MOST_SITES = 256 /* that are worth searching each time a window moves */
};

void eu_settle_sums(struct eu_worker *worker)
{
    for (struct eu_sums *sums = &worker->sums; sums->count;) {
        struct eu_sum *sum = &sums->slots[sums->taken[--sums->count]];
        __atomic_fetch_add(sum->host, sum->amount, __ATOMIC_SEQ_CST);
        *sum = (struct eu_sum){0};
    }
}

static bool reaches(const struct eu_window *window, const struct eu_view *other)
{
    for (const struct eu_view *view = window->views; view < window->views + EU_VIEWS && view->size;
         view++)
        if ((uintptr_t)view->host - (uintptr_t)other->host < other->size ||
            (uintptr_t)other->host - (uintptr_t)view->host < view->size)
            return true;
    return false;
}

static bool is_apart(const struct eu_worker *worker, struct eu_window *window)
{
    if (window->apart_after == worker->window_moves)
        return window->is_apart;
    window->apart_after = worker->window_moves;
    window->is_apart = true;
    for (uint32_t site = 0; site < worker->flow->site_count; site++)
        window->is_apart &= port_may_hold_back(&worker->windows[site].access) ||
                            !reaches(&worker->windows[site], window->views);
    return window->is_apart;
}

/* False if another surface has taken the slot. */
static bool hold_back(struct eu_sums *sums, uint32_t *host, uint32_t amount)
{
    unsigned slot = (uintptr_t)host / sizeof *host % EU_KEPT_SUMS;
    struct eu_sum *sum = &sums->slots[slot];
    if (!sum->host) {
        sums->taken[sums->count++] = slot;
        sum->host = host;
    }
    if (sum->host == host)
        sum->amount += amount;
    return sum->host == host;
}

uint32_t port_hold_back(struct port_message *message, uint32_t channels, const uint64_t *addresses)
{
    struct eu_worker *worker = message->thread->worker;
    const struct eu_view view = message->window->views[0];
    /* Over more bins than there are slots, few additions would meet. */
    if (!port_may_hold_back(&message->access) || view.size > sizeof(uint32_t) * EU_KEPT_SUMS ||
        !worker->dispatch->whole_surfaces || worker->flow->site_count > MOST_SITES ||
        !is_apart(worker, message->window))
        return channels;

    /* Each of these operations adds a multiple of its operand, and a constant. */
    const uint32_t constant = eu_atomic_result(message->access.operation, 4, 0, 0, 0),
                   factor = eu_atomic_result(message->access.operation, 4, 0, 1, 0) - constant;
    const uint8_t *operands = port_data(message);
    uint32_t left = 0;
    for (; channels; channels &= channels - 1) {
        unsigned channel = __builtin_ctz(channels);
        uint8_t *host = port_within_view(&view, addresses[channel], 4);
        uint32_t amount = factor * (uint32_t)port_slot(operands, 4, channel) + constant;
        if (!host || !hold_back(&worker->sums, (uint32_t *)host, amount))
            left |= channels & -channels;
    }
    return left;
}
