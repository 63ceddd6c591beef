/*
 * The library's own kernels, over a box of dwords. Each work-item moves four of a row, and the last
 * one what is left. A place is the first dword and the pitches of rows and slices.
 */

static uint index_in(uint4 place)
{
    return place.x + 4 * (uint)get_global_id(0) + (uint)get_global_id(1) * place.y +
           (uint)get_global_id(2) * place.z;
}

static int dwords_left(uint2 extent)
{
    return (uint)get_global_id(1) < extent.y ? (int)(extent.x - 4 * (uint)get_global_id(0)) : 0;
}

kernel void copy(global uint *to, uint4 to_place, uint2 extent, global const uint *from,
                 uint4 from_place)
{
    int left = dwords_left(extent);
    to += index_in(to_place);
    from += index_in(from_place);
    if (left >= 4) {
        vstore4(vload4(0, from), 0, to);
    } else {
        for (int i = 0; i < left; i++)
            to[i] = from[i];
    }
}

kernel void fill(global uint *to, uint4 to_place, uint2 extent, uint4 pattern)
{
    int left = dwords_left(extent);
    to += index_in(to_place);
    if (left >= 4) {
        vstore4(pattern, 0, to);
    } else {
        for (int i = 0; i < left; i++, pattern = pattern.yzwx)
            to[i] = pattern.x;
    }
}
