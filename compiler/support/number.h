#pragma once

#include <complex>
#include <cstdint>
#include <string>

#include "compiler/support/types.h"

namespace qc {

// A number of any type. Integers are held extended to 64 bits, and a float32 as the equal double.
struct Number {
  Type type = Type::I32;
  union {
    int64_t integer = 0;
    double real;
  };
  double imag = 0;

  // The caller makes sure that `value` fits `type`.
  static Number of_integer(int64_t value, Type type = Type::I32) {
    Number number;
    number.type = type;
    number.integer = value;
    return number;
  }
  // An int, or an int64 where an int is too small.
  static Number of_count(int64_t value) {
    return of_integer(value, value == static_cast<int32_t>(value) ? Type::I32 : Type::I64);
  }
  static Number of_real(double value, Type type) {
    Number number;
    number.type = type;
    number.real = real_type(type) == Type::F32 ? static_cast<float>(value) : value;
    return number;
  }
  static Number of_complex(std::complex<double> value, Type type) {
    Number number = of_real(value.real(), type);
    number.imag = of_real(value.imag(), type).real;
    return number;
  }

  double as_double() const {
    if (!is_integer(type)) return real;
    return type == Type::U64 ? static_cast<double>(static_cast<uint64_t>(integer))
                             : static_cast<double>(integer);
  }
  bool is_true() const { return is_integer(type) ? integer != 0 : real != 0 || imag != 0; }
  // Stricter than the language's `==`: 1 is not 1.0, and a real NaN is itself.
  bool is_same_as(const Number& other) const {
    return type == other.type && integer == other.integer && imag == other.imag;
  }

  static Number load(Type type, const void* address);
  void store(void* address) const;

  std::string text() const;  // As `print` writes it.
};

}  // namespace qc
