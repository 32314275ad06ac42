#include "compiler/support/thresholds.h"

#include <cstdlib>
#include <string_view>

namespace qc::threshold {

const bool are_small = [] {
  const char* setting = std::getenv("QC_SMALL_THRESHOLDS");
  return setting && std::string_view(setting) == "1";
}();

}  // namespace qc::threshold
