// A running value is followed backwards, from what an iteration leaves in it to what it found there. Each
// step of that spine must combine it with an operand that is not late, or choose between two such steps by a
// condition that is not. The contribution of any stretch of iterations can then be computed on its own. Other
// uses of the value are off the spine, and may be anything.
//
// A counter that never falls hands out slots. If an access at k + c is always followed by a rise to k + g or
// more, the next iteration finds at least that, so its indices are beyond this one's when c - g is less than
// every c.
#include "compiler/loops/scans.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "compiler/ir/neutral.h"
#include "compiler/ir/views.h"

namespace qc::loops {
namespace {

using namespace ir;
using analysis::Prover;
using Kind = Carried::Kind;

constexpr double unbounded = HUGE_VAL;
constexpr int64_t most_count = std::numeric_limits<int32_t>::max();

class Spine {
 public:
  Spine(Prover& prover, const Late& late, const Inst& loop, size_t which)
      : prover_(prover), kernel_(prover.kernel), late_(late), end_(ForOp(loop).next()[which]) {
    most_rise_ = rise(end_, ForOp(loop).carried()[which]);
  }

  std::optional<Carried> scan() const { return most_rise_ && end_.type != Type::Bool ? scan_ : std::nullopt; }
  bool has(Value value) const { return members_.contains(value.id); }
  // Whether it is an integer that never falls, unless it wraps.
  bool counts() const { return (end_.type == Type::I32 || end_.type == Type::I64) && !may_fall_; }
  double most_rise() const { return most_rise_.value_or(unbounded); }

  // How far the iteration is sure to take a counter beyond `base`, once it has run `access`.
  double gain(const Inst& access, Value base) {
    gains_ = {{base.id, 0}};
    return gain_of(end_, access);
  }

 private:
  // The most that `value` is above `root`, or nothing if it is not on the spine.
  std::optional<double> rise(Value value, Value root) {
    members_.insert(value.id);
    if (value == root) return 0;
    const Inst* inst = late_(value) ? kernel_.definition(value) : nullptr;
    if (!inst || late_.steers(*inst)) return std::nullopt;
    const auto [entry, is_new] = rises_.try_emplace({value.id, root.id});
    if (is_new) entry->second = rise_at(*inst, value, root);
    return entry->second;
  }

  std::optional<double> rise_at(const Inst& inst, Value value, Value root) {
    if (inst.op == Op::Select && late_(SelectOp{inst}.condition())) return rise_by_comparison(inst, root);
    if (inst.op == Op::Select || inst.op == Op::If) {
      const std::optional<double> then = rise(chosen(inst, value, true), root);
      const std::optional<double> otherwise = rise(chosen(inst, value, false), root);
      return then && otherwise ? std::max(then, otherwise) : std::nullopt;
    }
    if (is_loop(inst.op)) {
      const LoopOp inner{inst};
      const size_t i = result_index(inst, value);
      const std::optional<double> before = rise(inner.start()[i], root);
      const std::optional<double> round = rise(inner.next()[i], inner.carried()[i]);
      if (!before || !round) return std::nullopt;
      if (!inner.is_counted()) return unbounded;
      return *before + *round * static_cast<double>(std::max<int64_t>(prover_.trips(inst).high, 1));
    }
    if (!is_update(inst.op) || !commutes(inst.op, value.type)) return std::nullopt;
    const auto [running, term] = operands(inst);
    if (late_(term) || (inst.op == Op::Sub && running != inst.operands[0]) ||
        !takes({Kind::Scan, inst.op == Op::Sub ? Op::Add : inst.op}))
      return std::nullopt;
    const std::optional<double> before = rise(running, root);
    if (!before) return std::nullopt;
    const bool only_rises = inst.op == Op::Add && is_integer(term.type) && prover_.interval(term).low >= 0;
    may_fall_ = may_fall_ || !only_rises;
    return only_rises ? *before + static_cast<double>(prover_.interval(term).high) : unbounded;
  }

  // `if x > most; most = x; end`
  std::optional<double> rise_by_comparison(const Inst& select, Value root) {
    const Inst* test = kernel_.definition(SelectOp{select}.condition());
    const Value taken = SelectOp{select}.side(true);
    const Value kept = SelectOp{select}.side(false);
    if (!test || (test->op != Op::Lt && test->op != Op::Le) || late_(taken)) return std::nullopt;
    const bool is_max = test->operands[0] == kept;
    const Carried extreme{.kind = Kind::Scan,
                          .combine = is_max ? Op::Max : Op::Min,
                          .first_wins = test->op == Op::Lt,
                          .compares = true};
    if (test->operands[is_max] != taken || test->operands[!is_max] != kept || !takes(extreme) ||
        !rise(kept, root))
      return std::nullopt;
    may_fall_ = true;
    return unbounded;
  }

  // Of an update: the running value, and the other.
  std::pair<Value, Value> operands(const Inst& update) const {
    const bool is_first = late_(update.operands[0]);
    return {update.operands[!is_first], update.operands[is_first]};
  }

  // All the steps must be of one sort.
  bool takes(const Carried& step) {
    if (!scan_) scan_ = step;
    return scan_ == step;
  }

  double gain_of(Value value, const Inst& access) {
    if (const auto known = gains_.find(value.id); known != gains_.end()) return known->second;
    const Inst* inst = kernel_.definition(value);
    return gains_[value.id] = inst ? gain_at(*inst, value, access) : -unbounded;
  }

  double gain_at(const Inst& inst, Value value, const Inst& access) {
    if (inst.op == Op::Add) {
      const auto [running, term] = operands(inst);
      return gain_of(running, access) + static_cast<double>(prover_.interval(term).low);
    }
    if (is_loop(inst.op)) {
      const LoopOp inner{inst};
      const ValueSpan values = prover_.outline.is_within(access, inst) ? inner.next() : inner.start();
      return gain_of(values[result_index(inst, value)], access);
    }
    for (auto at = prover_.outline.place(access); at.owner; at = prover_.outline.place(*at.owner)) {
      if (at.owner->op == Op::If && IfOp{*at.owner}.condition() == inst.operands[0])
        return gain_of(chosen(inst, value, at.region == 0), access);
    }
    return std::min(gain_of(chosen(inst, value, true), access), gain_of(chosen(inst, value, false), access));
  }

  Prover& prover_;
  const Kernel& kernel_;
  const Late& late_;
  Value end_;
  std::optional<Carried> scan_;
  std::optional<double> most_rise_;
  bool may_fall_ = false;
  std::set<int> members_;
  std::map<std::pair<int, int>, std::optional<double>> rises_;
  std::map<int, double> gains_;
};

std::optional<Slots> slots_of(Prover& prover, Spine& spine, const Inst& access, Slots slots) {
  Value index = access.operands[slots.dimension];
  if (const Inst* widened = prover.kernel.definition(index, Op::Convert);
      widened && widened->operands[0].type == Type::I32 && index.type == Type::I64)
    index = widened->operands[0];
  const Affine written = Affine::of(prover.kernel, index);
  std::optional<Affine> form = Affine::of_constant(written.constant);
  for (const auto& [value, coefficient] : written.terms) {
    const std::optional<Number> number = prover.known(value);
    if (form)
      form = combine(1, *form, coefficient,
                     number ? Affine::of_constant(number->integer) : Affine::of_unknown(value));
  }
  if (!form || form->terms.size() != 1 || std::abs(form->constant) > most_count) return std::nullopt;
  const auto [base, stride] = form->terms[0];
  const double gain = spine.has(base) ? spine.gain(access, base) : 0;
  if (stride < 1 || stride > most_count || gain < 1) return std::nullopt;
  slots.stride = stride;
  slots.lowest = form->constant;
  slots.highest = form->constant - stride * static_cast<int64_t>(gain);
  return slots;
}

// Whether the survey runs the load, and its index goes up by one with each iteration.
bool walks_ahead(Prover& prover, const Late& late, const Inst& loop, const Inst& load, size_t dimension) {
  if (load.op != Op::Load || late(load.result()) || wraps(load.access.mode)) return false;
  for (const Inst* outer = &load; outer != &loop; outer = prover.outline.place(*outer).owner) {
    if (late.steers(*outer)) return false;
  }
  return prover.form(load.operands[dimension]).terms == Affine::of_unknown(ForOp(loop).counter()).terms;
}

// Those that all the accesses keep to, with the buffer, dimension and counter of `tried`.
std::optional<Slots> common_slots(Prover& prover, const Late& late, const Inst& loop, Spine& spine,
                                  const Slots& tried) {
  Slots all = tried;
  bool is_first = true;
  const bool strays = contains(ForOp(loop).body(), [&](const Inst& access) {
    if (!is_access(access.op) || access.buffer() != all.buffer) return false;
    if (walks_ahead(prover, late, loop, access, all.dimension)) {
      all.loads_ahead.insert(&access);
      all.first_read = std::min(all.first_read, prover.interval(access.operands[all.dimension]).low);
      return false;
    }
    const std::optional<Slots> own = slots_of(prover, spine, access, tried);
    if (!own || (all.stays_checked && access.access.mode != Boundary::Checked)) return true;
    if (std::exchange(is_first, false))
      std::tie(all.stride, all.lowest, all.highest) = std::tie(own->stride, own->lowest, own->highest);
    all.lowest = std::min(all.lowest, own->lowest);
    all.highest = std::max(all.highest, own->highest);
    return own->stride != all.stride;
  });
  const bool may_overtake =
      !all.loads_ahead.empty() && static_cast<double>(all.stride) * spine.most_rise() > 1;
  return strays || may_overtake || all.highest >= all.lowest ? std::nullopt : std::optional(all);
}

void add_slots(Prover& prover, const Inst& loop, Spine& spine, Slots tried, Scans& scans) {
  for (tried.buffer = 0; tried.buffer < std::ssize(prover.kernel.buffers); ++tried.buffer) {
    const Buffer& buffer = prover.kernel.buffers[tried.buffer];
    if (buffer.space != Space::Global || !buffer.written) continue;
    for (tried.dimension = 0; tried.dimension < buffer.extents.size(); ++tried.dimension) {
      if (const std::optional<Slots> slots = common_slots(prover, scans.late, loop, spine, tried)) {
        scans.slots.push_back(*slots);
        break;
      }
    }
  }
}

}  // namespace

std::optional<Scans> find_scans(Prover& prover, const Inst& loop, std::vector<Carried> carried,
                                int64_t run_length) {
  // Each run repeats the code around the loop.
  if (contains(prover.kernel.body, [&](const Inst& inst) {
        return inst.op == Op::Store && prover.kernel.buffers[inst.buffer()].space == Space::Global &&
               !prover.outline.loop_around(inst);
      }))
    return std::nullopt;
  const auto is_read = [](const Carried& c) { return c.kind == Kind::Recurrence || c.kind == Kind::Best; };
  Values seeds = loads_after_stores(prover.outline, loop);
  for (size_t i = 0; i < carried.size(); ++i) {
    if (is_read(carried[i])) seeds.push_back(ForOp(loop).carried()[i]);
  }
  Scans scans{.late = late_values(prover.outline, loop, std::move(seeds))};
  for (size_t i = 0; i < carried.size(); ++i) {
    // Once each run knows the best so far, the winner is the last that improves on it.
    carried[i].first_wins = false;
    if (carried[i].kind == Kind::Winner) carried[i].kind = Kind::Last;
    if (carried[i].kind == Kind::Reduction && !commutes(carried[i].combine, loop.results[i].type))
      return std::nullopt;
    if (!is_read(carried[i])) continue;
    Spine spine(prover, scans.late, loop, i);
    std::optional<Carried> scan = spine.scan();
    if (!scan) return std::nullopt;
    scan->chain = {ForOp(loop).carried()[i].id};
    carried[i] = std::move(*scan);
    const bool may_wrap = spine.most_rise() * static_cast<double>(run_length) > most_count;
    if (spine.counts()) add_slots(prover, loop, spine, {.counter = i, .stays_checked = may_wrap}, scans);
  }
  scans.carried = std::move(carried);
  return scans;
}

Number scan_identity(const Carried& scan, Type type) {
  return scan.compares ? identity(scan.combine, type) : neutral(scan.combine, type);
}

Number scan_total(const Carried& scan, const Number& earlier, const Number& later) {
  if (!scan.compares) return evaluate(scan.combine, earlier.type, std::array{earlier, later});
  const std::array compared =
      scan.combine == Op::Max ? std::array{earlier, later} : std::array{later, earlier};
  return evaluate(scan.first_wins ? Op::Lt : Op::Le, Type::Bool, compared).is_true() ? later : earlier;
}

}  // namespace qc::loops
