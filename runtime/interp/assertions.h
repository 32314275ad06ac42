// What a failed `assert` says of its condition.
#pragma once

#include "compiler/support/error.h"
#include "compiler/syntax/ast.h"
#include "runtime/core/value.h"

namespace qc::interp {

// A part of a condition that did not give the truth that the assertion needs of it.
struct Finding {
  const ast::Expr* part = nullptr;
  bool wanted = true;
  Value result;
  std::vector<Value> compared;  // Two, if the part is a comparison.
};

// `whole` is the value of the condition. Empty if the finding would tell nothing new.
std::string finding_text(const Finding& finding, const Value& whole, Type scalar);

}  // namespace qc::interp
