#include "runtime/builtins/builtin.h"

#include "runtime/builtins/elements.h"
#include "runtime/builtins/format.h"
#include "runtime/builtins/help.h"

namespace qc {
namespace {

std::optional<Number> single_number(const Value& value) {
  if (value.number()) return *value.number();
  if (value.array() && value.array()->count() == 1) return value.array()->get(0);
  return std::nullopt;
}

}  // namespace

void Call::reject(int i, std::string_view expected) const {
  // The user has called some function of stdlib/, and knows nothing of the private one behind it.
  if (name.starts_with('_')) fail("expected {}, not {}", expected, describe(arguments[i], scalar()));
  throw Error({},
              fmt::format("argument {} of `{}` must be {}, not {}", i + 1, name, expected,
                          describe(arguments[i], scalar())),
              usage_fix(name));
}

const std::string& Call::string(int i) const {
  if (!arguments[i].string()) reject(i, "a string");
  return *arguments[i].string();
}

double Call::real(int i) const {
  const std::optional<Number> number = single_number(arguments[i]);
  if (!number || is_complex(number->type)) reject(i, "a real number");
  return number->as_double();
}

int64_t Call::integer(int i) const {
  const std::optional<Number> number = single_number(arguments[i]);
  const std::optional<int64_t> whole = number ? whole_value(*number) : std::nullopt;
  if (!whole) reject(i, "a whole number");
  return *whole;
}

ArrayPtr Call::array(int i) const {
  if (const ArrayPtr* array = std::get_if<ArrayPtr>(&arguments[i])) return *array;
  const Number* number = arguments[i].number();
  if (!number) reject(i, "an array or a number");
  ArrayPtr single = std::make_shared<Array>(number->type, Shape{1});
  single->set(0, *number);
  return single;
}

}  // namespace qc
