// The walk behind check(). Private to this folder.
#pragma once

#include <set>

#include "compiler/sema/check.h"

namespace qc::sema {

using Kind = ast::TypeSpec::Kind;

// What holds for every value that a variable or an expression may have.
struct Known {
  Kind kind = Kind::Any;
  std::vector<const ast::Function*> overloads;  // Of a function, if they are all known.
  const ast::Class* of_class = nullptr;         // Of an instance, or of the elements of an array of them.

  static Known of(const ast::TypeSpec& type) {
    if (!type.named.empty()) return {};
    return {type.kind, {}, type.kind == Kind::Cell ? nullptr : type.of_class};
  }
};

std::string_view describe(Kind kind);  // "an array"

// Whether a value of one kind can never be converted to the other.
bool clash(Kind a, Kind b);

class Checker {
 public:
  Checker(Program& program, const BuiltinNames& builtins) : program_(program), builtins_(builtins) {}

  std::vector<Diagnostic> run(const ast::Module& module);

 private:
  struct Slot {
    int assignments = 0;      // Overloads count as one.
    bool may_be_set = false;  // At this point of the walk.
    Known known;
    const ast::Stmt* reduction = nullptr;  // The first update of a kernel's output.
  };
  struct Scope {
    const ast::Function* function;
    Scope* outer;
    std::vector<Slot> slots;
    bool in_try = false;
  };

  // check.cpp
  void check_module(const ast::Module& module);
  void check_function(const ast::Function& function);
  void survey(const ast::Body& body);
  void mark_set(const ast::Body& body);
  void check(const ast::Body& body);
  void check(const ast::Stmt& stmt);
  void check_store(const ast::Stmt& stmt, const ast::Expr& target);
  void check_reduction(const ast::Stmt& stmt, const ast::Expr& output);
  bool is_kernel_output(const ast::Expr& name) const;
  void report(Location location, std::string message, std::string fix = {}, std::vector<Note> notes = {}) {
    report(location, {location, std::move(message), std::move(fix), std::move(notes)});
  }
  void report(Location location, Diagnostic fault);
  bool has_room(bool for_warning) const;

  // check_expressions.cpp. `wanted` is how many results the context takes.
  Known check(const ast::Expr& expr, size_t wanted = 1);
  Known check_name(const ast::Expr& name, bool is_called);
  Known check_field(const ast::Expr& field, const Known& owner, const ast::Stmt* store);
  Known check_method(const ast::Expr& callee);
  Known check_operator(const ast::Expr& expr, const std::vector<Known>& operands);
  Known check_call(const ast::Expr& call, const std::vector<Known>& operands, size_t wanted);
  void check_arguments(const ast::Expr& call, const std::vector<Known>& operands, size_t wanted);
  void check_launch(const ast::Expr& call, const Known& kernel);
  void report_unknown(const ast::Expr& name, bool is_called);
  bool is_variable(const ast::Expr& name) const {
    return name.slot >= 0 && scope_->slots[name.slot].may_be_set;
  }

  Program& program_;
  const BuiltinNames& builtins_;
  Scope* scope_ = nullptr;
  std::set<const ast::Module*> checked_;
  std::vector<Diagnostic> found_;
};

}  // namespace qc::sema
