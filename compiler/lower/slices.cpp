// Reading and writing a Selection.
#include <algorithm>

#include "compiler/lower/interpolation.h"
#include "compiler/lower/lowering.h"
#include "compiler/support/shapes.h"
#include "compiler/support/thresholds.h"

namespace qc::lower {
namespace {

using ir::Op;
using ir::Value;
using ir::Values;
using Kind = Symbol::Kind;

[[noreturn]] void refuse_mask() {
  throw Error(
      {}, "a kernel can only assign one number through a mask, as the length would not be known at launch",
      "use `mask ? a : b`");
}

// Fails as reading the whole slice in order would, but reads only its first element and the first one outside
// along each dimension. The loop analysis removes these reads as it does any that it proves inside.
void check_inside(ir::Builder& b, Arrays& arrays, const Symbol& array, const Selection& selection,
                  const Naming& how) {
  Value has_elements = ir::boolean(!selection.subscripts.empty());
  for (const Value& extent : selection.extents)
    has_elements = b.both(has_elements, b.op(Op::Lt, ir::integer(0), extent));
  b.when(has_elements, [&] {
    const Values corner = selection.indices(Values(selection.extents.size(), ir::integer(0)));
    arrays.read(array, corner, how);
    for (int d = static_cast<int>(corner.size()) - 1; d >= 0; --d) {
      const Subscript& subscript = selection.subscripts[d];
      if (subscript.count.is(1) || subscript.form.kind == IndexForm::Kind::Colon) continue;
      const auto read_item = [&](Value k) {
        Values indices = corner;
        indices[d] = subscript.item(k);
        arrays.read(array, indices, how);
      };
      if (!subscript.run) {
        b.loop(ir::integer(1), b.add(subscript.count, -1), read_item);
        continue;
      }
      const Run& run = *subscript.run;
      const Value extent = arrays.extent(array, d);
      const Value leaves = run.step > 0 ? b.op(Op::Le, b.convert(extent, Type::I64), run.last(b))
                                        : b.op(Op::Lt, run.last(b), ir::zero(Type::I64));
      b.when(leaves, [&] {
        const Value room = run.step > 0 ? b.sub(b.add(extent, -1), run.first) : run.first;
        read_item(b.add(b.op(Op::Div, room, ir::integer(std::abs(run.step))), 1));
      });
    }
  });
}

// Whether a formula's recipe may be asked for these indices as they are.
bool is_surely_inside(const ir::Kernel& kernel, const Symbol& array, const Selection& selection) {
  if (!selection.extents.empty() || std::ssize(selection.runs) != array.rank()) return false;
  for (int d = 0; d < array.rank(); ++d) {
    const Value index = selection.runs[d].first;
    if (index.type != Type::I32 || !kernel.range(index).within(0, array.shape[d] - 1)) return false;
  }
  return true;
}

}  // namespace

Symbol Lowering::read_selection(Symbol array, const ast::Expr& index) {
  array = with_declared_elements(std::move(array), *index.operands[0]);
  arrays.doubt(b.op(Op::Not, array.is_vector));
  if (array.is(Kind::Formula) && !array.formula->holder) array = arrays.stored(array);
  const Selection selection = select(array, index);
  if (selection.mask.has_elements()) refuse_mask();
  if (array.is(Kind::Formula) && !is_surely_inside(b.kernel(), array, selection))
    array = arrays.stored(array);

  Naming how = naming(*index.operands[0]);
  const bool is_short = has_at_most(selection.extents, threshold::items_in_registers());
  if (array.is(Kind::Vector) && !is_short && !array.is_mixed()) {
    const Symbol vector = std::exchange(array, arrays.in_memory(array));
    array.keeps_type = vector.keeps_type;
    array.small_type = vector.small_type;
  }
  // No mode can spare the read of an empty array its error.
  const bool is_wanted_now = !array.is(Kind::Array) || arrays.unrolls(selection.extents) ||
                             !arrays.deferral.is_allowed() ||
                             std::ranges::count(b.kernel().buffers[array.buffer].extents, ir::Size{0}) > 0;
  Formula slice{selection.extents, {}, selection.reads};
  if (!is_wanted_now) {
    slice.forget_order();
    slice.reads.push_back(arrays.footprint(array, wraps(how.mode) ? std::vector<Run>{} : selection.runs));
    if (how.mode == Boundary::Checked) {
      check_inside(b, arrays, array, selection, how);
      how.mode = Boundary::Safe;
      how.mode_is_stated = true;
    }
  }
  slice.recipe = [this, array, how, indices = selection.indices, location = b.location](const Values& at) {
    const Placement placed(b, location);
    return arrays.read(array, indices(at), how);
  };
  const Type type = selection.has_fractions() ? interpolated_type(array.type, scalar_) : array.type;
  Symbol part = is_wanted_now ? arrays.computed(slice, type) : arrays.deferred(std::move(slice), type);
  if (selection.has_fractions()) return part;
  if (!part.is(Kind::Number)) part.keeps_type = array.keeps_type;
  part.small_type = array.small_type;
  return part;
}

void Lowering::write_selection(Symbol& whole, const ast::Expr& target, std::optional<Fn> update,
                               const Symbol& value) {
  Symbol view = whole;
  const Selection selection = select(view, target);
  if (is_host_ && has_at_most(selection.extents, 0) && !view.keeps_type.is(1))
    fail("storing nothing in `{}` may change its element type", target.operands[0]->text);
  // The indices are read in full before anything is written, too.
  if (view.is(Kind::Array) && std::ranges::count(selection.reads, view.buffer, &Footprint::buffer) > 0 &&
      is_host_)
    fail("it writes to `{}` at indices that it holds itself", target.operands[0]->text);
  if (!view.is(Kind::Array) && !has_at_most(selection.extents, threshold::items_in_registers()))
    view = arrays.in_memory(view);
  write_elements(view, selection, naming(*target.operands[0]), update, value);
  if (whole.is(Kind::Array)) return;
  whole.items = arrays.in_registers(view).items;
  whole.type = view.type;
}

void Lowering::write_elements(Symbol& array, const Selection& selection, const Naming& how,
                              std::optional<Fn> update, const Symbol& value) {
  const bool is_unrolled =
      arrays.unrolls(selection.extents) || !array.is(Kind::Array) ||
      (value.is(Kind::Vector) && has_at_most(selection.extents, threshold::items_in_registers()));
  const bool has_mask = selection.mask.has_elements();
  Formula source = arrays.formula_of(value, !is_unrolled);
  if (has_at_most(source.extents, 1) && !has_at_most(source.extents, 0)) {
    const Element only = source.recipe(Values(source.extents.size(), ir::integer(0)));
    source = {selection.extents, [only](const Values&) { return only; }};
  } else if (has_mask) {
    refuse_mask();
  } else if (std::optional<Formula> alike = arrays.fitted(source, selection.extents)) {
    source = std::move(*alike);
  } else {
    fail("cannot assign {} to a selection of size {}", value.description(),
         selection.extents.empty() ? "[1]" : arrays.fixed(selection.extents).text());
  }

  // The host also reads the old values first, so an element that is selected twice is updated once. What
  // is spread between elements adds up.
  const bool spreads = update == Fn::Add && selection.has_fractions();
  if (is_host_ && update && !spreads && !has_at_most(selection.extents, 1) &&
      selection.may_repeat(how.mode)) {
    source.recipe = [&, fn = *update, given = source.recipe](const Values& at) {
      const Element old = arrays.read(array, selection.indices(at), how);
      return apply(b, fn, std::array{old, given(at)}, scalar_);
    };
    source = is_unrolled ? arrays.formula_of(arrays.computed(source, value.type), false)
                         : arrays.buffered(source, value.type);
    update.reset();
  }
  // The right side is read in full before anything is written.
  if (array.is(Kind::Array)) {
    source =
        arrays.read_ahead(std::move(source), value.type,
                          arrays.footprint(array, wraps(how.mode) ? std::vector<Run>{} : selection.runs));
  }
  const Formula mask = has_mask ? arrays.reshaped(arrays.formula_of(selection.mask, !is_unrolled),
                                                  arrays.fixed(selection.extents))
                                : Formula{};
  arrays.each(selection.extents, is_unrolled, [&](const Values& at) {
    const Values indices = selection.indices(at);
    const Element item = source.recipe(at);
    if (!has_mask) return arrays.write(array, indices, how, update, item);
    const Element is_chosen = mask.recipe(at);
    if (array.is(Kind::Array))
      return b.when(truth(b, is_chosen), [&] { arrays.write(array, indices, how, update, item); });
    const Element old = arrays.read(array, indices, how);
    if (update) b.when(truth(b, is_chosen), [&] { arrays.nans.check(*update, std::array{old, item}); });
    const Element changed = update ? apply(b, *update, std::array{old, item}, scalar_) : item;
    arrays.write(array, indices, how, std::nullopt,
                 apply(b, Fn::Select, std::array{is_chosen, changed, old}, scalar_));
  });
}

void Lowering::update_array(const ast::Stmt& stmt, Symbol array, const Symbol& operand) {
  const std::string& name = stmt.targets[0]->text;
  const Values extents = arrays.settled_extents(array);
  const Selection all{
      .extents = extents, .indices = [](const Values& at) { return at; }, .runs = whole_runs(extents)};
  const Values own = arrays.settled_extents(operand);
  const bool is_product = stmt.may_be_matrix_product && is_matrix_product(array.rank(), operand.rank());
  // The host ignores extents of 1 in matching the sides.
  const bool is_alike = is_host_ ? same_but_for_ones(stand_in(own), stand_in(extents)) : own == extents;
  if (operand.is(Kind::Number) || (is_alike && !is_product))
    return write_elements(array, all, {name}, stmt.fn, operand);

  Symbol result = binary(stmt.fn, stmt.may_be_matrix_product, array, operand);
  const Values given = arrays.settled_extents(result);
  if (!same_but_for_ones(stand_in(given), stand_in(extents)) || is_product) {
    const Shape shape = arrays.fixed(extents);
    const Shape other = arrays.fixed(given);
    if (is_host_ ? !same_but_for_ones(other, shape) : other.count() != shape.count())
      fail("`{}` has size {}, but the update gives {}", name, shape.text(), result.description());
    result = arrays.deferred(arrays.reshaped(arrays.formula_of(result), shape), result.type);
  }
  write_elements(array, all, {name}, std::nullopt, result);
}

}  // namespace qc::lower
