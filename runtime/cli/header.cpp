// The C header of an object file. Its functions do what the cpu device does around a kernel's code: they
// check the arguments, cut the grid into slices and combine the slices' outputs.
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <numeric>

#include "compiler/codegen/c/spelling.h"
#include "compiler/schedule/cpu/stopping.h"
#include "compiler/support/embedded.h"
#include "runtime/cli/export.h"

namespace qc {
std::span<const EmbeddedFile> header_support();
}

namespace qc::cli {
namespace {

using ir::Op;
using Source = lower::ParamSource::Kind;

std::string c_type(Type type) {
  if (!is_integer(type)) return real_type(type) == Type::F32 ? "float" : "double";
  return fmt::format("{}int{}_t", is_unsigned(type) ? "u" : "", 8 * byte_size(type));
}

std::string c_integer(int64_t value) { return codegen::literal(ir::integer(value, Type::I64)); }

std::string c_format_text(std::string_view text) {
  std::string escaped;
  for (const unsigned char c : text) {
    const bool is_plain = c >= ' ' && c <= '~' && c != '"' && c != '\\' && c != '?';
    escaped += c == '%' ? "%%" : is_plain ? std::string(1, static_cast<char>(c)) : fmt::format("\\{:03o}", c);
  }
  return escaped;
}

std::string print_statement(const ir::Site& site) {
  std::string format = c_format_text(site.pieces.front());
  std::string values;
  for (size_t i = 0; i < site.types.size(); ++i) {
    const Type type = site.types[i];
    const bool is_imaginary = site.pieces[i] == "+";
    if (is_imaginary) format.pop_back();
    format += (is_imaginary        ? "%+.7g"
               : is_float(type)    ? "%.7g"
               : type == Type::U64 ? "%llu"
                                   : "%lld") +
              c_format_text(site.pieces[i + 1]);
    const char* cast = is_float(type)      ? "qc_double"
                       : type == Type::U64 ? "(unsigned long long)"
                                           : "(long long)";
    values += fmt::format(", {}(values[{}])", cast, i);
  }
  return fmt::format("printf(\"{}\\n\"{});", format, values);
}

// Integers wrap, so they are combined without a sign.
std::string combined(Op op, Type type, const std::string& a, const std::string& b) {
  if (op == Op::Min || op == Op::Max)
    return fmt::format("{1} {2} {0} ? {1} : {0}", a, b, op == Op::Min ? '<' : '>');
  const char sign = op == Op::Add   ? '+'
                    : op == Op::Mul ? '*'
                    : op == Op::And ? '&'
                    : op == Op::Or  ? '|'
                                    : '^';
  return is_float(type) ? fmt::format("{} {} {}", a, sign, b)
                        : fmt::format("({0})((uint64_t){1} {2} (uint64_t){3})", c_type(type), a, sign, b);
}

std::string c_identity(Op op, Type type) {
  const Number identity = ir::identity(op, type);
  if (is_integer(type)) return fmt::format("({}){}", c_type(type), c_integer(identity.integer));
  return fmt::format("({})qc_double({})", c_type(type), c_integer(identity.integer));
}

// The fields of an instance stand in its place, in the order of the class and not that of their use. So do
// the variables of a loop, in the order in which its function first names them.
std::vector<int> in_declared_order(std::span<const lower::Input> inputs, bool is_loop) {
  std::vector<std::vector<int>> places;
  for (const lower::Input& input : inputs) {
    const lower::Path& path = input.path;
    const ast::Class* owner = path.parent < 0 ? nullptr : inputs[path.parent].facts.of_class;
    std::vector<int> place = owner ? places[path.parent] : std::vector<int>();
    const bool is_variable = is_loop && path.kind == lower::Path::Kind::Root;
    if (!owner) place.push_back(is_variable ? 0 : 1);
    place.push_back(is_variable                              ? path.index
                    : !owner                                 ? static_cast<int>(places.size())
                    : path.kind == lower::Path::Kind::Column ? path.index
                                                             : owner->find(path.name));
    places.push_back(std::move(place));
  }
  std::vector<int> order(inputs.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](int input) -> const std::vector<int>& { return places[input]; });
  return order;
}

class Wrapper {
 public:
  Wrapper(const lower::StaticKernel& source, const NativeKernel& native, std::string name)
      : source_(source),
        lowered_(source.lowered),
        native_(native),
        kernel_(native.plan.kernel),
        name_(std::move(name)),
        params_(kernel_.params.size(), "0"),
        buffers_(kernel_.buffers.size(), "0") {
    declare_arguments();
  }

  std::string text() {
    line("void {}(const int64_t* params, void* const* buffers, qc_hooks* hooks);\n", native_.symbol);
    write_report();
    line("// Kernel `{}`, from line {}", codegen::comment_text(kernel_.name), kernel_.location.line);
    for (const std::string& assumption : source_.assumptions)
      line("//   {}", codegen::comment_text(assumption));
    line("static inline int {}(\n    {}) {{", name_, fmt::join(arguments_, ",\n    "));
    write_grid();
    write_checks();
    write_slices();
    write_results();
    line("  return qc_first.line;\n}}\n");
    return text_;
  }

 private:
  template <class... Args>
  void line(fmt::format_string<Args...> format, Args&&... args) {
    text_ += fmt::format(format, std::forward<Args>(args)...) + "\n";
  }

  bool is_loop() const { return !source_.loops.empty(); }

  // The function's own variables begin with qc_.
  std::string declare(const std::string& type, const std::string& wanted, const std::string& remark = "") {
    std::string name = names_.take(wanted.starts_with("qc_") ? "my_" + wanted : wanted);
    arguments_.push_back(fmt::format("{} {}{}", type, name, remark.empty() ? "" : " /* " + remark + " */"));
    return name;
  }

  void declare_params(const std::function<bool(const lower::ParamSource&)>& is_wanted) {
    for (size_t i = 0; i < lowered_.params.size(); ++i) {
      const lower::ParamSource& source = lowered_.params[i];
      if (!is_wanted(source)) continue;
      const ir::Param& param = kernel_.params[i];
      const bool is_folded = source.kind != Source::Extent && source.input >= 0 && source.pinned &&
                             lower::is_captured(lowered_.inputs[source.input].path);
      std::string value;
      const auto buffer =
          std::ranges::find(lowered_.buffer_inputs, source.input) - lowered_.buffer_inputs.begin();
      if (source.kind == Source::GridExtent && is_loop() && source_.loops[source.dimension].count) {
        value = fmt::format("qc_grid{}", source.dimension);
      } else if (source.kind == Source::Item && buffer < std::ssize(lowered_.buffer_inputs)) {
        value = fmt::format("(({}*){})[{}]", c_type(kernel_.buffers[buffer].type), buffers_[buffer],
                            source.dimension);
      } else if (is_folded) {
        params_[i] = c_integer(*source.pinned);
        continue;
      } else {
        const std::string fixed = source.pinned ? Number::of_integer(*source.pinned, param.type).text() : "";
        value = declare(c_type(param.type), param.name, fixed.empty() ? "" : "must be " + fixed);
      }
      params_[i] = fmt::format(fmt::runtime(is_float(param.type) ? "qc_bits({})" : "(int64_t){}"), value);
      if (source.pinned) {
        refusals_.push_back(fmt::format("{} != {}", params_[i], c_integer(*source.pinned)));
      } else if (is_integer(param.type) && !ir::Interval::of(param.type).within(param.range)) {
        refusals_.push_back(fmt::format("{3}({0} < {1} || {0} > {2})", value, param.range.low,
                                        param.range.high,
                                        source.kind == Source::GridExtent ? value + " != 0 && " : ""));
      }
    }
  }

  // The grid, the kernel's arguments, what it captures, a seed, and where its outputs go.
  void declare_arguments() {
    declare_params([](const lower::ParamSource& source) { return source.kind == Source::GridExtent; });
    for (const int input : in_declared_order(lowered_.inputs, is_loop())) {
      const auto buffer = std::ranges::find(lowered_.buffer_inputs, input) - lowered_.buffer_inputs.begin();
      if (buffer < std::ssize(lowered_.buffer_inputs)) {
        const ir::Buffer& array = lowered_.kernel.buffers[buffer];
        buffers_[buffer] = declare((array.written ? "" : "const ") + c_type(array.type) + "*", array.name,
                                   is_loop() ? shape_text(array) : "");
      }
      declare_params([&](const lower::ParamSource& source) { return source.input == input; });
    }
    declare_params([](const lower::ParamSource& source) { return source.kind == Source::Seed; });
    for (const lower::Lowered::Result& result : lowered_.results) {
      results_.push_back(declare(c_type(ir::register_type(result.type)) + "*",
                                 kernel_.outputs[result.first_output].name,
                                 fmt::format("{} {}", is_loop() ? "updates" : "gets", part_count(result))));
    }
  }

  // A loop's arrays may share their extents, and the constant ones are no parameters.
  std::string shape_text(const ir::Buffer& array) const {
    std::string text;
    for (const ir::Size& extent : array.extents)
      text += fmt::format(
          "[{}]", extent.is_constant() ? std::to_string(extent.factor) : kernel_.params[extent.param].name);
    return codegen::comment_text(text);
  }

  static int part_count(const lower::Lowered::Result& result) {
    return std::max(result.length, 1) * (is_complex(result.type) ? 2 : 1);
  }

  std::string size(const ir::Size& size) const {
    if (size.is_constant()) return std::to_string(size.factor);
    return size.factor == 1 ? params_[size.param] : fmt::format("{} * {}", size.factor, params_[size.param]);
  }

  std::string product(int64_t factor, const std::vector<ir::Size>& sizes) const {
    std::string text = fmt::format("{}.0", factor);
    for (const ir::Size& each : sizes) text += fmt::format(" * (double)({})", size(each));
    return text;
  }

  void write_report() {
    line(
        "static inline void {}_report(qc_hooks* hooks, int site, int is_fault, const int64_t* values, int "
        "count) {{",
        name_);
    line("  (void)hooks, (void)site, (void)is_fault, (void)values, (void)count;");
    std::map<int, std::string> actions;
    ir::walk(kernel_.body, [&](const ir::Inst& inst) {
      if (inst.op == Op::Print) actions[inst.index] = print_statement(kernel_.sites[inst.index]);
      if (inst.op != Op::Fault || schedule::cpu::is_exit(inst)) return;
      actions[inst.index] = fmt::format("qc_fault(hooks, values[0], {});",
                                        std::max(kernel_.sites[inst.index].location.line, 1));
    });
    for (const auto& [site, action] : actions) line("  if (site == {}) {}", site, action);
    line("}}\n");
  }

  void write_grid() {
    for (size_t i = 0; is_loop() && i < lowered_.params.size(); ++i) {
      const lower::ParamSource& source = lowered_.params[i];
      if (source.kind != Source::GridExtent || !source_.loops[source.dimension].count) continue;
      line("  const int64_t qc_grid{} = qc_max(0, {});", source.dimension,
           lower::count_text(*source_.loops[source.dimension].count, params_, "qc_"));
    }
  }

  void write_checks() {
    const ir::Kernel& whole = lowered_.kernel;
    // The code has 32-bit offsets.
    const auto refuse_large = [&](const std::vector<ir::Size>& sizes) {
      refusals_.push_back(fmt::format("{} >= {}", product(1, sizes), 1 << 30));
    };
    refuse_large(whole.grid);
    for (size_t d = 0; d < whole.block.size(); ++d)
      refusals_.push_back(fmt::format("{} % {} != 0", size(whole.grid[d]), whole.block[d]));
    std::vector<std::pair<bool, std::string>> earlier;
    for (size_t i = 0; i < whole.buffers.size(); ++i) {
      const ir::Buffer& buffer = whole.buffers[i];
      if (lowered_.buffer_inputs[i] < 0 || !(buffer.read || buffer.written)) continue;
      refuse_large(buffer.extents);
      const std::string span = buffers_[i] + ", " + product(byte_size(buffer.type), buffer.extents);
      for (const auto& [is_written, other] : earlier) {
        if (is_written || buffer.written) refusals_.push_back(fmt::format("qc_overlap({}, {})", other, span));
      }
      earlier.emplace_back(buffer.written, span);
    }
    for (const std::string& refusal : refusals_) line("  if ({}) return -1;", refusal);
  }

  void write_spills() {
    line("    char* const qc_locals = (char*)malloc({});", native_.plan.spilled_bytes);
    line("    if (!qc_locals) {{\n      qc_fault(&qc_reports[qc_slice], -1, {});\n      continue;\n    }}",
         std::max(kernel_.location.line, 1));
    for (const auto& [buffer, offset] : native_.plan.spills)
      buffers_[buffer] = fmt::format("(qc_locals + {})", offset);
  }

  void write_slices() {
    const schedule::cpu::ThreadPlan& plan = native_.plan;
    const int rank = static_cast<int>(kernel_.grid.size());
    const int64_t granule = !plan.block.empty() ? 1
                            : rank == 1         ? plan.tile.lanes * plan.tile.columns
                            : rank == 2         ? plan.tile.rows
                                                : 1;
    std::vector<std::string> extents;
    for (int d = 0; d < rank; ++d) {
      extents.push_back(size(kernel_.grid[d]) +
                        (plan.block.empty() ? "" : fmt::format(" / {}", plan.block[d])));
      params_[lowered_.params.size() + 2 * d + 1] = extents[d] + " - 1";
    }
    params_[lowered_.params.size()] = "qc_slice * qc_step";
    params_[lowered_.params.size() + 1] =
        "(qc_slice == qc_slices - 1 ? qc_extent : (qc_slice + 1) * qc_step) - 1";
    const bool is_parallel = !kernel_.ordered && plan.scatter.histograms.empty();
    line("  const int64_t qc_extent = {};", extents[0]);
    line("  const int64_t qc_step = {};",
         is_parallel ? fmt::format("(qc_extent / ({0} * qc_most_slices) + 1) * {0}", granule) : "qc_extent");
    line("  const int qc_slices = {} > 0 ? (int)((qc_extent + qc_step - 1) / qc_step) : 0;",
         product(1, lowered_.kernel.grid));
    const size_t outputs = kernel_.outputs.size();
    for (size_t i = 0; i < outputs; ++i) {
      line("  {} qc_partial{}[qc_most_slices][{}];",
           c_type(schedule::cpu::accumulator_type(kernel_.outputs[i])), i, plan.tile.lanes);
      buffers_[buffers_.size() - outputs + i] = fmt::format("qc_partial{}[qc_slice]", i);
    }
    line("  qc_hooks qc_first = {{{}_report, \"\", 0, INT64_MAX}}, qc_reports[qc_most_slices];", name_);
    line("#ifdef _OPENMP\n#pragma omp parallel for schedule(dynamic)\n#endif");
    line("  for (int qc_slice = 0; qc_slice < qc_slices; ++qc_slice) {{");
    line("    qc_reports[qc_slice] = qc_first;");
    if (plan.first_failure >= 0) buffers_[plan.first_failure] = "&qc_reports[qc_slice].rank";
    if (!plan.spills.empty()) write_spills();
    line("    const int64_t qc_params[] = {{\n        {}}};", fmt::join(params_, ",\n        "));
    line("    void* const qc_buffers[] = {{{}{}0}};", buffers_.empty() ? "" : "(void*)",
         fmt::format("{}{}", fmt::join(buffers_, ", (void*)"), buffers_.empty() ? "" : ", "));
    line("    {}(qc_params, qc_buffers, &qc_reports[qc_slice]);", native_.symbol);
    line("{}  }}", plan.spills.empty() ? "" : "    free(qc_locals);\n");
    line("  for (int qc_slice = 0; qc_slice < qc_slices; ++qc_slice) {{");
    line(
        "    if (qc_reports[qc_slice].line) qc_fault(&qc_first, qc_reports[qc_slice].rank, "
        "qc_reports[qc_slice].line);\n  }}");
  }

  void write_results() {
    const int lanes = native_.plan.tile.lanes;
    for (size_t i = 0; i < kernel_.outputs.size(); ++i) {
      const Op op = kernel_.outputs[i].combine;
      const Type type = schedule::cpu::accumulator_type(kernel_.outputs[i]);
      const std::string total = fmt::format("qc_total{}", i);
      line("  {} {} = {};", c_type(type), total, c_identity(op, type));
      line("  for (int qc_i = 0; qc_i < qc_slices * {} && !qc_first.line; ++qc_i) {{", lanes);
      line("    {} = {};\n  }}", total,
           combined(op, type, total, fmt::format("qc_partial{0}[qc_i / {1}][qc_i % {1}]", i, lanes)));
    }
    for (size_t i = 0; i < results_.size(); ++i) {
      const lower::Lowered::Result& result = lowered_.results[i];
      const Type type = ir::register_type(result.type);
      for (int k = 0; k < part_count(result) * (result.assigned ? byte_size(type) / 4 : 1); ++k) {
        const std::string total = fmt::format("qc_total{}", result.first_output + k);
        if (result.assigned) {
          line("  {}memcpy((char*){} + {}, &{}, 4);",
               is_loop() ? fmt::format("if ({} != INT64_MIN) ", total) : "", results_[i], 4 * k, total);
        } else if (is_loop()) {
          const std::string place = fmt::format("{}[{}]", results_[i], k);
          line("  {} = ({})({});", place, c_type(type),
               combined(kernel_.outputs[result.first_output + k].combine, type, place, total));
        } else {
          line("  {}[{}] = ({}){};", results_[i], k, c_type(type), total);
        }
      }
    }
  }

  const lower::StaticKernel& source_;
  const lower::Lowered& lowered_;
  const NativeKernel& native_;
  const ir::Kernel& kernel_;
  std::string name_;
  codegen::Names names_;
  std::vector<std::string> arguments_;
  std::vector<std::string> params_;  // C expressions, as are the next three.
  std::vector<std::string> buffers_;
  std::vector<std::string> results_;
  std::vector<std::string> refusals_;
  std::string text_;
};

}  // namespace

std::string header_text(Kernels kernels, const Options& options, const std::string& prefix) {
  const std::vector<NativeKernel> natives = native_kernels(kernels, options);
  std::string text =
      fmt::format("// Written by qc compile --target object --cpu-target {}.\n#pragma once\n\n{}\n",
                  options.tuning.cpu_target, header_support().front().text);
  text += "#ifdef __cplusplus\nextern \"C\" {\n#endif\n\n";
  codegen::Names names;
  for (size_t i = 0; i < kernels.size(); ++i) {
    const std::string start =
        prefix.empty() || std::isdigit(static_cast<unsigned char>(prefix[0])) ? "q" : "";
    text += Wrapper(kernels[i], natives[i], names.take(start + prefix + "_" + kernels[i].kernel.name)).text();
  }
  return text + "#ifdef __cplusplus\n}\n#endif\n";
}

}  // namespace qc::cli
