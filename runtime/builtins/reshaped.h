#pragma once

#include <map>

#include "runtime/builtins/elements.h"

namespace qc {

// While it lives, an array has another shape.
class Reshaped {
 public:
  Reshaped(Array& array, const Shape& shape) : array_(array), own_shape_(array.shape()) {
    array.reshape(shape);
  }
  Reshaped(const Reshaped&) = delete;
  Reshaped& operator=(const Reshaped&) = delete;
  ~Reshaped() { array_.reshape(own_shape_); }

 private:
  Array& array_;
  Shape own_shape_;
};

// What to launch, from the cells `arrays...' and `others..., kernel' in argument `first` and the next. While
// it lives, each of the arrays has the shape that `view` gives.
class ReshapedLaunch {
 public:
  template <class View>
  ReshapedLaunch(const Call& call, int first, const View& view) {
    for (const int i : {first, first + 1}) {
      if (!call.arguments[i].cell() || call.arguments[i].cell()->items.empty()) call.reject(i, "a cell");
    }
    const Call arrays{call.context, call.name, call.arguments[first].cell()->items, 0, call.location};
    const std::vector<Value>& others = call.arguments[first + 1].cell()->items;
    values_.push_back(others.back());
    for (int i = 0; i < arrays.count(); ++i) {
      Array* const array = values_.emplace_back(arrays.array(i)).array();
      if (!views_.contains(array)) views_.try_emplace(array, *array, view(*array));
    }
    values_.insert(values_.end(), others.begin(), others.end() - 1);
  }

  // The kernel, and then its arguments.
  std::span<const Value> values() const { return values_; }
  const Shape& first_shape() const { return values_[1].array()->shape(); }

 private:
  std::vector<Value> values_;
  std::map<Array*, Reshaped> views_;
};

}  // namespace qc
