#include "runtime/core/shared_library.h"

#include <dlfcn.h>
#include <link.h>

#include <filesystem>

#include "compiler/support/error.h"
#include "runtime/core/host_memory.h"

namespace qc {
namespace {

// For the libraries that a module needs, and its constructors.
constexpr size_t loading_bytes = size_t{24} << 20;

}  // namespace

// Found from the executable or shared library that holds this code.
std::filesystem::path installation_folder() {
  Dl_info info{};
  link_map* object = nullptr;
  dladdr1(reinterpret_cast<void*>(&installation_folder), &info, reinterpret_cast<void**>(&object),
          RTLD_DL_LINKMAP);
  // The loader has no name for the executable, and argv[0] need not be a path.
  std::error_code ignored;
  return std::filesystem::canonical(object && *object->l_name ? object->l_name : "/proc/self/exe", ignored)
      .parent_path()
      .parent_path();
}

SharedLibrary::SharedLibrary(std::initializer_list<std::string> names) {
  for (const std::string& name : names) {
    handle_.reset(dlopen(name.c_str(), RTLD_LAZY | RTLD_LOCAL | RTLD_NODELETE));
    if (handle_) {
      name_ = name;
      error_.clear();
      return;
    }
    if (error_.empty()) error_ = dlerror();
  }
}

SharedLibrary SharedLibrary::plugin(const std::string& name) {
  const std::filesystem::path file = installation_folder() / "lib/qc" / (name + ".so");
  std::error_code is_missing;
  const size_t bytes = std::filesystem::file_size(file, is_missing);
  // The loader does not say when a memory cap is the cause, and a constructor that finds none aborts.
  if (!is_missing) require_room(bytes + loading_bytes, fmt::format("qc's {} module", name));
  SharedLibrary library({file});
  if (!library) fail("qc's {} module does not load: {}", name, library.why_not_open());
  return library;
}

void SharedLibrary::Close::operator()(void* handle) const { dlclose(handle); }

void* SharedLibrary::address(const char* symbol, bool required) const {
  void* found = handle_ ? dlsym(handle_.get(), symbol) : nullptr;
  if (found || !required) return found;
  if (!handle_) throw Error(error_);
  fail("{} has no function {}", name_, symbol);
}

}  // namespace qc
