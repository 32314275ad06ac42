#pragma once

#include "compiler/lower/arithmetic.h"

namespace qc::lower {

// apply() when an argument is complex.
Element apply_complex(ir::Builder& b, Fn fn, std::span<const Element> arguments);

}  // namespace qc::lower
