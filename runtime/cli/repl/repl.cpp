#include "runtime/cli/repl/repl.h"

#include <unistd.h>

#include <cstdio>
#include <utility>

#include "compiler/syntax/parser.h"
#include "compiler/syntax/source_limits.h"
#include "runtime/builtins/figures.h"
#include "runtime/cli/process.h"
#include "runtime/cli/profile_report.h"
#include "runtime/cli/repl/completion.h"
#include "runtime/cli/repl/echo.h"
#include "runtime/core/abandon.h"
#include "runtime/core/console.h"
#include "runtime/launch/launcher.h"

namespace qc::cli {

using Input = LineEditor::Input;

int repl_command(const Invocation& invocation) { return Repl(invocation.options).run(invocation); }

Repl::Repl(const Options& options) : starts_as_quasar_(options.quasar) {
  start_session(options);
  session_->launcher().device();
  if (isatty(STDIN_FILENO) && isatty(STDOUT_FILENO))
    editor_.emplace([this](std::string_view text) { return complete(*session_, command_names(), text); });
  exit_on_interrupt(!editor_);
  if (editor_) allow_abandoning();
}

int Repl::run(const Invocation& invocation) {
  if (!invocation.file.empty()) attempt([&] { session_->run_file(invocation.file, invocation.arguments); });
  declare_ans();
  if (invocation.code) attempt([&] { session_->run_text("<command line>", *invocation.code); });
  if (editor_) write_output("qc " QC_VERSION ". Type help for the commands, and Ctrl-D to leave.\n");
  if (!later_calls_.empty()) debug({});
  while (std::optional<std::string> entry = read_entry()) {
    if (editor_) editor_->remember(*entry);
    attempt([&] {
      std::optional<std::string> command = as_command(*entry);
      command ? run_command(*command) : evaluate(*entry);
    });
  }
  return has_failed_ && !editor_ ? status_error : 0;
}

void Repl::start_session(Options options) {
  calls_.clear();
  later_calls_.clear();
  depth_ = 0;
  session_ = std::make_unique<Session>(std::move(options));
  session_->keep_failed_calls();
}

// It needs its slot before an entry runs, since the frame cannot grow meanwhile.
void Repl::declare_ans() { session_->set_variable("ans", session_->lookup("ans")); }

Input Repl::read_line(bool continues) {
  if (editor_) return editor_->read(continues ? "... " : "qc> ");
  std::string line;
  for (int byte = 0;
       byte != '\n' && line.size() <= syntax::max_source_bytes && (byte = std::getchar()) != EOF;)
    line += static_cast<char>(byte);
  poll_interrupt();
  if (line.size() > syntax::max_source_bytes)
    fail("this line is too long: the limit is {} bytes", syntax::max_source_bytes);
  return {line.empty() ? Input::Kind::End : Input::Kind::Text, line};
}

std::optional<std::string> Repl::read_entry() {
  using syntax::Unfinished;
  std::string entry;
  Unfinished rest = Unfinished::Nothing;
  for (;;) {
    Input input = read_line(!entry.empty());
    // What is unfinished at the end is run, to say what it lacks.
    if (input.kind == Input::Kind::End) return entry.empty() ? std::nullopt : std::optional(entry);
    if (input.kind == Input::Kind::Cancelled) {
      entry.clear();
      rest = Unfinished::Nothing;
      continue;
    }
    entry += input.text;
    if (entry.size() > syntax::max_source_bytes) return entry;  // To be refused.
    // Reading a long block again at each of its lines would take quadratic time.
    bool may_close =
        input.text.find("end") != std::string::npos || input.text.find("until") != std::string::npos;
    if (rest == Unfinished::Block && !may_close) continue;
    if (as_command(entry)) return entry;
    rest = syntax::unfinished(entry);
    if (rest == Unfinished::Nothing) return entry;
  }
}

void Repl::attempt(const std::function<void()>& action) {
  if (editor_) interrupt_requested = false;
  std::optional<Profile> profile;
  if (session_->options().profile) profile.emplace();
  try {
    action();
    finish_figures(*session_);
  } catch (const Error& error) {
    for (const Diagnostic& diagnostic : error.diagnostics) report(diagnostic);
    has_failed_ = true;
    note_failure();
  } catch (const Interrupted&) {
    if (!editor_) throw;
    write_message("\ninterrupted\n");
    session_->take_failed_calls();
  }
  if (profile && !profile->totals().empty()) write_message(profile_tables(*profile));
  // Nobody is left to read the answers.
  if (std::fflush(stdout) != 0 || std::ferror(stdout)) fail("cannot write to standard output");
}

void Repl::evaluate(const std::string& code) {
  size_t start = code.find_first_not_of(" \t\r\n");
  // Comment lines wait for the next entry, which may be the function that they describe.
  if (start != std::string::npos && code[start] == '%' && code.find('\n') == code.size() - 1) {
    comments_ += code;
    return;
  }
  std::string comments = std::exchange(comments_, {});
  if (start == std::string::npos) return;
  const bool defines = code.compare(start, 8, "function") == 0 || code.compare(start, 5, "type ") == 0;
  const auto run_entry = [&] {
    session_->run_text(fmt::format("<input {}>", ++entries_), defines ? comments + code : code,
                       [&](const ast::Stmt& statement, const Value& value) {
                         if (!statement.ends_with_semicolon)
                           write_output(echo_text(value, session_->options().scalar) + "\n");
                         session_->set_variable("ans", value);
                       });
    // A piped program shows only what it asks for.
    if (editor_) echo_assignment();
  };
  defines ? at_top_level(run_entry) : run_entry();
}

// Of an entry's last statement.
void Repl::echo_assignment() {
  const ast::Body& body = session_->current_module()->top_level.body;
  if (body.empty() || body.back()->ends_with_semicolon) return;
  ast::StmtKind kind = body.back()->kind;
  if (kind != ast::StmtKind::Assign && kind != ast::StmtKind::Unpack && kind != ast::StmtKind::Update) return;
  for (const ast::ExprPtr& target : body.back()->targets) {
    const ast::Expr* variable = target.get();
    while (!variable->operands.empty()) variable = variable->operands[0].get();
    if (variable->kind != ast::ExprKind::Name) continue;
    std::string label = variable->text + " = ";
    write_output(
        label + echo_text(session_->lookup(variable->text), session_->options().scalar, label.size()) + "\n");
  }
}

}  // namespace qc::cli
