/* Growing the lists of the machine IR. */
#include "compiler/backend/machine/machine.h"

#include <string.h>

static void *grow(struct context *context, const void *items, uint32_t count, uint32_t *capacity,
                  size_t size)
{
    *capacity = 2 * count + 16;
    void *larger = obstack_alloc(&context->arena, *capacity * size);
    return count ? memcpy(larger, items, count * size) : larger;
}

uint32_t machine_new_register(struct machine_function *function, unsigned bytes)
{
    if (function->register_count == function->register_capacity)
        function->registers = grow(function->context, function->registers, function->register_count,
                                   &function->register_capacity, sizeof *function->registers);
    bytes = bytes >= GEN_REGISTER_BYTES ? roundup(bytes, GEN_REGISTER_BYTES) : MAX(bytes, 4);
    function->registers[function->register_count] = (struct machine_register){.bytes = bytes};
    return function->register_count++;
}

struct machine_instruction *machine_append(struct machine_function *function,
                                           const struct machine_instruction *instruction)
{
    if (function->count == function->capacity)
        function->instructions = grow(function->context, function->instructions, function->count,
                                      &function->capacity, sizeof *instruction);
    function->instructions[function->count] = *instruction;
    return &function->instructions[function->count++];
}

struct machine_function machine_restart(struct machine_function *function)
{
    struct machine_function old = *function;
    function->capacity = old.count + old.count / 2 + 16;
    function->instructions =
        obstack_alloc(&function->context->arena, function->capacity * sizeof *old.instructions);
    function->count = 0;
    return old;
}
