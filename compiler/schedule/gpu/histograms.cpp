// Updates of a small array in device memory queue up behind each other. Each group instead updates a copy in
// shared memory, which starts at the identity, and merges the elements that changed when it ends.
#include <fmt/core.h>

#include <map>

#include "compiler/ir/neutral.h"
#include "compiler/ir/views.h"
#include "compiler/schedule/gpu/group.h"
#include "compiler/schedule/gpu/steps.h"

namespace qc::gpu {
namespace {

using ir::Op;
using ir::Value;

// The one way in which the kernel accesses `buffer`, if that is an atomic update.
std::optional<Op> only_update(const ir::Kernel& kernel, int buffer) {
  std::optional<Op> combine;
  const bool has_other = ir::contains(kernel.body, [&](const ir::Inst& inst) {
    if (!ir::is_access(inst.op) || inst.buffer() != buffer) return false;
    const bool is_alike =
        inst.op == Op::Update && inst.access.atomic && combine.value_or(inst.combine) == inst.combine;
    combine = inst.combine;
    return !is_alike;
  });
  return has_other ? std::nullopt : combine;
}

// Shared memory has an instruction for adding ints, but not floats.
bool only_counts(const ir::Kernel& kernel, int buffer) {
  const Type type = kernel.buffers[buffer].type;
  return is_float(type) && !ir::contains(kernel.body, [&](const ir::Inst& inst) {
           return inst.op == Op::Update && inst.buffer() == buffer &&
                  (inst.combine != Op::Add || ir::AccessOp{kernel, inst}.value() != ir::real(1, type));
         });
}

struct Copy {
  int buffer;
  Op combine;
  Value neutral;
};

}  // namespace

std::vector<int> find_histograms(const ir::Kernel& kernel, const Limits& limits) {
  std::vector<int> found;
  int64_t room = limits.shared_bytes * 2 / 3;
  for (int i = 0; i < std::ssize(kernel.buffers); ++i) {
    const ir::Buffer& buffer = kernel.buffers[i];
    if (buffer.space != ir::Space::Global || !buffer.constant_count() || !only_update(kernel, i)) continue;
    const int64_t bytes = *buffer.constant_count() * byte_size(buffer.type);
    if (bytes == 0 || bytes > room || byte_size(buffer.type) < 4) continue;
    room -= bytes;
    found.push_back(i);
  }
  return found;
}

ir::Kernel privatise_histograms(const ir::Kernel& kernel, const std::vector<int>& buffers, LaunchPlan& plan) {
  ir::Builder b(kernel);
  std::map<int, Copy> copies;
  for (const int index : buffers) {
    const ir::Buffer& buffer = kernel.buffers[index];
    const std::optional<Op> combine = only_update(kernel, index);
    if (!combine) continue;
    const Type type = only_counts(kernel, index) ? Type::U32 : buffer.type;
    const Copy copy{
        b.add_buffer({buffer.name + "_of_group", type, {{*buffer.constant_count()}}, ir::Space::Shared}),
        *combine, ir::constant(ir::neutral(*combine, type))};
    copies.emplace(index, copy);
    share_out(b, plan.threads, element_count(b, buffer),
              [&](Value i) { b.store(copy.buffer, {i}, copy.neutral); });
    plan.notes.push_back(fmt::format("histogram `{}` privatised in shared memory", buffer.name));
  }
  b.effect(Op::Barrier);

  rewrite_threads(b, kernel, [&](ir::Rewriter& r, const ir::Inst& inst) {
    if (inst.op != Op::Update || !copies.contains(inst.buffer())) return r.copy(inst);
    const Copy& copy = copies.at(inst.buffer());
    const ir::AccessOp update{kernel, inst};
    b.update(copy.buffer, {r[update.offset()]}, copy.combine,
             b.convert(r[update.value()], copy.neutral.type));
    return ir::Values{};
  });

  b.effect(Op::Barrier);
  for (const auto& entry : copies) {
    const ir::Buffer& buffer = kernel.buffers[entry.first];
    const Copy& copy = entry.second;
    share_out(b, plan.threads, element_count(b, buffer), [&](Value i) {
      const Value value = b.load(copy.buffer, {i});
      b.when(differ_in_bits(b, value, copy.neutral),
             [&] { b.update(entry.first, {i}, copy.combine, b.convert(value, buffer.type)); });
    });
  }
  return b.finish();
}

}  // namespace qc::gpu
