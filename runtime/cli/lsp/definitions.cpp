// One pass over the tokens, which takes what it recognises and steps over the rest, so no mistake stops it.
// If some block lacks its `end`, the indentation says which, so that the functions below it keep their
// places.
#include "runtime/cli/lsp/definitions.h"

#include <algorithm>

namespace qc::lsp {
namespace {

using namespace syntax;
using Kind = Definition::Kind;

std::string_view from_to(const Token* first, const Token* last) {
  return {first->text.data(), end_of(last->text)};
}

// The token that ends the item of a list, or the statement, which goes on from here.
const Token* end_of_item(const Token* token) {
  bool is_in_list = false;
  for (; !token->is(SEPARATOR) && !token->closes() && (is_in_list || !token->is(COMMA));
       token = partner(token) + 1)
    is_in_list |= is_unclosed(*token);
  return token;
}

bool starts_statement(const Token* token) {
  const Token& previous = token[-1];
  // A line that stops after an operator has been joined with the next.
  return previous.is(SEPARATOR, BLOCK_OPEN, ARROW, ELSE, TRY, REPEAT) ||
         (previous.is_binary_operator() && previous.location.line < token->location.line);
}

class Reader {
 public:
  explicit Reader(std::deque<Definition>& all) : all_(all), scope_(&all.front()) {}

  void run(const Tokens& tokens) {
    lacks_end_ = std::ranges::count_if(tokens, &Token::opens_block) >
                 std::ranges::count_if(tokens, [](const Token& token) { return token.is(END, UNTIL); });
    const Token* token = &tokens[1];
    for (; !token->is(END_OF_FILE); ++token) {
      while (scope_->is(Kind::Lambda) && token->text.data() >= end_of(scope_->whole)) scope_ = scope_->scope;
      if (token->location.line > line_.line) line_ = token->location;
      if (token->is(END, UNTIL, FUNCTION, CLASS)) close_by_indentation(token);
      if (token->is(END, UNTIL) && !blocks_.empty()) close_block(end_of(token->text));
      if (token->opens_block()) blocks_.push_back({line_.column});
      token = read(token);
    }
    while (!blocks_.empty()) close_block(token->text.data());
  }

 private:
  struct Block {
    int indent;
    Definition* definition = nullptr;
  };

  void close_by_indentation(const Token* word) {
    const int deepest = line_.column - word->opens_block();
    while (lacks_end_ && !blocks_.empty() && blocks_.back().indent > deepest)
      close_block(word[-1].text.data());
  }

  void close_block(const char* end) {
    if (Definition* closed = blocks_.back().definition) {
      closed->whole = {closed->whole.data(), std::max(end, end_of(closed->head))};
      scope_ = closed->scope;
    }
    blocks_.pop_back();
  }

  Definition& add(Kind kind, const Token* name, const Token* first, const Token* last) {
    const std::string_view head = from_to(first, last);
    all_.push_back({kind, scope_->document, scope_, name, name ? name->text : "", head, head});
    scope_->parts.push_back(&all_.back());
    return all_.back();
  }

  // Returns the last token that it has dealt with.
  const Token* read(const Token* token) {
    if (token->is(FUNCTION)) return read_function(token);
    if (token->is(LAMBDA_OPEN, LAMBDA_PARAMETER)) return read_lambda(token);
    if (token->is(CLASS)) {
      const Token* last = end_of_item(token) - 1;
      scope_ = blocks_.back().definition = &add(Kind::Class, token + 1, token, last);
      scope_->first = token;
      return last;
    }
    if (token->is(ALIAS)) {
      Definition& alias = declare(Kind::Alias, token + 1, end_of_item(token));
      alias.first = token;
      alias.head = alias.whole = {token->text.data(), end_of(alias.head)};
      return end_of_item(token);
    }
    if (token->is(IMPORT) && token[1].is(STRING)) add(Kind::Import, token + 1, token, token + 1);
    if (token->is(OPEN_BRACKET) && starts_statement(token) && partner(token)[1].is(ASSIGN))
      read_targets(token);
    if (token->is(NAME)) read_name(token);
    return token;
  }

  void read_name(const Token* name) {
    const bool is_first = starts_statement(name);
    const bool is_assigned = name[1].is(ASSIGN) && (is_first || name[-1].is(FOR, ASSIGN, DOT));
    if (scope_->is(Kind::Class) && is_first && !name[1].is(ASSIGN)) {
      declare(Kind::Field, name, end_of_item(name)).first = name;
    } else if (is_assigned || (is_first && name[1].is(COLON)) || name[-1].is(CATCH)) {
      Definition& variable =
          declare(name[-1].is(DOT) ? Kind::Member : Kind::Variable, name, end_of_item(name));
      variable.first = name;
      assigned_ = &variable;
    }
  }

  // `[a, b] = value`
  void read_targets(const Token* open) {
    for (const Token* item = open + 1; item < partner(open); item = end_of_item(item) + 1) {
      if (!item->is(NAME) || !item[1].is(COMMA, COLON, CLOSE_BRACKET)) continue;
      Definition& variable = declare(Kind::Variable, item, end_of_item(item));
      variable.head = variable.whole = from_to(open, end_of_item(open) - 1);
    }
  }

  // `name : type = value`, with or without the last two.
  Definition& declare(Kind kind, const Token* name, const Token* end) {
    Definition& declared = add(kind, name, name - name[-1].is(ELLIPSIS), end - 1);
    const Token* sign = std::find_if(name, end, [](const Token& token) { return token.is(ASSIGN); });
    if (name[1].is(COLON) && name + 2 < sign) declared.type = from_to(name + 2, sign - 1);
    if (name + 2 < end) declared.last = end - 1;
    return declared;
  }

  // Of parameters or results. A list that is not closed stops with its line.
  const Token* read_list(Kind kind, const Token* open) {
    const Token* stop = partner(open);
    if (is_unclosed(*open))
      while (!stop->is(SEPARATOR) && stop->location.line == open->location.line) ++stop;
    for (const Token* item = open + 1; item < stop; item = end_of_item(item) + 1) {
      item += item->is(ELLIPSIS);
      if (item->is(NAME, DISCARD) && item < stop) declare(kind, item, std::min(end_of_item(item), stop));
    }
    return stop + !is_unclosed(*open);
  }

  const Token* read_function(const Token* keyword) {
    Definition& function = add(Kind::Function, nullptr, keyword, keyword);
    function.first = keyword;
    scope_ = blocks_.back().definition = &function;
    const Token* token = keyword + 1;
    if (token->text == "[") {
      token = read_list(Kind::Result, token);
    } else if (token->is(NAME) && token[1].is(ASSIGN, COLON)) {
      while (!token->is(ASSIGN, SEPARATOR)) ++token;
      declare(Kind::Result, keyword + 1, token);
    }
    token += token->is(ASSIGN);
    token += token->is(KERNEL, DEVICE);
    if (token->is(NAME)) {
      function.name = token->text;
      function.token = token++;
      if (token->is(OPEN_BRACKET)) token = read_list(Kind::Alias, token);
    }
    if (token->text == "(") token = read_list(Kind::Parameter, token);
    function.head = from_to(keyword, token - 1);
    return token - 1;
  }

  const Token* read_lambda(const Token* open) {
    const Token* first = open - open[-1].is(KERNEL, DEVICE);
    scope_ = &add(Kind::Lambda, nullptr, first, partner(open));
    scope_->whole = {first->text.data(), end_of_item(open)->text.data()};
    if (first[-1].is(ASSIGN) && assigned_ && assigned_->last == end_of_item(open) - 1)
      assigned_->lambda = scope_;
    if (open->is(LAMBDA_OPEN))
      read_list(Kind::Parameter, open);
    else
      declare(Kind::Parameter, open, open + 1);
    return partner(open);
  }

  std::deque<Definition>& all_;
  Definition* scope_;
  Definition* assigned_ = nullptr;  // The latest.
  std::vector<Block> blocks_;
  Location line_;  // Of the first token of this line.
  bool lacks_end_ = false;
};

}  // namespace

void read_definitions(const Tokens& tokens, std::deque<Definition>& definitions) {
  Reader(definitions).run(tokens);
}

}  // namespace qc::lsp
