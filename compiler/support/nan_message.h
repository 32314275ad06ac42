// What --check-nan says: one wording for host code and kernels.
#pragma once

#include <span>
#include <string>

#include "compiler/support/elementwise.h"

namespace qc {

// The operation in `fn` that could make a NaN. In `int(a / b)` that is the division.
constexpr Fn nan_source(Fn fn) {
  return fn == Fn::IndexOfQuotient || (fn >= Fn::FloorOfQuotient && fn <= Fn::IntOfQuotient) ? Fn::Div : fn;
}

// "`/` makes a NaN out of 0 and 0"
std::string nan_message(Fn fn, std::span<const std::string> operands);

// For an operation on too many numbers to list. Without a least and a greatest, there were none.
std::string nan_message(std::string_view operation, std::string_view least, std::string_view greatest);

}  // namespace qc
