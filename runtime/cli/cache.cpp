#include "runtime/cli/commands.h"
#include "runtime/core/console.h"
#include "runtime/devices/disk_cache.h"

namespace qc::cli {

int cache_command(const Invocation& invocation) {
  if (invocation.action == "clear") DiskCache::clear();
  const DiskCache::Usage usage = DiskCache::usage();
  write_output(fmt::format("{}: {} {}, {:.1f} MiB\n", usage.folder.string(), usage.entries,
                           usage.entries == 1 ? "entry" : "entries",
                           static_cast<double>(usage.bytes) / (1 << 20)));
  if (usage.why_unused) report(*usage.why_unused);
  return 0;
}

}  // namespace qc::cli
