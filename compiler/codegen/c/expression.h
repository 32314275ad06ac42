// The IR's pure operations as C expressions with no undefined behaviour.
#pragma once

#include "compiler/codegen/c/source.h"

namespace qc::codegen {

struct Expression {
  // Tightest first. Operators whose ranks people misremember are all Loose, and so get brackets.
  enum class Rank : uint8_t { Primary, Unary, Product, Sum, Comparison, Loose };

  std::string text;
  Rank rank = Rank::Primary;
  bool reads_memory = false;

  // The text, in brackets if it binds more loosely than `loosest`.
  std::string within(Rank loosest) const { return rank <= loosest ? text : "(" + text + ")"; }
};

Expression cast(std::string_view type, const Expression& operand);
Expression constant_expression(ir::Value constant);

Expression constant_division(const Expression& dividend, ir::Value divisor);

// `inst` is arithmetic, and `operands` stand for its operands.
Expression arithmetic(const ir::Kernel& kernel, const ir::Inst& inst, std::span<const Expression> operands);

}  // namespace qc::codegen
