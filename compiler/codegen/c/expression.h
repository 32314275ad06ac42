// The IR's pure operations as C expressions with no undefined behaviour.
#pragma once

#include "compiler/codegen/c/source.h"

namespace qc::codegen {

struct Expression {
  // Tightest first. Operators whose ranks people misremember are all Loose, and so get brackets.
  enum class Rank : uint8_t { Primary, Unary, Product, Sum, Comparison, And, Or, Loose };

  std::string text;
  Rank rank = Rank::Primary;
  size_t left_length = 0;  // Of a sum or a product: where the text of its left operand ends.

  // The text, in brackets if it binds more loosely than `loosest`.
  std::string within(Rank loosest) const { return rank <= loosest ? text : "(" + text + ")"; }
};

Expression cast(std::string_view type, const Expression& operand);
Expression constant_expression(ir::Value constant);

Expression choice(const Expression& condition, const Expression& then, const Expression& otherwise);
Expression negated(const Expression& condition);
// Of an Offset that cannot overflow.
Expression plain_offset(const ir::Inst& inst, std::span<const Expression> operands);
// A Div or Rem of ints that are not negative, by one that is not 0. It is quicker with shifts or unsigned.
bool divides_naturals(const ir::Kernel& kernel, const ir::Inst& inst);
Expression plain_division(const ir::Inst& inst, std::span<const Expression> operands);
// `target = value`, or `target += term` and the like where that says the same.
std::string assignment(std::string_view target, const Expression& value);

Expression constant_division(const Expression& dividend, ir::Value divisor);

// `inst` is arithmetic, and `operands` stand for its named_operands().
Expression arithmetic(const ir::Kernel& kernel, const ir::Inst& inst, std::span<const Expression> operands);

}  // namespace qc::codegen
