// What 'linear and 'cubic mean, written once over an algebra: of IR for lowering, and of terms for the
// interpreter. It has a type Item, and `number`, `apply`, `convert` and `keep`, which marks an item that is
// used several times.
//
// Each fractional index becomes a few taps, and a read blends them one dimension at a time. At a whole index
// all but one have weight 0 and must take no part, even if they hold NaN or lie outside. A selection drops
// them, so there is no branch. Only where the read would be noticed, by the mode or by --check, are their
// indices moved, too.
#pragma once

#include <vector>

#include "compiler/support/elementwise.h"
#include "compiler/support/number.h"

namespace qc::lower {

// Of the weights, for an array of `element`.
constexpr Type weight_type(Type element, Type scalar) {
  return real_type(element) == Type::F64 ? Type::F64 : scalar;
}
constexpr Type interpolated_type(Type element, Type scalar) {
  return is_complex(element) ? complex_type(weight_type(element, scalar)) : weight_type(element, scalar);
}

inline bool allows_outside(Boundary mode) { return wraps(mode) || mode == Boundary::Safe; }

inline constexpr const char* write_between_elements = "only `+=` can write between the elements of `{}`";

template <class Algebra>
class Interpolator {
 public:
  using Item = typename Algebra::Item;
  using Items = std::vector<Item>;

  // Along one dimension. An integer index is the only tap, and has no weight.
  struct Taps {
    Items indices;
    Items weights;
    Item is_between;
    size_t floor = 0;  // The tap that remains at a whole index.
  };

  Interpolator(Algebra& algebra, Interpolation kind, bool may_look_outside, Type weights)
      : a(algebra), kind_(kind), may_look_outside_(may_look_outside), type_(weights) {}

  std::vector<Taps> dimensions;

  void add_dimension(const Item& place) {
    if (!is_float(place.type)) return dimensions.push_back({{place}});
    const Item below = a.keep(a.apply(Fn::Floor, {place}));
    const Item t = a.keep(a.convert(a.apply(Fn::Sub, {place, below}), type_));
    const Item s = a.apply(Fn::Sub, {real(1), t});
    Taps taps{.is_between = a.keep(a.apply(Fn::Ne, {t, real(0)})), .floor = kind_ == Interpolation::Cubic};
    taps.weights =
        kind_ == Interpolation::Linear ? Items{s, t} : Items{far(t, s), near(s), near(t), far(s, t)};
    const Item first = a.convert(below, Type::I32);
    for (size_t k = 0; k < taps.weights.size(); ++k) {
      Item step = a.number(Number::of_integer(static_cast<int64_t>(k) - static_cast<int64_t>(taps.floor)));
      if (!may_look_outside_) step = a.apply(Fn::Select, {taps.is_between, step, a.number(Number{})});
      taps.indices.push_back(a.keep(a.apply(Fn::Add, {first, step})));
      taps.weights[k] = a.keep(taps.weights[k]);
    }
    dimensions.push_back(std::move(taps));
  }

  // `element(indices, is_floor)` gives an item of the result's type.
  template <class Read>
  Item read(const Read& element, const Items& indices = {}, bool is_floor = true) {
    if (indices.size() == dimensions.size()) return element(indices, is_floor);
    const Taps& taps = dimensions[indices.size()];
    Items values;
    for (size_t k = 0; k < taps.indices.size(); ++k)
      values.push_back(read(element, with(indices, taps.indices[k]), is_floor && k == taps.floor));
    if (taps.weights.empty()) return values[0];
    Item sum = product(taps.weights[0], values[0]);
    for (size_t k = 1; k < values.size(); ++k)
      sum = a.apply(Fn::Add, {sum, product(taps.weights[k], values[k])});
    return a.keep(a.apply(Fn::Select, {taps.is_between, sum, values[taps.floor]}));
  }

  // Calls `add(indices, is_floor, share)` for each tap.
  template <class Add>
  void spread(const Item& value, const Add& add, const Items& indices = {}, bool is_floor = true) {
    if (indices.size() == dimensions.size()) return add(indices, is_floor, value);
    const Taps& taps = dimensions[indices.size()];
    if (taps.weights.empty()) return spread(value, add, with(indices, taps.indices[0]), is_floor);
    for (size_t k = 0; k < taps.indices.size(); ++k) {
      const Item share = a.apply(
          Fn::Select, {taps.is_between, product(taps.weights[k], value), k == taps.floor ? value : real(0)});
      spread(a.keep(share), add, with(indices, taps.indices[k]), is_floor && k == taps.floor);
    }
  }

 private:
  static Items with(Items items, const Item& last) {
    items.push_back(last);
    return items;
  }
  Item real(double value) { return a.number(Number::of_real(value, type_)); }
  Item product(const Item& x, const Item& y) { return a.apply(Fn::Mul, {x, y}); }

  // Keys' weights with a = -0.5, where s = 1 - t: of the tap at a distance of s, and of the one at 1 + t.
  Item near(const Item& t) {
    const Item slope = a.apply(Fn::Sub, {real(2), product(real(1.5), t)});
    return product(t, a.apply(Fn::Add, {real(0.5), product(t, slope)}));
  }
  Item far(const Item& t, const Item& s) { return product(product(real(-0.5), product(t, s)), s); }

  Algebra& a;
  Interpolation kind_;
  bool may_look_outside_;
  Type type_;
};

}  // namespace qc::lower
