#include "compiler/syntax/parser.h"

#include "compiler/syntax/layout.h"
#include "compiler/syntax/lexer.h"
#include "compiler/syntax/mistakes.h"
#include "compiler/syntax/source_limits.h"
#include "compiler/syntax/tree_builder.h"

namespace qc::syntax {
namespace {

std::string_view describe_expected(const antlr4::misc::IntervalSet& types) {
  constexpr std::pair<TokenType, std::string_view> descriptions[] = {
      {IF, "a statement"},
      {INTEGER, "a value"},
      {QUOTE, "a type"},
      {NAME, "a name"},
      {STRING, "a file name in double quotes"},
      {CLOSE_PAREN, "`)`"},
      {CLOSE_BRACKET, "`]`"},
      {CELL_CLOSE, "`'`"},
      {WITH, "`with`"},
      {ARROW, "`->`"},
      {BAR, "`|`"},
      {SEPARATOR, "the end of the statement"},
      {COLON, "`:`"},
      {ASSIGN, "`=`"},
      {LAMBDA_OPEN, "a lambda such as `(x) -> x + 1`"}};
  for (const auto& [type, description] : descriptions)
    if (types.contains(static_cast<size_t>(type))) return description;
  return "the end of the statement";
}

// Reports an error in our words, gives up the line that holds it, and goes on with the next.
class LineRecovery : public antlr4::DefaultErrorStrategy {
 public:
  LineRecovery(const Tokens& tokens, ErrorList& errors) : tokens_(tokens), errors_(errors) {}

  void reportError(antlr4::Parser*, const antlr4::RecognitionException&) override {}

  antlr4::Token* recoverInline(antlr4::Parser* parser) override {
    throw antlr4::InputMismatchException(parser);
  }

  void recover(antlr4::Parser* parser, std::exception_ptr error) override {
    if (!unwinding_) report(parser);
    unwinding_ = !ends_line(parser->getContext()->getRuleIndex());
    if (unwinding_) std::rethrow_exception(error);
    skip_line(parser, parser->getContext()->start->getTokenIndex());
  }

  // A line that starts with the wrong token must not end the block that it stands in.
  void sync(antlr4::Parser* parser) override {
    size_t rule = parser->getContext()->getRuleIndex();
    if (rule != Parser::RuleBlock && rule != Parser::RuleMatchBlock) return;
    while (!fits_in(rule, tokens_[position(parser)])) {
      report(parser);
      skip_line(parser, position(parser));
    }
  }

 private:
  static size_t position(antlr4::Parser* parser) { return parser->getCurrentToken()->getTokenIndex(); }

  static bool ends_line(size_t rule) {
    return rule == Parser::RuleLine || rule == Parser::RuleCondition || rule == Parser::RuleCounter ||
           rule == Parser::RuleSubject || rule == Parser::RulePattern || rule == Parser::RuleCaught ||
           rule == Parser::RuleSignature || rule == Parser::RuleFile;
  }

  static bool fits_in(size_t rule, const Token& token) {
    if (token.is(END_OF_FILE) || token.ends_block() || token.closes()) return true;
    if (rule == Parser::RuleMatchBlock) return false;
    return token.is_atom() || (token.opens() && !token.is(BLOCK_OPEN)) ||
           (token.is_keyword() && !token.is(WITH)) ||
           token.is(SEPARATOR, SIGN, NOT, PRINT, LAMBDA_PARAMETER, KERNEL, DEVICE, PARALLEL_FOR, SERIAL_FOR);
  }

  void report(antlr4::Parser* parser) {
    size_t index = position(parser);
    bool follows_from_earlier =
        tokens_[index].is(INVALID) || (tokens_[index].ends_block() && !errors_.empty());
    if (!follows_from_earlier)
      errors_.add(explain_unexpected(tokens_, index, describe_expected(parser->getExpectedTokens())));
  }

  // Past the separator of the line that began at `start`.
  void skip_line(antlr4::Parser* parser, size_t start) {
    size_t index = start;
    for (int depth = 0; !tokens_[index].is(END_OF_FILE);) {
      const Token& token = tokens_[index];
      depth += token.opens() - token.closes();
      if (depth < 0) break;
      if (++index > position(parser) && depth == 0 && token.is(SEPARATOR)) break;
    }
    parser->getInputStream()->seek(std::max(index, position(parser)));
  }

  const Tokens& tokens_;
  ErrorList& errors_;
  bool unwinding_ = false;
};

Tokens lay_out(Tokens tokens, ErrorList& errors) {
  tokens = shorten_rules(find_statements(std::move(tokens), errors));
  limit_expression_depth(tokens);
  return balance_blocks(tokens, errors);
}

bool in_block_comment(std::string_view text) {
  size_t start = text.rfind("%{");
  if (start == std::string_view::npos || text.find("%}", start) != std::string_view::npos) return false;
  return text.find_first_not_of(" \t\r", start + 2) == text.find('\n', start);
}

// The parser needs only the types; the tree builder finds the rest by each token's index.
antlr4::ListTokenSource to_antlr(const Tokens& tokens) {
  std::vector<std::unique_ptr<antlr4::Token>> list;
  list.reserve(tokens.size());
  for (const Token& token : tokens)
    list.push_back(std::make_unique<antlr4::CommonToken>(token.is(END_OF_FILE) ? antlr4::Token::EOF
                                                                               : size_t{token.type}));
  return antlr4::ListTokenSource(std::move(list));
}

}  // namespace

void prepare_text(SourceFile& file) {
  std::string& text = file.text;
  if (text.size() > max_source_bytes)
    fail("{} is too large: the limit for a source file is {} MiB ({} bytes)", file.path,
         max_source_bytes >> 20, max_source_bytes);
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF"))
    throw Error({}, fmt::format("{} is saved as UTF-16", file.path), "save it as UTF-8");
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  // With the line ends of classic Mac OS, a file that starts with a comment would be all comment.
  if (text.find('\n') == std::string::npos) std::ranges::replace(text, '\r', '\n');
}

Tokens find_statements(Tokens tokens, ErrorList& errors) {
  pair_brackets(tokens, errors);
  demote_keywords(tokens, errors);
  mark_lambdas_and_prints(tokens, errors);
  mark_types_and_labels(tokens, errors);
  accept_loose_forms(tokens);
  return separate_statements(tokens, errors);
}

void parse(ast::Module& module, ErrorList& errors) {
  prepare_text(*module.file);
  Tokens tokens = lay_out(scan(*module.file, errors), errors);
  antlr4::ListTokenSource source = to_antlr(tokens);
  antlr4::CommonTokenStream stream(&source);
  Parser parser(&stream);
  parser.removeErrorListeners();
  parser.setBuildParseTree(false);
  parser.setErrorHandler(std::make_shared<LineRecovery>(tokens, errors));
  parser.getInterpreter<antlr4::atn::ParserATNSimulator>()->setPredictionMode(
      antlr4::atn::PredictionMode::SLL);
  module.top_level.location = {module.file.get(), 1, 1};
  module.top_level.body = TreeBuilder(module, tokens, errors).file(parser.file());
}

Unfinished unfinished(std::string_view text) {
  SourceFile file{"", std::string(text)};
  ErrorList errors;
  try {
    Tokens tokens = scan(file, errors);
    // A final `_` swallows the line break.
    bool is_continued = text.ends_with('\n') && (tokens.size() == 1 || !tokens.end()[-2].is(NEWLINE));
    lay_out(std::move(tokens), errors);
    if (errors.ended_in_block) return Unfinished::Block;
    return errors.ended_early || is_continued || in_block_comment(text) ? Unfinished::Statement
                                                                        : Unfinished::Nothing;
  } catch (const Error&) {
    return Unfinished::Nothing;
  }
}

}  // namespace qc::syntax
