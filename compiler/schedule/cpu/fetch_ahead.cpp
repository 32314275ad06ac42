#include "compiler/schedule/cpu/fetch_ahead.h"

#include <algorithm>

#include "compiler/support/thresholds.h"
#include "compiler/transform/unroll.h"

namespace qc::schedule::cpu {

using namespace ir;

Fetcher Fetcher::add_to(Kernel& kernel, const Kernel& interior, int vectors) {
  constexpr int64_t most_lines = 16;
  const int64_t lines = transform::work(interior.body) * vectors / threshold::work_for_a_fetched_line();
  if (lines == 0) return {};
  const auto first = static_cast<int>(kernel.buffers.size());
  kernel.buffers.push_back({"ahead", Type::U8, {{1}}});
  kernel.buffers.push_back({"fetched", Type::I64, {{2}}});
  return {static_cast<int>(std::min(lines, most_lines)), first, first + 1};
}

void Fetcher::fetch(Builder& b) const {
  constexpr int64_t cache_line = 64;
  const Value next = b.load(cursor, {integer(0)});
  b.when(b.op(Op::Lt, next, b.load(cursor, {integer(1)})), [&] {
    for (int line = 0; line < lines; ++line) {
      b.append({.op = Op::Prefetch,
                .operands = {b.add(next, line * cache_line)},
                .index = memory,
                .access = Builder::flat});
    }
    b.store(cursor, {integer(0)}, b.add(next, lines * cache_line));
  });
}

}  // namespace qc::schedule::cpu
