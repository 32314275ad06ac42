// Once for each kernel, this picks the accesses worth watching: those whose index ignores the position, and
// those of arrays in which positions might meet. For a launch, the probe follows a sample of positions: the
// first, middle and last, their neighbours, and then the likely writer of each element that these read. Each
// element keeps a list of its visits, and two that conflict with no barrier between are a race.
#include "compiler/analysis/warnings.h"

#include <algorithm>
#include <map>

#include "compiler/ir/dependence.h"

namespace qc::analysis {
namespace {

using ir::Inst;
using ir::Op;
using Accesses = std::unordered_set<const Inst*>;

// These keep the cost to about a millisecond for each launch that is examined.
constexpr size_t max_launches = 16;
constexpr int64_t max_positions = 48;
constexpr int steps_per_launch = 60'000;

bool is_users(const Inst& inst) { return inst.location && !inst.location.file->is_library; }

Accesses fixed_accesses(const ir::Kernel& kernel, bool only_reads) {
  const auto varying = ir::Dependence::on_position(kernel);
  Accesses fixed;
  walk(kernel.body, [&](const Inst& inst) {
    if (!is_access(inst.op) || inst.access.mode_is_stated || inst.access.mode != Boundary::Safe) return;
    if (only_reads && inst.op != Op::Load) return;
    if (is_users(inst) && !varying.any(kernel.indices(inst))) fixed.insert(&inst);
  });
  return fixed;
}

// Whether every access has each coordinate of the position as the same one of its indices.
bool keeps_to_own_elements(const ir::Kernel& kernel, const std::vector<const Inst*>& accesses) {
  size_t coordinates = 0;
  const std::span<const ir::Value> first = kernel.indices(*accesses.front());
  for (int axis = 0; axis < std::ssize(kernel.grid); ++axis) {
    coordinates += std::ranges::all_of(accesses, [&](const Inst* access) {
      const Inst* leaf =
          axis < std::ssize(first) ? kernel.definition(kernel.indices(*access)[axis], Op::Position) : nullptr;
      return leaf && leaf->dimension() == axis && !wraps(access->access.mode);
    });
  }
  return coordinates == kernel.grid.size();
}

Accesses contested_accesses(const ir::Kernel& kernel) {
  std::vector<std::vector<const Inst*>> by_buffer(kernel.buffers.size());
  walk(kernel.body, [&](const Inst& inst) {
    if (is_access(inst.op) && is_users(inst) && kernel.buffers[inst.buffer()].space != ir::Space::Private)
      by_buffer[inst.buffer()].push_back(&inst);
  });
  Accesses contested;
  for (const auto& accesses : by_buffer) {
    const auto conflicts = [&](const Inst* access) {
      return conflict(touch_of(access->op, access->access), touch_of(accesses[0]->op, accesses[0]->access));
    };
    if (std::ranges::any_of(accesses, conflicts) && !keeps_to_own_elements(kernel, accesses))
      contested.insert(accesses.begin(), accesses.end());
  }
  return contested;
}

// All of a small grid; else its first, middle and last positions and their neighbours.
std::vector<Coordinates> sample(const Shape& grid) {
  std::vector<Coordinates> positions;
  if (grid.count() <= max_positions) {
    for (int64_t i = 0; i < grid.count(); ++i) positions.push_back(unflatten(i, grid));
    return positions;
  }
  for (int halves : {1, 0, 2}) {
    Coordinates anchor{};
    for (int d = 0; d < grid.rank; ++d) anchor[d] = (grid[d] - 1) * halves / 2;
    positions.push_back(anchor);
    for (int d = 0; d < grid.rank; ++d) positions.emplace_back(anchor)[d] += halves == 2 ? -1 : 1;
  }
  return positions;
}

// One launch under examination.
class Examination {
 public:
  Examination(const ir::Kernel& kernel, const Launch& launch) : kernel_(kernel), launch_(launch) {
    grid_.rank = static_cast<int>(kernel.grid.size());
    for (int d = 0; d < grid_.rank; ++d) grid_.extents[d] = kernel.grid[d].evaluate(launch.params);
    for (const Coordinates& position : sample(grid_)) visit_later(position);
  }

  std::vector<Diagnostic> run(const Probe& probe, const Accesses& fixed, const Accesses& contested) {
    for (size_t i = 0; i < positions_.size(); ++i) {
      const Coordinates position = positions_[i];
      for (const TracedAccess& traced :
           probe.follow(launch_, position, steps_per_launch >> std::min<size_t>(i + 1, 6))) {
        if (!traced.offset && fixed.contains(traced.inst)) warn_outside(traced);
        if (traced.offset && contested.contains(traced.inst)) touch({traced, position});
      }
    }
    return std::move(warnings_);
  }

 private:
  struct Visit {
    TracedAccess traced;
    Coordinates position;
  };

  void visit_later(const Coordinates& position) {
    for (int d = 0; d < max_rank; ++d)
      if (position[d] < 0 || position[d] >= grid_[d]) return;
    if (std::ssize(positions_) < max_positions && std::ranges::count(positions_, position) == 0)
      positions_.push_back(position);
  }

  void warn(Diagnostic diagnostic) {
    diagnostic.is_warning = true;
    if (std::ranges::count(warnings_, diagnostic.location, &Diagnostic::location) == 0)
      warnings_.push_back(std::move(diagnostic));
  }

  void warn_outside(const TracedAccess& traced) {
    const Inst& access = *traced.inst;
    const ir::Site& site = kernel_.sites[access.access.site];
    std::vector<int64_t> extents;
    extents.reserve(site.extents.size());
    for (const ir::Size& extent : site.extents) extents.push_back(extent.evaluate(launch_.params));
    warn({access.location,
          fmt::format("{}, so {}",
                      out_of_bounds_message(site.pieces.front(), std::span(traced.index).first(site.rank),
                                            Shape(extents)),
                      access.op == Op::Load ? "every position reads 0 there" : "the write is dropped"),
          "correct the index, or declare the array 'safe if this is meant"});
  }

  bool in_one_block(const Coordinates& a, const Coordinates& b) const {
    for (size_t d = 0; d < kernel_.block.size(); ++d)
      if (a[d] / kernel_.block[d] != b[d] / kernel_.block[d]) return false;
    return !kernel_.block.empty();
  }

  bool race(const Visit& a, const Visit& b) const {
    const Inst& one = *a.traced.inst;
    const Inst& other = *b.traced.inst;
    if (a.position == b.position || !conflict(touch_of(one.op, one.access), touch_of(other.op, other.access)))
      return false;
    return in_one_block(a.position, b.position) ? a.traced.barriers_passed == b.traced.barriers_passed
                                                : kernel_.buffers[one.buffer()].space == ir::Space::Global;
  }

  void touch(const Visit& visit) {
    const Inst& access = *visit.traced.inst;
    if (racy_buffers_.contains(access.buffer())) return;
    // Whoever writes an element is most often the position with its index.
    Coordinates owner{};
    std::copy_n(visit.traced.index.begin(), grid_.rank, owner.begin());
    if (access.op == Op::Load) visit_later(owner);

    std::vector<Visit>& visits = visits_[{access.buffer(), *visit.traced.offset}];
    const auto earlier = std::ranges::find_if(visits, [&](const Visit& other) { return race(visit, other); });
    if (earlier == visits.end()) {
      if (std::ssize(visits) < max_positions) visits.push_back(visit);
      return;
    }
    const Accesses paired = write_backs(kernel_);
    const auto racer = [&](const Visit& one) {
      return Racer{one.traced.inst->op, one.traced.inst->location,
                   position_text(kernel_, one.position, launch_.namer), paired.contains(one.traced.inst)};
    };
    racy_buffers_.insert(access.buffer());
    warn(race_diagnostic(
        element_text(kernel_, access.buffer(), access.access, *visit.traced.offset, launch_.params),
        racer(visit), racer(*earlier), in_one_block(visit.position, earlier->position)));
  }

  const ir::Kernel& kernel_;
  const Launch& launch_;
  Shape grid_;
  std::vector<Coordinates> positions_;
  std::map<std::pair<int, int64_t>, std::vector<Visit>> visits_;  // By buffer and offset.
  std::set<int> racy_buffers_;
  std::vector<Diagnostic> warnings_;
};

}  // namespace

Warnings::Warnings(const ir::Kernel& kernel, bool is_checked)
    : kernel_(kernel), fixed_(fixed_accesses(kernel, is_checked)) {
  if (!is_checked && !kernel.ordered) contested_ = contested_accesses(kernel);
  Accesses watched = fixed_;
  watched.insert(contested_.begin(), contested_.end());
  if (!watched.empty()) probe_.emplace(kernel, std::move(watched));
}

std::vector<Diagnostic> Warnings::examine(const Launch& launch) {
  if (!probe_ || examined_.size() == max_launches) return {};
  std::vector<int64_t> key;
  for (int param : probe_->params()) key.push_back(launch.params[param].integer);
  if (!examined_.insert(std::move(key)).second) return {};
  return Examination(kernel_, launch).run(*probe_, fixed_, contested_);
}

}  // namespace qc::analysis
