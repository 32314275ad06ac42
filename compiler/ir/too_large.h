#pragma once

#include "compiler/support/error.h"

namespace qc::ir {

// A kernel has passed a limit of size. It takes long to get there, so lowering does not try another way.
class TooLarge : public Error {
 public:
  TooLarge(Location location, size_t limit, std::string_view of_what)
      : Error(location, fmt::format("this kernel is too large: the limit is {} {} after calls are inlined",
                                    limit, of_what)) {}
};

}  // namespace qc::ir
