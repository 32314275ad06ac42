#include "runtime/devices/reference/memory.h"

#include <algorithm>

#include "runtime/core/unwritten.h"
#include "runtime/devices/sites.h"

namespace qc::reference {
namespace {

std::string_view verb(const Effect& access) {
  return access.op == ir::Op::Load ? "reads" : access.op == ir::Op::Store ? "writes" : "updates";
}

}  // namespace

Memory::Memory(const Bytecode& kernel, const LaunchArguments& arguments, const Turns& turns, int64_t slots,
               bool check)
    : kernel_(kernel),
      params_(arguments.params),
      turns_(turns),
      check_(check),
      storage_(kernel.buffers.size()) {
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
  const Storage& storage = storage_[access.index];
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
  if (check_) vet(effect, offset, element);
  return element;
}

std::byte* Memory::outside(const Effect& access, const Register* registers, Boundary mode) const {
  if (mode == Boundary::Safe || (mode == Boundary::Unchecked && !check_)) return nullptr;
  const Storage& storage = storage_[access.index];
  const bool is_flat = access.access.flat;
  std::array<int64_t, max_rank + 1> index{};
  const size_t rank = is_flat ? 1 : storage.extents.size();
  for (size_t d = 0; d < rank; ++d) index[d] = registers[access.operands[d]].integer;

  const size_t shown = std::min<size_t>(rank, max_rank);
  const Shape shape = is_flat ? Shape{storage.count} : Shape(std::span(storage.extents).first(shown));
  Error error = access.access.site >= 0 && !is_flat
                    ? fault_error(kernel_.sites[access.access.site], index, params_)
                    : Error(access.location, out_of_bounds_message(storage.buffer->name,
                                                                   std::span(index).first(shown), shape));
  if (mode == Boundary::Unchecked) {
    error.first().message +=
        fmt::format(": position {} breaks the promise of 'unchecked", turns_.position_text(turns_.current));
    error.first().fix = "keep the index inside, or give the array a mode such as 'safe or 'clamped";
  }
  throw std::move(error);
}

void Memory::vet(int effect, int64_t offset, const std::byte* element) {
  const Effect& access = kernel_.effects[effect];
  Storage& storage = storage_[access.index];
  if (const auto earlier = storage.history->add(offset, touch_of(access), effect, turns_))
    throw race(access, offset, *earlier);
  if (access.op == ir::Op::Store || !is_unwritten(storage.buffer->type, element)) return;
  const bool is_shared = storage.buffer->space == ir::Space::Shared;
  throw Error(
      access.location,
      fmt::format("position {} {} {}, which is uninitialised: nothing has written it since `{}` made it",
                  turns_.position_text(turns_.current), verb(access), element_text(access, offset),
                  is_shared ? "shared" : "uninit"),
      is_shared ? "write it before a `syncthreads`, or use `shared_zeros`"
                : "write it first, or use `zeros`");
}

Error Memory::race(const Effect& access, int64_t offset, History::Entry earlier) const {
  const Effect& other = kernel_.effects[earlier.effect];
  const std::string other_position = turns_.position_text(earlier.turn);
  const bool in_one_block = static_cast<int64_t>(earlier.turn) >= turns_.block_start;
  const bool one_reads = access.op == ir::Op::Load || other.op == ir::Op::Load;
  Error error(access.location,
              fmt::format("race on {}: position {} {} it here, and position {} {} it at {}",
                          element_text(access, offset), turns_.position_text(turns_.current), verb(access),
                          other_position, verb(other), other.location.file_and_line()),
              in_one_block ? "put `syncthreads` between the two, or give each position its own element"
              : one_reads  ? "read from one array and write to another, or run in order"
                           : "give each position its own element, or let all update it, as with `+=`");
  error.first().notes.push_back(
      {other.location, fmt::format("position {} {} it here", other_position, verb(other))});
  return error;
}

std::string Memory::element_text(const Effect& access, int64_t offset) const {
  const Storage& storage = storage_[access.index];
  std::vector<int64_t> index(storage.extents.size());
  for (size_t d = index.size(); d-- > 0;) {
    index[d] = offset % storage.extents[d];
    offset /= storage.extents[d];
  }
  // The site knows the array by the name and rank that the access uses.
  const ir::Site* site = access.access.site < 0 ? nullptr : &kernel_.sites[access.access.site];
  if (site) index.resize(site->rank);
  return fmt::format("`{}[{}]`", site ? site->pieces.front() : storage.buffer->name, index_text(index));
}

}  // namespace qc::reference
