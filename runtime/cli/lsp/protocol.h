// The answers of features.h as the protocol spells them.
#pragma once

#include <algorithm>
#include <nlohmann/json.hpp>

#include "runtime/cli/lsp/features.h"

namespace qc::lsp {

using Json = nlohmann::json;

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Position, line, character)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Range, start, end)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Place, uri, range)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Problem::Related, location, message)

inline Json markup(const std::string& markdown) { return {{"kind", "markdown"}, {"value", markdown}}; }

inline void to_json(Json& json, const Problem& problem) {
  json = {{"range", problem.range},
          {"severity", problem.is_warning ? 2 : 1},
          {"source", "qc"},
          {"message", problem.message},
          {"relatedInformation", problem.related}};
}

inline void to_json(Json& json, const Symbol& symbol) {
  json = {{"name", symbol.name},
          {"detail", symbol.detail},
          {"kind", symbol.kind},
          {"range", symbol.range},
          {"selectionRange", symbol.name_range},
          {"children", symbol.children}};
}

inline void to_json(Json& json, const Edit& edit) { json = {{"range", edit.range}, {"newText", edit.text}}; }

inline void to_json(Json& json, const Completion& offer) {
  json = {{"label", offer.label}, {"kind", offer.kind}};
  if (!offer.detail.empty()) json["detail"] = offer.detail;
  if (!offer.markdown.empty()) json["documentation"] = markup(offer.markdown);
}

inline void to_json(Json& json, const Signature& signature) {
  json = {{"label", signature.label},
          {"parameters", Json::array()},
          {"activeParameter", signature.active_parameter}};
  for (const auto& extent : signature.parameters) json["parameters"].push_back({{"label", extent}});
  if (!signature.markdown.empty()) json["documentation"] = markup(signature.markdown);
}

inline Json hover_result(const std::optional<Hover>& hover) {
  return hover ? Json{{"contents", markup(hover->markdown)}, {"range", hover->range}} : Json();
}

inline Json signature_result(const std::vector<Signature>& all) {
  if (all.empty()) return {};
  const size_t active = (std::ranges::find_if(all, &Signature::fits) - all.begin()) % all.size();
  return {
      {"signatures", all}, {"activeSignature", active}, {"activeParameter", all[active].active_parameter}};
}

inline Json capabilities() {
  return Json::parse(R"({
    "textDocumentSync": {"openClose": true, "change": 1, "save": {"includeText": false}},
    "hoverProvider": true,
    "completionProvider": {"triggerCharacters": [".", "'"]},
    "signatureHelpProvider": {"triggerCharacters": ["(", ","]},
    "definitionProvider": true,
    "documentSymbolProvider": true,
    "documentFormattingProvider": true
  })");
}

}  // namespace qc::lsp
