#include "runtime/devices/gpu/gpu_device.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "compiler/pipeline/footprint.h"
#include "compiler/schedule/gpu/schedule.h"
#include "compiler/support/error.h"
#include "compiler/support/thresholds.h"
#include "runtime/core/console.h"
#include "runtime/core/profile.h"
#include "runtime/devices/gpu/tuner.h"

namespace qc::gpu {
namespace {

// A kernel, with a variant for each situation in which it has been launched.
class GpuExecutable final : public Executable {
 public:
  GpuExecutable(GpuDevice& device, const ir::Kernel& kernel, const Tuning& tuning)
      : device_(device), scheduler_(kernel, device.info().limits, tuning) {}

  void launch(const LaunchArguments& arguments) override {
    while (!start(arguments)) {
    }
    latest_->collect(arguments);
  }

  std::function<void()> prepare(const LaunchArguments& arguments) override {
    latest_ = slot_for(arguments).variant;
    if (latest_->is_compiled()) return {};
    return [variant = latest_] { variant->compile(); };
  }

  std::string summary() const override {
    return shown_plan([](const LaunchPlan& plan) { return plan.summary(); });
  }
  std::string code() const override {
    return shown_plan([&](const LaunchPlan& plan) {
      return codegen::print_c({&plan, 1}, device_.info().dialect()).text;
    });
  }

 private:
  struct Slot {
    std::shared_ptr<Variant> variant;
    std::vector<Choice> untried;  // Empty once the variant is final.
    std::string cache_key;
    bool has_run = false;
    int64_t first_turn = 0;
    double work_of_a_launch = 0;  // In instructions.
    double work = 0;
  };

  // False if the driver wants smaller groups for this kernel, which the next try will then have.
  bool start(const LaunchArguments& arguments) try {
    Slot& slot = slot_for(arguments);
    if (slot.has_run && !slot.untried.empty() && repays_effort(slot)) {
      const Profile::Span span(Profile::Activity::Compile, {});
      tune(slot, arguments);
    }
    latest_ = slot.variant;
    if (!latest_->is_compiled()) {
      const Profile::Span span(Profile::Activity::Compile, {});
      latest_->compile();
    }
    latest_->bind(arguments);
    latest_->launch();
    if (!std::exchange(slot.has_run, true)) slot.first_turn = device_.turn();
    slot.work += slot.work_of_a_launch;
    return true;
  } catch (const Refusal& refusal) {
    if (!scheduler_.limit_groups(refusal.most_threads)) throw;
    device_.driver().synchronize();
    slots_.clear();
    variants_.clear();
    return false;
  } catch (const Error& error) {
    throw Refusal(error);
  }

  // Only memory lent by another library can be out of line.
  static bool are_aligned(std::span<Array* const> arrays) {
    return std::ranges::all_of(arrays, [](Array* array) {
      const auto* block = array ? dynamic_cast<const Block*>(array->device_memory()) : nullptr;
      return !block || !block->is_borrowed() || block->handle() % 16 == 0;
    });
  }

  template <class Show>
  std::string shown_plan(const Show& show) const {
    if (latest_) return show(latest_->plan());
    return show(scheduler_.plan(scheduler_.choices(scheduler_.general_situation()).front()));
  }

  // Fast code and tuning take about a second. One pass through a script seldom earns that back. A kernel that
  // runs for long is likely to, and so is one that the program comes back to after it has had its results.
  bool repays_effort(const Slot& slot) const {
    const auto enough = device_.info().limits.is_cpu ? threshold::work_to_repay_tuning_on_cpu
                                                     : threshold::work_to_repay_tuning;
    return (slot.has_run && slot.first_turn < device_.turn()) ||
           slot.work + slot.work_of_a_launch >= static_cast<double>(enough());
  }

  Slot& slot_for(const LaunchArguments& arguments) {
    const Situation situation = scheduler_.situation(arguments.params, are_aligned(arguments.buffers));
    Slot& slot = slots_[situation];
    if (slot.variant) return slot;
    const Profile::Span span(Profile::Activity::Compile, {});
    slot.variant = variant(situation.size_class == 0 ? scheduler_.choices(situation).front()
                                                     : first_choice(slot, situation, arguments.params));
    return slot;
  }

  Choice first_choice(Slot& slot, const Situation& situation, std::span<const Number> params) {
    std::vector<Choice> choices = scheduler_.choices(situation);
    slot.cache_key = fmt::format("tuning\n{}\n{}\n{}", device_.info().identity, situation.size_class,
                                 ir::print(scheduler_.kernel()));
    const std::optional<std::string> winner = device_.cache().find(slot.cache_key);
    const auto known = std::ranges::find(choices, winner.value_or(""), &Choice::text);
    if (known != choices.end()) return *known;
    const std::optional<Choice> quick = scheduler_.quick_choice(situation);
    slot.work_of_a_launch =
        quick ? pipeline::find_footprint(scheduler_.kernel(), params).total_work() : INFINITY;
    const Choice first = quick && !repays_effort(slot) ? *quick : choices.front();
    if (choices != std::vector{first}) slot.untried = std::move(choices);
    return first;
  }

  std::shared_ptr<Variant> variant(const Choice& choice) {
    std::shared_ptr<Variant>& known = variants_[choice];
    if (!known)
      known = std::make_shared<Variant>(device_, scheduler_.plan(choice), scheduler_.kernel().block.empty());
    return known;
  }

  void tune(Slot& slot, const LaunchArguments& arguments) {
    const std::vector<Choice> choices = std::exchange(slot.untried, {});
    std::vector<Variant*> candidates;
    candidates.reserve(choices.size());
    for (const Choice& choice : choices) candidates.push_back(variant(choice).get());
    std::vector<double> seconds{0};
    try {
      if (choices.size() > 1) seconds = time_variants(device_, candidates, arguments);
      candidates.front()->compile();
    } catch (const Refusal&) {
      throw;
    } catch (const Error&) {
      return;  // The variant that has run will do.
    }
    slot.variant = variant(choices.front());
    if (seconds.empty()) return;
    for (size_t i = 0; device_.tuning().time_passes && choices.size() > 1 && i < choices.size(); ++i) {
      write_message(fmt::format("{}: --schedule {} {:.4f} ms\n", scheduler_.kernel().name, choices[i].text(),
                                1000 * seconds[i]));
    }
    const Choice& winner = choices[std::ranges::min_element(seconds) - seconds.begin()];
    slot.variant = variant(winner);
    device_.cache().put(slot.cache_key, winner.text());
  }

  GpuDevice& device_;
  Scheduler scheduler_;
  std::map<Situation, Slot> slots_;
  std::map<Choice, std::shared_ptr<Variant>> variants_;
  std::shared_ptr<Variant> latest_;
};

bool uses_doubles(const ir::Kernel& kernel) {
  return ir::contains(kernel.body, [](const ir::Inst& inst) {
    return std::ranges::any_of(inst.operands, [](ir::Value value) { return value.type == Type::F64; });
  });
}

}  // namespace

GpuDevice::GpuDevice(std::unique_ptr<Driver> driver, const Options& options)
    : pool_(std::make_shared<Pool>(std::move(driver))), cache_(options.use_cache), tuning_(options.tuning) {}

std::unique_ptr<Executable> GpuDevice::compile(const ir::Kernel& kernel) {
  if (!info().limits.has_double && uses_doubles(kernel)) throw lack(name(), "doubles", kernel.location);
  return std::make_unique<GpuExecutable>(*this, kernel, tuning_);
}

std::unique_ptr<Executable> GpuDevice::compile_helper(const ir::Kernel& kernel) {
  static const Tuning defaults;
  return std::make_unique<GpuExecutable>(*this, kernel, defaults);
}

Block& GpuDevice::workspace(Argument::Role role, int number, size_t bytes) {
  Workspace& space = workspaces_[{role, number}];
  if (!space.block || space.bytes < bytes) {
    space = {};
    space = {pool_->allocate(bytes), bytes};
    if (role == Argument::Role::Counters) space.block->upload(std::vector<std::byte>(bytes).data(), 0, bytes);
  }
  return *space.block;
}

}  // namespace qc::gpu
