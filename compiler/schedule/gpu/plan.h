// What a GPU schedule produces: the code of one thread, and how to launch it.
#pragma once

#include <set>

#include "compiler/ir/ir.h"

namespace qc::gpu {

// How many threads run in step, on most GPUs.
constexpr int warp_threads = 32;

// What a device allows. The defaults hold on any OpenCL 1.2 GPU.
struct Limits {
  int threads = 256;  // In one group.
  int64_t shared_bytes = 32 << 10;
  int64_t requested_shared_bytes = 0;  // The most that a launch may ask for; 0 where it cannot ask.
  int64_t argument_bytes = 1024;
  int compute_units = 32;
  int warp = 0;  // How many threads a Shuffle spans; 0 where there is none.
  bool has_double = false;
  bool has_wide_atomic_add = false;  // On floats and 64-bit integers.
  bool is_cpu = false;               // Compiling costs much there, and schedules gain little.
};

// The words of the Counters argument, and the layout of fault and print records: a rank, a site, its values.
enum Counter : uint8_t { least_rank_complement, fault_count, print_count, counter_count };
constexpr int record_header = 2;

struct Argument {
  enum class Role : uint8_t {
    Param,
    Array,     // One of the launch.
    Copy,      // A small array of the launch, passed by value.
    Partials,  // Row g has group g's share of each of `outputs`.
    Scratch,   // Local arrays too large for the chip.
    Counters,  // Zero at the start.
    Faults,    // A ring of records; the one of least rank counts.
    Prints,    // A list of records.
  };
  Role role = Role::Param;
  int index = 0;  // Of the kernel's parameter or buffer.
  std::vector<int> outputs;
};

// The size of a Copy. It is padded, since NVIDIA's compilers move a smaller struct to slow memory to index
// it.
inline int64_t copy_bytes(const ir::Buffer& buffer) {
  return std::max<int64_t>(*buffer.constant_count() * byte_size(buffer.type), 144);
}

// Launches have one dimension, because the others have low limits. The grid is cut into tiles, and a group
// takes every groups()-th of them.
struct LaunchPlan {
  // The product of `extents` is cut into pieces of `tile`.
  struct Axis {
    std::vector<ir::Size> extents;
    int64_t tile = 1;
  };

  ir::Kernel kernel;  // No Position, Reduce or Modify is left, and a Fault only ends the thread.
  std::set<const ir::Inst*> rolled_loops;        // The device's compiler is not to unroll these.
  std::set<const ir::Inst*> constant_divisions;  // These go by the reciprocal and a correction.
  std::vector<Argument> arguments;
  int threads = 1;
  bool is_readable = false;  // See Choice.
  int counters = -1;         // The buffer of that role, once a step has needed it.
  // A shared buffer that is too large to declare, so that the launch asks for its memory.
  struct Request {
    int buffer = -1;
    int64_t bytes = 0;
  };
  Request request;

  std::vector<Axis> axes;
  std::optional<int64_t> max_groups;  // Without it, each tile has a group of its own.
  std::vector<int> aligned_params;    // The code holds only where these are multiples of 4.
  std::vector<std::string> notes;     // What the schedule does, for people.

  int64_t groups(std::span<const Number> params) const;
  const Argument* find(Argument::Role role) const;
  std::string summary() const;
};

}  // namespace qc::gpu
