#include "compiler/schedule/cpu/records.h"

#include <algorithm>
#include <unordered_map>

#include "compiler/ir/rewriter.h"

namespace qc::schedule::cpu {
namespace {

using namespace ir;

constexpr int most_vectors = 3;
constexpr int64_t most_table_vectors = 4;
constexpr int word_bytes = 4;

bool is_gather(const Kernel& kernel, const Inst& inst) {
  if (inst.op != Op::Load || inst.operands[0].lanes == 1 || kernel.wide) return false;
  const Buffer& buffer = kernel.buffers[inst.buffer()];
  return buffer.space == Space::Global && !buffer.written && byte_size(buffer.type) <= word_bytes;
}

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
  if (!is_gather(kernel, inst) || inst.access.nearby) return std::nullopt;
  const Buffer& buffer = kernel.buffers[inst.buffer()];
  const Size record = buffer.extents.back();
  if (byte_size(buffer.type) != word_bytes || !record.is_constant()) return std::nullopt;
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

// The lanes at `places` of vectors that are laid end to end.
Value pick(Builder& b, std::span<const Value> vectors, Value places) {
  const int width = places.lanes;
  Value picked;
  for (int64_t i = 0; i < std::ssize(vectors); ++i) {
    const Value own = b.op(Op::Permute, vectors[i], b.op(Op::And, places, integer(width - 1)));
    picked = picked ? b.select(b.op(Op::Lt, places, integer(i * width)), picked, own) : own;
  }
  return picked;
}

// How many vectors of words hold all that the gather may read, if those are few and lie inside its array.
int vectors_of_table(const Kernel& kernel, const Inst& inst) {
  if (!is_gather(kernel, inst)) return 0;
  const Buffer& buffer = kernel.buffers[inst.buffer()];
  const int64_t in_a_vector = inst.operands[0].lanes * word_bytes / byte_size(buffer.type);
  const Interval offsets = kernel.range(inst.operands[0]);
  if (!offsets.within(0, most_table_vectors * in_a_vector - 1)) return 0;
  double least_count = 1;
  for (const Size& extent : buffer.extents)
    least_count *= static_cast<double>(extent.factor *
                                       (extent.is_constant() ? 1 : kernel.params[extent.param].range.low));
  const int64_t vectors = offsets.high / in_a_vector + 1;
  return least_count < static_cast<double>(vectors * in_a_vector) ? 0 : static_cast<int>(vectors);
}

// Narrow elements are packed into words, the first in the lowest bits.
Values load_table(Builder& b, int buffer, int vectors, int width) {
  const int in_a_word = word_bytes / byte_size(b.kernel().buffers[buffer].type);
  const int64_t bits = 8 * word_bytes / in_a_word;
  Values table(vectors);
  for (int64_t i = 0; i < vectors; ++i) {
    for (int64_t part = 0; part < in_a_word; ++part) {
      Value items =
          b.load(buffer, {integer(i * width * in_a_word + part)}, {.flat = true, .stride = in_a_word}, width);
      if (in_a_word > 1)
        items = b.op(Op::Shl, b.op(Op::And, items, integer((1 << bits) - 1)), integer(part * bits));
      table[i] = part == 0 ? items : b.op(Op::Or, table[i], items);
    }
  }
  return table;
}

Value look_up(Builder& b, const Values& table, Type element, Value offsets) {
  const int64_t bits = 8L * byte_size(element);
  const int64_t in_a_word = word_bytes / byte_size(element);
  if (in_a_word == 1) return pick(b, table, offsets);
  const Value words = pick(b, table, b.op(Op::Shr, offsets, integer(std::countr_zero<uint64_t>(in_a_word))));
  const Value item = b.op(Op::Shr, words, b.mul(b.op(Op::And, offsets, integer(in_a_word - 1)), bits));
  if (Interval::of(element).low == 0) return b.op(Op::And, item, integer((1 << bits) - 1));
  return b.op(Op::Shr, b.op(Op::Shl, item, integer(32 - bits)), integer(32 - bits));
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
    Values vectors;
    for (int64_t skipped = 0; skipped < length; skipped += width)
      vectors.push_back(b.load(inst.buffer(), {b.add(start, skipped)}, Builder::flat, width));
    return Values{pick(b, vectors, places)};
  };
  const auto gathered = [&] { return r.copy(inst, r[inst.operands], {.flat = true, .nearby = true}); };
  return b.branch(b.both(b.op(Op::Le, integer(length), count), b.op(Op::Not, b.op(Op::Any, strays))),
                  permuted, gathered);
}

}  // namespace

bool gathers_from_records(const Kernel& kernel) {
  return contains(kernel.body, [&](const Inst& inst) {
    return vectors_of_table(kernel, inst) > 0 || as_record_gather(kernel, inst);
  });
}

Kernel permute_records(const Kernel& kernel) {
  Builder b(kernel);
  std::unordered_map<const Inst*, Values> tables;
  walk(kernel.body, [&](const Inst& inst) {
    if (const int vectors = vectors_of_table(kernel, inst))
      tables[&inst] = load_table(b, inst.buffer(), vectors, inst.operands[0].lanes);
  });
  rewrite_into(b, kernel, [&](Rewriter& r, const Inst& inst) {
    if (const auto table = tables.find(&inst); table != tables.end())
      return Values{look_up(b, table->second, kernel.buffers[inst.buffer()].type, r[inst.operands[0]])};
    const std::optional<RecordGather> gather = as_record_gather(kernel, inst);
    return gather ? load_by_permuting(r, inst, *gather) : r.copy(inst);
  });
  return b.finish();
}

}  // namespace qc::schedule::cpu
