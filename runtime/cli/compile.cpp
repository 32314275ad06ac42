// `qc compile`: writes a file's kernels as text, without running the script or opening a device.
#include "runtime/cli/compile.h"

#include <algorithm>

#include "compiler/codegen/c/source.h"
#include "compiler/infer/static_host.h"
#include "compiler/schedule/gpu/schedule.h"
#include "runtime/cli/commands.h"
#include "runtime/cli/export.h"
#include "runtime/cli/process.h"
#include "runtime/core/console.h"
#include "runtime/io/file.h"

namespace qc::cli {
namespace {

std::vector<gpu::LaunchPlan> gpu_plans(Kernels kernels, const Options& options, codegen::Dialect dialect) {
  // What every CUDA GPU since 2016 allows.
  constexpr gpu::Limits cuda{.threads = 1024,
                             .shared_bytes = 48 << 10,
                             .argument_bytes = 4096,
                             .warp = 32,
                             .has_double = true,
                             .has_wide_atomic_add = true};
  // People read this, so it keeps their loops, unless they ask for a schedule.
  Tuning tuning = options.tuning;
  if (tuning.schedule.empty()) tuning.disabled_passes.emplace_back("unroll");
  std::vector<gpu::LaunchPlan> plans;
  for (const lower::StaticKernel& each : kernels) {
    const gpu::Scheduler scheduler(each.kernel, dialect == codegen::Dialect::Cuda ? cuda : gpu::Limits{},
                                   tuning);
    gpu::LaunchPlan& plan = plans.emplace_back(scheduler.plan(scheduler.choice_for_reading()));
    plan.notes.insert(plan.notes.begin(), each.assumptions.begin(), each.assumptions.end());
  }
  return plans;
}

template <codegen::Dialect dialect>
std::string gpu_text(Kernels kernels, const Options& options) {
  return codegen::print_c(gpu_plans(kernels, options, dialect), dialect).text;
}

template <codegen::Dialect dialect>
std::string gpu_manifest(Kernels kernels, const Options& options, const std::string&) {
  return manifest_text(kernels, gpu_plans(kernels, options, dialect), dialect);
}

std::string ir_text(Kernels kernels, const Options& options) {
  std::string text;
  for (const lower::StaticKernel& each : kernels) {
    text += (text.empty() ? "" : "\n") +
            ir::print(transform::optimise(transform::Passes(options.tuning), each.kernel));
  }
  return text;
}

struct Target {
  std::string_view name;
  const char* extension;
  std::string (*text)(Kernels, const Options&);
  // A second file says how to call the kernels: a manifest on request, a header always.
  std::string_view guide_extension;
  std::string (*guide)(Kernels, const Options&, const std::string& stem) = nullptr;
};
constexpr Target targets[] = {
    {"opencl", ".cl", gpu_text<codegen::Dialect::OpenCl>, ".json", gpu_manifest<codegen::Dialect::OpenCl>},
    {"cuda", ".cu", gpu_text<codegen::Dialect::Cuda>, ".json", gpu_manifest<codegen::Dialect::Cuda>},
    {"llvm", ".ll", llvm_text},
    {"ir", ".ir", ir_text},
    {"object", ".o", object_file, ".h", header_text},
};

int refuse_usage(std::string_view why) {
  write_message(fmt::format("qc: error: {}\n", why));
  return status_usage;
}

void write_beside(const std::string& script, const std::filesystem::path& path, const std::string& text) {
  if (std::error_code ignored; std::filesystem::equivalent(path, script, ignored)) {
    throw Error({}, fmt::format("the output would replace the script \"{}\"", script),
                "name another file with -o");
  }
  write_file(path, text);
}

std::vector<lower::StaticKernel> kernels_of(Program& program, const Invocation& invocation) {
  std::vector<Note> serial;
  std::vector<lower::StaticKernel> kernels =
      lower::lower_file(program, program.load_file(invocation.file), invocation.options.scalar, &serial);
  for (Note& note : serial) note.text = "this loop is not exported, as " + note.text;
  if (kernels.empty()) {
    throw Error({Diagnostic{
        .message = fmt::format("\"{}\" has no kernel and no parallel loop to compile", invocation.file),
        .fix = serial.empty() ? "write the work as a `for` nest or a __kernel__ function" : "",
        .notes = serial}});
  }
  for (const Note& note : serial) {
    if (invocation.options.explain)
      write_message(fmt::format("{}: serial: {}\n", note.location.file_and_line(), note.text));
  }
  return kernels;
}

}  // namespace

std::vector<std::string> compile_targets() {
  std::vector<std::string> names;
  for (const Target& target : targets) names.emplace_back(target.name);
  return names;
}

std::string compiled_text(std::string_view target, Kernels kernels, const Options& options) {
  return std::ranges::find(targets, target, &Target::name)->text(kernels, options);
}

int compile_command(const Invocation& invocation) {
  const Options& options = invocation.options;
  const Target& target = *std::ranges::find(targets, invocation.target, &Target::name);
  std::filesystem::path path = invocation.output;
  if (path.empty()) path = std::filesystem::path(invocation.file).replace_extension(target.extension);
  const bool has_guide = invocation.manifest || target.guide_extension == ".h";
  if (invocation.manifest && target.guide_extension != ".json")
    return refuse_usage("--manifest is for the targets opencl and cuda");
  if (has_guide && (path == "-" || path.extension() == target.guide_extension)) {
    return refuse_usage(fmt::format("-o needs the name of a {} file, beside which the {} file goes",
                                    target.extension, target.guide_extension));
  }
  Program program(options.import_folders, options.quasar);
  // Errors point into the program's files, so they are reported while it lives.
  return status_of([&] {
    const std::vector<lower::StaticKernel> kernels = kernels_of(program, invocation);
    const std::string text = target.text(kernels, options);
    if (invocation.output == "-") return write_output(text), 0;
    write_beside(invocation.file, path, text);
    if (!has_guide) return 0;
    path.replace_extension(target.guide_extension);
    write_beside(invocation.file, path, target.guide(kernels, options, path.stem()));
    return 0;
  });
}

}  // namespace qc::cli
