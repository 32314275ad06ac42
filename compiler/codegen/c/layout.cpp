#include "compiler/codegen/c/layout.h"

#include <algorithm>
#include <array>
#include <limits>
#include <optional>

namespace qc::codegen {
namespace {

// The blank after an operator or a comma at which to break: that of the loosest operator among the least
// deeply bracketed, and of these the last that leaves no more than `room` characters.
size_t best_break(std::string_view text, size_t room) {
  constexpr std::array<std::string_view, 9> loosest_first{",", "?", ":", "||", "&&", "+", "-", "*", "/"};
  constexpr size_t shortest_line = 30;
  size_t best = std::string_view::npos;
  std::pair<int, int64_t> least{std::numeric_limits<int>::max(), 0};
  int depth = 0;
  for (size_t i = 0; i < text.size() && (i <= room || best == std::string_view::npos); ++i) {
    depth += (text[i] == '(' || text[i] == '[') - (text[i] == ')' || text[i] == ']');
    if (text[i] != ' ' || i < shortest_line) continue;
    const auto* found = std::ranges::find_if(
        loosest_first, [&](std::string_view symbol) { return text.substr(0, i).ends_with(symbol); });
    if (found == loosest_first.end()) continue;
    const std::pair<int, int64_t> cost{depth, (*found == "-" ? found - 1 : found) - loosest_first.begin()};
    if (cost > least) continue;
    least = cost;
    best = i;
  }
  return best;
}

// The statements one level further out, if they are one `if` with its `else`s.
std::optional<std::string> lone_branch(std::string_view statements, size_t indent) {
  std::string text;
  while (!statements.empty()) {
    const std::string_view line = statements.substr(0, statements.find('\n') + 1);
    statements.remove_prefix(line.size());
    const std::string_view code = line.substr(indent + 2);
    const bool belongs = text.empty()
                             ? code.starts_with("if (")
                             : code.starts_with(' ') || code.starts_with("} else") || statements.empty();
    if (!belongs) return std::nullopt;
    text += text.empty() ? code : line.substr(2);
  }
  return text;
}

}  // namespace

std::string laid_out(std::string_view statement, size_t indent) {
  constexpr size_t page = 110, least_room = 60, hang = 4;
  std::string text;
  for (size_t margin = indent;; margin = indent + hang) {
    const size_t room = std::max(page, margin + least_room) - margin;
    const size_t end = statement.size() > room ? best_break(statement, room) : std::string_view::npos;
    text.append(margin, ' ').append(statement.substr(0, end)) += '\n';
    if (end == std::string_view::npos) return text;
    statement.remove_prefix(end + 1);
  }
}

std::string end_of_branch(std::string_view otherwise, size_t indent) {
  const std::string brace = std::string(indent, ' ') + "}";
  if (otherwise.empty()) return brace + "\n";
  if (const std::optional<std::string> branch = lone_branch(otherwise, indent))
    return brace + " else " + *branch;
  return brace + " else {\n" + std::string(otherwise) + brace + "\n";
}

}  // namespace qc::codegen
