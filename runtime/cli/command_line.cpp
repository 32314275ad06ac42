// The only file that sees CLI11, which is slow to compile.
#include <CLI/CLI.hpp>
#include <filesystem>

#include "compiler/support/pass_registry.h"
#include "compiler/support/spelling.h"
#include "runtime/cli/commands.h"

namespace qc::cli {
namespace {

bool is_device_name(const std::string& name) {
  const size_t colon = name.find(':');
  const std::string kind = name.substr(0, colon);
  const bool is_numbered = kind == "opencl" || kind == "cuda";
  if (colon == std::string::npos)
    return is_numbered || kind == "auto" || kind == "cpu" || kind == "reference";
  return is_numbered && colon + 1 < name.size() && name.size() < colon + 6 &&
         name.find_first_not_of("0123456789", colon + 1) == std::string::npos;
}

// Each use of the option takes one value, so that it cannot swallow the file's name.
template <class List>
CLI::Option* add_list(CLI::App& app, const std::string& name, List& list, const std::string& help) {
  return app.add_option(name, list, help)->allow_extra_args(false);
}

void add_program_options(CLI::App& app, Options& options) {
  app.add_flag("--quasar", options.quasar, "Give cumsum, gaussian_filter, pause and zeros Quasar's meanings");
  add_list(app, "-I", options.import_folders, "Look for imports in this folder too, as in those of QC_PATH")
      ->type_name("FOLDER");
}

void add_compiler_options(CLI::App& app, Options& options) {
  app.add_flag_callback(
      "--double", [&options] { options.scalar = Type::F64; }, "Make scalar a float64");
  add_program_options(app, options);

  const std::string group = "For work on the compiler";
  Tuning& tuning = options.tuning;
  app.add_flag("--dump-ir", tuning.dump_ir, "Print the IR after each pass")->group(group);
  app.add_flag("--verify-ir", tuning.verify_ir, "Verify the IR after each pass")->group(group);
  app.add_flag("--time-passes", tuning.time_passes, "Print the time that each pass takes")->group(group);
  add_list(app, "--disable-pass", tuning.disabled_passes, "Skip a pass")->type_name("NAME")->group(group);
  app.add_option("--schedule", tuning.schedule, "Force a schedule, such as rows=2,columns=4")->group(group);
  app.add_option("--cpu-target", tuning.cpu_target, "The instructions that the cpu device may use")
      ->check(CLI::IsMember({"native", "avx512", "avx2", "sse4"}))
      ->group(group);
}

void add_session_options(CLI::App& app, Options& options) {
  app.add_flag("--check", options.check,
               "Find races, unwritten elements, dropped writes and broken promises");
  app.add_flag_callback(
      "--check-nan", [&options] { options.check = options.check_nan = true; },
      "As --check, and stop at the first operation that makes a NaN");
  app.add_flag("--explain", options.explain, "Say how each loop, kernel and array expression runs");
  app.add_option("--threads", options.threads, "Threads of the cpu device; by default one for each core")
      ->check(CLI::Range(1, 4096).description(""))
      ->type_name("N");
  app.add_flag_callback(
      "--no-cache", [&options] { options.use_cache = false; }, "Leave the cache of compiled kernels alone");
}

void add_run_options(CLI::App& app, Invocation& invocation) {
  Options& options = invocation.options;
  app.add_option("-e", invocation.code, "Run this code instead of a file")->type_name("CODE");
  app.add_flag("-i", invocation.stays, "Open the prompt afterwards; so does qc with no file");
  app.add_option("--device", options.device,
                 "auto, cpu, opencl[:N], cuda[:N] or reference (or set QC_DEVICE)")
      ->type_name("NAME");
  add_session_options(app, options);
  app.add_flag("--profile", options.profile, "Print where the time went");
  app.add_option("--trace", invocation.trace, "Write a Chrome trace")->type_name("FILE.json");
  add_compiler_options(app, options);
  app.add_option("file", invocation.file, "The script")->type_name("FILE.q");
  app.add_option("arguments", "For its main function")->expected(0, -1)->allow_extra_args();
  app.positionals_at_end();
}

void add_compile_options(CLI::App& app, Invocation& invocation) {
  app.add_option("--target", invocation.target, "The kind of code; opencl by default")
      ->check(CLI::IsMember(compile_targets()));
  app.add_option("-o", invocation.output, "Where to write it, or - for stdout; by default beside the file")
      ->type_name("PATH");
  app.add_flag("--manifest", invocation.manifest,
               "Also describe the arguments and the launch, in a .json file");
  app.add_flag("--explain", invocation.options.explain,
               "Say why each loop that is left out must keep its order");
  add_compiler_options(app, invocation.options);
  app.add_option("file", invocation.file, "The script")->type_name("FILE.q")->required();
}

// They end the command line, and are taken from there because CLI11 would split a word such as "[1,2]".
std::vector<std::string> script_arguments(const CLI::App& app, char** end) {
  const CLI::App& used = app.get_subcommands().empty() ? app : *app.get_subcommands().front();
  const std::vector<CLI::Option*>& order = used.parse_order();
  return {end - std::count(order.begin(), order.end(), used.get_option_no_throw("arguments")), end};
}

void add_check_options(CLI::App& app, Invocation& invocation) {
  add_program_options(app, invocation.options);
  app.add_option("files", invocation.files, "The scripts")->type_name("FILE.q")->required();
}

void add_fmt_options(CLI::App& app, Invocation& invocation) {
  app.add_flag("--check", invocation.options.check, "Change nothing, and name the files that would change");
  app.add_option("paths", invocation.files, "Files, folders, or - for stdin")->type_name("PATH")->required();
}

void add_test_options(CLI::App& app, Invocation& invocation) {
  add_list(app, "--device", invocation.devices, "Run on this device; repeat it, or use commas, for several")
      ->delimiter(',')
      ->type_name("NAME");
  add_list(app, "-k", invocation.name_parts, "Run only the tests whose names hold this text")
      ->type_name("TEXT");
  add_session_options(app, invocation.options);
  add_compiler_options(app, invocation.options);
  app.add_option("paths", invocation.files, "Files, folders or FILE.q::test_name; by default this folder")
      ->type_name("PATH");
}

void add_lsp_options(CLI::App& app, Options& options) {
  add_program_options(app, options);
  app.add_flag("--stdio")->description("Talk over standard input and output, as it does anyway");
}

// The man page is made from the help, whose layout must thus not depend on the version of CLI11.
class HelpLayout : public CLI::Formatter {
  std::string make_option(const CLI::Option* option, bool is_positional) const override {
    const std::string name = "  " + make_option_name(option, is_positional) + make_option_opts(option);
    const std::string gap = name.size() < column_width_ ? std::string(column_width_ - name.size(), ' ')
                                                        : "\n" + std::string(column_width_, ' ');
    return name + gap + make_option_desc(option) + "\n";
  }
};

CLI::App& add_command(CLI::App& app, const std::string& name, const std::string& help, Invocation& invocation,
                      int (*command)(const Invocation&)) {
  return *app.add_subcommand(name, help)->callback([&invocation, command] { invocation.command = command; });
}

// The first release ran a file called `fmt` or `test`. So it runs, unless a later word speaks for the
// command. `lsp` is always the command, since an editor starts it in folders that nobody has vetted.
bool means_script(const std::string& name, const std::vector<std::string>& words) {
  std::error_code is_missing;
  const auto suits_command = [&](const std::string& word) {
    return word == "-" || word == "--check" || word == "--help" || word.ends_with(".q") ||
           word.find(".q::") != std::string::npos || std::filesystem::is_directory(word, is_missing);
  };
  const auto found = std::ranges::find(words, name);
  return found != words.end() && std::filesystem::is_regular_file(name, is_missing) &&
         std::none_of(found, words.end(), suits_command);
}

void check_combination(const CLI::App& app, const Invocation& invocation) {
  using Wrong = CLI::ValidationError;
  for (const std::string& name : invocation.chosen_devices()) {
    if (!is_device_name(name))
      throw Wrong("the device \"" + name + "\" is not auto, cpu, opencl[:N], cuda[:N] or reference");
  }
  if (app.got_subcommand("run") && !invocation.code && invocation.file.empty())
    throw Wrong("give a file to run, or -e CODE");
  if (invocation.code && !invocation.file.empty()) throw Wrong("give -e or a file, not both");
  if (invocation.trace.empty()) return;
  // With the trace's name forgotten, it would replace the script.
  if (!invocation.trace.ends_with(".json"))
    throw Wrong("--trace takes the name of a .json file, not \"" + invocation.trace + "\"");
  if (invocation.opens_prompt()) throw Wrong("--trace is for a script or -e; at the prompt use --profile");
}

// Only a warning, since passes come and go between versions.
void warn_of_passes_that_stay(const Tuning& tuning) {
  std::vector<std::string> optional;
  for (const PassInfo& pass : all_passes()) {
    if (pass.need == PassInfo::Need::Optional) optional.emplace_back(pass.name);
  }
  for (const std::string& name : tuning.disabled_passes) {
    if (std::ranges::count(optional, name) > 0) continue;
    const std::string guess = did_you_mean(name, optional);
    std::cerr << "qc: warning: --disable-pass ignores `" << name << "`, "
              << (find_pass(name) ? "which cannot be left out" : "which is not a pass")
              << (guess.empty() ? "" : "; " + guess) << "\n";
  }
}

}  // namespace

Invocation parse_command_line(int argc, char** argv) {
  Invocation invocation{.command = run_command};
  if (const char* device = std::getenv("QC_DEVICE"); device && *device) invocation.options.device = device;

  CLI::App app("Runs and compiles programs in the Quasar kernel language.", "qc");
  app.formatter(std::make_shared<HelpLayout>());
  app.option_defaults()->group("Options");
  app.get_help_ptr()->group("Options");
  app.set_version_flag("--version", "qc " QC_VERSION);
  app.require_subcommand(0, 1);
  app.failure_message([](const CLI::App*, const CLI::Error& error) {
    return std::string("qc: error: ") + error.what() + "\nqc --help lists the options.\n";
  });
  add_run_options(app, invocation);
  add_run_options(add_command(app, "run", "Run a script; the word may be left out", invocation, run_command),
                  invocation);
  add_compile_options(add_command(app, "compile", "Write a file's kernels as code, without running it",
                                  invocation, compile_command),
                      invocation);
  add_check_options(
      add_command(app, "check", "Find a script's mistakes without running it", invocation, check_command),
      invocation);
  const std::vector<std::string> words(argv + 1, argv + argc);
  if (!means_script("fmt", words))
    add_fmt_options(add_command(app, "fmt", "Put scripts in the standard style", invocation, fmt_command),
                    invocation);
  if (!means_script("test", words))
    add_test_options(add_command(app, "test", "Run the functions named test_*", invocation, test_command),
                     invocation);
  add_lsp_options(add_command(app, "lsp", "Serve an editor, as a language server", invocation, lsp_command),
                  invocation.options);
  add_command(app, "devices", "List the devices", invocation, devices_command);
  add_command(app, "cache", "Show the cache of compiled kernels, or clear it", invocation, cache_command)
      .add_option("action", invocation.action)
      ->check(CLI::IsMember({"clear"}));

  try {
    app.parse(argc, argv);
    invocation.arguments = script_arguments(app, argv + argc);
    check_combination(app, invocation);
    warn_of_passes_that_stay(invocation.options.tuning);
  } catch (const CLI::ParseError& error) {
    return {.status = app.exit(error) == 0 ? 0 : status_usage};
  }
  return invocation;
}

}  // namespace qc::cli
