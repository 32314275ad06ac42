// Lowers a file's kernels and parallel loops without running it, for `qc compile`. Captured constants are
// folded; other values become parameters, whose types come from declarations, from how they were made, or
// from how the code uses them.
#pragma once

#include "compiler/infer/loop_count.h"
#include "compiler/lower/host.h"
#include "compiler/sema/program.h"
#include "compiler/support/error.h"

namespace qc::lower {

// A loop of the script that is a dimension of the grid.
struct GridLoop {
  std::string variable;  // Empty for a slice or a `while`.
  int line = 0;
  std::optional<Count> count;  // Of its iterations. Without one, the kernel checks the grid's extent.
};

struct StaticKernel {
  Lowered lowered;
  ir::Kernel kernel;                     // With the pinned parameters replaced by their values.
  std::vector<std::string> assumptions;  // "`r` is 5"
  std::vector<GridLoop> loops;           // One for each dimension, if it was made from a nest.
};

// A known number at such a place is folded into the code. An argument or a field stays a parameter.
inline bool is_captured(const Path& path) {
  return path.kind == Path::Kind::Capture || path.kind == Path::Kind::Global;
}

// One for each kernel and each different way in which the file launches it, and then those of its loops.
// Throws an Error that asks for an annotation where a kernel's type cannot be inferred. `serial` gets why
// loops are left out.
std::vector<StaticKernel> lower_file(Program& program, const ast::Module& module, Type scalar,
                                     std::vector<Note>* serial = nullptr);

// The errors that the file's launches would meet in their kernels, leaving out any that rest on a guess.
std::vector<Diagnostic> check_kernels(Program& program, const ast::Module& module, Type scalar);

}  // namespace qc::lower
