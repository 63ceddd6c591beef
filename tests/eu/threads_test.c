/* Control flow within a thread, and threads within a group. */
#include "tests/eu/rig.h"

#include <pthread.h>
#include <string.h>
#include <unistd.h>

#define POISON 0x7b7b7b7b
#define ODD "mov (16) r20:d 0:w; and (16) (ne)f0.0 null:w r1:w 1:w; "

/* r20 and r21 have a dword for each channel. */
static void expect_channels(const char *program, uint32_t right_mask,
                            uint32_t (*expected)(uint32_t))
{
    FOR_EACH_TIER (tier) {
        struct rig *rig = rig_reset();
        rig->dispatch.right_mask = right_mask;
        rig_run_cleanly(rig, *tier, program);
        for (unsigned i = 0; i < 16; i++)
            assert_int_equal(rig->outputs[i / 8][i % 8],
                             right_mask >> i & 1 ? expected(i) : POISON);
    }
}

static uint32_t one_if_odd_else_two(uint32_t channel)
{
    return channel % 2 ? 1 : 2;
}

static uint32_t own_number(uint32_t channel)
{
    return channel;
}

static void branches(void **state)
{
    static const char *const programs[] = {
        ODD "(f0.0) if (16) L1 L2; mov (16) r20:d 1:w; else (16) L2 L2; L1: mov (16) r20:d 2:w; "
            "L2: endif (16) L3; L3:",
        /* A forward goto is taken by the channels whose predicate fails. */
        ODD "(~f0.0) goto (16) L1 L1; mov (16) r20:d 1:w; L1: join (16) L2; L2: add (16) r20:d "
            "r20:d 1:w",
        ODD "(~f0.0) call (16) r11 L1; add (16) r20:d r20:d 1:w; (W) jmpi L2; L1: mov (16) r20:d "
            "1:w; ret (16) r11; L2:",
    };
    for (size_t i = 0; i < COUNT(programs); i++) {
        expect_channels(programs[i], 0xffff, one_if_odd_else_two);
        expect_channels(programs[i], 0x0055, one_if_odd_else_two);
        expect_channels(programs[i], 0x000a, one_if_odd_else_two);
    }
}

static void loops(void **state)
{
    static const char *const programs[] = {
        "mov (16) r20:d 0:w; L1: cmp (16) (eq)f0.0 null:d r20:d r1:uw; (f0.0) break (16) L2 L2; "
        "add (16) r20:d r20:d 1:w; L2: while (16) L1",
        "mov (16) r20:d -1:w; L1: add (16) r20:d r20:d 1:w; cmp (16) (lt)f0.0 null:d r20:d r1:uw; "
        "(f0.0) goto (16) L2 L1; L2: join (16) L3; L3:",
        "mov (16) r20:d 0:w; (W) mov (1) r11:d 0:w; L1: (W) add (1) r11:d r11:d 1:w; cmp (16) "
        "(gt)f0.0 null:d r11<0;1,0>:d r1:uw; (f0.0) cont (16) L2 L2; add (16) r20:d r20:d 1:w; L2: "
        "cmp (16) (lt)f0.1 null:d r11<0;1,0>:d 20:w; (f0.1) while (16) L1",
    };
    for (size_t i = 0; i < COUNT(programs); i++) {
        expect_channels(programs[i], 0xffff, own_number);
        expect_channels(programs[i], 0x07ff, own_number);
    }
}

/* Each channel passes its id to the one 17 on, three times, through local memory. */
static void barriers_order_a_group(void **state)
{
    static const char program[] = "mov (16) r20:d r1:uw; shl (16) r12:d r1:uw 2:w; add (16) r14:d "
                                  "r12:d 68:w; and (16) r14:d r14:d 255:w; (W) mov (1) r11:d 3:w; "
                                  "L1: sends (16) null r14 r20 0x8c 0x04025efe; " BARRIER
                                  "send (16) r20 r12 0xc 0x04205efe; " BARRIER
                                  "(W) add (1) (ne)f0.0 r11:d r11:d -1:w; (W&f0.0) jmpi L1; sends "
                                  "(16) null r12 r20 0x8c 0x04025e00";
    FOR_EACH_TIER (tier) {
        struct rig *rig = rig_reset();
        rig->dispatch.threads = 4;
        rig->dispatch.group_count[0] = 2;
        rig_run_cleanly(rig, *tier, program);
        for (unsigned i = 0; i < 64; i++)
            assert_int_equal(rig->buffer[(i + 3 * 17) % 64], i);
    }
}

static void a_barrier_that_some_threads_miss_is_an_error(void **state)
{
    static const char program[] =
        BARRIER "(W) cmp (1) (eq)f0.0 null:w r1:w r3:w; (W&f0.0) jmpi L1; " BARRIER "L1:";
    FOR_EACH_TIER (tier) {
        for (unsigned round = 0; round < 4; round++) {
            struct rig *rig = rig_reset();
            rig->dispatch.threads = 2;
            rig->dispatch.strict = round / 2;
            rig->inputs[0][0] = round % 2 * 16;
            assert_int_equal(rig_run(rig, *tier, program), EU_FAULTED);
            assert_non_null(strstr(rig->error, "would hang"));
        }
    }
}

/* The threads take a ticket in the order opposite to that in which they start. */
static void a_spinning_thread_lets_the_others_run(void **state)
{
    static const char program[] = "(W) shr (1) r11:d r1:uw 4:w; (W) add (1) r12:d -r11:d 2:w; (W) "
                                  "add (1) r13:d r12:d 1:w; (W) mov (1) r14:d 0:w; "
                                  "L1: (W) sends (1) r15 r14 r12 0x8c 0x0210be00; (W) cmp (1) "
                                  "(ne)f0.0 null:d r15:d r12:d; (W&f0.0) jmpi L1";
    FOR_EACH_TIER (tier) {
        struct rig *rig = rig_reset();
        rig->dispatch.threads = 3;
        rig_run_cleanly(rig, *tier, program);
        assert_int_equal(rig->buffer[0], 3);
    }
}

/* Too long to interpret: the translator takes over within a call, within a branch. */
static void a_long_loop_changes_tier_midway(void **state)
{
    static const char program[] =
        ODD "(f0.0) if (16) L3 L3; call (16) r11 L1; L3: endif (16) L4; L4: " BARRIER
            "add (16) r20:d r20:d r1:uw; (W) jmpi L9; "
            "L1: (W) mov (1) r12:d 3000000:d; L2: add (16) r20:d r20:d 3:w; (W) add (1) (ne)f1.0 "
            "r12:d r12:d -1:w; (W&f1.0) jmpi L2; ret (16) r11; L9:";
    struct rig *rig = rig_reset();
    rig->dispatch.threads = 2;
    rig_run_cleanly(rig, "by-heat", program);
    for (unsigned i = 0; i < 16; i++)
        assert_int_equal(rig->outputs[i / 8][i % 8], i % 2 * 9000000 + 16 + i);
}

static void *stop_soon(void *rig)
{
    usleep(50000);
    ((struct rig *)rig)->stop = 1;
    return NULL;
}

static void an_endless_loop_can_be_stopped(void **state)
{
    FOR_EACH_TIER (tier) {
        struct rig *rig = rig_reset();
        pthread_t stopper;
        pthread_create(&stopper, NULL, stop_soon, rig);
        assert_int_equal(rig_run(rig, *tier, "L1: (W) jmpi L1"), EU_STOPPED);
        pthread_join(stopper, NULL);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(branches),
        cmocka_unit_test(loops),
        cmocka_unit_test(barriers_order_a_group),
        cmocka_unit_test(a_barrier_that_some_threads_miss_is_an_error),
        cmocka_unit_test(a_spinning_thread_lets_the_others_run),
        cmocka_unit_test(a_long_loop_changes_tier_midway),
        cmocka_unit_test(an_endless_loop_can_be_stopped),
    };
    return cmocka_run_group_tests_name("threads", tests, NULL, NULL);
}
