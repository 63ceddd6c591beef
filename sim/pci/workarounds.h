/* What must be programmed before a kernel runs. The model runs without it, and reports. */
#pragma once

struct engine;
struct gpu;

enum workaround_scope {
    WORKAROUNDS_OF_CONTEXT, /* saved in the context image */
    WORKAROUNDS_OF_ENGINE,  /* lost in an engine reset */
    WORKAROUNDS_OF_GT,      /* lost in a full reset */
};

void workarounds_undo(struct gpu *gpu, enum workaround_scope scope);
void workarounds_check_launch(struct engine *engine);
