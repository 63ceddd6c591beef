/* The host's half of printf, on records as kernels write them and as they might damage them. */
#include "ulib/core/printf.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

#include "program_binary.h"

#define DATA_ADDRESS 0x7000000000ull
#define WORD_OFFSET 100

static char data[128], buffer[256], *end;

static void put(const void *bytes, size_t size)
{
    end = (char *)memcpy(end, bytes, size) + (size + 3) / 4 * 4;
}

static void begin(const char *format)
{
    memset(buffer, 0, sizeof buffer);
    snprintf(data, WORD_OFFSET, "%s", format);
    memcpy(data + WORD_OFFSET, "word", 5);
    end = buffer + sizeof(struct program_printf_buffer) + sizeof(struct program_printf_record);
}

#define ARGUMENT(is_float, type, ...)                                        \
    do {                                                                     \
        type values[] = {__VA_ARGS__};                                       \
        put(&(struct program_printf_argument){is_float, sizeof(type),        \
                                              sizeof values / sizeof(type)}, \
            4);                                                              \
        put(values, sizeof values);                                          \
    } while (0)

static void seal(void)
{
    uint32_t size = (uint32_t)(end - buffer) - sizeof(struct program_printf_buffer);
    end = buffer;
    put(&(struct program_printf_buffer){size, sizeof buffer}, sizeof(struct program_printf_buffer));
    put(&(struct program_printf_record){size, 0, DATA_ADDRESS >> 32},
        sizeof(struct program_printf_record));
}

static char *printed(void)
{
    char *text;
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    printf_write(stream, buffer, sizeof buffer,
                 &(struct printf_strings){data, sizeof data, DATA_ADDRESS});
    fclose(stream);
    return text;
}

static void expect(const char *expected)
{
    seal();
    char *text = printed();
    assert_string_equal(text, expected);
    free(text);
}

static void scalars(void **state)
{
    begin("%d %u %hhd %#06lx %-3c| %.2s %5s %+.1f 100%%");
    ARGUMENT(0, int32_t, -1);
    ARGUMENT(0, int32_t, -1);
    ARGUMENT(0, int32_t, 0x1fe);
    ARGUMENT(0, int64_t, 255);
    ARGUMENT(0, int32_t, 'a');
    ARGUMENT(0, uint64_t, DATA_ADDRESS + WORD_OFFSET);
    ARGUMENT(0, uint64_t, DATA_ADDRESS + WORD_OFFSET);
    ARGUMENT(1, double, 2.5);
    expect("-1 4294967295 -2 0x00ff a  | wo  word +2.5 100%");
}

static void vectors(void **state)
{
    begin("%v3hhd %.1v2hlf %v2hg %v2lx");
    ARGUMENT(0, int8_t, -1, 2, -3);
    ARGUMENT(1, float, 0.5f, 8);
    ARGUMENT(1, uint16_t, 0x3c00, 0xc000);
    ARGUMENT(0, uint64_t, 1ull << 40, 10);
    expect("-1,2,-3 0.5,8.0 1,-2 10000000000,a");
}

static void what_cannot_be_converted_stays_text(void **state)
{
    begin("%n %s %*d %d %");
    ARGUMENT(0, uint64_t, 12345);
    expect("%n (null) %*d %d %");
}

static void damage_never_leads_outside_the_buffer(void **state)
{
    unsigned seed = 1;
    for (int round = 0; round < 20000; round++) {
        begin("%s %v4hld %99999.99999f");
        ARGUMENT(0, uint64_t, DATA_ADDRESS + WORD_OFFSET);
        ARGUMENT(0, int32_t, 1, 2, 3, 4);
        seal();
        for (int flips = 0; flips < 3; flips++)
            buffer[rand_r(&seed) % 56] = (char)rand_r(&seed);
        char *text = printed();
        assert_true(strlen(text) < 1 << 20);
        free(text);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(scalars),
        cmocka_unit_test(vectors),
        cmocka_unit_test(what_cannot_be_converted_stays_text),
        cmocka_unit_test(damage_never_leads_outside_the_buffer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
