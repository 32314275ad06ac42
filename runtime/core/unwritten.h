// Under --check, `uninit` and `shared` fill their elements with a signalling NaN that no arithmetic gives. So
// whatever writes an element also marks it as written, and a copy or slice inherits the marks.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

#include "compiler/support/types.h"

namespace qc {

// Such a NaN as a double, and in its first four bytes as a float.
constexpr uint64_t unwritten_bits = 0xFFF5'A5C3'FF95'A5C3;

inline void mark_unwritten(Type type, std::span<std::byte> elements) {
  if (is_integer(type)) return;
  const size_t step = byte_size(real_type(type));
  for (size_t i = 0; i < elements.size(); i += step) std::memcpy(&elements[i], &unwritten_bits, step);
}

inline bool is_unwritten(Type type, const std::byte* element) {
  if (is_integer(type)) return false;
  return real_type(type) == Type::F32 ? std::memcmp(element, &unwritten_bits, sizeof(float)) == 0
                                      : std::memcmp(element, &unwritten_bits, sizeof(double)) == 0;
}

}  // namespace qc
