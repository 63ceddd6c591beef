/* LLVM IR before, and the SSA IR or the machine code's figures after. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>
#include <llvm-c/IRReader.h>

#include "compiler/backend/import/import.h"
#include "compiler/backend/ssa/passes.h"

static LLVMContextRef llvm;
static struct context context;
static struct backend_result result;
static struct backend_options options;

static int start(void **state)
{
    (void)state;
    llvm = LLVMContextCreate();
    options = (struct backend_options){.validate = true};
    context_init(&context, &options, &result);
    return 0;
}

static int finish(void **state)
{
    (void)state;
    free(result.code);
    context_finish(&context);
    LLVMContextDispose(llvm);
    return 0;
}

/* The body starts with %id, which varies, and %n, which is uniform, and leaves its result in %out.
 */
static LLVMValueRef parse(const char *body)
{
    char *text, *problem = NULL;
    assert_true(asprintf(&text,
                         "declare i32 @__gen_local_id(i32)\n"
                         "declare i32 @__gen_payload(i32)\n"
                         "declare float @__gen_sqrt(float)\n"
                         "define void @k() {\n"
                         "entry:\n"
                         "%%id = call i32 @__gen_local_id(i32 0)\n"
                         "%%n = call i32 @__gen_payload(i32 0)\n"
                         "%s\n"
                         "store i32 %%out, ptr addrspace(3) null\n"
                         "ret void\n"
                         "}",
                         body) > 0);
    LLVMModuleRef module;
    if (LLVMParseIRInContext(llvm,
                             LLVMCreateMemoryBufferWithMemoryRangeCopy(text, strlen(text), ""),
                             &module, &problem))
        fail_msg("%s", problem);
    free(text);
    return LLVMGetNamedFunction(module, "k");
}

static void assert_optimized(const char *body, const char *expected)
{
    if (setjmp(context.failure))
        fail_msg("%s", result.error);
    struct ir_function *function =
        import_function(&context, parse(body), 16, IMPORT_PRIVATE_IN_SCRATCH);
    ir_optimize(function);
    char *text;
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    ir_print(stream, function);
    fclose(stream);
    if (!strstr(text, expected))
        fail_msg("expected\n%s\nwithin\n%s", expected, text);
    free(text);
}

static void a_rotation_takes_two_instructions(void **state)
{
    (void)state;
    assert_optimized("%x = xor i32 %id, %n\n"
                     "%out = call i32 @llvm.fshl.i32(i32 %x, i32 %x, i32 5)",
                     "    %3:u32 = shift_right %2, 27\n"
                     "    $4:u32 = copy 0xffffffe0\n"
                     "    %5:u32 = insert_bits $4, %2, %3\n");
}

static void an_unused_high_half_is_not_computed(void **state)
{
    (void)state;
    assert_optimized("%a = zext i32 %id to i64\n"
                     "%b = sext i32 %n to i64\n"
                     "%c = mul i64 %a, %b\n"
                     "%out = trunc i64 %c to i32",
                     "    %2:u32 = multiply $1, %0:u16\n"
                     "    %3:u32 = copy 0\n");
}

static void small_sums_are_made_in_words(void **state)
{
    (void)state;
    assert_optimized("%a = mul i32 %id, 3\n"
                     "%b = sub i32 %a, 200\n"
                     "%out = xor i32 %b, %n",
                     "    %2:u16 = multiply %0, 3\n"
                     "    %3:s16 = add %2, 0xff38\n"
                     "    %4:u32 = xor $1, %3:s16\n");
}

static void a_clamp_to_a_narrow_type_is_one_move(void **state)
{
    (void)state;
    assert_optimized("%a = xor i32 %id, %n\n"
                     "%b = call i32 @llvm.smax.i32(i32 %a, i32 -128)\n"
                     "%c = call i32 @llvm.smin.i32(i32 %b, i32 127)\n"
                     "%out = add i32 %c, %n",
                     "    %3:s8 = move.sat %2:s32\n"
                     "    %4:u32 = add $1, %3:s8\n");
}

static void one_over_a_root_is_one_operation(void **state)
{
    (void)state;
    assert_optimized("%a = bitcast i32 %n to float\n"
                     "%b = call float @__gen_sqrt(float %a)\n"
                     "%c = fdiv arcp float 1.0, %b\n"
                     "%out = bitcast float %c to i32",
                     "    $1:f32 = rsqrt $0\n"
                     "    store.local");
}

static void an_address_is_computed_once_for_both_branches(void **state)
{
    (void)state;
    assert_optimized("%a = add i32 %id, %n\n"
                     "%b = shl i32 %a, 2\n"
                     "%p = inttoptr i32 %b to ptr addrspace(3)\n"
                     "%c = icmp ult i32 %id, %n\n"
                     "br i1 %c, label %left, label %right\n"
                     "left:\n"
                     "store i32 %id, ptr addrspace(3) %p\n"
                     "br label %end\n"
                     "right:\n"
                     "%d = load i32, ptr addrspace(3) %p\n"
                     "br label %end\n"
                     "end:\n"
                     "%out = phi i32 [0, %left], [%d, %right]",
                     "    %3:u32 = shift_left %2, 2\n"
                     "    %4:bool = compare");
}

/* The second load runs under a condition, and stays there. */
static void a_load_starts_ahead_of_a_branch_that_it_follows(void **state)
{
    (void)state;
    assert_optimized("%c = icmp ult i32 %id, %n\n"
                     "br i1 %c, label %some, label %all\n"
                     "some:\n"
                     "%q = inttoptr i32 %id to ptr addrspace(257)\n"
                     "%a = load i32, ptr addrspace(257) %q, !invariant.load !{}\n"
                     "store i32 %a, ptr addrspace(3) null\n"
                     "br label %all\n"
                     "all:\n"
                     "%x = xor i32 %id, %n\n"
                     "%p = inttoptr i32 %x to ptr addrspace(256)\n"
                     "%out = load i32, ptr addrspace(256) %p, !invariant.load !{}",
                     "    %3:u32 = xor %0:u16, $1\n"
                     "    %4:u32 = load.surface0 %3\n"
                     "    branch %2:bool\n"
                     "    -> b1, b2 waiting\n"
                     "b1:\n"
                     "    %5:u32 = move %0:u16\n"
                     "    %6:u32 = load.surface1 %5\n");
}

static void a_nearby_wide_address_takes_one_sum(void **state)
{
    (void)state;
    assert_optimized("%base = load i64, ptr addrspace(3) null\n"
                     "%wide = zext i32 %id to i64\n"
                     "%a = xor i64 %base, %wide\n"
                     "%b = add i64 %a, -4096\n"
                     "%p = inttoptr i64 %a to ptr addrspace(1)\n"
                     "%q = inttoptr i64 %b to ptr addrspace(1)\n"
                     "store i32 %id, ptr addrspace(1) %p\n"
                     "%out = load i32, ptr addrspace(1) %q",
                     ":u64 = add %");
}

static void uniform_terms_are_added_once(void **state)
{
    (void)state;
    assert_optimized("%a = add i32 %id, %n\n"
                     "%out = add i32 %a, 9",
                     "    $2:u32 = add $1, 9\n"
                     "    %3:u32 = add $2, %0:u16\n");
}

static void a_counter_is_copied_out_of_a_divergent_loop(void **state)
{
    (void)state;
    assert_optimized("br label %loop\n"
                     "loop:\n"
                     "%i = phi i32 [0, %entry], [%next, %loop]\n"
                     "%next = add i32 %i, 1\n"
                     "%more = icmp ult i32 %next, %id\n"
                     "br i1 %more, label %loop, label %done\n"
                     "done:\n"
                     "%out = mul i32 %next, 3",
                     "    $1:u32 = phi 0, $2\n"
                     "    $2:u32 = add $1, 1\n"
                     "    %3:u32 = copy $2\n");
}

static void an_address_becomes_a_variable_of_its_loop(void **state)
{
    (void)state;
    assert_optimized("br label %loop\n"
                     "loop:\n"
                     "%i = phi i32 [0, %entry], [%next, %loop]\n"
                     "%row = mul i32 %i, %n\n"
                     "%index = add i32 %row, %id\n"
                     "%offset = shl i32 %index, 2\n"
                     "%p = inttoptr i32 %offset to ptr addrspace(256)\n"
                     "%out = load volatile i32, ptr addrspace(256) %p\n"
                     "%next = add i32 %i, 1\n"
                     "%more = icmp ult i32 %next, 100\n"
                     "br i1 %more, label %loop, label %done\n"
                     "done:",
                     "    %4:u32 = phi %2, %9\n"
                     "    $5:u32 = phi 0, $7\n"
                     "    %6:u32 = load.surface0 %4\n");
}

/* The partly undefined phi becomes the other, and never the reverse. */
static void a_phi_follows_its_twin_where_it_is_undefined(void **state)
{
    (void)state;
    assert_optimized("%skips = icmp eq i32 %n, 0\n"
                     "br i1 %skips, label %done, label %work\n"
                     "work:\n"
                     "%x = udiv i32 %id, %n\n"
                     "br label %done\n"
                     "done:\n"
                     "%whole = phi i32 [0, %entry], [%x, %work]\n"
                     "%partial = phi i32 [undef, %entry], [%x, %work]\n"
                     "%out = mul i32 %whole, %partial",
                     "    %5:u32 = phi 0, %4\n"
                     "    %6:u32 = multiply %5, %5:u16\n");
}

#define TWO_LOADS(between)                                                    \
    "%p = inttoptr i32 %id to ptr addrspace(256)\n"                           \
    "%a = load i32, ptr addrspace(256) %p\n" between "%at = add i32 %id, 4\n" \
    "%q = inttoptr i32 %at to ptr addrspace(256)\n"                           \
    "%b = load i32, ptr addrspace(256) %q\n"                                  \
    "%out = add i32 %a, %b"

static void neighbouring_loads_are_joined(void **state)
{
    (void)state;
    assert_optimized(TWO_LOADS(""), "    %2:u32x2 = load.surface0 %1\n"
                                    "    %3:u32 = add %2[0], %2[1]\n");
}

static void a_load_does_not_pass_a_store_to_another_surface(void **state)
{
    (void)state;
    assert_optimized(TWO_LOADS("store i32 1, ptr addrspace(257) null\n"),
                     "    store.surface1 0:u32, 1:u32\n"
                     "    %3:u32 = add %0:u16, 4\n"
                     "    %4:u32 = load.surface0 %3\n");
}

/* Compiles a function that holds `count` dwords per lane at once, between `first` and `rest`. */
static void compile_holding_between(const char *first, int count, const char *rest)
{
    char *body;
    size_t size;
    FILE *stream = open_memstream(&body, &size);
    fputs(first, stream);
    fputs("%p = inttoptr i32 %id to ptr addrspace(256)\n", stream);
    for (int i = 0; i < count; i++)
        fprintf(stream, "%%v%d = load volatile i32, ptr addrspace(256) %%p\n", i);
    for (int i = 0; i < count; i++)
        fprintf(stream, "store volatile i32 %%v%d, ptr addrspace(256) %%p\n", i);
    fputs(rest, stream);
    fclose(stream);
    free(result.code);
    if (!backend_compile(parse(body), &options, &result))
        fail_msg("%s", result.error);
    free(body);
}

static void compile_holding(int count)
{
    compile_holding_between("", count, "%out = add i32 %id, 1");
}

/* Both products are put off to the end of their block, and the validator checks their order. */
static void delayed_values_follow_the_input_that_they_share(void **state)
{
    (void)state;
    compile_holding_between("%shared = xor i32 %id, %n\n"
                            "%a = mul i32 %shared, 3\n"
                            "%b = mul i32 %shared, 5\n",
                            40,
                            "br label %loop\n"
                            "loop:\n"
                            "%x = phi i32 [%a, %entry], [%out, %loop]\n"
                            "%y = phi i32 [%b, %entry], [%x, %loop]\n"
                            "%sum = add i32 %x, %y\n"
                            "%out = add i32 %sum, %id\n"
                            "%more = icmp ult i32 %out, %n\n"
                            "br i1 %more, label %loop, label %done\n"
                            "done:");
    assert_int_equal(result.simd_width, 16);
}

static void the_width_narrows_before_anything_spills(void **state)
{
    (void)state;
    static const int cases[][2] = {{20, 32}, {50, 16}, {110, 8}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        compile_holding(cases[i][0]);
        assert_int_equal(result.simd_width, cases[i][1]);
        assert_int_equal(result.spill_bytes, 0);
    }
}

static void a_required_width_spills(void **state)
{
    (void)state;
    options.simd_width = 32;
    compile_holding(50);
    assert_int_equal(result.simd_width, 32);
    assert_in_range(result.spill_bytes, (50 - 31) * 128, 25 * 128);
    assert_int_equal(result.scratch_bytes, result.spill_bytes);
}

static void private_memory_stays_in_registers_while_it_fits(void **state)
{
    (void)state;
    static const unsigned cases[][3] = {{64, 32, 0}, {160, 16, 0}, {400, 32, 400 * 32}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        free(result.code);
        options.private_bytes = cases[i][0];
        assert_true(backend_compile(parse("%place = inttoptr i32 %n to ptr\n"
                                          "%out = load i32, ptr %place"),
                                    &options, &result));
        assert_int_equal(result.simd_width, cases[i][1]);
        assert_int_equal(result.scratch_bytes, cases[i][2]);
    }
}

static void tallies_and_tables_go_to_scratch(void **state)
{
    (void)state;
    static const struct {
        const char *store;
        unsigned scratch_bytes;
    } cases[] = {
        {"store i32 %out, ptr %place", 64 * 32},
        {"", 64 * 32},
        {"store i32 %n, ptr %place", 0},
    };
    options.private_bytes = 64;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        char body[256];
        snprintf(body, sizeof body,
                 "%%place = inttoptr i32 %%id to ptr\n"
                 "%%old = load i32, ptr %%place\n"
                 "%%out = add i32 %%old, 1\n"
                 "%s",
                 cases[i].store);
        free(result.code);
        assert_true(backend_compile(parse(body), &options, &result));
        assert_int_equal(result.scratch_bytes, cases[i].scratch_bytes);
    }
}

static void a_small_work_group_gets_a_narrow_thread(void **state)
{
    (void)state;
    memcpy(options.local_size, (unsigned[]){4, 4, 1}, sizeof options.local_size);
    compile_holding(1);
    assert_int_equal(result.simd_width, 16);
}

static void what_the_contract_excludes_is_quoted(void **state)
{
    (void)state;
    assert_false(backend_compile(parse("%a = zext i32 %id to i64\n"
                                       "%b = udiv i64 %a, %a\n"
                                       "%out = trunc i64 %b to i32"),
                                 &options, &result));
    assert_string_equal(result.error,
                        "the back end does not accept 64-bit division: %b = udiv i64 %a, %a");
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, start, finish)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_rotation_takes_two_instructions),
        TEST(an_unused_high_half_is_not_computed),
        TEST(small_sums_are_made_in_words),
        TEST(a_clamp_to_a_narrow_type_is_one_move),
        TEST(one_over_a_root_is_one_operation),
        TEST(an_address_is_computed_once_for_both_branches),
        TEST(a_load_starts_ahead_of_a_branch_that_it_follows),
        TEST(a_nearby_wide_address_takes_one_sum),
        TEST(uniform_terms_are_added_once),
        TEST(a_counter_is_copied_out_of_a_divergent_loop),
        TEST(an_address_becomes_a_variable_of_its_loop),
        TEST(a_phi_follows_its_twin_where_it_is_undefined),
        TEST(neighbouring_loads_are_joined),
        TEST(a_load_does_not_pass_a_store_to_another_surface),
        TEST(delayed_values_follow_the_input_that_they_share),
        TEST(the_width_narrows_before_anything_spills),
        TEST(a_required_width_spills),
        TEST(private_memory_stays_in_registers_while_it_fits),
        TEST(tallies_and_tables_go_to_scratch),
        TEST(a_small_work_group_gets_a_narrow_thread),
        TEST(what_the_contract_excludes_is_quoted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
