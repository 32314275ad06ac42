#include "python/native/libraries.h"

namespace qc::python {
namespace {

// The start of DLPack's DLManagedTensorVersioned, and its DLPackExchangeAPI, in major version 1.
struct ManagedTensor {
  uint32_t major_version, minor_version;
  void* manager;
  void (*release)(ManagedTensor*);
};
struct ExchangeApi {
  uint32_t major_version, minor_version;
  void* previous;
  void* allocate;
  int (*from_object)(void* object, ManagedTensor** tensor);
  void* to_object;
  void* view_object;
  int (*current_stream)(int device_type, int32_t device, void** stream);
};

constexpr const char* capsule_name = "dltensor_versioned";

struct Torch {
  nb::object module = nb::module_::import_("torch");
  nb::object from_dlpack = module.attr("from_dlpack");
  nb::object plain_dispatch = module.attr("Tensor").attr("__torch_dispatch__");
  // These two are none and null in older versions.
  nb::object increment_version =
      nb::getattr(nb::getattr(module.attr("autograd"), "graph", nb::none()), "increment_version", nb::none());
  const ExchangeApi* api = nullptr;

  Torch() {
    const nb::object capsule = nb::getattr(module.attr("Tensor"), "__dlpack_c_exchange_api__", nb::none());
    if (capsule.is_none()) return;
    api = static_cast<const ExchangeApi*>(nb::borrow<nb::capsule>(capsule).data("dlpack_exchange_api"));
    if (api->major_version != 1) api = nullptr;
  }
};

// The statics of this file have no guarded initialiser: an import may release the GIL, and a thread that
// waited for the guard would never give it back.
const Torch& torch() {
  static const Torch* loaded = nullptr;
  if (!loaded) loaded = new Torch;
  return *loaded;
}

// DLPack would drop these properties without a word.
void require_plain_elements(nb::handle tensor) {
  if (nb::cast<bool>(tensor.attr("requires_grad")))
    throw nb::type_error("qc computes no gradients, and this tensor requires one: pass its .detach()");
  if (nb::cast<bool>(tensor.attr("is_conj")()))
    throw nb::type_error("qc cannot take a tensor with the conjugate bit: pass its .resolve_conj()");
  if (nb::cast<bool>(tensor.attr("is_neg")()))
    throw nb::type_error("qc cannot take a tensor with the negative bit: pass its .resolve_neg()");
  if (!torch().plain_dispatch.is(tensor.type().attr("__torch_dispatch__"))) {
    throw nb::type_error(
        nb::str("qc cannot reach the elements of a {}").format(nb::inst_name(tensor)).c_str());
  }
}

Tensor open_dlpack(nb::handle source) {
  if (nb::ndarray<> elements; nb::try_cast(source, elements, false)) return {nb::ndarray<nb::ro>(elements)};
  Tensor tensor{.is_read_only = true};
  nb::try_cast(source, tensor.elements, false);
  return tensor;
}

Tensor open_by_protocol(nb::handle array) {
  if (!is_cuda(nb::cast<int>(nb::int_(array.attr("__dlpack_device__")()[0])))) return open_dlpack(array);
  // Stream 1 is CUDA's default, which the owner then makes wait for its own.
  return open_dlpack(array.attr("__dlpack__")(nb::arg("stream") = 1));
}

// PyTorch writes the protocol's methods in Python, where they cost more than all the rest of a call.
Tensor open_by_api(nb::handle array, const ExchangeApi& api) {
  ManagedTensor* managed = nullptr;
  if (api.from_object(array.ptr(), &managed) != 0) {
    nb::python_error cause;
    nb::raise_from(cause, PyExc_TypeError, "qc takes dense tensors on the host and on CUDA devices");
  }
  const auto release_unused = [](PyObject* capsule) {
    auto* const unused = static_cast<ManagedTensor*>(PyCapsule_GetPointer(capsule, capsule_name));
    unused->release(unused);
  };
  Tensor tensor = open_dlpack(nb::steal(PyCapsule_New(managed, capsule_name, release_unused)));
  const nb::ndarray<nb::ro>& elements = tensor.elements;
  if (elements.is_valid() && is_cuda(elements.device_type()) &&
      api.current_stream(elements.device_type(), elements.device_id(), &tensor.cuda_stream) != 0) {
    throw nb::python_error();
  }
  return tensor;
}

}  // namespace

const nb::module_& numpy() {
  static const nb::module_* module = nullptr;
  if (!module) module = new nb::module_(nb::module_::import_("numpy"));
  return *module;
}

bool is_plain_numpy(nb::handle object) {
  static nb::handle ndarray;
  if (!ndarray) ndarray = numpy().attr("ndarray");
  return object.type().is(ndarray);
}

bool is_from(nb::handle object, const char* library, const char* type) {
  const nb::handle module = PyDict_GetItemString(PyImport_GetModuleDict(), library);
  const nb::object found = module ? nb::getattr(module, type, nb::none()) : nb::none();
  return !found.is_none() && nb::isinstance(object, found);
}

Library library_of(nb::handle array) {
  return is_from(array, "torch", "Tensor")    ? Library::PyTorch
         : is_from(array, "cupy", "ndarray")  ? Library::CuPy
         : is_from(array, "numpy", "ndarray") ? Library::NumPy
                                              : Library::Other;
}

bool is_cuda(int device_type) {
  return device_type == nb::device::cuda::value || device_type == nb::device::cuda_managed::value;
}

Tensor open_tensor(nb::handle array, Library library) {
  if (library == Library::NumPy) return open_dlpack(array);
  if (library == Library::PyTorch) {
    require_plain_elements(array);
    if (torch().api) return open_by_api(array, *torch().api);
  }
  Tensor tensor = open_by_protocol(array);
  // Some, such as JAX, lend arrays that must never change, and do not say so.
  if (library == Library::Other) tensor.is_read_only = true;
  return tensor;
}

void raise_version(nb::handle torch_tensor) {
  if (nb::cast<bool>(torch_tensor.attr("is_inference")())) return;  // It has none.
  if (torch().increment_version.is_none()) {
    torch_tensor.attr("narrow")(0, 0, 0).attr("zero_")();  // An empty view shares the version.
  } else {
    torch().increment_version(torch_tensor);
  }
}

nb::object to_library(const nb::ndarray<>& tensor, Library library) {
  // A bare capsule spares PyTorch the protocol. The device has finished, so no stream needs to wait.
  if (library == Library::PyTorch) return torch().from_dlpack(tensor);
  if (is_cuda(tensor.device_type())) return nb::ndarray<nb::cupy>(tensor).cast();
  return nb::ndarray<nb::numpy>(tensor).cast();
}

}  // namespace qc::python
