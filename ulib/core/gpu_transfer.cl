/*
 * The library's own kernels, over a box of bytes. Each work-item moves 16 of a row, and the last
 * one what is left. A place is the first byte and the pitches of rows and slices. Dword messages
 * are the faster ones, and serve wherever all three are multiples of four.
 */

static uint index_in(uint4 place)
{
    return place.x + 16 * (uint)get_global_id(0) + (uint)get_global_id(1) * place.y +
           (uint)get_global_id(2) * place.z;
}

static uint bytes_left(uint2 extent)
{
    return (uint)get_global_id(1) < extent.y ? sub_sat(extent.x, 16 * (uint)get_global_id(0)) : 0;
}

static bool is_aligned(uint4 place)
{
    return (place.x | place.y | place.z) % 4 == 0;
}

kernel void copy(global uchar *to, uint4 to_place, uint2 extent, global const uchar *from,
                 uint4 from_place)
{
    uint left = bytes_left(extent), done = 0;
    bool aligned = is_aligned(to_place | from_place);
    to += index_in(to_place);
    from += index_in(from_place);
    if (left >= 16 && aligned) {
        vstore4(vload4(0, (global const uint *)from), 0, (global uint *)to);
    } else if (left >= 16) {
        vstore16(vload16(0, from), 0, to);
    } else {
#pragma nounroll
        for (; aligned && done + 4 <= left; done += 4)
            *(global uint *)(to + done) = *(global const uint *)(from + done);
#pragma nounroll
        for (; done < left; done++)
            to[done] = from[done];
    }
}

kernel void fill(global uchar *to, uint4 to_place, uint2 extent, uint4 pattern)
{
    uint left = bytes_left(extent);
    to += index_in(to_place);
    if (left >= 16 && is_aligned(to_place)) {
        vstore4(pattern, 0, (global uint *)to);
    } else if (left >= 16) {
        vstore16(as_uchar16(pattern), 0, to);
    } else {
#pragma nounroll
        for (; is_aligned(to_place) && left >= 4; left -= 4, to += 4, pattern = pattern.yzwx)
            *(global uint *)to = pattern.x;
#pragma nounroll
        for (uint done = 0; done < left; done++, pattern = done % 4 ? pattern : pattern.yzwx)
            to[done] = pattern.x >> done % 4 * 8;
    }
}

/* The pattern has 128 bytes, and starts again with each row. */
kernel void fill_long(global uchar *to, uint4 to_place, uint2 extent, ulong16 pattern)
{
    uint item = get_global_id(0);
    ulong8 of_four = item & 4 ? pattern.hi : pattern.lo;
    ulong4 of_two = item & 2 ? of_four.hi : of_four.lo;
    fill(to, to_place, extent, as_uint4(item & 1 ? of_two.hi : of_two.lo));
}
