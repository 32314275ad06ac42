// New arrays. Small ones are filled here; large ones by kernels in stdlib/make.q, with the same result.
#include "runtime/builtins/make.h"

#include <algorithm>

#include "compiler/lower/arithmetic.h"
#include "compiler/support/primitives.h"
#include "compiler/support/quasar_shape.h"
#include "compiler/support/thresholds.h"
#include "runtime/builtins/containers.h"
#include "runtime/builtins/elements.h"
#include "runtime/builtins/format.h"
#include "runtime/builtins/tables.h"
#include "runtime/core/instances.h"
#include "runtime/core/unwritten.h"
#include "runtime/launch/launcher.h"

namespace qc {
namespace {

using Fill = Maker::Fill;

ArrayPtr filled(const Call& call, const Shape& shape, const Number& value) {
  auto array = std::make_shared<Array>(value.type, shape);
  if (is_work_for_a_kernel(call, *array)) {
    const Value arguments[] = {array, value};
    call.context.call_library("_fill", arguments, call.location);
  } else if (!value.is_true()) {
    std::fill_n(array->write(), array->bytes(), std::byte{0});
  } else if (value.type == Type::F32) {
    std::fill_n(writable_samples<float>(*array).data(), array->count(), static_cast<float>(value.real));
  } else {
    std::fill_n(writable_samples<double>(*array).data(), array->count(), value.real);
  }
  return array;
}

Shape shape_arguments(const Call& call, int first) {
  const std::vector<int64_t> sizes = whole_numbers(call, first);
  if (sizes.empty()) fail("`{}` needs at least one size", call.name);
  return Shape(sizes);
}

Shape shape_for(const Maker& maker, const Call& call) {
  const Shape sizes = shape_arguments(call, 0);
  const bool is_quasar = call.context.options().quasar && !(call.location && call.location.file->is_library);
  return made_shape(is_quasar ? quasar_shape(maker, sizes) : sizes, maker.rank);
}

// What the kernel's call of rand() numbered `draw` gives on a grid of this shape.
Value uniform_on_host(const Shape& shape, int64_t seed, int draw, Type scalar) {
  ir::Builder folder;
  const auto at = [&](int64_t position) {
    return lower::random_uniform(folder, ir::integer(seed, Type::I64), ir::integer(position, Type::I64),
                                 ir::integer(draw), scalar)
        .number();
  };
  if (shape.rank == 0) return at(0);
  auto array = std::make_shared<Array>(scalar, shape);
  for (int64_t i = 0; i < array->count(); ++i) array->set(i, at(i));
  return array;
}

Results random_array(const Maker& maker, const Call& call) {
  const bool is_normal = maker.fill == Fill::Normal;
  const Shape shape = call.count() == 0 ? Shape() : shape_for(maker, call);
  if (shape.rank > 0) {
    const Value array[] = {std::make_shared<Array>(call.scalar(), shape)};
    if (shape.count() > threshold::host_draws()) {
      call.context.call_library(is_normal ? "_fill_normal" : "_fill_uniform", array, call.location);
      return {array[0]};
    }
  }
  const int64_t seed = call.context.launcher().next_seed();
  Results draws{uniform_on_host(shape, seed, 0, call.scalar())};
  if (!is_normal) return draws;
  draws.push_back(uniform_on_host(shape, seed, 1, call.scalar()));
  return {call.context.call_library("_box_muller", draws, call.location)};
}

Results make_array(const Call& call) {
  const Maker& maker = *primitives_named(call.name).front().as<Maker>();
  if (maker.fill == Fill::Uniform || maker.fill == Fill::Normal) return random_array(maker, call);
  const Type type = maker.type(call.scalar());
  if (maker.fill != Fill::Unwritten) {
    const Number value = lower::convert(Number::of_integer(maker.fill == Fill::Ones), type);
    return {call.count() == 0 ? Value(value) : filled(call, shape_for(maker, call), value)};
  }
  auto array = std::make_shared<Array>(type, shape_for(maker, call));
  if (call.context.options().check) mark_unwritten(type, {array->write(), array->bytes()});
  return {array};
}

Results seed(const Call& call) {
  call.context.launcher().seed(call.integer(0));
  return {};
}

// _uninit_like(sample, sizes...): the sample's element type, and without sizes its shape.
Results uninit_like(const Call& call) {
  const ArrayPtr sample = call.array(0);
  auto array =
      std::make_shared<Array>(sample->type(), call.count() > 1 ? shape_arguments(call, 1) : sample->shape());
  // The user did not choose the type of a sum or of repmat(0, ...), so storing a fraction there must not
  // round it.
  const bool is_plain_integer = sample->type() == Type::I32 || sample->type() == Type::I64;
  array->widens = sample->widens || (call.arguments[0].number() && is_plain_integer);
  return {array};
}

// 0 in an element type that holds the elements of all arguments.
Results zero_of(const Call& call) {
  Type type = call.array(0)->type();
  for (int i = 1; i < call.count(); ++i) {
    if (call.array(i)->type() != type) type = common_type(type, call.array(i)->type());
  }
  return {Number::of_integer(0, type)};
}

// _limit_of(x, sign): the greatest or least value of the element type.
Results limit_of(const Call& call) {
  const Type type = call.array(0)->type();
  if (is_complex(type)) call.reject(0, "a real array");
  if (type == Type::Bool) return {Number::of_integer(call.real(1) > 0, type)};
  return {lower::convert(Number::of_real(call.real(1) * INFINITY, Type::F64), type)};
}

}  // namespace

Value blank(const ast::TypeSpec& type, Type scalar) {
  using Kind = ast::TypeSpec::Kind;
  const Number zero = Number::of_integer(0, type.element_for(scalar));
  if (type.kind == Kind::Number || type.length > 0)
    return field_of(type, std::vector(std::max(type.length, 1), zero));
  const Shape empty(std::vector<int64_t>(type.rank, 0));
  std::vector<Value> parts;
  switch (type.kind) {
    case Kind::Array: return std::make_shared<Array>(zero.type, empty);
    case Kind::String: return Value::of_string("");
    case Kind::Cell: return std::make_shared<Cell>();
    case Kind::Object: return std::make_shared<Object>();
    case Kind::Instances:
      for (const ast::Class::Column& column : type.of_class->columns)
        parts.emplace_back(std::make_shared<Array>(column.type->element_for(scalar), empty));
      return make_instance_array(*type.of_class, std::move(parts));
    default:
      if (type.kind != Kind::Instance || type.is_reference) return null_instance();
      for (const ast::Parameter& field : type.of_class->fields) parts.push_back(blank(field.type, scalar));
      return make_instance(*type.of_class, parts);
  }
}

Value array_of_blanks(const Call& sizes, int rank, const ast::TypeSpec& element) {
  using Kind = ast::TypeSpec::Kind;
  const Shape shape = made_shape(shape_arguments(sizes, 0), rank);
  const auto zeros = [&](const ast::TypeSpec& type) {
    return filled(sizes, shape, Number::of_integer(0, type.element_for(sizes.scalar())));
  };
  if (element.kind == Kind::Number) return zeros(element);
  if (ast::lies_in_columns(element)) {
    std::vector<Value> columns;
    columns.reserve(element.of_class->columns.size());
    for (const ast::Class::Column& column : element.of_class->columns)
      columns.emplace_back(zeros(*column.type));
    return make_instance_array(*element.of_class, std::move(columns));
  }
  CellPtr cell = empty_cell(sizes.context, shape);
  if (element.kind == Kind::Any || (element.kind == Kind::Array && element.length == 0)) return cell;
  for (Value& item : cell->items) item = blank(element, sizes.scalar());
  return cell;
}

Builtins make_builtins() {
  constexpr int any = Builtin::any_count;
  static const std::vector<Builtin> table = [] {
    std::vector<Builtin> rows{
        {"seed", 1, 1, seed},
        {"_uninit_like", 1, any, uninit_like},
        {"_zero_of", 1, any, zero_of},
        {"_limit_of", 2, 2, limit_of},
    };
    for (const Primitive& row : primitives()) {
      if (row.as<Maker>() && !row.as<Maker>()->is_shared)
        rows.push_back({row.name, row.min_arguments, row.max_arguments, make_array});
    }
    return rows;
  }();
  return table;
}

}  // namespace qc
