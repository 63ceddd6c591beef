/* The name and parameter types of a built-in, recovered from its mangled symbol. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define SIGNATURE_MAX_PARAMETERS 6

/* Arithmetic types keep their letter from the Itanium ABI. Enumerations count as int. */
enum element {
    ELEMENT_VOID = 'v',
    ELEMENT_BOOL = 'b',
    ELEMENT_CHAR = 'c',
    ELEMENT_UCHAR = 'h',
    ELEMENT_SHORT = 's',
    ELEMENT_USHORT = 't',
    ELEMENT_INT = 'i',
    ELEMENT_UINT = 'j',
    ELEMENT_LONG = 'l',
    ELEMENT_ULONG = 'm',
    ELEMENT_HALF = 'H',
    ELEMENT_FLOAT = 'f',
    ELEMENT_DOUBLE = 'd',
    ELEMENT_IMAGE = 'I',
    ELEMENT_SAMPLER = 'S',
    ELEMENT_EVENT = 'E',
};

/* SPIR's numbering. */
enum address_space {
    SPACE_PRIVATE,
    SPACE_GLOBAL,
    SPACE_CONSTANT,
    SPACE_LOCAL,
    SPACE_GENERIC,
};

/* For a pointer, `element` and `width` describe what it points to. Qualifiers are dropped. */
struct parameter {
    enum element element;
    unsigned width; /* 1 for a scalar */
    bool is_pointer;
    enum address_space space;
    char opaque_name[28]; /* of an image or a sampler: "image2d_array_ro" */
};

struct signature {
    char name[64];
    unsigned count;
    struct parameter parameters[SIGNATURE_MAX_PARAMETERS];
};

/* False if no built-in could have this symbol. A plain name gives no parameters. */
bool signature_parse(struct signature *signature, const char *symbol);

/* Writes the archive's key, such as "frexp(f,*0i)", with `prefix` before the name. */
bool signature_key(const struct signature *signature, const char *prefix, char *key, size_t size);

bool element_is_floating(enum element element);
bool element_is_signed(enum element element);
