#include "runtime/loops/loop_code.h"
#include "runtime/devices/cpu/executable.h"
#include "runtime/devices/cpu/pacer.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "compiler/ir/rewriter.h"
#include "compiler/ir/views.h"
#include "compiler/loops/parallelise.h"
#include "compiler/loops/survey.h"
#include "compiler/lower/specialise.h"
#include "compiler/support/thresholds.h"
#include "compiler/transform/carry.h"
#include "runtime/core/console.h"
#include "runtime/core/instances.h"
#include "runtime/launch/driver.h"
#include "runtime/loops/scan_starts.h"

namespace qc {
namespace {

using ir::Op;
using loops::Carried;
using Kind = Carried::Kind;

// Each round of refining resolves one level of a nest.
constexpr int most_refinements = 8;

Number from_bits(uint64_t bits, Type type) {
  if (type == Type::Bool) return Number::of_integer(bits != 0, type);
  return ir::evaluate(Op::Bitcast, type,
                      std::array{Number::of_integer(
                          static_cast<int64_t>(byte_size(type) == 4 ? static_cast<uint32_t>(bits) : bits),
                          byte_size(type) == 4 ? Type::U32 : Type::U64)});
}

// The value that `best`, and nothing short of it, beats.
Number just_short_of(Number best, const Carried& search) {
  const int direction = search.combine == Op::Max ? -1 : 1;
  if (!search.first_wins) return best;
  if (is_integer(best.type))
    return ir::evaluate(direction < 0 ? Op::Sub : Op::Add, best.type,
                        std::array{best, Number::of_integer(1, best.type)});
  best.real = best.type == Type::F32
                  ? std::nextafter(static_cast<float>(best.real), static_cast<float>(direction) * HUGE_VALF)
                  : std::nextafter(best.real, direction * HUGE_VAL);
  return best;
}

// Takes a carried value's outputs from the front of `outputs`, and gives what the loop leaves in it.
Number final_value(const Carried& carried, const Number& start, std::span<const Number>& outputs) {
  const bool is_ranked = carried.kind == Kind::Last || carried.kind == Kind::Winner;
  const bool has_scaled = loops::has_scaled_output(carried, start.type);
  const std::span<const Number> own = outputs.first(loops::output_count(carried, start.type));
  outputs = outputs.subspan(own.size());
  if (has_scaled && !std::isfinite(own[0].real))
    return Number::of_real((start.real * loops::sum_scale + own[1].real) / loops::sum_scale, start.type);
  if (own[0].integer == ir::identity(is_ranked ? Op::Max : carried.combine, own[0].type).integer)
    return start;
  if (is_ranked) {
    const auto word = [](const Number& output) -> uint64_t { return static_cast<uint32_t>(output.integer); };
    return from_bits(word(own.front()) | (own.size() > 1 ? word(own.back()) << 32 : 0), start.type);
  }
  return ir::evaluate(carried.combine, start.type,
                      std::array{start, Number::of_integer(own[0].integer, start.type)});
}

// A form of a Span, whose only unknown is the step.
int64_t at_step(const ir::Affine& form, int64_t step) {
  return form.constant + (form.is_constant() ? 0 : form.terms.front().coefficient * step);
}

}  // namespace

LoopCode::LoopCode(lower::LoweredLoop lowered)
    : lowered_(std::move(lowered)),
      first_stage_(
          ir::rewrite_as_written(lowered_.kernel, lowered_.kernel,
                                 [](ir::Rewriter& r, const ir::Inst& inst) { return r.copy(inst); })) {}

bool LoopCode::bind(std::span<const Value> roots, Globals& globals) {
  return binding_.bind(lowered_, roots, globals, {}) == Binding::Fit::Exact;
}

bool LoopCode::has_verdict() const {
  return is_settled_ && !(has_gpu_by_now_ && has_gpu_by_now_()) &&
         std::ranges::all_of(premises_, [&](const auto& premise) {
           return binding_.params[premise.first].integer == premise.second;
         });
}

LoopCode::Stage* LoopCode::refined(Stage& stage, const loops::Proofs& proofs) {
  const auto [entry, is_new] = stage.next.try_emplace(proofs);
  if (is_new) {
    ir::Kernel kernel = loops::refine(stage.outline, proofs);
    if (ir::print(kernel) != ir::print(stage.kernel))
      entry->second = std::make_unique<Stage>(std::move(kernel));
  }
  return entry->second.get();
}

const loops::Verdict& LoopCode::judge(loops::NestOptions options) {
  if (has_verdict()) return verdict_;
  options.orders = lowered_.orders;
  warns_of_races_ = !options.orders.empty() && !options.only_asserted;
  options.allows_scans = !std::exchange(was_refused_, false);
  is_settled_ = options.allows_scans;
  premises_.clear();
  has_gpu_by_now_ = {};
  options.has_gpu = [this, has_gpu = options.has_gpu] {
    if (!has_gpu()) has_gpu_by_now_ = has_gpu;
    return !has_gpu_by_now_;
  };
  Stage* next = &first_stage_;
  for (int round = 0; next; ++round) {
    judged_ = next;
    analysis::Prover prover(judged_->outline, binding_.params);
    next = round < most_refinements ? refined(*judged_, loops::prove(prover)) : nullptr;
    if (!next) verdict_ = loops::judge_nest(prover, options);
    note_premises(prover);
  }
  if (verdict_.obstacle.kind == loops::Obstacle::Kind::Conflict && verdict_.plan.axes.empty() &&
      verdict_.inner_loops.empty())
    try_scan_in_memory(options);
  return verdict_;
}

void LoopCode::note_premises(const analysis::Prover& prover) {
  for (size_t i = 0; i < binding_.params.size(); ++i) {
    if (prover.known.consulted[i]) premises_.emplace_back(i, binding_.params[i].integer);
  }
}

// As in `y[i] = y[i-1] + x[i]`.
void LoopCode::try_scan_in_memory(const loops::NestOptions& options) {
  if (verdict_.work < options.launch_work) return;
  std::unique_ptr<Stage>& stage = judged_->in_registers;
  if (!stage) stage = std::make_unique<Stage>(transform::carry_elements(loops::parallelise(kernel(), {})));
  analysis::Prover prover(stage->outline, binding_.params);
  loops::Verdict verdict = loops::judge_nest(prover, options);
  note_premises(prover);
  if (!verdict.plan.has_scans()) return;
  verdict_ = std::move(verdict);
  judged_ = stage.get();
}

bool LoopCode::fits(const Compiled& compiled) const {
  for (size_t i = 0; i < params_.size(); ++i) {
    const int64_t bits = params_[i].integer;
    if (compiled.sources[i].pinned.value_or(bits) != bits ||
        !ir::Interval{bits, bits}.within(compiled.kernel.params[i].range))
      return false;
  }
  return compiled.kernel.wide || !is_wide(std::max(verdict_.grid.count(), verdict_.table.count()));
}

LoopCode::Compiled LoopCode::compile(DeviceChoice& devices, Place place, bool pins) {
  lower::Lowered lowered{.kernel = loops::parallelise(kernel(), verdict_), .params = lowered_.params};
  lowered.params.resize(lowered.kernel.params.size());
  // The grid of a box changes with each launch.
  for (size_t i = 0; i < (verdict_.spans.empty() ? params_ : binding_.params).size(); ++i)
    lowered.params[i].value = params_[i];
  Launchable code(devices, place, kernel_for(lowered, pins));
  std::optional<Launchable> survey;
  if (verdict_.table.rank > 0)
    survey.emplace(devices, place, lower::specialise(loops::survey(kernel(), verdict_), lowered.params));
  return {verdict_.plan,    place, std::move(lowered.kernel), std::move(lowered.params), std::move(code),
          std::move(survey)};
}

Launchable* LoopCode::prepare(DeviceChoice& devices, Place place, bool may_compile) {
  params_ = binding_.params;
  for (const Shape& shape : {verdict_.grid, verdict_.table}) {
    for (int d = 0; d < shape.rank; ++d) params_.push_back(Number::of_integer(shape[d]));
  }
  if (verdict_.plan.has_scans()) params_.push_back(Number::of_integer(verdict_.run_length));
  int alike = 0;
  for (Compiled& compiled : judged_->compiled) {
    if (compiled.place != place || compiled.plan != verdict_.plan) continue;
    ++alike;
    prepared_ = &compiled;
    if (fits(compiled)) return &compiled.code;
  }
  if (!may_compile) return nullptr;
  prepared_ =
      &judged_->compiled.emplace_front(compile(devices, place, alike < threshold::specialised_loops()));
  return &prepared_->code;
}

std::string LoopCode::iteration_text(const analysis::Coordinates& position) const {
  analysis::KnownValues known(kernel(), binding_.params);
  std::string text;
  for (const loops::NestPlan::Axis& axis : verdict_.plan.axes) {
    const ir::Inst* loop = axis.loop;
    const int64_t trip = position[axis.dimension];
    const auto counter =
        std::ranges::find(lowered_.counters, loop->location, &lower::LoweredLoop::Counter::loop);
    const std::optional<Number> first = known(ir::ForOp(*loop).first());
    if (first) known.set(ir::ForOp(*loop).counter(), Number::of_integer(first->integer + trip, first->type));
    if (counter == lowered_.counters.end() || counter->variable.empty()) continue;
    text += text.empty() ? "iteration " : ", ";
    text += counter->loop == kernel().location ? fmt::format("{}={}", counter->variable, item_(trip).text())
            : counter->is_variable && first ? fmt::format("{}={}", counter->variable, first->integer + trip)
                                            : fmt::format("trip {} of {}", trip, counter->variable);
  }
  return text;
}

// Fills the tables. An error may not be the first in order, so the loop must then run as written.
bool LoopCode::survey(Launcher& launcher) {
  const loops::NestPlan& plan = verdict_.plan;
  binding_.buffers.resize(kernel().buffers.size());
  for (const auto& [i, type] : loops::table_types(plan))
    binding_.buffers.push_back((tables_[i] = std::make_shared<Array>(type, verdict_.table)).get());
  for (const loops::Slots& slots : plan.slots) {
    if (slots.loads_ahead.empty()) continue;
    const Array& array = *binding_.buffers[slots.buffer];
    binding_.buffers.push_back(
        copies_.emplace_back(std::make_shared<Array>(array.type(), array.shape())).get());
  }
  try {
    launcher.run(*prepared_->survey, {params_, binding_.buffers});
  } catch (const Error&) {
    if (!verdict_.may_fault) throw;
    return false;
  }
  analysis::KnownValues known = known_at_start();
  return plan.tabulated ||
         (std::ranges::all_of(tables_,
                              [&](const auto& table) {
                                return accumulate_runs(
                                    plan.carried[table.first],
                                    known(ir::ForOp(*plan.nest).start()[table.first]).value(), *table.second);
                              }) &&
          std::ranges::all_of(plan.slots, [&](const loops::Slots& slots) {
            return slots_fit(slots, *tables_[slots.counter],
                             known.size(kernel().buffers[slots.buffer].extents[slots.dimension]));
          }));
}

// Each box reads what the last one wrote, so there is nothing to gain by putting them off.
void LoopCode::launch_boxes(std::span<const loops::Span> spans, int64_t step) {
  if (spans.empty()) {
    const LaunchArguments arguments{params_, binding_.buffers};
    return prepared_->code.routine_for(arguments)->executable().run(arguments);
  }
  const loops::Span& span = spans.front();
  const int64_t last = at_step(span.last, step);
  const int64_t cut = span.cut ? at_step(*span.cut, step) : last + 1;
  int64_t first = at_step(span.first, step);
  for (const int64_t end : {std::min(cut - 1, last), std::min(cut, last), last}) {
    if (end < first) continue;
    params_[binding_.params.size() + span.dimension].integer = end - first + 1;
    params_[params_.size() - spans.size()].integer = std::exchange(first, end + 1);
    launch_boxes(spans.subspan(1), step);
  }
}

void LoopCode::launch_steps(DeviceChoice& devices) {
  const ir::ForOp nest(*verdict_.plan.nest);
  analysis::KnownValues known = known_at_start();
  const size_t step_param = params_.size();
  for (const ir::Param& param : std::span(prepared_->kernel.params).subspan(step_param))
    params_.push_back(Number::of_integer(0, param.type));
  if (!verdict_.plan.is_stepped) return launch_boxes(verdict_.spans, 0);
  const int64_t last = known(nest.last()).value().integer;
  // The slivers at a cut run on one thread, which takes their lines from all the others.
  std::optional<cpu::Pacer> pacer;
  if (devices.current().kind() == Device::Kind::Cpu &&
      std::ranges::any_of(verdict_.spans, [](const loops::Span& span) { return span.cut.has_value(); }))
    pacer.emplace(cpu::workers_of(devices.current()));
  for (int64_t step = known(nest.first()).value().integer; step <= last; ++step) {
    poll_interrupt();
    params_[step_param].integer = step;
    const auto start = std::chrono::steady_clock::now();
    launch_boxes(verdict_.spans, step);
    if (pacer) pacer->step_took(std::chrono::steady_clock::now() - start);
  }
}

std::vector<Number> LoopCode::launch(Launcher& launcher) {
  const analysis::PositionNamer namer = [this](const auto& position) { return iteration_text(position); };
  std::vector<Number> outputs;
  outputs.reserve(prepared_->kernel.outputs.size());
  for (const ir::Output& output : prepared_->kernel.outputs)
    outputs.push_back(ir::identity(output.combine, output.type));
  binding_.buffers.resize(prepared_->kernel.buffers.size());
  if (!verdict_.spans.empty() || verdict_.plan.is_stepped) return launch_steps(launcher.devices()), outputs;
  if (warns_of_races_ && !verdict_.plan.axes.empty() && tables_.empty()) {
    if (!prepared_->warnings) prepared_->warnings.emplace(prepared_->kernel, false);
    warner_.examine(*prepared_->warnings, params_, binding_.buffers, namer);
  }
  launcher.run(prepared_->code, {params_, binding_.buffers, outputs, namer});
  return outputs;
}

analysis::KnownValues LoopCode::known_at_start() const {
  return analysis::KnownValues(
      kernel(), binding_.params, [this](int buffer, std::span<const Number> indices) {
        Array& array = *binding_.buffers[buffer];
        int64_t offset = 0;
        for (int d = 0; d < array.rank(); ++d) offset = offset * array.shape()[d] + indices[d].integer;
        const Number item = array.get(offset);
        const bool is_imaginary = std::ssize(indices) > array.rank() && indices.back().integer == 1;
        const Type type = ir::register_type(item.type);
        return is_imaginary ? Number::of_real(item.imag, type) : Number::of_integer(item.integer, type);
      });
}

// The kernel does the nest alone. The code before and after it only converts numbers, and is evaluated here.
std::vector<Number> LoopCode::run_in_parallel(Launcher& launcher) {
  const ir::Inst& nest = *verdict_.plan.nest;
  const std::vector<Carried>& carried = verdict_.plan.carried;
  analysis::KnownValues known = known_at_start();
  const auto results = [&] {
    const std::vector<Number> outputs = launch(launcher);
    std::span<const Number> rest = outputs;
    std::vector<Number> values;
    values.reserve(carried.size());
    for (size_t i = 0; i < carried.size(); ++i) {
      values.push_back(carried[i].kind == Kind::Scan
                           ? tables_[i]->get(verdict_.grid[0])
                           : final_value(carried[i], known(ir::ForOp(nest).start()[i]).value(), rest));
    }
    return values;
  };

  const size_t best = std::ranges::find(carried, Kind::Best, &Carried::kind) - carried.begin();
  if (best < carried.size())
    params_.insert(params_.end(), {known(ir::ForOp(nest).start()[best]).value(), Number::of_integer(0)});
  std::vector<Number> values = results();
  if (std::ranges::count(carried, Kind::Winner, &Carried::kind) > 0) {
    const Number start = known(ir::ForOp(nest).start()[best]).value();
    const bool has_improved = ir::evaluate(Op::Ne, Type::Bool, std::array{values[best], start}).is_true() &&
                              !std::isnan(start.as_double());
    params_.end()[-2] = has_improved ? just_short_of(values[best], carried[best]) : start;
    params_.back().integer = 1;
    values = results();
  }
  for (size_t i = 0; i < values.size(); ++i) known.set(nest.results[i], values[i]);

  std::vector<Number> outputs(kernel().outputs.size());
  for (const auto& inst : kernel().body.insts) {
    if (inst->op == Op::Reduce) outputs[inst->output()] = known(inst->operands[0]).value();
  }
  return outputs;
}

Number LoopCode::left_in(ir::Value value, std::span<const Number> outputs) const {
  if (value.is_constant()) return value.number();
  return from_bits(outputs[lowered_.outputs_of_values.at(value.id)].integer, value.type);
}

Value LoopCode::exported(const lower::Symbol& symbol, std::span<const Number> outputs) const {
  if (symbol.is(lower::Symbol::Kind::String)) return Value::of_string(symbol.text);
  if (symbol.input >= 0) return *binding_.inputs[symbol.input];
  if (symbol.is(lower::Symbol::Kind::Instance)) {
    std::vector<Value> fields;
    fields.reserve(symbol.members.size());
    for (const lower::Symbol& member : symbol.members) fields.push_back(exported(member, outputs));
    return make_instance(*symbol.of_class, fields);
  }
  const auto left = [&](ir::Value value) { return left_in(value, outputs); };
  const auto number = [&](const lower::Element& item) {
    const lower::Element own = item.is_mixed() && !left(item.is_wide).is_true() ? item.as_narrow() : item;
    const bool is_small = symbol.small_type && own.type <= Type::I32;
    Number result = Number::of_integer(
        left(own.real).integer, is_small ? static_cast<Type>(left(symbol.small_type).integer) : own.type);
    if (own.imag) result.imag = left(own.imag).real;
    return result;
  };
  if (symbol.is(lower::Symbol::Kind::Number) || !left(symbol.is_vector).is_true())
    return number(symbol.items[0]);
  auto vector = std::make_shared<Array>(number(symbol.items[0]).type, symbol.shape);
  for (int64_t i = 0; i < vector->count(); ++i) vector->set(i, number(symbol.items[i]));
  vector->widens = !left(symbol.keeps_type).is_true();
  return vector;
}

bool LoopCode::may_doubt() const {
  return ir::contains(kernel().body, [&](const ir::Inst& inst) {
    return inst.op == Op::Fault && kernel().sites[inst.index].kind == ir::Site::Kind::Doubt;
  });
}

bool LoopCode::is_doubt(const Error& error) const {
  return std::ranges::any_of(kernel().sites, [&](const ir::Site& site) {
    return site.kind == ir::Site::Kind::Doubt && site.pieces[0] == error.what();
  });
}

LoopCode::Ending LoopCode::run(std::span<Value> slots, Launcher& launcher,
                               std::function<Number(int64_t)> item, bool is_trial) {
  uint64_t& seed = launcher.seed_counter();
  item_ = std::move(item);
  for (size_t i = 0; i < lowered_.params.size(); ++i) {
    if (lowered_.params[i].kind == lower::ParamSource::Kind::Seed)
      params_[i].integer = binding_.params[i].integer = static_cast<int64_t>(seed);
  }
  struct Release {
    LoopCode& code;
    ~Release() {
      code.tables_.clear();
      code.copies_.clear();
    }
  } const release{*this};
  was_refused_ = prepared_->survey && !survey(launcher);
  is_settled_ = is_settled_ && !was_refused_;
  if (was_refused_) return Ending::Refused;
  const std::vector<Number> outputs =
      verdict_.plan.axes.empty() ? launch(launcher) : run_in_parallel(launcher);
  if (is_trial) return Ending::Finished;
  // All are read before any is assigned, since an input may be what a slot holds.
  std::vector<std::pair<Value*, Value>> exports;
  for (const lower::LoweredLoop::Export& variable : lowered_.exports) {
    if (!left_in(variable.is_assigned, outputs).is_true()) continue;
    const lower::Path* field = variable.slot < 0 ? &lowered_.inputs[variable.field].path : nullptr;
    exports.emplace_back(
        field ? &binding_.inputs[field->parent]->object()->fields[field->name] : &slots[variable.slot],
        exported(variable.value, outputs));
  }
  for (auto& [place, value] : exports) *place = std::move(value);
  if (lowered_.seeds_taken >= 0) seed += outputs[lowered_.seeds_taken].integer;
  return lowered_.returned >= 0 && outputs[lowered_.returned].is_true() ? Ending::Returned : Ending::Finished;
}

}  // namespace qc
