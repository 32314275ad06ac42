// SSA construction for structured code. `variables` holds each variable's value at the point being emitted. A
// branch or a loop that assigns some of them gets one more result for each: both sides of a branch start from
// the values before it and yield theirs, and a loop carries them. Results that nothing reads are dead code.
#include "compiler/transform/registers.h"

#include <set>

#include "compiler/ir/views.h"
#include "compiler/support/thresholds.h"

namespace qc::transform {
namespace {

using namespace ir;

std::optional<int64_t> constant_offset(const Kernel& kernel, const Inst& access) {
  const Buffer& buffer = kernel.buffers[access.buffer()];
  const std::span<const Value> indices = kernel.indices(access);
  int64_t offset = 0;
  for (size_t d = 0; d < indices.size(); ++d) {
    const int64_t extent =
        access.access.flat ? buffer.constant_count().value_or(0) : buffer.extents[d].factor;
    if (!indices[d].is_constant() || indices[d].bits < 0 || indices[d].bits >= extent) return std::nullopt;
    offset = offset * extent + indices[d].bits;
  }
  return offset;
}

class Promoter : public RegisterRewriter {
 public:
  Promoter(const Kernel& kernel, Builder& builder) : RegisterRewriter(kernel, builder) {
    std::vector<bool> stays;
    stays.reserve(kernel.buffers.size());
    for (const Buffer& buffer : kernel.buffers)
      stays.push_back(buffer.space != Space::Private ||
                      buffer.constant_count() > threshold::promoted_elements());
    walk(kernel.body, [&](const Inst& inst) {
      if (!is_access(inst.op) || stays[inst.buffer()]) return;
      stays[inst.buffer()] = (inst.op != Op::Load && inst.op != Op::Store) || !constant_offset(kernel, inst);
    });
    for (size_t i = 0; i < stays.size(); ++i) {
      const Buffer& buffer = kernel.buffers[i];
      first_variables_.push_back(stays[i] ? std::nullopt : std::optional(variables.size()));
      if (!stays[i])
        variables.insert(variables.end(), buffer.constant_count().value_or(0),
                         zero(register_type(buffer.type)));
    }
  }

 private:
  std::optional<size_t> variable(const Inst& inst) const {
    if (!is_access(inst.op) || !first_variables_[inst.buffer()]) return std::nullopt;
    return *first_variables_[inst.buffer()] + *constant_offset(source, inst);
  }

  std::optional<size_t> assigned(const Inst& inst) const override {
    return inst.op == Op::Store ? variable(inst) : std::nullopt;
  }

  Values rewrite_simple(const Inst& inst) override {
    const std::optional<size_t> which = variable(inst);
    if (!which) return copy(inst);
    if (inst.op == Op::Load) return {variables[*which]};
    variables[*which] = b.name((*this)[AccessOp{source, inst}.value()], source.buffers[inst.buffer()].name);
    return {};
  }

  std::vector<std::optional<size_t>> first_variables_;
};

}  // namespace

Values RegisterRewriter::rewrite(const Inst& inst) {
  if (!is_control(inst.op)) return rewrite_simple(inst);
  if (is_in_plain_region_) return copy(inst);
  std::set<size_t> changed;
  for (const Block& region : inst.regions) {
    walk(region, [&](const Inst& inner) {
      if (const std::optional<size_t> which = assigned(inner)) changed.insert(*which);
    });
  }
  if (changed.empty()) {
    is_in_plain_region_ = true;
    Values results = copy(inst);
    is_in_plain_region_ = false;
    return results;
  }

  const auto with_changed = [&](Values values) {
    for (size_t which : changed) values.push_back(variables[which]);
    return values;
  };
  const auto take_changed = [&](Values values) {
    auto next = values.end() - std::ssize(changed);
    for (size_t which : changed) variables[which] = *next++;
    values.resize(values.size() - changed.size());
    return values;
  };
  if (inst.op == Op::If) {
    const IfOp branch{inst};
    const Values before = with_changed({});
    const auto side = [&](bool holds) {
      return with_changed(emit(branch.side(holds), take_changed(before)));
    };
    return take_changed(
        b.branch((*this)[branch.condition()], [&] { return side(true); }, [&] { return side(false); }));
  }
  const auto round = [&](const Values& arguments) {
    return with_changed(emit(LoopOp{inst}.body(), take_changed(arguments)));
  };
  const Values start = with_changed((*this)[LoopOp{inst}.start()]);
  if (inst.op == Op::While) return take_changed(b.repeat(start, round));
  const ForOp loop(inst);
  return take_changed(
      b.loop((*this)[loop.first()], (*this)[loop.last()], start, [&](Value counter, Values carried) {
        carried.insert(carried.begin(), counter);
        return round(carried);
      }));
}

Kernel promote_private_arrays(const Kernel& kernel) {
  Builder builder(kernel);
  Promoter(kernel, builder).emit(kernel.body);
  // Branches that held only stores can now become selects.
  return clone(builder.finish());
}

}  // namespace qc::transform
