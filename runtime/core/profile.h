// Where a run's time goes: the data behind --profile and --trace.
#pragma once

#include <chrono>
#include <map>
#include <string>
#include <vector>

#include "compiler/support/source.h"

namespace qc {

// Records what its thread does for as long as it lives. The locations in it belong to the program that ran.
class Profile {
 public:
  enum class Activity : uint8_t { Statement, Kernel, Compile, Upload, Download };
  using Clock = std::chrono::steady_clock;

  struct Subject {
    Activity activity;
    const SourceFile* file;
    int line;
    std::string name;

    auto operator<=>(const Subject&) const = default;
  };
  struct Total {
    int64_t count = 0;
    size_t bytes = 0;
    Clock::duration time{};  // A statement's includes its kernels and transfers, but not inner statements.
  };
  struct Event {
    const Subject* subject;
    Clock::duration start;
    Clock::duration time;
    size_t bytes;
  };

  // A timed scope. It does nothing on a thread without a profile.
  class Span {
   public:
    Span(Activity activity, Location location, std::string_view name = {}, size_t bytes = 0);
    ~Span();
    Span(const Span&) = delete;
    Span& operator=(const Span&) = delete;

   private:
    std::pair<const Subject, Total>* entry_ = nullptr;
    Span* outer_ = nullptr;
    Clock::duration start_{};
    size_t bytes_;
  };

  Profile();
  ~Profile();
  Profile(const Profile&) = delete;
  Profile& operator=(const Profile&) = delete;

  static Profile* current();

  Clock::duration elapsed() const { return Clock::now() - start_; }
  const std::map<Subject, Total>& totals() const { return totals_; }
  // All but the shortest statements, up to a limit.
  const std::vector<Event>& events() const { return events_; }

 private:
  Clock::time_point start_ = Clock::now();
  Span* innermost_ = nullptr;
  std::map<Subject, Total> totals_;
  std::vector<Event> events_;
};

}  // namespace qc
