#include "runtime/cli/repl/line_editor.h"

#include <histedit.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <clocale>
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "runtime/core/console.h"
#include "runtime/core/shared_library.h"

namespace qc::cli {
namespace {

namespace fs = std::filesystem;

constexpr int history_entries = 2000;
constexpr size_t most_listed = 120;
constexpr int sequence_gap_ms = 25;  // The bytes that one key sends come closer together.
constexpr std::string_view mark_pastes = "\x1b[?2004h", stop_marking_pastes = "\x1b[?2004l";
constexpr std::wstring_view paste_end = L"\x1b[201~";

struct Libedit {
  SharedLibrary library = SharedLibrary::plugin("editline");
  decltype(el_init)* init = library.get<decltype(el_init)>("el_init");
  decltype(el_end)* end = library.get<decltype(el_end)>("el_end");
  decltype(el_set)* set = library.get<decltype(el_set)>("el_set");
  decltype(el_get)* get = library.get<decltype(el_get)>("el_get");
  decltype(el_parse)* run = library.get<decltype(el_parse)>("el_parse");
  decltype(tok_init)* new_tokenizer = library.get<decltype(tok_init)>("tok_init");
  decltype(tok_end)* free_tokenizer = library.get<decltype(tok_end)>("tok_end");
  decltype(tok_str)* tokenize = library.get<decltype(tok_str)>("tok_str");
  decltype(el_resize)* resize = library.get<decltype(el_resize)>("el_resize");
  decltype(el_gets)* read_line = library.get<decltype(el_gets)>("el_gets");
  decltype(el_wgetc)* read_key = library.get<decltype(el_wgetc)>("el_wgetc");
  decltype(el_wpush)* unread = library.get<decltype(el_wpush)>("el_wpush");
  decltype(el_line)* line = library.get<decltype(el_line)>("el_line");
  decltype(el_insertstr)* insert = library.get<decltype(el_insertstr)>("el_insertstr");
  decltype(el_winsertstr)* insert_wide = library.get<decltype(el_winsertstr)>("el_winsertstr");
  decltype(history_init)* new_history = library.get<decltype(history_init)>("history_init");
  decltype(history_end)* free_history = library.get<decltype(history_end)>("history_end");
  decltype(::history)* history = library.get<decltype(::history)>("history");
};

using HistoryPtr = std::unique_ptr<History, decltype(history_end)*>;

fs::path history_file() {
  const char* state = std::getenv("XDG_STATE_HOME");
  if (state && *state) return fs::path(state) / "qc/history";
  const char* home = std::getenv("HOME");
  return home && *home ? fs::path(home) / ".local/state/qc/history" : fs::path();
}

fs::path settings_file() {
  if (const char* named = std::getenv("EDITRC")) return named;
  const char* home = std::getenv("HOME");
  return home ? fs::path(home) / ".editrc" : fs::path();
}

std::string in_columns(const std::vector<std::string>& words) {
  winsize window{};
  ioctl(STDOUT_FILENO, TIOCGWINSZ, &window);
  size_t shown = std::min(words.size(), most_listed), width = 0;
  for (size_t i = 0; i < shown; ++i) width = std::max(width, words[i].size() + 2);
  size_t columns = std::max<size_t>(1, (window.ws_col > 0 ? window.ws_col : 80) / width);
  std::string text;
  for (size_t i = 0; i < shown; ++i)
    text +=
        (i + 1) % columns == 0 || i + 1 == shown ? words[i] + "\n" : fmt::format("{:{}}", words[i], width);
  return shown < words.size() ? fmt::format("{}and {} more\n", text, words.size() - shown) : text;
}

// Sorted words have in common what the first and the last have.
std::string common_start(const std::vector<std::string>& words) {
  const std::string& first = words.front();
  size_t size = std::ranges::mismatch(first, words.back()).in1 - first.begin();
  while (size > 0 && size < first.size() && (first[size] & 0xc0) == 0x80) --size;  // Not half a character.
  return first.substr(0, size);
}

bool key_is_waiting() {
  int waiting = 0;
  return ioctl(STDIN_FILENO, FIONREAD, &waiting) == 0 && waiting > 0;
}

void show(std::string_view text) {
  write_output(text);
  std::fflush(stdout);
}

}  // namespace

struct LineEditor::State {
  // libedit calls plain functions, and a process has one terminal.
  static inline State* active = nullptr;

  Completer completer;
  Libedit api;
  fs::path file = history_file();
  HistoryPtr history = load_history();
  std::unique_ptr<EditLine, decltype(el_end)*> editor{api.init("qc", stdin, stdout, stderr), api.end};
  std::string prompt;
  bool was_cancelled = false;

  explicit State(Completer completer) : completer(std::move(completer)) {}

  HistoryPtr load_history() const {
    HistoryPtr loaded(api.new_history(), api.free_history);
    HistEvent event;
    api.history(loaded.get(), &event, H_SETSIZE, history_entries);
    api.history(loaded.get(), &event, H_SETUNIQUE, 1);
    api.history(loaded.get(), &event, H_LOAD, file.c_str());
    return loaded;
  }

  template <unsigned char (State::*action)()>
  void define(const char* name) {
    api.set(
        editor.get(), EL_ADDFN, name, name, +[](EditLine*, int) { return (active->*action)(); });
  }

  void bind(const char* key, const char* action) { api.set(editor.get(), EL_BIND, key, action, nullptr); }

  bool is_vi() const {
    const char* name = nullptr;
    return api.get(editor.get(), EL_EDITOR, &name) == 0 && std::string_view(name) == "vi";
  }

  void bind_own_keys() {
    bind("^C", "qc-cancel");
    if (is_vi()) api.set(editor.get(), EL_BIND, "-a", "^C", "qc-cancel", nullptr);
    bind("^I", "qc-complete");
    bind("\\e[200~", "qc-paste");
    bind("^R", "em-inc-search-prev");
    bind("^W", "ed-delete-prev-word");
    bind("\\e[3~", "ed-delete-next-char");
    bind("\\e[1;5C", "em-next-word");
    bind("\\e[1;5D", "ed-prev-word");
  }

  // As el_source, but `bind -e` and `bind -v` forget all keys, so ours are bound again before the next line.
  void read_settings() {
    std::ifstream settings(settings_file());
    for (std::string line; std::getline(settings >> std::ws, line);) {
      const std::unique_ptr<Tokenizer, decltype(tok_end)*> tokenizer(api.new_tokenizer(nullptr),
                                                                     api.free_tokenizer);
      int count = 0;
      const char** words = nullptr;
      if (line.starts_with('#') || api.tokenize(tokenizer.get(), line.c_str(), &count, &words) != 0) continue;
      api.run(editor.get(), count, words);
      if (resets_keys({words, words + count})) bind_own_keys();
    }
  }

  bool resets_keys(const std::vector<std::string>& words) const {
    if (words.size() < 2 || !words[0].ends_with("bind") || (words[1] != "-e" && words[1] != "-v"))
      return false;
    // The line may be for another program, as `sftp:bind -v` is. Then libedit accepts any command in it.
    const std::string unknown = words[0] + "?";
    const char* probe[] = {unknown.c_str(), nullptr};
    return api.run(editor.get(), 1, probe) != 0;
  }

  // In vi, Escape ends inserting, but it also starts what arrows and pastes send. libedit gives a key one
  // meaning, so it is chosen here as each key arrives.
  static int read_vi_key(EditLine* editor, wchar_t* key) {
    const Libedit& api = active->api;
    api.set(editor, EL_GETCFN, EL_BUILTIN_GETCFN);
    const int count = api.read_key(editor, key);
    const int read_error = errno;
    wchar_t next = 0;
    pollfd input{STDIN_FILENO, POLLIN};
    if (count == 1 && *key == L'\x1b' && poll(&input, 1, sequence_gap_ms) == 1 &&
        api.read_key(editor, &next) == 1)
      api.unread(editor, std::wstring(1, next).c_str());
    active->bind("\\e", next == L'[' || next == L'O' ? "ed-sequence-lead-in" : "vi-command-mode");
    api.set(editor, EL_GETCFN, read_vi_key);
    errno = read_error;
    return count;
  }

  unsigned char complete() {
    const LineInfo* line = api.line(editor.get());
    std::string_view before(line->buffer, line->cursor);
    if (before.find_first_not_of(" \t") == std::string_view::npos) return insert("    ");
    // In a paste that the terminal did not mark, a tab before a comment or an operator is only space.
    if (wchar_t next = 0; key_is_waiting() && api.read_key(editor.get(), &next) == 1) {
      api.unread(editor.get(), std::wstring(1, next).c_str());
      if (std::wstring_view(L"%=<>+-*?:&|").find(next) != std::wstring_view::npos ||
          (next == L'\t' && key_is_waiting()))
        return insert(" ");
    }
    Completions found = completer(before);
    if (found.words.empty()) return insert(found.typed == 0 ? " " : "");
    std::string addition = common_start(found.words).substr(found.typed);
    if (!addition.empty() || found.words.size() == 1) return insert(addition);
    show("\n" + in_columns(found.words));
    return CC_REDISPLAY;
  }

  unsigned char insert(const std::string& text) {
    return api.insert(editor.get(), text.c_str()) == 0 ? CC_REFRESH : CC_REFRESH_BEEP;
  }

  // A pasted program becomes one entry, so it means what it means in a file.
  unsigned char paste() {
    std::wstring text;
    wchar_t key = 0, previous = 0;
    for (; !text.ends_with(paste_end) && api.read_key(editor.get(), &key) == 1; previous = key)
      if (key != L'\n' || previous != L'\r') text += key == L'\r' ? L'\n' : key;
    if (text.ends_with(paste_end)) text.resize(text.size() - paste_end.size());
    api.insert_wide(editor.get(), text.c_str());
    return CC_REFRESH;
  }

  unsigned char cancel() {
    was_cancelled = true;
    return CC_EOF;
  }
};

LineEditor::LineEditor(Completer completer) {
  // Source text is UTF-8, whatever the locale says.
  std::setlocale(LC_CTYPE, "C.UTF-8");
  state_ = std::make_unique<State>(std::move(completer));
  State& s = *(State::active = state_.get());
  EditLine* editor = s.editor.get();
  s.api.set(editor, EL_EDITOR, "emacs");
  s.api.set(editor, EL_SIGNAL, 1);
  s.api.set(editor, EL_HIST, s.api.history, s.history.get());
  s.api.set(
      editor, EL_PROMPT, +[](EditLine*) { return State::active->prompt.data(); });
  // While a line is edited Ctrl-C is a key, since a signal could go to any thread.
  s.api.set(editor, EL_SETTY, "-d", "-intr", nullptr);
  s.define<&State::cancel>("qc-cancel");
  s.define<&State::complete>("qc-complete");
  s.define<&State::paste>("qc-paste");
  s.bind_own_keys();
  s.read_settings();
  if (s.is_vi()) s.api.set(editor, EL_GETCFN, State::read_vi_key);
}

LineEditor::~LineEditor() = default;

LineEditor::Input LineEditor::read(std::string prompt) {
  State& s = *state_;
  s.prompt = std::move(prompt);
  s.was_cancelled = false;
  const char* terminal = std::getenv("TERM");
  int is_editing = 1;
  s.api.get(s.editor.get(), EL_EDITMODE, &is_editing);
  bool marks_pastes = is_editing && terminal && std::string_view(terminal) != "dumb";
  s.api.resize(s.editor.get());
  // Before the prompt shows, or the terminal itself would echo the first keys.
  s.api.set(s.editor.get(), EL_PREP_TERM, 1);
  if (marks_pastes) show(mark_pastes);
  int count = 0;
  const char* line = s.api.read_line(s.editor.get(), &count);
  bool was_interrupted = s.was_cancelled || (count < 0 && errno == EINTR);
  if (marks_pastes) show(stop_marking_pastes);
  if (line && !was_interrupted) return {Input::Kind::Text, line};
  show(was_interrupted ? "^C\n" : "\n");
  return {was_interrupted ? Input::Kind::Cancelled : Input::Kind::End};
}

void LineEditor::remember(std::string_view entry) {
  State& s = *state_;
  std::string text(entry.substr(0, entry.find_last_not_of(" \t\n") + 1));
  if (text.empty()) return;
  HistEvent event;
  s.api.history(s.history.get(), &event, H_ENTER, text.c_str());
  // Read again, so that what other prompts have saved meanwhile stays.
  HistoryPtr saved = s.load_history();
  s.api.history(saved.get(), &event, H_ENTER, text.c_str());
  std::error_code unwritable;
  fs::create_directories(s.file.parent_path(), unwritable);
  fs::path temporary = fmt::format("{}.{}", s.file.string(), getpid());
  if (!unwritable && s.api.history(saved.get(), &event, H_SAVE, temporary.c_str()) > 0)
    fs::rename(temporary, s.file, unwritable);
}

}  // namespace qc::cli
