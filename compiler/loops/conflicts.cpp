#include "compiler/loops/conflicts.h"

#include <algorithm>
#include <map>
#include <utility>

#include "compiler/ir/views.h"
#include "compiler/loops/carried.h"
#include "compiler/support/thresholds.h"

namespace qc::loops {
namespace {

using analysis::System;
using ir::Affine;
using ir::Inst;
using ir::Interval;
using ir::Op;

constexpr int most_scratch_steps = 20'000;

// Two runs of a nest, side by side. The second has its own copy of each unknown that may differ.
class TwoRuns {
 public:
  TwoRuns(Prover& prover, const ConflictScope& scope)
      : prover_(prover), loop_(scope.loop), alike_(scope.alike), given_(scope.given), differing_(&loop_) {
    for (const Inst* outer = &loop_; outer != &scope.nest;) {
      outer = prover.outline.place(*outer).owner;
      if (std::ranges::count(alike_, outer) == 0) differing_ = outer;
    }
  }

  // Whether `earlier` and, in a later iteration, `later` may touch one element.
  bool may_meet(const Inst& earlier, const Inst& later) {
    System system = situation(earlier);
    for (const Affine& form : situation(later).forms) system.forms.push_back(second(form));
    if (prover_.outline.is_within(earlier, loop_) && prover_.outline.is_within(later, loop_)) {
      for (const Affine& form : given_.forms) system.forms.insert(system.forms.end(), {form, second(form)});
    }
    const Affine counter = prover_.form(ir::ForOp(loop_).counter());
    system.require(counter, second(counter), 1);
    for (size_t d = 0; d < prover_.kernel.indices(earlier).size(); ++d) {
      if (may_wrap(earlier, d) || may_wrap(later, d)) continue;
      const Affine one = prover_.form(earlier.operands[d]);
      const Affine two = second(prover_.form(later.operands[d]));
      system.require_equal(one, two);
    }
    return system.may_hold() && !are_rows_apart(system, earlier);
  }

 private:
  // In `u[i*n + j]` with `n` unknown the product is not affine. But two of its values are equal, or at least
  // `n` apart.
  bool are_rows_apart(const System& system, const Inst& access) {
    for (const ir::Value index : prover_.kernel.indices(access)) {
      for (const Affine::Term& term : prover_.form(index).terms) {
        const Inst* product = prover_.kernel.definition(term.value, Op::Mul);
        for (int side = 0; product && side < 2; ++side) {
          if (rules_out_by_rows(system, term.value, product->operands[side], product->operands[1 - side]))
            return true;
        }
      }
    }
    return false;
  }

  bool rules_out_by_rows(const System& system, ir::Value product, ir::Value row, ir::Value length) {
    const Affine width = prover_.form(length);
    const std::array ranges{prover_.interval(row), prover_.interval(length)};
    if (!is_integer(product.type) || second(width).terms != width.terms ||
        !ir::unwrapped_range(Op::Mul, ranges).within(Interval::of(Type::I32)))
      return false;
    const std::array rows{prover_.form(row), second(prover_.form(row))};
    const std::array starts{prover_.form(product), second(prover_.form(product))};
    std::array<System, 4> cases{system, system, system, system};
    for (int lower = 0; lower < 2; ++lower) {
      cases[lower].require(rows[lower], rows[1 - lower], 1);
      if (const std::optional<Affine> end = combine(1, starts[lower], 1, width))
        cases[lower].require(*end, starts[1 - lower]);
    }
    cases[2].require_equal(rows[0], rows[1]);
    cases[2].require_equal(starts[0], starts[1]);
    cases[3].require(width, {}, 1);
    return std::ranges::none_of(cases, &System::may_hold);
  }

  static bool may_wrap(const Inst& access, size_t d) {
    return wraps(access.access.mode) && !(access.access.inside >> d & 1);
  }

  // Under 'checked and 'safe, an index that is outside touches nothing.
  const System& situation(const Inst& access) {
    const auto [entry, is_new] = situations_.try_emplace(&access);
    System& system = entry->second;
    if (!is_new) return system;
    system = prover_.conditions(access);
    for (size_t d = 0; d < prover_.kernel.indices(access).size(); ++d) {
      if (!may_wrap(access, d)) system.require({}, prover_.form(access.operands[d]));
    }
    prover_.complete(system);
    return system;
  }

  Affine second(Affine form) const {
    for (Affine::Term& term : form.terms) {
      const auto counts = [&](const Inst* loop) { return ir::ForOp(*loop).counter().id == term.value.id; };
      if (prover_.outline.is_within(term.value.id, *differing_) && std::ranges::none_of(alike_, counts))
        term.value.id += static_cast<int>(prover_.kernel.values.size());
    }
    std::ranges::sort(form.terms);
    return form;
  }

  Prover& prover_;
  const Inst& loop_;
  std::span<const Inst* const> alike_;
  const System& given_;
  const Inst* differing_;  // The outermost loop whose iterations may differ.
  std::map<const Inst*, System> situations_;
};

// Steps through one iteration, unrolling inner loops, to see which elements of a buffer it has written.
class ScratchSearch {
 public:
  ScratchSearch(Prover& prover, int buffer) : prover_(prover), scratch_{buffer} {}

  std::optional<Scratch> run(const Inst& loop) {
    int64_t count = 1;
    for (const ir::Size& extent : prover_.kernel.buffers[scratch_.buffer].extents) {
      const std::optional<Affine> form = prover_.extent_form(extent);
      if (!form || !form->is_constant()) return std::nullopt;
      scratch_.extents.push_back(form->constant);
      count = std::min(count * scratch_.extents.back(), threshold::scratch_elements() + 1);
    }
    if (count > threshold::scratch_elements() || !visit(ir::ForOp(loop).body()) ||
        scratch_.written != maybe_written_)
      return std::nullopt;
    return scratch_;
  }

 private:
  bool touches(const Inst& inst) const { return ir::is_access(inst.op) && inst.buffer() == scratch_.buffer; }

  Interval interval(ir::Value value) {
    Affine form = prover_.form(value);
    std::erase_if(form.terms, [&](const Affine::Term& term) {
      const auto counter = counters_.find(term.value.id);
      if (counter != counters_.end()) form.constant += term.coefficient * counter->second;
      return counter != counters_.end();
    });
    return prover_.interval(form);
  }

  bool visit(const ir::Block& block) {
    return std::ranges::all_of(block.insts, [&](const auto& inst) { return --steps_ > 0 && visit(*inst); });
  }

  bool visit(const Inst& inst) {
    if (touches(inst)) return touch(inst);
    const auto holds_access = [&](const ir::Block& region) {
      return ir::contains(region, [&](const Inst& inner) { return touches(inner); });
    };
    if (std::ranges::none_of(inst.regions, holds_access)) return true;
    const std::set<int64_t> before = scratch_.written;
    if (inst.op == Op::If) {
      if (!visit(ir::IfOp{inst}.then())) return false;
      const std::set<int64_t> then = std::exchange(scratch_.written, before);
      if (!visit(ir::IfOp{inst}.otherwise())) return false;
      std::erase_if(scratch_.written, [&](int64_t offset) { return !then.contains(offset); });
      return true;
    }
    if (inst.op == Op::For && can_unroll(inst)) return unroll(inst);
    if (!visit(inst.regions.front())) return false;
    if (inst.op == Op::For && prover_.trips(inst).low < 1) scratch_.written = before;
    return true;
  }

  bool can_unroll(const Inst& loop) {
    const Interval first = interval(ir::ForOp(loop).first());
    const Interval last = interval(ir::ForOp(loop).last());
    return first.low == first.high && last.low == last.high &&
           prover_.trips(loop).high <= threshold::scratch_elements() &&
           ir::contains(ir::ForOp(loop).body(), [&](const Inst& inst) {
             return touches(inst) && std::ranges::any_of(prover_.kernel.indices(inst), [&](ir::Value index) {
                      return prover_.form(index).coefficient(ir::ForOp(loop).counter()) != 0;
                    });
           });
  }

  bool unroll(const Inst& loop) {
    const int counter = ir::ForOp(loop).counter().id;
    for (int64_t k = interval(ir::ForOp(loop).first()).low; k <= interval(ir::ForOp(loop).last()).low; ++k) {
      counters_[counter] = k;
      if (!visit(ir::ForOp(loop).body())) return false;
    }
    counters_.erase(counter);
    return true;
  }

  bool touch(const Inst& access) {
    std::vector<int64_t> offsets{0};
    bool is_certain = true;
    for (size_t d = 0; d < scratch_.extents.size(); ++d) {
      const int64_t extent = scratch_.extents[d];
      Interval range = interval(access.operands[d]);
      const bool is_inside = range.within(0, extent - 1);
      is_certain = is_certain && is_inside && range.low == range.high;
      if (!is_inside) range = {0, extent - 1};
      for (const int64_t outer : std::exchange(offsets, {})) {
        for (int64_t index = range.low; index <= range.high; ++index)
          offsets.push_back(outer * extent + index);
      }
    }
    steps_ -= static_cast<int>(offsets.size() / 16);
    if (access.op != Op::Load) maybe_written_.insert(offsets.begin(), offsets.end());
    if (access.op != Op::Store)
      return std::ranges::all_of(offsets, [&](int64_t offset) { return scratch_.written.contains(offset); });
    if (is_certain) scratch_.written.insert(offsets[0]);
    return true;
  }

  Prover& prover_;
  Scratch scratch_;
  std::set<int64_t> maybe_written_;
  std::map<int, int64_t> counters_;
  int steps_ = most_scratch_steps;
};

// Among the accesses to one buffer.
Conflicts compare(TwoRuns& runs, const std::vector<const Inst*>& accesses) {
  Conflicts found;
  int64_t pairs = 0;
  for (size_t i = 0; i < accesses.size(); ++i) {
    const Inst& writer = *accesses[i];
    for (size_t j = 0; j < accesses.size() && writer.op != Op::Load; ++j) {
      const Inst& other = *accesses[j];
      const bool commute = writer.op == Op::Update && other.op == Op::Update &&
                           writer.combine == other.combine &&
                           commutes(writer.combine, writer.operands.back().type);
      if ((j < i && other.op != Op::Load) || (commute && !found.contended.empty())) continue;
      if (++pairs < threshold::compared_accesses() && !runs.may_meet(writer, other) &&
          (i == j || !runs.may_meet(other, writer)))
        continue;
      if (!commute) return {&writer, &other};
      found.contended.insert(writer.buffer());
    }
  }
  return found;
}

}  // namespace

Conflicts find_conflicts(Prover& prover, const ConflictScope& scope) {
  const Inst& loop = scope.loop;
  std::map<int, std::vector<const Inst*>> by_buffer;
  ir::walk(ir::ForOp(scope.nest).body(), [&](const Inst& inst) {
    if (ir::is_access(inst.op) && !scope.exempt.contains(inst.buffer()))
      by_buffer[inst.buffer()].push_back(&inst);
  });
  TwoRuns runs(prover, scope);
  Conflicts all;
  for (const auto& [buffer, accesses] : by_buffer) {
    const bool is_confined = std::ranges::all_of(
        accesses, [&](const Inst* access) { return prover.outline.is_within(*access, loop); });
    if (is_confined && prover.kernel.buffers[buffer].space == ir::Space::Private) continue;
    Conflicts found = compare(runs, accesses);
    all.contended.merge(found.contended);
    if (!found.writer) continue;
    if (auto scratch = is_confined ? ScratchSearch(prover, buffer).run(loop) : std::nullopt) {
      all.scratch.push_back(std::move(*scratch));
    } else if (!all.writer) {
      all.writer = found.writer;
      all.other = found.other;
    }
  }
  return all;
}

}  // namespace qc::loops
