#include "compiler/support/number.h"

#include <fmt/core.h>

#include <cmath>
#include <cstring>

namespace qc {
namespace {

template <class T>
T read(const void* address) {
  T value;
  std::memcpy(&value, address, sizeof value);
  return value;
}

template <class T>
void write(void* address, T value) {
  std::memcpy(address, &value, sizeof value);
}

std::string real_text(double value) {
  if (std::isnan(value)) return "nan";
  if (value == 0) return "0";
  const bool whole = value == std::floor(value) && std::abs(value) < 0x1p53;
  return whole ? fmt::format("{:.0f}", value) : fmt::format("{:.7g}", value);
}

}  // namespace

Number Number::load(Type type, const void* address) {
  switch (type) {
    case Type::Bool:
    case Type::U8: return of_integer(read<uint8_t>(address), type);
    case Type::I8: return of_integer(read<int8_t>(address), type);
    case Type::I16: return of_integer(read<int16_t>(address), type);
    case Type::U16: return of_integer(read<uint16_t>(address), type);
    case Type::I32: return of_integer(read<int32_t>(address), type);
    case Type::U32: return of_integer(read<uint32_t>(address), type);
    case Type::I64:
    case Type::U64: return of_integer(read<int64_t>(address), type);
    case Type::F32: return of_real(read<float>(address), type);
    case Type::F64: return of_real(read<double>(address), type);
    case Type::C32: return of_complex(read<std::complex<float>>(address), type);
    case Type::C64: return of_complex(read<std::complex<double>>(address), type);
  }
  return {};
}

void Number::store(void* address) const {
  switch (type) {
    case Type::Bool:
    case Type::I8:
    case Type::U8: return write(address, static_cast<uint8_t>(integer));
    case Type::I16:
    case Type::U16: return write(address, static_cast<uint16_t>(integer));
    case Type::I32:
    case Type::U32: return write(address, static_cast<uint32_t>(integer));
    case Type::I64:
    case Type::U64: return write(address, integer);
    case Type::F32: return write(address, static_cast<float>(real));
    case Type::F64: return write(address, real);
    case Type::C32: return write(address, std::complex<float>(std::complex(real, imag)));
    case Type::C64: return write(address, std::complex(real, imag));
  }
}

std::string Number::text() const {
  if (type == Type::U64) return std::to_string(static_cast<uint64_t>(integer));
  if (is_integer(type)) return std::to_string(integer);
  if (is_float(type)) return real_text(real);
  return fmt::format("{}{}{}i", real_text(real), imag < 0 ? '-' : '+', real_text(std::abs(imag)));
}

}  // namespace qc
