#include "compiler/lower/specialise.h"

#include <algorithm>
#include <set>

#include "compiler/analysis/counted.h"
#include "compiler/analysis/known.h"
#include "compiler/ir/dependence.h"
#include "compiler/ir/rewriter.h"
#include "compiler/ir/views.h"
#include "compiler/support/extent_limit.h"
#include "compiler/support/thresholds.h"

namespace qc::lower {
namespace {

using ir::Op;
using ir::Value;

class Pinner {
 public:
  Pinner(Lowered& lowered, bool is_for_launch)
      : kernel_(lowered.kernel), sources_(lowered.params), is_for_launch_(is_for_launch) {
    for (const ParamSource& source : sources_) values_.push_back(source.value.value_or(Number{}));
    moves_.resize(kernel_.values.size());
    note_moving(kernel_.body);
  }

  void pin_extents() {
    const int64_t channels =
        is_for_launch_ && !reads_neighbours_in_depth() ? ir::most_channels : ir::usual_channels;
    for (size_t i = 0; i < kernel_.buffers.size(); ++i) {
      const std::vector<ir::Size>& extents = kernel_.buffers[i].extents;
      if (extents.size() > 2) pin_up_to(extents[2], channels);
      if (!is_table(static_cast<int>(i))) continue;
      for (const ir::Size& extent : extents) pin(extent.param);
    }
    const size_t rank = kernel_.grid.size();
    if (rank > 1) pin_up_to(kernel_.grid.back(), rank > 2 ? channels : ir::usual_channels);
  }

  // See transform/regrid.h.
  void note_few_rows() {
    if (kernel_.grid.size() < 2 || !ir::contains(kernel_.body, Op::Update)) return;
    const auto rows = std::span(kernel_.grid).first(kernel_.grid.size() - 1);
    if (!std::ranges::all_of(
            rows, [&](const ir::Size& extent) { return actual(extent) < threshold::swept_rows(); }))
      return;
    for (const ir::Size& extent : rows) {
      if (!extent.is_constant())
        kernel_.params[extent.param].range =
            overlap(kernel_.params[extent.param].range, {1, threshold::swept_rows() - 1});
    }
  }

  void pin_few_channels() {
    for (const ir::Buffer& buffer : kernel_.buffers) {
      if (buffer.extents.size() > 2 && actual(buffer.extents[2]) <= ir::usual_channels)
        pin(buffer.extents[2].param);
    }
    if (kernel_.grid.size() > 2 && actual(kernel_.grid.back()) <= ir::usual_channels)
      pin(kernel_.grid.back().param);
  }

  void pin_loops() {
    const analysis::Outline outline(kernel_);
    ir::walk(kernel_.body, [&](const ir::Inst& inst) {
      if (inst.op == Op::For) pin_bounds(inst, ir::ForOp(inst).first(), ir::ForOp(inst).last());
      if (!is_for_launch_) return;
      for (const analysis::CountedWhile& counted : analysis::counts_of(outline, inst)) {
        const Value start = ir::WhileOp(inst).start()[counted.variable];
        pin_bounds(inst, counted.step > 0 ? start : counted.limit, counted.step > 0 ? counted.limit : start);
        for (const int param : params_of({start, counted.limit})) give_range(param);
      }
    });
  }

  void give_ranges() {
    ir::walk(kernel_.body, [&](const ir::Inst& inst) {
      if (!ir::is_arithmetic(inst.op) || !changes_.any(inst.operands)) return;
      const bool cuts_rows = may_cut_rows(inst);
      if (!cuts_rows && !steers_an_index(inst)) return;
      if (cuts_rows && inst.op != Op::Mul) pin_start(inst.operands.front());
      for (const int param : params_of(inst.operands)) {
        if (cuts_rows || !kernel_.is_extent(param)) give_range(param);
      }
    });
  }

  // Says whether a table has an element for each value of a narrow index, so that the interior need not
  // guess, and whether a histogram is small enough to copy whole.
  void bound_tables() {
    ir::walk(kernel_.body, [&](const ir::Inst& inst) {
      if (!ir::is_access(inst.op) || inst.access.flat) return;
      const std::vector<ir::Size>& extents = kernel_.buffers[inst.buffer()].extents;
      if (inst.op == Op::Update) bound_histogram(extents);
      for (size_t d = 0; d < extents.size(); ++d) {
        const Value index = inst.operands[d];
        const ir::Interval range = kernel_.range(index);
        if (!varying_(index) || moves(index) || !range.within(ir::Interval::of(Type::U16))) continue;
        bound(extents[d], actual(extents[d]) > range.high ? ir::Interval{.low = range.high + 1}
                                                          : ir::Interval{.high = range.high});
      }
    });
  }

 private:
  // Code for a long last dimension would be slow on a few channels, so it is not used for them.
  void pin_up_to(const ir::Size& extent, int64_t most) {
    if (actual(extent) <= most) return pin(extent.param);
    if (is_for_launch_) bound(extent, {.low = ir::usual_channels + 1});
  }

  void bound(const ir::Size& extent, const ir::Interval& range) {
    if (extent.is_constant() || extent.factor != 1 || !sources_[extent.param].value) return;
    kernel_.params[extent.param].range = overlap(kernel_.params[extent.param].range, range);
  }

  // By powers of two, and loosely in the first dimension, so that few sizes need new code.
  void bound_histogram(std::span<const ir::Size> extents) {
    const auto rounded = [&](const ir::Size& extent) {
      return static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(actual(extent))));
    };
    int64_t most_rows = threshold::whole_histogram();
    for (const ir::Size& extent : extents.subspan(1)) most_rows /= rounded(extent);
    if (actual(extents.front()) > most_rows) return;
    bound(extents.front(), {.high = most_rows});
    for (const ir::Size& extent : extents.subspan(1)) bound(extent, {.high = rounded(extent)});
  }

  // Whether it is computed from the position, and not by way of a load.
  bool moves(Value value) const { return value.id >= 0 && moves_[value.id]; }

  void note_moving(const ir::Block& block) {
    for (const auto& inst : block.insts) {
      const bool follows = inst->op == Op::Position ||
                           (!ir::is_access(inst->op) &&
                            std::ranges::any_of(inst->operands, [&](Value v) { return moves(v); }));
      for (const ir::Block& region : inst->regions) {
        for (const Value argument : region.arguments) moves_[argument.id] = follows;
        note_moving(region);
      }
      for (const Value result : inst->results) moves_[result.id] = follows;
    }
  }

  // Whether it clamps, wraps, tests or makes an index, and so is simpler once the size of an operand is
  // known.
  bool steers_an_index(const ir::Inst& inst) const {
    const Op op = inst.op;
    const bool is_real = is_float(inst.operands.front().type);
    return moves(inst.result()) &&
           (ir::is_comparison(op) || op == Op::And || (op >= Op::Div && op <= Op::Max && op != Op::Neg) ||
            (is_real ? op == Op::Convert : op == Op::Mul && !inst.operands.back().is_constant()));
  }

  // See transform/flat_indices.h.
  bool may_cut_rows(const ir::Inst& inst) const {
    if (kernel_.grid.size() != 1 || inst.result().type != Type::I32) return false;
    return inst.op == Op::Mul ? !inst.operands.back().is_constant()
                              : (inst.op == Op::Div || inst.op == Op::Rem) && moves(inst.result());
  }

  // A flat `while` counts from a variable, which is 0 or 1 when it starts.
  void pin_start(Value counter) {
    for (const ir::Affine::Term& term : ir::Affine::of(kernel_, counter).terms) {
      const ir::Inst* start = kernel_.definition(term.value, Op::Param);
      if (start && values_[start->param()].integer >= 0 && values_[start->param()].integer <= 1)
        pin(start->param());
    }
  }

  void pin(int param) {
    if (param >= 0 && sources_[param].value) sources_[param].pinned = values_[param].integer;
  }

  int64_t actual(const ir::Size& size) const {
    return size.is_constant() || sources_[size.param].value ? size.evaluate(values_)
                                                            : threshold::pinned_table() + 1;
  }

  // A small array that is only updated, or is read alike by all positions.
  bool is_table(int buffer) const {
    int64_t count = 1;
    for (const ir::Size& extent : kernel_.buffers[buffer].extents)
      count = std::min(count * actual(extent), threshold::pinned_table() + 1);
    return count <= threshold::pinned_table() && !ir::contains(kernel_.body, [&](const ir::Inst& inst) {
             if (!ir::is_access(inst.op) || inst.buffer() != buffer || inst.op == Op::Update) return false;
             return inst.op != Op::Load || varying_.any(inst.operands);
           });
  }

  // As a filter of volumes does, whose last dimension is not one of channels.
  bool reads_neighbours_in_depth() const {
    return ir::contains(kernel_.body, [&](const ir::Inst& inst) {
      return inst.op == Op::Load && inst.operands.size() > 2 && moves(inst.operands[2]) &&
             !kernel_.definition(inst.operands[2], Op::Position);
    });
  }

  // Large, or about an extent of the grid or of an array that the kernel writes.
  bool looks_like_a_size(int param) const {
    constexpr double least_side = 8;
    const double value = values_[param].as_double();
    const auto has_it = [&](const std::vector<ir::Size>& extents) {
      return value >= least_side && std::ranges::any_of(extents, [&](const ir::Size& extent) {
               return std::abs(value - static_cast<double>(actual(extent))) <= 2;
             });
    };
    return value > static_cast<double>(threshold::small_number()) || has_it(kernel_.grid) ||
           std::ranges::any_of(kernel_.buffers, [&](const ir::Buffer& buffer) {
             return buffer.space == ir::Space::Global && buffer.written && has_it(buffer.extents);
           });
  }

  void give_range(int param) {
    if (!sources_[param].value || sources_[param].pinned || kernel_.params[param].type != Type::I32) return;
    const int64_t value = values_[param].integer;
    const int64_t small = threshold::small_number();
    ir::Interval range{value > 0 ? 1 : -small, small};
    if (value > small || (!kernel_.is_extent(param) && looks_like_a_size(param)))
      range = {value > small ? small + 1 : 1, extent_limit(value)};
    if (value >= range.low && value <= range.high)
      kernel_.params[param].range = overlap(kernel_.params[param].range, range);
  }

  // Those that the values are computed from, by arithmetic alone.
  std::set<int> params_of(ir::Values pending) const {
    constexpr size_t most_visited = 500;
    std::set<int> params;
    std::set<int> visited;
    while (!pending.empty() && visited.size() < most_visited) {
      const ir::Inst* inst =
          visited.insert(pending.back().id).second ? kernel_.definition(pending.back()) : nullptr;
      pending.pop_back();
      if (inst && inst->op == Op::Param) params.insert(inst->param());
      if (inst && ir::is_arithmetic(inst->op))
        pending.insert(pending.end(), inst->operands.begin(), inst->operands.end());
    }
    return params;
  }

  // A window adds its counter to a position. A flat one takes its counter apart, and is as long as a square.
  double most_rounds(const ir::Inst& loop) const {
    const auto usual = static_cast<double>(threshold::pinned_rounds());
    if (!is_for_launch_) return usual;
    const ir::Dependence counts(kernel_, [&](const ir::Inst& inst) { return &inst == &loop; });
    const ir::Block& body = ir::LoopOp{loop}.body();
    const bool is_window = ir::contains(body, [&](const ir::Inst& inst) {
      return inst.op == Op::Load && inst.operands.size() > 1 &&
             std::ranges::any_of(inst.operands, [&](Value index) { return counts(index) && moves(index); });
    });
    const bool is_flat = ir::contains(body, [&](const ir::Inst& inst) {
      return inst.op == Op::Rem && counts(inst.result()) && !moves(inst.result());
    });
    const auto window = static_cast<double>(threshold::pinned_window_rounds());
    return !is_window ? usual : is_flat ? window * window : window;
  }

  void pin_bounds(const ir::Inst& loop, Value first, Value last) {
    if (is_float(first.type)) {
      if (!changes_(first) && !changes_(last)) return pin_if_close(loop, {{first, -1}, {last, 1}}, 0);
      return pin_radii(first, last);
    }
    // What the bounds share may be anything, as in pos-r..pos+r.
    const ir::Affine span = ir::difference(kernel_, last, first);
    if (std::ranges::any_of(span.terms, [&](const ir::Affine::Term& term) { return changes_(term.value); }))
      return pin_radii(first, last);
    pin_if_close(loop, span.terms, static_cast<double>(span.constant));
  }

  // The loop's span is `rounds` and these terms.
  void pin_if_close(const ir::Inst& loop, const std::vector<ir::Affine::Term>& terms, double rounds) {
    analysis::KnownValues known(kernel_, values_);
    for (const auto& [value, coefficient] : terms)
      rounds += known(value).value_or(Number{}).as_double() * static_cast<double>(coefficient);
    std::vector<int> params;
    for (int param = 0; param < std::ssize(sources_); ++param) {
      if (known.consulted[param] && !sources_[param].value) return;
      if (known.consulted[param] && !sources_[param].pinned) params.push_back(param);
    }
    if (params.empty() ||
        (rounds >= static_cast<double>(threshold::pinned_rounds()) && rounds >= most_rounds(loop)))
      return;
    for (const int param : params) pin(param);
  }

  // Of a window that is cut short at the edges.
  void pin_radii(Value first, Value last) {
    if (!is_for_launch_ || !(moves(first) || moves(last))) return;
    for (const int param : params_of({first, last})) {
      const bool is_radius =
          !looks_like_a_size(param) && std::ranges::count(kernel_.grid, param, &ir::Size::param) == 0;
      if (is_radius && (!kernel_.is_extent(param) || belongs_to_a_mask(param))) pin(param);
    }
  }

  bool belongs_to_a_mask(int param) const {
    return std::ranges::any_of(kernel_.buffers, [&](const ir::Buffer& buffer) {
      return !buffer.written && std::ranges::count(buffer.extents, param, &ir::Size::param) > 0;
    });
  }

  ir::Kernel& kernel_;
  std::vector<ParamSource>& sources_;
  bool is_for_launch_;
  std::vector<Number> values_;
  const ir::Dependence varying_ = ir::Dependence::on_position(kernel_);
  const ir::Dependence changes_ = ir::Dependence::within_launch(kernel_);
  std::vector<bool> moves_;  // By id.
};

}  // namespace

void fit_to_launch(Lowered& lowered) {
  Pinner pinner(lowered, true);
  pinner.pin_extents();
  pinner.pin_loops();
  pinner.give_ranges();
  pinner.bound_tables();
  pinner.note_few_rows();
}

void pin_for_export(Lowered& lowered) {
  Pinner pinner(lowered, false);
  pinner.pin_extents();
  pinner.pin_loops();
}

void pin_channels(Lowered& lowered) { Pinner(lowered, true).pin_few_channels(); }

ir::Kernel specialise(const ir::Kernel& kernel, std::span<const ParamSource> sources) {
  const auto fix = [&](std::vector<ir::Size>& sizes) {
    for (ir::Size& size : sizes) {
      if (!size.is_constant() && sources[size.param].pinned)
        size = {size.factor * *sources[size.param].pinned};
    }
  };
  ir::Interface interface = kernel;
  fix(interface.grid);
  for (ir::Buffer& buffer : interface.buffers) fix(buffer.extents);
  return ir::rewrite_as_written(kernel, interface, [&](ir::Rewriter& r, const ir::Inst& inst) {
    if (inst.op != Op::Param || !sources[inst.param()].pinned) return r.copy(inst);
    return ir::Values{ir::integer(*sources[inst.param()].pinned, inst.result().type)};
  });
}

}  // namespace qc::lower
