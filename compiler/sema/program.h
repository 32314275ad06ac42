#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "compiler/syntax/ast.h"

namespace qc {

struct ArgumentType;

// The parsed and resolved files of one run. It owns them, so syntax trees and locations last as long as it
// does.
class Program {
 public:
  // `import_folders` are searched after the importing file's own and those of QC_PATH.
  explicit Program(std::vector<std::filesystem::path> import_folders = {}, bool is_quasar = false);
  ~Program();

  // These throw one Error with every syntax error found. A file and its imports are loaded once.
  const ast::Module& load_file(const std::filesystem::path& path);
  // With `previous`, the text continues that module: it keeps its variables' slots and declarations, and sees
  // its functions and imports unless it redefines them.
  const ast::Module& load_text(std::string name, std::string text, const ast::Module* previous = nullptr);
  // Continues `previous` with other names for some slots, or for new ones. An empty name hides its variable.
  const ast::Module& rename_variables(const ast::Module& previous, const std::map<int, std::string>& names);

  // Whether the forms in which MATLAB and Quasar differ have Quasar's meaning: if that was asked for, or if
  // what was loaded last imports one of Quasar's assemblies, however indirectly.
  bool is_quasar() const;
  // The library keeps the meanings that it was written for.
  bool is_quasar(const ast::Function& function) const {
    return is_quasar() && !function.location.file->is_library;
  }

  // Where the `reduction` rules stand that are in force in `module`.
  std::vector<Location> rule_locations(const ast::Module& module) const;

  // The slot of a top-level variable, or -1.
  int find_variable(const ast::Module& module, const std::string& name) const;

  // The overloads that `name` means in `module`: its own or imported functions, else those of the standard
  // library, whose file is parsed on first use. Empty if there are none; the name may then be a built-in.
  std::span<const ast::Function* const> find_function(const ast::Module& module, const std::string& name);
  // As the standard library sees it, private `_names` included.
  std::span<const ast::Function* const> find_library_function(const std::string& name);

  // What `o.name(...)` may mean in `module`, where `o` is of this class or, if that is null, of none.
  std::vector<const ast::Function*> find_methods(const ast::Module& module, const ast::Class* of_class,
                                                 const std::string& name) const;
  std::vector<std::string> method_names(const ast::Module& module, const ast::Class& of_class) const;

  // What runs when `function` is called with these, in the order of its parameters: itself, unless it is
  // generic.
  const ast::Function& instantiate(const ast::Function& function, std::span<const ArgumentType> arguments);

  // The functions that `module` defines or imports, and those with the library's public ones.
  std::vector<std::string> own_function_names(const ast::Module& module) const;
  std::vector<std::string> function_names(const ast::Module& module) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace qc
