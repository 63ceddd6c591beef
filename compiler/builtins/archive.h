/*
 * The library's file: one small bitcode module per stored function, behind an index sorted by key,
 * so that a build parses only what it calls. A module defines one external function, named by its
 * key, and holds everything that the function needs.
 */
#pragma once

#include <stdint.h>

#define ARCHIVE_MAGIC "CRLRBLT1"
#define ARCHIVE_KEY_SIZE 56

struct archive_entry {
    char key[ARCHIVE_KEY_SIZE]; /* from signature_key(), terminated */
    uint32_t offset, size;      /* of the module, within the file */
};

struct archive_header {
    char magic[8];
    uint64_t count;
    struct archive_entry entries[];
};
