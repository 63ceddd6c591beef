/* Reorders chains of one associative integer operation, so that their uniform operands are combined
 * once per thread, and those that a loop does not change can leave it. Needs use counts. */
#include "compiler/backend/ssa/linear.h"

#define MAX_OPERANDS 16

struct chain {
    const struct ir_instruction *root;
    bool *absorbed;
    struct ir_operand operands[MAX_OPERANDS];
    unsigned ranks[MAX_OPERANDS];
    unsigned count, unvisited;
};

static void collect(struct chain *chain, struct ir_operand operand)
{
    const struct ir_instruction *root = chain->root;
    const struct ir_instruction *link = ir_match(root, operand, root->opcode);
    if (link && link->use_count == 1 && link->block == root->block && !link->uniform &&
        chain->count + chain->unvisited < MAX_OPERANDS) {
        chain->absorbed[link->number] = true;
        chain->unvisited++;
        IR_FOR_SOURCES (source, link)
            collect(chain, operand.negate ? ir_negate(*source) : *source);
        return;
    }
    unsigned rank = 2 * linear_level(operand, root->block) + !ir_is_uniform(operand), at;
    for (at = chain->count++; at && chain->ranks[at - 1] > rank; at--) {
        chain->operands[at] = chain->operands[at - 1];
        chain->ranks[at] = chain->ranks[at - 1];
    }
    chain->operands[at] = operand;
    chain->ranks[at] = rank;
    chain->unvisited--;
}

/* The uniform operands come first, unless they can leave the loop with the others outside it. */
static void regroup(struct ir_function *function, struct ir_instruction *root, bool *absorbed)
{
    struct chain chain = {.root = root, .absorbed = absorbed, .unvisited = 2};
    collect(&chain, root->sources[0]);
    collect(&chain, root->sources[1]);
    unsigned innermost = 2 * ir_loop_depth(root->block), uniform = 0, invariant = 0;
    for (unsigned i = 0; i < chain.count; i++) {
        uniform += ir_is_uniform(chain.operands[i]);
        invariant += chain.ranks[i] < innermost;
    }
    if (chain.count < 3 || (uniform < 2 && invariant < 2))
        return;
    struct ir_builder builder = ir_ahead_of(function, root);
    struct ir_operand sums[2];
    bool started[2] = {false, false};
    for (unsigned i = 0; i < chain.count; i++) {
        struct ir_operand operand = chain.operands[i];
        bool apart = chain.ranks[i] == innermost && started[0] && !ir_is_uniform(sums[0]);
        if (!apart && started[1]) {
            sums[0] = ir_binary(&builder, root->opcode, sums[0], sums[1]);
            started[1] = false;
        }
        sums[apart] =
            started[apart] ? ir_binary(&builder, root->opcode, sums[apart], operand) : operand;
        started[apart] = true;
    }
    ir_become(function, root,
              started[1] ? ir_binary(&builder, root->opcode, sums[0], sums[1]) : sums[0]);
}

void ir_regroup(struct ir_function *function)
{
    bool *absorbed = ALLOCATE(function->context, bool, function->value_count);
    IR_FOR_BLOCKS (block, function) {
        for (struct ir_instruction *root = block->last, *previous; root; root = previous) {
            previous = root->previous;
            if (root->type == IR_U32 && !root->uniform && !root->saturate &&
                !absorbed[root->number] && (root->opcode == IR_ADD || root->opcode == IR_XOR))
                regroup(function, root, absorbed);
        }
    }
}
