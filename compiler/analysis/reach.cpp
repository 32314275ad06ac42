// Bounds alone know nothing of what a loop carries or an array holds. So this runs the kernel once for the
// whole box, on intervals: it goes through each loop round by round, gives Bounds the carried values and the
// loaded elements as it comes to them, and notes the indices on the way.
#include "compiler/analysis/reach.h"

#include <algorithm>
#include <unordered_map>

#include "compiler/analysis/bounds.h"
#include "compiler/ir/views.h"

namespace qc::analysis {
namespace {

using namespace ir;
using List = std::vector<Interval>;

// Loops are followed round by round while these last, and then summed up in one round that knows less.
constexpr int most_rounds = 256;
constexpr int64_t most_steps = 100'000;

void widen(List& ranges, const List& more) { std::ranges::transform(ranges, more, ranges.begin(), hull); }

class Runner {
 public:
  Runner(const Kernel& kernel, std::span<const Interval> params, std::span<const Interval> contents,
         std::span<const Interval> box)
      : kernel_(kernel), params_(params), box_(box), bounds_(kernel) {
    for (size_t i = 0; i < kernel.buffers.size(); ++i) {
      const Buffer& buffer = kernel.buffers[i];
      const Interval outside{0, 0, false};
      const Interval any = Interval::of(buffer.type);
      contents_.push_back(buffer.space == Space::Private ? outside
                          : buffer.space == Space::Global && !buffer.written
                              ? hull(overlap(any, contents[i]), outside)
                              : any);
    }
    run(kernel.body);
  }

  std::vector<Reach> reaches;

 private:
  List of(ValueSpan values) {
    List list;
    for (const Value value : values) list.push_back(bounds_.interval(value));
    return list;
  }

  void assume(ValueSpan values, const List& ranges) {
    for (size_t i = 0; i < values.size(); ++i) bounds_.assume(values[i], ranges[i]);
  }

  void assume_nothing(ValueSpan values) {
    for (const Value value : values) bounds_.assume(value, Interval::of(value.type));
  }

  void run(const Block& block) {
    for (const auto& inst : block.insts) {
      ++steps_;
      run(*inst);
    }
  }

  void run(const Inst& inst) {
    if (is_access(inst.op)) return access({kernel_, inst});
    if (inst.op == Op::Param) return bounds_.assume(inst.result(), params_[inst.param()]);
    if (inst.op == Op::Position) return bounds_.assume(inst.result(), box_[inst.dimension()]);
    if (inst.op == Op::For) return counted_loop(ForOp(inst));
    if (inst.op == Op::While) return open_loop(WhileOp(inst));
    for (const bool holds : {true, false}) {
      if (inst.op == Op::If && !bounds_.interval(IfOp{inst}.condition()).is(!holds))
        run(IfOp{inst}.side(holds));
    }
    for (const Value result : inst.results) bounds_.renew(result);
  }

  void access(const AccessOp& access) {
    const Inst& inst = access.inst;
    if (access.buffer().space == Space::Global) {
      const List indices = of(access.indices());
      const auto [place, is_new] = places_.try_emplace(&inst, reaches.size());
      if (is_new) reaches.push_back({&inst, indices});
      widen(reaches[place->second].indices, indices);
    }
    Interval& content = contents_[inst.buffer()];
    if (inst.op == Op::Load) return bounds_.assume(inst.result(), content);
    content = inst.op == Op::Store ? hull(content, bounds_.interval(access.value()))
                                   : Interval::of(access.buffer().type);
    for (const Block& region : inst.regions) run(region);
  }

  List round(const LoopOp& loop, const List& carried) {
    assume(loop.carried(), carried);
    run(loop.body());
    return of(loop.next());
  }

  void counted_loop(const ForOp& loop) {
    const Interval first = bounds_.interval(loop.first());
    const Interval last = bounds_.interval(loop.last());
    const __int128 span = __int128{last.high} - first.low;
    List carried = of(loop.start());
    List results = carried;
    for (int done = 0; done <= span; ++done) {
      if (span >= most_rounds || steps_ > most_steps) {
        bounds_.assume(loop.counter(), {first.low, last.high});
        return any_round(loop);
      }
      const __int128 latest = __int128{first.high} + done;
      bounds_.assume(loop.counter(),
                     {first.low + done, static_cast<int64_t>(std::min<__int128>(latest, last.high))});
      carried = round(loop, carried);
      if (latest <= last.low) results = carried;  // No position has stopped before this round.
      widen(results, carried);
    }
    assume(loop.inst.results, results);
  }

  void open_loop(const WhileOp& loop) {
    List carried = of(loop.start());
    List results;
    for (int done = 0; done < most_rounds && steps_ <= most_steps; ++done) {
      carried = round(loop, carried);
      const Interval again = bounds_.interval(loop.again());
      if (again.is(1)) continue;
      if (results.empty()) results = carried;
      widen(results, carried);
      if (again.is(0)) return assume(loop.inst.results, results);
    }
    any_round(loop);
  }

  void any_round(const LoopOp& loop) {
    walk(loop.body(), [&](const Inst& inner) {
      if (is_access(inner.op) && inner.op != Op::Load)
        contents_[inner.buffer()] = Interval::of(kernel_.buffers[inner.buffer()].type);
    });
    assume_nothing(loop.carried());
    run(loop.body());
    assume_nothing(loop.inst.results);
  }

  const Kernel& kernel_;
  std::span<const Interval> params_;
  std::span<const Interval> box_;
  Bounds bounds_;
  List contents_;
  std::unordered_map<const Inst*, size_t> places_;  // In `reaches`.
  int64_t steps_ = 0;
};

}  // namespace

std::vector<Reach> find_reach(const Kernel& kernel, std::span<const Interval> params,
                              std::span<const Interval> contents, std::span<const Interval> box) {
  return Runner(kernel, params, contents, box).reaches;
}

}  // namespace qc::analysis
