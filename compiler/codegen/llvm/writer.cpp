#include "compiler/codegen/llvm/writer.h"

#include <utility>

#include "compiler/support/thresholds.h"

namespace qc::codegen::llvm {
namespace {

int bit_width(Type type) { return type == Type::Bool ? 1 : 8 * byte_size(type); }

std::string constant_text(ir::Value value) {
  if (value.type == Type::Bool) return value.bits ? "true" : "false";
  if (is_float(value.type)) return fmt::format("0x{:016X}", static_cast<uint64_t>(value.bits));
  const int unused = 64 - bit_width(value.type);
  return std::to_string(value.bits << unused >> unused);
}

std::string resizing(const Operand& value, Type from, Type to, int lanes) {
  const char* how = bit_width(to) < bit_width(from) ? "trunc" : is_unsigned(from) ? "zext" : "sext";
  return fmt::format("{} {} to {}", how, value.typed(), type_text(to, lanes));
}

std::string argument_list(const std::vector<Operand>& arguments) {
  std::string list;
  for (const Operand& argument : arguments) list += (list.empty() ? "" : ", ") + argument.typed();
  return list;
}

}  // namespace

std::string type_text(Type type, int lanes) {
  const std::string element = type == Type::F32   ? "float"
                              : type == Type::F64 ? "double"
                                                  : fmt::format("i{}", bit_width(type));
  return lanes == 1 ? element : fmt::format("<{} x {}>", lanes, element);
}

std::string type_suffix(Type type, int lanes) {
  return fmt::format("{}{}{}", lanes == 1 ? "" : fmt::format("v{}", lanes), is_float(type) ? 'f' : 'i',
                     bit_width(type));
}

Operand splat(ir::Value constant, int lanes) {
  const std::string text = constant_text(constant);
  return {type_text(constant.type, lanes),
          lanes == 1 ? text : fmt::format("splat ({} {})", type_text(constant.type), text)};
}

Operand ramp(int lanes, int first) {
  std::string items;
  for (int lane = 0; lane < lanes; ++lane) items += fmt::format("{}i32 {}", lane ? ", " : "", first + lane);
  return {type_text(Type::I32, lanes), "<" + items + ">"};
}

Writer::Writer(const schedule::cpu::ThreadPlan& plan, VectorLibrary library)
    : kernel(plan.kernel),
      is_optimised(plan.is_optimised),
      keeps_selects(plan.keeps_selects),
      has_avx512(plan.words_in_a_register == 16),
      types(plan.kernel, plan.words_in_a_register + 1),
      library(library) {}

Operand Writer::held(ir::Value value) const {
  value.type = types.held(value);
  if (value.is_constant()) return splat(value, value.lanes);
  return {type_text(value.type, value.lanes), fmt::format("%v{}", value.id)};
}

Operand Writer::as(ir::Value value, Type type) {
  // LLVM searches its whole pool of float constants at each use, but an integer is part of the instruction.
  if (value.is_constant() && is_float(type) && value.lanes == 1 && !is_optimised &&
      std::ssize(kernel.values) > threshold::vectorised_code()) {
    const int64_t bits =
        type == Type::F64 ? value.bits : std::bit_cast<int32_t>(static_cast<float>(value.number().real));
    return let(type_text(type), fmt::format("bitcast i{} {} to {}", bit_width(type), bits, type_text(type)));
  }
  if (value.is_constant()) return splat({.type = type, .id = value.id, .bits = value.bits}, value.lanes);
  const Type from = types.held(value);
  if (bit_width(from) == bit_width(type)) return held(value);
  return let(type_text(type, value.lanes), resizing(held(value), from, type, value.lanes));
}

std::string Writer::resized(const std::string& expression, Type from, Type to, int lanes) {
  if (bit_width(from) == bit_width(to)) return expression;
  return resizing(let(type_text(from, lanes), expression), from, to, lanes);
}

void Writer::place(const std::string& new_label) {
  label = new_label;
  body += label + ":\n";
}

Operand Writer::let(std::string type, const std::string& expression) {
  Operand result{std::move(type), new_label("%t")};
  line("{} = {}", result.name, expression);
  return result;
}

std::string Writer::call(const std::string& type, const std::string& function,
                         const std::vector<Operand>& arguments) {
  std::string kinds;
  for (const Operand& argument : arguments) kinds += (kinds.empty() ? "" : ", ") + argument.type;
  declarations.insert(fmt::format("declare {} @{}({})", type, function, kinds));
  return fmt::format("call {} @{}({})", type, function, argument_list(arguments));
}

std::string Writer::call_shared(const std::string& type, const std::string& function,
                                const std::vector<Operand>& arguments, const Routine& write,
                                std::string_view convention) {
  if (shared_functions_.insert(function).second) {
    std::string outer_body = std::exchange(body, {});
    const int outer_next = std::exchange(next_, 0);
    std::vector<Operand> parameters = arguments;
    for (Operand& parameter : parameters) parameter.name = new_label("%p");
    line("ret {}", write(parameters).typed());
    std::erase(body, '\n');
    declarations.insert(fmt::format("define internal {}{} @{}({}) {} {{{} }}", convention, type, function,
                                    argument_list(parameters), function_attributes, body));
    body = std::move(outer_body);
    next_ = outer_next;
  }
  return fmt::format("call {}{} @{}({})", convention, type, function, argument_list(arguments));
}

}  // namespace qc::codegen::llvm
