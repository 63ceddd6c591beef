/* A libFuzzer target: any bytes are decoded, checked, named, cut into blocks and lifted. */
#include <stdlib.h>
#include <string.h>

#include "gen9/compaction.h"
#include "sim/eu/lift/lift.h"
#include "sim/eu/registers.h"
#include "sim/isa/forms.h"
#include "sim/isa/rules.h"

static void ignore(void *context, const char *form)
{
}

/* The tiers trust that no operation reaches outside the registers. */
static void check_bounds(const struct ir *ir)
{
    for (const struct ir_operation *operation = ir->operations;
         operation < ir->operations + ir->count; operation++) {
        if (operation->code != IR_READ && operation->code != IR_WRITE)
            continue;
        uint32_t end =
            operation->region.offset + ir_region_span(&operation->region, operation->lanes);
        if (operation->a ? end > EU_MAX_OPERAND_BYTES : end > sizeof(struct eu_registers))
            abort();
    }
}

static void check_compaction(const uint8_t *bytes)
{
    struct gen_instruction native;
    uint64_t compact;
    memcpy(&compact, bytes, sizeof compact);
    native = gen_expand(compact);
    /* An immediate hides src1's subregister, by which some table entries are found. */
    if (!gen_compact(&native, &compact) && !gen_has_immediate(&native))
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static struct ir ir;
    struct flow flow;
    if (size >= GEN_COMPACT_BYTES)
        check_compaction(bytes);
    bool built = !flow_of_code(&flow, bytes, size);
    for (const struct flow_block *block = flow.blocks;
         built && block < flow.blocks + flow.block_count; block++) {
        for (uint32_t i = block->first; block->reachable && i < block->first + block->count; i++) {
            lift_instruction(&ir, &flow, block, i, (struct lift_mode){true, true, true, i % 33},
                             NULL);
            check_bounds(&ir);
            if (!flow.instructions[i].error) {
                isa_check(&flow.instructions[i].isa, (struct isa_target){true, true});
                isa_forms(&flow.instructions[i].isa, ignore, NULL);
            }
        }
    }
    flow_release(&flow);
    return 0;
}
