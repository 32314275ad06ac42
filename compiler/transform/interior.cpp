// The kernel is copied once, in order. At each choice between two ints, the copier guesses which way it goes
// far from the edges, asks for the least margin by which it does so over a box, and emits only that side.
// Later instructions see the simpler values, so one decision leads to the next. The test is that no margin is
// negative. A wrong guess costs speed and nothing else: the test fails, and the general code runs.
#include "compiler/transform/interior.h"

#include <algorithm>
#include <map>
#include <utility>

#include "compiler/analysis/corners.h"
#include "compiler/ir/dependence.h"
#include "compiler/ir/rewriter.h"
#include "compiler/ir/views.h"
#include "compiler/support/thresholds.h"
#include "compiler/transform/loop_forms.h"

namespace qc::transform {
namespace {

using namespace ir;

// A choice belongs to an edge if it turns within this distance of one.
constexpr int64_t widest_edge = 128;
// A bound that comes from a value's type is of use only if arrays are likely to be that long, or, beside a
// position, if it leaves most of the grid.
constexpr int64_t most_slack_in_a_table = 65535;
constexpr int64_t most_slack_at_a_position = 255;

int64_t sign(int64_t value) { return (value > 0) - (value < 0); }

// What an int is made of.
struct Makeup {
  int64_t position = 0;     // The sign with which it follows the position.
  int64_t extent = 0;       // And the extents of arrays.
  bool is_scaled = false;   // It moves faster than the position.
  bool has_offset = false;  // A small number or a loop's counter is added.
  bool is_vague = false;    // Something else is, of unknown size.
};

class InteriorFinder : public Rewriter {
 public:
  InteriorFinder(const Kernel& kernel, Builder& builder)
      : Rewriter(kernel, builder), bounds_(builder.kernel()) {}

  Kernel test() {
    Builder& corners = bounds_.corners;
    Value holds = boolean(true);
    for (const auto& [terms, constant] : margins_)
      holds = corners.both(
          holds, corners.op(Op::Le, integer(-constant, Type::I64), corners.sum({Type::I64, 0, terms})));
    corners.kernel().body.yields = {holds};
    return corners.finish();
  }

 private:
  Values rewrite(const Inst& inst) override {
    const Values operands = (*this)[inst.operands];
    if (is_access(inst.op)) return copy(inst, operands, marked_inside(inst, operands));
    if (inst.op == Op::If && !varies_(IfOp{inst}.condition()) && !bounds_.is_uniform(operands[0])) {
      const bool before = std::exchange(skips_rounds_, true);
      Values results = copy(inst, operands);
      skips_rounds_ = before;
      return results;
    }
    if (inst.op == Op::For && slides(b.kernel(), operands[0], operands[1]) &&
        assume_span(operands[0], operands[1]))
      return emit_from_zero(*this, ForOp(inst));
    if (inst.op == Op::While &&
        std::ranges::any_of(operands,
                            [&](Value start) { return start.type == Type::I32 && bounds_.moves(start); }) &&
        std::ranges::all_of(WhileOp(inst).body().insts, [](const auto& part) { return is_pure(part->op); })) {
      // As `while i < 0; i += n; end`, it may have nothing to do here. If it has, this round is dead code.
      if (emit(WhileOp(inst).body(), operands).front().is(0)) return (*this)[WhileOp(inst).next()];
    }
    const bool may_choose = is_arithmetic(inst.op) && operands[0].type == Type::I32 &&
                            (bounds_.moves(operands.front()) || bounds_.moves(operands.back()));
    const Value decided = may_choose ? decide(inst.op, operands.front(), operands.back()) : Value{};
    return decided ? Values{decided} : copy(inst, operands);
  }

  Value decide(Op op, Value x, Value y) {
    if (op == Op::Rem) return without_wrap(x, y);
    if (op == Op::And) {
      if (bounds_.is_uniform(x)) std::swap(x, y);
      return without_wrap(x, b.add(y, 1), b.op(Op::And, y, b.add(y, 1)));
    }
    if (op == Op::Abs) y = integer(0);
    if (op != Op::Abs && op != Op::Min && op != Op::Max && !is_comparison(op)) return {};
    const std::optional<bool> is_less = usually_less(x, y, op == Op::Le);
    if (!is_less) return {};
    // Equal operands must not change the answer.
    const bool is_strict = op == Op::Eq || op == Op::Ne || op == (*is_less ? Op::Lt : Op::Le);
    if (!assume({{*is_less ? x : y, *is_less ? y : x, is_strict}})) return {};
    if (op == Op::Abs) return *is_less ? b.op(Op::Neg, x) : x;
    if (is_comparison(op)) return boolean(op == Op::Ne || (op != Op::Eq && *is_less));
    return *is_less == (op == Op::Min) ? x : y;
  }

  // mod(i + n, n) is i, and so is and(i, n - 1) if n is a power of two, when `odd_bits` is 0. A bare position
  // more likely walks over many periods.
  Value without_wrap(Value dividend, Value period, Value odd_bits = integer(0)) {
    const Makeup of_period = makeup(Affine::of(b.kernel(), period));
    if (!bounds_.is_uniform(period) ||
        (of_period.extent <= 0 && !(period.is_constant() && period.bits > widest_edge)))
      return {};
    for (const Value index : {dividend, b.sub(dividend, period)}) {
      const Makeup own = makeup(Affine::of(b.kernel(), index));
      if (own.position > 0 && own.extent == 0 && !own.is_vague && !own.is_scaled &&
          (own.has_offset || index != dividend) &&
          assume({{integer(0), index, false},
                  {index, period, true},
                  {index, dividend, false},
                  {odd_bits, integer(0), false}}))
        return index;
    }
    return {};
  }

  Access marked_inside(const Inst& inst, const Values& indices) {
    Access access = inst.access;
    const std::vector<Size>& extents = source.buffers[inst.buffer()].extents;
    for (size_t d = 0; d < extents.size() && !access.flat && access.mode != Boundary::Unchecked; ++d) {
      const Value index = indices[d];
      if ((access.inside >> d & 1) || (skips_rounds_ && !bounds_.moves(index))) continue;
      access.inside |=
          assume({{zero(index.type), index, false}, {index, b.size(extents[d], index.type), true}}) << d;
    }
    return access;
  }

  // That last - first does not wrap.
  bool assume_span(Value first, Value last) {
    return assume({{first, last, false}, {zero(first.type), b.sub(last, first), false}});
  }

  bool is_extent(Value value) const {
    const Inst* product = b.kernel().definition(value, Op::Mul);
    if (product)
      return std::ranges::all_of(product->operands, [&](Value factor) { return is_extent(factor); });
    const Interval range = b.kernel().range(value);
    return b.kernel().definition(value, Op::Param) && range.low > 0 && range.high > threshold::small_number();
  }

  // A coordinate, or the pixel of a row that holds channels.
  bool is_coordinate(Value value) const {
    const Inst* quotient = b.kernel().definition(value, Op::Div);
    const bool is_pixel = quotient && b.kernel().range(quotient->operands[1]).within(2, most_channels);
    return b.kernel().definition(is_pixel ? quotient->operands[0] : value, Op::Position) != nullptr;
  }

  Makeup makeup(const Affine& form) {
    Makeup own{.has_offset = form.constant != 0, .is_vague = std::abs(form.constant) > widest_edge};
    int coordinates = 0;
    const auto agree = [&](int64_t& direction, int64_t coefficient) {
      own.is_vague = own.is_vague || direction == -sign(coefficient);
      direction = sign(coefficient);
    };
    for (const auto& [value, coefficient] : form.terms) {
      if (is_coordinate(value)) {
        agree(own.position, coefficient);
        own.is_scaled = own.is_scaled || std::abs(coefficient) > 1;
        own.is_vague = own.is_vague || ++coordinates > 1;
      } else if (is_extent(value)) {
        agree(own.extent, coefficient);
      } else if (const Inst* product = b.kernel().definition(value, Op::Mul);
                 product && bounds_.moves(value) &&
                 (is_extent(product->operands[0]) || is_extent(product->operands[1]))) {
        agree(own.position, coefficient);  // The start of a row, in a flat index.
      } else if (counted_by(b.kernel(), value) || b.kernel().range(value).within(-widest_edge, widest_edge)) {
        own.has_offset = true;
      } else {
        own.is_vague = true;
      }
    }
    return own;
  }

  // Far from the edges a position is large, and an extent is larger.
  std::optional<bool> usually_less(Value x, Value y, bool or_equal) {
    // min(i, j) >= 0 goes as i >= 0 does.
    for (Value* side : {&x, &y}) {
      const Inst* extreme = b.kernel().definition(*side);
      if (extreme && (extreme->op == Op::Min || extreme->op == Op::Max) &&
          std::ranges::all_of(extreme->operands, [&](Value operand) { return bounds_.moves(operand); }))
        *side = extreme->operands.front();
    }
    const Affine excess = difference(b.kernel(), y, x);
    Interval range{excess.constant, excess.constant};
    for (const auto& [value, coefficient] : excess.terms) {
      const Interval term =
          unwrapped_range(Op::Mul, std::array{b.kernel().range(value), Interval{coefficient, coefficient}});
      range = unwrapped_range(Op::Add, std::array{range, term});
    }
    const Makeup whole = makeup(excess);
    if (whole.position == 0) return ir::decide(or_equal ? Op::Le : Op::Lt, {0, 0}, range);

    const Value index = bounds_.moves(x) ? x : y;
    const Value limit = bounds_.moves(x) ? y : x;
    const Makeup own = makeup(Affine::of(b.kernel(), index));
    if (!whole.is_vague && (!whole.is_scaled || own.has_offset))
      return (whole.extent != 0 ? whole.extent : whole.position) > 0;
    // A neighbour's index is compared with the size of an array, whatever number stands for that.
    const bool is_neighbour = own.has_offset && !own.is_vague && bounds_.is_uniform(limit);
    return is_neighbour ? std::optional(index == x) : std::nullopt;
  }

  struct Order {
    Value less, greater;
    bool is_strict;
  };

  // Makes all of these part of the test, unless one would seldom or never hold.
  bool assume(std::initializer_list<Order> orders) {
    const Kernel& corners = bounds_.corners.kernel();
    Values margins;
    for (const auto& [less, greater, is_strict] : orders) {
      const auto bound = bounds_.least_difference(greater, less);
      const bool moves = bounds_.moves(less) || bounds_.moves(greater);
      if (!bound || bound->slack > (moves ? most_slack_at_a_position : most_slack_in_a_table)) return false;
      margins.push_back(bounds_.corners.add(bound->value, -int64_t{is_strict}));
      margins.insert(margins.end(), bound->needs.begin(), bound->needs.end());
    }
    if (std::ranges::any_of(margins, [&](Value margin) { return corners.range(margin).high < 0; }))
      return false;
    for (const Value margin : margins) {
      if (corners.range(margin).low >= 0) continue;
      const Affine form = Affine::of(corners, margin);
      int64_t& constant = margins_.try_emplace(form.terms, form.constant).first->second;
      constant = std::min(constant, form.constant);
    }
    return true;
  }

  analysis::CornerBounds bounds_;
  const Dependence varies_ = Dependence::on_position(source);
  // Under `if abs(k) <= r`, a table may be shorter than the loop. No box would pass a test that it is not.
  bool skips_rounds_ = false;
  std::map<std::vector<Affine::Term>, int64_t> margins_;  // For each sum of terms, the least constant.
};

}  // namespace

Interior find_interior(const Kernel& kernel) {
  Builder builder(kernel);
  InteriorFinder finder(kernel, builder);
  finder.emit(kernel.body);
  Kernel test = finder.test();
  // Branches that held only guards can now become selects.
  return {clone(builder.finish()), std::move(test)};
}

Interior all_interior(const Kernel& kernel) {
  Interior interior{clone(kernel), {}};
  interior.test.body.yields = {boolean(true)};
  return interior;
}

Value Interior::holds(Builder& b, const Values& first, const Values& last) const {
  const int rank = static_cast<int>(first.size());
  return rewrite_into(b, test, [&](Rewriter& r, const Inst& inst) {
    if (inst.op != Op::Position) return r.copy(inst);
    return Values{inst.dimension() < rank ? first[inst.dimension()] : last[inst.dimension() - rank]};
  })[0];
}

}  // namespace qc::transform
