// Arrays: reading and writing single elements under a boundary mode.
#include <algorithm>

#include "compiler/lower/arrays.h"
#include "compiler/lower/interpolation.h"
#include "compiler/lower/mixed.h"
#include "compiler/support/error.h"

namespace qc::lower {
namespace {

using ir::Op;
using ir::Value;
using ir::Values;
using Kind = Symbol::Kind;

std::optional<int64_t> constant_offset(const Shape& shape, const Values& indices) {
  int64_t offset = 0;
  for (size_t d = 0; d < indices.size(); ++d) {
    const int64_t extent = shape[static_cast<int>(d)];
    if (!indices[d].is_constant() || indices[d].bits < 0 || indices[d].bits >= extent) return std::nullopt;
    offset = offset * extent + indices[d].bits;
  }
  return offset;
}

// The type that holds the elements of both without loss.
Type holding(Type array, Type value) { return array == value ? array : common_type(array, value); }

bool is_flag(const ir::Kernel& kernel, const Element& value) {
  if (is_integer(value.type)) return kernel.range(value.real).within(0, 1);
  return !value.imag && value.is_constant() && (value.number().real == 0 || value.number().real == 1);
}

bool keeps_flags(Fn fn) {
  return fn == Fn::Mul || fn == Fn::Min || fn == Fn::Max || (fn >= Fn::BitAnd && fn <= Fn::BitXor);
}

bool has_fraction(const Values& indices) { return std::ranges::any_of(indices, is_float, &Value::type); }

struct ElementAlgebra {
  using Item = Element;

  static Element number(const Number& value) { return Element::of(value); }
  Element apply(Fn fn, std::initializer_list<Element> operands) {
    return lower::apply(b, fn, operands, scalar);
  }
  Element convert(const Element& element, Type type) { return lower::convert(b, element, type); }
  static Element keep(const Element& element) { return element; }

  ir::Builder& b;
  Type scalar;
};

Interpolator<ElementAlgebra> taps_at(ElementAlgebra& algebra, const Values& places, const Naming& naming,
                                     Type element) {
  Interpolator taps(algebra, naming.interpolation, allows_outside(naming.mode) && !naming.is_checked,
                    weight_type(element, algebra.scalar));
  for (const Value& place : places) taps.add_dimension(Element::of(place));
  return taps;
}

Values registers(const std::vector<Element>& elements) {
  Values values;
  for (const Element& element : elements) values.push_back(element.real);
  return values;
}

// A tap that may have weight 0 gives no warning for lying outside.
Naming of_tap(Naming naming, bool is_floor) {
  naming.mode_is_stated = naming.mode_is_stated || !is_floor;
  return naming;
}

}  // namespace

Values parts(const Element& element) {
  return element.imag ? Values{element.real, element.imag} : Values{element.real};
}

std::optional<Op> reduction_op(Fn fn) {
  switch (fn) {
    case Fn::Add:
    case Fn::Sub: return Op::Add;
    case Fn::Mul: return Op::Mul;
    case Fn::Min: return Op::Min;
    case Fn::Max: return Op::Max;
    case Fn::BitAnd: return Op::And;
    case Fn::BitOr: return Op::Or;
    case Fn::BitXor: return Op::Xor;
    default: return std::nullopt;
  }
}

int Arrays::message_site(std::vector<std::string> pieces, const std::vector<Element>& values,
                         Values& operands) {
  ir::Site site{ir::Site::Kind::Message, b.location, std::move(pieces)};
  for (const Element& value : values) {
    site.types.push_back(ir::register_type(value.type));
    operands.push_back(b.convert(value.real, site.types.back()));
  }
  b.kernel().sites.push_back(std::move(site));
  return static_cast<int>(b.kernel().sites.size()) - 1;
}

void Arrays::fault(std::vector<std::string> pieces, const std::vector<Element>& values) {
  Values operands{ir::zero(Type::I64)};
  const int site = message_site(std::move(pieces), values, operands);
  b.effect(Op::Fault, site, operands);
}

// Deals with what a buffer access cannot express: added dimensions of extent 1, and empty arrays.
Values Arrays::touch(const Symbol& array, const Values& indices, const Naming& naming, const Values& outside,
                     const Touch& emit) {
  const std::vector<ir::Size> extents = b.kernel().buffers[array.buffer].extents;
  const bool is_empty = std::find(extents.begin(), extents.end(), ir::Size{0}) != extents.end();
  Values stored(extents.size() - is_complex(array.stored), ir::integer(0));
  Value exists = ir::boolean(!is_empty);
  ir::Site viewed{ir::Site::Kind::Bounds,          b.location, {naming.name}, {}, array.buffer,
                  static_cast<int>(indices.size())};
  for (int d = 0; d < viewed.rank; ++d) {
    const int behind = d < array.rank() ? array.dimensions[d] : -1;
    if (d < array.rank()) viewed.extents.push_back(behind < 0 ? ir::Size{1} : extents[behind]);
    if (behind >= 0) {
      stored[behind] = indices[d];
    } else if (naming.mode == Boundary::Safe || naming.mode == Boundary::Checked) {
      exists = b.both(exists, b.op(Op::Eq, indices[d], ir::zero(indices[d].type)));
    }
  }
  // A write gives no values. --check takes a Print of its index for a warning.
  const bool is_safe = naming.mode == Boundary::Safe;
  const bool warns = is_safe && outside.empty() && naming.is_checked && !naming.mode_is_stated;
  // The device sees to the other arrays, but a store to a local one may be removed as unused.
  if (warns && b.kernel().buffers[array.buffer].space == ir::Space::Private) {
    for (size_t d = 0; d < stored.size(); ++d) {
      exists = b.both(exists, b.both(b.op(Op::Le, ir::zero(stored[d].type), stored[d]),
                                     b.op(Op::Lt, stored[d], b.size(extents[d], stored[d].type))));
    }
  }
  std::vector<ir::Site>& sites = b.kernel().sites;
  const auto inside = [&] {
    ir::Access access{
        .mode = naming.mode, .mode_is_stated = naming.mode_is_stated, .site = static_cast<int>(sites.size())};
    sites.push_back(viewed);
    sites.back().rank = static_cast<int>(stored.size());
    sites.back().extents.assign(extents.begin(), extents.begin() + sites.back().rank);
    return emit(stored, access);
  };
  return b.branch(exists, inside, [&] {
    if (is_safe && !warns) return outside;
    Values operands = indices;
    if (!is_safe) operands.insert(operands.begin(), ir::zero(Type::I64));
    sites.push_back(viewed);
    b.effect(is_safe ? Op::Print : Op::Fault, static_cast<int>(sites.size()) - 1, operands);
    return outside;
  });
}

Element Arrays::read_between(const Symbol& symbol, const Values& places, const Naming& naming) {
  ElementAlgebra algebra{b, scalar_};
  std::vector<Symbol> operands;
  for (const Value place : places) operands.push_back(Symbol::of(place));
  const Element blend =
      taps_at(algebra, places, naming, symbol.type).read([&](const auto& indices, bool is_floor) {
        const Element tap = convert(b, read(symbol, registers(indices), of_tap(naming, is_floor)),
                                    interpolated_type(symbol.type, scalar_));
        operands.push_back(Symbol::of(tap));
        return tap;
      });
  nans.check_whole(fmt::format("'{}", interpolation_name(naming.interpolation)), operands, Symbol::of(blend));
  return blend;
}

void Arrays::write_between(Symbol& symbol, const Values& places, const Naming& naming,
                           std::optional<Fn> update, Element value) {
  ElementAlgebra algebra{b, scalar_};
  auto taps = taps_at(algebra, places, naming, symbol.type);
  if (update == Fn::Add) {
    return taps.spread(value, [&](const auto& indices, bool is_floor, const Element& share) {
      // Under --check, a tap of weight 0 has been moved.
      write(symbol, registers(indices), of_tap(naming, is_floor || naming.is_checked), update, share);
    });
  }
  Values indices;
  for (const auto& dimension : taps.dimensions) {
    indices.push_back(dimension.indices[dimension.floor].real);
    if (dimension.weights.empty()) continue;
    b.when(dimension.is_between.real, [&] { fault({fmt::format(write_between_elements, naming.name)}); });
  }
  write(symbol, indices, naming, update, value);
}

Element Arrays::read(const Symbol& symbol, const Values& indices, const Naming& naming) {
  if (has_fraction(indices)) return read_between(symbol, indices, naming);
  if (symbol.is(Kind::Formula)) return formula_of(symbol).recipe(indices);
  if (!symbol.is(Kind::Array)) {
    const auto offset = constant_offset(symbol.shape, indices);
    if (offset) return symbol.items[*offset];
    const auto read_as = [&](Element (Element::*as)() const) {
      std::vector<Element> items;
      items.reserve(symbol.items.size());
      for (const Element& item : symbol.items) items.push_back((item.*as)());
      return read(in_memory(of_items(symbol.shape, std::move(items),
                                     symbol.is_mixed() ? std::nullopt : std::optional(symbol.type))),
                  indices, naming);
    };
    Element item = read_as(&Element::as_wide);
    if (!symbol.is_mixed()) return item;
    const Element narrow = read_as(&Element::as_narrow);
    return {item.type, item.real, item.imag, narrow.type, narrow.real, symbol.items[0].is_wide};
  }
  const Values loaded =
      touch(symbol, indices, naming, parts(Element::of(Number::of_integer(0, symbol.stored))),
            [&](const Values& at, const ir::Access& access) {
              return parts(load_element(b, symbol.buffer, symbol.stored, at, access));
            });
  return convert(b, {symbol.stored, loaded[0], loaded.size() > 1 ? loaded[1] : Value{}}, symbol.type);
}

void Arrays::prepare_to_store(const Symbol& array, Type type, const Naming& naming) {
  const Type needed = holding(array.stored, array.type == array.stored ? type : array.type);
  if (array.input >= 0 && inputs_.facts(array.input).widens && needed != array.stored)
    inputs_.widen(array.input, needed);
  if (array.input < 0 && !array.keeps_type.is(1) && needed != array.stored) {
    throw Error({},
                fmt::format("`{}` holds {} elements, and is too long to change to {} in a kernel",
                            naming.name, type_name(array.stored, scalar_), type_name(needed, scalar_)),
                "make it with `zeros`, or convert it first");
  }
  if (array.type == array.stored) return;
  throw Error({},
              fmt::format("`{}` is declared with {} elements and is written, but the array given holds {}",
                          naming.name, type_name(array.type, scalar_), type_name(array.stored, scalar_)),
              "convert the array first, or declare its element type");
}

void Arrays::write(Symbol& symbol, const Values& indices, const Naming& naming, std::optional<Fn> update,
                   Element value) {
  if (has_fraction(indices)) return write_between(symbol, indices, naming, update, value);
  // A mask stays one while it is given only 0 and 1.
  const Type type =
      symbol.type == Type::Bool && is_flag(b.kernel(), value) && (!update || keeps_flags(*update))
          ? Type::Bool
      : update ? result_type(*update, std::array{symbol.type, value.type}, scalar_)
               : value.type;
  if (symbol.is(Kind::Array)) {
    if (copied_.contains(symbol.buffer))
      fail("it writes to `{}`, a short vector that has a second name", naming.name);
    if (frozen.contains(symbol.buffer)) {
      throw Error({}, fmt::format("`{}` is written while a loop runs over it", naming.name),
                  fmt::format("count instead: `for i = 0..numel({})-1`", naming.name));
    }
    prepare_to_store(symbol, type, naming);
    deferral.note_write(symbol.buffer);
    touch(symbol, indices, naming, {}, [&](const Values& at, const ir::Access& access) {
      if (update) {
        update_element(symbol, at, access, *update, value);
      } else {
        store_element(b, symbol.buffer, at, convert(b, value, symbol.stored), access);
      }
      return Values{};
    });
    return;
  }
  if (is_host_ && symbol.has_other_name)
    fail("it writes to `{}`, a short vector that has a second name", naming.name);
  // As on the host, a vector of ints takes a scalar without loss; one made as uint8, say, keeps its type.
  const bool widens = is_host_ ? symbol.keeps_type.is(0)
                               : symbol.type == Type::Bool || symbol.type == Type::I32 || is_complex(type);
  if (is_host_ && symbol.type == Type::Bool && type != Type::Bool)
    fail("whether `{}` stays a mask depends on what it is given", naming.name);
  if (!widens && holding(symbol.type, type) != symbol.type) doubt(b.op(Op::Not, symbol.keeps_type));
  const Type narrow_before = symbol.items.empty() ? symbol.type : symbol.items[0].as_narrow().type;
  if (widens) symbol.type = holding(symbol.type, type);
  if (const auto offset = constant_offset(symbol.shape, indices)) {
    Element& item = symbol.items[*offset];
    const bool keeps_type = !widens && !item.is_mixed();
    item = update ? updated(*update, item, value) : value;
    if (keeps_type) item = convert(b, item, symbol.type);
    return unify(b, symbol.items, symbol.type);
  }
  const Type narrow_given = value.as_narrow().type;
  const Type narrow_after = common_type(
      narrow_before,
      update ? result_type(*update, std::array{narrow_before, narrow_given}, scalar_) : narrow_given);
  if (is_host_ && (widens || symbol.is_mixed()) && narrow_after != common_type(symbol.type, Type::I32))
    fail("the element type of `{}` depends on the path taken", naming.name);
  for (Element& item : symbol.items) item = convert(b, item, symbol.type);
  Symbol spilled = in_memory(symbol);
  write(spilled, indices, naming, update, value);
  symbol.items = in_registers(spilled).items;
}

void Arrays::update_element(const Symbol& array, const Values& indices, const ir::Access& access, Fn fn,
                            Element value) {
  const Type type = array.stored;
  const std::optional<Op> op = reduction_op(fn);
  const bool is_private = b.kernel().buffers[array.buffer].space == ir::Space::Private;
  const bool keeps_type =
      result_type(fn, std::array{type, value.type}, scalar_) == type && byte_size(type) >= 4;
  if (op && keeps_type && !is_private && (!is_complex(type) || op == Op::Add)) {
    const Values operands =
        parts(op == Op::Add || op == Op::Mul ? promote(b, value, type) : convert(b, value, type));
    for (size_t part = 0; part < operands.size(); ++part) {
      Values at = indices;
      if (is_complex(type)) at.push_back(ir::integer(static_cast<int64_t>(part)));
      b.update(array.buffer, at, *op, fn == Fn::Sub ? b.op(Op::Neg, operands[part]) : operands[part], access);
    }
  } else if (is_host_ || is_private || is_complex(type)) {
    if (!is_host_ && !is_private) split_updates_.emplace(array.buffer, b.location);
    const Element old = load_element(b, array.buffer, type, indices, access);
    store_element(b, array.buffer, indices, convert(b, updated(fn, old, value), type), access);
  } else {
    ir::Inst modify{.op = Op::Modify, .operands = indices, .index = array.buffer, .access = access};
    b.enter(modify.regions.emplace_back(), true);
    const Element old{type == Type::Bool ? Type::I32 : type,
                      b.argument(ir::register_type(type), ir::Interval::of(type))};
    modify.regions[0].yields = {b.convert(convert(b, updated(fn, old, value), type).real, old.real.type)};
    b.leave();
    b.append(std::move(modify));
  }
}

}  // namespace qc::lower
