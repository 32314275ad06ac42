// Between matio's variables and ours.
#pragma once

#include <matio.h>

#include "runtime/core/value.h"

namespace qc {

using MatVariable = std::unique_ptr<matvar_t, decltype(&Mat_VarFree)>;

Value from_matlab(matvar_t& variable, int depth = 0);
MatVariable to_matlab(const std::string& name, const Value& value, int depth = 0);

}  // namespace qc
