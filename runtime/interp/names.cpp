// What names mean, and how functions become values.
#include <algorithm>

#include "compiler/lower/arithmetic.h"
#include "compiler/sema/foreign_names.h"
#include "runtime/interp/interpreter.h"
#include "runtime/interp/known_names.h"
#include "runtime/interp/launch_functions.h"

namespace qc::interp {
namespace {

void add_builtin_meanings(Meaning& meaning, const std::string& name) {
  // The host has the other primitives as built-ins.
  const std::span rows = primitives_named(name);
  if (!rows.empty() && (rows[0].as<Fn>() || rows[0].as<Reduction>())) meaning.primitives = rows;
  meaning.builtin = find_builtin(name);
  for (const Builtin& builtin : launch_functions()) {
    if (builtin.name == name) meaning.builtin = &builtin;
  }
}

// The program's own functions hide the built-in ones; the library's stand beside them.
Meaning function_meaning(const std::string& name, std::span<const ast::Function* const> overloads) {
  Meaning result;
  Closure closure{name};
  for (const ast::Function* function : overloads) closure.overloads.push_back({function});
  if (overloads.empty() || overloads.back()->location.file->is_library) add_builtin_meanings(result, name);
  if (!overloads.empty() || result.builtin || !result.primitives.empty())
    result.value = std::make_shared<const Closure>(std::move(closure));
  return result;
}

// A nested function's definition in `body`, outside other functions.
const ast::Stmt* find_definition(const ast::Body& body, const std::string& name) {
  for (const auto& statement : body) {
    if (statement->kind == ast::StmtKind::Define && statement->function->name == name) {
      return statement.get();
    }
  }
  return nullptr;
}

}  // namespace

const Meaning& Interpreter::meaning(const ast::Module& module, const std::string& name) {
  std::unordered_map<std::string, Meaning>& known = meanings_[&module];
  if (const auto found = known.find(name); found != known.end()) return found->second;

  Meaning result = function_meaning(name, program_.find_function(module, name));
  if (!result.value.is_defined()) {
    if (const std::optional<Number> constant = lower::named_constant(name, scalar_)) {
      result.value = *constant;
    } else if (ast::names_null(name)) {
      result.value = null_instance();
    }
  }
  return known.emplace(name, std::move(result)).first->second;
}

const Meaning& Interpreter::builtin_meaning(const std::string& name) {
  const auto [entry, is_new] = builtin_meanings_.try_emplace(name);
  if (is_new) add_builtin_meanings(entry->second, name);
  return entry->second;
}

// As if the program had no function of this name.
const Meaning& Interpreter::library_meaning(const std::string& name) {
  const auto [entry, is_new] = meanings_[nullptr].try_emplace(name);
  if (is_new) entry->second = function_meaning(name, program_.find_library_function(name));
  return entry->second;
}

Value Interpreter::lookup(const Expr& name) {
  if (const Value* held = variable(name)) return *held;
  if (name.slot >= 0) {
    if (Value function = function_defined_below(name); function.is_defined()) return function;
  }
  const Value& value = meaning(*frame_.function->module, name.text).value;
  if (!value.is_defined()) fail_unknown(name);
  return value;
}

// A nested function that is called above its definition, here or from another nested one, captures now.
Value Interpreter::function_defined_below(const Expr& name) {
  const ast::Function* owner = frame_.function;
  for (size_t depth = calls_.size(); owner && depth-- > 0;) {
    if (calls_[depth].function != owner) continue;
    if (const ast::Stmt* definition = find_definition(owner->body, name.text)) {
      const Value& defined = calls_[depth].slots[definition->targets[0]->slot];
      return defined.closure() ? defined : close_over(*definition->function, calls_[depth].slots);
    }
    owner = owner->enclosing;
  }
  return {};
}

Value close_over(const ast::Function& function, const Value* slots, const Value& earlier) {
  Closure closure{function.name, {{&function}}};
  closure.overloads[0].captures.reserve(function.captures.size());
  for (const ast::Capture& capture : function.captures) {
    closure.overloads[0].captures.push_back(slots[capture.outer_slot]);
  }
  if (earlier.closure() && earlier.closure()->name == function.name) {
    for (const Closure::Overload& overload : earlier.closure()->overloads) {
      if (overload.function != &function && overload.function->enclosing == function.enclosing) {
        closure.overloads.push_back(overload);
      }
    }
  }
  return std::make_shared<const Closure>(std::move(closure));
}

void Interpreter::fail_unknown(const Expr& name) {
  const ast::Module& module = *frame_.function->module;
  std::vector<std::string> known = module.top_level.slot_names.items();
  for (const ast::Function* function = frame_.function; function; function = function->enclosing) {
    const std::vector<std::string> own = function->slot_names.items();
    known.insert(known.begin(), own.begin(), own.end());
  }
  std::vector<std::string> functions = program_.function_names(module);
  for (const auto& [builtin, arity] : builtin_arities()) functions.push_back(builtin);
  Diagnostic error =
      explain_unknown_name(name.location, name.text, std::move(known), functions, program_.is_quasar());
  // At a prompt, every name in a function is a variable that a later entry may set.
  if (name.slot >= 0) error.message = fmt::format("`{}` has no value yet", name.text);
  const bool is_captured = std::ranges::count(frame_.function->captures, name.slot, &ast::Capture::slot) > 0;
  if (is_captured && frame_.function->enclosing && error.fix.empty())
    error.fix =
        "a lambda or nested function captures variables when it is defined; only a `function` can call "
        "itself";
  throw Error({std::move(error)});
}

}  // namespace qc::interp
