// The prompt: reads entries from a terminal or a pipe, and runs them in one session.
#pragma once

#include <span>

#include "runtime/cli/commands.h"
#include "runtime/cli/repl/line_editor.h"
#include "runtime/interp/session.h"

namespace qc::cli {

class Repl {
 public:
  explicit Repl(const Options& options);

  // Runs the file or code of `invocation`, if any, and then the input. Returns the exit status.
  int run(const Invocation& invocation);

 private:
  struct Command {
    std::string_view name;
    std::string_view argument;  // As help shows it; in brackets if it may be left out.
    std::string_view description;
    void (Repl::*run)(const std::string& argument);
  };

  // repl.cpp
  LineEditor::Input read_line(bool continues);
  std::optional<std::string> read_entry();
  // Reports what goes wrong in `action`, and goes on.
  void attempt(const std::function<void()>& action);
  void evaluate(const std::string& code);
  void echo_assignment();
  void start_session(Options options);
  void declare_ans();

  // commands.cpp
  static std::span<const Command> commands();
  static std::vector<std::string> command_names();
  // The entry as a command with its colon, if it is one.
  std::optional<std::string> as_command(std::string_view entry) const;
  void run_command(std::string_view line);
  void help(const std::string& name);
  void list_variables(const std::string&);
  void load(const std::string& path);
  void choose_device(const std::string& name);
  void time(const std::string& code);
  void show_code(const std::string& argument);
  void toggle_explain(const std::string& setting);
  void reset(const std::string&);
  void quit(const std::string&);

  // failed_calls.cpp
  void note_failure();
  // `depth` counts the entered calls: 0 is the top level.
  void move_to(size_t depth);
  std::string place_text() const;
  // Runs `action` without the variables of the entered call.
  void at_top_level(const std::function<void()>& action);
  void debug(const std::string&);
  void up(const std::string&);
  void down(const std::string&);
  void top(const std::string&);

  std::unique_ptr<Session> session_;
  std::optional<LineEditor> editor_;  // On a terminal.
  // Each from the outermost call inwards. Those of a later error wait until `:debug` asks for them.
  std::vector<FailedCall> calls_, later_calls_;
  size_t depth_ = 0;
  std::string comments_;
  int entries_ = 0;
  bool starts_as_quasar_;
  bool has_failed_ = false;
};

}  // namespace qc::cli
