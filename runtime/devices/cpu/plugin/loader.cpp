#include <dlfcn.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/ExecutionEngine/RuntimeDyld.h>
#include <llvm/Object/ObjectFile.h>
#include <llvm/Support/Memory.h>
#include <llvm/TargetParser/Host.h>

#include <stdexcept>

#include "runtime/devices/cpu/jit.h"

namespace qc::cpu {
namespace {

using llvm::sys::Memory;

// One block for all the sections of an object, which keeps them within reach of 32-bit offsets. A kernel has
// no variables, so none stays writable.
class Sections : public llvm::RuntimeDyld::MemoryManager {
 public:
  bool needsToReserveAllocationSpace() override { return true; }

  // The sizes include what aligning takes, but not the address that each stub jumps through. A stub is part
  // of the code, and more than half as long as an address.
  void reserveAllocationSpace(uintptr_t code, llvm::Align code_unit, uintptr_t constants,
                              llvm::Align constant_unit, uintptr_t tables, llvm::Align table_unit) override {
    const size_t data_bytes = constants + constant_unit.value() + tables + table_unit.value() + 2 * code;
    const size_t code_bytes = llvm::alignTo(code, code_unit);
    std::error_code error;
    blocks_.emplace_back(Memory::allocateMappedMemory(code_bytes + data_bytes, nullptr,
                                                      Memory::MF_READ | Memory::MF_WRITE, error));
    if (error) throw std::bad_alloc();
    next_code_ = static_cast<uint8_t*>(blocks_.back().base());
    next_data_ = next_code_ + code_bytes;
  }

  uint8_t* allocateCodeSection(uintptr_t bytes, unsigned unit, unsigned, llvm::StringRef) override {
    return take(next_code_, bytes, unit);
  }
  uint8_t* allocateDataSection(uintptr_t bytes, unsigned unit, unsigned, llvm::StringRef, bool) override {
    return take(next_data_, bytes, unit);
  }

  // Nothing is thrown through a kernel.
  void registerEHFrames(uint8_t*, uint64_t, size_t) override {}
  void deregisterEHFrames() override {}

  bool finalizeMemory(std::string*) override {
    for (const llvm::sys::OwningMemoryBlock& block : blocks_) {
      const std::error_code error =
          Memory::protectMappedMemory(block.getMemoryBlock(), Memory::MF_READ | Memory::MF_EXEC);
      if (error) throw std::system_error(error, "its code cannot be made executable");
    }
    return false;
  }

 private:
  static uint8_t* take(uint8_t*& next, size_t bytes, unsigned unit) {
    uint8_t* section = next + llvm::offsetToAlignedAddr(next, llvm::MaybeAlign(unit).valueOrOne());
    next = section + bytes;
    return section;
  }

  std::vector<llvm::sys::OwningMemoryBlock> blocks_;
  uint8_t* next_code_ = nullptr;
  uint8_t* next_data_ = nullptr;
};

// By name, since a host may have opened qc so that what it needs is not among the process's symbols. A
// library also gives those of the libraries that it needs, as libm does libc's.
class SystemLibraries : public llvm::LegacyJITSymbolResolver {
 public:
  llvm::JITSymbol findSymbolInLogicalDylib(const std::string&) override { return nullptr; }

  llvm::JITSymbol findSymbol(const std::string& name) override {
    for (const char* file : {"libm.so.6", "libgcc_s.so.1", "libmvec.so.1"}) {
      void* library = dlopen(file, RTLD_LAZY | RTLD_LOCAL);
      if (void* address = library ? dlsym(library, name.c_str()) : nullptr)
        return {llvm::pointerToJITTargetAddress(address), llvm::JITSymbolFlags::Exported};
    }
    return nullptr;
  }
};

Processor host() {
  Processor processor{llvm::sys::getHostCPUName().str()};
  for (const auto& [feature, is_present] : llvm::sys::getHostCPUFeatures()) {
    if (!processor.features.empty()) processor.features += ',';
    processor.features += (is_present ? "+" : "-") + feature.str();
  }
  return processor;
}

// A call to an object that is not loaded yet goes through a stub, which reaches any address.
std::shared_ptr<void> load(const Objects& objects, const char* symbol) {
  const auto sections = std::make_shared<Sections>();
  SystemLibraries libraries;
  llvm::RuntimeDyld linker(*sections, libraries);
  for (const std::string& object : objects) {
    auto file = llvm::object::ObjectFile::createELFObjectFile({object, "kernel"});
    if (!file) throw std::runtime_error(llvm::toString(file.takeError()));
    linker.loadObject(**file);
  }
  if (!linker.hasError()) linker.resolveRelocations();
  if (linker.hasError()) throw std::runtime_error(linker.getErrorString().str());
  sections->finalizeMemory(nullptr);
  return {sections, linker.getSymbolLocalAddress(symbol)};
}

}  // namespace

const Loader qc_loader{host, load};

}  // namespace qc::cpu
