/* What the device says about itself. */
#include "program_binary.h"
#include "ulib/api/check.h"
#include "ulib/api/extensions.h"
#include "ulib/api/query.h"

#include "host/thread.h"

#define FLOATING_POINT                                                             \
    (CL_FP_DENORM | CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST | CL_FP_ROUND_TO_ZERO | \
     CL_FP_ROUND_TO_INF | CL_FP_FMA)
#define ATOMIC_ABILITIES                                                  \
    (CL_DEVICE_ATOMIC_ORDER_RELAXED | CL_DEVICE_ATOMIC_ORDER_ACQ_REL |    \
     CL_DEVICE_ATOMIC_ORDER_SEQ_CST | CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP | \
     CL_DEVICE_ATOMIC_SCOPE_DEVICE | CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES)
#define USM_ABILITIES \
    (CL_UNIFIED_SHARED_MEMORY_ACCESS_INTEL | CL_UNIFIED_SHARED_MEMORY_ATOMIC_ACCESS_INTEL)
#define FEATURE_ENTRY(name) {CL_MAKE_VERSION(3, 0, 0), #name},
#define SPIRV_TEXT(major, minor) " SPIR-V_" #major "." #minor
#define SPIRV_ENTRY(major, minor) {CL_MAKE_VERSION(major, minor, 0), "SPIR-V"},
#define LANGUAGE_ENTRY(major, minor) {CL_MAKE_VERSION(major, minor, 0), "OpenCL C"}
#define VECTOR_WIDTH(type, width)                                      \
    CONSTANT(CL_DEVICE_PREFERRED_VECTOR_WIDTH_##type, cl_uint, width), \
        CONSTANT(CL_DEVICE_NATIVE_VECTOR_WIDTH_##type, cl_uint, width)
#define GROUP PROGRAM_MAX_WORK_GROUP_SIZE
#define L3_BYTES_PER_SLICE (512u << 10)

static const struct constant constants[] = {
    CONSTANT(CL_DEVICE_TYPE, cl_device_type, CL_DEVICE_TYPE_GPU),
    CONSTANT(CL_DEVICE_VENDOR_ID, cl_uint, GEN9_PCI_VENDOR),
    CONSTANT_ARRAY(CL_DEVICE_VENDOR, "Intel(R) Corporation"),
    CONSTANT_ARRAY(CL_DEVICE_PROFILE, "FULL_PROFILE"),
    CONSTANT_ARRAY(CL_DEVICE_VERSION, "OpenCL 3.0 Cruller"),
    CONSTANT(CL_DEVICE_NUMERIC_VERSION, cl_version, CL_MAKE_VERSION(3, 0, 0)),
    /* The form for a driver that has not been through Khronos's process. */
    CONSTANT_ARRAY(CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED, "v0000-01-01-00"),
    CONSTANT(CL_DEVICE_PLATFORM, cl_platform_id, &the_platform),
    CONSTANT(CL_DEVICE_AVAILABLE, cl_bool, CL_TRUE),
    CONSTANT(CL_DEVICE_REFERENCE_COUNT, cl_uint, 1),
    EXTENSION_CONSTANTS(CL_DEVICE_EXTENSIONS, CL_DEVICE_EXTENSIONS_WITH_VERSION),

    CONSTANT(CL_DEVICE_COMPILER_AVAILABLE, cl_bool, CL_TRUE),
    CONSTANT(CL_DEVICE_LINKER_AVAILABLE, cl_bool, CL_TRUE),
    CONSTANT_ARRAY(CL_DEVICE_OPENCL_C_VERSION, "OpenCL C 1.2 Cruller"),
    CONSTANT(CL_DEVICE_OPENCL_C_NUMERIC_VERSION_KHR, cl_version, CL_MAKE_VERSION(1, 2, 0)),
    CONSTANT(CL_DEVICE_OPENCL_C_ALL_VERSIONS, cl_name_version, LANGUAGE_ENTRY(1, 0),
             LANGUAGE_ENTRY(1, 1), LANGUAGE_ENTRY(1, 2), LANGUAGE_ENTRY(3, 0)),
    CONSTANT(CL_DEVICE_OPENCL_C_FEATURES, cl_name_version, OPENCL_C_FEATURES(FEATURE_ENTRY)),
    {CL_DEVICE_IL_VERSION, sizeof(OPENCL_SPIRV_VERSIONS(SPIRV_TEXT)) - 1,
     &OPENCL_SPIRV_VERSIONS(SPIRV_TEXT)[1]},
    CONSTANT(CL_DEVICE_ILS_WITH_VERSION, cl_name_version, OPENCL_SPIRV_VERSIONS(SPIRV_ENTRY)),
    CONSTANT_ARRAY(CL_DEVICE_BUILT_IN_KERNELS, ""),
    CONSTANT_EMPTY(CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION),

    CONSTANT(CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS, cl_uint, 3),
    CONSTANT(CL_DEVICE_MAX_WORK_ITEM_SIZES, size_t, GROUP, GROUP, GROUP),
    CONSTANT(CL_DEVICE_MAX_WORK_GROUP_SIZE, size_t, GROUP),
    CONSTANT(CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE, size_t, 32),
    CONSTANT(CL_DEVICE_MAX_NUM_SUB_GROUPS, cl_uint, GROUP / 8),
    CONSTANT(CL_DEVICE_SUB_GROUP_SIZES_INTEL, size_t, 8, 16, 32),
    CONSTANT(CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS, cl_bool, CL_TRUE),
    CONSTANT(CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT, cl_bool, CL_TRUE),
    CONSTANT(CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT, cl_bool, CL_TRUE),
    CONSTANT(CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT, cl_bool, CL_TRUE),
    CONSTANT(CL_DEVICE_EXECUTION_CAPABILITIES, cl_device_exec_capabilities, CL_EXEC_KERNEL),
    CONSTANT(CL_DEVICE_QUEUE_ON_HOST_PROPERTIES, cl_command_queue_properties,
             CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE),
    CONSTANT(CL_DEVICE_PREFERRED_INTEROP_USER_SYNC, cl_bool, CL_TRUE),
    CONSTANT(CL_DEVICE_PRINTF_BUFFER_SIZE, size_t,
             DEVICE_PRINTF_SIZE - sizeof(struct program_printf_buffer)),
    CONSTANT(CL_DEVICE_MAX_PARAMETER_SIZE, size_t, PROGRAM_MAX_PARAMETER_SIZE),
    CONSTANT(CL_DEVICE_MAX_CONSTANT_ARGS, cl_uint, 8),
    CONSTANT(CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE, cl_ulong, PROGRAM_MAX_DATA_SIZE),

    VECTOR_WIDTH(CHAR, 16),
    VECTOR_WIDTH(SHORT, 8),
    VECTOR_WIDTH(INT, 4),
    VECTOR_WIDTH(LONG, 1),
    VECTOR_WIDTH(HALF, 8),
    VECTOR_WIDTH(FLOAT, 1),
    VECTOR_WIDTH(DOUBLE, 1),
    CONSTANT(CL_DEVICE_HALF_FP_CONFIG, cl_device_fp_config, FLOATING_POINT),
    CONSTANT(CL_DEVICE_SINGLE_FP_CONFIG, cl_device_fp_config,
             FLOATING_POINT | CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT),
    CONSTANT(CL_DEVICE_DOUBLE_FP_CONFIG, cl_device_fp_config, FLOATING_POINT),

    CONSTANT(CL_DEVICE_ADDRESS_BITS, cl_uint, 64),
    CONSTANT(CL_DEVICE_ENDIAN_LITTLE, cl_bool, CL_TRUE),
    CONSTANT(CL_DEVICE_HOST_UNIFIED_MEMORY, cl_bool, CL_TRUE),
    CONSTANT(CL_DEVICE_ERROR_CORRECTION_SUPPORT, cl_bool, CL_FALSE),
    CONSTANT(CL_DEVICE_MEM_BASE_ADDR_ALIGN, cl_uint, HEAP_ALIGNMENT * 8),
    CONSTANT(CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE, cl_uint, HEAP_ALIGNMENT),
    CONSTANT(CL_DEVICE_GLOBAL_MEM_CACHE_TYPE, cl_device_mem_cache_type, CL_READ_WRITE_CACHE),
    CONSTANT(CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE, cl_uint, 64),
    CONSTANT(CL_DEVICE_LOCAL_MEM_TYPE, cl_device_local_mem_type, CL_LOCAL),
    CONSTANT(CL_DEVICE_LOCAL_MEM_SIZE, cl_ulong, PROGRAM_MAX_LOCAL_SIZE),
    CONSTANT(CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE, size_t, 16 << 20),
    CONSTANT(CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE, size_t, PROGRAM_MAX_DATA_SIZE),
    CONSTANT(CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES, cl_device_atomic_capabilities, ATOMIC_ABILITIES),
    CONSTANT(CL_DEVICE_ATOMIC_FENCE_CAPABILITIES, cl_device_atomic_capabilities,
             ATOMIC_ABILITIES | CL_DEVICE_ATOMIC_SCOPE_WORK_ITEM),
    CONSTANT(CL_DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT, cl_uint, 64),
    CONSTANT(CL_DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT, cl_uint, 64),
    CONSTANT(CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT, cl_uint, 64),
    CONSTANT(CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL, cl_bitfield, USM_ABILITIES),
    CONSTANT(CL_DEVICE_DEVICE_MEM_CAPABILITIES_INTEL, cl_bitfield, USM_ABILITIES),
    CONSTANT(CL_DEVICE_SINGLE_DEVICE_SHARED_MEM_CAPABILITIES_INTEL, cl_bitfield, USM_ABILITIES),
    CONSTANT(CL_DEVICE_CROSS_DEVICE_SHARED_MEM_CAPABILITIES_INTEL, cl_bitfield, 0),

    CONSTANT(CL_DEVICE_IMAGE_SUPPORT, cl_bool, CL_TRUE),
    CONSTANT(CL_DEVICE_MAX_READ_IMAGE_ARGS, cl_uint, 128),
    CONSTANT(CL_DEVICE_MAX_WRITE_IMAGE_ARGS, cl_uint, 64),
    CONSTANT(CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS, cl_uint, 64),
    CONSTANT(CL_DEVICE_MAX_SAMPLERS, cl_uint, PROGRAM_MAX_SAMPLERS),
    CONSTANT(CL_DEVICE_IMAGE2D_MAX_WIDTH, size_t, DEVICE_IMAGE_SIZE),
    CONSTANT(CL_DEVICE_IMAGE2D_MAX_HEIGHT, size_t, DEVICE_IMAGE_SIZE),
    CONSTANT(CL_DEVICE_IMAGE3D_MAX_WIDTH, size_t, DEVICE_IMAGE_DEPTH),
    CONSTANT(CL_DEVICE_IMAGE3D_MAX_HEIGHT, size_t, DEVICE_IMAGE_DEPTH),
    CONSTANT(CL_DEVICE_IMAGE3D_MAX_DEPTH, size_t, DEVICE_IMAGE_DEPTH),
    CONSTANT(CL_DEVICE_IMAGE_MAX_ARRAY_SIZE, size_t, DEVICE_IMAGE_DEPTH),
    CONSTANT(CL_DEVICE_IMAGE_MAX_BUFFER_SIZE, size_t, DEVICE_IMAGE_BUFFER_SIZE),
    CONSTANT(CL_DEVICE_IMAGE_PITCH_ALIGNMENT, cl_uint, DEVICE_IMAGE_ALIGNMENT),
    CONSTANT(CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT, cl_uint, DEVICE_IMAGE_ALIGNMENT),
    CONSTANT(CL_DEVICE_FEATURE_CAPABILITIES_INTEL, cl_bitfield, 0),

    /* Not offered: partitions, queues on the device, pipes. */
    CONSTANT(CL_DEVICE_PARENT_DEVICE, cl_device_id, NULL),
    CONSTANT(CL_DEVICE_PARTITION_MAX_SUB_DEVICES, cl_uint, 0),
    CONSTANT(CL_DEVICE_PARTITION_PROPERTIES, cl_device_partition_property, 0),
    CONSTANT(CL_DEVICE_PARTITION_AFFINITY_DOMAIN, cl_device_affinity_domain, 0),
    CONSTANT_EMPTY(CL_DEVICE_PARTITION_TYPE),
    CONSTANT(CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES, cl_bitfield, 0),
    CONSTANT(CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES, cl_command_queue_properties, 0),
    CONSTANT(CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE, cl_uint, 0),
    CONSTANT(CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE, cl_uint, 0),
    CONSTANT(CL_DEVICE_MAX_ON_DEVICE_QUEUES, cl_uint, 0),
    CONSTANT(CL_DEVICE_MAX_ON_DEVICE_EVENTS, cl_uint, 0),
    CONSTANT(CL_DEVICE_PIPE_SUPPORT, cl_bool, CL_FALSE),
    CONSTANT(CL_DEVICE_MAX_PIPE_ARGS, cl_uint, 0),
    CONSTANT(CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS, cl_uint, 0),
    CONSTANT(CL_DEVICE_PIPE_MAX_PACKET_SIZE, cl_uint, 0),
    {0},
};

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info param_name, size_t param_value_size,
                       void *param_value, size_t *param_value_size_ret)
{
    API_CALL();
    cl_int error = check_handle(device, OBJECT_DEVICE);
    if (error)
        return error;
    struct query query = {param_value_size, param_value, param_value_size_ret};
    const struct backend_gpu *gpu = &device->gpu.found;
    switch (param_name) {
    case CL_DEVICE_NAME:
        return answer_text(query, device->name);
    case CL_DRIVER_VERSION:
        return answer_text(query, device->driver_version);
    case CL_DEVICE_MAX_COMPUTE_UNITS:
        return ANSWER(query, cl_uint, gpu->eus);
    case CL_DEVICE_MAX_CLOCK_FREQUENCY:
        return ANSWER(query, cl_uint, device_clock_mhz(device));
    case CL_DEVICE_PROFILING_TIMER_RESOLUTION:
        return ANSWER(query, size_t, NS_PER_SECOND / gpu->timestamp_hz);
    case CL_DEVICE_GLOBAL_MEM_SIZE:
        return ANSWER(query, cl_ulong, device->memory_size);
    case CL_DEVICE_MAX_MEM_ALLOC_SIZE:
        return ANSWER(query, cl_ulong, device->largest_allocation);
    case CL_DEVICE_GLOBAL_MEM_CACHE_SIZE:
        return ANSWER(query, cl_ulong, (cl_ulong)gpu->slices * L3_BYTES_PER_SLICE);
    case CL_DEVICE_SVM_CAPABILITIES:
        return ANSWER(query, cl_device_svm_capabilities, device->svm);
    case CL_DEVICE_SHARED_SYSTEM_MEM_CAPABILITIES_INTEL:
        return ANSWER(query, cl_bitfield,
                      device->svm & CL_DEVICE_SVM_FINE_GRAIN_SYSTEM ? USM_ABILITIES : 0);
    case CL_DEVICE_IP_VERSION_INTEL:
        /* Libraries take the major version for the generation, and else parse program binaries. */
        return ANSWER(query, cl_version, CL_MAKE_VERSION(9, 0, 0));
    case CL_DEVICE_ID_INTEL:
        return ANSWER(query, cl_uint, gpu->pci_id);
    case CL_DEVICE_NUM_SLICES_INTEL:
        return ANSWER(query, cl_uint, gpu->slices);
    case CL_DEVICE_NUM_SUB_SLICES_PER_SLICE_INTEL:
        return ANSWER(query, cl_uint, divide_up(gpu->subslices, gpu->slices));
    case CL_DEVICE_NUM_EUS_PER_SUB_SLICE_INTEL:
        return ANSWER(query, cl_uint, divide_up(gpu->eus, gpu->subslices));
    case CL_DEVICE_NUM_THREADS_PER_EU_INTEL:
        return ANSWER(query, cl_uint, device->gpu.model->threads_per_eu);
    default:
        return answer_constant(query, constants, param_name);
    }
}

cl_int clRetainDevice(cl_device_id device)
{
    API_CALL();
    return check_handle(device, OBJECT_DEVICE);
}

cl_int clReleaseDevice(cl_device_id device)
{
    API_CALL();
    return check_handle(device, OBJECT_DEVICE);
}

cl_int clGetHostTimer(cl_device_id device, cl_ulong *host_timestamp)
{
    API_CALL();
    cl_int error = check_handle(device, OBJECT_DEVICE);
    if (!error)
        error = check_pointer(host_timestamp, "host_timestamp");
    if (!error)
        *host_timestamp = (cl_ulong)monotonic_ns();
    return error;
}

/* Profiling converts the GPU's ticks to the host's clock, so the two timers are one. */
cl_int clGetDeviceAndHostTimer(cl_device_id device, cl_ulong *device_timestamp,
                               cl_ulong *host_timestamp)
{
    API_CALL();
    cl_int error = check_handle(device, OBJECT_DEVICE);
    if (!error && (!device_timestamp || !host_timestamp))
        error = FAIL(CL_INVALID_VALUE, "device_timestamp or host_timestamp is null");
    if (!error)
        *device_timestamp = *host_timestamp = (cl_ulong)monotonic_ns();
    return error;
}
