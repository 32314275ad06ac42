/* An NVRTC of version MAJOR.0 for ARCHITECTURES, whose machine code names it and its target. */
#include <string.h>

#include "mock.h"

enum { SIZE = 64 };
static const int architectures[] = {ARCHITECTURES};

int nvrtcVersion(int* major, int* minor) { return *major = MAJOR, *minor = 0, 0; }
int nvrtcGetNumSupportedArchs(int* count) { return *count = sizeof architectures / sizeof(int), 0; }
int nvrtcGetSupportedArchs(int* list) { return memcpy(list, architectures, sizeof architectures), 0; }

int nvrtcCreateProgram(char** program) { return *program = calloc(SIZE, 1), 0; }
int nvrtcDestroyProgram(char** program) { return free(*program), 0; }
int nvrtcCompileProgram(char* program, int count, const char** options) {
  snprintf(program, SIZE, "%s by NVRTC %d", count > 0 ? strchr(options[0], '=') + 1 : "", MAJOR);
  return (int)setting("MOCK_COMPILE", 0);
}
int nvrtcGetCUBINSize(const char* program, size_t* size) { return *size = strlen(program) + 1, 0; }
int nvrtcGetCUBIN(const char* program, char* cubin) { return strcpy(cubin, program), 0; }
int nvrtcGetProgramLogSize(const char* program, size_t* size) { return *size = 0, program == NULL; }
