#include "compiler/support/error.h"

#include <algorithm>
#include <bit>

namespace qc {
namespace {

constexpr size_t widest_excerpt = 120;  // Characters of a source line.
constexpr size_t notes_with_excerpts = 4;

constexpr std::string_view bold = "1", red = "1;31", green = "1;32", magenta = "1;35", cyan = "1;36";

// The bytes of the UTF-8 character that `text` starts with; 0 if it starts with none.
size_t character_size(std::string_view text) {
  auto lead = static_cast<unsigned char>(text[0]);
  size_t size = lead < 0x80 ? 1 : lead >= 0xc2 && lead <= 0xf4 ? std::countl_one(lead) : 0;
  if (size < 2) return size;
  auto continues = [](char byte) { return (byte & 0xc0) == 0x80; };
  return size <= text.size() && std::ranges::all_of(text.substr(1, size - 1), continues) ? size : 0;
}

// Those of a source line, with what a terminal cannot show replaced.
std::vector<std::string_view> characters(std::string_view text) {
  std::vector<std::string_view> all;
  while (!text.empty()) {
    size_t size = character_size(text);
    bool is_control = size == 1 && text[0] != '\t' && (text[0] < ' ' || text[0] == '\x7f');
    all.push_back(size == 0 || is_control ? "\uFFFD" : text.substr(0, size));
    text.remove_prefix(std::max<size_t>(size, 1));
  }
  return all;
}

// What moves the cursor as far as `character` does.
std::string_view blank_under(std::string_view character) {
  if (character == "\t") return character;
  bool is_wide = fmt::format("{:2}", character).size() == character.size();
  return is_wide ? "  " : " ";
}

// Of the character at `location`, from 0.
size_t character_index(Location location) {
  return characters(location.file->line(location.line).substr(0, std::max(location.column, 1) - 1)).size();
}

class Painter {
 public:
  explicit Painter(bool colour) : colour_(colour) {}

  std::string paint(std::string_view style, std::string_view text) const {
    return colour_ ? fmt::format("\x1b[{}m{}\x1b[0m", style, text) : std::string(text);
  }

  std::string place(Location location) const {
    return paint(bold, location
                           ? fmt::format("{}:{}:", location.file_and_line(), character_index(location) + 1)
                           : "qc:");
  }

  // The source line, or the part of a long one around the place, and a caret.
  std::string excerpt(Location location) const {
    if (!location) return {};
    std::vector<std::string_view> line = characters(location.file->line(location.line));
    size_t caret = character_index(location);
    size_t end = std::min(line.size(), std::max(widest_excerpt, caret + widest_excerpt / 2));
    size_t begin = end - std::min(end, widest_excerpt);
    std::string text = begin > 0 ? "..." : "";
    std::string indent(text.size(), ' ');
    for (size_t i = begin; i < end; ++i) {
      text += line[i];
      if (i < caret) indent += blank_under(line[i]);
    }
    return fmt::format("  {}{}\n  {}{}\n", text, end < line.size() ? "..." : "", indent, paint(green, "^"));
  }

 private:
  bool colour_;
};

}  // namespace

std::string render(const Diagnostic& diagnostic, bool colour) {
  Painter painter(colour);
  std::string text =
      fmt::format("{} {} {}\n", painter.place(diagnostic.location),
                  diagnostic.is_warning ? painter.paint(magenta, "warning:") : painter.paint(red, "error:"),
                  painter.paint(bold, diagnostic.message));
  text += painter.excerpt(diagnostic.location);
  if (!diagnostic.fix.empty()) text += fmt::format("  {} {}\n", painter.paint(green, "fix:"), diagnostic.fix);
  for (size_t i = 0; i < diagnostic.notes.size(); ++i) {
    const Note& note = diagnostic.notes[i];
    text += fmt::format("{} {} {}\n", note.location ? painter.place(note.location) : " ",
                        painter.paint(cyan, "note:"), note.text);
    if (i < notes_with_excerpts) text += painter.excerpt(note.location);
  }
  return text;
}

}  // namespace qc
