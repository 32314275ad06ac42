// Every real type is sorted as keys: unsigned integers of the same width that order as the numbers do.
#pragma once

#include <limits>
#include <type_traits>

#include "compiler/support/types.h"

namespace qc::order {

template <class Key>
constexpr Key greatest = static_cast<Key>(~Key{0});

// A signed number has its sign bit inverted, and a negative float all its other bits too. Every NaN has the
// greatest key. The type is data rather than code, so that all types of one width share their loops.
template <class Key>
class Coding {
 public:
  explicit Coding(Type type) : sign_(is_unsigned(type) ? 0 : top) {
    if (!is_float(type)) return;
    others_ = static_cast<Key>(~top);
    infinity_ = static_cast<Key>(type == Type::F32 ? 0x7F800000 : 0x7FF0000000000000);
  }

  Key key(Key bits) const {
    if constexpr (!may_be_float) return bits ^ sign_;
    const Key if_nan = spread_top(infinity_ - (bits & others_));  // A branch would keep loops from vectors.
    return (bits ^ sign_ ^ (others_ & spread_top(bits))) | if_nan;
  }
  // As key(), but -0 equals 0.
  Key tied_key(Key bits) const { return key(bits) + (may_be_float && (others_ != 0) & (bits == top)); }
  Key bits(Key key) const {
    if constexpr (!may_be_float) return key ^ sign_;
    return key ^ sign_ ^ (others_ & ~spread_top(key));
  }
  bool is_nan(Key key) const { return may_be_float && others_ != 0 && key == greatest<Key>; }

 private:
  static constexpr bool may_be_float = sizeof(Key) >= 4;
  static constexpr int width = 8 * sizeof(Key);
  static constexpr Key top = Key{1} << (width - 1);

  static Key spread_top(Key bits) { return static_cast<std::make_signed_t<Key>>(bits) >> (width - 1); }

  Key sign_;
  Key others_ = 0;
  Key infinity_ = 0;
};

// A key in the upper half and its index in the lower. No two are equal, so any sort of them is stable.
template <class Key>
using Indexed = std::conditional_t<sizeof(Key) == 8, __uint128_t,
                                   std::conditional_t<sizeof(Key) == 4, uint64_t, uint32_t>>;

template <class Key>
Indexed<Key> indexed(Key key, int64_t index) {
  return Indexed<Key>{key} << (4 * sizeof(Indexed<Key>)) | static_cast<uint32_t>(index);
}

template <class Item>
int32_t index_in(Item item) {
  return sizeof(Item) == 4 ? static_cast<uint16_t>(item) : static_cast<int32_t>(item);
}

// Calls `action` with a zero of the key type for elements of so many bytes.
template <class Action>
void with_key_type(int bytes, const Action& action) {
  if (bytes == 1) return action(uint8_t{});
  if (bytes == 2) return action(uint16_t{});
  if (bytes == 4) return action(uint32_t{});
  action(uint64_t{});
}

}  // namespace qc::order
