/*
 * OpenCL C's printf. Each conversion is taken apart and rebuilt from known pieces before the C
 * library sees it, and the value's type comes from the record, so neither a wrong format nor a
 * damaged buffer can misuse the host's printf. What cannot be converted is printed as it stands.
 */
#include "ulib/core/printf.h"

#include <CL/cl_half.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "program_binary.h"

#define LARGEST_WIDTH 4096

struct reader {
    const char *at, *end;
};

struct conversion {
    char flags[8];
    int width, precision;
    unsigned length; /* in bytes, or 0 if there is no length modifier */
    char letter;
};

static bool take(struct reader *reader, void *value, size_t size)
{
    if ((size_t)(reader->end - reader->at) < size)
        return false;
    memcpy(value, reader->at, size);
    reader->at += size;
    return true;
}

/* Bytes past the initial data are zeros, so a string there is empty. Null if it is no string. */
static const char *string_at(const struct printf_strings *strings, uint64_t address, int *length)
{
    uint64_t offset = address - strings->address;
    *length = 0;
    if (offset >= strings->size)
        return offset < PROGRAM_MAX_DATA_SIZE && address ? "" : NULL;
    *length = (int)strnlen(strings->bytes + offset, strings->size - offset);
    return strings->bytes + offset;
}

static bool skip(struct reader *format, char wanted)
{
    bool found = format->at < format->end && *format->at == wanted;
    format->at += found;
    return found;
}

static int read_number(struct reader *format)
{
    int number = 0;
    for (; format->at < format->end && *format->at >= '0' && *format->at <= '9'; format->at++)
        number = number > LARGEST_WIDTH ? number : number * 10 + *format->at - '0';
    return number > LARGEST_WIDTH ? LARGEST_WIDTH : number;
}

static bool read_conversion(struct reader *format, struct conversion *conversion)
{
    *conversion = (struct conversion){.precision = -1};
    for (; format->at < format->end && strchr("-+ #0", *format->at); format->at++)
        if (!strchr(conversion->flags, *format->at))
            conversion->flags[strlen(conversion->flags)] = *format->at;
    conversion->width = read_number(format);
    if (skip(format, '.'))
        conversion->precision = read_number(format);
    if (skip(format, 'v'))
        read_number(format);
    if (skip(format, 'h')) {
        conversion->length = skip(format, 'h') ? 1 : skip(format, 'l') ? 4 : 2;
    } else if (skip(format, 'l') || skip(format, 'z')) {
        conversion->length = 8;
        skip(format, 'l');
    }
    return take(format, &conversion->letter, 1) && strchr("diouxXfFeEgGaAcsp", conversion->letter);
}

static double as_float(uint64_t bits, unsigned size)
{
    float single;
    double value;
    memcpy(&single, &bits, sizeof single);
    memcpy(&value, &bits, sizeof value);
    if (size != sizeof(cl_half))
        return size == sizeof single ? single : value;
    /* cl_half_to_float overflows an int when it shifts the sign. */
    single = cl_half_to_float((cl_half)(bits & 0x7fff));
    return bits & 0x8000 ? -single : single;
}

#pragma GCC diagnostic ignored "-Wformat-nonliteral"

static void write_element(FILE *stream, const struct conversion *conversion, uint64_t bits,
                          unsigned size, const struct printf_strings *strings)
{
    char letter = conversion->letter, format[24];
    bool integer = strchr("diouxX", letter);
    int width = conversion->width, precision = conversion->precision;
    char *end = stpcpy(stpcpy(format, "%"), conversion->flags);
    end = stpcpy(end, integer ? "*.*ll" : strchr("cp", letter) ? "*" : "*.*");
    memcpy(end, (char[]){letter, '\0'}, 2);
    if (integer) {
        unsigned wanted = conversion->length ? conversion->length : 4;
        unsigned unused = 64 - 8 * (wanted < size ? wanted : size);
        bits <<= unused;
        fprintf(stream, format, width, precision,
                strchr("di", letter) ? (long long)bits >> unused : (long long)(bits >> unused));
    } else if (letter == 'c') {
        fprintf(stream, format, width, (int)(bits & 0xff));
    } else if (letter == 'p') {
        fprintf(stream, format, width, (void *)(uintptr_t)bits);
    } else if (letter == 's') {
        int length;
        const char *text = string_at(strings, bits, &length);
        if (text && (precision < 0 || precision > length))
            precision = length;
        fprintf(stream, format, width, precision, text ? text : "(null)");
    } else {
        fprintf(stream, format, width, precision, as_float(bits, size));
    }
}

static bool write_argument(FILE *stream, const struct conversion *conversion, struct reader *record,
                           const struct printf_strings *strings)
{
    struct program_printf_argument argument;
    if (!take(record, &argument, sizeof argument))
        return false;
    size_t element = argument.element_size, size = (element * argument.element_count + 3) & ~3ul;
    if (element == 0 || element > 8 || size > (size_t)(record->end - record->at))
        return false;
    for (size_t i = 0; i < argument.element_count; i++) {
        uint64_t bits = 0;
        memcpy(&bits, record->at + i * element, element);
        if (i)
            fputc(',', stream);
        write_element(stream, conversion, bits, (unsigned)element, strings);
    }
    record->at += size;
    return true;
}

static void write_record(FILE *stream, struct reader format, struct reader record,
                         const struct printf_strings *strings)
{
    while (format.at < format.end) {
        const char *start = format.at;
        struct conversion conversion;
        if (!skip(&format, '%')) {
            const char *percent = memchr(start, '%', (size_t)(format.end - start));
            format.at = percent ? percent : format.end;
        } else if (skip(&format, '%')) {
            start++;
        } else if (read_conversion(&format, &conversion) &&
                   write_argument(stream, &conversion, &record, strings)) {
            continue;
        }
        fwrite(start, 1, (size_t)(format.at - start), stream);
    }
}

void printf_prepare(void *buffer, size_t size)
{
    struct program_printf_buffer header = {.capacity = (uint32_t)(size - sizeof header)};
    memcpy(buffer, &header, sizeof header);
}

void printf_write(FILE *stream, const void *buffer, size_t size,
                  const struct printf_strings *strings)
{
    struct reader records = {buffer, (const char *)buffer + size};
    struct program_printf_buffer header;
    if (!take(&records, &header, sizeof header) || !header.used)
        return;
    if (header.used < (size_t)(records.end - records.at))
        records.end = records.at + header.used;

    flockfile(stream);
    for (struct program_printf_record record; take(&records, &record, sizeof record);) {
        if (record.size < sizeof record ||
            record.size - sizeof record > (size_t)(records.end - records.at))
            break;
        struct reader arguments = {records.at, records.at + (record.size - sizeof record)};
        records.at = arguments.end;
        int length;
        const char *format =
            string_at(strings, (uint64_t)record.format_high << 32 | record.format_low, &length);
        if (format)
            write_record(stream, (struct reader){format, format + length}, arguments, strings);
    }
    fflush(stream);
    funlockfile(stream);
}
