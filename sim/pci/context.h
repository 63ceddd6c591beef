/* Context images: what an engine loads and stores at a switch. */
#pragma once

#include "sim/command/streamer.h"

struct engine;

/* Whether this is one of the masked registers that go with a render context. */
bool context_holds(uint32_t offset);
/* One dword of the state in the image at this GGTT address. */
uint32_t context_peek(struct engine *engine, uint32_t image, unsigned index);

/* Loads an image, short of running its workaround batches. STREAMER_IDLE if all went well. */
enum streamer_result context_restore(struct engine *engine, uint32_t image);
/* Takes the running context's new tail and, if asked, its page tables. */
void context_restore_lightly(struct engine *engine, bool page_tables);
void context_save(struct engine *engine);
/* The state after a reset, or with restore inhibited. */
void context_forget(struct engine *engine);
/* CONTEXT_TIMESTAMP: the ticks for which the loaded context has been on the engine. */
uint32_t context_timestamp(const struct engine *engine);
