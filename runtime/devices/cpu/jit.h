// LLVM, behind two modules. Starting its code generator takes longer than many a run, so a run that finds all
// its code in the cache opens only the small module that loads it.
#pragma once

#include <memory>
#include <string>
#include <vector>

namespace qc::cpu {

struct Processor {
  std::string name;
  std::string features;  // "+avx2,+fma,..."
};

// Object files, each before those that it calls.
using Objects = std::vector<std::string>;

// Every function of both may be called from any thread. Failures throw std::runtime_error.
struct CodeGenerator {
  // LLVM IR text to an object file.
  std::string (*compile)(const std::string& text, const Processor& processor);
  // Sooner, as a long `kernel` is cut in two. The objects do not depend on `may_start_thread`.
  Objects (*compile_in_parts)(const std::string& text, const char* kernel, const Processor& processor,
                              bool may_start_thread);
};

struct Loader {
  Processor (*host)();
  // The address of `symbol`; its code is freed with the pointer.
  std::shared_ptr<void> (*load)(const Objects& objects, const char* symbol);
};

const CodeGenerator& code_generator();
const Loader& loader();

extern "C" {
[[gnu::visibility("default")]] extern const CodeGenerator qc_code_generator;
[[gnu::visibility("default")]] extern const Loader qc_loader;
}

}  // namespace qc::cpu
