// How the host's loops use its vector units.
#pragma once

#include <cstdint>
#include <tuple>

namespace qc::order {

#ifdef __x86_64__
template <class Loops>
[[gnu::target("avx512f,avx512bw,avx512dq,avx512vl"), gnu::flatten]] void with_avx512(const Loops& loops) {
  loops();
}

template <class Loops>
[[gnu::target("avx2"), gnu::flatten]] void with_avx2(const Loops& loops) {
  loops();
}
#endif

// Runs a copy of `loops`, and of all that it calls, that is compiled for this processor's widest vectors.
template <class Loops>
void vectorised(const Loops& loops) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq")) return with_avx512(loops);
  if (__builtin_cpu_supports("avx2")) return with_avx2(loops);
#endif
  loops();
}

// to[i] = function(from[i], i), where the two are the same array or do not overlap.
template <class From, class To, class Function>
void transform(const From* from, To* to, int64_t count, const Function& function) {
  vectorised([&] {
    // Copies that no store can change, so that they stay in registers.
    const auto [source, target, end, own] = std::tuple(from, to, count, function);
    for (int64_t i = 0; i < end; ++i) target[i] = own(source[i], i);
  });
}

}  // namespace qc::order
