/* Each of the quicker ways to memory gives what the interpreter's plain way does. */
#include "tests/eu/rig.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define READ_BYTE "send (16) r20 r12 0xa 0x04210100; "
#define READ_WORD "send (16) r22 r12 0xa 0x04210500; "
#define READ_ANY_DWORD "send (16) r24 r12 0xa 0x04210900; "
#define READ_DWORD "send (16) r26 r12 0xc 0x04205e00; "
#define READ_EACH_SIZE READ_BYTE READ_WORD READ_ANY_DWORD READ_DWORD

struct shape {
    uint32_t buffer_size, input, right_mask;
    unsigned threads, row_length;
};

static void assert_tiers_agree(struct shape shape, const char *program)
{
    static struct rig interpreted;
    FOR_EACH_TIER (tier) {
        struct rig *rig = rig_reset();
        for (unsigned i = 0; i < COUNT(rig->buffer); i++)
            rig->buffer[i] = (i + 1) * 2654435761u;
        rig->inputs[0][0] = shape.input;
        rig->buffer_size = shape.buffer_size;
        rig->row_length = shape.row_length;
        rig->dispatch.threads = shape.threads;
        rig->dispatch.right_mask = shape.right_mask;
        rig->dispatch.local_bytes = 0;
        rig->dispatch.whole_surfaces = true;
        rig->dispatch.group_count[0] = 3;
        rig_run_cleanly(rig, *tier, program);
        if (tier == rig_tiers)
            memcpy(&interpreted, rig, sizeof *rig);
        assert_memory_equal(rig->outputs, interpreted.outputs, sizeof rig->outputs);
        assert_memory_equal(rig->buffer, interpreted.buffer, sizeof rig->buffer);
    }
}

/* The input masks the indices, so that they are aligned or not, and inside the table or not. */
static void small_tables(void **state)
{
    static const uint32_t sizes[] = {3, 64, 127, 254, 256, 260},
                          masks[] = {0x3c, 0x7f, 0xfc, 0xfe, 0xff, 0x1fc};
    for (unsigned i = 0; i < COUNT(sizes) * COUNT(masks); i++)
        assert_tiers_agree(
            (struct shape){sizes[i / COUNT(masks)], masks[i % COUNT(masks)], 0xffff, 1, 0},
            "shl (16) r12:d r1:uw 2:w; send (16) r14 r12 0xc 0x04205e00; "
            "add (16) r14:d r14:d r12:d; and (16) r12:d r14:d r3<0;1,0>:d; " READ_EACH_SIZE);
}

/* The input's low bits reorder the lanes, and the rest move them towards the surface's end. */
static void neighbours_in_any_order(void **state)
{
    static const uint32_t inputs[] = {4, 28, 60, 2, 13, 456, 960, 964, 1020, 0xffffffe0};
    for (unsigned i = 0; i < COUNT(inputs); i++)
        assert_tiers_agree((struct shape){1002, inputs[i], 0xffff, 1, 0},
                           "(W) and (1) r11:d r3:d 63:w; (W) add (1) r11.1:d r11:d 4:w; "
                           "mul (16) r12:d r11.1<0;1,0>:d r1:uw; and (16) r12:d r12:d 63:w; "
                           "add (16) r12:d r12:d r3<0;1,0>:d; " READ_EACH_SIZE);
}

/* Each thread has two rows of eight lanes, the input apart. It reads three dwords, and writes one.
 */
static void rows_of_a_narrow_group(void **state)
{
    static const char program[] =
        "(W) mov (8) r16:d 0:w; (W) mov (8) r17:d 1:w; mul (16) r14:d r16:d r3<0;1,0>:d; "
        "(W) mul (1) r11:d r0.1:d 200:w; mul (16) r12:d r1:uw %d:w; add (16) r12:d r12:d r14:d; "
        "add (16) r12:d r12:d r11<0;1,0>:d; add (16) r12:d r12:d 100:w; send (16) r20 r12 0xc "
        "0x04605800; "
        "add (16) r18:d r12:d 2048:w; sends (16) null r18 r24 0x8c 0x04025e00";
    static const int steps[] = {4, -4, 12};
    for (unsigned i = 0; i < 3 * COUNT(steps); i++) {
        char text[sizeof program + 8];
        snprintf(text, sizeof text, program, steps[i / 3]);
        assert_tiers_agree(
            (struct shape){i % 3 == 2 ? 1520 : 4096, i % 3 ? 1000 : 100, 0xffff, 3, 8}, text);
    }
}

/* Rows of ten lanes lie the input apart, so that they may overlap. The first lane is disabled. */
static void rows_that_end_anywhere(void **state)
{
    static const char program[] =
        "(W) and (1) r11:d sr0.0:ud 7:w; (W) shl (1) r11:d r11:d 4:w; (W) mov (8) r10:uw "
        "0x76543210:v; "
        "(W) add (8) r10.8:uw r10:uw 8:w; add (16) r14:d r10:uw r11<0;1,0>:d; mul (16) r14:d r14:d "
        "205:w; "
        "shr (16) r14:d r14:d 11:w; mul (16) r16:d r14:d r3<0;1,0>:w; shl (16) r12:d r1:uw 2:w; "
        "add (16) r12:d r12:d r16:d; add (16) r12:d r12:d -4:w; (W) mov (1) f0.0:uw 0xfffe:uw; "
        "(f0.0) send (16) r20 r12 0xc 0x04605800; (f0.0) sends (16) null r12 r24 0x8c 0x04025e00; "
        "add (16) r12:d r1:uw r16:d; send (16) r26 r12 0xa 0x04210100; "
        "sends (16) null r12 r14 0x8a 0x04030100";
    static const uint32_t pitches[] = {400, 40, 44, 20, 0, 1000};
    for (unsigned i = 0; i < COUNT(pitches); i++)
        assert_tiers_agree((struct shape){4020, pitches[i], 0xffff, 3, 10}, program);
}

/* The step is the input, so the code does not show it. */
static void lanes_that_read_their_neighbours_too(void **state)
{
    static const uint32_t steps[] = {4, 8, 12}, sizes[] = {4096, 190};
    for (unsigned i = 0; i < COUNT(steps) * COUNT(sizes); i++)
        assert_tiers_agree((struct shape){sizes[i % 2], steps[i / 2], 0xffff, 3, 0},
                           "mul (16) r12:d r3<0;1,0>:d r1:uw; send (16) r20 r12 0xc 0x04605800; "
                           "send (16) r26 r12 0xc 0x04405a00");
}

/* Only an instruction that ignores the mask, or reads across channels, sees the other ids. */
static void ids_of_channels_that_were_not_dispatched(void **state)
{
    assert_tiers_agree((struct shape){4096, 0, 0x3f, 2, 0},
                       "shl (16) r12:d r1:uw 2:w; " READ_DWORD
                       "(W) mov (16) r20:d r1:uw; mov (8) r22:d r1.8:uw; mov (8) r23:d r1.4:uw");
}

/* Half of the bins lie outside the surface. A read that follows has to see the additions. */
static void unanswered_additions_are_all_made(void **state)
{
    static const char *const afterwards[] = {"", "send (16) r20 r12 0xc 0x04205e02"};
    static _Alignas(64) uint32_t bins[4 * 2048];
    FOR_EACH_TIER (tier) {
        for (unsigned reads = 0; reads < 2; reads++) {
            char program[256];
            struct rig *rig = rig_reset();
            snprintf(
                program, sizeof program,
                "and (16) r12:d r1:uw 7:w; shl (16) r12:d r12:d 13:w; add (16) r14:d r1:uw 1:w; "
                "sends (16) null r12 r14 0x8c 0x04008702; send (16) null r12 0xc 0x04008602; %s",
                afterwards[reads]);
            rig->large = memset(bins, 0, sizeof bins);
            rig->large_size = sizeof bins;
            rig->dispatch.whole_surfaces = true;
            rig->dispatch.group_count[0] = 5;
            rig_run_cleanly(rig, *tier, program);
            for (size_t i = 0; i < 4; i++) {
                assert_int_equal(bins[2048 * i], 5 * (2 * i + 8));
                if (reads)
                    assert_int_equal(rig->outputs[0][i], 5 * (2 * i + 8));
            }
        }
    }
}

/* Each channel reads what the other thread has stored, and adds what its reply's register held. */
static void a_fence_in_line_keeps_its_reply(void **state)
{
    FOR_EACH_TIER (tier) {
        struct rig *rig = rig_reset();
        rig->dispatch.strict = false;
        rig->dispatch.threads = 2;
        rig_run_cleanly(rig, *tier,
                        "shl (16) r12:d r1:uw 2:w; sends (16) null r12 r12 0x8c 0x04025e00; "
                        "(W) mov (8) r11:d 1000:w; (W) send (8) r11 r0 0xa 0x0219e000; " BARRIER
                        "xor (16) r12:d r12:d 64:w; " READ_DWORD
                        "add (16) r20:d r26:d r11<0;1,0>:d");
        for (unsigned i = 0; i < 16; i++)
            assert_int_equal(rig->outputs[i / 8][i % 8], 1000 + 4 * i);
    }
}

/* The second launch is not aligned, and the third has disabled channels. */
static void a_large_output_is_filled(void **state)
{
    enum {
        BYTES = 32 << 20
    };
    static const char program[] =
        "(W) shl (1) r11:d r0.1:d 8:w; (W) add (1) r11:d r11:d r3:d; shl (16) r12:d r1:uw 4:w; "
        "add (16) r12:d r12:d r11<0;1,0>:d; mov (16) r20:d r12:d; add (16) r22:d r12:d 4:w; "
        "add (16) r24:d r12:d 8:w; add (16) r26:d r12:d 12:w; (W) mov (1) f0.0:uw r4:uw; "
        "(f0.0) sends (16) null r12 r20 0x20c 0x04025002; " END_THREAD;
    uint32_t *output = aligned_alloc(64, BYTES);
    for (unsigned round = 0; round < 3; round++) {
        struct rig *rig = rig_reset();
        uint32_t start = round == 1 ? 16 : 0, channels = round == 2 ? 0xfff7 : 0xffff, wrong = 0;
        rig->bare = true;
        rig->large = memset(output, 0, BYTES);
        rig->large_size = BYTES;
        rig->inputs[0][0] = start;
        rig->inputs[1][0] = channels;
        rig->dispatch.local_bytes = 0;
        rig->dispatch.group_count[0] = BYTES / 256;
        rig_run_cleanly(rig, rig_tiers[1 + round % 2], program);
        for (uint32_t i = 0; i < BYTES / 4; i++)
            wrong += output[i] != (4 * i >= start && channels >> i / 4 % 16 & 1 ? 4 * i : 0);
        assert_int_equal(wrong, 0);
    }
    free(output);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(small_tables),
        cmocka_unit_test(neighbours_in_any_order),
        cmocka_unit_test(rows_of_a_narrow_group),
        cmocka_unit_test(rows_that_end_anywhere),
        cmocka_unit_test(lanes_that_read_their_neighbours_too),
        cmocka_unit_test(ids_of_channels_that_were_not_dispatched),
        cmocka_unit_test(unanswered_additions_are_all_made),
        cmocka_unit_test(a_fence_in_line_keeps_its_reply),
        cmocka_unit_test(a_large_output_is_filled),
    };
    return cmocka_run_group_tests_name("short cuts", tests, NULL, NULL);
}
