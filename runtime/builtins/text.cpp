// Printing, strings and messages.
#include <filesystem>

#include "runtime/builtins/format.h"
#include "runtime/builtins/tables.h"
#include "runtime/builtins/truth.h"
#include "runtime/core/console.h"

namespace qc {
namespace {

std::string joined(std::span<const Value> values, std::string_view separator) {
  std::string text;
  for (const Value& value : values) {
    if (&value != values.data()) text += separator;
    text += display(value);
  }
  return text;
}

std::string formatted(const Call& call, int format) {
  return format_values(call.string(format), call.arguments.subspan(format + 1));
}

// A lone text is no format, so that a path or a percentage in it stays as it is.
std::string message(const Call& call, int first) {
  return call.count() == first + 1 ? display(call.arguments[first]) : formatted(call, first);
}

// A list in braces would copy the value.
Results text_result(std::string text) {
  Results results(1);
  results.front() = Value::of_string(std::move(text));
  return results;
}

Results print(const Call& call) {
  write_output(joined(call.arguments, " ") + "\n");
  return {};
}

Results print_formatted(const Call& call) {
  const std::string text = formatted(call, 0);
  write_output(text.ends_with('\n') ? text : text + "\n");
  return {};
}

Results number_to_string(const Call& call) {
  if (call.count() == 1) return text_result(display(call.arguments[0]));
  if (!call.arguments[1].string() && call.integer(1) < 0) call.reject(1, "a number of digits or a format");
  const std::string format =
      call.arguments[1].string() ? call.string(1) : fmt::format("%.{}g", call.integer(1));
  return {Value::of_string(format_values(format, call.arguments.first(1)))};
}

Results check_assertion(const Call& call) {
  const Number* number = call.arguments[0].number();
  if (number ? !number->is_true() : has_element(*call.array(0), false))
    fail("assertion failed{}", call.count() > 1 ? ": " + message(call, 1) : "");
  return {};
}

Results warn(const Call& call) {
  report({.location = call.location, .message = message(call, 0), .is_warning = true});
  return {};
}

// _warn(message, fix): once for the user's line that called the library.
Results warn_caller(const Call& call) {
  call.context.warn(call.string(0), call.string(1));
  return {};
}

Results file_parts(const Call& call) {
  const std::filesystem::path path = call.string(0);
  return {Value::of_string(path.parent_path()), Value::of_string(path.stem()),
          Value::of_string(path.extension())};
}

Results full_file(const Call& call) {
  std::filesystem::path path;
  for (int i = 0; i < call.count(); ++i) {
    const std::filesystem::path part = call.string(i);
    if (!part.empty()) path /= path.empty() ? part : part.relative_path();
  }
  return {Value::of_string(path)};
}

}  // namespace

Builtins text_builtins() {
  constexpr int any = Builtin::any_count;
  static constexpr Builtin table[] = {
      {"print", 0, any, print},
      {"disp", 0, any, print},
      {"printf", 1, any, print_formatted},
      {"sprintf", 1, any, [](const Call& call) { return text_result(formatted(call, 0)); }},
      {"strcat", 0, any, [](const Call& call) { return text_result(joined(call.arguments, "")); }},
      {"num2str", 1, 2, number_to_string},
      {"error", 1, any, [](const Call& call) -> Results { throw Error(message(call, 0)); }},
      {"assert", 1, any, check_assertion},
      {"warning", 1, any, warn},
      {"_warn", 2, 2, warn_caller},
      {"fileparts", 1, 1, file_parts},
      {"fullfile", 1, any, full_file},
  };
  return table;
}

}  // namespace qc
