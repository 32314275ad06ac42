// The rows of support/primitives.h in compiled code, but for the elementwise ones.
#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "compiler/ir/position.h"
#include "compiler/lower/lowering.h"
#include "compiler/lower/mixed.h"
#include "compiler/lower/order.h"
#include "compiler/lower/reductions.h"
#include "compiler/lower/short_reductions.h"
#include "compiler/support/quasar_shape.h"
#include "compiler/support/shapes.h"
#include "compiler/support/thresholds.h"

namespace qc::lower {
namespace {

using ir::Op;
using ir::Value;
using Kind = Symbol::Kind;

constexpr int64_t max_reported_values = 32;

Element integer(int64_t value) { return Element::of(ir::integer(value)); }

bool takes_numbers_too(Intrinsic which) {
  return which == Intrinsic::Size || which == Intrinsic::Numel || which == Intrinsic::Ndims ||
         which == Intrinsic::IsEmpty || which == Intrinsic::IsScalar || which == Intrinsic::Copy;
}

// A rearranged array has the type of its source, and takes wider values only if that does.
Symbol like(const Symbol& source, Symbol result) {
  if (source.items.empty()) result.type = source.type;
  result.keeps_type = source.keeps_type;
  result.small_type = source.small_type;
  return result;
}

}  // namespace

std::optional<Symbol> Lowering::call_primitive(const Primitive& primitive, std::vector<Symbol> arguments,
                                               int wanted) {
  if (const Reduction* reduction = primitive.as<Reduction>()) {
    const Symbol& x = arguments[0];
    if (arguments.size() > 1 || !x.has_elements() ||
        (*reduction == Reduction::Norm && has_spectral_norm(arrays.extents(x))))
      return std::nullopt;
    if ((*reduction == Reduction::Min || *reduction == Reduction::Max) &&
        has_at_most(arrays.settled_extents(x), 0))
      fail("`{}` of an empty array has no value", primitive.name);
    return reduce(*reduction, x);
  }
  const Intrinsic* which = primitive.as<Intrinsic>();
  if (which && takes_numbers_too(*which) && arguments[0].may_be_number() && arguments[0].rank() <= 2) {
    if (!is_host_) inputs.assume(arguments[0].is_vector);
    return by_cases(Symbol(arguments[0]), [&](const Symbol& known) {
      arguments[0] = known;
      return intrinsic(*which, arguments, wanted).value();
    });
  }
  for (Symbol& argument : arguments)
    arrays.doubt(b.op(Op::Not, std::exchange(argument.is_vector, ir::boolean(true))));
  if (const Maker* maker = primitive.as<Maker>()) return make_array(*maker, maker->type(scalar_), arguments);
  return intrinsic(*which, arguments, wanted);
}

std::optional<Symbol> Lowering::intrinsic(Intrinsic which, const std::vector<Symbol>& arguments, int wanted) {
  if (which == Intrinsic::Print && is_host_) fail("it prints");
  if (which == Intrinsic::Print || which == Intrinsic::Error) {
    report(which == Intrinsic::Print ? Op::Print : Op::Fault, arguments);
    return Symbol{};
  }
  const Symbol& x = arguments[0];
  if (x.is(Kind::Instances) && takes_numbers_too(which) && which != Intrinsic::Copy &&
      which != Intrinsic::IsScalar) {
    std::vector measured = arguments;
    measured[0] = members_.of(x, 0);
    return intrinsic(which, measured, wanted);
  }
  if (which == Intrinsic::Copy && x.of_class && !x.is(Kind::Instances) && !x.of_class->columns.empty())
    return instance_of(*x.of_class, numbers_of(x));
  if (!x.has_elements()) return std::nullopt;
  switch (which) {
    case Intrinsic::Assert: {
      std::vector message = arguments;
      message[0] = {.kind = Kind::String,
                    .text = message.size() > 1 ? "assertion failed:" : "assertion failed"};
      b.when(b.op(Op::Not, reduce(Reduction::All, x).items[0].real), [&] { report(Op::Fault, message); });
      return Symbol{};
    }
    case Intrinsic::Size: {
      Symbol extents = size_of(arguments, wanted);
      extents.keeps_type = ir::boolean(!extents.is(Kind::Number));
      return extents;
    }
    case Intrinsic::Numel: return numel(x);
    case Intrinsic::IsEmpty: return arrays.map(Fn::Eq, {numel(x), Symbol::of(integer(0))});
    case Intrinsic::IsScalar: return arrays.map(Fn::Eq, {numel(x), Symbol::of(integer(1))});
    case Intrinsic::Ndims: return Symbol::of(integer(x.rank()));
    case Intrinsic::Dotprod: return dotprod(x, arguments[1]);
    case Intrinsic::ArgMin:
    case Intrinsic::ArgMax: {
      const bool is_min = which == Intrinsic::ArgMin;
      if (is_complex(x.type)) return std::nullopt;
      if (has_at_most(arrays.settled_extents(x), 0))
        fail("`{}` of an empty array has no value", is_min ? "argmin" : "argmax");
      return by_cases(x, [&](const Symbol& known) {
        return Symbol::of(
            index_of_extreme(b, arrays, is_min ? Reduction::Min : Reduction::Max, known, scalar_));
      });
    }
    default: return rearranged(which, arguments);
  }
}

std::optional<Symbol> Lowering::rearranged(Intrinsic which, const std::vector<Symbol>& arguments) {
  const Symbol& x = arguments[0];
  if (which == Intrinsic::Transpose && (x.rank() == 0 || x.rank() > 2))
    return x.rank() == 0 ? std::optional(x) : std::nullopt;
  if (which == Intrinsic::Copy || which == Intrinsic::Reshape || which == Intrinsic::Transpose) {
    const bool is_wanted_now = x.is(Kind::Number) || x.is(Kind::Vector);
    Formula items = arrays.formula_of(which == Intrinsic::Transpose ? *arrays.with_rank(x, 2) : x,
                                      std::ssize(x.items) > threshold::items_in_registers());
    if (which == Intrinsic::Reshape) {
      const Shape shape = shape_argument(std::span(arguments).subspan(1));
      if (shape.count() != arrays.fixed(items.extents).count())
        fail("cannot reshape {} to {}", x.description(), shape.text());
      items = arrays.reshaped(std::move(items), shape);
    } else if (which == Intrinsic::Transpose) {
      if (!items.extents[0].is(1) && !items.extents[1].is(1)) items.forget_order();
      std::swap(items.extents[0], items.extents[1]);
      items.recipe = [inner = items.recipe](const ir::Values& at) { return inner({at[1], at[0]}); };
    }
    Symbol result =
        like(x, is_wanted_now ? arrays.computed(items, x.type) : arrays.deferred(std::move(items), x.type));
    if (x.is(Kind::Number)) result.keeps_type = ir::boolean(result.rank() > 0);
    return result;
  }
  const Shape own = arrays.fixed_shape(x);
  if (is_complex(x.type)) return std::nullopt;
  const bool sorts = which == Intrinsic::Sort;
  if (own.count() < 1 || own.count() > most_sorted || (sorts && !is_vector(own)))
    fail("in a kernel, `{}` takes a vector of 1 to {} numbers", sorts ? "sort" : "median", most_sorted);
  return by_cases(x, [&](const Symbol& known) {
    const std::vector<Element> items = arrays.in_registers(known).items;
    return sorts ? like(known, arrays.of_items(own, sorted(b, items)))
                 : Symbol::of(median(b, items, scalar_));
  });
}

Symbol Lowering::numel(const Symbol& array) {
  Value product = ir::integer(1, b.kernel().offset_type());
  for (int d = 0; d < array.rank(); ++d)
    product = b.mul(product, b.convert(arrays.extent(array, d), product.type));
  return Symbol::of(product.type == Type::I32 ? Element::of(product) : int_if_it_fits(b, product));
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

std::optional<Symbol> Lowering::make_array(const Maker& maker, Type type, const std::vector<Symbol>& sizes) {
  using Fill = Maker::Fill;
  const auto given_shape = [&] {
    return program_.is_quasar(frame().function) ? quasar_shape(maker, shape_argument(sizes))
                                                : shape_argument(sizes);
  };
  if (maker.fill == Fill::Uniform || maker.fill == Fill::Normal) {
    Symbol drawn = random_array(given_shape(), maker.fill == Fill::Normal);
    drawn.keeps_type = ir::boolean(!drawn.is(Kind::Number));
    return drawn;
  }
  const Element value = convert(b, integer(maker.fill == Fill::Ones), type);
  if (sizes.empty()) return Symbol::of(value);
  if (maker.is_shared && is_host_) return std::nullopt;
  if (maker.is_shared && b.kernel().block.empty())
    fail("`{}` needs a kernel that is launched in blocks",
         maker.fill == Fill::Zeros ? "shared_zeros" : "shared");

  // A kernel takes the sizes as they come.
  const Shape shape = made_shape(given_shape(), is_host_ ? maker.rank : 0);
  Symbol array =
      arrays.allocate("local", type, shape, maker.is_shared ? ir::Space::Shared : ir::Space::Private);
  array.keeps_type = ir::boolean(true);
  if (maker.is_shared) {
    b.kernel().buffers[array.buffer].starts_zeroed = maker.fill == Fill::Zeros;
  } else if (maker.fill != Fill::Unwritten || is_host_) {
    // In a host loop, the stores show which iterations share the array.
    arrays.each(constants(shape), shape.count() <= threshold::items_in_registers(),
                [&](const ir::Values& at) { arrays.write(array, at, {}, std::nullopt, value); });
  }
  return array;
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

Symbol Lowering::reduce(Reduction reduction, const Symbol& items) {
  return by_cases(items, [&](const Symbol& known) {
    Symbol result = Symbol::of(reduce_items(b, arrays, reduction, known, scalar_));
    if (reduction == Reduction::Min || reduction == Reduction::Max) result.small_type = known.small_type;
    return result;
  });
}

Symbol Lowering::dotprod(const Symbol& left, const Symbol& right) {
  const ir::Values first = arrays.settled_extents(left);
  const ir::Values second = arrays.settled_extents(right);
  const bool are_fixed =
      std::ranges::all_of(first, &Value::is_constant) && std::ranges::all_of(second, &Value::is_constant);
  if ((is_host_ && !suit_dotprod(stand_in(first), stand_in(second))) ||
      (are_fixed && (arrays.fixed(first).count() != arrays.fixed(second).count() ||
                     (is_host_ && !suit_dotprod(arrays.fixed(first), arrays.fixed(second))))))
    fail("dotprod needs equal lengths, but gets {} and {}", left.description(), right.description());
  return by_cases(left, [&](const Symbol& x) {
    return by_cases(right, [&](Symbol y) {
      const ir::Values own = arrays.settled_extents(x);
      if (stand_in(own) != stand_in(arrays.settled_extents(y)) || (are_fixed && first != second)) {
        const Formula items = arrays.formula_of(y, false);
        const std::optional<Formula> alike = arrays.fitted(items, own);
        if (!alike && arrays.fixed(own).count() != arrays.fixed(items.extents).count())
          fail("dotprod needs equal lengths, but gets {} and {}", left.description(), right.description());
        const Formula lined_up = alike ? *alike : arrays.reshaped(items, arrays.fixed(own));
        y = y.items.empty() ? arrays.deferred(lined_up, y.type) : arrays.computed(lined_up, y.type);
      }
      return reduce(Reduction::Sum, arrays.map(Fn::Mul, {x, y}));
    });
  });
}

void Lowering::report(Op op, const std::vector<Symbol>& arguments) {
  Message message;
  std::vector<std::string>& pieces = message.pieces;
  const std::vector<Element>& values = message.values;
  for (const Symbol& argument : arguments) {
    if (&argument != &arguments.front()) pieces.back() += " ";
    if (argument.is(Kind::String)) {
      pieces.back() += inputs.text(argument);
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
      message.add(item);
    }
    pieces.back() += std::string(depth, ']');
  }
  if (op == Op::Fault) return arrays.fault(std::move(pieces), values);
  ir::Values operands;
  const int site = arrays.message_site(std::move(pieces), values, operands);
  b.effect(op, site, operands);
}

}  // namespace qc::lower
