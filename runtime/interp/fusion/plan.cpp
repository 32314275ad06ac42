#include "runtime/interp/fusion/plan.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "compiler/support/thresholds.h"

namespace qc::interp {
namespace {

// Extents and strides up to this, those of colour channels, are compiled in.
constexpr int64_t small = 4;

bool has_layout(const Term& term) {
  return term.kind == Term::Kind::Elements || term.kind == Term::Kind::Range;
}

// Powers such as x^2 and x^0.5 are far cheaper when the compiler sees the exponent.
bool is_simple_exponent(const Term& term) {
  if (term.kind != Term::Kind::Constant || is_complex(term.type)) return false;
  const double halves = 2 * term.number.as_double();
  return halves == std::floor(halves) && std::abs(halves) <= 4 * small;
}

class Planner {
 public:
  Planner(const Term& term, const Shape& shape, Array* target, const Layout* layout) {
    std::vector<const Layout*> layouts;
    int64_t largest = shape.count();
    const auto note = [&](const Array* array, const Layout& its_layout) {
      layouts.push_back(&its_layout);
      if (array) largest = std::max(largest, array->count() * (is_complex(array->type()) ? 2 : 1));
    };
    if (target) note(target, *layout);
    term.walk([&](const Term& part) {
      if (part.array || has_layout(part)) note(part.array.get(), part.layout);
    });
    plan.recipe.wide = largest >= threshold::wide_count();
    choose_grid(shape, layouts);
    add_step(term, false);
    if (target) plan.recipe.target = address(target, *layout);
  }

  Plan plan;

 private:
  // Neighbouring dimensions become one where every operand steps through them evenly.
  void choose_grid(const Shape& shape, const std::vector<const Layout*>& layouts) {
    std::vector<int64_t> extents;
    for (int d = 0; d < shape.rank; ++d) {
      if (shape[d] == 1) continue;
      const auto continues = [&](const Layout* layout) {
        const Layout::Axis& outer = layout->axes[dimensions_.back()];
        const Layout::Axis& inner = layout->axes[d];
        return !outer.table && !inner.table && outer.stride == inner.stride * shape[d];
      };
      if (!extents.empty() && extents.back() * shape[d] < threshold::wide_count() &&
          std::ranges::all_of(layouts, continues)) {
        extents.back() *= shape[d];
        dimensions_.back() = d;
      } else {
        extents.push_back(shape[d]);
        dimensions_.push_back(d);
      }
    }
    for (int64_t extent : extents) {
      plan.recipe.grid.push_back(extent <= small ? Quantity{.bits = extent}
                                                 : param(Number::of_integer(extent)));
    }
  }

  Quantity param(const Number& value) {
    plan.params.push_back(value);
    plan.recipe.params.push_back(value.type);
    return {.param = static_cast<int>(plan.params.size()) - 1};
  }

  Quantity offset_param(int64_t value) {
    return param(Number::of_integer(value, plan.recipe.wide ? Type::I64 : Type::I32));
  }

  int buffer(Array* array) {
    const auto found = std::ranges::find(plan.buffers, array);
    if (found != plan.buffers.end()) return static_cast<int>(found - plan.buffers.begin());
    plan.buffers.push_back(array);
    plan.recipe.buffers.push_back({array->type(), offset_param(array->count())});
    return static_cast<int>(plan.buffers.size()) - 1;
  }

  Address address(Array* array, const Layout& layout) {
    Address result{.buffer = array ? buffer(array) : -1, .may_be_outside = !layout.is_regular()};
    for (size_t g = 0; g < dimensions_.size(); ++g) {
      const Layout::Axis& axis = layout.axes[dimensions_[g]];
      if (axis.table) result.tables[g] = buffer(axis.table.get());
      const auto [known, is_new] = strides_.try_emplace(axis.stride, Quantity{.bits = axis.stride});
      if (is_new && std::abs(axis.stride) > small) known->second = offset_param(axis.stride);
      result.strides[g] = known->second;
    }
    if (result.may_be_outside) {
      result.base = param(Number::of_integer(layout.base, Type::I64));
    } else if (layout.base != 0 || (array && layout.shape.count() != array->count())) {
      result.base = offset_param(layout.base);
    }
    return result;
  }

  int add_step(const Term& term, bool is_exponent) {
    if (term.kind == Term::Kind::Elements) {
      for (const auto& [seen, step] : loads_) {
        if (*seen == term) return step;
      }
    }
    Step step{term.kind, term.type, term.fn};
    for (const Term& operand : term.operands) {
      step.operands.push_back(add_step(operand, term.fn == Fn::Pow && !step.operands.empty()));
    }
    if (is_exponent && is_simple_exponent(term)) {
      step.first.bits = term.number.integer;
    } else if (term.kind == Term::Kind::Constant) {
      step.first = param(Number::of_integer(term.number.integer, ir::register_type(term.type)));
      if (is_complex(term.type)) step.second = param(Number::of_real(term.number.imag, real_type(term.type)));
    } else if (term.kind == Term::Kind::Range) {
      step.first = param(term.number);
      step.second = param(term.step);
    }
    if (term.kind == Term::Kind::Lookup) step.address.buffer = buffer(term.array.get());
    if (has_layout(term)) step.address = address(term.array.get(), term.layout);
    plan.recipe.steps.push_back(std::move(step));
    const int number = static_cast<int>(plan.recipe.steps.size()) - 1;
    if (term.kind == Term::Kind::Elements) loads_.emplace_back(&term, number);
    return number;
  }

  std::vector<int> dimensions_;  // For each of the grid's, the innermost of the term's that it covers.
  std::map<int64_t, Quantity> strides_;
  std::vector<std::pair<const Term*, int>> loads_;
};

}  // namespace

Plan plan_store(Array& target, const Layout& layout, const Term& term) {
  return Planner(term, layout.shape, &target, &layout).plan;
}

Plan plan_reduction(ir::Op combine, const Term& term) {
  Plan plan = Planner(term, term.shape(), nullptr, nullptr).plan;
  plan.recipe.combine = combine;
  return plan;
}

}  // namespace qc::interp
