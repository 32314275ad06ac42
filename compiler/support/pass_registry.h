// Every pass by name. docs/architecture.md shows the table, the fuzzers leave its optional passes out at
// random, and tests/unit/passes has cases for each pass that changes IR.
#pragma once

#include <span>
#include <string_view>

namespace qc {

struct PassInfo {
  enum class Need : bool { Required, Optional };  // --disable-pass may leave an optional one out.

  std::string_view name;
  std::string_view devices;  // Or "host" for a choice of the launcher, which changes no IR.
  Need need;
  std::string_view summary;
};

// Roughly in the order in which they run.
std::span<const PassInfo> all_passes();

// Null if there is none.
const PassInfo* find_pass(std::string_view name);

// Throws std::logic_error if there is none.
const PassInfo& registered_pass(std::string_view name);

}  // namespace qc
