// Updates of one element in device memory queue up behind each other. Each group instead updates a copy in
// shared memory, which starts at the identity, and merges the elements that changed when it ends.
//
// A histogram that does not fit there gets a cache. Each bin has one slot that it may use, and the first bin
// to ask for a slot keeps it; the others go to device memory. A bin that is hit often, such as the background
// of a picture of labels, is all but sure to come first, and the rest are too many to queue.
// Counts that spread over more bins than that, as those of 16-bit pixels may, can get half_counters.h first.
//
// Shared memory has instructions only for 32-bit ints; other updates retry until they are alone. For those,
// and before a cache, a thread combines in a register for as long as its bin stays the same.
#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "compiler/ir/neutral.h"
#include "compiler/ir/ownership.h"
#include "compiler/ir/views.h"
#include "compiler/schedule/gpu/group.h"
#include "compiler/schedule/gpu/half_counters.h"
#include "compiler/schedule/gpu/steps.h"
#include "compiler/support/thresholds.h"
#include "compiler/transform/watch.h"

namespace qc::gpu {
namespace {

using ir::Op;
using ir::Value;

// For what else a kernel keeps in shared memory, such as the totals of its warps.
constexpr int64_t spare_bytes = 2 << 10;

bool needs_atomics(const ir::Kernel& kernel, int buffer) {
  return !ir::contains(kernel.body, [&](const ir::Inst& inst) {
    return inst.op == Op::Update && inst.buffer() == buffer && !inst.access.atomic;
  });
}

// Such updates are counted in a U32, since shared memory has an instruction for adding ints, but not floats.
bool only_counts(const ir::Kernel& kernel, int buffer) {
  const Type type = kernel.buffers[buffer].type;
  const Value one = is_float(type) ? ir::real(1, type) : ir::integer(1, type);
  return (is_float(type) || byte_size(type) == 4) && !ir::contains(kernel.body, [&](const ir::Inst& inst) {
           return inst.op == Op::Update && inst.buffer() == buffer &&
                  (inst.combine != Op::Add || ir::AccessOp{kernel, inst}.value() != one);
         });
}

// Whether an index sweeps along the array with the position, as in a splat. Such updates are spread already.
bool sweeps(const ir::Kernel& kernel, int buffer) {
  std::vector<bool> follows(kernel.values.size());
  const auto is_following = [&](Value value) { return value.id >= 0 && follows[value.id]; };
  return ir::contains(kernel.body, [&](const ir::Inst& inst) {
    if (ir::is_access(inst.op))
      return inst.buffer() == buffer && std::ranges::any_of(kernel.indices(inst), is_following);
    if (inst.op != Op::Position && std::ranges::none_of(inst.operands, is_following)) return false;
    for (const Value result : inst.results)
      follows[result.id] = is_float(result.type) || !kernel.range(result).within(0, ir::most_channels);
    if (inst.op == Op::For) follows[ir::ForOp(inst).counter().id] = true;
    return false;
  });
}

class GroupCopy {
 public:
  GroupCopy(ir::Builder& builder, const ir::Kernel& kernel, const Histogram& histogram, Op combine,
            int threads)
      : b(builder),
        target_(histogram.buffer),
        combine_(combine),
        threads_(threads),
        slots_(histogram.cached_bins > 0 ? histogram.cached_bins
                                         : kernel.buffers[target_].constant_count().value_or(0)),
        neutral_(ir::constant(
            ir::neutral(combine, only_counts(kernel, target_) ? Type::U32 : kernel.buffers[target_].type))) {
    const std::string& name = kernel.buffers[target_].name;
    values_ = b.add_buffer({name + "_of_group", neutral_.type, {{slots_}}, ir::Space::Shared});
    if (histogram.cached_bins > 0)
      bins_ = b.add_buffer({name + "_bins", Type::U32, {{slots_}}, ir::Space::Shared});
    if ((bins_ >= 0 && histogram.adds_up_runs) ||
        (neutral_.type != Type::I32 && neutral_.type != Type::U32)) {
      run_bin_ = b.add_buffer({name + "_run_bin", kernel.offset_type(), {{1}}, ir::Space::Private});
      run_total_ = b.add_buffer({name + "_run_total", neutral_.type, {{1}}, ir::Space::Private});
      b.store(run_bin_, {ir::integer(0)}, ir::zero(kernel.offset_type()));
      b.store(run_total_, {ir::integer(0)}, neutral_);
    }
    if (histogram.half_counters > 0) halves_.emplace(b, target_, histogram.half_counters, threads);
    each_slot([&](Value slot) {
      b.store(values_, {slot}, neutral_);
      if (bins_ >= 0) b.store(bins_, {slot}, no_bin());
    });
  }

  void update(Value offset, Value operand) const {
    operand = b.convert(operand, neutral_.type);
    if (run_bin_ < 0) return share(offset, operand);
    const Value bin = b.convert(offset, b.kernel().buffers[run_bin_].type);
    b.when(b.op(Op::Ne, bin, b.load(run_bin_, {ir::integer(0)})), [&] {
      end_run();
      b.store(run_bin_, {ir::integer(0)}, bin);
      b.store(run_total_, {ir::integer(0)}, neutral_);
    });
    b.store(run_total_, {ir::integer(0)}, b.op(combine_, b.load(run_total_, {ir::integer(0)}), operand));
  }

  void end_run() const {
    if (run_bin_ < 0) return;
    const Value total = b.load(run_total_, {ir::integer(0)});
    b.when(differ_in_bits(b, total, neutral_), [&] { share(b.load(run_bin_, {ir::integer(0)}), total); });
  }

  const std::optional<HalfCounters>& halves() const { return halves_; }

  void merge() const {
    if (halves_) halves_->merge();
    each_slot([&](Value slot) {
      const Value value = b.load(values_, {slot});
      b.when(differ_in_bits(b, value, neutral_), [&] {
        const Value offset = bins_ < 0 ? slot : b.convert(b.load(bins_, {slot}), Type::I32);
        b.update(target_, {offset}, combine_, b.convert(value, b.kernel().buffers[target_].type));
      });
    });
  }

 private:
  static Value no_bin() { return ir::integer(std::numeric_limits<uint32_t>::max(), Type::U32); }

  void each_slot(const std::function<void(Value)>& visit) const {
    share_out(b, threads_, ir::integer(slots_), visit);
  }

  void share(Value offset, Value operand) const {
    if (!halves_) return share_whole(offset, operand);
    b.branch(
        halves_->can_add(offset, operand), [&] { return halves_->add(offset, operand), ir::Values{}; },
        [&] { return share_whole(offset, operand), ir::Values{}; });
  }

  void share_whole(Value offset, Value operand) const {
    const auto in = [&](int buffer, Value at) {
      b.update(buffer, {at}, combine_, b.convert(operand, b.kernel().buffers[buffer].type));
      return ir::Values{};
    };
    if (bins_ < 0) {
      in(values_, offset);
      return;
    }
    // With the high bits added, neither neighbours nor multiples of a power of two share a slot.
    const Value high = b.op(Op::Shr, offset, ir::integer(std::countr_zero<uint64_t>(slots_)));
    const Value slot = b.op(Op::And, b.add(offset, high), ir::integer(slots_ - 1));
    const Value bin = b.convert(offset, Type::U32);
    b.branch(
        b.op(Op::Eq, holder(slot, bin), bin), [&] { return in(values_, slot); },
        [&] { return in(target_, offset); });
  }

  // The bin that has the slot, which is `bin` if it was free.
  Value holder(Value slot, Value bin) const {
    const Value seen = transform::fresh_read(b, bins_, slot);
    const auto claim = [&] {
      const Value before = b.append({.op = Op::CompareSwap,
                                     .operands = {slot, no_bin(), bin},
                                     .index = bins_,
                                     .access = ir::Builder::flat},
                                    {bin})[0];
      return ir::Values{b.select(b.op(Op::Eq, before, no_bin()), bin, before)};
    };
    return b.branch(b.op(Op::Eq, seen, no_bin()), claim, [&] { return ir::Values{seen}; })[0];
  }

  ir::Builder& b;
  int target_;
  Op combine_;
  int threads_;
  int64_t slots_;
  Value neutral_;
  int values_ = -1;
  int bins_ = -1;  // Of a cache.
  int run_bin_ = -1;
  int run_total_ = -1;
  std::optional<HalfCounters> halves_;
};

}  // namespace

std::vector<Histogram> find_histograms(const ir::Kernel& kernel, const Limits& limits, int halves) {
  std::vector<Histogram> found;
  std::vector<int> large;
  int64_t room = limits.shared_bytes * 2 / 3;
  int64_t slot_bytes = 0;
  for (int i = 0; i < std::ssize(kernel.buffers); ++i) {
    const ir::Buffer& buffer = kernel.buffers[i];
    if (buffer.space != ir::Space::Global || byte_size(buffer.type) < 4 || buffer.constant_count() == 0 ||
        !ir::only_update(kernel, i) || !needs_atomics(kernel, i))
      continue;
    if (const int64_t bytes = buffer.constant_count().value_or(room) * byte_size(buffer.type);
        bytes <= room) {
      room -= bytes;
      found.push_back({i});
    } else if (!kernel.wide && !sweeps(kernel, i)) {
      slot_bytes += byte_size(buffer.type) + byte_size(Type::U32);
      large.push_back(i);
    }
  }
  for (const int i : large) {
    const auto slots = static_cast<int64_t>(std::bit_floor<uint64_t>(room / slot_bytes));
    if (slots > 1) found.push_back({i, std::min(slots, threshold::cached_bins())});
  }
  if (halves > 0 && large.size() == 1 && !found.empty() && found.back().cached_bins > 0 &&
      only_counts(kernel, large.front())) {
    const int64_t taken = limits.shared_bytes * 2 / 3 - room + found.back().cached_bins * slot_bytes;
    const int64_t left = std::max(limits.shared_bytes, limits.requested_shared_bytes) - taken - spare_bytes;
    found.back().adds_up_runs = halves < 2;
    if (left > spare_bytes)
      found.back().half_counters =
          std::min<int64_t>(std::bit_floor<uint64_t>(left / 2), threshold::half_counters());
  }
  return found;
}

ir::Kernel privatise_histograms(const ir::Kernel& kernel, const std::vector<Histogram>& histograms,
                                const Limits& limits, LaunchPlan& plan) {
  ir::Builder b(kernel);
  std::map<int, GroupCopy> copies;
  for (const Histogram& histogram : histograms) {
    const std::optional<Op> combine = ir::only_update(kernel, histogram.buffer);
    if (!combine) continue;
    const auto& halves = copies.try_emplace(histogram.buffer, b, kernel, histogram, *combine, plan.threads)
                             .first->second.halves();
    if (halves && limits.requested_shared_bytes > 0)
      plan.request = {halves->buffer(), byte_count(b.kernel().buffers[halves->buffer()])};
    plan.notes.push_back(fmt::format("histogram `{}` {} in shared memory",
                                     kernel.buffers[histogram.buffer].name,
                                     halves                      ? "counted in 16 bits"
                                     : histogram.cached_bins > 0 ? "cached"
                                                                 : "privatised"));
  }
  b.effect(Op::Barrier);
  rewrite_threads(b, kernel, [&](ir::Rewriter& r, const ir::Inst& inst) {
    if (inst.op != Op::Update || !copies.contains(inst.buffer())) return r.copy(inst);
    const ir::AccessOp update{kernel, inst};
    copies.at(inst.buffer()).update(r[update.offset()], r[update.value()]);
    return ir::Values{};
  });
  for (const auto& entry : copies) entry.second.end_run();
  b.effect(Op::Barrier);
  for (const auto& entry : copies) entry.second.merge();
  return b.finish();
}

}  // namespace qc::gpu
