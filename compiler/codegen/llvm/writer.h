#pragma once

#include <fmt/core.h>

#include <set>

#include "compiler/codegen/llvm/llvm.h"

namespace qc::codegen::llvm {

// An LLVM value: its type and its name or constant.
struct Operand {
  std::string type;
  std::string name;

  std::string typed() const { return type + " " + name; }
};

std::string type_text(Type type, int lanes = 1);
// As intrinsics spell it: "v8f32".
std::string type_suffix(Type type, int lanes);
Operand operand(ir::Value value);
Operand splat(ir::Value constant, int lanes);
// <i32 first, i32 first+1, ...>
Operand ramp(int lanes, int first = 0);

// Collects the text of one function, and the declarations that it needs.
class Writer {
 public:
  Writer(const ir::Kernel& kernel, VectorLibrary library) : kernel(kernel), library(library) {}

  template <class... Args>
  void line(fmt::format_string<Args...> format, Args&&... args) {
    body += "  " + fmt::format(format, std::forward<Args>(args)...) + "\n";
  }
  // A new temporary.
  Operand let(std::string type, const std::string& expression);
  std::string call(const std::string& type, const std::string& function,
                   const std::vector<Operand>& arguments);
  std::string new_label(std::string_view role) { return fmt::format("{}{}", role, next_++); }
  void place(const std::string& label) { body += label + ":\n"; }

  const ir::Kernel& kernel;
  const VectorLibrary library;
  std::string body;
  std::set<std::string> declarations;

 private:
  int next_ = 0;
};

// These give the right side of the instruction's assignment, if it has one, after writing what that needs.
std::string pure_expression(Writer& out, const ir::Inst& inst);
std::string access_expression(Writer& out, const ir::Inst& inst);

}  // namespace qc::codegen::llvm
