// Libraries opened at first use, so that qc starts quickly and runs where they are missing.
#pragma once

#include <filesystem>
#include <initializer_list>
#include <memory>
#include <string>

namespace qc {

// The folder that holds this qc's bin/ and lib/.
std::filesystem::path installation_folder();

class SharedLibrary {
 public:
  // Opens the first of `names` that loads. Its code stays mapped until the process ends, since threads and
  // exit handlers of the library may outlive this object.
  explicit SharedLibrary(std::initializer_list<std::string> names);

  // One of qc's own modules (see qc_plugin in cmake/layer.cmake). Throws an Error when it does not load.
  static SharedLibrary plugin(const std::string& name);

  explicit operator bool() const { return handle_ != nullptr; }
  const std::string& why_not_open() const { return error_; }

  // A function or variable of type T, such as `decltype(cuInit)`. find() gives null where get() throws.
  template <class T>
  T* find(const char* symbol) const {
    return reinterpret_cast<T*>(address(symbol, false));
  }
  template <class T>
  T* get(const char* symbol) const {
    return reinterpret_cast<T*>(address(symbol, true));
  }

 private:
  struct Close {
    void operator()(void* handle) const;
  };

  void* address(const char* symbol, bool required) const;

  std::unique_ptr<void, Close> handle_;
  std::string name_;
  std::string error_;
};

}  // namespace qc
