#pragma once

#include <cstdint>
#include <cstdlib>
#include <string_view>

#include "compiler/support/error.h"

// Defines libFuzzer's entry point around `function(std::string_view)`. An Error is the right answer to bad
// input; any other exception, a signal or a sanitizer's report is a finding.
#define QC_FUZZ(function)                                                   \
  extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) { \
    try {                                                                   \
      (function)({reinterpret_cast<const char*>(data), size});              \
    } catch (const qc::Error&) {                                            \
    }                                                                       \
    return 0;                                                               \
  }

namespace qc {

// What a reader accepted, once written, must be read back unchanged.
template <class Read, class Write>
void read_and_round_trip(std::string_view file, Read read, Write write) {
  const std::string written = write(read(file));
  try {
    if (write(read(written)) == written) return;
  } catch (const Error&) {
  }
  std::abort();
}

}  // namespace qc
