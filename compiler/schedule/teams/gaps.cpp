// Two accesses of an array, of which one writes, must not meet in different rounds. One dimension in which
// they cannot is enough. An index there is a point, which stays where it is, or a line, which moves with the
// counter. Whether they meet often depends on numbers that only the launch has, as the k of `d[i,k]` beside
// `d[i,j]`, so the answer is a test that runs before the loop. Indices wrap, and so do these tests.
//
// An index that is a running count is the third kind. Stores at such an index never meet if each round that
// stores moves the count past what it stored.
#include "compiler/schedule/teams/gaps.h"

#include <algorithm>
#include <map>

#include "compiler/schedule/teams/updates.h"
#include "compiler/support/thresholds.h"

namespace qc::teams {
namespace {

using namespace ir;

constexpr int64_t longest_step = 1 << 16;

// rest + step * mover, where the rest is the same in all rounds.
struct Path {
  Affine rest;
  Value mover;
  int64_t step = 0;
};

class GapSearch {
 public:
  GapSearch(const analysis::Outline& outline, SharedLoop& shared)
      : outline_(outline), kernel_(outline.kernel), shared_(shared), loop_(*shared.loop) {}

  bool separates(const std::vector<const Inst*>& accesses) {
    if (std::ranges::all_of(accesses, [&](const Inst* inst) { return commute(*inst, *accesses[0]); }))
      return true;
    for (size_t d = 0; d < kernel_.indices(*accesses[0]).size(); ++d) {
      if (append(accesses, d)) return true;
    }
    if (std::ssize(accesses) * std::ssize(accesses) > threshold::compared_accesses()) return false;
    for (size_t i = 0; i < accesses.size(); ++i) {
      for (size_t j = 0; j <= i; ++j) {
        if ((accesses[i]->op != Op::Load || accesses[j]->op != Op::Load) &&
            !separates(*accesses[i], *accesses[j]))
          return false;
      }
    }
    return true;
  }

 private:
  bool commute(const Inst& one, const Inst& two) const {
    if (one.op != Op::Update || two.op != Op::Update || one.combine != two.combine || !one.access.atomic)
      return false;
    const Type type = AccessOp{kernel_, one}.value().type;
    return loops::commutes(one.combine, type) && (is_integer(type) || kernel_.reordering != Reordering::None);
  }

  std::optional<Path> path(const Inst& access, size_t d) const {
    Value index = access.operands[d];
    if (const Inst* widening = kernel_.definition(index, Op::Convert);
        widening && widening->operands[0].type == Type::I32)
      index = widening->operands[0];
    if (wraps(access.access.mode) && !(access.access.inside >> d & 1)) return std::nullopt;
    const Affine form = Affine::of(kernel_, index);
    Path found{form};
    for (const auto& [value, coefficient] : form.terms) {
      if (!outline_.is_within(value.id, loop_.inst)) continue;
      if (found.mover || std::abs(coefficient) > longest_step) return std::nullopt;
      found.mover = value;
      found.step = coefficient;
      found.rest.add(value, -coefficient);
    }
    return found;
  }

  // Whether all are stores at a running count, plus constants that their own round's gain covers.
  bool append(const std::vector<const Inst*>& accesses, size_t d) const {
    std::vector<Path> paths;
    for (const Inst* access : accesses) {
      const std::optional<Path> own = path(*access, d);
      if (access->op != Op::Store || !own || own->step != 1) return false;
      paths.push_back(*own);
      if (own->mover != paths[0].mover || own->rest.terms != paths[0].rest.terms) return false;
    }
    const size_t count = std::ranges::find(loop_.carried(), paths[0].mover) - loop_.carried().begin();
    if (count == loop_.carried().size() || shared_.variables[count].kind != Variable::Kind::Running ||
        shared_.variables[count].combine != Op::Add ||
        !gain(outline_, loop_.inst, count).within(0, longest_step))
      return false;
    const int64_t lowest =
        std::ranges::min(paths, {}, [](const Path& own) { return own.rest.constant; }).rest.constant;
    for (size_t i = 0; i < paths.size(); ++i) {
      if (gain(outline_, loop_.inst, count, accesses[i]).low <= __int128{paths[i].rest.constant} - lowest)
        return false;
    }
    return true;
  }

  std::optional<Gap> gap(const Inst& first, const Inst& second, size_t d) const {
    std::optional<Path> one = path(first, d);
    std::optional<Path> two = path(second, d);
    const auto is_plain = [&](const std::optional<Path>& own) {
      return own && own->rest.type == Type::I32 && (!own->mover || own->mover == loop_.counter());
    };
    if (!is_plain(one) || !is_plain(two)) return std::nullopt;
    if (one->step == 0) std::swap(one, two);
    Affine distance = two->rest;
    distance.add(one->rest, -1);
    if (one->step == two->step)
      return Gap{one->step == 0 ? Gap::Kind::Points : Gap::Kind::Lines, distance, one->step};
    if (two->step != 0 || std::abs(one->step) != 1) return std::nullopt;
    Affine meeting;
    meeting.add(distance, one->step);
    return Gap{Gap::Kind::LineAndPoint, meeting};
  }

  bool separates(const Inst& one, const Inst& two) {
    std::vector<Gap> gaps;
    for (size_t d = 0; d < kernel_.indices(one).size(); ++d) {
      const std::optional<Gap> found = gap(one, two, d);
      if (!found) continue;
      if (found->distance.is_constant() && found->kind != Gap::Kind::LineAndPoint) {
        const int64_t distance = found->distance.constant;
        // An even step could come round to the same index, and one that does not divide the distance to the
        // other's.
        if (found->kind == Gap::Kind::Points ? distance != 0 : distance == 0 && found->step % 2 != 0)
          return true;
        if (found->kind == Gap::Kind::Points || (distance != 0 && distance % found->step == 0)) continue;
      }
      gaps.push_back(*found);
    }
    shared_.gaps.push_back(gaps);
    return !gaps.empty();
  }

  const analysis::Outline& outline_;
  const Kernel& kernel_;
  SharedLoop& shared_;
  ForOp loop_;
};

Value holds(Rewriter& r, const Gap& gap, Value first, Value span) {
  Builder& b = r.b;
  Value distance = integer(gap.distance.constant);
  for (const auto& [value, coefficient] : gap.distance.terms)
    distance = b.add(distance, b.mul(r[value], coefficient));
  if (gap.kind == Gap::Kind::Points) return b.op(Op::Ne, distance, integer(0));
  if (gap.kind == Gap::Kind::LineAndPoint)
    return b.op(Op::Lt, span, b.convert(b.sub(distance, first), Type::U32));
  const Value covered = b.mul(b.convert(span, Type::I64), std::abs(gap.step));
  const Value length = b.op(Op::Abs, b.convert(distance, Type::I64));
  const Value falls_between = b.op(Op::Ne, b.op(Op::Rem, distance, integer(gap.step)), integer(0));
  const Value misses = b.op(Op::Or, b.op(Op::Or, b.op(Op::Eq, distance, integer(0)), falls_between),
                            b.op(Op::Lt, covered, length));
  return b.both(b.op(Op::Lt, covered, integer(Interval::of(Type::I32).high, Type::I64)), misses);
}

}  // namespace

bool find_gaps(const analysis::Outline& outline, SharedLoop& shared) {
  std::map<int, std::vector<const Inst*>> by_buffer;
  walk(ForOp(*shared.loop).body(), [&](const Inst& inst) {
    if (is_access(inst.op) && outline.kernel.buffers[inst.buffer()].written)
      by_buffer[inst.buffer()].push_back(&inst);
  });
  GapSearch search(outline, shared);
  return std::ranges::all_of(by_buffer, [&](const auto& entry) { return search.separates(entry.second); });
}

Value are_apart(Rewriter& r, const SharedLoop& shared, Value span) {
  Value all = boolean(true);
  for (const std::vector<Gap>& gaps : shared.gaps) {
    Value any = boolean(false);
    for (const Gap& gap : gaps)
      any = r.b.op(Op::Or, any, holds(r, gap, r[ForOp(*shared.loop).first()], span));
    all = r.b.both(all, any);
  }
  return all;
}

}  // namespace qc::teams
