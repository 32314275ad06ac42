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
  Paralleliser(const Kernel& kernel, Builder& builder, const Verdict& verdict)
      : Rewriter(kernel, builder), plan_(verdict.plan), added_(builder, verdict) {
    for (const Carried& carried : plan_.carried) {
      if (is_ranked(carried)) watched_.insert(carried.chain.begin(), carried.chain.end());
    }
    for (const Scratch& scratch : plan_.scratch) {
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
    how.inside = proved_inside(plan_, inst);
    if (how.inside != inst.access.inside && how.inside == source.buffers[inst.buffer()].every_dimension())
      how = {.inside = how.inside};
    if (!analysis::may_fault(source, inst)) how.site = -1;
    if (inst.op == Op::Load)
      return {b.load(added_.copies.contains(&inst) ? added_.copies[&inst] : buffer, operands, how)};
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
    if (&inst == plan_.nest && plan_.is_stepped) return iteration(inst, added_.step, start);
    Value first = (*this)[ForOp(inst).first()];
    Value last = (*this)[ForOp(inst).last()];
    const auto axis = std::ranges::find(plan_.axes, &inst, &NestPlan::Axis::loop);
    const bool is_run = &inst == plan_.nest && plan_.has_scans();
    if (is_run) std::tie(first, last) = added_.run_of_position(first, last);
    if (is_run || axis == plan_.axes.end()) {
      return b.loop(first, last, start,
                    [&](Value counter, const Values& carried) { return iteration(inst, counter, carried); });
    }
    const Value position = b.convert(b.leaf(Op::Position, axis->dimension), first.type);
    if (axis->is_boxed) first = added_.box_starts.at(&inst);
    const Value counter = axis->is_reversed ? b.sub(last, position) : b.add(first, position);
    if (&inst == plan_.tabulated) return iteration(inst, counter, from_tables(b.sub(counter, first)));
    Value runs = axis->is_ragged ? b.op(Op::Le, position, b.sub(last, first)) : boolean(true);
    if (axis->wrong_extent >= 0) {
      runs =
          b.op(Op::Eq, b.add(b.size(b.kernel().grid[axis->dimension], first.type), -1), b.sub(last, first));
      b.when(b.op(Op::Not, runs), [&] { b.effect(Op::Fault, axis->wrong_extent, {zero(Type::I64)}); });
    }
    return b.branch(
        runs, [&] { return iteration(inst, counter, start); }, [&] { return start; });
  }

  // What the tabulated loop carries into one of its iterations.
  Values from_tables(Value column) {
    const ForOp nest(*plan_.nest);
    const Value row = b.sub((*this)[nest.counter()], (*this)[nest.first()]);
    Values carried;
    for (const auto& [i, table] : added_.tables)
      carried.push_back(
          b.load(table, {b.convert(row, Type::I32), b.convert(column, Type::I32)}, added_.inside()));
    return carried;
  }

  Value start_value(size_t which, Type type) {
    const Carried& carried = plan_.carried[which];
    if (carried.kind == Kind::Scan)
      return b.load(added_.tables.at(which), {b.leaf(Op::Position, 0)}, added_.inside());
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
    for (size_t i = 0; i < plan_.carried.size(); ++i) start.push_back(start_value(i, inst.results[i].type));
    for (size_t i = 0; i < plan_.carried.size(); ++i) {
      if (!is_ranked(plan_.carried[i])) continue;
      watched_.insert(inst.results[i].id);
      start.push_back(boolean(false));
    }
    if (std::ranges::count(plan_.carried, Kind::Best, &Carried::kind) > 0)
      reports_winners_ = b.op(Op::Ne, b.leaf(Op::Param, b.add_param({"reports_winners"})), integer(0));
    Values results = take_flags(inst.results, inst.results, loop(inst, start));
    b.location = inst.location;
    for (size_t i = 0; i < results.size(); ++i) {
      if (plan_.carried[i].kind != Kind::Scan) report(plan_.carried[i], inst.results[i], results[i]);
    }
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
  Additions added_;
  std::set<int> watched_;
  std::unordered_map<int, Value> flags_;
  std::map<int, int> own_buffers_;
  Value reports_winners_;
};

}  // namespace

Additions::Additions(Builder& builder, const Verdict& verdict) : b_(builder) {
  const NestPlan& plan = verdict.plan;
  builder.hoists_loads = false;
  Interface& interface = builder.kernel();
  interface.ordered = plan.axes.empty();
  interface.wide = interface.wide || verdict.grid.count() >= threshold::wide_count();
  if (!interface.ordered) interface.outputs.clear();
  const auto extent = [&](const std::string& name, int64_t value) {
    return Size{1, builder.add_param({name, Type::I32, {1, extent_limit(value)}})};
  };
  for (int d = 0; d < verdict.grid.rank; ++d)
    interface.grid.push_back(extent("grid" + std::to_string(d), verdict.grid[d]));
  for (int d = 0; d < verdict.table.rank; ++d)
    table_extents.push_back(extent("table" + std::to_string(d), verdict.table[d]));
  for (const auto& [i, type] : table_types(plan))
    tables[i] = builder.add_buffer({"carried" + std::to_string(i), type, table_extents});
  for (const Slots& slots : plan.slots) {
    if (slots.loads_ahead.empty()) continue;
    Buffer copy = interface.buffers[slots.buffer];
    copy.name = "old_" + copy.name;
    const int buffer = builder.add_buffer(std::move(copy));
    for (const Inst* load : slots.loads_ahead) copies[load] = buffer;
  }
  if (plan.has_scans()) run_length_ = builder.size(extent("run_length", verdict.run_length));
  const auto counter_of = [&](const Inst& loop, const std::string& name) {
    return builder.leaf(Op::Param, builder.add_param({name, ForOp(loop).counter().type}));
  };
  if (plan.is_stepped) step = counter_of(*plan.nest, "step");
  for (const NestPlan::Axis& axis : plan.axes) {
    if (axis.is_boxed)
      box_starts[axis.loop] = counter_of(*axis.loop, "start" + std::to_string(axis.dimension));
  }
}

std::pair<Value, Value> Additions::run_of_position(Value first, Value last) {
  const Value length = b_.convert(run_length_, first.type);
  const Value start = b_.add(first, b_.mul(b_.convert(b_.leaf(Op::Position, 0), first.type), length));
  return {start, b_.add(start, b_.op(Op::Min, b_.add(length, -1), b_.sub(last, start)))};
}

std::map<size_t, Type> table_types(const NestPlan& plan) {
  std::map<size_t, Type> types;
  const Inst* loop = plan.tabulated ? plan.tabulated : plan.nest;
  for (size_t i = 0; loop && i < loop->results.size(); ++i) {
    if (plan.tabulated || plan.carried[i].kind == Kind::Scan) types[i] = loop->results[i].type;
  }
  return types;
}

Kernel without_idle_sites(Kernel kernel) {
  if (!contains(kernel.body, [&](const Inst& inst) { return analysis::may_fault(kernel, inst); })) {
    kernel.sites.clear();
  }
  return kernel;
}

Kernel parallelise(const Kernel& kernel, const Verdict& verdict) {
  Builder builder(kernel);
  Paralleliser(kernel, builder, verdict).emit(kernel.body);
  return without_idle_sites(builder.finish());
}

}  // namespace qc::loops
