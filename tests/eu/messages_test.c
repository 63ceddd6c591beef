/* The data port. Each program runs in several groups, so that later ones find their windows open.
 */
#include "tests/eu/rig.h"

#include <stdio.h>
#include <string.h>

#include "gen9/messages.h"

#define POISON 0x7b7b7b7b
/* r12 and r13: the first input plus the second times the channel's number. */
#define ADDRESSES "mul (16) r12:d r3.1<0;1,0>:d r1:uw; add (16) r12:d r12:d r3<0;1,0>:d; "

static struct rig *run(const char *tier, const char *program, uint32_t first, uint32_t step,
                       uint32_t size)
{
    struct rig *rig = rig_reset();
    for (uint32_t i = 0; i < COUNT(rig->buffer); i++)
        rig->buffer[i] = 1000 + i;
    rig->inputs[0][0] = first;
    rig->inputs[0][1] = step;
    rig->buffer_size = size;
    rig->dispatch.group_count[0] = 3;
    rig_run_cleanly(rig, tier, program);
    return rig;
}

static uint32_t output(const struct rig *rig, unsigned index)
{
    return rig->outputs[index / 8][index % 8];
}

/* Adjacent, the same and spread out; within a page, across two, across the end and far outside. */
static const uint32_t steps[] = {8, 0, 4, 260, -8}, firsts[] = {128, 4064, 8160, 0xfffffff0};

static void reads_past_a_surface_give_zero(void **state)
{
    FOR_EACH_TIER (tier) {
        for (size_t i = 0; i < COUNT(steps) * COUNT(firsts); i++) {
            uint32_t first = firsts[i / COUNT(steps)], step = steps[i % COUNT(steps)];
            struct rig *rig =
                run(*tier, ADDRESSES "send (16) r20 r12 0xc 0x04405c00", first, step, 8196);
            for (unsigned j = 0; j < 32; j++) {
                uint64_t address = (uint64_t)(first + step * (j % 16)) + j / 16 * 4;
                assert_int_equal(output(rig, j), address < 8196 ? 1000 + address / 4 : 0);
            }
        }
    }
}

static void writes_past_a_surface_are_dropped(void **state)
{
    FOR_EACH_TIER (tier) {
        for (size_t i = 0; i < COUNT(steps) * COUNT(firsts); i++) {
            uint32_t first = firsts[i / COUNT(steps)], step = steps[i % COUNT(steps)],
                     expected[RIG_BUFFER_BYTES / 4];
            struct rig *rig = run(*tier,
                                  ADDRESSES "mov (16) r14:d r1:uw; (W) mov (1) f0.0:uw 0x7ffd:uw; "
                                            "(f0.0) sends (16) null r12 r14 0x8c 0x04025e00",
                                  first, step, 8196);
            for (uint32_t j = 0; j < COUNT(expected); j++)
                expected[j] = 1000 + j;
            for (uint32_t j = 0; j < 15; j++)
                if (j != 1 && first + step * j < 8196)
                    expected[(first + step * j) / 4] = j;
            assert_memory_equal(rig->buffer, expected, sizeof expected);
        }
    }
}

static void unmapped_addresses_touch_nothing(void **state)
{
    static const char program[] = ADDRESSES "mov (8) r14:uq r12:ud; send (8) r20 r14 0xc "
                                            "0x041401ff; sends (8) null r14 r20 0x4c 0x040681ff";
    FOR_EACH_TIER (tier) {
        struct rig *rig = run(*tier, program, RIG_BUFFER + RIG_BUFFER_BYTES - 8, 4, 0);
        for (unsigned i = 0; i < 8; i++)
            assert_int_equal(output(rig, i), i < 2 ? 1000 + COUNT(rig->buffer) - 2 + i : 0);
    }
}

/* The rig hands out its pages one by one, as if each were a buffer. */
static void a_pointer_may_have_its_lanes_in_several_mappings(void **state)
{
    static const char program[] = ADDRESSES
        "mov (8) r14:uq r12:ud; send (8) r20 r14 0xc 0x041401ff; send (8) r21 r14 0xc 0x041400ff; "
        "add (8) r22:d r20:d 1:w; sends (8) null r14 r22 0x4c 0x040681ff";
    FOR_EACH_TIER (tier) {
        struct rig *rig = run(*tier, program, RIG_BUFFER + 8, 2000, 0);
        for (unsigned i = 0; i < 8; i++) {
            assert_int_equal(output(rig, i), 1004 + 500 * i);
            assert_int_equal(output(rig, 8 + i), (POISON & ~0xffu) | (1004 + 500 * i) % 256);
            assert_int_equal(rig->buffer[2 + 500 * i], 1005 + 500 * i);
        }
    }
}

static void narrow_reads_leave_the_rest_undefined(void **state)
{
    FOR_EACH_TIER (tier) {
        for (uint32_t step = 0; step < 6; step += 2) {
            struct rig *rig = run(*tier, ADDRESSES "send (16) r20 r12 0xa 0x04210500", 4079, step,
                                  RIG_BUFFER_BYTES);
            for (unsigned i = 0; i < 16; i++) {
                uint32_t expected = POISON;
                memcpy(&expected, (uint8_t *)rig->buffer + 4079 + step * i, 2);
                assert_int_equal(output(rig, i), expected);
            }
        }
    }
}

static void bytes_are_gathered_up_to_the_end_of_a_surface(void **state)
{
    FOR_EACH_TIER (tier) {
        for (uint32_t size = 2; size < 48; size += 44) {
            struct rig *rig = run(*tier, ADDRESSES "send (16) r20 r12 0xa 0x04210100", size - 1,
                                  size > 2 ? -3 : 0, size);
            for (unsigned i = 0; i < 16; i++)
                assert_int_equal(output(rig, i),
                                 (POISON & ~0xffu) |
                                     ((uint8_t *)rig->buffer)[size - 1 - (size > 2) * 3 * i]);
        }
    }
}

/* The even channels of r12 are saved across the barrier, and are no part of the message. */
static void a_message_leaves_its_disabled_channels_alone(void **state)
{
    static const char program[] =
        "mul (16) r12:d r3<0;1,0>:d r1:uw; and (16) (ne)f0.0 null:w r1:w 1:w; (f0.0) if (16) L2 "
        "L2; "
        "mov (16) r12:d 8:w; (W) jmpi L1; L1: send (16) r22 r12 0xc 0x04205e00; L2: endif (16) L3; "
        "L3: " BARRIER "mov (16) r20:d r12:d";
    FOR_EACH_TIER (tier) {
        struct rig *rig = rig_reset();
        rig->inputs[0][0] = 3;
        rig->buffer_size = 0;
        rig->dispatch.threads = 2;
        rig_run_cleanly(rig, *tier, program);
        for (unsigned i = 0; i < 16; i++)
            assert_int_equal(output(rig, i), i % 2 ? 8 : 3 * (16 + i));
    }
}

static void blocks(void **state)
{
    FOR_EACH_TIER (tier) {
        struct rig *rig =
            run(*tier, "(W) mov (8) r12:d r3<0;1,0>:d; (W) send (8) r20 r12 0xa 0x02484400", 4060,
                0, 4160);
        for (unsigned i = 0; i < 32; i++)
            assert_int_equal(output(rig, i), i < 25 ? 1000 + 1015 + i : 0);
    }
}

static void local_memory_and_scratch_start_poisoned(void **state)
{
    static const char program[] =
        ADDRESSES "send (16) r20 r12 0xc 0x04205efe; sends (16) null r12 r3 0x8c 0x04025efe; (W) "
                  "send (8) r22 r0 0xa 0x021c0003";
    FOR_EACH_TIER (tier) {
        /* Bits of a local address past the sixteenth are ignored. */
        struct rig *rig = run(*tier, program, 0x10000000 + 992, 4, 0);
        for (unsigned i = 0; i < 24; i++)
            assert_int_equal(output(rig, i), i / 8 == 1 ? 0 : POISON);
    }
}

static void scratch_keeps_only_enabled_channels(void **state)
{
    static const char program[] =
        "mov (16) r12:d r1:uw; (W) mov (1) f0.0:uw 0x0ff0:uw; (f0.0) sends (16) null r0 r12 0x8a "
        "0x020f1002; (W) send (16) r20 r0 0xa 0x022d1002";
    FOR_EACH_TIER (tier) {
        struct rig *rig = run(*tier, program, 0, 0, 0);
        for (unsigned i = 0; i < 16; i++)
            assert_int_equal(output(rig, i), i >= 4 && i < 12 ? i : POISON);
    }
}

static void atomics_go_in_channel_order(void **state)
{
    FOR_EACH_TIER (tier) {
        struct rig *rig = run(*tier,
                              "and (16) r12:d r1:uw 4:w; mov (16) r14:d r1:uw; sends (16) r20 r12 "
                              "r14 0x8c 0x0420a700",
                              0, 0, 4);
        uint32_t sum = 1000 + 2 * (6 + 38);
        for (unsigned i = 0; i < 16; i++) {
            assert_int_equal(output(rig, i), i & 4 ? 0 : sum);
            sum += i & 4 ? 0 : i;
        }
        assert_int_equal(rig->buffer[0], sum);
        assert_int_equal(rig->buffer[1], 1001);
    }
}

/* Pairs of channels share an address, and three groups follow each other. */
static void every_atomic_operation_acts_channel_by_channel(void **state)
{
    for (unsigned round = 2 * GEN_ATOMIC_AND; round / 2 <= GEN_ATOMIC_PREDECREMENT; round++) {
        unsigned operation = round / 2, responds = round % 2;
        bool counts = operation == GEN_ATOMIC_INCREMENT || operation == GEN_ATOMIC_DECREMENT ||
                      operation == GEN_ATOMIC_PREDECREMENT;
        unsigned operands = counts ? 0 : operation == GEN_ATOMIC_COMPARE_EXCHANGE ? 2 : 1;
        char program[256];
        snprintf(
            program, sizeof program,
            "shl (16) r12:d r1:uw 1:w; and (16) r12:d r12:d 12:w; mul (16) r14:d r1:uw -500:w; "
            "add (16) r14:d r14:d 2001:w; mov (16) r16:d r1:uw; send (16) r20 r12 0xc %#x",
            (2 + 2 * operands) << 25 | (responds ? 0x20a000 : 0x8000) | operation << 8);
        struct rig *rig = run("interpret", program, 0, 0, 16);
        uint32_t memory[4] = {1000, 1001, 1002, 1003};
        for (unsigned i = 0; i < 3 * 16; i++) {
            uint32_t *place = &memory[i / 2 % 4], old = *place;
            *place = eu_atomic_result(operation, 4, old, (uint32_t)(2001 - i % 16 * 500), i % 16);
            if (responds && i >= 2 * 16)
                assert_int_equal(output(rig, i % 16),
                                 operation == GEN_ATOMIC_PREDECREMENT ? *place : old);
        }
        assert_memory_equal(rig->buffer, memory, sizeof memory);
    }
}

static void a_descriptor_can_be_computed(void **state)
{
    FOR_EACH_TIER (tier) {
        struct rig *rig = run(
            *tier,
            "mov (8) r12:d r1:uw; (W) add (1) a0.0:ud r3:ud 0x02427000:ud; send (8) r20 r12 2 a0.0",
            7, 0, 0);
        for (unsigned i = 0; i < 32; i++)
            assert_int_equal(output(rig, i), 7 + i % 8);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_past_a_surface_give_zero),
        cmocka_unit_test(writes_past_a_surface_are_dropped),
        cmocka_unit_test(unmapped_addresses_touch_nothing),
        cmocka_unit_test(a_pointer_may_have_its_lanes_in_several_mappings),
        cmocka_unit_test(narrow_reads_leave_the_rest_undefined),
        cmocka_unit_test(bytes_are_gathered_up_to_the_end_of_a_surface),
        cmocka_unit_test(a_message_leaves_its_disabled_channels_alone),
        cmocka_unit_test(blocks),
        cmocka_unit_test(local_memory_and_scratch_start_poisoned),
        cmocka_unit_test(scratch_keeps_only_enabled_channels),
        cmocka_unit_test(atomics_go_in_channel_order),
        cmocka_unit_test(every_atomic_operation_acts_channel_by_channel),
        cmocka_unit_test(a_descriptor_can_be_computed),
    };
    return cmocka_run_group_tests_name("messages", tests, NULL, NULL);
}
