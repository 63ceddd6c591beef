/* Kernels that are never run: they lead Intel's compiler to forms that the tests do not ask of it.
 */
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#define I get_global_id(0)

#define CONVERT(to, from)                                                             \
    kernel void to##_from_##from(global to *out, global from *in, global to *clamped) \
    {                                                                                 \
        out[I] = in[I];                                                               \
        clamped[I] = SATURATED(to, in[I + 99]);                                       \
    }
#define FROM_ALL(to)    \
    CONVERT(to, char)   \
    CONVERT(to, ushort) \
    CONVERT(to, int) CONVERT(to, long) CONVERT(to, half) CONVERT(to, float) CONVERT(to, double)

#define SATURATED(to, x) convert_##to##_sat(x)
FROM_ALL(char)
FROM_ALL(short)
FROM_ALL(int)
#undef SATURATED
#define SATURATED(to, x) clamp((to)(x), (to)0, (to)1)
FROM_ALL(half)
FROM_ALL(float)
FROM_ALL(double)

#define INTEGERS(wide, narrow)                                                                     \
    kernel void wide##_with_##narrow(global wide *a, global narrow *b, global wide *c)             \
    {                                                                                              \
        wide x = a[I];                                                                             \
        narrow y = b[I], z = b[I * 3];                                                             \
        global wide *out = c + 32 * I;                                                             \
        *out++ = y + x, *out++ = y & x, *out++ = y | x, *out++ = y ^ x, *out++ = y * z;            \
        *out++ = y << (x & 7), *out++ = y < x, *out++ = x > 5 ? y : x, *out++ = y - z;             \
        *out++ = abs(x), *out++ = popcount(x), *out++ = add_sat(x, a[I * 5]), *out++ = ctz(x);     \
        *out++ = (y * z + x) ^ z, *out++ = max(x, (wide)y), *out++ = x >> (y & 7), *out++ = ~x;    \
        *out++ = (x & 0xff00) | (y & 0xff), *out++ = (x >> 3) & 0x1f, *out++ = rotate(x, (wide)5); \
    }
INTEGERS(char, char)
INTEGERS(short, char)
INTEGERS(short, short)
INTEGERS(int, char)
INTEGERS(int, short)
INTEGERS(uint, uchar)
INTEGERS(uint, ushort)

#define FLOATS(type)                                                                            \
    kernel void of_##type(global type *a, global type *c, type u)                               \
    {                                                                                           \
        type x = a[I], y = a[I * 3];                                                            \
        global type *out = c + 16 * I;                                                          \
        *out++ = fabs(x) - y, *out++ = x * u, *out++ = fma(x, y, u), *out++ = fmin(x, (type)3); \
        *out++ = x < y ? u : x, *out++ = ceil(x), *out++ = trunc(x), *out++ = rint(x);          \
        *out++ = sub_group_scan_inclusive_add(x), *out++ = clamp(x + y, (type)0, (type)1);      \
        *out++ = fmin(fmax(x * y, (type)0), (type)1);                                           \
    }
FLOATS(half)
FLOATS(float)
FLOATS(double)

kernel void long_scan(global long *a)
{
    a[I] = sub_group_scan_inclusive_add(a[I]);
}

kernel void math(global float *a)
{
    float x = a[I];
    a[I] = native_sqrt(x) + native_rsqrt(x + 1) + native_sin(x) + native_cos(x) + native_log2(x) +
           native_exp2(x) + native_powr(x, a[I + 1]) + (x - floor(x));
}

#define ATOMICS(p, x)                                                                      \
    (atomic_min(p, x) + atomic_max(p + 1, x) + atomic_xchg(p + 2, x) + atomic_dec(p + 3) + \
     atomic_sub(p + 4, x) + atomic_cmpxchg(p + 5, x, 1) + atomic_xor(p + 6, x) +           \
     atomic_and(p + 7, x) + atomic_or(p + 8, x) + atomic_inc(p + 9))

kernel void atomics(global uint *a, global int *b, local uint *l, global long *wide)
{
    a[I] = ATOMICS(a + a[I], a[I + 1]) + ATOMICS(b + b[I], b[I + 1]) + ATOMICS(l + a[I], a[I]);
    wide[I] = atom_add(wide + a[I], wide[1]);
}

kernel void messages(global uint4 *global *indirect, global uint *blocks, local char *bytes,
                     read_write image2d_t image, read_only image2d_t rows,
                     write_only image2d_t copy)
{
    indirect[0][I] = indirect[1][I];
    intel_sub_group_block_write2(blocks, intel_sub_group_block_read2(blocks + 64));
    global uint *far = (global uint *)indirect[2];
    intel_sub_group_block_write(far, intel_sub_group_block_read(far + 64));
    intel_sub_group_block_write(copy, (int2)(0), intel_sub_group_block_read(rows, (int2)(4)));
    bytes[I] = blocks[I];
    write_imageui(image, (int2)(I, 0), 1);
    atomic_work_item_fence(CLK_IMAGE_MEM_FENCE, memory_order_seq_cst, memory_scope_work_group);
    barrier(CLK_LOCAL_MEM_FENCE);
    blocks[I] = read_imageui(image, (int2)(I, 1)).x + bytes[I + 1];
}
