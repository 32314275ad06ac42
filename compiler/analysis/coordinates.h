#pragma once

#include <functional>

#include "compiler/support/types.h"

namespace qc::analysis {

using Coordinates = std::array<int64_t, max_rank>;

// What messages call a position of a host loop's grid: "iteration i=3".
using PositionNamer = std::function<std::string(const Coordinates&)>;

}  // namespace qc::analysis
