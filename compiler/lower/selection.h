// The elements that the indices in a pair of brackets name. indexing.cpp finds them, and slices.cpp reads and
// writes them.
#pragma once

#include <algorithm>

#include "compiler/lower/arrays.h"
#include "compiler/support/indices.h"

namespace qc::lower {

// One index.
struct Subscript {
  IndexForm form;
  std::function<ir::Value(ir::Value k)> item;
  ir::Value count = ir::integer(1);
  std::optional<Run> run = {};
  Symbol list = {};  // Of an IndexForm::Kind::Array.

  bool has_fractions = false;  // Its items are floats, at which the array is interpolated.

  static Subscript of(ir::Value number) {
    const bool is_fraction = is_float(number.type);
    return {.item = [number](ir::Value) { return number; },
            .run = is_fraction ? std::nullopt : std::optional(Run{number}),
            .has_fractions = is_fraction};
  }
  bool is_number() const { return form.kind == IndexForm::Kind::Number; }
};

struct Selection {
  ir::Values extents;
  std::function<ir::Values(const ir::Values& coordinates)> indices;
  std::vector<Subscript> subscripts = {};  // One for each index; none if it is the whole array.
  std::vector<Run> runs = {};              // The same, if all are evenly spaced.
  std::vector<Footprint> reads = {};       // Of the lists of indices.
  Symbol mask = {};                        // If defined, only the elements where it is true are selected.

  bool has_fractions() const { return std::ranges::any_of(subscripts, &Subscript::has_fractions); }
  // Whether an element may be selected twice.
  bool may_repeat(Boundary mode) const { return !subscripts.empty() && (runs.empty() || wraps(mode)); }
};

}  // namespace qc::lower
