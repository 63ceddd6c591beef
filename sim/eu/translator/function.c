/* Builds the function that runs a thread: its nodes, the ways between them, and its pauses. */
#include "sim/eu/translator/emitter.h"

#include <string.h>

static void add_edge(struct emitter *emitter, struct node *to)
{
    APPEND(to->edges, ((struct edge){emitter->node, LLVMGetInsertBlock(emitter->builder)}));
}

/* The first way out of a node marks its tail. */
static void close_node(struct emitter *emitter)
{
    if (!emitter->node->tail)
        emitter->node->tail = LLVMGetInsertBlock(emitter->builder);
}

static void jump(struct emitter *emitter, struct node *to)
{
    close_node(emitter);
    add_edge(emitter, to);
    LLVMBuildBr(emitter->builder, to->head);
}

static void leave(struct emitter *emitter, enum eu_pause pause)
{
    close_node(emitter);
    store(emitter, constant32(emitter, emitter->node->resumption->order),
          thread_field(emitter, offsetof(struct eu_thread, resume)));
    if (emitter->waits)
        LLVMBuildBr(emitter->builder, emitter->waits);
    else
        LLVMBuildRet(emitter->builder, constant32(emitter, pause));
}

static LLVMValueRef is_zero(struct emitter *emitter, LLVMValueRef value)
{
    return LLVMBuildIsNull(emitter->builder, value, "");
}

/* Takes the way in a new block unless `value` is zero, and returns the block for the other way. */
static LLVMBasicBlockRef split(struct emitter *emitter, LLVMValueRef value)
{
    LLVMBasicBlockRef taken = new_block(emitter), other = new_block(emitter);
    close_node(emitter);
    LLVMBuildCondBr(emitter->builder, is_zero(emitter, value), other, taken);
    go_on_in(emitter, taken);
    return other;
}

static void fall_through(struct emitter *emitter)
{
    int32_t next = emitter->node->block->next;
    if (next != FLOW_NONE) {
        jump(emitter, &emitter->graph->nodes[next]);
    } else {
        close_node(emitter);
        LLVMBuildUnreachable(emitter->builder);
    }
}

static void emit_branch(struct emitter *emitter, LLVMValueRef taken)
{
    struct node *node = emitter->node;
    LLVMBasicBlockRef not_taken = split(emitter, taken);

    if (node->resumption) { /* a loop that may spin yields every 256 rounds */
        LLVMBasicBlockRef yield = new_block(emitter);
        LLVMValueRef counter = thread_field(emitter, offsetof(struct eu_thread, spins));
        LLVMValueRef spins =
            with_constant(emitter, LLVMAdd, load(emitter, emitter->i32, counter), 1);
        store(emitter, spins, counter);
        expect(emitter, LLVMBuildIsNotNull(emitter->builder, resize(emitter, spins, 8, false), ""),
               yield);
        LLVMBasicBlockRef usual = LLVMGetInsertBlock(emitter->builder);
        go_on_in(emitter, yield);
        leave(emitter, EU_PAUSE_YIELD);
        go_on_in(emitter, usual);
    }
    jump(emitter, &emitter->graph->nodes[node->block->jump]);
    go_on_in(emitter, not_taken);
    fall_through(emitter);
}

static void emit_return(struct emitter *emitter, LLVMValueRef offset, LLVMValueRef returns)
{
    LLVMBasicBlockRef stays = split(emitter, returns), nowhere = new_block(emitter);
    LLVMValueRef choice = LLVMBuildSwitch(emitter->builder, offset, nowhere, 0);
    FOR_EACH (site, emitter->node->successors) {
        if (!(*site)->block->return_site)
            continue;
        LLVMAddCase(
            choice,
            constant32(emitter, emitter->graph->flow->instructions[(*site)->block->first].offset),
            (*site)->head);
        add_edge(emitter, *site);
    }
    go_on_in(emitter, nowhere);
    emit_failure(emitter, EU_BAD_RETURN);
    go_on_in(emitter, stays);
    fall_through(emitter);
}

/* A report, a poll or a failure, on a side path that is taken unless `usual` holds. */
static void emit_rare(struct emitter *emitter, const struct ir_operation *operation,
                      LLVMValueRef usual, LLVMValueRef cycles)
{
    LLVMValueRef instruction = constant32(emitter, emitter->instruction);
    if (is_all_ones(usual))
        return;
    LLVMBasicBlockRef rare = new_block(emitter);
    expect(emitter, usual, rare);
    LLVMBasicBlockRef next = LLVMGetInsertBlock(emitter->builder);

    go_on_in(emitter, rare);
    if (operation->code == IR_FAIL) {
        emit_failure(emitter, operation->text);
    } else if (operation->code == IR_REPORT) {
        call_service(emitter, SERVICE(report), instruction,
                     constant32(emitter, operation->immediate), true);
        LLVMBuildBr(emitter->builder, next);
    } else {
        /* Only the loops that may spin can yield, and they do so on their way back. */
        LLVMValueRef pause = call_service(emitter, SERVICE(poll), cycles, instruction, true);
        LLVMBasicBlockRef stopped = new_block(emitter);
        LLVMBuildCondBr(emitter->builder,
                        LLVMBuildICmp(emitter->builder, LLVMIntEQ, pause,
                                      constant32(emitter, EU_PAUSE_STOPPED), ""),
                        stopped, next);
        go_on_in(emitter, stopped);
        LLVMBuildRet(emitter->builder, pause);
    }
    go_on_in(emitter, next);
}

static void set_rounding(struct emitter *emitter, LLVMValueRef control)
{
    LLVMValueRef word = constant32(emitter, eu_mxcsr(0));
    for (uint32_t bit = 1 << GEN_CR0_ROUNDING_SHIFT; bit & GEN_CR0_ROUNDING_MASK; bit *= 2) {
        LLVMValueRef clear =
            is_zero(emitter, LLVMBuildAnd(emitter->builder, control, constant32(emitter, bit), ""));
        word = choose(emitter, clear, word,
                      LLVMBuildOr(emitter->builder, word, constant32(emitter, eu_mxcsr(bit)), ""));
    }
    LLVMValueRef place = spare_bytes(emitter);
    store(emitter, word, place);
    intrinsic(emitter, "llvm.x86.sse.ldmxcsr", (LLVMTypeRef[]){NULL},
              (LLVMValueRef[]){place, NULL});
}

static void emit_effect(struct emitter *emitter, const struct ir_operation *operation,
                        LLVMValueRef *values)
{
    LLVMValueRef a = values[operation->a], b = values[operation->b];
    switch (operation->code) {
    case IR_WRITE:
        registers_write(emitter, &operation->region, b, values[operation->c], a);
        break;
    case IR_SET_ROUNDING:
        set_rounding(emitter, a);
        break;
    case IR_SEND:
        emit_send(emitter, a);
        break;
    case IR_POLL:
        emit_rare(emitter, operation, LLVMBuildIsNotNull(emitter->builder, a, ""), b);
        break;
    case IR_REPORT:
    case IR_FAIL:
        emit_rare(emitter, operation, is_zero(emitter, a ? a : constant32(emitter, 1)), NULL);
        break;
    case IR_BRANCH:
        emit_branch(emitter, a);
        break;
    case IR_RETURN:
        emit_return(emitter, a, b);
        break;
    case IR_END:
        close_node(emitter);
        LLVMBuildBr(emitter->builder, emitter->ended);
        break;
    default:
        if (operation->code == IR_WAIT && emitter->node->resumption)
            leave(emitter, EU_PAUSE_BARRIER);
        else
            fall_through(emitter);
    }
}

static void emit_block(struct emitter *emitter, const struct flow_block *block)
{
    struct ir ir;
    LLVMValueRef values[IR_MAX_OPERATIONS] = {0};
    for (emitter->instruction = block->first; emitter->instruction < block->first + block->count;
         emitter->instruction++) {
        lift_instruction(&ir, emitter->graph->flow, block, emitter->instruction,
                         emitter->graph->request.mode, emitter->node->may_wait);
        registers_note_predicate(emitter,
                                 &emitter->graph->flow->instructions[emitter->instruction].isa);
        for (unsigned i = 1; i < ir.count; i++) {
            if (ir.operations[i].code < IR_WRITE)
                values[i] = emit_operation(emitter, &ir.operations[i], values);
            else
                emit_effect(emitter, &ir.operations[i], values);
        }
    }
    /* The block ended in a failure. */
    if (!emitter->node->tail) {
        close_node(emitter);
        LLVMBuildUnreachable(emitter->builder);
    }
}

static void add_attribute(struct emitter *emitter, unsigned place, const char *name, uint64_t value)
{
    unsigned kind = LLVMGetEnumAttributeKindForName(name, strlen(name));
    LLVMAddAttributeAtIndex(emitter->function, place,
                            LLVMCreateEnumAttribute(emitter->context, kind, value));
}

static void declare_function(struct emitter *emitter)
{
    LLVMTypeRef parameters[] = {emitter->pointer, emitter->pointer};
    emitter->function = LLVMAddFunction(emitter->module, "run_thread",
                                        LLVMFunctionType(emitter->i32, parameters, 2, false));
    emitter->first = emitter->thread = emitter->seat = LLVMGetParam(emitter->function, 0);
    emitter->services = LLVMGetParam(emitter->function, 1);

    add_attribute(emitter, 1, "noalias", 0);
    add_attribute(emitter, 1, "align", _Alignof(struct eu_thread));
    add_attribute(emitter, 1, "dereferenceable", sizeof(struct eu_thread));
    add_attribute(emitter, LLVMAttributeFunctionIndex, "nounwind", 0);
    add_attribute(emitter, LLVMAttributeFunctionIndex, "noredzone", 0); /* rare calls are hidden */
    if (emitter->graph->flow->changes_rounding)
        add_attribute(emitter, LLVMAttributeFunctionIndex, "strictfp", 0);
    LLVMAddTargetDependentFunctionAttr(emitter->function, "prefer-vector-width", "512");
    LLVMAddTargetDependentFunctionAttr(emitter->function, "min-legal-vector-width", "512");
}

/* Goes to the entry, or to where the thread paused. */
static void emit_resumptions(struct emitter *emitter)
{
    struct graph *graph = emitter->graph;
    LLVMValueRef resume =
        load(emitter, emitter->i32, thread_field(emitter, offsetof(struct eu_thread, resume)));
    LLVMValueRef choice = LLVMBuildSwitch(emitter->builder, resume, graph->entry->head, 0);
    FOR_EACH (node, graph->order)
        if ((*node)->resumes)
            LLVMAddCase(choice, constant32(emitter, (*node)->order), (*node)->head);
    go_on_in(emitter, emitter->ended);
}

static LLVMValueRef begin_loop(struct emitter *emitter, LLVMValueRef first)
{
    LLVMBasicBlockRef before = LLVMGetInsertBlock(emitter->builder), head = new_block(emitter);
    LLVMBuildBr(emitter->builder, head);
    go_on_in(emitter, head);
    LLVMValueRef counter = LLVMBuildPhi(emitter->builder, LLVMTypeOf(first), "");
    LLVMAddIncoming(counter, &first, &before, 1);
    return counter;
}

/* `end` is the offset of the thread's field that `next` has to reach. */
static void end_loop(struct emitter *emitter, LLVMValueRef counter, LLVMValueRef next, size_t end)
{
    LLVMBasicBlockRef last = LLVMGetInsertBlock(emitter->builder), after = new_block(emitter);
    LLVMValueRef limit = load_shared(emitter, LLVMTypeOf(next), end);
    LLVMAddIncoming(counter, &next, &last, 1);
    LLVMBuildCondBr(emitter->builder, LLVMBuildICmp(emitter->builder, LLVMIntEQ, next, limit, ""),
                    after, LLVMGetInstructionParent(counter));
    go_on_in(emitter, after);
}

static void begin_seats(struct emitter *emitter)
{
    if (emitter->graph->request.shares_group)
        emitter->seat = begin_loop(emitter, emitter->thread);
}

static void end_seats(struct emitter *emitter)
{
    if (emitter->graph->request.shares_group)
        end_loop(emitter, emitter->seat,
                 offset_by(emitter, emitter->seat, constant32(emitter, sizeof(struct eu_thread))),
                 offsetof(struct eu_thread, threads_end));
}

/* Puts the kernel in loops over groups and threads, out of which LLVM lifts what they share. */
static void emit_group_loops(struct emitter *emitter)
{
    if (emitter->by_rows)
        begin_seats(emitter);
    emitter->group = begin_loop(
        emitter, load_constant(emitter, emitter->i32,
                               thread_field(emitter, offsetof(struct eu_thread, payload[4]))));
    if (!emitter->by_rows)
        begin_seats(emitter);
    LLVMBuildBr(emitter->builder, emitter->graph->entry->head);

    go_on_in(emitter, emitter->ended);
    if (!emitter->by_rows)
        end_seats(emitter);
    end_loop(emitter, emitter->group, with_constant(emitter, LLVMAdd, emitter->group, 1),
             offsetof(struct eu_thread, group_end));
    if (emitter->by_rows)
        end_seats(emitter);
}

/*
 * Takes a group's threads in turn, for as long as all of them reach a barrier. Gives what to
 * return: EU_PAUSE_BARRIER if only some did.
 */
static LLVMValueRef emit_phases(struct emitter *emitter)
{
    LLVMBuilderRef builder = emitter->builder;
    LLVMBasicBlockRef phase = new_block(emitter), next = new_block(emitter),
                      over = new_block(emitter);
    LLVMBuildBr(builder, phase);
    go_on_in(emitter, phase);
    begin_seats(emitter);
    emitter->thread = emitter->seat;
    /* A bit for each kind of pause that the phase has seen. */
    LLVMValueRef before = LLVMBuildPhi(builder, emitter->i32, "");
    emit_resumptions(emitter);
    LLVMBuildBr(builder, next);
    go_on_in(emitter, emitter->waits = new_block(emitter));
    LLVMBuildBr(builder, next);

    go_on_in(emitter, next);
    LLVMValueRef pause = LLVMBuildPhi(builder, emitter->i32, ""),
                 all_wait = constant32(emitter, 1 << EU_PAUSE_BARRIER),
                 all_ended = constant32(emitter, 1 << EU_PAUSE_ENDED);
    LLVMAddIncoming(pause, (LLVMValueRef[]){all_ended, all_wait},
                    (LLVMBasicBlockRef[]){emitter->ended, emitter->waits}, 2);
    LLVMValueRef seen = LLVMBuildOr(builder, before, pause, "");
    LLVMAddIncoming(before, (LLVMValueRef[]){constant32(emitter, 0), seen},
                    (LLVMBasicBlockRef[]){phase, next}, 2);
    end_seats(emitter);
    LLVMBuildCondBr(builder, LLVMBuildICmp(builder, LLVMIntEQ, seen, all_wait, ""), phase, over);

    go_on_in(emitter, over);
    return choose(emitter, LLVMBuildICmp(builder, LLVMIntEQ, seen, all_ended, ""),
                  constant32(emitter, EU_PAUSE_ENDED), constant32(emitter, EU_PAUSE_BARRIER));
}

static void emit_frame(struct emitter *emitter)
{
    go_on_in(emitter, new_block(emitter));
    FOR_EACH (node, emitter->graph->order)
        (*node)->head = new_block(emitter);
    emitter->ended = new_block(emitter);
    emitter->faulted = new_block(emitter);

    LLVMValueRef result = constant32(emitter, EU_PAUSE_ENDED);
    if (emitter->graph->request.runs_groups)
        emit_group_loops(emitter);
    else if (emitter->graph->request.runs_phases)
        result = emit_phases(emitter);
    else
        emit_resumptions(emitter);
    LLVMBuildRet(emitter->builder, result);
    go_on_in(emitter, emitter->faulted);
    LLVMBuildRet(emitter->builder, constant32(emitter, EU_PAUSE_FAULTED));
}

static struct emitter emit_function(LLVMContextRef context, struct graph *graph, bool by_rows)
{
    struct emitter emitter = {
        .graph = graph,
        .context = context,
        .module = LLVMModuleCreateWithNameInContext("kernel", context),
        .builder = LLVMCreateBuilderInContext(context),
        .by_rows = by_rows,
        .i32 = LLVMInt32TypeInContext(context),
        .i64 = LLVMInt64TypeInContext(context),
        .pointer = LLVMPointerTypeInContext(context, 0),
    };
    declare_function(&emitter);
    emit_frame(&emitter);
    FOR_EACH (node, graph->order) {
        emitter.node = *node;
        go_on_in(&emitter, emitter.node->head);
        if (emitter.node == graph->entry)
            registers_begin(&emitter);
        if (emitter.node->block)
            emit_block(&emitter, emitter.node->block);
        else
            jump(&emitter, emitter.node->successors.items[0]);
    }
    registers_finish(&emitter);
    LLVMDisposeBuilder(emitter.builder);
    return emitter;
}

/*
 * Tiles are a poor order for the host's caches if all that they do is to follow rows, as a filter
 * does. Only the finished code shows whether that is so.
 */
LLVMModuleRef emit_module(LLVMContextRef context, struct graph *graph)
{
    struct emitter emitter = emit_function(context, graph, graph->request.may_go_by_rows);
    if (!emitter.by_rows || !emitter.crosses_rows)
        return emitter.module;
    LLVMDisposeModule(emitter.module);
    graph_build(graph, graph->flow, graph->request);
    return emit_function(context, graph, false).module;
}
