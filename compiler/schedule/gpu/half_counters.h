#pragma once

#include "compiler/ir/builder.h"

namespace qc::gpu {

// A group's counts for the first bins of a histogram, in 16 bits each, so that twice as many fit its shared
// memory. What overflows goes to the histogram itself.
class HalfCounters {
 public:
  // Clears them, after which a barrier must follow. `bins` is a power of two.
  HalfCounters(ir::Builder& builder, int histogram, int64_t bins, int threads);

  int buffer() const { return words_; }
  // `count` is a U32.
  ir::Value can_add(ir::Value bin, ir::Value count) const;
  void add(ir::Value bin, ir::Value count) const;
  // Adds them to the histogram, after a barrier.
  void merge() const;

 private:
  ir::Value add_to_word(ir::Value word, ir::Value amount) const;
  void pass_on(ir::Value bin, ir::Value count) const;

  ir::Builder& b;
  int histogram_;
  int64_t length_;
  int threads_;
  int words_;
};

}  // namespace qc::gpu
