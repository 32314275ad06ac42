// Sizes, and seeing the same elements in another shape.
#include <algorithm>
#include <limits>

#include "compiler/support/thresholds.h"
#include "runtime/builtins/elements.h"
#include "runtime/builtins/processors.h"
#include "runtime/builtins/reshaped.h"
#include "runtime/builtins/run_length.h"
#include "runtime/builtins/tables.h"
#include "runtime/core/instances.h"
#include "runtime/launch/launcher.h"

namespace qc {
namespace {

Shape size_of(const Value& value) {
  if (value.array()) return visible_shape(*value.array());
  if (value.string()) return {1, std::ssize(*value.string())};
  if (value.cell()) return visible_shape(value.cell()->shape());
  if (is_instance_array(value)) return visible_shape(value.object()->shape());
  return {1, 1};
}

Results truth(bool value) { return {Number::of_integer(value, Type::Bool)}; }

Results separate_extents(const Shape& shape, int wanted) {
  Results extents;
  for (int d = 0; d < std::max(wanted, shape.rank); ++d) {
    if (d < wanted) {
      extents.emplace_back(Number::of_count(shape[d]));
    } else if (shape[d] != 1) {
      throw Error({}, fmt::format("the size {} does not fit in {} variables", shape.text(), wanted),
                  fmt::format("name the dimensions: size(x, 0..{})", wanted - 1));
    }
  }
  return extents;
}

Results size(const Call& call) {
  const Shape shape = size_of(call.arguments[0]);
  if (call.count() == 1) {
    if (call.wanted > 1) return separate_extents(shape, call.wanted);
    return {vector_of_counts(std::span(shape.extents).first(shape.rank))};
  }
  const auto extent = [&](int64_t d) {
    if (d < 0) fail("`size` counts dimensions from 0, so there is no dimension {}", d);
    return d < max_rank ? shape.extents[d] : 1;
  };
  if (!call.arguments[1].array()) return {Number::of_count(extent(call.integer(1)))};
  std::vector<int64_t> extents = whole_numbers(call, 1);
  for (int64_t& item : extents) item = extent(item);
  return {vector_of_counts(extents)};
}

Results ndims(const Call& call) {
  const Value& value = call.arguments[0];
  if (is_instance_array(value)) return {Number::of_count(value.object()->shape().rank)};
  if (value.cell()) return {Number::of_count(value.cell()->shape().rank)};
  return {Number::of_count(value.array() ? value.array()->rank() : value.string() ? 1 : 0)};
}

Results isscalar(const Call& call) {
  const Value& value = call.arguments[0];
  return truth(value.number() || (value.array() && value.array()->count() == 1));
}

// One of several sizes may be [], for the extent that the others leave.
std::vector<int64_t> new_extents(const Call& call, int64_t count) {
  std::vector<int64_t> extents = whole_numbers(call, 1);
  const auto is_open = [](const Value& size) { return size.array() && size.array()->count() == 0; };
  const std::span sizes = call.arguments.subspan(1);
  if (std::ranges::count_if(sizes, is_open) != 1 || extents.empty() || extents.size() + 1 != sizes.size())
    return extents;
  int64_t rest = count;
  for (const int64_t extent : extents) {
    if (extent <= 0 || rest % extent != 0)
      fail("no extent in place of [] gives {} elements with the other sizes, {}", count,
           Shape(extents).text());
    rest /= extent;
  }
  extents.insert(extents.begin() + (std::ranges::find_if(sizes, is_open) - sizes.begin()), rest);
  return extents;
}

Shape new_shape(const Call& call) {
  const Shape old = size_of(call.arguments[0]);
  const Array checked(Type::U8, Shape(new_extents(call, old.count())));
  if (checked.rank() == 0 || checked.count() != old.count()) {
    fail("cannot reshape {} to {}: they have {} and {} elements", old.text(), checked.shape().text(),
         old.count(), checked.rank() == 0 ? 0 : checked.count());
  }
  return checked.shape();
}

ArrayPtr reshaped(const Call& call, const ArrayPtr& source) {
  const Shape shape = new_shape(call);
  ArrayPtr result = duplicate(call, source);
  result->reshape(shape);
  return result;
}

Results reshape(const Call& call) {
  const Value& source = call.arguments[0];
  if (source.cell()) {
    const Shape shape = new_shape(call);
    return {std::make_shared<Cell>(Cell{source.cell()->items, false, cell_extents(shape)})};
  }
  if (!is_instance_array(source)) return {reshaped(call, call.array(0))};
  std::vector<Value> columns = source.object()->columns;
  for (Value& column : columns) column = reshaped(call, std::get<ArrayPtr>(column));
  return {make_instance_array(*source.object()->of_class, std::move(columns))};
}

// Vectors may lie in any direction.
Results dotprod(const Call& call) {
  const ArrayPtr a = call.array(0);
  const ArrayPtr b = call.array(1);
  if (!suit_dotprod(a->shape(), b->shape()))
    fail("`dotprod` needs equal sizes, not {} and {}", size_text(a->shape()), size_text(b->shape()));
  const Value arguments[] = {a, b};
  return {call.context.call_library("_dotprod", arguments, call.location)};
}

// [before, extent, after] around a dimension, each short enough to be an extent of a grid.
Shape grid_around(Array& array, int dimension) {
  const Shape view = shape_around(array, dimension);
  if (std::max(view[0], view[2]) > std::numeric_limits<int32_t>::max()) {
    fail("an array of size {} is too large to work on along dimension {}", array.shape().text(), dimension);
  }
  return view;
}

// _parallel_along(d, steps, `arrays...', `others..., kernel') launches on the grid [before, steps, after] of
// the first array, with all of them seen around dimension d. So one kernel serves each rank and dimension.
// A vector in place of `steps` is the whole grid, and a fifth argument then gives the length of its blocks.
Results parallel_along(const Call& call) {
  const int dimension = dimension_argument(call, 0);
  const ReshapedLaunch launch(call, 2, [&](Array& array) { return grid_around(array, dimension); });
  Shape grid = launch.first_shape();
  if (call.arguments[1].array()) {
    grid = Shape(vector_argument(call, 1));
  } else {
    grid.extents[1] = call.integer(1);
  }
  // Devices spread the last dimension of a grid over their lanes.
  while (grid.rank > 1 && grid[grid.rank - 1] == 1) --grid.rank;
  const auto block = call.count() > 4 ? std::optional(Shape{call.integer(4)}) : std::nullopt;
  return call.context.launcher().launch({grid, block}, launch.values(), call.location);
}

// _join_on_host(parts, d) spares a growing list the launches of _join. It gives [] unless the parts are on
// the host, fit each other, and lie one after another in the result.
Results join_on_host(const Call& call) {
  if (!call.arguments[0].cell()) call.reject(0, "a cell");
  const Call given{call.context, call.name, call.arguments[0].cell()->items, 0, call.location};
  const bool joins_rows = call.integer(1) == 0;
  const auto declined = [&] { return Results{std::make_shared<Array>(call.scalar(), Shape{0})}; };
  std::vector<ArrayPtr> parts;
  int64_t count = 0;
  for (int i = 0; i < given.count(); ++i) {
    if (!given.arguments[i].array() && !given.arguments[i].number()) return declined();
    const ArrayPtr part = given.array(i);
    if (part->rank() > 1 + joins_rows || part->device_memory() || part->awaits_write) return declined();
    if (part->count() > 0) parts.push_back(part);
    count += part->count();
  }
  if (parts.size() < 2 || count >= threshold::large_count()) return declined();
  const int64_t columns = visible_shape(*parts[0])[1];
  Type type = parts[0]->type();
  for (const ArrayPtr& part : parts) {
    if (joins_rows && visible_shape(*part)[1] != columns) return declined();
    if (part->type() != type) type = common_type(type, part->type());
  }
  auto result = std::make_shared<Array>(type, joins_rows ? Shape{count / columns, columns} : Shape{count});
  result->widens = type == Type::I32 || type == Type::I64;
  std::byte* end = result->write();
  for (ArrayPtr& part : parts) {
    if (part->type() != type) part = converted(*part, type);
    end = std::copy_n(part->read(), part->bytes(), end);
  }
  return {result};
}

}  // namespace

Builtins shape_builtins() {
  constexpr int any = Builtin::any_count;
  static constexpr Builtin table[] = {
      {"size", 1, 2, size},
      {"numel", 1, 1,
       [](const Call& call) -> Results { return {Number::of_count(size_of(call.arguments[0]).count())}; }},
      {"ndims", 1, 1, ndims},
      {"isempty", 1, 1, [](const Call& call) { return truth(size_of(call.arguments[0]).count() == 0); }},
      {"isscalar", 1, 1, isscalar},
      {"reshape", 2, any, reshape},
      {"dotprod", 2, 2, dotprod},
      {"_run_length", 0, 0, give<threshold::run_length>},
      {"_folded_run_length", 2, 2,
       [](const Call& call) -> Results {
         return {Number::of_count(
             folded_run_length(call.array(0)->shape(), dimension_argument(call, 1), call.array(0)->type()))};
       }},
      {"_join_on_host", 2, 2, join_on_host},
      {"_parallel_along", 4, 5, parallel_along},
  };
  return table;
}

}  // namespace qc
