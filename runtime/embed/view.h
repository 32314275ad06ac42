#pragma once

#include <array>
#include <cstddef>

#include "compiler/support/types.h"

namespace qc::embed {

// Elements in the memory of an embedding program, in any layout.
struct View {
  static constexpr int on_host = -1;

  Type type = Type::F32;
  Shape shape;
  std::array<int64_t, max_rank> strides{};  // In bytes.
  std::byte* data = nullptr;
  int cuda_device = on_host;
  bool is_read_only = false;
  void* cuda_stream = nullptr;  // Its work comes first. That of the default stream always does.

  static View dense(Type type, const Shape& shape, std::byte* data);

  // Row-major, without gaps and aligned, as an Array is.
  bool is_dense() const;
  // The bytes from the lowest element to the highest.
  std::span<std::byte> span() const;
  bool has_same_elements(const View& other) const;
};

// Both are on the host, and have one type and shape.
void copy_elements(const View& from, const View& to);

// Whether the spans meet: a quick test, which interleaved views pass.
bool may_overlap(const View& a, const View& b);
// Exact tests, which take time in proportion to the spans.
bool overlap(const View& a, const View& b);
bool overlaps_itself(const View& view);

}  // namespace qc::embed
