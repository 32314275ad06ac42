#pragma once

// What `sum`, `mean`, `norm` and the other reductions mean. They are written once, as array code over an
// Algebra. The interpreter supplies one that computes terms, eagerly, fused or along a dimension, and
// lowering one that emits IR.

#include <functional>
#include <span>

#include "compiler/support/extents.h"
#include "compiler/support/number.h"
#include "compiler/support/primitives.h"

namespace qc::lower {

class Algebra {
 public:
  // A number, or one for each of the items that are reduced. `id` is the algebra's own.
  struct Value {
    int id;
    Type type;
  };

  virtual ~Algebra() = default;

  virtual Value number(const Number& number) = 0;
  virtual Value apply(Fn fn, std::span<const Value> operands) = 0;
  // Combines the items by Add, Mul, Min, Max, And or Or. Integers to add or multiply are int64, and floats
  // are multiplied in order. A float result may be wider than its items.
  virtual Value fold(Fn fn, Value items) = 0;
  // Of the items. If it is a double, what is divided by it is too.
  virtual Value count() = 0;
  virtual int64_t most_items() const = 0;
  // Whether it is known that no item is negative.
  virtual bool is_never_negative(Value /*items*/) { return false; }
  // Whether a fold by Add of floats overflows only if its result does.
  virtual bool adds_without_limits() const { return false; }
  // Whether a fold by Mul of floats has no limit on the exponent along the way.
  virtual bool multiplies_without_limits() const { return false; }
  // `usual` where `holds`, and else what `rare` gives, which is computed only if need be. They have one type.
  virtual Value unless(Value holds, Value usual, const std::function<Value()>& rare) = 0;
};

// For Min and Max there is at least one item.
Algebra::Value reduce(Algebra& algebra, Reduction reduction, Algebra::Value items, Type scalar);
Type reduction_type(Reduction reduction, Type element, Type scalar);

// What a fold starts from. It leaves every item of `type` as it is.
Number fold_start(Fn fn, Type type);

// The `norm` of such an array is its largest singular value, and no reduction.
inline bool has_spectral_norm(const Extents& extents) {
  return extents.rank() == 2 && !extents.is_vector() && extents.shape.count() != 0;
}

}  // namespace qc::lower
