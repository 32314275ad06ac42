#include "compiler/pipeline/reshape.h"

#include <algorithm>

namespace qc::pipeline {

using namespace ir;

Extents squeezed(std::span<const int64_t> extents) {
  Extents kept;
  std::ranges::copy_if(extents, std::back_inserter(kept), [](int64_t extent) { return extent != 1; });
  return kept.empty() ? Extents{1} : kept;
}

std::optional<std::vector<int>> refinement(std::span<const int64_t> coarse, std::span<const int64_t> fine) {
  std::vector<int> owners;
  for (int d = 0; d < std::ssize(coarse); ++d) {
    int64_t count = 1;
    for (; count < coarse[d] && owners.size() < fine.size(); owners.push_back(d))
      count *= fine[owners.size()];
    if (count != coarse[d]) return std::nullopt;
  }
  return owners.size() == fine.size() ? std::optional(owners) : std::nullopt;
}

Regridder::Regridder(Offsets& offsets, Extents grid)
    : offsets_(offsets),
      grid_(std::move(grid)),
      owners_(refinement(offsets.grid, grid_).value_or(std::vector<int>{})) {}

Value Regridder::position(Builder& b, int dimension) const {
  Value coordinate = integer(0);
  for (int d = 0; d < std::ssize(owners_); ++d) {
    if (owners_[d] == dimension)
      coordinate = b.add(b.mul(coordinate, b.size(b.kernel().grid[d])), b.leaf(Op::Position, d));
  }
  return coordinate;
}

std::vector<Regridder::Term> Regridder::terms_of(Rewriter& r, const Offset& offset) {
  std::vector<Term> terms;
  Extents steps = offset.steps;
  for (int d = static_cast<int>(owners_.size()); d-- > 0;) {
    terms.push_back({r.b.leaf(Op::Position, d), steps[owners_[d]], {0, grid_[d] - 1}});
    steps[owners_[d]] *= grid_[d];
  }
  for (const auto& [counter, factor] : offset.counters)
    terms.push_back({r.b.convert(r[counter], Type::I32), factor, offsets_.bounds.interval(counter)});
  return terms;
}

std::optional<Regridder::Place> Regridder::without_unit_extents(Rewriter& r, const Inst& access,
                                                                const Extents& own) {
  Place place{{}, access.access};
  place.access.inside = 0;
  for (size_t d = 0; d < own.size(); ++d) {
    if (own[d] != 1 || (place.indices.empty() && product(own) == 1)) {
      place.access.inside |= (access.access.inside >> d & 1) << place.indices.size();
      place.indices.push_back(r[access.operands[d]]);
    } else if (!wraps(access.access.mode) && !offsets_.bounds.interval(access.operands[d]).is(0)) {
      return std::nullopt;
    }
  }
  return place;
}

// The offset is taken apart like a number into its digits, from the last. A term belongs to the first
// dimension that it does not step over, and the result counts only if no digit can carry into the next.
std::optional<Regridder::Place> Regridder::place(Rewriter& r, const Inst& access, const Extents& extents) {
  const Extents own = offsets_.extents(r.source.buffers[access.buffer()].extents);
  if (squeezed(own) == extents) return without_unit_extents(r, access, own);
  const std::optional<Offset> offset = offsets_.of(access);
  if (!offset || std::ranges::max(extents) > Interval::of(Type::I32).high) return std::nullopt;
  std::vector<Term> terms = terms_of(r, *offset);
  int64_t constant = offset->constant;
  Place place{Values(extents.size()), {.atomic = access.access.atomic}};
  for (size_t d = extents.size(); d-- > 0;) {
    Value index = integer(0);
    Interval range{0, 0};
    for (Term& term : terms) {
      if (d > 0 && term.factor % extents[d] == 0) {
        term.factor /= extents[d];
        continue;
      }
      if (std::abs(term.factor) >= extents[d]) return std::nullopt;
      index = r.b.add(index, r.b.mul(term.value, term.factor));
      range.low += term.factor * (term.factor > 0 ? term.range.low : term.range.high);
      range.high += term.factor * (term.factor > 0 ? term.range.high : term.range.low);
      term.factor = 0;
    }
    const int64_t digit =
        d == 0 ? constant : wrap_index(Boundary::Circular, constant + range.low, extents[d]) - range.low;
    if (range.low + digit < 0 || range.high + digit >= extents[d]) return std::nullopt;
    constant = (constant - digit) / extents[d];
    place.indices[d] = r.b.add(index, digit);
  }
  return place;
}

Value Regridder::own_index(Rewriter& r, const Inst& access) {
  const Offset offset = offsets_.of(access).value_or(Offset{});
  Value index = integer(offset.constant);
  for (const auto& [counter, factor] : offset.counters)
    index = r.b.add(index, r.b.mul(r.b.convert(r[counter], Type::I32), factor));
  return index;
}

}  // namespace qc::pipeline
