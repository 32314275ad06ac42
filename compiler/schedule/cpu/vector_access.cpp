#include "compiler/schedule/cpu/vector_access.h"

#include <algorithm>
#include <utility>

#include "compiler/schedule/cpu/effort.h"

namespace qc::schedule::cpu {
namespace {

using namespace ir;

constexpr int64_t longest_stride = 16;
constexpr int64_t largest_step = 1 << 20;
constexpr int64_t window_vectors = 4;
constexpr int64_t typical_row = 1000;

}  // namespace

VectorAccess::VectorAccess(const Kernel& kernel, Builder& builder)
    : Rewriter(kernel, builder),
      varies_(
          kernel, [](const Inst& inst) { return inst.op == Op::Lanes; }, true),
      is_brief_(!affords_optimising(kernel)) {}

// How much an int grows from one lane to the next, if that is a constant.
std::optional<int64_t> VectorAccess::stride(Value value) const {
  if (!varies_(value)) return 0;
  if (value == lane_) return 1;
  const Inst* widening = source.definition(value, Op::Convert);
  if (widening)
    return widening->operands[0].type == Type::I32 && value.type == Type::I64 ? stride(widening->operands[0])
                                                                              : std::nullopt;
  int64_t total = 0;
  for (const auto& [term, coefficient] : Affine::of(source, value).terms) {
    if (!varies_(term)) continue;
    const std::optional<int64_t> own = term == value ? std::nullopt : stride(term);
    if (!own || coefficient > largest_step || coefficient < -largest_step || std::abs(*own) > largest_step)
      return std::nullopt;
    total += coefficient * *own;
  }
  return total;
}

// Of a value that has a stride.
Value VectorAccess::in_first_lane(Value value) {
  if (!varies_(value)) return (*this)[value];
  if (value == lane_) return integer(0);
  if (const Inst* widening = source.definition(value, Op::Convert))
    return b.convert(in_first_lane(widening->operands[0]), value.type);
  const Affine form = Affine::of(source, value);
  Affine first{form.type, form.constant};
  for (const auto& [term, coefficient] : form.terms)
    first.add(Affine::of(b.kernel(), in_first_lane(term)), coefficient);
  return b.sum(first);
}

// The elements at `offsets`, if they lie so close that loading all between them beats a gather.
std::optional<VectorAccess::Run> VectorAccess::as_run(Value offsets) {
  const int64_t step = stride(offsets).value_or(0);
  if (step < 1 || step > std::clamp<int64_t>(width_, 4, longest_stride)) return std::nullopt;
  return Run{in_first_lane(offsets), step};
}

// Whether each lane is likely to have the int of the lane before, or the next: as `int(j/2)` and a clamped
// index do.
bool VectorAccess::climbs_stairs(Value value) const {
  if (const std::optional<int64_t> step = stride(value)) return step == 1;
  const Inst* stairs = nullptr;
  for (const auto& [term, coefficient] : Affine::of(source, value).terms) {
    if (!varies_(term)) continue;
    if (stairs || coefficient != 1) return false;
    stairs = source.definition(term);
    if (!stairs) return false;
  }
  const bool divides = stairs && (stairs->op == Op::Div || stairs->op == Op::Shr);
  if (!divides && (!stairs || (stairs->op != Op::Min && stairs->op != Op::Max))) return false;
  const Value left = stairs->operands[0];
  const Value right = stairs->operands[1];
  return varies_(right) ? !divides && !varies_(left) && climbs_stairs(right) : climbs_stairs(left);
}

// A guess at the values that the lanes share, to see how far apart their offsets would lie: a float is
// taken for a modest zoom, and an int for the length of a row. What a loop or a load gives is unknown.
std::optional<Interval> VectorAccess::typical(Value value) const {
  if (varies_(value)) return std::nullopt;
  const Interval range = source.range(value);
  if (is_float(value.type)) return Interval::of_reals(1, 1);
  const int64_t guess = std::clamp(typical_row, range.low, range.high);
  return value.type == Type::Bool ? std::nullopt : std::optional(Interval{guess, guess});
}

bool VectorAccess::lie_near(Value offsets) {
  const Interval range = guesses_.interval(offsets);
  return __int128{range.high} - range.low < 2 * width_;
}

Value VectorAccess::load(const Inst& inst) {
  if (const std::optional<Run> at = as_run(inst.operands[0])) return load_run(inst, *at);
  const Value offsets = wide((*this)[inst.operands[0]]);
  const bool may_permute =
      !source.wide && !source.buffers[inst.buffer()].written && byte_size(inst.result().type) == 4;
  if (may_permute && climbs_stairs(inst.operands[0])) return load_from_first_lane(inst.buffer(), offsets);
  const bool is_near = may_permute && (inst.access.nearby || lie_near(inst.operands[0]));
  if (may_permute && loop_.body && !stride(inst.operands[0]) && follows_table(inst.operands[0])) {
    const Value base = shared_part(inst.operands[0]);
    return load_from_window(inst.buffer(), base, wide(varying_part(inst.operands[0])));
  }
  if (const Value pattern = may_permute ? steady_pattern(inst.operands[0]) : Value{})
    return load_from_both_ends(inst.buffer(), shared_part(inst.operands[0]), pattern, is_near);
  return is_near ? load_from_both_ends(inst.buffer(), integer(0), offsets, true)
                 : gather(inst.buffer(), offsets, inst.access.nearby);
}

// What sets the lanes' offsets apart, if that is the same in each round of the loop around them, as when
// rows are resampled at the same columns. It then costs little to find out whether they lie near each
// other.
Value VectorAccess::steady_pattern(Value offsets) {
  if (!loop_.body || loop_.mask != mask_ || stride(offsets)) return {};
  Value pattern = integer(0);
  for (const Affine::Term& term : Affine::of(source, offsets).terms) {
    if (!varies_(term.value)) continue;
    const auto gives_it = [&](const Inst& inst) { return std::ranges::count(inst.results, term.value) > 0; };
    if (std::abs(term.coefficient) > longest_stride || source.definition(term.value, Op::Mul) ||
        std::ranges::count(loop_.body->arguments, term.value) > 0 || contains(*loop_.body, gives_it))
      return {};
    pattern = b.add(pattern, b.mul((*this)[term.value], term.coefficient));
  }
  return wide(pattern);
}

// Whether the lanes differ by what a table says for their column, as the taps of a resampling filter do.
bool VectorAccess::follows_table(Value value) const {
  bool has_table = false;
  for (const auto& [term, coefficient] : Affine::of(source, value).terms) {
    const Inst* inst = varies_(term) ? source.definition(term) : nullptr;
    if (!inst) continue;
    if (coefficient < 1 || coefficient > longest_stride || inst->op == Op::Mul) return false;
    const bool is_entry = inst->op == Op::Load && source.buffers[inst->buffer()].extents.size() == 1 &&
                          climbs_stairs(inst->operands[0]);
    const bool is_limited = inst->op == Op::Min || inst->op == Op::Max;
    has_table |= is_entry || (is_limited && std::ranges::any_of(inst->operands, [&](Value operand) {
                                return follows_table(operand);
                              }));
  }
  return has_table;
}

Value VectorAccess::varying_part(Value offsets) {
  Value part = integer(0);
  for (const auto& [term, coefficient] : Affine::of(source, offsets).terms) {
    if (varies_(term)) part = b.add(part, b.mul((*this)[term], coefficient));
  }
  return part;
}

// A few vectors from the least offset on hold all that the lanes want, unless the row shrinks by much.
Value VectorAccess::load_from_window(int buffer, Value base, Value offsets) {
  const Value low = b.op(Op::Least, b.select(mask_, offsets, integer(Interval::of(Type::I32).high)));
  const Value places = b.sub(offsets, low);
  const Value is_covered =
      all_active(b.op(Op::Lt, b.convert(places, Type::U32), integer(window_vectors * width_, Type::U32)));
  const Value starts =
      b.op(Op::Max, b.add(last_start(buffer, window_vectors * width_, Type::I32), 1), integer(0));
  const Value start = b.add(base, low);
  const auto permuted = [&] {
    Value picked;
    for (int64_t first = 0; first < window_vectors * width_; first += width_) {
      const Value own = b.op(Op::Permute, b.load(buffer, {b.add(start, first)}, Builder::flat, width_),
                             b.op(Op::And, places, integer(width_ - 1)));
      picked = picked ? b.select(b.op(Op::Lt, places, integer(first)), picked, own) : own;
    }
    return Values{picked};
  };
  return b.branch(b.op(Op::Lt, b.convert(start, Type::U32),
                       b.convert(b.select(is_covered, starts, integer(0)), Type::U32)),
                  permuted, [&] { return Values{gather(buffer, b.add(base, offsets))}; })[0];
}

Value VectorAccess::shared_part(Value offsets) {
  const Affine form = Affine::of(source, offsets);
  Value shared = integer(form.constant);
  for (const auto& [term, coefficient] : form.terms) {
    if (!varies_(term)) shared = b.add(shared, b.mul((*this)[term], coefficient));
  }
  return shared;
}

// Idle lanes read element 0, which is cheaper than skipping them.
Value VectorAccess::gather(int buffer, Value offsets, bool is_at_border) {
  return b.load(buffer, {b.select(mask_, offsets, zero(offsets.type))},
                {.flat = true, .nearby = is_at_border}, width_);
}

// The last offset from which `length` elements lie in the buffer.
Value VectorAccess::last_start(int buffer, int64_t length, Type type) {
  Value count = integer(1, type);
  for (const Size& extent : source.buffers[buffer].extents) count = b.mul(count, b.size(extent, type));
  return b.add(count, -length);
}

Value VectorAccess::load_run(const Inst& inst, const Run& at) {
  const auto whole = [&] {
    return Values{
        b.load(inst.buffer(), {at.first}, {.flat = true, .stride = static_cast<int>(at.stride)}, width_)};
  };
  const auto masked = [&] {
    return Values{at.stride > 1 ? gather(inst.buffer(), wide((*this)[inst.operands[0]]))
                                : b.load(inst.buffer(), {at.first, wide(mask_)},
                                         {.flat = true, .masked = true}, width_)};
  };
  if (mask_.is(1)) return whole()[0];
  // Processors mask loads only of wide vectors of wide elements. Elsewhere idle lanes load too, if they
  // can.
  const int element_bytes = byte_size(source.buffers[inst.buffer()].type);
  if (at.stride == 1 && element_bytes >= 4 && width_ * element_bytes > 16) return masked()[0];
  const Value last = last_start(inst.buffer(), at.stride * width_, at.first.type);
  const Value is_inside = b.both(b.op(Op::Le, zero(last.type), at.first), b.op(Op::Le, at.first, last));
  return b.branch(is_inside, whole, masked)[0];
}

Value VectorAccess::load_from_first_lane(int buffer, Value offsets) {
  const Value last = last_start(buffer, width_, Type::I32);
  const Value start = b.op(Op::Min, b.op(Op::Max, b.op(Op::Extract, offsets, integer(0)), integer(0)), last);
  const Value places = b.sub(offsets, start);
  const Value is_covered = all_active(b.op(Op::Lt, b.convert(places, Type::U32), integer(width_, Type::U32)));
  const auto permuted = [&] {
    return Values{b.op(Op::Permute, b.load(buffer, {start}, Builder::flat, width_),
                       b.op(Op::And, places, integer(width_ - 1)))};
  };
  return b.branch(b.both(b.op(Op::Le, integer(0), last), is_covered), permuted,
                  [&] { return Values{gather(buffer, offsets)}; })[0];
}

// Where a row is mirrored, wrapped, flipped or stretched, two vectors hold all that the lanes want: one
// from the least offset on, and one up to the greatest. The offsets count from `base`.
Value VectorAccess::load_from_both_ends(int buffer, Value base, Value offsets, bool is_likely) {
  const Value last = last_start(buffer, width_, Type::I32);
  const auto least = [&](Value values) {
    return b.op(Op::Least, b.select(mask_, values, integer(Interval::of(Type::I32).high)));
  };
  const Value greatest = b.op(Op::Not, least(b.op(Op::Not, offsets)));
  const Value low = base.is(0) ? b.op(Op::Min, least(offsets), last) : least(offsets);
  const Value high = b.op(Op::Max, b.add(greatest, 1 - width_), low);
  const Value is_low = b.op(Op::Lt, offsets, b.add(low, width_));
  const auto from = [&](Value start) {
    return b.op(Op::Permute, b.load(buffer, {b.add(base, start)}, Builder::flat, width_),
                b.op(Op::And, b.sub(offsets, start), integer(width_ - 1)));
  };
  const Value is_covered = all_active(b.op(Op::Or, is_low, b.op(Op::Le, high, offsets)));
  // One comparison tells whether both vectors are in the buffer; the rest does not depend on `base`.
  const Value gap = b.sub(high, low);
  const Value fits = b.both(is_covered, b.both(b.op(Op::Le, integer(0), gap), b.op(Op::Le, gap, last)));
  const Value starts = b.select(fits, b.add(b.sub(last, gap), 1), integer(0));
  return b.branch(
      b.op(Op::Lt, b.convert(b.add(base, low), Type::U32), b.convert(starts, Type::U32)),
      [&] {
        const Value first = from(low);
        return Values{b.select(is_low, first, from(high))};
      },
      [&] { return Values{gather(buffer, b.add(base, offsets), is_likely)}; })[0];
}

// The Scan whose sum of the earlier lanes is all that tells the lanes' offsets apart, and the rest.
std::optional<std::pair<const Inst*, Value>> VectorAccess::as_tally(Value offsets) {
  if (const Inst* widening = source.definition(offsets, Op::Convert);
      widening && widening->operands[0].type == Type::I32) {
    const auto narrow = as_tally(widening->operands[0]);
    return narrow ? std::optional(std::pair(narrow->first, b.convert(narrow->second, offsets.type))) : narrow;
  }
  const Affine form = Affine::of(source, offsets);
  Affine rest{form.type, form.constant};
  const Inst* scan = nullptr;
  for (const auto& [term, coefficient] : form.terms) {
    if (!varies_(term)) {
      rest.add(Affine::of(b.kernel(), (*this)[term]), coefficient);
      continue;
    }
    if (std::exchange(scan, source.definition(term, Op::Scan)) || !scan || coefficient != 1 ||
        scan->combine != Op::Add)
      return std::nullopt;
  }
  return scan ? std::optional(std::pair(scan, b.sum(rest))) : std::nullopt;
}

// Where just the lanes that store count one each, as in `y[k] = v; k += 1`, their elements are adjacent.
Values VectorAccess::store(const Inst& inst) {
  const auto tally = as_tally(inst.operands[0]);
  if (!tally) return store_apart(inst);
  const Inst& scan = *tally->first;
  const Value first = tally->second;
  const Value steps = wide((*this)[scan.operands[0]]);
  const auto packed = [&] {
    const Value values = b.op(Op::Compress, wide((*this)[inst.operands[1]]), wide(mask_));
    const Value filled = b.op(Op::Lt, b.iota(width_), b.convert((*this)[scan.results[1]], Type::I32));
    return copy(inst, {first, values, wide(filled)}, {.flat = true, .masked = true});
  };
  return b.branch(
      any(b.op(Op::Ne, steps, b.convert(mask_, steps.type))), [&] { return store_apart(inst); }, packed);
}

Values VectorAccess::store_apart(const Inst& inst) {
  const std::optional<Run> at = as_run(inst.operands[0]);
  const Value offsets = wide((*this)[inst.operands[0]]);
  const Access whole{.flat = true, .stride = at ? static_cast<int>(at->stride) : 1};
  const Value value = wide((*this)[inst.operands[1]]);
  // Masked stores are slow on some processors, and most masks are full.
  return b.branch(
      is_brief_ && !mask_.is(1) && at && at->stride == 1 ? boolean(true) : any(b.op(Op::Not, mask_)),
      [&] {
        return copy(inst, {at && at->stride == 1 ? at->first : offsets, value, wide(mask_)},
                    {.flat = true, .masked = true});
      },
      [&] {
        return copy(inst, {at ? at->first : offsets, value}, whole);
      });
}

}  // namespace qc::schedule::cpu
