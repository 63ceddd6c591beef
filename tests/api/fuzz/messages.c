/* libFuzzer: the items of a helper's message, and what the API does to a SPIR-V module. */
#include "compiler_protocol.h"
#include "ulib/core/spirv.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    void *aligned = memcpy(malloc(size + !size), bytes, size);
    for (enum compiler_tag tag = COMPILER_REQUEST; tag <= COMPILER_DEPENDENCY; tag++)
        for (const struct compiler_item *item = NULL;
             (item = compiler_message_find(aligned, size, tag, item));)
            if (strlen(compiler_item_data(item)) > item->size)
                abort();
    size_t words = size / sizeof(uint32_t);
    if (spirv_is_well_formed(aligned, words)) {
        if (spirv_constant_size(aligned, words, 0) > sizeof(uint64_t))
            abort();
        spirv_specialize(aligned, words, 0, UINT64_MAX);
        if (!spirv_is_well_formed(aligned, words))
            abort();
    }
    free(aligned);
    return 0;
}
