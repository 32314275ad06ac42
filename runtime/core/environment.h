#pragma once

#include <cstdlib>
#include <string_view>

namespace qc {

// Empty if the variable is not set.
inline std::string_view environment(const char* variable) {
  const char* value = std::getenv(variable);
  return value ? value : "";
}

}  // namespace qc
