/* convert_ between every pair of types, in every rounding mode. Long double holds all the values.
 */
#include "tests/builtins/numbers.h"
#include "tests/support/opencl.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define SAMPLES 512

static const struct type {
    const char *name;
    int bits;
    enum {
        SIGNED,
        UNSIGNED,
        FLOATING
    } kind;
} types[] = {
    {"char", 8, SIGNED},      {"uchar", 8, UNSIGNED},   {"short", 16, SIGNED},
    {"ushort", 16, UNSIGNED}, {"int", 32, SIGNED},      {"uint", 32, UNSIGNED},
    {"long", 64, SIGNED},     {"ulong", 64, UNSIGNED},  {"half", 16, FLOATING},
    {"float", 32, FLOATING},  {"double", 64, FLOATING},
};

static const struct mode {
    const char *suffix;
    long double (*to_integer)(long double);
} modes[] = {{"_rte", rintl}, {"_rtp", ceill}, {"_rtn", floorl}, {"_rtz", truncl}};

/* Each value has a 64-bit slot, and is at its start. */
static long double load(const uint64_t *slot, const struct type *type)
{
    int unused = 64 - type->bits;
    return type->kind == FLOATING ? load_real(slot, 0, type->bits)
           : type->kind == SIGNED ? (long double)((int64_t)(*slot << unused) >> unused)
                                  : (long double)(*slot << unused >> unused);
}

static long double convert(long double value, const struct type *to, const struct mode *mode)
{
    if (to->kind == FLOATING)
        return round_real(value, to->bits, mode->to_integer);
    long double least = to->kind == SIGNED ? -ldexpl(1, to->bits - 1) : 0;
    long double most = least + ldexpl(1, to->bits) - 1;
    return isnan(value) ? 0 : fminl(fmaxl(mode->to_integer(value), least), most);
}

static cl_kernel build_conversions(const struct type *from)
{
    char *source;
    FILE *text = open_memstream(&source, &(size_t){0});
    fprintf(text,
            "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n"
            "kernel void k(global ulong *in, global ulong *out) {"
            "    %s x = *(global %s *)(in + get_global_id(0));"
            "    out += get_global_id(0) * %zu;",
            from->name, from->name, COUNT(types) * COUNT(modes));
    for (const struct type *to = types; to < types + COUNT(types); to++)
        for (size_t mode = 0; mode < COUNT(modes); mode++)
            fprintf(text, "*(global %s *)out++ = convert_%s%s%s(x);", to->name, to->name,
                    to->kind == FLOATING ? "" : "_sat", modes[mode].suffix);
    fputs("}", text);
    fclose(text);
    cl_kernel kernel = build_kernel(source, NULL);
    free(source);
    return kernel;
}

static void converts_to_every_type(void **state)
{
    const struct type *from = *state;
    static uint64_t in[SAMPLES], out[SAMPLES][COUNT(types)][COUNT(modes)];
    for (int i = 0; i < SAMPLES; i++) {
        in[i] = random_integer(from->bits);
        if (from->kind == FLOATING && i % 4)
            store_real(&in[i], 0, from->bits,
                       i % 4 == 1 ? random_integer(64) / 2.0L : random_real(from->bits));
    }
    cl_kernel kernel = build_conversions(from);
    RUN(kernel, RANGE(SAMPLES, 0), IN(in), OUT(out));
    clReleaseKernel(kernel);
    for (int i = 0; i < SAMPLES; i++) {
        for (size_t to = 0; to < COUNT(types); to++) {
            for (size_t mode = 0; mode < COUNT(modes); mode++) {
                long double result = load(&out[i][to][mode], &types[to]);
                long double expected = convert(load(&in[i], from), &types[to], &modes[mode]);
                if (result != expected && !(isnan(result) && isnan(expected)))
                    fail_msg("%La to %s%s gives %La, not %La", load(&in[i], from), types[to].name,
                             modes[mode].suffix, result, expected);
            }
        }
    }
}

int main(void)
{
    struct CMUnitTest tests[COUNT(types)];
    for (size_t i = 0; i < COUNT(types); i++)
        tests[i] = (struct CMUnitTest){types[i].name, converts_to_every_type, NULL, NULL,
                                       (void *)&types[i]};
    return RUN_OPENCL_TESTS(tests);
}
