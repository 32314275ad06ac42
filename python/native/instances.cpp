// The part of Exchange for instances, which are qc.Instance in Python, and for arrays of them, which are
// NumPy's structured arrays.
#include "runtime/core/instances.h"

#include <fmt/format.h>

#include <algorithm>

#include "compiler/sema/fields.h"
#include "python/native/exchange.h"
#include "runtime/io/samples.h"

namespace qc::python {
namespace {

nb::object helper(const char* name) { return nb::module_::import_("qc._instances").attr(name); }

const ast::Function* constructor_named(Session& session, const std::string& name) {
  const auto overloads = session.program().find_function(*session.current_module(), name);
  const auto found = std::ranges::find_if(overloads, &ast::Function::constructs);
  return found == overloads.end() ? nullptr : *found;
}

bool has_columns(const ast::Class& of_class, const nb::dict& columns) {
  return !of_class.columns.empty() && of_class.columns.size() == columns.size() &&
         std::ranges::all_of(of_class.columns, [&](const ast::Class::Column& column) {
           return columns.contains(to_text(column.name));
         });
}

const ast::Class& only_class_with(Module& module, const nb::dict& columns) {
  std::vector<const ast::Class*> classes;
  module.run([&](Session& session) {
    for (const std::string& name : session.program().own_function_names(*session.current_module())) {
      if (const ast::Function* constructor = constructor_named(session, name))
        classes.push_back(constructor->constructs);
    }
  });
  std::erase_if(classes, [&](const ast::Class* each) { return !has_columns(*each, columns); });
  if (classes.size() == 1) return *classes[0];
  const std::string names = to_bytes(nb::str(", ").attr("join")(columns));
  throw nb::type_error(
      (classes.empty()
           ? fmt::format("qc takes a structured array for an array of instances, but no class has just {}",
                         names)
           : fmt::format(
                 "qc cannot tell whether this structured array holds {} or {}: pass it for a parameter "
                 "that is declared, as in `p : vec[{}]`",
                 classes[0]->name, classes[1]->name, classes[0]->name))
          .c_str());
}

nb::object numpy_type(Type type) {
  const char kind = type == Type::Bool  ? 'b'
                    : is_unsigned(type) ? 'u'
                    : is_integer(type)  ? 'i'
                    : is_float(type)    ? 'f'
                                        : 'c';
  return numpy().attr("dtype")(to_text(fmt::format("{}{}", kind, byte_size(type))));
}

nb::object record_type(const ast::Class& of_class, Type scalar) {
  nb::list fields;
  for (const ast::Parameter& field : of_class.fields) {
    const ast::TypeSpec& type = field.type;
    fields.append(nb::make_tuple(
        to_text(field.name),
        type.of_class ? record_type(*type.of_class, scalar) : numpy_type(type.element_for(scalar)),
        type.length > 0 ? nb::make_tuple(type.length) : nb::make_tuple()));
  }
  return numpy().attr("dtype")(fields, nb::arg("align") = true);
}

}  // namespace

bool is_instance(nb::handle object) { return is_from(object, "qc._instances", "Instance"); }

Value Exchange::import_instance(nb::handle object, int depth) {
  if (const auto known = instance_of_.find(object.ptr()); known != instance_of_.end()) return known->second;
  auto instance = std::make_shared<Object>();
  const std::string class_name = to_bytes(helper("class_name")(object));
  for (const auto [name, field] : nb::cast<nb::dict>(object.attr("__dict__")))
    instance->fields[to_bytes(name)] = import(field, depth + 1);
  instances_.push_back({nb::borrow(object), class_name, instance});
  return instance_of_[object.ptr()] = instance;
}

// The class's own constructor checks and converts the fields. Inner instances come first.
void Exchange::construct_instances(Session& session) {
  for (Imported& imported : instances_) {
    const ast::Function* constructor = constructor_named(session, imported.class_name);
    if (!constructor) fail("the program has no class `{}`", imported.class_name);
    const ast::Class& own = *constructor->constructs;
    const Fields given = imported.instance->fields;
    std::vector<Value> arguments(own.fields.size());
    for (const auto& [name, value] : given) {
      if (own.kind != ast::Class::Kind::Dynamic || own.find(name) >= 0)
        arguments[field_index(own, name)] = value;
    }
    const Value closure = std::make_shared<const Closure>(Closure{own.name, {{constructor}}});
    *imported.instance = *embed::call(session, closure, arguments).at(0).object();
    for (const std::string& name : given.names()) {
      if (own.find(name) < 0) imported.instance->fields[name] = given.at(name);
    }
    imported.before = imported.instance->fields;
    for (const ast::Parameter& field : own.fields) {
      if (field.type.length > 0)
        imported.vectors[field.name] = std::string(raw_bytes(*imported.before.at(field.name).array()));
    }
  }
}

std::vector<Exchange::Change> Exchange::take_changes(std::vector<Value>& values) {
  std::vector<Change> changes;
  for (Imported& imported : instances_) {
    const Object* instance = imported.instance.get();
    const Fields before = std::move(imported.before);
    for (const std::string& name : instance->fields.names()) {
      const Value& now = instance->fields.at(name);
      const auto vector = imported.vectors.find(name);
      if (vector != imported.vectors.end() ? vector->second == raw_bytes(*now.array())
                                           : before.contains(name) && before.at(name).is_same_as(now))
        continue;
      changes.push_back({imported.object, name});
      values.push_back(now);
    }
  }
  return changes;
}

nb::object Exchange::export_instance(const ast::Class& of_class, const nb::dict& fields) {
  nb::object instance = helper("blank_instance")(to_text(of_class.name));
  instance.attr("__dict__").attr("update")(fields);
  return instance;
}

// Each number is lent as a view with gaps, which DLPack cannot describe if the records are packed.
Value Exchange::import_records(nb::handle records, const ast::Class* expected) {
  const auto views = nb::cast<nb::dict>(helper("columns_of")(records));
  const ast::Class& own =
      expected && has_columns(*expected, views) ? *expected : only_class_with(module_, views);
  const size_t rank = nb::cast<size_t>(records.attr("ndim"));
  if (rank == 0)
    throw nb::type_error("qc cannot take one record: pass a slice such as p[i:i+1], or make an instance");
  if (rank > max_rank)
    throw nb::value_error(fmt::format("an array has up to {} dimensions, not {}", max_rank, rank).c_str());
  std::vector<Value> columns;
  for (const ast::Class::Column& column : own.columns) {
    const nb::object elements = views[to_text(column.name)];
    embed::View view{column.type->element_for(module_.options.scalar)};
    if (!elements.attr("dtype").equal(numpy_type(view.type)) ||
        nb::cast<size_t>(elements.attr("ndim")) != rank) {
      throw nb::type_error(
          nb::str("for an array of {}, qc needs the dtype {}, not {}")
              .format(to_text(own.name), record_type(own, module_.options.scalar), records.attr("dtype"))
              .c_str());
    }
    view.shape.rank = static_cast<int>(rank);
    for (int d = 0; d < view.shape.rank; ++d) {
      view.shape.extents[d] = nb::cast<int64_t>(elements.attr("shape")[d]);
      view.strides[d] = nb::cast<int64_t>(elements.attr("strides")[d]);
    }
    const nb::object data = elements.attr("__array_interface__")["data"];
    view.data = static_cast<std::byte*>(PyLong_AsVoidPtr(nb::object(data[0]).ptr()));
    view.is_read_only = nb::cast<bool>(data[1]);
    columns.push_back(lend(view, {elements}));
  }
  return make_instance_array(own, std::move(columns));
}

nb::object Exchange::export_records(const Object& array) {
  nb::object records =
      numpy().attr("zeros")(tuple_of(array.shape()), record_type(*array.of_class, module_.options.scalar));
  const nb::object views = helper("columns_of")(records);
  for (size_t i = 0; i < array.columns.size(); ++i)
    numpy().attr("copyto")(views[to_text(array.of_class->columns[i].name)],
                           export_to_numpy(array.columns[i]));
  return records;
}

}  // namespace qc::python
