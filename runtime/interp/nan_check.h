// --check-nan in host code. The interpreter hands over each operation of the user's, and these throw if it
// makes a NaN out of operands that are none. A library function counts as one operation.
#pragma once

#include <cmath>
#include <functional>

#include "compiler/support/error.h"
#include "runtime/core/value.h"
#include "runtime/interp/arrays/term.h"

namespace qc::interp {

struct NanError : Error {
  using Error::Error;
  // For each loop that the error leaves.
  void add_iteration(Location loop, const std::string& variable, const Value& item);
};

// What a message needs to know of many operands.
struct OperandSummary {
  bool has_nan = false;
  bool has_numbers = false;
  bool is_from_text = false;  // Then a NaN was read, as from a file, and not made.
  double least = HUGE_VAL;
  double greatest = -HUGE_VAL;
  Type type = Type::F32;  // In which those two are shown.

  static OperandSummary of_call(std::span<const Value> arguments);
  void add(const Number& number);
  void add(const Term& term, Type scalar);
  void add(const OperandSummary& other);
};

class NanCheck {
 public:
  explicit NanCheck(Type scalar) : scalar_(scalar) {}

  void numbers(Fn fn, std::span<const Number> operands) const;
  // The last operation of the term, for each element.
  void elements(const Term& term) const;
  // All of `result` comes of all the operands.
  static void whole(std::string_view operation, const Value& result,
                    const std::function<OperandSummary()>& operands);
  // `add` spreads `value` between the elements of `array`.
  void spread(bool is_watched, const Value& array, const Term& value, const std::function<void()>& add) const;
  static void reduction(std::string_view operation, Array& items, int dimension, Array& result);
  static void matrix_product(Array& left, Array& right, Array& result);

  // While this lasts, only the elements where `test` is `truth` are wanted, as in `x > 0 ? log(x) : 0`.
  class Guard {
   public:
    Guard(NanCheck& check, std::optional<Term> test, bool truth);
    Guard(const Guard&) = delete;
    Guard& operator=(const Guard&) = delete;
    ~Guard() { check_.guards_.resize(outer_); }

   private:
    NanCheck& check_;
    size_t outer_;
  };

 private:
  Type scalar_;
  std::vector<Term> guards_;
};

}  // namespace qc::interp
