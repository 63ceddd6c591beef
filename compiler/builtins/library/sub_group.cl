/* Sub-group votes and ballots, and image block I/O of 64-bit data. A ballot fits its first word. */
#include "library.h"

PURE uint __gen_shuffle(uint value, uint lane);
EFFECT uint __gen_media_block_read(int surface, int x, int y);
EFFECT void __gen_media_block_write(int surface, int x, int y, uint value);

BUILTIN int sub_group_any(int predicate)
{
    return __gen_ballot(predicate) != 0;
}

BUILTIN int sub_group_all(int predicate)
{
    return __gen_ballot(!predicate) == 0;
}

BUILTIN int sub_group_non_uniform_any(int predicate)
{
    return sub_group_any(predicate);
}

BUILTIN int sub_group_non_uniform_all(int predicate)
{
    return sub_group_all(predicate);
}

BUILTIN int sub_group_elect(void)
{
    return __gen_lane_id() == (uint)__builtin_ctz(__gen_ballot(true));
}

BUILTIN uint4 sub_group_ballot(int predicate)
{
    return (uint4)(__gen_ballot(predicate), 0, 0, 0);
}

INTERNAL uint lanes_below(void)
{
    return (1u << __gen_lane_id()) - 1;
}

INTERNAL uint lanes_up_to(uint lane)
{
    return (2u << lane) - 1;
}

INTERNAL uint all_lanes(void)
{
    return lanes_up_to(get_sub_group_size() - 1);
}

/* The bits that a full sub-group could have set. */
INTERNAL uint lane_bits(uint4 ballot)
{
    return ballot.x & lanes_up_to(__gen_simd_width() - 1);
}

#define MASK(relation, lanes)                           \
    BUILTIN uint4 get_sub_group_##relation##_mask(void) \
    {                                                   \
        return (uint4)(lanes, 0, 0, 0);                 \
    }

MASK(eq, 1u << __gen_lane_id())
MASK(lt, lanes_below())
MASK(le, lanes_up_to(__gen_lane_id()))
MASK(ge, all_lanes() & ~lanes_below())
MASK(gt, all_lanes() & ~lanes_up_to(__gen_lane_id()))

BUILTIN int sub_group_ballot_bit_extract(uint4 ballot, uint index)
{
    uint2 words = index & 64 ? ballot.hi : ballot.lo;
    return (index & 32 ? words.y : words.x) >> index & 1;
}

BUILTIN int sub_group_inverse_ballot(uint4 ballot)
{
    return ballot.x >> __gen_lane_id() & 1;
}

BUILTIN uint sub_group_ballot_bit_count(uint4 ballot)
{
    return __builtin_popcount(lane_bits(ballot));
}

BUILTIN uint sub_group_ballot_inclusive_scan(uint4 ballot)
{
    return __builtin_popcount(ballot.x & lanes_up_to(__gen_lane_id()));
}

BUILTIN uint sub_group_ballot_exclusive_scan(uint4 ballot)
{
    return __builtin_popcount(ballot.x & lanes_below());
}

BUILTIN uint sub_group_ballot_find_lsb(uint4 ballot)
{
    return __builtin_ctzg(lane_bits(ballot), 32);
}

BUILTIN uint sub_group_ballot_find_msb(uint4 ballot)
{
    return 31 - __builtin_clzg(lane_bits(ballot), 32);
}

/* A row of 64-bit values is two blocks of words side by side, with each lane's two adjacent. */

HELPER ulong __read_long_row(int surface, int x, int y)
{
    uint width = __gen_simd_width(), word = 2 * __gen_lane_id();
    uint left = __gen_media_block_read(surface, x, y);
    uint right = __gen_media_block_read(surface, x + 4 * width, y);
    uint2 from_left = (uint2)(__gen_shuffle(left, word), __gen_shuffle(left, word + 1));
    uint2 from_right = (uint2)(__gen_shuffle(right, word), __gen_shuffle(right, word + 1));
    return as_ulong(word < width ? from_left : from_right);
}

INTERNAL uint word_of_row(ulong value, uint word)
{
    uint low = __gen_shuffle((uint)value, word / 2);
    uint high = __gen_shuffle((uint)(value >> 32), word / 2);
    return word & 1 ? high : low;
}

HELPER void __write_long_row(int surface, int x, int y, ulong value)
{
    uint width = __gen_simd_width(), lane = __gen_lane_id();
    __gen_media_block_write(surface, x, y, word_of_row(value, lane));
    __gen_media_block_write(surface, x + 4 * width, y, word_of_row(value, lane + width));
}
