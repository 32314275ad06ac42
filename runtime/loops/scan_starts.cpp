#include "runtime/loops/scan_starts.h"

#include <cmath>

namespace qc {

bool accumulate_runs(const loops::Carried& scan, const Number& start, Array& table) {
  const Type type = table.type();
  const auto is_exact = [&](const Number& sum) {
    return !is_float(type) || scan.combine != ir::Op::Add ||
           (sum.real == std::floor(std::abs(sum.real)) && sum.real < (type == Type::F32 ? 0x1p24 : 0x1p53));
  };
  if (!is_exact(start)) return false;
  std::byte* entry = table.write();
  Number running = start;
  for (int64_t run = 0; run + 1 < table.count(); ++run, entry += byte_size(type)) {
    const Number total = Number::load(type, entry);
    running.store(entry);
    running = loops::scan_total(scan, running, total);
    if (!is_exact(running)) return false;
  }
  running.store(entry);
  return true;
}

bool slots_fit(const loops::Slots& slots, Array& table, int64_t extent) {
  const std::byte* entries = table.read();
  const auto count = [&](int64_t run) -> __int128 {
    return Number::load(table.type(), entries + run * byte_size(table.type())).integer;
  };
  const int64_t runs = table.count() - 1;
  // No run adds enough to wrap around without falling.
  for (int64_t run = 0; run < runs; ++run) {
    if (count(run + 1) < count(run)) return false;
  }
  if (count(0) + slots.highest >= slots.first_read) return false;
  return count(0) == count(runs) ||
         (slots.stride * count(0) + slots.lowest >= 0 && slots.stride * count(runs) + slots.highest < extent);
}

}  // namespace qc
