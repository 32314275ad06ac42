// Branches and loops: the variables that they change become results of the IR's regions.
#include <algorithm>

#include "compiler/lower/lowering.h"
#include "compiler/lower/range_length.h"

namespace qc::lower {
namespace {

using ast::StmtKind;
using ir::Op;
using ir::Value;
using ir::Values;
using Kind = Symbol::Kind;
using Slots = SharedVector<Symbol>;

bool may_leave(const ast::Body& body, bool break_counts) {
  return std::any_of(body.begin(), body.end(), [&](const auto& stmt) {
    if (stmt->kind == StmtKind::Return || (break_counts && stmt->kind == StmtKind::Break)) return true;
    const bool is_loop =
        stmt->kind == StmtKind::For || stmt->kind == StmtKind::While || stmt->kind == StmtKind::Repeat;
    return std::any_of(stmt->bodies.begin(), stmt->bodies.end(),
                       [&](const ast::Body& inner) { return may_leave(inner, break_counts && !is_loop); });
  });
}

// The last trip of a range of scalars. Where its ends turn out to be whole, this leaves only their
// difference.
Value whole_span_or(ir::Builder& b, const Element& first, const Element& step, const Element& last,
                    Value general) {
  if (!step.is_constant() || std::abs(step.number().real) != 1) return general;
  const auto is_whole = [&](Value end) {
    return b.both(b.op(Op::Eq, b.sub(end, b.op(Op::Floor, end)), ir::zero(end.type)),
                  b.op(Op::Lt, b.op(Op::Abs, end), ir::real(0x1p30, end.type)));
  };
  const Value from = b.convert(first.real, Type::I32);
  const Value to = b.convert(last.real, Type::I32);
  const Value span = step.number().real > 0 ? b.sub(to, from) : b.sub(from, to);
  return b.select(b.both(is_whole(first.real), is_whole(last.real)), span, general);
}

// Flags that each side sets alike become one value, which shows that they agree.
void share_flags(const std::array<Values, 2>& yields, Values& results) {
  std::map<std::array<int64_t, 4>, Value> first_with;
  for (size_t i = 0; i < results.size(); ++i) {
    if (results[i].type != Type::Bool) continue;
    const std::array<int64_t, 4> key{yields[0][i].id, yields[0][i].bits, yields[1][i].id, yields[1][i].bits};
    results[i] = first_with.emplace(key, results[i]).first->second;
  }
}

// Such an array is another each time that the code around it is lowered.
bool holds_local_array(const Symbol& instance) {
  return std::ranges::any_of(instance.members, [](const Symbol& member) {
    return (member.is(Kind::Array) && member.input < 0) || holds_local_array(member);
  });
}

std::vector<size_t> changed_slots(const Slots& one, const Slots& other) {
  std::vector<size_t> slots = unshared_indices(one, other);
  std::erase_if(slots, [&](size_t slot) { return slot >= one.size() || one[slot] == other[slot]; });
  return slots;
}

}  // namespace

// The results travel in slots of their own, as variables would.
std::vector<Symbol> Lowering::branch(Value condition, size_t count, const Results& then,
                                     const Results& otherwise) {
  const size_t first = frame().slots.size();
  frame().slots.resize(first + count);
  const auto side = [&](const Results& work) {
    const std::vector<Symbol> results = work();
    for (size_t i = 0; i < std::min(count, results.size()); ++i) frame().slots[first + i] = results[i];
    return Symbol{};
  };
  branch(
      condition, [&] { return side(then); }, [&] { return side(otherwise); });
  std::vector<Symbol> results;
  results.reserve(count);
  for (size_t i = 0; i < count; ++i) results.push_back(frame().slots[first + i]);
  frame().slots.resize(first);
  std::erase_if(results, [](const Symbol& result) { return result.is(Kind::Undefined); });
  for (const Symbol& result : results) {
    if (result.is(Kind::Conflict)) fail("this gives {}, which a kernel cannot hold", result.text);
  }
  return results;
}

Symbol Lowering::branch(Value condition, const Side& then, const Side& otherwise) {
  if (condition.is_constant()) return condition.bits ? then() : otherwise();
  ir::Inst inst{.op = Op::If, .operands = {condition}, .location = b.location};
  inst.regions.resize(2);
  const Slots before = frame().slots;
  std::array<Slots, 2> after;
  for (int side = 0; side < 2; ++side) {
    frame().slots = before;
    b.enter(inst.regions[side], false);
    Symbol result = side == 0 ? then() : otherwise();
    b.leave();
    after[side] = std::move(frame().slots);
    after[side].push_back(std::move(result));
  }

  std::map<size_t, Symbol> forms;
  for (const size_t slot : changed_slots(after[0], after[1])) {
    for (auto& slots : after) slots[slot] = resolve(slots[slot]);
    forms[slot] = merger_.form(after[0][slot], after[1][slot]);
  }
  for (int side = 0; side < 2; ++side) {
    b.enter(inst.regions[side], false);
    for (const auto& [slot, form] : forms)
      merger_.flatten(resolve(after[side][slot]), form, inst.regions[side].yields);
    b.leave();
  }
  const std::array yields{inst.regions[0].yields, inst.regions[1].yields};
  Values results = b.append(std::move(inst), yields[0]);
  share_flags(yields, results);
  std::span<const Value> rest = results;
  for (const auto& [slot, form] : forms) after[0][slot] = Merger::unflatten(form, rest);
  Symbol result = std::move(after[0][after[0].size() - 1]);
  after[0].pop_back();
  frame().slots = std::move(after[0]);
  return result;
}

void Lowering::branch(Value condition, const ast::Body& then, const std::function<void()>& otherwise) {
  branch(
      condition, [&] { return run(then), Symbol{}; }, [&] { return otherwise(), Symbol{}; });
}

// Lowers the body again until the forms of the variables that it changes are stable.
void Lowering::loop(const ast::Stmt& stmt, const Values& bounds, const std::function<Value(Value)>& round) {
  Slots entry = frame().slots;
  std::map<int, Symbol>& forms = frame().loop_forms[&stmt];
  std::erase_if(forms, [&](const auto& known) {
    return known.first >= std::ssize(entry) || holds_local_array(known.second);
  });
  for (auto& [slot, form] : forms) form = merger_.form(form, resolve(entry[slot]));

  for (;;) {
    const int operations_before = operations_;
    Values start;
    for (const auto& [slot, form] : forms) merger_.flatten(resolve(entry[slot]), form, start);
    ir::Inst inst{.op = bounds.empty() ? Op::While : Op::For, .operands = bounds, .location = b.location};
    inst.operands.insert(inst.operands.end(), start.begin(), start.end());
    ir::Block& body = inst.regions.emplace_back();
    b.enter(body, true);
    const Value counter =
        bounds.empty()
            ? Value{}
            : b.argument(bounds[0].type, {b.kernel().range(bounds[0]).low, b.kernel().range(bounds[1]).high});
    Values carried;
    for (const Value& value : start) carried.push_back(b.argument(value.type));
    std::span<const Value> rest = carried;
    frame().slots = entry;
    for (const auto& [slot, form] : forms) {
      frame().slots[slot] = Merger::unflatten(form, rest);
      if (slot < std::ssize(frame().function.slot_names))
        name_parts(b, frame().slots[slot], frame().function.slot_names[slot]);
    }
    if (forms.contains(static_cast<int>(frame().function.slot_names.size()) + Frame::Fields)) {
      const std::vector<Symbol>& fields = frame().flag(Frame::Fields).members;
      for (size_t i = 0; i < fields.size(); ++i)
        name_parts(b, fields[i], inputs.name(members_.written_fields()[i]));
    }
    const Slots seen = frame().slots;

    ++frame().open_loops;
    const Value again = round(counter);
    --frame().open_loops;
    const Value goes_on = b.both(again, b.op(Op::Not, frame().flag(Frame::Breaking).items[0].real));
    frame().flag(Frame::Skipping) = frame().flag(Frame::Breaking) = Symbol::of(ir::boolean(false));
    bool is_stable = true;
    for (const size_t changed : changed_slots(seen, frame().slots)) {
      const int slot = static_cast<int>(changed);
      const Symbol form = merger_.form(forms.contains(slot) ? forms[slot] : resolve(entry[slot]),
                                       resolve(frame().slots[slot]));
      is_stable = is_stable && forms.contains(slot) && forms[slot] == form;
      forms[slot] = form;
    }
    if (is_stable) {
      if (bounds.empty()) body.yields = {goes_on};
      for (const auto& [slot, form] : forms) merger_.flatten(resolve(frame().slots[slot]), form, body.yields);
    }
    b.leave();
    if (!is_stable) {
      const int forgiven = std::min(operations_ - operations_before, forgivable_operations_);
      operations_ -= forgiven;
      forgivable_operations_ -= forgiven;
      continue;
    }

    const Values results = b.append(std::move(inst), start);
    rest = results;
    frame().slots = std::move(entry);
    for (const auto& [slot, form] : forms) frame().slots[slot] = Merger::unflatten(form, rest);
    frame().flag(Frame::Skipping) = frame().flag(Frame::Breaking) = frame().flag(Frame::Returning);
    return;
  }
}

void Lowering::while_loop(const ast::Stmt& stmt) {
  loop(stmt, {}, [&](Value) {
    frame().flag(Frame::Returning) = Symbol::of(ir::boolean(false));
    if (stmt.kind == StmtKind::While) {
      const Value holds = condition(*stmt.value);
      branch(holds, stmt.bodies[0], [] {});
      return holds;
    }
    run(stmt.bodies[0]);
    const Side stop = [] { return Symbol::of(ir::boolean(false)); };
    const Side test = [&] { return Symbol::of(b.op(Op::Not, condition(*stmt.value))); };
    return branch(frame().flag(Frame::Breaking).items[0].real, stop, test).items[0].real;
  });
}

void Lowering::for_loop(const ast::Stmt& stmt) {
  ir::Reordering& reordering = b.kernel().reordering;
  if (stmt.order == ast::LoopOrder::Serial) reordering = ir::Reordering::None;
  if (stmt.order == ast::LoopOrder::Parallel && stmt.location.file->is_library &&
      reordering != ir::Reordering::None)
    reordering = ir::Reordering::Running;
  Values bounds;
  ItemAt item_at;
  const std::set<int> outer_frozen = arrays.frozen;
  if (stmt.value->kind == ast::ExprKind::Range) {
    const Progression range = at(stmt.value->location, [&] { return progression(*stmt.value); });
    const Value step = range.step.real;
    if ((step.is(1) || step.is(-1)) && !is_unsigned(step.type) && !range.first.is_mixed()) {
      bounds = {b.mul(range.first.real, step), b.mul(range.last.real, step)};
      item_at = [this, step](Value counter) { return Symbol::of(b.mul(counter, step)); };
    } else {
      const Type counter = byte_size(step.type) == 4 || is_float(step.type) ? Type::I32 : Type::I64;
      Value last = last_item_number(b, range.first, range.step, range.last, counter);
      if (is_float(step.type) && !range.first.is_mixed())
        last = whole_span_or(b, range.first, range.step, range.last, last);
      bounds = {ir::zero(last.type), last};
      item_at = [this, range](Value counter) { return Symbol::of(item(range, counter)); };
    }
  } else {
    std::tie(bounds, item_at) = items_of(evaluate_lazily(*stmt.value));
  }
  counted_loop(stmt, bounds, item_at);
  arrays.frozen = outer_frozen;
}

void Lowering::counted_loop(const ast::Stmt& stmt, const Values& bounds, const ItemAt& item_at) {
  const auto round = [&](Value counter) {
    frame().flag(Frame::Returning) = Symbol::of(ir::boolean(false));
    assign(*stmt.targets[0], std::nullopt, item_at(counter));
    run(stmt.bodies[0]);
    return ir::boolean(true);
  };
  const Value runs = b.op(Op::Le, bounds[0], bounds[1]);
  if (runs.is(0)) return;
  if (!may_leave(stmt.bodies[0], true)) return loop(stmt, bounds, round);

  const Side as_while = [&] {
    const size_t slot = frame().slots.size();
    frame().slots.push_back(Symbol::of(bounds[0]));
    loop(stmt, {}, [&](Value) {
      const Value counter = frame().slots[slot].items[0].real;
      frame().slots[slot] = Symbol::of(b.add(counter, 1));
      round(counter);
      return b.op(Op::Lt, counter, bounds[1]);
    });
    frame().slots.pop_back();
    return Symbol{};
  };
  branch(runs, as_while, [] { return Symbol{}; });
}

}  // namespace qc::lower
