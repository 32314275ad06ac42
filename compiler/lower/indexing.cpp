#include <algorithm>

#include "compiler/lower/lowering.h"
#include "compiler/support/shapes.h"
#include "compiler/support/thresholds.h"

namespace qc::lower {
namespace {

using ast::ExprKind;
using ir::Value;
using ir::Values;
using Kind = Symbol::Kind;

[[noreturn]] void refuse_mask() {
  throw Error(
      {}, "a kernel can only assign one number through a mask, as the length would not be known at launch",
      "use `mask ? a : b`");
}

}  // namespace

struct Lowering::Subscript {
  IndexForm form;
  Arrays::Maker item;
  Symbol list = {};

  static Subscript of(const Element& number) {
    return {{}, [number](Value) { return number; }};
  }
  bool is_number() const { return form.kind == IndexForm::Kind::Number; }
};

Naming Lowering::naming(const ast::Expr& array) const {
  const bool is_stated = array.mode() != Boundary::Default;
  const bool is_named = array.kind == ExprKind::Name || array.kind == ExprKind::Field;
  return {is_named ? array.text : "",
          is_stated  ? array.mode()
          : is_host_ ? Boundary::Checked
                     : Boundary::Safe,
          is_stated};
}

Value Lowering::as_index(Element element) {
  const bool is_long = is_integer(element.type) && element.type > Type::I32;
  return convert(b, element, is_long ? Type::I64 : Type::I32).real;
}

Lowering::Subscript Lowering::subscript(const ast::Expr& index) {
  if (index.kind == ExprKind::Colon)
    return {{IndexForm::Kind::Colon}, [](Value at) { return Element::of(at); }};
  const bool is_bracketed = index.kind == ExprKind::Vector && index.operands.size() == 1;
  if (const ast::Expr& bare = is_bracketed ? *index.operands[0] : index; bare.kind == ExprKind::Range) {
    const Progression range = progression(bare);
    return {{IndexForm::Kind::Range, {fixed_length(range)}},
            [this, range](Value at) { return item(range, at); }};
  }
  const Symbol list = evaluate_loosely(index);
  const Shape shape = arrays.fixed_shape(list);
  if (shape.rank == 0) {
    Subscript number = Subscript::of(list.items[0]);
    number.form.is_zero = index.kind == ExprKind::Number && !index.number.is_true();
    return number;
  }
  arrays.doubt(b.op(ir::Op::Not, list.is_vector));
  if (list.small_type)
    arrays.doubt(b.op(ir::Op::Eq, list.small_type, ir::integer(static_cast<int>(Type::Bool))));
  return {{IndexForm::Kind::Array, shape, list.type == Type::Bool},
          [this, list](Value at) { return arrays.item(list, at); },
          list};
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
        const Value at = as_index(subscripts[d].item(ir::integer(0)));
        return subscripts[d].is_number() ? b.op(ir::Op::Eq, at, ir::zero(at.type)) : ir::boolean(false);
      };
      arrays.doubt(b.both(is_zero(1), b.op(ir::Op::Not, is_zero(0))));
    }
  }
  if (std::ssize(subscripts) < array.rank())
    array = *arrays.with_rank(array, static_cast<int>(subscripts.size()));
  for (int d = 0; d < std::ssize(subscripts); ++d) {
    IndexForm& form = subscripts[d].form;
    if (form.is_comparison)
      fail("in a kernel a mask must be the only index, as its length would not be known at launch");
    if (form.kind == IndexForm::Kind::Colon)
      form.shape = {inputs.require(arrays.extent(array, d), "the length of a slice").integer};
  }
}

Lowering::Selection Lowering::select(Symbol& array, const ast::Expr& index) {
  if (!array.has_elements()) fail("{} cannot be indexed in a kernel", array.description());
  if (array.is(Kind::Number)) array = *arrays.with_rank(array, 1);
  const ast::Expr& base = *index.operands[0];
  std::vector<Subscript> subscripts;
  std::vector<IndexForm> forms;
  for (const ast::ExprPtr& expr : std::span(index.operands).subspan(1))
    forms.push_back(subscripts.emplace_back(subscript(*expr)).form);
  const std::string name = naming(base).name;
  const Indexing how = classify({name, arrays.extents(array), declared_rank(base)}, forms);

  const bool is_mask = how.kind == Indexing::Kind::Mask;
  if (is_mask || (subscripts.size() == 1 && how.kind != Indexing::Kind::Position &&
                  !arrays.extents(array).is_vector())) {
    const ast::Expr& only = *index.operands[1];
    const Shape whole = arrays.fixed_shape(array);
    // As a mask, a quotient is not truncated.
    const Symbol mask = is_mask && only.kind == ExprKind::Binary && only.fn == Fn::IndexOfQuotient
                            ? arrays.map(Fn::Div, {operand(*only.operands[0]), operand(*only.operands[1])})
                        : is_mask ? subscripts[0].list
                                  : Symbol{};
    const Shape shape = is_mask ? whole : Shape{forms[0].kind == IndexForm::Kind::Colon ? whole.count() : 0};
    return {shape, [this, whole](Value offset) { return arrays.coordinates(whole, offset); }, mask};
  }
  fit_to_indices(array, how, index, subscripts);

  std::vector<int64_t> extents;
  for (const Subscript& subscript : subscripts) {
    if (!subscript.is_number()) extents.push_back(subscript.form.shape.count());
  }
  if (how.gives_column) extents.push_back(1);
  const Shape grid(extents);
  const auto indices_at = [this, grid, subscripts](Value offset) {
    const Values at = arrays.coordinates(grid, offset);
    Values indices;
    size_t next = 0;
    for (const Subscript& subscript : subscripts)
      indices.push_back(as_index(subscript.item(subscript.is_number() ? ir::integer(0) : at[next++])));
    return indices;
  };
  const auto may_repeat = [](const Subscript& subscript) { return subscript.list.has_elements(); };
  return {how.kind == Indexing::Kind::Table ? forms[0].shape : grid,
          indices_at,
          {},
          std::ranges::any_of(subscripts, may_repeat)};
}

Symbol Lowering::read_selection(const ast::Expr& index) {
  Symbol array = with_declared_elements(evaluate_loosely(*index.operands[0]), *index.operands[0]);
  arrays.doubt(b.op(ir::Op::Not, array.is_vector));
  if (array.is(Kind::Record) && index.operands.size() == 2) {
    const Value which = as_index(number(evaluate(*index.operands[1]), "the index of a cell"));
    const int item = static_cast<int>(inputs.require(which, "the index of a cell").integer);
    return member(array, {.kind = Path::Kind::Item, .index = item, .name = fmt::format("item{}", item)});
  }
  const Selection selection = select(array, index);
  if (selection.mask.has_elements()) refuse_mask();
  const Naming how = naming(*index.operands[0]);
  Symbol part = arrays.build(
      selection.shape, [&](Value offset) { return arrays.read(array, selection.indices(offset), how); });
  if (part.items.empty() && !part.is(Kind::Array)) part.type = array.type;
  if (!part.is(Kind::Number)) part.keeps_type = array.keeps_type;
  part.small_type = array.small_type;
  return part;
}

void Lowering::write_selection(Symbol& whole, const ast::Expr& target, std::optional<Fn> update,
                               const Symbol& value) {
  Symbol view = whole;
  const Selection selection = select(view, target);
  const Shape shape = arrays.fixed_shape(value);
  if (shape.count() != 1 && selection.mask.has_elements()) refuse_mask();
  if (shape.count() != 1 && !same_but_for_ones(shape, selection.shape)) {
    fail("cannot assign {} to a selection of size {}", value.description(),
         selection.shape.rank ? selection.shape.text() : "[1]");
  }
  if (is_host_ && selection.shape.count() == 0 && !view.keeps_type.is(1))
    fail("storing nothing in `{}` may change its element type", target.operands[0]->text);
  // The right side is read in full before anything is written.
  const bool overlaps = value.is(Kind::Array) && view.is(Kind::Array) && value.buffer == view.buffer;
  Symbol source = shape.count() == 1 ? Symbol::of(arrays.item(value, ir::integer(0)))
                  : overlaps ? arrays.build(shape, [&](Value offset) { return arrays.item(value, offset); })
                             : value;
  const Naming how = naming(*target.operands[0]);
  // The host also reads the old values first, so an element that is selected twice is updated once.
  if (is_host_ && update && selection.shape.count() > 1 && !selection.mask.has_elements() &&
      (selection.is_listed || wraps(how.mode))) {
    source = arrays.build(selection.shape, [&](Value offset) {
      const Element old = arrays.read(view, selection.indices(offset), how);
      return apply(b, *update, std::array{old, arrays.item(source, offset)}, scalar_);
    });
    update.reset();
  }
  const bool needs_loop = !view.is(Kind::Array) && selection.shape.count() > threshold::items_in_registers();
  if (needs_loop) view = arrays.in_memory(view);
  arrays.each(selection.shape.count(), [&](Value offset) {
    const Values indices = selection.indices(offset);
    const Element item = arrays.item(source, offset);
    if (!selection.mask.has_elements()) return arrays.write(view, indices, how, update, item);
    const Element is_chosen = arrays.item(selection.mask, offset);
    if (view.is(Kind::Array))
      return b.when(truth(b, is_chosen), [&] { arrays.write(view, indices, how, update, item); });
    const Element old = arrays.read(view, indices, how);
    const Element changed = update ? apply(b, *update, std::array{old, item}, scalar_) : item;
    arrays.write(view, indices, how, std::nullopt,
                 apply(b, Fn::Select, std::array{is_chosen, changed, old}, scalar_));
  });
  if (whole.is(Kind::Array)) return;
  whole.items = arrays.in_registers(view).items;
  whole.type = view.type;
}

}  // namespace qc::lower
