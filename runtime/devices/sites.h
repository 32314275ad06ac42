// Turns what a kernel reports, a site and its raw values, into text.
#pragma once

#include "compiler/ir/ir.h"
#include "compiler/support/error.h"

namespace qc {

// Each value is as Number::integer holds it: an integer extended to 64 bits, or the bits of a double.
std::string site_text(const ir::Site& site, std::span<const int64_t> values, std::span<const Number> params);

Error fault_error(const ir::Site& site, std::span<const int64_t> values, std::span<const Number> params);

}  // namespace qc
