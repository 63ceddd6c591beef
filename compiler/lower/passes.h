/* The passes over one kernel, a file each. pipeline.c gives their order. */
#pragma once

#include "compiler/lower/kernel.h"

void lower_signature(struct kernel *kernel);
void lower_effects(struct kernel *kernel);
void lower_sharing(struct kernel *kernel);
void lower_calls(struct kernel *kernel);
void lower_exactness(struct kernel *kernel);
void lower_arguments(struct kernel *kernel);
void lower_work_items(struct kernel *kernel);
void lower_images(struct kernel *kernel);
void lower_printf(struct kernel *kernel);
void lower_aliases(struct kernel *kernel);
void lower_loops(struct kernel *kernel);
void lower_copies(struct kernel *kernel);
void lower_arrays(struct kernel *kernel);
void lower_aggregates(struct kernel *kernel);
void lower_vectors(struct kernel *kernel);
void lower_operations(struct kernel *kernel);
void lower_generic(struct kernel *kernel);
void lower_pointers(struct kernel *kernel);
void lower_choices(struct kernel *kernel);
void lower_integers(struct kernel *kernel);
void lower_accesses(struct kernel *kernel);
void lower_guards(struct kernel *kernel);
void lower_paging(struct kernel *kernel);
void lower_payload(struct kernel *kernel);
