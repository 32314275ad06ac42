#include <algorithm>

#include "compiler/lower/lowering.h"
#include "compiler/support/thresholds.h"

namespace qc::lower {
namespace {

using ast::ExprKind;
using ir::Value;
using ir::Values;
using Kind = Symbol::Kind;

struct Subscript {
  std::optional<int64_t> length;  // A number has none, and drops its dimension.
  std::function<Element(Value)> item;
  bool is_listed = false;
};

std::vector<int64_t> without_ones(const Shape& shape) {
  std::vector<int64_t> extents;
  std::copy_if(shape.extents.begin(), shape.extents.end(), std::back_inserter(extents),
               [](int64_t n) { return n != 1; });
  return extents;
}

[[noreturn]] void refuse_mask() {
  throw Error(
      {}, "a kernel can only assign one number through a mask, as the length would not be known at launch",
      "use `mask ? a : b`");
}

// An index of two dimensions or more is a mask if it has the array's size.
bool has_size(Arrays& arrays, const Symbol& array, const Shape& shape) {
  if (shape.rank < 2 || array.rank() < 2) return false;
  for (int d = 0; d < max_rank; ++d) {
    if (arrays.has_extent_one(array, d) != (shape[d] == 1)) return false;
  }
  return arrays.fixed_shape(array).extents == shape.extents;
}

bool is_column(Arrays& arrays, const Symbol& array) {
  return array.rank() == 2 && arrays.has_extent_one(array, 1) && !arrays.has_extent_one(array, 0);
}

// `column[0..1]` is no position, unless the variable is declared with that rank.
bool slices_a_vector(Arrays& arrays, const Symbol& array, const ast::Expr& index,
                     const ast::TypeSpec* declared) {
  const bool is_bracketed = index.kind == ExprKind::Vector && index.operands.size() == 1;
  if ((is_bracketed ? *index.operands[0] : index).kind != ExprKind::Range || (declared && declared->rank > 1))
    return false;
  int long_dimensions = 0;
  for (int d = 0; d < array.rank(); ++d) long_dimensions += !arrays.has_extent_one(array, d);
  return long_dimensions <= 1;
}

std::vector<Subscript> as_position(const Subscript& vector) {
  std::vector<Subscript> coordinates;
  for (int64_t d = 0; d < vector.length; ++d) {
    coordinates.push_back(
        {std::nullopt, [coordinate = vector.item(ir::integer(d))](Value) { return coordinate; }});
  }
  return coordinates;
}

}  // namespace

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

Lowering::Selection Lowering::select(Symbol& array, const ast::Expr& index) {
  const std::string name = naming(*index.operands[0]).name;
  if (!array.has_elements()) fail("{} cannot be indexed in a kernel", array.description());
  const Symbol given = array;
  const size_t count = index.operands.size() - 1;
  const auto is_zero = [&](size_t i) {
    return index.operands[i]->kind == ExprKind::Number && !index.operands[i]->number.is_true();
  };
  // v[0,j] takes a vec as a row, but in v[i,0] the 0 is an extra index.
  if (array.rank() == 1 && count > 1 && !is_zero(2)) array = *arrays.with_rank(array, 2);

  std::vector<Subscript> subscripts;
  for (size_t i = 0; i < count; ++i) {
    const ast::Expr& expr = *index.operands[i + 1];
    if (expr.kind == ExprKind::Colon) {
      if (count == 1) array = arrays.with_rank(array, 1).value_or(array);
      const Value extent = arrays.extent(array, static_cast<int>(i));
      subscripts.push_back({inputs.require(extent, "the length of a slice").integer,
                            [](Value at) { return Element::of(at); }});
    } else if (expr.kind == ExprKind::Range) {
      const Progression range = progression(expr);
      subscripts.push_back({fixed_length(range), [this, range](Value at) { return item(range, at); }});
    } else {
      const Symbol list = evaluate(expr);
      const Shape shape = arrays.fixed_shape(list);
      if (count > 1 && shape.rank > 0 && list.type == Type::Bool)
        fail("in a kernel a mask must be the only index, as its length would not be known at launch");
      if (count == 1 && shape.rank > 0 && (list.type == Type::Bool || has_size(arrays, array, shape))) {
        if (without_ones(shape) != without_ones(arrays.fixed_shape(array)))
          fail("a mask of size {} does not fit `{}`", shape.text(), name);
        const Shape whole = arrays.fixed_shape(array);
        return {whole, [this, whole](Value offset) { return arrays.coordinates(whole, offset); }, list};
      }
      if (without_ones(shape).size() > 1)
        fail("in a kernel an index is a number or a vector, not {}", list.description());
      subscripts.push_back({shape.rank == 0 ? std::nullopt : std::optional(shape.count()),
                            [this, list](Value at) { return arrays.item(list, at); }, shape.count() > 1});
    }
  }
  const bool is_position = count == 1 && array.rank() > 1 && subscripts[0].length == array.rank() &&
                           index.operands[1]->kind != ExprKind::Colon &&
                           !slices_a_vector(arrays, given, *index.operands[1], index.operands[0]->declared);
  if (is_position) subscripts = as_position(subscripts[0]);
  if (std::ssize(subscripts) < array.rank()) {
    const std::optional<Symbol> lower = arrays.with_rank(array, static_cast<int>(subscripts.size()));
    if (!lower)
      fail("`{}` is {}, so it needs {} indices or a position of that length", name, array.description(),
           array.rank());
    array = *lower;
  }

  std::vector<int64_t> extents;
  for (const Subscript& subscript : subscripts) {
    if (subscript.length) extents.push_back(*subscript.length);
  }
  // A column stays one.
  if (!extents.empty() && subscripts[0].length &&
      (subscripts.size() == 1 ? is_column(arrays, given)
                              : array.rank() == 2 && subscripts.size() == 2 && !subscripts[1].length))
    extents.push_back(1);
  const Shape shape(extents);
  const auto indices_at = [this, shape, subscripts](Value offset) {
    const Values at = arrays.coordinates(shape, offset);
    Values indices;
    size_t next = 0;
    for (const Subscript& subscript : subscripts) {
      indices.push_back(as_index(subscript.item(subscript.length ? at[next++] : ir::integer(0))));
    }
    return indices;
  };
  return {shape, indices_at, {}, std::ranges::any_of(subscripts, &Subscript::is_listed)};
}

Symbol Lowering::read_selection(const ast::Expr& index) {
  Symbol array = evaluate(*index.operands[0]);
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
  part.widens = array.widens || part.is(Kind::Number);
  return part;
}

void Lowering::write_selection(Symbol& whole, const ast::Expr& target, std::optional<Fn> update,
                               const Symbol& value) {
  Symbol view = whole;
  const Selection selection = select(view, target);
  const Shape shape = arrays.fixed_shape(value);
  if (shape.count() != 1 && selection.mask.has_elements()) refuse_mask();
  if (shape.count() != 1 && without_ones(shape) != without_ones(selection.shape)) {
    fail("cannot assign {} to a selection of size {}", value.description(),
         selection.shape.rank ? selection.shape.text() : "[1]");
  }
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
