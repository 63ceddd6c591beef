/* The back end: one lowered LLVM function in, Gen9 machine code out. intrinsics.h says what
 * "lowered" means. The function is only read, and calls on different functions may run at once. */
#pragma once

#include <llvm-c/Types.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define BACKEND_MAX_PAYLOAD_BYTES 3072
#define BACKEND_MAX_WORK_GROUP_SIZE 256
#define BACKEND_MAX_SCRATCH_BYTES (2u << 20) /* per hardware thread */
#define BACKEND_SPILL_REACH (128u << 10)     /* of a scratch block message */
#define BACKEND_MAX_PRIVATE_BYTES ((BACKEND_MAX_SCRATCH_BYTES - BACKEND_SPILL_REACH) / 8)

struct backend_options {
    bool low_power;         /* Gen9LP: no dword multiply, stricter 64-bit regions */
    bool flush_denormals;   /* -cl-denorms-are-zero: single precision may flush */
    bool rewrites_images;   /* an image that is read may also be written */
    bool uses_sub_groups;   /* the program does, and not only the built-ins */
    bool validate;          /* check the IR after each pass; CRULLER_DEBUG=validate does too */
    bool want_origins;      /* fill backend_result.origins */
    unsigned simd_width;    /* 8, 16 or 32 to require one; 0 lets the back end choose */
    unsigned local_size[3]; /* the work-group size when it is known, else zeros */
    unsigned private_bytes; /* size of a work-item's GEN_SPACE_PRIVATE */
};

/* The code from `offset` on, up to the next entry, comes from this instruction (or from none). */
struct backend_origin {
    unsigned offset;
    LLVMValueRef instruction;
};

/* A thread starts with r0, then `local_id_dimensions` vectors of 16-bit local ids (one register
 * each; two at SIMD32), then the cross-thread payload. The kernel sets cr0's denormal bits itself,
 * and expects round-to-nearest-even and IEEE mode from the interface descriptor. */
struct backend_result {
    uint8_t *code; /* malloc'ed; not padded for prefetch */
    size_t code_bytes;
    unsigned simd_width;
    unsigned local_id_dimensions; /* 1 to 3: x, then y, then z */
    unsigned payload_bytes;       /* the prefix of the payload that is read; a multiple of 32 */
    unsigned scratch_bytes;       /* per thread, spills and private memory; not rounded up */
    unsigned spill_bytes;         /* the spills' share of scratch_bytes */
    unsigned instruction_count;
    unsigned register_count;        /* the most that hold values at once */
    struct backend_origin *origins; /* malloc'ed, by ascending offset */
    size_t origin_count;
    bool uses_barrier;
    char error[256]; /* why backend_compile returned false */
};

bool backend_compile(LLVMValueRef function, const struct backend_options *options,
                     struct backend_result *result);
