#include "runtime/devices/cpu/jit.h"

#include "runtime/core/shared_library.h"

namespace qc::cpu {

Jit& jit() {
  static Jit* const instance = SharedLibrary::plugin("llvm").get<decltype(qc_make_jit)>("qc_make_jit")();
  return *instance;
}

}  // namespace qc::cpu
