#pragma once

#include "compiler/ir/ir.h"

namespace qc::ir {

// constant + sum of coefficient * value, in an integer type.
//
// of() and add() wrap as the type does. Wrapping arithmetic is a ring, so they lose nothing, but the form
// tells nothing of order. The forms of analysis/bounds.h and of combine() hold without wrapping.
struct Affine {
  struct Term {
    Value value;
    int64_t coefficient;
    bool operator==(const Term&) const = default;
    std::strong_ordering operator<=>(const Term& other) const {
      return value.id != other.value.id ? value.id <=> other.value.id : coefficient <=> other.coefficient;
    }
  };

  Type type = Type::I32;
  int64_t constant = 0;
  std::vector<Term> terms;  // Ordered by id; no coefficient is 0.

  // Looks through Add, Sub, Neg and Mul by a constant.
  static Affine of(const Kernel& kernel, Value value);
  static Affine of_constant(int64_t constant) { return {Type::I64, constant}; }
  static Affine of_unknown(Value value) { return {Type::I64, 0, {{value, 1}}}; }

  void add(const Affine& other, int64_t factor = 1);
  void add(Value value, int64_t coefficient);
  int64_t coefficient(Value value) const;
  bool is_constant() const { return terms.empty(); }
  bool operator==(const Affine&) const = default;
};

// a * x + b * y + constant without wrapping, or nothing if its numbers grow too large.
std::optional<Affine> combine(int64_t a, const Affine& x, int64_t b, const Affine& y, int64_t constant = 0);

// `a` less `b`, as their type wraps.
Affine difference(const Kernel& kernel, Value a, Value b);

}  // namespace qc::ir
