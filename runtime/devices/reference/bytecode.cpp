#include "runtime/devices/reference/bytecode.h"

#include <functional>
#include <stdexcept>

#include "compiler/analysis/race.h"
#include "compiler/ir/views.h"

namespace qc::reference {
namespace {

using ir::Inst;
using ir::Op;
using ir::Value;

Code arithmetic_code(Op op, Type operands) {
  const auto by_type = [&](Code i32, Code f32, Code f64) {
    return operands == Type::I32   ? i32
           : operands == Type::F32 ? f32
           : operands == Type::F64 ? f64
                                   : Code::Evaluate;
  };
  const auto by_kind = [&](Code integer, Code real) {
    return operands == Type::U64 ? Code::Evaluate : is_integer(operands) ? integer : real;
  };
  switch (op) {
    case Op::Add: return by_type(Code::AddI32, Code::AddF32, Code::AddF64);
    case Op::Sub: return by_type(Code::SubI32, Code::SubF32, Code::SubF64);
    case Op::Mul: return by_type(Code::MulI32, Code::MulF32, Code::MulF64);
    case Op::And: return Code::AndInteger;
    case Op::Eq: return by_kind(Code::EqInteger, Code::Evaluate);
    case Op::Ne: return by_kind(Code::NeInteger, Code::Evaluate);
    case Op::Lt: return by_kind(Code::LtInteger, Code::LtReal);
    case Op::Le: return by_kind(Code::LeInteger, Code::LeReal);
    case Op::Select: return Code::Select;
    case Op::AllAgree: return Code::Move;
    default: return Code::Evaluate;
  }
}

class Translator {
 public:
  Translator(const ir::Kernel& kernel, bool is_checked) : kernel_(kernel), homes_(kernel.values.size(), -1) {
    if (is_checked) write_backs_ = analysis::write_backs(kernel);
    static_cast<ir::Interface&>(out_) = kernel;
    out_.registers.resize(Bytecode::first_param + kernel.params.size());
  }

  Bytecode translate() {
    block(kernel_.body);
    emit({Code::Stop});
    return std::move(out_);
  }

 private:
  int fresh(int64_t bits = 0) {
    out_.registers.push_back({bits});
    return static_cast<int>(out_.registers.size()) - 1;
  }

  int home(Value value) {
    if (value.lanes != 1) throw std::logic_error("the reference device runs no vector code");
    if (value.is_constant()) return fresh(value.bits);
    int& home = homes_[value.id];
    if (home < 0) home = fresh();
    return home;
  }

  int here() const { return static_cast<int>(out_.steps.size()); }
  int emit(const Step& step) {
    out_.steps.push_back(step);
    return here() - 1;
  }
  void land(int jump) { out_.steps[jump].c = here(); }
  void move(int to, int from) { emit({.code = Code::Move, .result = to, .a = from}); }

  void assign(std::span<const Value> targets, std::span<const Value> sources) {
    for (size_t i = 0; i < targets.size(); ++i) move(home(targets[i]), home(sources[i]));
  }

  void block(const ir::Block& block) {
    for (const auto& inst : block.insts) instruction(*inst);
  }

  void instruction(const Inst& inst) {
    if (is_arithmetic(inst.op)) return arithmetic(inst);
    switch (inst.op) {
      case Op::Param: return alias(inst, Bytecode::first_param + inst.param());
      case Op::Position: return alias(inst, Bytecode::position + inst.dimension());
      case Op::BlockPosition: return alias(inst, Bytecode::block_position + inst.dimension());
      case Op::Load: return effect(Code::Load, inst);
      case Op::Store: return effect(Code::Store, inst);
      case Op::Update: return effect(Code::Update, inst);
      case Op::CompareSwap: return effect(Code::CompareSwap, inst);
      case Op::Reduce: return effect(Code::Reduce, inst);
      case Op::Fault: return effect(Code::Fault, inst);
      case Op::Print: return effect(Code::Print, inst);
      case Op::Modify: return modify(inst);
      case Op::Barrier: return barrier(inst);
      case Op::If: return branch({inst});
      case Op::For: return counted(ir::ForOp(inst));
      case Op::While: return repeat(ir::WhileOp(inst));
      case Op::Lanes: return lanes(inst);
      default: throw std::logic_error("the reference device cannot run " + std::string(op_name(inst.op)));
    }
  }

  void alias(const Inst& leaf, int home) { homes_[leaf.result().id] = home; }

  void arithmetic(const Inst& inst) {
    std::array<int, 3> operands{};
    for (size_t i = 0; i < inst.operands.size(); ++i) operands[i] = home(inst.operands[i]);
    const Type type = inst.operands.back().type;
    emit({arithmetic_code(inst.op, type), inst.op, inst.result().type, type, home(inst.result()), operands[0],
          operands[1], operands[2]});
  }

  void effect(Code code, const Inst& inst) {
    Effect effect{
        inst.op, inst.combine, inst.index, inst.access, inst.location, {}, write_backs_.contains(&inst)};
    for (Value operand : inst.operands) effect.operands.push_back(home(operand));
    emit({.code = code,
          .result = inst.results.empty() ? 0 : home(inst.result()),
          .a = static_cast<int>(out_.effects.size())});
    out_.effects.push_back(std::move(effect));
  }

  void barrier(const Inst& inst) {
    effect(Code::Barrier, inst);
    out_.effects.back().operands = trip_counts_;
    out_.has_barrier = true;
  }

  void modify(const Inst& inst) {
    const ir::Block& region = inst.regions.front();
    const int begin = here();
    effect(Code::BeginModify, inst);
    out_.steps[begin].result = home(region.arguments.front());
    out_.steps[begin].b = fresh();
    block(region);
    emit({.code = Code::EndModify,
          .a = out_.steps[begin].a,
          .b = out_.steps[begin].b,
          .c = home(region.yields.front())});
    land(begin);
  }

  void branch(const ir::IfOp& choice) {
    const int to_else = emit({.code = Code::JumpUnless, .a = home(choice.condition())});
    block(choice.then());
    assign(choice.inst.results, choice.then().yields);
    const int to_end = emit({Code::Jump});
    land(to_else);
    block(choice.otherwise());
    assign(choice.inst.results, choice.otherwise().yields);
    land(to_end);
  }

  // Emits one trip and returns its first step. Between trips the carried values rest in the loop's results,
  // so no yield is overwritten before it is read.
  int trip(const ir::LoopOp& loop) {
    const bool counts_trips = contains(loop.body(), Op::Barrier);
    if (counts_trips) {
      trip_counts_.push_back(fresh());
      move(trip_counts_.back(), fresh(0));
    }
    const int start = here();
    if (counts_trips)
      emit({.code = Code::AddI32, .result = trip_counts_.back(), .a = trip_counts_.back(), .b = fresh(1)});
    assign(loop.carried(), loop.inst.results);
    block(loop.body());
    assign(loop.inst.results, loop.next());
    if (counts_trips) trip_counts_.pop_back();
    return start;
  }

  // `emit_trip` returns its first step.
  void count(Value counter, Value first, int last, const std::function<int()>& emit_trip) {
    const int runs = fresh();
    move(home(counter), home(first));
    emit({Code::Evaluate, Op::Le, Type::Bool, first.type, runs, home(counter), last});
    const int skip = emit({.code = Code::JumpUnless, .a = runs});
    const int start = emit_trip();
    emit({.code = Code::Next, .a = home(counter), .b = last, .c = start});
    land(skip);
  }

  void counted(const ir::ForOp& loop) {
    assign(loop.inst.results, loop.start());
    count(loop.counter(), loop.first(), home(loop.last()), [&] { return trip(loop); });
  }

  void lanes(const Inst& inst) {
    const Value active = inst.operands.front();
    const ir::Block& body = inst.regions.front();
    const int last = fresh();
    emit({Code::Evaluate, Op::Sub, active.type, active.type, last, home(active), fresh(1)});
    count(body.arguments.front(), ir::zero(active.type), last, [&] {
      const int start = here();
      block(body);
      return start;
    });
  }

  void repeat(const ir::WhileOp& loop) {
    assign(loop.inst.results, loop.start());
    const int start = trip(loop);
    emit({.code = Code::JumpIf, .a = home(loop.again()), .c = start});
  }

  const ir::Kernel& kernel_;
  std::unordered_set<const Inst*> write_backs_;
  Bytecode out_;
  std::vector<int> homes_;
  std::vector<int> trip_counts_;
};

}  // namespace

Bytecode translate(const ir::Kernel& kernel, bool is_checked) {
  return Translator(kernel, is_checked).translate();
}

}  // namespace qc::reference
