#include "runtime/embed/split_launch.h"

#include <algorithm>

#include "compiler/ir/neutral.h"
#include "compiler/lower/kernel.h"
#include "runtime/launch/driver.h"
#include "runtime/launch/prepare.h"
#include "runtime/launch/variant.h"

namespace qc::embed {
namespace {

using analysis::Reach;
using ir::Interval;

// A table of offsets bounds the indices that come from it.
Interval contents_of(Array& array) {
  constexpr int64_t largest_table = 1 << 16;
  if (array.count() > largest_table || is_complex(array.type())) return Interval::of(real_type(array.type()));
  Interval bounds = {0, 0, false};
  for (int64_t i = 0; i < array.count(); ++i) {
    bounds =
        hull(bounds, Interval::of(Number::load(array.type(), array.read() + i * byte_size(array.type()))));
  }
  return bounds;
}

std::optional<SplitLaunch::Box> touched_box(const Reach& reach, const Shape& shape) {
  SplitLaunch::Box box;
  for (int d = 0; d < shape.rank; ++d) {
    const std::optional<ir::Interval> touched = analysis::touched(reach, d, shape[d]);
    if (!touched) return std::nullopt;
    box.push_back(*touched);
  }
  return box;
}

}  // namespace

SplitLaunch::SplitLaunch(Session& session, const Grid& grid, const std::vector<int>& cut_dimensions,
                         std::vector<Value> values, std::vector<Large> large)
    : devices_(session.launcher().devices()), large_(std::move(large)) {
  if (values.front().closure()->overloads.empty()) fail("the last argument of a launch must be a kernel");
  const ast::Function& kernel = *values.front().closure()->overloads.front().function;
  grid_ = complete_grid(grid, lower::uses_blocks(session.program(), kernel), devices_);
  convert_numbers(values, session.options().scalar);
  lowered_ =
      lower_launch(session.program(), session, grid_, values, session.options().scalar, kernel.location);
  kernel_ = kernel_for(lowered_, true);
  Binding binding;
  if (binding.bind(lowered_, values, session, grid_.extents) != Binding::Fit::Exact) {
    throw std::logic_error("a kernel does not fit the values that it was lowered for");
  }
  params_ = binding.params;
  const auto is_large = [&](const Array* array) {
    return std::ranges::count(large_, array, &Large::array) > 0;
  };
  for (const lower::ParamSource& source : lowered_.params) {
    if (source.kind != lower::ParamSource::Kind::Item || !is_large(binding.inputs[source.input]->array()))
      continue;
    fail(lowered_.kernel.location, "pass the short vector `{}` as a NumPy array",
         lower::input_name(lowered_.inputs, source.input));
  }
  for (const int input : lowered_.buffer_inputs) {
    const ArrayPtr& array =
        buffers_.emplace_back(input < 0 ? nullptr : std::get<ArrayPtr>(*binding.inputs[input]));
    const Type type = lowered_.kernel.buffers[contents_.size()].type;
    contents_.push_back(array && !is_large(array.get()) ? contents_of(*array) : Interval::of(type));
  }
  for (const int dimension : cut_dimensions) cuts_.push_back({transform::Cut::of_grid, dimension});
  for (const Large& each : large_) {
    for (const int dimension : each.cut_dimensions) cuts_.push_back({buffer_of(each.array), dimension});
  }
  for (int buffer = 0; buffer < std::ssize(buffers_); ++buffer) {
    if (buffers_[buffer] && lowered_.kernel.buffers[buffer].written) find_target(buffer, values);
  }
}

int SplitLaunch::buffer_of(const Array* array) const {
  const auto found = std::ranges::find(buffers_, array, [](const ArrayPtr& buffer) { return buffer.get(); });
  if (found == buffers_.end()) throw std::logic_error("an argument has no buffer");
  return static_cast<int>(found - buffers_.begin());
}

void SplitLaunch::find_target(int buffer, std::span<const Value> values) {
  std::vector<const ir::Inst*> accesses;
  ir::walk(lowered_.kernel.body, [&](const ir::Inst& inst) {
    if (ir::is_access(inst.op) && inst.index == buffer) accesses.push_back(&inst);
  });
  const ir::Inst& write =
      **std::ranges::find_if(accesses, [](const ir::Inst* inst) { return inst->op != ir::Op::Load; });
  const std::string& name = lowered_.kernel.buffers[buffer].name;
  const auto argument = std::ranges::find(values, buffers_[buffer].get(), &Value::array);
  if (argument == values.end()) {
    throw Error(write.location, fmt::format("this writes to `{}`, of which each worker has its own", name),
                "pass the array as an argument");
  }
  Target& target = targets_.emplace_back(
      Target{static_cast<int>(argument - values.begin()) - 1,
             fmt::format("{}: the writes to `{}`", write.location.file_and_line(), name)});
  if (std::ranges::count(large_, argument->array(), &Large::array) > 0) return;
  const auto is_alike = [&](const ir::Inst* inst) {
    return inst->op == ir::Op::Update && inst->combine == write.combine;
  };
  if (!std::ranges::all_of(accesses, is_alike)) {
    throw Error(
        write.location, fmt::format("this writes to `{}`, which is not a Dask array", name),
        "make it one; another array may only be updated, with one operator and elements of 32 or 64 bits");
  }
  target.combine = write.combine;
  updated_.emplace_back(buffer, write.combine);
}

SplitLaunch::Need SplitLaunch::need(const Large& large, std::vector<Reach> reaches) const {
  const int buffer = buffer_of(large.array);
  const Shape& shape = large.array->shape();
  std::erase_if(reaches, [&](const Reach& reach) { return reach.access->index != buffer; });
  Need need;
  for (int d = 0; d < shape.rank; ++d) need.windows.push_back({{{0, shape[d] - 1}}});
  for (const int d : large.cut_dimensions) {
    for (const Reach& reach : reaches) {
      const Interval any_int = Interval::of(Type::I32);
      if (reach.indices[d].within(any_int.low + 1, any_int.high - 1)) continue;
      throw Error(reach.access->location,
                  fmt::format("the reach of this access to `{}` cannot be bounded in dimension {}",
                              lowered_.kernel.buffers[buffer].name, d),
                  "limit the offset from pos with clamp(offset, -r, r), or give that dimension one chunk");
    }
    need.windows[d] = analysis::find_window(reaches, d, shape[d]);
  }
  for (const Reach& reach : reaches) {
    const std::optional<Box> box =
        reach.access->op == ir::Op::Load ? std::nullopt : touched_box(reach, shape);
    if (!box) continue;
    if (need.written.empty()) need.written = *box;
    std::ranges::transform(need.written, *box, need.written.begin(), [](ir::Interval a, ir::Interval b) {
      return ir::Interval{std::min(a.low, b.low), std::max(a.high, b.high)};
    });
  }
  return need;
}

std::vector<SplitLaunch::Need> SplitLaunch::needs(const Box& box) const {
  // The seed is not known yet, and another one would give the bounds of other random numbers.
  std::vector<Interval> params;
  for (size_t i = 0; i < params_.size(); ++i) {
    const bool is_seed = lowered_.params[i].kind == lower::ParamSource::Kind::Seed;
    params.push_back(is_seed ? Interval::of(Type::I64) : Interval::of(params_[i]));
  }
  const std::vector<Reach> reaches = analysis::find_reach(lowered_.kernel, params, contents_, box);
  std::vector<Need> needs;
  needs.reserve(large_.size());
  for (const Large& large : large_) needs.push_back(need(large, reaches));
  return needs;
}

std::vector<Number> SplitLaunch::run(const Box& box, std::span<const Value> arrays, int64_t seed) {
  if (!code_) code_.emplace(devices_, Place::ChosenDevice, transform::through_windows(kernel_, cuts_));
  std::vector<Number> params = params_;
  for (size_t i = 0; i < params.size(); ++i) {
    if (lowered_.params[i].kind == lower::ParamSource::Kind::Seed) params[i].integer = seed;
  }
  const auto add_cut = [&](int64_t origin, int64_t extent) {
    params.insert(params.end(), {Number::of_integer(origin), Number::of_integer(extent)});
  };
  for (const auto [buffer, d] : cuts_) {
    if (buffer == transform::Cut::of_grid) add_cut(box[d].low, box[d].high - box[d].low + 1);
  }

  std::vector<Array*> buffers(buffers_.size());
  std::ranges::transform(buffers_, buffers.begin(), [](const ArrayPtr& array) { return array.get(); });
  auto next = arrays.begin();
  const auto take = [&](int buffer, const Shape& shape) -> Array& {
    Array* const array = next == arrays.end() ? nullptr : (next++)->array();
    if (!array || array->shape() != shape || array->type() != buffers[buffer]->type()) {
      fail("a chunk of `{}` lacks the size or type that its Dask array declares",
           lowered_.kernel.buffers[buffer].name);
    }
    return *(buffers[buffer] = array);
  };
  const std::vector<Need> all = needs(box);
  for (size_t i = 0; i < large_.size(); ++i) {
    Shape shape = large_[i].array->shape();
    for (const int d : large_[i].cut_dimensions) {
      shape.extents[d] = all[i].windows[d].extent();
      add_cut(all[i].windows[d].origin, shape[d]);
    }
    take(buffer_of(large_[i].array), shape);
  }
  for (const auto& [buffer, combine] : updated_) {
    Array& part = take(buffer, buffers[buffer]->shape());
    ir::fill_with_neutral({part.write(), part.bytes()}, combine, real_type(part.type()));
  }

  std::vector<Number> outputs;
  outputs.reserve(lowered_.kernel.outputs.size());
  for (const ir::Output& output : lowered_.kernel.outputs)
    outputs.push_back(ir::identity(output.combine, output.type));
  const LaunchArguments arguments{params, buffers, outputs};
  code_->routine_for(arguments)->executable().run(arguments);
  devices_.synchronize();
  return outputs;
}

std::vector<Value> SplitLaunch::results(std::span<const std::vector<int64_t>> shares) const {
  std::vector<Number> outputs;
  for (const ir::Output& output : lowered_.kernel.outputs) {
    const Type wide = is_float(output.type) ? Type::F64 : output.type;
    Number total = ir::identity(output.combine, wide);
    for (const std::vector<int64_t>& share : shares) {
      total = ir::evaluate(output.combine, wide,
                           std::array{total, Number::of_integer(share.at(outputs.size()), wide)});
    }
    outputs.push_back(ir::evaluate(ir::Op::Convert, output.type, std::array{total}));
  }
  std::vector<Value> results;
  results.reserve(lowered_.results.size());
  for (const lower::Lowered::Result& result : lowered_.results)
    results.push_back(result_value(result, outputs));
  return results;
}

}  // namespace qc::embed
