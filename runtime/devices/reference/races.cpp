#include "runtime/devices/reference/races.h"

#include <new>

namespace qc::reference {
namespace {

constexpr std::array touches{Touch::Write, Touch::Update, Touch::Read};

}  // namespace

History::History(const Bytecode& kernel, int buffer, int64_t count)
    : is_shared_(kernel.buffers[buffer].space == ir::Space::Shared) {
  if (kernel.ordered || kernel.buffers[buffer].space == ir::Space::Private || count == 0) return;
  std::array<bool, touches.size()> occurs{};
  for (const Effect& effect : kernel.effects)
    if (is_access(effect.op) && effect.buffer() == buffer)
      occurs[static_cast<int>(analysis::touch_of(effect.op, effect.access))] = true;
  for (Touch touch : touches) {
    auto& entries = entries_[static_cast<int>(touch)];
    for (Touch other : touches) {
      if (entries || !occurs[static_cast<int>(touch)] || !occurs[static_cast<int>(other)] ||
          !conflict(touch, other))
        continue;
      entries.reset(static_cast<Entry*>(std::calloc(count, sizeof(Entry))));
      if (!entries) throw std::bad_alloc();
    }
  }
}

std::optional<History::Entry> History::add(int64_t offset, Touch touch, int effect, const Turns& turns) {
  const auto is_unordered = [&](const Entry& entry) {
    const int64_t turn = entry.turn;
    return entry.is_set && (turn >= turns.round_start || (turn < turns.block_start && !is_shared_));
  };
  for (Touch earlier : touches) {
    Entry* entries = entries_[static_cast<int>(earlier)].get();
    if (!entries) continue;
    Entry& entry = entries[offset];
    if (is_unordered(entry)) {
      if (conflict(touch, earlier) && static_cast<int64_t>(entry.turn) != turns.current) return entry;
    } else if (earlier == touch) {
      entry = {1, static_cast<uint64_t>(effect), static_cast<uint64_t>(turns.current)};
    }
  }
  return {};
}

}  // namespace qc::reference
