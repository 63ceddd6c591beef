/*
 * A cause that neither its engine nor its bank masks is latched in the bank's identity register.
 * The master register sums up those that are also enabled, and a message goes out only when that
 * sum, gated by the master bit, rises: a handler that leaves a cause standing hears no more.
 */
#include "sim/pci/interrupts.h"

#include "sim/pci/gpu.h"

/* The display, miscellaneous and power banks have the same shape, and stay silent. */
#define BANKS_START 0x44300u
#define BANKS_END 0x44500u
#define BANK_SIZE 16u
#define SOUTH_IDENTITY 0xc4008u
#define HALF_BANK 0xffffu

void interrupts_reset(struct gpu *gpu)
{
    gpu->interrupt_asserted = false;
    for (unsigned bank = 0; bank < GEN9_INTERRUPT_BANKS; bank++)
        STORED(gpu, GEN9_INTERRUPT_MASK(bank)) = ~0u;
}

void interrupts_raise(struct engine *engine, uint32_t causes)
{
    struct gpu *gpu = engine->gpu;
    unsigned bank = engine->kind->interrupt_bank;
    causes = (causes & ~ENGINE_STORED(engine, INTERRUPT_MASK)) << engine->kind->interrupt_shift;
    STORED(gpu, GEN9_INTERRUPT_IDENTITY(bank)) |= causes & ~STORED(gpu, GEN9_INTERRUPT_MASK(bank));
    interrupts_update(gpu);
}

bool interrupts_is_identity(uint32_t offset)
{
    return offset == SOUTH_IDENTITY || (offset >= BANKS_START && offset < BANKS_END &&
                                        (offset - GEN9_INTERRUPT_IDENTITY(0)) % BANK_SIZE == 0);
}

void interrupts_update(struct gpu *gpu)
{
    uint32_t pending = 0;
    for (unsigned bank = 0; bank < GEN9_INTERRUPT_BANKS; bank++) {
        uint32_t causes =
            STORED(gpu, GEN9_INTERRUPT_IDENTITY(bank)) & STORED(gpu, GEN9_INTERRUPT_ENABLE(bank));
        pending |= ((causes & HALF_BANK ? 1 : 0) | (causes & ~HALF_BANK ? 2 : 0)) << 2 * bank;
    }
    uint32_t enabled = STORED(gpu, GEN9_MASTER_INTERRUPT) & GEN9_MASTER_ENABLE;
    STORED(gpu, GEN9_MASTER_INTERRUPT) = enabled | pending;

    bool asserted = enabled && pending;
    uint64_t address;
    uint32_t data;
    if (asserted && !gpu->interrupt_asserted &&
        config_interrupt_message(&gpu->config, &address, &data))
        gpu->options.send_interrupt(gpu->options.owner, address, data);
    gpu->interrupt_asserted = asserted;
}
