#include "compiler/lower/nan_watch.h"

#include "compiler/lower/arrays.h"
#include "compiler/lower/reductions.h"
#include "compiler/support/nan_message.h"

namespace qc::lower {
namespace {

using ir::Op;
using ir::Value;
using ir::Values;

constexpr char hole = '#';

}  // namespace

Value NanWatch::is_nan(const Element& element) {
  return truth(b, apply(b, Fn::IsNan, std::array{element}, scalar_));
}

void NanWatch::check(Fn fn, std::span<const Element> operands) {
  if (!is_on) return;
  fn = nan_source(fn);
  const Element result = apply(b, fn, operands, scalar_);
  if (is_integer(result.type)) return;
  b.when(is_nan(result), [&] {
    Value is_new = ir::boolean(true);
    std::vector<std::string> texts;
    std::vector<Element> values;
    for (const Element& operand : operands) {
      is_new = b.both(is_new, b.op(Op::Not, is_nan(operand)));
      texts.push_back(operand.imag ? std::string{hole, '+', hole, 'i'} : std::string{hole});
      for (const Value part : parts(convert(b, operand, operand.type))) values.push_back(Element::of(part));
    }
    b.when(is_new, [&] { fault(nan_message(fn, texts), values); });
  });
}

void NanWatch::check_each(Fn fn, const Values& extents, bool is_unrolled, const Operands& operands) {
  if (!is_on) return;
  arrays_.each(extents, is_unrolled, [&](const Values& at) {
    Value is_wanted = ir::boolean(true);
    for (const auto& [test, holds] : guards_) {
      if (arrays_.settled_extents(test) != extents) continue;
      const Value own = truth(b, arrays_.formula_of(test, !is_unrolled).recipe(at));
      is_wanted = b.both(is_wanted, holds ? own : b.op(Op::Not, own));
    }
    b.when(is_wanted, [&] { check(fn, operands(at)); });
  });
}

void NanWatch::check_whole(std::string_view operation, std::span<const Symbol> operands,
                           const Symbol& result) {
  if (!is_on || !result.has_elements() || is_integer(result.type)) return;
  const auto has_nan = [&](std::span<const Symbol> symbols) {
    return truth(b, fold(Fn::Or, Element::of(ir::boolean(false)), symbols,
                         [&](const Element& item) { return Element::of(is_nan(item)); }));
  };
  const auto extreme = [&](Fn fn) {
    return fold(fn, Element::of(fold_start(fn, Type::F64)), operands, [&](const Element& item) {
      const Values own = parts(convert(b, item, item.imag ? Type::C64 : Type::F64));
      return Element::of(b.op(fn == Fn::Min ? Op::Min : Op::Max, own.front(), own.back()));
    });
  };
  b.when(has_nan({&result, 1}), [&] {
    b.when(b.op(Op::Not, has_nan(operands)), [&] {
      const Element least = extreme(Fn::Min);
      const std::string text{hole};
      b.when(is_nan(least), [&] { fault(nan_message(operation, {}, {}), {}); });
      fault(nan_message(operation, text, text), {least, extreme(Fn::Max)});
    });
  });
}

Symbol NanWatch::guarded(const Symbol& test, bool truth, const std::function<Symbol()>& side) {
  if (!is_on || !test.has_elements()) return side();
  guards_.emplace_back(test, truth);
  Symbol result = side();
  guards_.pop_back();
  return result;
}

Element NanWatch::fold(Fn fn, Element start, std::span<const Symbol> symbols,
                       const std::function<Element(const Element&)>& part) {
  for (const Symbol& symbol : symbols) {
    if (!symbol.has_elements()) continue;
    const bool is_unrolled = !symbol.items.empty();
    const Formula items = arrays_.formula_of(symbol, !is_unrolled);
    start = arrays_.fold(fn, start, {items.extents, [&](const Values& at) { return part(items.recipe(at)); }},
                         start.type, is_unrolled);
  }
  return start;
}

void NanWatch::fault(std::string message, std::vector<Element> values) {
  const int rank = static_cast<int>(b.kernel().grid.size());
  message += rank > 1 ? " at position [" : " at position ";
  for (int d = 0; d < rank; ++d) {
    message += d > 0 ? std::string{',', hole} : std::string{hole};
    values.push_back(Element::of(b.leaf(Op::Position, d)));
  }
  if (rank > 1) message += ']';
  std::vector<std::string> pieces(1);
  for (const char letter : message)
    letter == hole ? void(pieces.emplace_back()) : pieces.back().push_back(letter);
  arrays_.fault(std::move(pieces), values);
}

}  // namespace qc::lower
