#include "runtime/graph/graph.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "compiler/support/thresholds.h"
#include "runtime/core/console.h"
#include "runtime/core/host_memory.h"

namespace qc::graph {
namespace {

void release(const Batch& batch) {
  for (const ArrayPtr& array : batch.arrays) {
    array->pending = nullptr;
    array->awaits_write = false;
  }
}

// Stands in for launches that will never run, so that their results cannot be taken for right.
class LostWork final : public PendingWork {
  void finish() override { fail("this array was never computed, because of an earlier error"); }
};

void mark_as_lost(const Batch& batch) {
  static LostWork lost;
  for (const Launch& launch : batch.launches) {
    for (size_t i = 0; i < launch.arrays.size(); ++i) {
      if (!launch.footprint->uses[i].writes) continue;
      Array& array = *batch.arrays[launch.arrays[i]];
      array.pending = &lost;
      array.awaits_write = true;
    }
  }
}

pipeline::Array describe(const ArrayPtr& array) {
  pipeline::Extents shape(array->shape().extents.begin(), array->shape().extents.begin() + array->rank());
  if (is_complex(array->type())) shape.push_back(2);
  return {std::move(shape), static_cast<int64_t>(array->bytes()), array->is_blank(), holders(array) > 0,
          array->is_lent};
}

pipeline::Stage describe(const Launch& launch, int number) {
  pipeline::Stage stage{launch.routine->kernel(),
                        launch.params,
                        {},
                        launch.arrays,
                        launch.footprint,
                        {number},
                        granule_of(launch.routine->executable())};
  for (int param = 0; param < std::ssize(launch.params); ++param) stage.sources.push_back({number, param});
  return stage;
}

// All that a plan depends on. A footprint belongs to one routine and to the numbers that steer its indices.
std::vector<int64_t> structure_of(const Batch& batch) {
  std::vector<int64_t> key;
  for (const Launch& launch : batch.launches) {
    key.push_back(reinterpret_cast<int64_t>(launch.footprint.get()));
    key.insert(key.end(), launch.arrays.begin(), launch.arrays.end());
  }
  for (const ArrayPtr& array : batch.arrays) {
    key.insert(key.end(), array->shape().extents.begin(), array->shape().extents.end());
    key.push_back(array->is_blank() + 2 * (holders(array) > 0) + 4 * array->is_lent);
  }
  return key;
}

bool writes_a_sliver(const pipeline::Footprint& footprint, std::span<Array* const> arrays) {
  for (size_t i = 0; i < arrays.size(); ++i) {
    if (footprint.uses[i].writes && footprint.total_work() < static_cast<double>(arrays[i]->count()))
      return true;
  }
  return false;
}

std::string lines_text(const Batch& batch, std::span<const int> launches, Location from) {
  std::vector<std::string> places;
  for (const int launch : launches) {
    const Location place = batch.launches[launch].place;
    const std::string text = place.file == from.file ? std::to_string(place.line) : place.file_and_line();
    if (place && std::ranges::count(places, text) == 0) places.push_back(text);
  }
  return fmt::format("line{} {}", places.size() > 1 ? "s" : "", fmt::join(places, ", "));
}

}  // namespace

Graph::Graph(const Options& options, std::function<Location()> users_place)
    : options_(options),
      users_place_(std::move(users_place)),
      is_enabled_(options.tuning.is_enabled("graph")),
      planner_(options.tuning) {}

Graph::~Graph() { release(batch_); }

bool Graph::is_worth_waiting(const Routine& routine, std::span<Array* const> arrays) const {
  bool gains = false;
  size_t bytes = 0;
  for (Array* array : arrays) {
    if (!array) continue;
    gains = gains || array->pending || static_cast<int64_t>(array->bytes()) >= threshold::waiting_bytes();
    bytes += array->bytes();
  }
  const auto can_be_held = [&](Array* array) {
    return !array || (array->count() > 0 && !array->weak_from_this().expired() &&
                      (!array->pending || array->pending == this));
  };
  return gains && is_enabled_ && routine.may_wait() && std::ranges::all_of(arrays, can_be_held) &&
         routine.device().is_sure_to_hold(bytes) && !(is_empty() && is_memory_capped());
}

void Graph::launch(const RoutinePtr& routine, const LaunchArguments& arguments) {
  if (!is_worth_waiting(*routine, arguments.buffers)) return routine->executable().run(arguments);
  Launch launch{routine,
                {arguments.params.begin(), arguments.params.end()},
                routine->footprint(arguments.params),
                users_place_()};
  // A GPU cannot be interrupted anyway.
  const double work = routine->device().kind() == Device::Kind::Cpu ? launch.footprint->total_work() : 0;
  const auto most_work = static_cast<double>(threshold::waiting_work());
  bool is_refused = false;
  for (size_t i = 0; i < arguments.buffers.size(); ++i)
    is_refused = is_refused || (launch.footprint->uses[i].writes && arguments.buffers[i]->is_read_only);
  if (is_refused || std::isinf(launch.footprint->work) || work > most_work)
    return routine->executable().run(arguments);

  const bool is_sliver = writes_a_sliver(*launch.footprint, arguments.buffers);
  if (is_sliver && slivers_ == threshold::waiting_slivers()) finish();
  if (is_sliver && is_empty()) return routine->executable().run(arguments);

  if (!batch_.launches.empty() &&
      (work_ + work > most_work || &batch_.launches.front().routine->device() != &routine->device() ||
       is_full()))
    finish();
  if (options_.explain) routine->executable().prepare(arguments);
  work_ += work;
  slivers_ += is_sliver;
  add(std::move(launch), arguments.buffers);
  if (!arguments.outputs.empty()) finish(arguments.outputs);
}

void Graph::add(Launch launch, std::span<Array* const> arrays) {
  launch.arrays.assign(arrays.size(), -1);
  for (size_t i = 0; i < arrays.size(); ++i) {
    const pipeline::Use& use = launch.footprint->uses[i];
    if (!use.reads && !use.writes) continue;
    Array* const array = arrays[i];
    launch.arrays[i] =
        static_cast<int>(std::ranges::find(batch_.arrays, array, &ArrayPtr::get) - batch_.arrays.begin());
    if (!std::exchange(array->pending, this)) batch_.arrays.push_back(array->shared_from_this());
    array->awaits_write = array->awaits_write || use.writes;
  }
  batch_.launches.push_back(std::move(launch));
}

// A loop over many images must not keep them all.
bool Graph::is_full() const {
  int64_t dropped = 0;
  int64_t largest = 0;
  for (const ArrayPtr& array : batch_.arrays) {
    const auto bytes = static_cast<int64_t>(array->bytes());
    if (array->has_memory() && holders(array) == 0) dropped += bytes;
    largest = std::max(largest, bytes);
  }
  return std::ssize(batch_.launches) >= threshold::waiting_launches() ||
         dropped > std::max(threshold::waiting_input_bytes(), largest);
}

const Plan& Graph::find_plan() {
  std::vector<int64_t> key = structure_of(batch_);
  Device& device = batch_.launches.front().routine->device();
  if (std::ssize(plans_) >= threshold::kept_plans() && !plans_.contains(key)) {
    device.synchronize();
    plans_.clear();
  }
  Entry& entry = plans_[std::move(key)];
  if (!entry.plan || static_cast<double>(entry.runs) >= entry.plan->runs_to_improve) {
    std::vector<pipeline::Stage> stages;
    entry.footprints.clear();
    for (const Launch& launch : batch_.launches) {
      entry.footprints.push_back(launch.footprint);
      stages.push_back(describe(launch, static_cast<int>(stages.size())));
    }
    std::vector<pipeline::Array> arrays(batch_.arrays.size());
    std::ranges::transform(batch_.arrays, arrays.begin(),
                           [](const ArrayPtr& array) { return describe(array); });
    entry.plan = planner_.plan({std::move(stages), std::move(arrays)}, device, entry.runs);
    if (options_.explain) explain(*entry.plan);
  }
  ++entry.runs;
  return *entry.plan;
}

void Graph::finish(std::span<Number> outputs) {
  if (batch_.launches.empty()) return;
  std::optional<Execution> execution;
  const auto take_batch = [&] {
    release(batch_);
    work_ = 0;
    slivers_ = 0;
    return std::exchange(batch_, {});
  };
  const auto take_rest = [&] { return execution ? std::move(*execution).rest() : take_batch(); };
  try {
    const Plan& plan = find_plan();
    execution.emplace(plan, take_batch(), scratch_).run(outputs);
  } catch (const Interrupted&) {
    // The program has gone past these launches, so their arrays must still get their values.
    Batch rest = take_rest();
    for (Launch& launch : rest.launches) {
      if (!launch.routine || !launch.routine->kernel()->outputs.empty()) continue;
      const std::vector<Array*> arrays = rest.buffers(launch.arrays);
      add(std::move(launch), arrays);
    }
    throw;
  } catch (...) {
    mark_as_lost(take_rest());
    throw;
  }
}

void Graph::finish_regardless() {
  bool was_interrupted = false;
  while (!is_empty()) {
    was_interrupted = interrupt_requested.exchange(false) || was_interrupted;
    try {
      finish();
    } catch (const Interrupted&) {
      was_interrupted = true;
    }
  }
  if (was_interrupted) interrupt_requested = true;
}

void Graph::explain(const Plan& plan) {
  const auto say = [&](int launch, std::string_view verdict, const auto& detail) {
    const Location place = batch_.launches[launch].place;
    if (!place) return;
    const std::string text = fmt::format("{}: {}: {}\n", place.file_and_line(), verdict, detail(place));
    if (explained_.insert(text).second) write_message(text);
  };
  for (const Step& step : plan.steps) {
    if (step.launches.size() == 1) continue;
    say(step.launches.back(), "pipeline", [&](Location place) {
      return fmt::format("{}: {}", lines_text(batch_, step.launches, place), step.summary);
    });
  }
  for (const pipeline::Seam& seam : plan.seams) {
    say(seam.consumer, "not fused", [&](Location place) {
      return fmt::format("with {}, as {}", lines_text(batch_, {&seam.producer, 1}, place), seam.reason);
    });
  }
}

}  // namespace qc::graph
