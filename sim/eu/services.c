/* The calls that translated code makes back into the simulator. */
#include "sim/eu/translation.h"

static void fail(struct eu_thread *thread, uint32_t instruction, const char *text)
{
    eu_fail(thread, instruction, "%s", text);
}

/*
 * Rare calls go through this, so that the common path around them can keep its values in registers.
 * The vector state is saved in the standard XSAVE form: AVX and AVX-512, in at most 2688 bytes.
 */
void eu_call_preserving(void);
__asm__(".pushsection .text\n"
        ".hidden eu_call_preserving\n"
        ".type eu_call_preserving, @function\n"
        "eu_call_preserving:\n"
        "    .irp register, rbp, rcx, rdx, rsi, rdi, r8, r9, r10, r11\n"
        "    push %\\register\n"
        "    .endr\n"
        "    mov %rsp, %rbp\n"
        "    sub $2688, %rsp\n"
        "    and $-64, %rsp\n"
        "    .irp offset, 512, 520, 528, 536, 544, 552, 560, 568\n"
        "    movq $0, \\offset(%rsp)\n"
        "    .endr\n"
        "    mov %rax, %r11\n"
        "    mov %rdx, %r10\n"
        "    mov $0xe6, %eax\n"
        "    xor %edx, %edx\n"
        "    xsave (%rsp)\n"
        "    vzeroupper\n"
        "    mov %r10, %rdx\n"
        "    call *%r11\n"
        "    mov %rax, %r11\n"
        "    mov $0xe6, %eax\n"
        "    xor %edx, %edx\n"
        "    xrstor (%rsp)\n"
        "    mov %r11, %rax\n"
        "    mov %rbp, %rsp\n"
        "    .irp register, r11, r10, r9, r8, rdi, rsi, rdx, rcx, rbp\n"
        "    pop %\\register\n"
        "    .endr\n"
        "    ret\n"
        ".size eu_call_preserving, . - eu_call_preserving\n"
        ".popsection\n");

const struct translated_services eu_services = {eu_send,   eu_send_staged, eu_poll,
                                                eu_report, fail,           eu_call_preserving};
