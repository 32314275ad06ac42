#include <algorithm>

#include "compiler/support/error.h"
#include "compiler/syntax/format.h"
#include "runtime/cli/lsp/features.h"
#include "runtime/cli/lsp/outline.h"

namespace qc::lsp {
namespace {

// Each with its line break.
std::vector<std::string_view> lines_of(std::string_view text) {
  std::vector<std::string_view> lines;
  for (; !text.empty(); text.remove_prefix(lines.back().size()))
    lines.push_back(text.substr(0, std::min(text.find('\n'), text.size()) + 1));
  return lines;
}

// The editor decides how its lines end.
std::string with_line_ends_of(std::string_view model, std::string_view text) {
  const bool has_returns = model.find("\r\n") != std::string_view::npos;
  std::string result;
  for (const char byte : text) {
    if (byte == '\n' && has_returns) result += '\r';
    result += byte;
  }
  return result;
}

}  // namespace

// The lines before the first change and after the last are left alone, and with them the editor's marks.
std::vector<Edit> formatting(const Document& document) {
  const std::string_view old = document.text();
  std::string formatted;
  try {
    formatted = with_line_ends_of(old, syntax::format_source(document.file()));
  } catch (const Error&) {
    return {};  // The check shows why.
  }
  if (formatted == old) return {};
  const std::vector<std::string_view> before = lines_of(old), after = lines_of(formatted);
  const auto [old_first, new_first] = std::ranges::mismatch(before, after);
  const auto [old_last, new_last] = std::mismatch(before.rbegin(), std::reverse_iterator(old_first),
                                                  after.rbegin(), std::reverse_iterator(new_first));
  const auto start = [](auto line, const auto& lines, std::string_view text) {
    return line == lines.end() ? end_of(text) : line->data();
  };
  return {{document.range({start(old_first, before, old), start(old_last.base(), before, old)}),
           {start(new_first, after, formatted), start(new_last.base(), after, formatted)}}};
}

}  // namespace qc::lsp
