/* The value of each kind of field. The binary says which fields a routine reads, and where. */
#include "ulib/core/payload.h"

static uint64_t image_field(cl_mem memory, enum program_field_kind kind)
{
    const struct image *image = &memory->image;
    switch (kind) {
    case PROGRAM_FIELD_IMAGE_WIDTH:
        return image->width;
    case PROGRAM_FIELD_IMAGE_HEIGHT:
        return image->rows;
    case PROGRAM_FIELD_IMAGE_CHANNEL_TYPE:
        return image->format.image_channel_data_type;
    case PROGRAM_FIELD_IMAGE_CHANNEL_ORDER:
        return image->format.image_channel_order;
    default:
        return image->slices;
    }
}

uint64_t payload_value(cl_kernel kernel, const struct range *range, const struct routine *routine,
                       const struct program_field *field)
{
    uint64_t value = 0;
    const struct argument *arguments = kernel->arguments;
    uint32_t index = field->index;
    switch (field->kind) {
    case PROGRAM_FIELD_VALUE:
        memcpy(&value, kernel_value(kernel, index) + field->source, field->size);
        return value;
    case PROGRAM_FIELD_ADDRESS:
        return kernel_address(kernel, index);
    case PROGRAM_FIELD_LOCAL_OFFSET:
        return kernel_local_offset(kernel, routine->kernel->local_size, index);
    case PROGRAM_FIELD_SAMPLER:
        return arguments[index].number;
    case PROGRAM_FIELD_IMAGE_WIDTH ... PROGRAM_FIELD_IMAGE_CHANNEL_ORDER:
        return image_field(arguments[index].memory, field->kind);
    case PROGRAM_FIELD_GLOBAL_OFFSET:
        return range->offset[index];
    case PROGRAM_FIELD_GLOBAL_SIZE:
        return range->global[index];
    case PROGRAM_FIELD_GROUP_COUNT:
        return divide_up(range->global[index], range->local[index]);
    case PROGRAM_FIELD_LOCAL_SIZE:
    case PROGRAM_FIELD_ENQUEUED_LOCAL_SIZE:
        return range->local[index];
    case PROGRAM_FIELD_WORK_DIMENSIONS:
        return range->dimensions;
    case PROGRAM_FIELD_DATA_ADDRESS:
        return kernel->executable->data.address;
    default:
        return 0;
    }
}

static void set_field(char *payload, const struct program_field *field, uint64_t value)
{
    if (field->size == sizeof value)
        memcpy(payload + field->offset, &value, sizeof value);
    else
        memcpy(payload + field->offset, &value, sizeof(uint32_t));
}

void payload_write(char *payload, cl_kernel kernel, const struct range *range,
                   const struct routine *routine)
{
    uint32_t count;
    const struct program_field *fields = routine_fields(routine, &count);
    memset(payload, 0, routine->kernel->payload_size);
    for (const struct program_field *field = fields; field < fields + count; field++) {
        if (field->kind == PROGRAM_FIELD_VALUE)
            memcpy(payload + field->offset, kernel_value(kernel, field->index) + field->source,
                   field->size);
        else
            set_field(payload, field, payload_value(kernel, range, routine, field));
    }
}

void payload_amend(char *payload, const struct routine *routine, enum program_field_kind kind,
                   const uint64_t values[3])
{
    uint32_t count;
    const struct program_field *fields = routine_fields(routine, &count);
    for (const struct program_field *field = fields; field < fields + count; field++)
        if (field->kind == kind)
            set_field(payload, field, values[field->index]);
}
