// Takes loops over from the interpreter when that pays. The interpreter offers a loop as it starts, and again
// when asked to; a loop that is taken over runs to its end as compiled code.
#pragma once

#include <limits>
#include <unordered_map>

#include "runtime/launch/launcher.h"

namespace qc {

namespace loops {
struct Verdict;
}
class LoopCode;
class LoopRun;

class Loops {
 public:
  Loops(const Options& options, Program& program, Globals& globals);
  ~Loops();

  // The program ends with this file, so nothing looks at its variables afterwards, or after an error.
  void set_script(const ast::Module& module) { script_ = &module; }
  // A function's variables may be looked at after an error, so no loop may leave a stale value in one.
  void expect_inspection() { is_inspected_ = true; }
  void forget_kernels();

 private:
  friend class LoopRun;
  struct Record;

  const Options& options_;
  Program& program_;
  Globals& globals_;
  const ast::Module* script_ = nullptr;
  bool is_inspected_ = false;
  std::unordered_map<const ast::Stmt*, std::unique_ptr<Record>> records_;
  LoopRun* innermost_ = nullptr;
};

// One execution of a loop statement.
class LoopRun {
 public:
  // What a `for` runs over. The default suits a `while`.
  struct Items {
    Value first;  // Of a range; or a vector of all the items; or nothing, if no kernel could hold them.
    Number step;
    int64_t count = -1;
  };
  enum class Outcome : uint8_t { Declined, Finished, Returned };

  LoopRun(Loops& loops, Launcher& launcher, const ast::Function& function, const ast::Stmt& loop,
          Items items);
  LoopRun(const LoopRun&) = delete;
  LoopRun& operator=(const LoopRun&) = delete;
  ~LoopRun();

  // Call before each iteration: whether to offer the loop now.
  bool is_due() { return ++iteration_ == next_offer_; }
  // `is_guarded` says that a `try` would catch an error.
  Outcome offer(std::span<Value> slots, bool is_guarded);
  // Call when the interpreter has ended the loop, for --explain.
  void explain_interpreted();

 private:
  static constexpr int64_t never = std::numeric_limits<int64_t>::max();

  bool is_checking() const;
  bool is_trial() const;
  bool is_inspected() const { return loops_.is_inspected_ && !loop_.location.file->is_library; }
  void count_interpreted();
  double work_in_sight() const;
  void wait_for(double work);
  std::vector<Value> roots(std::span<const Value> slots) const;
  LoopCode& find_code(std::span<const Value> roots);
  LoopCode& lower(std::span<const Value> roots);
  Outcome refuse(std::string why);
  Outcome consider(LoopCode& code, std::span<Value> slots, bool is_guarded);
  Outcome run(LoopCode& code, std::span<Value> slots, bool is_guarded, bool keeps_state);
  bool wants_explanation() const;
  void explain(std::string_view verdict, std::string_view detail);
  void report(const LoopCode& code, const loops::Verdict& verdict, const Executable& executable);

  Loops& loops_;
  Launcher& launcher_;
  const ast::Function& function_;
  const ast::Stmt& loop_;
  Items items_;
  Loops::Record* record_ = nullptr;
  LoopRun* outer_;
  bool was_tried_ = false;  // This loop, or one around it.
  int64_t iteration_ = -1;
  int64_t next_offer_ = never;
  int64_t counted_ = 0;  // Iterations whose work the record has.
  std::vector<Location> parallel_inside_;
};

}  // namespace qc
