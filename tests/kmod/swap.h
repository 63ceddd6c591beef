/* Swap space in the VM, which has no disk. */
#pragma once

#include <stdint.h>

/* Does nothing if there is swap already. */
void enable_swap(void);
uint64_t pages_swapped_out(void);
