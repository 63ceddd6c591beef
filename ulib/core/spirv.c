/* Walks a module's instructions, each of which starts with its length and its opcode. */
#include "ulib/core/spirv.h"

#include <string.h>

#define MAGIC 0x07230203
#define HEADER_WORDS 5
#define DECORATION_SPEC_ID 1

enum opcode {
    OP_TYPE_BOOL = 20,
    OP_TYPE_INT = 21,
    OP_TYPE_FLOAT = 22,
    OP_SPEC_CONSTANT_TRUE = 48,
    OP_SPEC_CONSTANT_FALSE = 49,
    OP_SPEC_CONSTANT = 50,
    OP_DECORATE = 71,
};

bool spirv_is_well_formed(const uint32_t *words, size_t count)
{
    if (count <= HEADER_WORDS || words[0] != MAGIC)
        return false;
    size_t at = HEADER_WORDS;
    while (at < count && words[at] >> 16)
        at += words[at] >> 16;
    return at == count;
}

/* The next instruction with an opcode in that range whose word `operand` is `value`, or null. */
static const uint32_t *find(const uint32_t *at, const uint32_t *end, enum opcode first,
                            enum opcode last, uint32_t operand, uint32_t value)
{
    for (; at < end; at += *at >> 16)
        if ((*at & 0xffff) >= first && (*at & 0xffff) <= last && operand < *at >> 16 &&
            at[operand] == value)
            return at;
    return NULL;
}

/* The next constant with that id. Its decoration is sought from `*next` on. */
static const uint32_t *next_constant(const uint32_t *start, const uint32_t *end, uint32_t id,
                                     const uint32_t **next)
{
    for (const uint32_t *decoration;
         (decoration = find(*next, end, OP_DECORATE, OP_DECORATE, 3, id));) {
        *next = decoration + (*decoration >> 16);
        if (decoration[2] == DECORATION_SPEC_ID)
            return find(start, end, OP_SPEC_CONSTANT_TRUE, OP_SPEC_CONSTANT, 2, decoration[1]);
    }
    return NULL;
}

size_t spirv_constant_size(const uint32_t *words, size_t count, uint32_t id)
{
    const uint32_t *start = words + HEADER_WORDS, *end = words + count, *next = start;
    const uint32_t *constant = next_constant(start, end, id, &next);
    const uint32_t *type =
        constant ? find(start, end, OP_TYPE_BOOL, OP_TYPE_FLOAT, 1, constant[1]) : NULL;
    if (!type)
        return 0;
    if (*type >> 16 < 3)
        return 1; /* a bool */
    return type[2] <= 64 ? type[2] / 8 : 0;
}

void spirv_specialize(uint32_t *words, size_t count, uint32_t id, uint64_t value)
{
    const uint32_t *start = words + HEADER_WORDS, *next = start;
    for (const uint32_t *found; (found = next_constant(start, words + count, id, &next));) {
        uint32_t *constant = words + (found - words), length = *constant >> 16;
        if ((*constant & 0xffff) != OP_SPEC_CONSTANT)
            *constant = length << 16 | (value ? OP_SPEC_CONSTANT_TRUE : OP_SPEC_CONSTANT_FALSE);
        else if (length > 3)
            memcpy(&constant[3], &value, length > 4 ? 8 : 4);
    }
}
