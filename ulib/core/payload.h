/* The cross-thread payload: the arguments and sizes that a kernel finds in its registers. */
#pragma once

#include "ulib/core/range.h"

/* A launch's value for a field of at most 8 bytes. The printf buffer's address is not known yet. */
uint64_t payload_value(cl_kernel kernel, const struct range *range, const struct routine *routine,
                       const struct program_field *field);

void payload_write(char *payload, cl_kernel kernel, const struct range *range,
                   const struct routine *routine);
/* Changes the fields of one kind, each to the value that its index picks. */
void payload_amend(char *payload, const struct routine *routine, enum program_field_kind kind,
                   const uint64_t values[3]);
