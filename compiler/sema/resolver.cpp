#include "compiler/sema/resolver.h"

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "compiler/sema/fields.h"

namespace qc::sema {
namespace {

using ast::Expr;
using ast::ExprKind;
using ast::Stmt;
using ast::StmtKind;

bool declares_something(const ast::TypeSpec& type) {
  return type.kind != ast::TypeSpec::Kind::Any || type.mode != Boundary::Default ||
         type.interpolation != Interpolation::None || type.is_const || !type.named.empty();
}

// Walks one function in textual order. A variable of an enclosing function is captured only if it may be read
// before the function assigns it, so a scratch name that both use costs a kernel nothing.
class Resolver {
 public:
  Resolver(ast::Function& function, Resolver* outer, const FileScopes& scopes, syntax::ErrorList& errors)
      : function_(function), outer_(outer), scopes_(scopes), errors_(errors) {}

  FileScope resolve_file(const FileScope* previous) {
    if (previous) {
      function_.slot_names = previous->names;
      index_ = previous->index;
      flow_ = {previous->flow.variables};
    }
    collect_variables(function_.body);
    at_any_call_ = flow_;
    resolve_body(function_.body);
    Flow at_end = std::exchange(flow_, std::move(at_any_call_));
    // At a prompt, a function may name a variable that a later line sets.
    takes_any_name_ = previous != nullptr;
    for (const auto& stmt : function_.body)
      if (stmt->kind == StmtKind::Define) resolve_inner(*stmt->function, nullptr);
    return {function_.slot_names, index_, std::move(at_end)};
  }

 private:
  void resolve_inner(ast::Function& inner, const ast::Function* enclosing) {
    inner.module = function_.module;
    inner.enclosing = enclosing;
    Resolver(inner, this, scopes_, errors_).resolve_function();
  }

  void resolve_function() {
    for (ast::Parameter& parameter : function_.parameters) add_parameter(parameter, "parameters");
    int parameter_slots = slot_count();
    for (ast::Parameter& output : function_.outputs) add_output(output, parameter_slots);
    own_slots_ = slot_count();
    collect_variables(function_.body);
    for (ast::Parameter& parameter : function_.parameters) {
      if (parameter.default_value) resolve(*parameter.default_value);
      declare(parameter);
    }
    for (ast::Parameter& output : function_.outputs)
      if (declares_something(output.type) || !flow_[output.slot].is_set) declare(output);
    resolve_body(function_.body);
    if (function_.result) resolve(*function_.result);
  }

  int slot_count() const { return static_cast<int>(function_.slot_names.size()); }
  int find_slot(const std::string& name) const { return index_.find(function_, name); }

  int new_slot(const std::string& name) {
    index_.add(name, slot_count());
    function_.slot_names.push_back(name);
    return slot_count() - 1;
  }

  int add_slot(const std::string& name) {
    int slot = find_slot(name);
    return slot < 0 ? new_slot(name) : slot;
  }

  void add_parameter(ast::Parameter& parameter, std::string_view list) {
    if (parameter.name != "_" && find_slot(parameter.name) >= 0)
      errors_.add(parameter.location, fmt::format("two {} are called `{}`", list, parameter.name));
    parameter.slot = new_slot(parameter.name);
  }

  // An output may be a parameter too: `function x = f(x)`.
  void add_output(ast::Parameter& output, int parameter_slots) {
    int same = find_slot(output.name);
    if (same >= 0 && same < parameter_slots)
      output.slot = same;
    else
      add_parameter(output, "outputs");
  }

  void declare(const ast::Parameter& parameter) {
    flow_[parameter.slot] = {declares_something(parameter.type) ? &parameter.type : nullptr, true, true,
                             parameter.location};
  }

  void collect_variables(const ast::Body& body) {
    for (const auto& stmt : body) {
      if (stmt->kind != StmtKind::Match)
        for (const ast::ExprPtr& target : stmt->targets)
          if (target->kind == ExprKind::Name) add_slot(target->text);
      for (const ast::Body& inner : stmt->bodies) collect_variables(inner);
    }
  }

  // The slot of `name` for reading, captured if need be; -1 if there is no such variable.
  int read(const std::string& name) {
    int slot = find_slot(name);
    if (slot >= 0 && (slot < own_slots_ || flow_.at(slot).is_set || slot == function_.self_slot ||
                      captured_.contains(slot)))
      return slot;
    if (!outer_) return slot < 0 && takes_any_name_ ? add_slot(name) : slot;
    if (function_.enclosing && name == function_.name) return read_self();
    int outer_slot = outer_->read(name);
    return outer_slot < 0 ? slot : capture(name, outer_slot);
  }

  // Overloads defined before it are captured into the same slot.
  int read_self() {
    function_.self_slot = add_slot(function_.name);
    if (outer_->defined_.contains(function_.name)) capture(function_.name, outer_->find_slot(function_.name));
    return function_.self_slot;
  }

  int capture(const std::string& name, int outer_slot) {
    int slot = add_slot(name);
    function_.captures.push_back({slot, outer_slot});
    captured_[slot] = outer_->variable(outer_slot);
    captured_[slot].is_set = false;
    return slot;
  }

  Variable variable(int slot) {
    Variable own = flow_.at(slot);
    auto captured = captured_.find(slot);
    return captured == captured_.end() || own.is_set ? own : merge(own, captured->second);
  }

  void resolve(Expr& expr) {
    if (expr.kind == ExprKind::Name) {
      expr.slot = read(expr.text);
      if (expr.slot >= 0) expr.declared = variable(expr.slot).declared;
    } else if (expr.kind == ExprKind::Lambda) {
      resolve_inner(*expr.function, &function_);
    } else if (expr.kind == ExprKind::Discard) {
      errors_.add(expr.location, "`_` has no value",
                  "it discards a result, as in `[_, n] = size(x)`, or ends a line that continues");
    }
    for (const ast::ExprPtr& operand : expr.operands) resolve(*operand);
    if (expr.kind == ExprKind::Call && expr.operands[0]->kind == ExprKind::Field &&
        sees_nested_method(expr.operands[0]->text))
      expr.operands[0]->slot = read(expr.operands[0]->text);
    if (expr.kind == ExprKind::Index && expr.operands[0]->slot >= 0) require_one_mode(*expr.operands[0]);
    if (expr.kind == ExprKind::Index && expr.operands[0]->interpolation() == Interpolation::None)
      mark_quotients(std::span(expr.operands).subspan(1));
  }

  // Such a method is a variable, which the Field that calls it must capture.
  bool sees_nested_method(const std::string& name) const {
    const auto defines = [&](const auto& stmt) {
      return stmt->kind == StmtKind::Define && stmt->function->name == name && is_method(*stmt->function);
    };
    return outer_ && (std::ranges::any_of(function_.body, defines) || outer_->sees_nested_method(name));
  }

  // Also the coordinates of a position, as in `x[[i/2, j/2]]`.
  static void mark_quotients(std::span<const ast::ExprPtr> indices) {
    for (const ast::ExprPtr& index : indices) {
      if (index->kind == ExprKind::Vector && std::ssize(index->operands) <= max_rank)
        mark_quotients(index->operands);
      if (index->kind == ExprKind::Binary && index->fn == Fn::Div) index->fn = Fn::IndexOfQuotient;
    }
  }

  void require_one_mode(const Expr& name) {
    Variable indexed = variable(name.slot);
    if (!indexed.disputed_at) return;
    const bool interpolates = name.interpolation() != Interpolation::None;
    errors_.add({name.location,
                 fmt::format("the {} of `{}` here depends on the path taken",
                             interpolates ? "interpolation or boundary mode" : "boundary mode", name.text),
                 "give each mode a variable of its own, and index it where it is declared",
                 {{indexed.declared_at, fmt::format("`{}` is `'{}` from here", name.text,
                                                    interpolates ? interpolation_name(name.interpolation())
                                                                 : boundary_name(name.mode()))},
                  {indexed.disputed_at, "and has another mode, or none, from here"}}});
  }

  // `function y = __kernel__ f(x, pos); y[pos] = ...` would drop all writes but one, as outside the number y.
  void refuse_output_as_array(const Expr& element) {
    const auto output =
        std::ranges::find(function_.outputs, element.operands[0]->text, &ast::Parameter::name);
    if (function_.kind != ast::FunctionKind::Kernel || output == function_.outputs.end() ||
        output->type.kind != ast::TypeSpec::Kind::Any || element.operands[1]->kind == ExprKind::Number)
      return;
    errors_.add(
        element.location,
        fmt::format("`{}` is an output of a kernel, which is a number or a fixed vector, not an array",
                    output->name),
        "pass the array as an argument and write to it");
  }

  void assign(Expr& target) {
    if (target.kind == ExprKind::Discard) return;
    if (target.kind == ExprKind::Index && target.operands[0]->kind == ExprKind::Name)
      refuse_output_as_array(target);
    if (target.kind != ExprKind::Name) return resolve(target);
    target.slot = find_slot(target.text);
    Variable assigned = variable(target.slot);
    if (target.annotation) assigned = {&*target.annotation};
    for (ast::Parameter& output : function_.outputs)
      output.type.is_result &= !target.annotation || output.slot != target.slot;
    if (!assigned.may_be_set) assigned.declared_at = target.location;
    assigned.may_be_set = assigned.is_set = true;
    target.declared = assigned.declared;
    set(target.slot, assigned);
  }

  void set(int slot, const Variable& value) {
    flow_[slot] = value;
    // Top-level functions may be called at any time, so they go by all that the file declares.
    if (!outer_ && (value.declared || !at_any_call_[slot].may_be_set))
      at_any_call_[slot] = at_any_call_[slot].declared ? merge(at_any_call_[slot], value) : value;
  }

  void resolve_body(const ast::Body& body) {
    for (const auto& stmt : body) resolve(*stmt);
  }

  void resolve(Stmt& stmt) {
    if (stmt.value && stmt.kind != StmtKind::Repeat) resolve(*stmt.value);
    switch (stmt.kind) {
      case StmtKind::Update: resolve(*stmt.targets[0]); [[fallthrough]];
      case StmtKind::Assign:
      case StmtKind::Declare:
      case StmtKind::Unpack:
        for (const ast::ExprPtr& target : stmt.targets)
          if (stmt.kind != StmtKind::Update || target->kind == ExprKind::Name) assign(*target);
        break;
      case StmtKind::If: resolve_branches(stmt, true); break;
      case StmtKind::Match: resolve_match(stmt); break;
      case StmtKind::Try: resolve_try(stmt); break;
      case StmtKind::For:
      case StmtKind::While:
      case StmtKind::Repeat: resolve_loop(stmt); break;
      case StmtKind::Break:
      case StmtKind::Continue: resolve_jump(stmt); break;
      case StmtKind::Return: flow_.is_unreachable = true; break;
      case StmtKind::Define: resolve_nested_definition(stmt); break;
      case StmtKind::Import: import_variables(stmt); break;
      case StmtKind::Expression:
      case StmtKind::Barrier: break;
    }
  }

  void resolve_branches(Stmt& stmt, bool one_is_taken) {
    Flow before = flow_;
    Flow after = one_is_taken ? Flow{.is_unreachable = true} : before;
    for (const ast::Body& body : stmt.bodies) {
      flow_ = before;
      resolve_body(body);
      after.merge_with(std::move(flow_));
    }
    flow_ = after.is_unreachable ? Flow{before.variables, true} : std::move(after);
  }

  void resolve_match(Stmt& stmt) {
    bool has_default = false;
    for (const ast::ExprPtr& pattern : stmt.targets) {
      if (pattern->kind == ExprKind::Discard)
        has_default = true;
      else
        resolve(*pattern);
    }
    resolve_branches(stmt, has_default);
  }

  void resolve_try(Stmt& stmt) {
    Flow before = flow_;
    resolve_body(stmt.bodies[0]);
    Flow succeeded = flow_;
    flow_.is_unreachable = before.is_unreachable;
    flow_.merge_with(std::move(before));
    if (!stmt.targets.empty()) assign(*stmt.targets[0]);
    resolve_body(stmt.bodies[1]);
    flow_.merge_with(std::move(succeeded));
  }

  void resolve_loop(Stmt& stmt) {
    Flow skipped = stmt.kind == StmtKind::Repeat ? Flow{.is_unreachable = true} : flow_;
    Flow outer_jumps = std::exchange(jumps_, {.is_unreachable = true});
    ++loop_depth_;
    if (stmt.kind == StmtKind::For) assign(*stmt.targets[0]);
    resolve_body(stmt.bodies[0]);
    --loop_depth_;
    flow_.merge_with(std::exchange(jumps_, std::move(outer_jumps)));
    if (stmt.kind == StmtKind::Repeat) resolve(*stmt.value);
    flow_.merge_with(std::move(skipped));
  }

  void resolve_jump(const Stmt& stmt) {
    if (loop_depth_ == 0)
      errors_.add(
          stmt.location,
          fmt::format("this `{}` is not inside a loop", stmt.kind == StmtKind::Break ? "break" : "continue"),
          "leave a function with `return`");
    jumps_.merge_with(flow_);
    flow_.is_unreachable = true;
  }

  void resolve_nested_definition(Stmt& stmt) {
    if (stmt.targets.empty()) return;
    resolve_inner(*stmt.function, &function_);
    assign(*stmt.targets[0]);
    defined_.insert(stmt.function->name);
  }

  // The importer's own variables and functions come first.
  void import_variables(Stmt& stmt) {
    if (!stmt.imported) return;
    std::unordered_set<std::string_view> functions;
    for (const auto& other : function_.body)
      if (other->kind == StmtKind::Define) functions.insert(other->function->name);
    const FileScope& scope = scopes_.at(stmt.imported);
    for (size_t from = 0; from < scope.flow.variables.size(); ++from) {
      if (!scope.flow.variables[from].may_be_set || functions.contains(scope.names[from])) continue;
      int slot = add_slot(scope.names[from]);
      if (flow_[slot].is_set) continue;
      stmt.imported_variables.push_back({slot, static_cast<int>(from)});
      set(slot, {.may_be_set = true, .declared_at = stmt.location});
    }
  }

  ast::Function& function_;
  Resolver* outer_;
  const FileScopes& scopes_;
  syntax::ErrorList& errors_;
  SlotIndex index_;
  int own_slots_ = 0;  // Parameters and outputs come first, and are never captured.
  std::unordered_map<int, Variable> captured_;
  std::unordered_set<std::string> defined_;  // The nested functions so far.
  Flow flow_;
  Flow jumps_;  // At the `break`s and `continue`s of the innermost loop.
  Flow at_any_call_;
  int loop_depth_ = 0;
  bool takes_any_name_ = false;
};

}  // namespace

int SlotIndex::find(const ast::Function& function, const std::string& name) const {
  for (auto [entry, end] = slots_->equal_range(name); entry != end; ++entry) {
    size_t slot = entry->second;
    if (slot < function.slot_names.size() && function.slot_names[slot] == name) return entry->second;
  }
  return -1;
}

FileScope resolve(ast::Module& module, const ast::Module* previous, const FileScopes& scopes,
                  syntax::ErrorList& errors) {
  module.top_level.module = &module;
  return Resolver(module.top_level, nullptr, scopes, errors)
      .resolve_file(previous ? &scopes.at(previous) : nullptr);
}

}  // namespace qc::sema
