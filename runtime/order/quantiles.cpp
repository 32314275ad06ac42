#include "runtime/io/samples.h"
#include "runtime/order/host.h"

namespace qc::order {
namespace {

// Wide holds the sum of any two elements, so a median is rounded only once and cannot overflow.
template <class Wide, class Element, class Result>
void blend(const Element* lower, const Element* upper, Wide fraction, Result* result, int64_t count) {
  for (int64_t i = 0; i < count; ++i) {
    const auto low = static_cast<Wide>(lower[i]);
    const auto high = static_cast<Wide>(upper[i]);
    const Wide between = (1 - fraction) * low + fraction * high;
    result[i] = static_cast<Result>(static_cast<double>(low == high ? high : between));
  }
}

}  // namespace

void interpolate(const Job& job, const void* lower, const void* upper, std::byte* result, int64_t count) {
  with_sample_type(job.type, [&]<class Element>(Element) {
    using Wide = std::conditional_t<sizeof(Element) == 8 && std::is_signed_v<Element>, long double, double>;
    const auto into = [&](auto* floats) {
      blend<Wide>(static_cast<const Element*>(lower), static_cast<const Element*>(upper), job.fraction,
                  floats, count);
    };
    job.result_type == Type::F32 ? into(reinterpret_cast<float*>(result))
                                 : into(reinterpret_cast<double*>(result));
  });
}

}  // namespace qc::order
