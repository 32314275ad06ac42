#include "runtime/core/profile.h"

#include <utility>

namespace qc {
namespace {

constexpr std::chrono::microseconds shortest_statement{100};
constexpr size_t max_events = 200'000;

thread_local Profile* active = nullptr;

}  // namespace

Profile::Profile() { active = this; }
Profile::~Profile() { active = nullptr; }
Profile* Profile::current() { return active; }

Profile::Span::Span(Activity activity, Location location, std::string_view name, size_t bytes)
    : bytes_(bytes) {
  if (!active) return;
  outer_ = std::exchange(active->innermost_, this);
  Subject subject{activity, location.file, location.line, std::string(name)};
  // A device that compiles or tunes during a launch does so for that kernel.
  if (activity == Activity::Compile && outer_ && outer_->entry_->first.activity == Activity::Kernel) {
    subject = outer_->entry_->first;
    subject.activity = activity;
  }
  entry_ = &*active->totals_.try_emplace(std::move(subject)).first;
  start_ = active->elapsed();
}

Profile::Span::~Span() {
  if (!entry_) return;
  const Clock::duration time = active->elapsed() - start_;
  auto& [subject, total] = *entry_;
  ++total.count;
  total.bytes += bytes_;
  total.time += time;
  const bool is_statement = subject.activity == Activity::Statement;
  if (outer_ && (outer_->entry_->first.activity == Activity::Statement) == is_statement)
    outer_->entry_->second.time -= time;
  if (active->events_.size() < max_events && (!is_statement || time >= shortest_statement)) {
    active->events_.push_back({&subject, start_, time, bytes_});
  }
  active->innermost_ = outer_;
}

}  // namespace qc
