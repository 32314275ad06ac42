// A value that outlives its stretch is computed once for the block if it is uniform, recomputed if it follows
// from the position alone, and otherwise kept in an array with a slot for each position. Control flow around
// a barrier stays as it is when its condition is uniform. Otherwise a mask array says which positions take
// part, and the region runs while any does.
#include "compiler/transform/barriers.h"

#include <algorithm>
#include <numeric>
#include <unordered_set>
#include <utility>

#include "compiler/ir/rewriter.h"
#include "compiler/ir/views.h"

namespace qc::transform {
namespace {

using namespace ir;

bool holds_barrier(const Inst& inst) {
  return std::ranges::any_of(inst.regions, [](const Block& region) { return contains(region, Op::Barrier); });
}

template <class Visit>
void for_each_use(const Inst& inst, const Visit& visit) {
  for (Value operand : inst.operands) visit(operand);
  for (const Block& region : inst.regions) {
    for (const auto& inner : region.insts) for_each_use(*inner, visit);
    for (Value yield : region.yields) visit(yield);
  }
}

// How the values that are defined between barriers reach their uses.
enum class Life : uint8_t { Uniform, Recomputed, Kept };

class Lives {
 public:
  explicit Lives(const Kernel& kernel) : kernel_(kernel), lives_(kernel.values.size()) {
    while (std::exchange(changed_, false)) classify(kernel.body);
  }

  Life operator[](Value value) const { return value.id < 0 ? Life::Uniform : lives_[value.id]; }

  // Of an instruction with no barrier inside.
  Life of(const Inst& inst) const {
    Life life = inst.op == Op::Position || inst.op == Op::BlockPosition ? Life::Recomputed : Life::Uniform;
    for_each_use(inst, [&](Value value) { life = std::max(life, (*this)[value]); });
    if (is_pure(inst.op)) return life;
    return life == Life::Uniform && is_same_for_all(inst) ? Life::Uniform : Life::Kept;
  }

  // Whether positions may disagree on entering the regions of an If, For or While.
  bool diverges(const Inst& inst) const {
    if (inst.op == Op::If) return varies(IfOp{inst}.condition());
    if (inst.op == Op::While) return varies(WhileOp(inst).again());
    return varies(ForOp(inst).first()) || varies(ForOp(inst).last());
  }

 private:
  bool varies(Value value) const { return (*this)[value] != Life::Uniform; }

  bool is_same_for_all(const Inst& inst) const {
    if (inst.op == Op::Load) {
      const Buffer& buffer = kernel_.buffers[inst.buffer()];
      return buffer.space == Space::Global && !buffer.written;
    }
    if (is_pure(inst.op)) return inst.op != Op::Position && inst.op != Op::BlockPosition;
    const auto differs = [&](const Inst& inner) { return !is_same_for_all(inner); };
    return is_control(inst.op) &&
           std::ranges::none_of(inst.regions, [&](const Block& region) { return contains(region, differs); });
  }

  void raise(Value value, Life life) {
    changed_ = changed_ || life > lives_[value.id];
    lives_[value.id] = std::max(life, lives_[value.id]);
  }

  void classify(const Block& block) {
    for (const auto& inst : block.insts) {
      if (holds_barrier(*inst)) {
        classify_control(*inst);
      } else {
        for (Value result : inst->results) raise(result, of(*inst));
      }
    }
  }

  void classify_control(const Inst& inst) {
    for (const Block& region : inst.regions) classify(region);
    if (inst.op == Op::For && diverges(inst)) raise(ForOp(inst).counter(), Life::Kept);
    const IfOp branch{inst};
    const LoopOp loop{inst};
    for (size_t i = 0; i < inst.results.size(); ++i) {
      const bool source_varies = inst.op == Op::If
                                     ? varies(branch.then().yields[i]) || varies(branch.otherwise().yields[i])
                                     : varies(loop.start()[i]) || varies(loop.next()[i]);
      if (!diverges(inst) && !source_varies) continue;
      raise(inst.results[i], Life::Kept);
      if (inst.op != Op::If) raise(loop.carried()[i], Life::Kept);
    }
  }

  const Kernel& kernel_;
  std::vector<Life> lives_;
  bool changed_ = true;
};

class Splitter : public Rewriter {
 public:
  Splitter(const Kernel& kernel, Builder& builder, int lanes)
      : Rewriter(kernel, builder),
        lives_(kernel),
        lanes_(kernel.ordered ? 1 : lanes),
        size_(std::reduce(kernel.block.begin(), kernel.block.end(), int64_t{1}, std::multiplies())),
        order_(kernel.block.size()),
        block_position_(kernel.block.size()),
        homes_(kernel.values.size(), none),
        uses_left_(kernel.values.size()) {
    for (const auto& inst : kernel.body.insts)
      for_each_use(*inst, [&](Value value) {
        if (value.id >= 0) ++uses_left_[value.id];
      });
    // Lanes go along the last dimension that fills a few of them, not along an image's channels.
    std::iota(order_.begin(), order_.end(), 0);
    if (lanes_ > 1)
      std::stable_partition(order_.begin(), order_.end(), [&](int d) { return kernel.block[d] < 4; });
  }

  void split() {
    for (int i = 0; i < std::ssize(source.buffers); ++i) {
      Buffer& buffer = b.kernel().buffers[i];
      if (buffer.space == Space::Private) buffer.extents.push_back({size_});
      if (buffer.space == Space::Shared) buffer.space = Space::Private;
      if (std::exchange(buffer.starts_zeroed, false)) clear(i);
    }
    region(source.body, none, {});
  }

 private:
  static constexpr int none = -1;
  using Task = std::function<void()>;  // Emits code for one position, at the end of a stretch.

  // ---- Arrays with a slot for each position.

  int new_array(std::string name, Type type) {
    return b.add_buffer({std::move(name), register_type(type), {{size_}}, Space::Private});
  }

  int home(Value value) {
    const std::string& name = source.values[value.id].name;
    if (homes_[value.id] == none) homes_[value.id] = new_array(name.empty() ? "kept" : name, value.type);
    return homes_[value.id];
  }

  void write(int array, Value value) { b.store(array, {slot_}, b.convert(value, register_type(value.type))); }

  Value read(int array, Type type) {
    const Value value = b.load(array, {slot_});
    return type == Type::Bool ? b.op(Op::Ne, value, integer(0)) : value;
  }

  void clear(int array) {
    const Buffer buffer = b.kernel().buffers[array];
    b.loop(integer(0), integer(*buffer.constant_count() - 1),
           [&](Value offset) { b.store(array, {offset}, zero(register_type(buffer.type))); });
  }

  int new_mask() {
    const int mask = new_array("active", Type::Bool);
    clear(mask);
    return mask;
  }

  Value any(int mask) {
    const Values bits = b.loop(
        integer(0), integer(size_ - 1), {integer(0)},
        [&](Value slot, const Values& bits) { return Values{b.op(Op::Or, bits[0], b.load(mask, {slot}))}; });
    return b.op(Op::Ne, bits[0], integer(0));
  }

  // ---- One stretch.

  Values rewrite(const Inst& inst) override {
    if (inst.op == Op::BlockPosition)
      return {b.convert(block_position_[inst.dimension()], inst.result().type)};
    if (inst.op == Op::Position) {
      const Value start = b.mul(b.leaf(Op::Position, inst.dimension()), source.block[inst.dimension()]);
      return {b.add(start, b.convert(block_position_[inst.dimension()], start.type))};
    }
    if (!is_access(inst.op) || source.buffers[inst.buffer()].space == Space::Global) return copy(inst);
    Values operands = (*this)[inst.operands];
    if (source.buffers[inst.buffer()].space == Space::Private)
      operands[0] = b.add(b.mul(operands[0], size_), b.convert(slot_, operands[0].type));
    return copy(inst, operands);
  }

  // Makes a value available to the position, and counts the use.
  Value fetch(Value value) {
    if (lives_[value] == Life::Uniform) return (*this)[value];
    --uses_left_[value.id];
    if (!at_hand_.insert(value.id).second) return (*this)[value];
    if (lives_[value] == Life::Kept) {
      bind(value, read(home(value), value.type));
    } else {
      for (Value operand : source.definition(value)->operands) fetch(operand);
      emit(*source.definition(value));
    }
    return (*this)[value];
  }

  void for_each_position(size_t depth, Value slot, const Task& body) {
    if (depth == order_.size()) {
      slot_ = slot;
      return body();
    }
    const int64_t extent = source.block[order_[depth]];
    const auto inner = [&](Value coordinate) {
      block_position_[order_[depth]] = coordinate;
      for_each_position(depth + 1, b.add(b.mul(slot, extent), coordinate), body);
    };
    if (depth + 1 < order_.size() || lanes_ == 1) return b.loop(integer(0), integer(extent - 1), inner);
    b.loop(integer(0), integer((extent - 1) / lanes_), [&](Value group) {
      const Value start = b.mul(group, lanes_);
      const Value left = extent % lanes_ == 0 ? integer(lanes_) : b.sub(integer(extent), start);
      b.lanes(lanes_, b.op(Op::Min, left, integer(lanes_)), [&](Value lane) { inner(b.add(start, lane)); });
    });
  }

  // Emits the pending instructions and then `last` for each position of the mask.
  void flush(int mask, const Task& last = {}) {
    const std::vector<const Inst*> insts = std::exchange(pending_, {});
    if (insts.empty() && !last) return;
    for_each_position(0, integer(0), [&] {
      b.when(mask == none ? boolean(true) : read(mask, Type::Bool), [&] {
        at_hand_.clear();
        for (const Inst* inst : insts) {
          for_each_use(*inst, [&](Value value) {
            if (lives_[value] != Life::Uniform) fetch(value);
          });
          emit(*inst);
          for (Value result : inst->results) at_hand_.insert(result.id);
        }
        if (last) last();
        for (const Inst* inst : insts)
          for (Value result : inst->results)
            if (uses_left_[result.id] > 0) write(home(result), (*this)[result]);
      });
    });
  }

  // ---- Control flow around barriers.

  void region(const Block& block, int mask, const Task& last) {
    for (const auto& inst : block.insts) {
      if (inst->op == Op::Barrier) {
        flush(mask);
      } else if (holds_barrier(*inst)) {
        control(*inst, mask);
      } else if (const Life life = lives_.of(*inst); life == Life::Uniform) {
        emit(*inst);
      } else if (life == Life::Kept) {
        pending_.push_back(inst.get());
      }
    }
    flush(mask, last);
  }

  // A task that gives the kept ones among `targets` their values.
  Task assignment(const Values& targets, ValueSpan sources) {
    if (std::ranges::none_of(targets, [&](Value target) { return lives_[target] == Life::Kept; })) return {};
    return [this, &targets, sources] { assign(targets, sources); };
  }

  void assign(const Values& targets, ValueSpan sources) {
    Values values;
    for (Value source : sources) values.push_back(fetch(source));
    for (size_t i = 0; i < targets.size(); ++i)
      if (lives_[targets[i]] == Life::Kept) write(home(targets[i]), values[i]);
  }

  // Those of `values` that go with the uniform ones among `results`.
  Values uniform_part(const Values& results, ValueSpan values) const {
    Values part;
    for (size_t i = 0; i < results.size(); ++i)
      if (lives_[results[i]] == Life::Uniform) part.push_back(values[i]);
    return part;
  }

  void control(const Inst& inst, int mask) {
    const bool is_branch = inst.op == Op::If;
    for (size_t i = 0; i < inst.results.size() && !is_branch; ++i) {
      if (lives_[inst.results[i]] == Life::Kept) homes_[LoopOp{inst}.carried()[i].id] = home(inst.results[i]);
    }
    if (lives_.diverges(inst))
      return is_branch ? divergent_branch({inst}, mask) : divergent_loop({inst}, mask);
    bind(uniform_part(inst.results, inst.results),
         is_branch ? uniform_branch({inst}, mask) : uniform_loop({inst}, mask));
  }

  // Emits a region that gives `results` the values of `yields`, and returns the uniform ones.
  Values yielding_region(const Block& block, int mask, const Values& results, ValueSpan yields) {
    region(block, mask, assignment(results, yields));
    return (*this)[uniform_part(results, yields)];
  }

  Values uniform_branch(const IfOp& branch, int mask) {
    const auto side = [&](const Block& block) {
      return yielding_region(block, mask, branch.inst.results, block.yields);
    };
    flush(mask);
    return b.branch((*this)[branch.condition()], [&] { return side(branch.then()); },
                    [&] { return side(branch.otherwise()); });
  }

  Values uniform_loop(const LoopOp& loop, int mask) {
    const Values& results = loop.inst.results;
    const auto round = [&](const Values& carried) {
      bind(uniform_part(results, loop.carried()), carried);
      return yielding_region(loop.body(), mask, results, loop.next());
    };
    flush(mask, assignment(results, loop.start()));
    const Values start = (*this)[uniform_part(results, loop.start())];
    if (loop.is_counted()) {
      const ForOp counted(loop.inst);
      return b.loop((*this)[counted.first()], (*this)[counted.last()], start,
                    [&](Value counter, const Values& carried) {
                      bind(counted.counter(), counter);
                      return round(carried);
                    });
    }
    return b.repeat(start, [&](const Values& carried) {
      Values next = round(carried);
      next.insert(next.begin(), (*this)[WhileOp(loop.inst).again()]);
      return next;
    });
  }

  void divergent_branch(const IfOp& branch, int mask) {
    const int then_mask = new_mask();
    const int otherwise_mask = new_mask();
    flush(mask, [&] {
      const Value condition = fetch(branch.condition());
      write(then_mask, condition);
      write(otherwise_mask, b.op(Op::Not, condition));
    });
    const auto side = [&](const Block& block, int active) {
      b.when(any(active), [&] { region(block, active, assignment(branch.inst.results, block.yields)); });
    };
    side(branch.then(), then_mask);
    side(branch.otherwise(), otherwise_mask);
  }

  void divergent_loop(const LoopOp& loop, int outer_mask) {
    const ForOp counted(loop.inst);
    const int mask = new_mask();
    const int lasts = loop.is_counted() ? new_array("last", counted.last().type) : none;
    flush(outer_mask, [&] {
      assign(loop.inst.results, loop.start());
      if (!loop.is_counted()) return write(mask, boolean(true));
      const Value first = fetch(counted.first());
      const Value last = fetch(counted.last());
      write(home(counted.counter()), first);
      write(lasts, last);
      write(mask, b.op(Op::Le, first, last));
    });
    const Task end_trip = [&] {
      const Value decider = fetch(loop.is_counted() ? counted.counter() : WhileOp(loop.inst).again());
      assign(loop.inst.results, loop.next());
      if (!loop.is_counted()) return write(mask, decider);
      write(mask, b.op(Op::Lt, decider, read(lasts, decider.type)));
      write(home(counted.counter()), b.add(decider, 1));
    };
    b.when(any(mask), [&] {
      b.repeat({}, [&](const Values&) {
        region(loop.body(), mask, end_trip);
        return Values{any(mask)};
      });
    });
  }

  Lives lives_;
  int lanes_;
  int64_t size_;            // Of the block.
  std::vector<int> order_;  // The block's dimensions, outermost loop first.
  Values block_position_;
  Value slot_;
  std::vector<int> homes_;
  std::vector<int> uses_left_;
  std::vector<const Inst*> pending_;
  std::unordered_set<int> at_hand_;
};

}  // namespace

ir::Kernel split_at_barriers(const ir::Kernel& kernel, int lanes) {
  ir::Interface interface = kernel;
  interface.block.clear();
  Builder builder(interface);
  Splitter(kernel, builder, lanes).split();
  return builder.finish();
}

}  // namespace qc::transform
