/* variants COMPILER BINARY: compiles the paged variants of each kernel in BINARY. The runtime
 * asks for them only on cruller.ko, where no test can pass them to Intel's tools. */
#include <err.h>
#include <fcntl.h>
#include <sys/mman.h>

#include "compiler_protocol.h"
#include "host/helper_process.h"
#include "program_binary.h"

static const uint32_t variants[] = {
    COMPILER_VARIANT_PAGED,
    COMPILER_VARIANT_PAGED | COMPILER_VARIANT_WIDE,
    COMPILER_VARIANT_PAGED | COMPILER_VARIANT_WIDE | COMPILER_VARIANT_UNALIGNED,
};

static void make_variant(struct helper_process *helper, const char *compiler,
                         const struct program_header *binary, const char *name, uint32_t variant)
{
    struct compiler_request header = {COMPILER_VARIANT, binary->pci_id, variant, 0};
    struct compiler_message request = {0};
    compiler_message_add(&request, COMPILER_REQUEST, &header, sizeof header);
    compiler_message_add(&request, COMPILER_BINARY, binary, binary->size);
    compiler_message_add(&request, COMPILER_KERNEL, name, strlen(name));
    void *reply = NULL;
    size_t size = 0;
    if (helper_call(helper, compiler, true, &(struct iovec){request.bytes, request.size}, 1, &reply,
                    &size) ||
        !compiler_message_find(reply, size, COMPILER_BINARY, NULL))
        errx(EXIT_FAILURE, "variant %u of %s does not compile", variant, name);
    free(reply);
    free(request.bytes);
}

int main(int argc, char **argv)
{
    if (argc != 3)
        errx(EXIT_FAILURE, "usage: variants COMPILER BINARY");
    int file = open(argv[2], O_RDONLY);
    if (file < 0)
        err(EXIT_FAILURE, "%s", argv[2]);
    const struct program_header *binary =
        mmap(NULL, lseek(file, 0, SEEK_END), PROT_READ, MAP_PRIVATE, file, 0);
    if (binary == MAP_FAILED)
        err(EXIT_FAILURE, "%s", argv[2]);
    struct helper_process helper = {0};
    for (uint32_t i = 0; i < program_kernel_count(binary); i++) {
        const char *name = program_at(binary, program_kernels(binary)[i].name);
        for (size_t j = 0; j < sizeof variants / sizeof *variants; j++)
            make_variant(&helper, argv[1], binary, name, variants[j]);
    }
    helper_stop(&helper);
    return 0;
}
