#pragma once

#include <memory>
#include <optional>

#include "compiler/sema/program.h"
#include "runtime/core/value.h"
#include "runtime/launch/launchable.h"
#include "runtime/launch/warner.h"

namespace qc {

struct Grid {
  Shape extents;
  std::optional<Shape> block;
  bool ordered = false;  // serial_do
};

// Runs kernels: finds or compiles the variant that fits the arguments, and hands it to the device.
class Launcher {
 public:
  // `users_place` gives the line of the user's that is running.
  Launcher(const Options& options, Program& program, Globals& globals, std::function<Location()> users_place);
  ~Launcher();

  DeviceChoice& devices();
  Device& device() { return devices().current(); }
  // Starts the launches that were put off, even after Ctrl-C.
  void finish_waiting();
  // Also waits for the device, if one is open.
  void synchronize();
  // After a function is redefined, since any kernel may have inlined it.
  void forget_kernels();

  // `values` are the kernel and then its arguments. Returns its outputs.
  std::vector<Value> launch(const Grid& grid, std::span<const Value> values, Location location);
  // Now, or later if nothing can tell; see graph.h.
  void run(Launchable& code, const LaunchArguments& arguments);
  // For the program, which may rely on the answer from then on.
  Shape max_block_size(const Shape& grid);

  // What the last launch of a kernel ran, if that is still held: before the device's passes, and after.
  struct Compiled {
    ir::Kernel kernel;
    std::string code;
  };
  std::optional<Compiled> last_compiled(const ast::Function& kernel) const;

  void seed(int64_t seed);
  // The seed for one launch or host draw that uses random numbers.
  int64_t next_seed();
  // The same, for code that takes many seeds and counts them itself.
  uint64_t& seed_counter();

  Warner& warner();

  // Under --explain, writes "FILE:LINE: verdict: detail" the first time that a place in the user's files
  // asks.
  void explain(Location location, std::string_view verdict, std::string_view detail);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace qc
