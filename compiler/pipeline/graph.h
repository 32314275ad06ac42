// Launches that have not run yet, in the order of the program, and the arrays between them.
//
// Each write makes a new version of its array. A version is wanted if a later stage reads it or overwrites
// only a part of it, or if it is the last and the program still holds the array.
#pragma once

#include <memory>

#include "compiler/pipeline/footprint.h"

namespace qc::pipeline {

// Of a kernel. OpenCL promises 1,024 bytes for them.
constexpr int most_arguments = 96;

// Where a parameter of a stage gets its value: from a parameter of one of the launches, or else it is fixed.
struct Source {
  int launch = -1;
  int param = 0;
};

// One of the program's launches, or a kernel that does the work of several.
struct Stage {
  std::shared_ptr<const ir::Kernel> kernel;
  std::vector<Number> params;  // As when the plan was made.
  std::vector<Source> sources;
  std::vector<int> arrays;  // For each buffer, its number in the graph; -1 unless it is Global and used.
  std::shared_ptr<const Footprint> footprint;
  std::vector<int> launches;
  int64_t granule = 0;  // Its code is best on a multiple of so many rows. 0 if it runs only as a whole.

  // Calls `visit` with each array's number and its Use.
  template <class Visit>
  void each_use(const Visit& visit) const {
    for (size_t i = 0; i < arrays.size(); ++i) {
      if (arrays[i] >= 0) visit(arrays[i], footprint->uses[i]);
    }
  }
};

struct Array {
  Extents shape;  // A complex array has a last extent of 2.
  int64_t bytes = 0;
  bool is_blank = false;  // Nothing has written it before the graph.
  bool is_held = false;   // By the program.
  bool is_lent = false;   // Its elements must stay where they are.
};

using Group = std::vector<int>;  // Stages, in order.

// What some stages do with one array.
struct Role {
  int array;
  int first_stage;
  int last_stage;
  int last_writer = -1;
  int users = 0;
  bool is_own = true;        // For each user.
  bool needs_start = false;  // What it held before them matters.
  bool is_wanted = false;    // They write it, and that matters after them.

  bool is_written() const { return last_writer >= 0; }
};

class Graph {
 public:
  Graph(std::vector<Stage> stages, std::vector<Array> arrays);

  const std::vector<Stage>& stages() const { return stages_; }
  const std::vector<Array>& arrays() const { return arrays_; }

  int64_t bytes() const { return bytes_; }  // Of all arrays.

  // In the order of first use.
  std::vector<Role> roles(const Group& group) const;
  // The bytes that must go to and from memory if the group runs as one.
  double traffic(std::span<const Role> roles) const;

  // Whether the two may not change places.
  bool conflict(int earlier, int later) const;
  // Whether the later one uses a version that the earlier one made.
  bool feeds(int earlier, int later) const;
  // Whether nothing looks at what it writes. It still runs, since that may be what a `toc` is timing.
  bool is_unread(int stage) const;

  // For each stage, how many stencils lie on the longest way to it.
  std::vector<int> depths() const;

  // Without the stages that fill an array with one number, only for it to be overwritten.
  Graph without_idle_fills() const;

 private:
  struct Touch {
    int stage;
    bool writes = false;
    bool replaces = true;
    bool is_own = true;
  };

  const Touch* touch(int stage, int array) const;
  bool is_blank_before(int stage, int array) const;
  bool is_used_after(int writer, int array, const Group& group) const;

  std::vector<Stage> stages_;
  std::vector<Array> arrays_;
  int64_t bytes_ = 0;
  std::vector<std::vector<Touch>> touches_;  // For each array, in order.
};

}  // namespace qc::pipeline
