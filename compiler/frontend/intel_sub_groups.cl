/* The functions of cl_intel_subgroups and its companions, which Clang does not declare itself. */
#pragma clang system_header
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

#define __FUNCTION __attribute__((overloadable, convergent))

#define __SHUFFLES(T)                                      \
    T __FUNCTION intel_sub_group_shuffle(T, uint);         \
    T __FUNCTION intel_sub_group_shuffle_down(T, T, uint); \
    T __FUNCTION intel_sub_group_shuffle_up(T, T, uint);   \
    T __FUNCTION intel_sub_group_shuffle_xor(T, uint);
#define __BROADCAST(T) T __FUNCTION intel_sub_group_broadcast(T, uint);
#define __EACH_WIDTH(F, T) F(T) F(T##2) F(T##3) F(T##4) F(T##8) F(T##16)

#define __SCANS(T, operation)                                   \
    T __FUNCTION intel_sub_group_reduce_##operation(T);         \
    T __FUNCTION intel_sub_group_scan_exclusive_##operation(T); \
    T __FUNCTION intel_sub_group_scan_inclusive_##operation(T);
#define __NARROW(T)             \
    __EACH_WIDTH(__SHUFFLES, T) \
    __EACH_WIDTH(__BROADCAST, T) __SCANS(T, add) __SCANS(T, min) __SCANS(T, max)

#if __OPENCL_C_VERSION__ >= 200
#define __READ_WRITE_BLOCK(V, suffix)                                            \
    V __FUNCTION intel_sub_group_block_read##suffix(read_write image2d_t, int2); \
    void __FUNCTION intel_sub_group_block_write##suffix(read_write image2d_t, int2, V);
#else
#define __READ_WRITE_BLOCK(V, suffix)
#endif
#define __BLOCK(T, V, suffix)                                                           \
    V __FUNCTION intel_sub_group_block_read##suffix(const global T *);                  \
    V __FUNCTION intel_sub_group_block_read##suffix(read_only image2d_t, int2);         \
    void __FUNCTION intel_sub_group_block_write##suffix(global T *, V);                 \
    void __FUNCTION intel_sub_group_block_write##suffix(write_only image2d_t, int2, V); \
    __READ_WRITE_BLOCK(V, suffix)
#define __BLOCKS(T, suffix) \
    __BLOCK(T, T, suffix)   \
    __BLOCK(T, T##2, suffix##2) __BLOCK(T, T##4, suffix##4) __BLOCK(T, T##8, suffix##8)

/* clang-format off */
__EACH_WIDTH(__SHUFFLES, float) __EACH_WIDTH(__SHUFFLES, int) __EACH_WIDTH(__SHUFFLES, uint)
__SHUFFLES(long) __SHUFFLES(ulong) __SHUFFLES(half) __SHUFFLES(double)
__NARROW(char) __NARROW(uchar) __NARROW(short) __NARROW(ushort)
__BLOCKS(uint, ) __BLOCKS(uint, _ui) __BLOCKS(ushort, _us) __BLOCKS(uchar, _uc) __BLOCKS(ulong, _ul)
__BLOCK(uchar, uchar16, _uc16)
/* clang-format on */

#undef __FUNCTION
#undef __SHUFFLES
#undef __BROADCAST
#undef __EACH_WIDTH
#undef __SCANS
#undef __NARROW
#undef __READ_WRITE_BLOCK
#undef __BLOCK
#undef __BLOCKS
#pragma OPENCL EXTENSION cl_khr_fp16 : disable
