// Follows a file's host code on StaticValues, to learn what its kernels are launched with and what its loops
// start from.
#pragma once

#include <map>

#include "compiler/infer/static_fields.h"
#include "compiler/infer/static_sizes.h"
#include "compiler/sema/program.h"

namespace qc::lower {

// Each level adds to the one before.
enum class Insight : uint8_t {
  // Quick, for `qc check`. It also settles the arguments of exported kernels, on which other programs rely,
  // so it must not learn more.
  Shallow,
  // Follows cells, objects, imported variables and each option of a value. Notes loops, and which sizes are
  // equal. Takes a default for a type that is still open.
  Deep,
  // For code that needs more constants: the items of short vectors, the default values of parameters that no
  // call gives, and three channels for an image.
  Assuming,
};

// The host's values at one place.
struct StaticScope {
  StaticValues roots;
  std::map<const ast::Module*, StaticValues> globals;
  StaticFields fields;
  Insight insight = Insight::Shallow;
  std::map<const StaticValues*, StaticValues> items;  // Of the short arrays, before later code changes them.
};

// The roots are the kernel and its arguments.
struct StaticLaunch : StaticScope {
  StaticValue dims;
  bool ordered = false;
  Location location;
  bool is_guarded = false;  // By a `try`.
};

// The roots are the function's slots as the loop starts.
struct StaticLoop : StaticScope {
  const ast::Function* function = nullptr;
  const ast::Stmt* stmt = nullptr;
  std::vector<StaticSizes::Variable> marks;  // Of each slot.
  int outer = -1;                            // The loop that it runs in, perhaps by way of a call.
  bool is_uncalled = false;                  // The host code does not lead to it.
};

// The library's are left out. A kernel of the file that is never launched gets a launch with unknown
// arguments.
struct StaticSites {
  std::vector<StaticLaunch> launches;
  std::vector<StaticLoop> loops;
};

StaticSites find_sites(Program& program, const ast::Module& module, Type scalar, Insight insight);

}  // namespace qc::lower
