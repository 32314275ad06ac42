#include "runtime/cli/repl/echo.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "compiler/sema/arity.h"
#include "runtime/builtins/elements.h"
#include "runtime/builtins/format.h"
#include "runtime/core/console.h"

namespace qc::cli {
namespace {

constexpr int64_t most_in_full = 100;  // Elements of an array.
constexpr int64_t most_in_a_line = 6;
constexpr int64_t corner_rows = 4;
constexpr size_t most_items = 20;  // Of a cell or an object.
constexpr size_t longest_string = 60;

std::string range_text(Array& array) {
  std::optional<Number> least, greatest;
  int64_t nans = 0;
  const std::byte* data = array.read();
  for (int64_t i = 0; i < array.count(); ++i) {
    poll_interrupt();
    Number number = Number::load(array.type(), data + i * byte_size(array.type()));
    if (is_complex(number.type))
      number = Number::of_real(std::hypot(number.real, number.imag), real_type(number.type));
    if (std::isnan(number.as_double())) {
      ++nans;
      continue;
    }
    if (!least || number.as_double() < least->as_double()) least = number;
    if (!greatest || number.as_double() > greatest->as_double()) greatest = number;
  }
  std::string text = least ? fmt::format(", {}from {} to {}", is_complex(array.type()) ? "magnitudes " : "",
                                         least->text(), greatest->text())
                           : "";
  return nans > 0 ? fmt::format("{}, {} nan", text, nans) : text;
}

// The first rows and columns, of the first channel if there are several.
std::string corner_text(Array& array) {
  const Shape& shape = array.shape();
  int64_t rows = shape.rank == 1 ? 1 : shape[0], columns = shape[shape.rank == 1 ? 0 : 1];
  int64_t shown_columns = std::min(columns, most_in_a_line), stride = array.count() / (rows * columns);
  std::vector<std::string> cells;
  size_t width = 0;
  for (int64_t row = 0; row < std::min(rows, corner_rows); ++row)
    for (int64_t column = 0; column < shown_columns; ++column)
      width = std::max(width, cells.emplace_back(array.get((row * columns + column) * stride).text()).size());
  std::string text = shape.rank > 2 ? fmt::format("\n  [:,:,0{}]", shape.rank > 3 ? ",0" : "") : "";
  for (int64_t i = 0; i < std::ssize(cells); ++i) {
    bool ends_row = (i + 1) % shown_columns == 0;
    text += fmt::format("{}  {:>{}}{}", i % shown_columns == 0 ? "\n" : "", cells[i], width,
                        ends_row && columns > shown_columns ? "  ..." : "");
  }
  return rows > corner_rows ? text + "\n  ..." : text;
}

std::string function_text(const Closure& closure) {
  if (closure.overloads.empty()) return "the built-in function " + closure.name;
  const ast::Function& function = *closure.overloads.front().function;
  return fmt::format("{} {}", function.kind == ast::FunctionKind::Kernel ? "kernel" : "function",
                     signature(function));
}

std::string items_text(const Value& value, Type scalar) {
  std::string text = summary(value, scalar);
  size_t count = 0;
  auto add = [&](const std::string& label, const Value& item) {
    if (++count <= most_items) text += fmt::format("\n  {} = {}", label, summary(item, scalar));
  };
  if (value.cell())
    for (const Value& item : value.cell()->items) add(fmt::format("[{}]", count), item);
  else
    for (const auto& [name, item] : value.object()->fields) add("." + name, item);
  return count > most_items ? text + "\n  ..." : text;
}

}  // namespace

std::string summary(const Value& value, Type scalar) {
  auto counted = [](std::string_view what, size_t count, std::string_view noun) {
    return fmt::format("{} with {} {}{}", what, count, noun, count == 1 ? "" : "s");
  };
  if (value.closure()) return function_text(*value.closure());
  if (value.cell()) return counted("cell", value.cell()->items.size(), "item");
  if (value.object()) return counted("object", value.object()->fields.size(), "field");
  if (const std::string* text = value.string())
    return text->size() <= longest_string && text->find('\n') == std::string::npos
               ? '"' + *text + '"'
               : counted("string", text->size(), "byte");
  Array* array = value.array();
  if (!array || (array->rank() == 1 && array->count() <= most_in_a_line)) return display(value);
  return fmt::format("{} of size {}{}", type_text(value, scalar), visible_shape(*array).text(),
                     range_text(*array));
}

std::string echo_text(const Value& value, Type scalar, size_t indent) {
  if (value.string()) return '"' + *value.string() + '"';
  if (value.cell() || value.object()) return items_text(value, scalar);
  if (!value.array() || value.array()->count() == 0) return summary(value, scalar);
  if (value.array()->count() > most_in_full) return summary(value, scalar) + corner_text(*value.array());
  std::string text;
  for (char c : display(value)) text += c == '\n' ? c + std::string(indent, ' ') : std::string(1, c);
  return text;
}

}  // namespace qc::cli
