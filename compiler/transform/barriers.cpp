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

namespace qc::transform {
namespace {

using namespace ir;
using Span = std::span<const Value>;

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
    if (inst.op == Op::While) return varies(inst.regions[0].yields[0]);
    return varies(inst.operands[0]) || (inst.op == Op::For && varies(inst.operands[1]));
  }

 private:
  bool varies(Value value) const { return (*this)[value] != Life::Uniform; }

  bool is_same_for_all(const Inst& inst) const {
    if (inst.op == Op::Load) {
      const Buffer& buffer = kernel_.buffers[inst.index];
      return buffer.space == Space::Global && !buffer.written;
    }
    if (is_pure(inst.op)) return inst.op != Op::Position && inst.op != Op::BlockPosition;
    const auto differs = [&](const Inst& inner) { return !is_same_for_all(inner); };
    return inst.op >= Op::If && inst.op <= Op::While &&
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
    const Block& first = inst.regions.front();
    const size_t count = inst.results.size();
    if (inst.op == Op::For && diverges(inst)) raise(first.arguments[0], Life::Kept);
    for (size_t i = 0; i < count; ++i) {
      const Value other = Span(inst.op == Op::If ? inst.regions[1].yields : inst.operands).last(count)[i];
      if (!diverges(inst) && !varies(other) && !varies(Span(first.yields).last(count)[i])) continue;
      raise(inst.results[i], Life::Kept);
      if (inst.op != Op::If) raise(Span(first.arguments).last(count)[i], Life::Kept);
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
    if (inst.op == Op::BlockPosition) return {b.convert(block_position_[inst.index], inst.result().type)};
    if (inst.op == Op::Position) {
      const Value start = b.mul(b.leaf(Op::Position, inst.index), source.block[inst.index]);
      return {b.add(start, b.convert(block_position_[inst.index], start.type))};
    }
    if (!is_access(inst.op) || source.buffers[inst.index].space == Space::Global) return copy(inst);
    Values operands = (*this)[inst.operands];
    if (source.buffers[inst.index].space == Space::Private)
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

  // A task that gives the kept ones among `targets` their values, which are the last of `sources`.
  Task assignment(const Values& targets, Span sources) {
    if (std::ranges::none_of(targets, [&](Value target) { return lives_[target] == Life::Kept; })) return {};
    return [this, &targets, sources] { assign(targets, sources); };
  }

  void assign(const Values& targets, Span sources) {
    Values values;
    for (Value source : sources.last(targets.size())) values.push_back(fetch(source));
    for (size_t i = 0; i < targets.size(); ++i)
      if (lives_[targets[i]] == Life::Kept) write(home(targets[i]), values[i]);
  }

  // Those of the last `values` that go with the uniform ones among `results`.
  Values uniform_part(const Values& results, Span values) const {
    Values part;
    for (size_t i = 0; i < results.size(); ++i)
      if (lives_[results[i]] == Life::Uniform) part.push_back(values.last(results.size())[i]);
    return part;
  }

  void control(const Inst& inst, int mask) {
    const Block& body = inst.regions.front();
    for (size_t i = 0; i < inst.results.size() && inst.op != Op::If; ++i)
      if (lives_[inst.results[i]] == Life::Kept)
        homes_[Span(body.arguments).last(inst.results.size())[i].id] = home(inst.results[i]);
    if (!lives_.diverges(inst))
      return bind(uniform_part(inst.results, inst.results), uniform_control(inst, mask));
    if (inst.op == Op::If) return divergent_branch(inst, mask);
    divergent_loop(inst, mask);
  }

  Values uniform_control(const Inst& inst, int mask) {
    const Values& results = inst.results;
    const Block& body = inst.regions.front();
    const auto run = [&](const Block& block, const Values& carried) {
      if (inst.op != Op::If) bind(uniform_part(results, block.arguments), carried);
      region(block, mask, assignment(results, block.yields));
      return (*this)[uniform_part(results, block.yields)];
    };
    flush(mask, inst.op == Op::If ? Task{} : assignment(results, inst.operands));
    if (inst.op == Op::If)
      return b.branch((*this)[inst.operands[0]], [&] { return run(body, {}); },
                      [&] { return run(inst.regions[1], {}); });
    const Values start = (*this)[uniform_part(results, inst.operands)];
    if (inst.op == Op::For) {
      return b.loop((*this)[inst.operands[0]], (*this)[inst.operands[1]], start,
                    [&](Value counter, const Values& carried) {
                      bind(body.arguments[0], counter);
                      return run(body, carried);
                    });
    }
    return b.repeat(start, [&](const Values& carried) {
      Values next = run(body, carried);
      next.insert(next.begin(), (*this)[body.yields[0]]);
      return next;
    });
  }

  void divergent_branch(const Inst& inst, int mask) {
    const std::array masks{new_mask(), new_mask()};
    flush(mask, [&] {
      const Value condition = fetch(inst.operands[0]);
      write(masks[0], condition);
      write(masks[1], b.op(Op::Not, condition));
    });
    for (size_t side = 0; side < masks.size(); ++side) {
      const Block& block = inst.regions[side];
      b.when(any(masks[side]), [&] { region(block, masks[side], assignment(inst.results, block.yields)); });
    }
  }

  void divergent_loop(const Inst& inst, int outer_mask) {
    const Block& body = inst.regions.front();
    const bool is_counted = inst.op == Op::For;
    const int mask = new_mask();
    const int lasts = is_counted ? new_array("last", inst.operands[1].type) : none;
    flush(outer_mask, [&] {
      assign(inst.results, inst.operands);
      if (!is_counted) return write(mask, boolean(true));
      const Value first = fetch(inst.operands[0]);
      const Value last = fetch(inst.operands[1]);
      write(home(body.arguments[0]), first);
      write(lasts, last);
      write(mask, b.op(Op::Le, first, last));
    });
    const Task end_trip = [&] {
      const Value first = fetch(is_counted ? body.arguments[0] : body.yields[0]);  // The counter, or `again`.
      assign(inst.results, body.yields);
      write(mask, is_counted ? b.op(Op::Lt, first, read(lasts, first.type)) : first);
      if (is_counted) write(home(body.arguments[0]), b.add(first, 1));
    };
    b.when(any(mask), [&] {
      b.repeat({}, [&](const Values&) {
        region(body, mask, end_trip);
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
