// A term taken apart into the recipe of a kernel, which can be compiled and cached, and one launch's values.
#pragma once

#include <compare>
#include <optional>

#include "compiler/ir/ir.h"
#include "runtime/interp/arrays/term.h"

namespace qc::interp {

// A parameter, or the constant `bits` (as Number::integer).
struct Quantity {
  int param = -1;
  int64_t bits = 0;

  auto operator<=>(const Quantity&) const = default;
};

// A Layout over the kernel's grid.
struct Address {
  int buffer = -1;
  Quantity base;
  std::array<Quantity, max_rank> strides;
  std::array<int, max_rank> tables{-1, -1, -1, -1, -1, -1};
  bool may_be_outside = false;

  auto operator<=>(const Address&) const = default;
};

// A node of the term.
struct Step {
  Term::Kind kind;
  Type type;
  Fn fn;
  std::vector<int> operands;  // Earlier steps.
  Quantity first;             // A constant, or its real part; a range's first item.
  Quantity second;            // An imaginary part; a range's step.
  Address address;

  auto operator<=>(const Step&) const = default;
};

struct Recipe {
  struct Buffer {
    Type type;
    Quantity count;

    auto operator<=>(const Buffer&) const = default;
  };

  std::vector<Type> params;
  std::vector<Buffer> buffers;
  std::vector<Quantity> grid;
  std::vector<Step> steps;  // The last is the result, which is stored at `target` or reduced by `combine`.
  Address target;
  std::optional<ir::Op> combine;
  bool wide = false;

  auto operator<=>(const Recipe&) const = default;
};

struct Plan {
  Recipe recipe;
  std::vector<Number> params;
  std::vector<Array*> buffers;
};

// The layout is regular, and neither it nor the term is empty.
Plan plan_store(Array& target, const Layout& layout, const Term& term);
Plan plan_reduction(ir::Op combine, const Term& term);

// A complex reduction has two outputs.
ir::Kernel build_kernel(const Recipe& recipe, Type scalar, Location location);

}  // namespace qc::interp
