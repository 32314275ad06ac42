#include "compiler/transform/sliding.h"

#include <algorithm>
#include <set>

#include "compiler/ir/affine.h"
#include "compiler/ir/views.h"
#include "compiler/support/thresholds.h"
#include "compiler/transform/unroll.h"

namespace qc::transform {
namespace {

using namespace ir;

// Walks back from the terms to all that they are made of.
class SlideTest {
 public:
  SlideTest(const Kernel& kernel, const ForOp& loop, int dimension, int64_t direction)
      : kernel_(kernel), loop_(loop), dimension_(dimension), direction_(direction) {}

  bool holds_for(Value value) {
    if (value.is_constant() || !visited_.insert(value.id).second) return true;
    if (value.type != Type::I32) return holds_for_parts(value);
    int64_t by_position = 0;
    const Affine form = Affine::of(kernel_, value);
    for (const auto& [term, coefficient] : form.terms) {
      const Inst* position = kernel_.definition(term, Op::Position);
      if (position && position->dimension() == dimension_) {
        by_position = coefficient;
      } else if (term != loop_.counter() && !(term == value ? holds_for_parts(term) : holds_for(term))) {
        return false;
      }
    }
    return form.coefficient(loop_.counter()) == direction_ * by_position;
  }

 private:
  bool holds_for_parts(Value value) {
    const Inst* inst = kernel_.definition(value);
    if (!inst || !(is_pure(inst->op) || (inst->op == Op::Load && !kernel_.buffers[inst->buffer()].written)))
      return false;
    return std::ranges::all_of(inst->operands, [&](Value operand) { return holds_for(operand); });
  }

  const Kernel& kernel_;
  ForOp loop_;
  int dimension_;
  int64_t direction_;
  std::set<int> visited_;
};

}  // namespace

std::optional<Slide> find_slide(const Kernel& kernel, const Inst& inst) {
  const ForOp loop(inst);
  if (trip_count(inst).value_or(0) < threshold::sliding_rounds() || inst.results.empty() ||
      loop.counter().type != Type::I32 ||
      contains(loop.body(), [](const Inst& part) { return !is_pure(part.op) && part.op != Op::Load; }))
    return std::nullopt;
  std::vector<Op> combines;
  Values terms;
  for (size_t i = 0; i < inst.results.size(); ++i) {
    const Inst* update = kernel.definition(loop.next()[i]);
    const Type type = inst.results[i].type;
    if (!update || type == Type::Bool ||
        (update->op != Op::Min && update->op != Op::Max && (update->op != Op::Add || is_float(type))))
      return std::nullopt;
    const bool is_first = update->operands[0] == loop.carried()[i];
    if (!is_first && update->operands[1] != loop.carried()[i]) return std::nullopt;
    combines.push_back(update->op);
    terms.push_back(update->operands[is_first]);
  }
  const int rank = static_cast<int>(kernel.grid.size());
  for (int dimension = std::max(rank - 2, 0); dimension < rank; ++dimension) {
    for (const int64_t direction : {1, -1}) {
      SlideTest test(kernel, loop, dimension, direction);
      if (std::ranges::all_of(terms, [&](Value term) { return test.holds_for(term); }))
        return Slide{dimension, direction, combines};
    }
  }
  return std::nullopt;
}

}  // namespace qc::transform
