#include "compiler/syntax/mistakes.h"

#include <algorithm>
#include <optional>
#include <span>

namespace qc::syntax {
namespace {

struct Habit {
  std::string_view text;
  const char* message;
  const char* fix;
};

constexpr Habit stray_habits[] = {
    {"#", "`#` does not start a comment", "comments start with `%`"},
    {"//", "`//` does not start a comment",
     "comments start with `%`; for a whole quotient write `idiv(a, b)`"},
    {"**", "there is no `**` operator", "a power is `a ^ b`"},
    {"~", "there is no `~` operator", "write `!` for \"not\", and `_` to discard a result"},
    {"&", "there is no `&` operator", "write `&&`, or `and(a, b)` on bits"},
    {"@", "there are no `@` function handles", "write `x -> x + 1`, or a function's name alone"},
    {"\\", "there is no `\\` operator",
     "solve a linear system with `lsolve(A, b)`; continue a line with `_`"},
    {"{", "braces make neither blocks nor cells",
     "close a block with `end`; a cell is `1, \"a\"' and its item c[0]"},
    {"}", "braces make neither blocks nor cells",
     "close a block with `end`; a cell is `1, \"a\"' and its item c[0]"},
    {"{!", "this attribute is never closed", "add `}`"},
    {"\u00a0", "this is a no-break space, as pasted from a web page", "replace it with an ordinary space"},
    {"\u2212", "this is a typographic minus sign", "write `-`"},
    {"\u2013", "this is a dash, not a minus sign", "write `-`"},
    {"\u00d7", "this is a typographic multiplication sign", "write `*`"},
    {"\u2018", "this is a typographic quote", "write `'`, or `\"` around a string"},
    {"\u2019", "this is a typographic quote", "write `'`, or `\"` around a string"},
    {"\u201c", "this is a typographic quote", "write `\"`"},
    {"\u201d", "this is a typographic quote", "write `\"`"},
};

// Two values side by side, of which the first is this name.
constexpr Habit command_habits[] = {
    {"reduction", "`reduction` rules are not part of qc", "define a function instead"},
    {"global", "there is no `global`",
     "a function sees its file's top-level variables, and shares their arrays"},
    {"clear", "there is no `clear`", "remove it: a script starts afresh; at the prompt write `:reset`"},
    {"close", "there is no `close`", "remove it: figures open no windows"},
    {"cd", "there is no `cd`",
     "a path counts from the folder in which qc was started; join another on with `fullfile(folder, name)`"},
    {"addpath", "there is no `addpath`", "name the folder with -I or in QC_PATH, and import the file"},
    {"format", "there is no `format`",
     "remove it, and choose the digits where you print, as in `printf(\"%.8f\\n\", x)`"},
    {"grid", "there is no `grid`", "remove it: curves always have a grid"},
    {"axis", "there is no `axis`", "remove it: pixels are square, and `xlim` and `ylim` set the ranges"},
    {"elif", "there is no `elif`", "write `elseif`"},
    {"elsif", "there is no `elsif`", "write `elseif`"},
    {"def", "there is no `def`", "write `function y = name(x) ... end`"},
    {"parfor", "there is no `parfor`", "write `for`: qc runs a loop in parallel where that is safe"},
    {"not", "`not` is a function on bits", "write `!` before a condition"},
};

// An unexpected token of this text.
constexpr Habit token_habits[] = {
    {"~=", "`~=` is not a comparison: it updates a variable by exclusive or", "write `!=`"},
    {"...", "`...` does not continue a line",
     "end the line with `_`, or break it after an operator or a comma"},
    {"and", "`and` is a function on bits, not an operator", "write `&&`"},
    {"or", "`or` is a function on bits, not an operator", "write `||`"},
    {"then", "there is no `then`", "start the block on a new line, or after `;`"},
    {"do", "there is no `do`", "start the block on a new line, or after `;`"},
    {"in", "there is no `in`", "write `for i = 0..n-1`"},
};

std::optional<Diagnostic> find_habit(std::span<const Habit> habits, const Token& token,
                                     bool by_prefix = false) {
  for (const Habit& habit : habits)
    if (by_prefix ? token.text.starts_with(habit.text) : token.text == habit.text)
      return Diagnostic{token.location, habit.message, habit.fix};
  return {};
}

// Where in its statement a token stands.
struct Surroundings {
  const Token& token;
  const Token& previous;
  const Token* first;              // Of the statement.
  const Token* bracket = nullptr;  // The innermost open one.

  Surroundings(const Tokens& tokens, size_t index)
      : token(tokens[index]), previous(index ? tokens[index - 1] : tokens.back()), first(&token) {
    for (int depth = 0; first != tokens.data() && (depth > 0 || !first[-1].is(SEPARATOR, BLOCK_OPEN));) {
      --first;
      depth += first->closes() - first->opens();
      if (depth < 0 && !bracket) bracket = first;
      depth = std::max(depth, 0);
    }
  }

  bool in_condition() const { return first->is(IF, ELSEIF, WHILE, UNTIL); }
  bool in_vector() const {
    return bracket && bracket->is(OPEN_BRACKET) && (bracket == first || !bracket[-1].ends_value());
  }
};

// For a call without brackets. The parser cannot tell whether qc has such a function, unless it is one of
// those that MATLAB's users give a bare word.
std::string call_fix(const Token& command, const Token& first) {
  constexpr std::string_view take_text[] = {"hold", "colormap", "help",   "load",   "mkdir",
                                            "dir",  "title",    "xlabel", "ylabel", "savefig"};
  std::string_view rest = first.text;
  for (const Token* next = &first; !next->is(SEPARATOR, END_OF_FILE); ++next) {
    if (!next->text.empty() && next->location.line == first.location.line)
      rest = {rest.begin(), next->text.end()};
  }
  if (std::ranges::count(take_text, command.text) == 0)
    return fmt::format("if `{0}` is a function, write `{0}({1})`", command.text, rest);
  return fmt::format("write `{0}({1}{2}{1})`", command.text, rest.starts_with('"') ? "" : "\"", rest);
}

std::optional<Diagnostic> explain_adjacent_values(const Surroundings& at) {
  const Token &left = at.previous, &right = at.token;
  if (auto habit = find_habit(command_habits, left)) return habit;
  if (left.is_number() && left.touches(right) && right.is(NAME))
    return Diagnostic{right.location,
                      fmt::format("`{}{}` is neither a number nor a name", left.text, right.text),
                      fmt::format("for a product write `{}*{}`", left.text, right.text)};
  if (at.in_vector())
    return Diagnostic{right.location, "the items of a vector need commas between them", "write `[1, 2, 3]`"};
  if (at.bracket && left.location.line != right.location.line)
    return Diagnostic{left.end(),
                      "a comma or a closing bracket is missing here",
                      {},
                      {{at.bracket->location, "this bracket is still open"}}};
  if (at.first == &left && left.is(NAME) && right.is(NAME) && (&right)[1].is(ASSIGN))
    return Diagnostic{left.location, "a variable needs no word before its name",
                      fmt::format("write `{0} = ...`, or with a type `{0} : int = ...`", right.text)};
  if (at.first == &left && left.is(NAME))
    return Diagnostic{right.location, "the arguments of a call go in round brackets", call_fix(left, right)};
  return Diagnostic{
      right.location, fmt::format("something is missing between `{}` and `{}`", left.text, right.text),
      at.bracket ? "add an operator or a comma" : "add an operator, or `;` between two statements"};
}

std::optional<Diagnostic> explain_colon(const Surroundings& at) {
  const Token& colon = at.token.is(COLON) ? at.token : at.previous;
  const Token &before = (&colon)[&colon == at.first ? 0 : -1], &after = (&colon)[1];
  if (before.ends_value() && (after.is_number() || after.is(NAME, SIGN, OPEN_PAREN))) {
    if (!at.bracket && after.location.line != colon.location.line)
      return Diagnostic{colon.location, "a block starts without `:`",
                        "remove it, and close the block with `end`"};
    return explain_colon_range(colon.location);
  }
  if (at.bracket && at.bracket->is(OPEN_PAREN) && !before.ends_value())
    return Diagnostic{at.bracket->location, "an array is indexed with square brackets",
                      "write `x[:, 0]`; indices count from 0"};
  if (at.bracket && at.bracket->is(OPEN_BRACKET)) return explain_colon_range(colon.location);
  return {};
}

Diagnostic explain_quote(const Token& quote, const Token& previous) {
  const Token& next = (&quote)[1];
  if (previous.is(NAME) && !previous.touches(quote)) return explain_single_quotes(quote);
  if (next.is(NAME) && quote.touches(next))
    return {quote.location, "a modifier belongs in a declaration, after a colon",
            fmt::format("write `x : '{} = y`", next.text)};
  return {quote.location, "`'` does not transpose",
          "write `transpose(x)`, or `conj(transpose(x))` if x is complex"};
}

std::optional<Diagnostic> explain_habit(const Surroundings& at) {
  const Token& token = at.token;
  if (token.is(QUOTE)) return explain_quote(token, at.previous);
  if (auto habit = find_habit(token_habits, token)) return habit;
  if (token.is(COLON) || at.previous.is(COLON)) return explain_colon(at);
  if (token.is(ASSIGN) && at.in_condition())
    return Diagnostic{token.location, "`=` assigns, and a condition compares", "write `==`"};
  if (token.is(ASSIGN) && at.bracket && at.bracket->is(OPEN_PAREN))
    return Diagnostic{token.location, "`=` cannot stand inside an expression",
                      "name an argument with `:=`; compare with `==`"};
  if (token.is(SEMICOLON) && at.in_vector())
    return Diagnostic{token.location, "`;` does not separate the rows of a matrix",
                      "write `[[1, 2], [3, 4]]`"};
  if (token.is(COMMA) && !at.bracket && at.previous.ends_value())
    return Diagnostic{token.location, "a comma does not separate statements",
                      "write `;`; take several results with `[a, b] = f(x)`; write a decimal as `0.5`"};
  if (token.is(COMPARISON) && at.previous.is(COMPARISON) && at.previous.touches(token))
    return Diagnostic{
        at.previous.location, fmt::format("there is no `{}{}` operator", at.previous.text, token.text),
        token.text == at.previous.text ? "shift bits with `shl(a, n)` and `shr(a, n)`" : "write `!=`"};
  if (token.is(OPEN_PAREN) && at.previous.is(FOR))
    return Diagnostic{token.location, "the head of a `for` loop has no brackets", "write `for i = 0..n-1`"};
  if (at.first->is(RETURN) && at.first == &at.previous)
    return Diagnostic{token.location, "`return` takes no value",
                      "assign the function's output, then `return`"};
  if (at.previous.ends_value() && (token.is_atom() || token.is(LAMBDA_OPEN, LAMBDA_PARAMETER)) &&
      !at.first->is(FUNCTION))
    return explain_adjacent_values(at);
  return {};
}

}  // namespace

Diagnostic explain_stray(const Token& token) {
  if (token.is(OPEN_STRING))
    return {token.location, "this string has no closing quote", "add `\"` before the end of the line"};
  auto byte = static_cast<unsigned char>(token.text[0]);
  if (auto habit = find_habit(stray_habits, token, byte >= 0x80)) return *habit;
  if (byte >= 0x80)
    return {token.location, "only comments and strings may hold characters outside ASCII",
            "a name is made of the letters a to z and A to Z, digits and `_`"};
  if (byte < ' ' || byte == 0x7f)
    return {token.location, fmt::format("unexpected control character 0x{:02X}", byte)};
  return {token.location, fmt::format("unexpected `{}`", token.text)};
}

Diagnostic explain_single_quotes(const Token& token) {
  std::string_view text = token.text.size() < 2 ? "text" : token.text.substr(1, token.text.size() - 2);
  return {token.location, "a string goes between double quotes", fmt::format("write \"{}\"", text)};
}

Diagnostic explain_colon_range(Location colon) {
  return {colon, "a range is written with `..`, not `:`",
          "write `first..last` or `first..step..last`; indices count from 0, so MATLAB's `1:n` is often "
          "`0..n-1`"};
}

Diagnostic explain_unexpected(const Tokens& tokens, size_t index, std::string_view expected) {
  Surroundings at(tokens, index);
  if (auto habit = explain_habit(at)) return *habit;
  if (at.token.is(SEPARATOR, PRINT_END, END_OF_FILE))
    return {at.previous.end(), fmt::format("expected {} after `{}`", expected, at.previous.text)};
  Diagnostic error{at.token.location, fmt::format("expected {}, but found `{}`", expected, at.token.text)};
  if (at.token.is_keyword())
    error.fix = fmt::format("`{}` is a keyword that starts a statement", at.token.text);
  if (at.first == &at.token && at.token.is_binary_operator())
    error.fix = "to continue the line above, end that line with the operator or with `_`";
  if (at.token.is(LAMBDA_OPEN, LAMBDA_PARAMETER))
    error.fix = "put brackets around a lambda that is part of an expression";
  if (at.first->is(FUNCTION) && expected == "a name" && at.token.is(NAME))
    error.message = "this is not how a function starts";
  if (at.first->is(FUNCTION))
    error.fix = "a function starts as `function y = name(x)` or `function [a, b] = name(x)`";
  if (at.bracket && at.bracket->location.line != at.token.location.line)
    error.notes.push_back({at.bracket->location, "this bracket is still open"});
  return error;
}

}  // namespace qc::syntax
