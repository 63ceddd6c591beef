/* The library's own kernels. Each work-item moves four dwords, and the last one what is left. */

kernel void copy(global uint *to, uint to_first, uint count, global const uint *from,
                 uint from_first)
{
    uint at = 4 * (uint)get_global_id(0);
    if (at + 4 <= count) {
        vstore4(vload4(0, from + from_first + at), 0, to + to_first + at);
    } else {
        for (; at < count; at++)
            to[to_first + at] = from[from_first + at];
    }
}

kernel void fill(global uint *to, uint to_first, uint count, uint4 pattern)
{
    uint at = 4 * (uint)get_global_id(0);
    if (at + 4 <= count) {
        vstore4(pattern, 0, to + to_first + at);
    } else {
        for (; at < count; at++, pattern = pattern.yzwx)
            to[to_first + at] = pattern.x;
    }
}
