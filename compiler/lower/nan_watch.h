// Under --check-nan, each operation in a user's kernel is followed by a Fault that is taken if it made a NaN.
// A Fault is an effect, so it stays in its branch even if the operation is folded, hoisted or never used.
// The steps inside a function such as `sum` or complex `/` are not watched, only what goes in and comes out.
#pragma once

#include "compiler/lower/formula.h"
#include "compiler/lower/symbol.h"

namespace qc::lower {

class Arrays;

class NanWatch {
 public:
  NanWatch(ir::Builder& builder, Arrays& arrays, Type scalar)
      : b(builder), arrays_(arrays), scalar_(scalar) {}

  // While it is off, the checks emit nothing.
  bool is_on = false;

  void check(Fn fn, std::span<const Element> operands);
  using Operands = std::function<std::vector<Element>(const ir::Values& coordinates)>;
  void check_each(Fn fn, const ir::Values& extents, bool is_unrolled, const Operands& operands);
  // `result` comes of all the elements of the operands.
  void check_whole(std::string_view operation, std::span<const Symbol> operands, const Symbol& result);

  // `side` is wanted only for the elements where `test` is `truth`, as in `v > 0 ? log(v) : 0`.
  Symbol guarded(const Symbol& test, bool truth, const std::function<Symbol()>& side);

 private:
  ir::Value is_nan(const Element& element);
  // Over the elements of all the symbols.
  Element fold(Fn fn, Element start, std::span<const Symbol> symbols,
               const std::function<Element(const Element&)>& part);
  // Each `hole` in the message is filled with a value.
  void fault(std::string message, std::vector<Element> values);

  ir::Builder& b;
  Arrays& arrays_;
  Type scalar_;
  std::vector<std::pair<Symbol, bool>> guards_;
};

}  // namespace qc::lower
