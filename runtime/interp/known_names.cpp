#include "runtime/interp/known_names.h"

#include <algorithm>

#include "compiler/sema/library_index.h"
#include "compiler/support/primitives.h"
#include "runtime/interp/launch_functions.h"

namespace qc::interp {
namespace {

sema::BuiltinNames gather() {
  sema::BuiltinNames names;
  // `min` is both a reduction and an elementwise function.
  auto add = [&](std::string_view name, int least, int most) {
    if (is_private_name(name)) return;
    Arity& arity = names.emplace(name, Arity{least, most}).first->second;
    arity = {std::min(arity.least, least), std::max(arity.most, most)};
  };
  for (std::string_view name : builtin_names())
    add(name, find_builtin(name)->min_arguments, find_builtin(name)->max_arguments);
  for (const Builtin& builtin : launch_functions())
    add(builtin.name, builtin.min_arguments, builtin.max_arguments);
  for (const Primitive& row : primitives()) {
    if (!row.as<Intrinsic>()) add(row.name, row.min_arguments, row.max_arguments);
  }
  for (std::string_view name : {"pi", "true", "false", "inf", "nan", "nullptr", "null"}) add(name, 0, 0);
  return names;
}

}  // namespace

const sema::BuiltinNames& builtin_arities() {
  static const sema::BuiltinNames names = gather();
  return names;
}

}  // namespace qc::interp
