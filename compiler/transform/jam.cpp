// Each position gets a copier of its own, and they go through the kernel side by side. A loop or a branch
// whose bounds or condition come out equal for several is emitted once, with their values carried
// through it. The builder then shares whatever two positions compute alike.
//
// Skewing makes more of that. Row r reads image row r+k in round k, so row r+1 wants the same elements one
// round sooner. With row r+1 a round behind, both load them in the same round. The first and last rounds, in
// which only some rows take part, are written out.
//
// Where a loop takes the minimum, the maximum or an integer sum of a sliding window, neighbours share more
// than loads. Their windows are cut wherever one of them starts or ends, and each part is reduced once.
#include "compiler/transform/jam.h"

#include <algorithm>
#include <set>

#include "compiler/ir/dependence.h"
#include "compiler/ir/neutral.h"
#include "compiler/ir/views.h"
#include "compiler/transform/sliding.h"
#include "compiler/transform/unroll.h"

namespace qc::transform {
namespace {

using namespace ir;

constexpr int64_t longest_written_out_part = 16;

// +1 or -1 if the loop reads at row + counter or row - counter, else 0.
int64_t row_direction(const Kernel& kernel, const Inst& loop) {
  int64_t direction = 0;
  if (!trip_count(loop) || !contains(ForOp(loop).body(), Op::Load)) return 0;
  walk(ForOp(loop).body(), [&](const Inst& inst) {
    if (direction != 0 || (inst.op != Op::Add && inst.op != Op::Sub) || inst.result().type != Type::I32)
      return;
    const Affine sum = Affine::of(kernel, inst.result());
    const int64_t step = sum.coefficient(ForOp(loop).counter());
    for (const auto& [value, coefficient] : sum.terms) {
      const Inst* position = kernel.definition(value, Op::Position);
      if (position && position->dimension() == std::ssize(kernel.grid) - 2 &&
          std::abs(coefficient) == std::abs(step))
        direction = step / coefficient;
    }
  });
  return direction;
}

class Instance : public Rewriter {
 public:
  Instance(const Kernel& kernel, Builder& builder, const Values& position, const Rule& rule)
      : Rewriter(kernel, builder), position(position), rule_(rule) {}

  const Values& position;

 private:
  Values rewrite(const Inst& inst) override {
    if (inst.op == Op::Position) return {position[inst.dimension()]};
    return rule_ && !is_control(inst.op) ? rule_(*this, inst) : copy(inst);
  }

  const Rule& rule_;
};

using Group = std::vector<Instance*>;

class Jammer {
 public:
  Jammer(const Kernel& kernel, Builder& builder) : kernel_(kernel), b(builder) {}

  // Straight code goes one position after another, which keeps few values alive. But in a long sum the
  // positions go in step, or all that the first loads would have to wait in memory for the next.
  void emit(const Block& block, const Group& group, bool may_skew) {
    auto next = block.insts.begin();
    while (next != block.insts.end()) {
      const auto control = std::find_if(next, block.insts.end(), [](const auto& inst) {
        return is_control(inst->op) || inst->op == Op::Barrier;
      });
      if (is_written_out_sum({next, control})) {
        std::for_each(next, control, [&](const auto& inst) {
          for (Instance* instance : group) instance->emit(*inst);
        });
      } else {
        for (Instance* instance : group)
          std::for_each(next, control, [&](const auto& inst) { instance->emit(*inst); });
      }
      if (control == block.insts.end()) return;
      (*control)->op == Op::Barrier ? group[0]->emit(**control) : emit_control(**control, group, may_skew);
      next = control + 1;
    }
  }

 private:
  static Values gather(const Group& group, std::span<const Value> values) {
    Values all;
    for (const Instance* instance : group) std::ranges::copy((*instance)[values], std::back_inserter(all));
    return all;
  }

  static void scatter(const Group& group, std::span<const Value> old, std::span<const Value> all) {
    for (size_t i = 0; i < group.size(); ++i) group[i]->bind(old, all.subspan(i * old.size(), old.size()));
  }

  // The positions that are steered alike go through together.
  void emit_control(const Inst& inst, Group rest, bool may_skew) {
    const auto steering = std::span(inst.operands).first(inst.op == Op::For ? 2 : inst.op == Op::If);
    while (!rest.empty()) {
      const Values first = (*rest[0])[steering];
      const auto others = std::stable_partition(rest.begin() + 1, rest.end(), [&](Instance* other) {
        return inst.op != Op::While && (*other)[steering] == first;
      });
      const Group group(rest.begin(), others);
      rest.erase(rest.begin(), others);
      b.location = inst.location;
      if (group.size() == 1) {
        group[0]->emit(inst);
      } else if (inst.op == Op::For) {
        emit_loop(inst, group, may_skew);
      } else {
        emit_branch(inst, first[0], group, may_skew);
      }
    }
  }

  void emit_branch(const Inst& branch, Value condition, const Group& group, bool may_skew) {
    std::array<Values, 2> yields;
    const auto side = [&](int which) {
      emit(branch.regions[which], group, may_skew);
      return yields[which] = gather(group, branch.regions[which].yields);
    };
    Values results = b.branch(
        condition, [&] { return side(0); }, [&] { return side(1); });
    // Positions that get the same from both sides get one result, so that they go on sharing.
    for (size_t i = 0; i < results.size() && !condition.is_constant(); ++i) {
      size_t first = 0;
      while (yields[0][first] != yields[0][i] || yields[1][first] != yields[1][i]) ++first;
      results[i] = results[first];
    }
    scatter(group, branch.results, results);
  }

  int64_t rows_below_first(const Instance& instance, const Instance& first) const {
    const size_t row = instance.position.size() - 2;
    const Value distance = b.sub(instance.position[row], first.position[row]);
    return distance.is_constant() ? distance.bits : 0;
  }

  // A position whose window is that of `leader`, moved on by some rounds.
  struct Follower {
    Instance* instance;
    size_t leader;
    int64_t shift;
  };

  // Gives the leaders, which are the positions that follow no earlier one.
  Group find_followers(const Group& group, const Slide& slide, std::vector<Follower>& followers) const {
    Group leaders;
    for (Instance* instance : group) {
      const auto leader = std::ranges::find_if(leaders, [&](const Instance* other) {
        Values position = instance->position;
        const Value distance = b.sub(position[slide.dimension], other->position[slide.dimension]);
        position[slide.dimension] = other->position[slide.dimension];
        return distance.is_constant() && position == other->position;
      });
      const size_t number = leader - leaders.begin();
      if (number == leaders.size()) leaders.push_back(instance);
      const Value distance =
          b.sub(instance->position[slide.dimension], leaders[number]->position[slide.dimension]);
      followers.push_back({instance, number, distance.bits * slide.direction});
    }
    return leaders;
  }

  // Returns false if the windows do not overlap enough.
  bool emit_in_parts(const ForOp& loop, const Group& group, const Slide& slide) {
    std::vector<Follower> followers;
    const Group leaders = find_followers(group, slide, followers);
    std::set<int64_t> cuts;
    for (const Follower& follower : followers)
      cuts.insert({loop.first().bits + follower.shift, loop.last().bits + 1 + follower.shift});
    const int64_t cost =
        (*cuts.rbegin() - *cuts.begin()) * std::ssize(leaders) + std::ssize(cuts) * std::ssize(group) / 2;
    if (cost > *trip_count(loop.inst) * std::ssize(group)) return false;
    std::vector<Values> totals;
    totals.reserve(followers.size());
    for (const Follower& follower : followers) totals.push_back((*follower.instance)[loop.start()]);
    for (auto cut = cuts.begin(); std::next(cut) != cuts.end(); ++cut) {
      std::vector<size_t> users;
      std::set<size_t> needed;
      for (size_t i = 0; i < followers.size(); ++i) {
        if (*cut - followers[i].shift < loop.first().bits || *cut - followers[i].shift > loop.last().bits)
          continue;
        users.push_back(i);
        needed.insert(followers[i].leader);
      }
      Group active;
      for (const size_t leader : needed) active.push_back(leaders[leader]);
      if (!active.empty()) emit_part(loop, active, slide, *cut, *std::next(cut) - 1);
      for (const size_t i : users) {
        const Values part = (*leaders[followers[i].leader])[loop.inst.results];
        for (size_t k = 0; k < part.size(); ++k)
          totals[i][k] = b.op(slide.combines[k], totals[i][k], part[k]);
      }
    }
    for (size_t i = 0; i < followers.size(); ++i) followers[i].instance->bind(loop.inst.results, totals[i]);
    return true;
  }

  void emit_part(const ForOp& loop, const Group& group, const Slide& slide, int64_t first, int64_t last) {
    Values start;
    for (size_t k = 0; k < slide.combines.size(); ++k)
      start.push_back(constant(neutral(slide.combines[k], loop.start()[k].type)));
    for (Instance* instance : group) instance->bind(loop.inst.results, start);
    const std::vector<int64_t> delays(group.size());
    const int64_t length = last - first < longest_written_out_part ? 1 : last - first + 1;
    for (int64_t from = first; from <= last; from += length)
      emit_rounds(loop.inst, group, delays, integer(from), integer(from + length - 1), false);
  }

  void emit_loop(const Inst& loop, const Group& group, bool may_skew) {
    if (const std::optional<Slide> slide = find_slide(kernel_, loop);
        slide && emit_in_parts(ForOp(loop), group, *slide))
      return;
    const int64_t direction = may_skew ? row_direction(kernel_, loop) : 0;
    std::vector<int64_t> delays;
    for (Instance* instance : group) {
      instance->bind(loop.results, (*instance)[std::span(loop.operands).subspan(2)]);
      delays.push_back(direction == 0 ? 0 : direction * rows_below_first(*instance, *group[0]));
    }
    // Runs first..last of the common counter for the positions that are within their own rounds at `sample`.
    const auto run = [&](Value first, Value last, std::optional<int64_t> sample) {
      Group active;
      std::vector<int64_t> active_delays;
      for (size_t i = 0; i < group.size(); ++i) {
        if (sample &&
            (*sample - delays[i] < ForOp(loop).first().bits || *sample - delays[i] > ForOp(loop).last().bits))
          continue;
        active.push_back(group[i]);
        active_delays.push_back(delays[i]);
      }
      if (!active.empty()) emit_rounds(loop, active, active_delays, first, last, may_skew && direction == 0);
    };
    if (direction == 0)
      return run((*group[0])[ForOp(loop).first()], (*group[0])[ForOp(loop).last()], std::nullopt);

    const auto [least, most] = std::ranges::minmax(delays);
    const Type type = ForOp(loop).first().type;
    const int64_t last_of_all = ForOp(loop).last().bits + least;
    for (int64_t round = ForOp(loop).first().bits + least; round <= ForOp(loop).last().bits + most; ++round) {
      const bool has_all = round >= ForOp(loop).first().bits + most && round <= last_of_all;
      run(integer(round, type), integer(has_all ? last_of_all : round, type), round);
      if (has_all) round = last_of_all;
    }
  }

  // Between stretches of rounds, each position's carried values wait in the loop's results.
  void emit_rounds(const Inst& loop, const Group& group, const std::vector<int64_t>& delays, Value first,
                   Value last, bool may_skew) {
    const ForOp view(loop);
    scatter(group, loop.results,
            b.loop(first, last, gather(group, loop.results), [&](Value counter, const Values& carried) {
              scatter(group, view.carried(), carried);
              for (size_t i = 0; i < group.size(); ++i)
                group[i]->bind(view.counter(), b.add(counter, -delays[i]));
              emit(view.body(), group, may_skew);
              return gather(group, view.next());
            }));
  }

  const Kernel& kernel_;
  Builder& b;
};

}  // namespace

void emit_positions(Builder& b, const Kernel& kernel, const std::vector<Values>& positions,
                    const Rule& rule) {
  std::vector<Instance> instances;
  instances.reserve(positions.size());
  Group group;
  for (const Values& position : positions)
    group.push_back(&instances.emplace_back(kernel, b, position, rule));
  Jammer(kernel, b).emit(kernel.body, group, true);
}

bool can_jam(const Kernel& kernel) {
  return !kernel.ordered && kernel.block.empty() &&
         std::ranges::none_of(kernel.buffers, [](const Buffer& buffer) {
           return buffer.space != Space::Global && (buffer.read || buffer.written);
         });
}

bool has_row_reuse(const Kernel& kernel) {
  if (kernel.grid.size() < 2) return false;
  // In unrolled code, a neighbouring row shows as the row plus a constant.
  return contains(kernel.body, [&](const Inst& inst) {
    const Inst* position = inst.op == Op::Add && inst.operands[1].is_constant()
                               ? kernel.definition(inst.operands[0], Op::Position)
                               : nullptr;
    return (position && position->dimension() == std::ssize(kernel.grid) - 2) ||
           row_direction(kernel, inst) != 0;
  });
}

bool is_written_out_sum(std::span<const std::unique_ptr<Inst>> code) {
  constexpr int64_t many_loads = 24;
  const auto loads = std::ranges::count_if(code, [](const auto& inst) { return inst->op == Op::Load; });
  return loads >= many_loads && std::ranges::count_if(code, [](const auto& inst) {
                                  return is_arithmetic(inst->op) &&
                                         (is_float(inst->result().type) || inst->op > Op::Mul);
                                }) <= 2 * loads + many_loads / 2;
}

bool is_divergent(const Kernel& kernel) {
  const Dependence varies = Dependence::on_position(kernel);
  return contains(kernel.body,
                  [&](const Inst& inst) { return inst.op == Op::While || varies.diverges(inst); });
}

}  // namespace qc::transform
