// Runs a syntax tree on symbols instead of values, leaving IR behind. Its parts are expressions.cpp,
// ranges.cpp, indexing.cpp, slices.cpp, places.cpp, columns.cpp, instances.cpp, calls.cpp, dispatch.cpp,
// declarations.cpp, intrinsics.cpp, assertions.cpp, statements.cpp and control.cpp.
#pragma once

#include <map>

#include "compiler/lower/merge.h"
#include "compiler/lower/place.h"
#include "compiler/lower/selection.h"
#include "compiler/sema/overloads.h"
#include "compiler/sema/program.h"
#include "compiler/support/error.h"
#include "compiler/support/indices.h"
#include "compiler/support/primitives.h"

namespace qc::lower {

// The variables of one inlined call.
struct Frame {
  // Flags after the function's own slots: `break`, `continue` and `return` are written as values. In host
  // code, SeedsTaken counts the calls of `rand` and `randn`, and Fields is described in members.h.
  enum Flag { Skipping, Breaking, Returning, SeedsTaken, Fields, flag_count };

  explicit Frame(const ast::Function& function);
  Symbol& flag(Flag which) { return slots[function.slot_names.size() + which]; }

  const ast::Function& function;
  SharedVector<Symbol> slots;
  int open_loops = 0;
  // What each loop carried when it was last lowered; starting from that keeps a nest from taking exponential
  // time.
  std::map<const ast::Stmt*, std::map<int, Symbol>> loop_forms;
};

class Lowering {
 public:
  // Host code is 'checked by default and keeps the host's meaning; what cannot is refused with an Error.
  Lowering(Program& program, Host& host, Deferral& deferral, const ir::Interface& interface, Type scalar,
           bool is_host);
  virtual ~Lowering() = default;

  // Makes `frame` the current one while `work` runs.
  void within(Frame& frame, const std::function<void()>& work);
  void run(const ast::Body& body, size_t from = 0);
  virtual void run(const ast::Stmt& stmt);
  // A vector is certain: see Arrays::certain.
  Symbol evaluate(const ast::Expr& expr);
  // For those who can deal with any symbol but a formula.
  Symbol evaluate_loosely(const ast::Expr& expr);
  Symbol evaluate_lazily(const ast::Expr& expr);
  // As an operator sees it; lazily.
  Symbol operand(const ast::Expr& expr);
  Symbol resolve(const Symbol& symbol) {
    return symbol.is(Symbol::Kind::Pending) ? inputs.resolve(symbol.path) : symbol;
  }

  Symbol coerce(Symbol value, const ast::TypeSpec& type, const std::string& name);
  void bind_captures(Frame& frame, const Symbol& callee, const Callable::Overload& overload);

  // Whether a call may be lowered once for each type that an argument may have, and whether one has been.
  bool splits_calls = true;
  bool has_split_call = false;

  ir::Builder b;
  Inputs inputs;
  Arrays arrays;

 protected:
  struct Progression {
    Element first, step, last;
  };
  // The bounds of a `for`'s counter, and the item for each.
  using ItemAt = std::function<Symbol(ir::Value counter)>;
  using Items = std::pair<ir::Values, ItemAt>;

  // Runs `work` for the code at `location`, where its Errors and instructions are placed. The library's code
  // is placed at the user's call.
  template <class Work>
  auto at(Location location, const Work& work) -> decltype(work()) {
    const bool stays = b.location && location.file->is_library && !b.location.file->is_library;
    const Placement placed(b, stays ? b.location : location);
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
  // Whether this variable of the outermost frame outlasts the kernel or the loop.
  virtual bool is_result(int slot) const = 0;
  // Writes `value` to the part of `whole` that `target`, an Index, selects.
  void write_selection(Symbol& whole, const ast::Expr& target, std::optional<Fn> update, const Symbol& value);
  Element number(const Symbol& symbol, std::string_view role);
  // Evaluates an expression whose value, if it has one, is not wanted.
  void run_result(const ast::Expr& expr);
  ArgumentType type_of(const Symbol& argument);
  Element item(const Progression& range, ir::Value offset);
  // Runs a `for` with its counter at item_at(k) for each k within `bounds`.
  virtual void counted_loop(const ast::Stmt& stmt, const ir::Values& bounds, const ItemAt& item_at);
  Items instances_in(const Symbol& array);

  const Type scalar_;
  const bool is_host_;
  bool is_checked_ = false;          // By --check.
  bool faults_carry_values_ = true;  // Whether a failed `assert` says what it compared.
  bool checks_nan_ = false;
  std::vector<Frame*> frames_;
  Program& program_;
  Members members_;
  Merger merger_;

 private:
  // Something that is one of two, according to `condition`.
  template <class Case>
  struct Either {
    ir::Value condition;
    Case yes, no;
  };
  struct Call {
    std::vector<Symbol> arguments;
    Labels labels = {};
    std::map<size_t, bool> fractions = {};  // The arguments of which that is known.
  };
  // The text of a Site, with a value between each two pieces.
  struct Message {
    std::vector<std::string> pieces{""};
    std::vector<Element> values = {};
    size_t comparisons = 0;

    void add(const Element& value);
  };
  using Cases = Either<Symbol>;
  using CallCases = Either<Call>;

  Symbol evaluate_here(const ast::Expr& expr);
  Symbol binary(Fn fn, bool may_be_matrix_product, const Symbol& left, const Symbol& right);
  Symbol logical(const ast::Expr& expr);
  Symbol vector_literal(const ast::Expr& expr);
  Symbol closure(const ast::Function& function);
  Symbol cell_item(const Symbol& record, const ast::Expr& index);
  ir::Value condition(const ast::Expr& expr);

  Progression progression(const ast::Expr& range);
  int64_t fixed_length(const Progression& range);
  // As an extent of a Formula. Makes the step a constant if it can.
  ir::Value length(Progression& range);
  Symbol range_value(const ast::Expr& expr);
  Items items_of(const Symbol& given);

  Naming naming(const ast::Expr& array) const;
  ir::Value as_index(Element element, bool keeps_fraction = false);
  Subscript subscript(const ast::Expr& index, bool interpolates);
  void fit_to_indices(Symbol& array, const Indexing& how, const ast::Expr& index,
                      std::vector<Subscript>& subscripts);
  Selection select(Symbol& array, const ast::Expr& index);
  Selection select_flat(const Symbol& array, const ast::Expr& only, const Subscript& subscript, bool is_mask);
  Symbol read_selection(Symbol array, const ast::Expr& index);
  void write_elements(Symbol& array, const Selection& selection, const Naming& how, std::optional<Fn> update,
                      const Symbol& value);
  void update_array(const ast::Stmt& stmt, Symbol array, const Symbol& operand);

  Place place_of(const ast::Expr& expr);
  Place field_in(Place base, const std::string& name);
  Place field_in_object(const Symbol& object, const std::string& name);
  Place item_in(Place base, const ast::Expr& index);
  // As the place holds it; value_at() is for those who keep it.
  Symbol held_at(const Place& place);
  Symbol value_at(const Place& place);
  Symbol& in_variable(const Place& place);
  void assign_field(const ast::Expr& target, const ast::Stmt* update, Symbol value);
  void assign_object_field(const Place& place, const ast::Stmt* update, const Symbol& value);
  void assign_element(const ast::Expr& target, std::optional<Fn> update, const Symbol& value);
  void replace_member(const Place& place, Symbol value);

  Symbol column(const Place& place, int index);
  Place element_in(const Symbol& array, const ast::Expr& index);
  Symbol read_columns(const Place& place);
  void write_columns(const Place& place, std::optional<Fn> update, const Symbol& value);
  void write_vector_items(const Place& place, const ast::Expr& target, std::optional<Fn> update,
                          const Symbol& value);

  Symbol make(const ast::Expr& expr);
  Symbol blank(const ast::TypeSpec& type);
  Symbol as_field(Symbol value, const ast::TypeSpec& type, const std::string& name);
  Symbol construct(const ast::Class& of_class);
  // For a class with columns, one number for each.
  std::vector<Element> numbers_of(const Symbol& instance);
  Symbol instance_of(const ast::Class& of_class, std::span<const Element> numbers);
  Symbol field_of(const ast::TypeSpec& type, std::span<const Element> numbers);
  ir::Value are_equal(const Symbol& left, const Symbol& right);
  void note_other_name(Symbol& instance, int slot);

  std::vector<Symbol> call(const ast::Expr& expr, int wanted);
  // If it is a method, its `self` is added to `arguments`.
  Symbol callee(const ast::Expr& target, std::vector<Symbol>& arguments);
  Symbol method_or_field(const ast::Expr& target, std::vector<Symbol>& arguments);
  Symbol library_function(const std::string& name);
  std::vector<Symbol> call_library(const Symbol& callee, const Call& call, int wanted);
  Symbol argument_at(const Place& place);
  void lend(const ast::Function& function, std::vector<Symbol>& arguments);
  void take_back(const ast::Function& function, std::span<const Symbol> arguments,
                 std::span<const Symbol> results, Frame& callee_frame);
  std::vector<Symbol> inline_call(const Symbol& callee, const Callable::Overload& overload, Call call,
                                  int wanted);
  Symbol result_of(const ast::Function& function, const ast::Parameter& output);

  std::optional<Cases> cases_of(const Symbol& symbol);
  std::optional<CallCases> cases_of(const Callable& callable, const Call& call);
  Symbol by_cases(const Symbol& symbol, const std::function<Symbol(const Symbol&)>& work);
  const Callable::Overload& choose(const Callable& callable, const Call& call);
  const Callable::Overload* only_choice(const Callable& callable, const Call& call);
  std::vector<Symbol> dispatch(const Symbol& callee, Call call, int wanted);

  Symbol coerce_on_host(Symbol array, const ast::TypeSpec& type, const std::string& name);
  void report_fraction(const Element& given, const std::string& name);
  Symbol with_declared_elements(Symbol value, const ast::Expr& source);

  // Empty if compiled code cannot do this call.
  std::optional<Symbol> call_primitive(const Primitive& primitive, std::vector<Symbol> arguments, int wanted);
  std::optional<Symbol> intrinsic(Intrinsic which, const std::vector<Symbol>& arguments, int wanted);
  std::optional<Symbol> rearranged(Intrinsic which, const std::vector<Symbol>& arguments);
  std::optional<Symbol> make_array(const Maker& maker, Type type, const std::vector<Symbol>& sizes);
  Symbol reduce(Reduction reduction, const Symbol& items);
  Symbol dotprod(const Symbol& left, const Symbol& right);
  Symbol numel(const Symbol& array);
  Symbol size_of(const std::vector<Symbol>& arguments, int wanted);
  Shape shape_argument(std::span<const Symbol> sizes);
  Symbol random_array(const Shape& shape, bool is_normal);
  void report(ir::Op op, const std::vector<Symbol>& arguments);

  bool try_assert_with_values(std::span<const ast::ExprPtr> arguments);
  void require(const ast::Expr& condition, const Message& message);
  void require(std::span<const ast::Expr* const> links, Fn joint, const Message& message);
  // As operand(). A comparison also adds a note with its two sides to `message`.
  Symbol noted_operand(const ast::Expr& expr, Message& message);

  void execute(const ast::Stmt& stmt);
  void note_sharing(const ast::Expr& source, Symbol& value);
  void declare(const ast::Stmt& stmt);
  void update_variable(const ast::Stmt& stmt);
  void unpack(const ast::Stmt& stmt);
  void match(const ast::Stmt& stmt, const Symbol& subject, size_t arm);

  using Side = std::function<Symbol()>;
  Symbol branch(ir::Value condition, const Side& then, const Side& otherwise);
  using Results = std::function<std::vector<Symbol>()>;
  std::vector<Symbol> branch(ir::Value condition, size_t count, const Results& then,
                             const Results& otherwise);
  void branch(ir::Value condition, const ast::Body& then, const std::function<void()>& otherwise);
  void for_loop(const ast::Stmt& stmt);
  void while_loop(const ast::Stmt& stmt);
  // A For over `bounds` if there are any, else a While. `round` gets the counter, and says whether to go on.
  void loop(const ast::Stmt& stmt, const ir::Values& bounds,
            const std::function<ir::Value(ir::Value)>& round);

  int operations_ = 0;                   // Evaluated so far, even if they left no IR.
  int forgivable_operations_ = 400'000;  // Those of a loop's body that is lowered again, up to a point.
  Symbol draws_;                         // How many random numbers this position has taken.
};

}  // namespace qc::lower
