#include "compiler/lower/mixed.h"

#include <algorithm>

namespace qc::lower {
namespace {

using ir::Value;
using Elements = std::vector<Element>;

// The operands in the two cases: when some mixed one is wide, and when none is.
struct Cases {
  Cases(ir::Builder& b, std::span<const Element> operands) {
    for (const Element& operand : operands) {
      wide.push_back(operand.as_wide());
      narrow.push_back(operand.as_narrow());
      wide_type = common_type(wide_type, operand.type);
      narrow_type = common_type(narrow_type, narrow.back().type);
      if (operand.is_mixed()) is_wide = b.op(ir::Op::Or, is_wide, operand.is_wide);
    }
  }
  bool differ() const { return wide_type != narrow_type && !is_complex(narrow_type); }

  Elements wide, narrow;
  Type wide_type = Type::I32;
  Type narrow_type = Type::I32;
  Value is_wide = ir::boolean(false);
};

Element mix(Element wide, const Element& narrow, Value is_wide) {
  if (common_type(wide.type, Type::I32) == common_type(narrow.type, Type::I32) || narrow.imag) return wide;
  return {wide.type, wide.real, wide.imag, narrow.type, narrow.real, is_wide};
}

Element choose(ir::Builder& b, Value is_wide, const Element& wide, Element narrow) {
  narrow = convert(b, narrow, wide.type);
  return {wide.type, b.select(is_wide, wide.real, narrow.real),
          wide.imag ? b.select(is_wide, wide.imag, narrow.imag) : Value{}};
}

bool holds_exactly(Type type, const Element& element) {
  if (element.is_constant()) {
    const Number number = element.number();
    const bool may_saturate = is_integer(number.type) && std::abs(number.as_double()) >= 0x1p24;
    return !may_saturate && convert(convert(number, real_type(type)), number.type).integer == number.integer;
  }
  if (is_unsigned(type) && !is_unsigned(element.type)) return false;
  return is_float(element.type) || byte_size(element.type) < byte_size(real_type(type));
}

// Whether the operation in the wide type also gives the right value when the operands are narrow.
bool commutes(ir::Builder& b, Fn fn, const Cases& cases, const Element& wide, const Element& narrow,
              Type scalar) {
  const auto is_exact = [&](const Element& operand) { return holds_exactly(cases.wide_type, operand); };
  if (std::ranges::all_of(cases.narrow, &Element::is_constant)) {
    Elements widened;
    for (size_t i = 0; i < cases.wide.size(); ++i)
      widened.push_back(convert(b, cases.narrow[i], cases.wide[i].type));
    return apply(b, fn, widened, scalar) == convert(b, narrow, wide.type);
  }
  if (!is_float(cases.wide_type)) return false;
  if (fn == Fn::Min || fn == Fn::Max || fn == Fn::Clamp) return true;
  if (fn >= Fn::Eq && fn <= Fn::Ge) return std::ranges::any_of(cases.narrow, is_exact);
  // Adding 0, or multiplying by 1.
  if (fn == Fn::Add || fn == Fn::Sub || fn == Fn::Mul) return narrow == cases.narrow[0] && !narrow.real.is(0);
  return is_float(narrow.type) && narrow.type == cases.wide_type;
}

}  // namespace

bool widens_exactly(const Element& element) {
  return !element.is_mixed() || holds_exactly(element.type, element.as_narrow());
}

void unify(ir::Builder& b, std::span<Element> elements, Type type) {
  const Cases cases(b, elements);
  for (Element& element : elements) {
    const Element wide = convert(b, element, type);
    element = cases.differ() && cases.wide_type == type
                  ? mix(wide, convert(b, element.as_narrow(), cases.narrow_type), cases.is_wide)
                  : wide;
  }
}

Element apply_mixed(ir::Builder& b, Fn fn, std::span<const Element> arguments, Type scalar) {
  const Cases cases(b, arguments);
  const bool takes_integers = (fn >= Fn::BitAnd && fn <= Fn::Shr) || fn == Fn::MirrorExt;
  if (!cases.differ() && !takes_integers) return apply(b, fn, cases.wide, scalar);
  const Element wide = apply(b, fn, cases.wide, scalar);
  const Element narrow = apply(b, fn, cases.narrow, scalar);
  return mix(commutes(b, fn, cases, wide, narrow, scalar) ? wide : choose(b, cases.is_wide, wide, narrow),
             narrow, cases.is_wide);
}

Element convert_mixed(ir::Builder& b, const Element& element, Type type) {
  const Element wide = convert(b, element.as_wide(), type);
  if (type == element.type || widens_exactly(element)) return wide;
  return choose(b, element.is_wide, wide, element.as_narrow());
}

Element accumulate(ir::Builder& b, Fn fn, const Element& sum, const Element& term, Type scalar) {
  const Cases cases(b, std::array{sum, term});
  if (!cases.differ() || is_integer(cases.wide_type)) {
    const Element result = apply(b, fn, std::array{sum, term}, scalar);
    // The narrow sum no longer counts, but to drop it would read as an assignment.
    const bool is_now_wide = sum.is_mixed() && !result.is_mixed() && result.type == sum.type;
    return is_now_wide ? mix(result, sum.as_narrow(), ir::boolean(true)) : result;
  }
  return mix(apply(b, fn, cases.wide, scalar), apply(b, fn, cases.narrow, scalar), cases.is_wide);
}

}  // namespace qc::lower
