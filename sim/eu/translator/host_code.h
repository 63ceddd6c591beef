/* From a module to host code that needs no loader. */
#pragma once

#include "sim/eu/translator/graph.h"

/* The code, which lasts until free_allocations, with the module's function first. NULL on failure.
 */
void *host_code_of(LLVMModuleRef module, const struct translation_request *request, size_t *size);

/* Whether CRULLER_DEBUG names the topic. */
bool debug_topic(const char *topic);
