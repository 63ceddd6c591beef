"""Transcendental math, fp16, fp64 and divergent code."""

import numpy as np
from numpy import float16, float32, float64, int32

from . import Launch, Out, uniform


def case_mandelbrot(scale):
    n = 64 * scale
    step = float32(2.5 / n)
    row, column = np.indices((n, n), float32).reshape(2, -1)
    real, imaginary = column * step - float32(2), row * step - float32(1.25)
    x, y = np.zeros((2, n * n), float32)
    steps, live = np.zeros(n * n, int32), np.arange(n * n)
    for _ in range(256):
        steps[live] += 1
        x, y = x * x - y * y + real[live], 2 * x * y + imaginary[live]
        inside = x * x + y * y <= 4
        x, y, live = x[inside], y[inside], live[inside]
    return Launch("""
        #pragma OPENCL FP_CONTRACT OFF
        kernel void mandelbrot(global int *image, float step, int limit) {
            int column = get_global_id(0), row = get_global_id(1), steps = 0;
            float real = column * step - 2, imaginary = row * step - 1.25f, x = 0, y = 0;
            for (; steps < limit && x * x + y * y <= 4; steps++) {
                float next = x * x - y * y + real;
                y = 2 * x * y + imaginary;
                x = next;
            }
            image[row * get_global_size(0) + column] = steps;
        }""", (n, n), None, [Out(steps), step, int32(256)])


def case_gravity(scale):
    bodies = uniform(128 * scale, 4, low=0)
    apart = bodies[None, :, :3] - bodies[:, None, :3]
    pull = bodies[:, 3] * ((apart**2).sum(2) + float32(0.01))**-1.5
    expected = np.pad((apart * pull[..., None]).sum(1), [(0, 0), (0, 1)])
    return Launch("""
        kernel void attract(global const float4 *bodies, global float4 *forces, int count) {
            float3 me = bodies[get_global_id(0)].xyz, force = 0;
            for (int i = 0; i < count; i++) {
                float3 apart = bodies[i].xyz - me;
                float inverse = rsqrt(dot(apart, apart) + 0.01f);
                force += apart * (bodies[i].w * inverse * inverse * inverse);
            }
            forces[get_global_id(0)] = (float4)(force, 0);
        }""", (len(bodies),), (64,), [bodies, Out(expected, 1e-4), int32(len(bodies))])


def case_option_price(scale):
    spot, strike, years = uniform(3, 8192 * scale**2, low=1, high=10)

    def normal(d):
        k = 1 / (1 + 0.33267 * abs(d))
        tail = 0.3989423 * np.exp(-d * d / 2) * k * (0.4361836 + k * (0.937298 * k - 0.1201676))
        return np.where(d > 0, 1 - tail, tail)

    spread = 0.3 * np.sqrt(years)
    d = (np.log(spot / strike) + 0.065 * years) / spread
    price = spot * normal(d) - strike * np.exp(-0.02 * years) * normal(d - spread)
    return Launch("""
        float normal(float d) {
            float k = 1 / (1 + 0.33267f * fabs(d));
            float tail = 0.3989423f * exp(-d * d / 2) * k *
                         (0.4361836f + k * (0.937298f * k - 0.1201676f));
            return d > 0 ? 1 - tail : tail;
        }
        kernel void price(global const float *spot, global const float *strike,
                          global const float *years, global float *out, float rate, float sigma) {
            int i = get_global_id(0);
            float spread = sigma * sqrt(years[i]);
            float d = (log(spot[i] / strike[i]) + (rate + sigma * sigma / 2) * years[i]) / spread;
            out[i] = spot[i] * normal(d) - strike[i] * exp(-rate * years[i]) * normal(d - spread);
        }""", spot.shape, None,
                  [spot, strike, years, Out(price, 1e-5), float32(0.02), float32(0.3)])


def case_great_circle(scale):
    places = uniform(4096 * scale**2, 2, low=-1.2, high=1.2)
    latitude, longitude = places.T
    a = np.sin((latitude - 0.5) / 2)**2 + np.cos(latitude) * np.cos(0.5) * np.sin(longitude / 2)**2
    return Launch("""
        kernel void angle(global const float2 *places, float2 home, global float *out) {
            float2 place = places[get_global_id(0)], s = sin((place - home) / 2);
            float a = s.x * s.x + cos(place.x) * cos(home.x) * s.y * s.y;
            out[get_global_id(0)] = 2 * atan2(sqrt(a), sqrt(1 - a));
        }""", a.shape, None, [places, np.complex64(0.5),
                              Out(2 * np.arctan2(np.sqrt(a), np.sqrt(1 - a)), 1e-5)])


def case_half_activation(scale):
    x, gain = uniform(2, 16384 * scale**2, dtype=float16)
    return Launch("""
        #pragma OPENCL EXTENSION cl_khr_fp16 : enable
        kernel void activate(global const half4 *x, global const half4 *gain, global half4 *out) {
            size_t i = get_global_id(0);
            half4 v = x[i] * gain[i] * 4.0h + 0.25h;
            out[i] = v * clamp(v + 3.0h, 0.0h, 6.0h) * 0.125h;
        }""", (x.size // 4,), None, [x, gain, Out(
            (x * gain * 4 + 0.25) * np.clip(x * gain * 4 + 3.25, 0, 6) * float16(0.125), 4e-3)])


def case_half_storage_dot(scale):
    weights, x = uniform(128 * scale, 128 * scale, dtype=float16), uniform(128 * scale)
    return Launch("""
        kernel void project(global const half *weights, global const float *x, global float *y) {
            int row = get_global_id(0), n = get_global_size(0);
            float sum = 0;
            for (int k = 0; k < n; k++)
                sum += vload_half(k * n + row, weights) * x[k];
            y[row] = sum;
        }""", x.shape, (64,), [weights, x, Out(x @ weights.astype(float32), 1e-5)])


def case_double_pair_energy(scale):
    x, y = uniform(2, 128 * scale, dtype=float64, low=0, high=20)
    squares = (x[:, None] - x)**2 + (y[:, None] - y)**2 + 0.5
    return Launch("""
        kernel void energy(global const double *x, global const double *y, global double *out) {
            size_t me = get_global_id(0);
            double sum = 0;
            for (size_t i = 0; i < get_global_size(0); i++) {
                double dx = x[i] - x[me], dy = y[i] - y[me], square = dx * dx + dy * dy + 0.5;
                sum += 1 / (square * square * square) - sqrt(square);
            }
            out[me] = sum;
        }""", x.shape, (32,), [x, y, Out((squares**-3 - np.sqrt(squares)).sum(1), 1e-12)])


def case_double_log_sum(scale):
    a, b = uniform(2, 4096 * scale**2, dtype=float64, low=-20, high=20)
    return Launch("""
        kernel void add(global const double *a, global const double *b, global double *out) {
            size_t i = get_global_id(0);
            out[i] = log(exp(a[i]) + exp(b[i]));
        }""", a.shape, None, [a, b, Out(np.logaddexp(a, b), 1e-14)])


def case_nearest_centre(scale):
    points, centres = uniform(2048 * scale**2, 4), uniform(24, 4)
    squares = np.stack([((points - centre)**2).sum(1) for centre in centres])
    return Launch("""
        kernel void nearest(global const float *points, global const float *centres,
                            global float *out, int count, int dimensions) {
            int me = get_global_id(0);
            float best = FLT_MAX;
            for (int c = 0; c < count; c++) {
                float square = 0;
                for (int d = 0; d < dimensions && square < best; d++) {
                    float apart = points[me * dimensions + d] - centres[c * dimensions + d];
                    square += apart * apart;
                }
                if (square < best)
                    best = square;
            }
            out[me] = best;
        }""", (len(points),), None,
                  [points, centres, Out(squares.min(0), 1e-5), int32(24), int32(4)])
