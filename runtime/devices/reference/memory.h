// The buffers of one launch: finds the element that an access names, and under --check vets the access.
#pragma once

#include <functional>

#include "compiler/support/error.h"
#include "runtime/devices/device.h"
#include "runtime/devices/reference/races.h"

namespace qc::reference {

class Memory {
 public:
  // Private buffers get `slots` copies, one for each position that can be under way at once.
  Memory(const Bytecode& kernel, const LaunchArguments& arguments, const Turns& turns, int64_t slots,
         bool check);

  void start_block() { reset(ir::Space::Shared); }
  void start_position() { reset(ir::Space::Private); }

  // The element for effects[effect], or null if a read gives 0 and a write is dropped. Throws what --check
  // finds.
  std::byte* locate(int effect, const Register* registers);

  // Of a write outside an array with no stated mode, if it is the user's and the first at this site.
  void warn_of_drop(int site, std::span<const int64_t> index);

  int64_t slot = 0;  // Of the position that is running.
  // Gets a 'checked access that fails, which then gives null.
  std::function<void(Error)> on_fault;

 private:
  struct Storage {
    const ir::Buffer* buffer;
    std::vector<int64_t> extents;
    int64_t count = 1;
    int64_t slot_bytes = 0;
    std::byte* data = nullptr;
    std::vector<std::byte> owned;
    std::optional<History> history;
  };

  void reset(ir::Space space);
  std::byte* outside(const Effect& access, const Register* registers, Boundary mode);
  Error unwritten(const Effect& access, int64_t offset) const;
  Error race(const Effect& access, int64_t offset, History::Entry earlier) const;

  const Bytecode& kernel_;
  std::span<const Number> params_;
  const std::function<void(Diagnostic)>& warn_;
  const Turns& turns_;
  bool check_;
  std::vector<Storage> storage_;
  std::vector<bool> has_warned_;  // By site.
};

}  // namespace qc::reference
