/*
 * Turns selects back into a branch where that can skip the work that only one side needs. The back
 * end's `sink` then moves the work there.
 *
 * A forward sweep finds values that are plainly uniform. A backward sweep over each block gathers
 * the selects on one condition that could all stand where the last one does, and gives each side of
 * such a choice the instructions that nothing else uses. A loop of one block just before it may go
 * to a side too.
 */
#include "compiler/llvm/attributes.h"
#include "compiler/llvm/builder.h"
#include "compiler/llvm/collections.h"
#include "compiler/llvm/values.h"
#include "compiler/lower/passes.h"

/* In instructions per lane. A uniform branch costs about one and often skips. A divergent one
 * costs three, and skips only if all the lanes agree. */
#define WORTH_UNIFORM_BRANCH 3
#define WORTH_DIVERGENT_BRANCH 64
#define READ_COST 8
#define MATH_COST 2

struct side {
    unsigned cost;
    LLVMValueRef loop_entry, loop_end; /* the jumps, if it has a loop */
    unsigned exit_edge;
};

struct choice {
    struct value_list selects; /* the last one first */
    unsigned position;         /* of the last one */
    struct side sides[2];
};

struct note {
    unsigned position;
    bool uniform;
    struct side *side;     /* the only one that needs it, if any */
    struct choice *choice; /* of a select that is on no side itself */
    struct choice *open;   /* of a condition: the choice that earlier selects may join */
};

struct guards {
    const struct ir *ir;
    struct value_list code;
    struct note *notes; /* one for each of those */
    struct value_map note_map;
    struct choice *choices;
    size_t choice_count;
};

static struct note *note_of(const struct guards *pass, LLVMValueRef value)
{
    return value_map_get(&pass->note_map, value);
}

static bool is_invariant_read(const struct ir *ir, LLVMValueRef instruction)
{
    return LLVMIsALoadInst(instruction)
               ? LLVMGetMetadata(instruction, ir_metadata_kind(ir, "invariant.load")) != NULL
               : ir_calls(instruction, "__gen_sample");
}

static bool is_pure(LLVMValueRef instruction)
{
    LLVMValueRef callee = ir_callee(instruction);
    if (callee)
        return ir_has_attribute(callee, "speculatable");
    LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    return LLVMIsABinaryOperator(instruction) || LLVMIsACastInst(instruction) ||
           LLVMIsACmpInst(instruction) || opcode == LLVMSelect || opcode == LLVMFNeg ||
           opcode == LLVMFreeze || opcode == LLVMExtractElement;
}

static bool is_uniform(const struct guards *pass, LLVMValueRef instruction)
{
    if (!is_pure(instruction) && !LLVMIsALoadInst(instruction))
        return false;
    for (int i = 0; i < LLVMGetNumOperands(instruction); i++) {
        LLVMValueRef operand = LLVMGetOperand(instruction, i);
        const struct note *note = LLVMIsAInstruction(operand) ? note_of(pass, operand) : NULL;
        if (LLVMIsAInstruction(operand) && !(note && note->uniform))
            return false;
    }
    return LLVMIsALoadInst(instruction) ? ir_space_of(LLVMGetOperand(instruction, 0)) != IR_PRIVATE
                                        : !ir_calls(instruction, "__gen_local_id") &&
                                              !ir_calls(instruction, "__gen_lane_id");
}

static unsigned cost_of(const struct ir *ir, LLVMValueRef instruction)
{
    switch (LLVMGetInstructionOpcode(instruction)) {
    case LLVMBitCast:
    case LLVMTrunc:
    case LLVMZExt:
    case LLVMSExt:
    case LLVMIntToPtr:
    case LLVMFNeg:
    case LLVMFreeze:
    case LLVMExtractElement:
        return 0;
    case LLVMFDiv:
        return 2 * MATH_COST;
    default:
        return is_invariant_read(ir, instruction) ? READ_COST
               : LLVMIsACallInst(instruction) && !LLVMGetIntrinsicID(ir_callee(instruction))
                   ? MATH_COST
                   : !ir_calls(instruction, "llvm.fabs");
    }
}

static bool can_move(const struct ir *ir, LLVMValueRef instruction)
{
    return is_pure(instruction) || is_invariant_read(ir, instruction);
}

/* Whether all the uses outside `ignored` are in `block` and on one side, which is `*common`. */
static bool find_side(const struct guards *pass, LLVMValueRef instruction, LLVMBasicBlockRef block,
                      LLVMBasicBlockRef ignored, struct side **common)
{
    for (LLVMUseRef use = LLVMGetFirstUse(instruction); use; use = LLVMGetNextUse(use)) {
        LLVMValueRef user = LLVMGetUser(use);
        if (LLVMGetInstructionParent(user) == ignored)
            continue;
        const struct note *note = note_of(pass, user);
        struct side *side = note->side;
        if (note->choice && use != LLVMGetOperandUse(user, 0))
            side = &note->choice->sides[use == LLVMGetOperandUse(user, 2)];
        if (!side || (*common && side != *common) || LLVMGetInstructionParent(user) != block)
            return false;
        *common = side;
    }
    return true;
}

/* The one jump to `block` from elsewhere, or null. */
static LLVMValueRef only_entry(LLVMBasicBlockRef block)
{
    LLVMValueRef entry = NULL;
    for (LLVMUseRef use = LLVMGetFirstUse(LLVMBasicBlockAsValue(block)); use;
         use = LLVMGetNextUse(use)) {
        if (LLVMGetInstructionParent(LLVMGetUser(use)) == block)
            continue;
        if (entry)
            return NULL;
        entry = LLVMGetUser(use);
    }
    return entry;
}

static void offer_loop(const struct guards *pass, LLVMValueRef jump)
{
    LLVMBasicBlockRef loop = LLVMGetInstructionParent(jump);
    unsigned exit_edge = LLVMGetSuccessor(jump, 0) == loop;
    if (!LLVMIsConditional(jump) || LLVMGetSuccessor(jump, !exit_edge) != loop)
        return;
    LLVMBasicBlockRef after = LLVMGetSuccessor(jump, exit_edge);
    LLVMValueRef entry = only_entry(loop);
    if (!entry || LLVMGetNumSuccessors(entry) != 1 || only_entry(after) != jump ||
        LLVMIsAPHINode(LLVMGetFirstInstruction(after)))
        return;
    struct side *side = NULL;
    for (LLVMValueRef at = LLVMGetFirstInstruction(loop); at != jump;
         at = LLVMGetNextInstruction(at)) {
        if ((!LLVMIsAPHINode(at) && !can_move(pass->ir, at)) ||
            !find_side(pass, at, after, loop, &side))
            return;
    }
    if (side)
        *side = (struct side){WORTH_DIVERGENT_BRANCH, entry, jump, exit_edge};
}

static bool can_join(const struct guards *pass, LLVMValueRef select, const struct choice *choice)
{
    LLVMBasicBlockRef block = LLVMGetInstructionParent(select);
    if (!choice || LLVMGetInstructionParent(choice->selects.at[0]) != block)
        return false;
    for (LLVMUseRef use = LLVMGetFirstUse(select); use; use = LLVMGetNextUse(use)) {
        LLVMValueRef user = LLVMGetUser(use);
        const struct note *note = note_of(pass, user);
        if (LLVMGetInstructionParent(user) == block && !LLVMIsAPHINode(user) &&
            (note->choice ? note->choice->position : note->position) <= choice->position)
            return false;
    }
    return true;
}

static void add_select(struct guards *pass, LLVMValueRef select)
{
    struct note *note = note_of(pass, select),
                *condition = note_of(pass, LLVMGetOperand(select, 0));
    if (!condition || LLVMTypeOf(select) == LLVMTypeOf(LLVMGetOperand(select, 0)))
        return;
    if (!can_join(pass, select, condition->open)) {
        condition->open = &pass->choices[pass->choice_count++];
        *condition->open = (struct choice){.position = note->position};
    }
    note->choice = condition->open;
    value_list_add(&note->choice->selects, select);
}

/* A vector is built just before its use, so that it does not stand between its elements. */
static void delay_insertion(struct guards *pass, LLVMValueRef insertion)
{
    LLVMUseRef use = LLVMGetFirstUse(insertion);
    if (!use || LLVMGetNextUse(use) ||
        LLVMGetInstructionParent(LLVMGetUser(use)) != LLVMGetInstructionParent(insertion) ||
        LLVMIsAPHINode(LLVMGetUser(use)))
        return;
    LLVMInstructionRemoveFromParent(insertion);
    ir_before(pass->ir, LLVMGetUser(use));
    LLVMInsertIntoBuilder(pass->ir->builder, insertion);
    note_of(pass, insertion)->position = note_of(pass, LLVMGetUser(use))->position;
}

static void visit(struct guards *pass, LLVMValueRef instruction)
{
    struct note *note = note_of(pass, instruction);
    struct side *side = NULL;
    if (can_move(pass->ir, instruction) &&
        find_side(pass, instruction, LLVMGetInstructionParent(instruction), NULL, &side))
        note->side = side;
    if (note->uniform)
        return;
    if (note->side)
        note->side->cost += cost_of(pass->ir, instruction);
    else if (LLVMIsASelectInst(instruction))
        add_select(pass, instruction);
    else if (LLVMIsAInsertElementInst(instruction))
        delay_insertion(pass, instruction);
    else if (LLVMIsABranchInst(instruction))
        offer_loop(pass, instruction);
}

/* Takes the side's loop from its place and has it lead to `arm`, which gets the work that follows
 * from it. Returns the block that now enters the loop. */
static LLVMBasicBlockRef move_loop(const struct guards *pass, const struct choice *choice,
                                   const struct side *side, LLVMBasicBlockRef arm)
{
    const struct ir *ir = pass->ir;
    ir_split_before(ir, side->loop_entry);
    LLVMBuildBr(ir->builder, LLVMGetSuccessor(side->loop_end, side->exit_edge));
    LLVMSetSuccessor(side->loop_end, side->exit_edge, arm);
    ir_before_end(ir, arm);
    for (unsigned i = note_of(pass, side->loop_end)->position; i < choice->position; i++) {
        if (pass->notes[i].side != side)
            continue;
        LLVMInstructionRemoveFromParent(pass->code.at[i]);
        LLVMInsertIntoBuilder(ir->builder, pass->code.at[i]);
    }
    return LLVMGetInstructionParent(side->loop_entry);
}

static void branch(const struct guards *pass, const struct choice *choice)
{
    const struct ir *ir = pass->ir;
    LLVMValueRef last = choice->selects.at[0];
    ir_split_before(ir, last);
    LLVMBasicBlockRef head = LLVMGetInsertBlock(ir->builder), join = LLVMGetInstructionParent(last);
    LLVMBasicBlockRef sources[2] = {head, head};
    LLVMValueRef jump = LLVMBuildCondBr(ir->builder, LLVMGetOperand(last, 0), join, join);
    for (unsigned i = 0; i < 2; i++) {
        const struct side *side = &choice->sides[i];
        if (!side->cost)
            continue;
        sources[i] = ir_block_before(ir, last);
        LLVMPositionBuilderAtEnd(ir->builder, sources[i]);
        LLVMBuildBr(ir->builder, join);
        LLVMSetSuccessor(jump, i,
                         side->loop_entry ? move_loop(pass, choice, side, sources[i]) : sources[i]);
    }
    for (size_t i = 0; i < choice->selects.count; i++) {
        LLVMValueRef select = choice->selects.at[i];
        ir_before(ir, LLVMGetFirstInstruction(join));
        LLVMValueRef phi = LLVMBuildPhi(ir->builder, LLVMTypeOf(select), "");
        for (unsigned side = 0; side < 2; side++)
            ir_add_incoming(phi, LLVMGetOperand(select, 1 + side), sources[side]);
        ir_replace(select, phi);
    }
}

static bool is_worth_branching(const struct guards *pass, const struct choice *choice)
{
    const struct side *sides = choice->sides;
    if (note_of(pass, LLVMGetOperand(choice->selects.at[0], 0))->uniform)
        return sides[0].cost + sides[1].cost >= WORTH_UNIFORM_BRANCH;
    return sides[0].cost >= WORTH_DIVERGENT_BRANCH || sides[1].cost >= WORTH_DIVERGENT_BRANCH;
}

void lower_guards(struct kernel *kernel)
{
    struct guards pass = {.ir = &kernel->ir};
    bool selects = false;
    FOR_EACH_INSTRUCTION (instruction, kernel->function) {
        value_list_add(&pass.code, instruction);
        selects |= LLVMIsASelectInst(instruction) != NULL;
    }
    size_t count = selects ? pass.code.count : 0;
    pass.notes = resize(NULL, count, sizeof *pass.notes);
    pass.choices = resize(NULL, count, sizeof *pass.choices);
    for (size_t i = 0; i < count; i++) {
        pass.notes[i] = (struct note){.position = i, .uniform = is_uniform(&pass, pass.code.at[i])};
        value_map_set(&pass.note_map, pass.code.at[i], &pass.notes[i]);
    }
    for (size_t i = count; i--;)
        visit(&pass, pass.code.at[i]);
    /* From the top, so that each split moves only the instructions since the one before. */
    for (size_t i = pass.choice_count; i--;) {
        if (is_worth_branching(&pass, &pass.choices[i]))
            branch(&pass, &pass.choices[i]);
        free(pass.choices[i].selects.at);
    }
    free(pass.choices);
    free(pass.note_map.entries);
    free(pass.notes);
    free(pass.code.at);
}
