/* Engine and GT resets. */
#pragma once

#include <stdint.h>

struct gpu;

/* Takes GEN9_RESET_ bits. Drops the lock while it waits for the engines to stop. */
void reset_domains(struct gpu *gpu, uint32_t domains);
