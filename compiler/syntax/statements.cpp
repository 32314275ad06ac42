// Finds where statements end.
#include "compiler/syntax/layout.h"
#include "compiler/syntax/parser.h"

namespace qc::syntax {
namespace {

class Separator {
 public:
  explicit Separator(ErrorList& errors) : errors_(errors) {}

  Tokens run(const Tokens& tokens) {
    out_.reserve(tokens.size() + tokens.size() / 8);
    const Token* after_breaks = tokens.data();
    for (const Token& token : tokens) {
      while (after_breaks < &token || after_breaks->is(NEWLINE)) ++after_breaks;
      if (token.is(NEWLINE)) {
        if (line_break_ends_statement(*after_breaks)) end_statement(token);
      } else if (token.is(SEMICOLON) && holds_statements()) {
        end_statement(token);
      } else {
        add(token);
      }
    }
    return std::move(out_);
  }

 private:
  // Outside brackets and inside a lambda's block, line breaks and semicolons count.
  bool holds_statements() const { return open_.empty() || open_.back() == BLOCK_OPEN; }

  bool line_break_ends_statement(const Token& next) {
    if (out_.empty() || !holds_statements()) return false;
    const Token& last = out_.back();
    if (is_increment()) return true;
    if (last.is_binary_operator() || last.is(COMMA)) return next.is_keyword() || next.is(BAR);
    return open_.empty() || !(next.is_binary_operator() || next.is(COMMA));
  }

  bool is_increment() const {
    if (out_.size() < 3) return false;
    const Token &name = out_.end()[-3], &first = out_.end()[-2], &second = out_.back();
    return name.ends_value() && first.is(SIGN) && first.text == second.text && first.touches(second);
  }

  void add(const Token& token) {
    if (token.is(END_OF_FILE) && !out_.empty())
      errors_.ended_early |=
          out_.back().is_binary_operator() || out_.back().is(COMMA, PARALLEL_FOR, SERIAL_FOR);
    if (holds_statements() && (token.closes() || token.ends_block() || token.is(END_OF_FILE)))
      end_statement(inserted(SEPARATOR));
    if (token.closes()) {
      end_prints();
      open_.pop_back();
    }
    if (token.is(PRINT)) print_depths_.push_back(open_.size());
    if (token.opens()) open_.push_back(token.type);
    out_.push_back(token);
  }

  void end_statement(Token separator) {
    if (out_.empty() || out_.back().is(SEPARATOR)) return;
    if (out_.back().is(PARALLEL_FOR, SERIAL_FOR) && !separator.is(SEPARATOR)) return;
    if (is_increment())
      errors_.add(out_.end()[-2].location, fmt::format("there is no `{0}{0}` operator", out_.back().text),
                  fmt::format("write `{}= 1`", out_.back().text));
    if (separator.is(NEWLINE)) separator = inserted(SEPARATOR);
    end_prints();
    separator.type = SEPARATOR;
    out_.push_back(separator);
  }

  void end_prints() {
    for (; !print_depths_.empty() && print_depths_.back() == open_.size(); print_depths_.pop_back())
      out_.push_back(inserted(PRINT_END));
  }

  Token inserted(TokenType type) const { return {type, {}, out_.empty() ? Location{} : out_.back().end()}; }

  ErrorList& errors_;
  Tokens out_;
  std::vector<TokenType> open_;
  std::vector<size_t> print_depths_;
};

}  // namespace

Tokens separate_statements(const Tokens& tokens, ErrorList& errors) { return Separator(errors).run(tokens); }

Tokens shorten_rules(const Tokens& tokens) {
  Tokens out;
  out.reserve(tokens.size());
  for (const Token* token = tokens.data(); token != tokens.data() + tokens.size(); ++token) {
    if (token->text == "reduction" && token[1].is(LAMBDA_OPEN, LAMBDA_PARAMETER) &&
        (out.empty() || out.back().is(SEPARATOR))) {
      out.insert(out.end(), {{NAME, rule_variable, token->location}, {ASSIGN, "=", token->location}});
      bool in_pattern = false, in_replacement = false;
      for (int depth = 0; !(++token)->is(END_OF_FILE) && (depth > 0 || !token->is(SEPARATOR));) {
        depth += token->opens() - token->closes();
        in_pattern |= depth == 0 && token->is(ARROW);
        in_replacement |= depth == 0 && token->is(ASSIGN);
        if (!in_replacement && !(in_pattern && token->is(ELLIPSIS))) out.push_back(*token);
      }
    }
    out.push_back(*token);
  }
  return out;
}

}  // namespace qc::syntax
