// One lowering of a host loop, and the kernels made from it.
#pragma once

#include <list>
#include <map>

#include "compiler/loops/nest.h"
#include "compiler/loops/refine.h"
#include "compiler/lower/loop.h"
#include "runtime/launch/launcher.h"
#include "runtime/launch/variant.h"
#include "runtime/launch/warner.h"

namespace qc {

// Each run is bind(), judge(), prepare() and then run().
class LoopCode {
 public:
  explicit LoopCode(lower::LoweredLoop lowered);

  // Whether the code fits these values, which must stay in place until the run ends.
  bool bind(std::span<const Value> roots, Globals& globals);
  const Binding& binding() const { return binding_; }
  const lower::LoweredLoop& lowered() const { return lowered_; }

  // Whether the numbers that the last verdict rests on are unchanged.
  bool has_verdict() const;
  bool is_judged_without_gpu() const { return has_gpu_by_now_ != nullptr; }  // And one might change it.
  const loops::Verdict& judge(loops::NestOptions options);
  // Whether the judged code may give up, and leave the loop to the interpreter.
  bool may_doubt() const;
  bool is_doubt(const Error& error) const;
  const ir::Kernel& kernel() const { return judged_->kernel; }

  // Finds the kernel for the verdict. Returns null if there is none yet and `may_compile` is false.
  Launchable* prepare(DeviceChoice& devices, Place place, bool may_compile);
  // A scan is refused, with nothing changed, if its survey finds that it might not end as it would in order.
  // The next verdict then has no scans.
  enum class Ending : uint8_t { Finished, Returned, Refused };
  // Assigns the variables that later code reads, unless it is a trial.
  // `item` gives the outermost variable's value in one of the iterations that remain, for messages.
  Ending run(std::span<Value> slots, Launcher& launcher, std::function<Number(int64_t)> item, bool is_trial);

 private:
  struct Compiled {
    loops::NestPlan plan;
    Place place;
    ir::Kernel kernel;
    std::vector<lower::ParamSource> sources;
    Launchable code;
    std::optional<Launchable> survey;
    std::optional<analysis::Warnings> warnings;
  };
  // The kernel after some rounds of proving and refining.
  struct Stage {
    explicit Stage(ir::Kernel refined) : kernel(std::move(refined)), outline(kernel) {}
    ir::Kernel kernel;
    analysis::Outline outline;
    std::map<loops::Proofs, std::unique_ptr<Stage>> next;  // Null where refining changes nothing.
    std::unique_ptr<Stage> in_registers;  // With `y[i-1]` carried from one iteration to the next.
    std::list<Compiled> compiled;
  };

  static Stage* refined(Stage& stage, const loops::Proofs& proofs);
  void note_premises(const analysis::Prover& prover);
  void try_scan_in_memory(const loops::NestOptions& options);
  bool fits(const Compiled& compiled) const;
  Compiled compile(DeviceChoice& devices, Place place, bool pins);
  std::string iteration_text(const analysis::Coordinates& position) const;
  analysis::KnownValues known_at_start() const;
  bool survey(Launcher& launcher);
  void launch_boxes(std::span<const loops::Span> spans, int64_t step);
  void launch_steps(DeviceChoice& devices);
  std::vector<Number> launch(Launcher& launcher);
  std::vector<Number> run_in_parallel(Launcher& launcher);
  Number left_in(ir::Value value, std::span<const Number> outputs) const;
  Value exported(const lower::Symbol& symbol, std::span<const Number> outputs) const;

  lower::LoweredLoop lowered_;
  Stage first_stage_;
  Binding binding_;

  Stage* judged_ = nullptr;
  loops::Verdict verdict_;
  std::vector<std::pair<size_t, int64_t>> premises_;  // Parameters, and their bits.

  bool is_settled_ = false;               // The verdict holds for as long as its premises do.
  std::function<bool()> has_gpu_by_now_;  // Set if one of them is that there is no GPU.
  bool was_refused_ = false;
  bool warns_of_races_ = false;  // Which only a false {!parallel for} can cause.
  Warner warner_;

  Compiled* prepared_ = nullptr;
  std::vector<Number> params_;
  // The buffers of loops::Additions, while the loop runs.
  std::map<size_t, ArrayPtr> tables_;
  std::vector<ArrayPtr> copies_;
  std::function<Number(int64_t)> item_;
};

}  // namespace qc
