#include "compiler/support/primitives.h"

#include <algorithm>

namespace qc {
namespace {

using Fill = Maker::Fill;
using Elements = Maker::Elements;
constexpr int any = 1 << 20;

// The rows of one name stand together.
constexpr Primitive table[] = {
    {"not", 1, 1, Fn::BitNot},
    {"abs", 1, 1, Fn::Abs},
    {"sign", 1, 1, Fn::Sign},
    {"sqrt", 1, 1, Fn::Sqrt},
    {"rsqrt", 1, 1, Fn::Rsqrt},
    {"exp", 1, 1, Fn::Exp},
    {"exp2", 1, 1, Fn::Exp2},
    {"log", 1, 1, Fn::Log},
    {"log2", 1, 1, Fn::Log2},
    {"log10", 1, 1, Fn::Log10},
    {"sin", 1, 1, Fn::Sin},
    {"cos", 1, 1, Fn::Cos},
    {"tan", 1, 1, Fn::Tan},
    {"asin", 1, 1, Fn::Asin},
    {"acos", 1, 1, Fn::Acos},
    {"atan", 1, 1, Fn::Atan},
    {"sinh", 1, 1, Fn::Sinh},
    {"cosh", 1, 1, Fn::Cosh},
    {"tanh", 1, 1, Fn::Tanh},
    {"erf", 1, 1, Fn::Erf},
    {"floor", 1, 1, Fn::Floor},
    {"ceil", 1, 1, Fn::Ceil},
    {"round", 1, 1, Fn::Round},
    {"frac", 1, 1, Fn::Frac},
    {"saturate", 1, 1, Fn::Saturate},
    {"isnan", 1, 1, Fn::IsNan},
    {"isinf", 1, 1, Fn::IsInf},
    {"isfinite", 1, 1, Fn::IsFinite},
    {"nextpow2", 1, 1, Fn::NextPow2},
    {"real", 1, 1, Fn::Real},
    {"imag", 1, 1, Fn::Imag},
    {"conj", 1, 1, Fn::Conj},
    {"angle", 1, 1, Fn::Angle},
    {"int", 1, 1, Fn::ToInt},
    {"int32", 1, 1, Fn::ToInt},
    {"int8", 1, 1, Fn::ToInt8},
    {"uint8", 1, 1, Fn::ToUint8},
    {"int16", 1, 1, Fn::ToInt16},
    {"uint16", 1, 1, Fn::ToUint16},
    {"uint32", 1, 1, Fn::ToUint32},
    {"int64", 1, 1, Fn::ToInt64},
    {"uint64", 1, 1, Fn::ToUint64},
    {"scalar", 1, 1, Fn::ToScalar},
    {"float", 1, 1, Fn::ToScalar},
    {"single", 1, 1, Fn::ToSingle},
    {"double", 1, 1, Fn::ToDouble},
    {"_wrap_to_int64", 1, 1, Fn::WrapToInt64},
    {"pow", 2, 2, Fn::Pow},
    {"and", 2, 2, Fn::BitAnd},
    {"or", 2, 2, Fn::BitOr},
    {"xor", 2, 2, Fn::BitXor},
    {"shl", 2, 2, Fn::Shl},
    {"shr", 2, 2, Fn::Shr},
    {"atan2", 2, 2, Fn::Atan2},
    {"mod", 2, 2, Fn::Mod},
    {"idiv", 2, 2, Fn::Idiv},
    {"periodize", 2, 2, Fn::Periodize},
    {"mirror_ext", 2, 2, Fn::MirrorExt},
    {"min", 1, 1, Reduction::Min},
    {"min", 2, 2, Fn::Min},
    {"max", 1, 1, Reduction::Max},
    {"max", 2, 2, Fn::Max},
    {"complex", 1, 2, Fn::Complex},
    {"clamp", 2, 3, Fn::Clamp},
    {"lerp", 3, 3, Fn::Lerp},

    {"sum", 1, 2, Reduction::Sum},
    {"prod", 1, 2, Reduction::Prod},
    {"mean", 1, 2, Reduction::Mean},
    {"var", 1, 2, Reduction::Var},
    {"std", 1, 2, Reduction::Std},
    {"norm", 1, 1, Reduction::Norm},
    {"mindim", 2, 2, Reduction::Min},
    {"maxdim", 2, 2, Reduction::Max},
    {"any", 1, 2, Reduction::Any},
    {"all", 1, 2, Reduction::All},

    {"zeros", 0, any, Maker{Fill::Zeros}},
    {"ones", 0, any, Maker{Fill::Ones}},
    {"czeros", 1, any, Maker{Fill::Zeros, 0, Elements::Complex}},
    {"uninit", 1, any, Maker{Fill::Unwritten}},
    {"rand", 0, any, Maker{Fill::Uniform}},
    {"randn", 0, any, Maker{Fill::Normal}},
    {"vec", 1, any, Maker{Fill::Zeros, 1}},
    {"mat", 1, any, Maker{Fill::Zeros, 2}},
    {"cube", 1, any, Maker{Fill::Zeros, 3}},
    {"cvec", 1, any, Maker{Fill::Zeros, 1, Elements::Complex}},
    {"cmat", 1, any, Maker{Fill::Zeros, 2, Elements::Complex}},
    {"ccube", 1, any, Maker{Fill::Zeros, 3, Elements::Complex}},
    {"ivec", 1, any, Maker{Fill::Zeros, 1, Elements::Int}},
    {"shared", 1, max_rank, Maker{.fill = Fill::Unwritten, .is_shared = true}},
    {"shared_zeros", 1, max_rank, Maker{.fill = Fill::Zeros, .is_shared = true}},

    // The host takes more arguments for some of these.
    {"size", 1, 2, Intrinsic::Size},
    {"numel", 1, 1, Intrinsic::Numel},
    {"ndims", 1, 1, Intrinsic::Ndims},
    {"isempty", 1, 1, Intrinsic::IsEmpty},
    {"isscalar", 1, 1, Intrinsic::IsScalar},
    {"copy", 1, 1, Intrinsic::Copy},
    {"reshape", 2, any, Intrinsic::Reshape},
    {"transpose", 1, 1, Intrinsic::Transpose},
    {"sort", 1, 1, Intrinsic::Sort},
    {"median", 1, 1, Intrinsic::Median},
    {"argmin", 1, 1, Intrinsic::ArgMin},
    {"argmax", 1, 1, Intrinsic::ArgMax},
    {"dotprod", 2, 2, Intrinsic::Dotprod},
    {"print", 0, any, Intrinsic::Print},
    {"disp", 0, any, Intrinsic::Print},
    {"error", 1, 1, Intrinsic::Error},
    {"assert", 1, 2, Intrinsic::Assert},
};

}  // namespace

std::span<const Primitive> primitives() { return table; }

std::span<const Primitive> primitives_named(std::string_view name) {
  const Primitive* first = std::ranges::find(table, name, &Primitive::name);
  return {first,
          std::find_if(first, std::end(table), [&](const Primitive& row) { return row.name != name; })};
}

const Primitive* find_primitive(std::span<const Primitive> named, size_t argument_count) {
  const auto count = static_cast<int>(argument_count);
  for (const Primitive& row : named) {
    if (count >= row.min_arguments && count <= row.max_arguments) return &row;
  }
  return nullptr;
}

}  // namespace qc
