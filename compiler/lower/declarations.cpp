// What a declared type does to a value. A kernel converts the value once. The host cannot convert an array
// that others share, so it leaves that as it is and converts wherever an operator or an index reads it.

#include "compiler/lower/lowering.h"
#include "compiler/sema/fields.h"

namespace qc::lower {
namespace {

using ir::Op;
using Kind = Symbol::Kind;
using Spec = ast::TypeSpec::Kind;

Symbol with_type(ir::Builder& b, Arrays& arrays, Symbol symbol, Type type) {
  if (symbol.type == type && !symbol.is_mixed() && !symbol.small_type) return symbol;
  symbol = arrays.stored(std::move(symbol));
  for (Element& item : symbol.items) item = convert(b, item, type);
  symbol.type = type;
  symbol.small_type = {};
  symbol.keeps_type = ir::boolean(!symbol.is(Kind::Number));
  return symbol;
}

}  // namespace

Symbol Lowering::coerce(Symbol value, const ast::TypeSpec& type, const std::string& name) {
  if (type.kind == Spec::Any) return value;
  // Whether the host converts an array depends on who shares it.
  if (type.length > 0 || type.element_for(scalar_) != value.type || value.small_type)
    value = arrays.stored(std::move(value));
  // A number is repeated to a declared length anyway.
  if (type.length == 0) arrays.doubt(b.op(Op::Not, value.is_vector));
  value.is_vector = ir::boolean(true);
  if (type.is_reference && !is_host_ && value.of_class != &ast::null_class) {
    throw Error(
        {}, fmt::format("`{}` is a reference, which is for the host only", name),
        fmt::format("declare it without the `^`, or pass {} of its own", with_article(type.of_class->name)));
  }
  if (!suits(type_of(value), type, scalar_)) {
    const char* detail = value.has_elements() && is_complex(value.type) ? " that is complex" : "";
    fail("`{}` is declared as {}, but it gets {}{}", name, type.text, value.description(), detail);
  }
  const Type element = type.element_for(scalar_);
  if (type.kind == Spec::Number) {
    const Element given = arrays.item(value, ir::integer(0));
    if (needs_whole(type) && is_float(given.type)) report_fraction(given, name);
    return Symbol::of(convert(b, given, element));
  }
  if (type.kind != Spec::Array) return value;

  if (value.is(Kind::Number) && (is_host_ || type.length > 0)) {
    const int length = std::max(type.length, 1);
    value = arrays.of_items({length}, std::vector(length, convert(b, value.items[0], element)));
    value.keeps_type = ir::boolean(true);
  }
  if (is_host_) return coerce_on_host(std::move(value), type, name);
  value = *arrays.with_rank(value, type.rank);
  return with_type(b, arrays, type.length > 0 ? arrays.in_registers(value) : value, element);
}

Symbol Lowering::coerce_on_host(Symbol array, const ast::TypeSpec& type, const std::string& name) {
  const Type element = type.element_for(scalar_);
  const bool has_type = array.type == element && !array.is_mixed() && !array.small_type;
  const bool stays_mask = array.type == Type::Bool && type.follows_scalar;
  if (has_type || stays_mask || array.is_named || array.input >= 0) return array;
  if (array.has_other_name) fail("whether `{}` is converted depends on who else holds its array", name);
  return with_type(b, arrays, arrays.in_registers(array), element);
}

void Lowering::report_fraction(const Element& given, const std::string& name) {
  if (!is_host_ && (!is_checked_ || b.location.file->is_library)) return;
  b.when(b.op(Op::Ne, given.real, b.op(Op::Floor, given.real)), [&] {
    const std::string text = fmt::format("`{}` is declared as int, but gets the scalar ", name);
    if (is_host_) return arrays.fault({text, ""}, {given});
    ir::Values operands;
    const int site = arrays.message_site({text, ", which a kernel truncates"}, {given}, operands);
    b.kernel().sites[site].kind = ir::Site::Kind::Warning;
    b.effect(Op::Print, site, operands);
  });
}

Symbol Lowering::with_declared_elements(Symbol value, const ast::Expr& source) {
  if (!is_host_ || !declared_rank(source) || value.is(Kind::Number) || !value.has_elements()) return value;
  return with_type(b, arrays, std::move(value), source.declared->element_for(scalar_));
}

Symbol Lowering::operand(const ast::Expr& expr) {
  const Symbol value = with_declared_elements(evaluate_lazily(expr), expr);
  const int rank = is_host_ && value.rank() > 0 ? declared_rank(expr) : 0;
  return rank == 1 || (rank == 2 && value.rank() == 1) ? arrays.with_rank(value, rank).value_or(value)
                                                       : value;
}

}  // namespace qc::lower
