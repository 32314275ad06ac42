#pragma once

#include <string>
#include <vector>

namespace qc {

// Switches for those who work on the compiler. None changes what a program means.
struct Tuning {
  bool dump_ir = false;                      // --dump-ir: print the IR after each pass
  bool verify_ir = false;                    // --verify-ir: check it after each pass
  bool time_passes = false;                  // --time-passes
  std::vector<std::string> disabled_passes;  // --disable-pass NAME
  std::string schedule;                      // --schedule rows=2,columns=4
  std::string cpu_target = "native";         // --cpu-target native|avx512|avx2|sse4

  // Throws std::logic_error unless pass_registry.cpp has the pass as an optional one.
  bool is_enabled(std::string_view pass) const;
};

}  // namespace qc
