// Library functions written in C++. The rest of the library is in stdlib/.
#pragma once

#include <span>
#include <string_view>

#include "compiler/support/error.h"
#include "runtime/core/options.h"
#include "runtime/core/value.h"

namespace qc {

class Launcher;

// What a built-in function may use of the running program.
class Context {
 public:
  virtual ~Context() = default;
  virtual const Options& options() const = 0;
  virtual Launcher& launcher() = 0;
  virtual const std::filesystem::path& script() const = 0;
  // Calls a function of stdlib/, which may be a private one, and returns its first result if it has one.
  virtual Value call_library(const std::string& name, std::span<const Value> arguments,
                             Location location) = 0;

  // Warns at the user's line that is running, once for that place.
  virtual void warn(std::string message, std::string fix) = 0;

  // State that a group of functions keeps between calls, made on first use.
  template <class T>
  T& state() {
    static const char key = 0;
    std::shared_ptr<void>& held = states_[&key];
    if (!held) held = std::make_shared<T>();
    return *static_cast<T*>(held.get());
  }

 private:
  std::map<const void*, std::shared_ptr<void>> states_;
};

// Thrown by `exit`.
struct Exit {
  int status;
};

struct Call {
  Context& context;
  std::string_view name;
  std::span<const Value> arguments;
  int wanted;  // How many results the caller takes: 0 as a statement.
  Location location;

  int count() const { return static_cast<int>(arguments.size()); }
  Type scalar() const { return context.options().scalar; }

  // Argument `i`, or an Error that names the function, the argument and what it is instead.
  const std::string& string(int i) const;
  double real(int i) const;
  int64_t integer(int i) const;
  ArrayPtr array(int i) const;  // A number serves as a vector of one.
  [[noreturn]] void reject(int i, std::string_view expected) const;
};

// An Error thrown without a location gets that of the call.
struct Builtin {
  static constexpr int any_count = 1 << 20;

  std::string_view name;
  int min_arguments;
  int max_arguments;
  std::vector<Value> (*run)(const Call&);
};

// Each group's file defines one table, and registry.cpp lists the tables.
using Builtins = std::span<const Builtin>;

const Builtin* find_builtin(std::string_view name);
std::vector<std::string_view> builtin_names();

}  // namespace qc
