#include "compiler/infer/static_host.h"

#include <algorithm>
#include <numeric>
#include <set>
#include <utility>

#include "compiler/infer/static_inputs.h"
#include "compiler/infer/static_loops.h"
#include "compiler/infer/static_usage.h"
#include "compiler/lower/attempts.h"
#include "compiler/lower/kernel.h"
#include "compiler/lower/specialise.h"
#include "compiler/sema/arity.h"

namespace qc::lower {
namespace {

const ast::Function& launched_function(const StaticLaunch& launch) {
  const auto& overloads = launch.roots[0].overloads;
  const auto fitting = std::ranges::find_if(overloads, [&](const StaticValue::Overload& overload) {
    const auto is_given = [](const ast::Parameter& parameter) {
      return !is_launch_parameter(parameter.name);
    };
    return std::ranges::count_if(overload.function->parameters, is_given) >= std::ssize(launch.roots) - 1;
  });
  return *(fitting == overloads.end() ? overloads.front() : *fitting).function;
}

// 0 if the kernel does not say.
int rank_of_position(const ast::Function& kernel) {
  int rank = 0;
  for (const ast::Parameter& parameter : kernel.parameters) {
    if (!is_launch_parameter(parameter.name) || parameter.type.kind == ast::TypeSpec::Kind::Any) continue;
    rank = std::max({rank, parameter.type.length, 1});
  }
  if (rank > 0) return std::min(rank, max_rank);
  return std::ranges::find(kernel.parameters, "pos", &ast::Parameter::name) == kernel.parameters.end();
}

// That of the kernel's arrays, or else of an image, since a `mat` serves as a `cube` of one channel.
int likely_rank(Program& program, const StaticLaunch& launch, const ast::Function& kernel) {
  int rank = 0;
  for (const StaticValue& root : launch.roots) rank = std::max(rank, root.shape.rank);
  for (const ast::Parameter& parameter : kernel.parameters) rank = std::max(rank, parameter.type.rank);
  for (int slot = 0; slot < std::ssize(kernel.slot_names); ++slot) {
    if (!is_launch_parameter(kernel.slot_names[slot]))
      rank = std::max(rank, find_usage(kernel, slot, 0, &program).rank);
  }
  return rank > 1 || (rank == 1 && launch.dims.is(StaticValue::Kind::Unknown)) ? rank : 3;
}

// The launch's block if it is known, else one of up to 256 positions.
Shape block_of(const Shape& grid, const Shape& given) {
  if (given.rank == grid.rank && std::ranges::min(given.extents) > 0) return given;
  Shape block = grid;
  for (int d = 0; d < grid.rank; ++d) {
    const int64_t wanted = grid.rank == 1 ? 256 : d < 2 ? 16 : 1;
    block.extents[d] = grid[d] > 0 ? std::gcd(grid[d], wanted) : wanted;
  }
  return block;
}

// Returns what a caller could not tell from the kernel's parameters.
std::vector<std::string> fold_constants(Lowered& lowered, bool folds_captures) {
  pin_for_export(lowered);
  std::vector<std::string> assumptions;
  for (size_t i = 0; i < lowered.params.size(); ++i) {
    ParamSource& source = lowered.params[i];
    if (source.kind != ParamSource::Kind::Real && source.kind != ParamSource::Kind::Imag) continue;
    if (folds_captures && source.value && is_captured(lowered.inputs[source.input].path))
      source.pinned = source.value->integer;
    if (source.pinned)
      assumptions.push_back(fmt::format("`{}` is {}", lowered.kernel.params[i].name, source.value->text()));
  }
  std::ranges::move(shared_inputs(lowered.inputs), std::back_inserter(assumptions));
  return assumptions;
}

class LaunchLowering {
 public:
  LaunchLowering(Program& program, const StaticLaunch& launch, Type scalar)
      : program_(program), launch_(launch), kernel_(launched_function(launch)), scalar_(scalar) {}

  // One for each option of its values. An option that the kernel cannot take is presumably never passed.
  std::vector<StaticKernel> kernels() {
    std::vector<StaticKernel> all;
    for (size_t variant = 0; variant < variants_; ++variant) {
      try {
        StaticKernel next{lowered(variant)};
        next.assumptions = fold_constants(next.lowered, launch_.insight != Insight::Assuming);
        next.assumptions.insert(next.assumptions.end(), assumptions_.begin(), assumptions_.end());
        next.kernel = specialise(next.lowered.kernel, next.lowered.params);
        all.push_back(std::move(next));
      } catch (const Error&) {
        if (all.empty() && variant + 1 == variants_) throw;
      }
    }
    return all;
  }

  Lowered lowered(size_t variant) {
    KernelRequest request = make_request();
    StaticHost host(program_, launch_, kernel_, scalar_, request.grid.rank, variant);
    const auto learn = [&] {
      has_guessed = has_guessed || host.has_guessed;
      variants_ = std::max(variants_, host.variants);
      assumptions_.insert(assumptions_.end(), host.assumptions.begin(), host.assumptions.end());
    };
    try {
      Lowered result =
          until_settled(host, request.wide, [&] { return lower_kernel(program_, host, request); });
      return learn(), std::move(result);
    } catch (Error& error) {
      learn();
      host.advise(error);
      throw;
    }
  }

  bool has_guessed = false;  // A run might know more.

 private:
  int grid_rank() {
    if (const int rank = rank_of_position(kernel_)) return rank;
    has_guessed = true;
    if (launch_.insight == Insight::Shallow) fail("the rank of the grid is not known");
    const int rank = likely_rank(program_, launch_, kernel_);
    assumptions_.push_back(fmt::format("`pos : {}` is assumed, as the script does not declare `pos`",
                                       rank == 1 ? "int" : fmt::format("ivec{}", rank)));
    return rank;
  }

  KernelRequest make_request() {
    assumptions_.clear();
    KernelRequest request{.argument_count = static_cast<int>(launch_.roots.size()) - 1,
                          .ordered = launch_.ordered,
                          .scalar = scalar_,
                          .location = launch_.location,
                          .is_exported = true};
    const StaticValue& dims = launch_.dims;
    Shape block;
    if (dims.shape.rank != 2) {
      request.grid = shape_of_sizes({&dims, 1});
    } else if (const std::span<const StaticValue> items = *dims.items; dims.shape[0] == 2) {
      request.grid = shape_of_sizes(items.first(items.size() / 2));
      block = shape_of_sizes(items.last(items.size() / 2));
    }
    if (request.grid.rank == 0) request.grid = unknown_shape(grid_rank());
    if (uses_blocks(program_, kernel_)) request.block = block_of(request.grid, block);
    if (request.block.count() > 1024)
      fail(launch_.location, "the block {} is too large: the limit is 1024 positions", request.block.text());
    return request;
  }

  Program& program_;
  const StaticLaunch& launch_;
  const ast::Function& kernel_;
  Type scalar_;
  size_t variants_ = 1;
  std::vector<std::string> assumptions_;
};

// Whether a host could pass both the same things.
bool have_same_types(const Lowered& a, const Lowered& b) {
  const auto is_alike = [](const Input& one, const Input& two) {
    const Facts &x = one.facts, &y = two.facts;
    return x.kind == y.kind && x.type == y.type && x.rank == y.rank && x.overloads == y.overloads;
  };
  return a.kernel.grid.size() == b.kernel.grid.size() && std::ranges::equal(a.inputs, b.inputs, is_alike);
}

// Nothing unless every launch is clear at first sight.
std::optional<std::vector<StaticKernel>> evident_kernels(Program& program, const ast::Module& module,
                                                         Type scalar) {
  std::vector<StaticKernel> kernels;
  try {
    for (const StaticLaunch& launch : find_sites(program, module, scalar, Insight::Shallow).launches)
      std::ranges::move(LaunchLowering(program, launch, scalar).kernels(), std::back_inserter(kernels));
  } catch (const Error&) {
    return std::nullopt;
  }
  return kernels;
}

// `assumed` has the same launches, with more constants. A launch that fails is left out if the script expects
// that, or if it rests on guesses and another gives its kernel.
std::vector<StaticKernel> deeper_kernels(Program& program, const StaticSites& sites,
                                         const StaticSites& assumed, Type scalar,
                                         std::optional<Error>& failure) {
  std::vector<StaticKernel> kernels;
  std::vector<std::pair<Location, Error>> doubtful;
  for (size_t i = 0; i < sites.launches.size(); ++i) {
    const StaticLaunch& launch = sites.launches[i];
    const bool has_twin = i < assumed.launches.size() && assumed.launches[i].location == launch.location;
    for (const StaticLaunch* attempt : {&launch, has_twin ? &assumed.launches[i] : &launch}) {
      LaunchLowering lowering(program, *attempt, scalar);
      try {
        std::ranges::move(lowering.kernels(), std::back_inserter(kernels));
        break;
      } catch (const Error& error) {
        if (attempt == &launch && has_twin) continue;
        if (!launch.is_guarded)
          doubtful.emplace_back(lowering.has_guessed ? launched_function(launch).location : Location{},
                                error);
        break;
      }
    }
  }
  for (const auto& [location, error] : doubtful) {
    const auto gives_it = [&](const StaticKernel& each) { return each.kernel.location == location; };
    if (!failure && std::ranges::none_of(kernels, gives_it)) failure = error;
  }
  return kernels;
}

}  // namespace

std::vector<StaticKernel> lower_file(Program& program, const ast::Module& module, Type scalar,
                                     std::vector<Note>* serial) {
  std::vector<StaticKernel> kernels;
  std::set<std::string> seen;
  const auto add = [&](StaticKernel& next) {
    if (seen.insert(ir::print(next.kernel)).second) kernels.push_back(std::move(next));
  };
  std::optional<std::vector<StaticKernel>> evident = evident_kernels(program, module, scalar);
  if (evident) std::ranges::for_each(*evident, add);
  const size_t evident_count = kernels.size();

  StaticSites sites, assumed;
  std::optional<Error> failure;
  try {
    sites = find_sites(program, module, scalar, Insight::Deep);
    assumed = find_sites(program, module, scalar, Insight::Assuming);
  } catch (const Error& error) {
    failure = error;
  }
  for (StaticKernel& next : deeper_kernels(program, sites, assumed, scalar, failure)) {
    const auto covers = [&](const StaticKernel& each) { return have_same_types(each.lowered, next.lowered); };
    if (std::ranges::none_of(std::span(kernels).first(evident_count), covers)) add(next);
  }
  if (failure && evident_count == 0) throw Error(*failure);
  ExportedLoops loops = export_loops(program, sites.loops, assumed.loops, kernels, scalar);
  std::ranges::for_each(loops.kernels, add);
  if (serial) *serial = std::move(loops.left_out);
  return kernels;
}

std::vector<Diagnostic> check_kernels(Program& program, const ast::Module& module, Type scalar) {
  std::vector<StaticLaunch> launches;
  try {
    launches = find_sites(program, module, scalar, Insight::Shallow).launches;
  } catch (const Error&) {
    return {};  // The host code could not be followed, which is no fault of the program.
  }
  std::vector<Diagnostic> found;
  for (const StaticLaunch& launch : launches) {
    LaunchLowering lowering(program, launch, scalar);
    try {
      lowering.lowered(0);
    } catch (Error& error) {
      Diagnostic& fault = error.first();
      if (!fault.location) fault.location = launch.location;
      fault.is_warning = launch.is_guarded;
      if (!lowering.has_guessed && std::ranges::count(found, fault.location, &Diagnostic::location) == 0)
        found.push_back(fault);
    }
  }
  return found;
}

}  // namespace qc::lower
