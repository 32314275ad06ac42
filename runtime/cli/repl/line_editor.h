// Reads lines from a terminal through libedit, which is opened only here so that scripts start without it.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace qc::cli {

struct Completions {
  size_t typed = 0;                // The bytes before the cursor that all the words start with.
  std::vector<std::string> words;  // Sorted.
};

class LineEditor {
 public:
  // Gets the text before the cursor.
  using Completer = std::function<Completions(std::string_view)>;

  struct Input {
    enum class Kind : uint8_t { Text, Cancelled, End };
    Kind kind;
    std::string text;  // Ends with a line break. A paste may hold several lines.
  };

  explicit LineEditor(Completer completer);
  ~LineEditor();

  Input read(std::string prompt);
  // Adds to the history, and to the file that keeps it.
  void remember(std::string_view entry);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace qc::cli
