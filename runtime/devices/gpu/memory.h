// Device memory: freed blocks are reused, and arrays make room for others when the device is full.
#pragma once

#include <list>
#include <mutex>

#include "runtime/devices/gpu/driver.h"

namespace qc::gpu {

class Pool;

// Arrays may outlive their device, so each block keeps the pool and its driver alive.
class Block final : public DeviceMemory {
 public:
  ~Block() override;
  void upload(const std::byte* from, size_t offset, size_t bytes) override;
  void download(std::byte* to, size_t offset, size_t bytes) override;

  Handle handle() const { return handle_; }
  bool is_borrowed() const { return bytes_ == 0; }
  // Another library knows the address, so the block is never evicted.
  void pin() { is_pinned_ = true; }

 private:
  friend class Pool;
  Block(std::shared_ptr<Pool> pool, Handle handle, size_t bytes)
      : pool_(std::move(pool)), handle_(handle), bytes_(bytes) {}

  std::shared_ptr<Pool> pool_;
  Handle handle_;
  size_t bytes_;
  std::shared_ptr<void> lender_;  // Keeps borrowed memory alive.
  bool is_pinned_ = false;
  uint64_t last_use_ = 0;
  std::list<Block*>::iterator place_;
};

class Pool : public std::enable_shared_from_this<Pool> {
 public:
  explicit Pool(std::unique_ptr<Driver> driver) : driver_(std::move(driver)) {}
  ~Pool();

  Driver& driver() { return *driver_; }

  // Begins a launch. No array that place() is given from here on is evicted until the next.
  void begin_use() { ++use_; }
  // The array's memory on this device, up to date. Throws if there is no room.
  Block& place(Array& array, bool will_write);
  // The same memory, whatever it holds.
  Block& reserve(Array& array);

  std::unique_ptr<Block> allocate(size_t bytes);
  // Gives null rather than evict anything.
  std::unique_ptr<Block> try_allocate(size_t bytes);
  std::unique_ptr<Block> borrow(Handle handle, std::shared_ptr<void> lender);

 private:
  friend class Block;
  struct Spare {
    Handle handle;
    size_t bytes;
  };

  std::unique_ptr<Block> adopt(Handle handle, size_t bytes);
  void retire(Block& block);
  Handle take_spare(size_t bytes);
  Handle take_fresh(size_t bytes);
  void trim_spares(size_t bytes_to_keep);
  bool evict_oldest();

  std::unique_ptr<Driver> driver_;
  std::recursive_mutex mutex_;  // An embedding program may drop an array on any thread.
  std::list<Block*> live_;
  std::list<Spare> spares_;  // Latest first.
  size_t live_bytes_ = 0;
  size_t spare_bytes_ = 0;
  uint64_t use_ = 0;
};

}  // namespace qc::gpu
