#include "compiler/sema/fields.h"

#include "compiler/support/spelling.h"

namespace qc {

Diagnostic explain_missing_field(const ast::Class& owner, const std::string& field) {
  if (owner.is_null()) {
    return {{},
            fmt::format("this is nullptr, so it has no field `{}`", field),
            "test the reference first, as in `if x != nullptr`"};
  }
  if (owner.module && std::ranges::any_of(owner.module->top_level.body, [&](const auto& stmt) {
        return stmt->function && stmt->function->name == field && is_method(*stmt->function);
      }))
    return {{},
            fmt::format("`{}` is a method, not a field of `{}`", field, owner.name),
            fmt::format("call it: `x.{}()`", field)};
  std::string list;
  std::vector<std::string> others;
  for (const ast::Parameter& own : owner.fields) {
    list += fmt::format("{}`{}`", list.empty() ? "" : ", ", own.name);
    others.push_back(own.name);
  }
  std::string fix = did_you_mean(field, others);
  if (fix.empty())
    fix = fmt::format("{}add a line `{} : type` to the class",
                      list.empty() ? "" : "use one of " + list + ", or ", field);
  return {{},
          fmt::format("the class `{}` has no field `{}`", owner.name, field),
          fix,
          {{owner.location, "the class is defined here"}}};
}

Diagnostic explain_missing_method(const ast::Class& owner, const std::string& name,
                                  std::vector<std::string> methods) {
  if (owner.is_null()) return explain_missing_field(owner, name);
  for (const ast::Parameter& field : owner.fields) methods.push_back(field.name);
  const std::string fix = did_you_mean(name, methods);
  return {
      {},
      fmt::format("the class `{}` has no method or field `{}`", owner.name, name),
      fix.empty() ? fmt::format("a method is a function such as `{}(self : {})`", name, owner.name) : fix};
}

Diagnostic explain_constant_field(const ast::Class& owner, const std::string& field) {
  return {
      {},
      fmt::format("the field `{}` cannot be changed, since the class `{}` is not mutable", field, owner.name),
      fmt::format("write `type {} : mutable class`, or make a new instance", owner.name),
      {{owner.location, "the class is defined here"}}};
}

Diagnostic explain_lost_column_write(const ast::Expr& field) {
  const std::string array = field.operands[0]->text.empty() ? "p" : field.operands[0]->text;
  return {{},
          fmt::format("`{}.{}` is a copy, so this assignment would be lost", array, field.text),
          fmt::format("put the index first: `{}[i].{}`", array, field.text)};
}

Diagnostic explain_whole_update() {
  return {{}, "an instance cannot be updated as a whole", "update each field, as in `p[i].name += x`"};
}

Diagnostic explain_other_element(const ast::Class& wanted, const std::string& given,
                                 const ast::Class* given_class) {
  return {{},
          fmt::format("this place holds {}, not {}", with_article(wanted.name), given),
          namesake_fix(&wanted, given_class)};
}

Diagnostic explain_dynamic_class(const ast::Class& owner) {
  return {{},
          fmt::format("`{}` is a dynamic class, which is for the host only", owner.name),
          "make it a `mutable class`"};
}

std::string namesake_fix(const ast::Class* wanted, const ast::Class* given) {
  if (!wanted || !given || wanted == given || wanted->name != given->name) return "";
  return fmt::format(
      "two classes are called `{}`; after a class is defined again, so must be its instances and the "
      "functions that name it",
      given->name);
}

Diagnostic explain_changed_copy(const std::string& function) {
  return {{},
          fmt::format("`{}` changes a copy of the instance, so the change is lost", function),
          fmt::format("let it return the instance, and assign that: `x = {}(x)`", function),
          {},
          true};
}

int field_index(const ast::Class& owner, const std::string& field) {
  const int index = owner.find(field);
  if (index < 0) throw Error({explain_missing_field(owner, field)});
  return index;
}

std::string with_article(const std::string& noun) {
  return (noun.find_first_of("aeioAEIO") == 0 ? "an " : "a ") + noun;
}

}  // namespace qc
