// The cost model of the cpu: how many lanes, and how many positions at once.
#include <algorithm>
#include <cmath>

#include "compiler/ir/dependence.h"
#include "compiler/ir/views.h"
#include "compiler/schedule/cpu/narrow.h"
#include "compiler/schedule/cpu/tile.h"
#include "compiler/schedule/teams/costs.h"
#include "compiler/support/thresholds.h"
#include "compiler/transform/jam.h"
#include "compiler/transform/unroll.h"

namespace qc::schedule::cpu {
namespace {

using namespace ir;

constexpr int spare_registers = 4;
constexpr int rows_in_a_patch = 4;
constexpr int most_product_rows = 12;
constexpr int most_scheduled = 64;

bool is_used_private(const Buffer& buffer) {
  return buffer.space == Space::Private && (buffer.read || buffer.written);
}

// Whether each position keeps many loaded values through a loop, which leaves no registers for a second one.
bool fills_the_registers(const Kernel& kernel) {
  constexpr int many_values = 8;
  const Dependence varies = Dependence::on_position(kernel);
  int loads = 0;
  for (const auto& inst : kernel.body.insts) {
    if (inst->op == Op::For && loads >= many_values) return true;
    loads += inst->op == Op::Load && varies(inst->result());
  }
  return false;
}

// Whether positions part before their loops are done. A branch outside them is cheap to copy.
bool loops_diverge(const Kernel& kernel) {
  if (!contains(kernel.body, Op::For)) return transform::is_divergent(kernel);
  const Dependence varies = Dependence::on_position(kernel);
  const auto parts = [&](const Inst& inst) { return inst.op == Op::While || varies.diverges(inst); };
  return contains(kernel.body, [&](const Inst& inst) {
    const auto has = [&](const auto& predicate) {
      return std::ranges::any_of(inst.regions,
                                 [&](const Block& region) { return contains(region, predicate); });
    };
    return is_loop(inst.op) ? parts(inst) || has(parts)
                            : parts(inst) && has([](const Inst& inner) { return is_loop(inner.op); });
  });
}

int choose_lanes(const Kernel& kernel, const Target& target) {
  int64_t private_bytes = 0;
  int element_bytes = 4;
  for (const Buffer& buffer : kernel.buffers) {
    if (is_used_private(buffer))
      private_bytes += buffer.constant_count().value_or(0) * byte_size(buffer.type);
    if (buffer.type == Type::F64) element_bytes = 8;
  }
  int64_t updates = 0;
  walk(kernel.body, [&](const Inst& inst) { updates += inst.op == Op::Update || inst.op == Op::Modify; });
  // Updates go lane by lane, so vectors help only if there is much else to do.
  if (private_bytes > threshold::vectorised_private_bytes() ||
      transform::code_size(kernel.body) < 12 * updates)
    return 1;
  // Where positions cannot be jammed, as when their loops end apart, longer vectors hide the latency instead.
  const bool waits = (contains(kernel.body, Op::While) && transform::code_size(kernel.body) < 100) ||
                     (fills_the_registers(kernel) && transform::code_size(kernel.body) < 200);
  if (waits || element_bytes > 4) return target.vector_bytes / element_bytes * (waits ? 2 : 1);
  return target.vector_bytes / lane_bytes(kernel);
}

bool converts_loads(const Kernel& kernel) {
  const Dependence varies = Dependence::on_position(kernel);
  return contains(kernel.body, [&](const Inst& inst) {
    return inst.op == Op::Convert && is_float(inst.result().type) && varies(inst.result()) &&
           kernel.definition(inst.operands[0], Op::Load);
  });
}

// The most values that a loop carries for each position.
int carried_values(const Kernel& kernel) {
  const Dependence varies = Dependence::on_position(kernel);
  int64_t most = 0;
  walk(kernel.body, [&](const Inst& inst) {
    if (inst.op == Op::For) most = std::max(most, std::ranges::count_if(inst.results, std::cref(varies)));
  });
  return static_cast<int>(most);
}

// What the loops load that differs from column to column, but is the same in all rows: `b[k,j]` in a product.
struct ColumnLoads {
  bool exist = false;
  bool gather = false;
  bool are_many = false;  // For each column, more than the nearest cache holds.
};

ColumnLoads find_column_loads(const Kernel& kernel) {
  ColumnLoads found;
  if (kernel.grid.size() < 2) return found;
  const Dependence by_column = Dependence::along_row(kernel);
  const Dependence by_row = Dependence::down_column(kernel);
  walk(kernel.body, [&](const Inst& loop) {
    if (loop.op != Op::For) return;
    for (const auto& inst : ForOp(loop).body().insts) {
      if (inst->op != Op::Load || kernel.buffers[inst->buffer()].written || !by_column(inst->result()) ||
          by_row(inst->result()))
        continue;
      found.exist = true;
      found.are_many |= !transform::trip_count(loop);
      found.gather |=
          std::ranges::any_of(Affine::of(kernel, inst->operands[0]).terms, [&](const Affine::Term& term) {
            const Inst* widening = kernel.definition(term.value, Op::Convert);
            return by_column(term.value) &&
                   (term.coefficient != 1 ||
                    !kernel.definition(widening ? widening->operands[0] : term.value, Op::Position));
          });
    }
  });
  return found;
}

// Each row of the tile uses the same loaded columns, so the more rows the better, and most of all where the
// columns must be gathered. The grid is walked down the rows, while those columns are in the cache.
Tile product_tile(const Kernel& interior, const ColumnLoads& loads, Tile tile, const Target& target) {
  const int carried = std::max(carried_values(interior), 1);
  const Size& row = interior.grid.back();
  tile.columns = loads.gather ? 1 : std::max(target.registers / 8 / carried, 1);
  if (row.is_constant())
    tile.columns = static_cast<int>(std::clamp<int64_t>(row.factor / tile.lanes, 1, tile.columns));
  const int64_t affordable =
      threshold::tile_code() / (transform::code_size(interior.body) * tile.columns + 1);
  tile.rows = static_cast<int>(std::clamp<int64_t>(
      std::min<int64_t>((target.registers - spare_registers - tile.columns) / (tile.columns * carried),
                        affordable),
      1, most_product_rows));
  if (loads.are_many) {
    tile.patch = static_cast<int>(std::max<int64_t>(threshold::patch_side() / tile.rows, 1)) * tile.rows;
    tile.patch_columns = tile.lanes * tile.columns;
  }
  return tile;
}

}  // namespace

LaneUse choose_lane_use(const transform::Passes& passes, const Kernel& interior, const Target& target) {
  if (!interior.block.empty() || !contains(interior.body, Op::For) || !passes.is_enabled("vectorise"))
    return LaneUse::Positions;
  const teams::Costs costs =
      teams::weigh(analysis::Outline(interior), teams::Machine::cpu(target.vector_bytes / 4));
  const bool has_team = !costs.loops.empty() && passes.is_enabled("teams");
  if (interior.ordered || interior.grid.empty()) return has_team ? LaneUse::Team : LaneUse::None;
  if (const std::optional<int> team = passes.scheduled("team"))
    return has_team && *team > 0 ? LaneUse::Team : LaneUse::Positions;
  const Size& row = interior.grid.back();
  if (passes.scheduled("lanes") || !(costs.gathers || row.is_constant())) return LaneUse::Positions;
  const double to_beat = costs.side_by_side * static_cast<double>(threshold::team_cost()) / 100;
  if (has_team && costs.as_team < to_beat) return LaneUse::Team;
  return costs.gathers && costs.alone < costs.side_by_side ? LaneUse::None : LaneUse::Positions;
}

Tile choose_tile(const transform::Passes& passes, const Kernel& interior, LaneUse use, int patch,
                 const Target& target) {
  if (interior.ordered || interior.grid.empty() || use == LaneUse::Team) return {};
  const auto chosen = [&](std::string_view key, int64_t otherwise) {
    return std::clamp(passes.scheduled(key).value_or(static_cast<int>(otherwise)), 1, most_scheduled);
  };
  Tile tile{.patch = patch};
  const bool takes_rows = use == LaneUse::None;
  if (passes.is_enabled("vectorise"))
    tile.lanes = static_cast<int>(
        std::bit_floor<unsigned>(chosen("lanes", takes_rows ? 1 : choose_lanes(interior, target))));
  if (!transform::can_jam(interior) || !passes.is_enabled("jam")) return tile;

  const ColumnLoads loads = find_column_loads(interior);
  if (loads.exist && tile.lanes > 1 && !transform::has_row_reuse(interior) && !loops_diverge(interior) &&
      !passes.scheduled("rows") && !passes.scheduled("columns"))
    return product_tile(interior, loads, tile, target);

  const int carried = carried_values(interior);
  const bool is_heavy = contains(
      interior.body, [](const Inst& inst) { return is_transcendental(inst.op) || inst.op == Op::Sqrt; });
  const bool shares_rows = transform::has_row_reuse(interior);
  // A square of sums, a weight for each of its rows and one loaded value fit the registers. Converting that
  // value takes a register and time, which several rows must share.
  const bool converts = converts_loads(interior);
  const int square = converts ? 4 : static_cast<int>(std::sqrt(target.registers)) - 1;
  const int registers = target.registers - spare_registers - (converts ? 2 : 0);
  // Without loops a kernel is bound by memory, and more than two rows only crowd the cache's sets. A long sum
  // is bound by the wait for each addition instead.
  const bool is_long_sum = carried == 0 && transform::is_written_out_sum(interior.body.insts);
  const int stencil_rows = !shares_rows || is_heavy ? 1 : is_long_sum ? 3 : carried == 0 ? 2 : square;
  const int rows = std::max(stencil_rows, tile.patch > 0 ? rows_in_a_patch : 1);
  int64_t count = is_heavy       ? 2
                  : carried == 0 ? rows * (is_long_sum ? 2 : 1)
                                 : std::clamp(registers / carried, 1, 16);
  count = std::min(count, threshold::tile_code() /
                              (transform::code_size(interior.body) * (carried > 0 ? 2 * rows - 1 : 1) + 1));
  // Without vectors, a few positions at once spread the cost of the loop around a short body.
  if (tile.lanes == 1)
    count = takes_rows ? std::min<int64_t>(count, 4) : transform::work(interior.body) < 50 ? 4 : 1;
  if (loops_diverge(interior) || fills_the_registers(interior)) count = 1;
  tile.rows = interior.grid.size() > 1 ? chosen("rows", std::min<int64_t>(rows, count)) : 1;
  tile.columns = chosen("columns", std::min<int64_t>(count / tile.rows, 8));
  return tile;
}

}  // namespace qc::schedule::cpu
