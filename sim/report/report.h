/*
 * What the simulator tells its user. A strict report names something that silicon would punish but
 * that the simulator can run through; an error names something that it cannot run at all.
 */
#pragma once

#include <stdbool.h>

/* Declare each rule beside the code that checks it. */
struct strict_rule {
    const char *name;   /* like "stall-before-vfe-state"; tests match on it */
    const char *text;   /* what must hold, as one clause */
    const char *source; /* the manual or driver that states it */
};

/* Whether CRULLER_SIM_STRICT names a file. Read at each call, so keep it out of inner loops. */
bool strict_enabled(void);

/*
 * In strict mode, writes `strict: NAME: WHERE: TEXT (SOURCE)` to standard error and appends it to
 * the file. The format says where: the command or the kernel offset, and the offending values.
 * After a few reports of one rule in a row, the rest go to the file alone.
 */
void strict_report(const struct strict_rule *rule, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/*
 * Something invalid or not modelled. Goes to standard error always, and to the file in strict
 * mode. The caller then hangs the context.
 */
void report_error(const char *format, ...) __attribute__((format(printf, 1, 2)));
