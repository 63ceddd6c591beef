/*
 * Joins two lists that are ordered by code offset: the simulator's [offset, cycles] for a launch,
 * and the compiler's [offset, line, file] for the kernel that was last loaded at that GPU address.
 */
#include <stdlib.h>
#include <string.h>

#include "tools/profile/profile.h"
#include "tools/profile/tally.h"

#define LINES_SHOWN 10
#define TEXT_SHOWN 100

static double element(const cJSON *array, int index)
{
    return cJSON_GetNumberValue(cJSON_GetArrayItem(array, index));
}

/* Without its indentation; empty past the end of the text. */
static const char *line_of(const char *text, double number)
{
    for (; number > 1 && *text; number--) {
        text = strchrnul(text, '\n');
        text += *text == '\n';
    }
    return text + strspn(text, " \t");
}

static void add_line(struct tally *lines, const cJSON *table, const cJSON *entry, double cycles)
{
    const char *file = cJSON_GetStringValue(cJSON_GetArrayItem(entry, 2));
    const char *source = json_text(table, "source");
    if (!file || !source || !cycles)
        return;
    const char *text = strcmp(file, "<source>") ? "" : line_of(source, element(entry, 1));
    size_t length = strcspn(text, "\r\n");
    char *name;
    if (asprintf(&name, "%s:%.0f  %.*s", file, element(entry, 1),
                 length < TEXT_SHOWN ? (int)length : TEXT_SHOWN, text) < 0)
        return;
    tally_add(lines, name, cycles);
    free(name);
}

static void add_launch(struct tally *lines, const cJSON *table, const cJSON *costs)
{
    const cJSON *cost = costs->child;
    for (const cJSON *entry = cJSON_GetObjectItem(table, "lines")->child; entry;
         entry = entry->next) {
        double cycles = 0;
        for (; cost && (!entry->next || element(cost, 0) < element(entry->next, 0));
             cost = cost->next)
            cycles += element(cost, 1);
        add_line(lines, table, entry, cycles);
    }
}

void profile_print_hot_lines(FILE *output, const cJSON *records)
{
    struct tally kernels = {0}, lines = {0};
    for (const cJSON *record = records->child; record; record = record->next) {
        char address[32];
        snprintf(address, sizeof address, "%.0f", json_number(record, "address"));
        struct tally_row *kernel = tally_add(&kernels, address, 0);
        const cJSON *costs = cJSON_GetObjectItem(record, "cycles");
        if (cJSON_GetObjectItem(record, "lines"))
            kernel->example = record;
        else if (costs && kernel->example)
            add_launch(&lines, kernel->example, costs);
    }

    tally_sort(&lines);
    if (lines.count)
        fputs("\n    Cycles  Line (modelled issue cycles)\n", output);
    for (size_t i = 0; i < lines.count && i < LINES_SHOWN; i++)
        fprintf(output, "%9.1f%%  %s\n", 100 * lines.rows[i]->weight / lines.weight,
                lines.rows[i]->name);
    tally_free(&kernels);
    tally_free(&lines);
}
