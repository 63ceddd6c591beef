/* Copies between host buffers and any address space. */
#include "sim/memory/space.h"

#include <string.h>

struct span span_of_scratch_page(uint64_t address)
{
    static _Alignas(SPACE_PAGE_SIZE) const uint8_t zeros[SPACE_PAGE_SIZE];
    return (struct span){.start = address & ~(uint64_t)(SPACE_PAGE_SIZE - 1),
                         .size = SPACE_PAGE_SIZE,
                         .host = (uint8_t *)zeros};
}

/* Returns the host address and cuts `size` down to what is contiguous there. */
static uint8_t *cursor_seek(struct cursor *cursor, uint64_t address, size_t *size)
{
    struct span *span = &cursor->span;
    address &= SPACE_ADDRESS_MASK;
    uint32_t generation = cursor->space->generation;
    if (!span_holds(span, address, 1) || generation != cursor->generation) {
        cursor->generation = generation;
        *span = space_resolve(cursor->space, address, *size);
    }
    if (!span->host)
        return NULL;
    uint64_t offset = address - span->start;
    if (*size > span->size - offset)
        *size = span->size - offset;
    return span->host + offset;
}

bool cursor_read(struct cursor *cursor, uint64_t address, void *bytes, size_t size)
{
    for (size_t done = 0, part; done < size; done += part) {
        part = size - done;
        const uint8_t *host = cursor_seek(cursor, address + done, &part);
        if (!host)
            return false;
        memcpy((uint8_t *)bytes + done, host, part);
    }
    return true;
}

/* A driver may be polling an aligned quadword, and must see it whole. */
static void store(void *host, const void *bytes, size_t size)
{
    uint64_t quadword;
    if (size != sizeof quadword || (uintptr_t)host % sizeof quadword) {
        memcpy(host, bytes, size);
        return;
    }
    memcpy(&quadword, bytes, size);
    __atomic_store_n((uint64_t *)host, quadword, __ATOMIC_RELEASE);
}

bool cursor_write(struct cursor *cursor, uint64_t address, const void *bytes, size_t size)
{
    for (size_t done = 0, part; done < size; done += part) {
        part = size - done;
        uint8_t *host = cursor_seek(cursor, address + done, &part);
        if (!host)
            return false;
        if (cursor->span.writable)
            store(host, (const uint8_t *)bytes + done, part);
    }
    return true;
}
