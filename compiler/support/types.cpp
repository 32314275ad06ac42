#include "compiler/support/types.h"

#include <algorithm>

#include "compiler/support/error.h"

namespace qc {
namespace {

std::string bracketed(std::span<const int64_t> items) {
  std::string text;
  for (int64_t item : items) text += (text.empty() ? "" : ",") + std::to_string(item);
  return "[" + text + "]";
}

int64_t periodize(int64_t index, int64_t period) {
  const int64_t rest = index % period;
  return rest < 0 ? rest + period : rest;
}

}  // namespace

Type common_type(Type a, Type b) {
  const Type real = std::max({real_type(a), real_type(b), Type::I32});
  return is_complex(a) || is_complex(b) ? complex_type(real) : real;
}

std::string_view type_name(Type type, Type scalar) {
  if (type == scalar) return "scalar";
  if (type == complex_type(scalar)) return "cscalar";
  constexpr std::array names{"int",   "int8",   "uint8",  "int16",  "uint16",  "int",    "uint32",
                             "int64", "uint64", "single", "double", "csingle", "cdouble"};
  return names[static_cast<int>(type)];
}

std::string_view boundary_name(Boundary mode) {
  constexpr std::array names{"default",  "safe",    "mirror",  "symmetric",
                             "circular", "clamped", "checked", "unchecked"};
  return names[static_cast<int>(mode)];
}

std::string_view interpolation_name(Interpolation interpolation) {
  constexpr std::array names{"none", "linear", "cubic"};
  return names[static_cast<int>(interpolation)];
}

int64_t wrap_index(Boundary mode, int64_t index, int64_t extent) {
  if (mode == Boundary::Circular) return periodize(index, extent);
  if (mode == Boundary::Clamped || extent == 1) return std::clamp<int64_t>(index, 0, extent - 1);
  const int64_t repeated_ends = mode == Boundary::Symmetric ? 1 : 0;
  const int64_t period = 2 * (extent - 1 + repeated_ends);
  const int64_t phase = periodize(index, period);
  return phase < extent ? phase : period - repeated_ends - phase;
}

Shape::Shape(std::span<const int64_t> list) : rank(static_cast<int>(list.size())) {
  if (rank > max_rank) fail("an array has at most {} dimensions, not {}", max_rank, list.size());
  std::copy(list.begin(), list.end(), extents.begin());
}

std::string Shape::text() const { return bracketed(std::span(extents).first(rank)); }

std::string out_of_bounds_message(std::string_view variable, std::span<const int64_t> index,
                                  const Shape& shape) {
  return fmt::format("index {} is outside {}, whose size is {}", bracketed(index),
                     variable.empty() ? "the array" : fmt::format("`{}`", variable), shape.text());
}

}  // namespace qc
