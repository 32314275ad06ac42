#include "compiler/lower/static_value.h"

#include <algorithm>

#include "compiler/lower/arithmetic.h"
#include "compiler/support/error.h"

namespace qc::lower {
namespace {

using Kind = StaticValue::Kind;

constexpr int64_t most_items = 16;

bool is_among(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::ranges::find(names, name) != names.end();
}

bool same_number(const std::optional<Number>& a, const std::optional<Number>& b) {
  return a && b ? a->type == b->type && a->integer == b->integer && a->imag == b->imag : !a && !b;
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
  Shape shape = array.is(Kind::Array) ? array.shape : Shape{};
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
  if (!array.is(Kind::Array) || array.shape.rank == 0 || std::ranges::min(array.shape.extents) < 0)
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

StaticValue apply_to_arrays(Fn fn, std::span<const StaticValue> arguments, Type scalar) {
  std::optional<Shape> shape;
  size_t item_count = most_items;
  for (const StaticValue& argument : arguments) {
    if (argument.is(Kind::Number)) continue;
    shape = common_shape(shape.value_or(argument.shape), argument.shape);
    item_count = std::min(item_count, argument.items ? argument.items->size() : 0);
  }
  StaticValues items;
  for (size_t i = 0; i < item_count && shape->rank == 1 && (*shape)[0] > 0; ++i) {
    StaticValues at(arguments.begin(), arguments.end());
    for (StaticValue& value : at) value = value.items ? StaticValue((*value.items)[i]) : value;
    items.push_back(apply_to_numbers(fn, at, scalar));
  }
  return StaticValue::array(apply_to_numbers(fn, arguments, scalar).type, *shape, items);
}

StaticValue make_array(const std::string& name, const StaticValues& sizes, Type scalar) {
  if (is_among(name, {"zeros", "ones", "uninit", "rand", "randn"})) {
    return sizes.empty() ? StaticValue::some_number(scalar)
                         : StaticValue::array(scalar, shape_of_sizes(sizes));
  }
  const int rank = name.ends_with("vec") ? 1 : name.ends_with("mat") ? 2 : 3;
  const Type type = name == "ivec"                              ? Type::I32
                    : is_among(name, {"cvec", "cmat", "ccube"}) ? complex_type(scalar)
                                                                : scalar;
  const Shape shape = shape_of_sizes(sizes);
  return StaticValue::array(type, shape.rank == rank || shape.rank == max_rank ? shape : unknown_shape(rank));
}

StaticValue call_on_array(const std::string& name, const StaticValues& arguments, Type scalar) {
  const StaticValue& x = arguments[0];
  const Type type = x.is(Kind::Array) ? x.type : scalar;
  if (name == "size") return size_of(x, std::span(arguments).subspan(1));
  if (name == "numel") return element_count(x);
  if (name == "copy") return x.is(Kind::Array) ? StaticValue::array(type, x.shape) : x;
  if (name == "reshape") return StaticValue::array(type, shape_of_sizes(std::span(arguments).subspan(1)));
  if (is_among(name,
               {"transpose", "shuffledims", "squeeze", "repmat", "fliplr", "flipud", "circshift", "sort"})) {
    return StaticValue::array(type);
  }
  if (name.starts_with("fft") != name.starts_with("fftshift") || name.starts_with("ifft")) {
    return StaticValue::array(complex_type(scalar), x.shape);
  }
  if (arguments.size() > 1) return StaticValue::unknown();
  if (is_among(name, {"min", "max"})) return StaticValue::some_number(type);
  if (is_among(name, {"sum", "prod"})) return StaticValue::some_number(is_integer(type) ? Type::I64 : type);
  if (is_among(name, {"ndims", "isempty", "isscalar", "any", "all"}))
    return StaticValue::some_number(Type::I32);
  if (is_among(name, {"mean", "median", "std", "var", "norm"})) return StaticValue::some_number(scalar);
  return StaticValue::unknown();
}

}  // namespace

StaticValue StaticValue::array(Type type, const Shape& shape, Items items) {
  return {
      .kind = Kind::Array, .type = type, .shape = shape, .items = std::make_shared<Items>(std::move(items))};
}

int64_t StaticValue::as_extent() const {
  const double value = number ? number->as_double() : -1;
  return value >= 0 && value <= ir::Interval::of(Type::I32).high && value == static_cast<int32_t>(value)
             ? static_cast<int64_t>(value)
             : -1;
}

bool StaticValue::operator==(const StaticValue& other) const {
  return kind == other.kind && type == other.type && same_number(number, other.number) &&
         shape == other.shape && (items && other.items ? *items == *other.items : items == other.items) &&
         overloads == other.overloads && text == other.text;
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

StaticValue join(const StaticValue& a, const StaticValue& b) {
  if (a.is(Kind::Undefined)) return b;
  if (b.is(Kind::Undefined) || (a == b && (a.items == b.items || !a.items))) return a;
  if (a.is(Kind::Number) && b.is(Kind::Number)) return StaticValue::some_number(common_type(a.type, b.type));
  if (a.is(Kind::Array) && b.is(Kind::Array) && a.type == b.type)
    return StaticValue::array(a.type, common_shape(a.shape, b.shape));
  if (!a.is(Kind::Function) ||
      !std::ranges::equal(a.overloads, b.overloads, {}, &StaticValue::Overload::function,
                          &StaticValue::Overload::function) ||
      a.text != b.text) {
    return StaticValue::unknown();
  }
  StaticValue both = a;
  for (size_t i = 0; i < both.overloads.size(); ++i) {
    StaticValues& captures = both.overloads[i].captures;
    for (size_t c = 0; c < captures.size(); ++c) captures[c] = join(captures[c], b.overloads[i].captures[c]);
  }
  return both;
}

StaticValue as_declared(StaticValue value, const ast::TypeSpec& declared, Type scalar) {
  const Type element = declared.element_for(scalar);
  if (declared.kind == ast::TypeSpec::Kind::Number) {
    const bool folds = value.number && !is_complex(value.type);
    return folds ? StaticValue::of(convert(*value.number, element)) : StaticValue::some_number(element);
  }
  if (declared.kind != ast::TypeSpec::Kind::Array) return value;
  if (!value.is(Kind::Array)) value = StaticValue::array(element);
  if (value.shape.rank == 0) value.shape = unknown_shape(declared.rank);
  if (declared.length > 0 && value.shape.rank == 1) value.shape = {declared.length};
  return value;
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

StaticValue static_vector(const StaticValues& items) {
  Type type = Type::I32;
  StaticValues flat;
  for (const StaticValue& item : items) {
    type = common_type(type, item.is(Kind::Number) || item.is(Kind::Array) ? item.type : Type::I32);
    if (item.is(Kind::Array)) flat.insert(flat.end(), item.items->begin(), item.items->end());
    if (!item.is(Kind::Array))
      flat.push_back(item.is(Kind::Number) ? item : StaticValue::some_number(Type::I32));
  }
  Shape shape{std::ssize(items)};
  if (!items.empty() && items[0].is(Kind::Array)) {
    const Shape& row = items[0].shape;
    shape = row.rank == 1 ? Shape{std::ssize(items), row[0]} : Shape{};
  }
  if (shape.rank == 0 || std::ssize(flat) != shape.count() || shape.count() > most_items) flat.clear();
  StaticValue vector = StaticValue::array(type, shape, flat);
  vector.widens = true;
  return vector;
}

StaticValue static_range(const StaticValues& bounds) {
  if (!all_are(bounds, Kind::Number)) return StaticValue::array(Type::I32, unknown_shape(1));
  Type type = Type::I32;
  for (const StaticValue& bound : bounds) type = common_type(type, bound.type);
  const int64_t first = bounds[0].as_extent(), last = bounds[1].as_extent();
  if (bounds.size() > 2 || type != Type::I32 || first < 0 || last < first)
    return StaticValue::array(type, unknown_shape(1));
  StaticValues items;
  for (int64_t i = first; i <= last && last - first < most_items; ++i) items.push_back(extent_value(i));
  return StaticValue::array(type, {last - first + 1}, items);
}

StaticValue static_index(const StaticValue& array, std::span<const StaticValue> indices) {
  if (!array.is(Kind::Array)) return StaticValue::unknown();
  if (all_are(indices, Kind::Number)) {
    const int64_t offset = indices.size() == 1 && array.shape.rank == 1 ? indices[0].as_extent() : -1;
    return offset >= 0 && offset < std::ssize(*array.items) ? (*array.items)[offset]
                                                            : StaticValue::some_number(array.type);
  }
  if (indices.size() == 1 && array.shape.rank != 1) return StaticValue::unknown();  // A position or a mask.
  std::vector<int64_t> extents;
  for (const StaticValue& index : indices) {
    if (!index.is(Kind::Number)) extents.push_back(index.shape.rank == 1 ? index.shape[0] : -1);
  }
  if (indices.size() == 2 && indices[1].is(Kind::Number)) extents.push_back(1);
  return StaticValue::array(array.type, extents.size() <= max_rank ? Shape(extents) : Shape{});
}

StaticValue static_call(const std::string& name, const StaticValues& arguments, Type scalar) {
  if (const NamedFn* named = find_elementwise(name, static_cast<int>(arguments.size())))
    return static_apply(named->fn, arguments, scalar);
  if (is_among(name, {"zeros", "ones", "uninit", "rand", "randn", "vec", "mat", "cube", "cvec", "cmat",
                      "ccube", "ivec"})) {
    return make_array(name, arguments, scalar);
  }
  if (name == "toc") return StaticValue::some_number(scalar);
  if (name == "linspace") return StaticValue::array(scalar, unknown_shape(1));
  if (name == "eye" || name == "csvread") return StaticValue::array(scalar, unknown_shape(2));
  if (name == "imread")
    return StaticValue::array(
        element_type_named(arguments.size() > 1 ? arguments[1].text : "", scalar).value_or(scalar));
  return arguments.empty() ? StaticValue::unknown() : call_on_array(name, arguments, scalar);
}

std::optional<Type> element_type_named(std::string_view name, Type scalar) {
  if (name == "int32") return Type::I32;
  if (name == "single") return Type::F32;
  if (name == "double") return Type::F64;
  for (auto i = static_cast<int>(Type::I8); i <= static_cast<int>(Type::C64); ++i) {
    if (type_name(static_cast<Type>(i), scalar) == name) return static_cast<Type>(i);
  }
  return std::nullopt;
}

}  // namespace qc::lower
