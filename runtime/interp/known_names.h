#pragma once

#include "compiler/sema/check.h"

namespace qc::interp {

// Every public name that needs no definition and is not a function of stdlib/.
const sema::BuiltinNames& builtin_arities();

}  // namespace qc::interp
