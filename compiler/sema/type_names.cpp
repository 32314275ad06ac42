#include "compiler/sema/type_names.h"

#include <set>

#include "compiler/sema/makers.h"
#include "compiler/sema/walk.h"
#include "compiler/support/spelling.h"
#include "compiler/syntax/words.h"

namespace qc::sema {
namespace {

using ast::TypeSpec;
using Kind = TypeSpec::Kind;

// As `mat2x2` has.
bool has_fixed_sizes(std::string_view name, std::string_view stem, int rank) {
  if (!name.starts_with(stem)) return false;
  name.remove_prefix(stem.size());
  return name.find_first_not_of("0123456789x") == std::string_view::npos &&
         std::ranges::count(name, 'x') == rank - 1 && !name.starts_with('x') && !name.ends_with('x');
}

// Quasar's windows and their parts are `qform`, `qvectorlayer` and many more. Only the calls that would make
// one are refused, so its type may stand for anything.
bool is_vendor_type(const TypeSpec& type, std::span<const std::string> known) {
  return type.named.starts_with('q') && type.named.size() > 4 && !type.may_be_range &&
         nearest_name(type.named, known).empty();
}

// Quasar's other names for types. A program may use them for its own.
std::optional<TypeSpec> spare_type(const std::string& name) {
  if (name == "qplot" || name == "cube{:}") return TypeSpec{};
  if (name == "lambda_expr") return TypeSpec{Kind::Function};
  if (has_fixed_sizes(name, "mat", 2)) return syntax::named_type("mat");
  if (has_fixed_sizes(name, "cube", 3)) return syntax::named_type("cube");
  if (name == "imat" || name == "icube")
    return TypeSpec{Kind::Array, Type::I32, false, name == "imat" ? 2 : 3};
  if (name == "cellvec" || name == "cellmat" || name == "cellcube") return TypeSpec{Kind::Cell};
  if (name == "csingle" || name == "cdouble")
    return TypeSpec{Kind::Number, name == "csingle" ? Type::C32 : Type::C64};
  return std::nullopt;
}

// `type` has `named` for its name, or for that of its elements.
void substitute(TypeSpec& type, TypeSpec named) {
  named.is_reference = named.is_reference || type.is_reference;
  if (type.kind == Kind::Cell) {
    type.named.clear();
  } else if (type.kind == Kind::Array) {
    syntax::apply_element_type(type, named);
  } else {
    if (type.mode != Boundary::Default) named.mode = type.mode;
    if (type.interpolation != Interpolation::None) named.interpolation = type.interpolation;
    named.is_const = named.is_const || type.is_const;
    named.is_result = type.is_result;
    named.text = type.text;
    type = std::move(named);
  }
}

class Substituter : public Walker {
 protected:
  virtual void look_up(TypeSpec& type) = 0;
  virtual void settle(ast::Expr& make) = 0;

  void visit(ast::Parameter& parameter) override { look_up(parameter.type); }
  void visit(ast::Expr& expr) override {
    if (expr.annotation) look_up(*expr.annotation);
    if (!expr.made) return;
    look_up(*expr.made);
    if (expr.made->named.empty()) settle(expr);
  }
  using Walker::visit;
};

class TypeNamer : public Substituter {
 public:
  TypeNamer(ast::Module& module, TypeTable& types, syntax::ErrorList& errors)
      : module_(module), types_(types), errors_(errors) {}

  void run() {
    for (const auto& stmt : module_.top_level.body) {
      if (stmt->function && stmt->function->constructs)
        constructors_[stmt->function->constructs] = stmt->function.get();
    }
    for (const auto& own : module_.classes) {
      define(own->name, own->location,
             {.kind = Kind::Instance,
              .of_class = own.get(),
              .is_reference = own->kind == ast::Class::Kind::Dynamic});
    }
    for (ast::Parameter& alias : module_.aliases) {
      define(alias.name, alias.location, {});
      aliases_[alias.name] = &alias;
    }
    for (const auto& own : module_.classes) lay_out(*own);
    for (const ast::Parameter& alias : module_.aliases) find(alias.name);
    walk(module_.top_level);
  }

 private:
  void define(const std::string& name, Location location, TypeSpec type) {
    if (syntax::named_type(name) || !own_names_.insert(name).second)
      errors_.add(location, fmt::format("there is already a type called `{}`", name), "choose another name");
    types_[name] = std::move(type);
  }

  std::optional<TypeSpec> find(const std::string& name) {
    if (const auto waiting = aliases_.find(name); waiting != aliases_.end()) {
      ast::Parameter& alias = *waiting->second;
      if (!open_aliases_.insert(name).second) {
        errors_.add(alias.location, fmt::format("the type `{}` is defined by itself", name));
        return TypeSpec{};
      }
      look_up(alias.type);
      aliases_.erase(name);
      types_[name] = alias.type;
    }
    const auto found = types_.find(name);
    return found == types_.end() ? spare_type(name) : found->second;
  }

  void look_up(TypeSpec& type) override {
    if (type.named.empty() || is_generic(type.named)) return;
    const std::optional<TypeSpec> named = find(type.named);
    if (!named) {
      std::vector<std::string> known;
      for (const auto& entry : types_) known.push_back(entry.first);
      if (is_vendor_type(type, known)) return substitute(type, {});
      return errors_.add(syntax::explain_unknown_type(type, std::move(known)));
    }
    if (type.is_reference && named->kind != Kind::Instance)
      errors_.add(type.named_at, fmt::format("`^` needs a class, and `{}` is none", type.named));
    if (named->kind == Kind::Instance && type.kind == Kind::Array) lay_out(*named->of_class);
    substitute(type, *named);
    if (type.of_class && type.interpolation != Interpolation::None)
      errors_.add(type.named_at, "only an array of numbers can be read between its elements");
  }

  void settle(ast::Expr& make) override {
    if (settle_maker(make, false)) return;
    errors_.add(make.location, fmt::format("the type `{}` cannot be called with arguments", make.made->text),
                fmt::format("declare a variable with it: `x : {} = ...`", make.made->text));
  }

  // Fills in the columns of a class of this module, after those of the classes that it holds.
  void lay_out(const ast::Class& given) {
    const auto waiting = constructors_.extract(&given);
    if (!waiting) return;
    ast::Class& own = **std::ranges::find(module_.classes, &given, &std::unique_ptr<ast::Class>::get);
    open_classes_.insert(&own);
    bool is_plain = own.kind != ast::Class::Kind::Dynamic;
    for (ast::Parameter& field : waiting.mapped()->parameters) {
      if (field.type.kind == Kind::Any) look_up(field.type);
      own.first_columns.push_back(static_cast<int>(own.columns.size()));
      is_plain = add_columns(own, field) && is_plain;
    }
    own.first_columns.push_back(static_cast<int>(own.columns.size()));
    open_classes_.erase(&own);
    if (is_plain && !own.columns.empty()) return;
    own.columns.clear();
    own.first_columns.clear();
  }

  // False if the field is more than a fixed count of numbers.
  bool add_columns(ast::Class& owner, const ast::Parameter& field) {
    const TypeSpec& type = field.type;
    if (type.kind == Kind::Number) owner.columns.push_back({field.name, &type});
    for (int i = 0; i < type.length; ++i)
      owner.columns.push_back({fmt::format("{}[{}]", field.name, i), &type});
    if (type.kind != Kind::Instance || type.is_reference) return type.kind == Kind::Number || type.length > 0;
    if (open_classes_.contains(type.of_class)) {
      errors_.add(field.location,
                  fmt::format("the field `{}` would make `{}` hold itself", field.name, type.of_class->name),
                  fmt::format("make it a reference: `{} : ^{}`", field.name, type.text));
      return false;
    }
    lay_out(*type.of_class);
    for (const ast::Class::Column& inner : type.of_class->columns)
      owner.columns.push_back({field.name + "." + inner.name, inner.type});
    return !type.of_class->columns.empty();
  }

  void visit(ast::Expr& expr) override {
    Substituter::visit(expr);
    if (expr.kind != ast::ExprKind::Field) return;
    // Whether an index `i/2` is truncated is settled before the instance is known.
    for (const auto& [name, type] : types_) {
      const int field = type.kind == Kind::Instance ? type.of_class->find(expr.text) : -1;
      if (field >= 0 && type.of_class->fields[field].type.interpolation != Interpolation::None)
        expr.declared = &type.of_class->fields[field].type;
    }
  }
  using Substituter::visit;

  ast::Module& module_;
  TypeTable& types_;
  syntax::ErrorList& errors_;
  std::set<std::string> own_names_, open_aliases_;
  std::map<std::string, ast::Parameter*> aliases_;            // That are yet to be looked up.
  std::map<const ast::Class*, ast::Function*> constructors_;  // Of the classes that are yet to be laid out.
  std::set<const ast::Class*> open_classes_;
};

class Binder : public Substituter {
 public:
  explicit Binder(const TypeTable& bound) : bound_(bound) {}

 private:
  void look_up(TypeSpec& type) override {
    const auto found = bound_.find(type.named);
    if (found == bound_.end() || is_generic(type.named)) return;
    type.text += fmt::format(" with {} = {}", found->first, found->second.text);
    substitute(type, found->second);
  }

  void settle(ast::Expr& make) override { settle_maker(make, true); }

  const TypeTable& bound_;
};

}  // namespace

void name_types(ast::Module& module, TypeTable& types, syntax::ErrorList& errors) {
  TypeNamer(module, types, errors).run();
}

void bind_types(ast::Function& function, const TypeTable& bound) { Binder(bound).walk(function); }

}  // namespace qc::sema
