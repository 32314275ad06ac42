#pragma once

#include "python/native/libraries.h"
#include "python/native/module.h"

namespace qc::python {

nb::str to_text(const std::string& bytes);
std::string to_bytes(nb::handle text);
nb::tuple tuple_of(const Shape& shape);
bool is_instance(nb::handle object);

// The values that cross between Python and a module in one call.
class Exchange {
 public:
  explicit Exchange(nb::handle module) : handle_(module), module_(nb::cast<Module&>(module)) {}

  // Python's arrays have their elements, and its instances their class, only within run(). `expected` settles
  // the class of a structured array where several have its fields.
  Value import_argument(nb::handle object, const ast::Class* expected);
  std::vector<Value> import_all(nb::handle objects, const Closure* callee = nullptr);

  using Action = std::function<std::vector<Value>(Session&, std::vector<Value> arguments)>;
  // Gives None, the one result, or a tuple. Arrays are of the same library as the first one imported.
  nb::object run(std::vector<Value> arguments, const Action& action);

 private:
  struct Lent {
    nb::object object;
    nb::ndarray<nb::ro> tensor;
  };

  struct Imported {
    nb::object object;
    std::string class_name;
    ObjectPtr instance;
    Fields before;
    std::map<std::string, std::string> vectors;  // The bytes that its fixed vectors began with.
  };
  // A field that the call has assigned.
  struct Change {
    nb::handle instance;
    std::string field;
  };

  Value import(nb::handle object, int depth);
  Value import_objects(nb::handle array, int depth);
  Value import_sequence(nb::handle sequence, int depth);
  Value import_array(nb::handle object, Library library, int depth);
  Value import_converted(nb::handle object, int depth);
  Value lend(nb::handle object, const Tensor& tensor, Library library);
  Value lend(const embed::View& view, Lent lent);
  void raise_versions() const;
  nb::handle original_of(const Value& value) const;
  void place(const Value& value, Device& device);
  nb::object export_value(const Value& value);
  nb::object export_cell(const Cell& cell);
  static nb::object export_to_numpy(const Value& array);

  // instances.cpp
  Value import_instance(nb::handle object, int depth);
  Value import_records(nb::handle records, const ast::Class* expected);
  void construct_instances(Session& session);
  // Appends the new value of each to `values`.
  std::vector<Change> take_changes(std::vector<Value>& values);
  static nb::object export_instance(const ast::Class& of_class, const nb::dict& fields);
  nb::object export_records(const Object& array);

  nb::handle handle_;
  Module& module_;
  embed::Loans loans_;
  std::vector<Lent> lent_;  // In the order of the loans.
  // With the place of its loan. Tensors that share one may each have a version of their own.
  std::vector<std::pair<nb::object, int>> torch_tensors_;
  Library library_ = Library::NumPy;
  int cuda_device_ = embed::View::on_host;  // Where the results go.
  std::map<const Array*, void*> addresses_;
  std::vector<Imported> instances_;
  std::map<const PyObject*, ObjectPtr> instance_of_;
  const ast::Class* expected_ = nullptr;
};

}  // namespace qc::python
