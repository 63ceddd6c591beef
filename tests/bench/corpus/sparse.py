"""Sparse linear algebra and other irregular access."""

import numpy as np
from numpy import int32

from . import Launch, Out, integers, uniform


def compressed_rows(rows):
    starts = np.concatenate([[0], np.cumsum(integers(rows, below=24) + 1)]).astype(int32)
    return starts, integers(starts[-1], dtype=int32, below=rows)


def case_csr_matrix_vector(scale):
    rows = 1024 * scale**2
    starts, columns = compressed_rows(rows)
    values, x = uniform(columns.size), uniform(rows)
    return Launch("""
        kernel void spmv(global const int *starts, global const int *columns,
                         global const float *values, global const float *x, global float *y) {
            int row = get_global_id(0);
            float sum = 0;
            for (int i = starts[row]; i < starts[row + 1]; i++)
                sum += values[i] * x[columns[i]];
            y[row] = sum;
        }""", (rows,), (128,), [starts, columns, values, x,
                                Out(np.add.reduceat(values * x[columns], starts[:-1]), 1e-5)])


def case_breadth_first_step(scale):
    nodes = 2048 * scale**2
    starts, edges = compressed_rows(nodes)
    level = np.where(integers(nodes, below=8) == 0, 3, -1).astype(int32)
    reached = np.logical_or.reduceat(level[edges] == 3, starts[:-1]) & (level < 0)
    return Launch("""
        kernel void advance(global const int *starts, global const int *edges,
                            global const int *level, global int *next, int depth) {
            size_t node = get_global_id(0);
            int mine = level[node];
            for (int i = starts[node]; mine < 0 && i < starts[node + 1]; i++)
                if (level[edges[i]] == depth)
                    mine = depth + 1;
            next[node] = mine;
        }""", (nodes,), None, [starts, edges, level, Out(np.where(reached, 4, level)), int32(3)])


def case_binary_search(scale):
    table, keys = np.sort(integers(1000 * scale**2)), integers(4096 * scale**2)
    return Launch("""
        kernel void search(global const uint *table, uint size, global const uint *keys,
                           global uint *places) {
            uint key = keys[get_global_id(0)], low = 0, high = size;
            while (low < high) {
                uint middle = (low + high) / 2;
                if (table[middle] < key)
                    low = middle + 1;
                else
                    high = middle;
            }
            places[get_global_id(0)] = low;
        }""", keys.shape, None, [table, np.uint32(table.size), keys,
                                 Out(np.searchsorted(table, keys).astype(np.uint32))])
