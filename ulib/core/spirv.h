/* The little that the API reads and changes in a SPIR-V module before the compiler sees it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Whether it has SPIR-V's header, followed by whole instructions. */
bool spirv_is_well_formed(const uint32_t *words, size_t count);

/* The size in bytes of a well-formed module's specialization constant, or 0 if it has none such. */
size_t spirv_constant_size(const uint32_t *words, size_t count, uint32_t id);
/* Rewrites such a constant's default, since llvm-spirv's option for that cannot set doubles. */
void spirv_specialize(uint32_t *words, size_t count, uint32_t id, uint64_t value);
