// From the indices in a pair of brackets to a Selection.
#include <algorithm>

#include "compiler/lower/lowering.h"
#include "compiler/support/shapes.h"

namespace qc::lower {
namespace {

using ast::ExprKind;
using ir::Value;
using ir::Values;
using Kind = Symbol::Kind;

Shape known_or_stand_in(const Values& extents) {
  Shape shape = stand_in(extents);
  for (int d = 0; d < shape.rank; ++d)
    shape.extents[d] = extents[d].is_constant() ? extents[d].bits : shape[d];
  return shape;
}

}  // namespace

Naming Lowering::naming(const ast::Expr& array) const {
  const bool is_stated = array.mode() != Boundary::Default;
  const bool is_named = array.kind == ExprKind::Name || array.kind == ExprKind::Field;
  return {is_named ? array.text : "",
          is_stated  ? array.mode()
          : is_host_ ? Boundary::Checked
                     : Boundary::Safe,
          is_stated, array.interpolation(), is_checked_};
}

Value Lowering::as_index(Element element, bool keeps_fraction) {
  if (keeps_fraction && is_float(element.type)) return element.real;
  const bool is_long = is_integer(element.type) && element.type > Type::I32;
  return convert(b, element, is_long ? Type::I64 : Type::I32).real;
}

Subscript Lowering::subscript(const ast::Expr& index, bool interpolates) {
  if (index.kind == ExprKind::Colon) return {{IndexForm::Kind::Colon}, [](Value at) { return at; }};
  const bool is_bracketed = index.kind == ExprKind::Vector && index.operands.size() == 1;
  if (const ast::Expr& bare = is_bracketed ? *index.operands[0] : index; bare.kind == ExprKind::Range) {
    Progression range = progression(bare);
    const Value count = length(range);
    const bool has_fractions = interpolates && is_float(item(range, ir::integer(0)).type);
    const auto index_at = [this, range, has_fractions](Value at) {
      return as_index(item(range, at), has_fractions);
    };
    return {{IndexForm::Kind::Range, known_or_stand_in({count})},
            index_at,
            count,
            has_fractions ? std::nullopt : arrays.as_run(count, index_at, false),
            {},
            has_fractions};
  }
  Symbol list = arrays.as_range(evaluate_lazily(index));
  if (list.is(Kind::Number)) {
    Subscript number = Subscript::of(as_index(list.items[0], interpolates));
    number.form.is_zero = index.kind == ExprKind::Number && !index.number.is_true();
    return number;
  }
  arrays.doubt(b.op(ir::Op::Not, list.is_vector));
  if (list.small_type)
    arrays.doubt(b.op(ir::Op::Eq, list.small_type, ir::integer(static_cast<int>(Type::Bool))));
  const bool has_fractions = interpolates && is_float(list.type);
  if (const std::optional<Run> run = has_fractions ? std::nullopt : arrays.as_run(list)) {
    return {{IndexForm::Kind::Array, known_or_stand_in({run->count})},
            [this, run = *run](Value at) { return run.item(b, at); },
            run->count,
            run,
            list};
  }
  // Later indices may write to what a formula reads, and the assignment itself may.
  if (list.is(Kind::Formula) && !list.formula->reads.empty()) list = arrays.copied(list);
  const Shape shape = arrays.fixed_shape(list);
  return {{IndexForm::Kind::Array, shape, list.type == Type::Bool},
          [this, list, has_fractions](Value at) { return as_index(arrays.item(list, at), has_fractions); },
          ir::integer(shape.count()),
          {},
          list,
          has_fractions};
}

// Leaves one subscript for each dimension of the array, or more.
void Lowering::fit_to_indices(Symbol& array, const Indexing& how, const ast::Expr& index,
                              std::vector<Subscript>& subscripts) {
  if (how.kind == Indexing::Kind::Position) {
    const Subscript position = subscripts[0];
    subscripts.clear();
    for (int64_t d = 0; d < position.form.shape.count(); ++d)
      subscripts.push_back(Subscript::of(position.item(ir::integer(d))));
  }
  if (how.takes_vec_as_row) {
    array = *arrays.with_rank(array, 2);
    // The host goes by the value: if the second index is 0, the first runs along the vec.
    if (is_host_ && declared_rank(*index.operands[0]) < 2 && subscripts[1].is_number()) {
      const auto is_zero = [&](int d) {
        if (!subscripts[d].is_number()) return ir::boolean(false);
        const Value at = subscripts[d].item(ir::integer(0));
        return b.op(ir::Op::Eq, at, ir::zero(at.type));
      };
      arrays.doubt(b.both(is_zero(1), b.op(ir::Op::Not, is_zero(0))));
    }
  }
  if (std::ssize(subscripts) < array.rank())
    array = *arrays.with_rank(array, static_cast<int>(subscripts.size()));
  for (int d = 0; d < std::ssize(subscripts); ++d) {
    Subscript& subscript = subscripts[d];
    if (subscript.form.is_comparison)
      fail("in a kernel a mask must be the only index, as its length would not be known at launch");
    if (subscript.form.kind != IndexForm::Kind::Colon) continue;
    subscript.count = arrays.settled_extent(array, d);
    subscript.run = whole_runs({subscript.count})[0];
  }
}

// A mask, `x[:]` or `x[[]]`.
Selection Lowering::select_flat(const Symbol& array, const ast::Expr& only, const Subscript& subscript,
                                bool is_mask) {
  const Shape whole = arrays.fixed_shape(array);
  if (!is_mask) {
    return {{ir::integer(subscript.form.kind == IndexForm::Kind::Colon ? whole.count() : 0)},
            [this, whole](const Values& at) { return arrays.coordinates(whole, at[0]); }};
  }
  // As a mask, a quotient is not truncated.
  const bool is_quotient = only.kind == ExprKind::Binary && only.fn == Fn::IndexOfQuotient;
  const Symbol mask =
      is_quotient
          ? arrays.copied(arrays.map(Fn::Div, {operand(*only.operands[0]), operand(*only.operands[1])}))
          : subscript.list;
  return {.extents = constants(whole), .indices = [](const Values& at) { return at; }, .mask = mask};
}

Selection Lowering::select(Symbol& array, const ast::Expr& index) {
  if (!array.has_elements()) fail("{} cannot be indexed in a kernel", array.description());
  if (array.is(Kind::Number)) array = *arrays.with_rank(array, 1);
  const ast::Expr& base = *index.operands[0];
  std::vector<Subscript> subscripts;
  for (const ast::ExprPtr& expr : std::span(index.operands).subspan(1))
    subscripts.push_back(subscript(*expr, base.interpolation() != Interpolation::None));
  // Whether the only index is a position may depend on its length.
  if (subscripts.size() == 1 && !subscripts[0].count.is_constant()) {
    Subscript& only = subscripts[0];
    const bool is_slice =
        array.rank() == 1 || (only.form.kind == IndexForm::Kind::Range && arrays.extents(array).is_vector());
    if (!is_slice || declared_rank(base) > 1) only.form.shape = arrays.fixed({only.count});
  }
  std::vector<IndexForm> forms;
  forms.reserve(subscripts.size());
  for (const Subscript& subscript : subscripts) forms.push_back(subscript.form);
  const std::string name = naming(base).name;
  const Indexing how = classify({name, arrays.extents(array), declared_rank(base)}, forms);

  const bool is_mask = how.kind == Indexing::Kind::Mask;
  if (is_mask ||
      (subscripts.size() == 1 && how.kind != Indexing::Kind::Position && !arrays.extents(array).is_vector()))
    return select_flat(array, *index.operands[1], subscripts[0], is_mask);
  fit_to_indices(array, how, index, subscripts);

  Selection selection;
  for (const Subscript& subscript : subscripts) {
    if (!subscript.is_number()) selection.extents.push_back(subscript.count);
    if (subscript.run) selection.runs.push_back(*subscript.run);
  }
  if (selection.runs.size() < subscripts.size()) selection.runs.clear();
  if (how.gives_column) selection.extents.push_back(ir::integer(1));
  const bool is_table = how.kind == Indexing::Kind::Table;
  if (is_table) selection.extents = constants(forms[0].shape);
  for (Subscript& subscript : subscripts) {
    if (subscript.run || subscript.list.is(Kind::Undefined)) continue;
    const Formula list = arrays.reshaped(
        arrays.formula_of(subscript.list, !arrays.unrolls(selection.extents)), {subscript.count.bits});
    selection.reads.insert(selection.reads.end(), list.reads.begin(), list.reads.end());
    subscript.item = [this, list, has_fractions = subscript.has_fractions](Value at) {
      return as_index(list.recipe({at}), has_fractions);
    };
  }
  selection.indices = [this, subscripts, is_table](const Values& at) {
    if (is_table) return Values{subscripts[0].item(arrays.offset(subscripts[0].form.shape, at))};
    Values indices;
    size_t next = 0;
    for (const Subscript& subscript : subscripts)
      indices.push_back(subscript.item(subscript.is_number() ? ir::integer(0) : at[next++]));
    return indices;
  };
  selection.subscripts = std::move(subscripts);
  return selection;
}

}  // namespace qc::lower
