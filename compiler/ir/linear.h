#pragma once

#include "compiler/ir/ir.h"

namespace qc::ir {

// constant + sum of coefficient * value, in an integer type. Wrapping arithmetic is a ring, so this is exact.
struct Linear {
  struct Term {
    Value value;
    int64_t coefficient;
    bool operator==(const Term&) const = default;
  };

  Type type = Type::I32;
  int64_t constant = 0;
  std::vector<Term> terms;  // Ordered by id; no coefficient is 0.

  // Looks through Add, Sub, Neg and Mul by a constant.
  static Linear of(const Kernel& kernel, Value value);

  void add(const Linear& other, int64_t factor = 1);
  void add(Value value, int64_t coefficient);
  int64_t coefficient(Value value) const;
  bool operator==(const Linear&) const = default;
};

}  // namespace qc::ir
