// Arrays: elementwise operations, folds and matrix products.
#include <algorithm>

#include "compiler/lower/arrays.h"
#include "compiler/lower/mixed.h"
#include "compiler/support/error.h"
#include "compiler/support/shapes.h"
#include "compiler/support/thresholds.h"

namespace qc::lower {
namespace {

using ir::Op;
using ir::Value;
using ir::Values;
using Kind = Symbol::Kind;

// Whether the result of `fn` on two uint8 values is one too.
bool keeps_small_types(Fn fn) {
  return fn == Fn::Min || fn == Fn::Max || fn == Fn::Clamp || fn == Fn::Select || fn == Fn::Real ||
         fn == Fn::Conj;
}

Type type_without_items(Fn fn, std::span<const Symbol> arguments, Type scalar) {
  std::vector<Type> types;
  for (const Symbol& argument : arguments) types.push_back(argument.type);
  return result_type(fn, types, scalar);
}

bool is_in_registers(const Symbol& symbol) { return symbol.is(Kind::Number) || symbol.is(Kind::Vector); }

// Only registers can carry the flags that say so.
bool depends_on_path(const Symbol& symbol) {
  return symbol.is(Kind::Vector) && (symbol.is_mixed() || symbol.may_be_number());
}

Element of_parts(Type type, const Values& parts) {
  return {type, parts[0], is_complex(type) ? parts[1] : Value{}};
}

}  // namespace

Value Arrays::shared_small_type(std::span<const Symbol> symbols, bool keeps_truth) {
  if (std::ranges::none_of(symbols, [](const Symbol& symbol) { return bool(symbol.small_type); })) return {};
  const Value plain = ir::integer(static_cast<int>(Type::I32));
  const Value first = symbols[0].type_code();
  Value agree =
      keeps_truth ? ir::boolean(true) : b.op(Op::Ne, first, ir::integer(static_cast<int>(Type::Bool)));
  for (const Symbol& symbol : symbols) agree = b.both(agree, b.op(Op::Eq, symbol.type_code(), first));
  const auto is_plain = [&](const Symbol& symbol) { return symbol.type_code() == plain; };
  return std::ranges::any_of(symbols, is_plain) ? Value{} : b.select(agree, first, plain);
}

// Gives the operands one rank, and returns the extents of the result.
Values Arrays::line_up(std::vector<Values>& operands) {
  const auto lined_up_as = [&](const auto& shape_of) {
    std::vector<Shape> shapes;
    shapes.reserve(operands.size());
    for (const Values& extents : operands) shapes.push_back(shape_of(extents));
    return broadcast(shapes);
  };
  const bool is_open = std::ranges::any_of(
      operands, [](const Values& extents) { return !std::ranges::all_of(extents, &Value::is_constant); });
  Broadcast lined_up = is_open ? lined_up_as(stand_in) : Broadcast{};
  // Whether a vec is a column depends on its very length.
  if (!is_open || lined_up.has_vec_as_column) {
    for (Values& extents : operands) extents = constants(fixed(extents));
    lined_up = lined_up_as([&](const Values& extents) { return fixed(extents); });
  }
  if (lined_up.has_vec_as_column && !b.location.file->is_library) {
    Diagnostic warning = vec_as_column_warning();
    warning.location = b.location;
    inputs_.warn(std::move(warning));
  }

  Values result(lined_up.shape.rank, ir::integer(1));
  for (size_t i = 0; i < operands.size(); ++i) {
    Values& own = operands[i];
    const Shape& shape = lined_up.operands.at(i);
    if (own.size() == 1 && shape.rank == 2 && shape[0] == 1) own.insert(own.begin(), ir::integer(1));
    own.resize(result.size(), ir::integer(1));
    for (size_t d = 0; d < result.size(); ++d) {
      if (!own[d].is(1)) result[d] = result[d].is(1) ? own[d] : agreed(result[d], own[d]);
    }
  }
  return result;
}

Element Arrays::apply_to(Fn fn, std::span<const Element> elements) {
  if (is_host_ && may_have_three_types(elements))
    fail("it computes a number of three types, depending on the path");
  if (is_host_ && may_have_two_complex_types(elements, fn == Fn::Complex))
    fail("it computes a complex number whose precision depends on the path");
  return apply(b, fn, elements, scalar_);
}

// The result has the right elements, but not yet the flags of its type and shape.
Symbol Arrays::map_elements(Fn fn, const std::vector<Symbol>& arguments) {
  std::vector<Element> samples;
  if (std::ranges::all_of(arguments, [](const Symbol& argument) { return argument.is(Kind::Number); })) {
    for (const Symbol& argument : arguments) samples.push_back(argument.items[0]);
    nans.check(fn, samples);
    return of_items({}, {apply_to(fn, samples)});
  }
  std::vector<Values> extents;
  extents.reserve(arguments.size());
  for (const Symbol& argument : arguments) extents.push_back(settled_extents(argument));
  Formula result{line_up(extents)};
  const bool is_short = has_at_most(result.extents, threshold::items_in_registers());
  bool is_wanted_now = unrolls(result.extents) || std::ranges::any_of(arguments, depends_on_path) ||
                       (is_short && std::ranges::all_of(arguments, is_in_registers));

  std::vector<Formula> operands;
  for (size_t i = 0; i < arguments.size(); ++i) {
    Formula operand = formula_of(arguments[i], !(is_wanted_now && is_short));
    const bool repeats = stand_in(extents[i]) != stand_in(result.extents);
    if (repeats && operand.cost > threshold::named_formula_code())
      operand = buffered(operand, arguments[i].type);
    if (repeats) operand.forget_order();
    result.reads.insert(result.reads.end(), operand.reads.begin(), operand.reads.end());
    result.cost += operand.cost;
    operand.reads.clear();
    operands.push_back(*fitted(std::move(operand), extents[i]));
  }
  NanWatch::Operands operands_at = [operands = std::move(operands)](const Values& at) {
    std::vector<Element> elements;
    for (const Formula& operand : operands) {
      Values own = at;
      for (size_t d = 0; d < own.size(); ++d) own[d] = operand.extents[d].is(1) ? ir::integer(0) : own[d];
      elements.push_back(operand.recipe(own));
    }
    return elements;
  };
  nans.check_each(fn, result.extents, is_wanted_now && is_short, operands_at);
  result.recipe = [this, fn, operands_at = std::move(operands_at), location = b.location](const Values& at) {
    const Placement placed(b, location);
    return apply_to(fn, operands_at(at));
  };
  if (has_at_most(result.extents, 0)) return computed(result, type_without_items(fn, arguments, scalar_));
  if (is_wanted_now) return computed(result, scalar_);

  Element sample;
  result.cost += try_out([&] {
                   for (const Symbol& argument : arguments) {
                     const Type type =
                         argument.type == Type::Bool ? Type::Bool : ir::register_type(argument.type);
                     samples.push_back(argument.is(Kind::Number)
                                           ? argument.items[0]
                                           : of_parts(argument.type, {b.argument(type), b.argument(type)}));
                   }
                   sample = apply_to(fn, samples);
                 }) -
                 1;
  return sample.is_mixed() ? computed(result, sample.type) : deferred(std::move(result), sample.type);
}

Symbol Arrays::map(Fn fn, std::vector<Symbol> arguments) {
  for (Symbol& argument : arguments) argument = as_range(std::move(argument));
  Symbol result = map_elements(fn, arguments);
  if (keeps_small_types(fn)) {
    const bool selects = fn == Fn::Select;
    result.small_type =
        shared_small_type(std::span(arguments).subspan(selects), selects || arguments.size() == 1);
  }
  if (result.is(Kind::Number)) return result;

  // Numbers alone give a number.
  const bool is_uniform = result.is(Kind::Vector) && std::ranges::all_of(arguments, [&](const Symbol& own) {
                            return own.rank() == 0 || fixed_shape(own) == result.shape;
                          });
  result.is_vector = ir::boolean(!is_uniform);
  result.keeps_type = ir::boolean(is_conversion(fn));
  for (const Symbol& argument : arguments) {
    if (argument.is(Kind::Number)) continue;
    if (!is_uniform) doubt(b.op(Op::Not, argument.is_vector));
    result.is_vector = b.op(Op::Or, result.is_vector, argument.is_vector);
    result.keeps_type = b.op(Op::Or, result.keeps_type, argument.keeps_type);
  }
  if (result.type == Type::Bool) result.keeps_type = ir::boolean(false);
  return result;
}

Element Arrays::fold(Fn fn, Element start, const Formula& items, Type type, bool is_unrolled) {
  if (is_unrolled) {
    each(items.extents, true, [&](const Values& at) { start = combine(fn, start, items.recipe(at)); });
    return start;
  }
  const Type total = result_type(fn, std::array{start.type, type}, scalar_);
  const Values initial = parts(convert(b, start, total));
  const auto add = [&](const Values& before, const Element& item) {
    return parts(convert(b, combine(fn, of_parts(total, before), item), total));
  };
  const Round round = [&](const Values& at, const Values& before) { return add(before, items.recipe(at)); };
  if (!is_host_ || fn != Fn::Add || is_integer(total) ||
      has_at_most(items.extents, threshold::items_in_plain_sum()))
    return of_parts(total, nest(items.extents, false, initial, round));

  // The interpreter adds in double. Adding up a long row piece by piece comes close, and needs no double.
  const Value piece = ir::integer(threshold::items_in_partial_sum());
  Values pieces = items.extents;
  size_t cut = pieces.size() - 1;
  while (cut > 0 && has_at_most({pieces.begin() + static_cast<long>(cut), pieces.end()}, piece.bits)) --cut;
  Values inside(pieces.begin() + static_cast<long>(cut), pieces.end());
  pieces.resize(cut + 1);
  const Value length = pieces[cut];
  pieces[cut] = b.add(b.op(Op::Div, b.add(length, -1), piece), 1);
  return of_parts(total, nest(pieces, false, initial, [&](const Values& outer, const Values& before) {
                    const Value first = b.mul(outer[cut], piece);
                    inside[0] = b.op(Op::Min, piece, b.sub(length, first));
                    const Values zero = parts(Element::of(Number::of_integer(0, total)));
                    const Values partial = nest(inside, false, zero, [&](Values at, const Values& so_far) {
                      at[0] = b.add(first, at[0]);
                      at.insert(at.begin(), outer.begin(), outer.end() - 1);
                      return round(at, so_far);
                    });
                    return add(before, of_parts(total, partial));
                  }));
}

Symbol Arrays::matrix_product(const Symbol& left, const Symbol& right) {
  const ProductShape shape = product_shape(fixed_shape(left), fixed_shape(right));
  const Values steps = constants({shape.rows, shape.columns, shape.inner});
  // The interpreter has BLAS.
  if (is_host_ && !has_at_most(steps, threshold::product_in_host_loop()))
    fail("it multiplies matrices of sizes {} and {}", size_text(fixed_shape(left)),
         size_text(fixed_shape(right)));
  const bool is_unrolled = has_at_most(steps, threshold::unrolled_product()) || left.is_mixed() ||
                           right.is_mixed() ||
                           (!deferral.is_allowed() && shape.inner <= threshold::items_in_registers());
  const bool is_short = is_unrolled && shape.result.count() <= threshold::items_in_registers();
  // Each element of a factor is used many times.
  const auto factor = [&](const Symbol& symbol, const Shape& as) {
    if (is_short && symbol.is(Kind::Formula)) return reshaped(formula_of(copied(symbol), false), as);
    const Formula items = formula_of(symbol, !is_short);
    return reshaped(items.cost > 1 ? buffered(items, symbol.type) : items, as);
  };
  const Formula rows = factor(left, {shape.rows, shape.inner});
  const Formula columns = factor(right, {shape.inner, shape.columns});
  const Type term = result_type(Fn::Mul, std::array{left.type, right.type}, scalar_);

  Formula product{
      constants({shape.rows, shape.columns}), {}, rows.reads, threshold::named_formula_code() + 1};
  product.reads.insert(product.reads.end(), columns.reads.begin(), columns.reads.end());
  product.forget_order();
  product.recipe = [=, this, location = b.location](const Values& at) {
    const Placement placed(b, location);
    const Formula terms{{ir::integer(shape.inner)}, [&](const Values& k) {
                          const Element first = rows.recipe({at[0], k[0]});
                          return combine(Fn::Mul, first, columns.recipe({k[0], at[1]}));
                        }};
    return fold(Fn::Add, Element::of(ir::integer(0)), terms, term, is_unrolled);
  };
  product = reshaped(std::move(product), shape.result);
  Symbol result = is_unrolled ? computed(product, scalar_) : deferred(std::move(product), term);
  result.keeps_type = b.op(Op::Or, left.keeps_type, right.keeps_type);
  return result;
}

}  // namespace qc::lower
