#include "runtime/graph/strips.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "compiler/support/rounding.h"

namespace qc::graph {
namespace {

using pipeline::length;
using pipeline::Strips;

constexpr size_t cache_line = 64;
constexpr size_t page = 4096;
constexpr size_t huge_page = size_t{1} << 21;

class StripRun {
 public:
  StripRun(const Strips& plan, std::span<const StripStage> stages, std::span<const ArrayPtr> arrays)
      : plan_(plan), stages_(stages), arrays_(arrays), addresses_(arrays.size()), ends_(plan.windows.size()) {
    std::vector<bool> has_window(arrays.size());
    for (size_t i = 0; i < ends_.size(); ++i) {
      const Strips::Window& window = plan.windows[i];
      Array& array = *arrays[window.role.array];
      has_window[window.role.array] = true;
      if (window.role.needs_start) ends_[i].from = array.read();
      if (window.moves()) ends_[i].successor = std::make_unique<Array>(array.type(), array.shape());
      if (window.role.is_wanted) ends_[i].to = (window.moves() ? *ends_[i].successor : array).write();
    }
    for (const StripStage& part : stages) {
      part.stage.each_use([&](int array, const pipeline::Use& use) {
        if (!has_window[array])
          addresses_[array] =
              use.writes ? arrays[array]->write() : const_cast<std::byte*>(arrays[array]->read());
      });
    }
  }

  // `totals` has a list for each strip.
  void run(size_t first, size_t end, std::byte* scratch, std::span<std::vector<Number>> totals) const {
    std::vector<std::byte*> addresses = addresses_;
    for (size_t number = first; number < end; ++number) {
      place_windows(plan_.strips[number], scratch, addresses);
      run_stages(
          plan_.strips[number], addresses, totals[number],
          number + 1 < end ? std::span(plan_.strips[number + 1].fresh) : std::span<const Strips::Stretch>());
    }
  }

  void hand_over() {
    for (size_t i = 0; i < ends_.size(); ++i) {
      if (ends_[i].successor) arrays_[plan_.windows[i].role.array]->become(std::move(*ends_[i].successor));
    }
  }

 private:
  // Where a window's elements come from, and where they go.
  struct Ends {
    const std::byte* from = nullptr;
    std::byte* to = nullptr;
    std::unique_ptr<Array> successor;
  };

  static void copy(std::byte* to, const std::byte* from, const ir::Interval& bytes) {
    if (length(bytes) > 0) std::memmove(to + bytes.low, from + bytes.low, length(bytes));
  }

  void place_windows(const Strips::Strip& strip, std::byte* scratch, std::span<std::byte*> addresses) const {
    for (size_t i = 0; i < ends_.size(); ++i) {
      const auto skipped = static_cast<size_t>(strip.parts[i].held.low) / cache_line * cache_line;
      std::byte*& address = addresses[plan_.windows[i].role.array];
      const std::byte* const before = std::exchange(address, scratch + plan_.windows[i].place - skipped);
      copy(address, before, strip.parts[i].kept);
    }
  }

  void run_stages(const Strips::Strip& strip, std::span<std::byte* const> addresses, std::span<Number> totals,
                  std::span<const Strips::Stretch> ahead) const {
    std::vector<void*> buffers;
    cpu::Upcoming upcoming;
    for (int s = 0; s < std::ssize(stages_); ++s) {
      const auto& [stage, code, params] = stages_[s];
      for (size_t i = 0; i < ends_.size(); ++i) {
        const Strips::Window& window = plan_.windows[i];
        if (window.first == s) copy(addresses[window.role.array], ends_[i].from, strip.parts[i].fetched);
      }
      buffers.clear();
      for (const int array : stage.arrays) buffers.push_back(array < 0 ? nullptr : addresses[array]);
      if (upcoming.cursor.next >= upcoming.cursor.end && !ahead.empty()) {
        const auto [array, bytes] = ahead.front();
        upcoming = {addresses[array], {bytes.low, bytes.high + 1}};
        ahead = ahead.subspan(1);
      }
      if (length(strip.rows[s]) > 0) {
        code.run_rows(params, buffers, strip.rows[s], stage.footprint->grid[0],
                      totals.first(stage.kernel->outputs.size()), upcoming);
      }
      for (size_t i = 0; i < ends_.size(); ++i) {
        const Strips::Window& window = plan_.windows[i];
        if (window.last == s) copy(ends_[i].to, addresses[window.role.array], strip.parts[i].delivered);
      }
    }
  }

  const Strips& plan_;
  std::span<const StripStage> stages_;
  std::span<const ArrayPtr> arrays_;
  std::vector<std::byte*> addresses_;  // Of the arrays that are used in place.
  std::vector<Ends> ends_;
};

}  // namespace

std::byte* Scratch::take(size_t bytes, size_t margin) {
  if (mapping_ && bytes <= bytes_ && margin <= margin_) return start_;
  mapping_.reset();
  bytes_ = round_up(std::max(bytes, bytes_), huge_page);
  margin_ = round_up(std::max(margin, margin_), page);
  const size_t size = 2 * margin_ + huge_page + bytes_;
  void* const address = mmap(nullptr, size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (address == MAP_FAILED) fail("out of memory");
  std::shared_ptr<std::byte> mapping(static_cast<std::byte*>(address),
                                     [size](std::byte* at) { munmap(at, size); });
  const auto first = reinterpret_cast<size_t>(address);
  start_ = mapping.get() + (round_up(first + margin_, huge_page) - first);
  if (mprotect(start_, bytes_, PROT_READ | PROT_WRITE) != 0) fail("out of memory");
  madvise(start_, bytes_, MADV_HUGEPAGE);
  mapping_ = std::move(mapping);
  return start_;
}

void run_strips(const Strips& plan, std::span<const StripStage> stages, std::span<const ArrayPtr> arrays,
                std::span<Number> outputs, cpu::Workers& workers, Scratch& scratch) {
  size_t largest = 0;
  for (const Strips::Window& window : plan.windows)
    largest = std::max(largest, arrays[window.role.array]->bytes());
  const int64_t runs = (std::ssize(plan.strips) + plan.run_length - 1) / plan.run_length;
  const size_t share = round_up(plan.scratch_bytes + 1, page);
  std::byte* const memory = scratch.take(share * std::min<size_t>(workers.count(), runs), largest);
  StripRun run(plan, stages, arrays);

  const std::vector<ir::Output>& declared = stages.back().stage.kernel->outputs;
  std::vector<Number> identities(declared.size());
  std::ranges::transform(declared, identities.begin(), [](const ir::Output& output) {
    return ir::identity(output.combine, schedule::cpu::accumulator_type(output));
  });
  std::vector<std::vector<Number>> totals(plan.strips.size(), identities);
  workers.run(runs, [&](int64_t number, int worker) {
    const size_t first = number * plan.run_length;
    run.run(first, std::min<size_t>(first + plan.run_length, plan.strips.size()), memory + worker * share,
            totals);
  });
  run.hand_over();
  for (size_t i = 0; i < declared.size(); ++i) {
    Number total = identities[i];
    for (const std::vector<Number>& part : totals)
      total = ir::evaluate(declared[i].combine, total.type, std::array{total, part[i]});
    outputs[i] = ir::evaluate(ir::Op::Convert, declared[i].type, std::array{total});
  }
}

}  // namespace qc::graph
