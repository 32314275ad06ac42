// A slice, a range, or an elementwise expression of them is not computed where it is written. It becomes a
// Formula: its extents, and a recipe that emits the code for one element. Recipes compose, and whatever
// finally wants the elements, such as an assignment to a slice or a `sum`, runs the recipe inside one nest of
// loops. So `y[i,:] = x[i-1,:] + x[i+1,:]` gives the IR of its scalar spelling, with no temporary, and in
// host code its length need not be a constant.
//
// But a slice is a copy, taken where it is written. Reading it later is right only while nothing has written
// to its array, and a variable can hold a formula only while nothing changes it or merges it with another
// value. Lowering assumes all that, and Deferral watches. Where the assumption fails, lowering starts again
// and stores that variable's elements at once.
#pragma once

#include <map>
#include <set>

#include "compiler/lower/arithmetic.h"
#include "compiler/lower/host.h"

namespace qc::lower {

// Evenly spaced indices along one dimension. A single index has a step of 0; otherwise they are ints.
struct Run {
  ir::Value first;
  int64_t step = 0;
  ir::Value count = ir::integer(1);

  ir::Value item(ir::Builder& b, ir::Value k) const { return b.add(first, b.mul(k, step)); }
  ir::Value last(ir::Builder& b) const;  // As an I64, which does not wrap.
};

// The elements of a buffer that a formula reads, or that an assignment writes.
struct Footprint {
  int buffer = -1;
  std::vector<Run> runs;  // One for each dimension; none if it may be any element.
  // Whether each of the formula's elements reads one of its own, in the order of the runs.
  bool is_in_order = true;
  int time = 0;                  // When the program reads them; see Deferral.
  const void* holder = nullptr;  // See Formula.
};

// Holds if an element may be written before its turn to be read, when both go in the same loops.
ir::Value may_overtake(ir::Builder& b, const Footprint& written, const Footprint& read);

using Recipe = std::function<Element(const ir::Values& coordinates)>;

struct Formula {
  ir::Values extents;  // One that is not a constant may be negative, which counts as 0.
  Recipe recipe;
  std::vector<Footprint> reads;
  int64_t cost = 1;  // Of one element, in instructions.

  // The syntax of the assignment or the parameter that first named it, if any, and when.
  const void* holder = nullptr;
  int time = 0;

  // For a formula that repeats its elements or moves them about.
  void forget_order();
};

// Which values may stay formulas, over all attempts to lower one kernel or loop.
class Deferral {
 public:
  // Calls `attempt` until all that it deferred was safe to. If it fails, as when the elements were needed to
  // know a size, the last attempt defers nothing. `keeps_first_error` says which to report if that fails too.
  void retry(Host& host, bool keeps_first_error, const std::function<void()>& attempt);

  bool is_allowed() const { return allowed_ != Allowed::None; }
  bool allows(const void* holder) const;
  void note_use() { was_used_ = true; }
  // Abandons this attempt. With no holder, the next defers nothing.
  [[noreturn]] static void must_store(const void* holder);

  int now() const { return clock_; }
  void note_write(int buffer) { last_writes_[buffer] = ++clock_; }
  void note_barrier() { last_barrier_ = ++clock_; }
  // Call where the formula's elements are used.
  void check(const Formula& formula);
  // Call with the lowering of a loop, whose writes also come before what it reads in its next round.
  void repeat(const std::function<void()>& lower_loop);

 private:
  enum class Allowed : uint8_t { All, Unnamed, None };
  struct Restart {
    const void* holder;
  };

  bool is_stale(const Footprint& read) const;

  Allowed allowed_ = Allowed::All;
  std::set<const void*> stored_;
  bool was_used_ = false;

  int clock_ = 0;
  int last_barrier_ = 0;
  std::map<int, int> last_writes_;
  std::vector<Footprint> used_;  // One with no buffer stands for work that a loop should not repeat.
};

}  // namespace qc::lower
