// Runs a syntax tree on symbols instead of values, leaving IR behind. Its parts are expressions.cpp,
// indexing.cpp, calls.cpp, intrinsics.cpp, statements.cpp and control.cpp.
#pragma once

#include <map>

#include "compiler/lower/merge.h"
#include "compiler/sema/program.h"
#include "compiler/support/error.h"

namespace qc::lower {

// The variables of one inlined call.
struct Frame {
  // Flags after the function's own slots: `break`, `continue` and `return` are written as values. In host
  // code, SeedsTaken counts the calls of `rand` and `randn`.
  enum Flag { Skipping, Breaking, Returning, SeedsTaken, flag_count };

  explicit Frame(const ast::Function& function);
  Symbol& flag(Flag which) { return slots[function.slot_names.size() + which]; }

  const ast::Function& function;
  std::vector<Symbol> slots;
  int open_loops = 0;
  // What each loop carried when it was last lowered; starting from that keeps a nest from taking exponential
  // time.
  std::map<const ast::Stmt*, std::map<int, Symbol>> loop_forms;
};

class Lowering {
 public:
  // Host code is 'checked by default and keeps the host's meaning; what cannot is refused with an Error.
  Lowering(Program& program, Host& host, const ir::Interface& interface, Type scalar, bool is_host);
  virtual ~Lowering() = default;

  // Makes `frame` the current one while `work` runs.
  void within(Frame& frame, const std::function<void()>& work);
  void run(const ast::Body& body, size_t from = 0);
  virtual void run(const ast::Stmt& stmt);
  Symbol evaluate(const ast::Expr& expr);
  Symbol resolve(const Symbol& symbol) {
    return symbol.is(Symbol::Kind::Pending) ? inputs.resolve(symbol.path) : symbol;
  }

  Symbol coerce(Symbol value, const ast::TypeSpec& type, const std::string& name);
  void bind_captures(Frame& frame, const Symbol& callee, const Callable::Overload& overload);

  ir::Builder b;
  Inputs inputs;
  Arrays arrays;

 protected:
  struct Progression {
    Element first, step, last;
  };
  struct Selection {
    Shape shape;
    std::function<ir::Values(ir::Value offset)> indices;
    Symbol mask = {};        // If defined, only the elements where it is true are selected.
    bool is_listed = false;  // By a vector of indices, which may repeat.
  };

  // Runs `work` for the code at `location`, where its Errors and instructions are placed. The library's code
  // is placed at the user's call.
  template <class Work>
  auto at(Location location, const Work& work) -> decltype(work()) {
    struct Restore {
      Location& current;
      Location outer;
      ~Restore() { current = outer; }
    } restore{b.location, b.location};
    if (!b.location || !location.file->is_library || b.location.file->is_library) b.location = location;
    try {
      return work();
    } catch (Error& error) {
      if (!error.first().location) error.first().location = b.location;
      throw;
    }
  }

  Frame& frame() { return *frames_.back(); }
  virtual Symbol variable(const ast::Expr& name);
  void assign(const ast::Expr& target, std::optional<Fn> update, const Symbol& value);
  virtual void assign_variable(const ast::Expr& target, Symbol value);
  // Writes `value` to the part of `whole` that `target`, an Index, selects.
  void write_selection(Symbol& whole, const ast::Expr& target, std::optional<Fn> update, const Symbol& value);
  Element number(const Symbol& symbol, std::string_view role);
  // Evaluates an expression whose value, if it has one, is not wanted.
  void run_result(const ast::Expr& expr);
  Element item(const Progression& range, ir::Value offset);
  // Runs a `for` with its counter at item_at(k) for each k within `bounds`.
  virtual void counted_loop(const ast::Stmt& stmt, const ir::Values& bounds, const Arrays::Maker& item_at);

  const Type scalar_;
  const bool is_host_;
  std::vector<Frame*> frames_;

 private:
  Symbol evaluate_here(const ast::Expr& expr);
  Symbol binary(Fn fn, bool may_be_matrix_product, const Symbol& left, const Symbol& right);
  Symbol logical(const ast::Expr& expr);
  Symbol vector_literal(const ast::Expr& expr);
  Symbol closure(const ast::Function& function);
  Symbol member(const Symbol& record, Path path);
  Progression progression(const ast::Expr& range);
  int64_t fixed_length(const Progression& range);
  ir::Value condition(const ast::Expr& expr);

  Naming naming(const ast::Expr& array) const;
  ir::Value as_index(Element element);
  Selection select(Symbol& array, const ast::Expr& index);
  Symbol read_selection(const ast::Expr& index);

  std::vector<Symbol> call(const ast::Expr& expr, int wanted);
  const Callable::Overload& choose(const Callable& callable, const std::vector<Symbol>& arguments);
  std::vector<Symbol> inline_call(const Symbol& callee, std::vector<Symbol> arguments, int wanted);
  std::optional<Symbol> intrinsic(const std::string& name, const std::vector<Symbol>& arguments, int wanted);
  std::optional<Symbol> make_array(const std::string& name, const std::vector<Symbol>& arguments);
  Symbol filled(Type type, std::span<const Symbol> sizes, std::optional<int> value,
                ir::Space space = ir::Space::Private);
  std::optional<Symbol> typed_zeros(const ast::Expr& maker, const std::vector<Symbol>& sizes);
  std::optional<Symbol> reduce(const std::string& name, const std::vector<Symbol>& arguments);
  Symbol size_of(const std::vector<Symbol>& arguments, int wanted);
  Shape shape_argument(std::span<const Symbol> sizes);
  Symbol random_array(const Shape& shape, bool is_normal);
  void report(ir::Op op, const std::vector<Symbol>& arguments);

  void execute(const ast::Stmt& stmt);
  void note_sharing(const ast::Expr& source, Symbol& value);
  void update_variable(const ast::Stmt& stmt);
  void unpack(const ast::Stmt& stmt);
  void match(const ast::Stmt& stmt, const Symbol& subject, size_t arm);

  using Side = std::function<Symbol()>;
  Symbol branch(ir::Value condition, const Side& then, const Side& otherwise);
  void branch(ir::Value condition, const ast::Body& then, const std::function<void()>& otherwise);
  void for_loop(const ast::Stmt& stmt);
  void while_loop(const ast::Stmt& stmt);
  // A For over `bounds` if there are any, else a While. `round` gets the counter, and says whether to go on.
  void loop(const ast::Stmt& stmt, const ir::Values& bounds,
            const std::function<ir::Value(ir::Value)>& round);

  Program& program_;
  Merger merger_;
  int operations_ = 0;  // Evaluated so far, even if they left no IR.
  Symbol draws_;        // How many random numbers this position has taken.
};

}  // namespace qc::lower
