// A thread reports by writing a record. For faults only the least rank matters, so a thread first bids for it
// with an atomic, and writes only if it leads. Few do, and the last leader wins, so a small ring is enough.
#include "compiler/schedule/gpu/group.h"
#include "compiler/schedule/gpu/steps.h"
#include "compiler/transform/watch.h"

namespace qc::gpu {
namespace {

using ir::Op;
using ir::Value;
using ir::Values;
using Role = Argument::Role;

constexpr int64_t fault_records = 4096;
constexpr int64_t print_words = int64_t{1} << 22;

int counters(ir::Builder& b, LaunchPlan& plan) {
  if (plan.counters < 0) plan.counters = b.add_buffer({"report_counters", Type::U32, {{counter_count}}});
  return plan.counters;
}

// Atomics are only sure to have 32 bits. Of faults past that rank, the first to arrive is reported.
Value bid_for(ir::Builder& b, Value rank) {
  return b.op(Op::Not, b.convert(b.op(Op::Min, rank, ir::integer(0xfffffffe, Type::I64)), Type::U32));
}

class Reporter {
 public:
  Reporter(const ir::Kernel& kernel, LaunchPlan& plan) : kernel_(kernel), plan_(plan), b(kernel) {
    ir::walk(kernel.body, [&](const ir::Inst& inst) {
      if (inst.op != Op::Fault && inst.op != Op::Print) return;
      width_ = std::max<int64_t>(width_, record_header + std::ssize(inst.operands) - (inst.op == Op::Fault));
    });
    plan_.arguments.push_back({Role::Counters, counters(b, plan_)});
    if (ir::contains(kernel.body, Op::Fault))
      faults_ = add(Role::Faults, {"faults", Type::I64, {{fault_records}, {width_}}});
    if (ir::contains(kernel.body, Op::Print))
      prints_ = add(Role::Prints, {"prints", Type::I64, {{print_words / width_}, {width_}}});
  }

  ir::Kernel lower() {
    rewrite_threads(b, kernel_, [&](ir::Rewriter& r, const ir::Inst& inst) {
      if (inst.op != Op::Fault && inst.op != Op::Print) return r.copy(inst);
      inst.op == Op::Fault ? fault(inst.site(), r[inst.operands]) : print(inst.site(), r[inst.operands]);
      return Values{};
    });
    return b.finish();
  }

 private:
  int add(Role role, ir::Buffer buffer) {
    plan_.arguments.push_back({role, b.add_buffer(std::move(buffer))});
    return plan_.arguments.back().index;
  }

  // Returns the counter's old value.
  Value update(Counter counter, Op combine, Value value) {
    return b.append({.op = Op::Update,
                     .operands = {ir::integer(counter), value},
                     .index = plan_.counters,
                     .combine = combine,
                     .access = ir::Builder::flat},
                    {value})[0];
  }
  Value next(Counter counter) { return update(counter, Op::Add, ir::integer(1, Type::U32)); }

  void write(int buffer, Value slot, Value rank, int site, std::span<const Value> values) {
    Values words{rank, ir::integer(site)};
    words.insert(words.end(), values.begin(), values.end());
    const Value start = b.name(b.mul(b.convert(slot, Type::I32), width_), "record");
    for (int i = 0; i < std::ssize(words); ++i) {
      const Value word = words[i];
      const Value bits =
          is_float(word.type) ? b.bitcast(word, word.type == Type::F32 ? Type::U32 : Type::I64) : word;
      b.store(buffer, {b.add(start, i)}, b.convert(bits, Type::I64));
    }
  }

  void fault(int site, const Values& operands) {
    const Value rank = b.name(operands.front(), "rank");
    const Value bid = b.name(bid_for(b, rank), "bid");
    // A look first spares the atomic, for which all the failing threads would queue.
    const Value leader = b.branch(
        has_failed(b, plan_, rank), [&] { return Values{bid}; },
        [&] { return Values{update(least_rank_complement, Op::Max, bid)}; })[0];
    b.when(b.op(Op::Lt, b.name(leader, "leader"), bid), [&] {
      const Value earlier = b.name(next(fault_count), "earlier_faults");
      const Value slot = b.op(Op::And, earlier, ir::integer(fault_records - 1, Type::U32));
      write(faults_, slot, rank, site, std::span(operands).subspan(1));
    });
    if (kernel_.ordered && plan_.threads == 1) b.effect(Op::Fault, site, {rank});
  }

  void print(int site, const Values& values) {
    const Value slot = b.name(next(print_count), "earlier_lines");
    b.when(b.op(Op::Lt, slot, ir::integer(print_words / width_, Type::U32)),
           [&] { write(prints_, slot, thread_in_launch(b, plan_.threads), site, values); });
  }

  const ir::Kernel& kernel_;
  LaunchPlan& plan_;
  ir::Builder b;
  int64_t width_ = record_header;
  int faults_ = -1;
  int prints_ = -1;
};

}  // namespace

Value has_failed(ir::Builder& b, LaunchPlan& plan, Value rank, bool exactly) {
  static_assert(least_rank_complement == 0);
  const Value leader = b.name(transform::fresh_read(b, counters(b, plan)), "first_failure");
  return b.op(exactly ? Op::Eq : Op::Le, bid_for(b, rank), leader);
}

ir::Kernel lower_reports(const ir::Kernel& kernel, LaunchPlan& plan) {
  return Reporter(kernel, plan).lower();
}

}  // namespace qc::gpu
