// qc.lib._native. The package's Python files give it its public form.
#include "python/native/module.h"

#include <pthread.h>

#include <algorithm>
#include <csignal>

#include "python/native/exchange.h"
#include "runtime/core/console.h"
#include "runtime/devices/open_device.h"

namespace qc::python {
namespace {

using namespace nb::literals;

nb::handle error_type;
pthread_t main_thread;

// Python's handler only notes the signal for its own loop, so ours stands in front while the main thread
// calls.
class InterruptHandler {
 public:
  InterruptHandler() {
    if (!pthread_equal(pthread_self(), main_thread)) return;
    sigaction(SIGINT, nullptr, &previous);
    is_installed_ =
        previous.sa_handler != SIG_DFL && previous.sa_handler != SIG_IGN && !(previous.sa_flags & SA_SIGINFO);
    struct sigaction action = previous;
    action.sa_handler = [](int signal) {
      interrupt_requested = true;
      previous.sa_handler(signal);
    };
    if (is_installed_) sigaction(SIGINT, &action, nullptr);
  }
  ~InterruptHandler() {
    if (!is_installed_) return;
    sigaction(SIGINT, &previous, nullptr);
    interrupt_requested = false;
  }

 private:
  static inline struct sigaction previous;
  bool is_installed_ = false;
};

// So that what both print comes out in order.
void flush_python_output() {
  static const nb::handle flush = nb::str("flush").release();
  PyObject* const out = PySys_GetObject("stdout");
  if (out && !nb::steal(PyObject_CallMethodObjArgs(out, flush.ptr(), nullptr)).is_valid()) PyErr_Clear();
}

void raise_in_python(const std::exception_ptr& thrown, void*) {
  embed::Failure failure;
  try {
    std::rethrow_exception(thrown);
  } catch (const embed::Failure& caught) {
    failure = caught;
  } catch (const Error&) {
    failure = embed::current_failure();
  }
  if (failure.was_interrupted) {
    if (PyErr_CheckSignals() == 0) PyErr_SetNone(PyExc_KeyboardInterrupt);
    return;
  }
  const nb::object error = error_type(to_text(failure.text));
  if (failure.line > 0) {
    error.attr("file") = to_text(failure.file);
    error.attr("line") = failure.line;
  }
  PyErr_SetObject(error_type.ptr(), error.ptr());
}

Shape shape_of(nb::handle extents) {
  if (nb::len(extents) < 1 || nb::len(extents) > max_rank) {
    fail("a grid has 1 to {} dimensions, not {}", max_rank, nb::len(extents));
  }
  Shape shape;
  for (const nb::handle extent : extents) {
    shape.extents[shape.rank++] = PyNumber_AsSsize_t(extent.ptr(), PyExc_OverflowError);
    if (PyErr_Occurred()) throw nb::python_error();
  }
  return shape;
}

void create(Module* module, nb::handle device, bool is_double, bool quasar, bool check, bool check_nan,
            bool explain, int threads, bool cache, const nb::list& import_folders) {
  if (threads < 0 || threads > 4096) throw nb::value_error("threads is from 0 to 4096");
  Options options = embed::default_options();
  if (!device.is_none()) options.device = to_bytes(device);
  options.scalar = is_double ? Type::F64 : Type::F32;
  options.quasar = quasar;
  options.check = check || check_nan;
  options.check_nan = check_nan;
  options.explain = explain;
  options.threads = threads;
  options.use_cache = cache;
  for (const nb::handle folder : import_folders) options.import_folders.emplace_back(to_bytes(folder));
  const nb::gil_scoped_release released;
  new (module) Module(options);
}

void load(Module& module, nb::handle name, const nb::bytes& source) {
  const std::string path = to_bytes(name);
  const std::string text(source.c_str(), source.size());
  module.run([&](Session& session) { session.run_text(path, text); });
}

// None for nullptr, and if there is no such name.
nb::object get(nb::handle module, nb::handle name) {
  const std::string key = to_bytes(name);
  std::map<std::string, Value>& known = nb::cast<Module&>(module).known_functions;
  if (const auto found = known.find(key); found != known.end() && found->second.is_defined()) {
    return nb::cast(Function{nb::borrow(module), found->second});
  }
  nb::object value = Exchange(module).run(
      {}, [&](Session& session, const std::vector<Value>&) { return std::vector{session.lookup(key)}; });
  if (nb::isinstance<Function>(value)) known.try_emplace(key, nb::cast<const Function&>(value).closure);
  return value;
}

void set(nb::handle module, nb::handle name, nb::handle value) {
  const std::string key = to_bytes(name);
  nb::cast<Module&>(module).known_functions[key] = {};
  Exchange exchange(module);
  const ast::Class* held = nullptr;
  nb::cast<Module&>(module).run([&](Session& session) {
    if (const Value old = session.lookup(key); old.object()) held = old.object()->of_class;
  });
  exchange.run({exchange.import_argument(value, held)}, [&](Session& session, std::vector<Value> values) {
    session.set_variable(key, std::move(values[0]));
    return std::vector<Value>();
  });
}

nb::list names(Module& module, bool with_functions) {
  std::vector<std::string> found;
  module.run([&](Session& session) {
    if (with_functions) found = session.program().function_names(*session.current_module());
    for (const auto& variable : session.variables()) found.push_back(variable.first);
  });
  nb::list list;
  for (const std::string& name : found) list.append(to_text(name));
  return list;
}

nb::str device_name(Module& module) {
  std::string name;
  module.run([&](Session& session) { name = session.launcher().device().name(); });
  return to_text(name);
}

nb::str name_of(const Function& function) {
  const std::string& name = function.closure.closure()->name;
  return to_text(name.empty() ? "<lambda>" : name);
}

nb::object call(const Function& function, const nb::args& arguments, const nb::kwargs& named) {
  Exchange exchange(function.module);
  std::vector<Value> given = exchange.import_all(arguments, function.closure.closure());
  std::vector<std::string> names;
  for (const auto [name, value] : named) {
    names.push_back(to_bytes(name));
    given.push_back(exchange.import_argument(value, nullptr));
  }
  return exchange.run(std::move(given), [&](Session& session, std::vector<Value> values) {
    return names.empty() ? embed::call(session, function.closure, values)
                         : embed::call_with_labels(session, *function.closure.closure(), std::move(values),
                                                   {names.begin(), names.end()});
  });
}

nb::object launch(nb::handle dims, nb::handle arguments, bool ordered) {
  const size_t count = nb::len(arguments);
  if (count == 0 || !nb::isinstance<Function>(arguments[count - 1])) {
    throw nb::type_error("the last argument of a launch is a kernel of a qc module");
  }
  Grid grid = grid_of(dims);
  grid.ordered = ordered;
  const nb::object last = arguments[count - 1];
  const Function& kernel = nb::cast<const Function&>(last);
  Exchange exchange(kernel.module);
  return exchange.run(exchange.import_all(arguments, kernel.closure.closure()),
                      [&](Session& session, std::vector<Value> values) {
                        std::rotate(values.begin(), values.end() - 1, values.end());
                        return embed::launch(session, grid, values);
                      });
}

nb::dict devices() {
  nb::dict found;
  for (const DeviceListing& device : list_devices())
    found[to_text(device.name)] = to_text(device.description);
  return found;
}

}  // namespace

void Module::run(embed::Loans& loans, const std::function<void(Session&)>& action) {
  flush_python_output();
  const InterruptHandler handler;
  const nb::gil_scoped_release released;
  guest.run(loans, action);
}

void Module::run(const std::function<void(Session&)>& action) {
  embed::Loans none;
  run(none, action);
}

Grid grid_of(nb::handle dims) {
  if (!PySequence_Check(dims.ptr())) return {shape_of(nb::make_tuple(dims))};
  if (nb::len(dims) != 2 || !PySequence_Check(nb::object(dims[0]).ptr())) return {shape_of(dims)};
  const Grid grid{shape_of(dims[0]), shape_of(dims[1])};
  if (grid.block->rank != grid.extents.rank) fail("the block and the grid need as many dimensions");
  return grid;
}

}  // namespace qc::python

NB_MODULE(_native, native) {  // NOLINT(performance-unnecessary-value-param): nanobind declares it so.
  using namespace qc::python;
  nb::set_leak_warnings(false);
  main_thread = nb::cast<pthread_t>(nb::module_::import_("threading").attr("main_thread")().attr("ident"));
  error_type = nb::object(nb::module_::import_("qc._error").attr("Error")).release();
  nb::register_exception_translator(raise_in_python);

  nb::class_<Module>(native, "Module")
      .def("__init__", create, "device"_a.none(), "double"_a, "quasar"_a, "check"_a, "check_nan"_a,
           "explain"_a, "threads"_a, "cache"_a, "import_folders"_a)
      .def("_load", load)
      .def("_get", get)
      .def("_set", set, "name"_a, "value"_a.none())
      .def("_names", names)
      .def("_device", device_name);
  nb::class_<Function>(native, "Function", "A function or kernel of a module.")
      .def("__call__", call)
      .def_ro("_module", &Function::module)
      .def_prop_ro("_name", name_of)
      .def("__repr__",
           [](const Function& function) { return nb::str("<qc.Function {}>").format(name_of(function)); })
      .def("_is",
           [](const Function& a, const Function& b) { return a.closure.closure() == b.closure.closure(); })
      .attr("__module__") = "qc";
  native.def("launch", launch, "dims"_a.none(), "arguments"_a, "ordered"_a);
  native.def("devices", devices);
  native.attr("version") = QC_VERSION;
  bind_split(native);
}
