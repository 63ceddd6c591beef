/* Blocks, slots and their reuse. A block of slots is in a `with_room` list while it has room. */
#include "ulib/gpu/heap.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>

#define LARGEST_SLOT (HEAP_ALIGNMENT << (HEAP_SLOT_CLASSES - 1))
#define FULL_SLOT_BLOCK (128u << 10)
#define FULL_SLOT_COUNT 16
#define MOST_SPARE_BLOCKS 256
#define MOST_SPARE_BYTES (256ull << 20)

static void list_add(struct block **list, struct block *block)
{
    block->next = *list;
    block->link = list;
    if (block->next)
        block->next->link = &block->next;
    *list = block;
}

static void list_remove(struct block *block)
{
    if (!block->link)
        return;
    *block->link = block->next;
    if (block->next)
        block->next->link = block->link;
    block->link = NULL;
}

static bool is_idle(const struct heap *heap, const struct block *block)
{
    for (int channel = 0; channel < BACKEND_PRIORITY_COUNT; channel++)
        if (block->listed[channel] > heap->finished[channel])
            return false;
    return true;
}

static void destroy_block(struct heap *heap, struct block *block)
{
    list_remove(block);
    struct block *part = block->part;
    struct backend_memory memory = block->memory;
    if (heap->space)
        heap->gpu->backend->unmap(heap->space, &block->memory);
    if (block->pool == HEAP_IMPORTED)
        munmap((void *)(uintptr_t)memory.address, memory.size);
    free(block);
    if (part)
        destroy_block(heap, part);
}

static void discard_block(struct heap *heap, struct block *block)
{
    if (block->pool == HEAP_SHARED) {
        struct block *last = heap->shared[--heap->shared_count];
        last->shared_index = block->shared_index;
        heap->shared[last->shared_index] = last;
    }
    if (is_idle(heap, block)) {
        destroy_block(heap, block);
    } else {
        list_remove(block);
        list_add(&heap->doomed, block);
    }
}

static void trim_spare_blocks(struct heap *heap, unsigned most)
{
    uint64_t bytes = 0, count = 0;
    for (struct block *block = heap->spare, *next; block; block = next) {
        next = block->next;
        bytes += block->memory.size;
        if (++count > most || bytes > MOST_SPARE_BYTES)
            discard_block(heap, block);
    }
}

static int create_block(struct heap *heap, enum heap_pool pool, struct backend_memory memory,
                        uint32_t slot_count, struct block **result)
{
    if (pool == HEAP_SHARED && heap->shared_count == heap->shared_capacity) {
        void *grown = reallocarray(heap->shared, 2 * heap->shared_count + 8, sizeof *heap->shared);
        if (!grown)
            return -ENOMEM;
        heap->shared = grown;
        heap->shared_capacity = 2 * heap->shared_count + 8;
    }
    struct block *block = calloc(1, sizeof *block + slot_count * sizeof *block->free_slots);
    if (!block)
        return -ENOMEM;
    block->pool = pool;
    block->memory = memory;
    int error = heap->gpu->backend->map(heap->space, &block->memory);
    if (error == -ENOMEM && heap->spare) {
        trim_spare_blocks(heap, 0);
        block->memory = memory;
        error = heap->gpu->backend->map(heap->space, &block->memory);
    }
    if (error) {
        free(block);
        return error;
    }
    if (pool == HEAP_SHARED) {
        block->shared_index = heap->shared_count++;
        heap->shared[block->shared_index] = block;
    }
    block->slot_count = block->free_count = slot_count;
    for (uint32_t i = 0; i < slot_count; i++)
        block->free_slots[i] = (uint16_t)(slot_count - 1 - i);
    *result = block;
    return 0;
}

static struct backend_memory pool_memory(enum heap_pool pool, uint64_t size)
{
    static const uint32_t flags[HEAP_POOLS] = {
        [HEAP_READ_ONLY] = BACKEND_MEMORY_READ_ONLY,
        [HEAP_SHARED] = BACKEND_MEMORY_SHARED,
    };
    return (struct backend_memory){.size = size, .flags = flags[pool]};
}

static struct allocation allocation_at(struct block *block, uint64_t offset)
{
    return (struct allocation){block, (char *)block->memory.cpu + offset,
                               block->memory.address + offset};
}

static struct slot_list *slot_list(struct heap *heap, enum heap_pool pool, uint64_t size)
{
    return &heap->slots[pool][log2_up(divide_up(size, HEAP_ALIGNMENT))];
}

/* The kernel driver pins whole blocks, so a list's first is small, and each next one doubles. */
static uint32_t next_slot_count(struct slot_list *list, uint32_t slot_size)
{
    uint32_t count =
        list->latest_count ? list->latest_count : divide_up(BACKEND_PAGE_SIZE, slot_size);
    if (list->latest_count && (count < FULL_SLOT_COUNT || count * slot_size < FULL_SLOT_BLOCK))
        count *= 2;
    return list->latest_count = count;
}

static int allocate_slot(struct heap *heap, enum heap_pool pool, uint64_t size,
                         struct allocation *allocation)
{
    struct slot_list *list = slot_list(heap, pool, size);
    struct block *block = list->with_room;
    if (!block) {
        uint32_t slot_size = 1u << log2_up(size < HEAP_ALIGNMENT ? HEAP_ALIGNMENT : size);
        uint32_t count = next_slot_count(list, slot_size);
        int error = create_block(heap, pool, pool_memory(pool, slot_size * count), count, &block);
        if (error)
            return error;
        block->slot_size = slot_size;
        list_add(&list->with_room, block);
    }
    *allocation = allocation_at(block, block->free_slots[--block->free_count] * block->slot_size);
    if (!block->free_count)
        list_remove(block);
    return 0;
}

static void free_slot(struct heap *heap, const struct allocation *allocation)
{
    struct block *block = allocation->block;
    struct block **list = &slot_list(heap, block->pool, block->slot_size)->with_room;
    block->free_slots[block->free_count++] =
        (uint16_t)((uint32_t)(allocation->address - block->memory.address) / block->slot_size);
    if (block->free_count == 1)
        list_add(list, block);
    if (block->free_count == block->slot_count && (*list != block || block->next))
        discard_block(heap, block);
}

int heap_allocate(struct heap *heap, enum heap_pool pool, uint64_t size,
                  struct allocation *allocation)
{
    if (size > LARGEST_SLOT)
        return heap_allocate_block(heap, pool, size, allocation);
    int error = heap_open_space(heap);
    return error ? error : allocate_slot(heap, pool, size, allocation);
}

int heap_allocate_block(struct heap *heap, enum heap_pool pool, uint64_t size,
                        struct allocation *allocation)
{
    int error = heap_open_space(heap);
    if (error)
        return error;
    size = align_up(size, BACKEND_PAGE_SIZE);
    struct block *block = heap->spare;
    while (block && (block->pool != pool || block->memory.size < size ||
                     block->memory.size - size > size / 4))
        block = block->next;
    error = block ? 0 : create_block(heap, pool, pool_memory(pool, size), 0, &block);
    if (error)
        return error;
    list_remove(block);
    *allocation = allocation_at(block, 0);
    return 0;
}

/* Imports may overlap, so each takes its GPU addresses from a range reserved in the process. */
static int import_parts(struct heap *heap, struct backend_memory *parts, int count,
                        struct block **first)
{
    int error = heap_open_space(heap);
    if (error)
        return error;
    uint64_t left = 0;
    for (int i = 0; i < count; i++)
        left += parts[i].size;
    char *reserved = mmap(NULL, left, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (reserved == MAP_FAILED)
        return -errno;
    for (*first = NULL; count--; left -= parts[count].size) {
        struct block *block;
        parts[count].address = (uintptr_t)reserved + left - parts[count].size;
        error = create_block(heap, HEAP_IMPORTED, parts[count], 0, &block);
        if (error) {
            munmap(reserved, left);
            if (*first)
                destroy_block(heap, *first);
            return error;
        }
        block->part = *first;
        *first = block;
    }
    return 0;
}

int heap_import(struct heap *heap, void *host, uint64_t size, bool read_only,
                struct allocation *allocation)
{
    uint64_t offset = (uintptr_t)host % BACKEND_PAGE_SIZE;
    struct backend_memory memory = {
        .cpu = (char *)host - offset,
        .size = align_up(offset + size, BACKEND_PAGE_SIZE),
        .flags = BACKEND_MEMORY_HOST | (read_only ? BACKEND_MEMORY_READ_ONLY : 0),
    };
    struct block *block;
    int error = import_parts(heap, &memory, 1, &block);
    if (!error)
        *allocation = allocation_at(block, offset);
    return error;
}

int heap_stitch(struct heap *heap, void *host, uint64_t size, struct allocation *allocation)
{
    uint64_t head = -(uintptr_t)host % BACKEND_PAGE_SIZE;
    struct backend_memory parts[HEAP_MOST_PARTS] = {
        {.size = BACKEND_PAGE_SIZE},
        {.cpu = (char *)host + head,
         .size = (size - head) & -BACKEND_PAGE_SIZE,
         .flags = BACKEND_MEMORY_HOST},
        {.size = BACKEND_PAGE_SIZE},
    };
    struct block *block;
    int error = import_parts(heap, parts, HEAP_MOST_PARTS, &block);
    uint64_t address = parts[1].address - head;
    if (!error)
        *allocation = (struct allocation){block, (char *)(uintptr_t)address, address};
    return error;
}

char *heap_locate(const struct block *block, char *at, size_t *size)
{
    for (; block; block = block->part) {
        uint64_t offset = (uintptr_t)at - block->memory.address;
        if (offset >= block->memory.size)
            continue;
        if (*size > block->memory.size - offset)
            *size = block->memory.size - offset;
        return (char *)block->memory.cpu + offset;
    }
    return at;
}

void heap_free(struct heap *heap, struct allocation *allocation)
{
    struct block *block = allocation->block;
    if (!block)
        return;
    if (block->slot_size) {
        free_slot(heap, allocation);
    } else if (block->pool == HEAP_IMPORTED || block->memory.size > MOST_SPARE_BYTES) {
        discard_block(heap, block);
    } else {
        list_add(&heap->spare, block);
        trim_spare_blocks(heap, MOST_SPARE_BLOCKS);
    }
    allocation->block = NULL;
}

void heap_free_later(struct heap *heap, struct allocation *allocation)
{
    if (allocation->block)
        discard_block(heap, allocation->block);
    allocation->block = NULL;
}

void heap_note_finished(struct heap *heap, enum backend_priority channel, uint64_t batch)
{
    heap->finished[channel] = batch;
    for (struct block *block = heap->doomed, *next; block; block = next) {
        next = block->next;
        if (is_idle(heap, block))
            destroy_block(heap, block);
    }
}

int heap_open_space(struct heap *heap)
{
    if (heap->space || heap->error)
        return heap->error;
    int error = heap->gpu->backend->open_space(&heap->gpu->found, &heap->space);
    if (!error)
        heap->space->gpu = &heap->gpu->found;
    return error;
}

void heap_disown(struct heap *heap)
{
    heap->space = NULL;
    heap->error = -EOWNERDEAD;
}

void heap_close(struct heap *heap)
{
    for (int channel = 0; channel < BACKEND_PRIORITY_COUNT; channel++)
        heap_note_finished(heap, channel, UINT64_MAX);
    trim_spare_blocks(heap, 0);
    for (int pool = 0; pool < HEAP_POOLS; pool++)
        for (int size = 0; size < HEAP_SLOT_CLASSES; size++)
            while (heap->slots[pool][size].with_room)
                destroy_block(heap, heap->slots[pool][size].with_room);
    free(heap->shared);
    if (heap->space)
        heap->gpu->backend->close_space(heap->space);
}
