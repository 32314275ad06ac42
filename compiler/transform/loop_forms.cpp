#include "compiler/transform/loop_forms.h"

#include <algorithm>

#include "compiler/ir/dead_code.h"
#include "compiler/ir/dependence.h"
#include "compiler/support/thresholds.h"
#include "compiler/transform/unroll.h"

namespace qc::transform {
namespace {

using namespace ir;

Values with_last(Values values, Value last) {
  values.push_back(last);
  return values;
}

// The greatest constant that cuts the loop's rounds into whole rows, and by which the body divides its
// counter.
std::optional<int64_t> row_length(const Kernel& kernel, const Inst& inst) {
  const int64_t rounds = trip_count(inst).value_or(0);
  if (rounds < 4 || ForOp(inst).first().type != Type::I32) return std::nullopt;
  const ForOp loop(inst);
  std::optional<int64_t> longest;
  walk(loop.body(), [&](const Inst& inner) {
    if ((inner.op != Op::Div && inner.op != Op::Rem) || inner.result().type != Type::I32) return;
    const Value divisor = inner.operands.back();
    const Affine shift = difference(kernel, inner.operands.front(), loop.counter());
    if (!divisor.is_constant() || divisor.bits < 2 || divisor.bits >= rounds || !shift.is_constant()) return;
    const int64_t start = loop.first().bits + shift.constant;
    if (start >= 0 && start % divisor.bits == 0 && rounds % divisor.bits == 0)
      longest = std::max(longest.value_or(0), divisor.bits);
  });
  return longest;
}

class Normaliser : public Rewriter {
 public:
  Normaliser(const Kernel& kernel, Builder& builder) : Rewriter(kernel, builder), bounds_(kernel) {}

 private:
  // A term of the loop's span that is the lesser of its operands and added, or the greater and subtracted.
  struct Clip {
    Value value;
    int64_t coefficient;
    std::array<Value, 2> operands;
  };
  // The loop's rounds as they would be with no edge near.
  struct Window {
    int64_t span;
    Clip start;   // That which delays the start, if one does,
    Value uncut;  // and the operand that it has far from the edge.
  };

  Values rewrite(const Inst& inst) override {
    if (inst.op != Op::For) return copy(inst);
    const ForOp loop(inst);
    if (const std::optional<Window> window = unclipped(loop)) return emit_guarded(loop, *window);
    if (!slides(source, loop.first(), loop.last())) return copy(inst);
    const Affine span = difference(source, loop.last(), loop.first());
    if (std::ranges::any_of(span.terms, [&](const Affine::Term& term) { return varies_(term.value); }))
      return copy(inst);
    const std::optional<Affine> exact = bounds_.difference(loop.last(), loop.first());
    if (exact && exact->terms == span.terms && bounds_.trips(inst).within(Interval::of(loop.first().type)))
      return emit_from_zero(*this, loop);
    return span.is_constant() && span.constant >= 0 ? emit_unless_wrapped(loop) : copy(inst);
  }

  // Where the last bound wraps past the first, there are no rounds.
  Values emit_unless_wrapped(const ForOp& loop) {
    const Value runs = b.op(Op::Le, (*this)[loop.first()], (*this)[loop.last()]);
    const bool must_not_run = contains(loop.body(), [&](const Inst& inst) {
      return has_effect(source, inst) ||
             (inst.op == Op::Load && inst.access.mode != Boundary::Safe && !wraps(inst.access.mode));
    });
    if (must_not_run)
      return b.branch(
          runs, [&] { return emit_from_zero(*this, loop); }, [&] { return (*this)[loop.start()]; });
    Values results = emit_from_zero(*this, loop);
    for (size_t i = 0; i < results.size(); ++i)
      results[i] = b.select(runs, results[i], (*this)[loop.start()[i]]);
    return results;
  }

  // Each extreme in the span may only shorten it, and there are at most two: one for each end. Either of its
  // operands may be the usual one, as in max(p-3, 0) and max(-3, -p).
  std::optional<Window> unclipped(const ForOp& loop) {
    const std::optional<Affine> exact = bounds_.difference(loop.last(), loop.first());
    if (!exact ||
        std::ranges::none_of(exact->terms, [&](const Affine::Term& term) { return varies_(term.value); }))
      return std::nullopt;
    std::vector<Clip> clips;
    for (const auto& [term, coefficient] : exact->terms) {
      const auto operands =
          std::abs(coefficient) == 1 ? bounds_.as_extreme(term, coefficient > 0) : std::nullopt;
      if (operands && term.type == loop.first().type) clips.push_back({term, coefficient, *operands});
    }
    std::optional<Window> shortest;
    for (int choice = 0; clips.size() <= 2 && choice < 1 << clips.size(); ++choice) {
      const std::optional<Window> window = with_operands(loop, exact, clips, choice);
      if (window && (!shortest || window->span < shortest->span)) shortest = window;
    }
    return shortest;
  }

  // Bit i of `choice` says which operand stands for clip i.
  std::optional<Window> with_operands(const ForOp& loop, std::optional<Affine> span,
                                      std::span<const Clip> clips, int choice) {
    Window window{};
    const Affine first = bounds_.form(loop.first());
    for (size_t i = 0; i < clips.size(); ++i) {
      const Clip& clip = clips[i];
      const Value uncut = clip.operands.at(choice >> i & 1);
      const std::optional<Affine> regained = bounds_.difference(uncut, clip.value);
      span = span && regained ? combine(1, *span, clip.coefficient, *regained) : std::nullopt;
      if (first.is_constant() ? clip.coefficient < 0 : first.coefficient(clip.value) != 0)
        window = {0, clip, uncut};
    }
    if (!span || !span->is_constant() || span->constant < 0 ||
        span->constant >= threshold::pinned_window_rounds())
      return std::nullopt;
    window.span = span->constant;
    return window;
  }

  Values emit_guarded(const ForOp& loop, const Window& window) {
    const Value first = (*this)[loop.first()];
    const Value last = (*this)[loop.last()];
    Value origin = first;
    if (window.uncut)
      origin = b.add(
          first, b.mul(b.sub((*this)[window.start.value], (*this)[window.uncut]), window.start.coefficient));
    const Location location = b.location;
    return b.loop(zero(first.type), integer(window.span, first.type), (*this)[loop.start()],
                  [&](Value round, const Values& carried) {
                    const Value counter = b.add(origin, round);
                    b.location = location;
                    return b.branch(
                        b.both(b.op(Op::Le, first, counter), b.op(Op::Le, counter, last)),
                        [&] { return emit_round(loop, counter, carried); }, [&] { return carried; });
                  });
  }

  analysis::Bounds bounds_;
  const Dependence varies_ = Dependence::on_position(source);
};

}  // namespace

Values emit_counted(Rewriter& r, const WhileOp& loop, const analysis::CountedWhile& counted) {
  Builder& b = r.b;
  const Values start = r[loop.start()];
  const Value origin = b.convert(start[counted.variable], Type::I32);
  const auto after = [&](Value rounds) {
    return b.convert(b.add(origin, b.mul(rounds, counted.step)), start[counted.variable].type);
  };
  const auto work = [&](Value number, Values carried, std::optional<bool> goes_on) {
    carried[counted.variable] = after(number);
    r.bind(loop.carried(), carried);
    for (const auto& inst : loop.body().insts) {
      r.emit(*inst);
      if (goes_on && inst->results == Values{counted.test})
        r.bind(counted.test, boolean(*goes_on == counted.again_when));
    }
    return with_last(r[loop.next()], counted.stays ? r[counted.stays] : boolean(true));
  };
  // The last carried value says that nothing else has ended the loop. Its rounds are idle after that.
  const auto round = [&](Value number, Values carried, std::optional<bool> goes_on) {
    const Value is_running = counted.stays ? carried.back() : boolean(true);
    carried.pop_back();
    Values next = b.branch(
        is_running, [&] { return work(number, carried, goes_on); },
        [&] { return with_last(carried, boolean(true)); });
    next.back() = b.both(is_running, next.back());
    return next;
  };

  Value tested = b.add(origin, counted.offset.constant);
  for (const auto& [term, coefficient] : counted.offset.terms)
    tested = b.add(tested, b.mul(r[term], coefficient));
  const Value distance =
      b.mul(b.sub(b.convert(r[counted.limit], Type::I32), tested), counted.step > 0 ? 1 : -1);
  const int64_t stride = std::abs(counted.step);
  // How many rounds go on to another; not above 0 if none.
  const Value passes = b.op(Op::Div, b.add(distance, stride), integer(stride));
  const Value done = b.op(Op::Max, passes, integer(0));
  Values results =
      b.loop(integer(0), counted.tests_last ? done : b.add(passes, -1), with_last(start, boolean(true)),
             [&](Value number, const Values& carried) {
               return round(number, carried, counted.tests_last ? std::nullopt : std::optional(true));
             });
  if (!counted.tests_last) results = round(done, results, false);
  if (counted.tests_last && !counted.stays) results[counted.variable] = after(b.add(done, 1));
  results.pop_back();
  return results;
}

Kernel count_loops(const Kernel& kernel) {
  const analysis::Outline outline(kernel);
  analysis::Bounds bounds(kernel);
  return rewrite(kernel, [&](Rewriter& r, const Inst& inst) {
    const std::vector<analysis::CountedWhile> counts = analysis::counts_of(outline, inst);
    const std::optional<size_t> which = usable_count(bounds, inst, counts);
    return which ? emit_counted(r, WhileOp(inst), counts[*which]) : r.copy(inst);
  });
}

Kernel close_counters(const Kernel& kernel) {
  const analysis::Outline outline(kernel);
  bool has_closed = false;
  Kernel closed = rewrite(kernel, [&](Rewriter& r, const Inst& inst) {
    const std::optional<int64_t> rounds = trip_count(inst);
    std::vector<std::pair<size_t, int64_t>> steps;
    for (size_t i = 0; inst.op == Op::For && ForOp(inst).first().type == Type::I32 && i < inst.results.size();
         ++i) {
      const Value variable = ForOp(inst).carried()[i];
      if (variable.type != Type::I32) continue;
      const Affine step = difference(kernel, ForOp(inst).next()[i], variable);
      if (step.is_constant() && (rounds || outline.uses(variable).size() > 1))
        steps.emplace_back(i, step.constant);
    }
    if (steps.empty()) return r.copy(inst);
    has_closed = true;
    const ForOp loop(inst);
    const Values start = r[loop.start()];
    const Value first = r[loop.first()];
    const Value last = r[loop.last()];
    Values results = r.b.loop(first, last, start, [&](Value counter, Values carried) {
      for (const auto& [i, step] : steps)
        carried[i] = r.b.add(start[i], r.b.mul(r.b.sub(counter, first), step));
      return r.emit_round(loop, counter, carried);
    });
    const Value done = r.b.select(r.b.op(Op::Le, first, last), r.b.add(r.b.sub(last, first), 1), integer(0));
    for (const auto& [i, step] : steps) results[i] = r.b.add(start[i], r.b.mul(done, step));
    return results;
  });
  // What an inner loop adds may now be a constant step of the outer one.
  return has_closed ? close_counters(closed) : std::move(closed);
}

Kernel nest_flat_loops(const Kernel& kernel) {
  bool has_nested = false;
  Kernel nested = rewrite(kernel, [&](Rewriter& r, const Inst& inst) {
    const std::optional<int64_t> length = row_length(kernel, inst);
    if (!length) return r.copy(inst);
    has_nested = true;
    const ForOp loop(inst);
    const int64_t rows = trip_count(inst).value_or(0) / *length;
    return r.b.loop(integer(0), integer(rows - 1), r[loop.start()], [&](Value row, const Values& before) {
      return r.b.loop(integer(0), integer(*length - 1), before, [&](Value column, const Values& carried) {
        return r.emit_round(loop, r.b.add(r.b.add(r.b.mul(row, *length), column), loop.first()), carried);
      });
    });
  });
  // The builder has divided the new counters; what is left may be taken apart again.
  return has_nested ? nest_flat_loops(nested) : std::move(nested);
}

Kernel normalise_loops(const Kernel& kernel) {
  Builder builder(kernel);
  Normaliser(kernel, builder).emit(kernel.body);
  return builder.finish();
}

bool slides(const Kernel& kernel, Value first, Value last) {
  const Affine end = Affine::of(kernel, last);
  return std::ranges::any_of(Affine::of(kernel, first).terms, [&](const Affine::Term& term) {
    return end.coefficient(term.value) == term.coefficient;
  });
}

Values emit_from_zero(Rewriter& r, const ForOp& loop) {
  const Value first = r[loop.first()];
  return r.b.loop(
      zero(first.type), r.b.sub(r[loop.last()], first), r[loop.start()],
      [&](Value round, const Values& carried) { return r.emit_round(loop, r.b.add(first, round), carried); });
}

}  // namespace qc::transform
