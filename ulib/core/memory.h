/*
 * Buffers and images. Both are linear, in memory that the CPU and the GPU share, so a map returns
 * the storage itself. The exception is a host pointer that the GPU cannot safely use in place: the
 * storage then shadows all of it or only its ends, and maps and unmaps copy between the two.
 */
#pragma once

#include "ulib/core/format.h"
#include "ulib/core/transfer.h"
#include "ulib/gpu/surface.h"

#define MEMORY_ACCESS_FLAGS (CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY)
#define MEMORY_HOST_ACCESS_FLAGS \
    (CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS)
#define MEMORY_HOST_POINTER_FLAGS \
    (CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR)

struct mapping {
    struct mapping *next;
    void *pointer;
    struct transfer write_back; /* of no bytes unless the unmap must copy */
};

/* In every kind of image, rows count the second dimension and slices the third or the layers. */
struct image {
    cl_image_format format;
    const struct gen9_format *texel;
    size_t width, rows, slices;
    size_t row_pitch, slice_pitch; /* as the application gave them, or else without padding */
};

struct _cl_mem {
    struct object object;
    cl_context context;
    cl_mem_object_type type;
    cl_mem_flags flags;
    bool has_properties; /* it was created with a list, which can only be empty */
    size_t size;
    cl_mem parent; /* whose storage it shares */
    size_t offset; /* in the parent */
    destructor_stack destructors;

    struct allocation storage;
    bool owns_storage, is_shared; /* the latter: its host pointer is shared virtual memory */
    bool shares_lines;            /* as in svm_shares_lines */
    struct view device;           /* the storage, as transfers name it */
    struct view host;             /* the application's memory, with CL_MEM_USE_HOST_PTR */
    struct surface_state surface;
    struct image image;

    struct mapping *mappings; /* under the context's lock */
};

struct _cl_sampler {
    struct object object;
    cl_context context;
    cl_bool normalized;
    cl_addressing_mode addressing;
    cl_filter_mode filter;
    struct property_list properties;
};

/* These take checked arguments, with flags already inherited from the parent. */
cl_int buffer_create(cl_context context, cl_mem_flags flags, size_t size, void *host,
                     cl_mem *result);
cl_int sub_buffer_create(cl_mem parent, cl_mem_flags flags, size_t offset, size_t size,
                         cl_mem *result);
/* `host` has the pitches of the application's memory or of the parent, if there is either. */
cl_int image_create(cl_context context, cl_mem_flags flags, cl_mem_object_type type,
                    const struct image *image, struct view host, cl_mem parent, cl_mem *result);
void memory_release(cl_mem memory);

static inline bool memory_is_image(cl_mem memory)
{
    return memory->type != CL_MEM_OBJECT_BUFFER;
}

static inline bool image_has_rows(cl_mem_object_type type)
{
    return type == CL_MEM_OBJECT_IMAGE2D || type == CL_MEM_OBJECT_IMAGE2D_ARRAY ||
           type == CL_MEM_OBJECT_IMAGE3D;
}

static inline bool image_has_slices(cl_mem_object_type type)
{
    return type == CL_MEM_OBJECT_IMAGE1D_ARRAY || type == CL_MEM_OBJECT_IMAGE2D_ARRAY ||
           type == CL_MEM_OBJECT_IMAGE3D;
}

/* Where maps point. */
static inline struct view memory_mapped_view(cl_mem memory)
{
    return memory->host.start ? memory->host : memory->device;
}

/* `origin` is in bytes, rows and slices. */
cl_int enqueue_map(const struct enqueue *enqueue, cl_mem memory, cl_map_flags flags,
                   struct extent origin, struct extent extent, void **pointer);
cl_int enqueue_unmap(const struct enqueue *enqueue, cl_mem memory, void *pointer);
cl_uint memory_map_count(cl_mem memory);
