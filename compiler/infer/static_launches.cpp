// An abstract interpreter: it runs the syntax tree as the real one does, but each variable holds a
// StaticValue. It takes every side of a branch and joins the variables after it. It repeats a loop's body
// until the variables stop changing, and treats `try` as a loop that may end after any statement. A call is
// followed into the function with the arguments at hand, and a recursive one once more with their values and
// extents forgotten. Each `parallel_do` that it meets is noted with its arguments, and each loop with its
// variables. Functions that the file never calls are then followed with unknown arguments, so that their
// kernels are found too.
#include "compiler/infer/static_launches.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "compiler/lower/arithmetic.h"
#include "compiler/lower/kernel.h"
#include "compiler/sema/arity.h"
#include "compiler/sema/fields.h"
#include "compiler/sema/overloads.h"
#include "compiler/support/error.h"
#include "compiler/support/quasar_shape.h"
#include "compiler/support/shapes.h"

namespace qc::lower {
namespace {

using ast::ExprKind;
using ast::StmtKind;
using Kind = StaticValue::Kind;

constexpr int64_t most_steps = 5'000'000;
constexpr size_t deepest_calls = 32;
constexpr int most_loop_rounds = 8;

bool is_chained_assignment(const ast::Stmt& stmt) {
  if (stmt.kind != StmtKind::If || stmt.bodies[0].empty()) return false;
  const ast::Stmt& first = *stmt.bodies[0][0];
  return first.kind == StmtKind::Assign && first.targets[0]->text == ast::chained_value;
}

// Throws NotKnown.
ArgumentType argument_type(const StaticValue& value) {
  using Spec = ast::TypeSpec::Kind;
  constexpr std::array kinds{Spec::Any,    Spec::Any,      Spec::Number,    Spec::Array, Spec::Function,
                             Spec::String, Spec::Instance, Spec::Instances, Spec::Cell,  Spec::Object};
  const double real = value.number ? value.number->as_double() : 0;
  return {kinds[static_cast<int>(value.kind)], value.type, extents_of(value), real != std::floor(real),
          value.of_class};
}

StaticValue only_type_of(StaticValue value) {
  const Shape shape = unknown_shape(value.shape.rank);
  if (value.is(Kind::Array)) return StaticValue::array(value.type, shape);
  if (value.is(Kind::Instances)) return StaticValue::instances(*value.of_class, shape);
  if (value.is(Kind::Instance)) return StaticValue::instance(*value.of_class);
  value.number.reset();
  return value;
}

// As far as their count, their names and their classes tell.
bool may_take(const ast::Function& function, const StaticValues& arguments, const Labels& labels) {
  if (!takes_arguments(function, arguments.size(), labels)) return false;
  const StaticValues ordered = in_order(function, labels, arguments);
  for (size_t i = 0; i < ordered.size(); ++i) {
    const ast::Class* given = ordered[i].of_class;
    const ast::Class* declared = parameter_for(function, i).type.of_class;
    if (given && declared && given != declared && !given->is_null()) return false;
  }
  return true;
}

class LaunchFinder {
 public:
  LaunchFinder(Program& program, Type scalar, Insight insight)
      : program_(program), scalar_(scalar), insight_(insight) {}

  StaticSites find(const ast::Module& module) {
    run_module(module);
    // `main` goes first, since it gives the other functions real arguments.
    std::vector<const ast::Function*> functions;
    for (const auto& stmt : module.top_level.body) {
      if (stmt->kind == StmtKind::Define && stmt->targets.empty()) functions.push_back(stmt->function.get());
    }
    std::stable_partition(functions.begin(), functions.end(),
                          [](const ast::Function* f) { return f->name == "main"; });
    for (const ast::Function* function : functions) defined_.push_back(function_value(*function, {}));
    for (size_t i = 0; i < defined_.size(); ++i) call_if_unused(StaticValue(defined_[i]));
    for (const StaticValue& function : defined_) launch_if_unused(function);
    return {std::move(launches_), std::move(loops_)};
  }

 private:
  struct Frame {
    const ast::Function& function;
    StaticValues& slots;
    StaticValues at_exits;  // Joined over each `return`, or in a loop each `break` and `continue`.
  };

  bool is_deep() const { return insight_ != Insight::Shallow; }

  StaticScope scope(StaticValues roots) const {
    StaticScope scope{std::move(roots), globals_, fields_, insight_};
    if (insight_ != Insight::Assuming) return scope;
    for (const StaticValue& root : scope.roots) note_items(root, scope);
    for (const auto& [module, globals] : globals_) {
      for (const StaticValue& global : globals) note_items(global, scope);
    }
    return scope;
  }

  static void note_items(const StaticValue& value, StaticScope& scope) {
    if (value.is(Kind::Array)) scope.items[value.items.get()] = *value.items;
    for (const StaticValue::Overload& overload : value.overloads) {
      for (const StaticValue& capture : overload.captures) note_items(capture, scope);
    }
  }

  static StaticValue function_value(const ast::Function& function, StaticValues captures) {
    return {.kind = Kind::Function, .overloads = {{&function, std::move(captures)}}, .text = function.name};
  }

  static void join_into(StaticValues& slots, const StaticValues& others) {
    slots.resize(std::max(slots.size(), others.size()));
    for (size_t i = 0; i < others.size(); ++i) {
      const bool is_guess = slots[i].is_guess || others[i].is_guess;
      slots[i] = join(slots[i], others[i]);
      slots[i].is_guess = is_guess;
    }
  }

  void call_if_unused(const StaticValue& value) {
    const ast::Function& function = *value.overloads.back().function;
    if (function.kind != ast::FunctionKind::Host || used_.contains(&function)) return;
    StaticValues arguments;
    for (const ast::Parameter& parameter : function.parameters)
      arguments.push_back(is_deep() && parameter.default_value ? StaticValue() : StaticValue::unknown());
    is_uncalled_ = function.name != "main";
    call(value.overloads.back(), arguments, insight_ == Insight::Deep);
  }

  void launch_if_unused(const StaticValue& value) {
    const ast::Function& function = *value.overloads.back().function;
    if (function.kind != ast::FunctionKind::Kernel || !used_.insert(&function).second) return;
    StaticLaunch launch{scope({value}), StaticValue::unknown(), false, function.location};
    for (const ast::Parameter& parameter : function.parameters) {
      if (!is_launch_parameter(parameter.name)) launch.roots.push_back(StaticValue::unknown());
    }
    launches_.push_back(std::move(launch));
  }

  void run_module(const ast::Module& module) {
    const auto [entry, is_new] = globals_.try_emplace(&module, module.top_level.slot_names.size());
    Frame frame{module.top_level, entry->second};
    if (is_new) run(module.top_level.body, frame);
  }

  void run(const ast::Body& body, Frame& frame) {
    for (const auto& stmt : body) run(*stmt, frame);
  }

  void run(const ast::Stmt& stmt, Frame& frame) {
    if (++steps_ > most_steps)
      fail(stmt.location, "the host code is too intricate to follow without running it");
    switch (stmt.kind) {
      case StmtKind::Expression: evaluate(*stmt.value, frame); return;
      case StmtKind::Assign: return assign(*stmt.targets[0], evaluate(*stmt.value, frame), frame);
      case StmtKind::Declare:
        if (frame.slots[stmt.targets[0]->slot].is(Kind::Undefined)) return;
        return assign(*stmt.targets[0], evaluate(*stmt.value, frame), frame);
      case StmtKind::Unpack: return unpack(stmt, frame);
      case StmtKind::Update: return update(stmt, frame);
      case StmtKind::If:
      case StmtKind::Match: return alternatives(stmt, frame);
      case StmtKind::For:
      case StmtKind::While:
      case StmtKind::Repeat: return loop(stmt, frame);
      case StmtKind::Try:
        ++open_tries_;
        any_number_of_times(stmt, frame);
        --open_tries_;
        return;
      case StmtKind::Break:
      case StmtKind::Continue:
      case StmtKind::Return: return join_into(frame.at_exits, frame.slots);
      case StmtKind::Define: return define(stmt, frame);
      case StmtKind::Import: return import(stmt, frame);
      case StmtKind::Barrier: return;
    }
  }

  void import(const ast::Stmt& stmt, Frame& frame) {
    if (!stmt.imported) return;
    run_module(*stmt.imported);
    for (const auto [slot, outer_slot] : stmt.imported_variables) {
      const StaticValue value = global(*stmt.imported, outer_slot);
      if (is_deep() && !value.is(Kind::Undefined)) frame.slots[slot] = value;
    }
  }

  void loop(const ast::Stmt& stmt, Frame& frame) {
    if (!is_deep()) return any_number_of_times(stmt, frame);
    loops_.push_back(
        {scope(frame.slots), &frame.function, &stmt, sizes_.marks_of(frame.slots), open_loop_, is_uncalled_});
    const int outer = std::exchange(open_loop_, static_cast<int>(loops_.size()) - 1);
    any_number_of_times(stmt, frame);
    open_loop_ = outer;
  }

  void define(const ast::Stmt& stmt, Frame& frame) {
    if (stmt.targets.empty()) return;
    StaticValue value = close_over(*stmt.function, frame);
    StaticValue& slot = frame.slots[stmt.targets[0]->slot];
    for (const StaticValue::Overload& earlier : slot.overloads) {
      if (earlier.function != stmt.function.get() && earlier.function->name == stmt.function->name) {
        value.overloads.insert(value.overloads.end() - 1, earlier);
      }
    }
    slot = value;
  }

  StaticValue close_over(const ast::Function& function, Frame& frame) {
    StaticValues captures;
    for (const ast::Capture& capture : function.captures) captures.push_back(frame.slots[capture.outer_slot]);
    StaticValue value = function_value(function, std::move(captures));
    const auto known = std::ranges::find(defined_, &function,
                                         [](const StaticValue& v) { return v.overloads.back().function; });
    known == defined_.end() ? defined_.push_back(value) : void(*known = join(*known, value));
    return value;
  }

  void forget_items(const StaticValue& array) {
    if (is_deep()) sizes_.forget_items(array);
    if (array.is(Kind::Array) && !array.items->empty()) {
      array.items->clear();
      ++forgotten_;
    }
  }

  void assign_field(const std::string& name, const StaticValue& value) {
    forget_items(value);
    forgotten_ += fields_.assign(name, value);
  }

  void assign(const ast::Expr& target, const StaticValue& value, Frame& frame) {
    if (target.kind == ExprKind::Field) assign_field(target.text, value);
    if (target.kind == ExprKind::Index) {
      const StaticValue whole = evaluate(*target.operands[0], frame);
      forget_items(whole);
      if (whole.is(Kind::Instance)) assign_field({}, StaticValue::unknown());
      if (whole.is(Kind::Cell)) store_in_cell(whole, operands(target, frame, 1), value);
    }
    if (target.kind != ExprKind::Name || target.slot < 0) return;
    frame.slots[target.slot] = target.declared ? as_declared(value, *target.declared, scalar_) : value;
    if (is_deep()) sizes_.give_mark(frame.slots[target.slot]);
  }

  void update(const ast::Stmt& stmt, Frame& frame) {
    const StaticValues operands{evaluate(*stmt.targets[0], frame), evaluate(*stmt.value, frame)};
    forget_items(operands[0]);
    assign(*stmt.targets[0],
           operands[0].is(Kind::Array) ? operands[0] : static_apply(stmt.fn, operands, scalar_), frame);
  }

  void unpack(const ast::Stmt& stmt, Frame& frame) {
    const StaticValues results = stmt.value->kind == ExprKind::Call
                                     ? call(*stmt.value, frame)
                                     : StaticValues{evaluate(*stmt.value, frame)};
    for (int i = 0; i < std::ssize(stmt.targets); ++i) {
      const StaticValue index[] = {StaticValue::of(Number::of_integer(i))};
      const bool is_items = results.size() == 1 && stmt.targets.size() > 1;
      assign(*stmt.targets[i],
             is_items                  ? item(results[0], index)
             : i < std::ssize(results) ? results[i]
                                       : StaticValue::unknown(),
             frame);
    }
  }

  StaticValue item(const StaticValue& list, std::span<const StaticValue> indices, int rank = 0) const {
    StaticValue value = static_index(list, indices, rank);
    sizes_.note_item(list, indices, value);
    return value;
  }

  void alternatives(const ast::Stmt& stmt, Frame& frame) {
    if (is_chained_assignment(stmt)) return run(stmt.bodies[0], frame);
    evaluate(*stmt.value, frame);
    const StaticValues before = frame.slots;
    StaticValues after = stmt.kind == StmtKind::If && stmt.bodies.size() == 2 ? StaticValues{} : before;
    for (const ast::Body& body : stmt.bodies) {
      frame.slots = before;
      run(body, frame);
      join_into(after, frame.slots);
    }
    frame.slots = after;
  }

  // Until nothing more changes; only the launches of that last round count.
  void any_number_of_times(const ast::Stmt& stmt, Frame& frame) {
    const size_t earlier_launches = launches_.size();
    const size_t earlier_loops = loops_.size();
    for (int round = 0; round < most_loop_rounds; ++round) {
      launches_.resize(earlier_launches);
      loops_.resize(earlier_loops);
      const StaticValues before = frame.slots;
      const int64_t forgotten_before = forgotten_;
      const StaticValue subject = stmt.value ? evaluate(*stmt.value, frame) : StaticValue::unknown();
      const StaticValue any_index[] = {StaticValue::some_number(Type::I32)};
      if (!stmt.targets.empty()) assign(*stmt.targets[0], static_index(subject, any_index), frame);
      for (const ast::Body& body : stmt.bodies) {
        for (const auto& inner : body) {
          run(*inner, frame);
          if (stmt.kind == StmtKind::Try) join_into(frame.at_exits, frame.slots);
        }
      }
      join_into(frame.slots, before);
      join_into(frame.slots, frame.at_exits);
      // Equal slots may hold other arrays, or cells that were stored in, which only a second round sees.
      if (frame.slots == before && ((forgotten_ == forgotten_before && !is_deep()) || round > 0)) return;
    }
  }

  StaticValue variable(const ast::Expr& name, Frame& frame) {
    if (name.slot >= 0 && !frame.slots[name.slot].is(Kind::Undefined)) return frame.slots[name.slot];
    StaticValue function{.kind = Kind::Function, .text = name.text};
    for (const ast::Function* overload : program_.find_function(*frame.function.module, name.text))
      function.overloads.push_back({overload});
    if (function.overloads.empty() && ast::names_null(name.text))
      return StaticValue::instance(ast::null_class);
    const std::optional<Number> constant = named_constant(name.text, scalar_);
    return constant && function.overloads.empty() ? StaticValue::of(*constant) : function;
  }

  StaticValues operands(const ast::Expr& expr, Frame& frame, size_t first = 0) {
    StaticValues values;
    for (size_t i = first; i < expr.operands.size(); ++i)
      values.push_back(evaluate(*expr.operands[i], frame));
    return values;
  }

  StaticValue elementwise(Fn fn, const StaticValues& values) {
    StaticValue result = static_apply(fn, values, scalar_);
    if (is_deep()) sizes_.note_alike(values, result);
    return result;
  }

  StaticValue operation(const ast::Expr& expr, const StaticValues& values) {
    const bool may_be_product =
        expr.may_be_matrix_product && std::ranges::count(values, Kind::Number, &StaticValue::kind) == 0;
    if (may_be_product && is_matrix_product(values[0].shape.rank, values[1].shape.rank))
      return static_product(values[0], values[1]);
    const StaticValue result = elementwise(expr.fn, values);
    const bool has_unknown_rank = may_be_product && std::min(values[0].shape.rank, values[1].shape.rank) == 0;
    return has_unknown_rank && result.is(Kind::Array) ? StaticValue::array(result.type) : result;
  }

  StaticValue conditional(const StaticValues& values) const {
    if (values[0].is(Kind::Array)) return static_apply(Fn::Select, values, scalar_);
    StaticValue either = join(values[1], values[2]);
    either.is_guess = !values[0].is(Kind::Number);
    return either;
  }

  static StaticValue resting_on(const StaticValues& sources, StaticValue value) {
    value.is_guess = value.is_guess || std::ranges::any_of(sources, &StaticValue::is_guess);
    return value;
  }

  StaticValue evaluate(const ast::Expr& expr, Frame& frame) {
    StaticValue value = StaticValue::unknown();
    if (expr.kind != ExprKind::Call) {
      const StaticValues values = operands(expr, frame);
      value = resting_on(values, combine(expr, values, frame));
    } else if (const StaticValues results = call(expr, frame); !results.empty()) {
      value = results.front();
    }
    value.is_range = expr.kind == ExprKind::Range;
    return expr.annotation ? as_declared(value, *expr.annotation, scalar_) : value;
  }

  StaticValue combine(const ast::Expr& expr, const StaticValues& values, Frame& frame) {
    switch (expr.kind) {
      case ExprKind::Number:
        return StaticValue::of(convert(expr.number, literal_type(expr.number.type, scalar_)));
      case ExprKind::Colon: return {};
      case ExprKind::String: return {.kind = Kind::String, .text = expr.text};
      case ExprKind::Name: return variable(expr, frame);
      case ExprKind::Unary:
      case ExprKind::Binary: return operation(expr, values);
      case ExprKind::Conditional: return conditional(values);
      case ExprKind::Range: return static_range(values);
      case ExprKind::Vector:
        return values.size() == 1 && expr.operands[0]->kind == ExprKind::Range
                   ? values[0]
                   : static_vector(values, scalar_);
      case ExprKind::Cell:
        return is_deep() ? StaticValue::cell(std::ssize(values), values) : StaticValue::unknown();
      case ExprKind::Index: return index(expr, values);
      case ExprKind::Lambda: return close_over(*expr.function, frame);
      case ExprKind::Field: return fields_.read(values[0], expr.text, scalar_);
      case ExprKind::Make: return made(values, static_make(expr.made_rank, *expr.made, values, scalar_));
      default: return StaticValue::unknown();
    }
  }

  StaticValue made(const StaticValues& sizes, StaticValue array) {
    if (is_deep()) sizes_.note_made(sizes, array);
    return array;
  }

  StaticValue index(const ast::Expr& expr, const StaticValues& values) const {
    const std::span indices = std::span(values).subspan(1);
    const auto is_whole = [](const StaticValue& index) {
      return (index.is(StaticValue::Kind::Number) || index.is(StaticValue::Kind::Array)) &&
             is_integer(index.type);
    };
    if (expr.operands[0]->interpolation() != Interpolation::None && !std::ranges::all_of(indices, is_whole))
      return StaticValue::unknown();
    return item(values[0], indices, declared_rank(*expr.operands[0]));
  }

  StaticValues call(const ast::Expr& expr, Frame& frame) {
    StaticValues arguments;
    const StaticValue callee = expr.operands[0]->kind == ExprKind::Field
                                   ? method_or_field(*expr.operands[0], frame, arguments)
                                   : evaluate(*expr.operands[0], frame);
    if (!is_deep() || !callee.options) return call(callee, arguments, expr, frame);
    StaticValues results;
    for (const StaticValue& option : *callee.options)
      join_into(results, call(option, arguments, expr, frame));
    return results;
  }

  StaticValues call(const StaticValue& callee, StaticValues arguments, const ast::Expr& expr, Frame& frame) {
    if (callee.overloads.empty() || callee.overloads[0].function->location.file->is_library)
      return call_library(callee.text, expr, frame);
    std::ranges::move(operands(expr, frame, 1), std::back_inserter(arguments));
    const Labels labels = labels_of(expr);
    const bool has_no_instance =
        arguments.empty() || (!arguments[0].of_class && !arguments[0].is(Kind::Unknown));
    if (has_no_instance && labels.empty() && expr.operands[0]->kind == ExprKind::Name &&
        are_class_methods(callee.overloads, &StaticValue::Overload::function))
      return call_library(callee.text, expr, frame);
    if (const StaticValue::Overload* only = choose(callee, arguments, labels))
      return call(*only, in_order(*only->function, labels, arguments));
    StaticValues results;
    const ast::Class* made = nullptr;
    for (const StaticValue::Overload& overload : callee.overloads) {
      if (overload.function->constructs) made = overload.function->constructs;
      if (may_take(*overload.function, arguments, labels))
        join_into(results, call(overload, in_order(*overload.function, labels, arguments)));
    }
    // A further constructor seems to call itself where the arguments are not known.
    if (made && results.size() == 1 && results[0].is(Kind::Unknown)) {
      results[0] = StaticValue::instance(*made);
      results[0].is_guess = true;
    }
    return results;
  }

  // A method's `self` is added to the arguments.
  StaticValue method_or_field(const ast::Expr& callee, Frame& frame, StaticValues& arguments) {
    const StaticValue self = evaluate(*callee.operands[0], frame);
    StaticValue method{.kind = Kind::Function, .text = callee.text};
    for (const ast::Function* each :
         program_.find_methods(*frame.function.module, self.of_class, callee.text))
      method.overloads.push_back({each});
    if (callee.slot >= 0) method = frame.slots[callee.slot];
    if (method.overloads.empty() || (self.of_class && self.of_class->find(callee.text) >= 0))
      return fields_.read(self, callee.text, scalar_);
    arguments.push_back(self);
    return method;
  }

  StaticValues call_library(const std::string& name, const ast::Expr& expr, Frame& frame) {
    const Primitive* primitive = find_primitive(name, expr.operands.size() - 1);
    if (const Fn* fn = primitive ? primitive->as<Fn>() : nullptr) {
      const ast::ElementwiseCall called(*fn, expr);
      StaticValues values;
      for (const ast::ExprPtr& operand : called.operands) values.push_back(evaluate(*operand, frame));
      return {resting_on(values, elementwise(called.fn, values))};
    }
    const StaticValues arguments = operands(expr, frame, 1);
    if ((name == "parallel_do" || name == "serial_do") && arguments.size() >= 2)
      return launch(arguments, name == "serial_do", expr.location);
    if (is_deep() && name == "object") return {{.kind = Kind::Object}};
    if (is_deep() && name == "cell")
      return {StaticValue::cell(arguments.size() == 1 ? arguments[0].as_extent() : -1)};
    StaticValue result = static_call(name, arguments, scalar_);
    const Maker* maker = primitive ? primitive->as<Maker>() : nullptr;
    if (maker && program_.is_quasar(frame.function)) result.shape = quasar_shape(*maker, result.shape);
    if (is_deep()) sizes_.note_call(name, arguments, result);
    return {resting_on(arguments, maker ? made(arguments, result) : result)};
  }

  // Null unless the arguments settle it. A number whose value is unknown may have had another type.
  const StaticValue::Overload* choose(const StaticValue& callee, const StaticValues& arguments,
                                      const Labels& labels) const {
    try {
      std::vector<ArgumentType> types;
      for (const StaticValue& value : arguments) {
        if (value.is_guess || (value.is(Kind::Number) && !value.number)) return nullptr;
        types.push_back(argument_type(value));
      }
      return choose_overload(callee.overloads, types, scalar_, labels,
                             active_.empty() ? nullptr : active_.back());
    } catch (const NotKnown&) {
      return nullptr;
    }
  }

  StaticValue construct(const ast::Class& of_class, StaticValues fields) {
    fields.resize(of_class.fields.size());
    for (size_t i = 0; i < fields.size(); ++i) {
      const ast::TypeSpec& type = of_class.fields[i].type;
      if (type.length > 0 || type.is_reference) fields[i] = StaticValue::unknown();
      // Else a tree could grow with each round of a loop.
      if (fields[i].is(Kind::Instance) && fields[i].of_class != type.of_class)
        fields[i] = only_type_of(fields[i]);
      forget_items(fields[i]);
    }
    return StaticValue::instance(of_class, std::move(fields));
  }

  // Where an argument does not say what `T` is, it is taken for `scalar`.
  StaticValues call_generic(const StaticValue::Overload& overload, StaticValues arguments) {
    const ast::Function& generic = *overload.function;
    used_.insert(&generic);
    std::vector<ArgumentType> types(arguments.size());
    const ast::Function* function = nullptr;
    try {
      for (size_t i = 0; i < arguments.size(); ++i) {
        const ast::TypeSpec& type = parameter_for(generic, i).type;
        if (type.named.empty() || arguments[i].is(Kind::Undefined)) continue;
        arguments[i] = as_declared(arguments[i], type, scalar_);
        if (arguments[i].is(Kind::Unknown))
          arguments[i] = {.kind = Kind::Number, .type = scalar_, .is_guess = true};
        types[i] = argument_type(arguments[i]);
      }
      function = &program_.instantiate(generic, types);
    } catch (const NotKnown&) {
      return {StaticValue::unknown()};
    } catch (const Error&) {
      return {StaticValue::unknown()};
    }
    const bool is_guess = std::ranges::any_of(arguments, &StaticValue::is_guess);
    open_guesses_ += is_guess;
    StaticValues results = call({function, overload.captures}, arguments);
    open_guesses_ -= is_guess;
    for (StaticValue& result : results) result = resting_on(arguments, result);
    return results;
  }

  StaticValues call(const StaticValue::Overload& overload, const StaticValues& arguments,
                    bool is_general = false) {
    const ast::Function& function = *overload.function;
    if (function.kind == ast::FunctionKind::Kernel) return {};
    if (function.constructs) return {construct(*function.constructs, arguments)};
    if (!function.generics.empty()) return call_generic(overload, arguments);
    // What recursion passes is covered by one call that knows nothing.
    const auto depth = std::ranges::count(active_, &function);
    if (depth > 1 || active_.size() == deepest_calls) return {StaticValue::unknown()};
    used_.insert(&function);
    StaticValues slots(function.slot_names.size());
    Frame frame{function, slots};
    for (size_t i = 0; i < function.captures.size(); ++i) {
      const auto [slot, outer_slot] = function.captures[i];
      slots[slot] = function.enclosing ? overload.captures[i] : global(*function.module, outer_slot);
    }
    for (size_t i = 0; i < function.parameters.size(); ++i) {
      const ast::Parameter& parameter = function.parameters[i];
      const bool is_given =
          i < arguments.size() && !(arguments[i].is(Kind::Undefined) && parameter.default_value);
      StaticValue value = parameter.takes_rest ? StaticValue::unknown()
                          : is_given           ? arguments[i]
                                               : evaluate(*parameter.default_value, frame);
      slots[parameter.slot] =
          as_declared(depth > 0 || is_general ? only_type_of(value) : value, parameter.type, scalar_);
      // A function's loops serve any arguments, whatever its callers pass.
      slots[parameter.slot].mark = 0;
      if (is_deep()) sizes_.give_mark(slots[parameter.slot]);
    }
    active_.push_back(&function);
    StaticSizes::Extents callers_extents = std::exchange(sizes_.extents, {});
    run(function.body, frame);
    join_into(slots, frame.at_exits);
    StaticValues results;
    if (function.result) results.push_back(evaluate(*function.result, frame));
    active_.pop_back();
    sizes_.extents = std::move(callers_extents);
    for (const ast::Parameter& output : function.outputs) {
      results.push_back(
          as_declared(slots[output.slot].is(Kind::Undefined) ? StaticValue::unknown() : slots[output.slot],
                      output.type, scalar_));
    }
    return results;
  }

  StaticValue global(const ast::Module& module, int slot) const {
    const auto found = globals_.find(&module);
    return found == globals_.end() ? StaticValue::unknown() : found->second[slot];
  }

  StaticValues launch(const StaticValues& arguments, bool ordered, Location location) {
    StaticValues results;
    for (const StaticValue& kernel : is_deep() ? options_of(arguments.back()) : std::span(arguments).last(1))
      join_into(results, launch(kernel, arguments, ordered, location));
    return results;
  }

  StaticValues launch(const StaticValue& kernel, const StaticValues& arguments, bool ordered,
                      Location location) {
    if (kernel.overloads.empty()) return {};
    StaticValues roots(arguments.begin(), arguments.end() - 1);
    roots[0] = kernel;
    StaticLaunch launch{scope(std::move(roots)), arguments.front(), ordered, location, open_tries_ > 0};
    launch.roots[0].is_guess = kernel.is_guess || open_guesses_ > 0;
    // A later store must not reach back into this launch's grid.
    if (launch.dims.items) launch.dims.items = std::make_shared<StaticValues>(*launch.dims.items);
    for (const StaticValue& root : launch.roots) forget_items(root);
    launches_.push_back(std::move(launch));

    StaticValues results;
    for (const StaticValue::Overload& overload : kernel.overloads) used_.insert(overload.function);
    for (const ast::Parameter& output : kernel.overloads[0].function->outputs) {
      results.push_back(as_declared(StaticValue::unknown(), output.type, scalar_));
    }
    return results;
  }

  Program& program_;
  Type scalar_;
  Insight insight_;
  std::map<const ast::Module*, StaticValues> globals_;
  std::vector<const ast::Function*> active_;
  std::set<const ast::Function*> used_;
  StaticValues defined_;
  std::vector<StaticLaunch> launches_;
  std::vector<StaticLoop> loops_;
  int open_loop_ = -1;
  bool is_uncalled_ = false;
  StaticFields fields_;
  StaticSizes sizes_;
  int open_tries_ = 0;
  int open_guesses_ = 0;  // Calls of generic functions whose `T` is not sure.
  int64_t steps_ = 0;
  int64_t forgotten_ = 0;
};

}  // namespace

StaticSites find_sites(Program& program, const ast::Module& module, Type scalar, Insight insight) {
  return LaunchFinder(program, scalar, insight).find(module);
}

}  // namespace qc::lower
