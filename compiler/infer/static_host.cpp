#include "compiler/infer/static_host.h"

#include <algorithm>
#include <functional>
#include <numeric>
#include <set>
#include <utility>

#include "compiler/infer/static_launches.h"
#include "compiler/lower/attempts.h"
#include "compiler/lower/kernel.h"
#include "compiler/lower/specialise.h"
#include "compiler/sema/arity.h"
#include "compiler/support/error.h"

namespace qc::lower {
namespace {

using ast::ExprKind;
using Kind = StaticValue::Kind;

using Visit = std::function<void(const ast::Expr&)>;

void visit_all(const ast::Expr& expr, const Visit& visit) {
  visit(expr);
  for (const ast::ExprPtr& operand : expr.operands) visit_all(*operand, visit);
}

void visit_all(const ast::Body& body, const Visit& visit) {
  for (const auto& stmt : body) {
    for (const ast::ExprPtr& target : stmt->targets) visit_all(*target, visit);
    if (stmt->value) visit_all(*stmt->value, visit);
    for (const ast::Body& inner : stmt->bodies) visit_all(inner, visit);
  }
}

// The length of a vector that serves as a position, or 1.
int position_length(const ast::Expr& index, int grid_rank) {
  if (index.kind == ExprKind::Vector) return static_cast<int>(index.operands.size());
  if (index.kind == ExprKind::Name && index.declared && index.declared->kind != ast::TypeSpec::Kind::Any) {
    return std::max(index.declared->length, 1);
  }
  if (index.kind == ExprKind::Name) return is_launch_parameter(index.text) ? grid_rank : 1;
  int length = 1;
  if (index.kind != ExprKind::Binary && index.kind != ExprKind::Unary) return length;
  for (const ast::ExprPtr& operand : index.operands)
    length = std::max(length, position_length(*operand, grid_rank));
  return length;
}

struct Usage {
  Location first;
  int rank = 0;             // By how it is indexed; 0 if it is not.
  bool has_fields = false;  // It, or an element of it.
};

Usage find_usage(const ast::Function& function, int slot, int grid_rank) {
  Usage usage;
  const auto is_it = [&](const ast::Expr& expr) { return expr.kind == ExprKind::Name && expr.slot == slot; };
  const Visit note = [&](const ast::Expr& expr) {
    if (is_it(expr) && !usage.first) usage.first = expr.location;
    if (expr.kind == ExprKind::Field) {
      const ast::Expr& owner = *expr.operands[0];
      usage.has_fields |= is_it(owner.kind == ExprKind::Index ? *owner.operands[0] : owner);
    }
    if (expr.kind != ExprKind::Index || !is_it(*expr.operands[0])) return;
    const int count = static_cast<int>(expr.operands.size()) - 1;
    usage.rank = std::max(
        usage.rank, std::min(max_rank, count == 1 ? position_length(*expr.operands[1], grid_rank) : count));
  };
  visit_all(function.body, note);
  if (function.result) visit_all(*function.result, note);
  return usage;
}

class StaticHost final : public Host {
 public:
  StaticHost(const StaticLaunch& launch, const ast::Function& kernel, const KernelRequest& request,
             bool& has_guessed)
      : launch_(launch), kernel_(kernel), request_(request), has_guessed_(has_guessed) {}

  void note_guess() override { has_guessed_ = true; }

  void restart() override { values_.clear(); }

  Facts inspect(const Path& path) override {
    StaticValue value = follow(path);
    if (value.is_guess) note_guess();
    if (const auto wider = widened_.find(value.items.get()); wider != widened_.end())
      value.type = wider->second;
    constexpr std::array kinds{Facts::Kind::Undefined, Facts::Kind::Undefined, Facts::Kind::Number,
                               Facts::Kind::Array,     Facts::Kind::Function,  Facts::Kind::String,
                               Facts::Kind::Object,    Facts::Kind::Instances};
    Facts facts{.kind = kinds[static_cast<int>(value.kind)],
                .type = value.type,
                .rank = value.shape.rank,
                .number = value.number,
                .widens = value.widens,
                .text = value.text,
                .of_class = value.of_class};
    if (value.is(Kind::Array)) facts.shape = value.shape;
    if (value.items) {
      const auto same = std::ranges::find(values_, value.items, &StaticValue::items);
      if (same != values_.end()) facts.same_as = static_cast<int>(same - values_.begin());
    }
    for (const StaticValue::Overload& overload : value.overloads)
      facts.overloads.push_back(overload.function);
    values_.push_back(std::move(value));
    return facts;
  }

  void widen(int input, Type type) override { widened_[values_[input].items.get()] = type; }

 private:
  StaticValue follow(const Path& path) const {
    if (path.kind == Path::Kind::Root) return path.index == 0 ? launch_.roots[0] : argument(path.index);
    if (path.kind == Path::Kind::Field) return field(values_[path.parent], path.name);
    if (path.kind == Path::Kind::Column) {
      const StaticValue& array = values_[path.parent];
      return StaticValue::array(array.of_class->columns[path.index].type->element_for(request_.scalar),
                                array.shape);
    }
    const ast::Function& function = *path.function;
    if (path.kind == Path::Kind::Global) {
      const auto globals = launch_.globals.find(function.module);
      const int slot = std::ranges::find(function.captures, path.index, &ast::Capture::outer_slot)->slot;
      return complete(globals == launch_.globals.end() ? StaticValue::unknown() : globals->second[path.index],
                      function, slot);
    }
    const auto overload =
        std::ranges::find(values_[path.parent].overloads, &function, &StaticValue::Overload::function);
    return complete(overload->captures[path.index], function, function.captures[path.index].slot);
  }

  static bool is_open(const StaticValue& value) {
    return value.is(Kind::Unknown) || (value.has_elements() && value.shape.rank == 0);
  }

  StaticValue field(const StaticValue& owner, const std::string& name) const {
    StaticValue value = launch_.fields.read(owner, name, request_.scalar);
    if (!is_open(value)) return value;
    has_guessed_ = true;
    const int index = owner.of_class->find(name);
    const bool is_untyped = index < 0 || owner.of_class->fields[index].type.kind == ast::TypeSpec::Kind::Any;
    throw Error({},
                fmt::format("the field `{}` of `{}` cannot be inferred without running the script", name,
                            owner.of_class->name),
                is_untyped
                    ? fmt::format("give it a type in the class, such as `{0} : scalar` or `{0} : mat`", name)
                    : "pass what the kernel needs of it as an argument");
  }

  StaticValue argument(int root) const {
    int next = 0;
    for (const ast::Parameter& parameter : kernel_.parameters) {
      if (is_launch_parameter(parameter.name) || ++next != root) continue;
      return complete(as_declared(launch_.roots[root], parameter.type, request_.scalar), kernel_,
                      parameter.slot);
    }
    return launch_.roots[root];
  }

  // Fills in what the host code left open from the way that `function` uses its variable.
  StaticValue complete(StaticValue value, const ast::Function& function, int slot) const {
    if (!is_open(value)) return value;
    const Usage usage = find_usage(function, slot, request_.grid.rank);
    has_guessed_ = true;
    if (value.is(Kind::Unknown)) value = StaticValue::array(request_.scalar);
    value.shape = unknown_shape(usage.rank);
    if (usage.rank > 0 && (value.of_class || !usage.has_fields)) return value;
    if (!usage.first) return StaticValue::some_number(request_.scalar);
    const std::string& name = function.slot_names[slot];
    throw Error(
        usage.first, fmt::format("the type of `{}` cannot be inferred without running the script", name),
        fmt::format(
            "add a type annotation where it is assigned or declared, such as `{0} : {1}` or `{0} : {2}`",
            name, usage.has_fields ? "some_class" : "scalar", usage.has_fields ? "vec[some_class]" : "mat"));
  }

  const StaticLaunch& launch_;
  const ast::Function& kernel_;
  const KernelRequest& request_;
  bool& has_guessed_;
  StaticValues values_;
  std::map<const void*, Type> widened_;
};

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

int rank_of_position(const ast::Function& kernel) {
  int rank = 0;
  for (const ast::Parameter& parameter : kernel.parameters) {
    if (!is_launch_parameter(parameter.name) || parameter.type.kind == ast::TypeSpec::Kind::Any) continue;
    rank = std::max({rank, parameter.type.length, 1});
  }
  if (rank > 0) return std::min(rank, max_rank);
  if (std::ranges::find(kernel.parameters, "pos", &ast::Parameter::name) == kernel.parameters.end()) return 1;
  throw Error(kernel.location, "the rank of this kernel's grid cannot be inferred without running the script",
              "add a type annotation to `pos`, such as `pos : ivec2`");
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

KernelRequest request_for(Program& program, const StaticLaunch& launch, const ast::Function& kernel,
                          Type scalar, bool& has_guessed) {
  KernelRequest request{.argument_count = static_cast<int>(launch.roots.size()) - 1,
                        .ordered = launch.ordered,
                        .scalar = scalar,
                        .location = launch.location,
                        .is_exported = true};
  Shape block;
  if (launch.dims.shape.rank != 2) {
    request.grid = shape_of_sizes({&launch.dims, 1});
  } else if (const std::span<const StaticValue> items = *launch.dims.items; launch.dims.shape[0] == 2) {
    request.grid = shape_of_sizes(items.first(items.size() / 2));
    block = shape_of_sizes(items.last(items.size() / 2));
  }
  if (request.grid.rank == 0) {
    const bool guessed_before = std::exchange(has_guessed, true);
    request.grid = unknown_shape(rank_of_position(kernel));
    has_guessed = guessed_before;
  }
  if (uses_blocks(program, kernel)) request.block = block_of(request.grid, block);
  if (request.block.count() > 1024)
    fail(launch.location, "the block {} is too large: the limit is 1024 positions", request.block.text());
  return request;
}

// Sets `has_guessed` if a run might know more than this did.
Lowered lower_launch(Program& program, const StaticLaunch& launch, Type scalar, bool& has_guessed) {
  const ast::Function& kernel = launched_function(launch);
  KernelRequest request = request_for(program, launch, kernel, scalar, has_guessed);
  StaticHost host(launch, kernel, request, has_guessed);
  return until_settled(host, request.wide, [&] { return lower_kernel(program, host, request); });
}

// Returns what a caller could not tell from the kernel's parameters.
std::vector<std::string> fold_constants(Lowered& lowered) {
  pin_for_export(lowered);
  std::vector<std::string> assumptions;
  for (size_t i = 0; i < lowered.params.size(); ++i) {
    ParamSource& source = lowered.params[i];
    if (source.kind != ParamSource::Kind::Real && source.kind != ParamSource::Kind::Imag) continue;
    if (source.value && is_captured(lowered.inputs[source.input].path)) source.pinned = source.value->integer;
    if (source.pinned)
      assumptions.push_back(fmt::format("`{}` is {}", lowered.kernel.params[i].name, source.value->text()));
  }
  for (int i = 0; i < std::ssize(lowered.inputs); ++i) {
    if (const int same = lowered.inputs[i].facts.same_as; same >= 0)
      assumptions.push_back(
          fmt::format("`{}` is `{}`", input_name(lowered.inputs, i), input_name(lowered.inputs, same)));
  }
  return assumptions;
}

}  // namespace

std::vector<StaticKernel> lower_file(Program& program, const ast::Module& module, Type scalar) {
  std::vector<StaticKernel> kernels;
  std::set<std::string> seen;
  for (const StaticLaunch& launch : find_launches(program, module, scalar)) {
    bool has_guessed = false;
    StaticKernel next{lower_launch(program, launch, scalar, has_guessed)};
    next.assumptions = fold_constants(next.lowered);
    next.kernel = specialise(next.lowered.kernel, next.lowered.params);
    if (seen.insert(ir::print(next.kernel)).second) kernels.push_back(std::move(next));
  }
  return kernels;
}

std::vector<Diagnostic> check_kernels(Program& program, const ast::Module& module, Type scalar) {
  std::vector<StaticLaunch> launches;
  try {
    launches = find_launches(program, module, scalar);
  } catch (const Error&) {
    return {};  // The host code could not be followed, which is no fault of the program.
  }
  std::vector<Diagnostic> found;
  for (const StaticLaunch& launch : launches) {
    bool has_guessed = false;
    try {
      lower_launch(program, launch, scalar, has_guessed);
    } catch (Error& error) {
      Diagnostic& fault = error.first();
      if (!fault.location) fault.location = launch.location;
      fault.is_warning = launch.is_guarded;
      if (!has_guessed && std::ranges::count(found, fault.location, &Diagnostic::location) == 0)
        found.push_back(fault);
    }
  }
  return found;
}

}  // namespace qc::lower
