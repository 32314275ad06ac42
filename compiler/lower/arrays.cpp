#include "compiler/lower/arrays.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "compiler/lower/mixed.h"
#include "compiler/support/error.h"
#include "compiler/support/shapes.h"
#include "compiler/support/thresholds.h"

namespace qc::lower {
namespace {

using ir::Op;
using ir::Value;
using Kind = Symbol::Kind;

constexpr int64_t max_local_bytes = int64_t{256} << 10;

}  // namespace

Value Arrays::extent(const Symbol& symbol, int dimension) {
  if (symbol.shape[dimension] == Extents::unknown)
    return b.op(Op::Max, symbol.formula->extents[dimension], ir::integer(0));
  if (!symbol.is(Kind::Array)) return ir::integer(symbol.shape[dimension]);
  const int stored = dimension < symbol.rank() ? symbol.dimensions[dimension] : -1;
  return stored < 0 ? ir::integer(1) : b.size(b.kernel().buffers[symbol.buffer].extents[stored]);
}

bool Arrays::has_extent_one(const Symbol& symbol, int dimension) {
  if (symbol.shape[dimension] == Extents::unknown)
    doubt(b.op(Op::Eq, symbol.formula->extents[dimension], ir::integer(1)));
  if (!symbol.is(Kind::Array)) return symbol.shape[dimension] == 1;
  const int stored = dimension < symbol.rank() ? symbol.dimensions[dimension] : -1;
  return stored < 0 || inputs_.is_one(b.kernel().buffers[symbol.buffer].extents[stored]);
}

Shape Arrays::fixed_shape(const Symbol& symbol) {
  if (!symbol.has_elements())
    fail("{} cannot stand where numbers are needed in a kernel", symbol.description());
  return extents(symbol).all();
}

Extents Arrays::extents(const Symbol& symbol) {
  if (!symbol.is(Kind::Array) && !symbol.is(Kind::Formula)) return {symbol.shape};
  Shape shape;
  shape.rank = symbol.rank();
  for (int d = 0; d < shape.rank; ++d)
    shape.extents[d] = extent(symbol, d).is_constant() ? extent(symbol, d).bits : Extents::unknown;
  return {shape, [this, symbol](int d) { return has_extent_one(symbol, d); },
          [this, symbol](int d) {
            return inputs_.require(extent(symbol, d), "the size of an array used whole").integer;
          }};
}

std::optional<Symbol> Arrays::with_rank(Symbol symbol, int rank) {
  if (symbol.rank() == rank) return symbol;
  std::vector<int> kept(symbol.rank());
  std::iota(kept.begin(), kept.end(), 0);
  if (kept.size() == 1) kept.insert(kept.begin(), -1);
  while (std::ssize(kept) > rank && has_extent_one(symbol, kept.back())) kept.pop_back();
  while (rank == 1 && kept.size() > 1 && has_extent_one(symbol, kept.front())) kept.erase(kept.begin());
  if (std::ssize(kept) > rank) return std::nullopt;
  kept.resize(rank, -1);

  if (symbol.is(Kind::Formula)) {
    ir::Values own;
    for (const int d : kept) own.push_back(d < 0 ? ir::integer(1) : symbol.formula->extents[d]);
    const Symbol view = deferred(*fitted(*symbol.formula, own), symbol.type);
    symbol.shape = view.shape;
    symbol.formula = view.formula;
    return symbol;
  }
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

Symbol Arrays::of_items(const Shape& shape, std::vector<Element> items, std::optional<Type> type) {
  if (!type) type = items.empty() ? scalar_ : items[0].type;
  for (const Element& item : items) type = item.type == type ? item.type : common_type(*type, item.type);
  unify(b, items, *type);
  return {.kind = shape.rank == 0 ? Kind::Number : Kind::Vector,
          .type = items.empty() ? *type : items[0].type,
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
  // The interpreter runs such operations as kernels of their own.
  if (is_host_ && shape.count() > threshold::items_stored_by_host_loop())
    fail("it keeps {} elements at once", shape.count());
  if (bytes > max_local_bytes) {
    fail("an array of size {} is too large to make in a kernel: the limit is {} KiB", shape.text(),
         max_local_bytes >> 10);
  }
  if (is_complex(type)) buffer.extents.push_back({2});
  symbol.buffer = b.add_buffer(std::move(buffer));
  return symbol;
}

ir::Values Arrays::coordinates(const Shape& shape, Value offset) {
  ir::Values result(shape.rank);
  for (int d = shape.rank - 1; d >= 0; --d) {
    result[d] = d == 0 ? offset : b.op(Op::Rem, offset, ir::integer(shape[d]));
    offset = b.op(Op::Div, offset, ir::integer(shape[d]));
  }
  return result;
}

Value Arrays::offset(const Shape& shape, const ir::Values& coordinates) {
  Value result = ir::integer(0);
  for (int d = 0; d < shape.rank; ++d) result = b.add(b.mul(result, shape[d]), coordinates[d]);
  return result;
}

Symbol Arrays::build(const Shape& shape, const Maker& make) {
  return computed({constants(shape), [&](const ir::Values& at) { return make(offset(shape, at)); }}, scalar_);
}

Element Arrays::item(const Symbol& symbol, Value offset) {
  if (symbol.is(Kind::Number)) return symbol.items[0];
  return read(symbol, coordinates(fixed_shape(symbol), offset), {});
}

Symbol Arrays::in_registers(const Symbol& symbol) {
  if (symbol.is(Kind::Formula)) return in_registers(stored(symbol));
  if (!symbol.is(Kind::Array)) return symbol;
  const Shape shape = fixed_shape(symbol);
  std::vector<Element> items;
  items.reserve(shape.count());
  for (int64_t i = 0; i < shape.count(); ++i) items.push_back(item(symbol, ir::integer(i)));
  Symbol vector = of_items(shape, std::move(items), symbol.type);
  vector.keeps_type = symbol.keeps_type;
  return vector;
}

Symbol Arrays::in_memory(const Symbol& symbol) {
  if (symbol.is(Kind::Array)) return symbol;
  if (symbol.is_mixed()) doubt(b.op(Op::Not, symbol.items[0].is_wide));
  const Shape shape = symbol.is(Kind::Number) ? Shape{1} : symbol.shape;
  Symbol array = allocate("items", symbol.type, shape, ir::Space::Private);
  array.keeps_type = ir::boolean(true);
  for (size_t i = 0; i < symbol.items.size(); ++i) {
    write(array, coordinates(shape, ir::integer(static_cast<int64_t>(i))), {}, std::nullopt, symbol.items[i]);
  }
  return array;
}

void Arrays::doubt(Value condition) {
  if (!is_host_) return;
  b.when(condition, [&] {
    fault({"this needs the interpreter"});
    b.kernel().sites.back().kind = ir::Site::Kind::Doubt;
  });
}

Symbol Arrays::certain(Symbol symbol) {
  doubt(b.op(Op::Not, std::exchange(symbol.is_vector, ir::boolean(true))));
  const Value actual = std::exchange(symbol.small_type, {});
  if (actual) doubt(b.op(Op::Ne, actual, symbol.type_code()));
  return symbol;
}

}  // namespace qc::lower
