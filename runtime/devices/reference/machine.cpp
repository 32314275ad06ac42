// Blocks run one after another, in rounds: each position of the block runs until its next barrier or its end,
// and the rounds go on while any waits. Only a kernel with barriers needs registers for each position. A
// fault does not end the launch at once, since a position of lower rank may yet fail too and is then the one
// to report.
#include "runtime/devices/reference/machine.h"

#include <algorithm>
#include <cmath>

#include "compiler/support/nan_message.h"
#include "runtime/core/console.h"
#include "runtime/devices/reference/memory.h"
#include "runtime/devices/sites.h"

namespace qc::reference {
namespace {

using ir::Op;

Number number(Register value, Type type) { return Number::of_integer(value.integer, type); }
int64_t wrapped(int64_t value) { return static_cast<int32_t>(value); }
double rounded(double value) { return static_cast<float>(value); }

Number combined(Op op, const Number& old, Register value) {
  const Type type = ir::register_type(old.type);
  return ir::evaluate(op, type, std::array{number({old.integer}, type), number(value, type)});
}

int64_t evaluate(const Step& step, const Register* r) {
  const Type type = step.operand_type;
  const std::array operands{number(r[step.a], type), number(r[step.b], type)};
  return ir::evaluate(step.op, step.type, std::span(operands).first(ir::arity(step.op))).integer;
}

// A position that is under way.
struct Thread {
  std::vector<Register> registers;
  const Step* stop = nullptr;  // The Barrier or Stop where it rests.
};

class Machine {
 public:
  Machine(const Bytecode& kernel, const LaunchArguments& arguments, Checks checks)
      : kernel_(kernel),
        arguments_(arguments),
        check_(checks != Checks::None),
        checks_nan_(checks == Checks::MemoryAndNan),
        turns_(kernel, arguments.params, arguments.namer),
        threads_(kernel.has_barrier ? turns_.block_size() : 1, Thread{kernel.registers}),
        memory_(kernel, arguments, turns_, std::ssize(threads_), check_) {
    memory_.on_fault = [this](Error error) { record(std::move(error), turns_.rank(turns_.current)); };
    for (Thread& thread : threads_)
      for (size_t i = 0; i < kernel.params.size(); ++i)
        thread.registers[Bytecode::first_param + i].integer = arguments.params[i].integer;
    for (const ir::Output& output : kernel.outputs) {
      const bool is_float_sum = is_float(output.type) && output.combine == Op::Add;
      totals_.push_back(ir::identity(output.combine, is_float_sum ? Type::F64 : output.type));
    }
  }

  void run() {
    try {
      for (int64_t block = 0; block < turns_.block_count(); ++block) run_block();
    } catch (const Error&) {
      if (!fault_) throw;  // Otherwise the fault came first, and may be the cause.
    }
    if (fault_) throw Error(*fault_);
    for (size_t i = 0; i < totals_.size(); ++i) {
      const Type type = kernel_.outputs[i].type;
      arguments_.outputs[i] = is_float(type) ? Number::of_real(totals_[i].real, type) : totals_[i];
    }
  }

 private:
  void run_block() {
    turns_.start_block();
    stop_if_settled();
    memory_.start_block();
    bool is_first_round = true;
    do {
      poll_interrupt();
      turns_.start_round();
      for (int64_t i = 0; i < turns_.block_size(); ++i, ++turns_.current) {
        memory_.slot = kernel_.has_barrier ? i : 0;
        Thread& thread = threads_[memory_.slot];
        if (fault_ && !kernel_.has_barrier && turns_.rank(turns_.current) > fault_rank_) continue;
        if (is_first_round) {
          start(thread);
        } else if (is_waiting(thread)) {
          thread.stop = execute(thread.stop + 1, thread.registers.data());
        }
        if (check_) require_in_step(thread);
      }
      is_first_round = false;
    } while (std::ranges::any_of(threads_, is_waiting));
  }

  // No position from this block on comes before the fault.
  void stop_if_settled() const {
    if (fault_ && fault_rank_ <= turns_.rank(turns_.block_start)) throw Error(*fault_);
  }

  // The position that failed leaves a loop, unless others wait for it there.
  bool gives_up(const Step* first, const Step* last) const {
    return fault_ && turns_.rank(turns_.current) == fault_rank_ &&
           std::none_of(first, last, [](const Step& step) { return step.code == Code::Barrier; });
  }

  static bool is_waiting(const Thread& thread) { return thread.stop->code == Code::Barrier; }

  void start(Thread& thread) {
    const Coordinates position = turns_.position(turns_.current);
    const Coordinates block_position = turns_.block_position(turns_.current);
    for (int d = 0; d < max_rank; ++d) {
      thread.registers[Bytecode::position + d].integer = position[d];
      thread.registers[Bytecode::block_position + d].integer = block_position[d];
    }
    memory_.start_position();
    thread.stop = execute(kernel_.steps.data(), thread.registers.data());
  }

  // A position must rest where the first of its block does, in the same trip of each loop.
  void require_in_step(const Thread& thread) const {
    const Thread& leader = threads_.front();
    if (!is_waiting(leader) && !is_waiting(thread)) return;
    const bool leader_waits = is_waiting(leader);
    const Effect& barrier = kernel_.effects[(leader_waits ? leader : thread).stop->a];
    const auto same_trip = [&](int count) {
      return leader.registers[count].integer == thread.registers[count].integer;
    };
    if (leader.stop == thread.stop && std::ranges::all_of(barrier.operands, same_trip)) return;

    std::string other = "ends without reaching it";
    if (leader.stop == thread.stop) {
      other = "reaches it in another trip of the loop";
    } else if (leader_waits && is_waiting(thread)) {
      other = "waits at the one at " + kernel_.effects[thread.stop->a].location.file_and_line();
    }
    throw Error(barrier.location,
                fmt::format("only part of the block reaches this barrier: {} waits here, but {} {}",
                            turns_.position_text(leader_waits ? turns_.round_start : turns_.current),
                            turns_.position_text(leader_waits ? turns_.current : turns_.round_start), other),
                "move `syncthreads` to where every position of the block passes");
  }

  // Returns the Barrier or Stop that ends the turn.
  const Step* execute(const Step* next, Register* r) {
    const Step* const steps = kernel_.steps.data();
    for (;;) {
      const Step& s = *next++;
      Register& result = r[s.result];
      switch (s.code) {
        case Code::Evaluate: result.integer = evaluate(s, r); break;
        case Code::AddI32: result.integer = wrapped(r[s.a].integer + r[s.b].integer); break;
        case Code::SubI32: result.integer = wrapped(r[s.a].integer - r[s.b].integer); break;
        case Code::MulI32: result.integer = wrapped(r[s.a].integer * r[s.b].integer); break;
        case Code::AndInteger: result.integer = r[s.a].integer & r[s.b].integer; break;
        case Code::EqInteger: result.integer = r[s.a].integer == r[s.b].integer; break;
        case Code::NeInteger: result.integer = r[s.a].integer != r[s.b].integer; break;
        case Code::LtInteger: result.integer = r[s.a].integer < r[s.b].integer; break;
        case Code::LeInteger: result.integer = r[s.a].integer <= r[s.b].integer; break;
        case Code::AddF32: result.real = rounded(r[s.a].real + r[s.b].real); break;
        case Code::SubF32: result.real = rounded(r[s.a].real - r[s.b].real); break;
        case Code::MulF32: result.real = rounded(r[s.a].real * r[s.b].real); break;
        case Code::AddF64: result.real = r[s.a].real + r[s.b].real; break;
        case Code::SubF64: result.real = r[s.a].real - r[s.b].real; break;
        case Code::MulF64: result.real = r[s.a].real * r[s.b].real; break;
        case Code::LtReal: result.integer = r[s.a].real < r[s.b].real; break;
        case Code::LeReal: result.integer = r[s.a].real <= r[s.b].real; break;
        case Code::Select: result = r[r[s.a].integer ? s.b : s.c]; break;
        case Code::Move: result = r[s.a]; break;
        case Code::Jump: next = steps + s.c; break;
        case Code::JumpUnless:
          if (!r[s.a].integer) next = steps + s.c;
          break;
        case Code::JumpIf:
          poll_interrupt();
          if (r[s.a].integer && !gives_up(steps + s.c, next)) next = steps + s.c;
          break;
        case Code::Next:
          poll_interrupt();
          if (r[s.a].integer == r[s.b].integer || gives_up(steps + s.c, next)) break;
          ++r[s.a].integer;
          next = steps + s.c;
          break;
        case Code::Load: result = load(s, memory_.locate(s.a, r)); break;
        case Code::Store: store(s, memory_.locate(s.a, r), last_operand(s, r)); break;
        case Code::Update: update(s, r); break;
        case Code::CompareSwap: result = compare_swap(s, r); break;
        case Code::BeginModify:
          r[s.b].address = memory_.locate(s.a, r);
          result = load(s, r[s.b].address);
          if (!r[s.b].address) next = steps + s.c;
          break;
        case Code::EndModify: store(s, r[s.b].address, r[s.c]); break;
        case Code::Reduce: reduce(s, r); break;
        case Code::Fault: fault(kernel_.effects[s.a], r); break;
        case Code::Print: print(kernel_.effects[s.a], r); break;
        case Code::Barrier:
        case Code::Stop: return &s;
      }
    }
  }

  Type element_type(const Step& step) const { return kernel_.buffers[kernel_.effects[step.a].buffer()].type; }
  Register last_operand(const Step& step, const Register* r) const {
    return r[kernel_.effects[step.a].operands.back()];
  }

  Register load(const Step& step, const std::byte* element) const {
    return {element ? Number::load(element_type(step), element).integer : 0};
  }

  void store(const Step& step, std::byte* element, Register value) const {
    if (element) number(value, element_type(step)).store(element);
  }

  void update(const Step& step, const Register* r) {
    std::byte* element = memory_.locate(step.a, r);
    if (!element) return;
    const Number old = number(load(step, element), element_type(step));
    store(step, element, {updated(step, kernel_.effects[step.a].combine, old, r).integer});
  }

  // Lowering checks all other operations for NaN, but cannot see the old value of these.
  Number updated(const Step& step, Op op, const Number& old, const Register* r) const {
    const Register value = last_operand(step, r);
    const Number result = combined(op, old, value);
    if (!checks_nan_ || !is_float(old.type) || !std::isnan(result.real) || std::isnan(old.real) ||
        std::isnan(value.real))
      return result;
    const Effect& effect = kernel_.effects[step.a];
    if (effect.location.file->is_library) return result;
    const std::array operands{old.text(), number(value, old.type).text()};
    throw Error(effect.location,
                fmt::format("{} at {}", nan_message(op == Op::Add ? Fn::Add : Fn::Mul, operands),
                            turns_.position_text(turns_.current)));
  }

  Register compare_swap(const Step& step, const Register* r) {
    std::byte* element = memory_.locate(step.a, r);
    const Register old = load(step, element);
    if (old.integer == r[kernel_.effects[step.a].operands[1]].integer)
      store(step, element, last_operand(step, r));
    return old;
  }

  void reduce(const Step& step, const Register* r) {
    const int output = kernel_.effects[step.a].output();
    totals_[output] = updated(step, kernel_.outputs[output].combine, totals_[output], r);
  }

  static std::vector<int64_t> values(std::span<const int> operands, const Register* r) {
    std::vector<int64_t> values;
    for (int operand : operands) values.push_back(r[operand].integer);
    return values;
  }

  void fault(const Effect& effect, const Register* r) {
    record(fault_error(kernel_.sites[effect.site()], values(std::span(effect.operands).subspan(1), r),
                       arguments_.params),
           r[effect.operands.front()].integer);
  }

  void record(Error error, int64_t rank) {
    if (fault_ && rank >= fault_rank_) return;
    fault_ = std::move(error);
    fault_rank_ = rank;
    if (kernel_.ordered) throw Error(*fault_);
    stop_if_settled();
  }

  void print(const Effect& effect, const Register* r) {
    const ir::Site& site = kernel_.sites[effect.site()];
    if (site.kind == ir::Site::Kind::Bounds)
      return memory_.warn_of_drop(effect.site(), values(effect.operands, r));
    const std::string text = site_text(site, values(effect.operands, r), arguments_.params);
    if (site.kind != ir::Site::Kind::Warning) return write_output(text + "\n");
    arguments_.warn({site.location, text, "write int(...) if that is meant, or declare it as scalar"});
  }

  const Bytecode& kernel_;
  const LaunchArguments& arguments_;
  bool check_;
  bool checks_nan_;
  Turns turns_;
  std::vector<Thread> threads_;
  Memory memory_;
  std::vector<Number> totals_;
  std::optional<Error> fault_;
  int64_t fault_rank_ = 0;
};

}  // namespace

void run(const Bytecode& kernel, const LaunchArguments& arguments, Checks checks) {
  Machine(kernel, arguments, checks).run();
}

}  // namespace qc::reference
