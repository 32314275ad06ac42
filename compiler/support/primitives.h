#pragma once

// The one table of the library functions that the compiler knows by name. The interpreter, lowering, array
// fusion and static inference all look a call up here, and take its meaning from the place that its kind
// names. Any other function is written in stdlib/ and inlined, or runs on the host only.

#include <span>
#include <string_view>
#include <variant>

#include "compiler/support/elementwise.h"
#include "compiler/support/types.h"

namespace qc {

// Of all elements, or with a second argument along that dimension. See compiler/lower/reductions.h.
enum class Reduction : uint8_t { Sum, Prod, Mean, Var, Std, Norm, Min, Max, Any, All };

// Makes an array of the sizes in its arguments.
struct Maker {
  enum class Fill : uint8_t { Zeros, Ones, Unwritten, Uniform, Normal };
  enum class Elements : uint8_t { Scalar, Complex, Int };
  Fill fill = Fill::Zeros;
  int rank = 0;  // 0 where the sizes decide.
  Elements elements = Elements::Scalar;
  bool is_shared = false;

  Type type(Type scalar) const {
    return elements == Elements::Int       ? Type::I32
           : elements == Elements::Complex ? complex_type(scalar)
                                           : scalar;
  }
};

// Measures, rearranges or reports: runtime/builtins does it to values, and compiler/lower to symbols.
enum class Intrinsic : uint8_t {
  // clang-format off
  Size, Numel, Ndims, IsEmpty, IsScalar, Copy, Reshape, Transpose, Sort, Median, ArgMin, ArgMax, Dotprod,
  Print, Error, Assert,
  // clang-format on
};

struct Primitive {
  std::string_view name;
  int min_arguments;
  int max_arguments;
  std::variant<Fn, Reduction, Maker, Intrinsic> meaning;

  template <class Kind>
  const Kind* as() const {
    return std::get_if<Kind>(&meaning);
  }
};

std::span<const Primitive> primitives();
// A name may have several rows: `min` is a reduction of one argument, and elementwise with two.
std::span<const Primitive> primitives_named(std::string_view name);
const Primitive* find_primitive(std::span<const Primitive> named, size_t argument_count);
inline const Primitive* find_primitive(std::string_view name, size_t argument_count) {
  return find_primitive(primitives_named(name), argument_count);
}

}  // namespace qc
