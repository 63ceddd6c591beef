/*
 * What the files that build LLVM's IR share. A value of one lane is an integer, a longer one a
 * vector of integers; floats appear only within an operation.
 */
#pragma once

#include "sim/eu/translator/graph.h"

/* The start of the thread's temporaries, for whatever needs a place in memory for a moment. */
enum {
    SPARE_BYTES = 256
};

struct emitter {
    struct graph *graph;
    LLVMContextRef context;
    LLVMModuleRef module;
    LLVMBuilderRef builder;
    LLVMValueRef function, services;
    /*
     * The function is given the `first` thread. It takes a `seat`'s payload, and works in the
     * memory of `thread`, which is the seat's own if it may pause. Code that runs whole groups
     * counts `group`.
     */
    LLVMValueRef first, seat, thread, group;
    bool by_rows;      /* it takes each seat through all the groups, before the next seat */
    bool crosses_rows; /* a send may reach across the rows of a buffer */
    LLVMTypeRef i32, i64, pointer;
    LLVMBasicBlockRef faulted, ended;
    LLVMBasicBlockRef waits; /* in code that runs phases, for a thread that is at a barrier */

    struct node *node; /* being built */
    uint32_t instruction;
    unsigned predicate;        /* equal in instructions that the same flag bits govern; else 0 */
    unsigned flag_versions[2]; /* of f0 and f1 */
    LIST(struct kept_scalar) kept_scalars; /* in the thread's temporaries, across pauses */
    LIST(struct task) tasks; /* phis and stores to be completed once all nodes are built */
};

/* function.c: the module whose one function runs a thread of the kernel. */
LLVMModuleRef emit_module(LLVMContextRef context, struct graph *graph);

/* build.c: small steps. */
LLVMTypeRef lanes_type(struct emitter *emitter, unsigned bits, unsigned lanes);
unsigned lanes_of(LLVMValueRef value);
bool holds_integers(LLVMValueRef value);
unsigned element_bits(LLVMValueRef value);
LLVMValueRef constant32(struct emitter *emitter, uint32_t value);
LLVMValueRef constant_like(LLVMValueRef model, uint64_t bits);
/* The vector 0, step, 2 * step, ... */
LLVMValueRef constant_steps(LLVMTypeRef element, unsigned lanes, uint64_t step);
LLVMValueRef splat(struct emitter *emitter, LLVMValueRef scalar, unsigned lanes);
/* The scalar of which a vector is visibly a splat, else NULL. */
LLVMValueRef splat_source(LLVMValueRef vector);
LLVMValueRef lane(struct emitter *emitter, LLVMValueRef value, unsigned index);
/* Lanes of `a`, then of any `b`, by index; a negative one is of no interest. Always a vector. */
LLVMValueRef shuffle(struct emitter *emitter, LLVMValueRef a, LLVMValueRef b, const int *indices,
                     unsigned count);
/* `count` lanes from `first` on; those past the value's end are zero. */
LLVMValueRef slice(struct emitter *emitter, LLVMValueRef value, unsigned first, unsigned count);
/* Two values of one type, end to end. */
LLVMValueRef join(struct emitter *emitter, LLVMValueRef a, LLVMValueRef b);
LLVMValueRef cast(struct emitter *emitter, LLVMValueRef value, LLVMTypeRef type);
LLVMValueRef resize(struct emitter *emitter, LLVMValueRef value, unsigned bits, bool is_signed);
/* An integer operation whose second operand is a constant in every lane. */
LLVMValueRef with_constant(struct emitter *emitter, LLVMOpcode opcode, LLVMValueRef a, uint64_t b);
/* The unsigned minimum. */
LLVMValueRef least(struct emitter *emitter, LLVMValueRef a, LLVMValueRef b);
/* The unsigned difference, or zero if `b` is the greater. */
LLVMValueRef reduced(struct emitter *emitter, LLVMValueRef a, LLVMValueRef b);
/* Between a mask and a truth per lane. */
LLVMValueRef truths_of(struct emitter *emitter, LLVMValueRef mask, unsigned lanes);
LLVMValueRef mask_of(struct emitter *emitter, LLVMValueRef truths);
bool is_all_ones(LLVMValueRef value);
LLVMValueRef choose(struct emitter *emitter, LLVMValueRef truths, LLVMValueRef a, LLVMValueRef b);
/* `types` are those on which the intrinsic is overloaded, up to a NULL; `arguments` likewise. */
LLVMValueRef intrinsic(struct emitter *emitter, const char *name, LLVMTypeRef *types,
                       LLVMValueRef *arguments);

LLVMValueRef offset_by(struct emitter *emitter, LLVMValueRef pointer, LLVMValueRef bytes);
LLVMValueRef thread_field(struct emitter *emitter, size_t offset);
LLVMValueRef register_address(struct emitter *emitter, uint32_t offset);
LLVMValueRef spare_bytes(struct emitter *emitter);
LLVMValueRef load(struct emitter *emitter, LLVMTypeRef type, LLVMValueRef pointer);
/* For memory that does not change during a call of the function. */
LLVMValueRef load_constant(struct emitter *emitter, LLVMTypeRef type, LLVMValueRef pointer);
/* Such a field, if it is the same in all threads of a group. */
LLVMValueRef load_shared(struct emitter *emitter, LLVMTypeRef type, size_t field);
void store(struct emitter *emitter, LLVMValueRef value, LLVMValueRef pointer);
/* Only the lanes whose truth holds touch memory. */
LLVMValueRef load_masked(struct emitter *emitter, LLVMValueRef others, LLVMValueRef pointer,
                         LLVMValueRef truths);
void store_masked(struct emitter *emitter, LLVMValueRef value, LLVMValueRef pointer,
                  LLVMValueRef truths);
void store_past_caches(struct emitter *emitter, LLVMValueRef value, LLVMValueRef pointer,
                       unsigned alignment);

LLVMBasicBlockRef new_block(struct emitter *emitter);
void go_on_in(struct emitter *emitter, LLVMBasicBlockRef block);
/* Each goes on in a new block if the truth holds, and else branches. The second expects it to. */
void go_on_if(struct emitter *emitter, LLVMValueRef truth, LLVMBasicBlockRef otherwise);
void expect(struct emitter *emitter, LLVMValueRef usual, LLVMBasicBlockRef rare);
/* Calls a member of translated_services with the thread and two more arguments; gives 32 bits. */
LLVMValueRef call_service(struct emitter *emitter, size_t member, LLVMValueRef first,
                          LLVMValueRef second, bool rare);
#define SERVICE(name) offsetof(struct translated_services, name)
/* Ends the current block with an error. */
void emit_failure(struct emitter *emitter, const char *text);

/* affine.c. The operations give NULL unless their result has this form too. */
struct affine {
    LLVMValueRef scalar;
    unsigned lanes;
    uint64_t offsets[32];
};
bool affine_of(LLVMValueRef value, struct affine *affine);
LLVMValueRef affine_value(struct emitter *emitter, const struct affine *affine);
/* The low bits that are visibly zero in a scalar. */
uint64_t affine_spare_bits(LLVMValueRef scalar);
/* An integer operation on two numbers; any shift to the right is unsigned. */
uint64_t affine_combine(LLVMOpcode opcode, uint64_t a, uint64_t b);
LLVMValueRef affine_binary(struct emitter *emitter, LLVMOpcode opcode, LLVMValueRef first,
                           LLVMValueRef second);
LLVMValueRef affine_resize(struct emitter *emitter, LLVMValueRef value, unsigned bits,
                           bool is_signed);
LLVMValueRef affine_pick(struct emitter *emitter, LLVMValueRef value, const int *indices,
                         unsigned count);

/* guess.c: how far each lane is likely to be from the first of its `run`. False if unknown. */
bool guess_offsets(struct emitter *emitter, LLVMValueRef vector, unsigned run, uint64_t *offsets);
/* Whether it comes of what a send has just read, so that its lanes may be anything. */
bool is_looked_up(LLVMValueRef vector);

/* registers.c: the registers as SSA values. Nothing is read or written on a side path of a node. */
LLVMValueRef registers_read(struct emitter *emitter, const struct ir_region *region, unsigned lanes,
                            LLVMValueRef moved_by);
void registers_write(struct emitter *emitter, const struct ir_region *region, LLVMValueRef value,
                     LLVMValueRef mask, LLVMValueRef moved_by);
/* The mask of the active ones among these channels. */
LLVMValueRef registers_enabled(struct emitter *emitter, unsigned first_channel, unsigned lanes);
/* Comes before each instruction's reads and writes. */
void registers_note_predicate(struct emitter *emitter, const struct isa_instruction *isa);
/* What a phi of registers gets on the first way into its node; NULL for any other phi. */
LLVMValueRef registers_first_choice(struct emitter *emitter, LLVMValueRef phi);
void registers_begin(struct emitter *emitter);
void registers_finish(struct emitter *emitter);

/* operations.c: any operation that has a value. */
LLVMValueRef emit_operation(struct emitter *emitter, const struct ir_operation *operation,
                            LLVMValueRef *values);

/* sends.c */
void emit_send(struct emitter *emitter, LLVMValueRef channels);
