#include "compiler/codegen/c/source.h"

#include <fmt/core.h>

#include "compiler/codegen/c/recipe.h"
#include "compiler/transform/watch.h"

namespace qc::codegen {
namespace {

using Role = gpu::Argument::Role;

bool needs_a_warp(const ir::Inst& inst) {
  return inst.op == ir::Op::Shuffle || inst.op == ir::Op::Tally ||
         (inst.op == ir::Op::Barrier && !inst.operands.empty());
}

class FilePrinter {
 public:
  explicit FilePrinter(Dialect dialect) : dialect_(dialect), is_cuda_(dialect == Dialect::Cuda) {}

  // Returns the name of the kernel function.
  std::string add(const gpu::LaunchPlan& plan) {
    std::string entry = names_.take_for_kernel(plan.kernel.name);
    Symbols symbols(plan, names_);
    std::string parameters;
    for (const gpu::Argument& argument : plan.arguments) {
      parameters += (parameters.empty() ? "\n    " : ",\n    ") + declaration(plan, argument, symbols, entry);
    }
    text_ += "\n" + print_recipe(plan, symbols, dialect_) + heading(plan.threads);
    text_ +=
        fmt::format("{}({}) {{\n{}}}\n", entry, parameters, print_body(plan, std::move(symbols), dialect_));
    if (ir::contains(plan.kernel.body, ir::Op::CompareSwap) ||
        (is_cuda_ && ir::contains(plan.kernel.body, ir::Op::Update))) {
      helpers_.insert(is_cuda_ ? "atomics.cuh" : "atomics.cl");
    }
    if (!is_cuda_ && ir::contains(plan.kernel.body, transform::is_fresh_read)) helpers_.insert("peek.cl");
    if (ir::contains(plan.kernel.body, needs_a_warp)) helpers_.insert(is_cuda_ ? "warps.cuh" : "warps.cl");
    if (!plan.constant_divisions.empty()) helpers_.insert("division.cl");
    return entry;
  }

  std::string finish() const {
    std::string head =
        is_cuda_
            ? "// CUDA C, written by qc.\n\n"
            : "// OpenCL C 1.2, written by qc. Build it with -cl-fp32-correctly-rounded-divide-sqrt.\n\n";
    head += prelude(is_cuda_ ? "base.cuh" : "base.cl");
    for (const std::string_view file : helpers_) head += fmt::format("\n{}", prelude(file));
    return head + text_;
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
  std::set<std::string_view> helpers_{"integers.cl"};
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
