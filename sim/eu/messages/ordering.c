/*
 * A barrier implies no fence. In strict mode the data port remembers recent stores, and reports a
 * load that counts on one from another thread with only a barrier between them. Translated code
 * comes here too, in the kernels in which that could happen.
 */
#include "sim/eu/messages/port.h"

void port_check_order(struct port_message *message, uint64_t address)
{
    struct eu_thread *thread = message->thread;
    struct eu_worker *worker = thread->worker;
    uint64_t gpu_address = port_gpu_address(message, address);
    struct eu_store *store = &worker->stores[gpu_address / 4 % EU_KEPT_STORES];

    if (message->access.writes)
        *store = (struct eu_store){gpu_address, worker->phase, thread, thread->fences};
    else if (store->address == gpu_address && store->phase >= worker->first_phase &&
             store->phase < worker->phase && store->thread != thread &&
             store->fences == store->thread->fences)
        eu_report(thread, message->instruction, ISA_RULE_BARRIER_FENCE);
}
