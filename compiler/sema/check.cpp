#include <algorithm>
#include <utility>

#include "compiler/sema/checker.h"
#include "compiler/syntax/source_limits.h"

namespace qc::sema {
namespace {

using ast::Expr;
using ast::ExprKind;
using ast::Stmt;
using ast::StmtKind;

// Calls `visit(stmt, slot)` for each assignment of a variable in `body`, outside other functions.
template <class Visit>
void for_each_assignment(const ast::Body& body, const Visit& visit) {
  for (const auto& stmt : body) {
    for (const ast::Capture& variable : stmt->imported_variables) visit(*stmt, variable.slot);
    if (stmt->kind != StmtKind::Match && stmt->kind != StmtKind::Update)
      for (const ast::ExprPtr& target : stmt->targets)
        if (target->kind == ExprKind::Name) visit(*stmt, target->slot);
    for (const ast::Body& inner : stmt->bodies) for_each_assignment(inner, visit);
  }
}

}  // namespace

std::string_view describe(Kind kind) {
  constexpr std::string_view names[] = {"a value",   "a number",    "an array",
                                        "a string",  "a function",  "a cell",
                                        "an object", "an instance", "an array of instances"};
  return names[static_cast<int>(kind)];
}

bool clash(Kind a, Kind b) {
  auto is_numeric = [](Kind kind) { return kind == Kind::Number || kind == Kind::Array; };
  // nullptr serves for an object or a function, too.
  auto may_be_null = [](Kind kind) { return kind == Kind::Object || kind == Kind::Function; };
  if ((a == Kind::Instance && may_be_null(b)) || (b == Kind::Instance && may_be_null(a))) return false;
  return a != b && a != Kind::Any && b != Kind::Any && !(is_numeric(a) && is_numeric(b));
}

std::vector<Diagnostic> Checker::run(const ast::Module& module) {
  check_module(module);
  return std::move(found_);
}

void Checker::check_module(const ast::Module& module) {
  if (module.file->is_library || !checked_.insert(&module).second) return;
  for (const auto& stmt : module.top_level.body)
    if (stmt->imported) check_module(*stmt->imported);
  size_t first = found_.size();
  for (const Location& rule : program_.rule_locations(module)) {
    if (rule.file == module.file.get() && has_room(true))
      found_.push_back(
          {rule, "`reduction` rules are not part of qc, so what this one matches cannot run", {}, {}, true});
  }
  check_function(module.top_level);
  std::stable_sort(found_.begin() + first, found_.end(), [](const Diagnostic& a, const Diagnostic& b) {
    return a.location.line < b.location.line;
  });
}

void Checker::check_function(const ast::Function& function) {
  Scope scope{&function, scope_, std::vector<Slot>(function.slot_names.size())};
  scope_ = &scope;
  for (const ast::Capture& capture : function.captures) {
    const Slot& outer = scope.outer->slots[capture.outer_slot];
    if (outer.may_be_set) scope.slots[capture.slot] = {1, true, outer.known};
  }
  if (function.self_slot >= 0) scope.slots[function.self_slot] = {1, true};
  survey(function.body);
  for (const ast::Parameter& parameter : function.parameters) {
    if (parameter.default_value) check(*parameter.default_value);
    Slot& slot = scope.slots[parameter.slot];
    slot.may_be_set = true;
    slot.known = ++slot.assignments == 1 && !parameter.takes_rest ? Known::of(parameter.type) : Known{};
  }
  check(function.body);
  if (function.result) check(*function.result, 0);
  for (const ast::Parameter& output : function.outputs)
    if (!scope.slots[output.slot].may_be_set && function.kind != ast::FunctionKind::Kernel)
      found_.push_back({output.location,
                        fmt::format("`{}` never assigns its result `{}`", function.name, output.name),
                        {},
                        {},
                        true});
  // A file's functions see its variables as they are when they are called.
  for (const auto& stmt : function.body)
    if (stmt->kind == StmtKind::Define && stmt->targets.empty()) check_function(*stmt->function);
  scope_ = scope.outer;
}

// Counts the assignments of each variable. Nested functions can be called above their definition.
void Checker::survey(const ast::Body& body) {
  for_each_assignment(body, [&](const Stmt& stmt, int index) {
    Slot& slot = scope_->slots[index];
    bool only_definitions = stmt.kind == StmtKind::Define &&
                            (slot.assignments == 0 ||
                             (slot.assignments == 1 && !slot.may_be_set && !slot.known.overloads.empty()));
    slot.assignments = only_definitions ? 1 : slot.assignments + 1;
    if (only_definitions) {
      slot.known.kind = Kind::Function;
      slot.known.overloads.push_back(stmt.function.get());
    } else {
      slot.known = {};
    }
  });
  for_each_assignment(body, [&](const Stmt& stmt, int slot) {
    scope_->slots[slot].may_be_set |= stmt.kind == StmtKind::Define;
  });
}

void Checker::mark_set(const ast::Body& body) {
  for_each_assignment(body, [&](const Stmt&, int slot) { scope_->slots[slot].may_be_set = true; });
}

void Checker::check(const ast::Body& body) {
  for (const auto& stmt : body) check(*stmt);
}

void Checker::check(const Stmt& stmt) {
  bool is_loop = stmt.kind == StmtKind::For || stmt.kind == StmtKind::While || stmt.kind == StmtKind::Repeat;
  if (stmt.kind == StmtKind::Repeat) mark_set(stmt.bodies[0]);
  Known value;
  if (stmt.value && stmt.kind != StmtKind::Declare)
    value = check(*stmt.value, stmt.kind == StmtKind::Expression ? 0
                               : stmt.kind == StmtKind::Unpack   ? stmt.targets.size()
                                                                 : 1);
  if (is_loop) mark_set(stmt.bodies[0]);
  for (const ast::Capture& variable : stmt.imported_variables) scope_->slots[variable.slot].may_be_set = true;
  for (const ast::ExprPtr& target : stmt.targets) {
    if (stmt.kind == StmtKind::Match)
      check(*target);
    else
      check_store(stmt, *target);
  }
  if (stmt.kind == StmtKind::Assign && stmt.targets[0]->kind == ExprKind::Name) {
    const Expr& name = *stmt.targets[0];
    if (name.annotation && clash(Known::of(*name.annotation).kind, value.kind))
      report(stmt.value->location, fmt::format("`{}` is declared as {}, but this is {}", name.text,
                                               name.annotation->text, describe(value.kind)));
    else if (scope_->slots[name.slot].assignments == 1)
      scope_->slots[name.slot].known =
          name.annotation && value.kind != Kind::Function ? Known::of(*name.annotation) : std::move(value);
  }
  if (stmt.kind == StmtKind::Define && !stmt.targets.empty()) check_function(*stmt.function);
  if (stmt.kind == StmtKind::Barrier && !scope_->outer)
    report(stmt.location, "`syncthreads` belongs in a kernel");
  if (stmt.kind == StmtKind::Try && scope_->function->kind == ast::FunctionKind::Kernel)
    report(stmt.location, "`try` cannot be used in a kernel", "put it around the `parallel_do`");
  for (const ast::Body& body : stmt.bodies) {
    bool was_in_try = scope_->in_try;
    scope_->in_try |= stmt.kind == StmtKind::Try && &body == &stmt.bodies[0];
    check(body);
    scope_->in_try = was_in_try;
  }
}

void Checker::check_store(const Stmt& stmt, const Expr& target) {
  bool is_element = target.kind == ExprKind::Index;
  bool is_update = stmt.kind == StmtKind::Update;
  const Expr& base = is_element ? *target.operands[0] : target;
  if (base.declared && base.declared->is_const && (is_element || is_update))
    report(base.location, fmt::format("`{}` is 'const, and cannot be written", base.text));
  if (is_kernel_output(base)) {
    if (is_update) check_reduction(stmt, base);
    for (size_t i = 1; i < target.operands.size(); ++i) check(*target.operands[i]);
  } else if (target.kind == ExprKind::Field) {
    check_field(target, check(*target.operands[0]), &stmt);
  } else if (target.kind != ExprKind::Name || is_update) {
    check(target);
  }
  if (target.kind == ExprKind::Name) scope_->slots[target.slot].may_be_set = true;
}

void Checker::check_reduction(const Stmt& stmt, const Expr& output) {
  const Stmt*& first = scope_->slots[output.slot].reduction;
  auto combiner = [](const Stmt& update) { return update.fn == Fn::Sub ? Fn::Add : update.fn; };
  if (stmt.fn == Fn::Div || stmt.fn == Fn::Pow)
    report(stmt.location,
           fmt::format("the output `{}` is a reduction, and this operator cannot combine it", output.text),
           "use one of `+= -= *= ^^= __= |= &= ~=`");
  else if (first && combiner(*first) != combiner(stmt))
    report(stmt.location, fmt::format("the output `{}` is updated with two different operators", output.text),
           "use one output for each operator", {{first->location, "the other is here"}});
  else
    first = &stmt;
}

bool Checker::is_kernel_output(const Expr& name) const {
  return name.kind == ExprKind::Name && scope_->function->kind == ast::FunctionKind::Kernel &&
         std::ranges::count(scope_->function->outputs, name.slot, &ast::Parameter::slot) > 0;
}

void Checker::report(Location location, Diagnostic fault) {
  fault.location = location;
  fault.is_warning |= scope_->in_try;
  const bool is_repeat = !found_.empty() && found_.back().location.line == location.line &&
                         found_.back().message == fault.message;
  // Warnings have a limit of their own, so that they hide no error.
  if (!is_repeat && has_room(fault.is_warning)) found_.push_back(std::move(fault));
}

bool Checker::has_room(bool for_warning) const {
  return std::cmp_less(std::ranges::count(found_, for_warning, &Diagnostic::is_warning), syntax::max_errors);
}

std::vector<Diagnostic> check(Program& program, const ast::Module& module, const BuiltinNames& builtins) {
  return Checker(program, builtins).run(module);
}

}  // namespace qc::sema
