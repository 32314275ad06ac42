#include "runtime/devices/reference/memory.h"

#include <algorithm>

#include "runtime/core/unwritten.h"
#include "runtime/devices/sites.h"

namespace qc::reference {

Memory::Memory(const Bytecode& kernel, const LaunchArguments& arguments, const Turns& turns, int64_t slots,
               bool check)
    : kernel_(kernel),
      params_(arguments.params),
      warn_(arguments.warn),
      turns_(turns),
      check_(check),
      storage_(kernel.buffers.size()),
      has_warned_(kernel.sites.size()) {
  for (int i = 0; i < std::ssize(storage_); ++i) {
    const ir::Buffer& buffer = kernel.buffers[i];
    Storage& storage = storage_[i];
    storage.buffer = &buffer;
    for (const ir::Size& extent : buffer.extents) {
      storage.extents.push_back(extent.evaluate(params_));
      storage.count *= storage.extents.back();
    }
    const int64_t bytes = storage.count * byte_size(buffer.type);
    if (buffer.space != ir::Space::Global) {
      if (buffer.space == ir::Space::Private) storage.slot_bytes = bytes;
      storage.owned.resize(buffer.space == ir::Space::Private ? bytes * slots : bytes);
      storage.data = storage.owned.data();
    } else if (buffer.written) {
      storage.data = arguments.buffers[i]->write();
    } else if (buffer.read) {
      storage.data = const_cast<std::byte*>(arguments.buffers[i]->read());
    }
    if (check) storage.history.emplace(kernel, i, storage.count);
  }
}

void Memory::reset(ir::Space space) {
  for (Storage& storage : storage_) {
    const ir::Buffer& buffer = *storage.buffer;
    if (buffer.space != space) continue;
    const std::span bytes(storage.data + slot * storage.slot_bytes, storage.count * byte_size(buffer.type));
    if (buffer.starts_zeroed) {
      std::ranges::fill(bytes, std::byte{});
    } else if (check_) {
      mark_unwritten(buffer.type, bytes);
    }
  }
}

std::byte* Memory::locate(int effect, const Register* registers) {
  const Effect& access = kernel_.effects[effect];
  Storage& storage = storage_[access.buffer()];
  int64_t offset = 0;
  if (access.access.flat) {
    offset = registers[access.operands[0]].integer;
    if (offset < 0 || offset >= storage.count) return outside(access, registers, Boundary::Unchecked);
  } else {
    for (size_t d = 0; d < storage.extents.size(); ++d) {
      const int64_t extent = storage.extents[d];
      int64_t index = registers[access.operands[d]].integer;
      if (index < 0 || index >= extent) {
        const Boundary mode = (access.access.inside >> d) & 1 ? Boundary::Unchecked : access.access.mode;
        if (!wraps(mode) || extent == 0) return outside(access, registers, mode);
        index = wrap_index(mode, index, extent);
      }
      offset = offset * extent + index;
    }
  }
  std::byte* element = storage.data + slot * storage.slot_bytes + offset * byte_size(storage.buffer->type);
  if (!check_) return element;
  if (storage.history->can_race()) {
    if (const auto earlier =
            storage.history->add(offset, analysis::touch_of(access.op, access.access), effect, turns_))
      throw race(access, offset, *earlier);
  }
  if (access.op != ir::Op::Store && is_unwritten(storage.buffer->type, element))
    throw unwritten(access, offset);
  return element;
}

std::byte* Memory::outside(const Effect& access, const Register* registers, Boundary mode) {
  const bool is_unmeant_drop = check_ && access.op != ir::Op::Load && !access.access.mode_is_stated;
  if ((mode == Boundary::Safe && !is_unmeant_drop) || (mode == Boundary::Unchecked && !check_))
    return nullptr;
  const Storage& storage = storage_[access.buffer()];
  const bool is_flat = access.access.flat;
  std::array<int64_t, max_rank + 1> index{};
  const size_t rank = is_flat ? 1 : storage.extents.size();
  for (size_t d = 0; d < rank; ++d) index[d] = registers[access.operands[d]].integer;
  if (mode == Boundary::Safe) {
    warn_of_drop(access.access.site, index);
    return nullptr;
  }

  const size_t shown = std::min<size_t>(rank, max_rank);
  const Shape shape = is_flat ? Shape{storage.count} : Shape(std::span(storage.extents).first(shown));
  Error error = access.access.site >= 0 && !is_flat
                    ? fault_error(kernel_.sites[access.access.site], index, params_)
                    : Error(access.location, out_of_bounds_message(storage.buffer->name,
                                                                   std::span(index).first(shown), shape));
  if (mode != Boundary::Unchecked) {
    on_fault(std::move(error));
    return nullptr;
  }
  error.first().message +=
      fmt::format(": {} breaks the promise of 'unchecked", turns_.position_text(turns_.current));
  error.first().fix = "keep the index inside, or give the array a mode such as 'safe or 'clamped";
  throw std::move(error);
}

void Memory::warn_of_drop(int site, std::span<const int64_t> index) {
  const ir::Site& place = kernel_.sites[site];
  if (!warn_ || has_warned_[site] || place.location.file->is_library) return;
  has_warned_[site] = true;
  warn_({place.location,
         fmt::format("{}, so the write of {} is dropped", site_text(place, index, params_),
                     turns_.position_text(turns_.current)),
         "correct the index or the grid, or declare the array 'safe if this is meant"});
}

Error Memory::unwritten(const Effect& access, int64_t offset) const {
  const bool is_shared = kernel_.buffers[access.buffer()].space == ir::Space::Shared;
  return Error(access.location,
               fmt::format("{} {} {}, which is uninitialised: nothing has written it since `{}` made it",
                           turns_.position_text(turns_.current), analysis::verb(access.op),
                           analysis::element_text(kernel_, access.buffer(), access.access, offset, params_),
                           is_shared ? "shared" : "uninit"),
               is_shared ? "write it before a `syncthreads`, or use `shared_zeros`"
                         : "write it first, or use `zeros`");
}

Error Memory::race(const Effect& access, int64_t offset, History::Entry earlier) const {
  const Effect& other = kernel_.effects[earlier.effect];
  const int64_t turn = earlier.turn;
  return Error({analysis::race_diagnostic(
      analysis::element_text(kernel_, access.buffer(), access.access, offset, params_),
      {access.op, access.location, turns_.position_text(turns_.current), access.is_write_back},
      {other.op, other.location, turns_.position_text(turn), other.is_write_back},
      turn >= turns_.block_start)});
}

}  // namespace qc::reference
