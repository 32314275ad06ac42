// The device behind --device cuda and --device opencl.
#pragma once

#include <map>

#include "runtime/devices/disk_cache.h"
#include "runtime/devices/gpu/memory.h"

namespace qc::gpu {

class GpuDevice final : public Device {
 public:
  GpuDevice(std::unique_ptr<Driver> driver, const Options& options);

  Kind kind() const override { return info().kind; }
  std::string name() const override { return info().name; }
  std::unique_ptr<Executable> compile(const ir::Kernel& kernel) override;
  // For the runtime's own kernels, to which --schedule does not apply.
  std::unique_ptr<Executable> compile_helper(const ir::Kernel& kernel);
  void synchronize() override {
    driver().synchronize();
    ++turn_;
  }
  // How often the program has waited for all its work, as at a `toc` or at the end of a call from Python.
  int64_t turn() const { return turn_; }
  bool is_sure_to_hold(size_t bytes) const override {
    return bytes <= std::min(info().largest_allocation, info().memory_bytes / 2);
  }
  int64_t max_block_positions() const override { return std::min(info().limits.threads, 1024); }

  Pool& pool() { return *pool_; }
  std::shared_ptr<Pool> shared_pool() const { return pool_; }
  Driver& driver() const { return pool_->driver(); }
  const Driver::Info& info() const { return driver().info(); }
  const DiskCache& cache() const { return cache_; }
  const Tuning& tuning() const { return tuning_; }

  // Memory that launches use in turn for the same purpose. That of the Counters holds zeros between launches.
  Block& workspace(Argument::Role role, int number, size_t bytes);

 private:
  struct Workspace {
    std::unique_ptr<Block> block;
    size_t bytes = 0;
  };

  std::shared_ptr<Pool> pool_;
  DiskCache cache_;
  Tuning tuning_;
  int64_t turn_ = 0;
  std::map<std::pair<Argument::Role, int>, Workspace> workspaces_;
};

}  // namespace qc::gpu
