/*
 * A launch is hung when no group has finished for the limit, by two clocks. One is the least time
 * that silicon would have taken, so that being simulated is no cause. The other is the host
 * thread's CPU time, so that a kernel which waits for the host gets as long as on silicon, however
 * busy that is.
 */
#include "sim/dispatch/watchdog.h"
#include "host/thread.h"
#include "sim/eu/eu.h"

#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define DEFAULT_SECONDS 10
#define MOST_SECONDS 1e9
#define MOST_CYCLES_PER_NS 1.2

uint64_t watchdog_limit(void)
{
    const char *text = secure_getenv("CRULLER_SIM_HANG_SECONDS");
    locale_t plain = newlocale(LC_ALL_MASK, "C", NULL); /* needs no memory */
    char *end = NULL;
    double seconds = text && *text ? strtod_l(text, &end, plain) : DEFAULT_SECONDS;
    freelocale(plain);
    if ((end && *end) || !(seconds >= 0 && seconds <= MOST_SECONDS)) {
        fprintf(stderr,
                "cruller simulator: CRULLER_SIM_HANG_SECONDS=%s is not a number of seconds; "
                "using %d\n",
                text, DEFAULT_SECONDS);
        seconds = DEFAULT_SECONDS;
    }
    return (uint64_t)(seconds * NS_PER_SECOND);
}

bool watchdog_expired(struct watchdog *watchdog, uint64_t limit_ns, uint64_t cycles,
                      uint64_t progress)
{
    if (cycles % WATCHDOG_CYCLES >= EU_POLL_CYCLES)
        return false;
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    uint64_t cpu_ns = now.tv_sec * NS_PER_SECOND + now.tv_nsec;

    /* At its first look a thread is new, so the one before it has ended or runs beside it. */
    if (cycles / WATCHDOG_CYCLES == 1 || progress != watchdog->progress)
        *watchdog = (struct watchdog){progress, cycles, cpu_ns};
    return cpu_ns - watchdog->cpu_ns >= limit_ns &&
           (double)cycles >= (double)watchdog->cycles + MOST_CYCLES_PER_NS * (double)limit_ns;
}
