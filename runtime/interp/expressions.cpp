#include "compiler/support/thresholds.h"
#include "runtime/builtins/matrix_product.h"
#include "runtime/interp/arrays/eager.h"
#include "runtime/interp/interpreter.h"

namespace qc::interp {
namespace {

using ast::ExprKind;

const ast::TypeSpec* declaration(const ast::Expr& expr) {
  return expr.kind == ExprKind::Name || expr.kind == ExprKind::Field ? expr.declared : nullptr;
}

}  // namespace

bool Interpreter::compute_compound(const Expr& expr, Number& out) {
  switch (expr.kind) {
    case ExprKind::Number:
      if (expr.number.type != Type::F64) return compute_other(expr, out);
      return scalar_ == Type::F32 ? set_real(out, static_cast<float>(expr.number.real))
                                  : set_number(out, expr.number);
    case ExprKind::Unary: return elementwise(expr, expr.fn, expr.operands, out);
    case ExprKind::String: return give_copy(literal(expr), out);
    case ExprKind::Field: return give_field(expr, out);
    case ExprKind::Conditional: return conditional(expr, out);
    default: return compute_other(expr, out);
  }
}

bool Interpreter::compute_other(const Expr& expr, Number& out) {
  switch (expr.kind) {
    case ExprKind::Number:
      return set_number(out, Number::of_complex({expr.number.real, expr.number.imag}, complex_type(scalar_)));
    case ExprKind::Name: return give(lookup(expr), out);
    case ExprKind::Range: {
      const Range items = range(expr);
      return give(Term::range(items.first, items.step, items.count), out);
    }
    case ExprKind::Vector: return give(vector_literal(expr), out);
    case ExprKind::Cell: return give(cell_literal(expr), out);
    case ExprKind::Lambda: return give(close_over(*expr.function, frame_.slots), out);
    case ExprKind::Make: return give(make(expr), out);
    default: fail(expr.location, "`{}` is not a value", expr.kind == ExprKind::Colon ? ':' : '_');
  }
}

// The commonest operands need no call, and so no stack frame.
template <Fn fn>
bool Interpreter::binary(Interpreter& self, const Expr& expr, Number& out) {
  const Number* left = self.number_at_hand(*expr.operands[0]);
  const Number* right = left ? self.number_at_hand(*expr.operands[1]) : nullptr;
  return (right && try_operator(fn, *left, *right, out)) || binary_of_any<fn>(self, expr, out);
}

template <Fn fn>
bool Interpreter::binary_of_any(Interpreter& self, const Expr& expr, Number& out) {
  if constexpr (fn == Fn::And || fn == Fn::Or) return self.logical(expr, out);
  if constexpr (fn == Fn::Eq || fn == Fn::Ne) {
    if (expr.operands[1]->kind != ExprKind::Number && self.compare_texts(expr, out)) return true;
  }
  Number room;
  const Number* left = self.find_number(*expr.operands[0], out);
  const Number* right = self.find_number(*expr.operands[1], room);
  return (left && right && try_operator(fn, *left, *right, out)) ||
         self.finish_binary(expr, fn, expr.operands, left, right, out);
}

Interpreter::BinaryOperators Interpreter::binary_operators(bool checks_nan) {
  const auto instances = []<size_t... fn>(std::index_sequence<fn...>) {
    return std::array{&binary<static_cast<Fn>(fn)>...};
  };
  BinaryOperators all = instances(std::make_index_sequence<std::tuple_size_v<BinaryOperators>>());
  const BinaryOperator without_shortcuts = [](Interpreter& self, const Expr& expr, Number& out) {
    return self.elementwise(expr, expr.fn, expr.operands, out);
  };
  if (checks_nan) std::fill_n(all.begin(), static_cast<int>(Fn::Pow) + 1, without_shortcuts);
  return all;
}

// An operand that is null is on the stack.
bool Interpreter::finish_binary(const Expr& expr, Fn fn, Exprs sources, const Number* left,
                                const Number* right, Number& out) {
  at(expr);
  if (left && right) return set_number(out, calculated(fn, *left, *right));
  if (left) insert_below_top({left, 1});
  if (right) stack_.emplace_back(*right);
  return apply_to_stack(fn, 2, sources, expr.may_be_matrix_product, out);
}

bool Interpreter::logical(const Expr& expr, Number& out) {
  Number room;
  const Number* left = find_number(*expr.operands[0], out);
  if (left && left->is_true() == (expr.fn == Fn::Or)) return set_integer(out, left->is_true(), Type::Bool);
  if (!left) push_where(stack_.size() - 1, expr.fn == Fn::And, *expr.operands[1]);
  const Number* right = left ? find_number(*expr.operands[1], room) : nullptr;
  return right ? set_integer(out, right->is_true(), Type::Bool)
               : finish_binary(expr, expr.fn, expr.operands, left, nullptr, out);
}

void Interpreter::push_where(size_t test, bool truth, const Expr& expr) {
  std::optional<Term> guard;
  if (Operand& own = stack_[test]; watches_nan() && own.is_numeric()) guard = term_of(force(own));
  const NanCheck::Guard guarded(nans_, std::move(guard), truth);
  push(expr);
}

bool Interpreter::conditional(const Expr& expr, Number& out) {
  if (compute(*expr.operands[0], out)) return compute(*expr.operands[out.is_true() ? 1 : 2], out);
  const size_t test = stack_.size() - 1;
  push_where(test, true, *expr.operands[1]);
  push_where(test, false, *expr.operands[2]);
  at(expr);
  return apply_to_stack(Fn::Select, 3, expr.operands, false, out);
}

bool Interpreter::elementwise(const Expr& expr, Fn fn, Exprs arguments, Number& out) {
  if (arguments.size() == 2) {
    Number room;
    const Number* left = find_number(*arguments[0], out);
    return finish_binary(expr, fn, arguments, left, find_number(*arguments[1], room), out);
  }
  std::array<Number, 3> numbers;
  const bool are_numbers = compute_all(arguments, numbers.data());
  at(expr);
  if (!are_numbers) return apply_to_stack(fn, arguments.size(), arguments, false, out);
  const std::span given = std::span(numbers).first(arguments.size());
  if (watches_nan()) nans_.numbers(fn, given);
  return set_number(out, evaluate(fn, given, scalar_));
}

bool Interpreter::compute_all(Exprs exprs, Number* numbers) {
  for (size_t i = 0; i < exprs.size(); ++i) {
    if (exprs[i]->kind == ExprKind::Colon) {
      stack_.emplace_back();
    } else if (compute(*exprs[i], numbers[i])) {
      continue;
    }
    insert_below_top({numbers, i});
    push_indices(exprs.subspan(i + 1));
    return false;
  }
  return true;
}

void Interpreter::insert_below_top(std::span<const Number> numbers) {
  for (const Number& number : numbers) stack_.emplace(stack_.end() - 1, number);
}

ArrayPtr Interpreter::multiplied(const Term& left, const Term& right) {
  const ArrayPtr rows = array_of(left);
  const ArrayPtr columns = array_of(right);
  const HostWork work(HostWork::Kind::Builtin, "*");
  ArrayPtr product = matrix_product(context_, *rows, *columns);
  if (watches_nan()) NanCheck::matrix_product(*rows, *columns, *product);
  return product;
}

Term Interpreter::applied(Fn fn, std::vector<Term> operands, const Term* mask) {
  if (std::optional<Term> range = mask ? std::nullopt : Term::apply_to_range(fn, operands))
    return std::move(*range);
  bool has_vec_as_column = false;
  Term result = Term::apply(fn, std::move(operands), scalar_, &has_vec_as_column);
  if (has_vec_as_column && !program_.is_quasar() && here() && !here().file->is_library) {
    Diagnostic warning = vec_as_column_warning();
    context_.warn(std::move(warning.message), std::move(warning.fix));
  }
  if (watches_nan()) nans_.elements(result);
  // Its type is the only one that depends on the values.
  if (fn == Fn::NextPow2 && result.shape().rank > 0 && result.shape().count() > 0) {
    const Number greatest = arrays_.fold(Fn::Max, result.operands[0], mask, {});
    result.type = evaluate(fn, {&greatest, 1}, scalar_).type;
  }
  return result;
}

bool Interpreter::apply_to_stack(Fn fn, size_t count, Exprs sources, bool may_be_matrix_product,
                                 Number& out) {
  const std::span operands = std::span(stack_).last(count);
  if (count == 2 && !(operands[0].is_numeric() && operands[1].is_numeric())) {
    if (fn == Fn::Add && operands[0].value.string() && operands[1].value.string()) {
      append_text(operands[0].value, *operands[1].value.string());
      stack_.pop_back();
      return false;
    }
    if (fn == Fn::Eq || fn == Fn::Ne) {
      set_integer(out, are_equal(operands[0].value, operands[1].value, scalar_) == (fn == Fn::Eq),
                  Type::Bool);
      stack_.pop_back();
      stack_.pop_back();
      return true;
    }
  }
  return apply_to_terms(fn, operands, sources, may_be_matrix_product, out);
}

bool Interpreter::apply_to_terms(Fn fn, std::span<Operand> operands, Exprs sources,
                                 bool may_be_matrix_product, Number& out) {
  const size_t count = operands.size();
  const size_t first = stack_.size() - count;
  std::unique_ptr<Term> mask = take_common_mask(operands);
  std::vector<Term> terms;
  terms.reserve(count);
  for (size_t i = 0; i < count; ++i) {
    terms.push_back(term_of(std::move(operands[i]), sources.empty() ? nullptr : declaration(*sources[i])));
  }
  stack_.resize(first);

  if (may_be_matrix_product && !mask && is_matrix_product(terms[0], terms[1]))
    return give(Value(multiplied(terms[0], terms[1])), out);
  Term result = applied(fn, std::move(terms), mask.get());
  if (result.shape().rank == 0) return set_number(out, element_at(result, {}, scalar_));
  const bool is_long = result.node_count() > threshold::term_nodes();
  stack_.emplace_back(std::move(result)).mask = std::move(mask);
  if (is_long) force(stack_.back());
  return false;
}

// As in MATLAB, an array holds when it is not empty and has no 0.
bool Interpreter::pop_truth(const Expr& condition) {
  at(condition);
  Operand operand = pop();
  if (!operand.is_numeric()) fail("a condition is a number, not {}", describe(operand.value, scalar_));
  Array& array = *force(operand).array();
  for (int64_t i = 0; i < array.count(); ++i) {
    if (!array.get(i).is_true()) return false;
  }
  return array.count() > 0;
}

bool Interpreter::give(Operand operand, Number& out) {
  if (const Number* number = operand.value.number()) return set_number(out, *number);
  stack_.push_back(std::move(operand));
  return false;
}

[[gnu::flatten]] const Number* Interpreter::push_copy(const Value& value) {
  stack_.emplace_back(value);
  return nullptr;
}

void Interpreter::push(const Expr& expr) {
  Number number;
  if (compute(expr, number)) stack_.emplace_back(number);
}

Operand Interpreter::pop() {
  Operand top = std::move(stack_.back());
  stack_.pop_back();
  return top;
}

Value Interpreter::value_of(const Expr& expr) {
  Number number;
  if (compute(expr, number)) return number;
  Operand operand = pop();
  return std::move(force(operand));
}

Value& Interpreter::force(Operand& operand) {
  if (operand.term) {
    if (operand.mask) gather_masked(operand);
    operand.value = arrays_.materialize(*operand.term, here());
    operand.term.reset();
  }
  return operand.value;
}

// A variable shares an array of another type than it declares, and converts what it reads.
Term Interpreter::term_of(Operand operand, const ast::TypeSpec* declared) {
  if (operand.mask) gather_masked(operand);
  if (operand.term) return std::move(*operand.term);
  if (operand.value.number()) return Term::of(*operand.value.number());
  if (!operand.value.array()) {
    throw Error({},
                fmt::format("a number or an array is needed here, not {}", describe(operand.value, scalar_)),
                operand.value.string()             ? "to join text and numbers, use sprintf or num2str"
                : is_instance_array(operand.value) ? "take one field of all, as in `p.name`"
                : operand.value.closure()          ? "a call needs round brackets, as in `rand()`"
                                                   : "");
  }
  Term term = Term::of(std::get<ArrayPtr>(std::move(operand.value)));
  if (declared && declared->kind == ast::TypeSpec::Kind::Array) {
    term.convert(declared->element_for(scalar_));
    if (declared->rank == 1 && is_vector(term.shape())) term.reshape({term.shape().count()});
    if (declared->rank == 2 && term.shape().rank == 1) term.reshape({1, term.shape()[0]});
  }
  return term;
}

void Interpreter::settle() {
  for (size_t i = frame_.settled; i < stack_.size(); ++i) force(stack_[i]);
}

}  // namespace qc::interp
