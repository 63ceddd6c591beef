/*
 * Fields of commands and state. A field is one constant that says where it lies, so the same
 * description packs it in a driver and unpacks it in the simulator, and both fold to a shift and a
 * mask. Usable in the kernel.
 */
#ifndef GEN9_FIELD_H
#define GEN9_FIELD_H

#ifdef __KERNEL__
#include <linux/bug.h>
#include <linux/types.h>
#define GEN9_ASSERT(condition) WARN_ON_ONCE(!(condition))
#else
#include <assert.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#define GEN9_ASSERT assert
#endif

/* Bits high:low, counted from a dword. A field that reaches past bit 31 goes on in the next. */
#define GEN9_FIELD(dword, high, low) ((dword) << 16 | (high) << 8 | (low))
#define GEN9_FLAG(dword, bit) GEN9_FIELD(dword, bit, bit)
/* An aligned address or offset, which is given and returned in bytes. */
#define GEN9_ADDRESS(dword, high, low) (GEN9_IN_PLACE | GEN9_FIELD(dword, high, low))
#define GEN9_IN_PLACE (1 << 24)

static inline unsigned int gen9_field_dword(unsigned int field)
{
    return field >> 16 & 0xff;
}

static inline unsigned int gen9_field_shift(unsigned int field)
{
    return field & GEN9_IN_PLACE ? 0 : field & 0xff;
}

static inline uint64_t gen9_field_mask(unsigned int field)
{
    return ~(uint64_t)0 >> (63 - (field >> 8 & 0xff)) & ~(uint64_t)0 << (field & 0xff);
}

static inline bool gen9_fits(unsigned int field, uint64_t value)
{
    return !(value & ~(gen9_field_mask(field) >> gen9_field_shift(field)));
}

/* The bits of a field within one dword, for building a dword by `|`. */
static inline uint32_t gen9_bits(unsigned int field, uint32_t value)
{
    GEN9_ASSERT(gen9_fits(field, value));
    return value << gen9_field_shift(field);
}

static inline uint64_t gen9_get(const uint32_t *dwords, unsigned int field)
{
    const uint32_t *at = dwords + gen9_field_dword(field);
    uint64_t mask = gen9_field_mask(field);
    uint64_t bits = mask >> 32 ? (uint64_t)at[1] << 32 | at[0] : at[0];

    return (bits & mask) >> gen9_field_shift(field);
}

/* A value that is too large or misaligned is the caller's bug. */
static inline void gen9_set(uint32_t *dwords, unsigned int field, uint64_t value)
{
    uint32_t *at = dwords + gen9_field_dword(field);
    uint64_t mask = gen9_field_mask(field);
    uint64_t bits = value << gen9_field_shift(field) & mask;

    GEN9_ASSERT(gen9_fits(field, value));
    at[0] = (at[0] & ~(uint32_t)mask) | (uint32_t)bits;
    if (mask >> 32)
        at[1] = (at[1] & ~(uint32_t)(mask >> 32)) | (uint32_t)(bits >> 32);
}

#endif
