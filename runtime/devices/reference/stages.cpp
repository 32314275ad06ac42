#include "runtime/devices/reference/stages.h"

#include "compiler/transform/barriers.h"
#include "compiler/transform/boundaries.h"
#include "compiler/transform/channels.h"
#include "compiler/transform/interior.h"
#include "compiler/transform/jam.h"
#include "compiler/transform/unroll.h"

namespace qc::reference {
namespace {

using namespace ir;
using namespace transform;

constexpr int64_t unroll_budget = 400;
constexpr int lanes = 4;
constexpr int jammed_rows = 3;

Values position_of(Builder& b) {
  Values position;
  for (int d = 0; d < std::ssize(b.kernel().grid); ++d) position.push_back(b.leaf(Op::Position, d));
  return position;
}

Kernel unroll(const Kernel& kernel) { return unroll_loops(kernel, unroll_budget); }

Kernel fold(const Kernel& kernel) { return fold_channels(kernel).value_or(clone(kernel)); }

Kernel split_interior(const Kernel& kernel) {
  if (!kernel.block.empty()) return clone(kernel);
  Builder b(kernel);
  const Values position = position_of(b);
  const Interior interior = find_interior(kernel);
  const Value is_interior = interior.holds(b, position, position);
  b.when(is_interior, [&] { emit_positions(b, interior.kernel, {position}); });
  b.when(b.op(Op::Not, is_interior), [&] { emit_positions(b, kernel, {position}); });
  return b.finish();
}

Kernel flatten(const Kernel& kernel) { return lower_boundaries(kernel, Wrapping::ForVectors); }

// A position stands for the block with its index, if there is one.
Kernel split_blocks(const Kernel& kernel) {
  if (kernel.block.empty()) return clone(kernel);
  const Kernel split = split_at_barriers(kernel, lanes);
  Builder b(split);
  const Values position = position_of(b);
  Value is_block = boolean(true);
  for (size_t d = 0; d < position.size(); ++d) {
    const Value blocks = b.op(Op::Div, b.size(kernel.grid[d]), integer(kernel.block[d]));
    is_block = b.both(is_block, b.op(Op::Lt, position[d], blocks));
  }
  b.when(is_block, [&] { emit_positions(b, split, {position}); });
  return b.finish();
}

// The first row of each whole group does the work of all its rows.
Kernel jam_rows(const Kernel& kernel) {
  if (!can_jam(kernel) || kernel.grid.size() < 2) return clone(kernel);
  Builder b(kernel);
  const size_t row = kernel.grid.size() - 2;
  std::vector<Values> group(jammed_rows, position_of(b));
  for (int i = 0; i < jammed_rows; ++i) group[i][row] = b.add(group[i][row], i);
  const Value place = b.op(Op::Rem, group[0][row], integer(jammed_rows));
  const Value is_whole = b.op(Op::Lt, b.sub(group.back()[row], place), b.size(kernel.grid[row]));
  b.when(b.both(is_whole, b.op(Op::Eq, place, integer(0))), [&] { emit_positions(b, kernel, group); });
  b.when(b.op(Op::Not, is_whole), [&] { emit_positions(b, kernel, {group[0]}); });
  return b.finish();
}

}  // namespace

Kernel run_stages(const Passes& passes, const Kernel& kernel, int count) {
  const std::pair<std::string_view, Passes::Pass> later[] = {
      {"unroll-rows", unroll}, {"fold-channels", fold},    {"interior", split_interior},
      {"boundaries", flatten}, {"barriers", split_blocks}, {"jam", jam_rows}};
  Kernel result = optimise(passes, kernel);
  for (const auto& [name, pass] : std::span(later).first(std::min<size_t>(count - 1, std::size(later))))
    result = passes.run(name, result, pass);
  return result;
}

}  // namespace qc::reference
