#include "compiler/codegen/c/source.h"

#include <fmt/core.h>

#include <cctype>

#include "compiler/codegen/c/prelude.h"
#include "compiler/codegen/c/recipe.h"

namespace qc::codegen {
namespace {

using Role = gpu::Argument::Role;

class FilePrinter {
 public:
  explicit FilePrinter(Dialect dialect) : dialect_(dialect), is_cuda_(dialect == Dialect::Cuda) {}

  // Returns the name of the kernel function.
  std::string add(const gpu::LaunchPlan& plan) {
    std::string entry = names_.take_for_kernel(plan.kernel.name);
    Symbols symbols(plan, names_);
    std::string parameters;
    std::string previous;
    for (const gpu::Argument& argument : plan.arguments) {
      std::string next = declaration(plan, argument, symbols, entry);
      // The extents of one array share a line.
      const bool continues = previous.size() == next.size() &&
                             previous.starts_with(next.substr(0, next.size() - 1)) &&
                             std::isdigit(next.back()) && argument.role == Role::Param;
      parameters += (parameters.empty() ? "\n    " : continues ? ", " : ",\n    ") + next;
      previous = std::move(next);
    }
    text_ += "\n" + print_recipe(plan, symbols, dialect_) + heading(plan.threads);
    text_ +=
        fmt::format("{}({}) {{\n{}}}\n", entry, parameters, print_body(plan, std::move(symbols), dialect_));
    return entry;
  }

  std::string finish() const {
    const std::string head =
        is_cuda_ ? "// CUDA C, written by qc.\n"
                 : "// OpenCL C 1.2, written by qc. Build it with -cl-fp32-correctly-rounded-divide-sqrt.\n";
    const std::string helpers = prelude_for(text_, dialect_);
    return head + (helpers.empty() ? "" : "\n") + helpers + text_;
  }

 private:
  std::string heading(int threads) const {
    return is_cuda_ ? fmt::format("extern \"C\" __global__ void __launch_bounds__({})\n", threads)
                    : fmt::format("__attribute__((reqd_work_group_size({}, 1, 1)))\n__kernel void ", threads);
  }

  std::string declaration(const gpu::LaunchPlan& plan, const gpu::Argument& argument, Symbols& symbols,
                          const std::string& entry) {
    if (argument.role == Role::Param) {
      const Type type = ir::register_type(plan.kernel.params[argument.index].type);
      return fmt::format("const {} {}", element_name(type), symbols.params[argument.index]);
    }
    const ir::Buffer& buffer = plan.kernel.buffers[argument.index];
    const std::string& name = symbols.buffers[argument.index];
    if (argument.role == Role::Copy) {
      const std::string type = symbols.names.take(entry + "_" + name);
      names_.take(type);
      text_ += fmt::format("\ntypedef struct {{ {} at[{}]; }} {};\n", element_name(buffer.type),
                           gpu::copy_bytes(buffer) / byte_size(buffer.type), type);
      return fmt::format("const {} {}", type, name);
    }
    // Across a barrier other threads write the array, which a promise of no aliases would deny.
    const bool is_exclusive =
        !buffer.written || !ir::contains(plan.kernel.body, ir::Op::Barrier) || !buffer.read;
    const Keywords& words = keywords(dialect_);
    return fmt::format("{}{}{}*{}{} {}", words.global, buffer.written ? "" : "const ",
                       element_name(buffer.type), is_exclusive ? " " : "", is_exclusive ? words.no_alias : "",
                       name);
  }

  Dialect dialect_;
  bool is_cuda_;
  Names names_;
  std::string text_;
};

}  // namespace

CSource print_c(std::span<const gpu::LaunchPlan> plans, Dialect dialect) {
  FilePrinter printer(dialect);
  CSource source;
  for (const gpu::LaunchPlan& plan : plans) source.entries.push_back(printer.add(plan));
  source.text = printer.finish();
  return source;
}

}  // namespace qc::codegen
