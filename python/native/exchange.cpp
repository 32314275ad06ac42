#include "python/native/exchange.h"

#include <algorithm>

#include "compiler/lower/arithmetic.h"
#include "compiler/sema/arity.h"
#include "compiler/support/shapes.h"
#include "runtime/core/instances.h"
#include "runtime/devices/cuda/cuda.h"

namespace qc::python {
namespace {

using Code = nb::dlpack::dtype_code;
using embed::View;

constexpr int max_nesting = 200;

nb::dlpack::dtype dtype_of(Type type) {
  const Code code = type == Type::Bool  ? Code::Bool
                    : is_unsigned(type) ? Code::UInt
                    : is_integer(type)  ? Code::Int
                    : is_float(type)    ? Code::Float
                                        : Code::Complex;
  return {static_cast<uint8_t>(code), static_cast<uint8_t>(8 * byte_size(type)), 1};
}

std::optional<Type> type_of(nb::dlpack::dtype dtype) {
  for (int type = 0; type <= static_cast<int>(Type::C64); ++type) {
    if (dtype_of(static_cast<Type>(type)) == dtype) return static_cast<Type>(type);
  }
  return std::nullopt;
}

[[noreturn]] void refuse(nb::handle object) {
  const nb::object dtype = nb::getattr(object, "dtype", nb::none());
  const nb::str what = dtype.is_none() ? nb::str("a value of type {}").format(nb::inst_name(object))
                                       : nb::str("elements of type {}").format(dtype);
  throw nb::type_error(nb::str("qc cannot take {}").format(what).c_str());
}

Number integer_of(nb::handle object) {
  int64_t value = 0;
  if (nb::try_cast(object, value)) return Number::of_count(value);
  const uint64_t large = PyLong_AsUnsignedLongLong(object.ptr());
  if (PyErr_Occurred()) throw nb::python_error();
  return Number::of_integer(static_cast<int64_t>(large), Type::U64);
}

nb::object export_number(const Number& number) {
  if (number.type == Type::U64) return nb::int_(static_cast<uint64_t>(number.integer));
  if (is_integer(number.type)) return nb::int_(number.integer);
  if (is_float(number.type)) return nb::float_(number.real);
  return nb::steal(PyComplex_FromDoubles(number.real, number.imag));
}

// The array that a literal with these items would make: numbers, or such arrays of one shape.
ArrayPtr stack(std::span<const Value> items) {
  const auto shape_of = [](const Value& item) { return item.array() ? item.array()->shape() : Shape{}; };
  const Shape inner = items.empty() ? Shape{} : shape_of(items[0]);
  Type type = Type::I32;
  for (const Value& item : items) {
    const bool is_literal = item.number() || (item.array() && item.array()->widens);
    if (!is_literal || shape_of(item) != inner || inner.rank == max_rank) return nullptr;
    type = common_type(type, item.number() ? item.number()->type : item.array()->type());
  }
  Shape shape{std::ssize(items)};
  std::copy_n(inner.extents.begin(), inner.rank, &shape.extents[1]);
  shape.rank += inner.rank;
  auto array = std::make_shared<Array>(type, shape);
  array->widens = true;
  for (int64_t i = 0; i < array->count(); ++i) {
    const Value& item = items[i / inner.count()];
    array->set(i,
               lower::convert(item.number() ? *item.number() : item.array()->get(i % inner.count()), type));
  }
  return array;
}

nb::ndarray<> tensor_of(const ArrayPtr& array, void* data, int cuda_device) {
  const nb::capsule owner(new ArrayPtr(array),
                          [](void* held) noexcept { delete static_cast<ArrayPtr*>(held); });
  std::array<size_t, max_rank> shape{};
  std::ranges::copy(array->shape().extents, shape.begin());
  const bool is_on_host = cuda_device == View::on_host;
  return nb::ndarray<>(data, array->rank(), shape.data(), owner, nullptr, dtype_of(array->type()),
                       is_on_host ? nb::device::cpu::value : nb::device::cuda::value,
                       is_on_host ? 0 : cuda_device);
}

// Of the elements of the parameter that takes argument `place`, if the overloads agree on it.
const ast::Class* declared_class(const Closure& callee, size_t place) {
  const ast::Class* found = nullptr;
  for (const Closure::Overload& overload : callee.overloads) {
    size_t next = 0;
    for (const ast::Parameter& parameter : overload.function->parameters) {
      if (overload.function->kind == ast::FunctionKind::Kernel && is_launch_parameter(parameter.name))
        continue;
      if (next++ != place || parameter.type.kind != ast::TypeSpec::Kind::Instances) continue;
      if (found && found != parameter.type.of_class) return nullptr;
      found = parameter.type.of_class;
    }
  }
  return found;
}

}  // namespace

// A program's strings may hold any bytes, which surrogates carry through Python.
nb::str to_text(const std::string& bytes) {
  return nb::steal<nb::str>(PyUnicode_DecodeUTF8(bytes.data(), std::ssize(bytes), "surrogateescape"));
}

std::string to_bytes(nb::handle text) {
  const auto bytes = nb::steal<nb::bytes>(PyUnicode_AsEncodedString(text.ptr(), "utf-8", "surrogateescape"));
  if (!bytes.is_valid()) throw nb::python_error();
  return {bytes.c_str(), bytes.size()};
}

nb::tuple tuple_of(const Shape& shape) {
  nb::list extents;
  for (int d = 0; d < shape.rank; ++d) extents.append(shape[d]);
  return nb::tuple(extents);
}

Value Exchange::import_argument(nb::handle object, const ast::Class* expected) {
  expected_ = expected;
  return import(object, 0);
}

std::vector<Value> Exchange::import_all(nb::handle objects, const Closure* callee) {
  std::vector<Value> values;
  for (const nb::handle object : objects)
    values.push_back(import_argument(object, callee ? declared_class(*callee, values.size()) : nullptr));
  return values;
}

Value Exchange::import(nb::handle object, int depth) {
  PyObject* const raw = object.ptr();
  const Type scalar = module_.options.scalar;
  if (depth > max_nesting) throw nb::value_error("an argument holds itself, or is nested too deeply");
  if (is_plain_numpy(object)) return import_array(object, Library::NumPy, depth);
  if (PyLong_Check(raw)) return integer_of(object);
  if (PyFloat_Check(raw)) return Number::of_real(PyFloat_AsDouble(raw), scalar);
  if (PyComplex_Check(raw)) {
    return Number::of_complex({PyComplex_RealAsDouble(raw), PyComplex_ImagAsDouble(raw)},
                              complex_type(scalar));
  }
  if (PyUnicode_Check(raw)) return Value::of_string(to_bytes(object));
  if (PyList_Check(raw) || PyTuple_Check(raw)) return import_sequence(object, depth);
  if (PyDict_Check(raw)) {
    auto fields = std::make_shared<Object>();
    for (const auto [key, item] : nb::borrow<nb::dict>(object)) {
      if (!PyUnicode_Check(key.ptr())) throw nb::type_error("the keys of a dict for qc are strings");
      fields->fields[to_bytes(key)] = import(item, depth + 1);
    }
    return fields;
  }
  if (nb::isinstance<Function>(object)) {
    const Function& function = nb::cast<const Function&>(object);
    if (!function.module.is(handle_)) throw nb::value_error("a function cannot pass to another qc module");
    return function.closure;
  }
  if (object.is_none()) return null_instance();
  if (is_instance(object)) return import_instance(object, depth);
  if (nb::hasattr(object, "__fspath__"))
    return import(nb::module_::import_("os").attr("fsdecode")(object), depth);
  if (is_from(object, "numpy.ma", "MaskedArray")) {
    throw nb::type_error("qc would ignore the mask of a masked array: pass its .filled() or its .data");
  }
  return nb::hasattr(object, "__dlpack__") ? import_array(object, library_of(object), depth)
                                           : import_converted(object, depth);
}

Value Exchange::import_sequence(nb::handle sequence, int depth) {
  auto cell = std::make_shared<Cell>();
  for (const nb::handle item : sequence) cell->items.push_back(import(item, depth + 1));
  if (ArrayPtr array = stack(cell->items)) return array;
  return cell;
}

Value Exchange::import_objects(nb::handle array, int depth) {
  Shape shape;
  for (const nb::handle extent : array.attr("shape")) {
    if (shape.rank == max_rank)
      throw nb::value_error(fmt::format("a cell has up to {} dimensions", max_rank).c_str());
    shape.extents[shape.rank++] = nb::cast<int64_t>(extent);
  }
  auto cell = std::make_shared<Cell>();
  for (const nb::handle item : array.attr("flat")) cell->items.push_back(import(item, depth + 1));
  cell->extents = cell_extents(shape);
  return cell;
}

Value Exchange::import_array(nb::handle object, Library library, int depth) {
  const Tensor tensor = open_tensor(object, library);
  return tensor.elements.is_valid() ? lend(object, tensor, library) : import_converted(object, depth);
}

// For what DLPack cannot describe, such as the other byte order, and for what only has __array__.
Value Exchange::import_converted(nb::handle object, int depth) {
  nb::object array = numpy().attr("asarray")(object);
  if (!array.attr("dtype").attr("names").is_none()) return import_records(array, expected_);
  if (is_plain_numpy(object) && nb::cast<bool>(array.attr("dtype").attr("hasobject")) &&
      nb::cast<size_t>(array.attr("ndim")) > 0)
    return import_objects(array, depth);
  const nb::object dtype = array.attr("dtype").attr("newbyteorder")("=");
  array = array.attr("astype")(dtype, nb::arg("order") = "C");
  const Tensor tensor{open_tensor(array, Library::NumPy).elements, true};
  if (!tensor.elements.is_valid()) refuse(object);
  return lend(array, tensor, Library::NumPy);
}

Value Exchange::lend(nb::handle object, const Tensor& tensor, Library library) {
  const nb::ndarray<nb::ro>& elements = tensor.elements;
  const std::optional<Type> type = type_of(elements.dtype());
  if (!type) refuse(object);
  const bool is_on_cuda = is_cuda(elements.device_type());
  if (!is_on_cuda && elements.device_type() != nb::device::cpu::value &&
      elements.device_type() != nb::device::cuda_host::value) {
    throw nb::type_error("qc takes arrays on the host and on CUDA devices");
  }
  if (!elements.data() && elements.size() > 0) throw nb::type_error("qc cannot take an array with no memory");
  if (elements.ndim() == 0)
    return is_on_cuda ? import(object.attr("item")(), 0) : Number::load(*type, elements.data());
  if (elements.ndim() > max_rank) {
    throw nb::value_error(
        fmt::format("an array has up to {} dimensions, not {}", max_rank, elements.ndim()).c_str());
  }
  View view{*type, Shape({elements.shape_ptr(), elements.ndim()})};
  for (int d = 0; d < view.shape.rank; ++d) view.strides[d] = elements.stride(d) * byte_size(*type);
  view.data = static_cast<std::byte*>(const_cast<void*>(elements.data()));
  view.is_read_only = tensor.is_read_only;
  view.cuda_stream = tensor.cuda_stream;
  if (is_on_cuda ? cuda_device_ == View::on_host : lent_.empty()) library_ = library;
  if (is_on_cuda) cuda_device_ = view.cuda_device = elements.device_id();
  Value array = lend(view, {nb::borrow(object), elements});
  if (library == Library::PyTorch) torch_tensors_.emplace_back(nb::borrow(object), loans_.find(array));
  return array;
}

Value Exchange::lend(const View& view, Lent lent) {
  Value array = loans_.add(view);
  if (loans_.find(array) == std::ssize(lent_)) lent_.push_back(std::move(lent));
  return array;
}

nb::object Exchange::run(std::vector<Value> arguments, const Action& action) {
  std::vector<Value> results;
  std::vector<nb::handle> originals;
  std::vector<Change> changes;
  const auto call = [&](Session& session) {
    construct_instances(session);
    results = action(session, std::move(arguments));
    changes = take_changes(results);
    for (const Value& result : results) originals.push_back(original_of(result));
    // Else the arrays in them would be copied when the loans end.
    for (Imported& imported : instances_) imported.instance = nullptr;
    instance_of_.clear();
    for (size_t i = 0; i < results.size(); ++i) {
      Value& result = results[i];
      result = originals[i].is_valid() ? Value() : embed::detach(std::move(result));
      place(result, session.launcher().device());
    }
  };
  try {
    module_.run(loans_, std::cref(call));
  } catch (...) {
    raise_versions();
    throw;
  }
  raise_versions();
  const auto result = [&](size_t i) {
    return originals[i].is_valid() ? nb::borrow(originals[i]) : export_value(results[i]);
  };
  const size_t count = results.size() - changes.size();
  for (size_t i = 0; i < changes.size(); ++i)
    changes[i].instance.attr("__dict__")[to_text(changes[i].field)] = result(count + i);
  if (count <= 1) return count == 0 ? nb::none() : result(0);
  nb::list all;
  for (size_t i = 0; i < count; ++i) all.append(result(i));
  return nb::tuple(all);
}

void Exchange::raise_versions() const {
  if (torch_tensors_.empty() || loans_.written().empty()) return;
  // A waiting Ctrl-C would otherwise be raised inside PyTorch, before it has done anything.
  const std::exception_ptr interrupt =
      PyErr_CheckSignals() == 0 ? nullptr : std::make_exception_ptr(nb::python_error());
  for (const auto& [tensor, loan] : torch_tensors_) {
    if (std::ranges::binary_search(loans_.written(), loan)) raise_version(tensor);
  }
  if (interrupt) std::rethrow_exception(interrupt);
}

// Null unless the value is an array or an instance that Python has passed.
nb::handle Exchange::original_of(const Value& value) const {
  if (const int loan = loans_.find(value); loan >= 0) return lent_[loan].object;
  const auto found =
      std::ranges::find(instances_, value.object(), [](const Imported& each) { return each.instance.get(); });
  return found == instances_.end() ? nb::handle() : nb::handle(found->object);
}

// Moves the arrays of a result to where Python wants them, while the GIL is still released.
void Exchange::place(const Value& value, Device& device) {
  if (Array* array = value.array()) {
    if (cuda_device_ == View::on_host) array->evict();
    addresses_[array] = cuda_device_ == View::on_host ? array->write() : cuda_address(device, *array, true);
  } else if (value.cell()) {
    for (const Value& item : value.cell()->items) place(item, device);
  } else if (value.object()) {
    for (const Value& column : value.object()->columns) column.array()->evict();
    for (const auto& field : value.object()->fields) place(field.second, device);
  }
}

nb::object Exchange::export_value(const Value& value) {
  if (value.number()) return export_number(*value.number());
  if (value.array()) {
    return to_library(tensor_of(std::get<ArrayPtr>(value), addresses_.at(value.array()), cuda_device_),
                      library_);
  }
  if (value.string()) return to_text(*value.string());
  if (value.closure()) return nb::cast(Function{nb::borrow(handle_), value});
  if (value.cell()) return export_cell(*value.cell());
  if (!value.object() || value.object() == null_instance().get()) return nb::none();
  if (is_instance_array(value)) return export_records(*value.object());
  nb::dict fields;
  for (const std::string& name : value.object()->fields.names())
    fields[to_text(name)] = export_value(value.object()->fields.at(name));
  return class_of(value) ? export_instance(*class_of(value), fields) : std::move(fields);
}

nb::object Exchange::export_cell(const Cell& cell) {
  nb::list items;
  for (const Value& item : cell.items) items.append(export_value(item));
  if (cell.extents.rank == 0) return items;
  const nb::object flat = numpy().attr("empty")(items.size(), "O");
  for (size_t i = 0; i < items.size(); ++i) flat[nb::int_(i)] = items[i];
  return flat.attr("reshape")(tuple_of(cell.extents));
}

nb::object Exchange::export_to_numpy(const Value& array) {
  return to_library(tensor_of(std::get<ArrayPtr>(array), array.array()->write(), View::on_host),
                    Library::NumPy);
}

}  // namespace qc::python
