/* The source of the stored program binaries, one for each version of the format, for Gen9LP. */

constant uint weights[] = {1, 3, 9};
constant uint *constant chosen = &weights[1];

kernel void append(global uint *value, uint digit)
{
    local uint shared;
    shared = *chosen * *value;
    barrier(CLK_LOCAL_MEM_FENCE);
    *value = shared + weights[digit];
}
