// The IR as text, for --dump-ir, `qc compile --target ir` and tests.
#include <fmt/core.h>

#include <array>
#include <cctype>

#include "compiler/ir/ir.h"

namespace qc::ir {
namespace {

template <class Range, class Text>
std::string joined(const Range& items, const Text& text, std::string_view separator = ", ") {
  std::string all;
  for (const auto& item : items) {
    if (!all.empty()) all += separator;
    all += text(item);
  }
  return all;
}

std::string type_text(Type type, int lanes = 1) {
  constexpr std::array names{"bool", "i8",  "u8",  "i16", "u16", "i32", "u32",
                             "i64",  "u64", "f32", "f64", "c32", "c64"};
  const char* name = names[static_cast<int>(type)];
  return lanes == 1 ? name : fmt::format("{}x{}", name, lanes);
}

// "CompareSwap" becomes "compare_swap".
std::string mnemonic(Op op) {
  std::string text;
  for (char letter : op_name(op)) {
    if (std::isupper(letter) && !text.empty()) text += '_';
    text += static_cast<char>(std::tolower(letter));
  }
  return text;
}

std::string constant_text(Value value) {
  const Number number = value.number();
  if (value.type == Type::Bool) return value.bits ? "true" : "false";
  if (is_integer(value.type)) return number.text();
  return value.type == Type::F32 ? fmt::format("{:#}", static_cast<float>(number.real))
                                 : fmt::format("{:#}", number.real);
}

class Printer {
 public:
  explicit Printer(const Kernel& kernel) : kernel_(kernel) {}

  std::string print() {
    interface();
    block(kernel_.body, 1);
    return text_ + "}\n";
  }

 private:
  std::string use(Value value) const {
    if (!value) return "%none";
    if (value.is_constant()) return constant_text(value);
    const bool named = value.id < std::ssize(kernel_.values) && !kernel_.values[value.id].name.empty();
    return named ? fmt::format("%{}.{}", kernel_.values[value.id].name, value.id)
                 : fmt::format("%{}", value.id);
  }

  std::string uses(std::span<const Value> values) const {
    return joined(values, [&](Value value) { return use(value); });
  }

  std::string definitions(const Values& values) const {
    return joined(values, [&](Value value) { return use(value) + ":" + type_text(value.type, value.lanes); });
  }

  // Names repeat, so the index goes with each. The printer also serves to show a kernel that is not valid.
  template <class Item>
  static std::string named(char sigil, const std::vector<Item>& items, int index) {
    const bool valid = index >= 0 && index < std::ssize(items);
    return fmt::format("{}{}.{}", sigil, valid ? items[index].name : "?", index);
  }

  std::string sizes(const std::vector<Size>& extents) const {
    return joined(extents, [&](const Size& size) {
      if (size.is_constant()) return std::to_string(size.factor);
      const std::string param = named('$', kernel_.params, size.param);
      return size.factor == 1 ? param : fmt::format("{}*{}", size.factor, param);
    });
  }

  void interface() {
    text_ = fmt::format("kernel {} grid [{}]", kernel_.name, sizes(kernel_.grid));
    if (!kernel_.block.empty())
      text_ += fmt::format(" block [{}]", joined(kernel_.block, [](int64_t n) { return std::to_string(n); }));
    text_ += fmt::format("{}{} {{\n", kernel_.ordered ? " ordered" : "", kernel_.wide ? " wide" : "");
    for (int i = 0; i < std::ssize(kernel_.params); ++i)
      line(1, fmt::format("param {}: {}", named('$', kernel_.params, i), type_text(kernel_.params[i].type)));
    for (int i = 0; i < std::ssize(kernel_.buffers); ++i) buffer(i);
    for (int i = 0; i < std::ssize(kernel_.outputs); ++i) {
      const Output& output = kernel_.outputs[i];
      line(1, fmt::format("output {}: {} by {}", named('^', kernel_.outputs, i), type_text(output.type),
                          mnemonic(output.combine)));
    }
  }

  void buffer(int index) {
    constexpr std::array spaces{"global", "shared", "private"};
    const Buffer& buffer = kernel_.buffers[index];
    line(1, fmt::format("{} {}: {}[{}]{}{}{}", spaces[static_cast<int>(buffer.space)],
                        named('@', kernel_.buffers, index), type_text(buffer.type), sizes(buffer.extents),
                        buffer.read ? " read" : "", buffer.written ? " written" : "",
                        buffer.starts_zeroed ? " zeroed" : ""));
  }

  std::string access(const Inst& inst) const {
    const Access& how = inst.access;
    const bool valid = inst.index >= 0 && inst.index < std::ssize(kernel_.buffers);
    const std::span<const Value> operands = inst.operands;
    const size_t rank = how.flat || !valid ? 1 : kernel_.buffers[inst.index].extents.size();
    const size_t count = std::min(rank, operands.size());
    std::string text =
        fmt::format("{}[{}]", named('@', kernel_.buffers, inst.index), uses(operands.first(count)));
    if (count < operands.size()) text += ", " + uses(operands.subspan(count));
    if (inst.op == Op::Update) text += " by " + mnemonic(inst.combine);
    if (!how.flat) text += fmt::format(" '{}", boundary_name(how.mode));
    if (!how.flat && how.inside) text += fmt::format(" inside={:#b}", how.inside);
    if ((inst.op == Op::Update || inst.op == Op::Modify) && how.atomic) text += " atomic";
    if (how.stride != 1) text += fmt::format(" stride={}", how.stride);
    if (how.masked) text += " masked";
    return text;
  }

  // What follows the mnemonic.
  std::string details(const Inst& inst) const {
    if (is_access(inst.op)) return access(inst);
    std::string operands = uses(inst.operands);
    const auto before_operands = [&](const std::string& text) {
      return operands.empty() ? text : text + ", " + operands;
    };
    switch (inst.op) {
      case Op::Param: return named('$', kernel_.params, inst.index);
      case Op::Position:
      case Op::BlockPosition:
      case Op::GroupId:
      case Op::GroupCount:
      case Op::LocalId: return std::to_string(inst.index);
      case Op::Reduce: return before_operands(named('^', kernel_.outputs, inst.index));
      case Op::Lanes: return before_operands(fmt::format("width={}", inst.index));
      case Op::Fault:
      case Op::Print: return before_operands(fmt::format("site={}", inst.index));
      default: return operands;
    }
  }

  void instruction(const Inst& inst, int depth) {
    std::string head = inst.results.empty() ? "" : definitions(inst.results) + " = ";
    head += mnemonic(inst.op);
    if (const std::string rest = details(inst); !rest.empty()) head += " " + rest;
    for (const Block& region : inst.regions) {
      const bool is_first = &region == &inst.regions.front();
      if (!is_first && region.insts.empty() && region.yields.empty()) continue;
      if (!is_first) head += " else";
      line(depth, head + (region.arguments.empty() ? " {" : " { |" + definitions(region.arguments) + "|"));
      block(region, depth + 1);
      head = "}";
    }
    line(depth, head);
  }

  void block(const Block& block, int depth) {
    for (const auto& inst : block.insts) instruction(*inst, depth);
    if (!block.yields.empty()) line(depth, "yield " + uses(block.yields));
  }

  void line(int depth, const std::string& text) { text_ += std::string(2 * depth, ' ') + text + "\n"; }

  const Kernel& kernel_;
  std::string text_;
};

}  // namespace

std::string print(const Kernel& kernel) { return Printer(kernel).print(); }

}  // namespace qc::ir
