/* The platform, and how the ICD loader and applications find its functions. */
#include "ulib/api/check.h"
#include "ulib/api/extensions.h"
#include "ulib/api/query.h"
#include "ulib/core/compiler.h"
#include "ulib/core/profile.h"

__attribute__((constructor)) static void on_load(void)
{
    debug_read_environment();
    profile_read_environment();
}

/* The loader passes null on for the default platform. */
static cl_int check_platform(cl_platform_id platform)
{
    return platform ? check_handle(platform, OBJECT_PLATFORM) : CL_SUCCESS;
}

static cl_int check_list(cl_uint capacity, const void *list, const cl_uint *count, const char *name)
{
    if (list && !capacity)
        return FAIL(CL_INVALID_VALUE, "num_entries is 0, but %s is given", name);
    if (!list && !count)
        return FAIL(CL_INVALID_VALUE, "%s and num_%s are both null", name, name);
    return CL_SUCCESS;
}

EXPORTED cl_int clIcdGetPlatformIDsKHR(cl_uint num_entries, cl_platform_id *platforms,
                                       cl_uint *num_platforms)
{
    API_CALL();
    cl_int error = check_list(num_entries, platforms, num_platforms, "platforms");
    if (error)
        return error;
    if (platforms)
        platforms[0] = &the_platform;
    if (num_platforms)
        *num_platforms = 1;
    return CL_SUCCESS;
}

static const struct constant constants[] = {
    CONSTANT_ARRAY(CL_PLATFORM_PROFILE, "FULL_PROFILE"),
    CONSTANT_ARRAY(CL_PLATFORM_VERSION, "OpenCL 3.0 Cruller " CRULLER_VERSION),
    CONSTANT(CL_PLATFORM_NUMERIC_VERSION, cl_version, CL_MAKE_VERSION(3, 0, 0)),
    CONSTANT_ARRAY(CL_PLATFORM_NAME, "Cruller"),
    CONSTANT_ARRAY(CL_PLATFORM_VENDOR, "Cruller"),
    CONSTANT_ARRAY(CL_PLATFORM_ICD_SUFFIX_KHR, "CRULLER"),
    CONSTANT(CL_PLATFORM_HOST_TIMER_RESOLUTION, cl_ulong, 1),
    EXTENSION_CONSTANTS(CL_PLATFORM_EXTENSIONS, CL_PLATFORM_EXTENSIONS_WITH_VERSION),
    {0},
};

EXPORTED cl_int clGetPlatformInfo(cl_platform_id platform, cl_platform_info param_name,
                                  size_t param_value_size, void *param_value,
                                  size_t *param_value_size_ret)
{
    API_CALL();
    cl_int error = check_platform(platform);
    return error ? error
                 : answer_constant(
                       (struct query){param_value_size, param_value, param_value_size_ret},
                       constants, param_name);
}

cl_int clGetDeviceIDs(cl_platform_id platform, cl_device_type device_type, cl_uint num_entries,
                      cl_device_id *devices, cl_uint *num_devices)
{
    API_CALL();
    cl_int error = check_platform(platform);
    if (!error)
        error = check_list(num_entries, devices, num_devices, "devices");
    if (error)
        return error;
    cl_device_id device = NULL;
    error = find_device(device_type, &device);
    if (devices && device)
        devices[0] = device;
    if (num_devices && error != CL_INVALID_DEVICE_TYPE)
        *num_devices = device != NULL;
    return error;
}

cl_int clUnloadPlatformCompiler(cl_platform_id platform)
{
    API_CALL();
    cl_int error = check_handle(platform, OBJECT_PLATFORM);
    if (!error)
        compiler_unload();
    return error;
}

cl_int clUnloadCompiler(void)
{
    return clUnloadPlatformCompiler(&the_platform);
}

#define FUNCTION(name) {#name, (void *)name}

static const struct {
    const char *name;
    void *address;
} extension_functions[] = {
    FUNCTION(clIcdGetPlatformIDsKHR),
    FUNCTION(clGetPlatformInfo),
    {"clCreateCommandQueueWithPropertiesKHR", (void *)clCreateCommandQueueWithProperties},
    {"clCreateProgramWithILKHR", (void *)clCreateProgramWithIL},
    {"clGetKernelSubGroupInfoKHR", (void *)clGetKernelSubGroupInfo},
    FUNCTION(clGetKernelSuggestedLocalWorkSizeKHR),
    FUNCTION(clHostMemAllocINTEL),
    FUNCTION(clDeviceMemAllocINTEL),
    FUNCTION(clSharedMemAllocINTEL),
    FUNCTION(clMemFreeINTEL),
    FUNCTION(clMemBlockingFreeINTEL),
    FUNCTION(clGetMemAllocInfoINTEL),
    FUNCTION(clSetKernelArgMemPointerINTEL),
    FUNCTION(clEnqueueMemFillINTEL),
    FUNCTION(clEnqueueMemsetINTEL),
    FUNCTION(clEnqueueMemcpyINTEL),
    FUNCTION(clEnqueueMigrateMemINTEL),
    FUNCTION(clEnqueueMemAdviseINTEL),
};

EXPORTED void *clGetExtensionFunctionAddress(const char *func_name)
{
    for (size_t i = 0; func_name && i < COUNT_OF(extension_functions); i++)
        if (strcmp(func_name, extension_functions[i].name) == 0)
            return extension_functions[i].address;
    return NULL;
}

void *clGetExtensionFunctionAddressForPlatform(cl_platform_id platform, const char *func_name)
{
    return object_is(platform, OBJECT_PLATFORM) ? clGetExtensionFunctionAddress(func_name) : NULL;
}
