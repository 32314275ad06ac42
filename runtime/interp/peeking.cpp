// Reading a value where it lies spares copying its handle to the stack, which costs more than comparing two
// strings does. Whatever these functions give up on is then computed the usual way.
#include "runtime/interp/interpreter.h"

namespace qc::interp {

using ast::ExprKind;

Value* Interpreter::peek_part(const Expr& expr) {
  const Value* base =
      expr.kind == ExprKind::Field || expr.kind == ExprKind::Index ? peek(*expr.operands[0]) : nullptr;
  if (!base) return nullptr;
  if (expr.kind == ExprKind::Field) return base->object() ? peek_field(expr, *base) : nullptr;
  if (expr.operands.size() != 2) return nullptr;
  if (Object* const object = base->object()) {
    const Value* name = object->of_class ? nullptr : peek(*expr.operands[1]);
    const auto found = name && name->string() ? object->fields.find(*name->string()) : object->fields.end();
    return found == object->fields.end() ? nullptr : &found->second;
  }
  Number index;
  if (!base->cell() || base->cell()->extents.rank > 0 || !peek_int(*expr.operands[1], index)) return nullptr;
  std::vector<Value>& items = base->cell()->items;
  return index.integer >= 0 && index.integer < std::ssize(items) ? &items[index.integer] : nullptr;
}

// A site that meets many objects seldom takes the time to remember one.
Value* Interpreter::peek_field(const Expr& expr, const Value& base) {
  constexpr unsigned patience = 16;
  Object* const object = base.object();
  FieldSite& known = field_sites_[(reinterpret_cast<uintptr_t>(&expr) >> 4) % field_sites_.size()];
  if (known.expr == &expr && known.object == object) {
    set_declared(expr, known.declared);
    return known.field;
  }
  const auto found = object->fields.find(expr.text);
  if (found == object->fields.end()) return nullptr;
  const int index = object->of_class ? object->of_class->find(expr.text) : -1;
  set_declared(expr, index < 0 ? nullptr : &object->of_class->fields[index].type);
  if (++known.misses == patience)
    known = {&expr, object, &found->second, expr.declared, std::get<ObjectPtr>(base)};
  return &found->second;
}

bool Interpreter::peek_int(const Expr& expr, Number& out) {
  if (expr.kind == ExprKind::Number) return expr.number.type == Type::I32 && set_number(out, expr.number);
  if (expr.kind == ExprKind::Binary) {
    Number right;
    return peek_int(*expr.operands[0], out) && peek_int(*expr.operands[1], right) &&
           try_ints(expr.fn, out.integer, right.integer, out) && out.type == Type::I32;
  }
  if (expr.kind == ExprKind::Call) {
    Number period;
    const CallSite& known = site(expr);
    return known.route == CallSite::Route::Elementwise && known.fn == Fn::Mod &&
           peek_int(*expr.operands[1], out) && peek_int(*expr.operands[2], period) && out.integer >= 0 &&
           period.integer > 0 && set_integer(out, out.integer % period.integer);
  }
  const Value* held = peek(expr);
  return held && held->number() && held->number()->type == Type::I32 && set_number(out, *held->number());
}

bool Interpreter::peek_text(const Expr& expr, std::string_view& out) {
  const Value* held = peek(expr);
  if (held ? held->string() != nullptr : expr.kind == ExprKind::String) {
    out = held ? *held->string() : expr.text;
    return true;
  }
  if (held || expr.kind != ExprKind::Index || expr.operands.size() != 2 || !peek_text(*expr.operands[0], out))
    return false;
  const Expr& index = *expr.operands[1];
  const bool is_range = index.kind == ExprKind::Range && index.operands.size() == 2;
  Number first;
  Number last;
  if (!peek_int(is_range ? *index.operands[0] : index, first)) return false;
  if (!(is_range ? peek_int(*index.operands[1], last) : set_number(last, first))) return false;
  if (first.integer < 0 || last.integer < first.integer || last.integer >= std::ssize(out)) return false;
  out = out.substr(first.integer, last.integer - first.integer + 1);
  return true;
}

bool Interpreter::peek_count(const Expr& expr, Number& out) {
  const Value* held = expr.annotation ? nullptr : peek(expr);
  if (const Value* array = held || expr.kind != ExprKind::Field ? nullptr : peek(*expr.operands[0]);
      array && is_instance_array(*array)) {
    const ast::Class& own = *array->object()->of_class;
    const int field = own.find(expr.text);
    return field >= 0 && set_number(out, Number::of_count(array->object()->shape().count() *
                                                          std::max(own.fields[field].type.length, 1)));
  }
  if (!held) return false;
  const int64_t count = held->string()  ? std::ssize(*held->string())
                        : held->cell()  ? std::ssize(held->cell()->items)
                        : held->array() ? held->array()->count()
                                        : -1;
  return count >= 0 && set_number(out, Number::of_count(count));
}

}  // namespace qc::interp
