// The little in which CUDA and OpenCL differ. All work goes through one queue, in order.
#pragma once

#include <climits>

#include "compiler/codegen/c/source.h"
#include "runtime/devices/device.h"

namespace qc::gpu {

// A CUDA address or an OpenCL buffer; 0 is none.
using Handle = uint64_t;

// The bytes of one kernel argument.
struct RawArgument {
  const void* data;
  size_t size;
};

class Function {
 public:
  virtual ~Function() = default;
  // If it throws, nothing was launched.
  virtual void launch(int64_t groups, int threads, std::span<const RawArgument> arguments) = 0;
  // In a group. For a kernel that needs many registers, this is below the device's limit.
  virtual int most_threads() const { return INT_MAX; }
  // For each launch from now on, within Limits::requested_shared_bytes.
  virtual void request_shared_memory(int64_t /*bytes*/) {}
  // What Driver::load takes; empty if there is nothing worth keeping.
  virtual std::string binary() const = 0;
};

class Driver {
 public:
  struct Info {
    Device::Kind kind = Device::Kind::OpenCl;
    std::string name;      // As --device takes it.
    std::string identity;  // The hardware and its compiler.
    Limits limits;
    size_t memory_bytes = 0;
    size_t largest_allocation = 0;

    codegen::Dialect dialect() const {
      return kind == Device::Kind::Cuda ? codegen::Dialect::Cuda : codegen::Dialect::OpenCl;
    }
  };

  virtual ~Driver() = default;
  const Info& info() const { return info_; }

  // Gives 0 when the device is full.
  virtual Handle allocate(size_t bytes) = 0;
  virtual void release(Handle memory) noexcept = 0;
  // These two return when `from` may change and `to` is filled.
  virtual void upload(Handle to, size_t offset, const std::byte* from, size_t bytes) = 0;
  virtual void download(std::byte* to, Handle from, size_t offset, size_t bytes) = 0;
  virtual void copy(Handle to, Handle from, size_t bytes) = 0;
  virtual void synchronize() = 0;

  // Memory that kernels write and the host reads in place after synchronize(), which saves a transfer. The
  // driver owns it, and reuses it at the next call. Empty if the device has none.
  virtual std::span<std::byte> mapped_memory(size_t /*bytes*/) { return {}; }

  // May run on several threads at once. Throws an Error with the compiler's log.
  virtual std::unique_ptr<Function> build(const std::string& source, const std::string& entry) = 0;
  // Gives null if the device refuses the binary.
  virtual std::unique_ptr<Function> load(const std::string& binary, const std::string& entry) = 0;

 protected:
  [[noreturn]] void fail_to_build(const std::string& entry, const std::string& log) const;

  Info info_;
};

Refusal lack(std::string_view device, std::string_view feature, Location location = {});
Refusal too_many_threads(std::string_view device, int threads, int most);

// A device that a driver lists.
struct Candidate {
  std::string name;  // As --device takes it.
  std::string description;
  bool is_gpu = true;
  std::function<std::unique_ptr<Driver>()> open;  // Throws an Error that says why it cannot be used.
};

struct Census {
  std::vector<Candidate> devices;
  std::optional<Error> why_none;
  bool is_broken = false;  // There is a driver, but it does not start.
};

}  // namespace qc::gpu
