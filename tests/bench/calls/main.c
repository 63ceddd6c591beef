/*
 * Times API calls on the first device and prints `NAME<tab>VALUE` lines.
 *
 *     calls SUBJECT [REGEX] microseconds for each call of a subject whose name matches
 *     calls wait            the share of a core that waiting for a long kernel takes
 *     calls start           only gets a first result, and prints the peak resident kilobytes
 */
#include "tests/bench/calls/calls.h"

#include <math.h>
#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define ROUNDS 7
#define ROUND_US 5e3
#define MOST_US_PER_CALL 3e5

_Alignas(4096) char host[LARGEST_TRANSFER];
static FILE *figures;

void print_figure(const char *name, double value)
{
    fprintf(figures, "%s\t%g\n", name, value);
}

double microseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1e6 + now.tv_nsec / 1e3;
}

/* Includes the wait for whatever the calls have left in the queue. */
static double time_round(const struct call *call, long repeats)
{
    double start = microseconds();
    for (long repeat = 0; repeat < repeats; repeat++)
        call->make(call->size);
    assert_cl(clFinish(opencl.queue));
    return microseconds() - start;
}

static double time_call(const struct call *call)
{
    long repeats = 1;
    time_round(call, 1);
    double start = microseconds(), best = time_round(call, repeats);
    while (best < ROUND_US)
        best = time_round(call, repeats *= 2);
    for (int round = 1; round < ROUNDS && microseconds() - start < MOST_US_PER_CALL; round++)
        best = fmin(best, time_round(call, repeats));
    return best / repeats;
}

static void time_subject(const struct subject *subject, const char *wanted)
{
    regex_t pattern;
    bool prepared = false;
    assert_int_equal(regcomp(&pattern, wanted, REG_EXTENDED | REG_NOSUB), 0);
    for (const struct call *call = subject->calls; call->name; call++) {
        if (regexec(&pattern, call->name, 0, NULL, 0))
            continue;
        if (!prepared)
            subject->prepare();
        prepared = true;
        print_figure(call->name, time_call(call));
    }
    regfree(&pattern);
}

/* Not getrusage(), whose peak includes the process that started this one. */
static void get_first_result(void)
{
    RUN(build_kernel(ADD_SOURCE, NULL), RANGE(256, 0), INOUT_BYTES(host, KIB), VALUE(cl_float, 1));
    char line[256];
    FILE *status = fopen("/proc/self/status", "r");
    while (fgets(line, sizeof line, status))
        if (strncmp(line, "VmHWM:", strlen("VmHWM:")) == 0)
            print_figure("peak", strtod(line + strlen("VmHWM:"), NULL));
    fclose(status);
}

int main(int argc, char **argv)
{
    const struct subject *subjects[] = {&launches, &transfers, &objects, &programs, &printing};
    assert_in_range(argc, 2, 3);
    const char *mode = argv[1];
    figures = fdopen(dup(STDOUT_FILENO), "w");
    assert_true(figures && freopen("/dev/null", "w", stdout));
    opencl_open(NULL);
    if (strcmp(mode, "start") == 0)
        get_first_result();
    else if (strcmp(mode, "wait") == 0)
        measure_waiting();
    for (size_t i = 0; i < COUNT(subjects); i++)
        if (strcmp(mode, subjects[i]->name) == 0)
            time_subject(subjects[i], argc > 2 ? argv[2] : "");
    return fclose(figures);
}
