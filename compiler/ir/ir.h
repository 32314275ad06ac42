// The kernel IR: structured SSA. Kernels, host loops and array expressions all become a Kernel, whose body is
// what one position does until a schedule turns it into what one thread does.
#pragma once

#include <bit>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "compiler/ir/interval.h"
#include "compiler/support/source.h"

namespace qc::ir {

// A constant, or the id of a result or block argument. A constant with several lanes has its value in each.
struct Value {
  static constexpr int none_id = -2;
  static constexpr int constant_id = -1;

  Type type = Type::I32;
  uint8_t lanes = 1;
  int id = none_id;
  int64_t bits = 0;  // Of a constant: as in Number.

  explicit operator bool() const { return id != none_id; }
  bool operator==(const Value&) const = default;
  bool is_constant() const { return id == constant_id; }
  bool is(int64_t value) const { return is_constant() && is_integer(type) && bits == value; }
  Number number() const { return Number::of_integer(bits, type); }
};
using Values = std::vector<Value>;

inline Value constant(const Number& number) { return {number.type, 1, Value::constant_id, number.integer}; }
inline Value integer(int64_t value, Type type = Type::I32) {
  return constant(Number::of_integer(type == Type::U32 ? static_cast<uint32_t>(value) : value, type));
}
inline Value real(double value, Type type) { return constant(Number::of_real(value, type)); }
inline Value boolean(bool value) { return integer(value, Type::Bool); }
inline Value zero(Type type) { return integer(0, type); }

struct Inst;

struct Block {
  Values arguments;
  std::vector<std::unique_ptr<Inst>> insts;
  Values yields;
};

// How a memory operation finds its element.
struct Access {
  // Not flat: one I32 or I64 index for each dimension of the buffer, under `mode`. Flat: one offset in
  // elements, known to be inside, after transform/boundaries.h.
  bool flat = false;
  Boundary mode = Boundary::Unchecked;  // Never Default.
  bool mode_is_stated = true;
  uint8_t inside = 0;  // A bit for each dimension whose index is known to be inside.
  int site = -1;       // What to report if the access fails.
  bool atomic = true;  // Of Update and Modify.

  // Of a vector access with a scalar offset: lane i touches offset + i * stride. A vector offset gathers.
  int stride = 1;
  bool nearby = false;  // Its offsets are likely to lie within a vector of the least or the greatest.

  // The last operand says which lanes take part; of a scalar Load or Store, whether it happens at all.
  bool masked = false;

  bool operator==(const Access&) const = default;
};

// Operands, {regions} and -> results of the operations that are not pure. An access's `index` is its buffer.
//   Load         indices -> element
//   Prefetch     indices                   a hint, which never fails
//   Store        indices, value            the value fits the element type
//   Update       indices, value            element = combine(element, value); 32 or 64 bits
//   Modify       indices {old -> new}      any other update; the region has no effects
//   CompareSwap  offset, expected, desired -> old       compares bit patterns
//   Reduce       value                     into output `index`
//   If           condition {-> values} {-> values} -> values
//   For          first, last, start... {counter, carried... -> next...} -> carried       in steps of 1
//   While        start... {carried... -> again, next...} -> carried       the body runs at least once
//   Lanes        active {lane -> values} -> values       lanes 0..active-1 in any order; `index` is the width
//   Fold         value -> total            by `combine`, over all the lanes of a Lanes, which all must come
//   Scan         value -> before, total    the same; `before` is the total of the earlier lanes
//   Barrier      [members]                 of a block, or of a warp's threads that have a bit in `members`
//   Fault        rank, values...           reports site `index`; the least rank (I64) wins, then the first
//   Print        values...                 site `index`
// What the lanes of a Lanes yield is the same in all of them.
struct Inst {
  Op op;
  Values operands;
  Values results;
  std::vector<Block> regions;
  int index = 0;
  Op combine = Op::Add;
  Access access;
  Location location;

  Value result() const { return results.front(); }

  // What `index` means. views.h names the operands and the regions.
  int buffer() const { return index; }     // Of an access.
  int param() const { return index; }      // Of a Param.
  int dimension() const { return index; }  // Of a position, or of a GPU's groups.
  int output() const { return index; }     // Of a Reduce.
  int site() const { return index; }       // Of a Fault or a Print.
  int width() const { return index; }      // Of Lanes, or how far a Slide reaches.
};

// A value supplied at each launch.
struct Param {
  std::string name;
  Type type = Type::I32;
  Interval range;
};

// `factor`, times a parameter if there is one.
struct Size {
  int64_t factor = 1;
  int param = -1;

  bool is_constant() const { return param < 0; }
  bool operator==(const Size&) const = default;
  int64_t evaluate(std::span<const Number> params) const {
    return factor * (param < 0 ? 1 : params[param].integer);
  }
};

// A last dimension up to this long counts as the channels of a pixel.
constexpr int64_t most_channels = 64;
constexpr int64_t usual_channels = 4;

enum class Space : uint8_t {
  Global,   // An array of the launch. Distinct buffers never overlap.
  Shared,   // One for each block; constant extents.
  Private,  // One for each position, or after scheduling for each thread; constant extents.
};

// Row-major. A complex array has a last dimension of extent 2. An extent that is not constant is at least 1.
struct Buffer {
  std::string name;
  Type type = Type::F32;
  std::vector<Size> extents;
  Space space = Space::Global;
  bool read = true;
  bool written = true;
  bool starts_zeroed = false;  // Shared only; others that are not Global start unwritten.

  std::optional<int64_t> constant_count() const;
  // Access::inside when every index of an access is.
  uint8_t every_dimension() const { return (1U << extents.size()) - 1; }
};

// A reduction over all positions. A float sum is accumulated more precisely than its type.
struct Output {
  std::string name;
  Type type = Type::F32;
  Op combine = Op::Add;
};

// The text behind a Fault or Print, which never enters generated code.
struct Site {
  enum class Kind : uint8_t {
    Bounds,   // The values are an index into `buffer`, known to the user as pieces[0] with `rank` dimensions.
    Message,  // pieces[0] values[0] pieces[1] values[1] ... pieces[n]
    Warning,  // A Message that a Print gives once, under --check.
    Doubt,    // A Message whose Fault says that only the interpreter can go on from here.
  };
  Kind kind = Kind::Message;
  Location location;
  std::vector<std::string> pieces;
  std::vector<Type> types;  // Of a message's values.
  int buffer = -1;
  int rank = 0;
  std::vector<Size> extents;
};

// Which sums of floats a position may take in another order than its loops give.
enum class Reordering : uint8_t {
  None,     // It has a {!serial for}.
  Totals,   // Those that nothing reads before the loop ends.
  Running,  // All. The library asks for this with {!parallel for}.
};

// All that a launch needs to know of a kernel. Passes only append to the lists, so indices stay valid.
struct Interface {
  std::string name;
  Location location;
  std::vector<Param> params;
  std::vector<Buffer> buffers;
  std::vector<Output> outputs;
  std::vector<Site> sites;
  std::vector<Size> grid;      // Empty for code that runs once. No extent is 0.
  std::vector<int64_t> block;  // Empty unless the kernel uses blocks; else one extent for each of the grid's.
  bool ordered = false;        // Positions run one by one in row-major order, and a Fault stops them.
  bool wide = false;           // Some array or the grid has 2^30 elements or more.
  Reordering reordering = Reordering::Totals;

  Type offset_type() const { return wide ? Type::I64 : Type::I32; }
  // Whether the parameter gives an extent of the grid or of a buffer.
  bool is_extent(int param) const;
};

struct ValueInfo {
  const Inst* definition = nullptr;  // For a block argument, the instruction that owns the block.
  bool is_argument = false;
  Interval range;
  std::string name;  // The user's variable, if any. A part of one is named as "v[2]" or "z[real]".

  std::string variable() const { return name.substr(0, name.find('[')); }
};

struct Kernel : Interface {
  Block body;
  std::vector<ValueInfo> values;

  // The instruction that has `value` as a result; null for constants and block arguments.
  const Inst* definition(Value value) const {
    return value.id < 0 || values[value.id].is_argument ? nullptr : values[value.id].definition;
  }
  const Inst* definition(Value value, Op op) const {
    const Inst* inst = definition(value);
    return inst && inst->op == op ? inst : nullptr;
  }
  // What holds at every launch. Of a uint64 it says nothing.
  Interval range(Value value) const;
  // The operands of an access that find its element.
  std::span<const Value> indices(const Inst& inst) const {
    return std::span(inst.operands).first(inst.access.flat ? 1 : buffers[inst.index].extents.size());
  }
};

// Visits every instruction, parents before their regions.
template <class Visit>
void walk(const Block& block, const Visit& visit) {
  for (const auto& inst : block.insts) {
    visit(*inst);
    for (const Block& region : inst->regions) walk(region, visit);
  }
}

template <class Predicate>
bool contains(const Block& block, const Predicate& predicate) {
  for (const auto& inst : block.insts) {
    if (predicate(*inst)) return true;
    for (const Block& region : inst->regions) {
      if (contains(region, predicate)) return true;
    }
  }
  return false;
}

inline bool contains(const Block& block, Op op) {
  return contains(block, [op](const Inst& inst) { return inst.op == op; });
}

std::string print(const Kernel& kernel);

// Throws std::logic_error if a value is used out of scope or types disagree.
void verify(const Kernel& kernel);

}  // namespace qc::ir
