/* The tables of time for each kernel and for each kind of transfer. */
#include "tools/profile/profile.h"
#include "tools/profile/tally.h"

static void print_times(FILE *output, const struct tally_row *row)
{
    fprintf(output, "%10.3f %10.3f %8zu", row->weight / 1e6, row->weight / 1e6 / row->count,
            row->count);
}

void profile_print_summary(FILE *output, const cJSON *records)
{
    struct tally kernels = {0}, transfers = {0};
    for (const cJSON *record = records->child; record; record = record->next) {
        const char *title = command_title(record);
        double nanoseconds = json_number(record, "end") - json_number(record, "start");
        if (title && json_text(record, "name"))
            tally_add(&kernels, title, nanoseconds)->example = record;
        else if (title && json_number(record, "bytes") > 0)
            tally_add(&transfers, title, nanoseconds)->bytes += json_number(record, "bytes");
    }
    tally_sort(&kernels);
    tally_sort(&transfers);

    if (kernels.count)
        fputs("\n  Total ms    Mean ms    Calls  SIMD  Registers  Spilled  Kernel\n", output);
    for (size_t i = 0; i < kernels.count; i++) {
        const struct tally_row *row = kernels.rows[i];
        print_times(output, row);
        fprintf(output, " %5.0f %10.0f %6.0f B  %s\n", json_number(row->example, "simd"),
                json_number(row->example, "registers"), json_number(row->example, "spill"),
                row->name);
    }

    if (transfers.count)
        fputs("\n  Total ms    Mean ms    Calls                     Bytes  Transfer\n", output);
    for (size_t i = 0; i < transfers.count; i++) {
        print_times(output, transfers.rows[i]);
        fprintf(output, " %25.0f  %s\n", transfers.rows[i]->bytes, transfers.rows[i]->name);
    }
    tally_free(&kernels);
    tally_free(&transfers);
}
