// The user's functions are first written as the library's usages are, so that one reader finds the
// parameters.
#include <fmt/ranges.h>

#include <algorithm>

#include "runtime/cli/lsp/describe.h"
#include "runtime/cli/lsp/features.h"
#include "runtime/cli/lsp/names.h"

namespace qc::lsp {
namespace {

using Kind = Definition::Kind;

// In `plot([x, ]y[, style]...)` the brackets only say what may be left out, unlike those of `vec[T]`.
std::vector<std::string_view> parameters_in(std::string_view usage) {
  std::vector<std::string_view> all;
  const char* start = nullptr;
  int depth = 0;
  bool is_quoted = false;
  for (const char* sign = usage.data() + usage.find('(') + 1; sign < end_of(usage) && depth >= 0; ++sign) {
    is_quoted ^= *sign == '"' && sign[-1] != '\\';
    const bool is_optional = *sign == '[' && (!start || sign[1] == ',');
    if (!is_quoted && depth == 0 && (is_optional || *sign == ',' || *sign == ']' || *sign == ')')) {
      if (start) all.emplace_back(start, sign);
      start = nullptr;
      depth -= *sign == ')';
    } else if (start || *sign != ' ') {
      if (!start) start = sign;
      if (!is_quoted) depth += (*sign == '(' || *sign == '[') - (*sign == ')' || *sign == ']');
    }
  }
  return all;
}

Signature signature(std::string usage, std::string markdown, const CallSite& call) {
  Signature made{std::move(usage), std::move(markdown), {}, call.argument};
  for (const std::string_view parameter : parameters_in(made.label)) {
    const int index = static_cast<int>(made.parameters.size());
    const int start = utf16_length({made.label.data(), parameter.data()});
    made.parameters.emplace_back(start, start + utf16_length(parameter));
    const bool takes_rest = parameter.starts_with("...") || parameter.ends_with("...");
    if (takes_rest && !made.fits) made.active_parameter = std::min(call.argument, index);
    made.fits |= takes_rest;
    if (parameter.substr(0, parameter.find_first_of(" :=")) == call.label) made.active_parameter = index;
  }
  made.fits |= call.count <= std::ssize(made.parameters);
  return made;
}

std::string usage_of(std::string_view name, const Definition& function) {
  std::vector<std::string> parameters;
  for (const Definition* part : function.parts_of(function.is(Kind::Class) ? Kind::Field : Kind::Parameter))
    parameters.push_back(summary(*part));
  return fmt::format("{}({})", name, fmt::join(parameters, ", "));
}

}  // namespace

std::vector<Signature> signatures(const Cursor& cursor) {
  std::optional<CallSite> call = call_around(cursor.document->outline().token_before(cursor.at));
  if (!call) return {};
  const Names names(cursor.workspace, cursor.document);
  const Definitions meanings = names.meanings(call->callee);
  const LibraryDoc* doc = Names::library_meaning(call->callee, meanings);
  std::vector<Signature> all;
  for (const Definition* meaning : meanings) {
    if (meaning->token == call->callee) return {};
    const Definition& function = meaning->lambda ? *meaning->lambda : *meaning;
    if (!function.is(Kind::Function, Kind::Lambda, Kind::Class) ||
        (doc && meaning->document->file().is_library))
      continue;
    // `o.f(x)` is `f(o, x)`.
    CallSite own = *call;
    const bool has_self = call->callee[-1].is(syntax::DOT) && is_method(function);
    own.argument += has_self;
    own.count += has_self;
    all.push_back(signature(usage_of(meaning->name, function), comment(*meaning), own));
  }
  if (!doc) return all;
  for (std::string& usage : doc->usages_of(call->callee->text))
    all.push_back(signature(std::move(usage), description(*doc), *call));
  return all;
}

}  // namespace qc::lsp
