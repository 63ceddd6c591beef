/* Each table is written after what it points to; the header is filled in last. */
#include "compiler/program/writer.h"

#include "compiler/llvm/collections.h"

static struct program_span write_bytes(FILE *out, const void *bytes, size_t size)
{
    while (ftell(out) % 8)
        fputc(0, out);
    struct program_span span = {ftell(out), size};
    if (size)
        fwrite(bytes, 1, size, out);
    return span;
}

static struct program_span write_string(FILE *out, const char *text)
{
    return write_bytes(out, text, strlen(text) + 1);
}

static struct program_span write_arguments(FILE *out, const struct kernel *kernel)
{
    struct program_argument *arguments = resize(NULL, kernel->argument_count, sizeof *arguments);
    for (unsigned i = 0; i < kernel->argument_count; i++) {
        arguments[i] = kernel->arguments[i].stored;
        arguments[i].name = write_string(out, kernel->arguments[i].name);
        arguments[i].type_name = write_string(out, kernel->arguments[i].type_name);
    }
    struct program_span span =
        write_bytes(out, arguments, kernel->argument_count * sizeof *arguments);
    free(arguments);
    return span;
}

static struct program_span write_lines(FILE *out, const struct kernel *kernel)
{
    struct program_line *lines = resize(NULL, kernel->line_count, sizeof *lines);
    for (size_t i = 0; i < kernel->line_count; i++) {
        const struct kernel_line *line = &kernel->lines[i];
        bool same_file = i > 0 && strcmp(line->file, line[-1].file) == 0;
        lines[i] =
            (struct program_line){line->offset, line->line,
                                  same_file ? lines[i - 1].file : write_string(out, line->file)};
    }
    struct program_span span = write_bytes(out, lines, kernel->line_count * sizeof *lines);
    free(lines);
    return span;
}

static struct program_kernel write_kernel(FILE *out, const struct kernel *kernel)
{
    struct program_kernel stored = kernel->stored;
    stored.name = write_string(out, kernel->name);
    stored.attributes = write_string(out, kernel->attributes);
    stored.code = write_bytes(out, kernel->code, kernel->code_size);
    stored.lines = write_lines(out, kernel);
    stored.arguments = write_arguments(out, kernel);
    stored.fields = write_bytes(out, kernel->fields, kernel->field_count * sizeof *kernel->fields);
    stored.surfaces =
        write_bytes(out, kernel->surfaces, kernel->surface_count * sizeof *kernel->surfaces);
    stored.samplers =
        write_bytes(out, kernel->samplers, kernel->sampler_count * sizeof *kernel->samplers);
    return stored;
}

static struct program_header write_contents(FILE *out, const struct program_contents *contents)
{
    const struct data *data = &contents->data;
    struct program_header header = {
        .magic = PROGRAM_MAGIC,
        .version = PROGRAM_VERSION,
        .kind = contents->kind,
        .pci_id = contents->pci_id,
        .flags = contents->flags,
        .data_size = data->size,
        .variable_size = data->variable_size,
    };
    write_bytes(out, &header, sizeof header);
    header.data = write_bytes(out, data->bytes, data->stored_size);
    header.relocations =
        write_bytes(out, data->relocations, data->relocation_count * sizeof *data->relocations);

    struct program_kernel *kernels = resize(NULL, contents->kernel_count, sizeof *kernels);
    for (size_t i = 0; i < contents->kernel_count; i++)
        kernels[i] = write_kernel(out, &contents->kernels[i]);
    header.kernels = write_bytes(out, kernels, contents->kernel_count * sizeof *kernels);
    free(kernels);
    if (contents->bitcode)
        header.ir = write_bytes(out, LLVMGetBufferStart(contents->bitcode),
                                LLVMGetBufferSize(contents->bitcode));
    return header;
}

void writer_add_binary(struct compiler_message *message, const struct program_contents *contents)
{
    char *bytes;
    size_t size;
    FILE *out = open_memstream(&bytes, &size);
    if (!out)
        abort();
    struct program_header header = write_contents(out, contents);
    if (ferror(out) || fclose(out))
        abort();
    struct program_header *binary = memcpy(bytes, &header, sizeof header);
    binary->size = size;
    binary->checksum = program_checksum(binary);
    compiler_message_add(message, COMPILER_BINARY, bytes, size);
    free(bytes);
}
