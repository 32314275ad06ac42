// Where paths meet, a variable's values need one form: a type and a shape that the IR can carry as plain
// values.
#pragma once

#include "compiler/lower/members.h"

namespace qc::lower {

class Merger {
 public:
  Merger(ir::Builder& builder, Arrays& arrays, Members& members)
      : b(builder), arrays_(arrays), members_(members) {}

  // Placeholders of the common type and shape; or the array or function that both are; or a Conflict. Neither
  // is Pending.
  Symbol form(const Symbol& first, const Symbol& second);
  // Appends the values that carry `symbol` in that form.
  void flatten(const Symbol& symbol, const Symbol& form, ir::Values& values);
  // The reverse: takes its values from the front of `values`.
  static Symbol unflatten(Symbol form, std::span<const ir::Value>& values);

 private:
  bool is_local(const Symbol& symbol) const;
  Symbol instance_form(const Symbol& first, const Symbol& second);
  Element item_form(const Symbol& first, const Symbol& second, int64_t offset, Type type) const;

  ir::Builder& b;
  Arrays& arrays_;
  Members& members_;
};

}  // namespace qc::lower
