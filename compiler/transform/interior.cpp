#include "compiler/transform/interior.h"

#include <algorithm>
#include <utility>

#include "compiler/ir/dependence.h"
#include "compiler/ir/rewriter.h"

namespace qc::transform {
namespace {

using namespace ir;

// A bound that comes from a value's type is of use only if arrays are likely to be that long.
constexpr int64_t most_from_type = 65535;
// A comparison guards an edge if it turns within this distance of one.
constexpr int64_t widest_edge = 64;

struct Span {
  Value low, high;  // I64
};

// Bounds a kernel's integers over a box of positions, and gathers the conditions of the interior.
class Conditions {
 public:
  Conditions(Builder& builder, const Kernel& kernel)
      : b(builder), kernel_(kernel), copier_(kernel, builder), changes_(Dependence::within_launch(kernel)) {
    walk(kernel.body, [&](const Inst& inst) {
      if (is_access(inst.op) && !inst.access.flat && inst.access.mode != Boundary::Unchecked)
        require_inside(inst);
      if (is_comparison(inst.op) && inst.operands[0].type == Type::I32) require_away_from_edge(inst);
    });
  }

  Value all() {
    Value holds = boolean(true);
    for (Affine margin : margins_) {
      const Value least = integer(-std::exchange(margin.constant, 0), Type::I64);
      holds = b.both(holds, b.op(Op::Le, least, b.sum(margin)));
    }
    return holds;
  }

  std::unordered_map<const Inst*, uint8_t> inside;
  std::unordered_map<const Inst*, bool> answers;

 private:
  static Value wide(int64_t value) { return integer(value, Type::I64); }

  // Adopts the tentative margins, unless one of them can never hold.
  bool commit(bool is_bounded) {
    const Values margins = std::exchange(tentative_, {});
    if (!is_bounded ||
        std::ranges::any_of(margins, [&](Value margin) { return b.kernel().range(margin).high < 0; }))
      return false;
    for (const Value& margin : margins) {
      if (b.kernel().range(margin).low >= 0) continue;
      const Affine linear = Affine::of(b.kernel(), margin);
      const auto alike = std::ranges::find(margins_, linear.terms, &Affine::terms);
      if (alike == margins_.end()) {
        margins_.push_back(linear);
      } else {
        alike->constant = std::min(alike->constant, linear.constant);
      }
    }
    return true;
  }

  void require_within(const Span& span, Value least, Value greatest) {
    tentative_.push_back(b.sub(span.low, least));
    tentative_.push_back(b.sub(greatest, span.high));
  }

  void require_inside(const Inst& access) {
    const std::span<const Value> indices = kernel_.indices(access);
    for (size_t d = 0; d < indices.size(); ++d) {
      if (access.access.inside >> d & 1) continue;
      budget_ = 200;
      const std::optional<Span> span = bounds(indices[d]);
      if (span)
        require_within(*span, wide(0),
                       b.add(b.size(kernel_.buffers[access.index].extents[d], Type::I64), -1));
      if (commit(span.has_value())) inside[&access] |= 1 << d;
    }
  }

  // Guards such as pos > 0 or pos < size(x)-2 have one answer in the interior.
  void require_away_from_edge(const Inst& comparison) {
    Affine excess = Affine::of(kernel_, comparison.operands[1]);
    excess.add(Affine::of(kernel_, comparison.operands[0]), -1);
    int64_t toward_position = 0;
    int64_t toward_extent = 0;
    for (const auto& [value, coefficient] : excess.terms) {
      const Inst* quotient = kernel_.definition(value, Op::Div);
      const bool is_column = quotient && quotient->operands[1].is_constant() &&
                             kernel_.range(quotient->operands[1]).within(2, 4);
      const bool is_position = kernel_.definition(is_column ? quotient->operands[0] : value, Op::Position);
      const bool is_extent = kernel_.definition(value, Op::Param) && kernel_.range(value).low > 0;
      int64_t& toward = is_position ? toward_position : toward_extent;
      if ((!is_position && !is_extent) || toward != 0 || std::abs(coefficient) != 1) return;
      toward = coefficient;
    }
    if (toward_position == 0 || toward_position == toward_extent || std::abs(excess.constant) > widest_edge)
      return;
    const bool is_positive = (toward_extent != 0 ? toward_extent : toward_position) > 0;
    budget_ = 200;
    const std::optional<Span> left = exact_bounds(comparison.operands[0]);
    const std::optional<Span> right = exact_bounds(comparison.operands[1]);
    const bool may_be_equal = comparison.op == (is_positive ? Op::Le : Op::Lt);
    if (left && right)
      tentative_.push_back(b.add(is_positive ? b.sub(right->low, left->high) : b.sub(left->low, right->high),
                                 may_be_equal ? 0 : -1));
    if (commit(left && right))
      answers[&comparison] = comparison.op == Op::Ne || (comparison.op != Op::Eq && is_positive);
  }

  Value copy_uniform(Value value) {
    if (!copier_[value]) {
      const Inst& inst = *kernel_.definition(value);
      for (const Value& operand : inst.operands) copy_uniform(operand);
      copier_.emit(inst);
    }
    return copier_[value];
  }

  // Bounds on the value before it wraps. If they lie in an int's range, it did not.
  std::optional<Span> bounds(Value value) {
    if (value.type != Type::I32) return value.type == Type::I64 ? term_bounds(value) : std::nullopt;
    const Affine linear = Affine::of(kernel_, value);
    Span total{wide(linear.constant), wide(linear.constant)};
    for (const auto& [term, coefficient] : linear.terms) {
      const std::optional<Span> span = std::abs(coefficient) < (1 << 24) ? term_bounds(term) : std::nullopt;
      if (!span) return std::nullopt;
      total.low = b.add(total.low, b.mul(coefficient > 0 ? span->low : span->high, coefficient));
      total.high = b.add(total.high, b.mul(coefficient > 0 ? span->high : span->low, coefficient));
    }
    return total;
  }

  std::optional<Span> exact(const std::optional<Span>& span) {
    if (span) require_within(*span, wide(Interval::of(Type::I32).low), wide(Interval::of(Type::I32).high));
    return span;
  }
  std::optional<Span> exact_bounds(Value value) { return exact(bounds(value)); }

  std::optional<Span> term_bounds(Value value) {
    if (--budget_ < 0) return std::nullopt;
    if (!changes_(value)) {
      const Value same = b.convert(copy_uniform(value), Type::I64);
      return exact(Span{same, same});
    }
    const size_t margins = tentative_.size();
    if (const std::optional<Span> span = bounds_from_operands(value)) return span;
    tentative_.resize(margins);
    const Interval range = kernel_.range(value);
    return range.within(0, most_from_type) ? std::optional(Span{wide(range.low), wide(range.high)})
                                           : std::nullopt;
  }

  std::optional<Span> bounds_from_operands(Value value) {
    const Inst& inst = *kernel_.values[value.id].definition;
    if (inst.op == Op::Position) {
      const int opposite = inst.index + static_cast<int>(kernel_.grid.size());
      return Span{b.convert(b.leaf(Op::Position, inst.index), Type::I64),
                  b.convert(b.leaf(Op::Position, opposite), Type::I64)};
    }
    if (inst.op == Op::Convert) return exact_bounds(inst.operands[0]);
    const bool is_counter = inst.op == Op::For && inst.regions[0].arguments[0] == value;
    const bool divides = (inst.op == Op::Div || inst.op == Op::Shr) && inst.operands[1].is_constant() &&
                         inst.operands[1].bits > 0;
    if (!is_counter && !divides && inst.op != Op::Min && inst.op != Op::Max && inst.op != Op::Mul)
      return std::nullopt;

    const std::optional<Span> x = exact_bounds(inst.operands[0]);
    const std::optional<Span> y = exact_bounds(inst.operands[1]);
    if (!x || !y) return std::nullopt;
    if (is_counter) return Span{x->low, y->high};
    if (inst.op == Op::Mul) {
      tentative_.insert(tentative_.end(), {x->low, y->low});
      return exact(Span{b.mul(x->low, y->low), b.mul(x->high, y->high)});
    }
    // These grow with their operands, and are cheaper in 32 bits.
    const auto apply = [&](Value left, Value right) {
      return b.convert(b.op(inst.op, b.convert(left, value.type), b.convert(right, value.type)), Type::I64);
    };
    return Span{apply(x->low, y->low), apply(x->high, y->high)};
  }

  Builder& b;
  const Kernel& kernel_;
  Rewriter copier_;
  Dependence changes_;
  int budget_ = 0;
  Values tentative_;
  std::vector<Affine> margins_;  // The interior is where none is negative.
};

// Its builder has two positions, the corners of a box. Both callers use it, so they adopt the same
// conditions.
struct Analysis {
  explicit Analysis(const Kernel& kernel) : builder(with_corners(kernel)), conditions(builder, kernel) {}

  static Interface with_corners(const Kernel& kernel) {
    Interface corners = kernel;
    corners.grid.insert(corners.grid.end(), kernel.grid.begin(), kernel.grid.end());
    return corners;
  }

  Builder builder;
  Conditions conditions;
};

}  // namespace

Kernel assume_interior(const Kernel& kernel) {
  Analysis analysis(kernel);
  Conditions& conditions = analysis.conditions;
  return rewrite(kernel, [&](Rewriter& r, const Inst& inst) {
    if (conditions.answers.contains(&inst)) return Values{boolean(conditions.answers[&inst])};
    if (!conditions.inside.contains(&inst)) return r.copy(inst);
    Access access = inst.access;
    access.inside |= conditions.inside[&inst];
    return r.copy(inst, r[inst.operands], access);
  });
}

Value emit_is_interior(Builder& b, const Kernel& kernel, const Values& first, const Values& last) {
  Analysis analysis(kernel);
  analysis.builder.kernel().body.yields = {analysis.conditions.all()};
  const int rank = static_cast<int>(kernel.grid.size());
  return rewrite_into(b, analysis.builder.finish(), [&](Rewriter& r, const Inst& inst) {
    if (inst.op != Op::Position) return r.copy(inst);
    return Values{inst.index < rank ? first[inst.index] : last[inst.index - rank]};
  })[0];
}

}  // namespace qc::transform
