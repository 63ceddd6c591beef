/* The map is open-addressed and at most half full; nothing is ever removed from it. */
#include "compiler/llvm/collections.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

void *resize(void *memory, size_t count, size_t element_size)
{
    void *resized = reallocarray(memory, count ? count : 1, element_size);
    if (!resized)
        abort();
    return resized;
}

void value_list_add(struct value_list *list, LLVMValueRef value)
{
    if (list->count == list->capacity) {
        list->capacity = list->capacity * 2 + 16;
        list->at = resize(list->at, list->capacity, sizeof *list->at);
    }
    list->at[list->count++] = value;
}

static struct value_map_entry *slot_of(const struct value_map *map, LLVMValueRef key)
{
    size_t slot = (uintptr_t)key * 0x9e3779b97f4a7c15u >> 32;
    for (;; slot++) {
        struct value_map_entry *entry = &map->entries[slot & (map->capacity - 1)];
        if (!entry->key || entry->key == key)
            return entry;
    }
}

void *value_map_get(const struct value_map *map, LLVMValueRef key)
{
    return map->capacity ? slot_of(map, key)->value : NULL;
}

static void grow(struct value_map *map)
{
    struct value_map old = *map;
    map->capacity = old.capacity ? old.capacity * 4 : 64;
    map->entries = resize(NULL, map->capacity, sizeof *map->entries);
    memset(map->entries, 0, map->capacity * sizeof *map->entries);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.entries[i].key)
            *slot_of(map, old.entries[i].key) = old.entries[i];
    free(old.entries);
}

void value_map_set(struct value_map *map, LLVMValueRef key, void *value)
{
    if (map->count * 2 >= map->capacity)
        grow(map);
    struct value_map_entry *entry = slot_of(map, key);
    map->count += !entry->key;
    *entry = (struct value_map_entry){key, value};
}
