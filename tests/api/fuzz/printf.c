/* libFuzzer: a printf buffer, which also serves as the program's strings. */
#include "ulib/core/printf.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static FILE *sink;
    if (!sink)
        sink = fopen("/dev/null", "w");
    printf_write(sink, bytes, size, &(struct printf_strings){(const char *)bytes, size, 0});
    return 0;
}
