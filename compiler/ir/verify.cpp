// Checks the rules that ir.h and ops.h state, so that a faulty pass is caught where it runs.
#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

#include "compiler/ir/notation.h"
#include "compiler/ir/text.h"
#include "compiler/ir/views.h"

namespace qc::ir {
namespace {

bool same_type(Value a, Value b) { return a.type == b.type && a.lanes == b.lanes; }
bool same_types(ValueSpan a, ValueSpan b) { return std::ranges::equal(a, b, same_type); }
bool is_condition(Value value) { return value.type == Type::Bool && value.lanes == 1; }
bool is_index(Type type) { return type == Type::I32 || type == Type::I64; }
bool is_register(Type type) { return type == Type::Bool || (type >= Type::I32 && type <= Type::F64); }

template <class Item>
bool has(const std::vector<Item>& items, int index) {
  return index >= 0 && index < std::ssize(items);
}

class Verifier {
 public:
  explicit Verifier(const Kernel& kernel)
      : kernel_(kernel), defined_(kernel.values.size()), in_scope_(kernel.values.size()) {}

  void verify() {
    require(kernel_.block.empty() || kernel_.block.size() == kernel_.grid.size(),
            "the block and the grid differ in rank");
    for (const Buffer& buffer : kernel_.buffers)
      require(buffer.space == Space::Global || std::ranges::all_of(buffer.extents, &Size::is_constant),
              "a shared or private buffer has an extent that is not constant");
    require(kernel_.body.arguments.empty() && kernel_.body.yields.empty(),
            "the body has arguments or yields");
    block(kernel_.body, nullptr);
  }

 private:
  void require(bool holds, std::string_view broken) const {
    if (holds) return;
    std::string place = current_ ? notation::mnemonic(current_->op) : "the interface";
    if (current_ && current_->location.line > 0)
      place += fmt::format(", from line {}", current_->location.line);
    throw std::logic_error(
        fmt::format("invalid IR in {}: {}\n{}", place, broken, print_invalid(kernel_, current_)));
  }

  void define(const Values& values, const Inst* owner, bool are_arguments) {
    for (Value value : values) {
      require(has(defined_, value.id), "it defines something that is not a value");
      require(!defined_[value.id], "a value is defined twice");
      require(is_register(value.type), "a value's type is not that of a register");
      const ValueInfo& info = kernel_.values[value.id];
      require(info.is_argument == are_arguments && (are_arguments || info.definition == owner),
              "a value's recorded definition is wrong");
      defined_[value.id] = value;
      in_scope_[value.id] = true;
    }
  }

  void use(const Values& values) const {
    for (Value value : values) {
      if (value.is_constant()) {
        require(is_register(value.type), "a constant's type is not that of a register");
        continue;
      }
      require(has(in_scope_, value.id) && in_scope_[value.id], "a value is used out of scope");
      require(same_type(value, defined_[value.id]), "a value is used with another type than it has");
    }
  }

  void block(const Block& block, const Inst* owner) {
    define(block.arguments, owner, true);
    for (const auto& inst : block.insts) instruction(*inst);
    current_ = owner;
    use(block.yields);
    for (Value value : block.arguments) in_scope_[value.id] = false;
    for (const auto& inst : block.insts)
      for (Value value : inst->results) in_scope_[value.id] = false;
  }

  void instruction(const Inst& inst) {
    current_ = &inst;
    use(inst.operands);
    const bool has_region = inst.op == Op::Modify || (inst.op >= Op::For && inst.op <= Op::Lanes);
    require(inst.regions.size() == (inst.op == Op::If ? 2 : size_t{has_region}), "wrong number of regions");
    if (is_pure(inst.op)) {
      pure(inst);
    } else if (is_access(inst.op)) {
      access(inst);
    } else if (inst.op == Op::LoadRun || inst.op == Op::StoreRun) {
      run(inst);
    } else if (inst.regions.empty()) {
      effect(inst);
    } else {
      control(inst);
    }
    for (const Block& region : inst.regions) block(region, &inst);
    define(inst.results, &inst, false);
  }

  void pure(const Inst& inst) const {
    require(std::ssize(inst.operands) == arity(inst.op) && inst.results.size() == 1,
            "wrong number of operands or results");
    if (is_arithmetic(inst.op)) return arithmetic(inst);
    const Value result = inst.result();
    const Value first = inst.operands.empty() ? Value{} : inst.operands.front();
    switch (inst.op) {
      case Op::Param:
        require(has(kernel_.params, inst.param()), "no such parameter");
        return require(result.type == kernel_.params[inst.param()].type, "the parameter has another type");
      case Op::Position:
        return require(has(kernel_.grid, inst.dimension()), "the grid has no such dimension");
      case Op::BlockPosition:
        return require(has(kernel_.block, inst.dimension()), "the block has no such dimension");
      case Op::Broadcast:
        return require(first.lanes == 1 && first.type == result.type, "it takes a scalar of its own type");
      case Op::Extract:
        return require(result.lanes == 1 && first.type == result.type && inst.operands[1].lanes == 1,
                       "it gives one lane of its operand");
      case Op::Permute:
      case Op::Compress:
        return require(same_type(first, result) && inst.operands[1].lanes == result.lanes,
                       "it keeps the type and lanes");
      case Op::Least: return require(first.type == Type::I32 && result.lanes == 1, "it gives one i32");
      case Op::Any:
        return require(first.type == Type::Bool && is_condition(result), "it takes and gives bool");
      default: return require(is_index(result.type), "the result is not an index");
    }
  }

  void arithmetic(const Inst& inst) const {
    const Op op = inst.op;
    const Value result = inst.result();
    ValueSpan operands = inst.operands;
    if (op == Op::Select) {
      const Value condition = operands.front();
      require(condition.type == Type::Bool && (condition.lanes == 1 || condition.lanes == result.lanes),
              "the condition is not bool");
      operands = operands.subspan(1);
    }
    const Type type = operands.front().type;
    for (Value operand : operands)
      require(operand.type == type && operand.lanes == result.lanes, "the operands differ in type or lanes");
    if (op == Op::Convert) return require(result.type != Type::Bool, "nothing converts to bool");
    if (op == Op::Bitcast) return require(byte_size(type) == byte_size(result.type), "the sizes differ");
    require(result.type == (is_comparison(op) ? Type::Bool : type), "the result has the wrong type");
    if (op >= Op::And && op <= Op::Shr) require(is_integer(type), "it takes integers");
    if (op >= Op::Floor && op <= Op::Hypot) require(is_float(type), "it takes floats");
    if (op == Op::LostInSum) require(is_float(type), "it takes floats");
    if (op == Op::Offset) require(is_index(type), "it takes i32 or i64");
    if (is_index_wrap(op)) require(type == Type::I32, "it takes i32");
    if (op == Op::Scale) require(type == Type::F32, "it takes f32");
    if (op == Op::AllAgree) require(type == Type::Bool, "it takes bool");
  }

  void access(const Inst& inst) const {
    require(has(kernel_.buffers, inst.buffer()), "no such buffer");
    const Buffer& buffer = kernel_.buffers[inst.buffer()];
    const Access& how = inst.access;
    // On a GPU an Update may give the old element.
    const bool gives =
        inst.op == Op::Load || inst.op == Op::CompareSwap || (inst.op == Op::Update && !inst.results.empty());
    const size_t rank = how.flat ? 1 : buffer.extents.size();
    const size_t takes = inst.op == Op::CompareSwap                      ? 2
                         : inst.op == Op::Store || inst.op == Op::Update ? 1
                                                                         : 0;
    require(inst.operands.size() == rank + takes + how.masked && inst.results.size() == size_t{gives},
            "wrong number of operands or results");
    require(how.flat || how.mode != Boundary::Default, "the mode is not resolved");
    require(how.flat || how.mode != Boundary::Checked || has(kernel_.sites, how.site), "it has no site");
    require(!how.masked || inst.operands.back().type == Type::Bool, "the mask is not bool");
    for (Value index : kernel_.indices(inst)) require(is_index(index.type), "an index is not i32 or i64");

    const Type element = register_type(buffer.type);
    const auto are_elements = [&](ValueSpan values) {
      return std::ranges::all_of(values, [&](Value value) { return value.type == element; });
    };
    require(are_elements(ValueSpan(inst.operands).subspan(rank, takes)) && are_elements(inst.results),
            "a value's type is not that of the elements");
    if (inst.op != Op::Modify) return;
    const Block& region = inst.regions.front();
    require(region.arguments.size() == 1 && are_elements(region.arguments) &&
                same_types(region.arguments, region.yields),
            "the region does not map an element to an element");
  }

  void run(const Inst& inst) const {
    require(has(kernel_.buffers, inst.buffer()), "no such buffer");
    require(inst.access.flat && !inst.operands.empty() && is_index(inst.operands.front().type),
            "it has no offset");
    const ValueSpan stored = ValueSpan(inst.operands).subspan(1);
    const ValueSpan elements = inst.op == Op::LoadRun ? inst.results : stored;
    require((elements.size() == 2 || elements.size() == 4) &&
                elements.size() == stored.size() + inst.results.size(),
            "a run has 2 or 4 elements");
    for (Value element : elements)
      require(element.type == register_type(kernel_.buffers[inst.buffer()].type),
              "a value's type is not that of the elements");
  }

  void effect(const Inst& inst) const {
    if (inst.op == Op::Fold || inst.op == Op::Scan || inst.op == Op::Slide) {
      return require(inst.operands.size() == 1U + (inst.op == Op::Slide) &&
                         inst.results.size() == 1U + (inst.op == Op::Scan) &&
                         same_type(inst.operands.front(), inst.results.front()) &&
                         same_type(inst.operands.back(), inst.results.back()),
                     "it gives what it takes");
    }
    if (inst.op == Op::Shuffle || inst.op == Op::Tally) {
      return require(
          inst.operands.size() == 3 && inst.operands.front().type == Type::U32 && inst.results.size() == 1,
          "it takes the members and two values, and gives one");
    }
    require(inst.results.empty(), "it has results");
    if (inst.op == Op::Reduce) {
      require(has(kernel_.outputs, inst.output()) && !inst.operands.empty(), "no such output, or no value");
    } else if (inst.op != Op::Barrier) {
      require(has(kernel_.sites, inst.site()), "no such site");
    }
    if (inst.op == Op::Fault)
      require(!inst.operands.empty() && inst.operands.front().type == Type::I64, "the rank is not i64");
  }

  void control(const Inst& inst) const {
    const size_t operands = inst.operands.size();
    const Block& region = inst.regions.front();
    switch (inst.op) {
      case Op::If:
        require(operands == 1 && is_condition(IfOp{inst}.condition()), "the condition is not one bool");
        for (const Block& side : inst.regions)
          require(side.arguments.empty() && same_types(side.yields, inst.results),
                  "the branches do not yield the results");
        return;
      case Op::For: {
        require(operands >= 2 && !region.arguments.empty(), "it has no bounds or no counter");
        const ForOp loop(inst);
        const Value counter = loop.counter();
        require(is_integer(counter.type) && counter.lanes == 1 && same_type(loop.first(), counter) &&
                    same_type(loop.last(), counter),
                "the bounds and the counter are not integers of one type");
        return carried(loop);
      }
      case Op::While:
        require(!region.yields.empty() && is_condition(WhileOp(inst).again()),
                "the first yield is not one bool");
        return carried({inst});
      default:
        require(operands == 1 && is_index(inst.operands.front().type) && inst.width() > 0,
                "it has no count or width");
        return require(region.arguments.size() == 1 && same_types(region.yields, inst.results),
                       "the region takes a lane and gives the results");
    }
  }

  void carried(const LoopOp& loop) const {
    for (const ValueSpan values : {loop.start(), loop.carried(), loop.next()})
      require(same_types(values, loop.inst.results), "the carried values disagree");
  }

  const Kernel& kernel_;
  Values defined_;
  std::vector<bool> in_scope_;
  const Inst* current_ = nullptr;
};

}  // namespace

void verify(const Kernel& kernel) { Verifier(kernel).verify(); }

}  // namespace qc::ir
