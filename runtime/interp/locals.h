#pragma once

#include <memory>
#include <span>

#include "runtime/core/value.h"
#include "runtime/interp/numbers.h"

namespace qc::interp {

inline void set_value(Value& place, const Number& number) {
  Number* held = std::get_if<Number>(&place);
  // Nothing needs destroying in a place without a value, which emplace() takes a call to find out.
  if (!held)
    held = place.is_defined() ? &place.emplace<Number>() : std::get_if<Number>(new (&place) Value(Number{}));
  set_number(*held, number);
}

// A fixed number of values, on the machine's stack if they are few. Calls make one each, so it must be cheap.
class Locals {
 public:
  explicit Locals(size_t count)
      : count_(count),
        values_(count <= few ? reinterpret_cast<Value*>(nearby_) : std::allocator<Value>().allocate(count)) {
    for (size_t i = 0; i < count; ++i) new (values_ + i) Value;
  }
  ~Locals() {
    for (const Value& value : all()) {
      if (value.is_defined() && !value.number()) value.~Value();
    }
    if (count_ > few) std::allocator<Value>().deallocate(values_, count_);
  }
  Locals(const Locals&) = delete;
  Locals& operator=(const Locals&) = delete;

  Value& operator[](size_t i) { return values_[i]; }
  std::span<Value> all() { return {values_, count_}; }

 private:
  static constexpr size_t few = 12;

  alignas(Value) std::byte nearby_[few * sizeof(Value)];
  size_t count_;
  Value* values_;
};

}  // namespace qc::interp
