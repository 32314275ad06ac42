#include <llvm-c/Core.h>
#include <llvm-c/IRReader.h>
#include <llvm-c/Target.h>
#include <llvm-c/TargetMachine.h>

#include <future>
#include <stdexcept>

#include "runtime/devices/cpu/jit.h"
#include "runtime/devices/cpu/plugin/halve.h"

namespace qc::cpu {
namespace {

template <class T>
using Owned = std::unique_ptr<T, void (*)(T*)>;

template <class T>
Owned<T> own(T* pointer, void (*dispose)(T*)) {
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

// From text or bitcode, in a context of its own, so that it shares nothing with other threads.
class Module {
 public:
  explicit Module(const std::string& source) {
    char* message = nullptr;
    LLVMModuleRef parsed = nullptr;
    if (LLVMParseIRInContext(context_.get(), buffer_of(source), &parsed, &message))
      throw std::runtime_error(take(message));
    module_.reset(parsed);
  }

  llvm::Function& function(const char* name) const { return *llvm::unwrap(module_.get())->getFunction(name); }

  // The code is optimised already, so only LLVM's code generator runs.
  std::string object(const Processor& processor) const {
    static const std::string triple = start_native_target();
    char* message = nullptr;
    LLVMTargetRef target = nullptr;
    if (LLVMGetTargetFromTriple(triple.c_str(), &target, &message)) throw std::runtime_error(take(message));
    const auto machine = own(
        LLVMCreateTargetMachine(target, triple.c_str(), processor.name.c_str(), processor.features.c_str(),
                                level_for(module_.get()), LLVMRelocPIC, LLVMCodeModelSmall),
        LLVMDisposeTargetMachine);
    LLVMMemoryBufferRef emitted = nullptr;
    if (LLVMTargetMachineEmitToMemoryBuffer(machine.get(), module_.get(), LLVMObjectFile, &message, &emitted))
      throw std::runtime_error(take(message));
    const auto object = own(emitted, LLVMDisposeMemoryBuffer);
    return {LLVMGetBufferStart(object.get()), LLVMGetBufferSize(object.get())};
  }

 private:
  Owned<LLVMOpaqueContext> context_{LLVMContextCreate(), LLVMContextDispose};
  Owned<LLVMOpaqueModule> module_{nullptr, LLVMDisposeModule};
};

std::string compile(const std::string& text, const Processor& processor) {
  return Module(text).object(processor);
}

Objects compile_in_parts(const std::string& text, const char* kernel, const Processor& processor,
                         bool may_start_thread) {
  const Module module(text);
  const std::optional<std::string> half = split_off_half(module.function(kernel));
  if (!half) return {module.object(processor)};
  // With both policies, it is deferred if no thread can start.
  const std::launch policy =
      may_start_thread ? std::launch::async | std::launch::deferred : std::launch::deferred;
  std::future<std::string> other = std::async(policy, [&] { return compile(*half, processor); });
  return {module.object(processor), other.get()};
}

}  // namespace

const CodeGenerator qc_code_generator{compile, compile_in_parts};

}  // namespace qc::cpu
