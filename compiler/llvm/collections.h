/* A list of LLVM values and a map keyed on them. Running out of memory ends the helper. */
#pragma once

#include <llvm-c/Types.h>
#include <stddef.h>

/* realloc for `count` elements, which never returns null. */
void *resize(void *memory, size_t count, size_t element_size);

/* Start from {0}, and free `at`. */
struct value_list {
    LLVMValueRef *at;
    size_t count, capacity;
};

void value_list_add(struct value_list *list, LLVMValueRef value);

/* Start from {0}, and free `entries`. */
struct value_map {
    struct value_map_entry {
        LLVMValueRef key;
        void *value;
    } *entries;
    size_t count, capacity;
};

/* Null for a key that was never set. */
void *value_map_get(const struct value_map *map, LLVMValueRef key);
void value_map_set(struct value_map *map, LLVMValueRef key, void *value);
