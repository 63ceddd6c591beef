/* Names the forms that an instruction takes, so that what two compilers emit can be compared. */
#pragma once

#include "sim/isa/decode.h"

/* Calls `note` with each, such as "types add d ud w", "source indirect" or "message 12 type 0x09".
 */
void isa_forms(const struct isa_instruction *instruction,
               void (*note)(void *context, const char *form), void *context);
