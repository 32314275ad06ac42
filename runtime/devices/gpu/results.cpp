#include "runtime/devices/gpu/results.h"

#include <algorithm>
#include <functional>

#include "runtime/core/console.h"
#include "runtime/devices/sites.h"

namespace qc::gpu {
namespace {

using ir::Op;
using Record = std::span<int64_t>;

// Typed, as a launch can have thousands of groups and ir::evaluate would take longer than the kernel.
template <class Partial, class Total>
Total fold(Op combine, const std::byte* column, size_t stride, int64_t groups) {
  const auto with = [&](auto operation) {
    const auto* partial = reinterpret_cast<const Partial*>(column);
    auto total = static_cast<Total>(partial[0]);
    for (int64_t g = 1; g < groups; ++g) total = operation(total, partial[g * stride]);
    return total;
  };
  switch (combine) {
    case Op::Add: return with([](Total a, Partial b) { return a + static_cast<Total>(b); });
    case Op::Mul: return with([](Total a, Partial b) { return a * static_cast<Total>(b); });
    case Op::Min:
      return with(
          [](Total a, Partial b) { return static_cast<Total>(std::min(static_cast<Partial>(a), b)); });
    case Op::Max:
      return with(
          [](Total a, Partial b) { return static_cast<Total>(std::max(static_cast<Partial>(a), b)); });
    default: break;
  }
  if constexpr (std::is_integral_v<Total>) {
    if (combine == Op::And) return with(std::bit_and<Total>());
    return combine == Op::Or ? with(std::bit_or<Total>()) : with(std::bit_xor<Total>());
  }
  throw std::logic_error("floats have no bit operations");
}

template <class Partial>
Number total(const ir::Output& output, const std::byte* column, size_t stride, int64_t groups) {
  if constexpr (std::is_integral_v<Partial>) {
    const auto wrapped =
        static_cast<Partial>(fold<Partial, uint64_t>(output.combine, column, stride, groups));
    return Number::of_integer(wrapped, output.type);
  } else {
    return Number::of_real(fold<Partial, double>(output.combine, column, stride, groups), output.type);
  }
}

// The records that were written, by rank and else in their order.
class Records {
 public:
  Records(GpuDevice& device, const LaunchPlan& plan, Argument::Role role, int64_t wanted) {
    const ir::Buffer& buffer = plan.kernel.buffers[plan.find(role)->index];
    const int64_t width = buffer.extents[1].factor;
    words_.resize(std::min(wanted, buffer.extents[0].factor) * width);
    device.workspace(role, 0, 0)
        .download(reinterpret_cast<std::byte*>(words_.data()), 0, words_.size() * sizeof(int64_t));
    for (size_t start = 0; start < words_.size(); start += width)
      sorted.push_back(Record(words_).subspan(start, width));
    std::ranges::stable_sort(sorted, {}, [](Record record) { return record[0]; });
  }

  std::vector<Record> sorted;

 private:
  std::vector<int64_t> words_;
};

// A device may lack doubles, so a float comes as its own bits.
std::span<const int64_t> site_values(const ir::Site& site, Record record) {
  const Record values = record.subspan(record_header);
  for (size_t i = 0; i < site.types.size(); ++i) {
    if (site.types[i] == Type::F32) values[i] = Number::load(Type::F32, &values[i]).integer;
  }
  return values;
}

void print_lines(GpuDevice& device, const LaunchPlan& plan, int64_t count, std::span<const Number> params) {
  const Records records(device, plan, Argument::Role::Prints, count);
  for (const Record record : records.sorted) {
    const ir::Site& site = plan.kernel.sites.at(record[1]);
    write_output(site_text(site, site_values(site, record), params) + "\n");
  }
  if (count == std::ssize(records.sorted)) return;
  report({.location = plan.kernel.location,
          .message = fmt::format("the kernel printed {} lines, and {} keeps only {} of a launch", count,
                                 device.name(), records.sorted.size()),
          .fix = "--device cpu prints them all",
          .is_warning = true});
}

}  // namespace

void combine_partials(const LaunchPlan& plan, const Argument& argument, const std::byte* partials,
                      int64_t groups, std::span<Number> outputs) {
  const Type type = plan.kernel.buffers[argument.index].type;
  const auto combine = type == Type::F64   ? total<double>
                       : type == Type::F32 ? total<float>
                       : type == Type::I32 ? total<int32_t>
                       : type == Type::U32 ? total<uint32_t>
                       : type == Type::I64 ? total<int64_t>
                                           : total<uint64_t>;
  for (size_t i = 0; i < argument.outputs.size(); ++i) {
    const int output = argument.outputs[i];
    outputs[output] =
        combine(plan.kernel.outputs[output], partials + i * byte_size(type), argument.outputs.size(), groups);
  }
}

std::array<uint32_t, counter_count> take_counters(GpuDevice& device) {
  constexpr std::array<uint32_t, counter_count> zeros{};
  std::array<uint32_t, counter_count> counters{};
  Block& block = device.workspace(Argument::Role::Counters, 0, sizeof counters);
  block.download(reinterpret_cast<std::byte*>(counters.data()), 0, sizeof counters);
  if (counters != zeros) block.upload(reinterpret_cast<const std::byte*>(zeros.data()), 0, sizeof zeros);
  return counters;
}

void deliver_reports(GpuDevice& device, const LaunchPlan& plan, std::span<const Number> params) {
  const auto counters = take_counters(device);
  if (counters[print_count] > 0) print_lines(device, plan, counters[print_count], params);
  if (counters[fault_count] == 0) return;
  const Records faults(device, plan, Argument::Role::Faults, counters[fault_count]);
  const ir::Site& site = plan.kernel.sites.at(faults.sorted.front()[1]);
  throw fault_error(site, site_values(site, faults.sorted.front()), params);
}

}  // namespace qc::gpu
