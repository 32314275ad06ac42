// Masks on large arrays. `x[mask]` stays a term over all of `x`, with the mask beside it, through elementwise
// operations with numbers and with other selections by the same mask. A reduction, or an assignment under
// that mask, then needs no list of positions. Anything else gathers the selected elements first, and
// values that are assigned are first spread to their places.
#include <algorithm>
#include <utility>

#include "runtime/builtins/mask_selector.h"
#include "runtime/interp/interpreter.h"

namespace qc::interp {
namespace {

// The selected elements of each whole array in the term are at `positions` of `source(array)`.
void select_leaves(Term& term, const Layout& positions,
                   const std::function<ArrayPtr(const ArrayPtr&)>& source) {
  if (term.kind == Term::Kind::Constant) return;
  term.layout = term.array ? positions : Layout{positions.shape};
  if (term.array) term.array = source(term.array);
  for (Term& operand : term.operands) select_leaves(operand, positions, source);
}

// Gives the library a stack of its own, so that references to the operands stay valid.
class StackAside {
 public:
  StackAside(std::vector<Operand>& stack, size_t& settled)
      : stack_(stack),
        settled_(settled),
        operands_(std::exchange(stack, {})),
        was_settled_(std::exchange(settled, 0)) {}
  StackAside(const StackAside&) = delete;
  StackAside& operator=(const StackAside&) = delete;
  ~StackAside() {
    stack_ = std::move(operands_);
    settled_ = was_settled_;
  }

 private:
  std::vector<Operand>& stack_;
  size_t& settled_;
  std::vector<Operand> operands_;
  size_t was_settled_;
};

bool is_under(const Operand& operand, const Term& mask) {
  return operand.value.number() || (operand.mask && *operand.mask == mask);
}

}  // namespace

// The top operand, if it is a mask that should stay a term.
std::optional<Term> Interpreter::lazy_mask(const Expr& indexed, const Array& array) {
  Operand& index = stack_.back();
  // As a mask, a quotient is not truncated.
  if (Term* term = index.term.get(); indexed.operands.size() == 2 && term &&
                                     term->kind == Term::Kind::Apply && term->fn == Fn::IndexOfQuotient &&
                                     is_mask(subject(*indexed.operands[0], array.shape()), *term))
    *term = Term::apply(Fn::Div, std::move(term->operands), scalar_);
  if (indexed.operands.size() != 2 || !arrays_.may_fuse(array.count()) || index.mask ||
      !(index.term || index.value.array())) {
    return std::nullopt;
  }
  Term mask = index.term ? *index.term : term_of(index.value);
  if (!is_mask(subject(*indexed.operands[0], array.shape()), mask)) return std::nullopt;
  mask.reshape(array.shape());
  return mask;
}

void Interpreter::gather_masked(Operand& operand) {
  const Term mask = std::move(*operand.mask);
  operand.mask.reset();
  if (!MaskSelector::suit(context_, mask.shape().count()))
    return select_leaves(*operand.term, select_where(array_of(mask)), std::identity());
  const StackAside aside(stack_, frame_.settled);
  MaskSelector selector(context_, array_of(mask), here());
  std::map<ArrayPtr, ArrayPtr> taken;
  select_leaves(*operand.term, Layout::dense({selector.selected()}), [&](const ArrayPtr& all) {
    return taken.contains(all) ? taken[all] : taken[all] = selector.take(all);
  });
}

std::unique_ptr<Term> Interpreter::take_common_mask(std::span<Operand> operands) {
  const auto masked =
      std::ranges::find_if(operands, [](const Operand& operand) { return operand.mask != nullptr; });
  if (masked == operands.end() || !std::ranges::all_of(operands, [&](const Operand& operand) {
        return is_under(operand, *masked->mask);
      })) {
    return nullptr;
  }
  std::unique_ptr<Term> mask = std::move(masked->mask);
  for (Operand& operand : operands) operand.mask.reset();
  return mask;
}

// Every element is written, those outside the mask with their old value.
bool Interpreter::store_masked(const Expr& target, const ArrayPtr& array, const Stmt* update) {
  std::optional<Term> mask = lazy_mask(target, *array);
  if (!mask) return false;
  if (Operand& source = stack_[stack_.size() - 2]; !is_under(source, *mask)) {
    if (!source.is_numeric() || !MaskSelector::suit(context_, array->count())) return false;
    const StackAside aside(stack_, frame_.settled);
    Term given = term_of(std::move(source));
    if (!update) given.convert(type_to_hold(*array, given));
    const ArrayPtr values = array_of(given);
    source = Value(values);
    if (!is_vector(values->shape()) || values->count() < 2 || (update && values->rank() > 1)) return false;
    const ArrayPtr flags = array_of(*mask);
    MaskSelector selector(context_, flags, here());
    if (selector.selected() != values->count()) return false;
    source = Value(selector.spread(values));
    mask = Term::of(flags);
  }
  stack_.pop_back();
  stack_.back().mask.reset();
  Term value = term_of(pop());
  if (update) value = apply(update->fn, scalar_, Term::of(array), std::move(value));
  const Type type = type_to_hold(*array, value);
  Term old = Term::of(array);
  value.convert(type);
  old.convert(type);
  arrays_.store(array, Layout::dense(array->shape()),
                apply(Fn::Select, scalar_, std::move(*mask), std::move(value), std::move(old)), here());
  return true;
}

}  // namespace qc::interp
