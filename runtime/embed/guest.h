#pragma once

#include <mutex>

#include "compiler/sema/labels.h"
#include "runtime/embed/loans.h"
#include "runtime/interp/session.h"
#include "runtime/launch/launcher.h"

namespace qc::embed {

// Whatever went wrong in a guest, as text that outlives it.
struct Failure {
  std::string text;  // As the qc command prints it.
  std::string file;  // Empty if no place is known.
  int line = 0;
  bool was_interrupted = false;
};

// Only within a catch block.
Failure current_failure();

// With the device of QC_DEVICE.
Options default_options();

// A program inside another one: what the C API and the Python package share. Threads take turns in one guest,
// and a fork waits until none is in any. Every function throws Failure alone.
class Guest {
 public:
  explicit Guest(Options options);
  ~Guest();

  // Runs `action` with the arrays of `loans` lent. It drops the other references that it has to them.
  void run(Loans& loans, const std::function<void(Session&)>& action);
  void run(const std::function<void(Session&)>& action);

 private:
  std::unique_ptr<Session> session_;
  std::mutex mutex_;
};

// The variable or function of that name; throws an Error if there is none.
Value lookup(Session& session, const std::string& name);

// Unless the caller says how many it wants, all the results that the function declares.
std::vector<Value> call(Session& session, const Value& function, std::span<const Value> arguments,
                        std::optional<int> wanted = {});
// The last arguments have the names in `labels`.
std::vector<Value> call_with_labels(Session& session, const Closure& function, std::vector<Value> arguments,
                                    const Labels& labels);
// `values` are the kernel and then its arguments. Waits for the device.
std::vector<Value> launch(Session& session, const Grid& grid, std::span<const Value> values);

}  // namespace qc::embed
