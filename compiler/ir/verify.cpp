// Checks the rules that ir.h and ops.h state, so that a faulty pass is caught where it runs.
#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

#include "compiler/ir/ir.h"

namespace qc::ir {
namespace {

using Span = std::span<const Value>;

bool same_type(Value a, Value b) { return a.type == b.type && a.lanes == b.lanes; }
bool same_types(Span a, Span b) { return std::ranges::equal(a, b, same_type); }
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
    std::string place = current_ ? std::string(op_name(current_->op)) : "the interface";
    if (current_ && !current_->results.empty()) place += fmt::format(" %{}", current_->result().id);
    throw std::logic_error(fmt::format("invalid IR in {}: {}\n{}", place, broken, print(kernel_)));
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
      if (!has(in_scope_, value.id) || !in_scope_[value.id])
        require(false, fmt::format("%{} is used out of scope", value.id));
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
        require(has(kernel_.params, inst.index), "no such parameter");
        return require(result.type == kernel_.params[inst.index].type, "the parameter has another type");
      case Op::Position: return require(has(kernel_.grid, inst.index), "the grid has no such dimension");
      case Op::BlockPosition:
        return require(has(kernel_.block, inst.index), "the block has no such dimension");
      case Op::Broadcast:
        return require(first.lanes == 1 && first.type == result.type, "it takes a scalar of its own type");
      case Op::Extract:
        return require(result.lanes == 1 && first.type == result.type && inst.operands[1].lanes == 1,
                       "it gives one lane of its operand");
      case Op::Permute:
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
    Span operands = inst.operands;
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
    if (op == Op::AllAgree) require(type == Type::Bool, "it takes bool");
  }

  void access(const Inst& inst) const {
    require(has(kernel_.buffers, inst.index), "no such buffer");
    const Buffer& buffer = kernel_.buffers[inst.index];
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
    const auto are_elements = [&](Span values) {
      return std::ranges::all_of(values, [&](Value value) { return value.type == element; });
    };
    require(are_elements(Span(inst.operands).subspan(rank, takes)) && are_elements(inst.results),
            "a value's type is not that of the elements");
    if (inst.op != Op::Modify) return;
    const Block& region = inst.regions.front();
    require(region.arguments.size() == 1 && are_elements(region.arguments) &&
                same_types(region.arguments, region.yields),
            "the region does not map an element to an element");
  }

  void effect(const Inst& inst) const {
    if (inst.op == Op::ShuffleDown)
      return require(same_types(inst.operands, inst.results), "it gives what it takes");
    require(inst.results.empty(), "it has results");
    if (inst.op == Op::Reduce) {
      require(has(kernel_.outputs, inst.index) && !inst.operands.empty(), "no such output, or no value");
    } else if (inst.op != Op::Barrier) {
      require(has(kernel_.sites, inst.index), "no such site");
    }
    if (inst.op == Op::Fault)
      require(!inst.operands.empty() && inst.operands.front().type == Type::I64, "the rank is not i64");
  }

  void control(const Inst& inst) const {
    const Span operands = inst.operands;
    const Span arguments = inst.regions.front().arguments;
    const Span yields = inst.regions.front().yields;
    const auto are_results = [&](Span values) { return same_types(values, inst.results); };
    switch (inst.op) {
      case Op::If:
        require(operands.size() == 1 && is_condition(operands[0]), "the condition is not one bool");
        return require(arguments.empty() && are_results(yields) && are_results(inst.regions[1].yields),
                       "the branches do not yield the results");
      case Op::For:
        require(operands.size() >= 2 && !arguments.empty() && is_integer(arguments[0].type) &&
                    arguments[0].lanes == 1 && same_type(operands[0], arguments[0]) &&
                    same_type(operands[1], arguments[0]),
                "the bounds and the counter are not integers of one type");
        return require(
            are_results(operands.subspan(2)) && are_results(arguments.subspan(1)) && are_results(yields),
            "the carried values disagree");
      case Op::While:
        require(!yields.empty() && is_condition(yields[0]), "the first yield is not one bool");
        return require(are_results(operands) && are_results(arguments) && are_results(yields.subspan(1)),
                       "the carried values disagree");
      default:
        require(operands.size() == 1 && is_index(operands[0].type) && inst.index > 0,
                "it has no count or width");
        return require(arguments.size() == 1 && yields.empty() && inst.results.empty(),
                       "the region takes a lane and gives nothing");
    }
  }

  const Kernel& kernel_;
  Values defined_;
  std::vector<bool> in_scope_;
  const Inst* current_ = nullptr;
};

}  // namespace

void verify(const Kernel& kernel) { Verifier(kernel).verify(); }

}  // namespace qc::ir
