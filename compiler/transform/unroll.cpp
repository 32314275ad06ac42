#include "compiler/transform/unroll.h"

#include <algorithm>
#include <unordered_set>

#include "compiler/analysis/outline.h"
#include "compiler/ir/dead_code.h"
#include "compiler/ir/dependence.h"
#include "compiler/ir/rewriter.h"
#include "compiler/ir/views.h"
#include "compiler/support/thresholds.h"
#include "compiler/transform/overflow_checks.h"
#include "compiler/transform/registers.h"

namespace qc::transform {
namespace {

using namespace ir;

constexpr int64_t few_rounds = 4;
constexpr int64_t assumed_rounds = 16;
constexpr int64_t transcendental_cost = 16;
constexpr int64_t most_work = int64_t{1} << 30;

using Choice = std::function<bool(const Inst& loop, int64_t rounds, int64_t unrolled_size)>;

// Decides from the inside out, so that a loop's size counts the inner loops that will be unrolled.
int64_t choose(const Block& block, const Choice& wanted, std::unordered_set<const Inst*>& chosen) {
  int64_t size = 0;
  for (const auto& inst : block.insts) {
    int64_t inner = 0;
    for (const Block& region : inst->regions) inner += choose(region, wanted, chosen);
    const int64_t rounds = trip_count(*inst).value_or(most_work);
    const bool unrolls = rounds < most_work && wanted(*inst, rounds, rounds * std::max<int64_t>(inner, 1));
    if (unrolls) chosen.insert(inst.get());
    size += unrolls ? rounds * inner : inner + 1;
  }
  return size;
}

Kernel unroll(const Kernel& kernel, const Choice& wanted) {
  std::unordered_set<const Inst*> chosen;
  choose(kernel.body, wanted, chosen);
  return rewrite(kernel, [&](Rewriter& r, const Inst& inst) {
    if (!chosen.contains(&inst)) return r.copy(inst);
    const ForOp loop(inst);
    Values carried = r[loop.start()];
    for (int64_t round = 0; round < trip_count(inst); ++round)
      carried = r.emit_round(loop, integer(loop.first().bits + round, loop.first().type), carried);
    return carried;
  });
}

bool uses(const Kernel& kernel, Value value, Value counter, int& budget) {
  const Inst* inst = kernel.definition(value);
  if (!inst || !is_pure(inst->op) || --budget < 0) return value == counter;
  return std::ranges::any_of(inst->operands,
                             [&](Value operand) { return uses(kernel, operand, counter, budget); });
}

// By its counter, or by an int that it carries, such as a count of the items stored so far.
bool indexes_private_array(const Kernel& kernel, const Inst& loop,
                           const std::function<bool(int buffer)>& counts) {
  return contains(ForOp(loop).body(), [&](const Inst& inst) {
    if (!is_access(inst.op) || kernel.buffers[inst.buffer()].space != Space::Private ||
        !counts(inst.buffer()))
      return false;
    return std::ranges::any_of(kernel.indices(inst), [&](Value index) {
      const bool is_carried = index.id >= 0 && kernel.values[index.id].is_argument;
      int budget = 32;
      return is_carried || std::ranges::any_of(ForOp(loop).body().arguments,
                                               [&](Value v) { return uses(kernel, index, v, budget); });
    });
  });
}

// Whether neighbouring positions touch elements that lie far apart.
bool is_gather(const Kernel& kernel, const Inst& inst, const Dependence& moves) {
  const ValueSpan indices = kernel.indices(inst);
  const auto leaps = [&](const Affine::Term& term) {
    return moves(term.value) && std::abs(term.coefficient) > few_rounds;
  };
  return (indices.size() > 1 && moves(indices.front())) || std::ranges::any_of(indices, [&](Value index) {
           return std::ranges::any_of(Affine::of(kernel, index).terms, leaps);
         });
}

// The private arrays that stay in memory, because unrolling their loops would make too many slow accesses.
std::unordered_set<int> gathered_arrays(const Kernel& kernel) {
  const Dependence moves = Dependence::along_row(kernel);
  std::unordered_set<int> found;
  walk(kernel.body, [&](const Inst& loop) {
    if (loop.op != Op::For) return;
    int64_t most = threshold::promoted_elements();
    walk(ForOp(loop).body(), [&](const Inst& inst) {
      if (!is_access(inst.op) || kernel.buffers[inst.buffer()].space != Space::Global) return;
      most = std::min(most, is_gather(kernel, inst, moves) ? threshold::promoted_gathered_elements()
                                                           : threshold::promoted_elements() / 2);
    });
    for (int buffer = 0; buffer < std::ssize(kernel.buffers) && most < threshold::promoted_elements();
         ++buffer) {
      if (kernel.buffers[buffer].constant_count() > most &&
          indexes_private_array(kernel, loop, [&](int other) { return other == buffer; }))
        found.insert(buffer);
    }
  });
  return found;
}

bool runs_over_channels(const Kernel& kernel, const ForOp& loop, const Dependence& varies) {
  return contains(loop.body(), [&](const Inst& inst) {
    if (!is_access(inst.op) || inst.op == Op::Load || inst.access.flat) return false;
    const AccessOp access{kernel, inst};
    return access.indices().size() > 2 && access.indices().back() == loop.counter() &&
           access.buffer().extents.back().is_constant() && varies.any(access.indices());
  });
}

// Whether each round of an outer loop loads the same few elements for the position, as the features of a
// point that is compared with many others.
bool reloads_own_elements(const analysis::Outline& outline, const ForOp& loop, const Dependence& varies) {
  const Kernel& kernel = outline.kernel;
  const Inst* outer = outline.loop_around(loop.inst);
  const auto is_fixed = [&](Value index) {
    return std::ranges::all_of(Affine::of(kernel, index).terms, [&](const Affine::Term& term) {
      return term.value == loop.counter() || !outline.is_within(term.value.id, *outer);
    });
  };
  return outer && contains(loop.body(), [&](const Inst& inst) {
           return inst.op == Op::Load && !kernel.buffers[inst.buffer()].written &&
                  !has_effect(kernel, inst) && varies.any(inst.operands) &&
                  std::ranges::all_of(inst.operands, is_fixed) &&
                  std::ranges::any_of(inst.operands,
                                      [&](Value index) { return outline.is_within(index.id, loop.inst); });
         });
}

}  // namespace

int64_t code_size(const Block& block) {
  int64_t size = 0;
  walk(block, [&](const Inst&) { ++size; });
  return size;
}

int64_t work(const Block& block) {
  int64_t total = 0;
  for (const auto& inst : block.insts) {
    int64_t inner = 0;
    for (const Block& region : inst->regions) inner = std::max(inner, work(region));
    const bool repeats = inst->op == Op::For || inst->op == Op::While;
    total += inner * (repeats ? trip_count(*inst).value_or(assumed_rounds) : 1) +
             (is_transcendental(inst->op) ? transcendental_cost : 1);
    total = std::min(total, most_work);
  }
  return total;
}

std::optional<int64_t> trip_count(const Inst& loop) {
  if (loop.op != Op::For || !std::ranges::all_of(ForOp(loop).bounds(), &Value::is_constant))
    return std::nullopt;
  const __int128 rounds = __int128{ForOp(loop).last().bits} - ForOp(loop).first().bits + 1;
  return static_cast<int64_t>(std::clamp<__int128>(rounds, 0, most_work));
}

Kernel unroll_loops(const Kernel& kernel, int64_t budget) {
  std::unordered_set<const Inst*> rare;
  walk(kernel.body, [&](const Inst& inst) {
    if (checked_value(kernel, inst))
      walk(IfOp{inst}.otherwise(), [&](const Inst& inner) { rare.insert(&inner); });
  });
  return unroll(kernel, [&](const Inst& loop, int64_t, int64_t size) {
    return size <= budget && !rare.contains(&loop);
  });
}

Kernel unroll_short_loops(const Kernel& kernel) {
  const auto once = [](const Kernel& source) {
    const analysis::Outline outline(source);
    const Dependence varies = Dependence::on_position(source);
    const std::unordered_set<int> gathered = gathered_arrays(source);
    return unroll(source, [&](const Inst& loop, int64_t rounds, int64_t size) {
      return (rounds <= few_rounds && size <= threshold::unrolled_channels_code()) ||
             (rounds <= most_channels && size * few_rounds <= threshold::unrolled_channels_code() * rounds &&
              runs_over_channels(source, ForOp(loop), varies)) ||
             (size <= threshold::unrolled_hoisting_code() &&
              reloads_own_elements(outline, ForOp(loop), varies)) ||
             (size <= threshold::unrolled_registers_code() && rounds <= threshold::promoted_elements() &&
              indexes_private_array(source, loop, [&](int buffer) { return !gathered.contains(buffer); }));
    });
  };
  // Unrolling an outer loop can give an inner one, as in a sort, its constant bounds.
  Kernel result = once(kernel);
  const bool has_private = std::ranges::any_of(
      result.buffers, [](const Buffer& b) { return b.space == Space::Private && b.read; });
  return has_private && code_size(result.body) <= threshold::unrolled_registers_code() / 4
             ? once(result)
             : std::move(result);
}

}  // namespace qc::transform
