// New arrays. Small ones are filled here; large ones by kernels in stdlib/make.q, with the same result.
#include <algorithm>

#include "compiler/lower/arithmetic.h"
#include "compiler/lower/static_value.h"
#include "compiler/support/thresholds.h"
#include "runtime/builtins/elements.h"
#include "runtime/builtins/format.h"
#include "runtime/builtins/tables.h"
#include "runtime/core/unwritten.h"
#include "runtime/launch/launcher.h"

namespace qc {
namespace {

bool has_own_memory(const Device& device) {
  return device.kind() == Device::Kind::OpenCl || device.kind() == Device::Kind::Cuda;
}

ArrayPtr filled(const Call& call, const Shape& shape, const Number& value) {
  auto array = std::make_shared<Array>(value.type, shape);
  if (array->count() >= threshold::large_count() && has_own_memory(call.context.launcher().device())) {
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

template <int value>
Results constant_array(const Call& call) {
  const Number number = Number::of_real(value, call.scalar());
  if (call.count() == 0) return {number};
  return {filled(call, shape_arguments(call, 0), number)};
}

Results uninit(const Call& call) {
  auto array = std::make_shared<Array>(call.scalar(), shape_arguments(call, 0));
  if (call.context.options().check) mark_unwritten(array->type(), {array->write(), array->bytes()});
  return {array};
}

// Accepts what `size` gives for the arrays that serve as one of this rank.
Results typed_zeros(const Call& call, int rank, Type type) {
  Shape shape = shape_arguments(call, 0);
  if (rank == 1 && is_vector(shape)) shape = Shape{shape.count()};
  if (rank == 3 && shape.rank == 2) shape.rank = 3;
  if (rank == 2 && shape.rank == 3 && shape[2] == 1) shape.rank = 2;
  if (shape.rank != rank && !(rank == 3 && shape.rank == 4)) {
    fail("a {} has {} dimension{}, so its size cannot be {}", array_kind(rank), rank, rank > 1 ? "s" : "",
         shape.text());
  }
  return {filled(call, shape, Number::of_integer(0, type))};
}

template <int rank>
Results real_zeros(const Call& call) {
  return typed_zeros(call, rank, call.scalar());
}

template <int rank>
Results complex_zeros(const Call& call) {
  return typed_zeros(call, rank, complex_type(call.scalar()));
}

// `cube[uint8](h, w, 3)` is _typed_zeros("cube", "uint8", h, w, 3).
Results bracketed_zeros(const Call& call) {
  const std::string& kind = call.string(0);
  int rank = 1;
  while (rank < max_rank && array_kind(rank) != kind) ++rank;
  const Call sizes{call.context, kind, call.arguments.subspan(2), call.wanted, call.location};
  const std::optional<Type> type = lower::element_type_named(call.string(1), call.scalar());
  if (!type) fail("`{}` is not a type of number, so an array cannot hold it", call.string(1));
  return typed_zeros(sizes, rank, *type);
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

template <bool is_normal>
Results random_array(const Call& call) {
  const Shape shape = call.count() == 0 ? Shape() : shape_arguments(call, 0);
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

Builtins make_builtins() {
  constexpr int any = Builtin::any_count;
  static constexpr Builtin table[] = {
      {"zeros", 0, any, constant_array<0>},
      {"ones", 0, any, constant_array<1>},
      {"uninit", 1, any, uninit},
      {"rand", 0, any, random_array<false>},
      {"randn", 0, any, random_array<true>},
      {"seed", 1, 1, seed},
      {"vec", 1, any, real_zeros<1>},
      {"mat", 1, any, real_zeros<2>},
      {"cube", 1, any, real_zeros<3>},
      {"cvec", 1, any, complex_zeros<1>},
      {"cmat", 1, any, complex_zeros<2>},
      {"ccube", 1, any, complex_zeros<3>},
      {"ivec", 1, any, [](const Call& call) { return typed_zeros(call, 1, Type::I32); }},
      {"_typed_zeros", 2, any, bracketed_zeros},
      {"_uninit_like", 1, any, uninit_like},
      {"_zero_of", 1, any, zero_of},
      {"_limit_of", 2, 2, limit_of},
  };
  return table;
}

}  // namespace qc
