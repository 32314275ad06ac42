#include "runtime/interp/main_arguments.h"

#include <charconv>

#include "compiler/sema/arity.h"
#include "compiler/sema/overloads.h"
#include "compiler/support/error.h"
#include "runtime/interp/numbers.h"

namespace qc::interp {
namespace {

template <class T>
std::optional<T> parse(std::string_view word) {
  if (word.starts_with('+')) word.remove_prefix(1);
  T value{};
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), value);
  return error == std::errc() && end == word.data() + word.size() ? std::optional(value) : std::nullopt;
}

Number number_for(const ast::Parameter& parameter, const std::string& word, Type scalar) {
  const Type type = parameter.type.element_for(scalar);
  const std::optional<int64_t> whole = parse<int64_t>(word);
  const std::optional<double> real = parse<double>(word);
  if (real) {
    const Number given = whole ? Number::of_integer(*whole, Type::I64) : Number::of_real(*real, Type::F64);
    const Number converted = convert(given, type);
    if (!is_integer(type) || converted.as_double() == *real) return converted;
  }
  fail(parameter.location, "the argument \"{}\" does not suit `{} : {}`", word, parameter.name,
       parameter.type.text);
}

}  // namespace

const ast::Function* find_main(const ast::Module& module, size_t count) {
  const ast::Function* main = nullptr;
  for (const auto& statement : module.top_level.body) {
    if (statement->kind != ast::StmtKind::Define || statement->function->name != "main") continue;
    if (!main || Arity::of(*statement->function).allows(count)) main = statement->function.get();
  }
  return main;
}

std::vector<Value> main_arguments(const ast::Function& main, std::span<const std::string> words,
                                  Type scalar) {
  if (!Arity::of(main).allows(words.size())) {
    fail(main.location, "`{}` takes {}, but the command line gives {}", signature(main),
         Arity::of(main).text(), words.size());
  }
  std::vector<Value> values;
  for (size_t i = 0; i < words.size(); ++i) {
    const ast::Parameter& parameter = parameter_for(main, i);
    const bool is_number = parameter.type.kind == ast::TypeSpec::Kind::Number;
    values.push_back(is_number ? Value(number_for(parameter, words[i], scalar)) : Value::of_string(words[i]));
  }
  return values;
}

}  // namespace qc::interp
