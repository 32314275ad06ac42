#pragma once

#include <nanobind/nanobind.h>

#include "runtime/embed/guest.h"

namespace qc::python {

namespace nb = nanobind;

struct Module {
  explicit Module(const Options& options) : options(options), guest(options) {}

  // As Guest::run, without the GIL, and so that Ctrl-C stops it.
  void run(embed::Loans& loans, const std::function<void(Session&)>& action);
  void run(const std::function<void(Session&)>& action);

  Options options;
  embed::Guest guest;
  // By name, under the GIL: looking one up in the guest costs as much as calling it. Only Python can change
  // what a name means; a name that it has assigned has no value here.
  std::map<std::string, Value> known_functions;
};

struct Function {
  nb::object module;  // The closure points into its program.
  Value closure;
};

// A number, or one or two rows of them, as parallel_do takes it.
Grid grid_of(nb::handle dims);

void bind_split(nb::module_& native);

}  // namespace qc::python
