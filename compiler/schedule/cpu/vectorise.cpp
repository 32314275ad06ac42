#include "compiler/schedule/cpu/vectorise.h"

#include <algorithm>
#include <utility>

#include "compiler/analysis/bounds.h"
#include "compiler/ir/dependence.h"
#include "compiler/ir/neutral.h"
#include "compiler/ir/rewriter.h"
#include "compiler/ir/views.h"
#include "compiler/schedule/cpu/effort.h"
#include "compiler/transform/watch.h"

namespace qc::schedule::cpu {
namespace {

using namespace ir;

constexpr int64_t longest_stride = 16;
constexpr int64_t largest_step = 1 << 20;
constexpr int64_t typical_row = 1000;

// Lane i is at offset first + i * stride.
struct Run {
  Value first;
  int64_t stride;
};

// The innermost loop that all lanes go through together, and which lanes entered it.
struct Loop {
  const Block* body = nullptr;
  Value mask;
};

class Vectoriser : public Rewriter {
 public:
  Vectoriser(const Kernel& kernel, Builder& builder)
      : Rewriter(kernel, builder),
        is_brief_(!affords_optimising(kernel)),
        varies_(
            kernel, [](const Inst& inst) { return inst.op == Op::Lanes; }, true) {}

 private:
  Values rewrite(const Inst& inst) override {
    if (inst.op == Op::Lanes) return lanes(inst);
    if (width_ == 1 || transform::is_fresh_read(inst)) return copy(inst);
    switch (inst.op) {
      case Op::AllAgree: return {all_active((*this)[inst.operands[0]])};
      case Op::If: return varies_.diverges(inst) ? divergent_branch(inst) : uniform_branch(inst);
      case Op::For:
      case Op::While: return varies_.diverges(inst) ? divergent_loop(inst) : uniform_loop(inst);
      case Op::Load: return varies_(inst.operands[0]) ? Values{load(inst)} : copy(inst);
      case Op::Store: return varies_.any(inst.operands) ? store(inst) : copy(inst);
      case Op::Fold: return {fold(inst.combine, wide((*this)[inst.operands[0]]))};
      case Op::Scan: {
        const Value running = running_totals(inst.combine, wide((*this)[inst.operands[0]]));
        return {slide(inst.combine, running, 1), last_lane(running)};
      }
      case Op::Reduce: {
        const Output& output = source.outputs[inst.output()];
        return copy(inst, {wide(b.select(mask_, (*this)[inst.operands[0]],
                                         constant(identity(output.combine, output.type))))});
      }
      default: break;
    }
    return is_pure(inst.op) ? copy(inst) : lane_by_lane(inst);
  }

  Value wide(Value value) { return b.broadcast(value, width_); }
  Value any(Value condition) { return b.op(Op::Any, condition); }
  Value all_active(Value condition) {
    return condition.lanes == 1 ? condition : b.op(Op::Not, any(b.both(mask_, b.op(Op::Not, condition))));
  }

  // The values that stand for `old` as vectors where those vary.
  Values shaped(Values values, std::span<const Value> old) {
    for (size_t i = 0; i < old.size(); ++i) {
      if (varies_(old[i]))
        values[values.size() - old.size() + i] = wide(values[values.size() - old.size() + i]);
    }
    return values;
  }

  Values under(Value mask, const Block& block, const Values& arguments = {}) {
    const Value outer = std::exchange(mask_, mask);
    Values yields = emit(block, arguments);
    mask_ = outer;
    return yields;
  }

  Values lanes(const Inst& inst) {
    const Value active = (*this)[inst.operands[0]];
    width_ = inst.width();
    lane_ = inst.regions[0].arguments[0];
    Values results = b.branch(
        b.op(Op::Lt, integer(0), active),
        [&] { return under(b.op(Op::Lt, b.iota(width_), active), inst.regions[0], {b.iota(width_)}); },
        [] { return Values{}; });
    width_ = 1;
    return results;
  }

  Value last_lane(Value vector) { return b.op(Op::Extract, vector, integer(width_ - 1)); }

  Value slide(Op combine, Value vector, int distance) {
    const Value fill = wide(constant(neutral(combine, vector.type)));
    return b.append({.op = Op::Slide, .operands = {vector, fill}, .index = distance}, {vector})[0];
  }

  Value running_totals(Op combine, Value vector) {
    for (int distance = 1; distance < width_; distance *= 2)
      vector = b.op(combine, slide(combine, vector, distance), vector);
    return vector;
  }

  Value fold(Op combine, Value vector) {
    return vector.type == Type::Bool && combine == Op::Or ? any(vector)
                                                          : last_lane(running_totals(combine, vector));
  }

  // How much an int grows from one lane to the next, if that is a constant.
  std::optional<int64_t> stride(Value value) const {
    if (!varies_(value)) return 0;
    if (value == lane_) return 1;
    const Inst* widening = source.definition(value, Op::Convert);
    if (widening)
      return widening->operands[0].type == Type::I32 && value.type == Type::I64
                 ? stride(widening->operands[0])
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
  Value in_first_lane(Value value) {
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
  std::optional<Run> as_run(Value offsets) {
    const int64_t step = stride(offsets).value_or(0);
    if (step < 1 || step > std::clamp<int64_t>(width_, 4, longest_stride)) return std::nullopt;
    return Run{in_first_lane(offsets), step};
  }

  // Whether each lane is likely to have the int of the lane before, or the next: as `int(j/2)` and a clamped
  // index do.
  bool climbs_stairs(Value value) const {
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
  std::optional<Interval> typical(Value value) const {
    if (varies_(value)) return std::nullopt;
    const Interval range = source.range(value);
    if (is_float(value.type)) return Interval::of_reals(1, 1);
    const int64_t guess = std::clamp(typical_row, range.low, range.high);
    return value.type == Type::Bool ? std::nullopt : std::optional(Interval{guess, guess});
  }

  bool lie_near(Value offsets) {
    const Interval range = guesses_.interval(offsets);
    return __int128{range.high} - range.low < 2 * width_;
  }

  Values uniform_branch(const Inst& inst) {
    const auto side = [&](int which) { return shaped(emit(inst.regions[which]), inst.results); };
    return b.branch((*this)[inst.operands[0]], [&] { return side(0); }, [&] { return side(1); });
  }

  // Runs `work` unless no lane is in the mask; uniform code in it may rely on that.
  Values unless_idle(Value mask, const Values& idle, const Builder::Region& work) {
    return b.branch(
        any(mask), [&] { return widened(work()); }, [&] { return widened(idle); });
  }

  Values widened(Values values) {
    for (Value& value : values) value = wide(value);
    return values;
  }

  Values divergent_branch(const Inst& inst) {
    const Value condition = wide((*this)[inst.operands[0]]);
    Values zeros;
    for (const Value& result : inst.results) zeros.push_back(zero(result.type));
    const auto side = [&](int which, Value taken) {
      const Block& region = inst.regions[which];
      const Value mask = b.both(mask_, taken);
      const bool is_trivial = region.insts.size() <= 16 && !contains(region, [](const Inst& i) {
                                return !is_pure(i.op) || is_transcendental(i.op);
                              });
      return is_trivial ? under(mask, region) : unless_idle(mask, zeros, [&] { return under(mask, region); });
    };
    const Values then = side(0, condition);
    return blend(condition, then, side(1, b.op(Op::Not, condition)));
  }

  Values blend(Value condition, const Values& then, const Values& otherwise) {
    Values values;
    for (size_t i = 0; i < then.size(); ++i)
      values.push_back(wide(b.select(condition, then[i], otherwise[i])));
    return values;
  }

  Values uniform_loop(const Inst& inst) {
    const Values operands = shaped((*this)[inst.operands], inst.results);
    const auto round = [&](const Values& arguments) {
      const Loop outer = std::exchange(loop_, {inst.regions.data(), mask_});
      const Values yields = emit(inst.regions[0], arguments);
      loop_ = outer;
      return shaped(yields, inst.results);
    };
    if (inst.op == Op::While) return b.repeat(operands, round);
    return b.loop(operands[0], operands[1], {operands.begin() + 2, operands.end()},
                  [&](Value counter, Values carried) {
                    carried.insert(carried.begin(), counter);
                    return round(carried);
                  });
  }

  // Goes on while any lane does; a lane that has left keeps its values. A For carries its counter first.
  Values divergent_loop(const Inst& inst) {
    const bool is_for = LoopOp{inst}.is_counted();
    Values start = widened((*this)[inst.operands]);
    const Value last = is_for ? start[1] : Value{};
    const Value enters = wide(is_for ? b.both(mask_, b.op(Op::Le, start[0], last)) : mask_);
    if (is_for) start.erase(start.begin() + 1);
    start.push_back(enters);
    const auto rounds = [&] {
      return b.repeat(start, [&](Values carried) {
        const Value active = carried.back();
        carried.pop_back();
        Values next = under(active, inst.regions[0], carried);
        const Value again = wide(b.both(active, is_for ? b.op(Op::Ne, carried[0], last) : next[0]));
        if (is_for) next.insert(next.begin(), b.add(carried[0], 1));
        if (!is_for) next.erase(next.begin());
        next = blend(active, next, carried);
        next.insert(next.begin(), any(again));
        next.push_back(again);
        return next;
      });
    };
    const Values results = is_for ? unless_idle(enters, start, rounds) : rounds();
    return {results.begin() + is_for, results.end() - 1};
  }

  Value load(const Inst& inst) {
    if (const std::optional<Run> at = as_run(inst.operands[0])) return load_run(inst, *at);
    const Value offsets = wide((*this)[inst.operands[0]]);
    const bool may_permute =
        !source.wide && !source.buffers[inst.buffer()].written && byte_size(inst.result().type) == 4;
    if (may_permute && climbs_stairs(inst.operands[0])) return load_from_first_lane(inst.buffer(), offsets);
    const bool is_near = may_permute && (inst.access.nearby || lie_near(inst.operands[0]));
    if (const Value pattern = may_permute ? steady_pattern(inst.operands[0]) : Value{})
      return load_from_both_ends(inst.buffer(), shared_part(inst.operands[0]), pattern, is_near);
    return is_near ? load_from_both_ends(inst.buffer(), integer(0), offsets, true)
                   : gather(inst.buffer(), offsets, inst.access.nearby);
  }

  // What sets the lanes' offsets apart, if that is the same in each round of the loop around them, as when
  // rows are resampled at the same columns. It then costs little to find out whether they lie near each
  // other.
  Value steady_pattern(Value offsets) {
    if (!loop_.body || loop_.mask != mask_ || stride(offsets)) return {};
    Value pattern = integer(0);
    for (const Affine::Term& term : Affine::of(source, offsets).terms) {
      if (!varies_(term.value)) continue;
      const auto gives_it = [&](const Inst& inst) {
        return std::ranges::count(inst.results, term.value) > 0;
      };
      if (std::abs(term.coefficient) > longest_stride || source.definition(term.value, Op::Mul) ||
          std::ranges::count(loop_.body->arguments, term.value) > 0 || contains(*loop_.body, gives_it))
        return {};
      pattern = b.add(pattern, b.mul((*this)[term.value], term.coefficient));
    }
    return wide(pattern);
  }

  Value shared_part(Value offsets) {
    const Affine form = Affine::of(source, offsets);
    Value shared = integer(form.constant);
    for (const auto& [term, coefficient] : form.terms) {
      if (!varies_(term)) shared = b.add(shared, b.mul((*this)[term], coefficient));
    }
    return shared;
  }

  // Idle lanes read element 0, which is cheaper than skipping them.
  Value gather(int buffer, Value offsets, bool is_at_border = true) {
    return b.load(buffer, {b.select(mask_, offsets, zero(offsets.type))},
                  {.flat = true, .nearby = is_at_border}, width_);
  }

  // The last offset from which `length` elements lie in the buffer.
  Value last_start(int buffer, int64_t length, Type type) {
    Value count = integer(1, type);
    for (const Size& extent : source.buffers[buffer].extents) count = b.mul(count, b.size(extent, type));
    return b.add(count, -length);
  }

  Value load_run(const Inst& inst, const Run& at) {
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

  Value load_from_first_lane(int buffer, Value offsets) {
    const Value last = last_start(buffer, width_, Type::I32);
    const Value start =
        b.op(Op::Min, b.op(Op::Max, b.op(Op::Extract, offsets, integer(0)), integer(0)), last);
    const Value places = b.sub(offsets, start);
    const Value is_covered =
        all_active(b.op(Op::Lt, b.convert(places, Type::U32), integer(width_, Type::U32)));
    const auto permuted = [&] {
      return Values{b.op(Op::Permute, b.load(buffer, {start}, Builder::flat, width_),
                         b.op(Op::And, places, integer(width_ - 1)))};
    };
    return b.branch(b.both(b.op(Op::Le, integer(0), last), is_covered), permuted,
                    [&] { return Values{gather(buffer, offsets)}; })[0];
  }

  // Where a row is mirrored, wrapped, flipped or stretched, two vectors hold all that the lanes want: one
  // from the least offset on, and one up to the greatest. The offsets count from `base`.
  Value load_from_both_ends(int buffer, Value base, Value offsets, bool is_likely) {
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
  std::optional<std::pair<const Inst*, Value>> as_tally(Value offsets) {
    if (const Inst* widening = source.definition(offsets, Op::Convert);
        widening && widening->operands[0].type == Type::I32) {
      const auto narrow = as_tally(widening->operands[0]);
      return narrow ? std::optional(std::pair(narrow->first, b.convert(narrow->second, offsets.type)))
                    : narrow;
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
  Values store(const Inst& inst) {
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

  Values store_apart(const Inst& inst) {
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

  Values lane_by_lane(const Inst& inst) {
    b.loop(integer(0), integer(width_ - 1), [&](Value lane) {
      b.when(b.op(Op::Extract, mask_, lane), [&] {
        Rewriter scalar(source, b);
        const auto import = [&](std::span<const Value> values) {
          for (const Value& value : values) {
            if (value.id >= 0 && (*this)[value]) scalar.bind(value, b.op(Op::Extract, (*this)[value], lane));
          }
        };
        import(inst.operands);
        for (const Block& region : inst.regions) {
          import(region.yields);
          walk(region, [&](const Inst& inner) {
            import(inner.operands);
            for (const Block& side : inner.regions) import(side.yields);
          });
        }
        scalar.emit(inst);
      });
    });
    return {};
  }

  bool is_brief_;
  Dependence varies_;
  analysis::Bounds guesses_{source, [this](Value value) { return typical(value); }};
  Value lane_;
  Loop loop_;
  int width_ = 1;
  Value mask_ = boolean(true);
};

}  // namespace

Kernel vectorise(const Kernel& kernel) {
  Builder builder(kernel);
  Vectoriser(kernel, builder).emit(kernel.body);
  return builder.finish();
}

}  // namespace qc::schedule::cpu
