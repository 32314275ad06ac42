#pragma once

#include "runtime/io/loading.h"

namespace qc {

// A few bytes can rightly describe a huge sparse matrix, which would exceed libFuzzer's memory.
class SmallLoading : public Loading {
 public:
  SmallLoading() : Loading("") {}

  void require_memory(double bytes) const override {
    if (bytes > 1e7) throw Unheld("too large");
  }
};

}  // namespace qc
