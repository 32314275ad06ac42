#include "compiler/sema/program.h"

#include <algorithm>
#include <deque>
#include <map>
#include <set>
#include <utility>

#include "compiler/sema/fields.h"
#include "compiler/sema/generics.h"
#include "compiler/sema/imports.h"
#include "compiler/sema/library_index.h"
#include "compiler/sema/makers.h"
#include "compiler/sema/resolver.h"
#include "compiler/sema/rules.h"
#include "compiler/syntax/parser.h"
#include "compiler/syntax/source_limits.h"

namespace qc {
namespace {

namespace fs = std::filesystem;

using Overloads = std::vector<const ast::Function*>;
using FunctionTable = std::unordered_map<std::string, Overloads>;

bool same_parameters(const ast::Function& a, const ast::Function& b) {
  if (a.constructs || b.constructs) return a.constructs && b.constructs;
  return std::ranges::equal(a.parameters, b.parameters, [](const ast::Parameter& x, const ast::Parameter& y) {
    auto key = [](const ast::Parameter& p) {
      return std::tuple(p.takes_rest, p.type.kind, p.type.element, p.type.follows_scalar, p.type.rank,
                        p.type.length, p.type.of_class, p.type.named.empty());
    };
    return key(x) == key(y);
  });
}

const ast::Function* find_twin(const Overloads& overloads, const ast::Function& function) {
  auto twin = std::ranges::find_if(
      overloads, [&](const ast::Function* other) { return same_parameters(*other, function); });
  return twin == overloads.end() ? nullptr : *twin;
}

FunctionTable own_functions(const ast::Module& module, syntax::ErrorList& errors) {
  FunctionTable table;
  for (const auto& stmt : module.top_level.body) {
    if (stmt->kind != ast::StmtKind::Define) continue;
    const ast::Function& function = *stmt->function;
    if (const ast::Function* twin = find_twin(table[function.name], function))
      errors.add({function.location,
                  fmt::format("`{}` is already defined with these parameters", function.name),
                  "functions may share a name if their parameter counts or types differ",
                  {{twin->location, "the first definition is here"}}});
    table[function.name].push_back(&function);
  }
  return table;
}

// A program's functions hide those of the library's modules, whose private ones it does not get.
void add_imported(FunctionTable& table, const FunctionTable& imported, bool into_library) {
  const auto is_library = [](const ast::Function* function) { return function->location.file->is_library; };
  for (const auto& [name, overloads] : imported) {
    for (const ast::Function* function : overloads) {
      if (name == "main" || (is_private_name(name) && is_library(function) && !into_library)) continue;
      Overloads& known = table[name];
      if (!is_library(function)) std::erase_if(known, is_library);
      if (known.empty() || (is_library(known[0]) == is_library(function) && !find_twin(known, *function)))
        known.push_back(function);
    }
  }
}

// At a prompt, a definition replaces those of its name, but for a class's own constructor and the methods of
// other classes.
Overloads with_survivors(Overloads defined, const Overloads& old) {
  const auto owner = [](const ast::Function* function) {
    const ast::Class* own = is_method(*function) ? function->parameters[0].type.of_class : nullptr;
    return function->constructs ? "class" : own ? "^" + own->name : "";
  };
  const Overloads fresh = defined;
  for (const ast::Function* function : old) {
    if (!owner(function).empty() && std::ranges::count(fresh, owner(function), owner) == 0)
      defined.push_back(function);
  }
  return defined;
}

}  // namespace

struct Program::State {
  std::vector<fs::path> import_folders;
  bool is_always_quasar = false;
  const ast::Module* last_loaded = nullptr;
  std::deque<ast::Module> modules;
  std::set<const ast::Module*> quasar_modules;
  std::unordered_map<const ast::Module*, sema::Rules> rules;
  sema::FileScopes scopes;
  // Pieces of text that continue one another share a table.
  std::unordered_map<const ast::Module*, std::shared_ptr<FunctionTable>> tables;
  std::unordered_map<const ast::Module*, sema::TypeTable> types;
  sema::Generics generics;
  std::deque<Overloads> redefined;  // Kept, because callers hold spans of them.
  std::map<fs::path, const ast::Module*> files;
  std::vector<std::pair<const ast::Module*, fs::file_time_type>> read_files;  // Each after its imports.
  std::unordered_map<const EmbeddedFile*, const ast::Module*> library_files;
  std::vector<std::pair<fs::path, std::string>> loading;  // The chain of imports: each file and its name.

  ast::Module& load(SourceFile file, const ast::Module* previous) {
    ast::Module& module = modules.emplace_back(ast::Module{std::make_unique<SourceFile>(std::move(file))});
    syntax::ErrorList errors;
    syntax::parse(module, errors);
    load_imports(module, errors);
    errors.throw_if_any();
    std::vector<const ast::Module*> givers;
    for (const auto& stmt : module.top_level.body)
      if (stmt->imported) givers.push_back(stmt->imported);
    if (previous) givers.push_back(previous);
    for (const ast::Module* giver : givers) inherit(module, *giver);
    sema::refuse_rewritten(module, rules[&module], types[&module], errors);
    name_types(module, givers, errors);
    sema::FileScope scope = sema::resolve(module, previous, scopes, errors);
    FunctionTable functions = own_functions(module, errors);
    errors.throw_if_any();
    for (const auto& stmt : module.top_level.body)
      if (stmt->imported) add_imported(functions, *tables.at(stmt->imported), module.file->is_library);
    scopes[&module] = std::move(scope);
    auto table = tables[&module] = previous ? tables.at(previous) : std::make_shared<FunctionTable>();
    for (auto& [name, overloads] : functions) {
      Overloads old = std::exchange((*table)[name], with_survivors(std::move(overloads), (*table)[name]));
      if (!old.empty()) redefined.push_back(std::move(old));
    }
    return module;
  }

  void inherit(const ast::Module& module, const ast::Module& giver) {
    types[&module].insert(types.at(&giver).begin(), types.at(&giver).end());
    if (quasar_modules.contains(&giver)) quasar_modules.insert(&module);
    sema::Rules& in_force = rules[&module];
    for (const auto& rule : rules.at(&giver))
      if (std::ranges::count(in_force, rule) == 0) in_force.push_back(rule);
  }

  void name_types(ast::Module& module, std::span<const ast::Module* const> givers,
                  syntax::ErrorList& errors) {
    sema::TypeTable& table = types[&module];
    sema::find_makers(module, table, [&](const std::string& name) {
      return std::ranges::any_of(givers, [&](const ast::Module* giver) {
        const sema::FileScope& scope = scopes.at(giver);
        const int slot = scope.index.find(giver->top_level, name);
        return slot >= 0 && scope.flow.at(slot).may_be_set;
      });
    });
    sema::name_types(module, table, errors);
    errors.throw_if_any();
  }

  void load_imports(ast::Module& module, syntax::ErrorList& errors) {
    for (const auto& stmt : module.top_level.body) {
      if (stmt->kind != ast::StmtKind::Import) continue;
      if (sema::is_quasar_assembly(stmt->value->text)) quasar_modules.insert(&module);
      try {
        if (auto path = sema::find_import(*stmt->value, import_folders))
          stmt->imported = &load_file(*path, stmt->value->location);
        else if (const EmbeddedFile* file = find_module(sema::imported_file_name(stmt->value->text)))
          stmt->imported = &load_library_file(*file);
      } catch (Error& error) {
        // One broken import is enough: going on could load a web of them again and again.
        for (Diagnostic& diagnostic : error.diagnostics) errors.add(std::move(diagnostic));
        if (loading.size() > 1) return;
      }
    }
  }

  const ast::Module& load_library_file(const EmbeddedFile& file) {
    const ast::Module*& module = library_files[&file];
    if (!module) module = &load({"stdlib/" + std::string(file.name), std::string(file.text), true}, nullptr);
    return *module;
  }

  const ast::Module& load_file(const fs::path& path, Location named_at) {
    const fs::path identity = sema::file_identity(path);
    if (auto loaded = files.find(identity); loaded != files.end()) return *loaded->second;
    refuse_cycle(identity, named_at);
    std::error_code no_such_file;
    fs::file_time_type saved_at = fs::last_write_time(path, no_such_file);
    std::string text = sema::read_source(path, named_at);
    loading.emplace_back(identity, path.filename().string());
    try {
      files[identity] = &load({path.string(), std::move(text)}, nullptr);
    } catch (...) {
      loading.pop_back();
      throw;
    }
    loading.pop_back();
    return *read_files.emplace_back(files[identity], saved_at).first;
  }

  // So that a prompt can import a file again after it, or one that it imports, has been edited.
  void forget_edited_files() {
    std::set<const ast::Module*> edited;
    for (const auto& [module, saved_at] : read_files) {
      std::error_code gone;
      auto imports_edited = [&](const auto& stmt) { return edited.contains(stmt->imported); };
      if (fs::last_write_time(module->file->path, gone) != saved_at ||
          std::ranges::any_of(module->top_level.body, imports_edited))
        edited.insert(module);
    }
    std::erase_if(files, [&](const auto& file) { return edited.contains(file.second); });
  }

  void refuse_cycle(const fs::path& identity, Location named_at) const {
    if (loading.size() > syntax::max_import_depth)
      fail(named_at, "imports are nested too deeply: the limit is {} files", syntax::max_import_depth);
    auto first = std::ranges::find_if(loading, [&](const auto& file) { return file.first == identity; });
    if (first == loading.end()) return;
    std::string chain;
    for (auto file = first; file != loading.end(); ++file) chain += file->second + " imports ";
    throw Error(named_at, "import cycle: " + chain + first->second,
                "move what they share into a file that imports neither");
  }

  std::span<const ast::Function* const> find(const ast::Module& module, const std::string& name) const {
    const FunctionTable& table = *tables.at(&module);
    auto found = table.find(name);
    return found == table.end() ? std::span<const ast::Function* const>() : found->second;
  }
};

Program::Program(std::vector<fs::path> import_folders, bool is_quasar)
    : state_(std::make_unique<State>(State{sema::folders_of_qc_path(), is_quasar})) {
  std::ranges::move(import_folders, std::back_inserter(state_->import_folders));
}

Program::~Program() = default;

const ast::Module& Program::load_file(const fs::path& path) {
  state_->forget_edited_files();
  state_->last_loaded = &state_->load_file(path, {});
  return *state_->last_loaded;
}

const ast::Module& Program::load_text(std::string name, std::string text, const ast::Module* previous) {
  state_->forget_edited_files();
  state_->last_loaded = &state_->load({std::move(name), std::move(text)}, previous);
  return *state_->last_loaded;
}

const ast::Module& Program::rename_variables(const ast::Module& previous,
                                             const std::map<int, std::string>& names) {
  ast::Module& module = state_->load({previous.file->path, ""}, &previous);
  sema::FileScope& scope = state_->scopes.at(&module);
  for (const auto& [slot, name] : names) {
    if (static_cast<size_t>(slot) >= scope.names.size()) scope.flow[slot].may_be_set = true;
    scope.names.resize(std::max<size_t>(scope.names.size(), slot + 1));
    scope.names[slot] = name;
    if (!name.empty()) scope.index.add(name, slot);
  }
  module.top_level.slot_names = scope.names;
  return module;
}

bool Program::is_quasar() const {
  return state_->is_always_quasar || state_->quasar_modules.contains(state_->last_loaded);
}

std::vector<Location> Program::rule_locations(const ast::Module& module) const {
  std::vector<Location> locations;
  for (const auto& rule : state_->rules.at(&module)) locations.push_back(rule->location);
  return locations;
}

int Program::find_variable(const ast::Module& module, const std::string& name) const {
  return state_->scopes.at(&module).index.find(module.top_level, name);
}

std::span<const ast::Function* const> Program::find_function(const ast::Module& module,
                                                             const std::string& name) {
  auto own = state_->find(module, name);
  return !own.empty() || (is_private_name(name) && !module.file->is_library) ? own
                                                                             : find_library_function(name);
}

std::span<const ast::Function* const> Program::find_library_function(const std::string& name) {
  auto entry = library_index().find(name);
  if (entry == library_index().end()) return {};
  return state_->find(state_->load_library_file(*entry->second), name);
}

std::vector<const ast::Function*> Program::find_methods(const ast::Module& module, const ast::Class* of_class,
                                                        const std::string& name) const {
  Overloads methods;
  for (const ast::Module* home : {&module, of_class && of_class->module ? of_class->module : &module}) {
    for (const ast::Function* function : state_->find(*home, name)) {
      if (is_method(*function) && std::ranges::count(methods, function) == 0) methods.push_back(function);
    }
  }
  return methods;
}

std::vector<std::string> Program::method_names(const ast::Module& module, const ast::Class& of_class) const {
  std::vector<std::string> names = own_function_names(module);
  std::erase_if(names, [&](const std::string& name) {
    return std::ranges::none_of(find_methods(module, &of_class, name), [&](const ast::Function* method) {
      return method->parameters[0].type.of_class == &of_class;
    });
  });
  return names;
}

const ast::Function& Program::instantiate(const ast::Function& function,
                                          std::span<const ArgumentType> arguments) {
  return function.generics.empty() ? function : state_->generics.instantiate(function, arguments);
}

std::vector<std::string> Program::own_function_names(const ast::Module& module) const {
  std::vector<std::string> names;
  for (const auto& [name, overloads] : *state_->tables.at(&module)) names.push_back(name);
  std::ranges::sort(names);
  return names;
}

std::vector<std::string> Program::function_names(const ast::Module& module) const {
  std::vector<std::string> names = own_function_names(module);
  std::ranges::move(library_function_names(), std::back_inserter(names));
  return names;
}

}  // namespace qc
