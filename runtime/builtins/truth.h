#pragma once

#include <cstring>

#include "runtime/core/array.h"

namespace qc {

// Whether some element is nonzero, or with `truth` false, whether one is 0.
inline bool has_element(Array& array, bool truth) {
  if (array.type() == Type::Bool) return array.count() > 0 && std::memchr(array.read(), truth, array.bytes());
  for (int64_t i = 0; i < array.count(); ++i) {
    if (array.get(i).is_true() == truth) return true;
  }
  return false;
}

}  // namespace qc
