#include <algorithm>

#include "compiler/sema/checker.h"
#include "compiler/sema/fields.h"
#include "compiler/sema/foreign_names.h"
#include "compiler/sema/generics.h"
#include "compiler/sema/labels.h"

namespace qc::sema {
namespace {

using ast::Expr;
using ast::ExprKind;

constexpr std::string_view array_makers[] = {"zeros",    "ones", "uninit", "eye",
                                             "linspace", "vec",  "mat",    "cube"};

std::string name_or_this(const Expr& expr) {
  return expr.kind == ExprKind::Name ? "`" + expr.text + "`" : "this";
}

// The first argument that can never suit its parameter, counted from 1; 0 if there is none.
size_t first_misfit(const ast::Function& function, const std::vector<Known>& operands) {
  for (size_t i = 1; i < operands.size() && !function.parameters[i - 1].takes_rest; ++i)
    if (clash(operands[i].kind, Known::of(function.parameters[i - 1].type).kind)) return i;
  return 0;
}

}  // namespace

Known Checker::check(const Expr& expr, size_t wanted) {
  std::vector<Known> operands;
  operands.reserve(expr.operands.size());
  for (const ast::ExprPtr& operand : expr.operands) {
    const bool is_callee = expr.kind == ExprKind::Call && operands.empty();
    operands.push_back(is_callee && operand->kind == ExprKind::Field  ? check_method(*operand)
                       : is_callee && operand->kind == ExprKind::Name ? check_name(*operand, true)
                                                                      : check(*operand));
  }
  switch (expr.kind) {
    case ExprKind::Number: return {Kind::Number};
    case ExprKind::String: return {Kind::String};
    case ExprKind::Cell: return {Kind::Cell};
    case ExprKind::Name: return check_name(expr, false);
    case ExprKind::Call: return check_call(expr, operands, wanted);
    case ExprKind::Unary:
    case ExprKind::Binary: return check_operator(expr, operands);
    case ExprKind::Range:
    case ExprKind::Vector: return {Kind::Array};
    case ExprKind::Lambda: check_function(*expr.function); return {Kind::Function, {expr.function.get()}};
    case ExprKind::Index:
      if (!operands[0].overloads.empty() && !operands[0].overloads[0]->location.file->is_library)
        report(expr.location,
               fmt::format("{} is a function, and cannot be indexed", name_or_this(*expr.operands[0])),
               operands[0].overloads[0]->generics.empty() ? "call it with round brackets"
                                                          : generic_brackets_fix);
      // Not an Instance, since it may be a slice.
      return {Kind::Any, {}, operands[0].kind == Kind::Instances ? operands[0].of_class : nullptr};
    case ExprKind::Field: return check_field(expr, operands[0], nullptr);
    case ExprKind::Make:
      if (expr.made_rank == 0 || !ast::lies_in_columns(*expr.made)) return {};
      return {Kind::Instances, {}, expr.made->of_class};
    default: return {};
  }
}

Known Checker::check_name(const Expr& name, bool is_called) {
  if (is_kernel_output(name)) {
    report(name.location,
           fmt::format("the output `{}` is a reduction, and cannot be read in the kernel", name.text),
           fmt::format("update it, as in `{} += x`, and keep running values in a local variable", name.text));
    return {};
  }
  if (is_variable(name)) return scope_->slots[name.slot].known;
  auto overloads = program_.find_function(*scope_->function->module, name.text);
  bool is_users = !overloads.empty() && !overloads[0]->location.file->is_library;
  if (!is_users && builtins_.contains(name.text)) return {};
  if (are_class_methods(overloads) &&
      (builtins_.contains(name.text) || !program_.find_library_function(name.text).empty()))
    return {};
  if (overloads.empty()) report_unknown(name, is_called);
  return {overloads.empty() ? Kind::Any : Kind::Function, {overloads.begin(), overloads.end()}};
}

void Checker::report_unknown(const Expr& name, bool is_called) {
  if (name.slot >= 0) return report(name.location, fmt::format("`{}` has no value yet", name.text));
  // Quasar's libraries have more functions than qc knows by name.
  const bool may_be_quasars = is_called && program_.is_quasar();
  const bool is_warning = may_be_quasars || explain_left_out(name.location, name.text);
  if (!has_room(is_warning || scope_->in_try)) return;
  std::vector<std::string> known;
  for (const Scope* scope = scope_; scope; scope = scope->outer)
    std::ranges::move(scope->function->slot_names.items(), std::back_inserter(known));
  std::vector<std::string> functions = program_.function_names(*scope_->function->module);
  for (const auto& [builtin, arity] : builtins_) functions.push_back(builtin);
  Diagnostic fault =
      explain_unknown_name(name.location, name.text, std::move(known), functions, may_be_quasars);
  fault.is_warning = is_warning;
  report(name.location, std::move(fault));
}

Known Checker::check_field(const Expr& field, const Known& owner, const ast::Stmt* store) {
  if (!owner.of_class || owner.of_class->kind == ast::Class::Kind::Dynamic) return {};
  const ast::Class& own = *owner.of_class;
  const int index = own.find(field.text);
  if (index < 0) {
    report(field.location, explain_missing_field(own, field.text));
    return {};
  }
  const ast::TypeSpec& type = own.fields[index].type;
  if (store && ast::is_constant(&own) && (store->kind != ast::StmtKind::Update || is_held_by_value(type)))
    report(field.location, explain_constant_field(own, field.text));
  return owner.kind == Kind::Instance ? Known::of(type) : Known{};
}

Known Checker::check_method(const Expr& callee) {
  const ast::Class* own = check(*callee.operands[0]).of_class;
  const ast::Module& module = *scope_->function->module;
  if (own && callee.slot < 0 && own->kind != ast::Class::Kind::Dynamic && own->find(callee.text) < 0 &&
      program_.find_methods(module, own, callee.text).empty())
    report(callee.location, explain_missing_method(*own, callee.text, program_.method_names(module, *own)));
  return {};
}

Known Checker::check_operator(const Expr& expr, const std::vector<Known>& operands) {
  Kind left = operands.front().kind, right = operands.back().kind;
  if (expr.fn == Fn::Eq || expr.fn == Fn::Ne) return {};
  if (expr.fn == Fn::Add && (left == Kind::String || right == Kind::String)) {
    if (clash(left, right))
      report(expr.location, fmt::format("`+` cannot join {} and {}", describe(left), describe(right)),
             "turn a number into text with `num2str(x)` or `sprintf`");
    return {Kind::String};
  }
  for (Kind kind : {left, right})
    if (clash(kind, Kind::Number)) {
      report(expr.location, fmt::format("this operator needs numbers or arrays, not {}", describe(kind)));
      break;
    }
  return {};
}

Known Checker::check_call(const Expr& call, const std::vector<Known>& operands, size_t wanted) {
  const Expr& callee = *call.operands[0];
  if (Kind kind = operands[0].kind; clash(kind, Kind::Function)) {
    bool has_items = kind == Kind::Array || kind == Kind::Cell || kind == Kind::String;
    report(call.location, fmt::format("{} is {}, not a function", name_or_this(callee), describe(kind)),
           has_items ? square_brackets_fix(callee.kind == ExprKind::Name ? callee.text : "",
                                           kind == Kind::Array ? std::nullopt : std::optional(1))
                     : "");
  } else if (!operands[0].overloads.empty()) {
    check_arguments(call, operands, wanted);
    if (operands[0].overloads.size() == 1 && operands[0].overloads[0]->constructs)
      return {Kind::Instance, {}, operands[0].overloads[0]->constructs};
  } else if (auto builtin = builtins_.find(callee.text);
             builtin != builtins_.end() && callee.kind == ExprKind::Name && !is_variable(callee)) {
    size_t count = operands.size() - 1;
    auto overloads = program_.find_library_function(callee.text);
    if (overloads.empty() && !builtin->second.allows(count))
      report(call.location, fmt::format("`{}` takes {}, not {}", callee.text, builtin->second.text(), count));
    else if (callee.text == "parallel_do" || callee.text == "serial_do")
      check_launch(call, operands.back());
    if (std::ranges::count(array_makers, callee.text)) return {Kind::Array};
  }
  return {};
}

void Checker::check_arguments(const Expr& call, const std::vector<Known>& operands, size_t wanted) {
  const std::vector<const ast::Function*>& overloads = operands[0].overloads;
  size_t count = operands.size() - 1;
  if (has_labels(call)) {
    if (overloads.size() > 1 || overloads[0]->location.file->is_library) return;
    if (const auto fault = label_fault(*overloads[0], count, labels_of(call))) report(call.location, *fault);
    return;
  }
  std::vector<const ast::Function*> suitable;
  std::vector<Note> forms;
  for (const ast::Function* function : overloads) {
    if (Arity::of(*function).allows(count) && !first_misfit(*function, operands))
      suitable.push_back(function);
    forms.push_back({function->location.file->is_library ? Location{} : function->location,
                     "there is " + signature(*function)});
  }
  const ast::Function& function = *(suitable.empty() ? overloads : suitable).front();
  // One result may be a vector, which has items to take.
  size_t results = function.name.empty() || function.constructs || function.outputs.size() == 1
                       ? wanted
                       : function.outputs.size();
  if (function.kind == ast::FunctionKind::Kernel) {
    report(call.location, "a kernel cannot be called",
           "launch it with parallel_do(dims, arguments..., kernel)");
  } else if (suitable.size() == 1 && results < wanted) {
    report(call.location, fmt::format("`{}` gives {} results, not {}", signature(function), results, wanted));
  } else if (!suitable.empty()) {
    return;
  } else if (overloads.size() > 1) {
    report(call.location, fmt::format("no form of `{}` takes these arguments", function.name), {},
           std::move(forms));
  } else if (!Arity::of(function).allows(count)) {
    report(call.location,
           fmt::format("`{}` takes {}, not {}", signature(function), Arity::of(function).text(), count));
  } else {
    size_t misfit = first_misfit(function, operands);
    const ast::Parameter& parameter = function.parameters[misfit - 1];
    report(call.operands[misfit]->location,
           fmt::format("the argument `{}` of `{}` is {}, not {}", parameter.name, signature(function),
                       describe(operands[misfit].kind), parameter.type.text));
  }
}

void Checker::check_launch(const Expr& call, const Known& kernel) {
  if (clash(kernel.kind, Kind::Function))
    return report(call.operands.back()->location,
                  fmt::format("the last argument of `{}` is the kernel, not {}", call.operands[0]->text,
                              describe(kernel.kind)));
  if (kernel.overloads.size() != 1) return;
  const ast::Function& function = *kernel.overloads[0];
  Arity arity{0, 0};
  for (const ast::Parameter& parameter : function.parameters) {
    if (is_launch_parameter(parameter.name)) continue;
    ++arity.most;
    if (!parameter.default_value) arity.least = arity.most;
  }
  if (size_t count = call.operands.size() - 3; !arity.allows(count))
    report(call.location,
           fmt::format("the kernel `{}` takes {} from the launch, not {}", signature(function), arity.text(),
                       count),
           "pass the grid's size, then each parameter but `pos` and the block's, then the kernel");
}

}  // namespace qc::sema
