#include "runtime/cli/repl/echo.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "compiler/analysis/race.h"
#include "compiler/sema/arity.h"
#include "runtime/builtins/elements.h"
#include "runtime/builtins/format.h"
#include "runtime/core/console.h"
#include "runtime/core/instances.h"

namespace qc::cli {
namespace {

constexpr int64_t most_in_full = 100;  // Elements of an array.
constexpr int64_t most_in_a_line = 6;
constexpr int64_t corner_rows = 4;
constexpr size_t most_items = 20;  // Of a cell or an object.
constexpr size_t most_numbers_of_an_instance = 12;
constexpr size_t longest_string = 60;
constexpr int64_t table_rows_shown = 10;
constexpr size_t table_width = 80;
constexpr size_t longest_entry = 24;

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
  std::string text;
  for (int d = 2; d < shape.rank; ++d) text += ",0";
  if (!text.empty()) text = fmt::format("\n  [:,:{}]", text);
  for (int64_t i = 0; i < std::ssize(cells); ++i) {
    bool ends_row = (i + 1) % shown_columns == 0;
    text += fmt::format("{}  {:>{}}{}", i % shown_columns == 0 ? "\n" : "", cells[i], width,
                        ends_row && columns > shown_columns ? "  ..." : "");
  }
  return rows > corner_rows ? text + "\n  ..." : text;
}

std::string function_text(const Closure& closure) {
  if (closure.overloads.empty()) return "the built-in function " + closure.name;
  for (const Closure::Overload& overload : closure.overloads) {
    if (overload.function->constructs) return "class " + signature(*overload.function);
  }
  const ast::Function& function = *closure.overloads.front().function;
  return fmt::format("{} {}", function.kind == ast::FunctionKind::Kernel ? "kernel" : "function",
                     signature(function));
}

std::string field_label(const std::string& name) {
  const bool is_word = !name.empty() && !std::isdigit(static_cast<unsigned char>(name[0])) &&
                       std::ranges::all_of(name, [](unsigned char c) { return std::isalnum(c) || c == '_'; });
  return is_word ? "." + name : fmt::format("[\"{}\"]", name);
}

std::string items_text(const Value& value, Type scalar) {
  std::string text = summary(value, scalar);
  size_t count = 0;
  auto add = [&](const std::string& label, const Value& item) {
    if (++count <= most_items) text += fmt::format("\n  {} = {}", label, summary(item, scalar));
  };
  const Object* object = value.object();
  if (class_of(value)) {
    for (const std::string& name : object->fields.names()) add(field_label(name), object->fields.at(name));
  } else if (object && !object->is_array()) {
    for (const auto& [name, item] : object->fields) add(field_label(name), item);
  } else {
    const Shape shape = object ? object->shape() : value.cell()->shape();
    for (int64_t i = 0; i < shape.count() && count <= most_items; ++i) {
      const analysis::Coordinates index = analysis::unflatten(i, shape);
      add(Shape(std::span(index).first(shape.rank)).text(),
          object ? element_of(*object, i) : value.cell()->items[i]);
    }
  }
  return count > most_items ? text + "\n  ..." : text;
}

// An instance of a few numbers, or nullptr.
bool fits_in_a_line(const Value& value) {
  const ast::Class* own = class_of(value);
  return own &&
         (own->is_null() || (!own->columns.empty() && own->columns.size() <= most_numbers_of_an_instance));
}

// Its rows, if it is a table: several vectors of one length, some of them doubles or strings.
std::optional<int64_t> table_rows(const Object& object) {
  if (object.of_class) return std::nullopt;
  std::optional<int64_t> rows;
  bool is_typical = false;
  for (const auto& [name, column] : object.fields) {
    const Array* array = column.array();
    if (array ? array->rank() != 1
              : !column.cell() || column.cell()->extents.rank > 0 ||
                    !std::ranges::all_of(column.cell()->items, &Value::string))
      return std::nullopt;
    const int64_t length = array ? array->count() : std::ssize(column.cell()->items);
    if (rows.value_or(length) != length) return std::nullopt;
    rows = length;
    is_typical = is_typical || !array || array->type() == Type::F64;
  }
  return is_typical && object.fields.size() > 1 ? rows : std::nullopt;
}

// On one line, and cut short between characters.
std::string table_entry(std::string_view text) {
  std::string entry;
  for (const char c : text) {
    if (entry.size() >= longest_entry && (c & 0xC0) != 0x80) return entry + "...";
    entry += c >= 0 && c < ' ' ? ' ' : c;
  }
  return entry;
}

// The first rows of the columns that fit in a line, and the names of the others.
std::string table_text(const Object& table, int64_t rows) {
  std::vector<std::string> lines(1 + std::min(rows, table_rows_shown));
  std::string others;
  size_t used = 0;
  for (size_t count = 0; const std::string& name : table.fields.names()) {
    const Value& column = table.fields.at(name);
    std::vector<std::string> entries{table_entry(name)};
    for (int64_t row = 0; row + 1 < std::ssize(lines); ++row)
      entries.push_back(column.array() ? column.array()->get(row).text()
                                       : table_entry(*column.cell()->items[row].string()));
    size_t width = 0;
    for (const std::string& entry : entries)
      width =
          std::max<size_t>(width, std::ranges::count_if(entry, [](char c) { return (c & 0xC0) != 0x80; }));
    used += 2 + width;
    if (used > table_width) {
      if (++count <= most_items) others += (others.empty() ? "\n  and " : ", ") + entries[0];
      if (count == most_items + 1) others += ", ...";
      continue;
    }
    for (size_t i = 0; i < lines.size(); ++i)
      lines[i] += column.array() ? fmt::format("  {:>{}}", entries[i], width)
                                 : fmt::format("  {:<{}}", entries[i], width);
  }
  std::string text =
      fmt::format("table with {} row{} and {} columns", rows, rows == 1 ? "" : "s", table.fields.size());
  for (const std::string& line : lines) text += '\n' + line.substr(0, line.find_last_not_of(' ') + 1);
  return text + (rows > table_rows_shown ? "\n  ..." : "") + others;
}

}  // namespace

std::string summary(const Value& value, Type scalar) {
  auto counted = [](std::string_view what, size_t count, std::string_view noun) {
    return fmt::format("{} with {} {}{}", what, count, noun, count == 1 ? "" : "s");
  };
  if (value.closure()) return function_text(*value.closure());
  if (fits_in_a_line(value)) return display(value);
  if (is_instance_array(value))
    return fmt::format("{} of size {}", type_text(value, scalar), size_text(value.object()->shape()));
  if (value.cell() && value.cell()->extents.rank > 0)
    return "cell of size " + size_text(value.cell()->extents);
  if (value.cell()) return counted("cell", value.cell()->items.size(), "item");
  if (value.object()) return counted(type_text(value, scalar), value.object()->fields.size(), "field");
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
  if (const auto rows = value.object() ? table_rows(*value.object()) : std::nullopt)
    return table_text(*value.object(), *rows);
  if (value.cell() || (value.object() && !fits_in_a_line(value))) return items_text(value, scalar);
  if (!value.array() || value.array()->count() == 0) return summary(value, scalar);
  if (value.array()->count() > most_in_full) return summary(value, scalar) + corner_text(*value.array());
  std::string text;
  for (char c : display(value)) text += c == '\n' ? c + std::string(indent, ' ') : std::string(1, c);
  return text;
}

}  // namespace qc::cli
