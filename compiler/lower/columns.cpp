// The elements of an array of instances. Each number in them is a buffer of its own, so a kernel reads only
// the fields that it uses, and neighbouring positions read neighbouring numbers.
#include "compiler/lower/lowering.h"
#include "compiler/sema/fields.h"
#include "compiler/support/shapes.h"

namespace qc::lower {

using Kind = Symbol::Kind;

Symbol Lowering::column(const Place& place, int index) {
  Symbol array = members_.of(place.value, place.first_column + index);
  if (place.rows == Place::Rows::One) array.dimensions = place.dimensions;
  return array;
}

Place Lowering::element_in(const Symbol& array, const ast::Expr& index) {
  Symbol view = members_.of(array, 0);
  const Selection selection = select(view, index);
  if (!selection.extents.empty())
    throw Error({}, "compiled code takes the elements of an array of instances one at a time",
                "write a loop over them");
  return {.value = array,
          .rows = Place::Rows::One,
          .indices = selection.indices({}),
          .dimensions = view.dimensions,
          .naming = naming(*index.operands[0])};
}

Lowering::Items Lowering::instances_in(const Symbol& array) {
  const std::optional<Symbol> row = arrays.with_rank(members_.of(array, 0), 1);
  if (!row) fail("a loop runs over a range or a vector, not over {} with several rows", array.description());
  for (size_t i = 0; i < array.members.size(); ++i) arrays.frozen.insert(members_.of(array, i).buffer);
  const Place element{.value = array, .rows = Place::Rows::One, .dimensions = row->dimensions};
  return {{ir::integer(0), b.add(arrays.extent(*row, 0), -1)}, [this, element](ir::Value counter) {
            Place place = element;
            place.indices = {counter};
            return read_columns(place);
          }};
}

Symbol Lowering::read_columns(const Place& place) {
  const ast::Class* own = place.of_class();
  if (place.rows == Place::Rows::All) {
    if (own || place.type->length > 0) {
      throw Error({}, fmt::format("compiled code takes `{}` from one element at a time", place.name),
                  fmt::format("put the index first: `p[i].{}`", place.name));
    }
    return rearranged(Intrinsic::Copy, {column(place, 0)}).value();
  }
  const int count = own ? static_cast<int>(own->columns.size()) : std::max(place.type->length, 1);
  std::vector<Element> numbers;
  Naming how = place.naming;
  for (int i = 0; i < count; ++i) {
    numbers.push_back(arrays.read(column(place, i), place.indices, how));
    // The first has reported an index outside, so the others may go if nothing uses them.
    if (how.mode == Boundary::Checked) how = {how.name, Boundary::Safe};
  }
  return own ? instance_of(*own, numbers) : field_of(*place.type, numbers);
}

void Lowering::write_columns(const Place& place, std::optional<Fn> update, const Symbol& value) {
  if (place.rows == Place::Rows::All) {
    throw Error({}, fmt::format("compiled code assigns `{}` in one element at a time", place.name),
                fmt::format("put the index first: `p[i].{}`", place.name));
  }
  std::vector<Element> numbers;
  if (const ast::Class* own = place.of_class()) {
    if (update) throw Error({explain_whole_update()});
    if (value.of_class != own || value.is(Kind::Instances))
      throw Error({explain_other_element(*own, value.description(), value.of_class)});
    numbers = numbers_of(value);
  } else {
    const int count = std::max(place.type->length, 1);
    const Shape given = arrays.fixed_shape(value);
    if (given.count() != 1 && !same_but_for_ones(given, {count}))
      fail("`{}` is declared as {}, but it gets {}", place.name, place.type->text, value.description());
    const Symbol items = arrays.in_registers(value);
    for (int i = 0; i < count; ++i) numbers.push_back(items.items[i % given.count()]);
  }
  for (int i = 0; i < std::ssize(numbers); ++i) {
    Symbol array = column(place, i);
    arrays.write(array, place.indices, place.naming, update, numbers[i]);
  }
}

// `p[i].v[k] += a` touches only the columns that `k` names, which indexing their numbers finds.
void Lowering::write_vector_items(const Place& place, const ast::Expr& target, std::optional<Fn> update,
                                  const Symbol& value) {
  const int length = place.type ? place.type->length : 0;
  if (length == 0) fail("only a vector in an array of instances takes a further index");
  const Symbol numbering = arrays.in_registers(
      arrays.build({length}, [&](ir::Value item) { return Element::of(b.add(item, 1)); }));
  const Symbol chosen = arrays.in_registers(read_selection(numbering, target));
  // So that --check warns of an index outside the vector.
  if (Symbol unused = numbering; is_checked_ && !is_host_)
    write_selection(unused, target, std::nullopt, chosen);
  const Symbol given = arrays.in_registers(value);
  if (arrays.fixed_shape(given).count() != 1 && !same_but_for_ones(given.shape, chosen.shape))
    fail("cannot assign {} to {}", value.description(), chosen.description());
  const auto may_repeat = [&](const Element& item) {
    return !item.is_constant() || std::ranges::count(chosen.items, item) > 1;
  };
  if (is_host_ && update && chosen.items.size() > 1 && std::ranges::any_of(chosen.items, may_repeat))
    fail("it may update an item of `{}` twice", place.name);
  for (size_t i = 0; i < chosen.items.size(); ++i) {
    for (int item = 0; item < length; ++item) {
      b.when(b.op(ir::Op::Eq, chosen.items[i].real, ir::integer(item + 1)), [&] {
        Symbol array = column(place, item);
        arrays.write(array, place.indices, place.naming, update, given.items[i % given.items.size()]);
      });
    }
  }
}

}  // namespace qc::lower
