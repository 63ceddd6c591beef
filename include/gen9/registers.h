/* SPDX-License-Identifier: MIT */
/*
 * What a kernel driver sees of a Gen9 GPU: configuration space, MMIO registers, page tables, and
 * the descriptors, images and status buffer of execlist submission. Constants only, so that the
 * kernel can include it.
 *
 * Sources: Skylake manual vol06 (execlists, privilege) and vol16 (workarounds), Broadwell vol05
 * (page tables, faults), Broxton vol02c (descriptor, status), and the behaviour of Linux's i915.
 */
#ifndef GEN9_REGISTERS_H
#define GEN9_REGISTERS_H

/* A register marked "masked" changes only those of its low 16 bits that the high 16 select. */
#define GEN9_MASKED(mask, value) ((0u + (mask)) << 16 | (value))
#define GEN9_MASKED_SET(bits) GEN9_MASKED(bits, bits)
#define GEN9_MASKED_CLEAR(bits) GEN9_MASKED(bits, 0)

/* Configuration space. BAR 0 holds the registers and, in its upper half, the GGTT. */
#define GEN9_BAR0_SIZE 0x1000000u
#define GEN9_GGTT_OFFSET 0x800000u
#define GEN9_DMA_BITS 39
#define GEN9_CONFIG_GRAPHICS_CONTROL 0x50                 /* 16 bits */
#define GEN9_GGTT_SIZE_CODE(control) ((control) >> 6 & 3) /* the table is 2^code MiB; 0 is none */
#define GEN9_CONFIG_STOLEN_BASE 0x5c

/* Forcewake: a masked request and its acknowledgement for each power domain. */
#define GEN9_FORCEWAKE_GT 0xa188
#define GEN9_FORCEWAKE_GT_ACK 0x130044
#define GEN9_FORCEWAKE_RENDER 0xa278
#define GEN9_FORCEWAKE_RENDER_ACK 0xd84
#define GEN9_FORCEWAKE_MEDIA 0xa270
#define GEN9_FORCEWAKE_MEDIA_ACK 0xd88
#define GEN9_FORCEWAKE_KERNEL (1u << 0)
#define GEN9_FORCEWAKE_FALLBACK (1u << 15) /* toggled to shake loose a lost acknowledgement */

/* Clock and sleep. Ratios count 50/3 MHz; the big cores state their limits in 50 MHz. */
#define GEN9_CLOCK_REQUEST 0xa008
#define GEN9_CLOCK_STATUS 0xa01c
#define GEN9_CLOCK_RATIO_SHIFT 23
#define GEN9_CLOCK_CONTROL 0xa024
#define GEN9_CLOCK_LIMITS 0x145998    /* bytes from the lowest: fastest, efficient, slowest */
#define GEN9_CLOCK_LIMITS_LP 0x138170 /* slowest, efficient, fastest */
#define GEN9_RC_CONTROL 0xa090
#define GEN9_RC_CONTROL_RC6 (1u << 18)
#define GEN9_RC_STATE 0xa094
#define GEN9_RC6_WAKE_RATE_LIMIT 0xa09c
#define GEN9_RC_EVALUATION_INTERVAL 0xa0a8
#define GEN9_RC_IDLE_HYSTERESIS 0xa0ac
#define GEN9_RC_SLEEP 0xa0b0
#define GEN9_RC6_THRESHOLD 0xa0b8
#define GEN9_POWER_GATING 0xa210
#define GEN9_RC6_LOCATION 0xd40 /* bit 0: the firmware has set memory aside for RC6 */
#define GEN9_RC6_CONTEXT_BASE 0xd48
#define GEN9_CORE_STATUS 0x138060 /* low three bits: 0 awake, 3 in RC6 */
#define GEN9_PCODE_MAILBOX 0x138124
#define GEN9_PCODE_BUSY (1u << 31)
#define GEN9_PCODE_DATA 0x138128
#define GEN9_PCODE_DATA_HIGH 0x13812c

/* Fuses. */
#define GEN9_FUSE2 0x9120
#define GEN9_FUSE2_SLICES_SHIFT 25                    /* three bits, set where a slice is present */
#define GEN9_FUSE2_SUBSLICES_ABSENT_SHIFT 20          /* four bits, the same for every slice */
#define GEN9_EUS_ABSENT(slice) (0x9134 + 4 * (slice)) /* a byte for each subslice */
#define GEN9_DISPLAY_FUSES 0x51000
#define GEN9_MULTICAST_SELECT 0xfdc

/* Reset: write a domain's bit and wait for it to clear. */
#define GEN9_RESET 0x941c
#define GEN9_RESET_FULL (1u << 0)
#define GEN9_RESET_RENDER (1u << 1)
#define GEN9_RESET_VIDEO (1u << 2)
#define GEN9_RESET_BLITTER (1u << 3)
#define GEN9_RESET_ENHANCE (1u << 4)
#define GEN9_RESET_VIDEO2 (1u << 7)

/* Interrupts. Bank 0 has the render engine in its low half and the blitter in its high half. */
#define GEN9_MASTER_INTERRUPT 0x44200
#define GEN9_MASTER_ENABLE (1u << 31)
#define GEN9_MASTER_RENDER (1u << 0)
#define GEN9_INTERRUPT_BANKS 4
#define GEN9_INTERRUPT_MASK(bank) (0x44304 + 16 * (bank))
#define GEN9_INTERRUPT_IDENTITY(bank) (0x44308 + 16 * (bank)) /* write 1 to clear */
#define GEN9_INTERRUPT_ENABLE(bank) (0x4430c + 16 * (bank))
#define GEN9_INTERRUPT_USER (1u << 0)
#define GEN9_INTERRUPT_ERROR (1u << 3)
#define GEN9_INTERRUPT_PIPE_CONTROL (1u << 4)
#define GEN9_INTERRUPT_PAGE_FAULT (1u << 7)
#define GEN9_INTERRUPT_CONTEXT_SWITCH (1u << 8)
#define GEN9_INTERRUPT_SEMAPHORE (1u << 11)

/* Memory. */
#define GEN9_GGTT_FLUSH 0x101008 /* write 1 after changing GGTT entries */
#define GEN9_PAT_LOW 0x40e0      /* eight entries of a byte each */
#define GEN9_PAT_HIGH 0x40e4
#define GEN9_PAT_WRITE_BACK 3u
#define GEN9_PAT_LLC (1u << 2)
#define GEN9_PAT_LLC_AND_EDRAM (2u << 2)
#define GEN9_PAT_SNOOP (1u << 6) /* Gen9LP, which has no other field */
#define GEN9_MOCS_ENTRIES 64
#define GEN9_RENDER_MOCS(index) (0xc800 + 4 * (index))
#define GEN9_L3_MOCS(pair) (0xb020 + 4 * (pair)) /* two entries of 16 bits */
#define GEN9_L3_MOCS_POLICY (3u << 4)
#define GEN9_L3_MOCS_UNCACHED (1u << 4)
#define GEN9_L3_MOCS_WRITE_BACK (3u << 4)
#define GEN9_RENDER_TLB_INVALIDATE 0x4260 /* write 1 and wait for it to clear */
#define GEN9_FAULT 0x4094                 /* holds the first fault until VALID is cleared */
#define GEN9_FAULT_VALID (1u << 0)
#define GEN9_FAULT_TYPE_SHIFT 1 /* two bits: the level of the missing entry, 0 for a page */
#define GEN9_FAULT_ENGINE_SHIFT 12
#define GEN9_FAULT_ADDRESS_LOW 0x4b10  /* address bits 43:12 */
#define GEN9_FAULT_ADDRESS_HIGH 0x4b14 /* address bits 47:44 */
#define GEN9_FAULT_IN_GGTT (1u << 4)

/* Page tables: the GGTT is flat; a PPGTT has four levels of 512 entries. */
#define GEN9_PAGE_SHIFT 12
#define GEN9_PAGE_SIZE 4096u
#define GEN9_PPGTT_LEVELS 4
#define GEN9_PPGTT_LEVEL_BITS 9
#define GEN9_PPGTT_ENTRIES 512u
#define GEN9_PTE_PRESENT (1ull << 0)
#define GEN9_PTE_WRITABLE (1ull << 1) /* PPGTT only */
#define GEN9_PTE_PAT(index) (((index) & 3ull) << 3 | ((index) & 4ull) << 5)
#define GEN9_PDE_2M_PAGE (1ull << 7)
#define GEN9_PDE_64K_PAGES (1ull << 11)
#define GEN9_PTE_ADDRESS ((1ull << GEN9_DMA_BITS) - GEN9_PAGE_SIZE)

/* Engines. The GEN9_ENGINE_ registers are offsets from one of these. */
#define GEN9_RENDER_BASE 0x2000
#define GEN9_VIDEO_BASE 0x12000
#define GEN9_ENHANCE_BASE 0x1a000
#define GEN9_VIDEO2_BASE 0x1c000
#define GEN9_BLITTER_BASE 0x22000

#define GEN9_ENGINE_CONDITION_CODES 0x28
#define GEN9_ENGINE_RING_TAIL 0x30
#define GEN9_RING_TAIL_OFFSET 0x1ffff8u
#define GEN9_ENGINE_RING_HEAD 0x34
#define GEN9_RING_HEAD_OFFSET 0x1ffffcu
#define GEN9_ENGINE_RING_START 0x38
#define GEN9_ENGINE_RING_CONTROL 0x3c /* the size less one page, and: */
#define GEN9_RING_ENABLE (1u << 0)
#define GEN9_RING_LENGTH 0x1ff000u
#define GEN9_ENGINE_SLEEP_CONTROL 0x50 /* masked */
#define GEN9_ENGINE_MAX_IDLE 0x54
#define GEN9_ENGINE_ACTIVE_HEAD_HIGH 0x5c
#define GEN9_ENGINE_ACTIVE_HEAD 0x74
#define GEN9_ENGINE_STATUS_PAGE 0x80 /* GGTT address */
#define GEN9_ENGINE_STATUS_MASK 0x98
#define GEN9_ENGINE_MI_MODE 0x9c /* masked */
#define GEN9_MI_MODE_STOP (1u << 8)
#define GEN9_MI_MODE_IDLE (1u << 9)
#define GEN9_ENGINE_INTERRUPT_MASK 0xa8
#define GEN9_ENGINE_ERROR_IDENTITY 0xb0 /* write 1 to clear */
#define GEN9_ENGINE_ERROR_MASK 0xb4
#define GEN9_ENGINE_ERROR_STATUS 0xb8
#define GEN9_ERROR_INSTRUCTION (1u << 0) /* the engine stops until it is reset */
#define GEN9_ERROR_PRIVILEGE (1u << 2)   /* the command is dropped */
#define GEN9_ENGINE_POWER_STATE 0xc8     /* render only: how much of the GPU a context wants */
#define GEN9_POWER_STATE_ENABLE (1u << 31)
#define GEN9_POWER_STATE_SLICES(count) (1u << 18 | (count) << 15)
#define GEN9_POWER_STATE_SUBSLICES(count) (1u << 11 | (count) << 8)
#define GEN9_POWER_STATE_EUS(count) ((count) << 4 | (count))
#define GEN9_ENGINE_RESET_CONTROL 0xd0 /* masked */
#define GEN9_RESET_REQUEST (1u << 0)
#define GEN9_RESET_READY (1u << 1)
#define GEN9_ENGINE_BATCH_STATE 0x110
#define GEN9_ENGINE_SECOND_BATCH_ADDRESS 0x114
#define GEN9_ENGINE_SECOND_BATCH_STATE 0x118
#define GEN9_ENGINE_SECOND_BATCH_ADDRESS_HIGH 0x11c
#define GEN9_ENGINE_BATCH_ADDRESS 0x140
#define GEN9_BATCH_IN_PROGRESS (1u << 0) /* a restored context goes on with its batch */
#define GEN9_ENGINE_BATCH_ADDRESS_HIGH 0x168
#define GEN9_ENGINE_PER_CONTEXT_BATCH 0x1c0 /* GGTT address, bit 0 valid; run after a restore */
#define GEN9_ENGINE_INDIRECT_CONTEXT 0x1c4  /* GGTT address and 64-byte lines; run during one */
#define GEN9_ENGINE_INDIRECT_CONTEXT_OFFSET 0x1c8
#define GEN9_INDIRECT_CONTEXT_OFFSET_DEFAULT (0x26u << 6)
#define GEN9_ENGINE_SUBMIT_PORT 0x230 /* ELSP: descriptor 1 high, low, descriptor 0 high, low */
#define GEN9_ENGINE_EXECLIST_STATUS 0x234
#define GEN9_ENGINE_EXECLIST_CONTEXT_ID 0x238
#define GEN9_ENGINE_CONTEXT_CONTROL 0x244 /* masked */
#define GEN9_CONTEXT_RESTORE_INHIBIT (1u << 0)
#define GEN9_CONTEXT_RESOURCE_STREAMER (1u << 1)
#define GEN9_CONTEXT_SAVE_INHIBIT (1u << 2)
#define GEN9_CONTEXT_NO_SYNCHRONOUS_SWITCH (1u << 3)
#define GEN9_ENGINE_PAGE_DIRECTORY(index) (0x270 + 8 * (index)) /* 0 is the PPGTT's root */
#define GEN9_ENGINE_MODE 0x29c                                  /* masked */
#define GEN9_MODE_EXECLISTS (1u << 15)
#define GEN9_ENGINE_TIMESTAMP 0x358 /* 64 bits */
#define GEN9_ENGINE_STATUS_BUFFER(entry) (0x370 + 8 * (entry))
#define GEN9_ENGINE_STATUS_POINTERS 0x3a0 /* masked: bits 10:8 read, bits 2:0 last written */
#define GEN9_ENGINE_CONTEXT_TIMESTAMP 0x3a8
#define GEN9_ENGINE_UNPRIVILEGED(slot)                        \
    (0x4d0 + 4 * (slot)) /* a register that batches may write \
                          */
#define GEN9_UNPRIVILEGED_SLOTS 12
#define GEN9_ENGINE_NOP_ID 0x94 /* harmless, for unused slots */
#define GEN9_ENGINE_GENERAL(index) (0x600 + 8 * (index))

/* Preemption: the level is a context's own once PER_CONTEXT is set. */
#define GEN9_PREEMPTION_CONTROL 0x20e0 /* masked */
#define GEN9_PREEMPTION_PER_CONTEXT (1u << 14)

/* Workarounds that are saved with a context; all masked. */
#define GEN9_DATA_PORT_CHICKEN 0x7300
#define GEN9_DATA_PORT_NON_COHERENT (1u << 4)
#define GEN9_DATA_PORT_SAVE_NON_COHERENT (1u << 5)
#define GEN9_DATA_PORT_NO_SAVE_OVERRIDE (1u << 15)
#define GEN9_SAMPLER_CHICKEN2 0xe180
#define GEN9_SAMPLER_NO_POWER_OPTIMIZATION (1u << 13)
#define GEN9_SAMPLER_CHICKEN7 0xe194
#define GEN9_SAMPLER_GPGPU_PREEMPTION (1u << 2)
#define GEN9_ROW_CHICKEN 0xe4f0
#define GEN9_ROW_NO_PARTIAL_SHOOTDOWN (1u << 8)
#define GEN9_ROW_FLOW_CONTROL (1u << 15)

/* Workarounds that an engine reset undoes. */
#define GEN9_FRONT_END_CHICKEN 0x20d4 /* masked */
#define GEN9_FRONT_END_NO_SYNCHRONOUS_SWITCH (1u << 2)
#define GEN9_L3_NODE_SCRATCH 0xb008
#define GEN9_L3_NODE_ATOMICS (1u << 0)
#define GEN9_L3_QUEUE_CONTROL 0xb118
#define GEN9_L3_FLUSH_COHERENT_LINES (1u << 21)
#define GEN9_L3_QUEUE_ATOMICS (1u << 22)
#define GEN9_L3_BANK_SCRATCH 0xb11c
#define GEN9_L3_RETRY_TIMER_DECREMENT (1u << 2)
#define GEN9_L3_EVICTION_FIX (1u << 8)

/* Workarounds that a full reset undoes. */
#define GEN9_ARBITER_CHICKEN 0x4090
#define GEN9_ARBITER_NO_KILL_LOGIC (1u << 8)
#define GEN9_ARBITER_NO_DATA_PORT_INVALIDATION (1u << 25)

/* A context descriptor: these flags, the image's GGTT address, and an id in the high word. */
#define GEN9_DESCRIPTOR_VALID (1u << 0)
#define GEN9_DESCRIPTOR_FORCE_DIRECTORY_RESTORE (1u << 1)
#define GEN9_DESCRIPTOR_FORCE_RESTORE (1u << 2)
#define GEN9_DESCRIPTOR_48_BIT (3u << 3)
#define GEN9_DESCRIPTOR_FAULT_MODE (3u << 6) /* 0, fault and hang, is all that Gen9 supports */
#define GEN9_DESCRIPTOR_PPGTT (1u << 8)
#define GEN9_DESCRIPTOR_IMAGE 0xfffff000u
#define GEN9_DESCRIPTOR_ID_SHIFT 32

/*
 * A context image is a status page and then register state in the form of MI_LOAD_REGISTER_IMM
 * commands. Indices count dwords of the state; a value follows its register's address.
 */
#define GEN9_RENDER_IMAGE_PAGES 22
#define GEN9_IMAGE_STATE_OFFSET GEN9_PAGE_SIZE
#define GEN9_IMAGE_RING_HEADER 0x01 /* 14 registers */
#define GEN9_IMAGE_CONTEXT_CONTROL 0x03
#define GEN9_IMAGE_RING_HEAD 0x05
#define GEN9_IMAGE_RING_TAIL 0x07
#define GEN9_IMAGE_RING_START 0x09
#define GEN9_IMAGE_RING_CONTROL 0x0b
#define GEN9_IMAGE_INDIRECT_CONTEXT 0x1b
#define GEN9_IMAGE_INDIRECT_CONTEXT_OFFSET 0x1d
#define GEN9_IMAGE_PPGTT_HEADER 0x21 /* 9 registers */
#define GEN9_IMAGE_TIMESTAMP 0x23
#define GEN9_IMAGE_PAGE_DIRECTORY_HIGH(index) (0x31 - 4 * (index))
#define GEN9_IMAGE_PAGE_DIRECTORY(index) (0x33 - 4 * (index))
#define GEN9_IMAGE_POWER_HEADER 0x41 /* 1 register */
#define GEN9_IMAGE_POWER_STATE 0x43
#define GEN9_IMAGE_ENGINE_HEADER 0x51 /* from here on, RESTORE_INHIBIT skips the image */
#define GEN9_IMAGE_MI_MODE 0x55

/* The context status buffer, mirrored in the engine's status page. An entry is events, then id. */
#define GEN9_STATUS_ENTRIES 6
#define GEN9_STATUS_PAGE_BUFFER 0x10 /* in dwords */
#define GEN9_STATUS_PAGE_LAST_WRITTEN 0x1f
#define GEN9_STATUS_IDLE_TO_ACTIVE (1u << 0)
#define GEN9_STATUS_PREEMPTED (1u << 1)
#define GEN9_STATUS_ELEMENT_SWITCH (1u << 2)
#define GEN9_STATUS_ACTIVE_TO_IDLE (1u << 3)
#define GEN9_STATUS_COMPLETE (1u << 4)
#define GEN9_STATUS_LITE_RESTORE (1u << 15)

#endif
