#include "compiler/transform/windows.h"

#include <algorithm>

#include "compiler/ir/position.h"
#include "compiler/ir/rewriter.h"

namespace qc::transform {
namespace {

using namespace ir;

// So that the message gives the index into the whole array.
void check_in_whole(Rewriter& r, const Inst& inst) {
  Builder& b = r.b;
  Values indices = r[r.source.indices(inst)];
  Value inside = boolean(true);
  for (size_t d = 0; d < indices.size(); ++d) {
    const Value extent = b.size(r.source.buffers[inst.buffer()].extents[d], indices[d].type);
    inside =
        b.both(inside, b.both(b.op(Op::Le, zero(extent.type), indices[d]), b.op(Op::Lt, indices[d], extent)));
  }
  indices.insert(indices.begin(), position_rank(b));
  b.when(b.op(Op::Not, inside), [&] { b.effect(Op::Fault, inst.access.site, indices); });
}

Interface with_windows(Interface interface, std::span<const Cut> cuts) {
  for (const Cut& cut : cuts) {
    const bool is_grid = cut.buffer == Cut::of_grid;
    Size& size = (is_grid ? interface.grid : interface.buffers[cut.buffer].extents)[cut.dimension];
    const int64_t most = size.factor * (size.is_constant() ? 1 : interface.params[size.param].range.high);
    const std::string name =
        (is_grid ? "box" : interface.buffers[cut.buffer].name) + std::to_string(cut.dimension);
    interface.params.push_back({name + "_origin", Type::I32, {0, most - 1}});
    interface.params.push_back({name + "_extent", Type::I32, {1, most}});
    size = {1, static_cast<int>(interface.params.size()) - 1};
  }
  return interface;
}

}  // namespace

Kernel through_windows(const Kernel& kernel, std::span<const Cut> cuts) {
  return rewrite_as_written(kernel, with_windows(kernel, cuts), [&](Rewriter& r, const Inst& inst) {
    const auto origin = [&](int buffer, int dimension) {
      const auto cut = std::ranges::find_if(
          cuts, [&](const Cut& c) { return c.buffer == buffer && c.dimension == dimension; });
      const auto param = static_cast<int>(std::ssize(kernel.params) + 2 * (cut - cuts.begin()));
      return cut == cuts.end() ? integer(0) : r.b.leaf(Op::Param, param);
    };
    if (inst.op == Op::Position)
      return Values{
          r.b.add(r.b.leaf(Op::Position, inst.dimension()), origin(Cut::of_grid, inst.dimension()))};
    if (!is_access(inst.op) || std::ranges::count(cuts, inst.buffer(), &Cut::buffer) == 0)
      return r.copy(inst);

    Access access = inst.access;
    if (access.mode == Boundary::Checked) {
      check_in_whole(r, inst);
      access.mode = Boundary::Safe;
    }
    Values operands = r[inst.operands];
    for (int d = 0; d < std::ssize(kernel.indices(inst)); ++d) {
      operands[d] = r.b.sub(operands[d], r.b.convert(origin(inst.buffer(), d), operands[d].type));
    }
    return r.copy(inst, operands, access);
  });
}

}  // namespace qc::transform
