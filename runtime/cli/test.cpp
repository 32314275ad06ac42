// `qc test`. A file gets a session of its own on each device, and each test a copy of the file's variables.
#include <fmt/format.h>

#include <algorithm>
#include <cstdio>

#include "compiler/support/spelling.h"
#include "runtime/builtins/figures.h"
#include "runtime/cli/commands.h"
#include "runtime/cli/process.h"
#include "runtime/cli/test_search.h"
#include "runtime/core/console.h"
#include "runtime/interp/session.h"
#include "runtime/launch/launcher.h"

namespace qc::cli {
namespace {

// An `exit` ends only the test, which has then not come to its end.
void without_exit(const std::function<void()>& action) {
  try {
    action();
  } catch (const Exit& exit) {
    fail("`exit({})` was called before the end", exit.status);
  }
}

void call_test(Session& session, const std::string& name) {
  const std::vector<Value> results = session.call(name, {}, 0);
  const Number* result = results.empty() ? nullptr : results.front().number();
  if (result && result->type == Type::Bool && !result->is_true())
    throw Error({}, fmt::format("`{}` returns a comparison that is false", name), "check it with `assert`");
}

class Runner {
 public:
  explicit Runner(const Invocation& invocation) : invocation_(invocation) {}

  void run() {
    const std::vector<TestFile> files =
        find_test_files(invocation_.files.empty() ? std::vector<std::string>{"."} : invocation_.files);
    choose_devices();
    for (const TestFile& file : files) {
      const std::vector<std::string> names = choose_tests(file);
      if (names.empty()) continue;
      for (const std::string& device : devices_) run_file(file.path, names, device);
    }
  }

  bool has_results() const { return passed_ > 0 || !failed_.empty(); }

  // Returns the exit status.
  int summarise() const {
    if (!has_results()) {
      report({.message = invocation_.name_parts.empty() ? "found no tests" : "found no tests that -k selects",
              .fix = "a test is a function without parameters whose name starts with `test_`"});
      return status_error;
    }
    write_output("\n");
    for (const std::string& label : failed_) write_output(fmt::format("failed: {}\n", label));
    write_output(fmt::format("{} passed{}{}\n", passed_,
                             failed_.empty() ? "" : fmt::format(", {} failed", failed_.size()),
                             skipped_ == 0 ? "" : fmt::format(", {} skipped", skipped_)));
    return failed_.empty() ? 0 : status_error;
  }

 private:
  // Whether `action` succeeds. If not, `label` has failed.
  bool attempt(const std::string& label, const std::function<void()>& action) {
    poll_interrupt();
    const CrashNotice notice(fmt::format("FAIL {}\nqc: error: it crashed; --check may show why\n", label));
    const int status = status_of([&] {
      try {
        without_exit(action);
      } catch (const std::exception&) {
        write_line("FAIL", failed_.emplace_back(label));
        throw;
      }
      return 0;
    });
    if (status == status_interrupted) throw Exit{status};
    return status == 0;
  }

  static void write_line(std::string_view verdict, std::string_view label) {
    write_output(fmt::format("{} {}\n", verdict, label));
    std::fflush(stdout);
  }

  Options options_for(const std::string& device) const {
    Options options = invocation_.options;
    options.device = device;
    return options;
  }

  void choose_devices() {
    // --check runs everything on one device, whichever is named.
    const bool checks = invocation_.options.check;
    for (const std::string& name :
         checks ? std::vector<std::string>{"reference"} : invocation_.chosen_devices()) {
      if (std::ranges::count(devices_, name) > 0) continue;
      if (attempt("the device " + name, [&] { DeviceChoice(options_for(name)).current(); }))
        devices_.push_back(name);
    }
  }

  bool is_selected(const TestFile& file, const std::string& name) const {
    const auto is_in_name = [&](const std::string& part) { return name.find(part) != std::string::npos; };
    return (file.is_whole || file.names.contains(name)) &&
           (invocation_.name_parts.empty() || std::ranges::any_of(invocation_.name_parts, is_in_name));
  }

  std::vector<std::string> choose_tests(const TestFile& file) {
    Program program(invocation_.options.import_folders, invocation_.options.quasar);
    std::vector<Test> tests;
    if (!attempt(file.path.string(), [&] { tests = tests_of(program.load_file(file.path)); })) return {};
    std::vector<std::string> all, chosen;
    for (const Test& test : tests) {
      all.push_back(test.name);
      if (!is_selected(file, test.name)) continue;
      if (test.needs_arguments) {
        ++skipped_;
        write_line("SKIP", fmt::format("{}::{}, which needs arguments", file.path.string(), test.name));
      } else {
        chosen.push_back(test.name);
      }
    }
    for (const std::string& name : file.names) {
      attempt(fmt::format("{}::{}", file.path.string(), name), [&] {
        if (std::ranges::count(all, name) == 0)
          throw Error({}, fmt::format("{} has no test `{}`", file.path.string(), name),
                      did_you_mean(name, all));
      });
    }
    return chosen;
  }

  void run_file(const std::filesystem::path& path, std::span<const std::string> names,
                const std::string& device) {
    const std::string where = invocation_.chosen_devices().size() > 1 ? " on " + device : "";
    Session session(options_for(device));
    if (!attempt(path.string() + where, [&] { session.load_file(path); })) return;
    for (const std::string& name : names) {
      const std::string label = fmt::format("{}::{}{}", path.string(), name, where);
      const bool has_passed = attempt(label, [&] {
        session.run_apart([&] { call_test(session, name); });
        finish_figures(session);
      });
      if (has_passed) {
        ++passed_;
        write_line("PASS", label);
      } else {
        // What it left waiting is not the next test's, and its plot may explain the failure.
        status_of([&] { return session.launcher().synchronize(), finish_figures(session), 0; });
      }
    }
  }

  const Invocation& invocation_;
  std::vector<std::string> devices_;
  std::vector<std::string> failed_;
  size_t passed_ = 0;
  size_t skipped_ = 0;
};

}  // namespace

int test_command(const Invocation& invocation) {
  exit_on_interrupt(true);
  Runner runner(invocation);
  const int status = status_of([&] { return runner.run(), 0; });
  if (status == status_interrupted && runner.has_results()) runner.summarise();
  return status == 0 ? runner.summarise() : status;
}

}  // namespace qc::cli
