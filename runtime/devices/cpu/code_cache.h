// What the cpu device keeps of a kernel between runs. It is found by the IR before any pass has run.
#pragma once

#include "runtime/devices/cpu/target.h"
#include "runtime/devices/disk_cache.h"

namespace qc::cpu {

struct Code {
  schedule::cpu::ThreadPlan plan;  // Its kernel has no body.
  Objects objects;
};

// The place of one kernel in the disk cache.
class CacheEntry {
 public:
  // `source` must outlive this.
  CacheEntry(bool enabled, const ir::Kernel& source, const Tuning& tuning, const Target& target);

  // Its locations are those of `source`, wherever the kernel stood when it was compiled.
  std::optional<Code> find() const;
  void put(const Code& code) const;

 private:
  const ir::Kernel& source_;
  std::string key_;  // Empty when the cache is not to be used.
  DiskCache disk_;
};

}  // namespace qc::cpu
