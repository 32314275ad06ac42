// By the time of this pass, a loop or a vector over the channels has been unrolled, and the kernel stores to
// each channel by a constant. It is sliced into one kernel for each channel, which keeps only what that
// channel's stores need. If the slices differ only in constants, the first stands for all, with the channel
// as one more coordinate. That coordinate is then joined to the column: pixel = position / C, channel =
// position % C. The builder puts the two together again wherever they meet in an offset.
#include "compiler/transform/channels.h"

#include <algorithm>
#include <map>

#include "compiler/ir/dead_code.h"
#include "compiler/ir/dependence.h"
#include "compiler/ir/rewriter.h"
#include "compiler/transform/unroll.h"

namespace qc::transform {
namespace {

using namespace ir;

bool has_channels(const Buffer& buffer, int64_t channels) {
  return buffer.extents.size() > 1 && buffer.extents.back() == Size{channels};
}
size_t channel_operand(const Kernel& kernel, const Inst& access) { return kernel.indices(access).size() - 1; }
Value channel_of(const Kernel& kernel, const Inst& access) { return kernel.indices(access).back(); }

// The kernel with only the stores and reductions that `keeps`, and what those need.
Kernel slice(const Kernel& kernel, const std::function<bool(const Inst&)>& keeps) {
  return rewrite(kernel, [&](Rewriter& r, const Inst& inst) {
    return (inst.op == Op::Store || inst.op == Op::Reduce) && !keeps(inst) ? Values{} : r.copy(inst);
  });
}

// The channel count, if the kernel's only effects are reductions and stores to constant channels.
std::optional<int64_t> stored_channels(const Kernel& kernel) {
  std::optional<int64_t> channels;
  const bool has_other_effect = contains(kernel.body, [&](const Inst& inst) {
    if (inst.op != Op::Store) return inst.op != Op::Reduce && has_effect(kernel, inst);
    const Buffer& buffer = kernel.buffers[inst.buffer()];
    channels = channels.value_or(buffer.extents.back().factor);
    return AccessOp{kernel, inst}.may_fail_check() || buffer.space != Space::Global ||
           !has_channels(buffer, *channels) || !channel_of(kernel, inst).is_constant() ||
           !kernel.range(channel_of(kernel, inst)).within(0, *channels - 1);
  });
  return has_other_effect || channels < 2 || channels > most_channels ? std::nullopt : channels;
}

using Place = std::pair<const Inst*, size_t>;  // An operand.

// Compares the slices of two channels. They match if they differ only in constant operands, which are
// recorded.
class Matcher {
 public:
  Matcher(const Kernel& first, const Kernel& other)
      : first_(first), other_(other), twins_(first.values.size()) {}

  bool match(const Block& a, const Block& b) {
    const std::vector<const Inst*> left = skeleton(first_, a);
    const std::vector<const Inst*> right = skeleton(other_, b);
    if (left.size() != right.size() || a.arguments.size() != b.arguments.size() ||
        a.yields.size() != b.yields.size())
      return false;
    for (size_t i = 0; i < a.arguments.size(); ++i) twins_[a.arguments[i].id] = b.arguments[i];
    for (size_t i = 0; i < left.size(); ++i) {
      if (!match(*left[i], *right[i])) return false;
    }
    return std::ranges::equal(a.yields, b.yields, [&](Value x, Value y) { return match(x, y); });
  }

  std::map<Place, Value> differences;

 private:
  // The instructions whose order matters. The rest are compared when these use them.
  static std::vector<const Inst*> skeleton(const Kernel& kernel, const Block& block) {
    std::vector<const Inst*> insts;
    for (const auto& inst : block.insts) {
      if (!is_pure(inst->op) && (inst->op != Op::Load || kernel.buffers[inst->index].written))
        insts.push_back(inst.get());
    }
    return insts;
  }

  bool match(Value a, Value b) {
    if (a.is_constant() || b.is_constant() || a.type != b.type) return a == b;
    if (twins_[a.id]) return twins_[a.id] == b;
    return first_.definition(a) && other_.definition(b) &&
           match(*first_.definition(a), *other_.definition(b));
  }

  bool match(const Inst& a, const Inst& b) {
    if (a.op != b.op || a.index != b.index || a.access.mode != b.access.mode ||
        a.access.inside != b.access.inside || a.operands.size() != b.operands.size() ||
        a.results.size() != b.results.size()) {
      return false;
    }
    for (size_t i = 0; i < a.operands.size(); ++i) {
      const Value x = a.operands[i];
      const Value y = b.operands[i];
      if (x.is_constant() && y.is_constant() && x.type == y.type && x != y) {
        differences[{&a, i}] = y;
      } else if (!match(x, y)) {
        return false;
      }
    }
    for (size_t i = 0; i < a.results.size(); ++i) twins_[a.results[i].id] = b.results[i];
    return std::ranges::equal(a.regions, b.regions,
                              [&](const Block& x, const Block& y) { return match(x, y); });
  }

  const Kernel& first_;
  const Kernel& other_;
  Values twins_;
};

// Gives the channel a dimension of the grid, where the code for each channel is the same.
class Reroller {
 public:
  Reroller(const Kernel& kernel, int64_t channels) : kernel_(kernel), channels_(channels) {}

  std::optional<Kernel> run() {
    if (!match_channels() || !walks_along_rows()) return std::nullopt;
    Interface interface = kernel_;
    interface.grid.push_back({channels_});
    Builder b(interface);
    const Value channel = b.name(b.leaf(Op::Position, static_cast<int>(kernel_.grid.size())), "channel");
    for (int output = 0; output < std::ssize(kernel_.outputs); ++output) {
      if (!emit_reduction(b, channel, output)) return std::nullopt;
    }
    rewrite_into(b, first_, [&](Rewriter& r, const Inst& inst) {
      Values operands = r[inst.operands];
      for (size_t i = 0; i < operands.size(); ++i) {
        const Values choices = constants({&inst, i});
        if (is_channel(choices)) {
          operands[i] = channel;
          continue;
        }
        for (int64_t c = 1; c < std::ssize(choices); ++c)
          operands[i] = b.select(b.op(Op::Eq, channel, integer(c)), choices[c], operands[i]);
      }
      return r.copy(inst, operands);
    });
    return b.finish();
  }

 private:
  bool reads_other_channel(const Kernel& part, int64_t channel) const {
    return contains(part.body, [&](const Inst& inst) {
      return inst.op == Op::Load && kernel_.buffers[inst.buffer()].written &&
             !channel_of(part, inst).is(channel);
    });
  }

  bool match_channels() {
    for (int64_t c = 0; c < channels_; ++c) {
      Kernel part = slice(
          kernel_, [&](const Inst& inst) { return inst.op == Op::Store && channel_of(kernel_, inst).is(c); });
      if (reads_other_channel(part, c)) return false;
      if (c == 0) {
        first_ = std::move(part);
        continue;
      }
      Matcher matcher(first_, part);
      if (!matcher.match(first_.body, part.body)) return false;
      differences_.push_back(std::move(matcher.differences));
    }
    return true;
  }

  // The operand's value in each channel, or nothing if it is not a constant.
  Values constants(Place place) const {
    Values values{place.first->operands[place.second]};
    for (const auto& channel : differences_)
      values.push_back(channel.contains(place) ? channel.at(place) : values[0]);
    return values[0].is_constant() ? values : Values{};
  }

  static bool is_channel(const Values& choices) {
    int64_t next = 0;
    return !choices.empty() &&
           std::ranges::all_of(choices, [&](Value choice) { return choice == integer(next++); });
  }

  // Folding pays only if every access that moves with the column becomes consecutive.
  bool walks_along_rows() const {
    const Dependence moves = Dependence::along_row(first_);
    return !contains(first_.body, [&](const Inst& inst) {
      if (!is_access(inst.op) || !moves.any(first_.indices(inst))) return false;
      const size_t last = channel_operand(first_, inst);
      if (!has_channels(first_.buffers[inst.buffer()], channels_) || !is_channel(constants({&inst, last})))
        return true;
      return moves.any(std::span(inst.operands).first(last - 1)) ||
             std::ranges::any_of(
                 Affine::of(first_, inst.operands[last - 1]).terms, [&](const Affine::Term& term) {
                   return moves(term.value) &&
                          (term.coefficient != 1 || !first_.definition(term.value, Op::Position));
                 });
    });
  }

  // One channel of each pixel does the reduction: the one that it reads, so that its loads stay consecutive.
  bool emit_reduction(Builder& b, Value channel, int output) const {
    const Kernel part =
        slice(kernel_, [&](const Inst& inst) { return inst.op == Op::Reduce && inst.output() == output; });
    if (reads_other_channel(part, -1) || work(part.body) > std::max<int64_t>(work(first_.body) / 4, 12))
      return false;
    const auto reads_a_channel = [&](const Inst& inst) {
      return inst.op == Op::Load && has_channels(part.buffers[inst.buffer()], channels_) &&
             channel_of(part, inst).is_constant() && channel_of(part, inst).type == Type::I32 &&
             part.range(channel_of(part, inst)).within(0, channels_ - 1);
    };
    Value chosen = integer(0);
    walk(part.body,
         [&](const Inst& inst) { chosen = reads_a_channel(inst) ? channel_of(part, inst) : chosen; });
    const Value is_chosen = b.op(Op::Eq, channel, chosen);
    rewrite_into(b, part, [&](Rewriter& r, const Inst& inst) {
      Values operands = r[inst.operands];
      if (reads_a_channel(inst) && channel_of(part, inst) == chosen) operands.back() = channel;
      if (inst.op != Op::Reduce) return r.copy(inst, operands);
      const Output& into = part.outputs[output];
      return r.copy(inst, {b.select(is_chosen, operands[0], constant(identity(into.combine, into.type)))});
    });
    return true;
  }

  const Kernel& kernel_;
  int64_t channels_;
  Kernel first_;
  std::vector<std::map<Place, Value>> differences_;  // For each later channel.
};

// Whether each access that moves with the last coordinate takes it as the channel of an image.
bool ends_in_channels(const Kernel& kernel) {
  const Dependence moves = Dependence::along_row(kernel);
  return !contains(kernel.body, [&](const Inst& inst) {
    if (!is_access(inst.op) || kernel.indices(inst).size() < 2 || !moves(channel_of(kernel, inst)))
      return false;
    return !kernel.definition(channel_of(kernel, inst), Op::Position) ||
           !has_channels(kernel.buffers[inst.buffer()], kernel.grid.back().factor);
  });
}

Kernel join_last_dimensions(const Kernel& kernel) {
  Interface interface = kernel;
  const Value channels = integer(interface.grid.back().factor);
  interface.grid.pop_back();
  interface.grid.back().factor *= channels.bits;
  const int last = static_cast<int>(interface.grid.size()) - 1;
  return rewrite(kernel, interface, [&](Rewriter& r, const Inst& inst) {
    if (inst.op != Op::Position || inst.dimension() < last) return r.copy(inst);
    return Values{
        r.b.op(inst.dimension() == last ? Op::Div : Op::Rem, r.b.leaf(Op::Position, last), channels)};
  });
}

}  // namespace

std::optional<Kernel> fold_channels(const Kernel& kernel) {
  if (kernel.grid.empty() || !kernel.block.empty() || kernel.ordered) return std::nullopt;
  // Arrays that are not wide are too small for a longer row to overflow, and so is a grid over them.
  const auto stays_an_int = [&](const Size& extent, int64_t channels, bool fits_an_array) {
    const int64_t most = extent.factor * (extent.is_constant() ? 1 : kernel.params[extent.param].range.high);
    return (fits_an_array && !kernel.wide) || most * channels <= Interval::of(Type::I32).high;
  };
  const size_t rank = kernel.grid.size();
  if (rank > 1 && kernel.grid.back().is_constant() && kernel.grid.back().factor <= most_channels &&
      (kernel.grid.back().factor <= 4 || ends_in_channels(kernel))) {
    return stays_an_int(kernel.grid[rank - 2], kernel.grid.back().factor, true)
               ? std::optional(join_last_dimensions(kernel))
               : std::nullopt;
  }
  const std::optional<int64_t> channels = stored_channels(kernel);
  const std::optional<Kernel> rerolled =
      channels && stays_an_int(kernel.grid.back(), *channels, *channels <= 4)
          ? Reroller(kernel, *channels).run()
          : std::nullopt;
  return rerolled ? std::optional(join_last_dimensions(*rerolled)) : std::nullopt;
}

}  // namespace qc::transform
