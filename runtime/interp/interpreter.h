// Runs host code by walking its syntax tree. Session is the public face of this class.
//
// Numbers travel in registers: compute() returns them directly. Any other value goes on the operand stack,
// arrays as Terms that are still to be computed. An error finds its place and call stack in `here_` and
// `calls_`, which unwinding leaves as they were.
#pragma once

#include <set>
#include <unordered_map>
#include <utility>

#include "compiler/support/primitives.h"
#include "runtime/builtins/format.h"
#include "runtime/core/host_work.h"
#include "runtime/core/instances.h"
#include "runtime/interp/arrays/evaluator.h"
#include "runtime/interp/arrays/selection.h"
#include "runtime/interp/assertions.h"
#include "runtime/interp/locals.h"
#include "runtime/interp/nan_check.h"
#include "runtime/interp/numbers.h"
#include "runtime/interp/session.h"
#include "runtime/interp/types.h"
#include "runtime/loops/loops.h"

namespace qc::interp {

struct Operand {
  Value value;
  std::unique_ptr<Term> term;  // In place of the value.
  std::unique_ptr<Term> mask;  // Only these elements of the term count; see masks.cpp.

  Operand() = default;
  Operand(const Value& value) : value(value) {}
  Operand(Value&& value) : value(std::move(value)) {}
  Operand(Term term) : term(std::make_unique<Term>(std::move(term))) {}
  bool is_numeric() const { return term || value.number() || value.array(); }
};

// What a name means when it is not a variable.
struct Meaning {
  Value value;  // A function or a constant; undefined if the name is unknown.

  std::span<const Primitive> primitives;
  const Builtin* builtin = nullptr;

  const Fn* elementwise_for(size_t count) const {
    const Primitive* row = find_primitive(primitives, count);
    return row ? row->as<Fn>() : nullptr;
  }
};

// A nested function or lambda, with its captures taken from `slots`. It joins the overloads in `earlier`.
Value close_over(const ast::Function& function, const Value* slots, const Value& earlier = {});

// Of values that are not both numeric.
bool are_equal(const Value& a, const Value& b, Type scalar);

// In place, if nothing else holds the string.
void append_text(Value& string, std::string_view more);

class Interpreter {
 public:
  static constexpr int max_call_depth = 20'000;

  Interpreter(Context& context, Program& program, Globals& globals);

  // Runs `action` on behalf of someone outside, who gets errors complete with place and call stack.
  void guarded(const std::function<void()>& action);

  // Runs the top-level statements.
  void run_module(const ast::Module& module, const Session::Echo& echo = {});
  std::vector<Value> call_from_outside(const Value& function, std::span<const Value> arguments, int wanted,
                                       Location location);

  std::vector<Value>& variables(const ast::Module& module);
  // `module` continues `previous`, if that is not null.
  void share_variables(const ast::Module& module, const ast::Module* previous);
  void for_each_module(const std::function<void(std::span<Value>)>& visit);
  const Meaning& meaning(const ast::Module& module, const std::string& name);
  void forget_kernels();
  // Where the program stands, or where it called the library.
  Location users_place() const;
  Loops& loops() { return loops_; }

  // If set, guarded() leaves here the user's calls that its error ended, from the innermost outwards.
  std::optional<std::vector<FailedCall>> failed_calls;

 private:
  using Expr = ast::Expr;
  using Stmt = ast::Stmt;
  using Exprs = std::span<const ast::ExprPtr>;
  enum class Flow : uint8_t { Next, Break, Continue, Return };

  struct Frame {
    const ast::Function* function = nullptr;
    Value* slots = nullptr;
    size_t settled = 0;       // No term waits on the stack below this.
    size_t first_change = 0;  // Of `changes_`.
  };
  struct ActiveCall {
    const ast::Function* function;
    const Value* slots;
    Location location;
  };
  // A function of the user's that has one form, with what a call would have to follow many pointers for.
  struct PlainCallee {
    const Value* self = nullptr;
    const Closure::Overload* overload = nullptr;
    const ast::Function* function = nullptr;
    size_t slots = 0;

    static PlainCallee of(const Value& closure);
  };
  // How a call goes, as far as its text settles that.
  struct CallSite {
    enum class Route : uint8_t { Computed, Elementwise, Count, Builtin, Plain, General };
    const Expr* call = nullptr;
    const Meaning* meaning = nullptr;  // Null where the callee is computed.
    Route route = Route::Computed;
    Fn fn = Fn::Add;
    PlainCallee plain;
  };
  struct Literal {
    const Expr* expr = nullptr;
    Value value;
  };
  // Objects never lose a field, and `keeper` stops another object from getting the same address.
  struct FieldSite {
    const Expr* expr = nullptr;
    const Object* object = nullptr;
    Value* field = nullptr;
    const ast::TypeSpec* declared = nullptr;
    std::weak_ptr<Object> keeper;
    unsigned misses = 0;
  };
  // What a chain of fields and indices names, before that is read or written.
  struct Place {
    Value value;
    bool is_copy = false;
    const ast::Class* owner = nullptr;  // If it is a field of a class.
    const ast::TypeSpec* type = nullptr;

    // If these are set, `value` is an array of instances, and the place is in some of its columns.
    std::optional<Layout> elements = {};
    int first_column = 0;
    bool has_no_index = false;  // As in `p.mass`.

    const ast::Class* of_class() const { return type ? type->of_class : value.object()->of_class; }
    std::span<const Value> columns() const;
  };
  enum class Use : uint8_t { Read, Assign, Update };
  // All that an error leaves to be put back.
  struct Mark {
    Frame frame;
    size_t stack_size;
    size_t depth;
    int try_depth;
    size_t changes;
  };

  // interpreter.cpp
  Mark mark() const { return {frame_, stack_.size(), calls_.size(), try_depth_, changes_.size()}; }
  void unwind_to(const Mark& mark);
  // Runs `action`. If that fails, returns the completed error with the state put back.
  std::optional<Error> attempt(const std::function<void()>& action);
  void add_call_stack(Diagnostic& diagnostic) const;
  // While an error leaves the call that has these slots, which are about to go.
  void keep_failed_call(const Value* slots);
  void at(const Expr& expr) { here_ = &expr.location; }
  Location here() const { return here_ ? *here_ : Location{}; }
  // Whether --check-nan looks at what the running code does.
  bool watches_nan() const {
    return checks_nan_ && frame_.function && !frame_.function->module->file->is_library;
  }

  // names.cpp
  const Value* variable(const Expr& name) const {
    return name.kind == ast::ExprKind::Name && name.slot >= 0 && frame_.slots[name.slot].is_defined()
               ? &frame_.slots[name.slot]
               : nullptr;
  }
  const Meaning& builtin_meaning(const std::string& name);
  Value lookup(const Expr& name);
  Value function_defined_below(const Expr& name);
  [[noreturn]] void fail_unknown(const Expr& name);

  // expressions.cpp. Functions that take `out` return true if they set it; else they push an operand.
  [[gnu::always_inline]] inline bool compute(const Expr& expr, Number& out);
  // As compute(), without copying a number that is already somewhere. Null if an operand was pushed.
  [[gnu::always_inline]] inline const Number* find_number(const Expr& expr, Number& room);
  // A variable that holds a number, or a whole literal; else null.
  const Number* number_at_hand(const Expr& expr) const {
    if (expr.kind == ast::ExprKind::Name) return expr.slot >= 0 ? frame_.slots[expr.slot].number() : nullptr;
    return expr.kind == ast::ExprKind::Number && is_integer(expr.number.type) ? &expr.number : nullptr;
  }
  bool compute_compound(const Expr& expr, Number& out);
  bool compute_other(const Expr& expr, Number& out);

  template <Fn fn>
  static bool binary(Interpreter& self, const Expr& expr, Number& out);
  template <Fn fn>
  [[gnu::noinline]] static bool binary_of_any(Interpreter& self, const Expr& expr, Number& out);
  bool finish_binary(const Expr& expr, Fn fn, Exprs sources, const Number* left, const Number* right,
                     Number& out);
  bool logical(const Expr& expr, Number& out);
  bool conditional(const Expr& expr, Number& out);
  bool elementwise(const Expr& expr, Fn fn, Exprs arguments, Number& out);
  bool call_elementwise(const Expr& call, Fn fn, Number& out) {
    const ast::ElementwiseCall exact(fn, call);
    return elementwise(call, exact.fn, exact.operands, out);
  }
  // Sets `numbers` if all are numbers, else pushes them all.
  bool compute_all(Exprs exprs, Number* numbers);
  // Applies `fn` to the top `count` operands. `sources`, if given, are their expressions.
  bool apply_to_stack(Fn fn, size_t count, Exprs sources, bool may_be_matrix_product, Number& out);
  bool apply_to_terms(Fn fn, std::span<Operand> operands, Exprs sources, bool may_be_matrix_product,
                      Number& out);
  void insert_below_top(std::span<const Number> numbers);
  bool is_true(const Expr& condition) {
    Number room;
    const Number* number = find_number(condition, room);
    return number ? number->is_true() : pop_truth(condition);
  }
  bool pop_truth(const Expr& condition);
  bool give(Operand operand, Number& out);
  bool give_copy(const Value& value, Number& out) {
    if (const Number* number = value.number()) return set_number(out, *number);
    return push_copy(value) != nullptr;
  }
  // Gives null, as find_number() does for what it has pushed.
  const Number* push_copy(const Value& value);
  void push(const Expr& expr);
  Operand pop();
  Value value_of(const Expr& expr);
  Value& force(Operand& operand);
  ArrayPtr array_of(const Term& term) { return arrays_.array_of(term, here()); }
  // These are the program's own operations, which --check-nan sees.
  Number calculated(Fn fn, const Number& a, const Number& b) {
    if (watches_nan()) nans_.numbers(fn, std::array{a, b});
    return evaluate(fn, a, b, scalar_);
  }
  ArrayPtr multiplied(const Term& left, const Term& right);
  // Pushes an operand that is wanted only where the array at `test` on the stack is `truth`.
  void push_where(size_t test, bool truth, const Expr& expr);
  Term applied(Fn fn, std::vector<Term> operands, const Term* mask);
  Term term_of(Operand operand, const ast::TypeSpec* declared = nullptr);
  // Before code runs that may write to arrays: computes the terms that wait on the stack.
  void settle();

  // literals.cpp
  struct Range {
    Number first;
    Number step;
    int64_t count;
  };
  Range range(const Expr& expr);
  Value vector_of_numbers(size_t first);
  Operand vector_literal(const Expr& expr);
  Value cell_literal(const Expr& expr);
  Value make(const Expr& expr);

  // indexing.cpp
  bool index(const Expr& expr, Number& out);
  // The offset, if the indices are numbers that name an element inside `shape`. Else -1, and they are pushed.
  int64_t plain_offset(const Expr& expr, const Shape& shape);
  bool index_value(const Expr& expr, const Value& base, Number& out);
  bool index_by_stack(const Expr& expr, const Value& base, Number& out);
  void push_indices(Exprs indices);
  std::vector<Subscript> pop_indices(const Expr& expr);
  Operand index_array(const Expr& expr, const ArrayPtr& array);
  std::optional<Term> lazy_lookup(const Expr& expr, const ArrayPtr& array);
  Subject subject(const Expr& base, const Shape& shape) const;

  // fields.cpp
  Value& field(const Expr& expr, const Value& base, Use use);
  void set_declared(const Expr& field, const ast::TypeSpec* type) {
    if (field.declared != type) change_declared(field, type);
  }
  void change_declared(const Expr& field, const ast::TypeSpec* type);
  void restore_declared(size_t count);
  bool give_field(const Expr& expr, Number& out);
  Place locate(const Expr& expr);
  Place field_in(Place base, const Expr& expr);
  Place item_in(Place base, const Expr& expr);
  Operand read(Place place);
  void conform_field(Value& value, const ast::TypeSpec& type, std::string_view name);
  Value construct(const ast::Function& constructor);

  // columns.cpp
  Operand read_columns(const Place& place);
  // Assigns the top operand.
  void store_columns(const Place& place, const Expr& target, const Stmt* update);
  void store_vectors(const Place& place, const Stmt* update);

  // assignment.cpp
  [[gnu::always_inline]] inline void assign(const Stmt& statement);
  void update(const Stmt& statement);
  void unpack(const Stmt& statement);
  void assign_number(const Expr& target, const Number& number) {
    if (target.kind != ast::ExprKind::Name || target.declared) return store_number(target, number, nullptr);
    set_value(frame_.slots[target.slot], number);
  }
  // Assigns the top operand, or with `update` combines it with what is there.
  void store(const Expr& target, const Stmt* update);
  void store_field(const Expr& target, const Stmt* update);
  void store_indexed(const Expr& target, const Stmt* update);
  void store_in(Value& place, const Expr& target, const Stmt* update);
  void store_in_cell(const Expr& target, const Value& base, const Stmt* update);
  void store_item(const Expr& target, Cell& cell, int64_t offset, const Stmt* update);
  void store_by_stack(const Expr& target, const Value& base, const Stmt* update);
  void store_number(const Expr& target, const Number& number, const Stmt* update);
  void store_number_in(Value& place, const Expr& target, const Number& number, const Stmt* update);
  void store_element(const Expr& target, const Value& base, const Number& number, const Stmt* update);

  void store_column(const Value& column, const Layout& layout, Term value, const Stmt* update);
  void store_slice(const ArrayPtr& array, Layout layout, Term value, const Stmt* update);
  void check_writable(const Expr& name) const;
  void conform(Value& value, const ast::TypeSpec& type, std::string_view name);

  // peeking.cpp. Each finds a value where it lies, if that takes nothing that could fail or have an effect.
  Value* peek(const Expr& expr) {
    return expr.kind != ast::ExprKind::Name ? peek_part(expr)
           : expr.slot >= 0                 ? &frame_.slots[expr.slot]
                                            : nullptr;
  }
  Value* peek_part(const Expr& expr);
  Value* peek_field(const Expr& expr, const Value& base);
  bool peek_int(const Expr& expr, Number& out);
  bool peek_text(const Expr& expr, std::string_view& out);
  bool peek_count(const Expr& expr, Number& out);

  // strings.cpp
  const Value& literal(const Expr& expr);
  const Value& character(char letter);
  bool compare_texts(const Expr& expr, Number& out);
  bool try_append(Value& place, const Expr& sum);
  // Runs `s = s + a + b`, `s = strcat(s, a)` or `c = lincell(c, a)`, and returns false for any other
  // assignment.
  bool assign_by_appending(const Stmt& statement);
  void push_terms(const Expr& sum);
  void grow(const Expr& target, Value& whole, std::span<Operand> more);

  // assertions.cpp
  void call_assert(const Expr& call, const Builtin& builtin);
  // The value of a part of a condition. If that is not the `wanted` truth, it adds the parts to blame.
  Value judge(const Expr& part, bool wanted, std::vector<Finding>& findings);
  bool is_quantifier(const Expr& expr);

  // downloads.cpp
  void explain_download(const Array& array, size_t bytes, HostWork::Kind kind, std::string_view builtin);

  // masks.cpp
  std::optional<Term> lazy_mask(const Expr& indexed, const Array& array);
  void gather_masked(Operand& operand);
  static std::unique_ptr<Term> take_common_mask(std::span<Operand> operands);
  bool store_masked(const Expr& target, const ArrayPtr& array, const Stmt* update);

  // reductions.cpp
  void call_reduction(const Primitive& primitive, size_t first, Location location);

  // statements.cpp
  Flow run(const ast::Body& body);
  Flow run(const Stmt& statement);
  [[gnu::always_inline]] inline Flow dispatch(const Stmt& statement);

  Flow run_other(const Stmt& statement);
  void run_import(const Stmt& statement);
  Flow run_loop(const Stmt& loop);
  Flow run_for(const Stmt& loop);
  template <class Start>
  Flow iterate(const Stmt& loop, LoopRun::Items items, const Start& start);
  std::optional<Flow> offer(LoopRun& loop);
  Value loop_items(const Expr& source);
  Flow run_match(const Stmt& statement);
  bool matches(const Value& key, const Expr& pattern);
  Flow run_try(const Stmt& statement);

  // calls.cpp. Those that take `wanted` replace the arguments on the stack by the results.
  bool call(const Expr& expr, Number& out);
  size_t site_index(const Expr& call) const {
    return (reinterpret_cast<uintptr_t>(&call) >> 4) % sites_.size();
  }
  const CallSite& site(const Expr& call) {
    CallSite& known = sites_[site_index(call)];
    return known.call == &call ? known : known = resolve(call);
  }
  CallSite resolve(const Expr& call);
  void push_results(const Expr& expr, int wanted);
  void push_statement_results(const Expr& expr);
  void push_call(const Expr& expr, int wanted);
  void push_arguments(Exprs arguments);
  void call_value(const Value& function, size_t first, int wanted, Location location);
  void call_named(const Meaning& meaning, const Value& function, size_t first, int wanted, Location location);
  const Meaning& meaning_of(const Closure& closure);
  void call_builtin(const Builtin& builtin, size_t first, int wanted, Location location);
  const Closure::Overload* choose(const Closure& closure, size_t first, const Labels& labels);
  void invoke(const Value& self, const Closure::Overload& overload, size_t first, int wanted,
              Location location);
  bool call_directly(const Expr& expr, const PlainCallee& plain, Number& out);
  bool call_otherwise(const Expr& expr, Number& out);
  template <class Finish>
  void run_function(const Value& self, const Closure::Overload& overload, Locals& locals,
                    const Location& location, const Finish& finish);
  void bind_arguments(const ast::Function& function, size_t first);
  [[gnu::always_inline]] inline void compute_into(Value& slot, const Expr& argument);
  bool call_builtin_directly(const Expr& expr, const Builtin& builtin, Number& out);
  std::vector<Value> run_builtin(const Builtin& builtin, std::span<const Value> arguments, int wanted,
                                 Location location);
  bool first_result(const Expr& call, size_t first, Number& out);
  void push_outputs(const ast::Function& function, int wanted);
  [[noreturn]] void fail_too_deep() const;
  [[noreturn]] void fail_no_overload(const Closure& closure, size_t first);
  [[noreturn]] void fail_not_callable(const Expr& callee, const Value& value) const;

  // methods.cpp
  // What `callee`, a Field, names. If that is a method, its `self` is pushed.
  Value method_or_field(const Expr& callee);
  void call_with_labels(const Value& function, size_t first, int wanted, const Expr& call);
  // With the arguments on the stack.
  void call_written(const Expr& call, const Meaning& meaning, const Value& function, size_t first,
                    int wanted);
  const Meaning& library_meaning(const std::string& name);

  // By Fn, up to Fn::Or. An instance for each operator spares the commonest nodes a second dispatch.
  using BinaryOperator = bool (*)(Interpreter&, const Expr&, Number&);
  using BinaryOperators = std::array<BinaryOperator, static_cast<size_t>(Fn::Or) + 1>;
  static BinaryOperators binary_operators(bool checks_nan);

  Context& context_;
  Program& program_;
  const Type scalar_;
  const bool is_profiled_;
  const bool checks_nan_ = context_.options().check_nan;
  const BinaryOperators binary_operators_ = binary_operators(checks_nan_);
  NanCheck nans_{scalar_};
  ArrayEvaluator arrays_;
  Loops loops_;
  int try_depth_ = 0;

  Frame frame_;
  const Location* here_ = nullptr;
  std::vector<Operand> stack_;
  std::vector<ActiveCall> calls_;
  // What fields were declared as before the active calls met them. A caller may be in the middle of the same
  // one.
  std::vector<std::pair<const Expr*, const ast::TypeSpec*>> changes_;
  std::vector<ArgumentType> argument_types_;  // Kept so that choose() allocates nothing.
  const char* stack_floor_ = nullptr;

  struct ModuleState {
    std::shared_ptr<std::vector<Value>> variables;
    bool has_run = false;
  };
  std::unordered_map<const ast::Module*, ModuleState> modules_;
  std::unordered_map<const ast::Module*, std::unordered_map<std::string, Meaning>> meanings_;
  std::unordered_map<std::string, Meaning> builtin_meanings_;
  std::map<std::pair<const Expr*, const ast::Class*>, Value> methods_;
  std::array<CallSite, 1024> sites_{};  // The calls met lately, by a hash of their address.
  std::array<Literal, 509> literals_;   // The same for strings.
  std::array<FieldSite, 509> field_sites_;
  std::array<Value, 256> characters_;
  std::set<std::string> explained_downloads_;
};

inline const Number* Interpreter::find_number(const Expr& expr, Number& room) {
  if (expr.kind == ast::ExprKind::Name && expr.slot >= 0) {
    const Value& held = frame_.slots[expr.slot];
    if (const Number* number = held.number()) return number;
    if (held.is_defined()) return push_copy(held);
  } else if (expr.kind == ast::ExprKind::Number && is_integer(expr.number.type)) {
    return &expr.number;
  } else if (expr.kind == ast::ExprKind::Binary) {
    return binary_operators_[static_cast<int>(expr.fn)](*this, expr, room) ? &room : nullptr;
  } else if (expr.kind == ast::ExprKind::Call) {
    return call(expr, room) ? &room : nullptr;
  } else if (expr.kind == ast::ExprKind::Index) {
    return index(expr, room) ? &room : nullptr;
  }
  return compute_compound(expr, room) ? &room : nullptr;
}

inline bool Interpreter::compute(const Expr& expr, Number& out) {
  const Number* number = find_number(expr, out);
  return number == &out || (number && set_number(out, *number));
}

inline void Interpreter::assign(const Stmt& statement) {
  const Expr& target = *statement.targets[0];
  const bool may_append = target.kind != ast::ExprKind::Name || frame_.slots[target.slot].string() ||
                          frame_.slots[target.slot].cell();
  if (may_append && assign_by_appending(statement)) return;
  Number number;
  if (compute(*statement.value, number)) return assign_number(target, number);
  store(target, nullptr);
}

}  // namespace qc::interp
