#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace qc {

// The type of a number or an array element. Bool is what comparisons give; users see it as an int.
enum class Type : uint8_t { Bool, I8, U8, I16, U16, I32, U32, I64, U64, F32, F64, C32, C64 };

constexpr bool is_integer(Type type) { return type <= Type::U64; }
constexpr bool is_float(Type type) { return type == Type::F32 || type == Type::F64; }
constexpr bool is_complex(Type type) { return type >= Type::C32; }
constexpr bool is_unsigned(Type type) {
  return type == Type::Bool || type == Type::U8 || type == Type::U16 || type == Type::U32 ||
         type == Type::U64;
}
constexpr int byte_size(Type type) {
  constexpr std::array sizes{1, 1, 1, 2, 2, 4, 4, 8, 8, 4, 8, 8, 16};
  return sizes[static_cast<int>(type)];
}
constexpr Type real_type(Type type) {
  return type == Type::C32 ? Type::F32 : type == Type::C64 ? Type::F64 : type;
}
constexpr Type complex_type(Type type) { return real_type(type) == Type::F64 ? Type::C64 : Type::C32; }

// The type in which arithmetic on both is done. Types narrower than int give int.
Type common_type(Type a, Type b);

// The language's name for `type` when `scalar` is the given float type.
std::string_view type_name(Type type, Type scalar = Type::F32);

// Default is 'checked in host code and 'safe in kernels.
enum class Boundary : uint8_t { Default, Safe, Mirror, Symmetric, Circular, Clamped, Checked, Unchecked };

constexpr bool wraps(Boundary mode) { return mode >= Boundary::Mirror && mode <= Boundary::Clamped; }
std::string_view boundary_name(Boundary mode);

// The element that `index` names under a wrapping mode. `extent` is positive.
int64_t wrap_index(Boundary mode, int64_t index, int64_t extent);

// How an array is read between its elements.
enum class Interpolation : uint8_t { None, Linear, Cubic };

std::string_view interpolation_name(Interpolation interpolation);

constexpr int max_rank = 6;

// The extents of an array or a grid. Those past the rank are 1.
struct Shape {
  int rank = 0;
  std::array<int64_t, max_rank> extents{1, 1, 1, 1, 1, 1};

  Shape() = default;
  Shape(std::initializer_list<int64_t> list) : Shape(std::span(list.begin(), list.size())) {}
  explicit Shape(std::span<const int64_t> list);

  int64_t operator[](int dimension) const { return dimension < max_rank ? extents[dimension] : 1; }
  int64_t count() const { return count_from(0); }
  // The product of the extents from this dimension on.
  int64_t count_from(int dimension) const {
    int64_t product = 1;
    for (int d = dimension; d < max_rank; ++d) product *= extents[d];
    return product;
  }
  // Steps to the next position of the first `dimensions`, in row-major order. False after the last one.
  bool advance(std::array<int64_t, max_rank>& position, int dimensions) const {
    for (int d = dimensions - 1; d >= 0; --d) {
      if (++position[d] < extents[d]) return true;
      position[d] = 0;
    }
    return false;
  }
  bool operator==(const Shape&) const = default;
  std::string text() const;  // "[2,3]"
};

// "index [4,0] is outside `x`, whose size is [4,7]": one wording for host code and every device.
std::string out_of_bounds_message(std::string_view variable, std::span<const int64_t> index,
                                  const Shape& shape);

}  // namespace qc
