#include "runtime/interp/session.h"

#include <algorithm>
#include <utility>

#include "runtime/builtins/figures.h"
#include "runtime/interp/held_values.h"
#include "runtime/interp/interpreter.h"
#include "runtime/interp/main_arguments.h"
#include "runtime/launch/launcher.h"

namespace qc {

Session::Session(Options options)
    : options_(std::move(options)),
      program_(options_.import_folders, options_.quasar),
      launcher_(make_launcher()),
      interpreter_(std::make_unique<interp::Interpreter>(*this, program_, *this)) {}

Session::~Session() = default;

std::unique_ptr<Launcher> Session::make_launcher() {
  return std::make_unique<Launcher>(options_, program_, *this,
                                    [this] { return interpreter_->users_place(); });
}

void Session::forget_kernels() {
  launcher_->forget_kernels();
  interpreter_->loops().forget_kernels();
}

void Session::load_file(const std::filesystem::path& path) { run_top_level(program_.load_file(path), path); }

void Session::run_top_level(const ast::Module& file, const std::filesystem::path& path) {
  script_ = path;
  if (std::exchange(options_.quasar, program_.is_quasar()) != program_.is_quasar()) forget_kernels();
  current_ = &file;
  interpreter_->guarded([&] { interpreter_->run_module(*current_); });
}

void Session::run_file(const std::filesystem::path& path, std::span<const std::string> arguments) {
  const ast::Module& file = program_.load_file(path);
  if (!interpreter_->failed_calls) interpreter_->loops().set_script(file);
  const ast::Function* main = interp::find_main(file, arguments.size());
  if (!main && !arguments.empty()) {
    throw Error({}, fmt::format("{} has no `main` to take the argument \"{}\"", path.string(), arguments[0]),
                "options for qc stand before the file");
  }
  const std::vector<Value> values =
      main ? interp::main_arguments(*main, arguments, options_.scalar) : std::vector<Value>();
  run_top_level(file, path);
  if (main) call(std::make_shared<const Closure>(Closure{"main", {{main}}}), values, 0);
  finish_figures(*this);
}

const ast::Module& Session::continue_with(std::string name, std::string text) {
  const ast::Module& next = program_.load_text(std::move(name), std::move(text), current_);
  interpreter_->share_variables(next, current_);
  if (std::ranges::any_of(next.top_level.body, [](const auto& stmt) {
        return stmt->function || stmt->kind == ast::StmtKind::Import;
      }))
    forget_kernels();
  options_.quasar = program_.is_quasar();
  // A variable from earlier text would hide a function that is defined now.
  for (const auto& stmt : next.top_level.body) {
    const int hiding = stmt->function ? program_.find_variable(next, stmt->function->name) : -1;
    if (hiding >= 0) interpreter_->variables(next)[hiding] = {};
  }
  current_ = &next;
  return next;
}

const ast::Module& Session::module() { return current_ ? *current_ : continue_with("<session>", ""); }

void Session::run_text(std::string name, std::string text, const Echo& echo) {
  const ast::Module& piece = continue_with(std::move(name), std::move(text));
  interpreter_->guarded([&] { interpreter_->run_module(piece, echo); });
  finish_figures(*this);
}

std::vector<std::pair<std::string, Value>> Session::variables() const {
  std::vector<std::pair<std::string, Value>> found;
  if (!current_) return found;
  const SharedVector<std::string>& names = current_->top_level.slot_names;
  for (size_t slot = 0; slot < names.size(); ++slot) {
    const Value& value = interpreter_->variables(*current_)[slot];
    if (value.is_defined() && !names[slot].empty() && names[slot] != ast::chained_value)
      found.emplace_back(names[slot], value);
  }
  return found;
}

Value Session::lookup(const std::string& name) {
  const int slot = program_.find_variable(module(), name);
  if (slot >= 0 && global(module(), slot).is_defined()) return global(module(), slot);
  return interpreter_->meaning(module(), name).value;
}

void Session::set_variable(const std::string& name, Value value) {
  const auto slot = [&] { return program_.find_variable(module(), name); };
  const auto is_letter = [](unsigned char c) { return std::isalnum(c) || c == '_' || c >= 0x80; };
  if (slot() < 0 && std::ranges::all_of(name, is_letter)) continue_with("<session>", name + " = 0");
  if (slot() < 0) fail("\"{}\" is not a name for a variable", name);
  interpreter_->variables(*current_)[slot()] = std::move(value);
}

std::vector<Value> Session::call(const Value& function, std::span<const Value> arguments, int wanted) {
  std::vector<Value> results;
  interpreter_->guarded([&] { results = interpreter_->call_from_outside(function, arguments, wanted, {}); });
  return results;
}

std::vector<Value> Session::call(const std::string& name, std::span<const Value> arguments, int wanted) {
  const Value function = lookup(name);
  if (!function.is_defined()) fail("there is no function `{}`", name);
  return call(function, arguments, wanted);
}

Value Session::call_library(const std::string& name, std::span<const Value> arguments, Location location) {
  auto closure = std::make_shared<Closure>(Closure{name});
  for (const ast::Function* function : program_.find_library_function(name))
    closure->overloads.push_back({function});
  std::vector<Value> results = interpreter_->call_from_outside(ClosurePtr(closure), arguments, 0, location);
  return results.empty() ? Value() : std::move(results.front());
}

void Session::warn(std::string message, std::string fix) {
  launcher_->warner().warn({interpreter_->users_place(), std::move(message), std::move(fix)});
}

const Value& Session::global(const ast::Module& module, int slot) {
  return interpreter_->variables(module)[slot];
}

void Session::run_apart(const std::function<void()>& action) {
  struct Restorer {
    Launcher& launcher;
    uint64_t seed;
    std::vector<std::pair<Value*, Value>> originals = {};
    ~Restorer() {
      for (auto& [place, value] : originals) *place = std::move(value);
      launcher.seed_counter() = seed;
    }
  } restorer{*launcher_, launcher_->seed_counter()};
  std::vector<Value*> places;
  interpreter_->for_each_module([&](std::span<Value> variables) {
    for (Value& value : variables) places.push_back(restorer.originals.emplace_back(&value, value).first);
  });
  interp::copy_deeply(std::move(places));
  action();
}

void Session::keep_failed_calls() {
  interpreter_->failed_calls.emplace();
  interpreter_->loops().expect_inspection();
}

std::vector<FailedCall> Session::take_failed_calls() {
  return interpreter_->failed_calls ? std::exchange(*interpreter_->failed_calls, {})
                                    : std::vector<FailedCall>();
}

void Session::rename_variables(const std::map<int, std::string>& names) {
  const ast::Module& next = program_.rename_variables(module(), names);
  interpreter_->share_variables(next, std::exchange(current_, &next));
}

void Session::overlay(const std::map<std::string, Value>& variables) {
  std::map<int, std::string> names;
  int next_slot = static_cast<int>(module().top_level.slot_names.size());
  for (const auto& [name, value] : variables) {
    const int hidden = hidden_slots_[name] = program_.find_variable(module(), name);
    if (hidden >= 0) names[hidden] = "";
    names[next_slot++] = name;
  }
  rename_variables(names);
  for (const auto& [name, value] : variables) set_variable(name, value);
}

std::map<std::string, Value> Session::remove_overlay() {
  std::map<std::string, Value> variables;
  std::map<int, std::string> names;
  for (const auto& [name, hidden] : std::exchange(hidden_slots_, {})) {
    const int slot = program_.find_variable(module(), name);
    variables[name] = std::exchange(interpreter_->variables(module())[slot], {});
    names[slot] = "";
    if (hidden >= 0) names[hidden] = name;
  }
  rename_variables(names);
  return variables;
}

void Session::use_device(const std::string& name) {
  Options changed = options_;
  changed.device = name;
  DeviceChoice(changed).current();
  launcher_->synchronize();
  interpreter_->for_each_module(interp::evict_arrays);
  interpreter_->forget_kernels();
  options_.device = name;
  launcher_ = make_launcher();
}

}  // namespace qc
