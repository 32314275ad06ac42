// A StaticValue says as much as is sure: a number's type and perhaps its value, an array's type and perhaps
// its rank, some extents or, if it is short, its elements. Each function here is the counterpart of one
// operation of the interpreter. Where the operands are known well enough it asks the shared rule, in
// compiler/support or compiler/lower; where they are not, or where the rule says that the program would stop,
// it keeps what still holds, down to Unknown. join() only ever loses facts, which is why following a loop
// comes to an end. A result that takes something unknown for a number is marked `is_guess`, and `qc check`
// reports no error that rests on one.
#include "compiler/infer/static_value.h"

#include <algorithm>

#include "compiler/lower/arithmetic.h"
#include "compiler/lower/reductions.h"
#include "compiler/support/error.h"
#include "compiler/support/indices.h"
#include "compiler/support/shapes.h"

namespace qc::lower {
namespace {

using Kind = StaticValue::Kind;

constexpr int64_t most_items = 16;
constexpr int deepest_parts = 3;

bool is_among(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::ranges::find(names, name) != names.end();
}

bool same_number(const std::optional<Number>& a, const std::optional<Number>& b) {
  return a && b ? a->is_same_as(*b) : !a && !b;
}

bool all_are(std::span<const StaticValue> values, Kind kind) {
  return std::ranges::all_of(values, [&](const StaticValue& value) { return value.is(kind); });
}

Shape common_shape(Shape a, const Shape& b) {
  if (a.rank != b.rank) return {};
  for (int d = 0; d < a.rank; ++d) a.extents[d] = a[d] == b[d] ? a[d] : -1;
  return a;
}

StaticValue extent_value(int64_t extent) {
  return extent < 0 ? StaticValue::some_number(Type::I32) : StaticValue::of(Number::of_count(extent));
}

StaticValue size_of(const StaticValue& array, std::span<const StaticValue> dimensions) {
  Shape shape = array.has_elements() ? array.shape : Shape{};
  if (shape.rank == 1) shape = {1, shape[0]};
  const auto extent = [&](int64_t d) {
    return extent_value(shape.rank == 0 || d < 0 ? -1
                                                 : shape[static_cast<int>(std::min<int64_t>(d, max_rank))]);
  };
  if (!dimensions.empty() && dimensions[0].is(Kind::Number)) return extent(dimensions[0].as_extent());
  StaticValues items;
  for (int d = 0; dimensions.empty() && d < shape.rank; ++d) items.push_back(extent(d));
  if (!dimensions.empty() && dimensions[0].items) {
    for (const StaticValue& d : *dimensions[0].items) items.push_back(extent(d.as_extent()));
  }
  return items.empty() ? StaticValue::array(Type::I32, unknown_shape(1)) : static_vector(items);
}

StaticValue element_count(const StaticValue& array) {
  if (!array.has_elements() || array.shape.rank == 0 || std::ranges::min(array.shape.extents) < 0)
    return extent_value(-1);
  double count = 1;
  for (const int64_t extent : array.shape.extents) count *= static_cast<double>(extent);
  return extent_value(count < 0x1p53 ? static_cast<int64_t>(count) : -1);
}

StaticValue apply_to_numbers(Fn fn, std::span<const StaticValue> arguments, Type scalar) {
  std::vector<Number> numbers;
  std::vector<Type> types;
  for (const StaticValue& argument : arguments) {
    types.push_back(argument.is(Kind::Unknown) ? scalar : argument.type);
    if (argument.number) numbers.push_back(*argument.number);
  }
  return numbers.size() == types.size() ? StaticValue::of(evaluate(fn, numbers, scalar))
                                        : StaticValue::some_number(result_type(fn, types, scalar));
}

bool has_known_shape(const StaticValue& value) {
  return value.is(Kind::Number) ||
         (value.is(Kind::Array) && value.shape.rank > 0 && std::ranges::min(value.shape.extents) >= 0);
}

std::vector<Shape> shapes_of(std::span<const StaticValue> values) {
  std::vector<Shape> shapes;
  for (const StaticValue& value : values) shapes.push_back(value.is(Kind::Array) ? value.shape : Shape{});
  return shapes;
}

Shape broadcast_shape(std::span<const StaticValue> arguments) {
  if (std::ranges::all_of(arguments, has_known_shape)) return broadcast(shapes_of(arguments)).shape;
  std::optional<Shape> shape;
  for (const StaticValue& argument : arguments) {
    if (!argument.is(Kind::Number)) shape = common_shape(shape.value_or(argument.shape), argument.shape);
  }
  return shape.value_or(Shape{});
}

StaticValue apply_to_arrays(Fn fn, std::span<const StaticValue> arguments, Type scalar) {
  const Shape shape = broadcast_shape(arguments);
  size_t item_count = shape.rank == 1 && shape[0] > 0 ? shape[0] : 0;
  for (const StaticValue& argument : arguments) {
    if (!argument.is(Kind::Number) && (!argument.items || argument.items->size() != item_count))
      item_count = 0;
  }
  StaticValues items;
  for (size_t i = 0; i < item_count; ++i) {
    StaticValues at(arguments.begin(), arguments.end());
    for (StaticValue& value : at) value = value.items ? StaticValue((*value.items)[i]) : value;
    items.push_back(apply_to_numbers(fn, at, scalar));
  }
  return StaticValue::array(apply_to_numbers(fn, arguments, scalar).type, shape, items);
}

StaticValue intrinsic(Intrinsic which, const StaticValues& arguments, Type type, Type scalar) {
  const StaticValue& x = arguments[0];
  switch (which) {
    case Intrinsic::Size: return size_of(x, std::span(arguments).subspan(1));
    case Intrinsic::Numel: return element_count(x);
    case Intrinsic::ArgMin:
    case Intrinsic::ArgMax:
    case Intrinsic::Ndims: return StaticValue::some_number(Type::I32);
    case Intrinsic::IsEmpty:
    case Intrinsic::IsScalar: return StaticValue::some_number(Type::Bool);
    case Intrinsic::Copy: return static_copy(x);
    case Intrinsic::Sort: return x.is(Kind::Array) ? StaticValue::array(type, x.shape) : x;
    case Intrinsic::Reshape: {
      const Shape shape = shape_of_sizes(std::span(arguments).subspan(1));
      return x.of_class ? StaticValue::instances(*x.of_class, shape) : StaticValue::array(type, shape);
    }
    case Intrinsic::Transpose: return x.is(Kind::Number) ? x : StaticValue::array(type);
    case Intrinsic::Median: return StaticValue::some_number(reduction_type(Reduction::Mean, type, scalar));
    default: return StaticValue::unknown();
  }
}

StaticValue call_primitive(const Primitive& primitive, const StaticValues& arguments, Type scalar) {
  if (const Fn* fn = primitive.as<Fn>()) return static_apply(*fn, arguments, scalar);
  if (const Maker* maker = primitive.as<Maker>()) return static_make(*maker, maker->type(scalar), arguments);
  if (arguments.empty()) return StaticValue::unknown();
  const Type type =
      arguments[0].is(Kind::Array) || arguments[0].is(Kind::Number) ? arguments[0].type : scalar;
  const Reduction* reduction = primitive.as<Reduction>();
  if (!reduction) return intrinsic(*primitive.as<Intrinsic>(), arguments, type, scalar);
  const Type result = reduction_type(*reduction, type, scalar);
  return arguments.size() == 1 ? StaticValue::some_number(result) : StaticValue::array(result);
}

// What is sure of some functions that only the host has.
StaticValue call_on_host(const std::string& name, const StaticValues& arguments, Type scalar) {
  if (name == "toc") return StaticValue::some_number(scalar);
  if (name == "linspace") return StaticValue::array(scalar, unknown_shape(1));
  if (name == "eye" || name == "csvread") return StaticValue::array(scalar, unknown_shape(2));
  if (name == "imread")
    return StaticValue::array(
        element_type_named(arguments.size() > 1 ? arguments[1].text : "", scalar).value_or(scalar));
  if (arguments.empty()) return StaticValue::unknown();
  const StaticValue& x = arguments[0];
  if (is_among(name, {"shuffledims", "squeeze", "repmat", "fliplr", "flipud", "circshift", "sort"}))
    return StaticValue::array(x.is(Kind::Array) ? x.type : scalar);
  const Type type = x.is(Kind::Array) ? x.type : scalar;
  if (name == "unique") return StaticValue::array(type, unknown_shape(1));
  if (is_among(name, {"histcounts", "ind2pos"})) return StaticValue::array(Type::I32, unknown_shape(1));
  if (is_among(name, {"argmin", "argmax"})) return StaticValue::array(Type::I32);
  if (name == "argsort" && x.is(Kind::Array)) return StaticValue::array(Type::I32, x.shape);
  if (name == "pos2ind") return StaticValue::some_number(Type::I32);
  if (is_among(name, {"median", "quantile"})) {
    const Type result = reduction_type(Reduction::Mean, type, scalar);
    if (name == "median" || arguments.size() != 2 || arguments[1].is(Kind::Array))
      return StaticValue::array(result);
    if (arguments[1].is(Kind::Number)) return StaticValue::some_number(result);
  }
  if (is_among(name, {"fft1", "fft2", "fft3", "ifft1", "ifft2", "ifft3"}))
    return StaticValue::array(complex_type(scalar), x.shape);
  return StaticValue::unknown();
}

IndexForm form_of(const StaticValue& index) {
  if (index.is(Kind::Undefined)) return {IndexForm::Kind::Colon};
  if (index.is(Kind::Number)) return {.is_zero = index.number && !index.number->is_true()};
  return {index.is_range ? IndexForm::Kind::Range : IndexForm::Kind::Array, extents_of(index).all(),
          index.type == Type::Bool};
}

// Each index is taken for a number or a vector.
Shape slice_shape(const StaticValue& array, std::span<const StaticValue> indices) {
  std::vector<int64_t> extents;
  for (const StaticValue& index : indices) {
    if (!index.is(Kind::Number))
      extents.push_back(index.shape.rank == 1 && index.type != Type::Bool ? index.shape[0] : -1);
  }
  if (indices.size() == 2 && indices[1].is(Kind::Number) && array.shape.rank < 3) extents.push_back(1);
  return extents.size() <= max_rank ? Shape(extents) : Shape{};
}

// The same with instances in place of numbers.
StaticValue of_instances(const StaticValue& numbers, const ast::Class& of_class) {
  if (numbers.is(Kind::Unknown)) return numbers;
  StaticValue value = numbers.is(Kind::Number) ? StaticValue::instance(of_class)
                                               : StaticValue::instances(of_class, numbers.shape);
  value.is_guess = numbers.is_guess;
  return value;
}

// A copy without its deepest parts, so that no value comes to hold itself, or grows with each round of a
// loop.
StaticValue pruned(StaticValue value, int depth = deepest_parts) {
  if (depth == 0 && (value.is(Kind::Cell) || value.is(Kind::Instance) || value.is(Kind::Function)))
    return StaticValue::unknown();
  if (depth < deepest_parts) value.options.reset();
  for (StaticValue::Overload& overload : value.overloads) {
    for (StaticValue& capture : overload.captures) capture = pruned(capture, depth - 1);
  }
  if (!value.is(Kind::Cell) && !value.is(Kind::Instance)) return value;
  value.items = std::make_shared<StaticValues>(*value.items);
  for (StaticValue& item : *value.items) item = pruned(item, depth - 1);
  return value;
}

bool have_same_functions(const StaticValue& a, const StaticValue& b) {
  return a.text == b.text &&
         std::ranges::equal(a.overloads, b.overloads, {}, &StaticValue::Overload::function,
                            &StaticValue::Overload::function);
}

bool are_of_one_sort(const StaticValue& a, const StaticValue& b) {
  return a.kind == b.kind && a.of_class == b.of_class && (!a.is(Kind::Array) || a.type == b.type) &&
         have_same_functions(a, b);
}

StaticValue either(const StaticValue& a, const StaticValue& b) {
  StaticValues options;
  for (const StaticValue* side : {&a, &b}) {
    for (const StaticValue& option : options_of(*side)) {
      if (option.is(Kind::Unknown) || option.is(Kind::String)) continue;
      const StaticValue kept = pruned(option, deepest_parts - 1);
      const auto like = std::ranges::find_if(
          options, [&](const StaticValue& other) { return are_of_one_sort(other, kept); });
      if (like != options.end()) {
        *like = pruned(join(*like, kept), deepest_parts - 1);
      } else if (std::ssize(options) < most_items) {
        options.push_back(kept);
      }
    }
  }
  StaticValue value = StaticValue::unknown();
  if (!options.empty()) value.options = std::make_shared<const StaticValues>(std::move(options));
  return value;
}

// The items that the indices may mean.
std::span<StaticValue> items_at(const StaticValue& cell, std::span<const StaticValue> indices) {
  const int64_t offset = indices.size() == 1 ? indices[0].as_extent() : -1;
  const std::span all = *cell.items;
  return offset >= 0 && offset < std::ssize(all) ? all.subspan(offset, 1) : all;
}

StaticValue item_of(const StaticValue& cell, std::span<const StaticValue> indices) {
  StaticValue item;
  for (const StaticValue& each : items_at(cell, indices)) item = join(item, each);
  if (item.is(Kind::Undefined) || std::ranges::count(indices, Kind::Array, &StaticValue::kind) > 0)
    return StaticValue::unknown();
  // Items that one stands for are not all the same array.
  return std::ssize(*cell.items) == cell.shape[0] ? item : static_copy(item);
}

}  // namespace

StaticValue StaticValue::cell(int64_t count, Items items) {
  const bool is_listed = count > 0 && count <= most_items;
  const StaticValue cell{
      .kind = Kind::Cell, .shape = {count}, .items = std::make_shared<Items>(is_listed ? count : 1)};
  for (int i = 0; i < std::ssize(items); ++i) store_in_cell(cell, std::array{extent_value(i)}, items[i]);
  return cell;
}

void store_in_cell(const StaticValue& cell, std::span<const StaticValue> indices, const StaticValue& item) {
  const StaticValue kept = pruned(item);
  for (StaticValue& each : items_at(cell, indices)) each = join(each, kept);
}

std::span<const StaticValue> options_of(const StaticValue& value) {
  return value.options ? std::span(*value.options) : std::span(&value, 1);
}

StaticValue StaticValue::array(Type type, const Shape& shape, Items items) {
  return {
      .kind = Kind::Array, .type = type, .shape = shape, .items = std::make_shared<Items>(std::move(items))};
}

StaticValue StaticValue::instance(const ast::Class& of_class, Items fields) {
  return {.kind = Kind::Instance, .items = std::make_shared<Items>(std::move(fields)), .of_class = &of_class};
}

StaticValue StaticValue::instances(const ast::Class& of_class, const Shape& shape) {
  return {.kind = Kind::Instances, .shape = shape, .items = std::make_shared<Items>(), .of_class = &of_class};
}

int64_t StaticValue::as_extent() const {
  const double value = number ? number->as_double() : -1;
  return value >= 0 && value <= ir::Interval::of(Type::I32).high && value == static_cast<int32_t>(value)
             ? static_cast<int64_t>(value)
             : -1;
}

bool StaticValue::operator==(const StaticValue& other) const {
  return kind == other.kind && type == other.type && same_number(number, other.number) &&
         shape == other.shape && (items == other.items || (items && other.items && *items == *other.items)) &&
         overloads == other.overloads && text == other.text && of_class == other.of_class &&
         mark == other.mark &&
         (options == other.options || (options && other.options && *options == *other.options));
}

Shape unknown_shape(int rank) { return Shape(std::vector<int64_t>(rank, -1)); }

Shape shape_of_sizes(std::span<const StaticValue> sizes) {
  if (sizes.size() == 1 && sizes[0].is(Kind::Array)) {
    if (!sizes[0].items->empty()) return shape_of_sizes(*sizes[0].items);
    return sizes[0].shape.rank == 1 && sizes[0].shape[0] > 0 && sizes[0].shape[0] <= max_rank
               ? unknown_shape(static_cast<int>(sizes[0].shape[0]))
               : Shape{};
  }
  if (sizes.size() > max_rank || (sizes.size() == 1 && !sizes[0].is(Kind::Number))) return {};
  std::vector<int64_t> extents;
  for (const StaticValue& size : sizes) extents.push_back(size.as_extent());
  return Shape(extents);
}

Extents extents_of(const StaticValue& value) {
  if (value.is(Kind::Unknown) || (value.has_elements() && value.shape.rank == 0)) throw NotKnown{};
  return {value.shape, [](int) -> bool { throw NotKnown{}; }, [](int) -> int64_t { throw NotKnown{}; }};
}

StaticValue join(const StaticValue& a, const StaticValue& b) {
  if (a.is(Kind::Undefined)) return b;
  if (b.is(Kind::Undefined) || (a == b && (a.items == b.items || !a.items))) return a;
  if (a.is(Kind::Number) && b.is(Kind::Number)) {
    return a.number && same_number(a.number, b.number) && a.mark != b.mark
               ? StaticValue::of(*a.number)
               : StaticValue::some_number(common_type(a.type, b.type));
  }
  if (a.is(Kind::Cell) && b.is(Kind::Cell)) {
    const StaticValue both = StaticValue::cell(a.shape == b.shape ? a.shape[0] : -1, *a.items);
    for (int i = 0; i < std::ssize(*b.items); ++i)
      store_in_cell(both, std::array{extent_value(i)}, (*b.items)[i]);
    return both;
  }
  if (a.is(Kind::Array) && b.is(Kind::Array) && a.type == b.type)
    return StaticValue::array(a.type, common_shape(a.shape, b.shape));
  if (a.of_class && a.of_class == b.of_class && a.kind == b.kind) {
    if (a.is(Kind::Instances)) return StaticValue::instances(*a.of_class, common_shape(a.shape, b.shape));
    StaticValues fields(std::min(a.items->size(), b.items->size()));
    for (size_t i = 0; i < fields.size(); ++i) fields[i] = join((*a.items)[i], (*b.items)[i]);
    return StaticValue::instance(*a.of_class, std::move(fields));
  }
  if (!a.is(Kind::Function) || !b.is(Kind::Function) || !have_same_functions(a, b)) return either(a, b);
  StaticValue both = a;
  for (size_t i = 0; i < both.overloads.size(); ++i) {
    StaticValues& captures = both.overloads[i].captures;
    for (size_t c = 0; c < captures.size(); ++c) captures[c] = join(captures[c], b.overloads[i].captures[c]);
  }
  return both;
}

StaticValue as_declared(StaticValue value, const ast::TypeSpec& declared, Type scalar) {
  const bool is_generic = !declared.named.empty();
  const Type element = is_generic ? scalar : declared.element_for(scalar);
  if (declared.kind == ast::TypeSpec::Kind::Instance && !value.of_class) {
    value = StaticValue::instance(*declared.of_class);
    value.is_guess = declared.is_reference;  // It may be nullptr.
  }
  if (declared.kind == ast::TypeSpec::Kind::Instances && !value.of_class)
    value = StaticValue::instances(*declared.of_class, {});
  if (value.is(Kind::Instances) && value.shape.rank == 0) value.shape = unknown_shape(declared.rank);
  if (value.of_class && is_generic) return value;
  if (declared.kind == ast::TypeSpec::Kind::Number) {
    const bool folds = value.number && !is_complex(value.type);
    return folds ? StaticValue::of(convert(*value.number, element)) : StaticValue::some_number(element);
  }
  if (declared.kind != ast::TypeSpec::Kind::Array) return value;
  if (!value.is(Kind::Array)) {
    value = StaticValue::array(element);
    value.is_guess = is_generic;
  }
  if (value.shape.rank == 0) value.shape = unknown_shape(declared.rank);
  if (declared.length > 0 && value.shape.rank == 1) value.shape = {declared.length};
  return value;
}

StaticValue static_copy(const StaticValue& value) {
  if (value.is(Kind::Array)) return StaticValue::array(value.type, value.shape);
  if (!value.of_class) return value;
  StaticValue copy = value;
  copy.items = std::make_shared<StaticValues>();
  for (const StaticValue& field : *value.items) copy.items->push_back(static_copy(field));
  return copy;
}

StaticValue static_apply(Fn fn, std::span<const StaticValue> arguments, Type scalar) {
  const auto is_numeric = [](const StaticValue& v) {
    return v.is(Kind::Number) || v.is(Kind::Array) || v.is(Kind::Unknown);
  };
  if (!std::ranges::all_of(arguments, is_numeric)) return StaticValue::unknown();
  try {
    if (all_are(arguments, Kind::Number)) return apply_to_numbers(fn, arguments, scalar);
    const bool has_array = std::ranges::find(arguments, Kind::Array, &StaticValue::kind) != arguments.end();
    return has_array ? apply_to_arrays(fn, arguments, scalar) : StaticValue::unknown();
  } catch (const Error&) {
    return StaticValue::unknown();  // The program would stop here, if it came here.
  }
}

StaticValue static_vector(const StaticValues& items, Type scalar) {
  std::vector<Type> types;
  StaticValues flat;
  bool is_guess = false;
  for (const StaticValue& item : items) {
    const bool is_numeric = item.is(Kind::Number) || item.is(Kind::Array);
    is_guess = is_guess || !is_numeric;
    types.push_back(is_numeric ? item.type : Type::I32);
    if (item.is(Kind::Array)) flat.insert(flat.end(), item.items->begin(), item.items->end());
    if (!item.is(Kind::Array)) flat.push_back(is_numeric ? item : StaticValue::some_number(Type::I32));
  }
  const auto is_open = [](const StaticValue& item) { return item.is(Kind::Array) && !has_known_shape(item); };
  const auto is_vec = [](const StaticValue& item) { return item.is(Kind::Array) && item.shape.rank == 1; };
  Shape shape;
  try {
    if (std::ranges::none_of(items, is_open))
      shape = literal_shape(shapes_of(items));
    else if (std::ranges::all_of(items, is_vec))
      shape = {std::ssize(items), -1};
  } catch (const Error&) {
    return StaticValue::unknown();
  }
  if (shape.rank == 0 || std::ssize(flat) != shape.count() || shape.count() > most_items) flat.clear();
  StaticValue vector = StaticValue::array(literal_type(types, scalar), shape, flat);
  vector.widens = true;
  vector.is_guess = is_guess;
  return vector;
}

StaticValue static_range(const StaticValues& bounds) {
  if (!all_are(bounds, Kind::Number)) return StaticValue::array(Type::I32, unknown_shape(1));
  std::vector<Type> types;
  for (const StaticValue& bound : bounds) types.push_back(real_type(bound.type));
  const Type type = range_type(types);
  const int64_t first = bounds[0].as_extent(), last = bounds[1].as_extent();
  if (bounds.size() > 2 || type != Type::I32 || first < 0 || last < first)
    return StaticValue::array(type, unknown_shape(1));
  StaticValues items;
  for (int64_t i = first; i <= last && last - first < most_items; ++i) items.push_back(extent_value(i));
  return StaticValue::array(type, {last - first + 1}, items);
}

StaticValue static_index(const StaticValue& array, std::span<const StaticValue> indices, int declared_rank) {
  if (array.is(Kind::Instances)) {
    return of_instances(static_index(StaticValue::array(array.type, array.shape), indices, declared_rank),
                        *array.of_class);
  }
  if (array.is(Kind::Cell)) return item_of(array, indices);
  if (!array.is(Kind::Array)) return StaticValue::unknown();
  if (all_are(indices, Kind::Number)) {
    const int64_t offset = indices.size() == 1 && array.shape.rank == 1 ? indices[0].as_extent() : -1;
    return offset >= 0 && offset < std::ssize(*array.items) ? (*array.items)[offset]
                                                            : StaticValue::some_number(array.type);
  }
  try {
    std::vector<IndexForm> forms;
    for (const StaticValue& index : indices) forms.push_back(form_of(index));
    const Indexing how = classify({{}, extents_of(array), declared_rank}, forms);
    if (how.kind == Indexing::Kind::Position) return StaticValue::some_number(array.type);
    if (how.kind == Indexing::Kind::Table) return StaticValue::array(array.type, forms[0].shape);
    Shape shape = slice_shape(array, indices);
    shape.rank = std::min(shape.rank,
                          static_cast<int>(forms.size() - std::ranges::count(forms, IndexForm::Kind::Number,
                                                                             &IndexForm::kind))) +
                 how.gives_column;
    return StaticValue::array(array.type, shape);
  } catch (const NotKnown&) {
    if (indices.size() == 1 && array.shape.rank != 1) return StaticValue::unknown();  // A position or a mask.
    StaticValue slice = StaticValue::array(array.type, slice_shape(array, indices));
    slice.is_guess = true;
    return slice;
  } catch (const Error&) {
    return StaticValue::unknown();
  }
}

StaticValue static_product(const StaticValue& left, const StaticValue& right) {
  const Type type = common_type(left.type, right.type);
  if (!has_known_shape(left) || !has_known_shape(right)) return StaticValue::array(type);
  try {
    return StaticValue::array(type, product_shape(left.shape, right.shape).result);
  } catch (const Error&) {
    return StaticValue::unknown();
  }
}

StaticValue static_make(const Maker& maker, Type type, const StaticValues& sizes) {
  if (sizes.empty()) return StaticValue::some_number(type);
  StaticValue array = StaticValue::array(type, shape_of_sizes(sizes));
  try {
    if (has_known_shape(array)) array.shape = made_shape(array.shape, maker.rank);
  } catch (const Error&) {
    return StaticValue::unknown();
  }
  if (maker.rank > 0 && array.shape.rank != maker.rank && array.shape.rank <= 3)
    array.shape = unknown_shape(maker.rank);
  return array;
}

StaticValue static_make(int rank, const ast::TypeSpec& element, const StaticValues& sizes, Type scalar) {
  if (rank == 0) return as_declared(StaticValue::unknown(), element, scalar);
  StaticValue numbers = static_make({.rank = rank}, element.element_for(scalar), sizes);
  if (element.kind == ast::TypeSpec::Kind::Number) return numbers;
  return ast::lies_in_columns(element) ? of_instances(numbers, *element.of_class) : StaticValue::unknown();
}

StaticValue static_call(const std::string& name, const StaticValues& arguments, Type scalar) {
  const Primitive* primitive = find_primitive(name, arguments.size());
  return primitive ? call_primitive(*primitive, arguments, scalar) : call_on_host(name, arguments, scalar);
}

}  // namespace qc::lower
