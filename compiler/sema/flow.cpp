#include "compiler/sema/flow.h"

#include <array>

namespace qc::sema {
namespace {

// What a declaration says about indexing.
struct Mode {
  Boundary boundary = Boundary::Default;
  Interpolation interpolation = Interpolation::None;
  bool operator==(const Mode&) const = default;
};

Mode mode_of(const Variable& variable) {
  return variable.declared ? Mode{variable.declared->mode, variable.declared->interpolation} : Mode{};
}

const ast::TypeSpec* any_type_with(Mode mode, bool is_const) {
  constexpr int boundaries = static_cast<int>(Boundary::Unchecked) + 1;
  constexpr int mode_count = boundaries * (static_cast<int>(Interpolation::Cubic) + 1);
  static const auto types = [] {
    std::array<ast::TypeSpec, 2 * mode_count> all;
    for (int i = 0; i < 2 * mode_count; ++i) {
      all[i] = {.mode = static_cast<Boundary>(i / 2 % boundaries),
                .interpolation = static_cast<Interpolation>(i / 2 / boundaries),
                .is_const = i % 2 == 1};
    }
    return all;
  }();
  const int number = static_cast<int>(mode.interpolation) * boundaries + static_cast<int>(mode.boundary);
  return &types[2 * number + is_const];
}

// What both declarations say.
const ast::TypeSpec* common_declaration(const Variable& a, const Variable& b) {
  if (a.declared == b.declared) return a.declared;
  bool both = a.declared && b.declared;
  if (both && a.declared->text == b.declared->text && a.declared->is_const == b.declared->is_const)
    return a.declared;
  bool is_const = (a.declared && a.declared->is_const) || (b.declared && b.declared->is_const);
  return mode_of(a) == Mode{} && !is_const ? nullptr : any_type_with(mode_of(a), is_const);
}

}  // namespace

Variable merge(const Variable& a, const Variable& b) {
  Variable merged = b.may_be_set && (!a.may_be_set || mode_of(a) == Mode{}) ? b : a;
  merged.is_set = a.is_set && b.is_set;
  if (!a.may_be_set || !b.may_be_set) return merged;
  const Variable& other = mode_of(a) == Mode{} ? a : b;
  if (mode_of(a) != mode_of(b))
    merged.disputed_at = other.declared_at;
  else if (!merged.disputed_at)
    merged.disputed_at = other.disputed_at;
  merged.declared = common_declaration(merged, other);
  return merged;
}

void Flow::merge_with(Flow other) {
  if (other.is_unreachable) return;
  if (is_unreachable) {
    *this = std::move(other);
    return;
  }
  for (const size_t index : unshared_indices(variables, other.variables)) {
    const int slot = static_cast<int>(index);
    (*this)[slot] = merge(at(slot), other.at(slot));
  }
}

}  // namespace qc::sema
