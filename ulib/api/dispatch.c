/*
 * The table through which the ICD loader calls the driver, and the entry points of features that
 * the device does not have. The loader calls any entry without checking it, so none that can be
 * reached on Linux is left null.
 */
#include "ulib/api/check.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

static cl_int lacks(const void *handle, enum object_type type, const char *reason)
{
    cl_int error = check_handle(handle, type);
    return error ? error : FAIL(CL_INVALID_OPERATION, "%s", reason);
}

cl_int clCreateSubDevices(cl_device_id in_device, const cl_device_partition_property *properties,
                          cl_uint num_devices, cl_device_id *out_devices, cl_uint *num_devices_ret)
{
    API_CALL();
    cl_int error = check_named_handle(in_device, OBJECT_DEVICE, "in_device");
    return error ? error : FAIL(CL_INVALID_VALUE, "in_device cannot be partitioned");
}

cl_int clSetCommandQueueProperty(cl_command_queue command_queue,
                                 cl_command_queue_properties properties, cl_bool enable,
                                 cl_command_queue_properties *old_properties)
{
    API_CALL();
    return lacks(command_queue, OBJECT_QUEUE, "command_queue cannot change its properties");
}

cl_int clSetDefaultDeviceCommandQueue(cl_context context, cl_device_id device,
                                      cl_command_queue command_queue)
{
    API_CALL();
    return lacks(context, OBJECT_CONTEXT, "device has no queues of its own");
}

cl_int clEnqueueNativeKernel(cl_command_queue command_queue, void(CL_CALLBACK *user_func)(void *),
                             void *args, size_t cb_args, cl_uint num_mem_objects,
                             const cl_mem *mem_list, const void **args_mem_loc,
                             cl_uint num_events_in_wait_list, const cl_event *event_wait_list,
                             cl_event *event)
{
    API_CALL();
    return lacks(command_queue, OBJECT_QUEUE, "the device of command_queue runs no native kernels");
}

cl_int clSetProgramReleaseCallback(cl_program program,
                                   void(CL_CALLBACK *pfn_notify)(cl_program, void *),
                                   void *user_data)
{
    API_CALL();
    return lacks(program, OBJECT_PROGRAM,
                 "the device of program runs no program-scope destructors");
}

cl_mem clCreatePipe(cl_context context, cl_mem_flags flags, cl_uint pipe_packet_size,
                    cl_uint pipe_max_packets, const cl_pipe_properties *properties,
                    cl_int *errcode_ret)
{
    API_CALL();
    set_status(errcode_ret, lacks(context, OBJECT_CONTEXT, "the device of context has no pipes"));
    return NULL;
}

cl_int clGetPipeInfo(cl_mem pipe, cl_pipe_info param_name, size_t param_value_size,
                     void *param_value, size_t *param_value_size_ret)
{
    API_CALL();
    return FAIL(CL_INVALID_MEM_OBJECT, "pipe is not a pipe object");
}

/* Calls that share objects with OpenGL or EGL differ only in where their error goes. */
static cl_int no_sharing(const char *call)
{
    debug_call = call;
    return FAIL(CL_INVALID_OPERATION, "no context can share objects with OpenGL or EGL");
}

#define NO_SHARING(name)          \
    static cl_int no_##name(void) \
    {                             \
        return no_sharing(#name); \
    }
#define NO_SHARED_OBJECT(name, ...)                                         \
    static void *no_##name(cl_context context, __VA_ARGS__, cl_int *status) \
    {                                                                       \
        set_status(status, no_sharing(#name));                              \
        return NULL;                                                        \
    }
#define TEXTURE cl_mem_flags flags, cl_GLenum target, cl_GLint level, cl_GLuint texture
NO_SHARED_OBJECT(clCreateFromGLBuffer, cl_mem_flags flags, cl_GLuint buffer)
NO_SHARED_OBJECT(clCreateFromGLRenderbuffer, cl_mem_flags flags, cl_GLuint buffer)
NO_SHARED_OBJECT(clCreateFromGLTexture, TEXTURE)
NO_SHARED_OBJECT(clCreateFromGLTexture2D, TEXTURE)
NO_SHARED_OBJECT(clCreateFromGLTexture3D, TEXTURE)
NO_SHARED_OBJECT(clCreateEventFromGLsyncKHR, void *sync)
NO_SHARED_OBJECT(clCreateFromEGLImageKHR, void *display, void *image, cl_mem_flags flags,
                 const void *list)
NO_SHARED_OBJECT(clCreateEventFromEGLSyncKHR, void *sync, void *display)
NO_SHARING(clGetGLObjectInfo)
NO_SHARING(clGetGLTextureInfo)
NO_SHARING(clGetGLContextInfoKHR)
NO_SHARING(clEnqueueAcquireGLObjects)
NO_SHARING(clEnqueueReleaseGLObjects)
NO_SHARING(clEnqueueAcquireEGLObjectsKHR)
NO_SHARING(clEnqueueReleaseEGLObjectsKHR)

#define ENTRY(name) .name = name
#define STAND_IN(name) .name = (void *)no_##name

const cl_icd_dispatch dispatch_table = {
    .clGetPlatformIDs = clIcdGetPlatformIDsKHR,
    ENTRY(clGetPlatformInfo),
    ENTRY(clGetDeviceIDs),
    ENTRY(clGetDeviceInfo),
    ENTRY(clCreateContext),
    ENTRY(clCreateContextFromType),
    ENTRY(clRetainContext),
    ENTRY(clReleaseContext),
    ENTRY(clGetContextInfo),
    ENTRY(clCreateCommandQueue),
    ENTRY(clRetainCommandQueue),
    ENTRY(clReleaseCommandQueue),
    ENTRY(clGetCommandQueueInfo),
    ENTRY(clCreateBuffer),
    ENTRY(clCreateImage2D),
    ENTRY(clCreateImage3D),
    ENTRY(clRetainMemObject),
    ENTRY(clReleaseMemObject),
    ENTRY(clGetSupportedImageFormats),
    ENTRY(clGetMemObjectInfo),
    ENTRY(clGetImageInfo),
    ENTRY(clCreateSampler),
    ENTRY(clRetainSampler),
    ENTRY(clReleaseSampler),
    ENTRY(clGetSamplerInfo),
    ENTRY(clCreateProgramWithSource),
    ENTRY(clCreateProgramWithBinary),
    ENTRY(clRetainProgram),
    ENTRY(clReleaseProgram),
    ENTRY(clBuildProgram),
    ENTRY(clUnloadCompiler),
    ENTRY(clGetProgramInfo),
    ENTRY(clGetProgramBuildInfo),
    ENTRY(clCreateKernel),
    ENTRY(clCreateKernelsInProgram),
    ENTRY(clRetainKernel),
    ENTRY(clReleaseKernel),
    ENTRY(clSetKernelArg),
    ENTRY(clGetKernelInfo),
    ENTRY(clGetKernelWorkGroupInfo),
    ENTRY(clWaitForEvents),
    ENTRY(clGetEventInfo),
    ENTRY(clRetainEvent),
    ENTRY(clReleaseEvent),
    ENTRY(clGetEventProfilingInfo),
    ENTRY(clFlush),
    ENTRY(clFinish),
    ENTRY(clEnqueueReadBuffer),
    ENTRY(clEnqueueWriteBuffer),
    ENTRY(clEnqueueCopyBuffer),
    ENTRY(clEnqueueReadImage),
    ENTRY(clEnqueueWriteImage),
    ENTRY(clEnqueueCopyImage),
    ENTRY(clEnqueueCopyImageToBuffer),
    ENTRY(clEnqueueCopyBufferToImage),
    ENTRY(clEnqueueMapBuffer),
    ENTRY(clEnqueueMapImage),
    ENTRY(clEnqueueUnmapMemObject),
    ENTRY(clEnqueueNDRangeKernel),
    ENTRY(clEnqueueTask),
    ENTRY(clEnqueueMarker),
    ENTRY(clEnqueueWaitForEvents),
    ENTRY(clEnqueueBarrier),
    ENTRY(clGetExtensionFunctionAddress),
    ENTRY(clSetEventCallback),
    ENTRY(clCreateSubBuffer),
    ENTRY(clSetMemObjectDestructorCallback),
    ENTRY(clCreateUserEvent),
    ENTRY(clSetUserEventStatus),
    ENTRY(clEnqueueReadBufferRect),
    ENTRY(clEnqueueWriteBufferRect),
    ENTRY(clEnqueueCopyBufferRect),
    ENTRY(clRetainDevice),
    ENTRY(clReleaseDevice),
    ENTRY(clCreateImage),
    ENTRY(clCreateProgramWithBuiltInKernels),
    ENTRY(clCompileProgram),
    ENTRY(clLinkProgram),
    ENTRY(clUnloadPlatformCompiler),
    ENTRY(clGetKernelArgInfo),
    ENTRY(clEnqueueFillBuffer),
    ENTRY(clEnqueueFillImage),
    ENTRY(clEnqueueMigrateMemObjects),
    ENTRY(clEnqueueMarkerWithWaitList),
    ENTRY(clEnqueueBarrierWithWaitList),
    ENTRY(clGetExtensionFunctionAddressForPlatform),
    ENTRY(clCreateCommandQueueWithProperties),
    ENTRY(clSVMAlloc),
    ENTRY(clSVMFree),
    ENTRY(clEnqueueSVMFree),
    ENTRY(clEnqueueSVMMemcpy),
    ENTRY(clEnqueueSVMMemFill),
    ENTRY(clEnqueueSVMMap),
    ENTRY(clEnqueueSVMUnmap),
    ENTRY(clCreateSamplerWithProperties),
    ENTRY(clSetKernelArgSVMPointer),
    ENTRY(clSetKernelExecInfo),
    ENTRY(clCloneKernel),
    ENTRY(clCreateProgramWithIL),
    ENTRY(clEnqueueSVMMigrateMem),
    ENTRY(clGetDeviceAndHostTimer),
    ENTRY(clGetHostTimer),
    ENTRY(clGetKernelSubGroupInfo),
    ENTRY(clSetProgramSpecializationConstant),
    ENTRY(clCreateBufferWithProperties),
    ENTRY(clCreateImageWithProperties),
    ENTRY(clSetContextDestructorCallback),
    ENTRY(clCreateSubDevices),
    ENTRY(clSetCommandQueueProperty),
    ENTRY(clSetDefaultDeviceCommandQueue),
    ENTRY(clEnqueueNativeKernel),
    ENTRY(clSetProgramReleaseCallback),
    ENTRY(clCreatePipe),
    ENTRY(clGetPipeInfo),
    .clGetKernelSubGroupInfoKHR = clGetKernelSubGroupInfo,
    .clRetainDeviceEXT = clRetainDevice,
    .clReleaseDeviceEXT = clReleaseDevice,
    .clCreateSubDevicesEXT = (void *)clCreateSubDevices,
    STAND_IN(clCreateFromGLBuffer),
    STAND_IN(clCreateFromGLRenderbuffer),
    STAND_IN(clCreateFromGLTexture),
    STAND_IN(clCreateFromGLTexture2D),
    STAND_IN(clCreateFromGLTexture3D),
    STAND_IN(clCreateEventFromGLsyncKHR),
    STAND_IN(clCreateFromEGLImageKHR),
    STAND_IN(clCreateEventFromEGLSyncKHR),
    STAND_IN(clGetGLObjectInfo),
    STAND_IN(clGetGLTextureInfo),
    STAND_IN(clGetGLContextInfoKHR),
    STAND_IN(clEnqueueAcquireGLObjects),
    STAND_IN(clEnqueueReleaseGLObjects),
    STAND_IN(clEnqueueAcquireEGLObjectsKHR),
    STAND_IN(clEnqueueReleaseEGLObjectsKHR),
};
