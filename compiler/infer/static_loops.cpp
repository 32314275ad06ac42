#include "compiler/infer/static_loops.h"

#include <algorithm>
#include <set>

#include "compiler/infer/loop_inputs.h"
#include "compiler/infer/loop_kernel.h"
#include "compiler/infer/static_inputs.h"
#include "compiler/lower/attempts.h"
#include "compiler/support/thresholds.h"

namespace qc::lower {
namespace {

// A function may be called very often, and its loops seldom differ after the first few calls.
constexpr int most_sites_of_a_loop = 16;

void note_reads(const ast::Expr& expr, std::vector<bool>& slots) {
  if (expr.slot >= 0) slots[expr.slot] = true;
  for (const ast::ExprPtr& operand : expr.operands) note_reads(*operand, slots);
}

LoopVariables variables_of(const StaticLoop& site) {
  LoopVariables variables = loop_variables(*site.function, *site.stmt, false);
  // A total is a result even if the script does nothing with it.
  for (size_t slot = 0; slot < variables.assigned.size(); ++slot)
    variables.read_later[slot] = variables.read_later[slot] || variables.read_first[slot];
  note_reads(*site.stmt->value, variables.read_first);
  return variables;
}

// After `s = 0`, a loop may make a scalar or a vector of `s`. If it starts as that, the kernel has one type.
bool widen_starts(const LoweredLoop& lowered, StaticValues& slots) {
  bool has_changed = false;
  for (const LoweredLoop::Export& result : lowered.exports) {
    const Symbol& value = result.value;
    if (result.slot < 0 || value.items.empty()) continue;
    StaticValue& start = slots[result.slot];
    const bool is_vector = value.is(Symbol::Kind::Vector);
    if (!start.is(StaticValue::Kind::Number) && !start.is(StaticValue::Kind::Array)) continue;
    if (start.type == value.type && start.is(StaticValue::Kind::Array) == is_vector) continue;
    start = is_vector ? StaticValue::array(value.type, value.shape) : StaticValue::some_number(value.type);
    has_changed = true;
  }
  return has_changed;
}

std::vector<StaticKernel> export_variant(Program& program, StaticLoop site, Type scalar, size_t variant,
                                         size_t& variants) {
  const LoopVariables variables = variables_of(site);
  LoopRequest request{*site.function, *site.stmt, variables, scalar};
  request.is_whole = true;
  for (bool may_widen = true;; may_widen = false) {
    StaticHost host(program, site, *site.function, scalar, 0, variant);
    LoweredLoop lowered =
        until_settled(host, request.wide, [&] { return lower_loop(program, host, request); });
    variants = std::max(variants, host.variants);
    if (may_widen && widen_starts(lowered, site.roots)) continue;
    const std::string& function = site.function->name;
    if (!function.empty() && site.function != &site.function->module->top_level)
      lowered.kernel.name = function + "_" + lowered.kernel.name;
    std::ranges::move(settle_inputs(lowered, site), std::back_inserter(host.assumptions));
    std::vector<StaticKernel> kernels = parallel_kernels(lowered, *site.function);
    for (StaticKernel& each : kernels)
      std::ranges::copy(host.assumptions, std::back_inserter(each.assumptions));
    return kernels;
  }
}

// None if the loop must keep its order, and then `why` says so.
std::vector<StaticKernel> export_site(Program& program, const StaticLoop& site, Type scalar,
                                      std::string& why) {
  std::vector<StaticKernel> kernels;
  for (size_t variant = 0, variants = 1; variant < variants; ++variant) {
    try {
      std::ranges::move(export_variant(program, site, scalar, variant, variants),
                        std::back_inserter(kernels));
    } catch (Error& error) {
      const Diagnostic& fault = error.first();
      why = fault.message + (fault.fix.empty() ? "" : "; " + fault.fix);
    }
  }
  return kernels;
}

bool has_few_positions(const StaticKernel& each) {
  int64_t positions = 1;
  for (const ir::Size& extent : each.kernel.grid) {
    if (!extent.is_constant()) return false;
    positions *= extent.factor;
  }
  return positions < threshold::short_loop();
}

class LoopExporter {
 public:
  LoopExporter(Program& program, std::span<const StaticLoop> loops, std::span<const StaticLoop> assumed,
               Type scalar)
      : program_(program), loops_(loops), assumed_(assumed), scalar_(scalar), inner_(loops.size() + 1) {
    for (size_t i = 0; i < loops.size(); ++i) inner_[loops[i].outer + 1].push_back(i);
  }

  void note_compiled(const ir::Kernel& kernel) {
    ir::walk(kernel.body,
             [&](const ir::Inst& inst) { compiled_.emplace(inst.location.file, inst.location.line); });
  }

  // Whether any of the loops in that one, or at the top for -1, gave a kernel.
  bool export_inside(int outer) {
    bool has_any = false;
    for (const size_t i : inner_[outer + 1]) has_any = export_nest(i) || has_any;
    return has_any;
  }

  ExportedLoops result;

 private:
  bool export_nest(size_t i) {
    const StaticLoop& site = loops_[i];
    const Location here = site.stmt->location;
    if (site.is_uncalled && compiled_.contains({here.file, here.line})) return false;
    if (++visits_[site.stmt] > most_sites_of_a_loop) return false;
    std::string why;
    std::vector<StaticKernel> kernels = export_site(program_, site, scalar_, why);
    if (kernels.empty() && i < assumed_.size() && assumed_[i].stmt == site.stmt)
      kernels = export_site(program_, assumed_[i], scalar_, why);
    if (kernels.empty() && std::ranges::count(result.left_out, here, &Note::location) == 0)
      result.left_out.push_back({here, why});
    // A loop over channels leaves the work to the nests in it.
    if (std::ranges::all_of(kernels, has_few_positions) && export_inside(static_cast<int>(i))) return true;
    for (StaticKernel& kernel : kernels) {
      note_compiled(kernel.kernel);
      result.kernels.push_back(std::move(kernel));
    }
    return !kernels.empty();
  }

  Program& program_;
  std::span<const StaticLoop> loops_;
  std::span<const StaticLoop> assumed_;
  Type scalar_;
  std::vector<std::vector<size_t>> inner_;
  std::set<std::pair<const SourceFile*, int>> compiled_;  // Lines.
  std::map<const ast::Stmt*, int> visits_;
};

}  // namespace

ExportedLoops export_loops(Program& program, std::span<const StaticLoop> loops,
                           std::span<const StaticLoop> assumed, std::span<const StaticKernel> kernels,
                           Type scalar) {
  LoopExporter exporter(program, loops, assumed, scalar);
  for (const StaticKernel& each : kernels) exporter.note_compiled(each.lowered.kernel);
  exporter.export_inside(-1);
  return std::move(exporter.result);
}

}  // namespace qc::lower
