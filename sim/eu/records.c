/* Writes the forms and the profiles of kernels. */
#include "sim/eu/records.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "sim/isa/forms.h"

struct form_list {
    char text[32 * 1024]; /* each form once, between newlines */
    size_t length;
};

static void add_form(void *context, const char *form)
{
    struct form_list *list = context;
    char line[128];
    size_t length = snprintf(line, sizeof line, "\n%s\n", form);
    if (!strstr(list->text, line) && list->length + length < sizeof list->text) {
        memcpy(list->text + list->length, line + 1, length);
        list->length += length - 1;
    }
}

void record_forms(const struct flow *flow)
{
    const char *path = secure_getenv("CRULLER_SIM_FORMS");
    struct form_list *list = path ? calloc(1, sizeof *list) : NULL;
    FILE *file = list ? fopen(path, "ae") : NULL;
    if (file) {
        list->text[list->length++] = '\n';
        for (uint32_t i = 0; i < flow->instruction_count; i++)
            if (!flow->instructions[i].error)
                isa_forms(&flow->instructions[i].isa, add_form, list);
        setvbuf(file, NULL, _IONBF, 0); /* one write, which processes cannot interleave */
        fputs(list->text + 1, file);
        fclose(file);
    }
    free(list);
}

void record_begin_profile(struct eu_launch *launch, const struct flow *flow)
{
    if (secure_getenv("CRULLER_SIM_PROFILE"))
        launch->profile = calloc(flow->instruction_count, sizeof *launch->profile);
    launch->dispatch.statistics |= launch->profile != NULL;
}

void record_end_profile(struct eu_launch *launch, const struct flow *flow)
{
    const char *path = launch->profile ? secure_getenv("CRULLER_SIM_PROFILE") : NULL,
               *separator = "";
    size_t size = 4096 + 36 * (size_t)flow->instruction_count;
    char *line = path ? malloc(size) : NULL;
    FILE *file = line ? fopen(path, "ae") : NULL;
    if (file) {
        setvbuf(file, line, _IOFBF, size); /* one write, since others append to the file too */
        fprintf(file, "{\"address\": %" PRIu64 ", \"cycles\": [", launch->dispatch.kernel_address);
        for (uint32_t i = 0; i < flow->instruction_count; i++) {
            if (launch->profile[i]) {
                fprintf(file, "%s[%" PRIu32 ", %" PRIu64 "]", separator,
                        flow->instructions[i].offset, (uint64_t)launch->profile[i]);
                separator = ", ";
            }
        }
        fputs("]}\n", file);
        fclose(file);
    }
    free(line);
    free((void *)launch->profile);
}
