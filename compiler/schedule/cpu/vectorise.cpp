#include "compiler/schedule/cpu/vectorise.h"

#include <utility>

#include "compiler/ir/neutral.h"
#include "compiler/schedule/cpu/vector_access.h"
#include "compiler/transform/watch.h"

namespace qc::schedule::cpu {
namespace {

using namespace ir;

class Vectoriser : public VectorAccess {
 public:
  using VectorAccess::VectorAccess;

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
};

}  // namespace

Kernel vectorise(const Kernel& kernel) {
  Builder builder(kernel);
  Vectoriser(kernel, builder).emit(kernel.body);
  return builder.finish();
}

}  // namespace qc::schedule::cpu
