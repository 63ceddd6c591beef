/*
 * Words are split at white space and may be quoted, much as a shell would have it. Only known
 * options reach Clang, so an application's text can never load a plug-in or write a file.
 */
#include "compiler/frontend/options.h"

#include "compiler/llvm/collections.h"
#include "compiler/lower/kernel.h"

#include <ctype.h>

enum use {
    USE_COMPILE = 1 << 0,
    USE_LINK = 1 << 1,
    USE_CLANG = 1 << 2,  /* passed on */
    USE_VALUE = 1 << 3,  /* takes a value, joined or as the next word */
    USE_PREFIX = 1 << 4, /* stands for every option that starts so */
};

#define FOR_CLANG (USE_COMPILE | USE_CLANG)
#define FOR_BOTH (USE_COMPILE | USE_LINK)

#define MAX_EXPANSION 4
#define FUSE "-ffp-contract=fast-honor-pragmas"
#define UNSAFE "-cl-unsafe-math-optimizations"
/* Infinities stay meaningful: programs built with fast math still start a maximum from one. */
#define NO_NANS "-menable-no-nans"

static const struct option {
    const char *name;
    unsigned use;   /* enum use */
    unsigned flags; /* enum build_flag */
    const char *for_clang[MAX_EXPANSION];
} known_options[] = {
    {"-D", FOR_CLANG | USE_VALUE, .flags = 0},
    {"-U", FOR_CLANG | USE_VALUE, .flags = 0},
    {"-I", FOR_CLANG | USE_VALUE, .flags = 0},
    {"-w", FOR_CLANG, .flags = 0},
    {"-W", FOR_CLANG | USE_PREFIX, .flags = 0},
    {"-g", FOR_BOTH, BUILD_LINE_TABLES, {"-debug-info-kind=line-tables-only", "-gno-column-info"}},
    {"-cl-std=CL1.0", FOR_CLANG, .flags = 0},
    {"-cl-std=CL1.1", FOR_CLANG, .flags = 0},
    {"-cl-std=CL1.2", FOR_CLANG, .flags = 0},
    {"-cl-std=CL2.0", FOR_CLANG, .flags = 0},
    {"-cl-std=CL3.0", FOR_CLANG, .flags = 0},
    {"-cl-single-precision-constant", FOR_CLANG, .flags = 0},
    {"-cl-uniform-work-group-size", FOR_CLANG, .flags = 0},
    {"-cl-mad-enable", USE_COMPILE, .for_clang = {FUSE}},
    {"-cl-no-signed-zeros", FOR_CLANG | USE_LINK, .flags = 0},
    {"-cl-finite-math-only", FOR_BOTH, .for_clang = {NO_NANS}},
    {"-cl-unsafe-math-optimizations", FOR_BOTH, BUILD_RELAXED_MATH, {UNSAFE, FUSE}},
    {"-cl-fast-relaxed-math",
     FOR_BOTH,
     BUILD_RELAXED_MATH,
     {UNSAFE, FUSE, NO_NANS, "-D__FAST_RELAXED_MATH__=1"}},
    {"-cl-fp32-correctly-rounded-divide-sqrt", FOR_CLANG, .flags = BUILD_EXACT_DIVIDE_SQRT},
    {"-cl-denorms-are-zero", FOR_BOTH, .flags = BUILD_FLUSH_DENORMALS},
    {"-cl-kernel-arg-info", FOR_BOTH, .flags = BUILD_ARGUMENT_INFO},
    {"-create-library", USE_LINK, .flags = 0},
    {"-enable-link-options", USE_LINK, .flags = 0},
    /* Permissions and hints that change nothing here. */
    {"-cl-opt-disable", USE_COMPILE, .flags = 0},
    {"-cl-strict-aliasing", USE_COMPILE, .flags = 0},
    {"-cl-no-subgroup-ifp", FOR_BOTH, .flags = 0},
    {"-cl-no-signed-zeroes", USE_LINK, .flags = 0},
    {"-cl-intel-", FOR_BOTH | USE_PREFIX, .flags = 0},
};

/* An apostrophe quotes only where it cannot be a character constant: first, or after -I or -D. */
static bool opens_quote(char character, const char *word, const char *end)
{
    return character == '"' ||
           (character == '\'' && (end == word || (end == word + 2 && word[0] == '-')));
}

/* Copies the next word to `word` and returns the text after it, or null at an unclosed quote. */
static const char *read_word(const char *text, char *word)
{
    char quote = 0, *end = word;
    for (; *text && (quote || !isspace((unsigned char)*text)); text++) {
        if (*text == '\\' && quote != '\'' && (text[1] == '"' || (text[1] == ' ' && !quote)))
            *end++ = *++text;
        else if (quote ? *text == quote : opens_quote(*text, word, end))
            quote = quote ? 0 : *text;
        else
            *end++ = *text;
    }
    *end = '\0';
    return quote ? NULL : text;
}

/* Returns how many words it left in options->words, one after another, or -1. */
static long split_words(struct options *options, const char *text)
{
    char *word = options->words = resize(NULL, strlen(text) + 1, 1);
    for (long count = 0;; count++) {
        text += strspn(text, " \t\r\n\v\f");
        if (!*text)
            return count;
        text = read_word(text, word);
        if (!text)
            return -1;
        word += strlen(word) + 1;
    }
}

static const struct option *find_option(const char *word)
{
    for (size_t i = 0; i < sizeof known_options / sizeof *known_options; i++) {
        const struct option *option = &known_options[i];
        size_t length = strlen(option->name);
        if (strncmp(word, option->name, length) == 0 &&
            (!word[length] || option->use & (USE_VALUE | USE_PREFIX)))
            return option;
    }
    return NULL;
}

static void pass_on(struct options *options, const char *argument)
{
    options->clang_arguments[options->clang_argument_count++] = argument;
}

bool options_parse(struct options *options, const char *text, bool linking, FILE *log)
{
    *options = (struct options){0};
    long count = split_words(options, text);
    if (count < 0) {
        fprintf(log, "error: the options have a quote that is never closed\n");
        return false;
    }
    options->clang_arguments =
        resize(NULL, count * MAX_EXPANSION, sizeof *options->clang_arguments);

    bool link_options = false;
    for (const char *word = options->words; count > 0; count--, word += strlen(word) + 1) {
        const struct option *option = find_option(word);
        if (!option || !(option->use & (linking ? USE_LINK : USE_COMPILE))) {
            fprintf(log, "error: '%s' is not a %s option\n", word, linking ? "link" : "build");
            return false;
        }
        options->flags |= option->flags;
        options->create_library |= strcmp(word, "-create-library") == 0;
        link_options |= strcmp(word, "-enable-link-options") == 0;
        for (size_t i = 0; i < MAX_EXPANSION && option->for_clang[i]; i++)
            pass_on(options, option->for_clang[i]);
        if (option->use & USE_CLANG)
            pass_on(options, word);
        if (option->use & USE_VALUE && !word[strlen(option->name)]) {
            if (--count == 0) {
                fprintf(log, "error: the option '%s' needs a value\n", word);
                return false;
            }
            word += strlen(word) + 1;
            pass_on(options, word);
        }
    }
    if (link_options && !options->create_library) {
        fprintf(log, "error: -enable-link-options needs -create-library\n");
        return false;
    }
    return true;
}

void options_release(struct options *options)
{
    free(options->clang_arguments);
    free(options->words);
}
