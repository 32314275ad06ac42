#include "compiler/support/shapes.h"

#include <algorithm>
#include <vector>

namespace qc {
namespace {

bool is_row_for_channels(const Shape& row, const Shape& image) {
  return image.rank == 3 && row == Shape{1, image[2]};
}

Shape repeated_to_match(const Shape& a, const Shape& b) {
  Shape result = a.rank >= b.rank ? a : b;
  for (int d = 0; d < max_rank; ++d) {
    if (a[d] != b[d] && a[d] != 1 && b[d] != 1) {
      throw Error({}, fmt::format("the sizes {} and {} do not match", size_text(a), size_text(b)),
                  is_row_for_channels(a, b) || is_row_for_channels(b, a)
                      ? "for a value in each channel, write `reshape(v, 1, 1, [])`"
                      : "in each dimension the extents must be equal, or one of them 1");
    }
    result.extents[d] = a[d] == 1 ? b[d] : a[d];
  }
  return result;
}

}  // namespace

bool same_but_for_ones(const Shape& a, const Shape& b) {
  const auto squeezed = [](std::array<int64_t, max_rank> extents) {
    std::fill(std::remove(extents.begin(), extents.end(), 1), extents.end(), 1);
    return extents;
  };
  return squeezed(a.extents) == squeezed(b.extents);
}

std::string_view array_kind(int rank) {
  constexpr std::array kinds{"vec", "vec", "mat", "cube", "cube{4}", "cube{5}", "cube{6}"};
  return kinds.at(rank);
}

std::optional<Type> element_type_named(std::string_view name, Type scalar) {
  if (name == "int32") return Type::I32;
  if (name == "single") return Type::F32;
  if (name == "double") return Type::F64;
  for (auto i = static_cast<int>(Type::I8); i <= static_cast<int>(Type::C64); ++i) {
    if (type_name(static_cast<Type>(i), scalar) == name) return static_cast<Type>(i);
  }
  return std::nullopt;
}

Broadcast broadcast(std::span<const Shape> operands) {
  Broadcast result;
  const auto higher = std::ranges::find_if(operands, [](const Shape& shape) { return shape.rank > 1; });
  for (size_t i = 0; i < operands.size(); ++i) {
    Shape& own = result.operands.at(i) = operands[i];
    // Beside a mat a vec is a row, unless the mat is a column of its own length.
    if (own.rank == 1 && higher != operands.end()) {
      const bool is_column = *higher == Shape{own[0], 1};
      result.has_vec_as_column = result.has_vec_as_column || (is_column && own[0] > 1);
      own = is_column ? *higher : Shape{1, own[0]};
    }
    result.shape = repeated_to_match(result.shape, own);
  }
  return result;
}

Diagnostic vec_as_column_warning() {
  return {.message = "this vec meets a column of its own length, so it counts as a column and makes no grid",
          .fix = "for a grid use `[X, Y] = meshgrid(xs, ys)`; for a column, `transpose` the vec",
          .is_warning = true};
}

ProductShape product_shape(const Shape& a, const Shape& b) {
  const Shape left = visible_shape(a);
  const bool b_is_column = b.rank == 1 && left[1] != 1;
  const Shape right = b_is_column ? Shape{b[0], 1} : visible_shape(b);
  if (left[1] != right[0] || left.count_from(2) != 1 || right.count_from(2) != 1) {
    throw Error({},
                fmt::format("the sizes {} and {} do not fit in a matrix product", size_text(a), size_text(b)),
                "`.*` multiplies element by element");
  }
  const bool is_vec = a.rank == 1 || b_is_column;
  return {left[0], left[1], right[1], is_vec ? Shape{left[0] * right[1]} : Shape{left[0], right[1]}};
}

Shape literal_shape(std::span<const Shape> items) {
  const auto is_number = [](const Shape& item) { return item.rank == 0; };
  const bool joins =
      std::ranges::any_of(items, is_number) || (items.size() > 1 && std::ranges::count(items, Shape{0}) > 0);
  if (items.empty() || (joins && std::ranges::all_of(items, is_vector))) {
    int64_t count = 0;
    for (const Shape& item : items) count += item.count();
    return {count};
  }
  const Shape& first = items[0];
  for (const Shape& item : items) {
    if (item == first || (first.rank == 1 && is_vector(item) && item.count() == first[0])) continue;
    throw Error(
        {},
        fmt::format("the rows of an array have one size, not {} and {}", size_text(first), size_text(item)),
        "horzcat and vertcat join arrays");
  }
  std::vector<int64_t> extents{std::ssize(items)};
  extents.insert(extents.end(), first.extents.begin(), first.extents.begin() + first.rank);
  return Shape(extents);
}

Type literal_type(std::span<const Type> items, Type scalar) {
  Type type = items.empty() ? scalar : items[0] == Type::Bool ? Type::I32 : items[0];
  for (const Type item : items) type = item == type ? type : common_type(type, item);
  return type;
}

Type range_type(std::span<const Type> parts) {
  Type type = Type::I32;
  for (const Type part : parts) type = common_type(type, part);
  if (is_complex(type)) fail("a range is made of real numbers");
  return type == Type::U32 ? Type::I64 : type;  // The step may be negative.
}

Shape made_shape(Shape sizes, int rank) {
  if (rank == 1 && is_vector(sizes)) sizes = Shape{sizes.count()};
  if (rank == 3 && sizes.rank == 2) sizes.rank = 3;
  if (rank == 2 && sizes.rank == 3 && sizes[2] == 1) sizes.rank = 2;
  if (rank != 0 && sizes.rank != rank && !(rank == 3 && sizes.rank > 3) && !(rank == 2 && sizes.rank == 3)) {
    fail("a {} has {} dimension{}, so its size cannot be {}", array_kind(rank), rank, rank > 1 ? "s" : "",
         sizes.text());
  }
  return sizes;
}

}  // namespace qc
