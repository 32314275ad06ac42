#include "runtime/embed/view.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <vector>

namespace qc::embed {
namespace {

// Visits the elements of two views of one shape together.
template <class Visit>
void for_each_pair(const View& a, const View& b, const Visit& visit, int d, std::byte* in_a,
                   std::byte* in_b) {
  const int64_t extent = a.shape[d];
  const int64_t step_a = a.strides[d];
  const int64_t step_b = b.strides[d];
  if (d + 1 == a.shape.rank) {
    for (int64_t i = 0; i < extent; ++i) visit(in_a + i * step_a, in_b + i * step_b);
  } else {
    for (int64_t i = 0; i < extent; ++i)
      for_each_pair(a, b, visit, d + 1, in_a + i * step_a, in_b + i * step_b);
  }
}

template <size_t size>
void copy_sized(const View& from, const View& to) {
  const auto copy = [](const std::byte* source, std::byte* target) { std::memcpy(target, source, size); };
  for_each_pair(from, to, copy, 0, from.data, to.data);
}

// A flag for each byte of a span.
class Marks {
 public:
  explicit Marks(std::span<std::byte> span) : start_(span.data()), marks_(span.size()) {}

  // Whether any byte of the view was marked already. With `adds`, marks each as it goes.
  bool meet(const View& view, bool adds) {
    bool met = false;
    const auto visit = [&](std::byte* element, std::byte*) {
      const int64_t first = element - start_;
      const int64_t end = std::min(first + byte_size(view.type), std::ssize(marks_));
      for (int64_t at = std::max<int64_t>(first, 0); at < end; ++at) {
        met = met || marks_[at];
        if (adds) marks_[at] = true;
      }
    };
    for_each_pair(view, view, visit, 0, view.data, view.data);
    return met;
  }

 private:
  std::byte* start_;
  std::vector<bool> marks_;
};

// Whether each stride steps over all that the smaller ones reach.
bool is_nested(const View& view) {
  std::array<std::pair<int64_t, int64_t>, max_rank> dimensions;
  for (int d = 0; d < max_rank; ++d) dimensions[d] = {std::abs(view.strides[d]), view.shape[d]};
  std::ranges::sort(dimensions);
  int64_t reach = byte_size(view.type);
  for (const auto& [stride, extent] : dimensions) {
    if (extent > 1 && stride < reach) return false;
    reach += stride * (extent - 1);
  }
  return true;
}

}  // namespace

View View::dense(Type type, const Shape& shape, std::byte* data) {
  View view{type, shape, {}, data};
  uint64_t stride = byte_size(type);  // Unsigned, as the shape may be yet to be refused.
  for (int d = shape.rank - 1; d >= 0; --d) {
    view.strides[d] = static_cast<int64_t>(stride);
    stride *= shape[d];
  }
  return view;
}

bool View::is_dense() const {
  return reinterpret_cast<uintptr_t>(data) % byte_size(real_type(type)) == 0 &&
         has_same_elements(dense(type, shape, data));
}

std::span<std::byte> View::span() const {
  if (shape.count() == 0) return {};
  std::byte* low = data;
  std::byte* high = data + byte_size(type);
  for (int d = 0; d < shape.rank; ++d) (strides[d] < 0 ? low : high) += strides[d] * (shape[d] - 1);
  return {low, high};
}

bool View::has_same_elements(const View& other) const {
  for (int d = 0; d < shape.rank; ++d) {
    if (shape[d] > 1 && strides[d] != other.strides[d]) return false;
  }
  return data == other.data && type == other.type && shape == other.shape;
}

void copy_elements(const View& from, const View& to) {
  switch (byte_size(from.type)) {
    case 1: return copy_sized<1>(from, to);
    case 2: return copy_sized<2>(from, to);
    case 4: return copy_sized<4>(from, to);
    case 8: return copy_sized<8>(from, to);
    default: return copy_sized<16>(from, to);
  }
}

bool may_overlap(const View& a, const View& b) {
  const std::span<std::byte> first = a.span();
  const std::span<std::byte> second = b.span();
  return first.data() < second.data() + second.size() && second.data() < first.data() + first.size();
}

bool overlap(const View& a, const View& b) {
  if (!may_overlap(a, b)) return false;
  Marks marks(a.span());
  marks.meet(a, true);
  return marks.meet(b, false);
}

bool overlaps_itself(const View& view) {
  return view.shape.count() > 0 && !is_nested(view) && Marks(view.span()).meet(view, true);
}

}  // namespace qc::embed
