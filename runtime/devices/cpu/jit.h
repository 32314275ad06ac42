// LLVM, behind two modules. Starting its code generator takes longer than many a run, so a run that finds all
// its code in the cache opens only the small module that loads it.
#pragma once

#include <memory>
#include <string>

namespace qc::cpu {

struct Processor {
  std::string name;
  std::string features;  // "+avx2,+fma,..."
};

// Every function of both may be called from any thread. Failures throw std::runtime_error.
struct CodeGenerator {
  // LLVM IR text to an object file.
  std::string (*compile)(const std::string& text, const Processor& processor);
};

struct Loader {
  Processor (*host)();
  // The address of `symbol`; its code is freed with the pointer.
  std::shared_ptr<void> (*load)(const std::string& object, const char* symbol);
};

const CodeGenerator& code_generator();
const Loader& loader();

extern "C" {
[[gnu::visibility("default")]] extern const CodeGenerator qc_code_generator;
[[gnu::visibility("default")]] extern const Loader qc_loader;
}

}  // namespace qc::cpu
