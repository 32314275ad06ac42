#include <algorithm>

#include "compiler/syntax/format/pieces.h"

namespace qc::syntax {
namespace {

constexpr int max_matrix_width = 80;

struct Item {
  Piece* first;
  int width;
};

// Reads `[1, -2]` and moves past it. Empty if something else stands here.
std::vector<Item> read_row(Piece*& piece) {
  std::vector<Item> row;
  while (piece->is(row.empty() ? OPEN_BRACKET : COMMA)) {
    Piece* first = ++piece;
    piece += first->is(SIGN);
    if (!piece->is_number()) return {};
    row.push_back({first, static_cast<int>(piece->text.size()) + first->is(SIGN)});
    ++piece;
  }
  if (!piece->is(CLOSE_BRACKET)) return {};
  ++piece;
  return row;
}

bool skip_line_breaks(Piece*& piece) {
  const Piece* start = piece;
  while (piece->is(NEWLINE, COMMENT, CONTINUATION)) ++piece;
  return piece != start;
}

void align_matrix(Piece* piece) {
  std::vector<std::vector<Item>> rows;
  for (; piece->is(rows.empty() ? OPEN_BRACKET : COMMA); skip_line_breaks(piece)) {
    if (!skip_line_breaks(++piece) && !rows.empty()) return;
    rows.push_back(read_row(piece));
    if (rows.back().empty() || rows.back().size() != rows.front().size()) return;
  }
  if (!piece->is(CLOSE_BRACKET)) return;
  std::vector<int> widths(rows.front().size());
  int total = 0;
  for (size_t column = 0; column < widths.size(); ++column) {
    for (const auto& row : rows) widths[column] = std::max(widths[column], row[column].width);
    total += widths[column] + 2;
  }
  if (total > max_matrix_width) return;
  for (const auto& row : rows)
    for (size_t column = 0; column < widths.size(); ++column)
      row[column].first->padding = widths[column] - row[column].width;
}

}  // namespace

void align_matrices(Pieces& pieces) {
  for (Piece& piece : pieces)
    if (piece.is(OPEN_BRACKET)) align_matrix(&piece);
}

}  // namespace qc::syntax
