/* cruller-pci: the simulator as a PCI device for QEMU. scripts/vm starts both. */
#include "sim/pci/qemu.h"
#include "sim/sim.h"

#include <err.h>
#include <fcntl.h>
#include <getopt.h>
#include <stdlib.h>

static _Noreturn void usage(void)
{
    errx(2, "usage: cruller-pci [--console] [--stuck-reset] PROXY_DESCRIPTOR QTEST_DESCRIPTOR");
}

/* The translator's process must not inherit it, or QEMU would not see this one end. */
static int take_descriptor(const char *text)
{
    char *end;
    int descriptor = strtol(text, &end, 10);
    if (end == text || *end || fcntl(descriptor, F_SETFD, FD_CLOEXEC) != 0)
        usage();
    return descriptor;
}

int main(int argc, char **argv)
{
    static const struct option known[] = {
        {"console", no_argument, NULL, 'c'}, {"stuck-reset", no_argument, NULL, 's'}, {0}};
    struct qemu qemu = {.qtest_lock = PTHREAD_MUTEX_INITIALIZER};
    struct gpu_options options = {.send_interrupt = qemu_send_interrupt, .owner = &qemu};
    for (int option; (option = getopt_long(argc, argv, "", known, NULL)) != -1;) {
        if (option == '?')
            usage();
        options.console |= option == 'c';
        options.stuck_reset |= option == 's';
    }
    if (argc - optind != 2)
        usage();
    qemu.proxy = take_descriptor(argv[optind]);
    qemu.qtest = take_descriptor(argv[optind + 1]);

    options.device = sim_chosen_device();
    if (!options.device)
        return EXIT_FAILURE;
    struct gpu *gpu = gpu_create(&options);
    if (!gpu)
        errx(EXIT_FAILURE, "out of memory or threads");
    qemu_serve(&qemu, gpu);
    gpu_destroy(gpu);
    return EXIT_SUCCESS;
}
