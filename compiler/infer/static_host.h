// Lowers a file's kernels without running it, for `qc compile`. Captured constants are folded; other values
// become parameters, whose types come from declarations, from how they were made, or from the kernel's
// indexing.
#pragma once

#include "compiler/lower/host.h"
#include "compiler/sema/program.h"
#include "compiler/support/error.h"

namespace qc::lower {

struct StaticKernel {
  Lowered lowered;
  ir::Kernel kernel;                     // With the pinned parameters replaced by their values.
  std::vector<std::string> assumptions;  // "`r` is 5"
};

// A known number at such a place is folded into the code. An argument or a field stays a parameter.
inline bool is_captured(const Path& path) {
  return path.kind == Path::Kind::Capture || path.kind == Path::Kind::Global;
}

// One for each kernel and each different way in which the file launches it. Throws an Error that asks for an
// annotation where a type cannot be inferred.
std::vector<StaticKernel> lower_file(Program& program, const ast::Module& module, Type scalar);

// The errors that the file's launches would meet in their kernels, leaving out any that rest on a guess.
std::vector<Diagnostic> check_kernels(Program& program, const ast::Module& module, Type scalar);

}  // namespace qc::lower
