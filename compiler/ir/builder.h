// Builds IR in canonical form. Each pure operation is folded, integer sums are ordered, equal values are
// shared and loop invariants are placed outside their loops, so every pass that rebuilds a kernel also
// simplifies it.
#pragma once

#include <functional>
#include <unordered_map>

#include "compiler/ir/affine.h"
#include "compiler/ir/ir.h"
#include "compiler/ir/value_table.h"

namespace qc::ir {

class Builder {
 public:
  explicit Builder(const Interface& interface = {});
  Builder(const Builder&) = delete;
  Builder& operator=(const Builder&) = delete;

  // The kernel so far. Callers may append to its interface.
  Kernel& kernel() { return kernel_; }
  const Kernel& kernel() const { return kernel_; }
  // Removes what has no effect, and works out which buffers are read and written.
  Kernel finish();

  Location location;  // Given to new instructions.
  // Off until a device has the kernel, so that --check and the warnings see only loads that the program
  // makes.
  bool hoists_loads = true;
  // Writes `n - i` and `3 - i` for `-i + n` and `-i + 3`, though less of such a sum may leave a loop.
  bool adds_before_subtracting = false;

  // Operands have one type, but for Select's condition. A scalar beside a vector is broadcast.
  Value op(Op op, Value a, Value b = {}, Value c = {});
  Value add(Value a, Value b) { return op(Op::Add, a, b); }
  Value sub(Value a, Value b) { return op(Op::Sub, a, b); }
  Value mul(Value a, Value b) { return op(Op::Mul, a, b); }
  Value add(Value a, int64_t b) { return add(a, integer(b, a.type)); }
  Value mul(Value a, int64_t b) { return mul(a, integer(b, a.type)); }
  Value both(Value a, Value b) { return op(Op::And, a, b); }
  Value select(Value condition, Value a, Value b) { return op(Op::Select, condition, a, b); }
  Value convert(Value value, Type type);
  Value bitcast(Value value, Type type);
  Value broadcast(Value value, int lanes);
  Value iota(int lanes);
  Value leaf(Op op, int index);  // Param, Position, BlockPosition, GroupId, GroupCount or LocalId.
  Value size(Size size, Type type = Type::I32);
  Value sum(const Affine& linear);
  Value name(Value value, const std::string& name);

  int add_param(Param param);
  int add_buffer(Buffer buffer);

  static constexpr Access flat{.flat = true};
  Value load(int buffer, Values indices, Access access = flat, int lanes = 1);
  void store(int buffer, Values indices, Value value, Access access = flat);
  void update(int buffer, Values indices, Op combine, Value value, Access access = flat);
  void effect(Op op, int index = 0, Values operands = {});  // Reduce, Barrier, Fault or Print.

  // The callbacks emit a region and return its yields.
  using Region = std::function<Values()>;
  Values branch(Value condition, const Region& then, const Region& otherwise);
  void when(Value condition, const std::function<void()>& then);
  Values loop(Value first, Value last, const Values& start,
              const std::function<Values(Value counter, const Values& carried)>& body);
  void loop(Value first, Value last, const std::function<void(Value counter)>& body);
  // The body yields whether to go again, then the next values.
  Values repeat(const Values& start, const std::function<Values(const Values& carried)>& body);
  void lanes(int width, Value active, const std::function<void(Value lane)>& body);
  // Lanes that are all active, and work out some values together.
  Values team(int width, const std::function<Values(Value lane)>& body);

  // Whether what depends only on these would be placed outside the innermost open loop.
  bool is_invariant(std::span<const Value> values) const;

  // For what the calls above cannot express: fill a block between enter() and leave(), then append its owner.
  // A block may be entered again, or dropped.
  void enter(Block& block, bool repeats);
  Value argument(Type type, Interval range = {}, int lanes = 1);
  void leave();
  // Appends an instruction that is not pure, with new results typed like `results`.
  Values append(Inst inst, const Values& results = {});

 private:
  struct Key {
    Op op;
    Type type;
    int lanes;
    int index;
    Access access;
    Values operands;

    uint32_t hash() const;
    bool describes(const Inst& inst) const;
  };
  struct Scope {
    Block* block;
    int loop;  // The innermost scope that repeats, this one included; 0 if none does.
    std::vector<int> known;
  };

  Value pure(Op op, Type type, int lanes, Values operands, int index = 0);
  Value intern(Key key, bool may_hoist);
  Value new_value(Type type, int lanes, int depth, ValueInfo info);
  int depth(Value value) const { return value.id < 0 ? 0 : depths_[value.id]; }
  Value simplify(Op op, Value a, Value b, Value c);
  Value simplify_comparison(Op op, Value a, Value b);
  Value simplify_float(Op op, Value a, Value b);

  Kernel kernel_;
  std::vector<Scope> scopes_;
  ValueTable known_;  // The values of all open scopes.
  std::vector<int> depths_;
};

}  // namespace qc::ir
