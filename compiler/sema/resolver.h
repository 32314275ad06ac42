// Gives each name its slot and declaration, and each function its captures.
#pragma once

#include <string>
#include <unordered_map>

#include "compiler/sema/flow.h"
#include "compiler/syntax/ast.h"
#include "compiler/syntax/error_list.h"

namespace qc::sema {

// Finds a variable's slot. Pieces of text that continue one another share an index, so it may also hold the
// slots of later pieces and of those that were refused.
class SlotIndex {
 public:
  void add(const std::string& name, int slot) { slots_->emplace(name, slot); }
  // -1 if `function` has no such variable.
  int find(const ast::Function& function, const std::string& name) const;

 private:
  using Slots = std::unordered_multimap<std::string, int>;
  std::shared_ptr<Slots> slots_ = std::make_shared<Slots>();
};

// A file's variables after its last statement.
struct FileScope {
  SharedVector<std::string> names;
  SlotIndex index;
  Flow flow;
};

using FileScopes = std::unordered_map<const ast::Module*, FileScope>;

// `scopes` holds those of the modules that `module` imports, and of `previous`, which it continues.
FileScope resolve(ast::Module& module, const ast::Module* previous, const FileScopes& scopes,
                  syntax::ErrorList& errors);

}  // namespace qc::sema
