"""Dense linear algebra."""

import numpy as np
from numpy import float32, int32

from . import Launch, Out, uniform


def case_tiled_matrix_product(scale):
    n = 48 * scale
    a, b = uniform(n, n), uniform(n, n)
    return Launch("""
        kernel void multiply(global const float *a, global const float *b, global float *c, int n) {
            local float tile_a[16][16], tile_b[16][16];
            int x = get_local_id(0), y = get_local_id(1);
            int column = get_global_id(0), row = get_global_id(1);
            float sum = 0;
            for (int start = 0; start < n; start += 16) {
                tile_a[y][x] = a[row * n + start + x];
                tile_b[y][x] = b[(start + y) * n + column];
                barrier(CLK_LOCAL_MEM_FENCE);
                for (int k = 0; k < 16; k++)
                    sum += tile_a[y][k] * tile_b[k][x];
                barrier(CLK_LOCAL_MEM_FENCE);
            }
            c[row * n + column] = sum;
        }""", (n, n), (16, 16), [a, b, Out(a @ b, 1e-5), int32(n)])


def case_saxpy(scale):
    x, y = uniform(2, 32768 * scale**2)
    return Launch("""
        kernel void saxpy(float a, global const float *x, global float *y, int n) {
            int i = get_global_id(0);
            if (i < n)
                y[i] += a * x[i];
        }""", x.shape, (256,), [float32(3), x, Out(3 * x + y, 1e-6, y), int32(x.size)])


def case_matrix_vector(scale):
    n = 128 * scale
    a, x = uniform(n, n), uniform(n)
    return Launch("""
        kernel void gemv(global const float *a, global const float *x, global float *y, int n) {
            int row = get_global_id(0);
            float sum = 0;
            for (int k = 0; k < n; k++)
                sum += a[row * n + k] * x[k];
            y[row] = sum;
        }""", (n,), (64,), [a, x, Out(a @ x, 1e-5), int32(n)])


def case_naive_matrix_product(scale):
    n = 32 * scale
    a, b = uniform(n, n), uniform(n, n)
    return Launch("""
        kernel void multiply(global const float *a, global const float *b, global float *c, int n) {
            int column = get_global_id(0), row = get_global_id(1);
            float sum = 0;
            for (int k = 0; k < n; k++)
                sum += a[row * n + k] * b[k * n + column];
            c[row * n + column] = sum;
        }""", (n, n), (32, 4), [a, b, Out(a @ b, 1e-5), int32(n)])


def case_transpose(scale):
    n = 128 * scale
    a = uniform(n, n)
    return Launch("""
        kernel void transpose(global const float *in, global float *out, uint n) {
            local float tile[16][17];
            uint x = get_local_id(0), y = get_local_id(1);
            tile[y][x] = in[get_global_id(1) * n + get_global_id(0)];
            barrier(CLK_LOCAL_MEM_FENCE);
            out[(get_group_id(0) * 16 + y) * n + get_group_id(1) * 16 + x] = tile[x][y];
        }""", (n, n), (16, 16), [a, Out(a.T), np.uint32(n)])


def case_blocked_matrix_product(scale):
    n = 64 * scale
    a, b = uniform(n, n), uniform(n, n)
    return Launch("""
        kernel void multiply(global const float4 *a, global const float4 *b, global float4 *c,
                             int quads) {
            int column = get_global_id(0), row = 4 * get_global_id(1);
            float4 sum[4] = {0};
            for (int k = 0; k < quads; k++) {
                global const float4 *p = b + 4 * k * quads + column;
                float4 b0 = p[0], b1 = p[quads], b2 = p[2 * quads], b3 = p[3 * quads];
                for (int i = 0; i < 4; i++) {
                    float4 v = a[(row + i) * quads + k];
                    sum[i] += v.x * b0 + v.y * b1 + v.z * b2 + v.w * b3;
                }
            }
            for (int i = 0; i < 4; i++)
                c[(row + i) * quads + column] = sum[i];
        }""", (n // 4, n // 4), (16, 4), [a, b, Out(a @ b, 1e-5), int32(n // 4)])
