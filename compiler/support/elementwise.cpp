#include "compiler/support/elementwise.h"

namespace qc {

std::span<const NamedFn> elementwise_functions() {
  static constexpr NamedFn functions[] = {
      {"not", Fn::BitNot, 1, 1},
      {"abs", Fn::Abs, 1, 1},
      {"sign", Fn::Sign, 1, 1},
      {"sqrt", Fn::Sqrt, 1, 1},
      {"rsqrt", Fn::Rsqrt, 1, 1},
      {"exp", Fn::Exp, 1, 1},
      {"exp2", Fn::Exp2, 1, 1},
      {"log", Fn::Log, 1, 1},
      {"log2", Fn::Log2, 1, 1},
      {"log10", Fn::Log10, 1, 1},
      {"sin", Fn::Sin, 1, 1},
      {"cos", Fn::Cos, 1, 1},
      {"tan", Fn::Tan, 1, 1},
      {"asin", Fn::Asin, 1, 1},
      {"acos", Fn::Acos, 1, 1},
      {"atan", Fn::Atan, 1, 1},
      {"sinh", Fn::Sinh, 1, 1},
      {"cosh", Fn::Cosh, 1, 1},
      {"tanh", Fn::Tanh, 1, 1},
      {"erf", Fn::Erf, 1, 1},
      {"floor", Fn::Floor, 1, 1},
      {"ceil", Fn::Ceil, 1, 1},
      {"round", Fn::Round, 1, 1},
      {"frac", Fn::Frac, 1, 1},
      {"saturate", Fn::Saturate, 1, 1},
      {"isnan", Fn::IsNan, 1, 1},
      {"isinf", Fn::IsInf, 1, 1},
      {"isfinite", Fn::IsFinite, 1, 1},
      {"nextpow2", Fn::NextPow2, 1, 1},
      {"real", Fn::Real, 1, 1},
      {"imag", Fn::Imag, 1, 1},
      {"conj", Fn::Conj, 1, 1},
      {"angle", Fn::Angle, 1, 1},
      {"int", Fn::ToInt, 1, 1},
      {"int32", Fn::ToInt, 1, 1},
      {"int8", Fn::ToInt8, 1, 1},
      {"uint8", Fn::ToUint8, 1, 1},
      {"int16", Fn::ToInt16, 1, 1},
      {"uint16", Fn::ToUint16, 1, 1},
      {"uint32", Fn::ToUint32, 1, 1},
      {"int64", Fn::ToInt64, 1, 1},
      {"uint64", Fn::ToUint64, 1, 1},
      {"scalar", Fn::ToScalar, 1, 1},
      {"float", Fn::ToScalar, 1, 1},
      {"single", Fn::ToSingle, 1, 1},
      {"double", Fn::ToDouble, 1, 1},
      {"pow", Fn::Pow, 2, 2},
      {"and", Fn::BitAnd, 2, 2},
      {"or", Fn::BitOr, 2, 2},
      {"xor", Fn::BitXor, 2, 2},
      {"shl", Fn::Shl, 2, 2},
      {"shr", Fn::Shr, 2, 2},
      {"atan2", Fn::Atan2, 2, 2},
      {"mod", Fn::Mod, 2, 2},
      {"periodize", Fn::Periodize, 2, 2},
      {"mirror_ext", Fn::MirrorExt, 2, 2},
      {"min", Fn::Min, 2, 2},
      {"max", Fn::Max, 2, 2},
      {"complex", Fn::Complex, 1, 2},
      {"clamp", Fn::Clamp, 2, 3},
      {"lerp", Fn::Lerp, 3, 3},
  };
  return functions;
}

const NamedFn* find_elementwise(std::string_view name, int argument_count) {
  for (const NamedFn& entry : elementwise_functions()) {
    if (entry.name == name && argument_count >= entry.min_arguments &&
        argument_count <= entry.max_arguments) {
      return &entry;
    }
  }
  return nullptr;
}

}  // namespace qc
