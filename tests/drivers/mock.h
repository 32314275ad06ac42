/* What the mock drivers share: the environment steers them, and they write down what they are asked. */
#pragma once

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static inline long setting(const char* variable, long otherwise) {
  const char* text = getenv(variable);
  return text ? strtol(text, NULL, 0) : otherwise;
}

static inline void note(const char* format, ...) {
  FILE* log = fopen(getenv("MOCK_LOG"), "a");
  va_list values;
  va_start(values, format);
  vfprintf(log, format, values);
  va_end(values);
  fclose(log);
}
