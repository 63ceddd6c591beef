/* What the API reads and changes in a SPIR-V module. */
#include "ulib/core/spirv.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

#define OP(opcode, words) ((words) << 16 | (opcode))
#define WORDS (sizeof module / sizeof *module)

/* clang-format off */
static const uint32_t module[] = {
    0x07230203, 0x10000, 0, 20, 0,
    OP(71, 4), 10, 44, 7, /* OpDecorate %10 Alignment 7 */
    OP(71, 4), 11, 1, 7,  /* OpDecorate %11 SpecId 7 */
    OP(71, 4), 12, 1, 8,  /* OpDecorate %12 SpecId 8 */
    OP(20, 2), 1,         /* %1 = OpTypeBool */
    OP(21, 4), 2, 16, 0,  /* %2 = OpTypeInt 16 0 */
    OP(50, 4), 2, 11, 5,  /* %11 = OpSpecConstant %2 5 */
    OP(49, 3), 1, 12,     /* %12 = OpSpecConstantFalse %1 */
};
/* clang-format on */

static void sizes_of_specialization_constants(void **state)
{
    assert_int_equal(spirv_constant_size(module, WORDS, 7), 2);
    assert_int_equal(spirv_constant_size(module, WORDS, 8), 1);
    assert_int_equal(spirv_constant_size(module, WORDS, 9), 0);
}

static void specializing_changes_only_the_defaults(void **state)
{
    uint32_t changed[WORDS], expected[WORDS];
    memcpy(changed, module, sizeof module);
    memcpy(expected, module, sizeof module);
    spirv_specialize(changed, WORDS, 7, 0x1234);
    spirv_specialize(changed, WORDS, 8, 1);
    expected[WORDS - 4] = 0x1234;
    expected[WORDS - 3] = OP(48, 3);
    assert_memory_equal(changed, expected, sizeof module);
}

static void a_module_cut_inside_an_instruction_is_refused(void **state)
{
    assert_true(spirv_is_well_formed(module, WORDS));
    assert_false(spirv_is_well_formed(module, WORDS - 1));
    assert_false(spirv_is_well_formed(module, 5));
    assert_false(spirv_is_well_formed(module + 1, WORDS - 1));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sizes_of_specialization_constants),
        cmocka_unit_test(specializing_changes_only_the_defaults),
        cmocka_unit_test(a_module_cut_inside_an_instruction_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
