// What the server can tell an editor. Nothing here knows of JSON.
#pragma once

#include <optional>

#include "runtime/cli/lsp/workspace.h"

namespace qc {
class Program;
}

namespace qc::lsp {

// diagnostics.cpp
struct Problem {
  struct Related {
    Place location;
    std::string message;
  };

  Range range;
  bool is_warning = false;
  std::string message;
  std::vector<Related> related;
};
// `program` is empty, and is left holding the syntax trees.
std::vector<Problem> problems(Program& program, const Workspace& workspace, const Document& document);

// The place that a request is about.
struct Cursor {
  const Workspace& workspace;
  DocumentPtr document;
  const char* at;
};

// hover.cpp
struct Hover {
  std::string markdown;
  Range range;
};
std::optional<Hover> hover(const Cursor& cursor);

// completion.cpp. The kinds have the protocol's numbers.
struct Completion {
  enum class Kind : uint8_t {
    Method = 2,
    Function = 3,
    Field = 5,
    Variable = 6,
    Class = 7,
    Keyword = 14,
    Mode = 20,
    Constant = 21
  };

  std::string label;
  Kind kind;
  std::string detail;
  std::string markdown;
};
// `is_unasked` if the editor only wonders whether the `.` or `'` that was typed calls for a list.
std::vector<Completion> completions(const Cursor& cursor, bool is_unasked);

// signatures.cpp
struct Signature {
  std::string label;
  std::string markdown;
  std::vector<std::pair<int, int>> parameters;  // Where each starts and ends in the label.
  int active_parameter = 0;
  bool fits = false;  // It takes as many arguments as the call has.
};
std::vector<Signature> signatures(const Cursor& cursor);

// navigation.cpp
std::vector<Place> definitions(const Cursor& cursor);

struct Symbol {
  enum class Kind : uint8_t { Class = 5, Method = 6, Field = 8, Function = 12, Variable = 13, Type = 26 };

  std::string name;
  std::string detail;
  Kind kind;
  Range range;
  Range name_range;
  std::vector<Symbol> children;
};
std::vector<Symbol> symbols(const Document& document);

// formatting.cpp
struct Edit {
  Range range;
  std::string text;
};
std::vector<Edit> formatting(const Document& document);

}  // namespace qc::lsp
