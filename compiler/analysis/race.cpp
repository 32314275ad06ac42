#include "compiler/analysis/race.h"

#include <algorithm>

namespace qc::analysis {
namespace {

std::string joined(std::span<const int64_t> items) {
  std::string text;
  for (int64_t item : items) text += (text.empty() ? "" : ",") + std::to_string(item);
  return text;
}

std::string race_fix(bool one_reads, bool in_one_block, bool writes_back) {
  if (writes_back) {
    return fmt::format(
        "change the element in one atomic update, such as `+=`, `^^=` (maximum) or `__=` (minimum){}",
        in_one_block ? ", or take turns with `syncthreads` between" : "");
  }
  if (in_one_block) return "put `syncthreads` between the two, or give each position its own element";
  return one_reads ? "read from one array and write to another, or run in order"
                   : "give each position its own element, or let all update it, as with `+=`";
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

Diagnostic race_diagnostic(std::string_view element, const Racer& here, const Racer& other, bool in_one_block,
                           bool same_index) {
  const bool one_reads = here.op == ir::Op::Load || other.op == ir::Op::Load;
  const bool one_stores = here.op == ir::Op::Store || other.op == ir::Op::Store;
  return {here.location,
          fmt::format("race on {}: {} {} it here, and {} {} it at {}", element, here.position, verb(here.op),
                      other.position, verb(other.op), other.location.file_and_line()),
          race_fix(one_reads, in_one_block, one_reads && one_stores && same_index),
          {{other.location, fmt::format("{} {} it here", other.position, verb(other.op))}}};
}

}  // namespace qc::analysis
