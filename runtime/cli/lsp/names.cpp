#include "runtime/cli/lsp/names.h"

#include <algorithm>

#include "compiler/sema/library_index.h"
#include "compiler/syntax/words.h"
#include "runtime/builtins/help.h"

namespace qc::lsp {
namespace {

using namespace syntax;
using Kind = Definition::Kind;

// How many names are followed in search of a class, since `a = b` and `b = a` would go on for ever.
constexpr int deepest_search = 16;

bool is_plain_name(const Definition& definition) {
  const bool is_hidden = definition.document->file().is_library && is_private_name(definition.name);
  return !definition.name.empty() && !definition.is(Kind::Import, Kind::Field, Kind::Member) && !is_hidden;
}

bool is_overload(const Definition* definition) { return definition->is(Kind::Function, Kind::Class); }

Definitions called(std::string_view name, Definitions all) {
  std::erase_if(all, [&](const Definition* definition) { return definition->name != name; });
  return all;
}

}  // namespace

std::optional<CallSite> call_around(const Token* token) {
  CallSite call{};
  // A bracket that is not closed lets the line end, but the list goes on.
  for (; !token->is(SEPARATOR) || (token->location && (is_unclosed(token[-1]) || token[-1].is(COMMA)));
       --token) {
    if (token->closes()) {
      token = partner(token);
    } else if (token->is(COMMA)) {
      ++call.argument;
    } else if (token->is(LABEL) && call.argument == 0) {
      call.label = token->text;
    } else if (token->text == "(" && token[-1].is(NAME)) {
      call.callee = token - 1;
      call.count = call.argument + 1;
      int commas = 0;
      for (const Token* item = token + 1; item < partner(token); item = partner(item) + 1)
        call.count = std::max(call.count, (commas += item->is(COMMA)) + 1);
      return call;
    } else if (token->opens() || is_unclosed(*token)) {
      call = {};
    }
  }
  return {};
}

bool is_method(const Definition& function) {
  const Definitions parameters = function.parts_of(Kind::Parameter);
  return function.is(Kind::Function) && !parameters.empty() && parameters[0]->name == "self";
}

Definitions Names::scopes_around(const Outline& outline, const char* place) const {
  Definitions scopes;
  for (const Definition* scope = &outline.scope_at(place); scope; scope = scope->scope)
    scopes.push_back(scope);
  for (const DocumentPtr& other : files_)
    if (&other->outline() != &outline) scopes.push_back(&other->outline().file());
  return scopes;
}

Definitions Names::scopes_around(const Token* token) const {
  const auto file_of = [](const DocumentPtr& document) { return &document->file(); };
  return scopes_around((*std::ranges::find(files_, token->location.file, file_of))->outline(),
                       token->text.data());
}

Definitions Names::in_sight(const Outline& outline, const char* place) const {
  Definitions all;
  for (const Definition* scope : scopes_around(outline, place))
    for (const Definition* part : scope->parts)
      if (is_plain_name(*part)) all.push_back(part);
  return all;
}

Definitions Names::look_up(const Token* name) const {
  Definitions found, too_late;
  for (const Definition* scope : scopes_around(name)) {
    Definitions own = called(name->text, scope->parts);
    if (const auto self = std::ranges::find(own, name, &Definition::token);
        self != own.end() && (*self)->is(Kind::Function, Kind::Field, Kind::Member))
      return {*self};
    std::erase_if(own, [](const Definition* part) { return !is_plain_name(*part); });
    if (own.empty()) continue;
    // In `x = x + 1` and `size = size(x)`, the second is not yet the variable.
    const bool is_read_early = own[0]->is(Kind::Variable) && own[0]->token != name &&
                               !scope->is(Kind::File) && name->text.data() < end_of(own[0]->whole);
    if (is_read_early && too_late.empty()) too_late = own;
    if (is_read_early || (!found.empty() && !is_overload(own[0]))) continue;
    found.insert(found.end(), own.begin(), own.end());
    // Only a file's functions share their name with those of other files.
    if (!scope->is(Kind::File) || !is_overload(own[0]) || name->text == "main") break;
  }
  return found.empty() && !find_library_doc(name->text) ? too_late : found;
}

Definitions Names::meanings(const Token* name) const { return meanings(name, 0); }

Definitions Names::meanings(const Token* name, int depth) const {
  if (name[-1].is(DOT)) return member_meanings(name, depth);
  if (!name->is(LABEL)) return look_up(name);
  const std::optional<CallSite> call = call_around(name);
  Definitions found;
  for (const Definition* callee : call ? meanings(call->callee, depth) : Definitions())
    for (const Definition* part : called(name->text, (callee->lambda ? callee->lambda : callee)->parts))
      if (part->is(Kind::Parameter, Kind::Field)) found.push_back(part);
  return found;
}

// Where the class is not known, any field or method of the name may be meant.
Definitions Names::member_meanings(const Token* name, int depth) const {
  Definitions found = called(name->text, members(name - 2, depth));
  if (!found.empty() || depth > 0) return found;
  for (const DocumentPtr& document : files_)
    for (const Definition& other : document->outline().definitions())
      if (other.name == name->text && (other.is(Kind::Field, Kind::Member) || is_method(other)))
        found.push_back(&other);
  return found;
}

const LibraryDoc* Names::library_meaning(const Token* name, const Definitions& meanings) {
  const auto leaves_it = [](const Definition* own) {
    return is_method(*own) || own->document->file().is_library;
  };
  const bool may_be = !name[-1].is(DOT) && !name->is(LABEL) && std::ranges::all_of(meanings, leaves_it);
  return may_be ? find_library_doc(name->text) : nullptr;
}

Definitions Names::members(const Token* owner, int depth) const {
  if (!owner->ends_value()) return {};
  const Definition* own = class_of(owner, depth + 1);
  Definitions found = own ? own->parts_of(Kind::Field) : Definitions();
  for (const Definition* scope : scopes_around(owner)) {
    for (const Definition* part : scope->parts) {
      if (part->is(Kind::Member) && owner->is(NAME) && part->token[-2].text == owner->text &&
          called(part->name, found).empty())
        found.push_back(part);
      if (!own || !is_method(*part)) continue;
      const Definition& self = *part->parts_of(Kind::Parameter)[0];
      if (self.type.empty() || self.type.substr(self.type.starts_with('^')) == own->name)
        found.push_back(part);
    }
  }
  return found;
}

const Definition* Names::class_of(const Token* last, int depth) const {
  if (depth > deepest_search) return nullptr;
  while (last->is(NAME) && last[-1].is(QUOTE)) last -= 2;
  if (last->closes()) {
    const Token* base = partner(last) - 1;
    const bool has_type = last->is(CLOSE_BRACKET) && named_type(base->text);
    // `vec[point]`, `(p)` and `copy(p)` go by what is inside, `p[i]` and `f(x)` by what is before.
    return class_of(has_type || base->text == "copy" || !base->ends_value() ? last - 1 : base, depth + 1);
  }
  if (!last->is(NAME)) return nullptr;
  const Definitions all = meanings(last, depth + 1);
  // The latest assignment above, or else the first of all. Trying each would take exponential time.
  const auto is_above = [&](const Definition* other) {
    return other->is(Kind::Variable) && other->last && other->last->text.data() < last->text.data() &&
           other->last->text != "nullptr";
  };
  const auto declared =
      std::ranges::find_if(all, [](const Definition* other) { return !other->type.empty(); });
  const auto latest = std::find_if(all.rbegin(), all.rend(), is_above);
  if (all.empty()) return nullptr;
  return class_of(declared != all.end() ? **declared : latest != all.rend() ? **latest : *all[0], depth);
}

const Definition* Names::class_of(const Definition& definition, int depth) const {
  if (definition.is(Kind::Class)) return &definition;
  if (definition.is(Kind::Function)) {
    const Definitions results = definition.parts_of(Kind::Result);
    if (results.empty()) return nullptr;
    const Definitions uses = called(results[0]->name, definition.parts);
    const auto telling = std::ranges::find_if(uses, &Definition::last);
    return telling == uses.end() ? nullptr : class_of(**telling, depth);
  }
  const Token* last = definition.last;
  while (!definition.type.empty() && last->text.data() >= end_of(definition.type)) --last;
  return last ? class_of(last, depth + 1) : nullptr;
}

}  // namespace qc::lsp
