#include "compiler/lower/arrays.h"

#include <algorithm>
#include <numeric>

#include "compiler/lower/mixed.h"
#include "compiler/support/error.h"
#include "compiler/support/thresholds.h"

namespace qc::lower {
namespace {

using ir::Op;
using ir::Value;
using Kind = Symbol::Kind;

constexpr int64_t max_local_bytes = int64_t{256} << 10;

// A vec lies along the rows, unless it stands beside a column of its own length.
Shape aligned(const Shape& shape, const Shape& other) {
  if (shape.rank != 1 || other.rank < 2) return shape;
  return other.rank == 2 && other[1] == 1 && other[0] == shape[0] ? other : Shape{1, shape[0]};
}

Shape broadcast(const Shape& first, const Shape& second) {
  Shape result = aligned(first, second);
  const Shape other = aligned(second, first);
  result.rank = std::max(result.rank, other.rank);
  for (int d = 0; d < max_rank; ++d) {
    if (result[d] != other[d] && result[d] != 1 && other[d] != 1) {
      fail("the sizes {} and {} do not match", first.text(), second.text());
    }
    if (result[d] == 1) result.extents[d] = other[d];
  }
  return result;
}

}  // namespace

Value Arrays::extent(const Symbol& symbol, int dimension) {
  if (!symbol.is(Kind::Array)) return ir::integer(symbol.shape[dimension]);
  const int stored = dimension < symbol.rank() ? symbol.dimensions[dimension] : -1;
  return stored < 0 ? ir::integer(1) : b.size(b.kernel().buffers[symbol.buffer].extents[stored]);
}

bool Arrays::has_extent_one(const Symbol& symbol, int dimension) {
  if (!symbol.is(Kind::Array)) return symbol.shape[dimension] == 1;
  const int stored = dimension < symbol.rank() ? symbol.dimensions[dimension] : -1;
  return stored < 0 || inputs_.is_one(b.kernel().buffers[symbol.buffer].extents[stored]);
}

Shape Arrays::fixed_shape(const Symbol& symbol) {
  if (!symbol.has_elements())
    fail("{} cannot stand where numbers are needed in a kernel", symbol.description());
  if (!symbol.is(Kind::Array)) return symbol.shape;
  Shape shape;
  shape.rank = symbol.rank();
  for (int d = 0; d < shape.rank; ++d) {
    shape.extents[d] = inputs_.require(extent(symbol, d), "the size of an array used whole").integer;
  }
  return shape;
}

std::optional<Symbol> Arrays::with_rank(Symbol symbol, int rank) {
  if (symbol.rank() == rank) return symbol;
  std::vector<int> kept(symbol.rank());
  std::iota(kept.begin(), kept.end(), 0);
  if (kept.size() == 1) kept.insert(kept.begin(), -1);
  while (std::ssize(kept) > rank && has_extent_one(symbol, kept.back())) kept.pop_back();
  if (rank == 1 && kept.size() == 2 && has_extent_one(symbol, 0)) kept.erase(kept.begin());
  if (std::ssize(kept) > rank) return std::nullopt;
  kept.resize(rank, -1);

  std::vector<int64_t> extents;
  for (int& d : kept) {
    extents.push_back(d < 0 ? 1 : symbol.shape[d]);
    if (d >= 0 && symbol.is(Kind::Array)) d = symbol.dimensions[d];
  }
  if (symbol.is(Kind::Array)) {
    symbol.dimensions = kept;
  } else {
    symbol.kind = Kind::Vector;
    symbol.shape = Shape(extents);
  }
  return symbol;
}

Symbol Arrays::of_items(const Shape& shape, std::vector<Element> items) {
  Type type = items.empty() ? scalar_ : items[0].type;
  for (const Element& item : items) type = item.type == type ? type : common_type(type, item.type);
  unify(b, items, type);
  return {.kind = shape.rank == 0 ? Kind::Number : Kind::Vector,
          .type = type,
          .items = std::move(items),
          .shape = shape};
}

Symbol Arrays::allocate(const std::string& name, Type type, const Shape& shape, ir::Space space) {
  ir::Buffer buffer{name, type == Type::Bool ? Type::U8 : real_type(type), {}, space};
  Symbol symbol{.kind = Kind::Array, .type = type, .stored = type};
  double bytes = byte_size(type);
  for (int d = 0; d < shape.rank; ++d) {
    if (shape[d] < 0) fail("the size {} has a negative extent", shape.text());
    bytes *= static_cast<double>(shape[d]);
    buffer.extents.push_back({shape[d]});
    symbol.dimensions.push_back(d);
  }
  if (bytes > max_local_bytes) {
    fail("an array of size {} is too large to make in a kernel: the limit is {} KiB", shape.text(),
         max_local_bytes >> 10);
  }
  if (is_complex(type)) buffer.extents.push_back({2});
  symbol.buffer = b.add_buffer(std::move(buffer));
  return symbol;
}

void Arrays::each(int64_t count, const std::function<void(Value)>& visit) {
  if (count <= threshold::items_in_registers()) {
    for (int64_t i = 0; i < count; ++i) visit(ir::integer(i));
    return;
  }
  longest_operation_ = std::max(longest_operation_, count);
  // The interpreter runs such operations as kernels of their own.
  if (is_host_ && count > threshold::items_in_parallel_loop()) fail("it works on {} elements at once", count);
  if (count > ir::Interval::of(Type::I32).high) fail("{} elements are too many for one position", count);
  b.loop(ir::integer(0), ir::integer(count - 1), visit);
}

ir::Values Arrays::coordinates(const Shape& shape, Value offset) {
  ir::Values result(shape.rank);
  for (int d = shape.rank - 1; d >= 0; --d) {
    result[d] = d == 0 ? offset : b.op(Op::Rem, offset, ir::integer(shape[d]));
    offset = b.op(Op::Div, offset, ir::integer(shape[d]));
  }
  return result;
}

Symbol Arrays::build(const Shape& shape, const Maker& make) {
  std::vector<Element> items;
  Symbol array;
  each(shape.count(), [&](Value offset) {
    const Element item = make(offset);
    if (offset.is_constant()) return items.push_back(item);
    array = allocate("items", item.type, shape, ir::Space::Private);
    write(array, coordinates(shape, offset), {}, std::nullopt, item);
  });
  return array.is(Kind::Array) ? array : of_items(shape, std::move(items));
}

Element Arrays::item(const Symbol& symbol, Value offset) {
  if (symbol.is(Kind::Number)) return symbol.items[0];
  return read(symbol, coordinates(fixed_shape(symbol), offset), {});
}

Symbol Arrays::in_registers(const Symbol& symbol) {
  if (!symbol.is(Kind::Array)) return symbol;
  const Shape shape = fixed_shape(symbol);
  std::vector<Element> items;
  for (int64_t i = 0; i < shape.count(); ++i) items.push_back(item(symbol, ir::integer(i)));
  return of_items(shape, std::move(items));
}

Symbol Arrays::in_memory(const Symbol& symbol) {
  if (symbol.is(Kind::Array)) return symbol;
  if (is_host_ && !std::ranges::all_of(symbol.items, widens_exactly))
    fail("it indexes a short vector whose element type depends on the path taken");
  const Shape shape = symbol.is(Kind::Number) ? Shape{1} : symbol.shape;
  Symbol array = allocate("items", symbol.type, shape, ir::Space::Private);
  array.widens = false;
  for (size_t i = 0; i < symbol.items.size(); ++i) {
    write(array, coordinates(shape, ir::integer(static_cast<int64_t>(i))), {}, std::nullopt, symbol.items[i]);
  }
  return array;
}

Symbol Arrays::map(Fn fn, const std::vector<Symbol>& arguments) {
  Shape shape;
  for (const Symbol& argument : arguments) shape = broadcast(shape, fixed_shape(argument));
  Symbol result = build(shape, [&](Value offset) {
    std::vector<Element> elements;
    for (const Symbol& argument : arguments) {
      const Shape own = aligned(fixed_shape(argument), shape);
      Value at = own.count() == shape.count() ? offset : ir::integer(0);
      for (int d = 0; d < shape.rank && own.count() != shape.count(); ++d) {
        if (own[d] != 1) at = b.add(b.mul(at, own[d]), coordinates(shape, offset)[d]);
      }
      elements.push_back(item(argument, at));
    }
    return apply(b, fn, elements, scalar_);
  });
  result.widens = result.is(Kind::Number) || result.type == Type::Bool ||
                  (fn < Fn::ToInt && std::ranges::all_of(arguments, &Symbol::widens));
  return result;
}

Element Arrays::fold(Fn fn, Element start, int64_t count, const Maker& make) {
  if (count <= threshold::items_in_registers()) {
    each(count, [&](Value offset) { start = combine(fn, start, make(offset)); });
    return start;
  }
  Symbol total = in_memory(Symbol::of(combine(fn, start, make(ir::integer(0)))));
  each(count, [&](Value offset) {
    b.when(b.op(Op::Ne, offset, ir::integer(0)),
           [&] { write(total, {ir::integer(0)}, {}, fn, make(offset)); });
  });
  return item(total, ir::integer(0));
}

Symbol Arrays::matrix_product(Symbol left, Symbol right) {
  const Shape first = fixed_shape(left);
  const Shape second = fixed_shape(right);
  const int64_t rows = first.rank == 1 ? 1 : first[0];
  const int64_t inner = first[first.rank - 1];
  const bool is_column = second.rank == 1 && inner == second[0];
  const int64_t columns = is_column ? 1 : second[second.rank - 1];
  if (first.rank > 2 || second.rank > 2 || inner != (second.rank == 1 && !is_column ? 1 : second[0])) {
    throw Error({},
                fmt::format("the sizes {} and {} do not suit a matrix product", first.text(), second.text()),
                "write .* to multiply element by element");
  }
  const Shape shape{rows, columns};
  Symbol product = build(first.rank == 1 || is_column ? Shape{shape.count()} : shape, [&](Value offset) {
    const ir::Values at = coordinates(shape, offset);
    return fold(Fn::Add, Element::of(ir::integer(0)), inner, [&](Value k) {
      return combine(Fn::Mul, item(left, b.add(b.mul(at[0], inner), k)),
                     item(right, b.add(b.mul(k, columns), at[1])));
    });
  });
  product.widens = left.widens && right.widens;
  return product;
}

}  // namespace qc::lower
