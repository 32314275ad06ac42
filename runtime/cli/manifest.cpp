// docs/c-api.md describes the format.
#include <algorithm>
#include <nlohmann/json.hpp>

#include "compiler/codegen/c/spelling.h"
#include "runtime/cli/export.h"

namespace qc::cli {
namespace {

using Json = nlohmann::ordered_json;
using Role = gpu::Argument::Role;

std::string type_text(Type type) {
  const char* kind = is_float(type)      ? "float"
                     : is_complex(type)  ? "complex"
                     : is_unsigned(type) ? "uint"
                                         : "int";
  return kind + std::to_string(8 * byte_size(type));
}

std::string_view role_text(Role role) {
  switch (role) {
    case Role::Param: return "parameter";
    case Role::Array: return "array";
    case Role::Copy: return "array_by_value";
    case Role::Partials: return "partials";
    case Role::Scratch: return "scratch";
    case Role::Counters: return "counters";
    case Role::Faults: return "faults";
    default: return "prints";
  }
}

class Description {
 public:
  Description(const lower::Lowered& lowered, const gpu::LaunchPlan& plan)
      : lowered_(lowered), plan_(plan), kernel_(plan.kernel) {
    codegen::Names names;
    for (const ir::Param& param : kernel_.params) param_names_.push_back(names.take(param.name));
  }

  Json parameters() const {
    Json list = Json::array();
    for (size_t i = 0; i < lowered_.params.size(); ++i) list.push_back(parameter(static_cast<int>(i)));
    return list;
  }

  Json arguments() const {
    Json list = Json::array();
    for (const gpu::Argument& each : plan_.arguments) list.push_back(argument(each));
    return list;
  }

  Json launch() const {
    Json axes = Json::array();
    for (const gpu::LaunchPlan::Axis& axis : plan_.axes)
      axes.push_back({{"extent", product(axis.extents)}, {"tile", axis.tile}});
    Json launch{{"threads", plan_.threads}, {"axes", axes}};
    if (plan_.max_groups) launch["max_groups"] = *plan_.max_groups;
    if (!lowered_.kernel.block.empty()) launch["grid_multiple_of"] = lowered_.kernel.block;
    return launch;
  }

  Json outputs() const {
    Json list = Json::array();
    for (const lower::Lowered::Result& result : lowered_.results) {
      list.push_back(
          {{"name", kernel_.outputs[result.first_output].name},
           {"type", type_text(is_complex(result.type) ? result.type : ir::register_type(result.type))},
           {"length", std::max(result.length, 1)},
           {"first_total", result.first_output},
           {"assigned", result.assigned}});
    }
    return list;
  }

  Json loops(std::span<const lower::GridLoop> loops) const {
    Json list = Json::array();
    for (const lower::GridLoop& loop : loops) {
      list.push_back({{"variable", loop.variable}, {"line", loop.line}});
      if (loop.count) list.back()["count"] = formula(*loop.count);
    }
    return list;
  }

  Json sites() const {
    Json list = Json::array();
    for (const ir::Site& site : kernel_.sites)
      list.push_back({{"line", site.location.line}, {"text", site.pieces}});
    return list;
  }

 private:
  Json formula(const lower::Count& count) const {
    if (count.operands.empty()) return product({&count.size, 1}).front();
    return {lower::count_sign(count.op), formula(count.operands[0]), formula(count.operands[1])};
  }

  Json product(std::span<const ir::Size> sizes) const {
    Json factors = Json::array();
    for (const ir::Size& size : sizes) {
      if (size.is_constant() || size.factor != 1) factors.push_back(size.factor);
      if (!size.is_constant()) factors.push_back(param_names_[size.param]);
    }
    return factors;
  }

  Json parameter(int index) const {
    constexpr std::array kinds{"value", "imaginary", "extent", "item", "grid", "seed"};
    using Kind = lower::ParamSource::Kind;
    const lower::ParamSource& source = lowered_.params[index];
    const ir::Param& param = kernel_.params[index];
    Json entry{{"name", param_names_[index]},
               {"type", type_text(param.type)},
               {"is", kinds[static_cast<int>(source.kind)]}};
    if (source.input >= 0) entry["of"] = lower::input_name(lowered_.inputs, source.input);
    if (source.kind == Kind::Extent || source.kind == Kind::Item || source.kind == Kind::GridExtent)
      entry["index"] = source.dimension;
    if (source.pinned) {
      entry["fixed"] =
          is_float(param.type) ? Json(std::bit_cast<double>(*source.pinned)) : Json(*source.pinned);
    } else if (is_integer(param.type) && !ir::Interval::of(param.type).within(param.range)) {
      entry["range"] = {param.range.low, param.range.high};
    }
    if (std::ranges::count(plan_.aligned_params, index) > 0) entry["multiple_of"] = 4;
    return entry;
  }

  Json argument(const gpu::Argument& argument) const {
    if (argument.role == Role::Param) {
      return {{"role", role_text(argument.role)},
              {"name", param_names_[argument.index]},
              {"type", type_text(ir::register_type(kernel_.params[argument.index].type))}};
    }
    const ir::Buffer& buffer = kernel_.buffers[argument.index];
    Json entry{{"role", role_text(argument.role)}, {"name", buffer.name}, {"type", type_text(buffer.type)}};
    if (argument.role == Role::Partials) {
      for (const int output : argument.outputs) {
        entry["columns"].push_back(
            {{"total", output}, {"combine", ir::op_name(kernel_.outputs[output].combine)}});
      }
      return entry;
    }
    for (const ir::Size& extent : buffer.extents) entry["shape"].push_back(product({&extent, 1}));
    if (argument.role == Role::Copy) entry["bytes"] = gpu::copy_bytes(buffer);
    entry["read"] = buffer.read;
    entry["written"] = buffer.written;
    return entry;
  }

  const lower::Lowered& lowered_;
  const gpu::LaunchPlan& plan_;
  const ir::Kernel& kernel_;
  std::vector<std::string> param_names_;
};

}  // namespace

std::string manifest_text(Kernels kernels, std::span<const gpu::LaunchPlan> plans, codegen::Dialect dialect) {
  const std::vector<std::string> entries = codegen::print_c(plans, dialect).entries;
  Json manifest{{"format", 1}, {"target", dialect == codegen::Dialect::Cuda ? "cuda" : "opencl"}};
  for (size_t i = 0; i < kernels.size(); ++i) {
    const Description description(kernels[i].lowered, plans[i]);
    manifest["kernels"].push_back({{"name", kernels[i].kernel.name},
                                   {"entry", entries[i]},
                                   {"assumptions", kernels[i].assumptions},
                                   {"parameters", description.parameters()},
                                   {"arguments", description.arguments()},
                                   {"launch", description.launch()},
                                   {"outputs", description.outputs()},
                                   {"sites", description.sites()}});
    if (!kernels[i].loops.empty()) manifest["kernels"].back()["loops"] = description.loops(kernels[i].loops);
  }
  return manifest.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace qc::cli
