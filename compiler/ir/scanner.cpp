#include "compiler/ir/scanner.h"

#include <algorithm>
#include <charconv>

#include "compiler/ir/notation.h"
#include "compiler/support/error.h"

namespace qc::ir {
namespace {

using notation::is_digit;
using notation::is_name_character;

template <class Number, class... Base>
std::optional<Number> read_all(std::string_view text, Base... base) {
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number, base...);
  return error == std::errc{} && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

std::optional<int64_t> read_integer(std::string_view text) {
  if (text.starts_with('-')) return read_all<int64_t>(text);
  const int base = text.starts_with("0x") ? 16 : text.starts_with("0b") ? 2 : 10;
  return read_all<uint64_t>(text.substr(base == 10 ? 0 : 2), base);
}

// As Value holds them.
std::optional<int64_t> read_bits(std::string_view text, Type type) {
  if (type == Type::Bool && (text == "true" || text == "false")) return text == "true";
  if (is_integer(type)) return read_integer(text);
  if (text.starts_with("nan(") && text.ends_with(')')) return read_integer(text.substr(4, text.size() - 5));
  const std::optional<double> number =
      type == Type::F32 ? std::optional<double>(read_all<float>(text)) : read_all<double>(text);
  return number ? std::optional(real(*number, type).bits) : std::nullopt;
}

}  // namespace

Scanner::Scanner(std::string_view text, int first_line) : later_(text), line_(first_line - 1) { next_line(); }

void Scanner::fail(std::string_view message) const { qc::fail("line {}: {}", line_, message); }

void Scanner::fail_expecting(std::string_view what) const {
  const std::string end = later_.empty() ? "the end of the text" : "the end of the line";
  fail(fmt::format("expected {}, not {}", what, rest_.empty() ? end : fmt::format("`{}`", rest_)));
}

void Scanner::next_line() {
  if (!is_line_over()) fail_expecting("the end of the line");
  while (is_line_over() && !later_.empty()) {
    rest_ = later_.substr(0, later_.find('\n'));
    later_.remove_prefix(std::min(rest_.size() + 1, later_.size()));
    ++line_;
    take(0);
  }
}

void Scanner::skip_line() {
  rest_ = {};
  next_line();
}

std::string_view Scanner::take(size_t count) {
  const std::string_view taken = rest_.substr(0, count);
  taken_end_ = taken.data() + taken.size();
  rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r", count), rest_.size()));
  if (rest_.starts_with("//")) rest_.remove_prefix(rest_.size());
  return taken;
}

size_t Scanner::word_length() const {
  return std::ranges::find_if_not(rest_, is_name_character) - rest_.begin();
}

bool Scanner::accept(std::string_view token) {
  if (!rest_.starts_with(token) || (is_name_character(token.back()) && word_length() > token.size()))
    return false;
  take(token.size());
  return true;
}

void Scanner::expect(std::string_view token) {
  if (!accept(token)) fail_expecting(fmt::format("`{}`", token));
}

std::optional<int> Scanner::accept_one_of(std::span<const char* const> words) {
  for (int i = 0; i < std::ssize(words); ++i) {
    if (accept(words[i])) return i;
  }
  return std::nullopt;
}

std::string_view Scanner::word() {
  if (word_length() == 0) fail_expecting("a word");
  return take(word_length());
}

std::string Scanner::quoted() {
  const size_t end = rest_.find('"', 1);
  if (peek() != '"' || end == std::string_view::npos) fail_expecting("text in quotes");
  const std::string_view inner = take(end + 1).substr(1, end - 1);
  std::string text;
  for (size_t i = 0; i < inner.size(); ++i) {
    if (inner[i] != '\\') {
      text += inner[i];
      continue;
    }
    const std::optional<uint8_t> code = read_all<uint8_t>(inner.substr(i + 1, 2), 16);
    if (!code) fail("a backslash needs two hexadecimal digits");
    text += static_cast<char>(*code);
    i += 2;
  }
  return text;
}

std::string Scanner::name() { return peek() == '"' ? quoted() : std::string(word()); }

int64_t Scanner::integer() {
  const auto end = std::find_if_not(rest_.begin() + (peek() == '-'), rest_.end(), is_name_character);
  const std::optional<int64_t> number = read_integer({rest_.begin(), end});
  if (!number) fail_expecting("a whole number");
  take(end - rest_.begin());
  return *number;
}

Interval Scanner::range() {
  const std::string_view text = take(std::min(rest_.find_first_of(" \t\r,|"), rest_.size()));
  const size_t dots = std::min(text.find(".."), text.size());
  const std::string_view low = text.substr(0, dots);
  const std::string_view high = text.substr(std::min(dots + 2, text.size()));
  if (read_integer(low) && read_integer(high)) return {*read_integer(low), *read_integer(high)};
  if (!read_all<double>(low) || !read_all<double>(high)) fail(fmt::format("`{}` is not a range", text));
  return Interval::of_reals(*read_all<double>(low), *read_all<double>(high), accept("or nan"));
}

Value Scanner::type() {
  const std::string_view text = rest_.substr(0, word_length());
  const size_t cross = text.find('x');
  const auto found = std::ranges::find(notation::types, text.substr(0, cross));
  const std::optional<uint8_t> lanes =
      cross == std::string_view::npos ? 1 : read_all<uint8_t>(text.substr(cross + 1));
  if (found == notation::types.end() || lanes.value_or(0) == 0) fail_expecting("a type");
  take(text.size());
  return {static_cast<Type>(found - notation::types.begin()), *lanes};
}

bool Scanner::is_at_constant() const {
  const std::string_view first = rest_.substr(0, word_length());
  return is_digit(peek()) || peek() == '-' || first == "true" || first == "false" || first == "inf" ||
         first == "nan";
}

Value Scanner::constant() {
  if (!is_at_constant()) fail_expecting("a value");
  const std::string_view text = take(std::min(rest_.find_first_of(" \t\r,:]{"), rest_.size()));
  const bool is_truth = text == "true" || text == "false";
  Value value = accept(":") ? type()
                            : Value{is_truth             ? Type::Bool
                                    : read_integer(text) ? Type::I32
                                                         : Type::F32};
  const std::optional<int64_t> bits = read_bits(text, value.type);
  const bool must_fit = value.type == Type::I32 || value.type == Type::U32;
  if (!bits || (must_fit && !Interval{*bits, *bits}.within(Interval::of(value.type))))
    fail(fmt::format("`{}` is not a number of type {}", text, notation::types[static_cast<int>(value.type)]));
  value.id = Value::constant_id;
  value.bits = *bits;
  return value;
}

Scanner::Label Scanner::label(char sigil) {
  const char* start = rest_.data();
  expect({&sigil, 1});
  const bool is_named = !is_digit(peek());
  Label label{.name = is_named ? name() : ""};
  if (!is_named || accept(".")) integer();
  label.text = {start, taken_end_};
  return label;
}

}  // namespace qc::ir
