#include "compiler/sema/generics.h"

#include "compiler/sema/type_names.h"
#include "compiler/support/error.h"
#include "compiler/support/shapes.h"

namespace qc::sema {
namespace {

using ast::TypeSpec;
using Kind = TypeSpec::Kind;

class Cloner {
 public:
  std::unique_ptr<ast::Function> run(const ast::Function& function) {
    std::unique_ptr<ast::Function> copy = clone(function, function.enclosing);
    for (ast::Expr* name : declared_) {
      if (const auto moved = moved_.find(name->declared); moved != moved_.end())
        name->declared = moved->second;
    }
    return copy;
  }

 private:
  std::unique_ptr<ast::Function> clone(const ast::Function& from, const ast::Function* enclosing) {
    auto to = std::make_unique<ast::Function>(ast::Function{.name = from.name,
                                                            .location = from.location,
                                                            .kind = from.kind,
                                                            .generics = from.generics,
                                                            .module = from.module,
                                                            .enclosing = enclosing,
                                                            .slot_names = from.slot_names,
                                                            .captures = from.captures,
                                                            .self_slot = from.self_slot});
    to->parameters = clone(from.parameters, *to);
    to->outputs = clone(from.outputs, *to);
    to->body = clone(from.body, *to);
    to->result = clone(from.result, *to);
    return to;
  }

  std::vector<ast::Parameter> clone(const std::vector<ast::Parameter>& list, const ast::Function& owner) {
    std::vector<ast::Parameter> copies;
    copies.reserve(list.size());
    for (const ast::Parameter& from : list) {
      copies.push_back({from.name, from.location, from.type, clone(from.default_value, owner),
                        from.takes_rest, from.slot});
      moved_[&from.type] = &copies.back().type;
    }
    return copies;
  }

  ast::Body clone(const ast::Body& body, const ast::Function& owner) {
    ast::Body copies;
    for (const auto& from : body) {
      ast::Stmt& to = *copies.emplace_back(std::make_unique<ast::Stmt>(ast::Stmt{from->kind,
                                                                                 from->location,
                                                                                 {},
                                                                                 clone(from->value, owner),
                                                                                 {},
                                                                                 from->fn,
                                                                                 from->may_be_matrix_product,
                                                                                 from->order}));
      for (const ast::ExprPtr& target : from->targets) to.targets.push_back(clone(target, owner));
      for (const ast::Body& inner : from->bodies) to.bodies.push_back(clone(inner, owner));
      if (from->function) to.function = clone(*from->function, &owner);
    }
    return copies;
  }

  ast::ExprPtr clone(const ast::ExprPtr& from, const ast::Function& owner) {
    if (!from) return nullptr;
    auto to = std::make_unique<ast::Expr>(ast::Expr{.kind = from->kind,
                                                    .location = from->location,
                                                    .text = from->text,
                                                    .number = from->number,
                                                    .fn = from->fn,
                                                    .may_be_matrix_product = from->may_be_matrix_product,
                                                    .annotation = from->annotation,
                                                    .label = from->label,
                                                    .made_rank = from->made_rank,
                                                    .slot = from->slot,
                                                    .declared = from->declared});
    for (const ast::ExprPtr& operand : from->operands) to->operands.push_back(clone(operand, owner));
    if (from->function) to->function = clone(*from->function, &owner);
    if (from->made) to->made = std::make_unique<TypeSpec>(*from->made);
    if (from->annotation && to->annotation) moved_[&*from->annotation] = &*to->annotation;
    if (to->declared) declared_.push_back(to.get());
    return to;
  }

  std::map<const TypeSpec*, const TypeSpec*> moved_;
  std::vector<ast::Expr*> declared_;
};

// Of the argument, or of its elements.
TypeSpec type_given(const ArgumentType& argument, bool of_elements) {
  const Type element = argument.element == Type::Bool ? Type::I32 : argument.element;
  const int rank = of_elements ? 0 : argument.extents.rank();
  const Kind kind = !of_elements                       ? argument.kind
                    : argument.kind == Kind::Instances ? Kind::Instance
                    : argument.kind == Kind::Cell      ? Kind::Any
                                                       : Kind::Number;
  if (argument.of_class && argument.of_class->is_null()) return {};
  return {.kind = kind, .element = element, .rank = rank, .of_class = argument.of_class};
}

std::string text_of(const TypeSpec& type) {
  if (type.kind != Kind::Number && type.kind != Kind::Array && !type.of_class) return "??";
  const std::string element(type.of_class ? type.of_class->name : type_name(type.element));
  return type.rank > 0 ? fmt::format("{}[{}]", array_kind(type.rank), element) : element;
}

// Arrays decide before numbers do, and several give the type that holds them all.
TypeSpec bind(const ast::Function& function, const std::string& name,
              std::span<const ArgumentType> arguments) {
  for (const bool of_elements : {true, false}) {
    std::optional<TypeSpec> bound;
    for (size_t i = 0; i < std::min(arguments.size(), function.parameters.size()); ++i) {
      const TypeSpec& declared = function.parameters[i].type;
      if (declared.named != name || declared.kind != (of_elements ? Kind::Array : Kind::Any) ||
          arguments[i].is_omitted())
        continue;
      const TypeSpec given = type_given(arguments[i], of_elements);
      if (!bound) bound = given;
      if (bound->element != given.element) bound->element = common_type(bound->element, given.element);
    }
    if (bound) return *bound;
  }
  throw Error({}, fmt::format("no argument of `{}` says what `{}` is", function.name, name),
              fmt::format("declare a parameter with it, as in `x : vec[{0}]` or `x : {0}`", name));
}

}  // namespace

const ast::Function& Generics::instantiate(const ast::Function& generic,
                                           std::span<const ArgumentType> arguments) {
  TypeTable bound;
  Binding key;
  for (const std::string& name : generic.generics) {
    TypeSpec& type = bound[name] = bind(generic, name, arguments);
    type.text = text_of(type);
    key.emplace_back(type.kind, type.element, type.rank, type.of_class);
  }
  std::unique_ptr<ast::Function>& copy = copies_[{&generic, key}];
  if (copy) return *copy;
  copy = Cloner().run(generic);
  copy->generics.clear();
  bind_types(*copy, bound);
  return *copy;
}

}  // namespace qc::sema
