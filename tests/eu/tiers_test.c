/*
 * Seeded random kernels give the same bits on every tier. They reuse a few registers in all shapes,
 * under divergent control flow and across barriers, which is what the translator must get right.
 * EU_TEST_SEEDS=N runs more of them.
 */
#include "tests/eu/rig.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct generator {
    FILE *text;
    uint64_t seed;
    unsigned labels;
    bool indirect, barriers;
};

static unsigned below(struct generator *generator, unsigned limit)
{
    generator->seed = generator->seed * 6364136223846793005 + 1442695040888963407;
    return (generator->seed >> 33) % limit;
}

#define PICK(generator, ...) \
    ((const char *[]){__VA_ARGS__})[below(generator, COUNT(((const char *[]){__VA_ARGS__})))]

static void operand(struct generator *generator, unsigned channels, bool is_source)
{
    static const char *const types[] = {"b", "ub", "w", "uw", "d", "ud", "d", "ud", "d", "ud", "q"};
    static const unsigned sizes[] = {1, 1, 2, 2, 4, 4, 4, 4, 4, 4, 8};
    unsigned type = below(generator, COUNT(types) - (channels > 8));
    unsigned stride = below(generator, 4) ? 1 : channels * sizes[type] <= 32 ? 2 : 1;
    unsigned first = below(generator, 3) && channels > 1 ? 0 : below(generator, 32 / sizes[type]);

    if (generator->indirect && !below(generator, 8))
        fprintf(generator->text, " r[a0.0,%u]", 8 * below(generator, 16));
    else
        fprintf(generator->text, " r%u.%u", 20 + below(generator, 10), first);
    if (is_source)
        fprintf(generator->text, "<%u;1,0>:%s", below(generator, 5) ? stride : 0, types[type]);
    else
        fprintf(generator->text, "<%u>:%s", stride, types[type]);
}

static void arithmetic(struct generator *generator)
{
    unsigned channels = below(generator, 2) ? 16 : 1u << below(generator, 4);
    const char *opcode = PICK(generator, "add", "add", "mul", "xor", "shl", "asr", "sel", "avg");
    const char *predicate =
        PICK(generator, "", "", "", "", "(W)", "(f0.0)", "(~f0.1)", "(W&f0.1.any4h)");
    fprintf(generator->text, "%s %s (%u|M%u)", predicate, opcode, channels,
            channels == 8 ? 8 * below(generator, 2) : 0);
    if (!strchr(predicate, 'f') && !below(generator, 3))
        fprintf(generator->text, " %s", PICK(generator, "(lt)f0.0", "(ge)f0.1"));
    for (int i = 0; i < 3; i++)
        operand(generator, channels, i);
    fputs("\n", generator->text);
}

/* r14 gets addresses in one of the patterns that matter, which the translator may or may not see.
 */
static void addresses(struct generator *generator, const char *predicate)
{
    unsigned kind = below(generator, 5);
    if (kind == 4) /* patterns that can only be guessed, and not always rightly */
        fprintf(generator->text, "mul (16) r13:w r1:uw %u:w; %s; ", 1 + below(generator, 20),
                PICK(generator, "mov (16) r14:d r13:uw", "shr (16) r14:d r13:uw 2:w",
                     "xor (16) r14:d r13:uw 12:w", "sel (16) (lt)f1.1 r14:d r13:uw 200:w",
                     "or (16) r14:d r13:uw r0.1<0;1,0>:d"));
    else if (kind < 2)
        fprintf(generator->text, "%s mul (16) r14:d r1:uw %s:w; %s add (16) r14:d r14:d %u:w; ",
                predicate,
                PICK(generator, "-4", "-1", "0", "1", "2", "3", "4", "8", "12", "16", "20", "68"),
                predicate, 200 + below(generator, 8));
    else
        fprintf(generator->text, "%s; and (16) r14:d r14:d 0x1f9:w; ",
                PICK(generator, "shl (16) r14:d r1:uw 2:w", "shl (16) r14:d r1:uw 3:w",
                     "mov (16) r14:d r21<0;1,0>:d", "mov (16) r14:d r22:d",
                     "mov (16) r14:d r34:d"));
    fprintf(generator->text, "%s add (16) r14:d r14:d %s; ", predicate,
            PICK(generator, "r12<0;1,0>:d", "r12<0;1,0>:d", "r16:d"));
}

static void message(struct generator *generator)
{
    unsigned data = 20 + below(generator, 8);
    const char *predicate = PICK(generator, "", "", "(f0.0)");
    addresses(generator, below(generator, 4) ? predicate : "(~f0.0)");
    fprintf(generator->text, "%s ", predicate);
    if (!below(generator, 6))
        fprintf(generator->text, "add (8) r18:q r14:ud %u:d; %s\n", RIG_BUFFER + 3000,
                PICK(generator, "send (8) r22 r18 0xc 0x041401ff",
                     "send (8) r24 r18 0xc 0x041404ff", "sends (8) null r18 r26 0x8c 0x040685ff"));
    else if (below(generator, 2))
        fprintf(generator->text, "send (16) r%u r14 %s\n", data,
                PICK(generator, "0xc 0x04205e00", "0xc 0x04405c00", "0xc 0x04605800",
                     "0xa 0x04210100", "0xc 0x0420a500", "0xa 0x04210500", "0xc 0x0420a5fe",
                     "0xc 0x04805000"));
    else
        fprintf(generator->text, "sends (16) null r14 r%u %s\n", data,
                PICK(generator, "0x8c 0x04025e00", "0x10c 0x04025c00", "0x20c 0x04025000",
                     "0x8a 0x04030500", "0x8a 0x04030100", "0x18c 0x04025800", "0x10c 0x04025a00"));
}

static void spill(struct generator *generator)
{
    unsigned data = 20 + below(generator, 8), place = below(generator, 4);
    if (below(generator, 2))
        fprintf(generator->text, "(W) sends (16) null r0 r%u 0x8a %#x\n", data, 0x020e1000 + place);
    else
        fprintf(generator->text, "(W) send (8) r%u r0 0xa %#x\n", data, 0x021c0000 + place);
}

/* r32 and r34 stay functions of the local id for as long as the operations allow. */
static void index_arithmetic(struct generator *generator)
{
    const char *opcode = PICK(generator, "add", "mul", "shl", "shr", "asr", "and", "or", "xor");
    const char *first =
        PICK(generator, "r1:uw", "r1:w", "r32:d", "-r32:d", "r34:ud", "r32<16;8,2>:w");
    const char *second =
        PICK(generator, "1:w", "2:w", "4:w", "12:w", "64:w", "-16:w", "r32:d", "r0.1<0;1,0>:d");
    fprintf(generator->text, "%s (16) r%u:d %s %s\n", opcode, 32 + 2 * below(generator, 2), first,
            second);
}

static void statements(struct generator *generator, unsigned depth, bool divergent)
{
    for (unsigned count = 2 + below(generator, 5); count--;) {
        unsigned kind = below(generator, depth < 3 && generator->labels < 60 ? 12 : 8),
                 label = generator->labels;
        generator->labels += kind >= 8 ? 3 : 0;
        if (kind < 2) {
            index_arithmetic(generator);
        } else if (kind == 2 && below(generator, 2)) {
            spill(generator);
        } else if (kind < 6) {
            arithmetic(generator);
        } else if (kind == 6 || (kind == 7 && (divergent || !generator->barriers))) {
            message(generator);
        } else if (kind == 7) {
            fputs(BARRIER, generator->text);
        } else if (kind < 10) {
            fprintf(generator->text, "(f0.%u) if (16) L%u L%u\n", kind % 2, label, label + 1);
            statements(generator, depth + 1, true);
            fprintf(generator->text, "else (16) L%u L%u; L%u:\n", label + 1, label + 1, label);
            statements(generator, depth + 1, true);
            fprintf(generator->text, "L%u: endif (16) L%u; L%u:\n", label + 1, label + 2,
                    label + 2);
        } else {
            fprintf(generator->text, "(W) mov (1) r11.%u:d 3:w; L%u:\n", depth, label);
            statements(generator, depth + 1, divergent || kind == 10);
            if (kind == 10)
                fprintf(generator->text, "(f0.0) break (16) L%u L%u\n", label + 1, label + 1);
            fprintf(generator->text,
                    "(W) add (1) r11.%u:d r11.%u:d -1:w; (W) cmp (16) (gt)f1.0 null:d "
                    "r11.%u<0;1,0>:d 0:w; L%u: %s L%u\n",
                    depth, depth, depth, label + 1,
                    kind == 10 ? "(f1.0) while (16)" : "(W&f1.0) jmpi", label);
        }
    }
}

static char *random_kernel(unsigned seed)
{
    char *text;
    size_t size;
    struct generator generator = {open_memstream(&text, &size), seed, 0, seed % 4 == 3,
                                  seed % 7 < 4};
    fputs("(W) shl (1) r12:d r1:uw 6:w; (W) add (1) a0.0:uw r3:uw 640:uw; (W) mov (1) f0.0:ud "
          "r4:ud\n",
          generator.text);
    /* r16 differs from row to row of a narrow group. */
    fputs("(W) mov (16) r14:d 0:w; (W) mov (16) r18:d 0:w; (W) mov (8) r16:d r12<0;1,0>:d; (W) and "
          "(8) r17:d r4<0;1,0>:d "
          "0x3f0:w\n",
          generator.text);
    for (unsigned i = 0; i < RIG_OUTPUT_REGISTERS; i += 2)
        fprintf(generator.text, "(W) mul (16) r%u:d r%u:d r1:uw\n", 20 + i, 4 + i / 3);
    for (int i = 0; i < 3; i++)
        statements(&generator, 0, false);
    fclose(generator.text);
    return text;
}

static void tiers_agree(void **state)
{
    static struct rig interpreted;
    const char *setting = getenv("EU_TEST_SEEDS");
    for (unsigned seed = 0; seed < (setting ? strtoul(setting, NULL, 10) : 24); seed++) {
        char *kernel = random_kernel(seed);
        for (int translated = 0; translated < 2; translated++) {
            struct rig *rig = rig_reset();
            struct generator numbers = {.seed = seed};
            for (size_t i = 8; i < 64; i++)
                rig->inputs[i / 8][i % 8] = below(&numbers, 1u << 31) * 3;
            rig->dispatch.strict = false;
            rig->dispatch.local_bytes = 2048;
            rig->dispatch.whole_surfaces = seed % 5 < 2;
            rig->dispatch.threads = seed % 6 == 5 ? 1 : 3;
            rig->row_length = seed % 11 < 3 ? 4 << seed % 2 : seed % 11 == 4 ? 10 : 0;
            rig->buffer_size = seed % 13 < 4 ? 1301 : seed % 13 == 9 ? 251 : RIG_BUFFER_BYTES;
            rig->dispatch.right_mask = seed % 3 == 1 ? 0xffff : 0xffff >> seed / 3 * 5 % 16;
            if (seed % 8 == 2) {
                rig->dispatch.threads = 1;
                rig->dispatch.right_mask = seed % 24 == 18 ? 3 : 1;
            }
            rig->dispatch.group_count[0] = 2;
            rig_run_cleanly(rig, rig_tiers[translated ? 1 + seed / 4 % 2 : 0], kernel);
            if (!translated)
                memcpy(&interpreted, rig, sizeof *rig);
            else if (memcmp(rig->outputs, interpreted.outputs, sizeof rig->outputs) != 0 ||
                     memcmp(rig->buffer, interpreted.buffer, sizeof rig->buffer) != 0) {
                fputs(kernel, stderr); /* too long for a failure's message */
                fail_msg("seed %u", seed);
            }
        }
        free(kernel);
    }
}

/* With AVX-512, LLVM 19 never finishes a block that has two masks, their union and an odd type. */
static void a_translation_that_hangs_is_tried_another_way(void **state)
{
    struct rig *rig = rig_reset();
    rig->inputs[0][0] = 0x03;
    rig->inputs[1][0] = 0xf0;
    rig_run_cleanly(rig, "translate",
                    "(W) mov (1) f0.0:uw r3:uw; (W) mov (1) f0.1:uw r4:uw; "
                    "(W) or (1) f1.0:uw r3:uw r4:uw; (f0.0) sel (16) r20:d r5:d 99:w; "
                    "(f0.1) sel (16) r22:d r7:d 99:w; (f1.0) sel (16) r24:d r1:uw 99:w; "
                    "mul (2) r26:d r9:d r10:d");
    for (unsigned i = 0; i < 16; i++)
        assert_int_equal(rig->outputs[4 + i / 8][i % 8], 0xf3 >> i & 1 ? i : 99);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tiers_agree),
        cmocka_unit_test(a_translation_that_hangs_is_tried_another_way),
    };
    return cmocka_run_group_tests_name("tiers", tests, NULL, NULL);
}
