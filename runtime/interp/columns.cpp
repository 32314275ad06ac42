// Reading and writing the elements of an array of instances, which is one array for each number in them.
#include "compiler/sema/fields.h"
#include "compiler/support/shapes.h"
#include "runtime/interp/interpreter.h"

namespace qc::interp {
namespace {

// Where item `item` of each vector lies in an array of the shape `with_items(shape, length)`.
Layout each_item(const Shape& shape, int length, int item) {
  Layout layout = Layout::dense(shape);
  for (Layout::Axis& axis : layout.axes) axis.stride *= length;
  layout.base = item;
  return layout;
}

}  // namespace

std::span<const Value> Interpreter::Place::columns() const {
  const size_t count = of_class() ? of_class()->columns.size() : std::max(type->length, 1);
  return std::span(value.object()->columns).subspan(first_column, count);
}

Operand Interpreter::read_columns(const Place& place) {
  const Layout& layout = place.elements.value();
  const std::span<const Value> columns = place.columns();
  const ast::Class* own = place.of_class();
  if (layout.shape.rank == 0) {
    std::vector<Number> numbers;
    for (const Value& column : columns)
      numbers.push_back(layout.base < 0 ? Number::of_integer(0, column.array()->type())
                                        : column.array()->get(layout.base));
    return own ? instance_of(*own, numbers) : field_of(*place.type, numbers);
  }
  const auto slice = [&](size_t i) { return Term::of(std::get<ArrayPtr>(columns[i]), layout); };
  if (own) {
    std::vector<Value> copies;
    copies.reserve(columns.size());
    for (size_t i = 0; i < columns.size(); ++i) copies.emplace_back(arrays_.materialize(slice(i), here()));
    return make_instance_array(*own, std::move(copies));
  }
  const int length = place.type->length;
  if (length == 0) return slice(0);
  const auto vectors = std::make_shared<Array>(columns[0].array()->type(), with_items(layout.shape, length));
  for (int i = 0; i < length; ++i)
    arrays_.store(vectors, each_item(layout.shape, length, i), slice(i), here());
  return Value(vectors);
}

void Interpreter::store_columns(const Place& place, const Expr& target, const Stmt* update) {
  at(target);
  if (ast::is_constant(place.owner)) throw Error({explain_constant_field(*place.owner, target.text)});
  if (target.annotation) conform(force(stack_.back()), *target.annotation, target.text);
  const Layout& layout = place.elements.value();
  const std::span<const Value> columns = place.columns();
  const ast::Class* own = place.of_class();
  if (!own)
    return place.type->length > 0 ? store_vectors(place, update)
                                  : store_column(columns[0], layout, term_of(pop()), update);

  Operand operand = pop();
  const Object* given = force(operand).object();
  if (update) throw Error({explain_whole_update()});
  if (!given || given->of_class != own)
    throw Error(
        {explain_other_element(*own, describe(operand.value, scalar_), given ? given->of_class : nullptr)});
  const std::vector<Number> numbers = given->is_array() ? std::vector<Number>() : numbers_of(*given);
  for (size_t i = 0; i < columns.size(); ++i) {
    store_column(columns[i], layout,
                 given->is_array() ? Term::of(std::get<ArrayPtr>(given->columns[i])) : Term::of(numbers[i]),
                 nullptr);
  }
}

// The value is a number, one vector for all the elements, or a row for each.
void Interpreter::store_vectors(const Place& place, const Stmt* update) {
  const Layout& layout = place.elements.value();
  const int length = place.type->length;
  Term value = term_of(pop());
  const Shape shape = value.shape();
  const bool is_one = shape.count() == 1 || same_but_for_ones(shape, {length});
  if (!is_one && !same_but_for_ones(shape, with_items(layout.shape, length)))
    fail("an array of size {} does not fit in a place of size {}", size_text(shape),
         size_text(with_items(layout.shape, length)));
  if (update && update->may_be_matrix_product && qc::is_matrix_product(layout.shape.rank + 1, shape.rank))
    throw Error({}, "a field cannot be updated by a matrix product", "write `.*=` to multiply item by item");
  const ArrayPtr items = shape.rank == 0 ? nullptr : array_of(value);
  for (int i = 0; i < length; ++i) {
    store_column(place.columns()[i], layout,
                 !items   ? value
                 : is_one ? Term::of(items->get(i % shape.count()))
                          : Term::of(items, each_item(layout.shape, length, i)),
                 update);
  }
}

}  // namespace qc::interp
