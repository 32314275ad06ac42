#include "compiler/codegen/c/variables.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <ranges>
#include <utility>

#include "compiler/codegen/c/operands.h"
#include "compiler/ir/notation.h"
#include "compiler/ir/views.h"

namespace qc::codegen {

using ir::Op;

namespace {

// Whether the condition only compares indices with the extents of arrays.
bool tests_extents(const ir::Kernel& kernel, ir::Value condition) {
  if (const ir::Inst* both = kernel.definition(condition, Op::And))
    return tests_extents(kernel, both->operands[0]) && tests_extents(kernel, both->operands[1]);
  const ir::Inst* less = kernel.definition(condition, Op::Lt);
  const ir::Inst* limit = less ? kernel.definition(named_operands(kernel, *less)[1], Op::Param) : nullptr;
  return limit && kernel.is_extent(limit->param());
}

}  // namespace

Variables::Variable Variables::choose(ir::Value value, Placement::Time now) {
  // Unrolled code has thousands of one name.
  constexpr size_t most_tried = 4;
  const ir::Inst* owner = kernel_.values[value.id].definition;
  std::string wanted = wanted_name(value);
  std::vector<size_t>& alike = by_wanted_name_[wanted];
  for (const size_t i : std::span(alike).last(std::min(alike.size(), most_tried))) {
    Entry& entry = entries_[i];
    if (entry.type != value.type || entry.chosen_for == owner ||
        (entry.holder && is_needed_after(entry.holder, now)))
      continue;
    entry.chosen_for = owner;
    return {entry.name, false, i};
  }
  alike.push_back(entries_.size());
  std::string name = names_.take(wanted);
  entries_.push_back({std::move(wanted), name, value.type, owner});
  return {std::move(name), true, alike.back()};
}

void Variables::hold(const Variable& variable, ir::Value value) {
  changes_.push_back({variable.entry, std::exchange(entries_[variable.entry].holder, value)});
}

std::string Variables::reserve(std::string wanted) {
  std::string name = names_.take(wanted);
  entries_.push_back({std::move(wanted), name});
  return name;
}

void Variables::enter(Placement::Span skipped) {
  scopes_.push_back({entries_.size(), changes_.size(), skipped});
}

void Variables::leave() {
  for (; changes_.size() > scopes_.back().changes; changes_.pop_back())
    entries_[changes_.back().entry].holder = changes_.back().earlier_holder;
  for (; entries_.size() > scopes_.back().entries; entries_.pop_back()) {
    const Entry& entry = entries_.back();
    names_.give_back(entry.wanted, entry.name);
    if (entry.type) by_wanted_name_[entry.wanted].pop_back();
  }
  scopes_.pop_back();
}

bool Variables::is_needed_after(ir::Value value, Placement::Time now) const {
  for (const Placement::Time time : placement_.needed_until(value) | std::views::reverse) {
    if (time <= now) break;
    const auto skips = [&](const Scope& scope) {
      return time >= scope.skipped.begin && time <= scope.skipped.end;
    };
    if (std::ranges::none_of(scopes_, skips)) return true;
  }
  return false;
}

// The user's name for a variable of a branch or a loop may be on the value that its region yields.
std::string Variables::given_name(ir::Value value, int depth) const {
  constexpr int deepest = 4;
  if (value.id < 0 || depth > deepest) return "";
  const ir::ValueInfo& info = kernel_.values[value.id];
  if (!info.name.empty() || !ir::is_control(info.definition->op)) return info.name;
  const ir::Inst& owner = *info.definition;
  if (owner.op == Op::If) {
    const std::string name = given_name(ir::chosen(owner, value, true), depth + 1);
    return name.empty() ? given_name(ir::chosen(owner, value, false), depth + 1) : name;
  }
  const ir::LoopOp loop{owner};
  const ir::ValueSpan list = info.is_argument ? loop.carried() : owner.results;
  const size_t i = std::ranges::find(list, value) - list.begin();
  if (i == list.size()) return "";
  const std::string& own = kernel_.values[loop.carried()[i].id].name;
  const ir::Value next = loop.next()[i];
  if (!own.empty()) return own;
  return next.id < 0 || kernel_.values[next.id].is_argument ? "" : given_name(next, depth + 1);
}

// `row`, or `channel2` for an index that is the constant 2.
std::string Variables::index_name(const ir::Inst& wrap) const {
  constexpr std::array dimensions{"row", "column", "channel"};
  const ir::Value index = wrap.operands[0], extent = wrap.operands[1];
  const ir::Inst* param = kernel_.definition(extent, Op::Param);
  const ir::Size size = param ? ir::Size{1, param->param()} : ir::Size{extent.bits};
  std::string name = "index";
  for (const ir::Buffer& buffer : kernel_.buffers | std::views::reverse) {
    const size_t d = std::ranges::find(buffer.extents, size) - buffer.extents.begin();
    if (buffer.extents.size() > std::max<size_t>(d, 1) && d < dimensions.size()) name = dimensions.at(d);
  }
  return index.is_constant() && index.bits >= 0 ? name + std::to_string(index.bits) : name;
}

std::string Variables::role(ir::Value value) const {
  const ir::Inst& inst = *kernel_.values[value.id].definition;
  if (ir::counted_by(kernel_, value)) return "i";
  if (value.type == Type::Bool) return tests_extents(kernel_, value) ? "is_inside" : "holds";
  if (ir::is_index_wrap(inst.op)) return index_name(inst);
  if (const int buffer = placement_.addressed_buffer(value); buffer >= 0)
    return kernel_.buffers[buffer].name + (placement_.is_whole_address(value) ? "_offset" : "_pixel");
  switch (inst.op) {
    case Op::Load: return kernel_.buffers[inst.buffer()].name + "_value";
    case Op::Update:
    case Op::CompareSwap: return kernel_.buffers[inst.buffer()].name + "_before";
    case Op::Add: return "sum";
    case Op::Sub: return "difference";
    case Op::Mul: return "product";
    case Op::Div: return "quotient";
    case Op::Rem: return "rest";
    case Op::Neg: return "negative";
    case Op::Abs: return "magnitude";
    case Op::Min: return "least";
    case Op::Max: return "greatest";
    case Op::And:
    case Op::Or:
    case Op::Xor:
    case Op::Not:
    case Op::Shl:
    case Op::Shr:
    case Op::Bitcast: return "bits";
    case Op::Convert: return "converted";
    case Op::If:
      // As a read under 'safe has it.
      if (const ir::Inst* load = kernel_.definition(ir::chosen(inst, value, true), Op::Load))
        return role(load->result());
      [[fallthrough]];
    case Op::Select: return "chosen";
    case Op::For:
    case Op::While: return "carried";
    default:
      return ir::notation::mnemonic(inst.op) +
             (ir::is_arithmetic(inst.op) && inst.op != Op::Offset ? "_value" : "");
  }
}

std::string Variables::wanted_name(ir::Value value) const {
  std::string name = given_name(value);
  if (name.empty()) return role(value);
  // v[2] becomes v2, like pos2.
  const size_t bracket = name.find('[');
  if (bracket != std::string::npos && std::isdigit(name[bracket + 1]) && !std::isdigit(name[bracket - 1]))
    name.erase(bracket, 1);
  return name;
}

}  // namespace qc::codegen
