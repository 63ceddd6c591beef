"""Reductions, scans, sorting and FFT: work-groups that share local memory."""

import numpy as np

from . import Launch, Local, Out, integers, uniform


def case_reduction(scale):
    numbers = uniform(64 * scale**2, 256)
    return Launch("""
        kernel void sum(global const float *numbers, global float *sums, local float *partial) {
            size_t id = get_local_id(0);
            partial[id] = numbers[get_global_id(0)];
            for (size_t step = get_local_size(0) / 2; step > 0; step /= 2) {
                barrier(CLK_LOCAL_MEM_FENCE);
                if (id < step)
                    partial[id] += partial[id + step];
            }
            if (id == 0)
                sums[get_group_id(0)] = partial[0];
        }""", (numbers.size,), (256,), [numbers, Out(numbers.sum(1), 1e-5), Local(1024)])


def case_prefix_sum(scale):
    numbers = integers(32 * scale**2, 256, below=1000)
    return Launch("""
        kernel void scan(global const uint *in, global uint *out) {
            local uint sums[2][256];
            uint id = get_local_id(0), side = 0;
            sums[0][id] = in[get_global_id(0)];
            for (uint step = 1; step < 256; step *= 2, side ^= 1) {
                barrier(CLK_LOCAL_MEM_FENCE);
                sums[side ^ 1][id] = sums[side][id] + (id >= step ? sums[side][id - step] : 0);
            }
            out[get_global_id(0)] = sums[side][id];
        }""", (numbers.size,), (256,), [numbers, Out(numbers.cumsum(1, np.uint32))])


def case_bitonic_sort(scale):
    keys = integers(8 * scale**2, 512)
    return Launch("""
        kernel void sort(global const uint *in, global uint *out) {
            local uint keys[512];
            uint id = get_local_id(0), base = get_group_id(0) * 512;
            keys[id] = in[base + id];
            keys[id + 256] = in[base + id + 256];
            for (uint size = 2; size <= 512; size *= 2)
                for (uint stride = size / 2; stride > 0; stride /= 2) {
                    barrier(CLK_LOCAL_MEM_FENCE);
                    uint at = 2 * id - (id & (stride - 1)), a = keys[at], b = keys[at + stride];
                    if ((a > b) == ((at & size) == 0)) {
                        keys[at] = b;
                        keys[at + stride] = a;
                    }
                }
            barrier(CLK_LOCAL_MEM_FENCE);
            out[base + id] = keys[id];
            out[base + id + 256] = keys[id + 256];
        }""", (keys.size // 2,), (256,), [keys, Out(np.sort(keys))])


def case_histogram(scale):
    data = integers(65536 * scale**2, dtype=np.uint8)
    counts = np.bincount(data, minlength=256).astype(np.uint32)
    return Launch("""
        kernel void count(global const uchar4 *data, global uint *counts, uint quads) {
            local uint bins[256];
            bins[get_local_id(0)] = 0;
            barrier(CLK_LOCAL_MEM_FENCE);
            for (uint i = get_global_id(0); i < quads; i += get_global_size(0)) {
                uchar4 v = data[i];
                atomic_inc(bins + v.x); atomic_inc(bins + v.y);
                atomic_inc(bins + v.z); atomic_inc(bins + v.w);
            }
            barrier(CLK_LOCAL_MEM_FENCE);
            atomic_add(counts + get_local_id(0), bins[get_local_id(0)]);
        }""", (2048 * scale,), (256,), [data, Out(counts), np.uint32(data.size // 4)])


def case_fft_256(scale):
    signal = uniform(16 * scale**2, 512).view(np.complex64)
    return Launch("""
        kernel void fft(global const float2 *in, global float2 *out) {
            local float2 data[256];
            int id = get_local_id(0), base = get_group_id(0) * 256;
            float2 a = in[base + id], b = in[base + id + 128];
            for (int span = 1; span < 256; span *= 2) {
                int k = id & (span - 1), to = 2 * id - k;
                float c, s = sincos(-M_PI_F * k / span, &c);
                float2 turned = (float2)(b.x * c - b.y * s, b.x * s + b.y * c);
                barrier(CLK_LOCAL_MEM_FENCE);
                data[to] = a + turned;
                data[to + span] = a - turned;
                barrier(CLK_LOCAL_MEM_FENCE);
                a = data[id];
                b = data[id + 128];
            }
            out[base + id] = a;
            out[base + id + 128] = b;
        }""", (signal.size // 2,), (128,),
                  [signal, Out(np.fft.fft(signal).astype(np.complex64), 1e-5)])


def case_softmax_rows(scale):
    logits = uniform(16 * scale**2, 512, low=-8, high=8)
    powers = np.exp(logits - logits.max(1, keepdims=True))
    return Launch("""
        float combine(local float *shared, float mine, bool largest) {
            int id = get_local_id(0);
            barrier(CLK_LOCAL_MEM_FENCE);
            shared[id] = mine;
            for (int step = 32; step > 0; step >>= 1) {
                barrier(CLK_LOCAL_MEM_FENCE);
                if (id < step)
                    shared[id] = largest ? fmax(shared[id], shared[id + step])
                                         : shared[id] + shared[id + step];
            }
            barrier(CLK_LOCAL_MEM_FENCE);
            return shared[0];
        }
        kernel void softmax(global const float *in, global float *out, int width) {
            local float shared[64];
            int base = get_group_id(0) * width;
            float top = -INFINITY, sum = 0;
            for (int i = get_local_id(0); i < width; i += 64)
                top = fmax(top, in[base + i]);
            top = combine(shared, top, true);
            for (int i = get_local_id(0); i < width; i += 64)
                sum += exp(in[base + i] - top);
            sum = combine(shared, sum, false);
            for (int i = get_local_id(0); i < width; i += 64)
                out[base + i] = exp(in[base + i] - top) / sum;
        }""", (len(logits) * 64,), (64,),
                  [logits, Out(powers / powers.sum(1, keepdims=True), 1e-5), np.int32(512)])
