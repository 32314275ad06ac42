#include "compiler/analysis/race.h"

#include <algorithm>
#include <map>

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

std::unordered_set<const ir::Inst*> write_backs(const ir::Kernel& kernel) {
  // A value stands for all those that come of the same operation on the same operands, loads included.
  std::vector<int> first_alike(kernel.values.size(), -1);
  const auto key = [&](ir::Op op, int index, std::span<const ir::Value> operands) {
    std::vector<int64_t> words{static_cast<int>(op), index};
    for (const ir::Value& value : operands) {
      const bool has_first = value.id >= 0 && first_alike[value.id] >= 0;
      words.insert(words.end(), {has_first ? first_alike[value.id] : value.id, value.bits});
    }
    return words;
  };
  std::map<std::vector<int64_t>, int> firsts;
  std::map<std::vector<int64_t>, std::vector<const ir::Inst*>> by_element;
  walk(kernel.body, [&](const ir::Inst& inst) {
    if (is_pure(inst.op) || inst.op == ir::Op::Load) {
      const int id = inst.result().id;
      first_alike[id] = firsts.try_emplace(key(inst.op, inst.index, inst.operands), id).first->second;
    }
    if (inst.op == ir::Op::Load || inst.op == ir::Op::Store)
      by_element[key(ir::Op::Load, inst.buffer(), kernel.indices(inst))].push_back(&inst);
  });
  std::unordered_set<const ir::Inst*> found;
  for (const auto& [element, accesses] : by_element) {
    if (accesses.front()->op == ir::Op::Load &&
        std::ranges::count(accesses, ir::Op::Store, &ir::Inst::op) > 0)
      found.insert(accesses.begin(), accesses.end());
  }
  return found;
}

Diagnostic race_diagnostic(std::string_view element, const Racer& here, const Racer& other,
                           bool in_one_block) {
  const bool one_reads = here.op == ir::Op::Load || other.op == ir::Op::Load;
  const auto changes = [](const Racer& one) {
    return one.is_write_back || (one.op != ir::Op::Load && one.op != ir::Op::Store);
  };
  return {here.location,
          fmt::format("race on {}: {} {} it here, and {} {} it at {}", element, here.position, verb(here.op),
                      other.position, verb(other.op), other.location.file_and_line()),
          race_fix(one_reads, in_one_block, changes(here) && changes(other)),
          {{other.location, fmt::format("{} {} it here", other.position, verb(other.op))}}};
}

}  // namespace qc::analysis
