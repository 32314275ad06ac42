#include "compiler/pipeline/joint.h"

#include <fmt/core.h>

#include <algorithm>

#include "compiler/support/extent_limit.h"

namespace qc::pipeline {

using namespace ir;

Joint::Joint(const Graph& graph, const Group& group) : graph_(graph), group_(group) {
  const auto keep_constants = [&](const std::vector<Size>& sizes) {
    for (const Size& size : sizes) {
      if (size.is_constant()) sizes_[size.factor] = size;
    }
  };
  for (const int number : group) {
    const Stage& stage = graph.stages()[number];
    keep_constants(stage.kernel->grid);
    for (size_t i = 0; i < stage.arrays.size(); ++i) {
      if (stage.arrays[i] >= 0) keep_constants(stage.kernel->buffers[i].extents);
    }
    stage_.launches.insert(stage_.launches.end(), stage.launches.begin(), stage.launches.end());
  }
  std::ranges::sort(stage_.launches);
}

Interface Joint::empty_interface() const {
  const Kernel& last = *graph_.stages()[group_.back()].kernel;
  Reordering reordering = last.reordering;
  for (const int stage : group_) reordering = std::min(reordering, graph_.stages()[stage].kernel->reordering);
  return {.name = "pipeline",
          .location = last.location,
          .outputs = last.outputs,
          .wide = std::ranges::any_of(group_, [&](int stage) { return graph_.stages()[stage].kernel->wide; }),
          .reordering = reordering};
}

int Joint::add_param(Builder& b, Param param, const Number& value, Source source) {
  param.name = fmt::format("{}_{}", param.name, stage_.params.size());
  stage_.params.push_back(value);
  stage_.sources.push_back(source);
  premises_.push_back(source.launch < 0);
  return b.add_param(std::move(param));
}

std::vector<Size> Joint::sizes(Builder& b, std::span<const int64_t> extents) {
  std::vector<Size> sizes;
  for (const int64_t extent : extents) {
    const auto [size, is_new] = sizes_.try_emplace(extent, Size{extent});
    if (is_new && extent > usual_channels) {
      const bool is_long = extent > Interval::of(Type::I32).high;
      const Param param{
          "size", is_long ? Type::I64 : Type::I32, {1, is_long ? Interval{}.high : extent_limit(extent)}};
      size->second = {1, fixed_param(b, param, Number::of_integer(extent, param.type))};
    }
    sizes.push_back(size->second);
  }
  return sizes;
}

Value Joint::param(Builder& b, int stage, int param) {
  const Stage& from = graph_.stages()[stage];
  const Param& declared = from.kernel->params[param];
  if (from.kernel->is_extent(param))
    return b.size(sizes(b, std::array{from.params[param].integer}).front(), declared.type);
  const auto [known, is_new] = params_.try_emplace({stage, param});
  if (is_new) {
    known->second = add_param(b, declared, from.params[param], from.sources[param]);
    if (from.footprint->consulted[param]) premises_.back() = true;
  }
  return b.leaf(Op::Param, known->second);
}

int Joint::global(Builder& b, int stage, int buffer, const Extents& extents) {
  const Stage& from = graph_.stages()[stage];
  const auto [known, is_new] = globals_.try_emplace({from.arrays[buffer], extents});
  if (is_new) {
    const Buffer& seen = from.kernel->buffers[buffer];
    known->second = local(b, {seen.name, seen.type, sizes(b, extents)});
    stage_.arrays.back() = from.arrays[buffer];
  }
  return known->second;
}

int Joint::local(Builder& b, Buffer buffer) {
  buffer.name = fmt::format("{}_{}", buffer.name, stage_.arrays.size());
  stage_.arrays.push_back(-1);
  return b.add_buffer(std::move(buffer));
}

Stage Joint::finish(Kernel kernel) {
  stage_.arrays.resize(kernel.buffers.size(), -1);
  for (size_t i = 0; i < kernel.buffers.size(); ++i) {
    if (!kernel.buffers[i].read && !kernel.buffers[i].written) stage_.arrays[i] = -1;
  }
  stage_.kernel = std::make_shared<const Kernel>(std::move(kernel));
  return std::move(stage_);
}

}  // namespace qc::pipeline
