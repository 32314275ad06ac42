// The prompt's own commands, which start with a colon.
#include <fmt/ranges.h>

#include <algorithm>
#include <chrono>

#include "compiler/sema/arity.h"
#include "compiler/sema/imports.h"
#include "compiler/support/spelling.h"
#include "runtime/builtins/format.h"
#include "runtime/builtins/help.h"
#include "runtime/cli/compile.h"
#include "runtime/cli/repl/echo.h"
#include "runtime/cli/repl/repl.h"
#include "runtime/core/console.h"
#include "runtime/interp/held_values.h"
#include "runtime/launch/launcher.h"

namespace qc::cli {
namespace {

constexpr std::string_view spaces = " \t\r\n";

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(spaces), text.size()));
  return text.substr(0, text.find_last_not_of(spaces) + 1);
}

// The first word, and the rest.
std::pair<std::string, std::string> split(std::string_view text) {
  size_t end = std::min(text.find_first_of(spaces), text.size());
  return {std::string(text.substr(0, end)), std::string(trimmed(text.substr(end)))};
}

std::string unquoted(const std::string& text) {
  return text.size() >= 2 && text.front() == '"' && text.back() == '"' ? text.substr(1, text.size() - 2)
                                                                       : text;
}

std::string target_of(const Device& device) {
  switch (device.kind()) {
    case Device::Kind::Cpu: return "llvm";
    case Device::Kind::OpenCl: return "opencl";
    case Device::Kind::Cuda: return "cuda";
    default: return "ir";
  }
}

std::string_view class_words(const ast::Function& function) {
  if (!function.constructs) return "";
  switch (function.constructs->kind) {
    case ast::Class::Kind::Mutable: return "mutable class ";
    case ast::Class::Kind::Dynamic: return "dynamic class ";
    default: return "class ";
  }
}

bool is_users(const Closure& closure) {
  return !closure.overloads.empty() && !closure.overloads[0].function->location.file->is_library;
}

}  // namespace

std::span<const Repl::Command> Repl::commands() {
  static constexpr Command all[] = {
      {":help", "[NAME]", "describe a function or a variable; the colon may be left out", &Repl::help},
      {":vars", "", "list the variables and your functions", &Repl::list_variables},
      {":load", "FILE", "run a file here, without its main", &Repl::load},
      {":device", "[NAME]", "show the device, or move to another", &Repl::choose_device},
      {":time", "CODE", "run code and say how long it took", &Repl::time},
      {":code", "KERNEL [TARGET]", "show a kernel's generated code: opencl, cuda, llvm or ir",
       &Repl::show_code},
      {":explain", "[on|off]", "say how each loop, kernel and array expression runs", &Repl::toggle_explain},
      {":debug", "", "enter the function in which the last error happened, to see its variables",
       &Repl::debug},
      {":up", "", "go from there to its caller", &Repl::up},
      {":down", "", "go back to the function that it called", &Repl::down},
      {":top", "", "go to the top level", &Repl::top},
      {":reset", "", "forget all variables and functions", &Repl::reset},
      {":quit", "", "leave; so do exit, quit and Ctrl-D", &Repl::quit},
  };
  return all;
}

std::vector<std::string> Repl::command_names() {
  std::vector<std::string> names;
  for (const Command& command : commands()) names.emplace_back(command.name);
  return names;
}

std::optional<std::string> Repl::as_command(std::string_view entry) const {
  std::string_view line = trimmed(entry);
  if (line.starts_with(':')) return std::string(line);
  auto [word, rest] = split(line);
  bool is_help = word == "help" && rest.find_first_of("=([\n") == std::string::npos;
  if (!is_help && line != "exit" && line != "quit" && line != "exit()" && line != "quit()") return {};
  Value shadow = session_->lookup(word);
  if (rest.empty() && shadow.is_defined() && !shadow.closure()) return {};
  return is_help ? ":" + std::string(line) : ":quit";
}

void Repl::run_command(std::string_view line) {
  auto [name, argument] = split(line);
  auto command = std::ranges::find(commands(), name, &Command::name);
  if (command == commands().end()) {
    std::string fix = did_you_mean(name, command_names());
    throw Error({}, fmt::format("there is no command `{}`", name), fix.empty() ? "`help` lists them" : fix);
  }
  if (!command->argument.starts_with('[') && argument.empty() != command->argument.empty())
    fail("write `{}`", trimmed(fmt::format("{} {}", name, command->argument)));
  (this->*command->run)(argument);
}

void Repl::help(const std::string& argument) {
  std::string name = unquoted(argument);
  if (name.empty() || name.starts_with(':')) {
    for (const Command& command : commands())
      write_output(fmt::format("{:23} {}\n", fmt::format("{} {}", command.name, command.argument),
                               command.description));
    return write_output(
        "\n`help()` lists the library. Tab completes, Ctrl-R searches the history, and `;` hides a value.\n");
  }
  Value value = session_->lookup(name);
  if (const Closure* closure = value.closure(); closure && is_users(*closure)) {
    for (const Closure::Overload& overload : closure->overloads) {
      const ast::Function& function = *overload.function;
      write_output(fmt::format("{}{}, defined at {}\n{}{}", class_words(function), signature(function),
                               function.location.file_and_line(), function.doc,
                               function.doc.empty() ? "" : "\n"));
      if (!function.constructs) continue;
      std::vector<std::string> methods =
          session_->program().method_names(*session_->current_module(), *function.constructs);
      std::ranges::sort(methods);
      if (!methods.empty()) write_output(fmt::format("methods: {}\n", fmt::join(methods, ", ")));
    }
  } else if (value.is_defined() && !closure) {
    write_output(fmt::format("{} = {}\n", name, summary(value, session_->options().scalar)));
  } else {
    write_output(help_text(closure ? closure->name : name));
  }
}

void Repl::list_variables(const std::string&) {
  std::vector<std::pair<std::string, Value>> rows = session_->variables();
  for (const std::string& name : session_->program().own_function_names(*session_->current_module()))
    if (!std::ranges::count(rows, name, &std::pair<std::string, Value>::first))
      rows.emplace_back(name, session_->lookup(name));
  std::ranges::sort(rows, {}, &std::pair<std::string, Value>::first);
  size_t width = 0;
  for (const auto& row : rows) width = std::max(width, row.first.size());
  Type scalar = session_->options().scalar;
  for (const auto& [name, value] : rows) {
    std::string text = summary(value, scalar), type = type_text(value, scalar);
    write_output(fmt::format("{:{}}  {}{}\n", name, width,
                             value.closure() || text.starts_with(type) ? "" : type + " ", text));
  }
}

void Repl::load(const std::string& path) {
  at_top_level([&] { session_->run_text(unquoted(path), sema::read_source(unquoted(path), {})); });
}

void Repl::choose_device(const std::string& name) {
  if (!name.empty()) {
    for (const auto* calls : {&calls_, &later_calls_}) {
      for (const FailedCall& call : *calls) {
        for (const auto& variable : call.variables) interp::evict_arrays({&variable.second, 1});
      }
    }
    session_->use_device(name);
  }
  write_output(fmt::format("the device is {}\n", session_->launcher().device().name()));
}

void Repl::time(const std::string& code) {
  using Clock = std::chrono::steady_clock;
  Clock::time_point start = Clock::now();
  // The value is shown once the clock has stopped.
  Value result;
  session_->run_text(fmt::format("<input {}>", ++entries_), code,
                     [&](const ast::Stmt& statement, const Value& value) {
                       session_->set_variable("ans", value);
                       result = statement.ends_with_semicolon ? Value() : value;
                     });
  std::chrono::duration<double, std::milli> elapsed = Clock::now() - start;
  if (result.is_defined()) write_output(echo_text(result, session_->options().scalar) + "\n");
  write_output(fmt::format("{:.3f} ms\n", elapsed.count()));
}

void Repl::show_code(const std::string& argument) {
  auto [name, target] = split(argument);
  Value kernel = session_->lookup(name);
  if (!kernel.closure() || kernel.closure()->overloads.empty()) fail("`{}` is not a kernel", name);
  const ast::Function& function = *kernel.closure()->overloads[0].function;
  std::vector<lower::StaticKernel> kernels;
  if (std::optional<Launcher::Compiled> launched = session_->launcher().last_compiled(function)) {
    if (target.empty()) return write_output(launched->code);
    kernels.push_back({.kernel = std::move(launched->kernel)});
  } else {
    kernels = lower::lower_file(session_->program(), *function.module, session_->options().scalar);
    std::erase_if(kernels,
                  [&](const lower::StaticKernel& each) { return each.kernel.location != function.location; });
  }
  if (kernels.empty()) fail("`{}` is not a kernel", name);
  if (target.empty()) target = target_of(session_->launcher().device());
  if (!std::ranges::count(compile_targets(), target) || target == "object")
    throw Error({}, fmt::format("there is no target `{}` to show", target), "write opencl, cuda, llvm or ir");
  write_output(compiled_text(target, kernels, session_->options()));
}

void Repl::toggle_explain(const std::string& setting) {
  if (!setting.empty() && setting != "on" && setting != "off")
    fail("write `:explain`, `:explain on` or `:explain off`");
  session_->set_explain(setting.empty() ? !session_->options().explain : setting == "on");
  write_output(session_->options().explain ? "explain is on\n" : "explain is off\n");
}

void Repl::reset(const std::string&) {
  Options options = session_->options();
  options.quasar = starts_as_quasar_;
  start_session(std::move(options));
  declare_ans();
}

void Repl::quit(const std::string&) { throw Exit{has_failed_ && !editor_ ? status_error : 0}; }

}  // namespace qc::cli
