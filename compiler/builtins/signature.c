/* The part of the Itanium C++ ABI's name mangling that OpenCL C's built-ins use. */
#include "compiler/builtins/signature.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* `seen` holds the types that a later S_, S0_, S1_... may stand for. */
struct demangler {
    const char *next;
    struct parameter seen[4 * SIGNATURE_MAX_PARAMETERS];
    unsigned seen_count;
};

static bool accept_text(struct demangler *demangler, const char *text)
{
    size_t length = strlen(text);
    if (strncmp(demangler->next, text, length) != 0)
        return false;
    demangler->next += length;
    return true;
}

static unsigned read_number(struct demangler *demangler)
{
    char *end;
    unsigned number = strtoul(demangler->next, &end, 10);
    demangler->next = end;
    return number;
}

static bool read_name(struct demangler *demangler, char *name, size_t size)
{
    size_t length = read_number(demangler);
    if (length == 0 || length >= size || strnlen(demangler->next, length) < length)
        return false;
    memcpy(name, demangler->next, length);
    name[length] = '\0';
    demangler->next += length;
    return true;
}

static bool remember(struct demangler *demangler, const struct parameter *type)
{
    if (demangler->seen_count == sizeof(demangler->seen) / sizeof(*type))
        return false;
    demangler->seen[demangler->seen_count++] = *type;
    return true;
}

static bool read_named_type(struct demangler *demangler, struct parameter *type)
{
    static const struct {
        const char *prefix;
        enum element element;
    } known[] = {
        {"ocl_image", ELEMENT_IMAGE},
        {"ocl_sampler", ELEMENT_SAMPLER},
        {"ocl_event", ELEMENT_EVENT},
        {"memory_", ELEMENT_INT},
    };
    char name[sizeof(type->opaque_name) + 4];
    if (!read_name(demangler, name, sizeof(name)))
        return false;
    for (size_t i = 0; i < sizeof(known) / sizeof(*known); i++) {
        if (strncmp(name, known[i].prefix, strlen(known[i].prefix)) == 0) {
            type->element = known[i].element;
            memcpy(type->opaque_name, name + 4, strlen(name + 4) + 1);
            return remember(demangler, type);
        }
    }
    return false;
}

static bool read_substitution(struct demangler *demangler, struct parameter *type)
{
    unsigned index = isdigit(*demangler->next) ? read_number(demangler) + 1 : 0;
    if (!accept_text(demangler, "_") || index >= demangler->seen_count)
        return false;
    *type = demangler->seen[index];
    return true;
}

static bool read_value_type(struct demangler *demangler, struct parameter *type)
{
    *type = (struct parameter){.width = 1};
    if (accept_text(demangler, "S"))
        return read_substitution(demangler, type);
    if (isdigit(*demangler->next))
        return read_named_type(demangler, type);
    bool is_atomic = accept_text(demangler, "U7_Atomic");
    bool is_vector = accept_text(demangler, "Dv");
    if (is_vector) {
        type->width = read_number(demangler);
        if (type->width < 2 || type->width > 16 || !accept_text(demangler, "_"))
            return false;
    }
    if (accept_text(demangler, "Dh"))
        type->element = ELEMENT_HALF;
    else if (accept_text(demangler, "a"))
        type->element = ELEMENT_CHAR;
    else if (*demangler->next && strchr("vbchstijlmfd", *demangler->next))
        type->element = (enum element)(*demangler->next++);
    else
        return false;
    return !(is_atomic || is_vector) || remember(demangler, type);
}

static bool read_type(struct demangler *demangler, struct parameter *type)
{
    if (!accept_text(demangler, "P"))
        return read_value_type(demangler, type);
    unsigned space = SPACE_PRIVATE;
    if (accept_text(demangler, "U3AS") && *demangler->next)
        space = *demangler->next++ - '0';
    demangler->next += strspn(demangler->next, "rVK");
    if (space > SPACE_GENERIC || !read_value_type(demangler, type) || type->is_pointer)
        return false;
    /* Clang counts the qualified type even if its address space, private, was not spelt out. */
    type->space = space;
    if (!remember(demangler, type))
        return false;
    type->is_pointer = true;
    return remember(demangler, type);
}

bool signature_parse(struct signature *signature, const char *symbol)
{
    struct demangler demangler = {.next = symbol};
    signature->count = 0;
    if (!accept_text(&demangler, "_Z"))
        return snprintf(signature->name, sizeof(signature->name), "%s", symbol) <
               (int)sizeof(signature->name);
    if (!read_name(&demangler, signature->name, sizeof(signature->name)))
        return false;
    if (strcmp(demangler.next, "v") == 0)
        return true;
    for (; *demangler.next; signature->count++)
        if (signature->count == SIGNATURE_MAX_PARAMETERS ||
            !read_type(&demangler, &signature->parameters[signature->count]))
            return false;
    return true;
}

bool signature_key(const struct signature *signature, const char *prefix, char *key, size_t size)
{
    char types[SIGNATURE_MAX_PARAMETERS * sizeof(",*0f16")] = "";
    char *end = types;
    for (unsigned i = 0; i < signature->count; i++) {
        const struct parameter *type = &signature->parameters[i];
        if (i > 0)
            *end++ = ',';
        if (type->is_pointer)
            end += sprintf(end, "*%c", '0' + type->space);
        *end++ = (char)type->element;
        if (type->width > 1)
            end += sprintf(end, "%u", type->width % 100);
    }
    return snprintf(key, size, "%s%s(%s)", prefix, signature->name, types) < (int)size;
}

bool element_is_floating(enum element element)
{
    return element == ELEMENT_HALF || element == ELEMENT_FLOAT || element == ELEMENT_DOUBLE;
}

bool element_is_signed(enum element element)
{
    return element == ELEMENT_CHAR || element == ELEMENT_SHORT || element == ELEMENT_INT ||
           element == ELEMENT_LONG;
}
