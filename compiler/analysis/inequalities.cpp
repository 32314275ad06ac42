#include "compiler/analysis/inequalities.h"

#include <algorithm>
#include <map>
#include <numeric>

#include "compiler/support/thresholds.h"

namespace qc::analysis {
namespace {

using ir::Affine;

// For each list of terms, the tightest constant.
class Inequalities {
 public:
  // Returns false if `form` can never be at least 0.
  bool add(Affine form) {
    int64_t divisor = 0;
    for (const Affine::Term& term : form.terms) divisor = std::gcd(divisor, term.coefficient);
    if (divisor == 0) return form.constant >= 0;
    for (Affine::Term& term : form.terms) term.coefficient /= divisor;
    const int64_t constant = form.constant / divisor - (form.constant % divisor < 0);
    int64_t& tightest = constants_.try_emplace(std::move(form.terms), constant).first->second;
    tightest = std::min(tightest, constant);
    return true;
  }

  size_t size() const { return constants_.size(); }

  // Removes one unknown. Returns false if that shows a contradiction.
  bool eliminate() {
    const ir::Value unknown = cheapest_unknown();
    std::vector<Affine> lower;
    std::vector<Affine> upper;
    std::erase_if(constants_, [&](const auto& entry) {
      Affine form{Type::I64, entry.second, entry.first};
      const int64_t coefficient = form.coefficient(unknown);
      if (coefficient != 0) (coefficient > 0 ? lower : upper).push_back(std::move(form));
      return coefficient != 0;
    });
    for (const Affine& low : lower) {
      for (const Affine& high : upper) {
        std::optional<Affine> both = combine(-high.coefficient(unknown), low, low.coefficient(unknown), high);
        if (both && !add(std::move(*both))) return false;
      }
    }
    return true;
  }

 private:
  // Small coefficients come first: they lose no precision, and leave the large ones to be rounded.
  ir::Value cheapest_unknown() const {
    struct Cost {
      ir::Value unknown;
      int64_t coefficient = 0, lower = 0, upper = 0;
    };
    std::map<int, Cost> costs;
    for (const auto& entry : constants_) {
      for (const auto [unknown, coefficient] : entry.first) {
        Cost& cost = costs[unknown.id];
        cost.unknown = unknown;
        cost.coefficient = std::max(cost.coefficient, std::abs(coefficient));
        ++(coefficient > 0 ? cost.lower : cost.upper);
      }
    }
    return std::ranges::min_element(costs, {},
                                    [](const auto& entry) {
                                      return std::pair(entry.second.coefficient,
                                                       entry.second.lower * entry.second.upper);
                                    })
        ->second.unknown;
  }

  std::map<std::vector<Affine::Term>, int64_t> constants_;
};

}  // namespace

void System::require(const Affine& low, const Affine& high, int64_t gap) {
  if (std::optional<Affine> form = combine(1, high, -1, low, -gap)) forms.push_back(std::move(*form));
}

void System::require_equal(const Affine& a, const Affine& b) {
  require(a, b);
  require(b, a);
}

bool System::may_hold() const {
  Inequalities rest;
  if (!std::ranges::all_of(forms, [&](const Affine& form) { return rest.add(form); })) return false;
  while (rest.size() > 0 && static_cast<int64_t>(rest.size()) <= threshold::inequalities()) {
    if (!rest.eliminate()) return false;
  }
  return true;
}

}  // namespace qc::analysis
