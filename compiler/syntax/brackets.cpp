// Pairs brackets, and bounds how deep expressions go.
#include <algorithm>

#include "compiler/syntax/layout.h"
#include "compiler/syntax/source_limits.h"

namespace qc::syntax {
namespace {

std::string_view closer_of(const Token& opener) {
  return opener.is(OPEN_PAREN) ? ")" : opener.is(OPEN_BRACKET) ? "]" : "'";
}

void reject_unclosed(Token& opener, ErrorList& errors) {
  errors.add(opener.location,
             fmt::format("this {} is never closed",
                         opener.is(CELL_OPEN) ? "cell" : "`" + std::string(opener.text) + "`"),
             fmt::format("add `{}`", closer_of(opener)));
  opener.type = INVALID;
}

void close_bracket(Token& closer, std::vector<Token*>& open, ErrorList& errors) {
  auto fits = [&](const Token* opener) {
    return closer.is(CELL_CLOSE) ? opener->is(CELL_OPEN) : closer_of(*opener) == closer.text;
  };
  if (open.empty()) {
    errors.add(closer.location, fmt::format("this `{}` closes nothing", closer.text));
    closer.type = INVALID;
    return;
  }
  if (std::ranges::any_of(open, fits)) {
    for (; !fits(open.back()); open.pop_back()) reject_unclosed(*open.back(), errors);
    open.back()->partner = static_cast<int>(&closer - open.back());
  } else {
    errors.add({closer.location,
                fmt::format("`{}` cannot close `{}`", closer.text, open.back()->text),
                fmt::format("write `{}`", closer_of(*open.back())),
                {{open.back()->location, "it is opened here"}}});
    closer.type = open.back()->type = INVALID;
  }
  open.pop_back();
}

}  // namespace

void pair_brackets(Tokens& tokens, ErrorList& errors) {
  std::vector<Token*> open;
  for (Token& token : tokens) {
    if (token.closes()) close_bracket(token, open, errors);
    if (token.opens()) open.push_back(&token);
    if (open.size() > max_nesting)
      fail(token.location, "brackets are nested too deeply: the limit is {} levels", max_nesting);
  }
  // After another error, such as half a string, the closing bracket has probably been typed.
  errors.ended_early |= !open.empty() && errors.empty();
  for (; !open.empty(); open.pop_back()) reject_unclosed(*open.back(), errors);
}

// An expression's tree is no deeper than its operators, calls and indices plus its deepest bracket. Of the
// products in a sum, only the longest counts.
void limit_expression_depth(const Tokens& tokens) {
  struct Level {
    int operators = 0;
    int factors = 0;
    int most_factors = 0;
    int deepest_bracket = 0;
    int deepest_item = 0;
    bool in_print = false;

    int depth() const { return std::max(deepest_item, operators + most_factors + deepest_bracket); }
  };
  std::vector<Level> levels(1);
  const Token* previous = &tokens.back();
  for (const Token& token : tokens) {
    if (token.closes()) {
      int inner = levels.back().depth() + 1;
      levels.pop_back();
      levels.back().deepest_bracket = std::max(levels.back().deepest_bracket, inner);
    }
    Level& level = levels.back();
    // A comma after a bare lambda may belong to its `print`, so the count goes on.
    if (token.is(SEPARATOR) || (token.is(COMMA) && !level.in_print)) level = {.deepest_item = level.depth()};
    if (token.is(PRINT) && previous->is(ARROW)) level.in_print = true;
    if (token.is(SIGN) && previous->ends_value()) level.factors = 0;
    if (token.is(PRODUCT))
      level.most_factors = std::max(level.most_factors, ++level.factors);
    else if (token.is_binary_operator() || token.is(NOT, DOT) || (token.opens() && previous->closes()))
      ++level.operators;
    if (level.depth() > max_expression_depth)
      throw Error(token.location,
                  fmt::format("this expression is nested too deeply: the limit is {} operators",
                              max_expression_depth),
                  "split it into several statements");
    if (token.opens()) levels.emplace_back();
    previous = &token;
  }
}

}  // namespace qc::syntax
