/*
 * Gives loads and stores the shapes that the data port moves, as few as possible. Within a block,
 * accesses at known distances from each other gather in a group until something that may touch the
 * same memory intervenes. Each unbroken run of a group's bytes is then cut into legal chunks. A
 * chunk is loaded where its first user was, or stored where its last contributor was.
 */
#include "compiler/backend/intrinsics.h"
#include "compiler/llvm/attributes.h"
#include "compiler/llvm/builder.h"
#include "compiler/llvm/collections.h"
#include "compiler/llvm/types.h"
#include "compiler/llvm/values.h"
#include "compiler/lower/addresses.h"
#include "compiler/lower/aliases.h"
#include "compiler/lower/passes.h"

#define MAX_GROUPS 16
#define MAX_MEMBERS 64
#define MAX_CHUNK_SIZE 64
#define MAX_DISTANCE 512 /* instructions that a merge may span; more would cost registers */
#define MAX_CONSTANT (1ll << 30)

struct member {
    LLVMValueRef access;
    unsigned position;
    int64_t origin;     /* of the access, from the group's terms */
    int64_t start, end; /* the bytes that matter */
};

struct group {
    struct address address;
    LLVMValueRef alias_class;
    bool stores, invariant;
    unsigned position;
    int64_t dirty_start, dirty_end; /* what may be stored after a group of loads begins */
    unsigned count;
    struct member members[MAX_MEMBERS];
};

/* Some bytes of a run, held in a scalar. */
struct piece {
    LLVMValueRef value;
    int64_t start, end;
};

struct accesses {
    const struct ir *ir;
    struct group groups[MAX_GROUPS];
    struct piece *pieces;
    size_t piece_count, piece_capacity;
    struct value_list obsolete;
};

/* Consecutive members of a group, sorted by start, that leave no gap. */
struct run {
    const struct group *group;
    const struct member *members;
    unsigned count;
    int64_t start, end;
    unsigned term_alignment;
};

static LLVMTypeRef scalar_type(LLVMValueRef access)
{
    return ir_scalar_of(ir_accessed_type(access));
}

static unsigned alignment_at(const struct run *run, int64_t at)
{
    unsigned best = ir_alignment_at(run->term_alignment, at);
    /* A surface's own address is only known to be a multiple of 4. */
    if (run->group->address.space >= GEN_SPACE_SURFACE && best > 4)
        best = 4;
    for (unsigned i = 0; i < run->count; i++) {
        unsigned implied =
            ir_alignment_at(LLVMGetAlignment(run->members[i].access), at - run->members[i].origin);
        best = implied > best ? implied : best;
    }
    return best;
}

/* The type to move from `at`. It keeps the program's own where it can. */
static LLVMTypeRef chunk_type(const struct ir *ir, const struct run *run, int64_t at)
{
    int64_t left = run->end - at;
    unsigned alignment = alignment_at(run, at);
    LLVMTypeRef own = scalar_type(run->members[0].access);
    unsigned own_size = ir_size_of(ir, own);
    bool is_uniform = own != ir->i1 && (at - run->start) % own_size == 0;
    for (unsigned i = 0; i < run->count; i++)
        is_uniform &= scalar_type(run->members[i].access) == own &&
                      (run->members[i].start - run->start) % own_size == 0;

    if (alignment >= 4 && left == 3 && !run->group->stores)
        return ir->i32;
    if (alignment >= 4 && left >= 4) {
        LLVMTypeRef scalar = is_uniform && own_size >= 4 ? own : ir->i32;
        unsigned count = (left < MAX_CHUNK_SIZE ? left : MAX_CHUNK_SIZE) / ir_size_of(ir, scalar);
        return count > 1 ? LLVMVectorType(scalar, count) : scalar;
    }
    unsigned size = left >= 4 ? 4 : left >= 2 ? 2 : 1;
    if (run->group->address.space == GEN_SPACE_PRIVATE && size > alignment)
        size = alignment;
    for (unsigned shorter = 1; shorter < size && left >= 8 + shorter; shorter++)
        if (alignment_at(run, at + shorter) >= 4)
            size = shorter & 1 ? 1 : 2;
    return is_uniform && size == own_size ? own : ir_integer(ir, 8 * size);
}

static void add_piece(struct accesses *pass, LLVMValueRef value, int64_t start)
{
    if (pass->piece_count == pass->piece_capacity) {
        pass->piece_capacity = 2 * pass->piece_capacity + 64;
        pass->pieces = resize(pass->pieces, pass->piece_capacity, sizeof *pass->pieces);
    }
    pass->pieces[pass->piece_count++] =
        (struct piece){value, start, start + ir_size_of(pass->ir, LLVMTypeOf(value))};
}

static void add_pieces(struct accesses *pass, LLVMValueRef data, int64_t start)
{
    const struct ir *ir = pass->ir;
    LLVMTypeRef type = LLVMTypeOf(data);
    for (unsigned i = 0; i < ir_member_count(type); i++)
        add_piece(pass, ir_element_of(ir, data, i), start + ir_member_offset(ir, type, i));
    if (!ir_member_count(type))
        add_piece(pass, data, start);
}

/* Puts a value together from the pieces that overlap it. */
static LLVMValueRef gather(struct accesses *pass, LLVMTypeRef type, int64_t start)
{
    const struct ir *ir = pass->ir;
    LLVMBuilderRef builder = ir->builder;
    LLVMValueRef bits = NULL;
    if (ir_member_count(type)) {
        bits = LLVMGetUndef(type);
        for (unsigned i = 0; i < ir_member_count(type); i++)
            bits = LLVMBuildInsertElement(
                builder, bits,
                gather(pass, LLVMGetElementType(type), start + ir_member_offset(ir, type, i)),
                ir_i32(ir, i), "");
        return bits;
    }
    int64_t end = start + ir_size_of(ir, type);
    for (size_t i = 0; i < pass->piece_count; i++) {
        const struct piece *piece = &pass->pieces[i];
        if (piece->end <= start || piece->start >= end || LLVMIsUndef(piece->value))
            continue;
        if (piece->start == start && LLVMTypeOf(piece->value) == type)
            return piece->value;
        /* Poison in one stored byte must not spread to its neighbours. */
        LLVMValueRef part = piece->value;
        if (piece->start > start || piece->end < end)
            part = LLVMIsConstant(part) ? part : LLVMBuildFreeze(builder, part, "");
        part = ir_move_bits(ir, part, 8 * (piece->start - start), 8 * (end - start));
        bits = bits ? LLVMBuildOr(builder, bits, part, "") : part;
    }
    if (!bits)
        return LLVMGetUndef(type);
    return LLVMBuildTruncOrBitCast(builder, bits, type, "");
}

/* The first load, or the last store, that overlaps these bytes. */
static const struct member *anchor_of(const struct run *run, int64_t start, int64_t end)
{
    const struct member *anchor = NULL;
    for (unsigned i = 0; i < run->count; i++) {
        const struct member *member = &run->members[i];
        if (member->start < end && member->end > start &&
            (!anchor || (member->position > anchor->position) == run->group->stores))
            anchor = member;
    }
    return anchor;
}

static void move_chunk(struct accesses *pass, const struct run *run, LLVMTypeRef type, int64_t at)
{
    const struct ir *ir = pass->ir;
    const struct member *anchor = anchor_of(run, at, at + ir_bits_of(ir, type) / 8);
    ir_before(ir, anchor->access);
    LLVMValueRef chunk =
        run->group->stores
            ? ir_store_part(ir, anchor->access, gather(pass, type, at), at - anchor->origin)
            : ir_load_part(ir, anchor->access, type, at - anchor->origin);
    LLVMSetAlignment(chunk, alignment_at(run, at));
    if (!run->group->stores)
        add_pieces(pass, chunk, at);
}

static void rewrite_run(struct accesses *pass, const struct run *run)
{
    const struct ir *ir = pass->ir;
    LLVMValueRef first = run->members[0].access;
    if (run->count == 1 && chunk_type(ir, run, run->start) == ir_accessed_type(first) &&
        run->start == run->members[0].origin) {
        LLVMSetAlignment(first, alignment_at(run, run->start));
        return;
    }
    pass->piece_count = 0;
    for (unsigned i = 0; i < run->count && run->group->stores; i++) {
        ir_before(ir, run->members[i].access);
        add_pieces(pass, LLVMGetOperand(run->members[i].access, 0), run->members[i].origin);
    }
    for (int64_t at = run->start; at < run->end;) {
        LLVMTypeRef type = chunk_type(ir, run, at);
        move_chunk(pass, run, type, at);
        at += ir_bits_of(ir, type) / 8;
    }
    size_t all = pass->piece_count;
    for (unsigned i = 0; i < run->count; i++) {
        const struct member *member = &run->members[i];
        value_list_add(&pass->obsolete, member->access);
        if (run->group->stores)
            continue;
        /* Elements that this load never used may have been loaded only after it. */
        struct piece *pieces = pass->pieces;
        pass->piece_count = 0;
        for (size_t j = 0; j < all; j++) {
            pass->pieces += pieces[j].end <= member->start;
            pass->piece_count += pieces[j].end > member->start && pieces[j].start < member->end;
        }
        ir_before(ir, member->access);
        LLVMReplaceAllUsesWith(member->access,
                               gather(pass, LLVMTypeOf(member->access), member->origin));
        pass->pieces = pieces;
    }
}

static int by_start(const void *left, const void *right)
{
    const struct member *first = left, *second = right;
    return first->start != second->start ? (first->start > second->start ? 1 : -1)
                                         : (int)(first->position - second->position);
}

static void close_group(struct accesses *pass, struct group *group)
{
    if (!group->count)
        return;
    qsort(group->members, group->count, sizeof *group->members, by_start);
    unsigned term_alignment = address_term_alignment(&group->address);
    for (unsigned next = 0; next < group->count;) {
        const struct member *first = &group->members[next];
        struct run run = {group, first, 0, first->start, first->end, term_alignment};
        for (; next < group->count && group->members[next].start <= run.end; next++, run.count++)
            if (group->members[next].end > run.end)
                run.end = group->members[next].end;
        rewrite_run(pass, &run);
    }
    group->count = 0;
}

/* A load needs only its first used element to its last. */
static struct member make_member(const struct ir *ir, LLVMValueRef access, int64_t origin,
                                 unsigned position)
{
    int64_t size = ir_size_of(ir, scalar_type(access));
    uint64_t count = ir_member_count(ir_accessed_type(access)), first = 0,
             last = count ? count - 1 : 0;
    if (count && LLVMIsALoadInst(access) && !ir_is_ordered(access) && LLVMGetFirstUse(access)) {
        first = last;
        last = 0;
        for (LLVMUseRef use = LLVMGetFirstUse(access); use; use = LLVMGetNextUse(use)) {
            uint64_t index;
            bool one = LLVMIsAExtractElementInst(LLVMGetUser(use)) &&
                       ir_is_constant(LLVMGetOperand(LLVMGetUser(use), 1), &index) && index < count;
            first = !one ? 0 : index < first ? index : first;
            last = !one ? count - 1 : index > last ? index : last;
        }
    }
    return (struct member){access, position, origin, origin + first * size,
                           origin + (last + 1) * size};
}

static unsigned memory_of(unsigned space)
{
    return space >= GEN_SPACE_SURFACE || space == IR_PAGED ? GEN_SPACE_GLOBAL : space;
}

static bool overlaps_members(const struct group *group, const struct member *member)
{
    for (unsigned i = 0; i < group->count; i++)
        if (group->members[i].start < member->end && member->start < group->members[i].end)
            return true;
    return false;
}

static void note_store(struct group *group, const struct member *member)
{
    bool clean = group->dirty_start == group->dirty_end;
    if (clean || member->start < group->dirty_start)
        group->dirty_start = member->start;
    if (clean || member->end > group->dirty_end)
        group->dirty_end = member->end;
}

/* Can the group stay open past the one access in `next`? If so, notes what that stores. */
static bool survives(struct group *group, const struct group *next)
{
    const struct member *member = &next->members[0];
    if (member->position - group->position > MAX_DISTANCE)
        return false;
    if (group->invariant || next->invariant || (!group->stores && !next->stores) ||
        memory_of(group->address.space) != memory_of(next->address.space) ||
        !alias_classes_overlap(group->alias_class, next->alias_class))
        return true;
    if (!address_shares_terms(&group->address, &next->address))
        return false;
    if (group->stores)
        return !overlaps_members(group, member);
    note_store(group, member);
    return true;
}

static void close_all(struct accesses *pass, bool invariant_too)
{
    for (unsigned i = 0; i < MAX_GROUPS; i++)
        if (invariant_too || !pass->groups[i].invariant)
            close_group(pass, &pass->groups[i]);
}

static void add_access(struct accesses *pass, LLVMValueRef access, unsigned position)
{
    const struct ir *ir = pass->ir;
    struct group next;
    next.address = address_of(LLVMGetOperand(access, ir_pointer_operand(access)));
    next.alias_class = alias_class_of(ir, access);
    next.stores = LLVMIsAStoreInst(access);
    next.invariant = LLVMGetMetadata(access, ir_metadata_kind(ir, "invariant.load"));
    next.position = position;
    next.dirty_start = next.dirty_end = 0;
    next.count = 1;
    bool alone = ir_is_ordered(access) || llabs(next.address.constant) > MAX_CONSTANT;
    if (alone)
        next.address.constant %= MAX_CONSTANT;
    const struct member *member = &next.members[0];
    next.members[0] = make_member(ir, access, next.address.constant, position);
    if (alone) {
        close_all(pass, false);
        close_group(pass, &next);
        return;
    }

    struct group *home = NULL, *spare = &pass->groups[0];
    for (struct group *group = pass->groups; group < pass->groups + MAX_GROUPS; group++) {
        if (group->count && !survives(group, &next))
            close_group(pass, group);
        if (group->count && group->stores == next.stores && group->invariant == next.invariant &&
            group->alias_class == next.alias_class &&
            address_shares_terms(&group->address, &next.address))
            home = group;
        /* A store that is still waiting may come to lie below this load. */
        if (group->stores && !next.stores && address_shares_terms(&group->address, &next.address))
            for (unsigned i = 0; i < group->count; i++)
                note_store(&next, &group->members[i]);
        if (spare->count && (!group->count || group->position < spare->position))
            spare = group;
    }
    if (home && home->count < MAX_MEMBERS &&
        (member->end <= home->dirty_start || member->start >= home->dirty_end ||
         home->dirty_start == home->dirty_end)) {
        home->members[home->count++] = *member;
        return;
    }
    home = home ? home : spare;
    close_group(pass, home);
    memcpy(home, &next, offsetof(struct group, members[1]));
}

void lower_accesses(struct kernel *kernel)
{
    struct accesses *pass = memset(resize(NULL, 1, sizeof *pass), 0, sizeof *pass);
    pass->ir = &kernel->ir;
    unsigned position = 0;
    FOR_EACH_INSTRUCTION (instruction, kernel->function) {
        position++;
        if (LLVMIsALoadInst(instruction) || LLVMIsAStoreInst(instruction))
            add_access(pass, instruction, position);
        else if (LLVMIsATerminatorInst(instruction))
            close_all(pass, true);
        else if (ir_pointer_operand(instruction) >= 0 || ir_may_touch_memory(instruction))
            close_all(pass, false);
    }
    for (size_t i = 0; i < pass->obsolete.count; i++)
        ir_replace(pass->obsolete.at[i], NULL);
    free(pass->obsolete.at);
    free(pass->pieces);
    free(pass);
}
