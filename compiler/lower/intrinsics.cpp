// The library functions that kernels have built in. Others are inlined from their source like any function.
#include <algorithm>
#include <cmath>
#include <numbers>

#include "compiler/ir/position.h"
#include "compiler/lower/lowering.h"
#include "compiler/lower/order.h"
#include "compiler/lower/static_value.h"

namespace qc::lower {
namespace {

using ir::Op;
using ir::Value;
using Kind = Symbol::Kind;

constexpr int64_t max_reported_values = 32;

Element integer(int64_t value) { return Element::of(ir::integer(value)); }

// A rearranged array takes wider values only if its source does.
Symbol like(const Symbol& source, Symbol result) {
  result.widens = source.widens;
  return result;
}

}  // namespace

std::optional<Symbol> Lowering::intrinsic(const std::string& name, const std::vector<Symbol>& arguments,
                                          int wanted) {
  const size_t count = arguments.size();
  if (const NamedFn* elementwise = find_elementwise(name, static_cast<int>(count)))
    return arrays.map(elementwise->fn, arguments);
  if (name == "print" || name == "disp") {
    if (is_host_) fail("it prints");
    report(Op::Print, arguments);
    return Symbol{};
  }
  if (name == "error" && count == 1) return report(Op::Fault, arguments), Symbol{};
  if (auto made = make_array(name, arguments)) return made;
  if (count == 0) return std::nullopt;

  const Symbol& x = arguments[0];
  if (name == "assert" && count <= 2) {
    std::vector message{
        Symbol{.kind = Kind::String, .text = count == 2 ? "assertion failed:" : "assertion failed"}};
    if (count == 2) message.push_back(arguments[1]);
    b.when(b.op(Op::Not, reduce("all", {x})->items[0].real), [&] { report(Op::Fault, message); });
    return Symbol{};
  }
  if (!x.has_elements()) return std::nullopt;
  if (name == "size" && count <= 2) {
    Symbol extents = size_of(arguments, wanted);
    extents.widens = extents.is(Kind::Number);
    return extents;
  }
  if (name == "reshape") {
    const Shape shape = shape_argument(std::span(arguments).subspan(1));
    if (shape.count() != arrays.fixed_shape(x).count())
      fail("cannot reshape {} to {}", x.description(), shape.text());
    return like(x, arrays.build(shape, [&](Value offset) { return arrays.item(x, offset); }));
  }
  if (auto reduced = reduce(name, arguments)) return reduced;
  if (count != 1) return std::nullopt;

  if (name == "numel" || name == "isempty" || name == "isscalar") {
    Value product = ir::integer(1, b.kernel().offset_type());
    for (int d = 0; d < x.rank(); ++d) product = b.mul(product, b.convert(arrays.extent(x, d), product.type));
    return Symbol::of(name == "numel" ? product
                                      : b.op(Op::Eq, product, ir::integer(name == "isscalar", product.type)));
  }
  if (name == "ndims" && x.rank() > 0) return Symbol::of(ir::integer(x.rank()));
  if (name == "copy")
    return like(x, arrays.build(arrays.fixed_shape(x), [&](Value offset) { return arrays.item(x, offset); }));
  if ((name == "sort" || name == "median") && !is_complex(x.type)) {
    const Shape shape = arrays.fixed_shape(x);
    const bool is_vector = std::ranges::max(shape.extents) == shape.count();
    if (shape.count() < 1 || shape.count() > most_sorted || (name == "sort" && !is_vector))
      fail("in a kernel, `{}` takes a vector of 1 to {} numbers", name, most_sorted);
    const std::vector<Element> items = arrays.in_registers(x).items;
    return name == "sort" ? like(x, arrays.of_items(shape, sorted(b, items)))
                          : Symbol::of(median(b, items, scalar_));
  }
  if (name == "transpose" && x.rank() <= 2) {
    if (x.rank() == 0) return x;
    const Symbol matrix = *arrays.with_rank(x, 2);
    const Shape shape{arrays.fixed_shape(matrix)[1], arrays.fixed_shape(matrix)[0]};
    const auto item_at = [&](Value offset) {
      const ir::Values at = arrays.coordinates(shape, offset);
      return arrays.read(matrix, {at[1], at[0]}, {});
    };
    return like(x, arrays.build(shape, item_at));
  }
  return std::nullopt;
}

Symbol Lowering::size_of(const std::vector<Symbol>& arguments, int wanted) {
  const Symbol x = *arrays.with_rank(arguments[0], std::max(arguments[0].rank(), 2));
  if (arguments.size() == 1) {
    const std::optional<Symbol> fitted = wanted > 1 && wanted <= max_rank ? arrays.with_rank(x, wanted) : x;
    const int rank = fitted.value_or(x).rank();
    return arrays.build({rank},
                        [&](Value d) { return Element::of(arrays.extent(x, static_cast<int>(d.bits))); });
  }
  return arrays.build(arrays.fixed_shape(arguments[1]), [&](Value offset) {
    const Value dimension = convert(b, arrays.item(arguments[1], offset), Type::I32).real;
    b.when(b.op(Op::Lt, dimension, ir::integer(0)), [&] {
      arrays.fault({"`size` counts dimensions from 0, so there is no dimension ", ""},
                   {Element::of(dimension)});
    });
    Value extent = ir::integer(1);
    for (int d = 0; d < x.rank(); ++d)
      extent = b.select(b.op(Op::Eq, dimension, ir::integer(d)), arrays.extent(x, d), extent);
    return Element::of(extent);
  });
}

Shape Lowering::shape_argument(std::span<const Symbol> sizes) {
  std::vector<int64_t> extents;
  for (const Symbol& size : sizes) {
    if (arrays.fixed_shape(size).count() > max_rank) fail("an array has at most {} dimensions", max_rank);
    for (const Element& item : arrays.in_registers(size).items) {
      const Number extent =
          inputs.require(convert(b, item, Type::F64).real, "the size of an array made in a kernel");
      if (extent.real != std::floor(extent.real))
        fail("a size must be a whole number, not {}", extent.text());
      extents.push_back(convert(extent, Type::I32).integer);
    }
  }
  return Shape(extents);
}

std::optional<Symbol> Lowering::make_array(const std::string& name, const std::vector<Symbol>& arguments) {
  if (name == "rand" || name == "randn") return random_array(shape_argument(arguments), name == "randn");
  if (arguments.empty()) return std::nullopt;
  if (name == "zeros" || name == "vec" || name == "mat" || name == "cube")
    return filled(scalar_, arguments, 0);
  if (name == "cvec" || name == "cmat" || name == "ccube") return filled(complex_type(scalar_), arguments, 0);
  if (name == "ivec") return filled(Type::I32, arguments, 0);
  if (name == "ones") return filled(scalar_, arguments, 1);
  // In a host loop, the stores show which iterations share the array.
  if (name == "uninit") return filled(scalar_, arguments, is_host_ ? std::optional(0) : std::nullopt);
  if (is_host_ || (name != "shared" && name != "shared_zeros")) return std::nullopt;
  if (b.kernel().block.empty()) fail("`{}` needs a kernel that is launched in blocks", name);
  Symbol tile = filled(scalar_, arguments, std::nullopt, ir::Space::Shared);
  b.kernel().buffers[tile.buffer].starts_zeroed = name == "shared_zeros";
  return tile;
}

Symbol Lowering::filled(Type type, std::span<const Symbol> sizes, std::optional<int> value, ir::Space space) {
  const Shape shape = shape_argument(sizes);
  Symbol array = arrays.allocate("local", type, shape, space);
  array.widens = false;
  arrays.each(value ? shape.count() : 0, [&](Value offset) {
    arrays.write(array, arrays.coordinates(shape, offset), {}, std::nullopt, integer(*value));
  });
  return array;
}

// vec[int](n) and its kin.
std::optional<Symbol> Lowering::typed_zeros(const ast::Expr& maker, const std::vector<Symbol>& sizes) {
  if (maker.kind != ast::ExprKind::Index || maker.operands.size() != 2 || maker.operands[0]->slot >= 0 ||
      sizes.empty())
    return std::nullopt;
  const std::string& kind = maker.operands[0]->text;
  const std::optional<Type> type = element_type_named(maker.operands[1]->text, scalar_);
  return type && (kind == "vec" || kind == "mat" || kind == "cube") ? std::optional(filled(*type, sizes, 0))
                                                                    : std::nullopt;
}

// A position counts its draws from the launch's seed. Host code takes a new seed at each call.
Symbol Lowering::random_array(const Shape& shape, bool is_normal) {
  Value seed = inputs.seed();
  if (is_host_) {
    Symbol& taken = frame().flag(Frame::SeedsTaken);
    const Value count = b.name(b.convert(taken.items[0].real, Type::I64), "rand");
    seed = b.add(seed, count);
    taken = Symbol::of(b.add(count, 1));
  }
  const auto uniform = [&](Value offset, int which) {
    if (is_host_) return random_uniform(b, seed, b.convert(offset, Type::I64), ir::integer(which), scalar_);
    const Value draw = arrays.item(draws_, ir::integer(0)).real;
    arrays.write(draws_, {ir::integer(0)}, {}, Fn::Add, integer(1));
    return random_uniform(b, seed, ir::position_rank(b), draw, scalar_);
  };
  return arrays.build(shape, [&](Value offset) {
    const Value first = uniform(offset, 0);
    if (!is_normal) return Element::of(first);
    // Box and Muller.
    const Value radius =
        b.op(Op::Sqrt, b.mul(ir::real(-2, scalar_), b.op(Op::Log, b.sub(ir::real(1, scalar_), first))));
    return Element::of(
        b.mul(radius, b.op(Op::Cos, b.mul(uniform(offset, 1), ir::real(2 * std::numbers::pi, scalar_)))));
  });
}

std::optional<Symbol> Lowering::reduce(const std::string& name, const std::vector<Symbol>& arguments) {
  const auto compute = [&](Fn fn, auto... operands) {
    return apply(b, fn, std::array{operands...}, scalar_);
  };
  const auto fold = [&](Fn fn, Element start, const Symbol& x) {
    return arrays.fold(fn, start, arrays.fixed_shape(x).count(),
                       [&](Value offset) { return arrays.item(x, offset); });
  };
  const auto start = [&](int value, const Symbol& x) {
    const Type type = x.items.empty() ? x.type : x.items[0].as_narrow().type;
    return convert(b, integer(value), common_type(Type::I64, type));
  };
  const auto total = [&](const Symbol& x) { return fold(Fn::Add, start(0, x), x); };
  const Symbol& x = arguments[0];
  if (name == "dotprod" && arguments.size() == 2) {
    const int64_t count = arrays.fixed_shape(x).count();
    if (count != arrays.fixed_shape(arguments[1]).count()) {
      fail("dotprod needs equal lengths, but gets {} and {}", x.description(), arguments[1].description());
    }
    return Symbol::of(arrays.fold(Fn::Add, Element::of(ir::zero(Type::I64)), count, [&](Value offset) {
      return compute(Fn::Mul, arrays.item(x, offset), arrays.item(arguments[1], offset));
    }));
  }
  if (arguments.size() != 1) return std::nullopt;
  if (name == "sum") return Symbol::of(total(x));
  if (name == "prod") return Symbol::of(fold(Fn::Mul, start(1, x), x));
  if (name == "mean") return Symbol::of(compute(Fn::Div, total(x), integer(arrays.fixed_shape(x).count())));
  if (name == "any") return Symbol::of(fold(Fn::Or, Element::of(ir::boolean(false)), x));
  if (name == "all") return Symbol::of(fold(Fn::And, Element::of(ir::boolean(true)), x));
  if (name == "min" || name == "max") {
    if (arrays.fixed_shape(x).count() == 0) fail("`{}` of an empty array has no value", name);
    return Symbol::of(fold(name == "min" ? Fn::Min : Fn::Max, arrays.item(x, ir::integer(0)), x));
  }
  if (name != "norm" || !arrays.with_rank(x, 1)) return std::nullopt;
  const Symbol lengths = arrays.map(Fn::Abs, {is_integer(x.type) ? arrays.map(Fn::ToScalar, {x}) : x});
  return Symbol::of(compute(Fn::Sqrt, total(arrays.map(Fn::Mul, {lengths, lengths}))));
}

void Lowering::report(Op op, const std::vector<Symbol>& arguments) {
  std::vector<std::string> pieces{""};
  std::vector<Element> values;
  const auto add = [&](Value value, const char* after) {
    values.push_back(Element::of(value));
    pieces.emplace_back(after);
  };
  for (const Symbol& argument : arguments) {
    if (&argument != &arguments.front()) pieces.back() += " ";
    if (argument.is(Kind::String)) {
      pieces.back() += argument.text;
      continue;
    }
    const Shape shape = arrays.fixed_shape(argument);
    if (std::ssize(values) + shape.count() > max_reported_values)
      fail("a kernel prints at most {} numbers at once", max_reported_values);
    const int depth = shape.count() > 0 ? shape.rank : 1;
    pieces.back() += std::string(depth, '[');
    for (int64_t i = 0; i < shape.count(); ++i) {
      const Element item = arrays.item(argument, ir::integer(i));
      int ended = 0;  // Dimensions that start anew at this item.
      for (int64_t rest = i; rest > 0 && rest % shape[depth - 1 - ended] == 0;)
        rest /= shape[depth - ++ended];
      const std::string gap = ended > 0 ? ",\n" + std::string(depth - ended, ' ') : ",";
      if (i > 0) pieces.back() += std::string(ended, ']') + gap + std::string(ended, '[');
      add(item.real, item.imag ? "+" : "");
      if (item.imag) add(item.imag, "i");
    }
    pieces.back() += std::string(depth, ']');
  }
  if (op == Op::Fault) return arrays.fault(std::move(pieces), values);
  ir::Values operands;
  const int site = arrays.message_site(std::move(pieces), values, operands);
  b.effect(op, site, operands);
}

}  // namespace qc::lower
