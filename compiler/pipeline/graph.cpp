#include "compiler/pipeline/graph.h"

#include <algorithm>
#include <utility>

namespace qc::pipeline {
namespace {

bool is_fill(const Stage& stage) {
  return stage.kernel->outputs.empty() && !ir::contains(stage.kernel->body, [](const ir::Inst& inst) {
           return inst.op != ir::Op::Store && inst.op != ir::Op::Param && inst.op != ir::Op::Position &&
                  inst.op != ir::Op::Convert;
         });
}

}  // namespace

Graph::Graph(std::vector<Stage> stages, std::vector<Array> arrays)
    : stages_(std::move(stages)), arrays_(std::move(arrays)), touches_(arrays_.size()) {
  for (const Array& array : arrays_) bytes_ += array.bytes;
  for (int stage = 0; stage < std::ssize(stages_); ++stage) {
    stages_[stage].each_use([&](int array, const Use& use) {
      std::vector<Touch>& touches = touches_[array];
      if (touches.empty() || touches.back().stage != stage) touches.push_back({stage});
      Touch& touch = touches.back();
      touch = {stage, touch.writes || use.writes, touch.replaces && use.replaces, touch.is_own && use.is_own};
    });
  }
}

const Graph::Touch* Graph::touch(int stage, int array) const {
  if (array < 0) return nullptr;
  const auto found = std::ranges::lower_bound(touches_[array], stage, {}, &Touch::stage);
  return found != touches_[array].end() && found->stage == stage ? &*found : nullptr;
}

bool Graph::is_blank_before(int stage, int array) const {
  const auto writer = std::ranges::find_if(touches_[array], &Touch::writes);
  return arrays_[array].is_blank && (writer == touches_[array].end() || writer->stage >= stage);
}

bool Graph::is_used_after(int writer, int array, const Group& group) const {
  const std::vector<Touch>& touches = touches_[array];
  for (auto next = std::ranges::upper_bound(touches, writer, {}, &Touch::stage); next != touches.end();
       ++next) {
    if (next->replaces) return false;
    if (!std::ranges::binary_search(group, next->stage)) return true;
  }
  return arrays_[array].is_held;
}

bool Graph::is_unread(int stage) const {
  return stages_[stage].kernel->outputs.empty() &&
         std::ranges::none_of(stages_[stage].arrays, [&](int array) {
           return array >= 0 && touch(stage, array)->writes && is_used_after(stage, array, {});
         });
}

std::vector<Role> Graph::roles(const Group& group) const {
  std::vector<Role> roles;
  for (const int stage : group) {
    for (const int array : stages_[stage].arrays) {
      const Touch* own = touch(stage, array);
      if (!own) continue;
      auto role = std::ranges::find(roles, array, &Role::array);
      if (role == roles.end()) {
        role = roles.insert(role, {array, stage, -1});
        role->needs_start = !own->replaces && !is_blank_before(stage, array);
      }
      role->users += std::exchange(role->last_stage, stage) != stage;
      role->is_own = role->is_own && own->is_own;
      if (own->writes) role->last_writer = stage;
    }
  }
  for (Role& role : roles) {
    role.is_wanted = role.is_written() &&
                     (is_used_after(role.last_writer, role.array, group) || is_unread(role.last_writer));
  }
  return roles;
}

double Graph::traffic(std::span<const Role> roles) const {
  double bytes = 0;
  for (const Role& role : roles)
    bytes += static_cast<double>(arrays_[role.array].bytes) * (role.needs_start + role.is_wanted);
  return bytes;
}

bool Graph::conflict(int earlier, int later) const {
  return std::ranges::any_of(stages_[earlier].arrays, [&](int array) {
    const Touch* second = touch(later, array);
    return second && (second->writes || touch(earlier, array)->writes);
  });
}

bool Graph::feeds(int earlier, int later) const {
  return std::ranges::any_of(stages_[earlier].arrays, [&](int array) {
    const Touch* first = touch(earlier, array);
    const Touch* second = touch(later, array);
    return second && first->writes && std::none_of(first + 1, second + 1, std::mem_fn(&Touch::replaces));
  });
}

std::vector<int> Graph::depths() const {
  std::vector<int> depths(stages_.size());
  std::vector<int> of_version(arrays_.size(), -1);
  for (size_t i = 0; i < stages_.size(); ++i) {
    stages_[i].each_use([&](int array, const Use& use) {
      if (!use.replaces) depths[i] = std::max(depths[i], of_version[array] + !use.is_own);
    });
    stages_[i].each_use([&](int array, const Use& use) {
      if (use.writes) of_version[array] = depths[i];
    });
  }
  return depths;
}

Graph Graph::without_idle_fills() const {
  std::vector<Stage> kept;
  for (int stage = 0; stage < std::ssize(stages_); ++stage) {
    const auto is_overwritten = [&](int array) {
      const Touch* own = touch(stage, array);
      return !own || (own != &touches_[array].back() && own[1].replaces);
    };
    if (!std::ranges::all_of(stages_[stage].arrays, is_overwritten) || !is_fill(stages_[stage]))
      kept.push_back(stages_[stage]);
  }
  return {std::move(kept), arrays_};
}

}  // namespace qc::pipeline
