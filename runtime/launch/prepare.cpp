#include "runtime/launch/prepare.h"

#include "compiler/lower/arithmetic.h"
#include "compiler/lower/attempts.h"
#include "compiler/lower/kernel.h"
#include "compiler/sema/arity.h"
#include "compiler/support/error.h"
#include "runtime/launch/variant.h"

namespace qc {
namespace {

void check_grid(const Grid& grid) {
  const Shape& extents = grid.extents;
  double count = 1;
  for (int d = 0; d < extents.rank; ++d) {
    if (extents[d] < 0 || extents[d] > ir::Interval::of(Type::I32).high) {
      fail("the grid {} needs extents from 0 to {}", extents.text(), ir::Interval::of(Type::I32).high);
    }
    count *= static_cast<double>(extents[d]);
    if (grid.block && ((*grid.block)[d] < 1 || extents[d] % (*grid.block)[d] != 0)) {
      throw Error({},
                  fmt::format("the block {} does not divide the grid {}", grid.block->text(), extents.text()),
                  "max_block_size(dims) gives a block that does");
    }
  }
  if (count > 0x1p62) fail("the grid {} is too large: the limit is 2^62 positions", extents.text());
}

// Takes as much of `room` as it can along the last dimensions, where neighbours share cache lines.
Shape fitting_block(const Shape& grid, int dimension, int64_t room) {
  Shape best;
  best.rank = grid.rank;
  for (int64_t extent = std::min(room, grid[std::max(dimension, 0)]); dimension >= 0 && extent >= 1;
       --extent) {
    if (grid[dimension] % extent != 0) continue;
    Shape block = fitting_block(grid, dimension - 1, room / extent);
    block.extents[dimension] = extent;
    if (block.count() > best.count()) best = block;
  }
  return best;
}

}  // namespace

Shape largest_block(const Shape& grid, DeviceChoice& devices) {
  return fitting_block(grid, grid.rank - 1, devices.max_block_positions());
}

Grid complete_grid(Grid grid, bool uses_blocks, DeviceChoice& devices) {
  check_grid(grid);
  if (!uses_blocks) {
    grid.block.reset();
  } else if (!grid.block) {
    grid.block = largest_block(grid.extents, devices);
  } else if (const Device& device = devices.is_automatic() ? devices.host() : devices.current();
             grid.block->count() > device.max_block_positions()) {
    fail("the block {} is too large: the limit on {} is {} positions", grid.block->text(), device.name(),
         device.max_block_positions());
  }
  return grid;
}

void convert_numbers(std::span<Value> values, Type scalar) {
  const auto& overloads = values.front().closure()->overloads;
  if (overloads.size() != 1) return;
  auto argument = values.begin() + 1;
  for (const ast::Parameter& parameter : overloads.front().function->parameters) {
    if (argument == values.end() || is_launch_parameter(parameter.name)) continue;
    Value& value = *argument++;
    if (parameter.type.kind != ast::TypeSpec::Kind::Number || !value.number()) continue;
    const Number number = *value.number();
    const Type type = parameter.type.element_for(scalar);
    if (type == Type::I32 && number.type != type &&
        lower::convert(number, type).as_double() != number.as_double()) {
      fail("`{}` is declared as int, but it gets {}", parameter.name, number.text());
    }
    value = lower::convert(number, type);
  }
}

lower::Lowered lower_launch(Program& program, Globals& globals, const Grid& grid,
                            std::span<const Value> values, Type scalar, Location location, bool is_checked,
                            bool checks_nan) {
  lower::KernelRequest request{static_cast<int>(values.size()) - 1,
                               grid.extents,
                               grid.block.value_or(Shape{}),
                               grid.ordered,
                               is_wide(grid.extents.count()),
                               scalar,
                               location,
                               is_checked,
                               checks_nan};
  LiveHost host(values, globals);
  return lower::until_settled(host, request.wide,
                              [&] { return lower::lower_kernel(program, host, request); });
}

}  // namespace qc
