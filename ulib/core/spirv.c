/* Walks a module's instructions, each of which starts with its length and its opcode. */
#include "ulib/core/spirv.h"

#define MAGIC 0x07230203
#define HEADER_WORDS 5
#define DECORATION_SPEC_ID 1

enum opcode {
    OP_TYPE_BOOL = 20,
    OP_TYPE_INT = 21,
    OP_TYPE_FLOAT = 22,
    OP_SPEC_CONSTANT_TRUE = 48,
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

size_t spirv_constant_size(const uint32_t *words, size_t count, uint32_t id)
{
    const uint32_t *start = words + HEADER_WORDS, *end = words + count;
    const uint32_t *decoration = find(start, end, OP_DECORATE, OP_DECORATE, 3, id);
    while (decoration && decoration[2] != DECORATION_SPEC_ID)
        decoration = find(decoration + (*decoration >> 16), end, OP_DECORATE, OP_DECORATE, 3, id);
    const uint32_t *constant =
        decoration ? find(start, end, OP_SPEC_CONSTANT_TRUE, OP_SPEC_CONSTANT, 2, decoration[1])
                   : NULL;
    const uint32_t *type =
        constant ? find(start, end, OP_TYPE_BOOL, OP_TYPE_FLOAT, 1, constant[1]) : NULL;
    if (!type)
        return 0;
    if (*type >> 16 < 3)
        return 1; /* a bool */
    return type[2] <= 64 ? type[2] / 8 : 0;
}
