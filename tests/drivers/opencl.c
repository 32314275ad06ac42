/* Preloaded, it passes PoCL off as a GPU, with the flaws that the environment names. */
#define _GNU_SOURCE
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>
#include <string.h>

#include "mock.h"

#define REAL(function) ((__typeof__(&function))dlsym(dlopen("libOpenCL.so.1", RTLD_LAZY), #function))

static cl_int answer(const void* value, size_t size, void* target, size_t* target_size) {
  if (target) memcpy(target, value, size);
  if (target_size) *target_size = size;
  return CL_SUCCESS;
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info name, size_t size, void* target, size_t* written) {
  const char* const version = getenv("MOCK_VERSION");
  if (name == CL_DEVICE_VERSION && version) return answer(version, strlen(version) + 1, target, written);
  const cl_long number = name == CL_DEVICE_TYPE                  ? CL_DEVICE_TYPE_GPU
                         : name == CL_DEVICE_DOUBLE_FP_CONFIG    ? setting("MOCK_DOUBLES", -1)
                         : name == CL_DEVICE_AVAILABLE           ? setting("MOCK_AVAILABLE", -1)
                         : name == CL_DEVICE_COMPILER_AVAILABLE  ? setting("MOCK_COMPILER", -1)
                         : name == CL_DEVICE_MAX_WORK_GROUP_SIZE ? setting("MOCK_DEVICE_THREADS", -1)
                         : name == CL_DEVICE_MAX_MEM_ALLOC_SIZE  ? setting("MOCK_ALLOCATION", -1)
                                                                 : -1;
  if (number >= 0) return answer(&number, size, target, written);
  return REAL(clGetDeviceInfo)(device, name, size, target, written);
}

cl_context clCreateContext(const cl_context_properties* properties, cl_uint count,
                           const cl_device_id* devices,
                           void (*notify)(const char*, const void*, size_t, void*), void* data,
                           cl_int* status) {
  note("clCreateContext\n");
  if (setting("MOCK_CONTEXT", 0)) return *status = (cl_int)setting("MOCK_CONTEXT", 0), NULL;
  return REAL(clCreateContext)(properties, count, devices, notify, data, status);
}

cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id* devices, const char* options,
                      void (*notify)(cl_program, void*), void* data) {
  if (setting("MOCK_BUILD", 0)) return (cl_int)setting("MOCK_BUILD", 0);
  static _Thread_local char source[1 << 16];
  clGetProgramInfo(program, CL_PROGRAM_SOURCE, sizeof source, source, NULL);
  if (!setting("MOCK_DOUBLES", 1) && strstr(source, "double")) return CL_BUILD_PROGRAM_FAILURE;
  return REAL(clBuildProgram)(program, count, devices, options, notify, data);
}

/* MOCK_FINISH fails the first wait only. */
cl_int clFinish(cl_command_queue queue) {
  static int waits;
  REAL(clFinish)(queue);
  return waits++ == 0 ? (cl_int)setting("MOCK_FINISH", 0) : CL_SUCCESS;
}

cl_int clGetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id device, cl_kernel_work_group_info name,
                                size_t size, void* target, size_t* written) {
  const size_t most = setting("MOCK_KERNEL_THREADS", 0);
  if (name == CL_KERNEL_WORK_GROUP_SIZE && most) return answer(&most, size, target, written);
  return REAL(clGetKernelWorkGroupInfo)(kernel, device, name, size, target, written);
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint rank, const size_t* offset,
                              const size_t* total, const size_t* threads, cl_uint count,
                              const cl_event* after, cl_event* event) {
  note("launch of %zu threads\n", *threads);
  if ((long)*threads > setting("MOCK_KERNEL_THREADS", 1 << 20)) return CL_INVALID_WORK_GROUP_SIZE;
  return REAL(clEnqueueNDRangeKernel)(queue, kernel, rank, offset, total, threads, count, after, event);
}
