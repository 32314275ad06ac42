#include "compiler/sema/typed_maker.h"

#include <algorithm>

#include "compiler/support/shapes.h"

namespace qc {

std::optional<TypedMaker> find_typed_maker(const ast::Expr& call, Type scalar) {
  const ast::Expr& callee = *call.operands[0];
  const auto is_name = [](const ast::ExprPtr& part) { return part->kind == ast::ExprKind::Name; };
  if (callee.kind != ast::ExprKind::Index || callee.operands.size() != 2 ||
      !std::ranges::all_of(callee.operands, is_name))
    return std::nullopt;
  for (int rank = 1; rank <= max_rank; ++rank) {
    if (array_kind(rank) == callee.operands[0]->text)
      return TypedMaker{{.rank = rank}, element_type_named(callee.operands[1]->text, scalar)};
  }
  return std::nullopt;
}

}  // namespace qc
