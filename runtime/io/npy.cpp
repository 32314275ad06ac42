#include "runtime/io/npy.h"

#include <algorithm>
#include <charconv>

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
  if (value.starts_with('[')) throw Unheld("records with named fields");
  const std::string_view code = without_leading(value, "'\"");
  return code.substr(0, code.find_first_of("'\""));
}

Type element_type(std::string_view code) {
  if (code == half_code) return Type::F32;
  const auto* found = std::ranges::find(type_codes, code);
  if (found != std::end(type_codes)) return static_cast<Type>(found - type_codes);
  if (code.starts_with('O')) throw Unheld("pickled Python objects");
  if (code.starts_with("M8") || code.starts_with("m8")) throw Unheld("dates or durations");
  const bool printable =
      code.size() < 16 && std::ranges::all_of(code, [](char c) { return c > ' ' && c < 127; });
  throw Unheld(fmt::format("elements of NumPy's type '{}'", printable ? code : "?"));
}

std::vector<int64_t> read_shape(std::string_view header) {
  std::string_view text = value_of(header, "shape");
  if (!text.starts_with('(')) fail("the .npy header has a damaged shape");
  std::vector<int64_t> extents;
  // Python 2 wrote an L after each extent.
  for (text.remove_prefix(1); !(text = without_leading(text, " ,L")).starts_with(')');) {
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), extents.emplace_back());
    if (error != std::errc{} || extents.back() < 0) fail("the .npy header has a damaged shape");
    text.remove_prefix(end - text.data());
  }
  return extents;
}

class Reader {
 public:
  Reader(uint64_t file_size, const ReadBytes& read, Loading& loading)
      : unread_(file_size), read_(read), loading_(loading) {}

  Value read() {
    if (take(npy_signature.size()) != npy_signature) fail("the .npy signature is missing");
    const uint32_t version = ByteReader(take(2)).number(1);
    if (version < 1 || version > 3) fail("version {} of the .npy format is not supported", version);
    const int length_bytes = version == 1 ? 2 : 4;
    const std::string header = take(ByteReader(take(length_bytes)).number(length_bytes));
    const std::string_view ordered_code = element_code(header);
    const std::string_view code = without_leading(ordered_code, "<>|=");
    is_big_endian_ = ordered_code.starts_with('>');
    layout_.is_column_major = value_of(header, "fortran_order").starts_with("True");
    extents_ = read_shape(header);
    return code.starts_with('U') || code.starts_with('S') ? strings(code) : numbers(code);
  }

 private:
  void require(double bytes) const {
    if (const auto unread = static_cast<double>(unread_); bytes > unread)
      fail("the file is truncated: {:.0f} more bytes are needed", bytes - unread);
  }

  void require_elements(double bytes) const {
    for (const int64_t extent : extents_) bytes *= static_cast<double>(extent);
    require(bytes);
  }

  std::string take(size_t count) {
    require(static_cast<double>(count));
    std::string bytes(count, '\0');
    read_(bytes.data(), count);
    unread_ -= count;
    return bytes;
  }

  void read_stored(Array& block) const {
    read_(block.write(), block.bytes());
    if (is_big_endian_) swap_bytes(block);
  }

  Value numbers(std::string_view code) {
    const Type type = element_type(code);
    require_elements(code == half_code ? 2 : byte_size(type));
    const ArrayPtr array = loading_.make_array(type, extents_);
    loading_.fill(*array, layout_, [&](std::span<const int64_t>, Array& block) {
      if (code != half_code) return read_stored(block);
      Array halves(Type::U16, block.shape());
      read_stored(halves);
      widen_halves(samples<uint16_t>(halves), writable_samples<float>(block).data());
    });
    return extents_.empty() ? Value(array->get(0)) : array;
  }

  // Each has the same number of bytes or, with U, of code points, and is padded with zeros.
  Value strings(std::string_view code) {
    uint32_t length = 0;
    std::from_chars(code.data() + 1, code.data() + code.size(), length);
    const size_t bytes = length * size_t{code.starts_with('U') ? 4U : 1U};
    require_elements(static_cast<double>(bytes));
    const ArrayPtr places = loading_.make_array(Type::I64, extents_);
    if (length == 0 && places->count() > 1) throw Unheld("strings with no room for a letter");
    auto in_file = std::make_shared<Cell>();
    loading_.fill(*places, layout_, [&](std::span<const int64_t>, Array& block) {
      for (int64_t& place : writable_samples<int64_t>(block)) {
        place = std::ssize(in_file->items);
        std::string text = take(bytes);
        if (code.starts_with('U')) text = utf8_or_unheld(text, is_big_endian_ ? "UTF-32BE" : "UTF-32LE");
        text.erase(text.find_last_not_of('\0') + 1);
        in_file->items.push_back(Value::of_string(text));
      }
    });
    if (extents_.empty()) return in_file->items[0];
    auto cell = std::make_shared<Cell>();
    for (const int64_t place : samples<int64_t>(*places)) cell->items.push_back(in_file->items[place]);
    return cell;
  }

  uint64_t unread_;
  const ReadBytes& read_;
  Loading& loading_;
  bool is_big_endian_ = false;
  Layout layout_;
  std::vector<int64_t> extents_;
};

std::string header_for(Type type, const Shape& shape) {
  std::string header = fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': (",
                                   byte_size(type) == 1 ? '|' : '<', type_codes[static_cast<int>(type)]);
  for (int d = 0; d < shape.rank; ++d) header += fmt::format("{},", shape[d]);
  header += ")}";
  std::string file = std::string(npy_signature) + '\1' + '\0';
  header.append(-(file.size() + 2 + header.size() + 1) % data_alignment, ' ') += '\n';
  file += static_cast<char>(header.size() & 255);
  file += static_cast<char>(header.size() >> 8);
  return file + header;
}

}  // namespace

Value read_npy(uint64_t file_size, const ReadBytes& read, Loading& loading) {
  return Reader(file_size, read, loading).read();
}

void write_npy(const Value& value, const std::function<void(std::string_view)>& write) {
  if (Array* array = value.array()) {
    write(header_for(array->type(), array->shape()));
    return write(raw_bytes(*array));
  }
  const Number* number = value.number();
  if (!number) fail("a .npy file holds only an array or a number: use .mat");
  std::string data(byte_size(number->type), '\0');
  number->store(data.data());
  write(header_for(number->type, {}) + data);
}

}  // namespace qc
