// A variable that two paths assign, or that a loop changes, must cross the end of a region as a fixed list of
// IR values. form() chooses that list for a pair of symbols: the wider type, the shape of whichever is a
// vector, and a placeholder for each item and for each fact on which the two differ, such as whether it has a
// value or is really a number. What they agree on stays a constant. flatten() then lists one side's values in
// that order, and unflatten() puts the region's results back in the placeholders. A loop calls form() until
// nothing changes, which is soon, as a form only ever widens. Two symbols with no common form give a
// Conflict, which is an error only if the variable is read afterwards.

#include "compiler/lower/merge.h"

#include <fmt/core.h>

#include "compiler/lower/mixed.h"
#include "compiler/support/thresholds.h"

namespace qc::lower {
namespace {

using Kind = Symbol::Kind;

constexpr int64_t most_carried = 256;

Symbol conflict(const Symbol& first, const Symbol& second) {
  const bool alike = first.description() == second.description();
  return {.kind = Kind::Conflict,
          .text = fmt::format("{} on one path and {} on another", first.description(),
                              alike ? "a different one" : second.description())};
}

bool is_carried(const Symbol& form) {
  return form.is(Kind::Number) || form.is(Kind::Vector) || (form.is(Kind::Instance) && form.input < 0);
}

bool is_instance(const Symbol& symbol) {
  return symbol.is(Kind::Instance) ||
         (symbol.is(Kind::Record) && symbol.of_class && symbol.of_class->kind != ast::Class::Kind::Dynamic);
}

// In a form, it stands for a value that the IR carries.
ir::Value placeholder(Type type) {
  return {type == Type::Bool ? type : ir::register_type(type), 1, std::numeric_limits<int>::max()};
}

bool is_placeholder(ir::Value value) { return value == placeholder(value.type); }

ir::Value agreed(ir::Value one, ir::Value two) {
  return one == two && one.is_constant() ? one : placeholder(one.type);
}

// The item in the narrowest type that it may have.
Element narrowest(const Symbol& symbol, int64_t offset) {
  if (symbol.is(Kind::Array)) return {symbol.type, placeholder(symbol.type)};
  return symbol.items[symbol.is(Kind::Number) ? 0 : offset].as_narrow();
}

// Types narrower than int compute as int does.
bool is_narrower(Type type, Type than) {
  return common_type(type, Type::I32) != common_type(than, Type::I32) && !is_complex(type);
}

ir::Value is_vector(const Symbol& symbol) {
  return symbol.is(Kind::Number) ? ir::boolean(false) : symbol.is_vector;
}

bool is_small(const Symbol& symbol) {
  return (symbol.items.empty() ? symbol.type : symbol.items[0].as_narrow().type) <= Type::I32;
}

// What a symbol says about its path, in the order in which it is carried.
constexpr std::array path_facts{&Symbol::defined, &Symbol::is_vector, &Symbol::keeps_type,
                                &Symbol::small_type};

// Whether the two paths give more than two types between them, which a mixed number cannot tell apart.
bool has_three_types(const Symbol& first, const Symbol& second, Type widest) {
  std::set<Type> types{common_type(widest, Type::I32)};
  for (const Symbol* symbol : {&first, &second}) {
    types.insert(common_type(symbol->type, Type::I32));
    if (!symbol->items.empty()) types.insert(common_type(symbol->items[0].as_narrow().type, Type::I32));
  }
  return types.size() > 2;
}

// The items of a vector are all wide or all narrow, so only the first carries that.
void share_width(Symbol& symbol) {
  for (Element& item : symbol.items) {
    if (item.is_mixed()) item.is_wide = symbol.items.front().is_wide;
  }
  for (Symbol& member : symbol.members) share_width(member);
}

}  // namespace

Element Merger::item_form(const Symbol& first, const Symbol& second, int64_t offset, Type type) const {
  Element form{type, placeholder(type), is_complex(type) ? placeholder(type) : ir::Value{}};
  Element one = narrowest(first, offset);
  Element two = narrowest(second, offset);
  if (two.type < one.type) std::swap(one, two);
  if (!is_narrower(two.type, type) || (is_float(two.type) && two.type != one.type)) two = one;
  if (!is_narrower(one.type, type)) return form;
  if (offset == 0) form.is_wide = placeholder(Type::Bool);
  form.narrow_type = one.type == two.type ? one.type : common_type(one.type, two.type);
  // The usual narrow value is the 0 that a sum starts from, which need not be carried.
  const bool is_fixed = one == two && !is_placeholder(one.real) &&
                        (one.is_constant() || b.kernel().definition(one.real, ir::Op::Param));
  form.narrow = is_fixed ? one.real : placeholder(form.narrow_type);
  return form;
}

// Whether the symbol means something only where it was made.
bool Merger::is_local(const Symbol& symbol) const {
  if (symbol.is(Kind::Array)) return b.kernel().buffers[symbol.buffer].space == ir::Space::Private;
  return is_carried(symbol) ||
         ((symbol.is(Kind::Function) || symbol.is(Kind::Instances)) && symbol.input < 0);
}

// Member by member. What neither side has touched stays with the host.
Symbol Merger::instance_form(const Symbol& first, const Symbol& second) {
  const bool is_alone = second.is(Kind::Undefined);
  const Symbol& other = is_alone ? first : second;
  Symbol merged{.kind = Kind::Instance,
                .defined = agreed(first.defined, is_alone ? ir::boolean(false) : second.defined),
                .of_class = first.of_class,
                .has_other_name = first.has_other_name || other.has_other_name,
                .origins = first.origins};
  merged.origins.insert(other.origins.begin(), other.origins.end());
  for (size_t i = 0; i < std::max(first.members.size(), other.members.size()); ++i) {
    const bool is_same =
        i < std::min(first.members.size(), other.members.size()) && first.members[i] == other.members[i];
    if (is_same && (first.members[i].is(Kind::Pending) || (!is_alone && !is_carried(first.members[i])))) {
      merged.members.push_back(first.members[i]);
      continue;
    }
    // A list has no fixed form.
    const ast::TypeSpec* type = first.of_class ? &first.of_class->fields[i].type : nullptr;
    if (type && !is_same && (type->is_reference || type->kind == ast::TypeSpec::Kind::Any))
      return conflict(first, second);
    Symbol member = form(members_.of(first, i), is_alone ? Symbol{} : members_.of(other, i));
    if (member.is(Kind::Conflict)) return member;
    if (is_alone) member.defined = ir::boolean(true);
    merged.members.push_back(std::move(member));
  }
  return merged;
}

Symbol Merger::form(const Symbol& first, const Symbol& second) {
  if (first.is(Kind::Conflict) || second.is(Kind::Conflict)) return first.is(Kind::Conflict) ? first : second;
  if (first.is(Kind::Undefined) && !second.is(Kind::Undefined)) return form(second, first);
  // A recipe cannot leave the region that it was made in.
  if (first.is(Kind::Formula) || second.is(Kind::Formula))
    return {.kind = Kind::Conflict, .formula = (first.is(Kind::Formula) ? first : second).formula};
  const Symbol& other = second.is(Kind::Undefined) ? first : second;
  if (first == other && !is_local(first)) return first;
  if (is_instance(first) && is_instance(other) && first.of_class == other.of_class)
    return instance_form(members_.as_value(first), members_.as_value(second));
  if (!first.has_elements() || !other.has_elements() || (!is_local(first) && !is_local(other))) {
    return conflict(first, second);
  }
  // A number serves as a vector of equal items, so that a sum of vectors can start at 0.
  const Shape one = arrays_.fixed_shape(first);
  const Shape two = arrays_.fixed_shape(other);
  const Shape shape = one.rank == 0 ? two : one;
  if ((two.rank > 0 && two != shape) ||
      shape.count() > (arrays_.is_host() ? threshold::items_carried_by_host_loop() : most_carried))
    return conflict(first, second);

  const Type type = first.type == other.type ? first.type : common_type(first.type, other.type);
  if (arrays_.is_host() && has_three_types(first, other, type))
    return {.kind = Kind::Conflict, .text = "a number of three types, depending on the path"};
  const auto is_other_complex = [&](const Symbol& one) { return is_complex(one.type) && one.type != type; };
  if (arrays_.is_host() && (is_other_complex(first) || is_other_complex(other)))
    return {.kind = Kind::Conflict, .text = "a complex number whose precision depends on the path"};
  const auto would_saturate = [&](const Symbol& one) {
    return !one.keeps_type.is(0) && is_integer(one.type) && one.type != type;
  };
  if (arrays_.is_host() && (would_saturate(first) || would_saturate(other)))
    return {.kind = Kind::Conflict, .text = "a vector whose element type depends on the path"};
  Symbol merged{.kind = shape.rank == 0 ? Kind::Number : Kind::Vector, .type = type, .shape = shape};
  for (int64_t i = 0; i < shape.count(); ++i) merged.items.push_back(item_form(first, other, i, type));
  merged.defined = agreed(first.defined, second.is(Kind::Undefined) ? ir::boolean(false) : second.defined);
  if (shape.rank > 0) merged.is_vector = agreed(is_vector(first), is_vector(other));
  if (!arrays_.is_host()) return merged;

  merged.keeps_type =
      agreed((one.rank == 0 ? other : first).keeps_type, (two.rank == 0 ? first : other).keeps_type);
  const bool are_small = is_small(first) && is_small(other);
  if (first.small_type || other.small_type || (are_small && first.type_code() != other.type_code()))
    merged.small_type = placeholder(Type::I32);
  for (const Symbol* side : {&first, &other}) {
    merged.has_other_name = merged.has_other_name || side->has_other_name || side->is(Kind::Array);
    merged.origins.insert(side->origins.begin(), side->origins.end());
    if (side->is(Kind::Array) && side->input >= 0) merged.origins.insert({Origin::Kind::Input, side->input});
  }
  return merged;
}

void Merger::flatten(const Symbol& symbol, const Symbol& form, ir::Values& values) {
  if (!is_carried(form)) return;
  const bool is_defined = !symbol.is(Kind::Undefined);
  if (symbol.is(Kind::Array)) arrays_.note_copy(symbol.buffer);
  const std::array facts{is_defined ? symbol.defined : ir::boolean(false),
                         is_defined ? is_vector(symbol) : ir::boolean(false), symbol.keeps_type,
                         symbol.type_code()};
  for (size_t i = 0; i < facts.size(); ++i) {
    if (is_placeholder(form.*path_facts.at(i))) values.push_back(facts.at(i));
  }
  if (form.is(Kind::Instance)) {
    const Symbol instance = members_.as_value(symbol);
    for (size_t i = 0; i < form.members.size(); ++i) {
      if (is_carried(form.members[i]))
        flatten(is_defined ? members_.of(instance, i) : Symbol{}, form.members[i], values);
    }
    return;
  }
  for (int64_t i = 0; i < form.shape.count(); ++i) {
    const Element& item_form = form.items[i];
    const Element item = is_defined ? arrays_.item(symbol, ir::integer(i))
                                    : Element::of(Number::of_integer(0, item_form.as_narrow().type));
    const Element wide = promote(b, item, form.type);
    values.push_back(wide.real);
    if (wide.imag) values.push_back(wide.imag);
    if (!item_form.is_mixed()) continue;
    const bool may_be_narrow = item.as_narrow().type <= item_form.narrow_type;
    if (i == 0) values.push_back(item.is_mixed() ? item.is_wide : ir::boolean(!may_be_narrow));
    if (!is_placeholder(item_form.narrow)) continue;
    values.push_back(may_be_narrow ? convert(b, item.as_narrow(), item_form.narrow_type).real
                                   : ir::zero(item_form.narrow.type));
  }
}

Symbol Merger::unflatten(Symbol form, std::span<const ir::Value>& values) {
  if (!is_carried(form)) return form;
  for_each_part(form, [&](ir::Value& part) {
    if (!part || !is_placeholder(part)) return;
    part = values.front();
    values = values.subspan(1);
  });
  share_width(form);
  return form;
}

}  // namespace qc::lower
