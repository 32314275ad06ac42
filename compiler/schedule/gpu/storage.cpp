// Moves arrays to the kind of memory that suits them.
#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "compiler/ir/views.h"
#include "compiler/schedule/gpu/group.h"
#include "compiler/schedule/gpu/steps.h"
#include "compiler/support/thresholds.h"

namespace qc::gpu {
namespace {

using ir::Op;
using ir::Value;

// For each buffer, whether different positions may read different elements of it at once.
std::vector<bool> find_scattered_reads(const ir::Kernel& kernel) {
  std::vector<bool> varies(kernel.values.size());
  std::vector<bool> is_scattered(kernel.buffers.size());
  const auto is_varying = [&](Value value) { return value.id >= 0 && varies[value.id]; };
  ir::walk(kernel.body, [&](const ir::Inst& inst) {
    const bool operands_vary = std::ranges::any_of(inst.operands, is_varying);
    const bool is_plain = ir::is_arithmetic(inst.op) || inst.op == Op::Param;
    for (const Value result : inst.results) varies[result.id] = operands_vary || !is_plain;
    for (const ir::Block& region : inst.regions) {
      for (const Value argument : region.arguments) varies[argument.id] = true;
    }
    if (inst.op == Op::For) varies[ir::ForOp(inst).counter().id] = is_varying(ir::ForOp(inst).first());
    if (inst.op == Op::Load && operands_vary) is_scattered[inst.buffer()] = true;
  });
  return is_scattered;
}

// A processor runs a whole block on one thread, whose stack holds the arrays of all its positions.
int64_t private_room(const ir::Kernel& kernel, const Limits& limits) {
  constexpr int64_t stack_bytes = 1 << 20;
  const int64_t room = threshold::gpu_private_bytes();
  return limits.is_cpu && !kernel.block.empty() ? std::min(room, stack_bytes / Shape(kernel.block).count())
                                                : room;
}

// In order of declaration, those that no longer fit.
std::vector<int> large_locals(const ir::Kernel& kernel, const Limits& limits) {
  constexpr int64_t alignment = 8;
  std::map<ir::Space, int64_t> room{{ir::Space::Private, private_room(kernel, limits)},
                                    {ir::Space::Shared, limits.shared_bytes}};
  std::vector<int> large;
  for (int i = 0; i < std::ssize(kernel.buffers); ++i) {
    const ir::Buffer& buffer = kernel.buffers[i];
    if (buffer.space == ir::Space::Global || !(buffer.read || buffer.written)) continue;
    const int64_t bytes = (byte_count(buffer) + alignment - 1) / alignment * alignment;
    if (bytes <= room[buffer.space]) {
      room[buffer.space] -= bytes;
    } else {
      large.push_back(i);
    }
  }
  return large;
}

}  // namespace

void pass_tables_by_value(const ir::Kernel& kernel, const Limits& limits, LaunchPlan& plan) {
  constexpr int64_t argument_bytes = 8, own_arguments = 16;
  int64_t room = limits.argument_bytes -
                 argument_bytes * (std::ssize(kernel.params) + std::ssize(kernel.buffers) + own_arguments);
  const std::vector<bool> is_scattered = find_scattered_reads(kernel);
  for (int i = 0; i < std::ssize(kernel.buffers); ++i) {
    const ir::Buffer& buffer = kernel.buffers[i];
    if (buffer.space != ir::Space::Global || buffer.written || !buffer.read || is_scattered[i]) continue;
    // A single number is often the result of the launch before, which the host would have to wait for.
    if (buffer.constant_count().value_or(0) < 2 || copy_bytes(buffer) > room) continue;
    room -= copy_bytes(buffer);
    plan.arguments.push_back({Argument::Role::Copy, i});
    plan.notes.push_back(fmt::format("`{}` passed in parameters", buffer.name));
  }
}

bool has_large_locals(const ir::Kernel& kernel, const Limits& limits) {
  return !large_locals(kernel, limits).empty();
}

ir::Kernel spill_large_locals(const ir::Kernel& kernel, const Limits& limits, LaunchPlan& plan) {
  const std::vector<int> large = large_locals(kernel, limits);
  const auto copies_in_group = [&](int buffer) {
    return kernel.buffers[buffer].space == ir::Space::Private ? plan.threads : 1;
  };
  int64_t bytes_of_group = 0;
  for (const int buffer : large)
    bytes_of_group += byte_count(kernel.buffers[buffer]) * copies_in_group(buffer);
  plan.max_groups = std::clamp<int64_t>(threshold::gpu_scratch_bytes() / bytes_of_group, 1, *plan.max_groups);

  ir::Builder b(kernel);
  for (const int index : large) {
    ir::Buffer& buffer = b.kernel().buffers[index];
    buffer.extents = {{*plan.max_groups}, {*buffer.constant_count()}, {copies_in_group(index)}};
    buffer.space = ir::Space::Global;
    buffer.written = true;
    plan.arguments.push_back({Argument::Role::Scratch, index});
    plan.notes.push_back(fmt::format("`{}` kept in device memory", buffer.name));
  }
  rewrite_threads(b, kernel, [&](ir::Rewriter& r, const ir::Inst& inst) {
    if (!ir::is_access(inst.op) || std::ranges::find(large, inst.buffer()) == large.end())
      return r.copy(inst);
    // The threads' copies are interleaved, so that their accesses coalesce.
    const int copies = copies_in_group(inst.buffer());
    const auto wide = [&](Value value) { return b.convert(value, Type::I64); };
    ir::Values operands = r[inst.operands];
    const Value group_start =
        b.mul(wide(b.leaf(Op::GroupId, 0)), *kernel.buffers[inst.buffer()].constant_count());
    operands[0] =
        b.add(b.mul(b.add(group_start, wide(operands[0])), copies), wide(thread_in_group(b, copies)));
    return r.copy(inst, operands);
  });
  return b.finish();
}

}  // namespace qc::gpu
