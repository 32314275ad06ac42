#include "compiler/schedule/cpu/records.h"

#include <algorithm>

#include "compiler/ir/rewriter.h"

namespace qc::schedule::cpu {
namespace {

using namespace ir;

constexpr int most_vectors = 3;

// Whether the lanes differ by what they have loaded.
bool is_data(const Kernel& kernel, Value value, int depth = 8) {
  if (value.lanes == 1 || value.is_constant()) return false;
  const Inst* inst = kernel.definition(value);
  return !inst || !is_pure(inst->op) || depth == 0 || std::ranges::any_of(inst->operands, [&](Value operand) {
    return is_data(kernel, operand, depth - 1);
  });
}

struct RecordGather {
  Value offsets;
  Value mask = boolean(true);
  Value field;  // The term of the offsets that data gives.
  int vectors = 0;
};

std::optional<RecordGather> as_record_gather(const Kernel& kernel, const Inst& inst) {
  if (inst.op != Op::Load || inst.operands[0].lanes == 1 || inst.access.nearby || kernel.wide)
    return std::nullopt;
  const Buffer& buffer = kernel.buffers[inst.buffer()];
  const Size record = buffer.extents.back();
  if (buffer.space != Space::Global || buffer.written || byte_size(buffer.type) != 4 || !record.is_constant())
    return std::nullopt;
  RecordGather gather{inst.operands[0]};
  if (const Inst* choice = kernel.definition(gather.offsets, Op::Select);
      choice && SelectOp{*choice}.side(false).is(0))
    gather = {SelectOp{*choice}.side(true), SelectOp{*choice}.condition()};
  int64_t records = 1;
  for (const auto& [term, coefficient] : Affine::of(kernel, gather.offsets).terms) {
    if (kernel.definition(term, Op::Broadcast)) continue;
    const bool is_field = is_data(kernel, term);
    if (is_field ? gather.field || coefficient != 1
                 : records > 1 || coefficient != record.factor || kernel.definition(term, Op::Iota))
      return std::nullopt;
    if (is_field) gather.field = term;
    if (!is_field) records = 2;
  }
  const int64_t width = gather.offsets.lanes;
  if (!gather.field || records * record.factor > most_vectors * width) return std::nullopt;
  gather.vectors = records > 1 ? most_vectors : static_cast<int>((record.factor + width - 1) / width);
  return gather;
}

Values load_by_permuting(Rewriter& r, const Inst& inst, const RecordGather& gather) {
  Builder& b = r.b;
  const int width = gather.offsets.lanes;
  const int64_t length = int64_t{gather.vectors} * width;
  Value count = integer(1);
  for (const Size& extent : r.source.buffers[inst.buffer()].extents) count = b.mul(count, b.size(extent));
  const Value record = b.op(Op::Extract, b.sub(r[gather.offsets], r[gather.field]), integer(0));
  const Value start = b.op(Op::Min, b.op(Op::Max, record, integer(0)), b.add(count, -length));
  const Value places = b.sub(r[gather.offsets], start);
  const Value strays =
      b.both(r[gather.mask], b.op(Op::Le, integer(length, Type::U32), b.convert(places, Type::U32)));
  const auto permuted = [&] {
    Value picked;
    for (int64_t skipped = 0; skipped < length; skipped += width) {
      const Value own =
          b.op(Op::Permute, b.load(inst.buffer(), {b.add(start, skipped)}, Builder::flat, width),
               b.op(Op::And, places, integer(width - 1)));
      picked = picked ? b.select(b.op(Op::Lt, places, integer(skipped)), picked, own) : own;
    }
    return Values{picked};
  };
  const auto gathered = [&] { return r.copy(inst, r[inst.operands], {.flat = true, .nearby = true}); };
  return b.branch(b.both(b.op(Op::Le, integer(length), count), b.op(Op::Not, b.op(Op::Any, strays))),
                  permuted, gathered);
}

}  // namespace

bool gathers_from_records(const Kernel& kernel) {
  return contains(kernel.body, [&](const Inst& inst) { return as_record_gather(kernel, inst).has_value(); });
}

Kernel permute_records(const Kernel& kernel) {
  return rewrite(kernel, [&](Rewriter& r, const Inst& inst) {
    const std::optional<RecordGather> gather = as_record_gather(kernel, inst);
    return gather ? load_by_permuting(r, inst, *gather) : r.copy(inst);
  });
}

}  // namespace qc::schedule::cpu
