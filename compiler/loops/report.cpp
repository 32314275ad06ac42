#include "compiler/loops/report.h"

#include <algorithm>
#include <utility>

#include "compiler/analysis/race.h"
#include "compiler/ir/views.h"

namespace qc {
namespace {

using loops::Carried;
using loops::Obstacle;

std::string listed(const std::vector<std::string>& items) {
  std::string text;
  for (size_t i = 0; i < items.size(); ++i)
    text += (i == 0 ? "" : i + 1 < items.size() ? ", " : " and ") + items[i];
  return text;
}

// The access as it is written, such as `x[i-1]` or `p[i].mass`, or else the array's name.
std::string access_text(const ir::Kernel& kernel, const ir::Inst& access, Location from) {
  const Location at = access.location;
  const std::string_view rest = at.file->line(at.line).substr(at.column - 1);
  std::string_view written = kernel.buffers[access.index].name;
  int depth = 0;
  for (size_t i = 0; i < rest.size() && (depth > 0 || rest.find_first_of(" (=;,", i) != i); ++i) {
    depth += (rest[i] == '[') - (rest[i] == ']');
    if (rest[i] != ']' || depth > 0) continue;
    const auto is_in_field = [](char c) {
      return c == '.' || c == '_' || std::isalnum(static_cast<unsigned char>(c));
    };
    const bool has_field = rest.substr(i + 1).starts_with('.');
    written = {rest.begin(), has_field ? std::find_if_not(rest.begin() + i + 1, rest.end(), is_in_field)
                                       : rest.begin() + i + 1};
    if (written.ends_with('.')) written = rest.substr(0, i + 1);
    break;
  }
  return fmt::format("`{}` ({})", written, line_text(at, from));
}

// What to try before {!parallel for}.
std::string_view conflict_fix(const ir::Kernel& kernel, const ir::Inst& writer, const ir::Inst& other) {
  const auto paired = analysis::write_backs(kernel);
  if (!paired.contains(&other) || (writer.op == ir::Op::Store && !paired.contains(&writer)))
    return other.op == ir::Op::Load ? "if the old values are meant, read from a copy, or " : "";
  return byte_size(kernel.buffers[writer.buffer()].type) < 4
             ? "to accumulate, use `+=` on elements of 32 bits or more, or "
             : "to accumulate, write one update, such as `+=`, `^^=` (maximum) or `__=` (minimum), or ";
}

std::string conflict_text(const ir::Kernel& kernel, const ir::Inst& writer, const ir::Inst& other,
                          Location from) {
  const std::string_view assertion = "if they never meet, put {!parallel for} before the loop";
  return fmt::format("one iteration {} {} and another {} {}, which may be the same element; {}{}",
                     analysis::verb(writer.op), access_text(kernel, writer, from), analysis::verb(other.op),
                     access_text(kernel, other, from), conflict_fix(kernel, writer, other), assertion);
}

void describe(std::vector<std::string>& parts, std::string_view before, std::vector<std::string> names) {
  std::erase(names, "");
  std::ranges::sort(names);
  names.erase(std::unique(names.begin(), names.end()), names.end());
  for (std::string& name : names) name = fmt::format("`{}`", name);
  if (!names.empty()) parts.push_back(fmt::format("{} {}", before, listed(names)));
}

}  // namespace

std::string line_text(Location location, Location from) {
  return location.file == from.file ? fmt::format("line {}", location.line) : location.file_and_line();
}

std::string loops_text(std::span<const Location> loops, Location from) {
  std::vector<std::string> lines;
  for (const Location& loop : loops) {
    if (std::ranges::count(lines, line_text(loop, from)) == 0) lines.push_back(line_text(loop, from));
  }
  return fmt::format("the loop{} on {}", loops.size() > 1 ? "s" : "", listed(lines));
}

std::string obstacle_text(const ir::Kernel& kernel, const Obstacle& obstacle, Location from) {
  switch (obstacle.kind) {
    case Obstacle::Kind::None: return "it has few iterations";
    case Obstacle::Kind::Attribute: return "it is marked {!serial for}";
    case Obstacle::Kind::Unknown: return "each iteration decides whether there is a next";
    case Obstacle::Kind::NoEffect: return "nothing that later code reads needs its iterations";
    case Obstacle::Kind::TooLong: return "it has 2^31 iterations or more; split it into two nested loops";
    case Obstacle::Kind::Product:
      return fmt::format(
          "the product `{}` could overflow in another order; if it cannot, put {{!parallel for}} before the "
          "loop",
          obstacle.variable);
    case Obstacle::Kind::Conflict: return conflict_text(kernel, *obstacle.writer, *obstacle.other, from);
    case Obstacle::Kind::Recurrence: break;
  }
  return fmt::format(
      "{} reads the {} that an earlier iteration left{}; assign it before reading it, or only update it, "
      "with one of += *= ^^= __= |= &= ~=",
      line_text(obstacle.other->location, from),
      obstacle.variable.empty() ? "value" : fmt::format("`{}`", obstacle.variable),
      obstacle.writer ? " on " + line_text(obstacle.writer->location, from) : "");
}

std::string plan_text(const ir::Kernel& kernel, const loops::Verdict& verdict, Location from) {
  const loops::NestPlan& plan = verdict.plan;
  std::vector<Location> loops;
  loops.reserve(plan.axes.size());
  for (const loops::NestPlan::Axis& axis : plan.axes) loops.push_back(axis.loop->location);
  std::vector<std::string> parts{plan.has_scans()
                                     ? fmt::format("{} as {} runs of {} iterations", loops_text(loops, from),
                                                   verdict.grid[0], verdict.run_length)
                                     : fmt::format("{} as a grid of {}{}", loops_text(loops, from),
                                                   plan.has_boxes() ? "up to " : "", verdict.grid.text())};
  std::vector<Location> cut;
  for (const loops::Span& span : verdict.spans) {
    if (span.cut)
      cut.push_back(
          std::ranges::find(plan.axes, span.dimension, &loops::NestPlan::Axis::dimension)->loop->location);
  }
  if (!cut.empty()) parts.push_back(fmt::format("splits {} around one iteration", loops_text(cut, from)));

  const auto carried = [&](Carried::Kind kind) {
    std::vector<std::string> names;
    for (size_t i = 0; i < plan.carried.size(); ++i) {
      const ir::Value result = plan.nest->results[i];
      if (plan.carried[i].kind == kind && result.type != Type::Bool)
        names.push_back(loops::carried_name(kernel, plan.carried[i]));
    }
    return names;
  };
  describe(parts, "reduces", carried(Carried::Kind::Reduction));
  describe(parts, "searches for", carried(Carried::Kind::Best));
  describe(parts, "scans", carried(Carried::Kind::Scan));
  std::vector<std::string> names;
  for (const ir::Value value : plan.tabulated ? ir::ForOp(*plan.tabulated).carried() : ir::ValueSpan())
    names.push_back(kernel.values[value.id].variable());
  describe(parts, "a first launch tabulates", std::exchange(names, {}));
  for (const int buffer : plan.contended) names.push_back(kernel.buffers[buffer].name);
  describe(parts, "atomic updates of", std::exchange(names, {}));
  for (const loops::Scratch& scratch : plan.scratch) names.push_back(kernel.buffers[scratch.buffer].name);
  describe(parts, "each position has its own", names);
  if (verdict.may_fault) parts.emplace_back("some checks remain");

  std::string text;
  for (const std::string& part : parts) text += (text.empty() ? "" : "; ") + part;
  return text;
}

}  // namespace qc
