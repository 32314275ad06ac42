#pragma once

#include <optional>

#include "runtime/builtins/builtin.h"
#include "runtime/interp/arrays/term.h"

namespace qc::interp {

// Runs a term as one kernel, once eager evaluation of terms of its form has cost about what compiling does.
// Until then it declines.
class Fuser {
 public:
  explicit Fuser(Context& context);
  ~Fuser();

  // `term` has the target's type, and reads the target only where it writes.
  bool store(Array& target, const Layout& layout, const Term& term, Location location);
  std::optional<Number> fold(Fn fn, const Term& term, Location location);

  // False where terms of `count` elements are sure to be computed eagerly.
  bool may_fuse(int64_t count) const;

  // Before the device is closed.
  void forget_kernels();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace qc::interp
