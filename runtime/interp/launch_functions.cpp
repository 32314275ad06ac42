#include "runtime/interp/launch_functions.h"

#include <cmath>

#include "runtime/builtins/format.h"
#include "runtime/interp/numbers.h"
#include "runtime/launch/launcher.h"

namespace qc::interp {
namespace {

Shape extents(Array& dims, int64_t first, int64_t count) {
  if (count < 1 || count > max_rank) fail("a grid has 1 to {} dimensions, not {}", max_rank, count);
  Shape shape;
  shape.rank = static_cast<int>(count);
  for (int d = 0; d < count; ++d) {
    const Number extent = dims.get(first + d);
    shape.extents[d] = to_index(extent);
    if (extent.as_double() != std::floor(extent.as_double()) || shape[d] < 0) {
      fail("the extents of a grid are whole numbers from 0 up, not {}", extent.text());
    }
  }
  return shape;
}

Grid grid_of(const Call& call, int argument) {
  if (!call.arguments[argument].number() && !call.arguments[argument].array()) {
    fail("`{}` needs the size of the grid, not {}", call.name,
         describe(call.arguments[argument], call.scalar()));
  }
  const ArrayPtr dims = call.array(argument);
  if (dims->rank() != 2 || dims->shape()[0] != 2) return {extents(*dims, 0, dims->count())};
  const int64_t rank = dims->shape()[1];
  return {extents(*dims, 0, rank), extents(*dims, rank, rank)};
}

template <bool ordered>
std::vector<Value> launch(const Call& call) {
  if (!call.arguments.back().closure()) {
    fail("the last argument of `{}` is the kernel, not {}", call.name,
         describe(call.arguments.back(), call.scalar()));
  }
  Grid grid = grid_of(call, 0);
  grid.ordered = ordered;
  std::vector<Value> values{call.arguments.back()};
  values.insert(values.end(), call.arguments.begin() + 1, call.arguments.end() - 1);
  return call.context.launcher().launch(grid, values, call.location);
}

std::vector<Value> max_block_size(const Call& call) {
  const Shape block = call.context.launcher().max_block_size(grid_of(call, call.count() - 1).extents);
  if (call.arguments.back().number()) return {Number::of_count(block[0])};
  auto result = std::make_shared<Array>(Type::I32, Shape{block.rank});
  for (int d = 0; d < block.rank; ++d) result->set(d, Number::of_integer(block[d]));
  return {std::move(result)};
}

constexpr Builtin functions[] = {
    {"parallel_do", 2, Builtin::any_count, launch<false>},
    {"serial_do", 2, Builtin::any_count, launch<true>},
    {"max_block_size", 1, 2, max_block_size},
};

}  // namespace

Builtins launch_functions() { return functions; }

bool launches_kernel(const Builtin& builtin) {
  return builtin.run == launch<false> || builtin.run == launch<true>;
}

}  // namespace qc::interp
