#include <llvm-c/Core.h>
#include <llvm-c/Error.h>
#include <llvm-c/IRReader.h>
#include <llvm-c/LLJIT.h>
#include <llvm-c/Orc.h>
#include <llvm-c/Target.h>
#include <llvm-c/TargetMachine.h>

#include <atomic>
#include <stdexcept>

#include "runtime/devices/cpu/jit.h"

namespace qc::cpu {
namespace {

template <class T>
std::unique_ptr<T, void (*)(T*)> own(T* pointer, void (*dispose)(T*)) {
  return {pointer, dispose};
}

std::string take(char* message) { return own(message, LLVMDisposeMessage).get(); }

void check(LLVMErrorRef error) {
  if (error) throw std::runtime_error(own(LLVMGetErrorMessage(error), LLVMDisposeErrorMessage).get());
}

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

class OrcJit : public Jit {
 public:
  OrcJit() {
    LLVMInitializeNativeTarget();
    LLVMInitializeNativeAsmPrinter();
    check(LLVMOrcCreateLLJIT(&jit_, nullptr));
  }

  std::string version() const override { return LLVM_VERSION_STRING; }
  Processor host() const override { return {take(LLVMGetHostCPUName()), take(LLVMGetHostCPUFeatures())}; }

  // The text is optimised already, so only LLVM's code generator runs.
  std::string compile(const std::string& text, const Processor& processor) override {
    const std::string triple = LLVMOrcLLJITGetTripleString(jit_);
    const auto context = own(LLVMContextCreate(), LLVMContextDispose);
    char* message = nullptr;
    LLVMModuleRef parsed = nullptr;
    LLVMTargetRef target = nullptr;
    if (LLVMParseIRInContext(context.get(), buffer_of(text), &parsed, &message) ||
        LLVMGetTargetFromTriple(triple.c_str(), &target, &message)) {
      throw std::runtime_error(take(message));
    }
    const auto module = own(parsed, LLVMDisposeModule);
    const auto machine = own(
        LLVMCreateTargetMachine(target, triple.c_str(), processor.name.c_str(), processor.features.c_str(),
                                level_for(module.get()), LLVMRelocPIC, LLVMCodeModelSmall),
        LLVMDisposeTargetMachine);
    LLVMMemoryBufferRef emitted = nullptr;
    if (LLVMTargetMachineEmitToMemoryBuffer(machine.get(), module.get(), LLVMObjectFile, &message,
                                            &emitted)) {
      throw std::runtime_error(take(message));
    }
    const auto object = own(emitted, LLVMDisposeMemoryBuffer);
    return {LLVMGetBufferStart(object.get()), LLVMGetBufferSize(object.get())};
  }

  // Each object gets a library of its own, since all define the same name.
  std::shared_ptr<void> load(const std::string& object, const char* symbol) override {
    LLVMOrcExecutionSessionRef session = LLVMOrcLLJITGetExecutionSession(jit_);
    LLVMOrcJITDylibRef library =
        LLVMOrcExecutionSessionCreateBareJITDylib(session, std::to_string(libraries_++).c_str());
    // By name, since a host may have opened qc so that what it needs is not among the process's symbols. A
    // library also gives those of the libraries that it needs, as libm does libc's.
    add_symbols(library, "libm.so.6");
    add_symbols(library, "libgcc_s.so.1");
    if (object.find("_ZGV") != std::string::npos) add_symbols(library, "libmvec.so.1");
    check(LLVMOrcLLJITAddObjectFile(jit_, library, buffer_of(object)));

    // With no other threads in the session, the answer comes before the call returns.
    struct Answer {
      LLVMErrorRef error = nullptr;
      LLVMOrcExecutorAddress address = 0;
    } answer;
    LLVMOrcCJITDylibSearchOrderElement order{library, LLVMOrcJITDylibLookupFlagsMatchAllSymbols};
    LLVMOrcCLookupSetElement wanted{LLVMOrcLLJITMangleAndIntern(jit_, symbol),
                                    LLVMOrcSymbolLookupFlagsRequiredSymbol};
    const auto receive = [](LLVMErrorRef error, LLVMOrcCSymbolMapPairs found, size_t, void* into) {
      *static_cast<Answer*>(into) = {error, error ? 0 : found[0].Sym.Address};
    };
    LLVMOrcExecutionSessionLookup(session, LLVMOrcLookupKindStatic, &order, 1, &wanted, 1, receive, &answer);
    check(answer.error);
    return {reinterpret_cast<void*>(answer.address),
            [library](void*) { LLVMConsumeError(LLVMOrcJITDylibClear(library)); }};
  }

 private:
  void add_symbols(LLVMOrcJITDylibRef library, const char* file) const {
    LLVMOrcDefinitionGeneratorRef symbols = nullptr;
    check(LLVMOrcCreateDynamicLibrarySearchGeneratorForPath(&symbols, file, LLVMOrcLLJITGetGlobalPrefix(jit_),
                                                            nullptr, nullptr));
    LLVMOrcJITDylibAddGenerator(library, symbols);
  }

  LLVMOrcLLJITRef jit_ = nullptr;
  std::atomic<int> libraries_;
};

}  // namespace
}  // namespace qc::cpu

qc::cpu::Jit* qc_make_jit() { return new qc::cpu::OrcJit; }
