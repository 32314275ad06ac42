// How the compiler learns about the host's values. Lowering asks for a value when the code first needs it,
// and records what it relied on; the result is good for every later launch that gives the same answers.
#pragma once

#include <optional>
#include <set>

#include "compiler/ir/ir.h"
#include "compiler/support/error.h"
#include "compiler/syntax/ast.h"

namespace qc::lower {

// The way to a host value. `parent` is an earlier input.
struct Path {
  enum class Kind : uint8_t {
    Root,     // Value `index` of the launch: the kernel (0) and its arguments, or a slot of a loop's frame.
    Capture,  // Capture `index` of `function`, a nested overload of the parent.
    Global,   // Slot `index` of the module of `function`.
    Field,    // The parent's field `name`.
    Item,     // Item `index` of the parent, a cell.
    Column,   // Column `index` of the parent, an array of instances.
  };
  Kind kind = Kind::Root;
  int parent = -1;
  int index = 0;
  const ast::Function* function = nullptr;
  std::string name;  // For the other kinds, the variable's name.

  bool operator==(const Path&) const = default;
};

struct Facts {
  enum class Kind : uint8_t { Undefined, Number, Array, Function, String, Object, Cell, Instances };
  Kind kind = Kind::Undefined;
  Type type = Type::F32;
  int rank = 0;

  // Unknown only to `qc compile`, which runs nothing. There an extent of -1 is unknown, too.
  std::optional<Number> number;
  std::optional<Shape> shape;  // A cell has its Cell::extents.

  int same_as = -1;     // An earlier input that is this very array or object, or has this text.
  bool widens = false;  // See Host::widen.
  std::vector<const ast::Function*> overloads;  // Empty for a built-in function.
  std::string text;                             // A string, or a function's name.
  int64_t step = 0;  // Between the items of a vector of ints that is known to be a range; else 0.
  const ast::Class* of_class = nullptr;  // Of Instances, and of an Object that is an instance.

  // What lowering relied on, of the facts that it seldom needs. Of a string it may know only what it is not.
  bool needs_step = false;
  bool needs_text = false;
  std::set<std::string> other_texts;
};

class Host {
 public:
  virtual ~Host() = default;
  // Describes the next input; inputs are numbered in the order of these calls.
  virtual Facts inspect(const Path& path) = 0;
  // Lowering starts again, and numbers the inputs anew.
  virtual void restart() = 0;
  // An element of an array, by its row-major offset, if it is known.
  virtual std::optional<Number> item(int /*input*/, int64_t /*offset*/) { return std::nullopt; }
  // Lowering wanted a number or an extent that is not known.
  virtual void note_guess() {}
  // An array made by a literal or a comparison takes any value without loss. Before a kernel stores a wider
  // type in one, lowering calls this and then throws Widened, and the caller starts again.
  virtual void widen(int input, Type type) = 0;
};
struct Widened {};

struct Input {
  Path path;
  Facts facts;
};

// As a program would write it: "gain", "look.gain" or "p.v[0]".
std::string input_name(std::span<const Input> inputs, int input);

// Where a kernel's parameter comes from. The code holds only for values within the parameter's range.
struct ParamSource {
  enum class Kind : uint8_t { Real, Imag, Extent, Item, GridExtent, Seed };
  Kind kind = Kind::Real;
  int input = -1;
  int dimension = 0;              // For an Item, its offset.
  std::optional<Number> value;    // At the launch that was lowered.
  std::optional<int64_t> pinned;  // The code holds only for this value (as Number::integer).
};

// A kernel, and how to launch it.
struct Lowered {
  ir::Kernel kernel;
  std::vector<Input> inputs;
  std::vector<ParamSource> params;  // One for each of the kernel's.
  std::vector<int> buffer_inputs;   // One for each of the kernel's buffers; -1 unless it is Global.

  // A result of the launch, made of `length` consecutive outputs (twice as many if complex).
  struct Result {
    Type type = Type::F32;
    int first_output = 0;
    int length = 0;  // 0 for a number, which takes one.
    // Only assigned: each 32 bits of the value are the low half of an I64 Max output, whose high half is the
    // rank of the position. An output still at its identity means that no position assigned it.
    bool assigned = false;
  };
  std::vector<Result> results;

  std::vector<Diagnostic> warnings;
};

}  // namespace qc::lower
