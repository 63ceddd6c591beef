/* Carries out the actions of compiler_protocol.h. */
#pragma once

#include "compiler/request.h"

enum compiler_status actions_perform(struct request *request);
