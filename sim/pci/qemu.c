/*
 * QEMU's multi-process protocol. The proxy device forwards each access as a message and blocks the
 * guest until the reply, and shares the guest's RAM as a file. It delivers interrupts only under
 * KVM, so an MSI goes in by the qtest socket, as the memory write that it is.
 */
#include "sim/pci/qemu.h"

#include <err.h>
#include <inttypes.h>
#include <linux/pci_regs.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#define IOMMU_CONTROL 0xfed90018u /* a command register, then its status */
#define IOMMU_TRANSLATING (UINT64_C(1) << 63)
#define IOMMU_ROOT_TABLE 0xfed90020u

enum command {
    MAP_RAM,
    REPLY,
    WRITE_CONFIG,
    READ_CONFIG,
    WRITE_MEMORY,
    READ_MEMORY,
    SET_INTERRUPT_FILES,
    RESET,
};

struct message {
    int command;
    size_t size;
    union {
        uint64_t reply;
        struct {
            uint32_t offset, value, size;
        } config;
        struct {
            uint64_t address, value;
            unsigned size;
        } memory;
        struct {
            uint64_t addresses[GPU_RAM_REGIONS], sizes[GPU_RAM_REGIONS], offsets[GPU_RAM_REGIONS];
        } ram;
    };
};
#define HEADER_SIZE offsetof(struct message, reply)

struct files {
    int descriptors[GPU_RAM_REGIONS];
    size_t count;
};

void qemu_send_interrupt(void *owner, uint64_t address, uint32_t data)
{
    struct qemu *qemu = owner;
    char text[256];
    pthread_mutex_lock(&qemu->qtest_lock);
    while (recv(qemu->qtest, text, sizeof text, MSG_DONTWAIT) > 0)
        continue; /* each earlier write's "OK" */
    int length = snprintf(text, sizeof text, "writel 0x%" PRIx64 " 0x%x\n", address, data);
    send(qemu->qtest, text, length, MSG_NOSIGNAL);
    pthread_mutex_unlock(&qemu->qtest_lock);
}

/* Only a read's reply holds a number. An address where nothing lies reads as zero. */
static uint64_t read_machine(struct qemu *qemu, uint64_t address)
{
    char letter = 0, digits[17] = "";
    pthread_mutex_lock(&qemu->qtest_lock);
    dprintf(qemu->qtest, "readq 0x%" PRIx64 "\n", address);
    while (letter != 'x' && read(qemu->qtest, &letter, 1) == 1)
        continue;
    recv(qemu->qtest, digits, sizeof digits - 1, MSG_WAITALL);
    pthread_mutex_unlock(&qemu->qtest_lock);
    return strtoull(digits, NULL, 16);
}

/* The proxy bypasses QEMU's IOMMU, so the model must walk its tables. They are set up by the time
 * that a driver turns DMA on. */
static void find_iommu(struct qemu *qemu, struct gpu *gpu)
{
    bool enabled = read_machine(qemu, IOMMU_CONTROL) & IOMMU_TRANSLATING;
    gpu_set_iommu(gpu, enabled ? read_machine(qemu, IOMMU_ROOT_TABLE) : 0);
}

static bool receive(const struct qemu *qemu, struct message *message, struct files *files)
{
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof files->descriptors)];
    struct msghdr header = {
        .msg_iov = &(struct iovec){message, HEADER_SIZE},
        .msg_iovlen = 1,
        .msg_control = control,
        .msg_controllen = sizeof control,
    };
    if (recvmsg(qemu->proxy, &header, MSG_WAITALL | MSG_CMSG_CLOEXEC) != HEADER_SIZE)
        return false;

    const struct cmsghdr *rights = CMSG_FIRSTHDR(&header);
    files->count = rights ? (rights->cmsg_len - CMSG_LEN(0)) / sizeof(int) : 0;
    if (rights)
        memcpy(files->descriptors, CMSG_DATA(rights), files->count * sizeof(int));
    if (message->size > sizeof *message - HEADER_SIZE)
        errx(EXIT_FAILURE, "QEMU sent a message of %zu bytes", message->size);
    return !message->size || recv(qemu->proxy, (char *)message + HEADER_SIZE, message->size,
                                  MSG_WAITALL) == (ssize_t)message->size;
}

/* Every region is part of one file, which is mapped once, since engines may be using it. */
static void map_ram(struct qemu *qemu, struct gpu *gpu, const struct message *message,
                    const struct files *files)
{
    if (!qemu->ram && files->count) {
        struct stat status;
        if (fstat(files->descriptors[0], &status) != 0)
            err(EXIT_FAILURE, "cannot size the guest's RAM");
        qemu->ram_size = status.st_size;
        qemu->ram = mmap(NULL, qemu->ram_size, PROT_READ | PROT_WRITE, MAP_SHARED,
                         files->descriptors[0], 0);
        if (qemu->ram == MAP_FAILED)
            err(EXIT_FAILURE, "cannot map the guest's RAM");
    }

    struct ram_region regions[GPU_RAM_REGIONS];
    for (size_t i = 0; i < files->count; i++) {
        uint64_t offset = message->ram.offsets[i], size = message->ram.sizes[i];
        if (offset > qemu->ram_size || size > qemu->ram_size - offset)
            errx(EXIT_FAILURE, "the guest's RAM must be one shared memory backend");
        regions[i] = (struct ram_region){message->ram.addresses[i], size, qemu->ram + offset};
    }
    gpu_set_ram(gpu, regions, files->count);
}

static uint64_t answer(struct qemu *qemu, struct gpu *gpu, const struct message *message)
{
    switch (message->command) {
    case WRITE_CONFIG:
        if (message->config.offset == PCI_COMMAND && (message->config.value & PCI_COMMAND_MASTER))
            find_iommu(qemu, gpu);
        gpu_write_config(gpu, message->config.offset, message->config.size, message->config.value);
        return 0;
    case READ_CONFIG:
        return gpu_read_config(gpu, message->config.offset, message->config.size);
    case WRITE_MEMORY:
        gpu_write(gpu, message->memory.address, message->memory.size, message->memory.value);
        return 0;
    case READ_MEMORY:
        return gpu_read(gpu, message->memory.address, message->memory.size);
    case RESET:
        gpu_power_cycle(gpu);
        return 0;
    default:
        errx(EXIT_FAILURE, "QEMU sent the unknown command %d", message->command);
    }
}

void qemu_serve(struct qemu *qemu, struct gpu *gpu)
{
    struct message message;
    struct files files;
    while (receive(qemu, &message, &files)) {
        if (message.command == MAP_RAM) {
            map_ram(qemu, gpu, &message, &files);
        } else if (message.command != SET_INTERRUPT_FILES) {
            struct message reply = {REPLY, sizeof reply.reply,
                                    .reply = answer(qemu, gpu, &message)};
            send(qemu->proxy, &reply, HEADER_SIZE + reply.size, MSG_NOSIGNAL);
        }
        while (files.count)
            close(files.descriptors[--files.count]);
    }
}
