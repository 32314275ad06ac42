// When a loop is worth compiling. Nothing is timed: costs are counted in IR instructions, so that a program
// takes the same path on each run.
//
// The first offer lowers the loop and judges it, which also tells the work in one iteration. From then on the
// loop is compiled as soon as the work that is sure to come, with what has been interpreted since the last
// compile, is as much as compiling costs. So a loop never takes much more than twice as long as the better
// choice would have. A `while` that does more than count is judged by the work that it has done. Once there
// is code, a run need only repay the call.
//
// Lowered code is tied to the types that it met, and to some values. A Record keeps several versions. If new
// values keep needing new ones, the loop is lowered for slices of any length, and what even that does not
// cover must repay more each time. A loop that lowering refuses is offered again after ever longer waits, as
// its types may have changed by then.

#include "runtime/loops/loops.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "compiler/loops/report.h"
#include "compiler/lower/attempts.h"
#include "compiler/support/error.h"
#include "compiler/support/thresholds.h"
#include "compiler/transform/unroll.h"
#include "runtime/core/host_work.h"
#include "runtime/loops/loop_code.h"

namespace qc {
namespace {

constexpr int64_t longest_wait = 1 << 16;

// An array must not widen unless an iteration stores a wider value, so the interpreter goes on until one has.
class TypeKeepingHost : public LiveHost {
 public:
  using LiveHost::LiveHost;
  lower::Facts inspect(const lower::Path& path) override {
    return seen_.emplace_back(LiveHost::inspect(path));
  }
  void restart() override {
    LiveHost::restart();
    seen_.clear();
  }
  void widen(int input, Type type) override {
    // With two dimensions or more, a mask of ints selects as one of flags does.
    const bool is_unseen = seen_[input].type == Type::Bool && type == Type::I32 && seen_[input].rank > 1;
    if (!may_widen && !is_unseen) fail("it may change the element type of an array");
    LiveHost::widen(input, type);
  }
  bool may_widen = false;

 private:
  std::vector<lower::Facts> seen_;
};

// The arrays that a loop writes, as they were before it.
class Snapshot {
 public:
  explicit Snapshot(std::span<Array* const> arrays) {
    const HostWork work(HostWork::Kind::Snapshot);
    for (Array* array : arrays)
      copies_.emplace_back(array, std::vector(array->read(), array->read() + array->bytes()));
  }
  void restore() const {
    const HostWork work(HostWork::Kind::Snapshot);
    for (const auto& [array, bytes] : copies_) std::ranges::copy(bytes, array->write());
  }

 private:
  std::vector<std::pair<Array*, std::vector<std::byte>>> copies_;
};

std::vector<Array*> written_arrays(const LoopCode& code) {
  std::vector<Array*> arrays;
  for (size_t i = 0; i < code.kernel().buffers.size(); ++i) {
    if (code.kernel().buffers[i].written && code.binding().buffers[i])
      arrays.push_back(code.binding().buffers[i]);
  }
  return arrays;
}

// The most elements that one position goes through in one operation on slices or whole arrays.
double longest_operation(const LoopCode& code, const loops::NestPlan& plan) {
  constexpr int64_t most_believed = int64_t{1} << 30;
  const analysis::Outline outline(code.kernel());
  analysis::Prover prover(outline, code.binding().params);
  const std::function<double(const ir::Block&)> longest_in = [&](const ir::Block& block) {
    double longest = 1;
    for (const auto& inst : block.insts) {
      double trips = 1;
      if (inst->op == ir::Op::For &&
          std::ranges::count(plan.axes, inst.get(), &loops::NestPlan::Axis::loop) == 0 &&
          std::ranges::count(code.lowered().counters, inst->location, &lower::LoweredLoop::Counter::loop) ==
              0) {
        const ir::Interval range = prover.trips(*inst);
        if (range.is_single() || range.within(-most_believed, most_believed))
          trips = static_cast<double>(std::max<int64_t>(range.low, 0) + range.high) / 2;
      }
      for (const ir::Block& region : inst->regions) longest = std::max(longest, trips * longest_in(region));
    }
    return longest;
  };
  return longest_in(code.kernel().body);
}

double compile_cost(const ir::Kernel& kernel) {
  const int64_t size = transform::code_size(kernel.body);
  return static_cast<double>(
      std::max(threshold::loop_compile_cost(), size * threshold::instruction_compile_cost()));
}

}  // namespace

struct Loops::Record {
  lower::LoopVariables variables;
  std::list<LoopCode> lowerings;  // The latest used comes first.
  bool ignores_costs = false;
  int64_t relowerings = 0;  // For types that it had been lowered for, but other values.
  DeviceChoice::History history;

  // Of the code that was judged last.
  const LoopCode* measured = nullptr;
  double longest_operation = 0;
  double compile_cost = 0;

  double work_per_iteration = -1;  // At the last offer; negative until then.
  bool may_stop = false;
  double counted_iterations = 0;  // What was left of a `while` that only counts.
  bool has_compiled = false;
  double entry_cost = threshold::loop_call_cost();
  double interpreted_work = 0;  // Since the last compilation.

  // What lowering refuses, it may accept with the types or sizes that come later. It is tried less and less.
  std::string refusal;
  int64_t last_wait = 0;  // In iterations.
  int64_t iterations_to_wait = 0;

  bool is_explained = false;
  bool was_refused = false;  // By the first launch of a scan.

  // How many times over new code must repay its cost.
  double caution() const {
    const auto excess =
        static_cast<double>(std::max<int64_t>(relowerings - threshold::specialised_loops(), 0));
    return std::min(std::exp2(excess), static_cast<double>(threshold::recompile_factor()));
  }
};

Loops::Loops(const Options& options, Program& program, Globals& globals)
    : options_(options), program_(program), globals_(globals) {}

Loops::~Loops() = default;

void Loops::forget_kernels() {
  for (const auto& entry : records_) entry.second->lowerings.clear();
}

LoopRun::LoopRun(Loops& loops, Launcher& launcher, const ast::Function& function, const ast::Stmt& loop,
                 Items items)
    : loops_(loops),
      launcher_(launcher),
      function_(function),
      loop_(loop),
      items_(std::move(items)),
      outer_(std::exchange(loops.innermost_, this)) {
  std::unique_ptr<Loops::Record>& record = loops.records_[&loop];
  if (!record) {
    record = std::make_unique<Loops::Record>();
    record->variables = lower::loop_variables(function, loop, function.module != loops.script_);
    // Totals cost little to hand on. To keep every temporary too would keep some loops from running in
    // parallel.
    for (size_t slot = 0; is_inspected() && slot < function.slot_names.size(); ++slot) {
      if (record->variables.assigned[slot] && record->variables.read_first[slot])
        record->variables.read_later[slot] = true;
    }
    record->ignores_costs = is_checking() || !loops.options_.tuning.is_enabled("loop-costs");
  }
  record_ = record.get();
  was_tried_ = outer_ && outer_->was_tried_;
  if (was_tried_) return;
  if (!is_checking() && (loops.options_.check || loops.options_.device == "reference")) {
    record_->refusal = "the reference device runs everything as written";
  } else if (items_.count >= 0 && !items_.first.is_defined()) {
    record_->refusal = "it does not run over a range or a vector";
  } else if (!record_->refusal.empty()) {
    next_offer_ =
        record_->iterations_to_wait <= items_.count ? 0 : std::max<int64_t>(record_->iterations_to_wait, 0);
  } else {
    wait_for(record_->work_per_iteration < 0 ? 0 : record_->entry_cost);
  }
}

LoopRun::~LoopRun() {
  loops_.innermost_ = outer_;
  count_interpreted();
}

void LoopRun::count_interpreted() {
  const int64_t interpreted = std::max<int64_t>(iteration_, 0) - counted_;
  counted_ += interpreted;
  record_->interpreted_work += static_cast<double>(interpreted) * std::max(record_->work_per_iteration, 0.0);
  record_->iterations_to_wait -= interpreted;
}

bool LoopRun::is_checking() const { return loops_.options_.check && loop_.order == ast::LoopOrder::Parallel; }

// Under --check-nan the compiled loop only looks for races. It is then undone, and the interpreter looks for
// NaNs.
bool LoopRun::is_trial() const {
  return is_checking() && loops_.options_.check_nan && !loop_.location.file->is_library;
}

// The work that is sure to come, or for a loop that may stop at any time, as much as it has done.
double LoopRun::work_in_sight() const {
  const int64_t done = std::max<int64_t>(iteration_, 0);
  const double iterations = record_->may_stop
                                ? std::max(static_cast<double>(done), record_->counted_iterations)
                                : static_cast<double>(items_.count - done);
  return iterations * record_->work_per_iteration;
}

// Asks for the next offer when that much work is in sight.
void LoopRun::wait_for(double work) {
  const double iterations = std::ceil(work / record_->work_per_iteration);
  next_offer_ = work <= 0 || record_->ignores_costs || work_in_sight() >= work ? iteration_ + 1
                : record_->may_stop ? std::max(iteration_ + 1, static_cast<int64_t>(iterations))
                                    : never;
}

std::vector<Value> LoopRun::roots(std::span<const Value> slots) const {
  std::vector<Value> values(slots.begin(), slots.end());
  if (loop_.kind != ast::StmtKind::For) return values;
  const Number* first = items_.first.number();
  const bool counts_down =
      first && first->type == Type::I32 && items_.step.type == Type::I32 && items_.step.integer == -1;
  values.insert(values.end(),
                {items_.first, items_.step, iteration_ > 0 ? Number::of_count(iteration_) : Value{},
                 Number::of_count(items_.count - 1),
                 counts_down ? Number::of_integer(first->integer - items_.count + 1) : Value{}});
  return values;
}

LoopCode& LoopRun::lower(std::span<const Value> roots) {
  lower::LoopRequest request{function_, loop_, record_->variables, loops_.options_.scalar};
  request.is_general = record_->relowerings >= threshold::specialised_loops();
  request.is_checked = is_checking();
  TypeKeepingHost host(roots, loops_.globals_);
  host.may_widen = is_checking();
  lower::LoweredLoop lowered = lower::until_settled(
      host, request.wide, [&] { return lower::lower_loop(loops_.program_, host, request); });
  if (std::ssize(record_->lowerings) == threshold::kept_loops()) {
    launcher_.synchronize();
    record_->lowerings.pop_back();
  }
  return record_->lowerings.emplace_front(std::move(lowered));
}

LoopCode& LoopRun::find_code(std::span<const Value> roots) {
  std::list<LoopCode>& known = record_->lowerings;
  for (auto code = known.begin(); code != known.end(); ++code) {
    if (!code->bind(roots, loops_.globals_)) continue;
    known.splice(known.begin(), known, code);
    return known.front();
  }
  record_->relowerings += std::ranges::any_of(known, [&](const LoopCode& other) {
    return Binding().bind(other.lowered(), roots, loops_.globals_, {}) == Binding::Fit::OtherValues;
  });
  record_->measured = nullptr;
  LoopCode& code = lower(roots);
  if (!code.bind(roots, loops_.globals_))
    throw std::logic_error("a loop does not fit the values that it was lowered for");
  return code;
}

LoopRun::Outcome LoopRun::offer(std::span<Value> slots, bool is_guarded) {
  count_interpreted();
  next_offer_ = never;
  if (iteration_ == items_.count) return Outcome::Declined;
  if (!parallel_inside_.empty()) explain_interpreted();
  const std::vector<Value> values = roots(slots);
  LoopCode* code = nullptr;
  try {
    code = &find_code(values);
  } catch (Error& error) {
    const Location at = error.first().location;
    const bool is_elsewhere = at && (at.line != loop_.location.line || at.file != loop_.location.file);
    return refuse(error.first().message + (is_elsewhere ? " (" + line_text(at, loop_.location) + ")" : ""));
  }
  // At a prompt, a function from an earlier line reads the frame itself, which the kernel does not update.
  for (size_t slot = 0; slot < slots.size(); ++slot) {
    if (record_->variables.assigned[slot] && std::ranges::count(code->binding().inputs, &slots[slot]) > 0)
      return refuse(fmt::format("it assigns `{}`, which a function reads", function_.slot_names[slot]));
  }
  // One holder is the slot, and one is `values`.
  for (const int slot : code->lowered().unshared_slots) {
    if (holders(std::get<ArrayPtr>(slots[slot])) > 2)
      return refuse(
          fmt::format("it hands on the array of `{}`, which has a second name", function_.slot_names[slot]));
  }
  record_->refusal.clear();
  return consider(*code, slots, is_guarded || !loops_.script_);
}

LoopRun::Outcome LoopRun::refuse(std::string why) {
  record_->refusal = std::move(why);
  record_->last_wait = std::clamp<int64_t>(record_->last_wait * 16, 1, longest_wait);
  record_->iterations_to_wait = record_->last_wait;
  next_offer_ = iteration_ + record_->last_wait;
  return Outcome::Declined;
}

LoopRun::Outcome LoopRun::consider(LoopCode& code, std::span<Value> slots, bool is_guarded) {
  Loops::Record& record = *record_;
  const bool is_judged = code.has_verdict();
  const double analysis_cost =
      static_cast<double>(threshold::loop_analysis_cost()) * (record.measured ? 1 : record.caution());
  record.entry_cost = is_judged || record.work_per_iteration < 0
                          ? static_cast<double>(threshold::loop_call_cost())
                          : analysis_cost;
  const loops::Verdict& verdict = code.judge(
      {.launch_work = record.ignores_costs ? 0 : static_cast<double>(threshold::loop_launch_work()),
       .only_asserted = is_checking(),
       .has_gpu = [&devices = launcher_.devices()] { return devices.is_on_gpu(); }});
  record.work_per_iteration = verdict.work_per_iteration;
  const bool is_counted = verdict.obstacle.kind != loops::Obstacle::Kind::Unknown;
  record.may_stop = items_.count < 0 || !is_counted;
  record.counted_iterations = is_counted && items_.count < 0 ? verdict.work / verdict.work_per_iteration : 0;
  const auto obstacle = [&] { return obstacle_text(code.kernel(), verdict.obstacle, loop_.location); };
  if (is_checking() && verdict.plan.axes.empty() && verdict.obstacle.kind != loops::Obstacle::Kind::NoEffect)
    fail(loop_.location, "this loop is marked {{!parallel for}}, but {}", obstacle());
  if (std::exchange(record.measured, &code) != &code || !is_judged) {
    record.longest_operation = longest_operation(code, verdict.plan);
    record.compile_cost = compile_cost(code.kernel());
  }
  const bool is_parallel = !verdict.plan.axes.empty();
  const int64_t most_items =
      is_parallel ? threshold::items_in_parallel_loop() : threshold::items_in_serial_loop();
  if (record.longest_operation > static_cast<double>(most_items) && !is_checking())
    return refuse(fmt::format("it works on {:.0f} elements at once", record.longest_operation));
  if (!verdict.inner_loops.empty()) {
    if (wants_explanation())
      explain("serial", fmt::format("runs {} in parallel; it is itself in order, as {}",
                                    loops_text(verdict.inner_loops, loop_.location), obstacle()));
    return Outcome::Declined;
  }

  const bool keeps_state = verdict.may_fault && ((is_guarded && !is_checking()) || code.may_doubt());
  double cost = record.entry_cost;
  for (const Array* array : keeps_state ? written_arrays(code) : std::vector<Array*>{})
    cost += static_cast<double>(array->bytes()) / threshold::bytes_copied_per_instruction();
  const double work_done = static_cast<double>(std::max<int64_t>(iteration_, 0)) * record.work_per_iteration;
  const double to_repay = std::max(cost, record.compile_cost * record.caution() - record.interpreted_work +
                                             (record.may_stop ? work_done : 0));
  const bool may_compile = record.ignores_costs || work_in_sight() >= to_repay;
  Launchable* compiled = nullptr;
  if (may_compile || (record.has_compiled && work_in_sight() >= cost)) {
    if (!is_parallel && code.is_judged_without_gpu()) {
      launcher_.devices().expect({.instructions = verdict.work, .is_in_order = true}, record.history);
      if (!code.has_verdict() && launcher_.devices().is_on_gpu()) return consider(code, slots, is_guarded);
    }
    const Place place =
        is_parallel && (verdict.grid.count() >= threshold::few_positions() || record.ignores_costs)
            ? Place::ChosenDevice
            : Place::Host;
    compiled = code.prepare(launcher_.devices(), place, may_compile);
  }
  if (!compiled) {
    wait_for(record.has_compiled && work_in_sight() < cost ? cost : to_repay);
    return Outcome::Declined;
  }
  record.has_compiled = true;
  if (may_compile) record.interpreted_work = 0;
  if (loops_.options_.explain) report(code, verdict, compiled->routine()->executable());
  launcher_.warner().warn_of_lowering(code.lowered().warnings, loops_.options_.quasar);
  return run(code, slots, is_guarded, keeps_state);
}

// Where an error would be survived, the loop is undone and interpreted, which stops it in the right state.
// So it is where the code meets what it cannot do as the interpreter would.
LoopRun::Outcome LoopRun::run(LoopCode& code, std::span<Value> slots, bool is_guarded, bool keeps_state) {
  const Snapshot snapshot(keeps_state || is_trial() ? written_arrays(code) : std::vector<Array*>{});
  const auto item = [this](int64_t remaining) {
    const Number offset = Number::of_count(std::max<int64_t>(iteration_, 0) + remaining);
    if (!items_.first.number())
      return items_.first.array() ? items_.first.array()->get(offset.integer) : offset;
    const Type scalar = loops_.options_.scalar;
    const Number distance = lower::evaluate(Fn::Mul, std::array{offset, items_.step}, scalar);
    return lower::evaluate(Fn::Add, std::array{*items_.first.number(), distance}, scalar);
  };
  try {
    const LoopCode::Ending ending = code.run(slots, launcher_, item, is_trial());
    if (is_trial()) {
      was_tried_ = true;
      snapshot.restore();
      return Outcome::Declined;
    }
    if (ending != LoopCode::Ending::Refused) {
      for (size_t slot = 0; is_inspected() && slot < slots.size(); ++slot) {
        if (record_->variables.assigned[slot] && !record_->variables.read_later[slot]) slots[slot] = {};
      }
      return ending == LoopCode::Ending::Returned ? Outcome::Returned : Outcome::Finished;
    }
  } catch (Error& error) {
    if (is_checking())
      error.first().notes.push_back({loop_.location, "the iterations are those of this {!parallel for}"});
    if (!keeps_state || (is_checking() && !code.is_doubt(error))) throw;
    snapshot.restore();
    return Outcome::Declined;
  }
  // What --explain has said of the loop did not come true.
  if (!std::exchange(record_->was_refused, true)) record_->is_explained = false;
  return consider(code, slots, is_guarded);
}

bool LoopRun::wants_explanation() const {
  return loops_.options_.explain && record_->variables.is_outermost && !record_->is_explained;
}

void LoopRun::explain(std::string_view verdict, std::string_view detail) {
  record_->is_explained = true;
  launcher_.explain(loop_.location, verdict, detail);
}

void LoopRun::report(const LoopCode& code, const loops::Verdict& verdict, const Executable& executable) {
  const Location here = loop_.location;
  for (LoopRun* outer = outer_; outer && !verdict.plan.axes.empty() && !here.file->is_library;
       outer = outer->outer_) {
    if (std::ranges::count(outer->parallel_inside_, here) == 0) outer->parallel_inside_.push_back(here);
  }
  if (!wants_explanation()) return;
  const std::string obstacle = obstacle_text(code.kernel(), verdict.obstacle, here);
  if (verdict.plan.axes.empty()) return explain("serial", "native code in order, as " + obstacle);
  const std::string grid =
      fmt::format("{}; {}", plan_text(code.kernel(), verdict, here), executable.summary());
  if (verdict.obstacle.kind == loops::Obstacle::Kind::None) return explain("parallel", grid);
  explain("serial", fmt::format("runs in parallel {}; it is itself in order{}, as {}", grid,
                                verdict.plan.is_stepped ? "" : " within each position", obstacle));
}

void LoopRun::explain_interpreted() {
  if (!wants_explanation()) return;
  const std::string why =
      record_->refusal.empty() ? "there is too little work to repay compiling" : record_->refusal;
  if (parallel_inside_.empty()) return explain("interpreted", why);
  explain("serial", fmt::format("runs {} in parallel; it is itself interpreted, as {}",
                                loops_text(parallel_inside_, loop_.location), why));
}

}  // namespace qc
