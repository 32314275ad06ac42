// What the names in a document mean, with those of its imports.
#pragma once

#include <optional>

#include "runtime/cli/lsp/outline.h"
#include "runtime/cli/lsp/workspace.h"

namespace qc {
struct LibraryDoc;
}

namespace qc::lsp {

using Definitions = std::vector<const Definition*>;

// The call that a place lies in.
struct CallSite {
  const Token* callee;
  int argument = 0;        // The index of the one at that place.
  int count = 0;           // Of those that are there so far.
  std::string_view label;  // Of that argument, as in `label := x`.
};
std::optional<CallSite> call_around(const Token* token);

// A function whose first parameter is `self`.
bool is_method(const Definition& function);

class Names {
 public:
  Names(const Workspace& workspace, DocumentPtr document)
      : files_(workspace.with_imports(std::move(document))) {}

  // The overloads of a function, or each assignment of a variable.
  Definitions meanings(const Token* name) const;
  // Null if the library has no such function, or these meanings hide it.
  static const LibraryDoc* library_meaning(const Token* name, const Definitions& meanings);
  // The nearest first, so the same name may come again.
  Definitions in_sight(const Outline& outline, const char* place) const;
  // The fields and methods of the value that ends with this token, as far as the text shows them.
  Definitions members(const Token* owner, int depth = 0) const;

 private:
  Definitions meanings(const Token* name, int depth) const;
  Definitions scopes_around(const Outline& outline, const char* place) const;
  Definitions scopes_around(const Token* token) const;
  Definitions look_up(const Token* name) const;
  Definitions member_meanings(const Token* name, int depth) const;
  // An array of instances counts as an instance.
  const Definition* class_of(const Token* last, int depth) const;
  const Definition* class_of(const Definition& definition, int depth) const;

  std::vector<DocumentPtr> files_;
};

}  // namespace qc::lsp
