/* The platform and its device. Gen9 is always integrated, so there is at most one. */
#pragma once

#include "ulib/core/object.h"
#include "ulib/gpu/gpu.h"

#define DEVICE_PRINTF_SIZE (4u << 20)
#define DEVICE_IMAGE_SIZE 16384
#define DEVICE_IMAGE_DEPTH 2048
#define DEVICE_IMAGE_BUFFER_SIZE (1u << 27)
#define DEVICE_IMAGE_ALIGNMENT 4 /* of an image over a buffer, in pixels */

struct _cl_platform_id {
    struct object object;
};

struct _cl_device_id {
    struct object object;
    struct gpu gpu;
    char name[64];
    char driver_version[32];
    cl_ulong memory_size, largest_allocation;
    cl_device_svm_capabilities svm;
};

extern struct _cl_platform_id the_platform;

/* Looks for the GPU when first called. Null if there is none to use. */
cl_device_id device_get(void);

/* As i915 reports it; where nothing does, the clock that the family is usually sold with. */
cl_uint device_clock_mhz(cl_device_id device);
