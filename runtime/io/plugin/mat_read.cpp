// Reads versions 4 and 5 of MATLAB's .mat files; what MATLAB calls -v6 and -v7 is version 5.
//
// A file of version 5 is a row of elements, each a tag with a kind and a length, and then data. A variable is
// a matrix element, which may be deflated. It holds elements for its class, extents and name, and then for
// its numbers, or further matrices for its items or fields. Version 4 has five numbers and a name before each
// array.
//
// matio, which writes these files, does not serve to read them: it loses the names of objects and the
// variables of some writers, compares no length with the extents, and inflates an array only as a whole.
#include <algorithm>
#include <cstring>

#include "compiler/support/rounding.h"
#include "compiler/support/shapes.h"
#include "runtime/io/matlab.h"
#include "runtime/io/plugin/byte_source.h"
#include "runtime/io/samples.h"
#include "runtime/io/text_encoding.h"

namespace qc {
namespace {

using Extents = std::vector<int64_t>;

constexpr int64_t piece = 1 << 16;  // The bytes or numbers that pass through a buffer at once.
constexpr uint64_t max_padding = 4096;
constexpr int64_t max_empty_structs = 1 << 16;  // They take no room in the file, so nothing else bounds them.

enum Kind : uint8_t { Int32 = 5, Matrix = 14, Deflated, Utf8, Utf16, Utf32 };
enum Class : uint8_t { Cells = 1, Structs, OldObject, Chars, Sparse, Doubles, Function = 16, Opaque };
// From Doubles on.
constexpr Type class_types[] = {Type::F64, Type::F32, Type::I8,  Type::U8,  Type::I16,
                                Type::U16, Type::I32, Type::U32, Type::I64, Type::U64};

Type type_of_kind(uint32_t kind) {
  constexpr std::pair<uint32_t, Type> types[] = {{1, Type::I8},   {2, Type::U8},      {3, Type::I16},
                                                 {4, Type::U16},  {5, Type::I32},     {6, Type::U32},
                                                 {7, Type::F32},  {9, Type::F64},     {12, Type::I64},
                                                 {13, Type::U64}, {Utf16, Type::U16}, {Utf32, Type::U32}};
  for (const auto& [known, type] : types) {
    if (known == kind) return type;
  }
  damaged_mat("some numbers are of no known type");
}

// Where a variable lies in the file.
struct Stretch {
  uint64_t offset = 0;
  uint64_t bytes = 0;
  std::endian order = std::endian::little;
  Packing packing = Packing::None;
};

// The bytes of a variable, one after the other.
class Stream : public ByteSource {
 public:
  Stream(const InputFile& file, const Stretch& stretch)
      : ByteSource(file, stretch.packing, stretch.offset, stretch.bytes), order_(stretch.order) {}

  void require_items(uint64_t count, size_t size = 1) const {
    if (count > room() / size) damaged_mat("a variable claims more data than it has");
  }

  std::string take(size_t count) {
    require_items(count);
    std::string bytes;
    while (bytes.size() < count) {
      const size_t part = std::min<size_t>(piece, count - bytes.size());
      bytes.resize(bytes.size() + part);
      read(&bytes[bytes.size() - part], part);
    }
    return bytes;
  }

  uint32_t number() {
    char bytes[4];
    read(bytes, sizeof bytes);
    return ByteReader({bytes, sizeof bytes}, order_).number(sizeof bytes);
  }

  // MATLAB stores numbers in a narrower type than their own if they fit.
  void read_numbers(Type stored, Array& target) {
    const Type type = target.type() == Type::Bool ? Type::U8 : target.type();
    if (stored == type) {
      read(target.write(), target.bytes());
      if (order_ == std::endian::big) swap_bytes(target);
      return;
    }
    for (int64_t done = 0; done < target.count(); done += piece) {
      Array part(stored, {std::min(piece, target.count() - done)});
      read_numbers(stored, part);
      convert_samples(stored, part.read(), type, target.write() + done * byte_size(type), part.count());
    }
  }

 private:
  std::endian order_;
};

Layout layout_of(const Array& array, bool is_imaginary) {
  using enum Layout::Part;
  return {.is_column_major = true,
          .part = is_imaginary               ? Imaginary
                  : is_complex(array.type()) ? Real
                                             : Whole};
}

void fill(Array& array, bool is_imaginary, Stream& stream, Type stored, Loading& loading) {
  loading.fill(array, layout_of(array, is_imaginary),
               [&](std::span<const int64_t>, Array& block) { stream.read_numbers(stored, block); });
}

class Version5 {
 public:
  struct Head {
    uint64_t end = 0;
    uint8_t matlab_class = 0;  // 0 for an element without contents, which stands for [].
    bool is_complex = false;
    bool is_logical = false;
    Extents extents;
    std::string name;
  };

  Version5(const InputFile& file, const Stretch& stretch, Loading& loading)
      : file_(file), stream_(file, stretch), loading_(loading) {}

  Head head() {
    const Tag whole = tag();
    if (whole.kind != Matrix) damaged_mat("a variable or item is missing");
    Head head{.end = whole.end};
    if (whole.bytes == 0) return head;
    const ArrayPtr flags = list(tag(), Type::U32);
    if (flags->count() == 0) damaged_mat("a variable has no class");
    const uint32_t bits = samples<uint32_t>(*flags)[0];
    head.matlab_class = bits & 0xFF;
    head.is_logical = bits & 0x200;
    head.is_complex = bits & 0x800;
    if (head.matlab_class == 0) damaged_mat("a variable has no class");
    if (head.matlab_class != Opaque) {
      const ArrayPtr extents = list(tag(), Type::I64);
      head.extents.assign(samples<int64_t>(*extents).begin(), samples<int64_t>(*extents).end());
      while (head.extents.size() > 2 && head.extents.back() == 1) head.extents.pop_back();
    }
    head.name = bytes(tag());
    return head;
  }

  Value variable() {
    Value value = contents(head());
    stream_.finish();
    return value;
  }

 private:
  struct Tag {
    uint32_t kind;
    uint32_t bytes;
    uint64_t end;  // With padding.
  };

  // Up to 4 bytes of data may share 8 with their tag. Padding is skipped late, as a file may end without it.
  Tag tag() {
    stream_.skip_to(next_);
    const uint32_t first = stream_.number();
    const bool is_small = first >> 16;
    Tag tag{first & 0xFFFF, is_small ? first >> 16 : stream_.number(), 0};
    if (is_small && tag.bytes > 4) damaged_mat("a tag is impossible");
    tag.end = round_up(stream_.position() + tag.bytes, 8);
    // Octave miscounts the bytes of some matrices, so their length serves only to skip them.
    if (tag.kind == Matrix) return tag;
    stream_.require_items(tag.bytes);
    next_ = tag.end;
    return tag;
  }

  std::string bytes(const Tag& tag) { return stream_.take(tag.bytes); }

  ArrayPtr list(const Tag& tag, Type type) {
    const Type stored = type_of_kind(tag.kind);
    auto array = std::make_shared<Array>(type, Shape{tag.bytes / byte_size(stored)});
    fill(*array, false, stream_, stored, loading_);
    return array;
  }

  Value item() {
    const Head inner = head();
    try {
      return contents(inner);
    } catch (const Unheld&) {
      next_ = inner.end;
      throw;
    }
  }

  Value cell(const Extents& extents, int64_t count) {
    stream_.require_items(count, 8);
    Value flat = matlab_cell(count, loading_, [&](int64_t) { return item(); });
    if (count == 0 || extents.size() < 2 || extents.size() > max_rank || is_vector(Shape(extents)) ||
        !file_.head(mat_header_bytes).starts_with(mat_own_header))
      return flat;
    auto matrix = std::make_shared<Cell>(Cell{std::vector<Value>(count), false, Shape(extents)});
    const std::vector<int64_t> offsets = row_major_offsets(matrix->extents);
    for (int64_t i = 0; i < count; ++i) matrix->items[offsets[i]] = std::move(flat.cell()->items[i]);
    return matrix;
  }

  Value contents(const Head& head) {
    const int64_t count = matlab_count(head.extents);
    switch (head.matlab_class) {
      case 0: return std::make_shared<Array>(Type::F64, Shape{0, 0});
      case Cells: return cell(head.extents, count);
      case Structs: return structs(count);
      case Chars: return text(head.extents, count);
      case Sparse: return sparse(head, tag());
      case Function: refuse_matlab_object("function_handle");
      case Opaque: tag(); [[fallthrough]];  // The name of the type system, which is MCOS or java.
      case OldObject: refuse_matlab_object(bytes(tag()));
      default: break;
    }
    if (head.matlab_class > Opaque) refuse_matlab_object("object");
    const Tag data = tag();
    // Octave gives a logical sparse matrix the class of a dense one. Its list of rows betrays it.
    if (head.is_logical && data.kind == Int32 && class_types[head.matlab_class - Doubles] == Type::U8)
      return sparse(head, data);
    return matlab_array(numbers(head, data, head.extents, false));
  }

  ArrayPtr numbers(const Head& head, const Tag& first, const Extents& extents, bool is_sparse) {
    Type type = is_sparse ? Type::F64 : class_types[head.matlab_class - Doubles];
    if (head.is_logical) type = Type::Bool;
    if (head.is_complex) type = complex_type(type == Type::F32 ? type : Type::F64);
    const int64_t count = matlab_count(extents);
    ArrayPtr array;
    for (int part = 0; part < 1 + head.is_complex; ++part) {
      const Tag data = part == 0 ? first : tag();
      Type stored = data.bytes == 0 ? Type::U8 : type_of_kind(data.kind);
      // MATLAB tags the bytes of a logical sparse matrix as doubles, and may keep room for more entries.
      if (is_sparse && head.is_logical && data.bytes / byte_size(stored) < count) stored = Type::U8;
      if (const int64_t held = data.bytes / byte_size(stored); is_sparse ? held < count : held != count)
        damaged_mat(fmt::format("an array of {} elements has data for {}", count, held));
      if (!array) array = loading_.make_array(type, extents);
      fill(*array, part == 1, stream_, stored, loading_);
    }
    return array;
  }

  Value sparse(const Head& head, const Tag& first) {
    const ArrayPtr rows = list(first, Type::I64);
    const ArrayPtr starts = list(tag(), Type::I64);
    if (head.extents.size() != 2 || starts->count() <= head.extents[1])
      damaged_mat("a sparse matrix lacks columns");
    const Extents columns =
        sparse_columns(samples<int64_t>(*starts).first(head.extents[1] + 1), rows->count());
    const ArrayPtr values = numbers(head, tag(), {std::ssize(columns)}, true);
    return matlab_sparse(head.extents, samples<int64_t>(*rows), columns, *values, loading_);
  }

  Value text(const Extents& extents, int64_t count) {
    const Tag data = tag();
    if (data.kind != Utf8) {
      const ArrayPtr units = list(data, data.kind == Utf32 ? Type::U32 : Type::U16);
      return matlab_text(extents, raw_bytes(*units), byte_size(units->type()), loading_);
    }
    // The extents count bytes for Octave, units of UTF-16 for MATLAB, and code points for SciPy.
    const std::string narrow = bytes(data);
    if (data.bytes == count) return matlab_text(extents, narrow, 1, loading_);
    const std::string wide = recode(utf8_or_unheld(narrow, "UTF-8"), "UTF-8", "UTF-16LE");
    if (std::ssize(wide) / 2 == count) return matlab_text(extents, wide, 2, loading_);
    return matlab_text(extents, recode(narrow, "UTF-8", "UTF-32LE"), 4, loading_);
  }

  Value structs(int64_t count) {
    const ArrayPtr widths = list(tag(), Type::U32);
    const size_t width = widths->count() == 1 ? samples<uint32_t>(*widths)[0] : 0;
    const std::string padded = bytes(tag());
    if (width == 0 ? !padded.empty() : padded.size() % width != 0) damaged_mat("the names of fields are cut");
    std::vector<Variable> fields;
    for (size_t at = 0; at < padded.size(); at += width)
      fields.push_back({padded.substr(at, strnlen(&padded[at], width)), [this] { return item(); }});
    if (!fields.empty()) {
      stream_.require_items(count, 8 * fields.size());
    } else if (count > max_empty_structs) {
      throw Unheld(fmt::format("{} structs without fields", count));
    }
    return matlab_structs(count, loading_, [&](int64_t) { return loading_.object_of(fields); });
  }

  const InputFile& file_;
  Stream stream_;
  Loading& loading_;
  uint64_t next_ = 0;  // Where the next tag is.
};

// Describes the variable at `offset`, and gives the offset after it.
uint64_t list_version_5(const InputFile& file, uint64_t offset, std::endian order, Loading& loading,
                        Variable& variable) {
  const std::string tag = file.read(offset, 8);
  ByteReader reader(tag, order);
  const bool is_deflated = reader.number(4) == Deflated;
  const uint64_t bytes = reader.number(4);
  file.require(offset + 8, bytes);
  const Stretch stretch =
      is_deflated ? Stretch{offset + 8, bytes, order, Packing::Zlib} : Stretch{offset, bytes + 8, order};
  variable.name = Version5(file, stretch, loading).head().name;
  variable.read = [&file, stretch, &loading] { return Version5(file, stretch, loading).variable(); };
  return offset + 8 + bytes;
}

struct Version4 {
  enum Form : uint8_t { Numbers, Text, Triplets };

  Stretch data;
  Type stored;
  uint32_t form;
  Extents extents;
  bool is_complex;

  Value read(const InputFile& file, Loading& loading) const {
    Stream stream(file, data);
    if (form == Numbers) {
      const ArrayPtr array = loading.make_array(is_complex ? complex_type(Type::F64) : Type::F64, extents);
      fill(*array, false, stream, stored, loading);
      if (is_complex) fill(*array, true, stream, stored, loading);
      return matlab_array(array);
    }
    const auto list = [&](Type type, int64_t count) {
      ArrayPtr array = loading.make_array(type, Extents{count});
      fill(*array, false, stream, stored, loading);
      return array;
    };
    if (form == Text)
      return matlab_text(extents, raw_bytes(*list(Type::U16, matlab_count(extents))), 2, loading);

    // A row, a column and a value for each entry, counted from 1. The last row has the extents.
    if (extents[0] < 1 || extents[1] < 3 || extents[1] > 4) damaged_mat("a sparse matrix lacks columns");
    Extents places[2];
    Extents dense;
    for (Extents& indices : places) {
      const ArrayPtr numbers = list(Type::U32, extents[0]);
      for (const int64_t index : samples<uint32_t>(*numbers)) indices.push_back(index - 1);
      dense.push_back(indices.back() + 1);
      indices.pop_back();
    }
    const ArrayPtr values = list(extents[1] == 4 ? complex_type(Type::F64) : Type::F64, extents[0]);
    if (extents[1] == 4) fill(*values, true, stream, stored, loading);
    return matlab_sparse(dense, places[0], places[1], *values, loading);
  }
};

uint64_t list_version_4(const InputFile& file, uint64_t offset, Loading& loading, Variable& variable) {
  constexpr Type precisions[] = {Type::F64, Type::F32, Type::I32, Type::I16, Type::U16, Type::U8};
  const std::string header = file.read(offset, 20);
  // The decimal digits of the first number: 1 for big-endian, 0, the precision, and the form.
  const bool is_big_endian = ByteReader(header).number(4) >= 1000;
  ByteReader reader(header, is_big_endian ? std::endian::big : std::endian::little);
  const uint32_t digits = reader.number(4) - (is_big_endian ? 1000 : 0);
  const Extents extents{reader.number(4), reader.number(4)};
  const uint32_t imaginary_parts = reader.number(4);
  const uint32_t name_bytes = reader.number(4);
  if (digits / 10 >= std::size(precisions) || digits % 10 > Version4::Triplets || imaginary_parts > 1 ||
      name_bytes == 0) {
    if (offset > 0) damaged_mat("a variable or item is missing");
    fail("{}", unknown_data_format);
  }
  const std::string name = file.read(offset + header.size(), name_bytes);
  variable.name = name.substr(0, name.find('\0'));
  const Type stored = precisions[digits / 10];
  const uint64_t bytes =
      matlab_count(Extents{extents[0], extents[1], (1 + imaginary_parts) * byte_size(stored)});
  const Stretch data{offset + header.size() + name_bytes, bytes,
                     is_big_endian ? std::endian::big : std::endian::little};
  file.require(data.offset, bytes);
  variable.read = [&file, &loading,
                   array = Version4{data, stored, digits % 10, extents, imaginary_parts == 1}] {
    return array.read(file, loading);
  };
  return data.offset + bytes;
}

bool is_padding(const InputFile& file, uint64_t offset) {
  const uint64_t rest = file.size() - offset;
  return rest <= max_padding && file.read(offset, rest).find_first_not_of('\0') == std::string::npos;
}

Container list_variables(const InputFile& file, Loading& loading) {
  const bool is_version_4 = file.head(4).find('\0') != std::string::npos;
  const std::string header = is_version_4 ? "" : file.read(0, mat_header_bytes);
  const std::endian order = header.ends_with("MI") ? std::endian::big : std::endian::little;
  Container container{.is_object = header.starts_with(mat_object_header)};
  for (uint64_t offset = header.size(); offset == 0 || !is_padding(file, offset);) {
    Variable variable;
    offset = is_version_4 ? list_version_4(file, offset, loading, variable)
                          : list_version_5(file, offset, order, loading, variable);
    // MATLAB keeps the state of all objects in a last variable without a name.
    if (!variable.name.empty()) container.variables.push_back(std::move(variable));
  }
  return container;
}

}  // namespace

extern "C" [[gnu::visibility("default")]] const OpenContainer qc_open_mat = list_variables;

}  // namespace qc
