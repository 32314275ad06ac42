#pragma once

#include <fmt/core.h>

#include <functional>
#include <set>

#include "compiler/codegen/llvm/llvm.h"
#include "compiler/schedule/cpu/narrow.h"

namespace qc::codegen::llvm {

constexpr const char* function_attributes = R"(nounwind "min-legal-vector-width"="512")";

// Without this mark, LLVM may make a branch of a select, and two of a branch on `a and b`.
constexpr const char* unpredictable = ", !unpredictable !{}";

// An LLVM value: its type and its name or constant.
struct Operand {
  std::string type;
  std::string name;

  std::string typed() const { return type + " " + name; }
};

std::string type_text(Type type, int lanes = 1);
// As intrinsics spell it: "v8f32".
std::string type_suffix(Type type, int lanes);
Operand splat(ir::Value constant, int lanes);
// <i32 first, i32 first+1, ...>
Operand ramp(int lanes, int first = 0);

// Collects the text of one function, and the declarations that it needs.
class Writer {
 public:
  Writer(const schedule::cpu::ThreadPlan& plan, VectorLibrary library);

  // The value in the type that holds it, which may be narrower than its own.
  Operand held(ir::Value value) const;
  // The value as an integer of another width, or as it is if it has that type.
  Operand as(ir::Value value, Type type);
  Operand operand(ir::Value value) { return as(value, value.type); }
  // An expression of type `from`, brought to the width of `to`.
  std::string resized(const std::string& expression, Type from, Type to, int lanes);

  template <class... Args>
  void line(fmt::format_string<Args...> format, Args&&... args) {
    body += "  " + fmt::format(format, std::forward<Args>(args)...) + "\n";
  }
  // A new temporary.
  Operand let(std::string type, const std::string& expression);
  std::string call(const std::string& type, const std::string& function,
                   const std::vector<Operand>& arguments);
  // A call of a function that is written once, by `write`. That gets the parameters and returns the result.
  using Routine = std::function<Operand(const std::vector<Operand>&)>;
  std::string call_shared(const std::string& type, const std::string& function,
                          const std::vector<Operand>& arguments, const Routine& write,
                          std::string_view convention = {});
  std::string new_label(std::string_view role) { return fmt::format("{}{}", role, next_++); }
  void place(const std::string& new_label);

  const ir::Kernel& kernel;
  const bool is_optimised;
  const bool keeps_selects;
  const bool has_avx512;
  const schedule::cpu::LaneTypes types;
  const VectorLibrary library;
  std::string body;
  std::string label;  // Of the block that is being written.
  std::set<std::string> declarations;

 private:
  int next_ = 0;
  std::set<std::string> shared_functions_;
};

// These give the right side of the instruction's assignment, if it has one, after writing what that needs.
std::string pure_expression(Writer& out, const ir::Inst& inst);
std::string access_expression(Writer& out, const ir::Inst& inst);

}  // namespace qc::codegen::llvm
