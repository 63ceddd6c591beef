/* Ranges of the registers, and values put together from their bytes. */
#pragma once

#include "sim/eu/translator/emitter.h"

enum {
    MAX_BYTES = 256
};

struct range {
    uint32_t offset;
    unsigned size, element; /* the latter only suggests a type */
};

struct source {
    LLVMValueRef value;
    unsigned byte;
};

/* pieces.c. The bytes of a region are numbered lane after lane, and have a source each. */
LLVMTypeRef type_of(struct emitter *emitter, struct range range);
unsigned bytes_of(LLVMValueRef value);
LLVMValueRef compose(struct emitter *emitter, struct source *sources, unsigned size,
                     unsigned lanes);
uint32_t byte_offset(const struct ir_region *region, unsigned byte);
struct range missing_range(const struct ir_region *region, unsigned lanes,
                           const struct source *sources);
void take_missing(const struct ir_region *region, unsigned lanes, struct source *sources,
                  struct range range, LLVMValueRef value);

/* initial.c */
bool is_payload(const struct emitter *emitter, uint32_t offset);
LLVMValueRef initial_value(struct emitter *emitter, struct range range);
/* A region that follows the channels, right only in those dispatched. NULL if that is no simpler.
 */
LLVMValueRef initial_enabled_lanes(struct emitter *emitter, const struct ir_region *region,
                                   unsigned lanes);
