/* Strict mode's rules for commands and the state that they set. */
#pragma once

#include "sim/command/context.h"
#include "sim/dispatch/launch.h"

/* What a walker leaves owing, until PIPE_CONTROLs have paid it. */
#define OWED_AFTER_WALKER (GEN9_PC_CS_STALL | GEN9_PC_DATA_CACHE_FLUSH | READ_CACHE_INVALIDATIONS)
#define READ_CACHE_INVALIDATIONS                                            \
    (GEN9_PC_TEXTURE_CACHE_INVALIDATE | GEN9_PC_CONSTANT_CACHE_INVALIDATE | \
     GEN9_PC_STATE_CACHE_INVALIDATE | GEN9_PC_INSTRUCTION_CACHE_INVALIDATE)

/* Before the command is executed. `kind` is its constant in enum gen9_command. */
void rules_check_command(struct streamer *streamer, uint32_t kind, const uint32_t *command);
/* Before a valid walker starts. */
void rules_check_launch(struct streamer *streamer, const uint32_t *descriptor,
                        const struct launch *launch);
void rules_privilege_violated(const struct streamer *streamer);
