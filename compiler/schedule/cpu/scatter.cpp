#include "compiler/schedule/cpu/scatter.h"

#include <algorithm>
#include <map>

#include "compiler/ir/ownership.h"
#include "compiler/ir/views.h"
#include "compiler/support/thresholds.h"
#include "compiler/transform/own_elements.h"
#include "compiler/transform/unroll.h"
#include "compiler/transform/watch.h"

namespace qc::schedule::cpu {
namespace {

using namespace ir;

bool is_update(const Inst& inst) {
  return (inst.op == Op::Update || inst.op == Op::Modify) && !transform::is_fresh_read(inst);
}

// How many elements it may have.
double most_elements(const Kernel& kernel, int buffer) {
  double count = 1;
  for (const Size& extent : kernel.buffers[buffer].extents) {
    count *= static_cast<double>(extent.factor);
    if (!extent.is_constant()) count *= static_cast<double>(kernel.params[extent.param].range.high);
  }
  return count;
}

bool is_small(const Kernel& kernel, int buffer) {
  return most_elements(kernel, buffer) <= static_cast<double>(threshold::whole_histogram());
}

// How many atomic updates a position is sure to make.
double count_atomics(const Kernel& kernel, const Block& block, const Scatter& scatter) {
  double count = 0;
  for (const auto& inst : block.insts) {
    if (const std::optional<int64_t> rounds = transform::trip_count(*inst))
      count += static_cast<double>(*rounds) * count_atomics(kernel, ForOp(*inst).body(), scatter);
    if (is_update(*inst) && kernel.buffers[inst->buffer()].space == Space::Global &&
        std::ranges::count(scatter.histograms, inst->buffer(), &Histogram::buffer) == 0)
      ++count;
  }
  return count;
}

int threads_to_repay_atomics(const Kernel& kernel, const Scatter& scatter) {
  if (contains(kernel.body,
               [](const Inst& inst) { return is_loop(inst.op) && !transform::trip_count(inst); }))
    return 0;
  const double cost = count_atomics(kernel, kernel.body, scatter) * threshold::atomic_update_cost();
  return 1 + static_cast<int>(cost / static_cast<double>(transform::work(kernel.body) + 1));
}

Value bits_of(Builder& b, Value value) {
  return is_float(value.type) ? b.bitcast(value, value.type == Type::F32 ? Type::I32 : Type::I64) : value;
}

class UpdateLowering : public Rewriter {
 public:
  UpdateLowering(const Kernel& kernel, Builder& builder, Scatter& scatter)
      : Rewriter(kernel, builder), scatter_(scatter) {
    for (Histogram& histogram : scatter.histograms) {
      if (!is_small(kernel, histogram.buffer)) add_pages(histogram);
    }
  }

 private:
  Values rewrite(const Inst& inst) override {
    if (inst.op == Op::For && contains(ForOp(inst).body(), is_update) &&
        !contains(ForOp(inst).body(), Op::For))
      hold_lanes(ForOp(inst));
    if (const auto held = held_.find(&inst); held != held_.end()) return {lane_of(inst, held->second)};
    if (!is_update(inst)) return copy(inst);
    const Value offset = (*this)[AccessOp{source, inst}.offset()];
    const auto histogram = std::ranges::find(scatter_.histograms, inst.buffer(), &Histogram::buffer);
    if (histogram != scatter_.histograms.end())
      return histogram->pages < 0 ? plainly(inst, offset) : by_page(inst, offset, *histogram);
    if (source.ordered || source.buffers[inst.buffer()].space != Space::Global) return plainly(inst, offset);
    if (!scatter_.has_device) return atomically(inst, offset);
    return b.branch(
        b.op(Op::Eq, thread(), integer(Scatter::alone)), [&] { return plainly(inst, offset); },
        [&] { return atomically(inst, offset); });
  }

  // A vector's updates are a loop over its lanes. Left to LLVM, each round would store the vectors anew to
  // pick a lane from them.
  void hold_lanes(const ForOp& loop) {
    std::map<std::pair<Type, int>, size_t> used;
    walk(loop.body(), [&](const Inst& inst) {
      if (inst.op != Op::Extract || inst.operands[1] != loop.counter() || !(*this)[inst.operands[0]]) return;
      Value vector = (*this)[inst.operands[0]];
      if (vector.type == Type::Bool) vector = b.convert(vector, Type::I32);
      std::vector<int>& rooms = rooms_[{vector.type, vector.lanes}];
      const size_t number = used[{vector.type, vector.lanes}]++;
      if (number == rooms.size())
        rooms.push_back(b.add_buffer({"lanes", vector.type, {{vector.lanes}}, Space::Private}));
      b.store(rooms[number], {integer(0)}, vector);
      held_[&inst] = rooms[number];
    });
  }

  Value lane_of(const Inst& extract, int room) {
    const Value item = b.load(room, {(*this)[extract.operands[1]]});
    return extract.result().type == Type::Bool ? b.op(Op::Ne, item, integer(0)) : item;
  }

  void add_pages(Histogram& histogram) {
    const Buffer& buffer = source.buffers[histogram.buffer];
    const Type bits = byte_size(buffer.type) == 4 ? Type::I32 : Type::I64;
    histogram.page_bits = b.add_param({buffer.name + "_page_bits", Type::I64, {0, 62}});
    histogram.pages = b.add_buffer({buffer.name + "_pages", Type::I64, {{threshold::scatter_pages()}}});
    histogram.miss = static_cast<int>(b.kernel().sites.size());
    b.kernel().sites.push_back(
        {.pieces = {"thread ", " misses ", " with ", ""}, .types = {Type::I32, Type::I64, bits}});
  }

  Value thread() {
    if (scatter_.thread < 0) scatter_.thread = b.add_param({"thread", Type::I32});
    return b.leaf(Op::Param, scatter_.thread);
  }

  Values plainly(const Inst& inst, Value offset) {
    b.store(inst.buffer(), {offset},
            transform::updated_element(*this, inst, b.load(inst.buffer(), {offset})));
    return {};
  }

  Values by_page(const Inst& inst, Value offset, const Histogram& histogram) {
    const Value place = b.convert(offset, Type::I64);
    const Value page = b.op(Op::Shr, place, b.leaf(Op::Param, histogram.page_bits));
    const Value distance = transform::fresh_read(b, histogram.pages, page);
    const auto miss = [&] {
      const Value operand = bits_of(b, (*this)[AccessOp{source, inst}.value()]);
      b.effect(Op::Print, histogram.miss,
               {thread(), place, b.bitcast(operand, b.kernel().sites[histogram.miss].types.back())});
      return Values{};
    };
    return b.branch(
        b.op(Op::Ne, distance, integer(missing_page, Type::I64)),
        [&] { return plainly(inst, b.add(place, distance)); }, miss);
  }

  Values atomically(const Inst& inst, Value offset) {
    if (inst.op == Op::Update && inst.combine == Op::Add) return copy(inst);
    // The first guess is 0, since a plain load would race with other threads.
    b.repeat({zero(register_type(source.buffers[inst.buffer()].type))}, [&](const Values& expected) {
      const Value desired = transform::updated_element(*this, inst, expected[0]);
      const Value found = b.append({.op = Op::CompareSwap,
                                    .operands = {offset, expected[0], desired},
                                    .index = inst.buffer(),
                                    .access = Builder::flat},
                                   expected)[0];
      const Value found_bits = bits_of(b, found);
      return Values{b.op(Op::Ne, found_bits, bits_of(b, expected[0])), found};
    });
    return {};
  }

  Scatter& scatter_;
  std::map<std::pair<Type, int>, std::vector<int>> rooms_;  // Buffers for vectors, by type and lanes.
  std::map<const Inst*, int> held_;                         // The buffer that an Extract reads.
};

}  // namespace

std::string Scatter::summary() const {
  const auto is_paged = [](const Histogram& histogram) { return histogram.pages >= 0; };
  std::string text;
  if (!std::ranges::all_of(histograms, is_paged)) text += ", a histogram for each thread";
  if (std::ranges::any_of(histograms, is_paged)) text += ", each thread updates pages of its own";
  if (threads_to_repay_atomics > 2)
    text += ", on one thread unless there are " + std::to_string(threads_to_repay_atomics) +
            " to repay atomic updates";
  return text;
}

Scatter plan_scatter(const Kernel& kernel, bool has_device) {
  Scatter scatter{.has_device = has_device};
  if (kernel.ordered) return scatter;
  for (int i = 0; i < std::ssize(kernel.buffers); ++i) {
    if (kernel.buffers[i].space != Space::Global || !(has_device || is_small(kernel, i))) continue;
    if (const std::optional<Op> combine = only_update(kernel, i)) scatter.histograms.push_back({i, *combine});
  }
  if (has_device) scatter.threads_to_repay_atomics = threads_to_repay_atomics(kernel, scatter);
  return scatter;
}

Kernel lower_updates(const Kernel& kernel, Scatter& scatter) {
  Builder builder(kernel);
  UpdateLowering(kernel, builder, scatter).emit(kernel.body);
  return builder.finish();
}

}  // namespace qc::schedule::cpu
