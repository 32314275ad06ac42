#include "compiler/transform/flat_indices.h"

#include <algorithm>

#include "compiler/ir/dependence.h"
#include "compiler/ir/rewriter.h"
#include "compiler/ir/views.h"

namespace qc::transform {
namespace {

using namespace ir;

// How many times `length` the term is, if it is a multiple.
Value multiple_of(const Kernel& kernel, Value term, Value length) {
  if (term == length) return integer(1, term.type);
  const Inst* product = kernel.definition(term, Op::Mul);
  if (!product || std::ranges::count(product->operands, length) != 1) return {};
  return product->operands[product->operands[0] == length];
}

Value gathered(Builder& b, Value sum) {
  Affine form = Affine::of(b.kernel(), sum);
  for (const Affine::Term& term : Affine(form).terms) {
    const Inst* product = b.kernel().definition(term.value, Op::Mul);
    if (!product || product->operands[1].is_constant()) continue;
    const bool is_first = b.kernel().definition(product->operands[0], Op::Param) != nullptr;
    if (is_first == (b.kernel().definition(product->operands[1], Op::Param) != nullptr)) continue;
    const Value length = product->operands[!is_first];
    const auto is_multiple = [&](const Affine::Term& other) {
      return bool(multiple_of(b.kernel(), other.value, length));
    };
    if (std::ranges::count_if(form.terms, is_multiple) < 2) continue;
    Value rows = zero(sum.type);
    for (const Affine::Term& other : form.terms) {
      if (is_multiple(other))
        rows = b.add(rows, b.mul(multiple_of(b.kernel(), other.value, length), other.coefficient));
    }
    std::erase_if(form.terms, is_multiple);
    return b.add(b.sum(form), b.mul(rows, length));
  }
  return sum;
}

}  // namespace

Kernel gather_rows(const Kernel& kernel) {
  return rewrite(kernel, [](Rewriter& r, const Inst& inst) {
    Values results = r.copy(inst);
    if ((inst.op == Op::Add || inst.op == Op::Sub) && inst.result().type == Type::I32)
      results[0] = gathered(r.b, results[0]);
    return results;
  });
}

Values row_lengths(const Kernel& kernel) {
  Values lengths;
  if (kernel.grid.size() != 1 || kernel.ordered || kernel.wide || !kernel.block.empty()) return lengths;
  const Dependence changes = Dependence::within_launch(kernel);
  const auto is_position = [&](Value value) { return kernel.definition(value, Op::Position) != nullptr; };
  walk(kernel.body, [&](const Inst& inst) {
    if ((inst.op == Op::Div || inst.op == Op::Rem) && is_position(inst.operands[0]) &&
        !changes(inst.operands[1]))
      lengths.push_back(inst.operands[1]);
    if (inst.op != Op::Load || inst.operands.size() != 1) return;
    const Affine index = Affine::of(kernel, inst.operands[0]);
    if (std::ranges::none_of(index.terms, [&](const Affine::Term& term) {
          return term.coefficient == 1 && is_position(term.value);
        }))
      return;
    for (const Affine::Term& term : index.terms) {
      const Inst* product = kernel.definition(term.value, Op::Mul);
      if (product && changes(product->operands[0]) != changes(product->operands[1]))
        lengths.push_back(product->operands[changes(product->operands[0])]);
    }
  });
  std::erase_if(lengths, [](Value length) { return length.type != Type::I32; });
  return lengths;
}

Kernel with_rows(const Kernel& kernel, Value length) {
  Builder b(kernel);
  b.hoists_loads = false;
  Rewriter uniform(kernel, b);
  const Value columns = emit_early(uniform, length);
  const Interval lengths = b.kernel().range(columns);
  const int64_t most = b.kernel().range(b.size(kernel.grid[0])).high;
  const int rows = b.add_param({"rows", Type::I32, {1, std::max<int64_t>(most / lengths.low, 1)}});
  b.kernel().grid = {{1, rows}, {1, b.add_param({"columns", Type::I32, lengths})}};
  const Value row = b.name(b.leaf(Op::Position, 0), "row");
  const Value column = b.name(b.leaf(Op::Position, 1), "column");
  rewrite_into(b, kernel, [&](Rewriter& r, const Inst& inst) {
    if (inst.op == Op::Position) return Values{b.add(b.mul(row, columns), column)};
    const bool takes_apart = (inst.op == Op::Div || inst.op == Op::Rem) && inst.operands[1] == length &&
                             kernel.definition(inst.operands[0], Op::Position);
    return takes_apart ? Values{inst.op == Op::Div ? row : column} : r.copy(inst);
  });
  return b.finish();
}

}  // namespace qc::transform
