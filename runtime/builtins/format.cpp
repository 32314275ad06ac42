#include "runtime/builtins/format.h"

#include <fmt/printf.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <functional>
#include <set>

#include "compiler/sema/fields.h"
#include "runtime/builtins/elements.h"
#include "runtime/core/instances.h"

namespace qc {
namespace {

// Gives the text of an element, by its row-major offset.
using ElementWriter = std::function<std::string(int64_t)>;

// Writes the part that starts at `offset` and spans the dimensions from `dimension` on.
void append_rows(std::string& text, const Shape& shape, std::string_view brackets, int dimension,
                 int64_t& offset, const ElementWriter& write) {
  const bool is_row = dimension == shape.rank - 1;
  text += brackets[0];
  for (int64_t i = 0; i < shape[dimension]; ++i) {
    if (i > 0) text += is_row ? "," : ",\n" + std::string(dimension + 1, ' ');
    if (is_row) {
      text += write(offset++);
    } else {
      append_rows(text, shape, brackets, dimension + 1, offset, write);
    }
  }
  text += brackets[1];
}

std::string rows_text(const Shape& shape, std::string_view brackets, const ElementWriter& write) {
  if (shape.count() == 0) return std::string(brackets);
  std::string text;
  int64_t offset = 0;
  append_rows(text, shape, brackets, 0, offset, write);
  return text;
}

template <class Write>
std::string array_text(Array& array, const Write& write) {
  return rows_text(array.shape(), "[]", [&](int64_t i) { return std::invoke(write, array.get(i)); });
}

class Display {
 public:
  std::string text(const Value& value) {
    constexpr size_t max_depth = 64;
    if (value.number()) return value.number()->text();
    if (value.array()) return array_text(*value.array(), &Number::text);
    if (value.string()) return open_.empty() ? *value.string() : '"' + *value.string() + '"';
    if (value.closure())
      return value.closure()->name.empty() ? "<function>" : "<function " + value.closure()->name + ">";
    if (!value.is_defined()) return "[]";

    const void* container = value.cell() ? static_cast<const void*>(value.cell()) : value.object();
    if (open_.size() == max_depth || std::ranges::count(open_, container) > 0) return "...";
    open_.push_back(container);
    const Cell* cell = value.cell();
    std::string whole = cell ? rows_text(cell->shape(), "`'", [&](int64_t i) { return text(cell->items[i]); })
                             : object_text(*value.object());
    open_.pop_back();
    return whole;
  }

 private:
  std::string object_text(const Object& object) {
    if (object.is_array())
      return rows_text(object.shape(), "[]", [&](int64_t i) { return text(element_of(object, i)); });
    const ast::Class* own = object.of_class;
    if (own && own->is_null()) return own->name;
    // Else a graph would be written once for each path through it.
    const auto is_link = [](const auto& field) {
      const ast::Class* linked = class_of(field.second);
      return field.second.cell() || (linked && !linked->is_null() && linked->columns.empty());
    };
    if (own && std::ranges::any_of(object.fields, is_link) && !written_.insert(&object).second)
      return own->name + "(...)";
    std::vector<std::string> names = object.fields.names();
    if (!own) std::ranges::sort(names);
    std::string fields;
    for (const std::string& name : names)
      fields += (fields.empty() ? "" : ",") + name + "=" + text(object.fields.at(name));
    return own ? own->name + "(" + fields + ")" : "{" + fields + "}";
  }

  std::vector<const void*> open_;  // The cells and objects being written, since one may hold itself.
  std::set<const Object*> written_;
};

// One `%...` of a format.
struct Conversion {
  std::string flags;
  int width = 0;
  int precision = -1;
  char letter = 0;

  std::string padded(const std::string& text) const {
    return fmt::sprintf(flags.find('-') == std::string::npos ? "%*s" : "%-*s", width, text);
  }

  template <class T>
  std::string in_c_style(const T& value, char as) const {
    return fmt::sprintf("%" + flags + (width > 0 ? std::to_string(width) : "") +
                            (precision < 0 ? "" : "." + std::to_string(precision)) + as,
                        value);
  }

  std::string of_whole(const Number& number, int64_t whole) const {
    if (letter == 'c' && whole >= 0 && whole < 256) return padded(std::string(1, static_cast<char>(whole)));
    if (letter != 'x' && letter != 'X' && letter != 'o') return in_c_style(whole, 'd');
    return number.type == Type::I32 ? in_c_style(static_cast<uint32_t>(whole), letter)
                                    : in_c_style(static_cast<uint64_t>(whole), letter);
  }

  std::string of_number(const Number& number) const {
    if (is_complex(number.type)) {
      Conversion part = *this;
      part.width = 0;
      return padded(part.of_number(Number::of_real(number.real, Type::F64)) + (number.imag < 0 ? "-" : "+") +
                    part.of_number(Number::of_real(std::abs(number.imag), Type::F64)) + "i");
    }
    if (letter == 's' || !std::isfinite(number.as_double())) return padded(number.text());
    if (std::string_view("fFeEgGaA").find(letter) != std::string_view::npos) {
      return in_c_style(number.as_double(), letter);
    }
    const std::optional<int64_t> whole = whole_value(number);
    return whole ? of_whole(number, *whole) : padded(number.text());
  }

  // The commonest conversions, without the cost of reading a format. False for the others.
  bool try_append(std::string& text, const Number& number) const {
    if (!flags.empty() && flags != "0") return false;
    std::array<char, 64> digits;
    std::to_chars_result end{nullptr, std::errc::not_supported};
    if (letter == 'd' && precision < 0 && is_integer(number.type) && number.type != Type::U64) {
      end = std::to_chars(digits.begin(), digits.end(), number.integer);
    } else if ((letter == 'f' || letter == 'g') && !is_complex(number.type) &&
               std::isfinite(number.as_double())) {
      end = std::to_chars(digits.begin(), digits.end(), number.as_double(),
                          letter == 'f' ? std::chars_format::fixed : std::chars_format::general,
                          precision < 0 ? 6 : precision);
    }
    if (end.ec != std::errc{}) return false;
    const char* first = digits.data();
    if (const int64_t padding = width - (end.ptr - first); padding > 0) {
      if (!flags.empty() && *first == '-') text += *first++;
      text.append(padding, flags.empty() ? ' ' : '0');
    }
    text.append(first, end.ptr - first);
    return true;
  }

  void append(std::string& text, const Value& value) const {
    if (value.number() && try_append(text, *value.number())) return;
    if (value.string() && width == 0 && precision < 0) {
      text += *value.string();
    } else {
      text += of_value(value);
    }
  }

  std::string of_value(const Value& value) const {
    if (value.number()) return of_number(*value.number());
    if (value.array())
      return array_text(*value.array(), [this](const Number& item) { return of_number(item); });
    return letter == 's' ? in_c_style(display(value), 's') : padded(display(value));
  }
};

class Formatter {
 public:
  Formatter(std::string_view format, std::span<const Value> values) : rest_(format), values_(values) {}

  std::string run() {
    std::string text;
    while (!rest_.empty()) {
      if (!skip('%')) {
        text += take();
      } else if (rest_.empty() || skip('%')) {
        text += '%';
      } else {
        const Conversion conversion = read_conversion();
        conversion.append(text, next_value());
      }
    }
    if (used_ < values_.size()) {
      fail("the format has room for {} of the {} values given", used_, values_.size());
    }
    return text;
  }

 private:
  static constexpr int64_t max_width = 9999;
  static constexpr const char* percent_fix = "write %% for a percent sign";

  bool at(std::string_view letters) const {
    return !rest_.empty() && std::ranges::find(letters, rest_.front()) != letters.end();
  }

  char take() {
    const char letter = rest_.front();
    rest_.remove_prefix(1);
    return letter;
  }

  bool skip(char letter) { return rest_.starts_with(letter) && take(); }

  const Value& next_value() {
    if (used_ == values_.size()) {
      throw Error({}, fmt::format("the format needs more values than the {} given", used_), percent_fix);
    }
    return values_[used_++];
  }

  int read_width() {
    int64_t width = 0;
    if (skip('*')) {
      const Number* given = next_value().number();
      width = given ? whole_value(*given).value_or(max_width + 1) : max_width + 1;
    } else {
      while (at("0123456789") && width <= max_width) width = 10 * width + (take() - '0');
    }
    if (std::abs(width) > max_width) {
      fail("a width or precision in the format is not a whole number up to {}", max_width);
    }
    return static_cast<int>(width);
  }

  Conversion read_conversion() {
    Conversion conversion;
    while (at("-+ 0#")) conversion.flags += take();
    const int width = read_width();
    if (width < 0) conversion.flags += '-';
    conversion.width = std::abs(width);
    if (skip('.')) conversion.precision = read_width();
    while (at("hlLjzt")) take();
    if (!at("dsfgiuxXocFeEGaA")) {
      throw Error({}, "the format has a `%` that starts no known conversion", percent_fix);
    }
    conversion.letter = take();
    return conversion;
  }

  std::string_view rest_;
  std::span<const Value> values_;
  size_t used_ = 0;
};

size_t count_conversions(std::string_view format) {
  size_t count = 0;
  for (size_t at = format.find('%'); at < format.size() - 1; at = format.find('%', at + 2))
    count += format[at + 1] != '%';
  return count;
}

// Each element as a value of its own, if that makes exactly `wanted`.
std::optional<std::vector<Value>> spread(std::span<const Value> values, size_t wanted) {
  std::vector<Value> items;
  for (const Value& value : values) {
    Array* const array = value.array();
    for (int64_t i = 0; i < (array ? array->count() : 1) && items.size() <= wanted; ++i)
      items.push_back(array ? Value(array->get(i)) : value);
  }
  return items.size() == wanted ? std::optional(std::move(items)) : std::nullopt;
}

std::string array_type_text(const Array& array, Type scalar) {
  std::string kind(array_kind(array.rank()));
  const std::string_view element = type_name(array.type(), scalar);
  if (element == "scalar") return kind;
  if (element == "cscalar") return "c" + kind;
  if (element == "int" && array.rank() == 1) return "ivec";
  return fmt::format("{}[{}]", kind, element);
}

}  // namespace

std::string display(const Value& value) { return Display().text(value); }

std::string type_text(const Value& value, Type scalar) {
  if (value.number()) return std::string(type_name(value.number()->type, scalar));
  if (value.array()) return array_type_text(*value.array(), scalar);
  if (value.string()) return "string";
  if (value.closure()) return "function";
  if (value.cell()) return "cell";
  if (is_instance_array(value))
    return fmt::format("{}[{}]", array_kind(value.object()->shape().rank), value.object()->of_class->name);
  if (const ast::Class* own = class_of(value)) return own->name;
  return value.object() ? "object" : "??";
}

std::string describe(const Value& value, Type scalar) {
  constexpr size_t longest_string = 60;
  std::string type = type_text(value, scalar);
  if (value.number()) return fmt::format("the {} {}", type, value.number()->text());
  if (const std::string* text = value.string();
      text && text->size() <= longest_string && text->find('\n') == text->npos)
    return fmt::format("the string \"{}\"", *text);
  if (value.object() == null_instance().get()) return type;
  const std::string noun = with_article(type);
  if (is_instance_array(value)) return fmt::format("{} of size {}", noun, size_text(value.object()->shape()));
  if (value.cell() && value.cell()->extents.rank > 0)
    return fmt::format("{} of size {}", noun, size_text(value.cell()->extents));
  return value.array() ? fmt::format("{} of size {}", noun, visible_shape(*value.array()).text()) : noun;
}

std::string format_values(std::string_view format, std::span<const Value> values) {
  // As in MATLAB's sprintf("%d x %d", size(x)).
  const size_t wanted = count_conversions(format);
  const auto items = wanted > values.size() ? spread(values, wanted) : std::nullopt;
  return Formatter(format, items ? *items : values).run();
}

}  // namespace qc
