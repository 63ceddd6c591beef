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

static cl_int check_list(cl_uint capacity, const void *list, const cl_uint *count)
{
    if (list ? !capacity : !count)
        return FAIL(CL_INVALID_VALUE, "there is no room for the list, nor for its length");
    return CL_SUCCESS;
}

EXPORTED cl_int clIcdGetPlatformIDsKHR(cl_uint capacity, cl_platform_id *platforms, cl_uint *count)
{
    API_CALL();
    cl_int error = check_list(capacity, platforms, count);
    if (error)
        return error;
    if (platforms)
        platforms[0] = &the_platform;
    if (count)
        *count = 1;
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

EXPORTED cl_int clGetPlatformInfo(cl_platform_id platform, cl_platform_info name, size_t capacity,
                                  void *value, size_t *size)
{
    API_CALL();
    cl_int error = check_platform(platform);
    return error ? error : answer_constant((struct query){capacity, value, size}, constants, name);
}

cl_int clGetDeviceIDs(cl_platform_id platform, cl_device_type type, cl_uint capacity,
                      cl_device_id *devices, cl_uint *count)
{
    API_CALL();
    cl_int error = check_platform(platform);
    if (!error)
        error = check_list(capacity, devices, count);
    if (error)
        return error;
    cl_device_id device = NULL;
    error = find_device(type, &device);
    if (devices && device)
        devices[0] = device;
    if (count && error != CL_INVALID_DEVICE_TYPE)
        *count = device != NULL;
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
    {"clSetKernelArgMemPointerINTEL", (void *)clSetKernelArgSVMPointer},
    FUNCTION(clEnqueueMemFillINTEL),
    FUNCTION(clEnqueueMemsetINTEL),
    FUNCTION(clEnqueueMemcpyINTEL),
    FUNCTION(clEnqueueMigrateMemINTEL),
    FUNCTION(clEnqueueMemAdviseINTEL),
};

EXPORTED void *clGetExtensionFunctionAddress(const char *name)
{
    for (size_t i = 0; name && i < COUNT_OF(extension_functions); i++)
        if (strcmp(name, extension_functions[i].name) == 0)
            return extension_functions[i].address;
    return NULL;
}

void *clGetExtensionFunctionAddressForPlatform(cl_platform_id platform, const char *name)
{
    return object_is(platform, OBJECT_PLATFORM) ? clGetExtensionFunctionAddress(name) : NULL;
}
