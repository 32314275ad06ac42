#include "compiler/syntax/words.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>

#include "compiler/support/spelling.h"
#include "compiler/syntax/mistakes.h"
#include "compiler/syntax/token.h"

namespace qc::syntax {
namespace {

using Kind = ast::TypeSpec::Kind;

struct NamedType {
  std::string_view name;
  Kind kind;
  Type element = Type::F32;
  bool follows_scalar = false;
  int rank = 0;
};

constexpr NamedType named_types[] = {
    {"??", Kind::Any},
    {"int", Kind::Number, Type::I32},
    {"scalar", Kind::Number, Type::F32, true},
    {"cscalar", Kind::Number, Type::C32, true},
    {"int8", Kind::Number, Type::I8},
    {"int16", Kind::Number, Type::I16},
    {"int32", Kind::Number, Type::I32},
    {"int64", Kind::Number, Type::I64},
    {"uint8", Kind::Number, Type::U8},
    {"uint16", Kind::Number, Type::U16},
    {"uint32", Kind::Number, Type::U32},
    {"uint64", Kind::Number, Type::U64},
    {"single", Kind::Number, Type::F32},
    {"double", Kind::Number, Type::F64},
    {"vec", Kind::Array, Type::F32, true, 1},
    {"mat", Kind::Array, Type::F32, true, 2},
    {"cube", Kind::Array, Type::F32, true, 3},
    {"cube{4}", Kind::Array, Type::F32, true, 4},
    {"cvec", Kind::Array, Type::C32, true, 1},
    {"cmat", Kind::Array, Type::C32, true, 2},
    {"ccube", Kind::Array, Type::C32, true, 3},
    {"ivec", Kind::Array, Type::I32, false, 1},
    {"string", Kind::String},
    {"function", Kind::Function},
    {"cell", Kind::Cell},
    {"object", Kind::Object},
};

constexpr std::string_view storage_hints[] = {"hwtex_nearest", "hwtex_const", "hwconst", "nocopy"};
constexpr Boundary modes[] = {Boundary::Safe,    Boundary::Mirror,  Boundary::Symmetric, Boundary::Circular,
                              Boundary::Clamped, Boundary::Checked, Boundary::Unchecked};

Interpolation interpolation_named(std::string_view name) {
  return name == "linear" || name == "hwtex_linear" ? Interpolation::Linear
         : name == "cubic"                          ? Interpolation::Cubic
                                                    : Interpolation::None;
}

template <class T, class... Format>
bool read_number(std::string_view text, T& value, Format... format) {
  return std::from_chars(text.data(), text.data() + text.size(), value, format...).ec == std::errc();
}

Number integer_value(const Token& token, ErrorList& errors) {
  bool is_hex = token.text.find_first_of("xX") != std::string_view::npos;
  const int base = is_hex ? 16 : token.text.ends_with('b') ? 2 : 10;
  uint64_t value = 0;
  if (!read_number(token.text.substr(is_hex ? 2 : 0), value, base))
    errors.add(token.location, "this integer does not fit in 64 bits",
               "write it as a `scalar`, with a point");
  auto bits = static_cast<int64_t>(value);
  return bits < 0 ? Number::of_integer(bits, Type::U64) : Number::of_count(bits);
}

double real_value(std::string_view text) {
  double value = 0;
  if (read_number(text, value)) return value;
  bool underflows = text.find('-') != std::string_view::npos || text[text.find_first_not_of('0')] == '.';
  return underflows && text.find("e+") == std::string_view::npos ? 0
                                                                 : std::numeric_limits<double>::infinity();
}

}  // namespace

Number number_value(const Token& token, ErrorList& errors) {
  if (token.is(INTEGER)) return integer_value(token, errors);
  double value = real_value(token.text);
  return token.is(REAL) ? Number::of_real(value, Type::F64) : Number::of_complex({0, value}, Type::C64);
}

std::string string_value(const Token& token) {
  constexpr std::string_view escapes = "nt\"\\", meanings = "\n\t\"\\";
  std::string value;
  for (size_t i = 1; i + 1 < token.text.size(); ++i) {
    // A backslash before the closing quote shows a Windows path, which has no escapes.
    if (token.text[i] == '\\' && i + 2 == token.text.size()) return std::string(token.text.substr(1, i));
    size_t escape = token.text[i] == '\\' ? escapes.find(token.text[i + 1]) : std::string_view::npos;
    value += escape == std::string_view::npos ? token.text[i] : meanings[escape];
    i += escape != std::string_view::npos;
  }
  return value;
}

Fn operator_fn(std::string_view sign) {
  constexpr std::pair<std::string_view, Fn> operators[] = {
      {"+", Fn::Add}, {"-", Fn::Sub},   {"*", Fn::Mul},    {"/", Fn::Div},   {"^", Fn::Pow},
      {"==", Fn::Eq}, {"!=", Fn::Ne},   {"<", Fn::Lt},     {"<=", Fn::Le},   {">", Fn::Gt},
      {">=", Fn::Ge}, {"&&", Fn::And},  {"||", Fn::Or},    {"^^", Fn::Max},  {"__", Fn::Min},
      {"~=", Fn::Ne}, {"|", Fn::BitOr}, {"&", Fn::BitAnd}, {"~", Fn::BitXor}};
  sign.remove_prefix(sign.starts_with('.'));
  return std::ranges::find(operators, sign, &std::pair<std::string_view, Fn>::first)->second;
}

std::optional<ast::TypeSpec> named_type(std::string_view name) {
  // The number in `vec3` is a length, and in `cube{4}` a rank.
  size_t digits = std::min(name.find_first_of("{123456789"), name.size());
  std::string_view stem = name.substr(0, digits);
  bool has_rank = digits < name.size() && name[digits] == '{';
  bool has_length = digits < name.size() && stem.ends_with("vec");
  const NamedType* named =
      std::ranges::find(named_types, has_rank || has_length ? stem : name, &NamedType::name);
  if (named == std::end(named_types)) return {};
  ast::TypeSpec type{named->kind, named->element, named->follows_scalar, named->rank};
  type.text = name;
  if (has_length &&
      !(read_number(name.substr(digits), type.length) && std::to_string(type.length) == name.substr(digits)))
    return {};
  if (has_rank &&
      !(read_number(name.substr(digits + 1), type.rank) && type.rank >= 1 && type.rank <= max_rank))
    return {};
  return type;
}

std::vector<std::string> type_names() {
  std::vector<std::string> names{"vec2", "vec3", "vec4", "ivec2", "ivec3", "ivec4"};
  for (const NamedType& own : named_types) names.emplace_back(own.name);
  return names;
}

Diagnostic explain_unknown_type(const ast::TypeSpec& type, std::vector<std::string> known) {
  const std::string& name = type.named;
  std::ranges::move(type_names(), std::back_inserter(known));
  std::string fix = did_you_mean(name, known);
  if (fix.empty() && type.may_be_range) return explain_colon_range(type.named_at);
  if (name.ends_with('}')) fix = fmt::format("an array has 1 to {} dimensions", max_rank);
  if (std::ranges::count(modes, name, boundary_name))
    fix = fmt::format("a mode starts with a quote: `'{}`", name);
  if (fix.empty()) fix = "common types are `int`, `scalar`, `vec`, `mat` and `cube`";
  return {type.named_at, fmt::format("`{}` is not a type", name), fix};
}

void apply_element_type(ast::TypeSpec& type, const ast::TypeSpec& element) {
  type.element = element.element;
  type.follows_scalar = element.follows_scalar;
  type.named = element.named;
  type.named_at = element.named_at;
  const bool is_open = element.kind == Kind::Any && !element.named.empty() && !element.is_reference;
  if (element.kind == Kind::Number || is_open) return;
  if (ast::lies_in_columns(element)) {
    type.kind = Kind::Instances;
    type.of_class = element.of_class;
    return;
  }
  // Quasar spells a cell as a vector of what it holds.
  type = {.kind = element.kind == Kind::Any && element.named.empty() ? Kind::Any : Kind::Cell,
          .rank = type.rank,
          .mode = type.mode,
          .is_const = type.is_const,
          .text = type.text,
          .of_class = element.kind == Kind::Instance ? element.of_class : nullptr,
          .is_reference = element.is_reference,
          .named = element.named,
          .named_at = element.named_at};
}

void apply_modifier(ast::TypeSpec& type, const Token& modifier, ErrorList& errors) {
  const Boundary* mode = std::ranges::find(modes, modifier.text, boundary_name);
  if (mode != std::end(modes)) {
    if (type.mode != Boundary::Default && type.mode != *mode)
      errors.add(modifier.location,
                 fmt::format("`'{}` contradicts `'{}`", modifier.text, boundary_name(type.mode)),
                 "a variable has one boundary mode");
    type.mode = *mode;
  } else if (const Interpolation kind = interpolation_named(modifier.text); kind != Interpolation::None) {
    if (type.interpolation != Interpolation::None && type.interpolation != kind)
      errors.add(
          modifier.location,
          fmt::format("`'{}` contradicts `'{}`", modifier.text, interpolation_name(type.interpolation)),
          "a variable has one interpolation");
    type.interpolation = kind;
  } else if (modifier.text == "const") {
    type.is_const = true;
  } else if (!std::ranges::count(storage_hints, modifier.text)) {
    std::vector<std::string> names{"const", "linear", "cubic"};
    for (Boundary known : modes) names.emplace_back(boundary_name(known));
    names.insert(names.end(), std::begin(storage_hints), std::end(storage_hints));
    std::string nearest = nearest_name(modifier.text, names);
    errors.add(modifier.location, fmt::format("`'{}` is not a modifier", modifier.text),
               nearest.empty()
                   ? "the modes are 'safe, 'mirror, 'symmetric, 'circular, 'clamped, 'checked and 'unchecked"
                   : fmt::format("did you mean `'{}`?", nearest));
  }
}

std::string comment_above(const Token& token) {
  const std::string& text = token.location.file->text;
  std::string_view above(text.data(), token.text.data() - (token.location.column - 1));
  if (text.find_first_not_of(" \t", above.size()) != above.size() + token.location.column - 1) return {};
  std::string comment;
  while (!above.empty()) {
    above.remove_suffix(1);
    std::string_view line = above.substr(above.rfind('\n') + 1);
    above.remove_suffix(line.size());
    size_t percent = line.find_first_not_of(" \t");
    if (percent == std::string_view::npos || line[percent] != '%') break;
    line = line.substr(percent + 1);
    line.remove_suffix(line.ends_with('\r'));
    comment.append(line.rbegin(), line.rend()).push_back('\n');
  }
  if (!comment.empty()) comment.pop_back();
  return {comment.rbegin(), comment.rend()};
}

}  // namespace qc::syntax
