// Follows a file's host code on StaticValues, to learn what its kernels are launched with.
#pragma once

#include <map>

#include "compiler/infer/static_fields.h"
#include "compiler/sema/program.h"

namespace qc::lower {

struct StaticLaunch {
  StaticValues roots;  // The kernel, then its arguments.
  StaticValue dims;
  bool ordered = false;
  Location location;
  std::map<const ast::Module*, StaticValues> globals;
  bool is_guarded = false;  // By a `try`.
  StaticFields fields;
};

// Every launch of a kernel that is not the library's. A kernel of the file that is never launched gets one
// with unknown arguments.
std::vector<StaticLaunch> find_launches(Program& program, const ast::Module& module, Type scalar);

}  // namespace qc::lower
