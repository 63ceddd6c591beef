/*
 * The table through which the ICD loader calls the driver, and the entry points of features that
 * the device does not have. The loader calls any entry without checking it, so none that can be
 * reached on Linux is left null.
 */
#include "ulib/api/check.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

static cl_int lacks(const void *handle, enum object_type type, const char *feature)
{
    cl_int error = check_handle(handle, type);
    return error ? error : FAIL(CL_INVALID_OPERATION, "%s not supported", feature);
}

cl_int clCreateSubDevices(cl_device_id in_device, const cl_device_partition_property *properties,
                          cl_uint num_devices, cl_device_id *out_devices, cl_uint *num_devices_ret)
{
    API_CALL();
    cl_int error = check_handle(in_device, OBJECT_DEVICE);
    return error ? error : FAIL(CL_INVALID_VALUE, "the device cannot be partitioned");
}

cl_int clSetCommandQueueProperty(cl_command_queue command_queue,
                                 cl_command_queue_properties properties, cl_bool enable,
                                 cl_command_queue_properties *old_properties)
{
    API_CALL();
    return lacks(command_queue, OBJECT_QUEUE, "changing a queue's properties is");
}

cl_int clSetDefaultDeviceCommandQueue(cl_context context, cl_device_id device,
                                      cl_command_queue command_queue)
{
    API_CALL();
    return lacks(context, OBJECT_CONTEXT, "queues on the device are");
}

cl_int clEnqueueNativeKernel(cl_command_queue command_queue, void(CL_CALLBACK *user_func)(void *),
                             void *args, size_t cb_args, cl_uint num_mem_objects,
                             const cl_mem *mem_list, const void **args_mem_loc,
                             cl_uint num_events_in_wait_list, const cl_event *event_wait_list,
                             cl_event *event)
{
    API_CALL();
    return lacks(command_queue, OBJECT_QUEUE, "native kernels are");
}

cl_int clSetProgramReleaseCallback(cl_program program,
                                   void(CL_CALLBACK *pfn_notify)(cl_program, void *),
                                   void *user_data)
{
    API_CALL();
    return lacks(program, OBJECT_PROGRAM, "program-scope destructors are");
}

cl_mem clCreatePipe(cl_context context, cl_mem_flags flags, cl_uint pipe_packet_size,
                    cl_uint pipe_max_packets, const cl_pipe_properties *properties,
                    cl_int *errcode_ret)
{
    API_CALL();
    set_status(errcode_ret, lacks(context, OBJECT_CONTEXT, "pipes are"));
    return NULL;
}

cl_int clGetPipeInfo(cl_mem pipe, cl_pipe_info param_name, size_t param_value_size,
                     void *param_value, size_t *param_value_size_ret)
{
    API_CALL();
    return FAIL(CL_INVALID_MEM_OBJECT, "the memory object is not a pipe");
}

/* Calls that share objects with OpenGL or EGL differ only in where their error goes. */
static cl_int no_sharing(void)
{
    API_CALL();
    return FAIL(CL_INVALID_OPERATION, "sharing with OpenGL and EGL is not supported");
}

#define NO_SHARED_OBJECT(name, ...)                                    \
    static void *name(cl_context context, __VA_ARGS__, cl_int *status) \
    {                                                                  \
        set_status(status, no_sharing());                              \
        return NULL;                                                   \
    }
NO_SHARED_OBJECT(no_sync, void *sync)
NO_SHARED_OBJECT(no_egl_sync, void *sync, void *display)
NO_SHARED_OBJECT(no_buffer, cl_mem_flags flags, cl_GLuint name)
NO_SHARED_OBJECT(no_texture, cl_mem_flags flags, cl_GLenum target, cl_GLint level, cl_GLuint name)
NO_SHARED_OBJECT(no_egl_image, void *display, void *image, cl_mem_flags flags, const void *list)

#define ENTRY(name) .name = name
#define STAND_IN(name, function) .name = (void *)function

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
    STAND_IN(clCreateSubDevicesEXT, clCreateSubDevices),
    STAND_IN(clCreateFromGLBuffer, no_buffer),
    STAND_IN(clCreateFromGLRenderbuffer, no_buffer),
    STAND_IN(clCreateFromGLTexture, no_texture),
    STAND_IN(clCreateFromGLTexture2D, no_texture),
    STAND_IN(clCreateFromGLTexture3D, no_texture),
    STAND_IN(clCreateEventFromGLsyncKHR, no_sync),
    STAND_IN(clCreateFromEGLImageKHR, no_egl_image),
    STAND_IN(clCreateEventFromEGLSyncKHR, no_egl_sync),
    STAND_IN(clGetGLObjectInfo, no_sharing),
    STAND_IN(clGetGLTextureInfo, no_sharing),
    STAND_IN(clGetGLContextInfoKHR, no_sharing),
    STAND_IN(clEnqueueAcquireGLObjects, no_sharing),
    STAND_IN(clEnqueueReleaseGLObjects, no_sharing),
    STAND_IN(clEnqueueAcquireEGLObjectsKHR, no_sharing),
    STAND_IN(clEnqueueReleaseEGLObjectsKHR, no_sharing),
};
