#include "runtime/launch/launcher.h"

#include <algorithm>
#include <cmath>
#include <list>
#include <set>
#include <unordered_map>

#include "compiler/lower/kernel.h"
#include "compiler/lower/specialise.h"
#include "compiler/support/thresholds.h"
#include "runtime/core/console.h"
#include "runtime/graph/graph.h"
#include "runtime/launch/driver.h"
#include "runtime/launch/prepare.h"
#include "runtime/launch/variant.h"
#include "runtime/launch/warner.h"

namespace qc {
namespace {

struct Variant {
  Grid grid;  // Only its rank, block and order matter.
  size_t root_count;
  Place place;
  lower::Lowered lowered;
  Launchable code;
  std::optional<analysis::Warnings> warnings;
};

struct KernelVariants {
  bool uses_blocks = false;
  std::list<Variant> variants;  // The latest used comes first.
};

}  // namespace

struct Launcher::State {
  const Options& options;
  Program& program;
  Globals& globals;
  std::function<Location()> users_place;
  DeviceChoice devices{options, [this](auto... facts) { explain_choice(facts...); }};
  bool has_told_block_limit = false;
  std::unordered_map<const ast::Function*, KernelVariants> kernels;
  std::set<std::tuple<const SourceFile*, int, int, bool>> explained;
  std::set<std::string> explained_choices;
  Warner warner;
  uint64_t seed = 0;

  std::vector<Value> roots;
  Binding binding;
  std::vector<Number> outputs;
  graph::Graph graph{options, users_place};

  void explain_choice(Location location, std::string_view verdict, std::string_view detail) {
    if (!options.explain) return;
    if (!location || location.file->is_library) location = users_place();
    const std::string text =
        fmt::format("{}: {}: {}\n", location ? location.file_and_line() : "qc", verdict, detail);
    if (explained_choices.insert(text).second) write_message(text);
  }

  // Amid large launches, such a kernel makes a mask or the like, which the host would have to wait for.
  bool is_tiny(const ast::Function& kernel, const Grid& grid) const {
    return kernel.location.file->is_library && (options.device == "auto" || !graph.is_empty()) &&
           grid.extents.count() <= threshold::tiny_count() &&
           std::ranges::all_of(roots, [](const Value& value) {
             return !value.array() ||
                    (value.array()->count() <= threshold::tiny_count() && !value.array()->awaits_write);
           });
  }

  // Leaves `binding` filled for the variant.
  Variant& find_variant(std::list<Variant>& variants, const Grid& grid, Place place, Location location) {
    int with_same_types = 0;
    for (auto variant = variants.begin(); variant != variants.end(); ++variant) {
      if (variant->grid.extents.rank != grid.extents.rank || variant->grid.block != grid.block ||
          variant->grid.ordered != grid.ordered || variant->root_count != roots.size() ||
          variant->place != place) {
        continue;
      }
      const Binding::Fit fit = binding.bind(variant->lowered, roots, globals, grid.extents);
      with_same_types += fit == Binding::Fit::OtherValues;
      if (fit != Binding::Fit::Exact) continue;
      variants.splice(variants.begin(), variants, variant);
      return variants.front();
    }

    lower::Lowered lowered = lower_launch(program, globals, grid, roots, options.scalar, location,
                                          options.check, options.check_nan);
    warner.warn_of_lowering(lowered.warnings, options.quasar);
    ir::Kernel kernel = kernel_for(lowered, with_same_types < threshold::specialised_kernels());
    if (binding.bind(lowered, roots, globals, grid.extents) != Binding::Fit::Exact) {
      throw std::logic_error("a kernel does not fit the values that it was lowered for");
    }
    Launchable code(devices, place, std::move(kernel));
    if (std::ssize(variants) == threshold::kept_kernels()) {
      graph.finish();
      devices.current().synchronize();
      variants.pop_back();
    }
    return variants.emplace_front(Variant{grid, roots.size(), place, std::move(lowered), std::move(code)});
  }
};

Launcher::Launcher(const Options& options, Program& program, Globals& globals,
                   std::function<Location()> users_place)
    : state_(new State{options, program, globals, std::move(users_place)}) {}

Launcher::~Launcher() = default;

DeviceChoice& Launcher::devices() { return state_->devices; }

void Launcher::finish_waiting() { state_->graph.finish_regardless(); }

void Launcher::synchronize() {
  state_->graph.finish();
  state_->devices.synchronize();
}

void Launcher::forget_kernels() {
  synchronize();
  state_->kernels.clear();
}

std::vector<Value> Launcher::launch(const Grid& requested, std::span<const Value> values, Location location) {
  State& s = *state_;
  const Closure* closure = values.front().closure();
  if (!closure || closure->overloads.empty()) fail("the last argument of a launch must be a kernel");
  const ast::Function& function = *closure->overloads.front().function;
  const auto [entry, is_new] = s.kernels.try_emplace(&function);
  if (is_new) entry->second.uses_blocks = lower::uses_blocks(s.program, function);
  const Grid grid = complete_grid(requested, entry->second.uses_blocks, s.devices);

  struct Release {
    std::vector<Value>& roots;
    ~Release() { roots.clear(); }
  } release{s.roots};
  s.roots.assign(values.begin(), values.end());
  convert_numbers(s.roots, s.options.scalar);
  const Place place = s.is_tiny(function, grid) ? Place::Reference : Place::ChosenDevice;
  Variant& variant = s.find_variant(entry->second.variants, grid, place, location);

  const uint64_t first_seed = s.seed;
  for (size_t i = 0; i < variant.lowered.params.size(); ++i) {
    if (variant.lowered.params[i].kind == lower::ParamSource::Kind::Seed)
      s.binding.params[i].integer = next_seed();
  }
  s.outputs.clear();
  for (const ir::Output& output : variant.lowered.kernel.outputs)
    s.outputs.push_back(ir::identity(output.combine, output.type));
  if (grid.extents.count() > 0) {
    if (!variant.warnings) variant.warnings.emplace(variant.lowered.kernel, s.options.check);
    s.warner.examine(*variant.warnings, s.binding.params, s.binding.buffers);
    // A block that qc chose, and that the program cannot have counted on, may shrink.
    const bool may_shrink = grid.block && !requested.block && !s.has_told_block_limit;
    const auto warn = [&s](Diagnostic warning) { s.warner.warn(std::move(warning)); };
    try {
      run(variant.code, {s.binding.params, s.binding.buffers, s.outputs, {}, warn, true, may_shrink});
    } catch (const Refusal& refusal) {
      if (refusal.most_threads == 0 || !may_shrink) throw;
      s.devices.lower_block_limit(refusal.most_threads);
      s.seed = first_seed;
      return launch(requested, values, location);
    }
  }
  // After the run, since a GPU picks its schedule by the launch.
  if (s.options.explain)
    explain(variant.lowered.kernel.location, "kernel", variant.code.routine()->executable().summary());

  std::vector<Value> results;
  results.reserve(variant.lowered.results.size());
  for (const lower::Lowered::Result& result : variant.lowered.results)
    results.push_back(result_value(result, s.outputs));
  return results;
}

void Launcher::run(Launchable& code, const LaunchArguments& arguments) {
  state_->graph.launch(code.routine_for(arguments), arguments);
}

Shape Launcher::max_block_size(const Shape& grid) {
  state_->has_told_block_limit = true;
  return largest_block(grid, devices());
}

std::optional<Launcher::Compiled> Launcher::last_compiled(const ast::Function& kernel) const {
  const auto found = state_->kernels.find(&kernel);
  if (found == state_->kernels.end() || found->second.variants.empty()) return std::nullopt;
  Variant& variant = found->second.variants.front();
  return Compiled{lower::specialise(variant.lowered.kernel, variant.lowered.params),
                  variant.code.routine()->executable().code()};
}

void Launcher::seed(int64_t seed) {
  state_->seed = static_cast<uint64_t>(seed) << 32 ^ static_cast<uint64_t>(seed) >> 32;
}

int64_t Launcher::next_seed() { return static_cast<int64_t>(state_->seed++); }

uint64_t& Launcher::seed_counter() { return state_->seed; }

Warner& Launcher::warner() { return state_->warner; }

void Launcher::explain(Location location, std::string_view verdict, std::string_view detail) {
  if (!state_->options.explain || !location || location.file->is_library) return;
  if (!state_->explained.emplace(location.file, location.line, location.column, verdict == "serial").second)
    return;
  write_message(fmt::format("{}: {}: {}\n", location.file_and_line(), verdict, detail));
}

}  // namespace qc
