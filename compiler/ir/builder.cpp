#include "compiler/ir/builder.h"

#include <algorithm>

#include "compiler/ir/dead_code.h"
#include "compiler/ir/derived_ranges.h"
#include "compiler/ir/too_large.h"

namespace qc::ir {
namespace {

constexpr size_t max_values = 1'000'000;

// Whether a load may run where the program would not have run it.
bool cannot_fail(const Buffer& buffer, const Values& indices, const Access& access) {
  if (!access.flat) return access.inside == 0 && (access.mode == Boundary::Safe || wraps(access.mode));
  const Value offset = indices.front();
  return offset.is_constant() && offset.bits >= 0 && offset.bits < buffer.constant_count().value_or(0);
}

}  // namespace

uint32_t Builder::Key::hash() const {
  uint64_t mixed = static_cast<uint64_t>(op);
  const auto mix = [&](uint64_t word) { mixed = std::rotl((mixed ^ word) * 0x9E3779B97F4A7C15, 32); };
  mix(static_cast<uint64_t>(index) << 8);
  for (const Value& operand : operands) mix(operand.is_constant() ? ~operand.bits : operand.id);
  mix(0);
  return mixed;
}

bool Builder::Key::describes(const Inst& inst) const {
  // Of two equal loads the first would fail first, so the second needs no site of its own.
  Access at_same_site = access;
  at_same_site.site = inst.access.site;
  return inst.op == op && inst.result().type == type && inst.result().lanes == lanes && inst.index == index &&
         inst.access == at_same_site && inst.operands == operands;
}

Builder::Builder(const Interface& interface) {
  static_cast<Interface&>(kernel_) = interface;
  enter(kernel_.body, false);
}

Kernel Builder::finish() {
  remove_dead_code(kernel_);
  for (Buffer& buffer : kernel_.buffers) buffer.read = buffer.written = false;
  walk(kernel_.body, [&](const Inst& inst) {
    if (!is_access(inst.op)) return;
    kernel_.buffers[inst.index].read |= inst.op != Op::Store;
    kernel_.buffers[inst.index].written |= inst.op != Op::Load && inst.op != Op::Prefetch;
  });
  return std::move(kernel_);
}

Value Builder::new_value(Type type, int lanes, int depth, ValueInfo info) {
  if (depths_.size() == max_values) throw TooLarge(location, max_values, "operations");
  if (!info.range.within(Interval::of(type))) info.range = Interval::of(type);
  kernel_.values.push_back(std::move(info));
  depths_.push_back(depth);
  return {type, static_cast<uint8_t>(lanes), static_cast<int>(depths_.size()) - 1};
}

Value Builder::intern(Key key, bool may_hoist) {
  const int top = static_cast<int>(scopes_.size()) - 1;
  int deepest = 0;
  for (const Value& operand : key.operands) deepest = std::max(deepest, depth(operand));
  const uint32_t hash = key.hash();
  const int found = known_.find(hash, [&](int id) { return key.describes(*kernel_.values[id].definition); });
  if (found >= 0) return kernel_.values[found].definition->result();
  int target = may_hoist && key.operands.empty() ? 0 : top;
  while (may_hoist && scopes_[target].loop > deepest) target = scopes_[target].loop - 1;

  auto inst = std::make_unique<Inst>(
      Inst{key.op, std::move(key.operands), {}, {}, key.index, Op::Add, key.access, location});
  const Value result = new_value(key.type, key.lanes, target, {inst.get()});
  inst->results = {result};
  derive_result_ranges(kernel_, *inst);
  scopes_[target].block->insts.push_back(std::move(inst));
  scopes_[target].known.push_back(result.id);
  known_.add(hash, result.id);
  return result;
}

Value Builder::pure(Op op, Type type, int lanes, Values operands, int index) {
  return intern({op, type, lanes, index, {}, std::move(operands)}, true);
}

Value Builder::broadcast(Value value, int lanes) {
  if (value.lanes == lanes) return value;
  if (!value.is_constant()) return pure(Op::Broadcast, value.type, lanes, {value});
  value.lanes = lanes;
  return value;
}

Value Builder::iota(int lanes) { return pure(Op::Iota, Type::I32, lanes, {}); }

Value Builder::leaf(Op op, int index) {
  const Type type = op == Op::Param ? kernel_.params[index].type : Type::I32;
  const Interval range = leaf_range(kernel_, op, index);
  if (is_integer(type) && range.low == range.high) return integer(range.low, type);
  const Value value = pure(op, type, 1, {}, index);
  if (range.within(Interval::of(type))) kernel_.values[value.id].range = range;
  return op == Op::Param ? name(value, kernel_.params[index].name) : value;
}

Value Builder::size(Size size, Type type) {
  if (size.is_constant()) return integer(size.factor, type);
  return mul(convert(leaf(Op::Param, size.param), type), size.factor);
}

Value Builder::name(Value value, const std::string& name) {
  if (value.id >= 0 && kernel_.values[value.id].name.empty()) kernel_.values[value.id].name = name;
  return value;
}

int Builder::add_param(Param param) {
  kernel_.params.push_back(std::move(param));
  return static_cast<int>(kernel_.params.size()) - 1;
}

int Builder::add_buffer(Buffer buffer) {
  kernel_.buffers.push_back(std::move(buffer));
  return static_cast<int>(kernel_.buffers.size()) - 1;
}

Value Builder::load(int buffer, Values indices, Access access, int lanes) {
  const Buffer& array = kernel_.buffers[buffer];
  const Type type = register_type(array.type);
  if (array.space == Space::Global && !array.written) {
    const bool may_hoist = hoists_loads && lanes == 1 && cannot_fail(array, indices, access);
    return intern({Op::Load, type, lanes, buffer, access, std::move(indices)}, may_hoist);
  }
  return append({.op = Op::Load, .operands = std::move(indices), .index = buffer, .access = access},
                {Value{type, static_cast<uint8_t>(lanes)}})[0];
}

void Builder::store(int buffer, Values indices, Value value, Access access) {
  indices.push_back(value);
  append({.op = Op::Store, .operands = std::move(indices), .index = buffer, .access = access});
}

void Builder::update(int buffer, Values indices, Op combine, Value value, Access access) {
  indices.push_back(value);
  append({.op = Op::Update,
          .operands = std::move(indices),
          .index = buffer,
          .combine = combine,
          .access = access});
}

void Builder::effect(Op op, int index, Values operands) {
  append({.op = op, .operands = std::move(operands), .index = index});
}

bool Builder::is_invariant(std::span<const Value> values) const {
  const int loop = scopes_.back().loop;
  return loop > 0 && std::ranges::all_of(values, [&](Value value) { return depth(value) < loop; });
}

void Builder::enter(Block& block, bool repeats) {
  scopes_.push_back(
      {&block, repeats || scopes_.empty() ? static_cast<int>(scopes_.size()) : scopes_.back().loop});
}

void Builder::leave() {
  for (const int id : scopes_.back().known) known_.remove(id);
  scopes_.pop_back();
}

Value Builder::argument(Type type, Interval range, int lanes) {
  const Value value = new_value(type, lanes, static_cast<int>(scopes_.size()) - 1, {nullptr, true, range});
  scopes_.back().block->arguments.push_back(value);
  return value;
}

Values Builder::append(Inst inst, const Values& results) {
  auto owned = std::make_unique<Inst>(std::move(inst));
  // After a region, `location` is that of its last instruction.
  if (!owned->location && owned->regions.empty()) owned->location = location;
  for (const Block& region : owned->regions) {
    for (const Value& argument : region.arguments) kernel_.values[argument.id].definition = owned.get();
  }
  for (const Value& like : results)
    owned->results.push_back(
        new_value(like.type, like.lanes, static_cast<int>(scopes_.size()) - 1, {owned.get()}));
  derive_result_ranges(kernel_, *owned);
  scopes_.back().block->insts.push_back(std::move(owned));
  return scopes_.back().block->insts.back()->results;
}

Values Builder::branch(Value condition, const Region& then, const Region& otherwise) {
  if (condition.is_constant()) return condition.bits ? then() : otherwise();
  Inst inst{.op = Op::If, .operands = {condition}, .location = location};
  inst.regions.resize(2);
  for (int side = 0; side < 2; ++side) {
    enter(inst.regions[side], false);
    inst.regions[side].yields = side == 0 ? then() : otherwise();
    leave();
  }
  const std::array yields{inst.regions[0].yields, inst.regions[1].yields};
  Values results = append(std::move(inst), yields[0]);
  for (size_t i = 0; i < results.size(); ++i) {
    if (yields[0][i] == yields[1][i]) results[i] = yields[0][i];
  }
  return results;
}

void Builder::when(Value condition, const std::function<void()>& then) {
  const auto nothing = [] { return Values{}; };
  branch(
      condition, [&] { return then(), nothing(); }, nothing);
}

Values Builder::loop(Value first, Value last, const Values& start,
                     const std::function<Values(Value, const Values&)>& body) {
  if (first == last) return body(first, start);
  const Interval counter_range{kernel_.range(first).low, kernel_.range(last).high};
  if (counter_range.low > counter_range.high) return start;
  Inst inst{.op = Op::For, .operands = {first, last}, .location = location};
  inst.operands.insert(inst.operands.end(), start.begin(), start.end());
  enter(inst.regions.emplace_back(), true);
  const Value counter = argument(first.type, counter_range);
  kernel_.values[counter.id].definition = &inst;  // Until append() gives it its place.
  Values carried;
  for (const Value& value : start) carried.push_back(argument(value.type, {}, value.lanes));
  inst.regions[0].yields = body(counter, carried);
  leave();
  return append(std::move(inst), start);
}

void Builder::loop(Value first, Value last, const std::function<void(Value)>& body) {
  loop(first, last, {}, [&](Value counter, const Values&) { return body(counter), Values{}; });
}

Values Builder::repeat(const Values& start, const std::function<Values(const Values&)>& body) {
  Inst inst{.op = Op::While, .operands = start, .location = location};
  enter(inst.regions.emplace_back(), true);
  Values carried;
  for (const Value& value : start) carried.push_back(argument(value.type, {}, value.lanes));
  inst.regions[0].yields = body(carried);
  leave();
  return append(std::move(inst), start);
}

void Builder::lanes(int width, Value active, const std::function<void(Value)>& body) {
  if (width == 1) return when(op(Op::Lt, integer(0), active), [&] { body(integer(0)); });
  Inst inst{.op = Op::Lanes, .operands = {active}, .index = width, .location = location};
  enter(inst.regions.emplace_back(), true);
  body(argument(Type::I32, {0, width - 1}));
  leave();
  append(std::move(inst));
}

Values Builder::team(int width, const std::function<Values(Value)>& body) {
  Inst inst{.op = Op::Lanes, .operands = {integer(width)}, .index = width, .location = location};
  enter(inst.regions.emplace_back(), true);
  const Values yields = inst.regions[0].yields = body(argument(Type::I32, {0, width - 1}));
  leave();
  return append(std::move(inst), yields);
}

}  // namespace qc::ir
