#include <llvm-c/Core.h>
#include <llvm-c/IRReader.h>
#include <llvm-c/Target.h>
#include <llvm-c/TargetMachine.h>

#include <stdexcept>

#include "runtime/devices/cpu/jit.h"

namespace qc::cpu {
namespace {

template <class T>
std::unique_ptr<T, void (*)(T*)> own(T* pointer, void (*dispose)(T*)) {
  return {pointer, dispose};
}

std::string take(char* message) { return own(message, LLVMDisposeMessage).get(); }

LLVMMemoryBufferRef buffer_of(const std::string& bytes) {
  return LLVMCreateMemoryBufferWithMemoryRangeCopy(bytes.data(), bytes.size(), "kernel");
}

// The quick code generator serves a module whose kernels all ask for it.
LLVMCodeGenOptLevel level_for(LLVMModuleRef module) {
  constexpr std::string_view name = "optnone";
  const unsigned optnone = LLVMGetEnumAttributeKindForName(name.data(), name.size());
  for (LLVMValueRef function = LLVMGetFirstFunction(module); function;
       function = LLVMGetNextFunction(function)) {
    const bool is_kernel = !LLVMIsDeclaration(function) && LLVMGetLinkage(function) != LLVMInternalLinkage;
    if (is_kernel && !LLVMGetEnumAttributeAtIndex(function, LLVMAttributeFunctionIndex, optnone))
      return LLVMCodeGenLevelDefault;
  }
  return LLVMCodeGenLevelNone;
}

// Gives its triple.
std::string start_native_target() {
  LLVMInitializeNativeTarget();
  LLVMInitializeNativeAsmPrinter();
  return take(LLVMGetDefaultTargetTriple());
}

// The text is optimised already, so only LLVM's code generator runs.
std::string compile(const std::string& text, const Processor& processor) {
  static const std::string triple = start_native_target();
  const auto context = own(LLVMContextCreate(), LLVMContextDispose);
  char* message = nullptr;
  LLVMModuleRef parsed = nullptr;
  LLVMTargetRef target = nullptr;
  if (LLVMParseIRInContext(context.get(), buffer_of(text), &parsed, &message) ||
      LLVMGetTargetFromTriple(triple.c_str(), &target, &message)) {
    throw std::runtime_error(take(message));
  }
  const auto module = own(parsed, LLVMDisposeModule);
  const auto machine =
      own(LLVMCreateTargetMachine(target, triple.c_str(), processor.name.c_str(), processor.features.c_str(),
                                  level_for(module.get()), LLVMRelocPIC, LLVMCodeModelSmall),
          LLVMDisposeTargetMachine);
  LLVMMemoryBufferRef emitted = nullptr;
  if (LLVMTargetMachineEmitToMemoryBuffer(machine.get(), module.get(), LLVMObjectFile, &message, &emitted)) {
    throw std::runtime_error(take(message));
  }
  const auto object = own(emitted, LLVMDisposeMemoryBuffer);
  return {LLVMGetBufferStart(object.get()), LLVMGetBufferSize(object.get())};
}

}  // namespace

const CodeGenerator qc_code_generator{compile};

}  // namespace qc::cpu
