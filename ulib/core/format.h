/* The image formats that the device offers, and the Gen9 surface format behind each. */
#pragma once

#include <CL/cl.h>

#include "gen9/formats.h"

#define FORMAT_LARGEST_TEXEL 16

/* Null if the format is not offered for this kind of image with these access flags. */
const struct gen9_format *format_find(cl_image_format format, cl_mem_object_type type,
                                      cl_mem_flags flags);

/* Writes at most `capacity` formats, and returns how many there are. */
cl_uint format_list(cl_mem_object_type type, cl_mem_flags flags, cl_uint capacity,
                    cl_image_format *formats);

/* The size of an element, or 0 if OpenCL has no such format. */
size_t format_element_size(cl_image_format format);

/* Converts clEnqueueFillImage's colour, as a kernel's write would. */
void format_pack(const struct gen9_format *format, const void *color,
                 uint8_t texel[FORMAT_LARGEST_TEXEL]);
