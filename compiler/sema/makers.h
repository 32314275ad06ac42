// Calls that start with a type: `cube[uint8](h, w, 3)`, `vec[particle](n)`, `T(x)`.
#pragma once

#include <functional>

#include "compiler/sema/type_names.h"

namespace qc::sema {

// Makes an ExprKind::Make of each, unless variables give it the meaning of an index or a plain call. `types`
// has those that the module is given, and `is_given` knows the variables.
void find_makers(ast::Module& module, const TypeTable& types,
                 const std::function<bool(const std::string&)>& is_given);

// Once its type is known, `T(x)` is a conversion, a constructor's call or, for an alias, an array of these
// sizes. False if it is none.
bool settle_maker(ast::Expr& make, bool was_generic);

}  // namespace qc::sema
