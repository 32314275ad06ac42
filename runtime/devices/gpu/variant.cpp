#include "runtime/devices/gpu/variant.h"

#include <algorithm>

#include "compiler/schedule/gpu/schedule.h"
#include "runtime/core/abandon.h"
#include "runtime/devices/gpu/results.h"

namespace qc::gpu {
namespace {

using Role = Argument::Role;

size_t partial_bytes(const LaunchPlan& plan, const Argument& argument, int64_t groups) {
  return groups * argument.outputs.size() * byte_size(plan.kernel.buffers[argument.index].type);
}

struct Built {
  std::shared_ptr<Pool> pool;  // Keeps the driver for as long as the function needs it.
  std::unique_ptr<Function> function;
  std::string binary;
};

Built build(const std::shared_ptr<Pool>& pool, const codegen::CSource& source) {
  Built built{pool, pool->driver().build(source.text, source.entries[0])};
  built.binary = built.function->binary();
  return built;
}

}  // namespace

std::unique_ptr<Function> load_or_build(GpuDevice& device, const codegen::CSource& source) {
  const std::string key = device.info().identity + "\n" + source.text;
  if (const auto binary = device.cache().find(key)) {
    if (std::unique_ptr<Function> function = device.driver().load(*binary, source.entries[0]))
      return function;
  }
  Built built = result_or_abandon([pool = device.shared_pool(), source] { return build(pool, source); });
  if (!built.binary.empty()) device.cache().put(key, built.binary);
  return std::move(built.function);
}

Variant::Variant(GpuDevice& device, LaunchPlan plan, bool could_shrink)
    : device_(device),
      plan_(std::move(plan)),
      could_shrink_(could_shrink),
      words_(plan_.arguments.size()),
      raw_(plan_.arguments.size()) {}

void Variant::compile() {
  if (function_) return;
  if (failure_) throw Error(*failure_);
  try {
    function_ = load_or_build(device_, codegen::print_c({&plan_, 1}, device_.info().dialect()));
  } catch (const Error& error) {
    failure_ = error;
    throw;
  }
  if (plan_.request.bytes > 0) function_->request_shared_memory(plan_.request.bytes);
}

void Variant::collect(const LaunchArguments& arguments) {
  if (plan_.find(Role::Counters)) deliver_reports(device_, plan_, arguments.params);
  if (!arguments.outputs.empty())
    plan_.max_groups ? fetch_outputs(arguments.outputs) : run_finishers(arguments.outputs);
}

void Variant::bind(const LaunchArguments& arguments) {
  groups_ = plan_.groups(arguments.params);
  device_.pool().begin_use();
  int scratch_count = 0;
  for (size_t i = 0; i < raw_.size(); ++i) {
    const Argument& argument = plan_.arguments[i];
    raw_[i] = {&words_[i], sizeof(Handle)};
    if (argument.role == Role::Param) {
      Number number = arguments.params[argument.index];
      number.type = ir::register_type(plan_.kernel.params[argument.index].type);
      number.store(&words_[i]);
      raw_[i].size = byte_size(number.type);
      continue;
    }
    const ir::Buffer& buffer = plan_.kernel.buffers[argument.index];
    if (argument.role == Role::Array) {
      words_[i] = device_.pool().place(*arguments.buffers[argument.index], buffer.written).handle();
    } else if (argument.role == Role::Copy) {
      Array& table = *arguments.buffers[argument.index];
      std::vector<std::byte>& copy = copies_[i];
      copy.resize(copy_bytes(buffer));
      std::copy_n(table.read(), table.bytes(), copy.data());
      raw_[i] = {copy.data(), copy.size()};
    } else if (argument.role != Role::Partials) {
      const int number = argument.role == Role::Scratch ? scratch_count++ : 0;
      words_[i] = device_.workspace(argument.role, number, *buffer.constant_count() * byte_size(buffer.type))
                      .handle();
    }
  }
  if (!plan_.kernel.outputs.empty()) plan_.max_groups ? bind_partials() : bind_finishers();
}

void Variant::bind_partials() {
  const std::span<std::byte> mapped =
      device_.driver().mapped_memory(groups_ * plan_.kernel.outputs.size() * sizeof(double));
  partials_are_mapped_ = !mapped.empty();
  size_t offset = 0;
  int number = 0;
  for (size_t i = 0; i < raw_.size(); ++i) {
    const Argument& argument = plan_.arguments[i];
    if (argument.role != Role::Partials) continue;
    words_[i] =
        partials_are_mapped_
            ? reinterpret_cast<Handle>(mapped.data() + offset)
            : device_.workspace(Role::Partials, number++, partial_bytes(plan_, argument, groups_)).handle();
    offset += groups_ * argument.outputs.size() * sizeof(double);
  }
}

void Variant::bind_finishers() {
  for (size_t i = 0; i < raw_.size(); ++i) {
    const Argument& argument = plan_.arguments[i];
    if (argument.role != Role::Partials) continue;
    Finisher& finisher = finishers_[i];
    if (!finisher.executable) finisher.executable = device_.compile_helper(finishing_kernel(plan_, argument));
    finisher.partials.emplace(plan_.kernel.buffers[argument.index].type,
                              Shape{groups_, std::ssize(argument.outputs)});
    words_[i] = device_.pool().place(*finisher.partials, true).handle();
  }
}

void Variant::run_finishers(std::span<Number> outputs) {
  for (auto& [argument, finisher] : finishers_) {
    const std::vector<int>& carried = plan_.arguments[argument].outputs;
    std::vector<Number> totals(carried.size());
    try {
      finisher.executable->run(
          {std::array{Number::of_integer(groups_)}, std::array{&*finisher.partials}, totals});
    } catch (const Refusal&) {
      // The kernel itself has run, and must not run again elsewhere.
      combine_partials(plan_, plan_.arguments[argument], finisher.partials->read(), groups_, outputs);
      continue;
    }
    finisher.partials.reset();
    for (size_t i = 0; i < carried.size(); ++i) {
      outputs[carried[i]] =
          ir::evaluate(ir::Op::Convert, plan_.kernel.outputs[carried[i]].type, {&totals[i], 1});
    }
  }
}

// Some drivers run larger groups than they say, so a kernel's own block gets a try.
void Variant::launch() {
  if (could_shrink_ && plan_.threads > function_->most_threads())
    throw too_many_threads(device_.name(), plan_.threads, function_->most_threads());
  function_->launch(groups_, plan_.threads, raw_);
}

void Variant::discard_reports() {
  if (plan_.find(Role::Counters)) take_counters(device_);
}

void Variant::fetch_outputs(std::span<Number> outputs) {
  if (partials_are_mapped_) device_.driver().synchronize();
  for (size_t i = 0; i < raw_.size(); ++i) {
    const Argument& argument = plan_.arguments[i];
    if (argument.role != Role::Partials) continue;
    std::vector<std::byte> copy(partials_are_mapped_ ? 0 : partial_bytes(plan_, argument, groups_));
    if (!partials_are_mapped_) device_.driver().download(copy.data(), words_[i], 0, copy.size());
    const auto* partials = partials_are_mapped_ ? reinterpret_cast<const std::byte*>(words_[i]) : copy.data();
    combine_partials(plan_, argument, partials, groups_, outputs);
  }
}

}  // namespace qc::gpu
