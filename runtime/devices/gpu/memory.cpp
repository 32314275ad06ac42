#include "runtime/devices/gpu/memory.h"

#include <algorithm>

#include "compiler/support/error.h"
#include "compiler/support/thresholds.h"
#include "runtime/core/host_work.h"

namespace qc::gpu {
namespace {

// Sizes come in steps of a sixteenth, so that arrays of similar size share blocks. The padding also covers
// the whole words and vectors that kernels touch at an array's end.
size_t rounded(size_t bytes) {
  const size_t step = std::clamp(std::bit_floor(bytes) / 16, size_t{256}, size_t{16} << 20);
  return std::max(step, (bytes + step - 1) / step * step);
}

std::string size_text(size_t bytes) {
  return fmt::format("{:.1f} MiB", static_cast<double>(bytes) / (1 << 20));
}

}  // namespace

Block::~Block() { pool_->retire(*this); }

void Block::upload(const std::byte* from, size_t offset, size_t bytes) {
  if (bytes > 0) pool_->driver().upload(handle_, offset, from, bytes);
}

void Block::download(std::byte* to, size_t offset, size_t bytes) {
  if (bytes > 0) pool_->driver().download(to, handle_, offset, bytes);
}

Pool::~Pool() { trim_spares(0); }

Block& Pool::place(Array& array, bool will_write) {
  array.settle();
  Block& block = reserve(array);
  array.on_device(will_write);
  return block;
}

Block& Pool::reserve(Array& array) {
  auto* block = dynamic_cast<Block*>(array.device_memory());
  if (!block || block->pool_.get() != this) {
    std::unique_ptr<Block> fresh = allocate(array.bytes());
    block = fresh.get();
    array.attach(std::move(fresh));
  }
  block->last_use_ = use_;
  return *block;
}

std::unique_ptr<Block> Pool::allocate(size_t bytes) {
  const Driver::Info& info = driver_->info();
  if (bytes > info.largest_allocation) {
    throw Error(
        {},
        fmt::format("out of memory on {}: an array needs {}, and the device takes at most {} in one piece",
                    info.name, size_text(bytes), size_text(info.largest_allocation)),
        "work on parts of the array, or use --device cpu");
  }
  do {
    if (std::unique_ptr<Block> block = try_allocate(bytes)) return block;
  } while (evict_oldest());
  throw Error(
      {},
      fmt::format(
          "out of memory on {}: an array needs {} beside the {} that are in use, and the device has {}",
          info.name, size_text(bytes), size_text(live_bytes_), size_text(info.memory_bytes)),
      "work on parts of the arrays, or use --device cpu");
}

std::unique_ptr<Block> Pool::try_allocate(size_t bytes) {
  const std::lock_guard lock(mutex_);
  const Driver::Info& info = driver_->info();
  bytes = std::min(rounded(bytes), info.largest_allocation);
  Handle handle = take_spare(bytes);
  if (!handle) {
    trim_spares(info.limits.is_cpu ? size_t{64} << 20 : info.memory_bytes / 16);
    handle = take_fresh(bytes);
  }
  if (!handle) {
    trim_spares(0);
    handle = take_fresh(bytes);
  }
  return handle ? adopt(handle, bytes) : nullptr;
}

std::unique_ptr<Block> Pool::borrow(Handle handle, std::shared_ptr<void> lender) {
  std::unique_ptr<Block> block = adopt(handle, 0);
  block->lender_ = std::move(lender);
  block->pin();
  return block;
}

std::unique_ptr<Block> Pool::adopt(Handle handle, size_t bytes) {
  const std::lock_guard lock(mutex_);
  std::unique_ptr<Block> block(new Block(shared_from_this(), handle, bytes));
  block->place_ = live_.insert(live_.end(), block.get());
  live_bytes_ += bytes;
  return block;
}

// The queue runs in order, so a block may be reused while launches that need it are still waiting.
void Pool::retire(Block& block) {
  const std::lock_guard lock(mutex_);
  live_.erase(block.place_);
  live_bytes_ -= block.bytes_;
  if (block.bytes_ == 0) return;
  spares_.push_front({block.handle_, block.bytes_});
  spare_bytes_ += block.bytes_;
  trim_spares(spare_bytes_);
}

Handle Pool::take_spare(size_t bytes) {
  const auto spare = std::ranges::find(spares_, bytes, &Spare::bytes);
  if (spare == spares_.end()) return 0;
  const Handle handle = spare->handle;
  spare_bytes_ -= bytes;
  spares_.erase(spare);
  return handle;
}

// Some OpenCL drivers promise any amount and fail at a later launch, hence the count of our own.
Handle Pool::take_fresh(size_t bytes) {
  return live_bytes_ + spare_bytes_ + bytes > driver_->info().memory_bytes ? 0 : driver_->allocate(bytes);
}

void Pool::trim_spares(size_t bytes_to_keep) {
  while (spare_bytes_ > bytes_to_keep || std::ssize(spares_) > threshold::spare_device_blocks()) {
    driver_->release(spares_.back().handle);
    spare_bytes_ -= spares_.back().bytes;
    spares_.pop_back();
  }
}

bool Pool::evict_oldest() {
  const std::lock_guard lock(mutex_);
  Block* oldest = nullptr;
  for (Block* block : live_) {
    if (!block->owner || block->is_pinned_ || block->last_use_ == use_) continue;
    if (!oldest || block->last_use_ < oldest->last_use_) oldest = block;
  }
  const HostWork work(HostWork::Kind::Eviction);
  if (oldest) oldest->owner->evict();
  return oldest != nullptr;
}

}  // namespace qc::gpu
