// LLVM, behind a module of its own: only runs that compile or load a CPU kernel pay for starting it.
#pragma once

#include <memory>
#include <string>

namespace qc::cpu {

struct Processor {
  std::string name;
  std::string features;  // "+avx2,+fma,..."
};

// Every function may be called from any thread. Failures throw std::runtime_error.
class Jit {
 public:
  virtual ~Jit() = default;
  virtual std::string version() const = 0;
  virtual Processor host() const = 0;
  // LLVM IR text to an object file.
  virtual std::string compile(const std::string& text, const Processor& processor) = 0;
  // The address of `symbol`; its code is freed with the pointer.
  virtual std::shared_ptr<void> load(const std::string& object, const char* symbol) = 0;
};

Jit& jit();

}  // namespace qc::cpu

extern "C" __attribute__((visibility("default"))) qc::cpu::Jit* qc_make_jit();
