#include "runtime/cli/profile_report.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

namespace qc::cli {
namespace {

using Activity = Profile::Activity;
using Row = std::pair<Profile::Subject, Profile::Total>;

constexpr size_t most_lines = 20;

double milliseconds(Profile::Clock::duration time) {
  return std::chrono::duration<double, std::milli>(time).count();
}

std::string place(const Profile::Subject& subject) {
  return subject.file ? Location{subject.file, subject.line}.file_and_line() : "";
}

std::string title(const Profile::Subject& subject) {
  if (subject.activity == Activity::Upload) return "to the device";
  if (subject.activity == Activity::Download) return "from the device";
  if (subject.activity != Activity::Statement) return subject.name;
  const std::string_view line = subject.file->line(subject.line);
  return std::string(line.substr(std::min(line.find_first_not_of(" \t"), line.size())));
}

// The slowest first.
std::vector<Row> rows(const Profile& profile, Activity activity) {
  std::vector<Row> found;
  for (const auto& entry : profile.totals()) {
    if (entry.first.activity == activity) found.emplace_back(entry);
  }
  std::ranges::stable_sort(found, std::greater(), [](const Row& row) { return row.second.time; });
  return found;
}

double gigabytes_a_second(const Profile::Total& total) {
  return static_cast<double>(total.bytes) / 1e6 / std::max(milliseconds(total.time), 1e-6);
}

std::string line_table(const Profile& profile, double elapsed) {
  std::vector<Row> lines = rows(profile, Activity::Statement);
  lines.resize(std::min(lines.size(), most_lines));
  std::string text = fmt::format("\n{:>10} {:>10} {:>8}  line\n", "ms", "runs", "%");
  for (const auto& [subject, total] : lines) {
    text += fmt::format("{:10.3f} {:10} {:8.1f}  {}  {}\n", milliseconds(total.time), total.count,
                        100 * milliseconds(total.time) / elapsed, place(subject), title(subject));
  }
  return text;
}

std::string kernel_table(const Profile& profile) {
  std::string text;
  for (const auto& [subject, total] : rows(profile, Activity::Kernel)) {
    const auto compiled =
        profile.totals().find({Activity::Compile, subject.file, subject.line, subject.name});
    text += fmt::format("{:10.3f} {:10} {:8.2f} {:11.3f}  {}  {}\n", milliseconds(total.time), total.count,
                        gigabytes_a_second(total),
                        compiled == profile.totals().end() ? 0 : milliseconds(compiled->second.time),
                        place(subject), title(subject));
  }
  return text.empty() ? text
                      : fmt::format("\n{:>10} {:>10} {:>8} {:>11}  kernel\n{}", "ms", "launches", "GB/s",
                                    "compile ms", text);
}

std::string transfer_table(const Profile& profile) {
  std::string text;
  for (Activity direction : {Activity::Upload, Activity::Download}) {
    for (const auto& [subject, total] : rows(profile, direction)) {
      text += fmt::format("{:10.3f} {:10} {:8.2f} {:11.3f}  {}\n", milliseconds(total.time), total.count,
                          gigabytes_a_second(total), static_cast<double>(total.bytes) / 1e6, title(subject));
    }
  }
  return text.empty()
             ? text
             : fmt::format("\n{:>10} {:>10} {:>8} {:>11}  transfer\n{}", "ms", "copies", "GB/s", "MB", text);
}

}  // namespace

std::string profile_tables(const Profile& profile) {
  const double elapsed = milliseconds(profile.elapsed());
  return fmt::format("profile: {:.3f} ms in all\n", elapsed) + line_table(profile, elapsed) +
         kernel_table(profile) + transfer_table(profile);
}

std::string chrome_trace(const Profile& profile) {
  constexpr std::array categories{"statement", "kernel", "compile", "transfer", "transfer"};
  nlohmann::json events = nlohmann::json::array();
  for (const Profile::Event& event : profile.events()) {
    events.push_back({{"name", title(*event.subject)},
                      {"cat", categories[static_cast<int>(event.subject->activity)]},
                      {"ph", "X"},
                      {"ts", 1000 * milliseconds(event.start)},
                      {"dur", 1000 * milliseconds(event.time)},
                      {"pid", 1},
                      {"tid", 1},
                      {"args", {{"source", place(*event.subject)}, {"bytes", event.bytes}}}});
  }
  const nlohmann::json trace{{"traceEvents", std::move(events)}, {"displayTimeUnit", "ms"}};
  return trace.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) + "\n";
}

}  // namespace qc::cli
