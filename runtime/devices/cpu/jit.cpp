#include "runtime/devices/cpu/jit.h"

#include "runtime/core/shared_library.h"

namespace qc::cpu {

const CodeGenerator& code_generator() {
  static const auto* const instance =
      SharedLibrary::plugin("llvm").get<const CodeGenerator>("qc_code_generator");
  return *instance;
}

const Loader& loader() {
  static const auto* const instance = SharedLibrary::plugin("loader").get<const Loader>("qc_loader");
  return *instance;
}

}  // namespace qc::cpu
