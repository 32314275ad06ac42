// Files with no structure beyond lines or elements: text, CSV and raw numbers.
#include "runtime/builtins/elements.h"
#include "runtime/builtins/files.h"
#include "runtime/builtins/tables.h"
#include "runtime/core/instances.h"
#include "runtime/io/csv.h"
#include "runtime/io/file.h"
#include "runtime/io/table.h"
#include "runtime/io/text_encoding.h"

namespace qc {
namespace {

CsvOptions csv_options(const Call& call, int most_arguments) {
  CsvOptions options;
  int count = call.count();
  if (const std::string* mark = call.arguments.back().string();
      count > 1 && (mark || count == most_arguments)) {
    if (call.string(--count) != "decimal point" && *mark != "decimal comma")
      call.reject(count, R"("decimal point" or "decimal comma")");
    options.decimal_mark = *mark == "decimal point" ? '.' : ',';
  }
  for (int i = 1; i < count; ++i) {
    if (call.integer(i) < 0) call.reject(i, "0 or more");
    if (i == 1) options.skipped_lines = call.integer(i);
    if (i == 2) options.skipped_columns = call.integer(i);
  }
  return options;
}

std::string in_file(const Call& call) { return fmt::format("in \"{}\",", call.string(0)); }

template <class Decode>
auto read_with(const Call& call, const CsvOptions& options, Decode decode) {
  const std::filesystem::path path = path_argument(call, 0);
  std::string file = read_file(path);
  Doubts doubts;
  auto result = about_file("read", path, [&] { return decode(std::move(file), options, doubts); });
  warn_of(call, in_file(call), doubts);
  return result;
}

Results csvread(const Call& call) {
  return {convert_samples(read_with(call, csv_options(call, 4), decode_csv), call.scalar())};
}

Results csvwrite(const Call& call) {
  const std::filesystem::path path = path_argument(call, 0);
  const ArrayPtr matrix = call.array(1);
  write_file(path, about_file("write", path, [&] { return encode_csv(*matrix); }));
  return {};
}

Results readtable(const Call& call) { return {read_with(call, csv_options(call, 3), decode_table)}; }

Results writetable(const Call& call) {
  const std::filesystem::path path = path_argument(call, 0);
  const Object* table = call.arguments[1].object();
  if (!table || table == null_instance().get())
    call.reject(1, "a table: an object whose fields are its columns");
  Object of_instances;
  if (table->is_array()) {
    for (size_t i = 0; i < table->columns.size(); ++i)
      of_instances.fields[table->of_class->columns[i].name] = table->columns[i];
    table = &of_instances;
  }
  const std::string extension = lower_case_extension(path);
  Doubts doubts;
  write_file(path, about_file("write", path, [&] {
               if (extension == ".xlsx" || extension == ".xls" || extension == ".ods")
                 fail("qc writes no workbooks: name the file .csv, which spreadsheets open");
               return encode_table(*table, extension == ".tsv" ? '\t' : ',', doubts);
             }));
  warn_of(call, in_file(call), doubts);
  return {};
}

Results readtext(const Call& call) {
  const std::filesystem::path path = path_argument(call, 0);
  std::string file = read_file(path);
  std::string text = about_file("read", path, [&] { return without_byte_order_mark(std::move(file)); });
  return {Value::of_string(with_line_feeds(std::move(text)))};
}

Results writetext(const Call& call) {
  write_file(path_argument(call, 0), call.string(1));
  return {};
}

Results readraw(const Call& call) {
  const std::filesystem::path path = path_argument(call, 0);
  const std::optional<Type> type = element_type_named(call.string(1), call.scalar());
  if (!type) call.reject(1, R"(an element type such as "uint16" or "single")");
  const std::vector<int64_t> sizes = vector_argument(call, 2);
  if (sizes.empty()) call.reject(2, "at least one size");
  const int64_t offset = call.count() > 3 ? call.integer(3) : 0;
  if (offset < 0) call.reject(3, "0 or more bytes");
  auto array = std::make_shared<Array>(*type, Shape(sizes));
  about_file("read", path, [&] {
    const InputFile file(path);
    if (const uint64_t needed = array->bytes() + offset; needed > file.size()) {
      fail("it has {} bytes, but {} elements of {} from offset {} need {}", file.size(),
           array->shape().text(), call.string(1), offset, needed);
    }
    file.read(offset, array->write(), array->bytes());
  });
  return {array};
}

}  // namespace

Builtins plain_file_builtins() {
  static constexpr Builtin table[] = {
      {"csvread", 1, 4, csvread},     {"csvwrite", 2, 2, csvwrite},     {"readraw", 3, 4, readraw},
      {"readtable", 1, 3, readtable}, {"writetable", 2, 2, writetable}, {"readtext", 1, 1, readtext},
      {"writetext", 2, 2, writetext},
  };
  return table;
}

}  // namespace qc
