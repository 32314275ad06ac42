// Images, tables and arrays in files.
#include "runtime/builtins/files.h"

#include "compiler/lower/static_value.h"
#include "runtime/builtins/tables.h"
#include "runtime/core/console.h"
#include "runtime/core/environment.h"
#include "runtime/io/csv.h"
#include "runtime/io/data_file.h"
#include "runtime/io/file.h"
#include "runtime/io/image.h"
#include "runtime/io/samples.h"

namespace qc {
namespace {

Type element_type(const Call& call, int i, std::string_view expected) {
  const std::optional<Type> type = lower::element_type_named(call.string(i), call.scalar());
  if (!type || is_complex(*type)) call.reject(i, expected);
  return *type;
}

// Asking for too narrow a type is more likely a wrong guess about the file than a wish to clip it.
void warn_if_changed(const Call& call, const ArrayPtr& stored, const ArrayPtr& result) {
  if (!is_integer(result->type()) || result == stored) return;
  if (raw_bytes(*convert_samples(result, stored->type())) == raw_bytes(*stored)) return;
  const std::string_view name = type_name(stored->type(), call.scalar());
  report({.location = call.location,
          .message = fmt::format("the {} samples of \"{}\" were rounded and saturated to fit {}", name,
                                 call.string(0), type_name(result->type())),
          .fix = fmt::format("to keep them, ask for \"{}\"", name),
          .is_warning = true});
}

Results imread(const Call& call) {
  bool all_pages = false;
  Type type = call.scalar();
  for (int i = 1; i < call.count(); ++i) {
    if (call.string(i) == "pages") {
      all_pages = true;
    } else {
      type = element_type(call, i, R"("pages" or an element type such as "uint8")");
    }
  }
  auto cell = std::make_shared<Cell>();
  for (ArrayPtr& page : read_image(path_argument(call, 0), all_pages)) {
    const ArrayPtr stored = std::move(page);
    const ArrayPtr result = convert_samples(stored, type);
    warn_if_changed(call, stored, result);
    cell->items.emplace_back(result);
  }
  return {all_pages ? cell : cell->items.front()};
}

Results imwrite(const Call& call) {
  const std::filesystem::path path = path_argument(call, 0);
  std::vector<ArrayPtr> pages;
  if (const Cell* cell = call.arguments[1].cell()) {
    for (const Value& item : cell->items) {
      if (!item.array()) call.reject(1, "an image or a cell of images");
      pages.push_back(std::get<ArrayPtr>(item));
    }
  } else {
    pages.push_back(call.array(1));
  }
  write_image(
      path, pages,
      call.count() > 2 ? element_type(call, 2, R"(an element type such as "uint16" or "single")") : Type::U8);
  return {};
}

CsvOptions csv_options(const Call& call) {
  CsvOptions options;
  int count = call.count();
  if (const std::string* mark = call.arguments.back().string(); count > 1 && (mark || count == 4)) {
    if (call.string(--count) != "decimal point" && *mark != "decimal comma")
      call.reject(count, R"("decimal point" or "decimal comma")");
    options.decimal_mark = *mark == "decimal point" ? '.' : ',';
  }
  for (int i = 1; i < count; ++i) {
    if (call.integer(i) < 0) call.reject(i, "0 or more");
    (i == 1 ? options.skipped_lines : options.skipped_columns) = call.integer(i);
  }
  return options;
}

Results csvread(const Call& call) {
  const CsvOptions options = csv_options(call);
  const std::filesystem::path path = path_argument(call, 0);
  const std::string text = read_file(path);
  return {
      convert_samples(about_file("read", path, [&] { return decode_csv(text, options); }), call.scalar())};
}

Results csvwrite(const Call& call) {
  const std::filesystem::path path = path_argument(call, 0);
  const ArrayPtr matrix = call.array(1);
  write_file(path, about_file("write", path, [&] { return encode_csv(*matrix); }));
  return {};
}

Results load(const Call& call) {
  return {load_value(path_argument(call, 0), call.count() > 1 ? call.string(1) : "")};
}

Results save(const Call& call) {
  save_value(path_argument(call, 0), call.arguments[1]);
  return {};
}

}  // namespace

std::filesystem::path path_argument(const Call& call, int i) {
  const std::string& text = call.string(i);
  if (text.empty() || text.find('\0') != text.npos) call.reject(i, "the name of a file");
  const std::string home(environment("HOME"));
  return !home.empty() && text.starts_with("~/") ? home + text.substr(1) : text;
}

Builtins file_builtins() {
  static constexpr Builtin table[] = {
      {"csvread", 1, 4, csvread}, {"csvwrite", 2, 2, csvwrite}, {"imread", 1, 3, imread},
      {"imwrite", 2, 3, imwrite}, {"load", 1, 2, load},         {"save", 2, 2, save},
  };
  return table;
}

}  // namespace qc
