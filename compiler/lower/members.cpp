#include "compiler/lower/members.h"

#include <algorithm>

namespace qc::lower {

using Kind = Symbol::Kind;

bool has_identity(const ast::Class& of_class) {
  using Spec = ast::TypeSpec::Kind;
  return of_class.kind == ast::Class::Kind::Mutable || of_class.kind == ast::Class::Kind::Dynamic ||
         std::ranges::any_of(of_class.fields, [](const ast::Parameter& field) {
           const ast::TypeSpec& type = field.type;
           return type.kind == Spec::Any ||
                  (type.kind == Spec::Instance && (type.is_reference || has_identity(*type.of_class)));
         });
}

Symbol Members::of(const Symbol& instance, size_t index) {
  if (index >= instance.members.size()) return inputs_.resolve(Path(inputs_.path(written_fields_[index])));
  const Symbol& member = instance.members[index];
  if (!member.is(Kind::Pending)) return member;
  Symbol value = inputs_.resolve(member.path);
  const int length =
      instance.is(Kind::Instance) && instance.of_class ? instance.of_class->fields[index].type.length : 0;
  if (length == 0) return value;
  Symbol vector = arrays_.build({length}, [&](ir::Value item) { return arrays_.read(value, {item}, {}); });
  vector = arrays_.in_registers(vector);
  vector.keeps_type = ir::boolean(true);
  return vector;
}

Symbol Members::as_value(const Symbol& symbol) {
  if (!symbol.is(Kind::Record)) return symbol;
  copied_.insert(symbol.input);
  Symbol value = inputs_.instance(symbol.input);
  value.has_other_name = true;
  value.origins.insert({Origin::Kind::Input, symbol.input});
  return value;
}

Symbol Members::read(const Symbol& written, int input) {
  if (written.is(Kind::Conflict)) fail("a field is {}, which compiled code cannot hold", written.text);
  const auto found = std::ranges::find(written_fields_, input);
  return found == written_fields_.end() ? inputs_.resolve(Path(inputs_.path(input)))
                                        : of(written, found - written_fields_.begin());
}

void Members::write(Symbol& written, int input, Symbol value) {
  const size_t index = std::ranges::find(written_fields_, input) - written_fields_.begin();
  if (index == written_fields_.size()) written_fields_.push_back(input);
  while (written.members.size() <= index)
    written.members.push_back(Symbol::pending(inputs_.path(written_fields_[written.members.size()])));
  written.members[index] = std::move(value);
  note_change(inputs_.path(input).parent);
}

void Members::require_copies_unchanged() const {
  for (const int object : copied_) {
    if (changed_.contains(object))
      fail("it changes `{}`, which a variable names only some of the time", inputs_.path(object).name);
  }
}

}  // namespace qc::lower
