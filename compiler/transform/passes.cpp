#include "compiler/transform/passes.h"

#include <charconv>
#include <chrono>

#include "compiler/ir/rewriter.h"
#include "compiler/ir/text.h"
#include "compiler/support/error.h"
#include "compiler/support/pass_registry.h"
#include "compiler/transform/carry.h"
#include "compiler/transform/flat_indices.h"
#include "compiler/transform/forward.h"
#include "compiler/transform/hoist.h"
#include "compiler/transform/last_stores.h"
#include "compiler/transform/loop_forms.h"
#include "compiler/transform/overflow_checks.h"
#include "compiler/transform/own_elements.h"
#include "compiler/transform/registers.h"
#include "compiler/transform/regrid.h"
#include "compiler/transform/unroll.h"

namespace qc::transform {

using ir::Op;

ir::Kernel Passes::run(std::string_view name, const ir::Kernel& kernel, const Pass& pass) const {
  registered_pass(name);
  const auto start = std::chrono::steady_clock::now();
  ir::Kernel result = pass(kernel);
  const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start;
  if (tuning.time_passes) fmt::print(stderr, "{}: {} {:.2f} ms\n", kernel.name, name, time.count());
  if (tuning.verify_ir) ir::verify_with_text(result);
  if (tuning.dump_ir) fmt::print(stderr, "after {}:\n{}\n", name, ir::print(result));
  return result;
}

ir::Kernel Passes::run_optional(std::string_view name, ir::Kernel kernel, const Pass& pass) const {
  return is_enabled(name) ? run(name, kernel, pass) : std::move(kernel);
}

std::optional<int> Passes::scheduled(std::string_view key) const {
  const std::string list = "," + tuning.schedule + ",";
  const size_t at = list.find(fmt::format(",{}=", key));
  if (at == std::string::npos) return std::nullopt;
  int value = 0;
  const char* end = std::from_chars(list.data() + at + key.size() + 2, list.data() + list.size(), value).ptr;
  if (*end != ',' || value < 0) fail("in --schedule, `{}` needs a whole number", key);
  return value;
}

ir::Kernel optimise(const Passes& passes, const ir::Kernel& kernel) {
  ir::Kernel result = passes.run("simplify", kernel, ir::clone);
  const auto has = [&](Op op) { return ir::contains(result.body, op); };
  if (has(Op::While)) result = passes.run_optional("count-loops", std::move(result), count_loops);
  if (has(Op::For) && (has(Op::Div) || has(Op::Rem)))
    result = passes.run_optional("nest-loops", std::move(result), nest_flat_loops);
  result = passes.run_optional("normalise-loops", std::move(result), normalise_loops);
  if (has(Op::For)) result = passes.run_optional("close-counters", std::move(result), close_counters);
  if (has(Op::For) && has(Op::If))
    result = passes.run_optional("sink-checks", std::move(result), sink_overflow_checks);
  result = passes.run_optional("unroll", std::move(result), unroll_short_loops);
  result = passes.run_optional("promote", std::move(result), promote_private_arrays);
  result = passes.run_optional("gather-rows", std::move(result), gather_rows);
  if (has(Op::For) || has(Op::While))
    result = passes.run_optional("hoist-loads", std::move(result), hoist_loads);
  if (has(Op::For) && has(Op::If))
    result = passes.run_optional("last-stores", std::move(result), keep_last_stores);
  result = passes.run_optional("own-elements", std::move(result), update_own_elements_plainly);
  if (has(Op::For) || has(Op::While))
    result = passes.run_optional("forward-stores", std::move(result), forward_stores);
  return passes.run_optional("carry-elements", std::move(result), carry_elements);
}

ir::Kernel optimise_with_grid(const Passes& passes, const ir::Kernel& kernel) {
  for (const auto& [name, regrid] :
       {std::pair("sweep", &sweep_last_dimension), std::pair("turn-grid", &turn_grid)}) {
    if (std::optional<ir::Kernel> changed = passes.is_enabled(name) ? regrid(kernel) : std::nullopt)
      return optimise(passes,
                      passes.run(name, kernel, [&](const ir::Kernel&) { return std::move(*changed); }));
  }
  return optimise(passes, kernel);
}

Interior optimised_interior(const Passes& passes, const ir::Kernel& kernel) {
  Interior interior;
  interior.kernel = passes.run("interior", kernel, [&](const ir::Kernel& source) {
    Interior found = find_interior(source);
    interior.test = std::move(found.test);
    return std::move(found.kernel);
  });
  if (ir::contains(interior.kernel.body, Op::For))
    interior.kernel = passes.run_optional("carry-elements", std::move(interior.kernel), carry_elements);
  return interior;
}

}  // namespace qc::transform
