// LLVM compiles a function on one thread, in a time that grows faster than its length. So a long kernel is
// cut in two, where that costs nothing at run time: usually between its interior and its border.
#pragma once

#include <llvm/IR/Module.h>

#include <optional>
#include <string>

namespace qc::cpu {

// Moves about half of `kernel` into a function that it calls, and gives the bitcode of a module that defines
// that function. Changes nothing if the kernel is short or has no such half.
std::optional<std::string> split_off_half(llvm::Function& kernel);

}  // namespace qc::cpu
