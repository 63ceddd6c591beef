/* The extensions that the platform and its device list, as text and as cl_name_version. */
#pragma once

#include "opencl_features.h"

#define EXTENSION_TEXT(name, major, minor, patch) " " #name
#define EXTENSION_ENTRY(name, major, minor, patch) {CL_MAKE_VERSION(major, minor, patch), #name},
#define EXTENSIONS(X) OPENCL_API_EXTENSIONS(X) OPENCL_LANGUAGE_EXTENSIONS(X)

/* The rows of a table of constants. The text's first character is a space, and is skipped. */
#define EXTENSION_CONSTANTS(text_name, list_name)                                        \
    {text_name, sizeof(EXTENSIONS(EXTENSION_TEXT)) - 1, &EXTENSIONS(EXTENSION_TEXT)[1]}, \
        CONSTANT(list_name, cl_name_version, EXTENSIONS(EXTENSION_ENTRY))
