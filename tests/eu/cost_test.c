/* The cost model is frozen; these are its figures. */
#include "tests/eu/rig.h"

#include <stdio.h>

static const struct example {
    const char *program;
    unsigned issue_cycles, stall_cycles, cache_lines;
} examples[] = {
    {"add (1) r20:f r3:f r4:f", 2, 0, 0},
    {"add (16) r20:f r3:f r5:f", 4, 0, 0},
    {"add (16) r20:hf r3:hf r5:hf", 2, 0, 0},
    {"add (8) r20:df r3:df r5:df", 8, 0, 0},
    {"mul (8) r20:d r3:d r4:w", 2, 0, 0},
    {"mul (8) r20:d r3:d r4:d", 4, 0, 0},
    {"mad (8) r20:f r3:f r4:f r5:f", 2, 0, 0},
    {"mad (8) r20:f r3:f r4:f r6:f", 3, 0, 0},
    {"math.sin (16) r20:f r3:f", 8, 0, 0},
    {"math.pow (16) r20:f r3:f r5:f", 16, 0, 0},
    {"math.iqot (8) r20:d r3:d r5:d", 26, 0, 0},
    {"(W) jmpi L1; L1:", 8, 0, 0},
    {"add (8) r20:f r3:f r4:f; add (8) r21:f r20:f r4:f", 4, 6, 0},
    {"cmp (8) (lt)f0.0 null:f r3:f r4:f; (f0.0) mov (8) r20:f r3:f", 4, 10, 0},
    {"send (8) r20 r3 0xc 0x02106e00; mov (8) r21:d r20:d", 4, 98, 1},
    {"shl (16) r12:d r1:uw 5:w; send (16) r20 r12 0xc 0x04205e00", 6, 4, 8},
    {"shl (16) r12:d r1:uw 5:w; send (16) r20 r12 0xc 0x04205efe", 6, 4, 0},
};

static void each_costs_its_figures(void **state)
{
    for (const struct example *example = examples; example < examples + COUNT(examples);
         example++) {
        struct rig *rig = rig_reset();
        char program[256];
        snprintf(program, sizeof program, "%s; (W) send (8) null r127 0x27 0x02000010 {EOT}",
                 example->program);
        rig->bare = rig->dispatch.statistics = true;
        rig->dispatch.threads = 3;
        rig_run_cleanly(rig, "translate", program);

        assert_int_equal(rig->statistics.threads, 3);
        assert_int_equal(rig->statistics.issue_cycles, 3 * (example->issue_cycles + 2));
        assert_int_equal(rig->statistics.stall_cycles, 3 * example->stall_cycles);
        assert_int_equal(rig->statistics.cache_lines, 3 * example->cache_lines);
    }
}

static void loops_count_each_time_round(void **state)
{
    struct rig *rig = rig_reset();
    rig->bare = rig->dispatch.statistics = true;
    rig->dispatch.threads = 2;
    rig_run_cleanly(rig, "interpret",
                    "(W) mov (1) r20:d 3000:w; L1: (W) add (1) (ne)f0.0 r20:d r20:d -1:w; (W&f0.0) "
                    "jmpi L1; " END_THREAD);
    assert_int_equal(rig->statistics.instructions, 2 * (1 + 2 * 3000 + 2));
    assert_int_equal(rig->statistics.messages, 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_costs_its_figures),
        cmocka_unit_test(loops_count_each_time_round),
    };
    return cmocka_run_group_tests_name("cost", tests, NULL, NULL);
}
