#include "runtime/io/npy.h"

#include <algorithm>
#include <charconv>
#include <cstring>

#include "compiler/support/error.h"
#include "runtime/io/samples.h"

namespace qc {
namespace {

// In the order of Type.
constexpr std::string_view type_codes[] = {"b1", "i1", "u1", "i2", "u2", "i4", "u4",
                                           "i8", "u8", "f4", "f8", "c8", "c16"};
constexpr std::string_view half_code = "f2";
constexpr size_t data_alignment = 64;

std::string_view without_leading(std::string_view text, std::string_view characters) {
  return text.substr(std::min(text.find_first_not_of(characters), text.size()));
}

// The header is a Python dictionary. This gives it from the value of `key` on.
std::string_view value_of(std::string_view header, std::string_view key) {
  const size_t at = header.find(key);
  const size_t colon = header.find(':', at);
  if (colon == header.npos) fail("the .npy header has no {}", key);
  return without_leading(header.substr(colon + 1), " ");
}

std::string_view element_code(std::string_view header) {
  const std::string_view value = value_of(header, "descr");
  if (value.starts_with('[')) fail("it holds records: save one field of the array at a time");
  const std::string_view code = without_leading(value, "'\"");
  return code.substr(0, code.find_first_of("'\""));
}

Type element_type(std::string_view code) {
  if (code == half_code) return Type::U16;
  const auto* found = std::ranges::find(type_codes, code);
  if (found != std::end(type_codes)) return static_cast<Type>(found - type_codes);
  if (code.starts_with('O')) fail("it holds pickled Python objects, not numbers");
  const bool printable =
      code.size() < 16 && std::ranges::all_of(code, [](char c) { return c > ' ' && c < 127; });
  fail("the NumPy element type '{}' is not supported", printable ? code : "?");
}

Shape read_shape(std::string_view header) {
  std::string_view text = value_of(header, "shape");
  if (!text.starts_with('(')) fail("the .npy header has a damaged shape");
  std::vector<int64_t> extents;
  // Python 2 wrote an L after each extent.
  for (text.remove_prefix(1); !(text = without_leading(text, " ,L")).starts_with(')');) {
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), extents.emplace_back());
    if (error != std::errc{}) fail("the .npy header has a damaged shape");
    text.remove_prefix(end - text.data());
  }
  if (extents.size() > max_rank) fail("it has {} dimensions: the limit is {}", extents.size(), max_rank);
  return Shape(extents);
}

std::string encode(Type type, const Shape& shape, std::string_view data) {
  std::string header = fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': (",
                                   byte_size(type) == 1 ? '|' : '<', type_codes[static_cast<int>(type)]);
  for (int d = 0; d < shape.rank; ++d) header += fmt::format("{},", shape[d]);
  header += ")}";
  std::string file = std::string(npy_signature) + '\1' + '\0';
  header.append(-(file.size() + 2 + header.size() + 1) % data_alignment, ' ') += '\n';
  file += static_cast<char>(header.size() & 255);
  file += static_cast<char>(header.size() >> 8);
  return std::move(file.append(header).append(data));
}

}  // namespace

Value decode_npy(std::string_view file) {
  ByteReader reader(file);
  reader.take(npy_signature.size());
  const uint32_t version = reader.number(1);
  if (version < 1 || version > 3) fail("version {} of the .npy format is not supported", version);
  reader.take(1);
  const std::string_view header = reader.take(reader.number(version == 1 ? 2 : 4));

  const std::string_view ordered_code = element_code(header);
  const std::string_view code = without_leading(ordered_code, "<>|=");
  const bool column_major = value_of(header, "fortran_order").starts_with("True");
  Shape shape = read_shape(header);
  if (column_major) std::reverse(shape.extents.begin(), shape.extents.begin() + shape.rank);

  auto array = std::make_shared<Array>(element_type(code), shape.rank == 0 ? Shape{1} : shape);
  const std::string_view data = reader.take(array->bytes());
  std::memcpy(array->write(), data.data(), data.size());
  if (ordered_code.starts_with('>')) swap_bytes(*array);
  if (code == half_code) array = widen_halves(*array);
  if (array->type() == Type::Bool) {
    for (uint8_t& truth : writable_samples<uint8_t>(*array)) truth = truth != 0;
  }
  if (shape.rank == 0) return array->get(0);
  return column_major ? reverse_axes(*array) : array;
}

std::string encode_npy(const Value& value) {
  if (Array* array = value.array()) return encode(array->type(), array->shape(), raw_bytes(*array));
  const Number* number = value.number();
  if (!number) fail("a .npy file holds only an array or a number: use .mat");
  std::string data(byte_size(number->type), '\0');
  number->store(data.data());
  return encode(number->type, {}, data);
}

}  // namespace qc
