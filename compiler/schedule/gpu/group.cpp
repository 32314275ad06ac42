#include "compiler/schedule/gpu/group.h"

namespace qc::gpu {

using ir::Op;
using ir::Value;

Value bounded(ir::Builder& b, Value value, int64_t greatest) {
  if (value.is_constant()) return value;
  ir::Interval& range = b.kernel().values[value.id].range;
  range = {std::max<int64_t>(range.low, 0), std::min(range.high, greatest)};
  return value;
}

Value thread_in_group(ir::Builder& b, int threads) {
  return threads == 1 ? ir::integer(0) : b.name(bounded(b, b.leaf(Op::LocalId, 0), threads - 1), "thread");
}

Value thread_in_launch(ir::Builder& b, int threads) {
  return b.add(b.mul(b.leaf(Op::GroupId, 0), threads), thread_in_group(b, threads));
}

void share_out(ir::Builder& b, int threads, Value count, const std::function<void(Value)>& body) {
  b.loop(ir::integer(0), b.op(Op::Div, b.add(count, -1), ir::integer(threads)), [&](Value round) {
    const Value index = b.add(b.mul(round, threads), thread_in_group(b, threads));
    b.when(b.op(Op::Lt, index, count), [&] { body(index); });
  });
}

Value element_count(ir::Builder& b, const ir::Buffer& buffer) {
  Value count = ir::integer(1);
  for (const ir::Size& extent : buffer.extents) count = b.mul(count, b.size(extent));
  return count;
}

int64_t byte_count(const ir::Buffer& local_buffer) {
  return *local_buffer.constant_count() * byte_size(local_buffer.type);
}

int64_t local_bytes(const ir::Kernel& kernel, ir::Space space) {
  int64_t bytes = 0;
  for (const ir::Buffer& buffer : kernel.buffers)
    bytes += buffer.space == space && (buffer.read || buffer.written) ? byte_count(buffer) : 0;
  return bytes;
}

void rewrite_threads(ir::Builder& b, const ir::Kernel& source, const ir::Rule& rule) {
  ir::rewrite_into(b, source, [&](ir::Rewriter& r, const ir::Inst& inst) {
    ir::Values results = rule(r, inst);
    if (ir::is_pure(inst.op) && is_integer(inst.result().type) &&
        b.kernel().definition(results[0], inst.op)) {
      const ir::Interval known = source.range(inst.result());
      if (known.low >= 0) bounded(b, results[0], known.high);
    }
    return results;
  });
  b.location = {};
}

}  // namespace qc::gpu
