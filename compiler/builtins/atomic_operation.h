/* The operations that the link step asks of library/atomic.cl. Valid C and OpenCL C. */
#pragma once

enum atomic_operation {
    OPERATION_EXCHANGE,
    OPERATION_COMPARE_EXCHANGE,
    OPERATION_ADD,
    OPERATION_SUBTRACT,
    OPERATION_AND,
    OPERATION_OR,
    OPERATION_XOR,
    OPERATION_MIN,
    OPERATION_MAX,
    OPERATION_UNSIGNED_MIN,
    OPERATION_UNSIGNED_MAX,
};
