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

// Whether the result of `fn` on two uint8 values is one too.
bool keeps_small_types(Fn fn) {
  return fn == Fn::Min || fn == Fn::Max || fn == Fn::Clamp || fn == Fn::Select || fn == Fn::Real ||
         fn == Fn::Conj;
}

Type type_without_items(Fn fn, std::span<const Symbol> arguments, Type scalar) {
  std::vector<Type> types;
  for (const Symbol& argument : arguments) types.push_back(argument.type);
  return result_type(fn, types, scalar);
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
  return extents(symbol).all();
}

Extents Arrays::extents(const Symbol& symbol) {
  if (!symbol.is(Kind::Array)) return {symbol.shape};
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
    if (is_host_ && item.is_mixed())
      fail("it makes a long vector whose element type depends on the path taken");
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

Value Arrays::shared_small_type(std::span<const Symbol> symbols, bool keeps_truth) {
  if (std::ranges::none_of(symbols, [](const Symbol& symbol) { return bool(symbol.small_type); })) return {};
  const Value plain = ir::integer(static_cast<int>(Type::I32));
  const Value first = symbols[0].type_code();
  Value agree =
      keeps_truth ? ir::boolean(true) : b.op(Op::Ne, first, ir::integer(static_cast<int>(Type::Bool)));
  for (const Symbol& symbol : symbols) agree = b.both(agree, b.op(Op::Eq, symbol.type_code(), first));
  const auto is_plain = [&](const Symbol& symbol) { return symbol.type_code() == plain; };
  return std::ranges::any_of(symbols, is_plain) ? Value{} : b.select(agree, first, plain);
}

Symbol Arrays::map(Fn fn, std::vector<Symbol> arguments) {
  std::vector<Shape> shapes;
  shapes.reserve(arguments.size());
  for (const Symbol& argument : arguments) shapes.push_back(fixed_shape(argument));
  const Broadcast lined_up = broadcast(shapes);
  const Shape& shape = lined_up.shape;
  if (lined_up.has_vec_as_column && !b.location.file->is_library) {
    Diagnostic warning = vec_as_column_warning();
    warning.location = b.location;
    inputs_.warn(std::move(warning));
  }

  Symbol result = build(shape, [&](Value offset) {
    std::vector<Element> elements;
    for (size_t i = 0; i < arguments.size(); ++i) {
      const Shape& own = lined_up.operands.at(i);
      Value at = own.count() == shape.count() ? offset : ir::integer(0);
      for (int d = 0; d < shape.rank && own.count() != shape.count(); ++d) {
        if (own[d] != 1) at = b.add(b.mul(at, own[d]), coordinates(shape, offset)[d]);
      }
      elements.push_back(item(arguments[i], at));
    }
    if (is_host_ && may_have_three_types(elements))
      fail("it computes a number of three types, depending on the path");
    return apply(b, fn, elements, scalar_);
  });
  if (shape.count() == 0) result.type = type_without_items(fn, arguments, scalar_);
  if (keeps_small_types(fn)) {
    const bool selects = fn == Fn::Select;
    result.small_type =
        shared_small_type(std::span(arguments).subspan(selects), selects || arguments.size() == 1);
  }
  if (result.is(Kind::Number)) return result;

  // Numbers alone give a number.
  const bool is_uniform = result.is(Kind::Vector) && std::ranges::all_of(shapes, [&](const Shape& own) {
                            return own.rank == 0 || own == shape;
                          });
  result.is_vector = ir::boolean(!is_uniform);
  result.keeps_type = ir::boolean(is_conversion(fn));
  for (const Symbol& argument : arguments) {
    if (argument.is(Kind::Number)) continue;
    if (!is_uniform) doubt(b.op(Op::Not, argument.is_vector));
    result.is_vector = b.op(Op::Or, result.is_vector, argument.is_vector);
    result.keeps_type = b.op(Op::Or, result.keeps_type, argument.keeps_type);
  }
  if (result.type == Type::Bool) result.keeps_type = ir::boolean(false);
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

Symbol Arrays::matrix_product(const Symbol& left, const Symbol& right) {
  const ProductShape shape = product_shape(fixed_shape(left), fixed_shape(right));
  Symbol product = build(shape.result, [&](Value offset) {
    const ir::Values at = coordinates({shape.rows, shape.columns}, offset);
    return fold(Fn::Add, Element::of(ir::integer(0)), shape.inner, [&](Value k) {
      return combine(Fn::Mul, item(left, b.add(b.mul(at[0], shape.inner), k)),
                     item(right, b.add(b.mul(k, shape.columns), at[1])));
    });
  });
  product.keeps_type = b.op(Op::Or, left.keeps_type, right.keeps_type);
  return product;
}

}  // namespace qc::lower
