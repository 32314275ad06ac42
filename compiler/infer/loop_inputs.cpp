#include "compiler/infer/loop_inputs.h"

#include <algorithm>
#include <numeric>

#include "compiler/ir/rewriter.h"

namespace qc::lower {
namespace {

using ir::Op;
using Source = ParamSource::Kind;

// The loads of the vectors of ints of which the loop reads only certain items, and a parameter for each.
std::map<const ir::Inst*, int> add_item_params(Lowered& loop) {
  ir::Kernel& kernel = loop.kernel;
  std::map<const ir::Inst*, int> params;
  std::set<int> arrays;
  ir::walk(kernel.body, [&](const ir::Inst& inst) {
    const bool reads_item =
        inst.op == Op::Load && inst.operands.size() == 1 && inst.operands[0].is_constant() &&
        inst.operands[0].bits >= 0 && inst.access.mode == Boundary::Checked &&
        kernel.buffers[inst.buffer()].type == Type::I32 && loop.buffer_inputs[inst.buffer()] >= 0;
    if (ir::is_access(inst.op) && !reads_item) arrays.insert(inst.buffer());
  });
  ir::walk(kernel.body, [&](const ir::Inst& inst) {
    if (inst.op != Op::Load || arrays.contains(inst.buffer())) return;
    const ParamSource item{Source::Item, loop.buffer_inputs[inst.buffer()],
                           static_cast<int>(inst.operands[0].bits)};
    const auto found = std::ranges::find_if(loop.params, [&](const ParamSource& other) {
      return other.kind == item.kind && other.input == item.input && other.dimension == item.dimension;
    });
    params[&inst] = static_cast<int>(found - loop.params.begin());
    if (found != loop.params.end()) return;
    loop.params.push_back(item);
    kernel.params.push_back({kernel.buffers[inst.buffer()].name + std::to_string(item.dimension), Type::I32,
                             ir::Interval::of(Type::I32)});
  });
  return params;
}

// The slot of the loop's function that a parameter comes from, or -1.
int slot_of(const Lowered& loop, const ParamSource& source) {
  if (source.input < 0) return -1;
  const Path* path = &loop.inputs[source.input].path;
  if (path->kind == Path::Kind::Column) path = &loop.inputs[path->parent].path;
  return path->kind == Path::Kind::Root ? path->index : -1;
}

int mark_of(const Lowered& loop, const StaticLoop& site, int param) {
  const ParamSource& source = loop.params[param];
  const int slot = slot_of(loop, source);
  if (slot < 0 || loop.kernel.params[param].type != Type::I32 || source.dimension >= max_rank) return 0;
  return (source.kind == Source::Extent ? site.marks[slot].extents
                                        : site.marks[slot].items)[source.dimension];
}

// For each parameter, the first extent that is equal to it, or else itself.
std::vector<int> equal_extents(Lowered& loop, const StaticLoop& site, const std::set<int>& of_items) {
  std::vector<int> same(loop.params.size());
  std::iota(same.begin(), same.end(), 0);
  std::map<int, int> extents;
  for (const int param : same) {
    const ParamSource& source = loop.params[param];
    if (source.kind == Source::Extent && !of_items.contains(source.input))
      extents.try_emplace(mark_of(loop, site, param), param);
  }
  for (int& param : same) {
    const auto found = extents.find(mark_of(loop, site, param));
    if (found == extents.end() || found->first == 0) continue;
    if (loop.params[param].pinned) loop.params[found->second].pinned = loop.params[param].pinned;
    ir::Interval& range = loop.kernel.params[found->second].range;
    range = overlap(range, loop.kernel.params[param].range);
    param = found->second;
  }
  return same;
}

// As a kernel folds what it captures, but not its arguments.
bool is_constant(const Lowered& loop, const StaticLoop& site, const ParamSource& source) {
  if (!source.value || (source.kind != Source::Real && source.kind != Source::Imag)) return false;
  const Path& path = loop.inputs[source.input].path;
  return site.insight != Insight::Assuming && path.kind != Path::Kind::Field &&
         std::ranges::count(site.function->parameters, slot_of(loop, source), &ast::Parameter::slot) == 0;
}

}  // namespace

std::string param_text(const Lowered& lowered, int param) {
  const ParamSource& source = lowered.params[param];
  return source.kind == Source::Item
             ? fmt::format("{}[{}]", input_name(lowered.inputs, source.input), source.dimension)
             : lowered.kernel.params[param].name;
}

void change_sizes(ir::Interface& interface, const std::function<void(ir::Size&)>& change) {
  std::ranges::for_each(interface.grid, change);
  for (ir::Buffer& buffer : interface.buffers) std::ranges::for_each(buffer.extents, change);
  for (ir::Site& site : interface.sites) std::ranges::for_each(site.extents, change);
}

std::vector<std::string> settle_inputs(LoweredLoop& loop, const StaticLoop& site) {
  const std::map<const ir::Inst*, int> items = add_item_params(loop);
  std::set<int> of_items;
  for (const auto& [load, param] : items) of_items.insert(loop.params[param].input);
  const std::vector<int> same = equal_extents(loop, site, of_items);

  std::vector<std::string> notes;
  for (int i = 0; i < std::ssize(same); ++i) {
    ParamSource& source = loop.params[i];
    if (same[i] != i && source.kind != Source::Extent)
      notes.push_back(fmt::format("`{}` is `{}`", param_text(loop, i), param_text(loop, same[i])));
    if (same[i] != i) source = {source.kind, source.input, source.dimension};
    if (is_constant(loop, site, source)) source.pinned = source.value->integer;
  }

  ir::Interface interface = loop.kernel;
  change_sizes(interface, [&](ir::Size& size) { size.param = size.is_constant() ? -1 : same[size.param]; });
  ir::Builder b(interface);
  b.hoists_loads = false;
  for (int i = 0; i < std::ssize(same); ++i) {
    if (!interface.is_extent(i)) continue;
    b.kernel().outputs.push_back({interface.params[i].name, Type::I32, Op::Or});
    b.effect(Op::Reduce, static_cast<int>(b.kernel().outputs.size()) - 1, {b.leaf(Op::Param, i)});
  }
  ir::rewrite_into(b, loop.kernel, [&](ir::Rewriter& r, const ir::Inst& inst) {
    if (inst.op != Op::Param && !items.contains(&inst)) return r.copy(inst);
    return ir::Values{b.leaf(Op::Param, same[inst.op == Op::Param ? inst.param() : items.at(&inst)])};
  });
  loop.kernel = b.finish();
  return notes;
}

}  // namespace qc::lower
