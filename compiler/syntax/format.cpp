#include "compiler/syntax/format.h"

#include <algorithm>

#include "compiler/syntax/format/pieces.h"
#include "compiler/syntax/parser.h"

namespace qc::syntax {
namespace {

// The parser works on a copy, which the errors outlive.
void require_valid(const SourceFile& file) {
  ast::Module module{std::make_unique<SourceFile>(file)};
  try {
    ErrorList errors;
    parse(module, errors);
    errors.throw_if_any();
  } catch (Error& error) {
    for (Diagnostic& diagnostic : error.diagnostics) {
      if (diagnostic.location) diagnostic.location.file = &file;
      for (Note& note : diagnostic.notes)
        if (note.location) note.location.file = &file;
    }
    throw;
  }
}

// The tree is built from the tokens, their roles and the ends of statements, so equal ones give the same.
bool is_same_program(Pieces before, const SourceFile& formatted) {
  try {
    require_valid(formatted);
  } catch (const Error&) {
    return false;
  }
  Pieces after = cut_into_pieces(formatted);
  for (Pieces* pieces : {&before, &after})
    std::erase_if(*pieces, [](const Piece& piece) { return piece.is(NEWLINE); });
  return std::ranges::equal(before, after, [](const Piece& a, const Piece& b) {
    return a.type == b.type && a.is_code == b.is_code && a.precedes_statement == b.precedes_statement &&
           spelling(a, 0) == spelling(b, 0);
  });
}

}  // namespace

std::string format_source(const SourceFile& file) {
  require_valid(file);
  SourceFile source = file;
  prepare_text(source);
  Pieces pieces = cut_into_pieces(source);
  choose_spaces(pieces);
  align_matrices(pieces);
  SourceFile formatted{file.path, write_lines(pieces)};
  if (!is_same_program(std::move(pieces), formatted))
    fail("{} is left as it is, since it would not be the same program once formatted", file.path);
  return std::move(formatted.text);
}

}  // namespace qc::syntax
