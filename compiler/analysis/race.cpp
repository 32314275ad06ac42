#include "compiler/analysis/race.h"

#include <algorithm>

namespace qc::analysis {
namespace {

std::string joined(std::span<const int64_t> items) {
  std::string text;
  for (int64_t item : items) text += (text.empty() ? "" : ",") + std::to_string(item);
  return text;
}

}  // namespace

Coordinates unflatten(int64_t offset, const Shape& shape) {
  Coordinates coordinates{};
  for (int d = shape.rank - 1; d >= 0 && offset > 0; --d) {
    coordinates[d] = offset % shape[d];
    offset /= shape[d];
  }
  return coordinates;
}

std::string position_text(const ir::Interface& kernel, const Coordinates& position,
                          const PositionNamer& namer) {
  if (namer) return namer(position);
  if (kernel.grid.size() <= 1) return fmt::format("position {}", position[0]);
  return fmt::format("position [{}]", joined(std::span(position).first(kernel.grid.size())));
}

std::string element_text(const ir::Interface& kernel, int buffer, const ir::Access& access, int64_t offset,
                         std::span<const Number> params) {
  const ir::Buffer& array = kernel.buffers[buffer];
  std::vector<int64_t> index(array.extents.size());
  for (size_t d = index.size(); d-- > 0;) {
    const int64_t extent = array.extents[d].evaluate(params);
    index[d] = offset % extent;
    offset /= extent;
  }
  const ir::Site* site = access.site < 0 ? nullptr : &kernel.sites[access.site];
  if (site) index.resize(site->rank);
  return fmt::format("`{}[{}]`", site ? site->pieces.front() : array.name, joined(index));
}

std::string_view verb(ir::Op access) {
  return access == ir::Op::Load ? "reads" : access == ir::Op::Store ? "writes" : "updates";
}

Diagnostic race_diagnostic(std::string_view element, const Racer& here, const Racer& other,
                           bool in_one_block) {
  const bool one_reads = here.op == ir::Op::Load || other.op == ir::Op::Load;
  return {here.location,
          fmt::format("race on {}: {} {} it here, and {} {} it at {}", element, here.position, verb(here.op),
                      other.position, verb(other.op), other.location.file_and_line()),
          in_one_block ? "put `syncthreads` between the two, or give each position its own element"
          : one_reads  ? "read from one array and write to another, or run in order"
                       : "give each position its own element, or let all update it, as with `+=`",
          {{other.location, fmt::format("{} {} it here", other.position, verb(other.op))}}};
}

}  // namespace qc::analysis
