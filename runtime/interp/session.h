#pragma once

#include <functional>

#include "compiler/sema/program.h"
#include "runtime/builtins/builtin.h"

namespace qc {

namespace interp {
class Interpreter;
}

// A call of one of the user's functions that an error ended.
struct FailedCall {
  const ast::Function* function = nullptr;
  Location place;                               // Where it stood.
  std::map<std::string, Value> variables = {};  // Undefined where it had yet to assign one.
};

// One running program: its files, variables and device. A session belongs to one thread at a time, and
// several may run at once.
//
// The calls that run code throw Error, Interrupted or Exit. The session stays usable after each, and keeps
// the variables that were assigned until then.
class Session : public Context, public Globals {
 public:
  explicit Session(Options options);
  ~Session() override;

  // Runs the file's top-level statements, then its `main` with `arguments`.
  void run_file(const std::filesystem::path& path, std::span<const std::string> arguments = {});
  // Runs only the top-level statements.
  void load_file(const std::filesystem::path& path);

  // Told the value of each top-level expression statement that has one.
  using Echo = std::function<void(const ast::Stmt& statement, const Value& value)>;
  // Continues the file or text that ran last, with its variables and functions.
  void run_text(std::string name, std::string text, const Echo& echo = {});

  // These see the names of the file or text that ran last.
  std::vector<std::pair<std::string, Value>> variables() const;
  Value lookup(const std::string& name);  // A variable, function or constant; else undefined.
  void set_variable(const std::string& name, Value value);

  // `wanted` is how many results the caller needs; a function may give more.
  std::vector<Value> call(const Value& function, std::span<const Value> arguments, int wanted = 1);
  std::vector<Value> call(const std::string& name, std::span<const Value> arguments, int wanted = 1);

  // Runs `action` with copies of all top-level variables, and undoes what it did to the random numbers.
  void run_apart(const std::function<void()>& action);

  // For a prompt: from now on, the variables of a script and of its failed calls outlast it.
  void keep_failed_calls();
  // Those that the last error ended, from the innermost outwards.
  std::vector<FailedCall> take_failed_calls();
  // Later text sees these in place of the top-level variables of their names, which the functions so far go
  // on seeing. remove_overlay() undoes it, and gives the values that they have by then.
  void overlay(const std::map<std::string, Value>& variables);
  std::map<std::string, Value> remove_overlay();

  // Moves the session's arrays to another device. If that is absent, throws and changes nothing.
  void use_device(const std::string& name);
  void set_explain(bool explain) { options_.explain = explain; }

  Program& program() { return program_; }
  const ast::Module* current_module() const { return current_; }

  const Options& options() const override { return options_; }
  Launcher& launcher() override { return *launcher_; }
  const std::filesystem::path& script() const override { return script_; }
  Value call_library(const std::string& name, std::span<const Value> arguments, Location location) override;
  void warn(std::string message, std::string fix) override;
  const Value& global(const ast::Module& module, int slot) override;

 private:
  std::unique_ptr<Launcher> make_launcher();
  void forget_kernels();
  void run_top_level(const ast::Module& file, const std::filesystem::path& path);
  const ast::Module& module();
  void rename_variables(const std::map<int, std::string>& names);
  const ast::Module& continue_with(std::string name, std::string text);

  Options options_;
  std::filesystem::path script_;
  Program program_;
  std::unique_ptr<Launcher> launcher_;
  std::unique_ptr<interp::Interpreter> interpreter_;
  const ast::Module* current_ = nullptr;
  std::map<std::string, int> hidden_slots_;  // By each name of the overlay; -1 where it hides none.
};

}  // namespace qc
