#include "compiler/lower/merge.h"

#include <fmt/core.h>

namespace qc::lower {
namespace {

using Kind = Symbol::Kind;

constexpr int64_t most_carried = 256;
// Host code has the interpreter to fall back on, which is better than compiling for a long time.
constexpr int64_t most_carried_by_host = 64;

Symbol conflict(const Symbol& first, const Symbol& second) {
  const bool alike = first.description() == second.description();
  return {.kind = Kind::Conflict,
          .text = fmt::format("{} on one path and {} on another", first.description(),
                              alike ? "a different one" : second.description())};
}

bool is_carried(const Symbol& form) { return form.is(Kind::Number) || form.is(Kind::Vector); }

}  // namespace

// Whether the symbol means something only where it was made.
bool Merger::is_local(const Symbol& symbol) const {
  if (symbol.is(Kind::Array)) return b.kernel().buffers[symbol.buffer].space == ir::Space::Private;
  return is_carried(symbol) || (symbol.is(Kind::Function) && symbol.input < 0);
}

Symbol Merger::form(const Symbol& first, const Symbol& second) {
  if (first.is(Kind::Conflict) || second.is(Kind::Conflict)) return first.is(Kind::Conflict) ? first : second;
  if (first.is(Kind::Undefined) && !second.is(Kind::Undefined)) return form(second, first);
  const Symbol& other = second.is(Kind::Undefined) ? first : second;
  if (first == other && !is_local(first)) return first;
  if (!first.has_elements() || !other.has_elements() || (!is_local(first) && !is_local(other))) {
    return conflict(first, second);
  }
  // A number serves as a vector of equal items, so that a sum of vectors can start at 0.
  const Shape one = arrays_.fixed_shape(first);
  const Shape two = arrays_.fixed_shape(other);
  const Shape shape = one.rank == 0 ? two : one;
  if ((two.rank > 0 && two != shape) ||
      shape.count() > (arrays_.is_host() ? most_carried_by_host : most_carried))
    return conflict(first, second);

  const Type type = first.type == other.type ? first.type : common_type(first.type, other.type);
  Symbol merged =
      arrays_.of_items(shape, std::vector(shape.count(), Element::of(Number::of_integer(0, type))));
  merged.defined = ir::boolean(!second.is(Kind::Undefined) && first.defined.is(1) && second.defined.is(1));
  merged.widens = !arrays_.is_host() || (first.widens && other.widens);
  merged.has_other_name =
      first.has_other_name || other.has_other_name || first.is(Kind::Array) || other.is(Kind::Array);
  return merged;
}

void Merger::flatten(const Symbol& symbol, const Symbol& form, ir::Values& values) {
  if (!is_carried(form)) return;
  const Symbol& source = symbol.is(Kind::Undefined) ? form : symbol;
  if (source.is(Kind::Array)) arrays_.note_copy(source.buffer);
  if (!form.defined.is(1)) values.push_back(source.defined);
  for (int64_t i = 0; i < form.shape.count(); ++i) {
    const Element item = convert(b, arrays_.item(source, ir::integer(i)), form.type);
    values.push_back(item.real);
    if (item.imag) values.push_back(item.imag);
  }
}

Symbol Merger::unflatten(Symbol form, std::span<const ir::Value>& values) {
  if (!is_carried(form)) return form;
  const auto take = [&](ir::Value& value) {
    value = values.front();
    values = values.subspan(1);
  };
  if (!form.defined.is(1)) take(form.defined);
  for (Element& item : form.items) {
    take(item.real);
    if (item.imag) take(item.imag);
  }
  return form;
}

}  // namespace qc::lower
