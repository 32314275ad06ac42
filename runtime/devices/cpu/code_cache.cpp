// Structs are taken apart by structured bindings, so that a new member does not compile until it has its
// place in the key or the entry.
#include "runtime/devices/cpu/code_cache.h"

#include <fmt/ranges.h>

#include <cereal/archives/binary.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/vector.hpp>
#include <sstream>

#include "compiler/ir/text.h"
#include "compiler/support/error.h"
#include "compiler/support/thresholds.h"
#include "runtime/core/build_id.h"

// cereal finds these by the namespaces of their arguments.
namespace qc::ir {

static void save(cereal::BinaryOutputArchive& archive, const Kernel& kernel) { archive(print(kernel)); }

static void load(cereal::BinaryInputArchive& archive, Kernel& kernel) {
  std::string text;
  archive(text);
  kernel = parse(text);
}

}  // namespace qc::ir

namespace qc::schedule::cpu {

template <class Archive>
static void serialize(Archive& archive, Tile& tile) {
  auto& [lanes, rows, columns, border_lanes, patch, patch_columns] = tile;
  archive(lanes, rows, columns, border_lanes, patch, patch_columns);
}

template <class Archive>
static void serialize(Archive& archive, Histogram& histogram) {
  auto& [buffer, combine, page_bits, pages, miss] = histogram;
  archive(buffer, combine, page_bits, pages, miss);
}

template <class Archive>
static void serialize(Archive& archive, Scatter& scatter) {
  auto& [histograms, has_device, thread, threads_to_repay_atomics] = scatter;
  archive(histograms, has_device, thread, threads_to_repay_atomics);
}

template <class Archive>
static void serialize(Archive& archive, ThreadPlan::Spill& spill) {
  auto& [buffer, offset] = spill;
  archive(buffer, offset);
}

template <class Archive>
static void serialize(Archive& archive, Fetcher& fetcher) {
  auto& [lines, memory, cursor] = fetcher;
  archive(lines, memory, cursor);
}

template <class Archive>
static void serialize(Archive& archive, ThreadPlan& plan) {
  auto& [kernel, block, tile, is_turned, work, scatter, spills, spilled_bytes, first_failure, fetcher,
         words_in_a_register, is_optimised, keeps_selects, summary] = plan;
  archive(kernel, block, tile, is_turned, work, scatter, spills, spilled_bytes, first_failure, fetcher,
          words_in_a_register, is_optimised, keeps_selects, summary);
}

}  // namespace qc::schedule::cpu

namespace qc::cpu {
namespace {

// The rest of a target follows from its processor.
std::string key_of(const ir::Kernel& source, const Tuning& tuning, const Processor& processor) {
  const auto& [dump_ir, verify_ir, time_passes, disabled_passes, schedule, cpu_target] = tuning;
  return fmt::format("cpu {} {}\n{} {} {}\n{}\n{}\n{}\n{}", build_id(), QC_CODE_GENERATOR, cpu_target,
                     processor.name, processor.features, fmt::join(disabled_passes, " "), schedule,
                     threshold::are_small, ir::print(source));
}

// The sites that passes add have no location.
void copy_locations(const ir::Interface& from, ir::Interface& to) {
  to.location = from.location;
  for (size_t i = 0; i < from.sites.size(); ++i) to.sites.at(i).location = from.sites[i].location;
}

}  // namespace

CacheEntry::CacheEntry(bool enabled, const ir::Kernel& source, const Tuning& tuning, const Target& target)
    : source_(source),
      key_(enabled && !build_id().empty() ? key_of(source, tuning, target.processor) : ""),
      disk_(!key_.empty()) {}

std::optional<Code> CacheEntry::find() const {
  std::optional<std::string> data = disk_.find(key_);
  if (!data) return std::nullopt;
  std::istringstream stream(std::move(*data));
  Code code;
  cereal::BinaryInputArchive{stream}(code.plan, code.objects);
  copy_locations(source_, code.plan.kernel);
  return code;
}

void CacheEntry::put(const Code& code) const {
  if (key_.empty()) return;
  std::ostringstream stream;
  cereal::BinaryOutputArchive{stream}(code.plan, code.objects);
  disk_.put(key_, stream.view());
}

}  // namespace qc::cpu
