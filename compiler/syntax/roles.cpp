// Decides what a word or a bracket is from the tokens around it.
#include "compiler/syntax/layout.h"

namespace qc::syntax {
namespace {

// The token after this one and, if it opens a bracket, all that the bracket holds.
Token* skip(Token* token) { return token + (token->opens() ? token->partner : 0) + 1; }

Token* skip_newlines(Token* token) {
  while (token->is(NEWLINE)) ++token;
  return token;
}

bool ends_statement(const Token& token) {
  return token.is(NEWLINE, SEMICOLON, END_OF_FILE) || token.closes() || token.ends_block();
}

bool precedes_statement(const Token* token) {
  return !token ||
         token->is(NEWLINE, SEMICOLON, ARROW, BLOCK_OPEN, ELSE, TRY, REPEAT, PARALLEL_FOR, SERIAL_FOR);
}

Token* find_with(Token* match) {
  Token* token = match + 1;
  for (; !token->is(SEMICOLON, END_OF_FILE) && !token->closes(); token = skip(token)) {
    if (token->is(WITH) && token != match + 1 && !token[-1].is_binary_operator() && !token[-1].is(DOT))
      return token;
    if (token->is(NEWLINE) && !token[-1].is_binary_operator()) break;
    if (token->is(MATCH) && precedes_statement(token - 1)) break;
  }
  return nullptr;
}

// These make good names for variables, so they are keywords only at the start of their own statement.
bool is_used_as_name(Token& word, const Token* previous) {
  if (!word.is(MATCH, REPEAT, UNTIL, TRY, CATCH, IMPORT)) return false;
  const Token& next = (&word)[1];
  if (next.is(ASSIGN, UPDATE, COLON, DOT)) return true;
  if (word.is(UNTIL, CATCH) && previous && previous->ends_value()) return false;
  if (word.is(REPEAT, TRY, IMPORT) && next.is(OPEN_PAREN, OPEN_BRACKET) && word.touches(next)) return true;
  bool may_start_lambda_block =
      previous && previous->is(OPEN_PAREN) && (next.is_atom() || next.is(SEMICOLON, NEWLINE));
  if (!precedes_statement(previous) && !may_start_lambda_block) return true;
  return word.is(MATCH) && !next.is(NAME, STRING, INTEGER) && !find_with(&word);
}

// `-> (...)` holds statements rather than one expression.
bool holds_statements(Token* open) {
  const Token* previous = open;
  for (Token* token = open + 1; !token->closes(); token = skip(token)) {
    if (token->is(NEWLINE)) continue;
    if (token->is(SEMICOLON, ASSIGN, UPDATE) || token->is_keyword()) return true;
    if (previous == open && token->text == "print") return true;
    if (token[-1].is(NEWLINE) && previous->ends_value() && token->is_atom()) return true;
    previous = skip(token) - 1;
  }
  return false;
}

// The `->` that ends the pattern after a `|`.
Token* find_arm_arrow(Token* bar) {
  Token* token = bar + 1;
  while (!token->is(ARROW) && !ends_statement(*token)) token = skip(token);
  return token->is(ARROW) ? token : nullptr;
}

bool is_print_command(Token* print, const Token* previous) {
  Token* next = print + 1;
  if (print->text != "print" || !precedes_statement(previous) || next->is(ASSIGN, UPDATE, COLON))
    return false;
  if (!next->is(OPEN_PAREN)) return true;
  return !ends_statement(*skip(next)) && !(previous && previous->is(ARROW) && skip(next)->is(COMMA));
}

// After the colon of `type name :`.
bool is_class_head(const Token* word) {
  word += word->text == "mutable" || word->text == "dynamic";
  return word->text == "class" && word[1].is(NEWLINE, SEMICOLON, END_OF_FILE);
}

// The token before this one, line breaks aside.
const Token* before(const Token* token, const Tokens& tokens) {
  while (token != tokens.data() && (--token)->is(NEWLINE)) continue;
  return token;
}

// Whether the line that starts here can only be a statement, and no argument of `print`.
bool is_surely_statement(Token* token) {
  if (token->is_keyword() || token->is(PRINT, PARALLEL_FOR, SERIAL_FOR) || token->text == "print")
    return true;
  while (!ends_statement(*token) && !token->is(ASSIGN, UPDATE, ARROW)) token = skip(token);
  return token->is(ASSIGN, UPDATE);
}

// Follows the statements within one pair of brackets, or outside all.
struct Level {
  bool holds_statements;
  bool in_print = false;
  bool in_condition = false;
  bool in_lambda = false;

  bool is_idle(Token& token) const {
    Token* next = &token + 1;
    if (token.is(SEMICOLON)) return !holds_statements && in_lambda && skip_newlines(next)->is(CLOSE_PAREN);
    return token.is(COMMA) && holds_statements && next->is(NEWLINE, END_OF_FILE) &&
           (&token)[-1].ends_value() && (!in_print || is_surely_statement(skip_newlines(next)));
  }
};

}  // namespace

void mark_types_and_labels(Tokens& tokens, ErrorList& errors) {
  const Token* previous = nullptr;
  bool in_class = false;
  for (Token& token : tokens) {
    const Token* next = &token + 1;
    if (token.is(NAME) && precedes_statement(previous)) {
      if (token.text == "type" && next->is(NAME) && next[1].is(COLON))
        token.type = is_class_head(next + 2) ? CLASS : ALIAS;
      if (token.text == "endtype" && in_class && ends_statement(*next)) token.type = END;
    }
    if (token.is(NAME) && next->is(NAMING) && before(&token, tokens)->is(OPEN_PAREN, COMMA))
      token.type = LABEL;
    if (token.is(NAMING) && !(previous && previous->is(LABEL))) {
      errors.add(token.location, "`:=` names an argument in a call, as in `f(gain := 2)`", "assign with `=`");
      token.type = INVALID;
    }
    in_class = token.is(CLASS) || (in_class && !token.is(END));
    previous = &token;
  }
}

void accept_loose_forms(Tokens& tokens) {
  std::vector<Level> levels{{true}};
  std::vector<bool> is_dropped(tokens.size());
  const Token* previous = nullptr;  // That stays.
  for (Token& token : tokens) {
    if (token.closes()) levels.pop_back();
    Level& level = levels.back();
    const Token* next = &token + 1;
    const bool is_type_word = token.is(NAME) && (token.text == "int" || token.text == "scalar") &&
                              precedes_statement(previous) && next->is(NAME) && next[1].is(ASSIGN);
    if (is_type_word || (previous && level.is_idle(token))) {
      is_dropped[&token - tokens.data()] = true;
      continue;
    }
    const bool is_continued = previous && (previous->is_binary_operator() || previous->is(COMMA));
    if (token.is(NEWLINE) && is_continued) continue;
    if (level.holds_statements && token.is(NEWLINE, SEMICOLON)) level = {true};
    level.in_print |= token.is(PRINT);
    level.in_lambda |= token.is(ARROW);
    level.in_condition = token.is(IF, ELSEIF, WHILE, UNTIL) || (level.in_condition && !token.is(ARROW));
    if (level.in_condition && token.text == "~=") token.type = COMPARISON;
    if (token.opens()) levels.push_back({token.is(BLOCK_OPEN), false, level.in_condition});
    previous = &token;
  }
  size_t kept = 0;
  for (size_t i = 0; i < tokens.size(); ++i) {
    if (!is_dropped[i]) tokens[kept++] = tokens[i];
  }
  tokens.resize(kept);
}

void demote_keywords(Tokens& tokens, ErrorList& errors) {
  const Token* previous = nullptr;
  const Token* with = nullptr;
  std::vector<bool> in_index{false};
  for (Token& token : tokens) {
    if (token.opens())
      in_index.push_back(token.is(OPEN_BRACKET) || (in_index.back() && !previous->is(ARROW)) ||
                         (previous && previous->ends_value()));
    if (token.closes()) in_index.pop_back();
    if (token.is(END) && token.text == "end" && in_index.back() && !previous->is(DOT)) {
      errors.add(
          token.location, "`end` is not an index",
          "a vector's last element is `v[numel(v)-1]`, and a matrix's last row is `x[size(x,0)-1, :]`");
      token.type = NAME;
    } else if (token.is_keyword()) {
      bool is_field_or_type = previous && (previous->is(DOT) || (previous->is(COLON) && token.is(FUNCTION)));
      if (is_field_or_type || is_used_as_name(token, previous) || (token.is(WITH) && &token != with)) {
        token.type = NAME;
      } else if ((&token)[1].is(ASSIGN, UPDATE)) {
        errors.add(token.location, fmt::format("`{}` is a keyword and cannot name a variable", token.text));
        token.type = NAME;
      }
    }
    if (token.is(MATCH)) with = find_with(&token);
    previous = &token;
  }
}

void mark_lambdas_and_prints(Tokens& tokens, ErrorList& errors) {
  const Token* arm_arrow = nullptr;
  const Token* previous = nullptr;
  for (Token& token : tokens) {
    Token* next = token.is(END_OF_FILE) ? &token : skip(&token);
    if (token.is(BAR) && !(arm_arrow = find_arm_arrow(&token))) {
      errors.add(token.location, "`|` starts an arm of a `match`, as in `| 1 -> print \"one\"`",
                 "for \"or\" write `||`, or `or(a, b)` on bits");
      token.type = INVALID;
    } else if (token.is(NAME, DISCARD, OPEN_PAREN) && next->is(ARROW) && next != arm_arrow) {
      token.type = token.is(OPEN_PAREN) ? LAMBDA_OPEN : LAMBDA_PARAMETER;
    } else if (token.is(ARROW) && &token != arm_arrow) {
      Token* body = skip_newlines(next);
      if (body->is(OPEN_PAREN) && !skip(body)->is(ARROW) && holds_statements(body)) body->type = BLOCK_OPEN;
    } else if (token.is(NAME) && is_print_command(&token, previous)) {
      token.type = PRINT;
    }
    previous = &token;
  }
}

}  // namespace qc::syntax
