// How the host's loops use its cores and its vector units.
#pragma once

#include <tuple>

#include "runtime/devices/cpu/workers.h"

namespace qc::order {

// The threads of the cpu device, or only the caller's. Its functions throw Interrupted after Ctrl-C.
class Team {
 public:
  explicit Team(cpu::Workers* workers = nullptr) : workers_(workers) {}

  int size() const { return workers_ ? workers_->count() : 1; }
  // Into how many parts to cut `count` things, if a part should have at least `fewest`.
  int64_t parts(int64_t count, int64_t fewest) const;

  using Part = std::function<void(int64_t part, int64_t first, int64_t end)>;
  void share(int64_t count, int64_t parts, const Part& work) const;

 private:
  cpu::Workers* workers_;
};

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
