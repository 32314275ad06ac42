#include "runtime/interp/fusion/fuser.h"

#include <algorithm>
#include <cmath>

#include "compiler/support/thresholds.h"
#include "runtime/interp/arrays/eager.h"
#include "runtime/interp/fusion/plan.h"
#include "runtime/interp/numbers.h"
#include "runtime/launch/launcher.h"

namespace qc::interp {
namespace {

// Rough costs in nanoseconds.
constexpr int64_t copy_cost = 1;
constexpr int64_t node_cost = 15;
constexpr int64_t transfer_cost = 20'000;

struct Survey {
  int operations = 0;
  bool reads_empty_array = false;
  int64_t eager_cost = 0;

  Survey(const Term& term, int64_t count, const Array* target) {
    int nodes = 0;
    int64_t resident = 0;
    const auto note = [&](const Array* array) {
      if (array && (array->device_memory() || array->awaits_write)) resident += array->count();
      if (array && array->count() == 0) reads_empty_array = true;
    };
    note(target);
    term.walk([&](const Term& part) {
      ++nodes;
      operations += part.kind == Term::Kind::Apply && part.fn != Fn::WrapToInt64;
      note(part.array.get());
    });
    const bool only_copies = target && nodes == 1 && term.kind != Term::Kind::Range;
    eager_cost = count * (only_copies ? copy_cost : nodes * node_cost);
    if (resident > 0 && count > threshold::few_elements()) eager_cost += transfer_cost + resident * node_cost;
  }
};

std::string work_text(int operations, bool reduces) {
  if (operations == 0) return reduces ? "a reduction" : "a copy";
  return fmt::format("{} operation{}{}", operations, operations == 1 ? "" : "s",
                     reduces ? " and a reduction" : "");
}

}  // namespace

struct Fuser::State {
  struct Entry {
    int64_t eager_cost = 0;
    std::optional<Launchable> code;
  };

  Context& context;
  std::map<Recipe, Entry> kernels;

  bool is_allowed() const { return !context.options().check && context.options().device != "reference"; }
  bool may_pay(const Survey& survey) const {
    return survey.eager_cost > threshold::fused_launch_cost() && !survey.reads_empty_array && is_allowed();
  }

  bool run(const Plan& plan, const Survey& survey, std::span<Number> outputs, Location location) {
    Entry& entry = kernels[plan.recipe];
    Launcher& launcher = context.launcher();
    if (!entry.code) {
      entry.eager_cost += survey.eager_cost;
      if (entry.eager_cost < threshold::fused_compile_cost()) return false;
      entry.code.emplace(launcher.devices(), Place::ChosenDevice,
                         build_kernel(plan.recipe, context.options().scalar, location));
    }
    if (context.options().explain) {
      launcher.explain(location, "fused",
                       fmt::format("{} in one kernel; {}", work_text(survey.operations, !outputs.empty()),
                                   entry.code->routine()->executable().summary()));
    }
    launcher.run(*entry.code, {plan.params, plan.buffers, outputs});
    return true;
  }

  std::optional<Number> reduce(ir::Op combine, const Term& term, Location location) {
    const Survey survey(term, term.shape().count(), nullptr);
    std::array<Number, 2> parts;
    const std::span outputs = std::span(parts).first(is_complex(term.type) ? 2 : 1);
    if (!run(plan_reduction(combine, term), survey, outputs, location)) return std::nullopt;
    return is_complex(term.type) ? Number::of_complex({parts[0].real, parts[1].real}, term.type) : parts[0];
  }
};

Fuser::Fuser(Context& context) : state_(new State{context}) {}
Fuser::~Fuser() = default;

void Fuser::forget_kernels() { state_->kernels.clear(); }

bool Fuser::may_fuse(int64_t count) const {
  return count * node_cost > threshold::fused_launch_cost() && state_->is_allowed();
}

bool Fuser::store(Array& target, const Layout& layout, const Term& term, Location location) {
  const Survey survey(term, layout.shape.count(), &target);
  // Where indices repeat, the last must win.
  return state_->may_pay(survey) && layout.is_regular() && layout.shape.count() > 1 &&
         state_->run(plan_store(target, layout, term), survey, {}, location);
}

std::optional<Number> Fuser::fold(Fn fn, const Term& term, Location location) {
  const int64_t count = term.shape().count();
  if (count < 2 || !state_->may_pay(Survey(term, count, nullptr))) return std::nullopt;
  if (fn == Fn::Add || fn == Fn::Mul)
    return state_->reduce(fn == Fn::Add ? ir::Op::Add : ir::Op::Mul, term, location);

  const Type scalar = state_->context.options().scalar;
  const bool is_logical = fn == Fn::And || fn == Fn::Or;
  Term items = is_logical ? apply(Fn::Ne, scalar, term, Term::of(Number{})) : term;
  const Type type = items.type;
  items.convert(ir::register_type(type));
  const ir::Op combine = fn == Fn::Min || fn == Fn::And ? ir::Op::Min : ir::Op::Max;
  const std::optional<Number> extreme = state_->reduce(combine, items, location);
  if (!extreme || !is_float(type)) return extreme ? std::optional(convert(*extreme, type)) : std::nullopt;
  if (extreme->integer != ir::identity(combine, type).integer) return extreme;
  // NaNs alone leave that infinity too.
  const std::optional<Number> occurs =
      fold(Fn::Or, apply(Fn::Eq, scalar, term, Term::of(*extreme)), location);
  if (!occurs) return std::nullopt;
  return occurs->is_true() ? *extreme : Number::of_real(NAN, type);
}

}  // namespace qc::interp
