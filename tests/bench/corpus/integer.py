"""Hashing and other integer work."""

import numpy as np
from numpy import uint32, uint64

from . import Launch, Out, integers


def case_chacha_rounds(scale):
    start = integers(1024 * scale**2, 16)
    x = list(start.T.copy())
    for diagonal in [0, 1] * 10:
        for i in range(4):
            a, b, c, d = (4 * row + (i + row * diagonal) % 4 for row in range(4))
            for add, to, mix, turn in [(b, a, d, 16), (d, c, b, 12), (b, a, d, 8), (d, c, b, 7)]:
                x[to] += x[add]
                x[mix] ^= x[to]
                x[mix] = x[mix] << uint32(turn) | x[mix] >> uint32(32 - turn)
    return Launch("""
        #define STEP(add, to, mix, turn) x[to] += x[add]; x[mix] = rotate(x[mix] ^ x[to], turn)
        #define QUARTER(a, b, c, d) \\
            STEP(b, a, d, 16u); STEP(d, c, b, 12u); STEP(b, a, d, 8u); STEP(d, c, b, 7u)
        kernel void chacha(global const uint *in, global uint *out) {
            uint x[16], base = get_global_id(0) * 16;
            for (int i = 0; i < 16; i++)
                x[i] = in[base + i];
            for (int round = 0; round < 10; round++) {
                QUARTER(0, 4, 8, 12); QUARTER(1, 5, 9, 13);
                QUARTER(2, 6, 10, 14); QUARTER(3, 7, 11, 15);
                QUARTER(0, 5, 10, 15); QUARTER(1, 6, 11, 12);
                QUARTER(2, 7, 8, 13); QUARTER(3, 4, 9, 14);
            }
            for (int i = 0; i < 16; i++)
                out[base + i] = x[i] + in[base + i];
        }""", (len(start),), (64,), [start, Out(np.stack(x, 1) + start)])


def case_mix_64(scale):
    keys = integers(8192 * scale**2, dtype=uint64)
    z = keys.copy()
    for _ in range(4):
        z = (z ^ z >> uint64(30)) * uint64(0xbf58476d1ce4e5b9)
        z = (z ^ z >> uint64(27)) * uint64(0x94d049bb133111eb)
    return Launch("""
        kernel void scramble(global const ulong *keys, global uint *buckets, uint count) {
            ulong z = keys[get_global_id(0)];
            for (int i = 0; i < 4; i++) {
                z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
                z = (z ^ z >> 27) * 0x94d049bb133111eb;
            }
            buckets[get_global_id(0)] = (uint)(z >> 32) % count;
        }""", keys.shape, None, [keys, Out((z >> uint64(32)).astype(uint32) % 1009), uint32(1009)])


def case_table_checksum(scale):
    records, table = integers(1024 * scale**2, 48, dtype=np.uint8), integers(256)
    state = np.full(len(records), 0xffffffff, uint32)
    for byte in records.T:
        state = table[(state ^ byte) & 255] ^ state >> uint32(8)
    return Launch("""
        kernel void checksum(global const uchar *records, int length, constant uint *table,
                             global uint *sums) {
            global const uchar *p = records + get_global_id(0) * length;
            uint state = ~0u;
            for (int i = 0; i < length; i++)
                state = table[(state ^ p[i]) & 255] ^ state >> 8;
            sums[get_global_id(0)] = state;
        }""", state.shape, (64,), [records, np.int32(48), table, Out(state)])


def case_greatest_common_divisor(scale):
    a, b = integers(2, 2048 * scale**2)
    return Launch("""
        kernel void gcd(global const uint *as, global const uint *bs, global uint *out) {
            uint a = as[get_global_id(0)], b = bs[get_global_id(0)];
            while (b) {
                uint rest = a % b;
                a = b;
                b = rest;
            }
            out[get_global_id(0)] = a;
        }""", a.shape, None, [a, b, Out(np.gcd(a, b))])
