// The team takes the loop in steps. In each, every member runs one round, neighbours taking neighbouring
// rounds, or `depth` rounds that lie a team's width apart. In the last steps some members are idle.
//
// A member keeps a total of its own for each reduction, and searches its own rounds; the team combines these
// once, at the end. A running value cannot wait for that. So a step first rehearses the rounds, with no
// effects, to learn what each adds, and a scan of that gives each round the value that it would have met in
// order.
//
// Checks are rehearsed too. A step in which one would fail does not run: the loop as written takes over from
// there, and so reports the first failure, after the effects that came before it. That loop also does all
// the work if the test of the gaps fails.
#include "compiler/schedule/teams/share.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>

#include "compiler/ir/neutral.h"
#include "compiler/loops/parallelise.h"
#include "compiler/schedule/teams/gaps.h"
#include "compiler/transform/registers.h"

namespace qc::teams {
namespace {

using namespace ir;
using Kind = Variable::Kind;

// In another order a sum of floats may overflow. So the sum of its terms scaled down is kept too.
using loops::sum_scale;

// A round without its effects. Its one variable says whether a check would fail.
class Rehearsal : public transform::RegisterRewriter {
 public:
  explicit Rehearsal(const Rewriter& outer, bool may_fail = true)
      : RegisterRewriter(outer), may_fail_(may_fail) {
    variables = {boolean(false)};
  }

  Value fails() const { return variables[0]; }

 private:
  std::optional<size_t> assigned(const Inst& inst) const override {
    return analysis::may_fault(source, inst) ? std::optional<size_t>(0) : std::nullopt;
  }

  Value is_outside(const AccessOp& access) {
    Value outside = boolean(false);
    for (size_t d = 0; d < access.indices().size(); ++d) {
      if (access.inst.access.inside >> d & 1) continue;
      const Value index = (*this)[access.indices()[d]];
      const Type as_unsigned = index.type == Type::I32 ? Type::U32 : Type::U64;
      const Value extent = b.convert(b.size(access.buffer().extents[d], index.type), as_unsigned);
      outside = b.op(Op::Or, outside, b.op(Op::Le, extent, b.convert(index, as_unsigned)));
    }
    return outside;
  }

  Values rewrite_simple(const Inst& inst) override {
    if (assigned(inst))
      variables[0] =
          inst.op == Op::Fault ? boolean(true) : b.op(Op::Or, variables[0], is_outside({source, inst}));
    if (is_pure(inst.op)) return copy(inst);
    if (inst.op != Op::Load) return {};
    // In order, a failure might have kept this round from running.
    Access access = inst.access;
    if (may_fail_ && !wraps(access.mode) && !AccessOp{source, inst}.is_inside()) access.mode = Boundary::Safe;
    return copy(inst, (*this)[inst.operands], access);
  }

  bool may_fail_;
};

// A round whose checks have passed.
class Performance : public Rewriter {
 public:
  explicit Performance(const Rewriter& outer) : Rewriter(outer) {}

  static Value fails() { return boolean(false); }

 private:
  Values rewrite(const Inst& inst) override {
    if (!analysis::may_fault(source, inst)) return copy(inst);
    if (inst.op == Op::Fault) return {};
    Access access = inst.access;
    access.inside = AccessOp{source, inst}.buffer().every_dimension();
    return copy(inst, (*this)[inst.operands], access);
  }
};

class Sharer {
 public:
  Sharer(Rewriter& outer, const SharedLoop& shared, Team team)
      : r(outer),
        b(outer.b),
        shared_(shared),
        loop_(*shared.loop),
        team_(team),
        start_(r[loop_.start()]),
        first_(r[loop_.first()]) {}

  Values emit() {
    const Value last = r[loop_.last()];
    span_ = b.convert(b.sub(last, first_), Type::U32);
    const Value is_apart = are_apart(r, shared_, span_);
    const bool may_need_order = shared_.may_fail || !is_apart.is(1);
    const Value enters = b.both(b.op(Op::Le, first_, last), is_apart);
    Values results = b.branch(
        enters, [&] { return b.team(team_.width, [&](Value lane) { return together(lane); }); },
        [&] {
          return with(start_, {first_, boolean(false)});
        });
    const Value is_done = take(results);
    const Value from = take(results);
    if (!may_need_order) return results;
    return b.branch(
        is_done, [&] { return results; },
        [&] {
          return r.copy(loop_.inst, with({from, last}, results));
        });
  }

 private:
  // What a member keeps for one of the `depth` rounds that it takes at once: for each variable its value, and
  // beside that the scaled sum, or the counter of the latest replacement and whether there was one.
  struct Kept {
    Value value, beside, was_replaced;
  };
  using Hand = std::vector<Kept>;
  struct State {
    std::vector<Hand> hands;
    Values running;  // In the order of SharedLoop::running. They are the same in all members.

    std::vector<Value*> slots() {
      std::vector<Value*> all;
      for (Hand& hand : hands) {
        for (Kept& kept : hand) all.insert(all.end(), {&kept.value, &kept.beside, &kept.was_replaced});
      }
      for (Value& value : running) all.push_back(&value);
      std::erase_if(all, [](const Value* slot) { return !*slot; });
      return all;
    }
    Values values() const {
      Values all;
      State copy = *this;
      for (const Value* slot : copy.slots()) all.push_back(*slot);
      return all;
    }
    State holding(ValueSpan values) const {
      State copy = *this;
      size_t next = 0;
      for (Value* slot : copy.slots()) *slot = values[next++];
      return copy;
    }
  };

  static Values with(Values values, const Values& more) {
    values.insert(values.end(), more.begin(), more.end());
    return values;
  }
  static Value take(Values& values) {
    const Value last = values.back();
    values.pop_back();
    return last;
  }
  static Value count(int64_t value) { return integer(value, Type::U32); }

  Value neutral_of(size_t i) const {
    const Op combine = shared_.variables[i].combine;
    return start_[i].type == Type::Bool ? boolean(combine == Op::And)
                                        : constant(neutral(combine, start_[i].type));
  }

  // Such a sum cannot overflow.
  bool adds_singles_in_double(size_t i) const {
    const Inst* sum = r.source.definition(loop_.next()[i], Op::Add);
    const Inst* term = sum && sum->operands[0] == loop_.carried()[i]
                           ? r.source.definition(sum->operands[1], Op::Convert)
                           : nullptr;
    return term && term->operands[0].type == Type::F32;
  }

  State first_state() const {
    Hand hand;
    for (size_t i = 0; i < start_.size(); ++i) {
      const Variable& variable = shared_.variables[i];
      const bool is_scaled =
          is_float(start_[i].type) && variable.combine == Op::Add && !adds_singles_in_double(i);
      hand.push_back(variable.kind == Kind::Running ? Kept{}
                     : variable.kind == Kind::Total ? Kept{neutral_of(i), is_scaled ? neutral_of(i) : Value{}}
                     : variable.kind == Kind::Winner ? Kept{start_[i]}
                                                     : Kept{start_[i], integer(0), boolean(false)});
    }
    State state{std::vector(team_.depth, hand)};
    for (const size_t i : shared_.running) state.running.push_back(start_[i]);
    return state;
  }

  // The loop's results, the first round that has not run, and whether all have.
  Values together(Value lane) {
    lane_ = lane;
    State state = first_state();
    const int whole = team_.width * team_.depth;
    const auto quotient = [&](Value rounds, int length) {
      return b.convert(b.op(Op::Shr, rounds, count(std::countr_zero<unsigned>(length))), Type::I32);
    };
    // The rounds number one more than the span, which may not fit.
    const Value is_even = b.op(Op::Eq, b.op(Op::And, span_, count(whole - 1)), count(whole - 1));
    const Value whole_steps = b.add(quotient(span_, whole), b.convert(is_even, Type::I32));
    Value from = first_;
    Value is_well = boolean(true);
    steps(whole_steps, team_.depth, false, state, from, is_well);
    const Value rest = b.op(Op::And, b.add(span_, 1), count(whole - 1));
    const Value rest_steps = quotient(b.add(rest, team_.width - 1), team_.width);
    steps(b.select(is_well, rest_steps, integer(0)), 1, true, state, from, is_well);
    return with(finish(state), {from, is_well});
  }

  void steps(Value number, int depth, bool is_ragged, State& state, Value& from, Value& is_well) {
    const int length = team_.width * depth;
    const Value origin = from;
    const auto at = [&](Value index) { return b.add(origin, b.mul(index, length)); };
    if (!shared_.may_fail) {
      const auto one = [&](Value index, const Values& carried) {
        return step(at(index), depth, is_ragged, state.holding(carried)).first.values();
      };
      const Value is_some = b.op(Op::Lt, integer(0), number);
      state = state.holding(
          is_ragged && team_.depth == 1
              ? b.branch(
                    is_some, [&] { return one(integer(0), state.values()); }, [&] { return state.values(); })
              : b.loop(integer(0), b.add(number, -1), state.values(), one));
      from = at(number);
      return;
    }
    const Values start = with(state.values(), {integer(0), is_well});
    const auto until_failure = [&] {
      return b.repeat(start, [&](const Values& carried) {
        const Value index = carried.end()[-2];
        const auto [next, has_run] = step(at(index), depth, is_ragged, state.holding(carried));
        const Value later = b.add(index, 1);
        return with(with({b.both(has_run, b.op(Op::Lt, later, number))}, next.values()),
                    {b.select(has_run, later, index), has_run});
      });
    };
    Values results = b.branch(b.op(Op::Lt, integer(0), number), until_failure, [&] { return Values(start); });
    is_well = take(results);
    from = at(take(results));
    state = state.holding(results);
  }

  struct Round {
    Value counter, is_active;
    Values carried;
  };

  // Gives the state after the step, and whether it ran.
  std::pair<State, Value> step(Value from, int depth, bool is_ragged, const State& before) {
    const Value left = b.sub(r[loop_.last()], from);
    std::vector<Round> rounds;
    for (int u = 0; u < depth; ++u) {
      Round& round = rounds.emplace_back(Round{b.add(b.add(from, lane_), u * team_.width),
                                               is_ragged ? b.op(Op::Le, lane_, left) : boolean(true)});
      for (size_t i = 0; i < start_.size(); ++i) {
        const Kind kind = shared_.variables[i].kind;
        round.carried.push_back(kind == Kind::Total || kind == Kind::Running ? neutral_of(i)
                                                                             : before.hands[u][i].value);
      }
    }
    State after = before;
    for (size_t k = 0; k < shared_.running.size(); ++k) scan(shared_.running[k], rounds, after.running[k]);
    // Rounds that have no effects need only the rehearsal.
    const bool is_all_rehearsed =
        shared_.may_fail && !contains(loop_.body(), [](const Inst& inst) {
          return inst.op == Op::Reduce || (is_access(inst.op) && inst.op != Op::Load);
        });
    Value fails = boolean(false);
    if (shared_.may_fail) {
      const auto [hands, has_failed] = run<Rehearsal>(rounds, after.hands);
      fails = fold(Op::Or, has_failed);
      if (is_all_rehearsed) after.hands = hands;
    }
    const auto performed = [&] {
      if (!is_all_rehearsed) after.hands = run<Performance>(rounds, after.hands).first;
      return after.values();
    };
    const Value runs = b.op(Op::Not, fails);
    return {before.holding(b.branch(runs, performed, [&] { return before.values(); })), runs};
  }

  void scan(size_t i, std::vector<Round>& rounds, Value& total) {
    const Op combine = shared_.variables[i].combine;
    Values updates;
    for (const Round& round : rounds) {
      const auto rehearse = [&] {
        return Values{Rehearsal(r, shared_.may_fail).emit_round(loop_, round.counter, round.carried)[i]};
      };
      updates.push_back(b.branch(round.is_active, rehearse, [&] { return Values{neutral_of(i)}; })[0]);
    }
    for (size_t u = 0; u < rounds.size(); ++u) {
      const Values scanned =
          b.append({.op = Op::Scan, .operands = {updates[u]}, .combine = combine}, {total, total});
      rounds[u].carried[i] = b.op(combine, total, scanned[0]);
      total = b.op(combine, total, scanned[1]);
    }
  }

  // Gives the hands afterwards, and whether a check failed. The rounds go instruction by instruction, so that
  // no load waits for another round's store.
  template <class Run>
  std::pair<std::vector<Hand>, Value> run(const std::vector<Round>& rounds, const std::vector<Hand>& hands) {
    const State idle{hands};
    const auto active = [&] {
      State state = idle;
      std::vector<Run> runs(rounds.size(), Run(r));
      for (size_t u = 0; u < rounds.size(); ++u)
        runs[u].bind(loop_.body().arguments, with({rounds[u].counter}, rounds[u].carried));
      for (const auto& inst : loop_.body().insts) {
        for (Run& each : runs) each.emit(*inst);
      }
      Value fails = boolean(false);
      for (size_t u = 0; u < rounds.size(); ++u) {
        for (size_t i = 0; i < start_.size(); ++i) keep(runs[u], i, state.hands[u][i]);
        fails = b.op(Op::Or, fails, runs[u].fails());
      }
      return with(state.values(), {fails});
    };
    const Values results =
        b.branch(rounds[0].is_active, active, [&] { return with(idle.values(), {boolean(false)}); });
    return {idle.holding(results).hands, results.back()};
  }

  void keep(const Rewriter& run, size_t i, Kept& kept) {
    const Variable& variable = shared_.variables[i];
    const Value next = run[loop_.next()[i]];
    if (variable.kind == Kind::Running) return;
    kept.value = variable.kind == Kind::Total ? b.op(variable.combine, kept.value, next) : next;
    if (variable.kind == Kind::Total && kept.beside)
      kept.beside = b.add(kept.beside, b.mul(next, real(sum_scale, next.type)));
    if (!kept.was_replaced) return;
    std::map<int, Value> known;
    const Value is_new = is_replacement(run, variable, loop_.next()[i], known);
    kept.beside = b.select(is_new, run[loop_.counter()], kept.beside);
    kept.was_replaced = b.op(Op::Or, kept.was_replaced, is_new);
  }

  Value is_replacement(const Rewriter& run, const Variable& variable, Value value,
                       std::map<int, Value>& known) {
    const Inst* choice = r.source.definition(value);
    if (!variable.chain.contains(value.id) || !choice) return boolean(!variable.chain.contains(value.id));
    if (known.contains(value.id)) return known[value.id];
    const Value then = is_replacement(run, variable, chosen(*choice, value, true), known);
    const Value otherwise = is_replacement(run, variable, chosen(*choice, value, false), known);
    return known[value.id] = b.select(run[choice->operands[0]], then, otherwise);
  }

  Value fold(Op combine, Value value) {
    if (value.type == Type::Bool && combine != Op::Or)
      return b.op(Op::Ne, fold(combine, b.convert(value, Type::I32)), integer(0));
    return b.append({.op = Op::Fold, .operands = {value}, .combine = combine}, {value})[0];
  }

  // Over all hands of all members.
  Value fold(Op combine, const std::function<Value(int hand)>& of) {
    Value total = of(0);
    for (int u = 1; u < team_.depth; ++u) total = b.op(combine, total, of(u));
    return fold(combine, total);
  }

  Value total_of(const State& state, size_t i) {
    const Op combine = shared_.variables[i].combine;
    const Value total =
        b.op(combine, start_[i], fold(combine, [&](int u) { return state.hands[u][i].value; }));
    if (!state.hands[0][i].beside) return total;
    const auto unscaled = [&] {
      const Value scaled = fold(Op::Add, [&](int u) { return state.hands[u][i].beside; });
      return Values{b.mul(b.add(b.mul(start_[i], real(sum_scale, total.type)), scaled),
                          real(1 / sum_scale, total.type))};
    };
    return b.branch(
        b.op(Op::Lt, b.op(Op::Abs, total), real(INFINITY, total.type)), [&] { return Values{total}; },
        unscaled)[0];
  }

  // For each hand, whether it holds the replacement of a Last or a Best that would have stayed in order.
  Values find_holder(const State& state, size_t i) {
    const Variable& variable = shared_.variables[i];
    const auto kept = [&](int u) { return state.hands[u][i]; };
    const Value best =
        variable.kind == Kind::Best ? fold(variable.combine, [&](int u) { return kept(u).value; }) : Value{};
    Values holds;
    for (int u = 0; u < team_.depth; ++u)
      holds.push_back(best ? b.both(kept(u).was_replaced, b.op(Op::Eq, kept(u).value, best))
                           : kept(u).was_replaced);
    const Op choose = variable.first_wins ? Op::Min : Op::Max;
    const Value round = fold(choose, [&](int u) {
      return b.select(holds[u], kept(u).beside, constant(identity(choose, Type::I32)));
    });
    for (int u = 0; u < team_.depth; ++u) holds[u] = b.both(holds[u], b.op(Op::Eq, kept(u).beside, round));
    return holds;
  }

  // With no holder it is the start value. So the bits that differ from those are what is passed on.
  Value held(const State& state, size_t i, const Values& holds) {
    const Type type = start_[i].type;
    const Type bits = !is_float(type) ? type : type == Type::F32 ? Type::I32 : Type::I64;
    const Value start = b.bitcast(start_[i], bits);
    const auto change = [&](int u) {
      return b.select(holds[u], b.op(Op::Xor, b.bitcast(state.hands[u][i].value, bits), start), zero(bits));
    };
    return b.bitcast(b.op(Op::Xor, start, fold(Op::Or, change)), type);
  }

  Values finish(const State& state) {
    Values results(start_.size());
    const size_t best =
        std::ranges::find(shared_.variables, Kind::Best, &Variable::kind) - shared_.variables.begin();
    const Values winner = best < results.size() ? find_holder(state, best) : Values{};
    for (size_t i = 0; i < results.size(); ++i) {
      const Kind kind = shared_.variables[i].kind;
      if (kind == Kind::Running) continue;
      results[i] = kind == Kind::Total ? total_of(state, i)
                                       : held(state, i, kind == Kind::Last ? find_holder(state, i) : winner);
    }
    for (size_t k = 0; k < shared_.running.size(); ++k) results[shared_.running[k]] = state.running[k];
    return results;
  }

  Rewriter& r;
  Builder& b;
  const SharedLoop& shared_;
  ForOp loop_;
  Team team_;
  Values start_;
  Value first_, span_, lane_;
};

}  // namespace

Kernel share_loops(const analysis::Outline& outline, std::span<const SharedLoop> loops, Team team) {
  return rewrite(outline.kernel, [&](Rewriter& r, const Inst& inst) {
    const auto shared = std::ranges::find(loops, &inst, &SharedLoop::loop);
    return shared == loops.end() ? r.copy(inst) : Sharer(r, *shared, team).emit();
  });
}

}  // namespace qc::teams
