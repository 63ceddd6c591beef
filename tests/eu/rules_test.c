/* Each strict rule is reported for code that breaks it, and not for the same code put right. */
#include "tests/eu/rig.h"

#include <stdio.h>
#include <string.h>

#include "sim/isa/rules.h"

enum setting {
    PLAIN,
    BARE,
    LOW_POWER,
    PREEMPTIBLE,
    NO_BARRIER
};

#define WAIT "(W) send (1) null r21 3 0x02000004; (W) wait n0.0:ud"
#define HALF_WRITTEN "mov (4) r20:d r3:d {NoDDClr}; "
#define COMPARE "cmp (8) (eq)f1.0 null:d r3:d r4:d; "
#define LOAD "send (8) r20 r3 0xc 0x02106e00"
#define STORE "sends (8) null r3 r4 0x4c 0x02026e00"

static const struct example {
    enum isa_rule rule;
    enum setting setting;
    const char *broken, *mended;
} examples[] = {
    {ISA_RULE_OPERAND_SPAN, PLAIN, "mov (16) r20:d r3<8;4,2>:d", "mov (8) r20:d r3<8;4,2>:d"},
    {ISA_RULE_OPERAND_SPAN, PLAIN, "mov (16) r20.4:d r3:d", "mov (16) r20:d r3:d"},
    {ISA_RULE_ROW_CROSSING, PLAIN, "mov (8) r20:d r3.4<8;8,1>:d", "mov (8) r20:d r3.4<4;4,1>:d"},
    {ISA_RULE_REGION_SHAPE, PLAIN, "mov (4) r20:d r3<8;8,1>:d", "mov (4) r20:d r3<4;4,1>:d"},
    {ISA_RULE_CHANNEL_GROUP, PLAIN, "mov (8|M4) r20:d r3:d", "mov (8|M8) r20:d r3:d"},
    {ISA_RULE_NARROW_DESTINATION, PLAIN, "mov (8) r20:w r3:d", "mov (8) r20<2>:w r3:d"},
    {ISA_RULE_WIDE_CONVERSION, PLAIN, "mov (4) r20:q r3:b", "mov (4) r20:q r3:w"},
    {ISA_RULE_WIDE_CONVERSION, PLAIN, "mov (4) r20:df r3:hf", "mov (4) r20:df r3:f"},
    {ISA_RULE_HALF_CONVERSION, PLAIN, "mov (8) r20:hf r3:w", "mov (8) r20<2>:hf r3:w"},
    {ISA_RULE_VECTOR_IMMEDIATE, PLAIN, "mov (8) r20:d 0x76543210:v", "mov (8) r20:w 0x76543210:v"},
    {ISA_RULE_PACKED_BYTES, PLAIN, "add (8) r20:b r3:b r4:b", "mov (8) r20:b r3:b"},
    {ISA_RULE_COMPRESSED_OVERLAP, LOW_POWER, "mov (16) r21:d r20:d", "mov (16) r20:d r21:d"},
    {ISA_RULE_MIXED_FLOAT, PLAIN, "add (16) r20:hf r3:f r5:f", "add (8) r20:hf r3:f r5:f"},
    {ISA_RULE_ACCUMULATOR, PLAIN, "add (8) r20:f r3:f acc0:f", "add (8) r20:f acc0:f r3:f"},
    {ISA_RULE_ACCUMULATOR_TYPE, PLAIN, "mov (8) acc0:d r3:d; (W) jmpi L1; L1: mov (8) r20:f acc0:f",
     "mov (8) acc0:d r3:d; mov (8) r20:f acc0:d"},
    {ISA_RULE_ACCUMULATOR_TYPE, PLAIN, "mov (8) acc0:w r3:w; mac (8) r20:d r3:w r4:w",
     "mov (8) acc0:w r3:w; mac (8) r20:w r3:w r4:w"},
    {ISA_RULE_DEPENDENCY_CONTROL, PLAIN, HALF_WRITTEN "mov (4) r20.4:d r3:d",
     HALF_WRITTEN "mov (4) r20.4:d r3:d {NoDDChk}"},
    {ISA_RULE_DEPENDENCY_CONTROL, PLAIN, HALF_WRITTEN "(f0.0) mov (4) r20.4:d r3:d {NoDDChk}",
     "(f0.0) " HALF_WRITTEN "mov (4) r20.4:d r3:d {NoDDChk}"},
    {ISA_RULE_DEPENDENCY_CONTROL, PLAIN, HALF_WRITTEN "mov (4) r20.4:d r20:d {NoDDChk}",
     "mov (4) r20:d r3:d; mov (4) r20.4:d r20:d"},
    {ISA_RULE_UNREAD_FLAG, BARE, COMPARE "(f0.0) mov (8) r20:d r3:d; " END_THREAD,
     COMPARE "(f1.0) mov (8) r20:d r3:d; " END_THREAD},
    {ISA_RULE_UNREAD_FLAG, BARE,
     COMPARE "(W&f0.0) jmpi L1; mov (1) null:ud f1.0:ud; L1: " END_THREAD,
     COMPARE "(W&f0.0) jmpi L1; L1: mov (1) null:ud f1.0:ud; " END_THREAD},
    {ISA_RULE_TERNARY_DOUBLE, PLAIN, "mad (4) r20:df r3<0;1,0>:df r4:df r5:df",
     "mad (4) r20:df r3:df r4:df r5:df"},
    {ISA_RULE_MULTIPLY_TYPES, PLAIN, "mul (8) r20:d r3:w r4:d", "mul (8) r20:d r4:d r3:w"},
    {ISA_RULE_DIVIDE_MODIFIERS, PLAIN, "math.iqot (8) r20:d -r3:d r4:d",
     "math.iqot (8) r20:d r3:d r4:d"},
    {ISA_RULE_MATH_WIDTH, PLAIN, "math.irem (16) r20:d r3:d r5:d", "math.irem (8) r20:d r3:d r5:d"},
    {ISA_RULE_CONTROL_SWITCH, PLAIN, "(W) or (1) cr0.0:ud cr0.0:ud 0x80:uw",
     "(W) or (1) cr0.0:ud cr0.0:ud 0x80:uw {Switch}"},
    {ISA_RULE_LOW_POWER_MULTIPLY, LOW_POWER, "mul (8) r20:d r3:d r4:d", "mul (1) r20:d r3:d r4:d"},
    {ISA_RULE_LOW_POWER_REGIONS, LOW_POWER, "mov (4) r20:q r3:d", "mov (4) r20:q r3<8;4,2>:d"},
    {ISA_RULE_LOW_POWER_REGISTERS, LOW_POWER, "mov (4) r20:q r[a0.0]:q", "mov (4) r20:d r[a0.0]:d"},
    {ISA_RULE_END_OF_THREAD, PLAIN, "(W) send (8) null r111 0x27 0x02000010 {EOT}",
     "(W) send (8) null r112 0x27 0x02000010 {EOT}"},
    {ISA_RULE_SPLIT_OVERLAP, PLAIN, "sends (16) null r3 r4 0x8c 0x04025e00",
     "sends (16) null r3 r5 0x8c 0x04025e00"},
    {ISA_RULE_RETURN_INTO_R127, PLAIN, "send (16) r126 r126 0xc 0x04205e00",
     "send (16) r126 r124 0xc 0x04205e00"},
    {ISA_RULE_MESSAGE_LENGTH, PLAIN, "send (8) r20 r3 0xc 0x02206e00",
     "send (8) r20 r3 0xc 0x02106e00"},
    {ISA_RULE_MESSAGE_LENGTH, PLAIN,
     "(W) add (1) a0.0:ud r3:ud 0x02206e00:ud; send (8) r20 r3 0xc a0.0",
     "(W) add (1) a0.0:ud r3:ud 0x02106e00:ud; send (8) r20 r3 0xc a0.0"},
    {ISA_RULE_SAMPLER_HEADER, PREEMPTIBLE, "send (8) r20 r3 2 0x04427000",
     "send (8) r20 r3 2 0x044a7000"},
    {ISA_RULE_FENCE_REPLY, PLAIN, "(W) send (8) null r0 0xa 0x0209c000",
     "(W) send (8) r21 r0 0xa 0x0219e000"},
    {ISA_RULE_FENCE_REPLY, PLAIN, "(W) send (8) r21 r0 0xa 0x0219fe00; " STORE,
     "(W) send (8) r21 r0 0xa 0x0219fe00; mov (8) null:ud r21:ud; " STORE},
    {ISA_RULE_BARRIER_ID, PLAIN, "(W) mov (8) r21:ud 0:ud; " WAIT, BARRIER},
    {ISA_RULE_BARRIER_FENCE, PLAIN, STORE "; " BARRIER LOAD,
     STORE "; (W) send (8) r21 r0 0xa 0x0219e000; " BARRIER LOAD},
    {ISA_RULE_BARRIER_ENABLE, NO_BARRIER, BARRIER, "nop"},
    {ISA_RULE_SCRATCH_BOUNDS, PLAIN, "(W) send (8) r20 r0 0xa 0x021c0020",
     "(W) send (8) r20 r0 0xa 0x021c001f"},
};

static struct rig *rig_for(enum setting setting)
{
    struct rig *rig = rig_reset();
    rig->dispatch.low_power = setting == LOW_POWER;
    rig->dispatch.mid_thread_preemption = setting == PREEMPTIBLE;
    rig->dispatch.barrier = setting != NO_BARRIER;
    rig->bare = setting == BARE;
    rig->dispatch.threads = 2;
    return rig;
}

static void each_is_reported(void **state)
{
    for (const struct example *example = examples; example < examples + COUNT(examples);
         example++) {
        /* These are checked while a thread runs, so by each tier. */
        bool while_running =
            example->rule == ISA_RULE_MESSAGE_LENGTH || example->rule == ISA_RULE_BARRIER_ID ||
            example->rule == ISA_RULE_BARRIER_FENCE || example->rule == ISA_RULE_SCRATCH_BOUNDS;
        for (unsigned tier = 0; tier <= while_running; tier++) {
            struct rig *rig = rig_for(example->setting);
            char expected[64];
            rig->dispatch.whole_surfaces = true;
            snprintf(expected, sizeof expected, "%s ", isa_rule_texts[example->rule].name);
            assert_int_equal(rig_run(rig, rig_tiers[tier], example->broken), EU_DONE);
            assert_string_equal(rig->reports, expected);
            rig_run_cleanly(rig, rig_tiers[tier], example->mended);
        }
    }
}

static void those_of_a_setting_hold_only_there(void **state)
{
    for (const struct example *example = examples; example < examples + COUNT(examples);
         example++) {
        struct rig *rig = rig_for(PLAIN);
        rig->dispatch.strict = example->setting > BARE;
        rig_run_cleanly(rig, "interpret", example->broken);
    }
}

/* The assembler counts subregisters in elements, so cannot write this one. */
static void misaligned_operand(void **state)
{
    struct isa_operand operand = {.file = GEN_FILE_GRF, .type = GEN_TYPE_D, .width = 1};
    struct isa_instruction move = {.opcode = GEN_OP_MOV,
                                   .execution_size = 1,
                                   .source_count = 1,
                                   .destination = operand,
                                   .sources = {operand}};
    move.destination.stride = 1;
    assert_int_equal(isa_check(&move, (struct isa_target){0}), 0);
    move.sources[0].subregister = 2;
    assert_int_equal(isa_check(&move, (struct isa_target){0}), 1 << ISA_RULE_OPERAND_ALIGNMENT);
}

static void a_refused_instruction_has_no_operands(void **state)
{
    struct gen_instruction bits = {{0, 0}};
    struct isa_instruction move;
    gen_set(&bits, GEN_OPCODE, GEN_OP_MOV);
    gen_set(&bits, GEN_DST_TYPE, 15);
    assert_string_equal(isa_decode(&bits, sizeof bits, &move), "an operand has a reserved type");
    assert_true(!move.has_destination && !move.destination.type && !move.source_count);
    assert_int_equal(move.size, GEN_NATIVE_BYTES);
}

static void none_lacks_an_example(void **state)
{
    uint64_t covered = 1 << ISA_RULE_OPERAND_ALIGNMENT;
    for (size_t i = 0; i < COUNT(examples); i++)
        covered |= UINT64_C(1) << examples[i].rule;
    assert_int_equal(covered, (UINT64_C(1) << ISA_RULE_COUNT) - 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_is_reported),
        cmocka_unit_test(those_of_a_setting_hold_only_there),
        cmocka_unit_test(misaligned_operand),
        cmocka_unit_test(a_refused_instruction_has_no_operands),
        cmocka_unit_test(none_lacks_an_example),
    };
    return cmocka_run_group_tests_name("rules", tests, NULL, NULL);
}
