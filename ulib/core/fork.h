/*
 * What `fork` does to contexts. The parent's are unharmed. In the child, one that has used a real
 * GPU or has simulated work running is lost, and can only be released; any other goes on working.
 */
#pragma once

#include "ulib/core/context.h"

/* For the whole life of a context, and without its lock. */
void fork_track(cl_context context);
void fork_forget(cl_context context);
