// Linear inequalities over the integers.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

namespace qc::analysis {

// constant + sum of coefficient * unknown, without wrapping.
struct Affine {
  struct Term {
    int unknown;
    int64_t coefficient;
    auto operator<=>(const Term&) const = default;
  };

  int64_t constant = 0;
  std::vector<Term> terms;  // Ordered by unknown; no coefficient is 0.

  static Affine of_unknown(int unknown) { return {0, {{unknown, 1}}}; }
  bool is_constant() const { return terms.empty(); }
  int64_t coefficient(int unknown) const;
};

// a * x + b * y + constant, or nothing if its numbers grow too large.
std::optional<Affine> combine(int64_t a, const Affine& x, int64_t b, const Affine& y, int64_t constant = 0);

// Says that each of its forms is at least 0.
struct System {
  std::vector<Affine> forms;

  // Adds low + gap <= high. What cannot be written is left out, which only admits more solutions.
  void require(const Affine& low, const Affine& high, int64_t gap = 0);
  // False only if there is no solution in integers. This is Fourier-Motzkin elimination; rounding each
  // inequality to whole numbers gives it the power of the GCD test too.
  bool may_hold() const;
};

}  // namespace qc::analysis
