#pragma once

#include "python/native/libraries.h"
#include "python/native/module.h"

namespace qc::python {

nb::str to_text(const std::string& bytes);
std::string to_bytes(nb::handle text);

// The values that cross between Python and a module in one call.
class Exchange {
 public:
  explicit Exchange(nb::handle module) : handle_(module), module_(nb::cast<Module&>(module)) {}

  // Python's arrays have their elements only within run().
  Value import(nb::handle object) { return import(object, 0); }
  std::vector<Value> import_all(nb::handle objects);

  using Action = std::function<std::vector<Value>(Session&, std::vector<Value> arguments)>;
  // Gives None, the one result, or a tuple. Arrays are of the same library as the first one imported.
  nb::object run(std::vector<Value> arguments, const Action& action);

 private:
  struct Lent {
    nb::object object;
    nb::ndarray<nb::ro> tensor;
  };

  Value import(nb::handle object, int depth);
  Value import_sequence(nb::handle sequence, int depth);
  Value import_array(nb::handle object, Library library);
  Value import_converted(nb::handle object);
  Value lend(nb::handle object, const Tensor& tensor, Library library);
  void place(const Value& value, Device& device);
  nb::object export_value(const Value& value);

  nb::handle handle_;
  Module& module_;
  embed::Loans loans_;
  std::vector<Lent> lent_;  // In the order of the loans.
  Library library_ = Library::NumPy;
  int cuda_device_ = embed::View::on_host;  // Where the results go.
  std::map<const Array*, void*> addresses_;
};

}  // namespace qc::python
