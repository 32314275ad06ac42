// Calls of methods, and calls with named arguments.
#include <algorithm>
#include <bit>

#include "compiler/sema/fields.h"
#include "runtime/interp/interpreter.h"

namespace qc::interp {
namespace {

// An instance that only the stack holds, such as `p[i]`.
bool is_passing_copy(const Value& value, const ast::Expr& source) {
  const ast::Class* own = class_of(value);
  return own && !own->columns.empty() && std::get<ObjectPtr>(value).use_count() == 1 &&
         (source.kind == ast::ExprKind::Index || source.kind == ast::ExprKind::Field);
}

bool have_same_bits(const Number& a, const Number& b) {
  return a.integer == b.integer &&
         (!is_complex(a.type) || std::bit_cast<int64_t>(a.imag) == std::bit_cast<int64_t>(b.imag));
}

}  // namespace

Value Interpreter::method_or_field(const Expr& callee) {
  if (const Value* held = peek(callee); held && held->closure()) return *held;
  const auto file_method = [&](const ast::Class* own) {
    const auto [known, is_new] = methods_.try_emplace({&callee, own});
    if (!is_new) return known->second;
    Closure found{callee.text};
    for (const ast::Function* function : program_.find_methods(*frame_.function->module, own, callee.text))
      found.overloads.push_back({function});
    return found.overloads.empty() ? Value()
                                   : known->second = std::make_shared<const Closure>(std::move(found));
  };
  Value self = value_of(*callee.operands[0]);
  at(callee);
  const Object* object = self.object();
  const ast::Class* own = object ? object->of_class : nullptr;
  if (!object || !(object->fields.contains(callee.text) || (own && own->find(callee.text) >= 0))) {
    if (Value method = callee.slot < 0                          ? file_method(own)
                       : frame_.slots[callee.slot].is_defined() ? frame_.slots[callee.slot]
                                                                : function_defined_below(callee);
        method.closure()) {
      stack_.emplace_back(std::move(self));
      return method;
    }
    if (own)
      throw Error(
          {explain_missing_method(*own, callee.text, program_.method_names(*frame_.function->module, *own))});
  }
  Operand function = read(field_in({std::move(self)}, callee));
  return force(function);
}

void Interpreter::call_with_labels(const Value& function, size_t first, int wanted, const Expr& call) {
  const Closure& closure = *function.closure();
  if (closure.overloads.empty() || closure.overloads[0].function->location.file->is_library)
    throw Error({explain_library_labels(closure.name)});
  const Labels labels = labels_of(call);
  for (size_t i = first; i < stack_.size(); ++i) force(stack_[i]);
  const Closure::Overload* chosen = choose(closure, first, labels);
  const Closure::Overload& overload =
      chosen ? *chosen : first_with_labels(closure.overloads, stack_.size() - first, labels);
  std::vector<Value> arguments;
  for (size_t i = first; i < stack_.size(); ++i) arguments.push_back(std::move(stack_[i].value));
  stack_.resize(first);
  for (Value& argument : in_order(*overload.function, labels, std::move(arguments)))
    stack_.emplace_back(std::move(argument));
  invoke(function, overload, first, wanted, call.location);
}

void Interpreter::call_written(const Expr& call, const Meaning& meaning, const Value& function, size_t first,
                               int wanted) {
  const Closure& closure = *function.closure();
  const size_t count = stack_.size() - first;
  if (call.operands[0]->kind == ast::ExprKind::Name && !has_labels(call) &&
      are_class_methods(closure.overloads, &Closure::Overload::function)) {
    const auto suits_self = [&](const Closure::Overload& overload) {
      return count > 0 && stack_[first].value.object() &&
             suits(stack_[first].value, overload.function->parameters[0].type, scalar_);
    };
    const Meaning& library = library_meaning(closure.name);
    if (library.value.closure() && std::ranges::none_of(closure.overloads, suits_self))
      return call_named(library, library.value, first, wanted, call.location);
  }
  // `p[i].move()` moves a copy.
  std::vector<std::pair<ObjectPtr, std::vector<Number>>> copies;
  for (size_t i = 0; i < count; ++i) {
    const Value& argument = stack_[first + i].value;
    const size_t operand = call.operands.size() - count + i;
    if (is_passing_copy(argument, operand > 0 ? *call.operands[operand] : *call.operands[0]->operands[0]))
      copies.emplace_back(std::get<ObjectPtr>(argument), numbers_of(*argument.object()));
  }
  has_labels(call) ? call_with_labels(function, first, wanted, call)
                   : call_named(meaning, function, first, wanted, call.location);
  for (const auto& [copy, before] : copies) {
    const bool is_returned = stack_.size() > first && class_of(stack_[first].value) == copy->of_class;
    if (is_returned || copy.use_count() > 1 || std::ranges::equal(before, numbers_of(*copy), have_same_bits))
      continue;
    Diagnostic warning = explain_changed_copy(closure.name);
    context_.warn(std::move(warning.message), std::move(warning.fix));
  }
}

}  // namespace qc::interp
