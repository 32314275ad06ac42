/* A libcuda.so.1 whose cards have memory, but refuse every launch. MOCK_BUSY has a bit for each card. */
#include <stdint.h>
#include <string.h>

#include "mock.h"

enum { OUT_OF_MEMORY = 2, BUSY = 46, NO_CONTEXT = 201, OUT_OF_RESOURCES = 701, FIRST_CONTEXT = 0x100 };

static _Thread_local intptr_t current;

static int in_context(int status) { return current >= FIRST_CONTEXT ? status : NO_CONTEXT; }

int cuInit(void) {
  note("cuInit\n");
  return (int)setting("MOCK_INIT", 0);
}
/* A real NVRTC asks for it. */
int cuGetExportTable(void) { return 1; }
int cuDriverGetVersion(int* version) { return *version = (int)setting("MOCK_DRIVER", 13000), 0; }
int cuGetErrorString(int status, const char** text) {
  *text = status == BUSY ? "busy or unavailable" : status == NO_CONTEXT ? "no context" : "mock failure";
  return 0;
}
int cuDeviceGetCount(int* count) { return *count = (int)setting("MOCK_CARDS", 1), 0; }
int cuDeviceGet(int* card, int ordinal) { return *card = ordinal, 0; }
int cuDeviceGetName(char* name) { return strcpy(name, "Mock"), 0; }
int cuDeviceGetAttribute(int* value, int attribute) {
  const int architecture = (int)setting("MOCK_ARCHITECTURE", 90);
  const int values[100] = {
      [1] = 1024,     [8] = 48 << 10, [10] = 32, [16] = 8, [75] = architecture / 10, [76] = architecture % 10,
      [97] = 48 << 10};
  return *value = values[attribute], 0;
}
int cuDeviceTotalMem_v2(size_t* bytes) { return *bytes = (size_t)1 << 30, 0; }

int cuDevicePrimaryCtxRetain(intptr_t* context, int card) {
  *context = FIRST_CONTEXT + card;
  return setting("MOCK_BUSY", 0) >> card & 1 ? BUSY : 0;
}
int cuDevicePrimaryCtxRelease_v2(void) { return 0; }
int cuCtxGetCurrent(intptr_t* context) { return *context = current, 0; }
int cuCtxSetCurrent(intptr_t context) { return current = context, 0; }
int cuStreamSynchronize(void) { return in_context(0); }

int cuMemAlloc_v2(void** memory, size_t bytes) {
  if (setting("MOCK_FULL", 0)) return OUT_OF_MEMORY;
  return *memory = calloc(bytes, 1), in_context(0);
}
int cuMemFree_v2(void* memory) { return free(memory), in_context(0); }
int cuMemAllocHost_v2(void** memory, size_t bytes) { return cuMemAlloc_v2(memory, bytes); }
int cuMemFreeHost(void* memory) { return cuMemFree_v2(memory); }
static int copy(void* to, const void* from, size_t bytes) { return memcpy(to, from, bytes), in_context(0); }
int cuMemcpyHtoD_v2(void* to, const void* from, size_t bytes) { return copy(to, from, bytes); }
int cuMemcpyDtoH_v2(void* to, const void* from, size_t bytes) { return copy(to, from, bytes); }
int cuMemcpyDtoD_v2(void* to, const void* from, size_t bytes) { return copy(to, from, bytes); }

int cuModuleLoadData(void** module, const char* image) {
  note("load %s\n", image);
  return *module = &current, in_context(0);
}
int cuModuleUnload(void) { return in_context(0); }
int cuModuleGetFunction(void** function) { return *function = &current, in_context(0); }
int cuFuncGetAttribute(int* value) { return *value = 0, in_context(0); }
int cuFuncSetAttribute(void) { return in_context(0); }
int cuLaunchKernel(void) {
  note("launch on card %d\n", (int)(current - FIRST_CONTEXT));
  return in_context(OUT_OF_RESOURCES);
}
