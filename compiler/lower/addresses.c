/* All arithmetic wraps at the address's width, as the address itself does. */
#include "compiler/lower/addresses.h"

#include "compiler/llvm/values.h"

#define MAX_DEPTH 10
#define MAX_ZERO_DEPTH 5
#define MAX_KNOWN_ZEROS 7

static bool add_term(struct address *address, struct address_term term)
{
    for (unsigned i = 0; i < address->term_count; i++) {
        if (address->terms[i].value == term.value &&
            address->terms[i].extension == term.extension) {
            address->terms[i].factor += term.factor;
            return true;
        }
    }
    if (address->term_count == ADDRESS_MAX_TERMS)
        return false;
    address->terms[address->term_count++] = term;
    return true;
}

static uint64_t extended_constant(LLVMValueRef constant, LLVMOpcode extension)
{
    return extension == LLVMZExt ? LLVMConstIntGetZExtValue(constant)
                                 : (uint64_t)LLVMConstIntGetSExtValue(constant);
}

/* Is the extension of this operation's result the operation on its extended operands? */
static bool distributes(LLVMValueRef value, LLVMOpcode opcode, LLVMOpcode extension)
{
    if (opcode == LLVMOr)
        return LLVMGetIsDisjoint(value);
    if (opcode != LLVMAdd && opcode != LLVMSub && opcode != LLVMMul && opcode != LLVMShl)
        return false;
    return !extension || (extension == LLVMZExt ? LLVMGetNUW(value) : LLVMGetNSW(value));
}

static bool add(struct address *address, struct address_term term, unsigned depth)
{
    LLVMValueRef value = term.value;
    if (LLVMIsAConstantInt(value)) {
        address->constant += term.factor * extended_constant(value, term.extension);
        return true;
    }
    LLVMOpcode opcode = depth < MAX_DEPTH ? LLVMGetInstructionOpcode(value) : 0;
    struct address_term first = term, second = term;
    if ((opcode == LLVMZExt || opcode == LLVMSExt) && !term.extension) {
        first.value = LLVMGetOperand(value, 0);
        first.extension = opcode == LLVMZExt && !LLVMGetNNeg(value) ? LLVMZExt : LLVMSExt;
        return add(address, first, depth + 1);
    }
    if (!distributes(value, opcode, term.extension))
        return add_term(address, term);

    first.value = LLVMGetOperand(value, 0);
    second.value = LLVMGetOperand(value, 1);
    if (opcode == LLVMMul || opcode == LLVMShl) {
        if (!LLVMIsAConstantInt(second.value))
            return add_term(address, term);
        uint64_t constant = extended_constant(second.value, term.extension);
        first.factor *= opcode == LLVMMul ? constant : 1ull << (constant & 63);
        return add(address, first, depth + 1);
    }
    if (opcode == LLVMSub)
        second.factor = -second.factor;
    return add(address, first, depth + 1) && add(address, second, depth + 1);
}

static struct address sum_of(LLVMValueRef integer)
{
    struct address address = {0};
    struct address_term whole = {integer, 1, 0};
    if (!add(&address, whole, 0))
        address = (struct address){.term_count = 1, .terms = {whole}};
    if (LLVMGetIntTypeWidth(LLVMTypeOf(integer)) == 32) {
        address.constant = (int32_t)address.constant;
        for (unsigned i = 0; i < address.term_count; i++)
            address.terms[i].factor = (uint32_t)address.terms[i].factor;
    }
    return address;
}

/* Two offsets that stay within one buffer differ by what their wrapped sums do. */
static struct address sum_in_buffer(LLVMValueRef call)
{
    struct address address = sum_of(LLVMGetOperand(call, 1));
    return add_term(&address, (struct address_term){LLVMGetOperand(call, 0), 1, 0}) ? address
                                                                                    : sum_of(call);
}

struct address address_of(LLVMValueRef pointer)
{
    struct address address = {0};
    if (ir_opcode(pointer) == LLVMIntToPtr) {
        LLVMValueRef integer = LLVMGetOperand(pointer, 0);
        address = ir_calls(integer, "__gen_address") ? sum_in_buffer(integer) : sum_of(integer);
    }
    address.space = ir_space_of(pointer);
    return address;
}

bool address_shares_terms(const struct address *left, const struct address *right)
{
    if (left->space != right->space || left->term_count != right->term_count)
        return false;
    unsigned matches = 0;
    for (unsigned i = 0; i < left->term_count; i++)
        for (unsigned j = 0; j < right->term_count; j++)
            matches += left->terms[i].value == right->terms[j].value &&
                       left->terms[i].factor == right->terms[j].factor &&
                       left->terms[i].extension == right->terms[j].extension;
    return matches == left->term_count;
}

static unsigned least(unsigned left, unsigned right)
{
    return left < right ? left : right;
}

static unsigned constant_zeros(uint64_t constant)
{
    return __builtin_ctzll(constant | 1 << MAX_KNOWN_ZEROS);
}

/* Low bits known to be zero. By induction, `phi` may be taken to have them all. */
static unsigned low_zeros(LLVMValueRef value, LLVMValueRef phi, unsigned depth)
{
    uint64_t constant;
    if (ir_is_constant(value, &constant))
        return constant_zeros(constant);
    if (value == phi)
        return MAX_KNOWN_ZEROS;
    LLVMOpcode opcode = depth < MAX_ZERO_DEPTH ? LLVMGetInstructionOpcode(value) : 0;
    unsigned zeros = MAX_KNOWN_ZEROS, other;
    switch (opcode) {
    case LLVMPHI:
        for (unsigned i = 0; i < LLVMCountIncoming(value) && zeros && !phi; i++)
            zeros = least(zeros, low_zeros(LLVMGetIncomingValue(value, i), value, depth + 1));
        return phi ? 0 : zeros;
    case LLVMZExt:
    case LLVMSExt:
    case LLVMTrunc:
        return low_zeros(LLVMGetOperand(value, 0), phi, depth + 1);
    case LLVMShl:
        zeros = low_zeros(LLVMGetOperand(value, 0), phi, depth + 1);
        return least(MAX_KNOWN_ZEROS,
                     zeros + (ir_is_constant(LLVMGetOperand(value, 1), &constant) ? constant : 0));
    case LLVMAdd:
    case LLVMSub:
    case LLVMOr:
    case LLVMAnd:
    case LLVMMul:
        zeros = low_zeros(LLVMGetOperand(value, 0), phi, depth + 1);
        other = low_zeros(LLVMGetOperand(value, 1), phi, depth + 1);
        return opcode == LLVMMul   ? least(MAX_KNOWN_ZEROS, zeros + other)
               : opcode == LLVMAnd ? zeros + other - least(zeros, other)
                                   : least(zeros, other);
    default:
        return 0;
    }
}

unsigned address_term_alignment(const struct address *address)
{
    unsigned zeros = MAX_KNOWN_ZEROS;
    for (unsigned i = 0; i < address->term_count; i++) {
        unsigned of_factor = constant_zeros(address->terms[i].factor);
        if (of_factor < zeros)
            zeros = least(zeros, of_factor + low_zeros(address->terms[i].value, NULL, 0));
    }
    return 1u << zeros;
}
