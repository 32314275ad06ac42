#include "compiler/lower/loop.h"

#include <set>

#include "compiler/lower/lowering.h"
#include "compiler/lower/mixed.h"

namespace qc::lower {
namespace {

using ast::ExprKind;
using ast::StmtKind;
using ir::Op;
using ir::Value;
using ir::Values;
using Kind = Symbol::Kind;

// `s += term` or `s = s + term`, or the same with `-`.
struct Addition {
  Fn fn;
  const ast::Expr* term;
};

std::optional<Addition> as_addition(const ast::Stmt& stmt) {
  const auto adds = [](Fn fn) { return fn == Fn::Add || fn == Fn::Sub; };
  if (stmt.targets.size() != 1 || stmt.targets[0]->kind != ExprKind::Name || !stmt.value) return std::nullopt;
  const ast::Expr& value = *stmt.value;
  if (stmt.kind == StmtKind::Update && adds(stmt.fn)) return Addition{stmt.fn, &value};
  if (stmt.kind == StmtKind::Assign && value.kind == ExprKind::Binary && adds(value.fn) &&
      value.operands[0]->slot == stmt.targets[0]->slot)
    return Addition{value.fn, value.operands[1].get()};
  return std::nullopt;
}

void note_reads(const ast::Expr& expr, std::set<int>& slots) {
  slots.insert(expr.slot);
  for (const ast::ExprPtr& operand : expr.operands) note_reads(*operand, slots);
}

// The variables that a statement names for more than adding to them.
void note_reads(const ast::Stmt& stmt, std::set<int>& slots) {
  if (const std::optional<Addition> addition = as_addition(stmt)) return note_reads(*addition->term, slots);
  if (stmt.value) note_reads(*stmt.value, slots);
  for (const ast::ExprPtr& target : stmt.targets) note_reads(*target, slots);
  for (const ast::Body& body : stmt.bodies) {
    for (const auto& inner : body) note_reads(*inner, slots);
  }
}

class LoopLowering : public Lowering {
 public:
  LoopLowering(Program& program, Host& host, Deferral& deferral, const LoopRequest& request)
      : Lowering(program, host, deferral,
                 {.name = fmt::format("loop{}", request.loop.location.line),
                  .location = request.loop.location,
                  .wide = request.wide},
                 request.scalar, true),
        request_(request),
        variables_(request.variables),
        names_(request.function.slot_names),
        frame_(request.function) {
    is_checked_ = request.is_checked;
    note_reads(request.loop, named_);
    arrays.pins_short_extents = !request.is_general;
  }

  LoweredLoop lower() {
    for (int slot = 0; slot < std::ssize(names_); ++slot) {
      if (!variables_.assigned[slot] || variables_.read_first[slot])
        frame_.slots[slot] = Symbol::pending({.index = slot, .name = names_[slot]});
      if (!variables_.assigned[slot] || !variables_.read_later[slot]) continue;
      marks_[slot] = frame_.slots.size();
      frame_.slots.push_back(Symbol::of(ir::boolean(false)));
    }
    frame_.flag(Frame::SeedsTaken) = Symbol::of(ir::zero(Type::I64));
    within(frame_, [&] {
      run(request_.loop);
      for (const auto& [slot, mark] : marks_) hand_on(slot, frame_.slots[mark].items[0].real);
      for (const int field : members_.written_fields())
        hand_on({-1, members_.read(frame_.flag(Frame::Fields), field), ir::boolean(true), field},
                inputs.name(field));
      const Value returned = frame_.flag(Frame::Returning).items[0].real;
      if (!returned.is(0)) result_.returned = output("returned", returned);
      const Value seeds = frame_.flag(Frame::SeedsTaken).items[0].real;
      if (!seeds.is(0)) result_.seeds_taken = output("seeds_taken", seeds);
    });
    members_.require_copies_unchanged();
    static_cast<Lowered&>(result_) = inputs.finish();
    for (const int buffer : arrays.copied_buffers()) {
      const ir::Buffer& array = result_.kernel.buffers[buffer];
      if (array.space == ir::Space::Global && array.written)
        fail("it writes to `{}`, which a variable names only some of the time", array.name);
    }
    return std::move(result_);
  }

 private:
  void run(const ast::Stmt& stmt) override {
    if (stmt.order != ast::LoopOrder::Inferred) result_.orders.emplace_back(stmt.location, stmt.order);
    if (stmt.order == ast::LoopOrder::Serial) b.kernel().reordering = ir::Reordering::None;
    if (stmt.kind == StmtKind::While || stmt.kind == StmtKind::Repeat)
      result_.counters.push_back({stmt.location});
    if (&stmt == &request_.loop && stmt.kind == StmtKind::For) return at(stmt.location, [&] { run_items(); });
    if (!at(stmt.location, [&] { return add_to_sum(stmt); })) Lowering::run(stmt);
  }

  // A sum that the loop never reads may be reordered, even if some terms are ints and some are not.
  bool add_to_sum(const ast::Stmt& stmt) {
    const std::optional<Addition> addition = as_addition(stmt);
    if (!addition || frames_.size() > 1) return false;
    const ast::Expr& name = *stmt.targets[0];
    if (named_.contains(name.slot) || !resolve(frame_.slots[name.slot]).is(Kind::Number)) return false;
    const Symbol sum = variable(name);
    const Symbol term =
        stmt.kind == StmtKind::Update ? evaluate_lazily(*addition->term) : operand(*addition->term);
    if (term.is(Kind::Number) && may_have_three_types(std::array{sum.items[0], term.items[0]}))
      fail("`{}` is a number of three types, depending on the path", name.text);
    assign_variable(name, term.is(Kind::Number)
                              ? Symbol::of(accumulate(b, addition->fn, sum.items[0], term.items[0], scalar_))
                              : arrays.stored(arrays.map(addition->fn, {sum, term})));
    return true;
  }

  void assign_variable(const ast::Expr& target, Symbol value) override {
    if (frames_.size() == 1) {
      aliases_[target.slot].merge(std::set(value.origins));
      if ((value.is(Kind::Array) || value.is(Kind::Record)) && value.input >= 0)
        aliases_[target.slot].insert({Origin::Kind::Input, value.input});
    }
    Lowering::assign_variable(target, std::move(value));
    if (frames_.size() == 1 && marks_.contains(target.slot))
      frame_.slots[marks_[target.slot]] = Symbol::of(ir::boolean(true));
  }

  bool is_result(int slot) const override { return marks_.contains(slot); }

  void counted_loop(const ast::Stmt& stmt, const ir::Values& bounds, const ItemAt& item_at) override {
    Lowering::counted_loop(stmt, bounds, [&](Value counter) {
      Symbol item = item_at(counter);
      result_.counters.push_back(
          {stmt.location, stmt.targets[0]->text, item.items == std::vector{Element::of(counter)}});
      return item;
    });
  }

  Symbol root(LoopRoot which, const char* name) {
    return inputs.resolve({.index = static_cast<int>(names_.size()) + which, .name = name});
  }

  Element fixed(Element element) { return Element::of(inputs.require(element.real, "a range")); }

  static bool is_literal(const ast::Expr& expr) {
    return expr.kind == ExprKind::Number || (expr.kind == ExprKind::Unary && is_literal(*expr.operands[0]));
  }

  void run_whole() {
    const ast::Stmt& loop = request_.loop;
    const Symbol list = loop.value->kind == ExprKind::Name ? variable(*loop.value) : Symbol{};
    if (!list.is(Kind::Array) || list.rank() != 1) return Lowering::run(loop);
    counted_loop(loop, {ir::integer(0), b.add(arrays.extent(list, 0), -1)},
                 [&](Value item) { return Symbol::of(arrays.read(list, {item}, {})); });
  }

  // The interpreter has evaluated the range, and may have done its first items.
  void run_items() {
    const ast::Stmt& loop = request_.loop;
    if (request_.is_whole) return run_whole();
    const Element last = root(ToItem, "last_item").items[0];
    const Symbol from = root(FromItem, "first_item");
    const ir::Values bounds{
        from.is(Kind::Undefined) ? ir::zero(last.type) : b.convert(from.items[0].real, last.type), last.real};
    const Symbol first = root(First, "first");
    if (first.is(Kind::Instances)) return counted_loop(loop, bounds, instances_in(first).second);
    if (const std::optional<Run> run = arrays.as_run(arrays.as_range(first)))
      return counted_loop(loop, bounds, [&](Value item) { return Symbol::of(run->item(b, item)); });
    if (first.is(Kind::Array))
      return counted_loop(loop, bounds,
                          [&](Value item) { return Symbol::of(arrays.read(first, {item}, {})); });

    const std::vector<ast::ExprPtr>& parts = loop.value->operands;
    Progression range{first.items[0], root(Step, "step").items[0], {}};
    if (is_literal(*parts[0])) range.first = fixed(range.first);
    if (parts.size() < 3 || is_literal(*parts[2])) range.step = fixed(range.step);
    // Told from its lower end, the item is a plain position in a grid that runs the other way.
    if (const Symbol lowest = range.step.real.is(-1) ? root(Lowest, "lowest") : Symbol{};
        lowest.is(Kind::Number)) {
      return counted_loop(loop, bounds, [&](Value offset) {
        return Symbol::of(b.add(lowest.items[0].real, b.convert(b.sub(last.real, offset), Type::I32)));
      });
    }
    counted_loop(loop, bounds, [&](Value offset) { return Symbol::of(item(range, offset)); });
  }

  int output(const std::string& name, Value value) {
    const Type type = value.type == Type::Bool  ? Type::I32
                      : is_integer(value.type)  ? value.type
                      : value.type == Type::F32 ? Type::U32
                                                : Type::U64;
    const int index = static_cast<int>(b.kernel().outputs.size());
    b.kernel().outputs.push_back({name, type, Op::Or});
    b.effect(Op::Reduce, index, {is_float(value.type) ? b.bitcast(value, type) : b.convert(value, type)});
    return index;
  }

  void hand_on(int slot, Value mark) {
    if (mark.is(0)) return;
    const Symbol value = resolve(frame_.slots[slot]);
    if (value.is(Kind::Vector) || (value.is(Kind::Instance) && value.has_other_name))
      require_no_sharing(slot, value);
    hand_on({slot, value, b.both(mark, value.defined)}, names_[slot]);
  }

  void hand_on(LoweredLoop::Export given, const std::string& name) {
    complete(given.value, name);
    const auto give = [&](const Value& part) {
      if (part.id >= 0 && !result_.outputs_of_values.contains(part.id))
        result_.outputs_of_values[part.id] = output(name, part);
    };
    give(given.is_assigned);
    given.value.defined = ir::boolean(true);
    for_each_part(given.value, give);
    result_.exports.push_back(std::move(given));
  }

  // Makes sure that the host can rebuild the value.
  void complete(Symbol& value, const std::string& name) {
    if (value.is(Kind::Conflict)) fail("it leaves `{}` as {}", name, value.text);
    if (value.is(Kind::String)) inputs.text(value);
    if (value.input >= 0 || value.is(Kind::String)) return;
    if (!value.is(Kind::Instance) && value.items.empty())
      fail("it makes {} for later code, `{}`", value.description(), name);
    for (size_t i = 0; i < value.members.size(); ++i) {
      Symbol& member = value.members[i] = members_.of(value, i);
      if (member.has_other_name && member.input < 0)
        fail("it makes `{}` hold a second name of {}", name, member.description());
      complete(member, name);
    }
  }

  // A vector or an instance leaves the loop as a new one, so later code must have no other way to what it
  // was.
  void require_no_sharing(int slot, const Symbol& value) {
    std::set<Origin>& origins = aliases_[slot];
    origins.insert({Origin::Kind::Variable, slot});
    for (const Origin& origin : value.origins) {
      if (value.is(Kind::Instance) && origin.kind != Origin::Kind::Input) origins.insert(origin);
    }
    for (const Origin& origin : origins) {
      bool is_shared = !handed_on_.insert(origin).second;
      if (origin.kind == Origin::Kind::Input) {
        const Path& path = inputs.path(origin.index);
        is_shared = is_shared || path.kind != Path::Kind::Root ||
                    inputs.facts(origin.index).kind != Facts::Kind::Array ||
                    (path.index != slot && variables_.read_later[path.index]);
        result_.unshared_slots.insert(path.index);
      }
      if (is_shared)
        fail("it makes `{}` a second name of {}", names_[slot],
             value.of_class ? value.description() : "a short vector");
    }
  }

  const LoopRequest& request_;
  const LoopVariables& variables_;
  const SharedVector<std::string>& names_;
  Frame frame_;
  std::map<int, size_t> marks_;  // For each variable that is handed on, the slot that says it was assigned.
  std::map<int, std::set<Origin>> aliases_;  // For each variable, the arrays that it may be given.
  std::set<Origin> handed_on_;
  std::set<int> named_;  // For more than adding to them.
  LoweredLoop result_;
};

}  // namespace

LoweredLoop lower_loop(Program& program, Host& host, const LoopRequest& request) {
  LoweredLoop lowered;
  Deferral deferral;
  deferral.retry(host, true, [&] { lowered = LoopLowering(program, host, deferral, request).lower(); });
  return lowered;
}

}  // namespace qc::lower
