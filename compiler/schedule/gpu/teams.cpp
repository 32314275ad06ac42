// A team of threads runs one position. Within a Lanes each is a lane. Outside, all compute the same, but only
// the first has the effects, and it alone reads what the kernel writes, so that the team cannot come to
// disagree.
//
// A team is part of a warp, or a whole group. A group combines values by warps, if it has any, and then in
// rounds of eight through shared memory.
#include <algorithm>
#include <map>

#include "compiler/ir/neutral.h"
#include "compiler/schedule/gpu/group.h"
#include "compiler/schedule/gpu/steps.h"
#include "compiler/schedule/gpu/warps.h"

namespace qc::gpu {
namespace {

using namespace ir;

constexpr int radix = 8;

class TeamLowering {
 public:
  TeamLowering(const Kernel& kernel, int team, const Limits& limits, const LaunchPlan& plan)
      : kernel_(kernel),
        b(kernel),
        team_(team),
        by_warp_(std::min(team, std::max(limits.warp, 1))),
        thread_(thread_in_group(b, plan.threads)),
        lane_(b.name(b.op(Op::And, thread_, integer(team - 1)), "lane")),
        warp_(b, thread_, by_warp_) {}

  Kernel lower() {
    rewrite_threads(b, kernel_, [&](Rewriter& r, const Inst& inst) { return lower(r, inst); });
    return b.finish();
  }

 private:
  bool is_written(const Inst& inst) const {
    if (!is_access(inst.op)) return false;
    const Buffer& buffer = kernel_.buffers[inst.buffer()];
    return buffer.written && buffer.space != Space::Private;
  }

  Values lower(Rewriter& r, const Inst& inst) {
    if (inst.op == Op::Lanes) return lanes(r, inst);
    if (inst.op == Op::Fold) return {scan(inst.combine, r[inst.operands[0]]).total};
    if (inst.op == Op::Scan) {
      const auto [before, total] = scan(inst.combine, r[inst.operands[0]]);
      return {before, total};
    }
    const bool is_for_one = is_written(inst) || inst.op == Op::Reduce || inst.op == Op::Fault;
    if (is_in_lanes_ || !is_for_one) return r.copy(inst);
    const Values results = b.branch(
        b.op(Op::Eq, lane_, integer(0)), [&] { return r.copy(inst); },
        [&] { return inst.results.empty() ? Values{} : Values{zero(inst.result().type)}; });
    if (!results.empty()) return {told_to_all(results[0])};
    if (is_written(inst)) barrier();
    return {};
  }

  Values lanes(Rewriter& r, const Inst& inst) {
    is_in_lanes_ = true;
    Values results = r.emit(inst.regions[0], {lane_});
    is_in_lanes_ = false;
    if (contains(inst.regions[0], [&](const Inst& inner) { return is_written(inner); })) barrier();
    return results;
  }

  void barrier() { team_ == by_warp_ ? warp_.barrier() : b.effect(Op::Barrier); }

  // The others hold 0.
  Value told_to_all(Value value) {
    return b.bitcast(scan(Op::Or, b.bitcast(value, byte_size(value.type) == 4 ? Type::U32 : Type::U64)).total,
                     value.type);
  }

  Scanned scan(Op combine, Value value) {
    if (value.type == Type::Bool) {
      const Scanned count = scan(Op::Add, b.convert(value, Type::I32));
      return {{}, b.op(Op::Ne, count.total, integer(0))};
    }
    Scanned own = warp_.scan(combine, value);
    if (by_warp_ > 1 && combine == Op::Add && is_integer(value.type) &&
        b.kernel().range(value).within(0, 1)) {
      const Scanned count = warp_.count(b.op(Op::Ne, value, zero(value.type)));
      own = {b.convert(count.before, value.type), b.convert(count.total, value.type)};
    }
    for (int span = by_warp_; span < team_; span *= radix) own = widen(combine, own, span);
    return own;
  }

  // From totals over `span` threads to those over several times as many.
  Scanned widen(Op combine, Scanned own, int span) {
    const Type type = own.total.type;
    if (!exchanges_.contains(type))
      exchanges_[type] = b.add_buffer({"totals", type, {{team_ / by_warp_}}, Space::Shared});
    const int peers = std::min(radix, team_ / span);
    const Value slot = b.op(Op::Div, lane_, integer(span));
    const Value rank = b.op(Op::Rem, slot, integer(peers));
    b.when(b.op(Op::Eq, b.op(Op::Rem, lane_, integer(span)), integer(0)),
           [&] { b.store(exchanges_[type], {slot}, own.total); });
    b.effect(Op::Barrier);
    Value total = constant(neutral(combine, type));
    Value before = total;
    for (int peer = 0; peer < peers; ++peer) {
      before = b.select(b.op(Op::Eq, rank, integer(peer)), total, before);
      total = b.op(combine, total, b.load(exchanges_[type], {b.add(b.sub(slot, rank), peer)}));
    }
    b.effect(Op::Barrier);
    return {b.op(combine, before, own.before), total};
  }

  const Kernel& kernel_;
  Builder b;
  int team_;
  int by_warp_;
  Value thread_, lane_;
  WarpPart warp_;
  bool is_in_lanes_ = false;
  std::map<Type, int> exchanges_;
};

}  // namespace

Kernel lower_teams(const Kernel& kernel, int team, const Limits& limits, const LaunchPlan& plan) {
  return TeamLowering(kernel, team, limits, plan).lower();
}

}  // namespace qc::gpu
