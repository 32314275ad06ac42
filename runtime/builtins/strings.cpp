// Splitting, joining and searching strings, which are bytes.
#include <cmath>

#include "runtime/builtins/containers.h"
#include "runtime/builtins/elements.h"
#include "runtime/builtins/tables.h"
#include "runtime/io/csv_number.h"

namespace qc {
namespace {

constexpr std::string_view white_space = " \t\n\v\f\r";

std::string_view without_white_space(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(white_space), text.size()));
  return text.substr(0, text.find_last_not_of(white_space) + 1);
}

// As in MATLAB, matches may overlap and an empty part has none.
std::vector<int64_t> find_all(std::string_view text, std::string_view part) {
  std::vector<int64_t> starts;
  for (size_t at = text.find(part); at != text.npos && !part.empty(); at = text.find(part, at + 1))
    starts.push_back(static_cast<int64_t>(at));
  return starts;
}

// The first argument, a string or a cell of them.
std::span<const Value> strings(const Call& call) {
  const Cell* cell = call.arguments[0].cell();
  const std::span<const Value> all = cell ? cell->items : call.arguments.first(1);
  if (!std::ranges::all_of(all, &Value::string)) call.reject(0, "a string, or a cell with only strings");
  return all;
}

template <class Change>
Results change_each(const Call& call, Change change) {
  auto changed = std::make_shared<Cell>();
  for (const Value& item : strings(call))
    changed->items.push_back(Value::of_string(std::string(change(*item.string()))));
  if (!call.arguments[0].cell()) return {changed->items[0]};
  changed->extents = call.arguments[0].cell()->extents;
  return {changed};
}

Results split(const Call& call) {
  const std::string& text = call.string(0);
  const bool at_spaces = call.count() == 1;
  if (!at_spaces && call.string(1).empty()) call.reject(1, "a separator of at least one character");
  std::vector<std::string> parts;
  for (size_t start = 0; start <= text.size();) {
    const size_t end = std::min(
        at_spaces ? text.find_first_of(white_space, start) : text.find(call.string(1), start), text.size());
    if (end > start || !at_spaces) parts.push_back(text.substr(start, end - start));
    start = end + (at_spaces ? 1 : call.string(1).size());
  }
  return {cell_of_strings(parts)};
}

Results join(const Call& call) {
  const std::string separator = call.count() > 1 ? call.string(1) : " ";
  std::string text;
  for (std::string_view before; const Value& item : strings(call)) {
    text.append(before).append(*item.string());
    before = separator;
  }
  return {Value::of_string(std::move(text))};
}

Results replace(const Call& call) {
  const std::string& old = call.string(1);
  const std::string& replacement = call.string(2);
  return change_each(call, [&](const std::string& text) {
    std::string result;
    size_t done = 0;
    for (const size_t start : find_all(text, old)) {
      result.append(text, done, std::max(start, done) - done).append(replacement);
      done = start + old.size();
    }
    result.append(text, done);
    return result;
  });
}

double number_in(std::string_view text) {
  text = without_white_space(text);
  // "100 200" is two numbers here, although a table's field may group its digits so.
  return text.find(' ') == text.npos ? read_number(text, '.').value_or(NAN) : NAN;
}

Results to_double(const Call& call) {
  const std::span<const Value> texts = strings(call);
  if (!call.arguments[0].cell()) return {Number::of_real(number_in(call.string(0)), Type::F64)};
  auto numbers = std::make_shared<Array>(Type::F64, call.arguments[0].cell()->shape());
  std::ranges::transform(texts, writable_samples<double>(*numbers).begin(),
                         [](const Value& text) { return number_in(*text.string()); });
  return {numbers};
}

}  // namespace

Builtins string_builtins() {
  static constexpr Builtin table[] = {
      {"str2double", 1, 1, to_double},
      {"strfind", 2, 2,
       [](const Call& call) -> Results {
         return {vector_of_counts(find_all(call.string(0), call.string(1)))};
       }},
      {"strjoin", 1, 2, join},
      {"strrep", 3, 3, replace},
      {"strsplit", 1, 2, split},
      {"strtrim", 1, 1, [](const Call& call) { return change_each(call, without_white_space); }},
  };
  return table;
}

}  // namespace qc
