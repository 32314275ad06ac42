// The new kernel runs the bodies of the stages one after the other, over the finest of their grids. That is
// right if every array that one writes and another uses is touched only in the position's own elements. Such
// an array becomes a private one, which later passes put in registers, and is stored at the end if it is
// wanted. A private array has the type of the real one, so an integer rounds and saturates as before.
#include "compiler/pipeline/inlining.h"

#include <algorithm>
#include <set>

#include "compiler/pipeline/joint.h"
#include "compiler/pipeline/reshape.h"
#include "compiler/support/thresholds.h"
#include "compiler/transform/unroll.h"

namespace qc::pipeline {
namespace {

using namespace ir;

bool refines_all(const Graph& graph, const Group& group, const Extents& grid) {
  return std::ssize(grid) <= max_rank && std::ranges::all_of(group, [&](int stage) {
           return refinement(graph.stages()[stage].footprint->grid, grid).has_value();
         });
}

// Empty if there is none.
Extents common_grid(const Graph& graph, const Group& group, bool follows_shapes) {
  Extents finest;
  const auto consider = [&](const Extents& grid) {
    if (grid.size() > finest.size() && refines_all(graph, group, grid)) finest = grid;
  };
  for (const int stage : group) consider(squeezed(graph.stages()[stage].footprint->grid));
  for (const Role& role : follows_shapes ? graph.roles(group) : std::vector<Role>{}) {
    for (Extents shape = squeezed(graph.arrays()[role.array].shape); role.is_own && !shape.empty();
         shape.pop_back())
      consider(shape);
  }
  return finest;
}

int64_t arguments_of(const Stage& stage) {
  int64_t count = std::ranges::count_if(stage.arrays, [](int array) { return array >= 0; });
  walk(stage.kernel->body, [&](const Inst& inst) { count += inst.op == Op::Param; });
  return count + std::ssize(stage.kernel->grid);
}

// False for a parameter, for an input's element, and for a sum, also one that a loop has built up.
bool may_be_product(const Kernel& kernel, Value value) {
  const Inst* inst = kernel.definition(value);
  if (inst && (inst->op == Op::Param || (inst->op == Op::Load && !kernel.buffers[inst->buffer()].written)))
    return false;
  if (!inst || inst->op != Op::For)
    return !value.is_constant() && (!inst || (inst->op != Op::Add && inst->op != Op::Sub));
  const size_t i = result_index(*inst, value);
  const bool has_rounds = transform::trip_count(*inst).value_or(0) > 0;
  return may_be_product(kernel, ForOp(*inst).next()[i]) ||
         (!has_rounds && may_be_product(kernel, ForOp(*inst).start()[i]));
}

class Inliner {
 public:
  Inliner(const Graph& graph, const Group& group, bool follows_shapes)
      : graph_(graph),
        group_(group),
        grid_(common_grid(graph, group, follows_shapes)),
        joint_(graph, group),
        b(joint_.empty_interface()) {
    b.kernel().grid = joint_.sizes(b, grid_);
    for (const Role& role : graph.roles(group))
      homes_.emplace(role.array, Home{role, view_of(role, follows_shapes)});
  }

  std::optional<Stage> build() {
    if (grid_.empty()) return std::nullopt;
    for (const int stage : group_) emit(stage);
    for (const auto& [array, home] : homes_) {
      if (home.role.is_written() && home.views.size() > 1) return std::nullopt;
      if (home.registers >= 0 && home.role.is_wanted) store_registers(home);
    }
    Stage stage = joint_.finish(b.finish());
    stage.footprint = std::make_shared<Footprint>(find_footprint(*stage.kernel, stage.params));
    return stage;
  }

 private:
  // Where the new kernel keeps an array.
  struct Home {
    Role role;
    Extents view;
    std::set<Extents> views;  // In use. Buffers that overlap may only be read.
    int registers = -1;
    int first_buffer = -1;          // Its number in its first stage.
    bool may_hold_product = false;  // Of an earlier stage.
  };

  int64_t share_of(const Role& role) const {
    return product(graph_.arrays()[role.array].shape) / product(grid_);
  }

  Extents view_of(const Role& role, bool follows_shapes) const {
    Extents view = role.is_own ? grid_ : follows_shapes ? graph_.arrays()[role.array].shape : Extents{};
    if (role.is_own) view.push_back(share_of(role));
    if (!view.empty()) return squeezed(view);
    for (const int stage : group_) {
      graph_.stages()[stage].each_use([&](int array, const Use& use) {
        if (array == role.array && squeezed(use.extents).size() > view.size()) view = squeezed(use.extents);
      });
    }
    return view;
  }

  // A wanted array that is only partly written keeps to memory, where the rest stays as it is.
  bool fits_registers(const Role& role, const Use& first_use) const {
    return role.is_written() && role.is_own && (role.users > 1 || !role.is_wanted) && !role.needs_start &&
           (first_use.replaces || !role.is_wanted) && share_of(role) <= threshold::inlined_elements();
  }

  void emit(int number) {
    const Stage& stage = graph_.stages()[number];
    Offsets offsets(*stage.kernel, stage.params);
    Regridder regridder(offsets, grid_);
    std::map<int, int> privates;
    rewrite_into(b, *stage.kernel, [&](Rewriter& r, const Inst& inst) {
      if (inst.op == Op::Param) return Values{joint_.param(b, number, inst.param())};
      if (inst.op == Op::Position) return Values{regridder.position(b, inst.dimension())};
      if (!is_access(inst.op)) return r.copy(inst);
      if (stage.arrays[inst.buffer()] >= 0) return access(r, inst, number, regridder);
      const auto [own, is_new] = privates.try_emplace(inst.buffer());
      if (is_new) own->second = joint_.local(b, stage.kernel->buffers[inst.buffer()]);
      return redirect(r, inst, own->second, {r[r.source.indices(inst)], inst.access});
    });
    walk(stage.kernel->body, [&](const Inst& inst) {
      if (!is_access(inst.op) || inst.op == Op::Load || stage.arrays[inst.buffer()] < 0) return;
      homes_.at(stage.arrays[inst.buffer()]).may_hold_product |=
          inst.op != Op::Store || may_be_product(*stage.kernel, AccessOp{*stage.kernel, inst}.value());
    });
  }

  Values access(Rewriter& r, const Inst& inst, int number, Regridder& regridder) {
    const Stage& stage = graph_.stages()[number];
    const Use& use = stage.footprint->uses[inst.buffer()];
    Home& home = homes_.at(stage.arrays[inst.buffer()]);
    if (home.first_buffer < 0 && fits_registers(home.role, use)) {
      const Buffer& buffer = r.source.buffers[inst.buffer()];
      home.registers = joint_.local(b, {buffer.name, buffer.type, {{share_of(home.role)}}, Space::Private});
    }
    if (home.first_buffer < 0) home.first_buffer = inst.buffer();

    Values results;
    if (home.registers >= 0) {
      results = redirect(r, inst, home.registers, {{regridder.own_index(r, inst)}, {.atomic = false}});
    } else {
      const std::optional<Regridder::Place> place = regridder.place(r, inst, home.view);
      const Extents& view = *home.views.insert(place ? home.view : use.extents).first;
      results = redirect(r, inst, joint_.global(b, number, inst.buffer(), view),
                         place.value_or(Regridder::Place{r[r.source.indices(inst)], inst.access}));
    }
    return inst.op == Op::Load && home.may_hold_product ? Values{rounded(results.front())} : results;
  }

  static Values redirect(Rewriter& r, const Inst& inst, int buffer, Regridder::Place place) {
    place.access.site = -1;
    if (place.access.mode == Boundary::Checked) place.access.mode = Boundary::Unchecked;  // It cannot fail.
    return r.copy_access(inst, buffer, std::move(place.indices), place.access);
  }

  // A device's compiler would fuse the product that made a float with a sum that uses it, and so skip the
  // rounding of the store between them. It cannot once the float is multiplied by a 1 that it does not know.
  Value rounded(Value value) {
    if (!is_float(value.type)) return value;
    if (one_ < 0) one_ = joint_.fixed_param(b, {"one", Type::F32}, Number::of_real(1, Type::F32));
    return b.mul(value, b.convert(b.leaf(Op::Param, one_), value.type));
  }

  void store_registers(const Home& home) {
    const int buffer = joint_.global(b, home.role.first_stage, home.first_buffer, home.view);
    for (int64_t element = 0; element < share_of(home.role); ++element) {
      Values indices;
      for (int d = 0; d < std::ssize(home.view); ++d)
        indices.push_back(d < std::ssize(grid_) ? b.leaf(Op::Position, d) : integer(element));
      b.store(buffer, indices, b.load(home.registers, {integer(element)}, {}), {});
    }
  }

  const Graph& graph_;
  const Group& group_;
  Extents grid_;
  Joint joint_;
  Builder b;
  std::map<int, Home> homes_;  // By array.
  int one_ = -1;
};

}  // namespace

Price price_of_inlining(const Graph& graph, const Group& group) {
  const std::vector<Role> roles = graph.roles(group);
  if (group.size() == 1) return {graph.traffic(roles)};
  if (common_grid(graph, group, false).empty()) return {.obstacle = "their grids differ"};
  if (std::ranges::any_of(
          roles, [](const Role& role) { return role.is_written() && role.users > 1 && !role.is_own; }))
    return {.obstacle = "one reads the other's result at other positions"};
  int64_t code = 0;
  int64_t arguments = 0;
  for (const int stage : group) {
    code += graph.stages()[stage].footprint->code;
    arguments += arguments_of(graph.stages()[stage]);
  }
  if (code > threshold::inlined_code() || arguments > most_arguments)
    return {.obstacle = "the kernel would be too long"};
  return {graph.traffic(roles)};
}

std::optional<Stage> inline_stages(const Graph& graph, const Group& group, bool follows_shapes) {
  return Inliner(graph, group, follows_shapes).build();
}

}  // namespace qc::pipeline
