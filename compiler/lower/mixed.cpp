// An operation on a mixed number is done twice, once for each type, and the two results are joined into a new
// mixed number. The join needs a select unless the operation on the wide value gives the right answer on both
// paths. That is tried out: the narrow operand is promoted first, and the builder, which shares equal values,
// shows whether that made any difference. Without the select, `s += x[i]` stays a plain sum.

#include "compiler/lower/mixed.h"

#include <algorithm>

namespace qc::lower {
namespace {

using ir::Op;
using ir::Value;
using Elements = std::vector<Element>;

// Types narrower than int compute as int does.
Type computed_as(Type type) { return common_type(type, Type::I32); }

Element choose(ir::Builder& b, Value condition, const Element& yes, const Element& no) {
  return {yes.type, b.select(condition, yes.real, no.real),
          yes.imag ? b.select(condition, yes.imag, no.imag) : Value{}};
}

Element mix(const Element& wide, const Element& narrow, Value is_wide) {
  if (computed_as(wide.type) == computed_as(narrow.type) || narrow.imag || is_wide.is(1)) return wide;
  return is_wide.is(0) ? narrow : Element{wide.type, wide.real, wide.imag, narrow.type, narrow.real, is_wide};
}

// `wide` where `is_wide` holds, and else `narrow`. Both may be mixed. `covers` says that the wide value of
// `wide` is right on both paths.
Element join(ir::Builder& b, Value is_wide, const Element& wide, const Element& narrow, bool covers) {
  const Type type = wide.type == narrow.type ? wide.type : common_type(wide.type, narrow.type);
  const Element value =
      covers ? promote(b, wide, type) : choose(b, is_wide, promote(b, wide, type), promote(b, narrow, type));
  const Element first = wide.as_narrow();
  const Element second = narrow.as_narrow();
  const Type least = std::min(computed_as(first.type), computed_as(second.type));
  const auto where_wide = [&](const Element& side) {
    return computed_as(side.as_narrow().type) != least ? ir::boolean(true)
           : side.is_mixed()                           ? side.is_wide
                                                       : ir::boolean(false);
  };
  const Type both = first.type == second.type ? first.type : least;
  const Element narrowest = where_wide(wide).is(1) ? second
                            : where_wide(narrow).is(1)
                                ? first
                                : choose(b, is_wide, promote(b, first, both), promote(b, second, both));
  return mix(value, narrowest, b.select(is_wide, where_wide(wide), where_wide(narrow)));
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

// The cases that sharing values cannot show. Converting to a float keeps the order of numbers.
bool commutes_with_promotion(Fn fn, std::span<const Element> operands, const Element& narrow) {
  Type type = Type::I32;
  for (const Element& operand : operands) type = common_type(type, operand.type);
  const auto is_of_other_type = [&](const Element& operand) {
    return operand.is_mixed() && operand.type != type;
  };
  if (!is_float(type) || std::ranges::any_of(operands, is_of_other_type)) return false;
  if (fn == Fn::Min || fn == Fn::Max || fn == Fn::Clamp) return narrow.as_narrow().type <= Type::I32;
  if (fn >= Fn::Eq && fn <= Fn::Ge)
    return std::ranges::any_of(operands,
                               [&](const Element& e) { return holds_exactly(type, e.as_narrow()); });
  // Adding 0, or multiplying by 1.
  return (fn == Fn::Add || fn == Fn::Sub || fn == Fn::Mul) && narrow == operands[0].as_narrow() &&
         !narrow.is_constant();
}

}  // namespace

Element promote(ir::Builder& b, const Element& element, Type type) {
  if (element.type == type) return element.as_wide();
  if (!is_integer(type)) return convert(b, element, type);
  const Element wide{type, b.convert(element.real, ir::register_type(type))};
  return widens_exactly(element) ? wide
                                 : choose(b, element.is_wide, wide, promote(b, element.as_narrow(), type));
}

bool widens_exactly(const Element& element) {
  return !element.is_mixed() || holds_exactly(element.type, element.as_narrow());
}

bool may_have_three_types(std::span<const Element> operands) {
  const auto first = std::ranges::find_if(operands, &Element::is_mixed);
  return std::any_of(first, operands.end(), [&](const Element& operand) {
    return operand.is_mixed() && operand.type != first->type && operand.is_wide != first->is_wide;
  });
}

bool may_have_two_complex_types(std::span<const Element> operands, bool makes_complex) {
  const auto is_double = [](const Element& operand) { return real_type(operand.type) == Type::F64; };
  const auto is_always_double = [&](const Element& operand) { return is_double(operand.as_narrow()); };
  const auto is_always_complex = [](const Element& operand) { return is_complex(operand.as_narrow().type); };
  return std::ranges::any_of(operands, is_double) && std::ranges::none_of(operands, is_always_double) &&
         (makes_complex || std::ranges::any_of(operands, is_always_complex));
}

Element int_if_it_fits(ir::Builder& b, Value value) {
  const Value is_wide = b.op(Op::Lt, ir::integer(ir::Interval::of(Type::I32).high, Type::I64), value);
  return mix(Element::of(value), Element::of(b.convert(value, Type::I32)), is_wide);
}

Element without_truth_values(ir::Builder& b, Element item) {
  if (item.type == Type::Bool) return convert(b, item, Type::I32);
  if (item.is_mixed() && item.narrow_type == Type::Bool) {
    item.narrow = b.convert(item.narrow, Type::I32);
    item.narrow_type = Type::I32;
  }
  return item;
}

void unify(ir::Builder& b, std::span<Element> elements, Type type) {
  if (elements.empty()) return;
  Value is_wide = ir::boolean(false);
  Type narrow_type = elements[0].as_narrow().type;
  for (const Element& element : elements) {
    if (element.is_mixed()) is_wide = b.op(Op::Or, is_wide, element.is_wide);
    const Type own = element.as_narrow().type;
    narrow_type = own == narrow_type ? own : common_type(narrow_type, own);
  }
  const bool has_type = std::ranges::count(elements, type, &Element::type) > 0;
  for (Element& element : elements) {
    const Element wide = convert(b, element, type);
    if (is_wide.is(0) || !has_type) {
      element = wide;
      continue;
    }
    const Element narrow = convert(b, element.as_narrow(), narrow_type);
    element =
        mix(is_unsigned(type) ? choose(b, is_wide, wide, promote(b, narrow, type)) : wide, narrow, is_wide);
  }
}

Element apply_mixed(ir::Builder& b, Fn fn, std::span<const Element> arguments, Type scalar) {
  const Value is_wide = std::ranges::find_if(arguments, &Element::is_mixed)->is_wide;
  const auto apply_with = [&](const auto& replace) {
    Elements operands(arguments.begin(), arguments.end());
    for (Element& operand : operands) operand = operand.is_wide == is_wide ? replace(operand) : operand;
    return apply(b, fn, operands, scalar);
  };
  const Element wide = apply_with([](const Element& e) { return e.as_wide(); });
  const Element narrow = apply_with([](const Element& e) { return e.as_narrow(); });
  const Element promoted = apply_with([&](const Element& e) { return promote(b, e.as_narrow(), e.type); });
  const bool covers =
      promoted.type >= narrow.type && (promoted.as_wide() == promote(b, narrow, promoted.type) ||
                                       commutes_with_promotion(fn, arguments, narrow));
  return join(b, is_wide, wide, narrow, covers);
}

Element convert_mixed(ir::Builder& b, const Element& element, Type type) {
  const Element wide = convert(b, element.as_wide(), type);
  if ((type == element.type && !is_unsigned(type)) || widens_exactly(element)) return wide;
  return choose(b, element.is_wide, wide, convert(b, element.as_narrow(), type));
}

Element accumulate(ir::Builder& b, Fn fn, const Element& sum, const Element& term, Type scalar) {
  // Narrow terms wrap until the first wide one comes, so only zeros among them may be reordered.
  const Element narrow_term = term.as_narrow();
  const bool adds_zero = term.is_mixed() && narrow_term.is_constant() && !narrow_term.number().is_true() &&
                         computed_as(narrow_term.type) == Type::I32 && sum.type == term.type;
  const Element result = apply(b, fn, std::array{sum, adds_zero ? term.as_wide() : term}, scalar);
  if (!sum.is_mixed() || result.is_mixed() || result.type != sum.type) return result;
  // The narrow sum no longer counts, but to drop it would read as an assignment.
  const Value is_wide = adds_zero ? b.op(Op::Or, sum.is_wide, term.is_wide) : ir::boolean(true);
  return {result.type, result.real, result.imag, sum.narrow_type, sum.narrow, is_wide};
}

}  // namespace qc::lower
