#include "compiler/codegen/c/recipe.h"

#include <fmt/core.h>

#include <filesystem>

namespace qc::codegen {
namespace {

using Role = gpu::Argument::Role;

std::string size_text(const ir::Size& size, const Symbols& symbols) {
  if (size.is_constant()) return std::to_string(size.factor);
  const std::string& param = symbols.params[size.param];
  return size.factor == 1 ? param : fmt::format("{} * {}", size.factor, param);
}

std::string array_type(const ir::Buffer& buffer, const Symbols& symbols) {
  std::string text(element_name(buffer.type));
  for (const ir::Size& extent : buffer.extents) text += fmt::format("[{}]", size_text(extent, symbols));
  return text;
}

std::string groups_text(const gpu::LaunchPlan& plan, const Symbols& symbols) {
  std::string tiles;
  for (const gpu::LaunchPlan::Axis& axis : plan.axes) {
    std::string extent;
    for (const ir::Size& size : axis.extents)
      extent += (extent.empty() ? "" : " * ") + size_text(size, symbols);
    if (extent.empty()) continue;
    tiles += (tiles.empty() ? "" : " * ") +
             (axis.tile == 1 ? extent : fmt::format("ceil({} / {}.0)", extent, axis.tile));
  }
  if (tiles.empty() || plan.max_groups == 1) return "1";
  return plan.max_groups ? fmt::format("min({}, {})", *plan.max_groups, tiles) : tiles;
}

std::string partials_text(const gpu::LaunchPlan& plan, const gpu::Argument& argument) {
  std::string text =
      fmt::format("{}[groups][{}], written", element_name(plan.kernel.buffers[argument.index].type),
                  argument.outputs.size());
  for (size_t i = 0; i < argument.outputs.size(); ++i) {
    const ir::Output& output = plan.kernel.outputs[argument.outputs[i]];
    text += fmt::format("\n//       the output `{}` is column {} combined by {}", comment_text(output.name),
                        i, ir::op_name(output.combine));
  }
  return text;
}

// Which extents a parameter gives, if any.
std::string param_text(const gpu::LaunchPlan& plan, int param, const Symbols& symbols) {
  const ir::Kernel& kernel = plan.kernel;
  std::string text(element_name(ir::register_type(kernel.params[param].type)));
  const auto mention = [&](const std::vector<ir::Size>& extents, const std::string& owner) {
    for (size_t d = 0; d < extents.size(); ++d) {
      if (extents[d] == ir::Size{1, param}) text += fmt::format(", extent {} of {}", d, owner);
    }
  };
  mention(kernel.grid, "the grid");
  for (size_t i = 0; i < kernel.buffers.size(); ++i) mention(kernel.buffers[i].extents, symbols.buffers[i]);
  return text;
}

std::string argument_text(const gpu::LaunchPlan& plan, const gpu::Argument& argument,
                          const Symbols& symbols) {
  if (argument.role == Role::Param) return param_text(plan, argument.index, symbols);
  const ir::Buffer& buffer = plan.kernel.buffers[argument.index];
  const std::string type = array_type(buffer, symbols);
  switch (argument.role) {
    case Role::Partials: return partials_text(plan, argument);
    case Role::Copy: return fmt::format("{}, passed by value in {} bytes", type, gpu::copy_bytes(buffer));
    case Role::Scratch: return type + ", working space";
    case Role::Counters: return type + ", zeros; afterwards word 1 counts errors and word 2 printed lines";
    case Role::Faults: return type + ", a row for each error: rank, site, values; the least rank counts";
    case Role::Prints: return type + ", a row for each printed line: rank, site, values";
    default: return type + (!buffer.written ? ", read" : buffer.read ? ", read and written" : ", written");
  }
}

std::string place_text(Location location) {
  const std::string file = std::filesystem::path(location.file->path).filename();
  return fmt::format("{}:{}", comment_text(file), location.line);
}

}  // namespace

std::string print_recipe(const gpu::LaunchPlan& plan, const Symbols& symbols, Dialect dialect) {
  const ir::Kernel& kernel = plan.kernel;
  std::string text = fmt::format("// Kernel `{}`{}\n", comment_text(kernel.name),
                                 kernel.location ? ", from " + place_text(kernel.location) : "");
  for (const std::string& note : plan.notes) text += fmt::format("//   - {}\n", comment_text(note));
  text += "// Parameters (arrays are row-major and must not overlap):\n";
  for (size_t i = 0; i < plan.arguments.size(); ++i) {
    const gpu::Argument& argument = plan.arguments[i];
    text += fmt::format("//   {} {}: {}\n", i,
                        (argument.role == Role::Param ? symbols.params : symbols.buffers)[argument.index],
                        argument_text(plan, argument, symbols));
  }
  for (const int param : plan.aligned_params)
    text += fmt::format("//   {} is a multiple of 4\n", symbols.params[param]);
  text += fmt::format("// Launch, with groups = {}:\n", groups_text(plan, symbols));
  return text +
         (dialect == Dialect::Cuda
              ? fmt::format("//   <<<groups, {}>>>\n", plan.threads)
              : fmt::format("//   one dimension, local size {0}, global size groups * {0}\n", plan.threads));
}

}  // namespace qc::codegen
