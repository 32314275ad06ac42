#pragma once

#include <optional>

#include "runtime/builtins/builtin.h"
#include "runtime/interp/arrays/term.h"

namespace qc::interp {

enum class Reduction : uint8_t { Sum, Prod, Mean, Min, Max, Any, All };

std::optional<Reduction> find_reduction(std::string_view name);

// Runs a term as one kernel, once eager evaluation of terms of its form has cost about what compiling does.
// Until then it declines.
class Fuser {
 public:
  explicit Fuser(Context& context);
  ~Fuser();

  // `term` has the target's type, and reads the target only where it writes.
  bool store(Array& target, const Layout& layout, const Term& term, Location location);
  std::optional<Number> reduce(Reduction reduction, const Term& term, Location location);

  // Before the device is closed.
  void forget_kernels();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace qc::interp
