// Decides which of a lowered loop's numbers stay parameters of its exported kernel.
#pragma once

#include "compiler/infer/static_launches.h"
#include "compiler/lower/loop.h"

namespace qc::lower {

// Makes parameters of items such as `dim[0]`, gives sizes that the script makes equal one parameter, and pins
// the script's constants. Afterwards the kernel's own body reads every extent, for the prover, and its
// outputs have their places but may be more. Returns what a caller should know of this.
std::vector<std::string> settle_inputs(LoweredLoop& loop, const StaticLoop& site);

// As the script would write it: "gain", "dim[0]" or "x_size1".
std::string param_text(const Lowered& lowered, int param);

// Applies `change` to each size of the interface.
void change_sizes(ir::Interface& interface, const std::function<void(ir::Size&)>& change);

}  // namespace qc::lower
