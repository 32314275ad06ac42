#include "compiler/loops/parallelise.h"

#include <algorithm>
#include <map>

#include "compiler/ir/rewriter.h"
#include "compiler/ir/views.h"
#include "compiler/support/extent_limit.h"
#include "compiler/support/thresholds.h"

namespace qc::loops {
namespace {

using namespace ir;
using Kind = Carried::Kind;

bool is_ranked(const Carried& carried) { return carried.kind == Kind::Last || carried.kind == Kind::Winner; }

class Paralleliser : public Rewriter {
 public:
  Paralleliser(const Kernel& kernel, Builder& builder, const NestPlan& plan)
      : Rewriter(kernel, builder), plan_(plan) {
    for (const Carried& carried : plan.carried) {
      if (is_ranked(carried)) watched_.insert(carried.chain.begin(), carried.chain.end());
    }
    for (const Scratch& scratch : plan.scratch) {
      Buffer own{
          source.buffers[scratch.buffer].name, source.buffers[scratch.buffer].type, {}, Space::Private};
      for (const int64_t extent : scratch.extents) own.extents.push_back({extent});
      own_buffers_[scratch.buffer] = b.add_buffer(std::move(own));
    }
  }

 private:
  Values rewrite(const Inst& inst) override {
    if (is_access(inst.op)) return access(inst);
    if (plan_.axes.empty()) return copy(inst);
    if (inst.op == Op::Reduce) return {};
    if (&inst == plan_.nest) return nest();
    if (is_loop(inst.op)) {
      return take_flags(inst.results, inst.results,
                        loop(inst, with_flags(LoopOp{inst}.start(), inst.results)));
    }
    if (std::ranges::none_of(inst.results, [&](Value result) { return watched_.contains(result.id); }))
      return copy(inst);
    const Value condition = (*this)[inst.operands[0]];
    if (inst.op == Op::Select) {
      flags_[inst.result().id] =
          b.select(condition, flag(SelectOp{inst}.side(true)), flag(SelectOp{inst}.side(false)));
      return copy(inst);
    }
    const auto side = [&](int which) {
      emit(inst.regions[which]);
      return with_flags(inst.regions[which].yields, inst.results);
    };
    return take_flags(inst.results, inst.results,
                      b.branch(
                          condition, [&] { return side(0); }, [&] { return side(1); }));
  }

  // An update needs to be atomic only where positions may meet.
  Values access(const Inst& inst) {
    Values operands = (*this)[inst.operands];
    const int buffer = own_buffers_.contains(inst.buffer()) ? own_buffers_[inst.buffer()] : inst.buffer();
    Access how = inst.access;
    if (!analysis::may_fault(source, inst)) how.site = -1;
    if (inst.op == Op::Load) return {b.load(buffer, operands, how)};
    if (inst.op == Op::Update && plan_.contended.contains(buffer)) return copy(inst, operands, how);
    Value value = operands.back();
    operands.pop_back();
    if (inst.op == Op::Update) value = b.op(inst.combine, b.load(buffer, operands, how), value);
    b.store(buffer, operands, value, how);
    return {};
  }

  // Beside each watched value goes a flag that says whether this position has assigned it.
  Value flag(Value old) { return watched_.contains(old.id) ? flags_.at(old.id) : boolean(true); }

  // The new values, and then a flag for each that becomes a watched one of `results`.
  Values with_flags(std::span<const Value> old, const Values& results) {
    Values values = (*this)[old];
    for (size_t i = 0; i < results.size(); ++i) {
      if (watched_.contains(results[i].id)) values.push_back(flag(old[i]));
    }
    return values;
  }

  // The reverse: notes the flags as those of `old`, and returns the values.
  Values take_flags(std::span<const Value> old, const Values& results, Values values) {
    size_t next = results.size();
    for (size_t i = 0; i < results.size(); ++i) {
      if (watched_.contains(results[i].id)) flags_[old[i].id] = values[next++];
    }
    values.resize(results.size());
    return values;
  }

  Values iteration(const Inst& loop, Value counter, const Values& carried) {
    const LoopOp view{loop};
    Values arguments = take_flags(view.carried(), loop.results, carried);
    if (counter) arguments.insert(arguments.begin(), counter);
    const Values yields = emit(view.body(), arguments);
    Values next = with_flags(view.next(), loop.results);
    if (loop.op == Op::While) next.insert(next.begin(), yields[0]);
    return next;
  }

  Values loop(const Inst& inst, const Values& start) {
    if (inst.op == Op::While)
      return b.repeat(start, [&](const Values& carried) { return iteration(inst, {}, carried); });
    const Value first = (*this)[ForOp(inst).first()];
    const Value last = (*this)[ForOp(inst).last()];
    const auto axis = std::ranges::find(plan_.axes, &inst, &NestPlan::Axis::loop);
    if (axis == plan_.axes.end()) {
      return b.loop(first, last, start,
                    [&](Value counter, const Values& carried) { return iteration(inst, counter, carried); });
    }
    const Value position = b.convert(b.leaf(Op::Position, axis->dimension), first.type);
    if (axis->is_reversed) return iteration(inst, b.sub(last, position), start);
    return b.branch(
        axis->is_ragged ? b.op(Op::Le, position, b.sub(last, first)) : boolean(true),
        [&] { return iteration(inst, b.add(first, position), start); }, [&] { return start; });
  }

  Value start_value(const Carried& carried, Type type) {
    if (carried.kind == Kind::Best) return b.leaf(Op::Param, b.add_param({"to_beat", type}));
    if (is_ranked(carried)) return zero(type);
    if (type == Type::Bool) return boolean(carried.combine == Op::And);
    // Adding to -0 changes no float, so that addition can be dropped.
    return is_float(type) && carried.combine == Op::Add ? real(-0.0, type)
                                                        : constant(identity(carried.combine, type));
  }

  Values nest() {
    const Inst& inst = *plan_.nest;
    Values start;
    for (size_t i = 0; i < plan_.carried.size(); ++i)
      start.push_back(start_value(plan_.carried[i], inst.results[i].type));
    for (size_t i = 0; i < plan_.carried.size(); ++i) {
      if (!is_ranked(plan_.carried[i])) continue;
      watched_.insert(inst.results[i].id);
      start.push_back(boolean(false));
    }
    if (std::ranges::count(plan_.carried, Kind::Best, &Carried::kind) > 0)
      reports_winners_ = b.op(Op::Ne, b.leaf(Op::Param, b.add_param({"reports_winners"})), integer(0));
    Values results = take_flags(inst.results, inst.results, loop(inst, start));
    b.location = inst.location;
    for (size_t i = 0; i < results.size(); ++i) report(plan_.carried[i], inst.results[i], results[i]);
    for (const Scratch& scratch : plan_.scratch) b.when(is_last_position(), [&] { copy_out(scratch); });
    return results;
  }

  Value is_last_position() {
    Value is_last = boolean(true);
    for (int d = 0; d < std::ssize(plan_.axes); ++d)
      is_last = b.both(is_last, b.op(Op::Eq, b.add(b.leaf(Op::Position, d), 1), b.size(b.kernel().grid[d])));
    return is_last;
  }

  // The number of this position's iteration, in the order of the loops.
  Value rank() {
    Value number = integer(0);
    for (const NestPlan::Axis& axis : plan_.axes)
      number =
          b.add(b.mul(number, b.size(b.kernel().grid[axis.dimension])), b.leaf(Op::Position, axis.dimension));
    return number;
  }

  void reduce(const Carried& carried, Op combine, Value value, Value condition) {
    const std::string name = carried_name(source, carried);
    const int output = static_cast<int>(b.kernel().outputs.size());
    b.kernel().outputs.push_back({name.empty() ? "carried" : name, value.type, combine});
    b.when(condition, [&] { b.effect(Op::Reduce, output, {value}); });
  }

  void report(const Carried& carried, Value old, Value value) {
    if (value.type == Type::Bool) value = b.convert(value, Type::I32);
    if (!is_ranked(carried)) {
      reduce(carried, carried.combine, value, boolean(true));
      if (has_scaled_output(carried, value.type))
        reduce(carried, Op::Add, b.mul(value, real(sum_scale, value.type)), boolean(true));
      return;
    }
    if (carried.is_mark)
      return reduce(carried, Op::Max, b.select(flag(old), value, constant(identity(Op::Max, Type::I32))),
                    boolean(true));
    const Value assigned = carried.kind == Kind::Winner ? b.both(reports_winners_, flag(old)) : flag(old);
    const Value priority = b.convert(carried.first_wins ? b.op(Op::Neg, rank()) : rank(), Type::I64);
    const Value bits = b.bitcast(value, byte_size(value.type) == 4 ? Type::U32 : Type::U64);
    for (int half = 0; half < byte_size(value.type) / 4; ++half) {
      const Value word = b.convert(b.op(Op::Shr, bits, integer(32L * half, bits.type)), Type::U32);
      reduce(carried, Op::Max, b.add(b.mul(priority, int64_t{1} << 32), b.convert(word, Type::I64)),
             assigned.is(1) ? is_last_position() : assigned);
    }
  }

  void copy_out(const Scratch& scratch) {
    const Access inside{.inside = source.buffers[scratch.buffer].every_dimension()};
    for (int64_t offset : scratch.written) {
      Values indices(scratch.extents.size());
      for (size_t d = indices.size(); d-- > 0; offset /= scratch.extents[d])
        indices[d] = integer(offset % scratch.extents[d]);
      b.store(scratch.buffer, indices, b.load(own_buffers_[scratch.buffer], indices, inside), inside);
    }
  }

  const NestPlan& plan_;
  std::set<int> watched_;
  std::unordered_map<int, Value> flags_;
  std::map<int, int> own_buffers_;
  Value reports_winners_;
};

}  // namespace

Kernel parallelise(const Kernel& kernel, const NestPlan& plan, const Shape& grid) {
  Builder builder(kernel);
  builder.hoists_loads = false;
  Interface& interface = builder.kernel();
  interface.ordered = plan.axes.empty();
  interface.wide = interface.wide || grid.count() >= threshold::wide_count();
  if (!interface.ordered) interface.outputs.clear();
  // A launch with nothing to report need not be waited for.
  if (!contains(kernel.body, [&](const Inst& inst) { return analysis::may_fault(kernel, inst); }))
    interface.sites.clear();
  for (int d = 0; d < grid.rank; ++d) {
    const Interval range{1, extent_limit(grid[d])};
    interface.grid.push_back({1, builder.add_param({"grid" + std::to_string(d), Type::I32, range})});
  }
  Paralleliser(kernel, builder, plan).emit(kernel.body);
  return builder.finish();
}

}  // namespace qc::loops
