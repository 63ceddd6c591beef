/* libFuzzer: build and link options. No text may pass Clang an option that is not on the list. */
#include "compiler/frontend/options.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static void check_arguments(const struct options *options)
{
    for (size_t i = 0; i < options->clang_argument_count; i++) {
        const char *argument = options->clang_arguments[i];
        if (argument[0] != '-' || !argument[1] || !strchr("DUIWwcfmdg", argument[1]))
            abort();
        if (strchr("DUI", argument[1]) && !argument[2] && ++i == options->clang_argument_count)
            abort();
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static FILE *log;
    if (!log)
        log = fopen("/dev/null", "w");
    char *text = strndup((const char *)bytes, size);
    for (int linking = 0; linking < 2; linking++) {
        struct options options;
        if (options_parse(&options, text, linking, log))
            check_arguments(&options);
        options_release(&options);
    }
    free(text);
    return 0;
}
