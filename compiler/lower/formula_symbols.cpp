// Arrays: making formulas, and running them in loops. See formula.h.
#include <algorithm>

#include "compiler/lower/arrays.h"
#include "compiler/support/error.h"
#include "compiler/support/thresholds.h"

namespace qc::lower {
namespace {

using ir::Op;
using ir::Value;
using ir::Values;
using Kind = Symbol::Kind;

std::vector<size_t> dimensions_but_ones(const Values& extents) {
  std::vector<size_t> kept;
  for (size_t d = 0; d < extents.size(); ++d) {
    if (!extents[d].is(1)) kept.push_back(d);
  }
  return kept;
}

}  // namespace

Values constants(const Shape& shape) {
  Values extents;
  for (int d = 0; d < shape.rank; ++d) extents.push_back(ir::integer(shape[d]));
  return extents;
}

bool has_at_most(const Values& extents, int64_t count) {
  double product = 1;
  for (const Value& extent : extents) {
    if (!extent.is_constant()) return false;
    product *= static_cast<double>(extent.bits);
  }
  return product <= static_cast<double>(count);
}

Shape stand_in(const Values& extents) {
  std::vector<int64_t> shape;
  for (const Value& extent : extents) shape.push_back(extent.is(1) ? 1 : max_rank + 1);
  return Shape(shape);
}

bool Arrays::unrolls(const Values& extents) const {
  return has_at_most(extents,
                     deferral.is_allowed() ? threshold::items_unrolled() : threshold::items_in_registers());
}

Value Arrays::settled(Value extent, int64_t most) {
  if (extent.is_constant()) return ir::integer(std::max<int64_t>(extent.bits, 0));
  if (has_open_extents()) {
    const std::optional<Number> now = inputs_.at_launch(extent);
    if (!now || now->integer > most || !pins_short_extents) return deferral.note_use(), extent;
  }
  return ir::integer(fixed({extent})[0]);
}

Shape Arrays::fixed(const Values& extents) {
  std::vector<int64_t> shape;
  for (const Value& extent : extents)
    shape.push_back(std::max<int64_t>(inputs_.require(extent, "the length of a slice").integer, 0));
  return Shape(shape);
}

Value Arrays::settled_extent(const Symbol& symbol, int dimension) {
  return has_extent_one(symbol, dimension) ? ir::integer(1)
                                           : settled(extent(symbol, dimension), threshold::items_unrolled());
}

Values Arrays::settled_extents(const Symbol& symbol) {
  if (symbol.is(Kind::Formula)) return symbol.formula->extents;
  if (!symbol.is(Kind::Array)) return constants(fixed_shape(symbol));
  Values extents;
  for (int d = 0; d < symbol.rank(); ++d) extents.push_back(settled_extent(symbol, d));
  return extents;
}

Value Arrays::agreed(Value one, Value two) {
  doubt(b.op(Op::Ne, one, two));
  return two.is_constant() ? two : one;
}

Footprint Arrays::footprint(const Symbol& array, const std::vector<Run>& runs) const {
  Footprint result{.buffer = array.buffer, .time = deferral.now()};
  if (runs.empty()) return result;
  result.runs.assign(b.kernel().buffers[array.buffer].extents.size(), {ir::integer(0)});
  for (int d = 0; d < std::ssize(runs); ++d) {
    const int behind = d < array.rank() ? array.dimensions[d] : -1;
    if (behind >= 0) result.runs[behind] = runs[d];
    if (behind < 0 && runs[d].step != 0) return footprint(array, {});
  }
  return result;
}

std::vector<Run> whole_runs(const Values& extents) {
  std::vector<Run> runs;
  for (const Value& extent : extents) runs.push_back({ir::integer(0), extent.is(1) ? 0 : 1, extent});
  return runs;
}

Formula Arrays::formula_of(const Symbol& symbol, bool is_for_loop) {
  if (symbol.is(Kind::Formula)) {
    deferral.check(*symbol.formula);
    // Sharing the recipe saves copying all that it is made of.
    return {symbol.formula->extents, [whole = symbol.formula](const Values& at) { return whole->recipe(at); },
            symbol.formula->reads, symbol.formula->cost};
  }
  Formula formula{settled_extents(symbol)};
  if (symbol.is(Kind::Array)) formula.reads = {footprint(symbol, whole_runs(formula.extents))};
  if (symbol.is(Kind::Number)) formula.cost = 0;
  const bool spills = is_for_loop && symbol.is(Kind::Vector) && !symbol.is_mixed() && symbol.items.size() > 1;
  formula.recipe = [this, symbol, spilled = spills ? in_memory(symbol) : Symbol{},
                    location = b.location](const Values& at) {
    const Placement placed(b, location);
    const bool is_fixed = std::ranges::all_of(at, &Value::is_constant);
    return read(is_fixed || spilled.is(Kind::Undefined) ? symbol : spilled, at, {});
  };
  return formula;
}

std::optional<Formula> Arrays::fitted(Formula formula, const Values& extents) {
  const std::vector<size_t> from = dimensions_but_ones(formula.extents);
  const std::vector<size_t> to = dimensions_but_ones(extents);
  const auto may_agree = [&](size_t own, size_t other) {
    return !b.op(Op::Eq, formula.extents[own], extents[other]).is(0);
  };
  if (!std::ranges::equal(from, to, may_agree)) return std::nullopt;
  for (size_t i = 0; i < from.size(); ++i) agreed(formula.extents[from[i]], extents[to[i]]);
  if (from != to || formula.extents.size() != extents.size()) {
    formula.recipe = [from, to, rank = formula.extents.size(), inner = formula.recipe](const Values& at) {
      Values own(rank, ir::integer(0));
      for (size_t i = 0; i < from.size(); ++i) own[from[i]] = at[to[i]];
      return inner(own);
    };
  }
  formula.extents = extents;
  return formula;
}

Formula Arrays::reshaped(Formula formula, const Shape& shape) {
  const Shape own = fixed(formula.extents);
  formula.extents = constants(own);
  if (std::optional<Formula> alike = fitted(formula, constants(shape))) return std::move(*alike);
  formula.extents = constants(shape);
  formula.recipe = [this, own, shape, inner = formula.recipe](const Values& at) {
    return inner(coordinates(own, offset(shape, at)));
  };
  formula.forget_order();
  return formula;
}

Symbol Arrays::deferred(Formula formula, Type type) {
  if (!deferral.is_allowed() || unrolls(formula.extents)) return computed(formula, type);
  deferral.note_use();
  Symbol symbol{.kind = Kind::Formula, .type = type};
  symbol.shape.rank = static_cast<int>(formula.extents.size());
  for (int d = 0; d < symbol.shape.rank; ++d)
    symbol.shape.extents[d] = formula.extents[d].is_constant() ? formula.extents[d].bits : Extents::unknown;
  symbol.formula = std::make_shared<Formula>(std::move(formula));
  return symbol;
}

Symbol Arrays::computed(const Formula& formula, Type type_if_empty) {
  deferral.check(formula);
  const Shape shape = fixed(formula.extents);
  if (shape.count() == 0) return of_items(shape, {}, type_if_empty);
  if (shape.count() > threshold::items_in_registers()) return in_buffer(formula, shape);
  std::vector<Element> items;
  each(constants(shape), true, [&](const Values& at) { items.push_back(formula.recipe(at)); });
  return of_items(shape, std::move(items));
}

Symbol Arrays::in_buffer(const Formula& formula, const Shape& shape) {
  Symbol array;
  each(constants(shape), false, [&](const Values& at) {
    const Element item = formula.recipe(at);
    if (is_host_ && item.is_mixed())
      fail("it makes a long vector whose element type depends on the path taken");
    array = allocate("items", item.type, shape, ir::Space::Private);
    write(array, at, {}, std::nullopt, item);
  });
  return array;
}

Formula Arrays::buffered(const Formula& formula, Type type) {
  deferral.check(formula);
  const Shape shape = fixed(formula.extents);
  if (unrolls(constants(shape))) return formula_of(computed(formula, type));
  deferral.note_use();
  return formula_of(in_buffer(formula, shape));
}

Symbol Arrays::copied(const Symbol& symbol) {
  Symbol copy = computed(formula_of(symbol, false), symbol.type);
  copy.keeps_type = symbol.keeps_type;
  copy.small_type = symbol.small_type;
  return copy;
}

Symbol Arrays::stored(Symbol symbol) {
  if (!symbol.is(Kind::Formula)) return symbol;
  // Only a value that is stored once can be changed, or shared.
  if (symbol.formula->holder) Deferral::must_store(symbol.formula->holder);
  return copied(symbol);
}

Symbol Arrays::named(Symbol symbol, const void* holder) {
  if (!symbol.is(Kind::Formula) || symbol.formula->holder) return symbol;
  if (!deferral.allows(holder) || symbol.formula->cost > threshold::named_formula_code())
    return stored(std::move(symbol));
  auto formula = std::make_shared<Formula>(*symbol.formula);
  formula->holder = holder;
  formula->time = deferral.now();
  for (Footprint& read : formula->reads) read.holder = read.holder ? read.holder : holder;
  symbol.formula = std::move(formula);
  return symbol;
}

Formula Arrays::read_ahead(Formula source, Type type, const Footprint& written) {
  Value overtakes = ir::boolean(false);
  for (const Footprint& read : source.reads)
    overtakes = b.op(Op::Or, overtakes, may_overtake(b, written, read));
  if (overtakes.is(0)) return source;
  // Where it is likely to be needless, or there is no room for a copy, the loop analysis may still rule it
  // out.
  const std::optional<Number> now = inputs_.at_launch(overtakes);
  const bool has_room =
      std::ranges::all_of(source.extents, [&](Value e) { return inputs_.is_known_at_launch(e); });
  if (!has_open_extents() || (now ? now->is_true() : has_room)) return buffered(source, type);
  deferral.note_use();
  doubt(overtakes);
  return source;
}

Values Arrays::nest(const Values& extents, bool is_unrolled, const Values& start, const Round& round) {
  Values at;
  const std::function<Values(Values)> level = [&](Values carried) {
    if (at.size() == extents.size()) return round(at, carried);
    const Value extent = extents[at.size()];
    const auto inner = [&](Value counter, const Values& before) {
      at.push_back(counter);
      Values after = level(before);
      at.pop_back();
      return after;
    };
    if (!is_unrolled) return b.loop(ir::integer(0), b.add(extent, -1), carried, inner);
    for (int64_t i = 0; i < extent.bits; ++i) carried = inner(ir::integer(i), carried);
    return carried;
  };
  if (has_at_most(extents, 0)) return start;
  if (std::ranges::all_of(extents, &Value::is_constant) &&
      !has_at_most(extents, ir::Interval::of(Type::I32).high))
    fail("{} elements are too many for one position", fixed(extents).count());
  return level(start);
}

void Arrays::each(const Values& extents, bool is_unrolled, const std::function<void(const Values&)>& visit) {
  nest(extents, is_unrolled, {}, [&](const Values& at, const Values&) { return visit(at), Values{}; });
}

int64_t Arrays::try_out(const std::function<void()>& emit) {
  constexpr int64_t transcendental_cost = 16;
  ir::Block block;
  b.enter(block, true);
  emit();
  b.leave();
  int64_t cost = 0;
  ir::walk(block,
           [&](const ir::Inst& inst) { cost += ir::is_transcendental(inst.op) ? transcendental_cost : 1; });
  return cost;
}

}  // namespace qc::lower
