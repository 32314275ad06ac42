#include "compiler/sema/makers.h"

#include <set>
#include <utility>

#include "compiler/sema/walk.h"
#include "compiler/support/shapes.h"
#include "compiler/syntax/words.h"

namespace qc::sema {
namespace {

using ast::Expr;
using ast::ExprKind;
using Kind = ast::TypeSpec::Kind;

void add_variables(const ast::Body& body, std::set<std::string>& names) {
  for (const auto& stmt : body) {
    for (const ast::ExprPtr& target : stmt->targets) {
      if (target->kind == ExprKind::Name) names.insert(target->text);
    }
    for (const ast::Body& inner : stmt->bodies) add_variables(inner, names);
  }
}

std::set<std::string> variables_of(const ast::Function& function) {
  std::set<std::string> names;
  for (const auto* list : {&function.parameters, &function.outputs}) {
    for (const ast::Parameter& parameter : *list) names.insert(parameter.name);
  }
  add_variables(function.body, names);
  return names;
}

// Of `vec`, `mat`, `cube` and `cube{4}` before one index; else 0.
int rank_before_brackets(const Expr& expr) {
  if (expr.kind != ExprKind::Index || expr.operands.size() != 2 || expr.operands[0]->kind != ExprKind::Name)
    return 0;
  for (int rank = 1; rank <= max_rank; ++rank) {
    if (array_kind(rank) == expr.operands[0]->text) return rank;
  }
  return 0;
}

ast::TypeSpec type_spelt(const Expr& name) {
  const bool is_reference = name.text.starts_with('^');
  const std::string bare = name.text.substr(is_reference);
  const ast::TypeSpec named{
      .text = name.text, .is_reference = is_reference, .named = bare, .named_at = name.location};
  return syntax::named_type(name.text).value_or(named);
}

class MakerFinder : public Walker {
 public:
  MakerFinder(ast::Module& module, const TypeTable& types,
              const std::function<bool(const std::string&)>& is_given)
      : module_(module), types_(types), is_given_(is_given) {}

 private:
  // By a variable that is in sight here.
  bool is_taken(const std::string& name) {
    return is_given_(name) || std::ranges::any_of(open_, [&](const ast::Function* function) {
             if (!variables_.contains(function)) variables_[function] = variables_of(*function);
             return variables_[function].contains(name);
           });
  }

  bool is_function(const std::string& name) const {
    return std::ranges::any_of(module_.top_level.body, [&](const auto& stmt) {
      return stmt->function && stmt->function->name == name;
    });
  }

  bool is_alias(const std::string& name) const {
    const auto given = types_.find(name);
    return std::ranges::count(module_.aliases, name, &ast::Parameter::name) > 0 ||
           (given != types_.end() &&
            !(given->second.kind == Kind::Instance && given->second.of_class->name == name));
  }

  bool is_type(const std::string& name) const {
    return syntax::named_type(name) || name.starts_with('^') || is_generic(name) || types_.contains(name) ||
           is_alias(name) ||
           std::ranges::any_of(module_.classes, [&](const auto& own) { return own->name == name; });
  }

  std::optional<ast::TypeSpec> element_of(const Expr& callee) {
    const Expr& inside = *callee.operands[1];
    const std::string& kind = callee.operands[0]->text;
    if (rank_before_brackets(inside) > 0)
      return is_taken(inside.operands[0]->text) ? std::nullopt : syntax::named_type(inside.operands[0]->text);
    if (inside.kind != ExprKind::Name) return std::nullopt;
    const bool is_index = is_type(inside.text) ? is_taken(kind) && is_taken(inside.text) : is_taken(kind);
    return is_index ? std::nullopt : std::optional(type_spelt(inside));
  }

  void visit(Expr& call) override {
    if (call.kind != ExprKind::Call) return;
    const Expr& callee = *call.operands[0];
    std::optional<ast::TypeSpec> made;
    if (callee.kind == ExprKind::Name) {
      if (is_generic(callee.text) ||
          (is_alias(callee.text) && !is_taken(callee.text) && !is_function(callee.text)))
        made = type_spelt(callee);
    } else if (rank_before_brackets(callee) > 0 && call.operands.back()->label.empty()) {
      made = element_of(callee);
    }
    if (!made) return;
    call.kind = ExprKind::Make;
    call.made = std::make_unique<ast::TypeSpec>(std::move(*made));
    call.made_rank = rank_before_brackets(callee);
    call.operands.erase(call.operands.begin());
  }
  using Walker::visit;

  ast::Module& module_;
  const TypeTable& types_;
  const std::function<bool(const std::string&)>& is_given_;
  std::map<const ast::Function*, std::set<std::string>> variables_;
};

std::string conversion_to(const ast::TypeSpec& type) {
  if (is_complex(type.element)) return "complex";
  if (type.follows_scalar) return "scalar";
  return std::string(type.element == Type::F32   ? "single"
                     : type.element == Type::F64 ? "double"
                                                 : type_name(type.element));
}

}  // namespace

void find_makers(ast::Module& module, const TypeTable& types,
                 const std::function<bool(const std::string&)>& is_given) {
  MakerFinder(module, types, is_given).walk(module.top_level);
}

bool settle_maker(Expr& make, bool was_generic) {
  ast::TypeSpec& type = *make.made;
  if (make.made_rank > 0 || make.operands.empty()) return true;
  if (!was_generic && type.rank > 0 && type.length == 0) {
    make.made_rank = std::exchange(type.rank, 0);
    type.kind = type.kind == Kind::Array ? Kind::Number : type.of_class ? Kind::Instance : Kind::Any;
    return true;
  }
  if (!was_generic && type.kind != Kind::Number && type.kind != Kind::Instance) return false;
  auto callee = std::make_unique<Expr>(Expr{ExprKind::Name, make.location});
  callee->text = type.kind == Kind::Instance                             ? type.of_class->name
                 : type.kind == Kind::Number || type.kind == Kind::Array ? conversion_to(type)
                                                                         : "copy";
  make.operands.insert(make.operands.begin(), std::move(callee));
  make.kind = ExprKind::Call;
  make.made.reset();
  return true;
}

}  // namespace qc::sema
