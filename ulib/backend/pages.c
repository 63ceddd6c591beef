/* Anonymous process pages as GPU memory, for the back ends that share them with the GPU. */
#include "ulib/backend/backend.h"

#include <errno.h>
#include <sys/mman.h>

#define HUGE_PAGE_SIZE (2u << 20)

int backend_pages_acquire(struct backend_memory *memory)
{
    if (!(memory->flags & BACKEND_MEMORY_HOST)) {
        void *pages =
            mmap(NULL, memory->size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (pages == MAP_FAILED)
            return -errno;
        /* Fewer faults on the CPU and fewer TLB misses on both; too wasteful for small blocks. */
        if (memory->size >= 2 * HUGE_PAGE_SIZE)
            madvise(pages, memory->size, MADV_HUGEPAGE);
        memory->cpu = pages;
    }
    if (!memory->address)
        memory->address = (uintptr_t)memory->cpu;
    return 0;
}

void backend_pages_release(struct backend_memory *memory)
{
    if (!(memory->flags & BACKEND_MEMORY_HOST))
        munmap(memory->cpu, memory->size);
}
