// A thread reports by writing a record. For faults only the least rank matters, so a thread first bids for it
// with an atomic, and writes only if it leads. Few do, and the last leader wins, so a small ring is enough.
#include "compiler/schedule/gpu/group.h"
#include "compiler/schedule/gpu/steps.h"

namespace qc::gpu {
namespace {

using ir::Op;
using ir::Value;
using ir::Values;
using Role = Argument::Role;

constexpr int64_t fault_records = 4096;
constexpr int64_t print_words = int64_t{1} << 22;

class Reporter {
 public:
  Reporter(const ir::Kernel& kernel, Plan& plan) : kernel_(kernel), plan_(plan), b(kernel) {
    ir::walk(kernel.body, [&](const ir::Inst& inst) {
      if (inst.op != Op::Fault && inst.op != Op::Print) return;
      width_ = std::max<int64_t>(width_, record_header + std::ssize(inst.operands) - (inst.op == Op::Fault));
    });
    counters_ = add(Role::Counters, {"report_counters", Type::U32, {{counter_count}}});
    if (ir::contains(kernel.body, Op::Fault))
      faults_ = add(Role::Faults, {"faults", Type::I64, {{fault_records}, {width_}}});
    if (ir::contains(kernel.body, Op::Print))
      prints_ = add(Role::Prints, {"prints", Type::I64, {{print_words / width_}, {width_}}});
  }

  ir::Kernel lower() {
    rewrite_threads(b, kernel_, [&](ir::Rewriter& r, const ir::Inst& inst) {
      if (inst.op != Op::Fault && inst.op != Op::Print) return r.copy(inst);
      inst.op == Op::Fault ? fault(inst.index, r[inst.operands]) : print(inst.index, r[inst.operands]);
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
                     .index = counters_,
                     .combine = combine,
                     .access = ir::Builder::flat},
                    {value})[0];
  }
  Value next(Counter counter) { return update(counter, Op::Add, ir::integer(1, Type::U32)); }

  void write(int buffer, Value slot, Value rank, int site, std::span<const Value> values) {
    Values words{rank, ir::integer(site)};
    words.insert(words.end(), values.begin(), values.end());
    const Value start = b.mul(b.convert(slot, Type::I32), width_);
    for (int i = 0; i < std::ssize(words); ++i) {
      const Value word = words[i];
      const Value bits =
          is_float(word.type) ? b.bitcast(word, word.type == Type::F32 ? Type::U32 : Type::I64) : word;
      b.store(buffer, {b.add(start, i)}, b.convert(bits, Type::I64));
    }
  }

  void fault(int site, const Values& operands) {
    // Atomics are only sure to have 32 bits. Of faults past that rank, the first to arrive is reported.
    const Value rank = operands[0];
    const Value bid =
        b.op(Op::Not, b.convert(b.op(Op::Min, rank, ir::integer(0xfffffffe, Type::I64)), Type::U32));
    b.when(b.op(Op::Lt, update(least_rank_complement, Op::Max, bid), bid), [&] {
      const Value slot = b.op(Op::And, next(fault_count), ir::integer(fault_records - 1, Type::U32));
      write(faults_, slot, rank, site, std::span(operands).subspan(1));
    });
    if (kernel_.ordered && plan_.threads == 1) b.effect(Op::Fault, site, {rank});
  }

  void print(int site, const Values& values) {
    const Value slot = next(print_count);
    b.when(b.op(Op::Lt, slot, ir::integer(print_words / width_, Type::U32)),
           [&] { write(prints_, slot, thread_in_launch(b, plan_.threads), site, values); });
  }

  const ir::Kernel& kernel_;
  Plan& plan_;
  ir::Builder b;
  int64_t width_ = record_header;
  int counters_ = -1;
  int faults_ = -1;
  int prints_ = -1;
};

}  // namespace

ir::Kernel lower_reports(const ir::Kernel& kernel, Plan& plan) { return Reporter(kernel, plan).lower(); }

}  // namespace qc::gpu
