"""Stencils and convolutions on buffers."""

import numpy as np
from numpy import int32
from numpy.lib.stride_tricks import sliding_window_view

from . import Launch, Out, uniform


def case_heat_3d(scale):
    u = uniform(8 * scale, 16 * scale, 128)
    around = sum(np.roll(u, step, axis) for axis in range(3) for step in (-1, 1))
    expected = u.copy()
    expected[1:-1, 1:-1, 1:-1] = (0.4 * u + 0.1 * around)[1:-1, 1:-1, 1:-1]
    return Launch("""
        kernel void heat(global const float *u, global float *v, int nx, int ny, int nz) {
            int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
            int i = (z * ny + y) * nx + x;
            if (x == 0 || y == 0 || z == 0 || x == nx - 1 || y == ny - 1 || z == nz - 1)
                v[i] = u[i];
            else
                v[i] = 0.4f * u[i] + 0.1f * (u[i - 1] + u[i + 1] + u[i - nx] + u[i + nx] +
                                             u[i - nx * ny] + u[i + nx * ny]);
        }""", u.shape[::-1], (32, 4, 2), [u, Out(expected, 1e-6), *map(int32, u.shape[::-1])])


def case_jacobi_2d(scale):
    n = 128 * scale
    u = uniform(n + 2, n + 2)
    mean = (u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:]) / 4
    return Launch("""
        kernel void relax(global const float *u, global float *v, int n) {
            int x = get_global_id(0), y = get_global_id(1), pitch = n + 2;
            global const float *p = u + (y + 1) * pitch + x + 1;
            v[y * n + x] = 0.25f * (p[-pitch] + p[pitch] + p[-1] + p[1]);
        }""", (n, n), None, [u, Out(mean, 1e-6), int32(n)])


def case_convolution_5x5(scale):
    n = 64 * scale
    plane, weights = uniform(n, n), uniform(5, 5)
    windows = sliding_window_view(np.pad(plane, 2, "edge"), (5, 5))
    return Launch("""
        kernel void convolve(global const float *in, constant float *weights, global float *out,
                             int n, int radius) {
            int x = get_global_id(0), y = get_global_id(1), w = 0;
            float sum = 0;
            for (int j = -radius; j <= radius; j++)
                for (int i = -radius; i <= radius; i++)
                    sum += weights[w++] * in[clamp(y + j, 0, n - 1) * n + clamp(x + i, 0, n - 1)];
            out[y * n + x] = sum;
        }""", (n, n), (16, 16),
                  [plane, weights, Out(np.einsum("yxji,ji->yx", windows, weights), 1e-5),
                   int32(n), int32(2)])


def case_fir_filter(scale):
    n = 4096 * scale**2
    signal, taps = uniform(n + 31), uniform(32)
    return Launch("""
        kernel void fir(global const float *signal, global const float *taps, global float *out) {
            size_t i = get_global_id(0);
            float sum = 0;
            for (int k = 0; k < 32; k++)
                sum = mad(signal[i + k], taps[k], sum);
            out[i] = sum;
        }""", (n,), (128,), [signal, taps, Out(np.correlate(signal, taps), 1e-5)])
