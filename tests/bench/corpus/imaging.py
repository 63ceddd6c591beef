"""Image filters."""

import numpy as np
from numpy import int32, uint8
from numpy.lib.stride_tricks import sliding_window_view

from . import Image, Launch, Out, integers, uniform


def case_image_blur(scale):
    n = 64 * scale
    picture = uniform(n, n, 4, low=0)
    windows = sliding_window_view(np.pad(picture, [(1, 1), (1, 1), (0, 0)], "edge"), (3, 3), (0, 1))
    return Launch("""
        constant sampler_t edge = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE |
                                  CLK_FILTER_NEAREST;
        kernel void blur(read_only image2d_t in, write_only image2d_t out) {
            int2 at = (int2)(get_global_id(0), get_global_id(1));
            float4 sum = 0;
            for (int y = -1; y <= 1; y++)
                for (int x = -1; x <= 1; x++)
                    sum += read_imagef(in, edge, at + (int2)(x, y));
            write_imagef(out, at, sum / 9);
        }""", (n, n), None, [Image(picture), Image(Out(windows.mean((3, 4)), 1e-5))])


def case_sobel(scale):
    n = 128 * scale
    grey = integers(n + 2, n + 2, dtype=uint8)
    windows = sliding_window_view(grey.astype(int32), (3, 3))
    weights = np.outer([1, 2, 1], [-1, 0, 1])
    edges = sum(abs(np.einsum("yxji,ji->yx", windows, w)) for w in (weights, weights.T))
    return Launch("""
        kernel void sobel(global const uchar *in, global uchar *out, int n) {
            int x = get_global_id(0), y = get_global_id(1);
            global const uchar *a = in + y * (n + 2) + x, *b = a + n + 2, *c = b + n + 2;
            int across = a[2] - a[0] + 2 * (b[2] - b[0]) + c[2] - c[0];
            int down = c[0] - a[0] + 2 * (c[1] - a[1]) + c[2] - a[2];
            out[y * n + x] = convert_uchar_sat(abs(across) + abs(down));
        }""", (n, n), (32, 8), [grey, Out(np.minimum(edges, 255).astype(uint8)), int32(n)])


def case_alpha_blend(scale):
    top, bottom = integers(2, 16384 * scale**2, 4, dtype=uint8)
    alpha = top[:, 3:].astype(int32)
    blend = (top * alpha + bottom * (255 - alpha) + 127) // 255
    return Launch("""
        kernel void over(global const uchar4 *top, global const uchar4 *bottom,
                         global uchar4 *out) {
            size_t i = get_global_id(0);
            uint4 a = convert_uint4(top[i]), b = convert_uint4(bottom[i]);
            out[i] = convert_uchar4((a * a.w + b * (255 - a.w) + 127) / 255);
        }""", (len(top),), None, [top, bottom, Out(blend.astype(uint8))])


def case_median_3x3(scale):
    n = 64 * scale
    plane = uniform(n + 2, n + 2)
    return Launch("""
        kernel void median(global const float *in, global float *out, int n) {
            int x = get_global_id(0), y = get_global_id(1);
            float v[9];
            for (int i = 0; i < 9; i++)
                v[i] = in[(y + i / 3) * (n + 2) + x + i % 3];
            for (int i = 0; i < 5; i++)
                for (int j = i + 1; j < 9; j++) {
                    float low = min(v[i], v[j]);
                    v[j] = max(v[i], v[j]);
                    v[i] = low;
                }
            out[y * n + x] = v[4];
        }""", (n, n), None,
                  [plane, Out(np.median(sliding_window_view(plane, (3, 3)), (2, 3))), int32(n)])
