/* Swap on a compressed RAM disk. */
#include "tests/kmod/swap.h"

#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/swap.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include "tests/kmod/client.h"

static void run_program(const char *path, const char *argument)
{
    pid_t child;
    char *arguments[] = {(char *)path, (char *)argument, NULL};
    assert_int_equal(posix_spawn(&child, path, NULL, NULL, arguments, environ), 0);
    expect_success(child);
}

void enable_swap(void)
{
    struct sysinfo memory;
    if (!sysinfo(&memory) && memory.totalswap)
        return;
    run_program("/sbin/modprobe", "zram");
    write_file("/sys/block/zram0/disksize", "1G");
    run_program("/sbin/mkswap", "/dev/zram0");
    assert_int_equal(swapon("/dev/zram0", 0), 0);
}

uint64_t pages_swapped_out(void)
{
    FILE *file = fopen("/proc/vmstat", "re");
    char line[128] = "";
    assert_non_null(file);
    while (strncmp(line, "pswpout ", 8) != 0)
        assert_non_null(fgets(line, sizeof line, file));
    fclose(file);
    return strtoull(line + 8, NULL, 10);
}
