#include "compiler/lower/formula.h"

#include "compiler/ir/too_large.h"
#include "compiler/support/thresholds.h"

namespace qc::lower {
namespace {

using ir::Op;
using ir::Value;

Value may_meet(ir::Builder& b, const Run& one, const Run& two) {
  if (one.step == 0 && two.step == 0 && one.first.type == two.first.type) {
    const Value distance = b.sub(one.first, two.first);
    return distance.is_constant() ? ir::boolean(distance.is(0)) : b.op(Op::Eq, one.first, two.first);
  }
  if (one.step != 0 && one.step == two.step) {
    const Value distance = b.sub(one.first, two.first);
    // Indices wrap at 2^32, which only a power of two divides.
    const auto stride = static_cast<uint64_t>(std::abs(one.step));
    if (distance.is_constant() && std::has_single_bit(stride) && distance.bits % one.step != 0)
      return ir::boolean(false);
  }
  const auto end = [&](const Run& run, bool is_high) {
    return is_high == (run.step > 0) ? run.last(b) : b.convert(run.first, Type::I64);
  };
  const auto wraps_round = [&](const Run& run) {
    const ir::Interval ints = ir::Interval::of(Type::I32);
    return run.step == 0  ? ir::boolean(false)
           : run.step > 0 ? b.op(Op::Lt, ir::integer(ints.high, Type::I64), run.last(b))
                          : b.op(Op::Lt, run.last(b), ir::integer(ints.low, Type::I64));
  };
  const Value overlap =
      b.both(b.op(Op::Le, end(one, false), end(two, true)), b.op(Op::Le, end(two, false), end(one, true)));
  return b.op(Op::Or, overlap, b.op(Op::Or, wraps_round(one), wraps_round(two)));
}

}  // namespace

Value Run::last(ir::Builder& b) const {
  return b.add(b.convert(first, Type::I64), b.mul(b.add(b.convert(count, Type::I64), -1), step));
}

Value may_overtake(ir::Builder& b, const Footprint& written, const Footprint& read) {
  if (written.buffer != read.buffer) return ir::boolean(false);
  if (written.runs.empty() || read.runs.empty()) return ir::boolean(true);
  // Two rows are either apart or the same row, and then each element is read just before it is written.
  const auto keeps_pace = [](const Run& one, const Run& two) {
    return one.step == two.step && (one.step == 0 || one.first == two.first);
  };
  if (read.is_in_order && std::ranges::equal(written.runs, read.runs, keeps_pace)) return ir::boolean(false);
  Value meet = ir::boolean(true);
  for (size_t d = 0; d < read.runs.size(); ++d)
    meet = b.both(meet, may_meet(b, written.runs[d], read.runs[d]));
  return meet;
}

void Formula::forget_order() {
  for (Footprint& read : reads) read.is_in_order = false;
}

void Deferral::retry(Host& host, bool keeps_first_error, const std::function<void()>& attempt) {
  std::exception_ptr first_error;
  for (;; host.restart()) {
    last_writes_.clear();
    used_.clear();
    try {
      return attempt();
    } catch (const Restart& restart) {
      if (!is_allowed()) throw std::logic_error("a value was deferred although none may be");
      stored_.insert(restart.holder);
      if (std::ssize(stored_) > threshold::restarts()) allowed_ = Allowed::Unnamed;
      if (!restart.holder) allowed_ = Allowed::None;
    } catch (const ir::TooLarge&) {
      throw;
    } catch (const Error&) {
      if (first_error && keeps_first_error) std::rethrow_exception(first_error);
      if (!was_used_ || !is_allowed()) throw;
      first_error = std::current_exception();
      allowed_ = Allowed::None;
    }
  }
}

bool Deferral::allows(const void* holder) const {
  return allowed_ == Allowed::All && !stored_.contains(holder);
}

void Deferral::must_store(const void* holder) { throw Restart{holder}; }

bool Deferral::is_stale(const Footprint& read) const {
  const auto write = last_writes_.find(read.buffer);
  return last_barrier_ > read.time || (write != last_writes_.end() && write->second > read.time);
}

void Deferral::check(const Formula& formula) {
  for (const Footprint& read : formula.reads) {
    if (is_stale(read)) must_store(read.holder);
    if (read.holder) used_.push_back({.buffer = read.buffer, .time = read.time, .holder = read.holder});
  }
  if (formula.holder && formula.cost > threshold::repeated_formula_code())
    used_.push_back({.time = formula.time, .holder = formula.holder});
}

void Deferral::repeat(const std::function<void()>& lower_loop) {
  const int start = ++clock_;
  const size_t first = used_.size();
  lower_loop();
  for (const Footprint& read : std::span(used_).subspan(first)) {
    if (read.time < start && (read.buffer < 0 || is_stale(read))) must_store(read.holder);
  }
}

}  // namespace qc::lower
