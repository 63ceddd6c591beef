/*
 * 64-bit atomics outside global memory. Gen9 has none for local memory, so a lock guards them. The
 * locks are program data because that, unlike local memory, starts out zeroed.
 */
#include "compiler/builtins/atomic_operation.h"
#include "library.h"

/* Clang takes no size to be lock-free on SPIR, but emits plain atomic instructions all the same. */
#pragma clang diagnostic ignored "-Watomic-alignment"

#define LOCK_COUNT 16

#define RELAXED(operation, ...) \
    __opencl_atomic_##operation(__VA_ARGS__, memory_order_relaxed, memory_scope_device)

global atomic_int __local_atomic_locks[LOCK_COUNT];

INTERNAL ulong combine(enum atomic_operation operation, ulong old, ulong operand, ulong expected)
{
    return operation == OPERATION_EXCHANGE           ? operand
           : operation == OPERATION_COMPARE_EXCHANGE ? (old == expected ? operand : old)
           : operation == OPERATION_ADD              ? old + operand
           : operation == OPERATION_SUBTRACT         ? old - operand
           : operation == OPERATION_AND              ? old & operand
           : operation == OPERATION_OR               ? old | operand
           : operation == OPERATION_XOR              ? old ^ operand
           : operation == OPERATION_MIN              ? (ulong)min((long)old, (long)operand)
           : operation == OPERATION_MAX              ? (ulong)max((long)old, (long)operand)
           : operation == OPERATION_UNSIGNED_MIN     ? min(old, operand)
                                                     : max(old, operand);
}

/* One lane takes the lock for its whole thread, since lanes cannot wait for each other. */
HELPER ulong __local_atomic64(volatile local ulong *target, enum atomic_operation operation,
                              ulong operand, ulong expected)
{
    volatile global atomic_int *lock = &__local_atomic_locks[get_group_id(0) % LOCK_COUNT];
    uint waiting = __gen_ballot(true);
    bool is_leader = __gen_lane_id() == (uint)__builtin_ctz(waiting);
    for (bool is_held = false; !__gen_ballot(is_held);)
        if (is_leader)
            is_held = RELAXED(exchange, lock, 1) == 0;
    ulong old = 0;
    for (; waiting; waiting &= waiting - 1) {
        if (__gen_lane_id() == (uint)__builtin_ctz(waiting)) {
            old = *target;
            *target = combine(operation, old, operand, expected);
        }
        __gen_fence(GEN_FENCE_FLAG_LOCAL);
    }
    if (is_leader)
        RELAXED(exchange, lock, 0);
    return old;
}

INTERNAL ulong global_atomic64(volatile global atomic_ulong *target,
                               enum atomic_operation operation, ulong operand, ulong expected)
{
    volatile global atomic_long *signed_target = (volatile global atomic_long *)target;
    if (operation == OPERATION_COMPARE_EXCHANGE) {
        RELAXED(compare_exchange_strong, target, &expected, operand, memory_order_relaxed);
        return expected;
    }
    return operation == OPERATION_EXCHANGE       ? RELAXED(exchange, target, operand)
           : operation == OPERATION_ADD          ? RELAXED(fetch_add, target, operand)
           : operation == OPERATION_SUBTRACT     ? RELAXED(fetch_sub, target, operand)
           : operation == OPERATION_AND          ? RELAXED(fetch_and, target, operand)
           : operation == OPERATION_OR           ? RELAXED(fetch_or, target, operand)
           : operation == OPERATION_XOR          ? RELAXED(fetch_xor, target, operand)
           : operation == OPERATION_MIN          ? (ulong)RELAXED(fetch_min, signed_target, operand)
           : operation == OPERATION_MAX          ? (ulong)RELAXED(fetch_max, signed_target, operand)
           : operation == OPERATION_UNSIGNED_MIN ? RELAXED(fetch_min, target, operand)
                                                 : RELAXED(fetch_max, target, operand);
}

HELPER ulong __generic_atomic64(ulong *target, enum atomic_operation operation, ulong operand,
                                ulong expected)
{
    if (to_local(target))
        return __local_atomic64((local ulong *)target, operation, operand, expected);
    return global_atomic64((global atomic_ulong *)target, operation, operand, expected);
}
