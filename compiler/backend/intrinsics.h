/* The contract between the lowering passes, the built-in library and the back end: the LLVM IR that
 * backend_compile accepts. Anything else fails the build with a message that quotes it. This header
 * is also valid OpenCL C, so that the built-in library shares its constants.
 *
 * Function   `void ()`, everything inlined; parameters, if any, are unused. Control flow is br, ret
 *            and unreachable, as `fix-irreducible,loop-simplify` leaves it: each loop has one entry
 *            edge and one back edge. No switch, alloca or global.
 * Scalars    i1, i8, i16, i32, i64, half, float, double. Constants, undef, poison; no constant
 *            expression other than inttoptr of an integer.
 * Vectors    Only as the data of loads, stores and __gen_ calls: taken apart by extractelement and
 *            built by insertelement (or a constant), with constant indices. No vector arithmetic,
 *            phi, select, shufflevector or bitcast.
 * Pointers   Integers under another name: inttoptr, ptrtoint, null, phi, select and icmp, but no
 *            getelementptr. Addresses are integer arithmetic, for LLVM to optimise.
 * Operations add sub mul and or xor shl lshr ashr icmp select phi freeze, every scalar cast, fneg
 *            fadd fsub fmul fcmp; udiv sdiv urem srem up to 32 bits (by constants too). Shift
 *            counts wrap at 32 or 64. fptosi and fptoui saturate and turn NaN into 0.
 *            fdiv of half and float is the math unit's (2.5 ulp; with `arcp`, a reciprocal and a
 *            product). No fdiv of double, frem or 64-bit division.
 *            An fmul and an fadd fuse only when both carry `contract` or `reassoc`. nsw, nuw,
 *            nneg, disjoint, nnan and nsz are used: keep them where they hold.
 * llvm.*     On all floating types: fma fmuladd fabs copysign minnum maxnum canonicalize.
 *            On half and float: floor ceil trunc rint nearbyint roundeven.
 *            On integers: smin smax umin umax abs ctpop ctlz cttz bswap bitreverse fshl fshr
 *            uadd.sat usub.sat sadd.sat ssub.sat; fptosi.sat fptoui.sat.
 *            Ignored: assume, lifetime.*, dbg.*, experimental.noalias.scope.decl.
 * Memory     load and store of
 *              - a scalar of 8, 16 or 32 bits, at any alignment;
 *              - a 64-bit scalar, or up to 64 bytes of 32- or 64-bit elements, aligned to 4.
 *            In GEN_SPACE_PRIVATE, 16- and 32-bit scalars too must be aligned to their size.
 *            Wide is good: merge neighbours, and move small elements as i32 (the shifts and
 *            truncations that unpack them cost nothing). State the best alignment known. Mark loads
 *            of memory that no one writes during the launch with !invariant.load.
 *            atomicrmw (xchg add sub and or xor min max umin umax) and cmpxchg (with extractvalue)
 *            on i32 outside private memory, and on i64 in GEN_SPACE_GLOBAL. Orderings imply no
 *            fence, and there is no `fence` instruction: call __gen_fence.
 */
#pragma once

/* Address spaces, with the integer that their inttoptr takes. */
#define GEN_SPACE_PRIVATE 0   /* i32: offset in the work-item's own private_bytes */
#define GEN_SPACE_GLOBAL 1    /* i64: stateless A64 address */
#define GEN_SPACE_CONSTANT 2  /* i64: the same, never written during the launch */
#define GEN_SPACE_LOCAL 3     /* i32: offset in shared local memory */
#define GEN_SPACE_SURFACE 256 /* plus a binding table index; i32: offset in that RAW surface */

enum gen_fence_flags {
    GEN_FENCE_FLAG_LOCAL = 1, /* these three equal OpenCL's CLK_*_MEM_FENCE */
    GEN_FENCE_FLAG_GLOBAL = 2,
    GEN_FENCE_FLAG_IMAGE = 4,
    GEN_FENCE_FLAG_DEVICE = 8, /* the scope is wider than the work-group */
};

/* ADD, MUL, MIN and MAX also apply to floating types; on integers MIN and MAX are signed. */
enum gen_reduction {
    GEN_REDUCE_ADD,
    GEN_REDUCE_MUL,
    GEN_REDUCE_MIN,
    GEN_REDUCE_MAX,
    GEN_REDUCE_UMIN,
    GEN_REDUCE_UMAX,
    GEN_REDUCE_AND,
    GEN_REDUCE_OR,
    GEN_REDUCE_XOR,
};

/* X(NAME, name, effect) declares __gen_name. Types come from the call, so a name may be overloaded:
 * with a suffix after a dot (__gen_payload.i32) or by __attribute__((overloadable)). `#x` is an i32
 * that must be constant by the time the back end runs. The effect tells which attributes the
 * declaration deserves: PURE memory(none) and speculatable; LANES memory(none) and convergent;
 * READS memory(read); WRITES any memory; SYNC any memory and convergent. */
#define GEN_INTRINSICS(X)                                                                          \
    /* T (#offset): any scalar but i1, naturally aligned in the cross-thread payload */            \
    X(PAYLOAD, payload, PURE)                                                                      \
    X(LOCAL_ID, local_id, PURE)             /* i32 (#dimension) */                                 \
    X(FIRST_LOCAL_ID, first_local_id, PURE) /* the same for lane 0, active or not: uniform */      \
    X(GROUP_ID, group_id, PURE)             /* i32 (#dimension) */                                 \
    X(LANE_ID, lane_id, PURE)               /* i32 (): the sub-group local id */                   \
    X(SIMD_WIDTH, simd_width, PURE)         /* i32 (): becomes a constant */                       \
    /* float (float), or half: the math unit, at its own accuracy */                               \
    X(INV, inv, PURE)                                                                              \
    X(SQRT, sqrt, PURE)                                                                            \
    X(RSQRT, rsqrt, PURE)                                                                          \
    X(LOG2, log2, PURE)                                                                            \
    X(EXP2, exp2, PURE)                                                                            \
    X(SIN, sin, PURE)                                                                              \
    X(COS, cos, PURE)                                                                              \
    X(POW, pow, PURE)             /* float (float, float) */                                       \
    X(UMUL_HIGH, umul_high, PURE) /* i32 (i32, i32) */                                             \
    X(SMUL_HIGH, smul_high, PURE)                                                                  \
    /* i64 (i64 buffer, i32 signed offset): their sum, which lies in that buffer */                \
    X(ADDRESS, address, PURE)                                                                      \
    X(BARRIER, barrier, SYNC) /* void (): implies no fence */                                      \
    X(FENCE, fence, SYNC)     /* void (#gen_fence_flags) */                                        \
    /* Images. Texels are <4 x float> or <4 x i32>; a read may give <4 x half>. Coordinates are in \
     * the hardware's order (the array index follows the last dimension); pass undef or 0 for      \
     * those the image lacks. */                                                                   \
    X(SAMPLE, sample, READS)            /* texel (#surface, #sampler, float u, v, r), level 0 */   \
    X(TEXEL_FETCH, texel_fetch, READS)  /* texel (#surface, i32 u, v, r): the sampler's ld */      \
    X(TYPED_WRITE, typed_write, WRITES) /* void (#surface, i32 u, v, r, texel) */                  \
    /* Sub-groups. T is any scalar but i1. Only the lanes that reach a call take part. */          \
    X(SHUFFLE, shuffle, LANES) /* T (T, i32 lane), lane modulo the width; broadcasts too */        \
    /* T (T a, T b, i32 distance): that many lanes on, in the ring of a's lanes and then b's */    \
    X(SHUFFLE_DOWN, shuffle_down, LANES)                                                           \
    X(FIRST_LANE, first_lane, LANES) /* T (T): the lowest active lane's, known to be uniform */    \
    X(BALLOT, ballot, LANES)         /* i32 (i1 or i32): bit n is set if lane n passes non-zero */ \
    X(REDUCE, reduce, LANES)         /* T (T, #gen_reduction, #cluster size or 0 for all) */       \
    X(SCAN_INCLUSIVE, scan_inclusive, LANES) /* T (T, #gen_reduction) */                           \
    X(SCAN_EXCLUSIVE, scan_exclusive, LANES)                                                       \
    /* cl_intel_subgroups block I/O; V is 1, 2, 4, 8 or 16 of i8, i16 or i32. The pointer is an    \
     * address like a load's (not private), aligned to 4 for a read and to 16 for a write. */      \
    X(BLOCK_READ, block_read, SYNC)               /* V (ptr) */                                    \
    X(BLOCK_WRITE, block_write, SYNC)             /* void (ptr, V) */                              \
    X(MEDIA_BLOCK_READ, media_block_read, SYNC)   /* V (#surface, i32 x in bytes, i32 y) */        \
    X(MEDIA_BLOCK_WRITE, media_block_write, SYNC) /* void (#surface, i32 x, i32 y, V) */
