#include "compiler/codegen/llvm/writer.h"

namespace qc::codegen::llvm {
namespace {

int bit_width(Type type) { return type == Type::Bool ? 1 : 8 * byte_size(type); }

std::string constant_text(ir::Value value) {
  if (value.type == Type::Bool) return value.bits ? "true" : "false";
  if (is_float(value.type)) return fmt::format("0x{:016X}", static_cast<uint64_t>(value.bits));
  return std::to_string(byte_size(value.type) == 8 ? value.bits : static_cast<int32_t>(value.bits));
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

Operand operand(ir::Value value) {
  const std::string type = type_text(value.type, value.lanes);
  if (!value.is_constant()) return {type, fmt::format("%v{}", value.id)};
  return {type, value.lanes == 1 ? constant_text(value)
                                 : fmt::format("splat ({} {})", type_text(value.type), constant_text(value))};
}

Operand splat(ir::Value constant, int lanes) {
  constant.lanes = lanes;
  return operand(constant);
}

Operand ramp(int lanes, int first) {
  std::string items;
  for (int lane = 0; lane < lanes; ++lane) items += fmt::format("{}i32 {}", lane ? ", " : "", first + lane);
  return {type_text(Type::I32, lanes), "<" + items + ">"};
}

Operand Writer::let(std::string type, const std::string& expression) {
  Operand result{std::move(type), new_label("%t")};
  line("{} = {}", result.name, expression);
  return result;
}

std::string Writer::call(const std::string& type, const std::string& function,
                         const std::vector<Operand>& arguments) {
  std::string types;
  std::string list;
  for (const Operand& argument : arguments) {
    types += (types.empty() ? "" : ", ") + argument.type;
    list += (list.empty() ? "" : ", ") + argument.typed();
  }
  declarations.insert(fmt::format("declare {} @{}({})", type, function, types));
  return fmt::format("call {} @{}({})", type, function, list);
}

}  // namespace qc::codegen::llvm
