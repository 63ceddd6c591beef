/*
 * The commands of Gen9's command streamer that compute work uses, and the registers that a batch
 * may set. Usable in the kernel. To write one:
 *
 *     uint32_t *walker = gen9_emit(&next, GEN9_GPGPU_WALKER);
 *     gen9_set(walker, GEN9_WALKER_SIMD, GEN9_WALKER_SIMD16);
 */
#ifndef GEN9_COMMANDS_H
#define GEN9_COMMANDS_H

#include "field.h"

/* A command's constant is its first dword, with its usual length in dwords. */
#define GEN9_LENGTH_BITS(dwords) ((dwords) > 1 ? (dwords) - 2 : 0)
#define GEN9_MI(opcode, dwords) ((opcode) << 23 | GEN9_LENGTH_BITS(dwords))
#define GEN9_PIPE(pipeline, opcode, subopcode, dwords) \
    (3 << 29 | (pipeline) << 27 | (opcode) << 24 | (subopcode) << 16 | GEN9_LENGTH_BITS(dwords))

enum gen9_command {
    GEN9_MI_NOOP = GEN9_MI(0x00, 1),
    GEN9_MI_USER_INTERRUPT = GEN9_MI(0x02, 1),
    GEN9_MI_ARB_CHECK = GEN9_MI(0x05, 1),
    GEN9_MI_ARB_ON_OFF = GEN9_MI(0x08, 1),
    GEN9_MI_BATCH_BUFFER_END = GEN9_MI(0x0a, 1),
    GEN9_MI_PREDICATE = GEN9_MI(0x0c, 1),
    GEN9_MI_MATH = GEN9_MI(0x1a, 2), /* and a dword for each further ALU step */
    GEN9_MI_SEMAPHORE_WAIT = GEN9_MI(0x1c, 4),
    GEN9_MI_STORE_DATA_IMM = GEN9_MI(0x20, 4),    /* 5 for a qword */
    GEN9_MI_STORE_DATA_INDEX = GEN9_MI(0x21, 3),  /* 4 for a qword */
    GEN9_MI_LOAD_REGISTER_IMM = GEN9_MI(0x22, 3), /* and two dwords for each further register */
    GEN9_MI_STORE_REGISTER_MEM = GEN9_MI(0x24, 4),
    GEN9_MI_FLUSH_DW = GEN9_MI(0x26, 4), /* not on the render engine; 5 for a qword */
    GEN9_MI_LOAD_REGISTER_MEM = GEN9_MI(0x29, 4),
    GEN9_MI_LOAD_REGISTER_REG = GEN9_MI(0x2a, 3),
    GEN9_MI_COPY_MEM_MEM = GEN9_MI(0x2e, 5),
    GEN9_MI_BATCH_BUFFER_START = GEN9_MI(0x31, 3),
    GEN9_MI_CONDITIONAL_BATCH_BUFFER_END = GEN9_MI(0x36, 4),
    GEN9_STATE_BASE_ADDRESS = GEN9_PIPE(0, 1, 1, 19),
    GEN9_STATE_SIP = GEN9_PIPE(0, 1, 2, 3),
    GEN9_GPGPU_CSR_BASE_ADDRESS = GEN9_PIPE(0, 1, 4, 3),
    GEN9_3DSTATE_VF_STATISTICS = GEN9_PIPE(1, 0, 0x0b, 1),
    GEN9_PIPELINE_SELECT = GEN9_PIPE(1, 1, 4, 1),
    GEN9_MEDIA_VFE_STATE = GEN9_PIPE(2, 0, 0, 9),
    GEN9_MEDIA_CURBE_LOAD = GEN9_PIPE(2, 0, 1, 4),
    GEN9_MEDIA_INTERFACE_DESCRIPTOR_LOAD = GEN9_PIPE(2, 0, 2, 4),
    GEN9_MEDIA_STATE_FLUSH = GEN9_PIPE(2, 0, 4, 2),
    GEN9_MEDIA_POOL_STATE = GEN9_PIPE(2, 0, 5, 6), /* Gen9LP regroups three subslices as two */
    GEN9_GPGPU_WALKER = GEN9_PIPE(2, 1, 5, 15),
    GEN9_3DSTATE_CC_STATE_POINTERS = GEN9_PIPE(3, 0, 0x0e, 2),
    GEN9_3DSTATE_SO_DECL_LIST = GEN9_PIPE(3, 1, 0x17, 3),
    GEN9_PIPE_CONTROL = GEN9_PIPE(3, 2, 0, 6),
    GEN9_3DPRIMITIVE = GEN9_PIPE(3, 3, 0, 7),
};

/* The bits of a first dword that name the command. */
static inline uint32_t gen9_command_opcode(uint32_t header)
{
    return header & (header >> 29 ? 0xffff0000 : 0xff800000);
}

/* In dwords. */
static inline unsigned int gen9_command_length(uint32_t header)
{
    uint32_t opcode = gen9_command_opcode(header);

    if (opcode < GEN9_MI(0x10, 1) || header >> 27 == GEN9_PIPELINE_SELECT >> 27)
        return 1;
    if (opcode == gen9_command_opcode(GEN9_MI_STORE_DATA_IMM))
        return (header & 0x3ff) + 2;
    if (opcode == gen9_command_opcode(GEN9_MI_FLUSH_DW))
        return (header & 0x3f) + 2;
    if (opcode == gen9_command_opcode(GEN9_3DSTATE_SO_DECL_LIST))
        return (header & 0x1ff) + 2;
    return (header & 0xff) + 2;
}

/*
 * Writes a command with all fields zero at *next, moves *next past it and returns it. For a longer
 * form, add the extra dwords to the constant.
 */
static inline uint32_t *gen9_emit(uint32_t **next, uint32_t header)
{
    uint32_t *command = *next;
    unsigned int length = gen9_command_length(header);

    command[0] = header;
    for (unsigned int i = 1; i < length; i++)
        command[i] = 0;
    *next += length;
    return command;
}

enum gen9_mi_field {
    /* Semaphores, atomics, stores, register loads and stores, conditional ends, a copy's source. */
    GEN9_MI_USE_GGTT = GEN9_FLAG(0, 22),

    GEN9_ARB_ENABLE = GEN9_FLAG(0, 0),

    GEN9_PREDICATE_COMPARE = GEN9_FIELD(0, 1, 0), /* true, false, sources equal, deltas equal */
    GEN9_PREDICATE_COMBINE = GEN9_FIELD(0, 4, 3), /* set, and, or, xor */
    GEN9_PREDICATE_LOAD = GEN9_FIELD(0, 7, 6),    /* keep, reserved, load, load inverted */

    GEN9_SEMAPHORE_COMPARE = GEN9_FIELD(0, 14, 12),
    GEN9_SEMAPHORE_POLL = GEN9_FLAG(0, 15),
    GEN9_SEMAPHORE_REGISTER = GEN9_FLAG(0, 16),
    GEN9_SEMAPHORE_DATA = GEN9_FIELD(1, 31, 0),
    GEN9_SEMAPHORE_ADDRESS = GEN9_ADDRESS(2, 47, 2),

    GEN9_STORE_QWORD = GEN9_FLAG(0, 21),
    GEN9_STORE_ADDRESS = GEN9_ADDRESS(1, 47, 2),
    GEN9_STORE_DATA = GEN9_FIELD(3, 31, 0),
    GEN9_STORE_DATA_QWORD = GEN9_FIELD(3, 63, 0),

    GEN9_STORE_INDEX_PER_CONTEXT = GEN9_FLAG(0, 21),
    GEN9_STORE_INDEX_OFFSET = GEN9_ADDRESS(1, 11, 2),
    GEN9_STORE_INDEX_DATA = GEN9_FIELD(2, 31, 0),

    /* All four register commands. */
    GEN9_REGISTER_OFFSET = GEN9_ADDRESS(1, 22, 2),
    GEN9_REGISTER_DATA = GEN9_FIELD(2, 31, 0),
    GEN9_REGISTER_MEMORY = GEN9_ADDRESS(2, 47, 2),
    GEN9_REGISTER_DESTINATION = GEN9_ADDRESS(2, 22, 2),
    GEN9_REGISTER_FORCE_POSTED = GEN9_FLAG(0, 12),
    GEN9_REGISTER_STORE_PREDICATED = GEN9_FLAG(0, 21),

    GEN9_FLUSH_NOTIFY = GEN9_FLAG(0, 8),
    GEN9_FLUSH_POST_SYNC = GEN9_FIELD(0, 15, 14),
    GEN9_FLUSH_TLB_INVALIDATE = GEN9_FLAG(0, 18),
    GEN9_FLUSH_STORE_INDEX = GEN9_FLAG(0, 21),
    GEN9_FLUSH_USE_GGTT = GEN9_FLAG(1, 2),
    GEN9_FLUSH_ADDRESS = GEN9_ADDRESS(1, 47, 3),

    GEN9_COPY_DESTINATION_GGTT = GEN9_FLAG(0, 21),
    GEN9_COPY_DESTINATION = GEN9_ADDRESS(1, 47, 2),
    GEN9_COPY_SOURCE = GEN9_ADDRESS(3, 47, 2),

    GEN9_BATCH_PPGTT = GEN9_FLAG(0, 8), /* and so unprivileged */
    GEN9_BATCH_PREDICATED = GEN9_FLAG(0, 15),
    GEN9_BATCH_SECOND_LEVEL = GEN9_FLAG(0, 22),
    GEN9_BATCH_ADDRESS = GEN9_ADDRESS(1, 47, 2),

    GEN9_CONDITIONAL_END_COMPARE = GEN9_FLAG(0, 21),
    GEN9_CONDITIONAL_END_DATA = GEN9_FIELD(1, 31, 0),
    GEN9_CONDITIONAL_END_ADDRESS = GEN9_ADDRESS(2, 47, 3),
};

/* Memory compared with the command's data. */
enum gen9_semaphore_compare {
    GEN9_SEMAPHORE_GREATER,
    GEN9_SEMAPHORE_GREATER_OR_EQUAL,
    GEN9_SEMAPHORE_LESS,
    GEN9_SEMAPHORE_LESS_OR_EQUAL,
    GEN9_SEMAPHORE_EQUAL,
    GEN9_SEMAPHORE_NOT_EQUAL,
};

/* GEN9_PC_FLAGS is a sum of these. */
enum gen9_pipe_control_flag {
    GEN9_PC_DEPTH_CACHE_FLUSH = 1 << 0,
    GEN9_PC_STALL_AT_SCOREBOARD = 1 << 1,
    GEN9_PC_STATE_CACHE_INVALIDATE = 1 << 2,
    GEN9_PC_CONSTANT_CACHE_INVALIDATE = 1 << 3,
    GEN9_PC_VF_CACHE_INVALIDATE = 1 << 4,
    GEN9_PC_DATA_CACHE_FLUSH = 1 << 5,
    GEN9_PC_FLUSH_ENABLE = 1 << 7,
    GEN9_PC_NOTIFY = 1 << 8,
    GEN9_PC_TEXTURE_CACHE_INVALIDATE = 1 << 10,
    GEN9_PC_INSTRUCTION_CACHE_INVALIDATE = 1 << 11,
    GEN9_PC_RENDER_TARGET_FLUSH = 1 << 12,
    GEN9_PC_WRITE_IMMEDIATE = 1 << 14,
    GEN9_PC_WRITE_TIMESTAMP = 3 << 14,
    GEN9_PC_MEDIA_STATE_CLEAR = 1 << 16,
    GEN9_PC_TLB_INVALIDATE = 1 << 18,
    GEN9_PC_CS_STALL = 1 << 20,
    GEN9_PC_STORE_INDEX = 1 << 21,
    GEN9_PC_WRITE_REGISTER = 1 << 23,
    GEN9_PC_USE_GGTT = 1 << 24,
    GEN9_PC_FLUSH_L3 = 1 << 27,
};

enum gen9_pipe_control_field {
    GEN9_PC_FLAGS = GEN9_FIELD(1, 31, 0),
    GEN9_PC_POST_SYNC = GEN9_FIELD(1, 15, 14),
    GEN9_PC_ADDRESS = GEN9_ADDRESS(2, 47, 2), /* a qword is written */
    GEN9_PC_DATA = GEN9_FIELD(4, 63, 0),
};

enum gen9_post_sync {
    GEN9_POST_SYNC_NONE,
    GEN9_POST_SYNC_IMMEDIATE,
    GEN9_POST_SYNC_DEPTH_COUNT,
    GEN9_POST_SYNC_TIMESTAMP,
};

enum gen9_pipeline_select_field {
    GEN9_SELECT_PIPELINE = GEN9_FIELD(0, 1, 0),
    GEN9_SELECT_SAMPLER_CLOCK_GATE = GEN9_FLAG(0, 4),
    GEN9_SELECT_MASK = GEN9_FIELD(0, 15, 8), /* which of bits 7:0 count */
};

enum gen9_pipeline {
    GEN9_PIPELINE_3D,
    GEN9_PIPELINE_MEDIA,
    GEN9_PIPELINE_GPGPU,
};

/* STATE_BASE_ADDRESS. A heap's constant is the dword of its base. */
enum gen9_heap {
    GEN9_HEAP_GENERAL = 1, /* scratch space and 32-bit stateless access */
    GEN9_HEAP_SURFACE = 4,
    GEN9_HEAP_DYNAMIC = 6, /* descriptors, samplers, CURBE */
    GEN9_HEAP_INDIRECT = 8,
    GEN9_HEAP_INSTRUCTION = 10,
};
#define GEN9_BASE_MODIFY(heap) GEN9_FLAG(heap, 0)
#define GEN9_BASE_MOCS(heap) GEN9_FIELD(heap, 10, 4)
#define GEN9_BASE_ADDRESS(heap) GEN9_ADDRESS(heap, 47, 12)
#define GEN9_BASE_STATELESS_MOCS GEN9_FIELD(3, 22, 16)
/* The general, dynamic, indirect and instruction heaps have a size, in bytes of whole pages. */
#define GEN9_BASE_SIZE_DWORD(heap) ((heap) == GEN9_HEAP_GENERAL ? 12 : 10 + (heap) / 2)
#define GEN9_BASE_SIZE_MODIFY(heap) GEN9_FLAG(GEN9_BASE_SIZE_DWORD(heap), 0)
#define GEN9_BASE_SIZE(heap) GEN9_ADDRESS(GEN9_BASE_SIZE_DWORD(heap), 31, 12)
#define GEN9_LARGEST_HEAP 0xfffff000u

enum gen9_media_field {
    GEN9_VFE_SCRATCH_SIZE = GEN9_FIELD(1, 3, 0), /* per thread, 1 KiB << this */
    GEN9_VFE_STACK_SIZE = GEN9_FIELD(1, 7, 4),
    GEN9_VFE_SCRATCH_BASE = GEN9_ADDRESS(1, 47, 10), /* in the general heap */
    GEN9_VFE_RESET_GATEWAY_TIMER = GEN9_FLAG(3, 7),
    GEN9_VFE_URB_ENTRIES = GEN9_FIELD(3, 15, 8),
    GEN9_VFE_THREADS_MINUS_1 = GEN9_FIELD(3, 31, 16),
    GEN9_VFE_CURBE_SIZE = GEN9_FIELD(5, 15, 0), /* these two in registers of 32 bytes */
    GEN9_VFE_URB_ENTRY_SIZE = GEN9_FIELD(5, 31, 16),
    GEN9_VFE_SCOREBOARD = GEN9_FLAG(6, 31),

    /* MEDIA_CURBE_LOAD and MEDIA_INTERFACE_DESCRIPTOR_LOAD, from the dynamic heap. */
    GEN9_LOAD_LENGTH = GEN9_FIELD(2, 16, 0),
    GEN9_LOAD_OFFSET = GEN9_FIELD(3, 31, 0),

    GEN9_STATE_FLUSH_DESCRIPTOR = GEN9_FIELD(1, 5, 0),

    GEN9_WALKER_PREDICATED = GEN9_FLAG(0, 8),
    GEN9_WALKER_INDIRECT_SIZE = GEN9_FLAG(0, 10), /* the ends come from GEN9_CS_DISPATCH_END */
    GEN9_WALKER_DESCRIPTOR = GEN9_FIELD(1, 5, 0),
    /* In the indirect heap: cross-thread data, then each thread's. With none, the CURBE serves. */
    GEN9_WALKER_DATA_LENGTH = GEN9_FIELD(2, 16, 0),
    GEN9_WALKER_DATA_OFFSET = GEN9_ADDRESS(3, 31, 6),
    GEN9_WALKER_THREADS_X_MINUS_1 = GEN9_FIELD(4, 5, 0),
    GEN9_WALKER_THREADS_Y_MINUS_1 = GEN9_FIELD(4, 13, 8),
    GEN9_WALKER_THREADS_Z_MINUS_1 = GEN9_FIELD(4, 21, 16),
    GEN9_WALKER_SIMD = GEN9_FIELD(4, 31, 30),
    /* Group ids run from the start up to, but not including, the end. */
    GEN9_WALKER_START_X = GEN9_FIELD(5, 31, 0),
    GEN9_WALKER_END_X = GEN9_FIELD(7, 31, 0),
    GEN9_WALKER_START_Y = GEN9_FIELD(8, 31, 0),
    GEN9_WALKER_END_Y = GEN9_FIELD(10, 31, 0),
    GEN9_WALKER_START_Z = GEN9_FIELD(11, 31, 0),
    GEN9_WALKER_END_Z = GEN9_FIELD(12, 31, 0),
    GEN9_WALKER_RIGHT_MASK = GEN9_FIELD(13, 31, 0), /* channels of the last thread in X */
    GEN9_WALKER_BOTTOM_MASK = GEN9_FIELD(14, 31, 0),
};

enum gen9_walker_simd {
    GEN9_WALKER_SIMD8,
    GEN9_WALKER_SIMD16,
    GEN9_WALKER_SIMD32,
};

/* The CURBE and the URB entries share this many registers with 32 for interface descriptors. */
#define GEN9_URB_REGISTERS 2048
#define GEN9_LARGEST_SCRATCH_CODE 11 /* 2 MiB */
/* How far the hardware reads past the end of a kernel and of a batch. */
#define GEN9_KERNEL_PADDING 512
#define GEN9_BATCH_PADDING 4096

/* Registers of the render context that commands use. */
#define GEN9_CS_TIMESTAMP 0x2358
#define GEN9_CS_CONTEXT_TIMESTAMP 0x23a8
#define GEN9_CS_PREDICATE_SOURCE(index) (0x2400 + 8 * (index))
#define GEN9_CS_PREDICATE_RESULT 0x2418
#define GEN9_CS_DISPATCH_END(axis) (0x2500 + 4 * (axis))
#define GEN9_CS_GENERAL(index) (0x2600 + 8 * (index))

/* A masked register: bits 31:16 of a write say which of bits 15:0 change. */
#define GEN9_CS_PREEMPTION 0x2580
#define GEN9_CS_PREEMPTION_LEVEL (3 << 1)
#define GEN9_CS_PREEMPT_MID_THREAD (0 << 1)
#define GEN9_CS_PREEMPT_WORK_GROUP (1 << 1)
#define GEN9_CS_PREEMPT_COMMAND (2 << 1)

/* Masked, and Gemini Lake's only. The bit must be clear for compute barriers to work. */
#define GEN9_CS_BARRIER_MODE 0x731c
#define GEN9_CS_BARRIER_MODE_3D (1 << 7)

/* The L3 partition: ways for local memory (bit 0), the URB (7:1) and everything else (31:25). */
#define GEN9_CS_L3_PARTITION 0x7034
#define GEN9_CS_L3_LOCAL_MEMORY 1u
#define GEN9_CS_L3_WITH_LOCAL_MEMORY 0x60000321u
#define GEN9_CS_L3_WITHOUT_LOCAL_MEMORY 0x80000340u

#endif
